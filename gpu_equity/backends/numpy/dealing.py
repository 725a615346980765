"""Playing whole tables, and the NumPy reference of Enumerate."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate, unused_cards
from gpu_equity.cards import Masks
from gpu_equity.evaluator.tables import LEFTOVER, POT
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.amounts import histogram_width
from gpu_equity.kernels.specs.enumerate import Enumerate
from gpu_equity.kernels.specs.table import ASIDE, FIELDS, FIRST_CATEGORY, SHARE, TIES, WINS, Table


def play_deals(
    deals: Masks, weights: NDArray[np.float64], units: NDArray[np.intp], launch: Launch
) -> NDArray[np.float64]:
    """Play deals [seats, then whole boards; n], and add each one's result to its unit's row."""
    table: Table = launch.arguments[-1]
    game, seats = launch.game, table.seats
    eligible = (table.eligible >> np.arange(seats) & 1).astype(np.uint32)[:, None]
    fields = np.zeros((seats, FIELDS, deals.shape[1]))
    for board in deals[seats:] if deals.size else ():
        high, low = np.stack([rate(hole, board, game) for hole in deals[:seats]], axis=1)
        high_share, low_share = pot_shares(high * eligible, low * eligible)
        fields[:, SHARE] += (high_share + low_share) * POT
        fields[:, ASIDE] += low_share * POT
        fields[:, FIRST_CATEGORY:] += (high >> 20)[:, None] == np.arange(9)[:, None]
    fields[:, WINS] = fields[:, SHARE] == POT * (len(deals) - seats)
    fields[:, TIES] = (fields[:, SHARE] > 0) - fields[:, WINS]
    columns = [1.0, *fields.reshape(seats * FIELDS, -1)]
    return np.transpose([np.bincount(units, weights * each, launch.units) for each in columns])


def winnings(hands: Masks, boards: Masks, game: Game) -> NDArray[np.int64]:
    """[boards, players, n]: what hands [players, n] win on each board, in ``POT * LEFTOVER``."""
    won = np.zeros((len(boards), *hands.shape), np.int64)
    for number, board in enumerate(boards if hands.size else ()):
        high, low = np.stack([rate(hole, board, game) for hole in hands], axis=1)
        won[number] = np.rint(np.add(*pot_shares(high, low)) * (POT * LEFTOVER))
    return won


def histograms(
    won: NDArray[np.int64],
    weights: NDArray[np.float64],
    units: NDArray[np.intp],
    launch: Launch,
    room: int,
) -> NDArray[np.float64]:
    """Each unit's histogram, as in poker/amounts.h, of the amounts [players, n] of its deals."""
    out = np.zeros((launch.units, histogram_width(len(won), room)))
    for unit, row in enumerate(out):
        mine = units == unit
        amounts = np.unique(won[:, mine])
        row[0] = len(amounts)
        counts = row[1 + room :].reshape(room, -1)
        for entry, amount in enumerate(amounts[:room].tolist()):
            row[1 + entry] = amount // LEFTOVER | amount % LEFTOVER << 32
            counts[entry] = (won[:, mine] == amount) @ weights[mine]
    return out


def numbered_deals(
    table: Table, row: NDArray[np.intp], deal: NDArray[np.intp]
) -> tuple[Masks, NDArray[np.float64]]:
    """Deals [slots + 1, n] of the ranges' product, and their weights: 0 where cards clash."""
    known, weights = table.known[row, :-1].T, np.ones(len(deal))
    drawn = np.zeros_like(known)
    for slot, choices in enumerate(table.ranges):
        if choices.combos is not None:
            deal, index = np.divmod(deal, choices.count)
            drawn[slot] = choices.combos[index]
            weights *= 1 if choices.weights is None else choices.weights[index]
    return known | drawn, weights * are_disjoint(np.vstack([known, drawn]))


def union_of(masks: Masks) -> Masks:
    union: Masks = np.bitwise_or.reduce(masks, axis=0)
    return union


def are_disjoint(masks: Masks) -> NDArray[np.bool_]:
    disjoint: NDArray[np.bool_] = np.bitwise_count(union_of(masks)) == np.bitwise_count(masks).sum(
        0
    )
    return disjoint


@numpy_kernel.register
def _enumerate(arguments: Enumerate, launch: Launch) -> Output:
    table, lanes = arguments.table, arguments.passes * LANES
    unit = np.repeat(np.arange(launch.units), lanes)
    row, lane = np.divmod(launch.first * lanes + np.arange(len(unit)), arguments.units * lanes)
    deal, part = np.divmod(lane, arguments.split)

    dealt, weights = numbered_deals(table, row, deal)
    live = (deal < arguments.deals) & (weights > 0)
    held = rank_major_masks(dealt[:, live])

    runout = part[live, None] + np.arange(0, arguments.runout_count, arguments.split)
    which, step = np.nonzero(runout < arguments.runout_count)
    places, deck = arguments.runouts[runout[which, step]], unused_cards(union_of(held))
    deals = held[:-1, which]
    for card in range(arguments.needs):
        deals[table.seats] |= deck[which, places >> 6 * card & 63]
    return play_deals(deals, weights[live][which], unit[live][which], launch)

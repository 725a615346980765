"""The twins of the kernels that deal whole tables: Enumerate, Sample and Attempt."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.twin import pot_shares, rate, twin, unused_cards
from gpu_equity.cards import Masks
from gpu_equity.evaluator.tables import POT
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.enumerate import Enumerate
from gpu_equity.kernels.specs.sample import ATTEMPTS, Attempt, Sample
from gpu_equity.kernels.specs.table import ASIDE, FIELDS, FIRST_CATEGORY, SHARE, TIES, WINS, Table


def _totals(
    deals: Masks, weights: NDArray[np.float64], units: NDArray[np.intp], launch: Launch
) -> NDArray[np.float64]:
    """Play complete deals [slots, n], and add each one's result to its unit's row."""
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
    fields[:, WINS] = fields[:, SHARE] == POT * table.boards
    fields[:, TIES] = (fields[:, SHARE] > 0) - fields[:, WINS]
    columns = [1.0, *fields.reshape(seats * FIELDS, -1)]
    return np.transpose([np.bincount(units, weights * each, launch.units) for each in columns])


def _union(masks: Masks) -> Masks:
    union: Masks = np.bitwise_or.reduce(masks, axis=0)
    return union


def _disjoint(masks: Masks) -> NDArray[np.bool_]:
    disjoint: NDArray[np.bool_] = np.bitwise_count(_union(masks)) == np.bitwise_count(masks).sum(0)
    return disjoint


@twin.register
def _enumerate(arguments: Enumerate, launch: Launch) -> Output:
    table, lanes = arguments.table, arguments.passes * LANES
    unit = np.repeat(np.arange(launch.units), lanes)
    row, lane = np.divmod(launch.first * lanes + np.arange(len(unit)), arguments.units * lanes)
    deal, part = np.divmod(lane, arguments.split)

    live, weights = deal < arguments.deals, np.ones(len(unit))
    known = table.known[row, :-1].T
    drawn = np.zeros_like(known)
    for slot, choices in enumerate(table.ranges):
        if choices.combos is not None:
            deal, index = np.divmod(deal, choices.count)
            drawn[slot] = choices.combos[index]
            weights *= 1 if choices.weights is None else choices.weights[index]
    live &= _disjoint(np.vstack([known, drawn]))
    held = rank_major_masks((known | drawn)[:, live])

    runout = part[live, None] + np.arange(0, arguments.runout_count, arguments.split)
    which, step = np.nonzero(runout < arguments.runout_count)
    places, deck = arguments.runouts[runout[which, step]], unused_cards(_union(held))
    deals = held[:-1, which]
    for card in range(arguments.needs):
        deals[table.seats] |= deck[which, places >> 6 * card & 63]
    return _totals(deals, weights[live][which], unit[live][which], launch)


class _Dealer:
    """Draws combos from a table's ranges, in the kernels' layout."""

    def __init__(self, table: Table) -> None:
        self.slots = len(table.ranges)
        self.ranges = {
            slot: (each.combos, None if each.weights is None else np.cumsum(each.weights))
            for slot, each in enumerate(table.ranges)
            if each.combos is not None
        }

    def draw(self, slot: int, count: int, rng: np.random.Generator) -> Masks:
        combos, cumulative = self.ranges[slot]
        if cumulative is None:
            return np.asarray(combos[rng.integers(len(combos), size=count)])
        return np.asarray(combos[np.searchsorted(cumulative, rng.random(count) * cumulative[-1])])

    def attempt(self, taken: Masks, count: int, rng: np.random.Generator) -> Masks:
        """[slots + 1, count]: a combo for each range, and last the cards already taken."""
        deals = np.zeros((self.slots + 1, count), np.uint64)
        deals[-1] = taken
        for slot in self.ranges:
            deals[slot] = self.draw(slot, count, rng)
        return deals

    def start(self, taken: Masks, attempts: int, rng: np.random.Generator) -> Masks | None:
        """One exact deal, the same in every lane."""
        count = 16
        while attempts > 0:
            deals = self.attempt(taken, count, rng)
            if (fit := _disjoint(deals)).any():
                return np.repeat(deals[:, [fit.argmax()]], LANES, axis=1)
            attempts, count = attempts - count, min(4 * count, 1 << 14)
        return None

    def move(self, state: Masks, plan: Sample, rng: np.random.Generator) -> Masks:
        for _ in range(plan.redeals):
            proposed = self.attempt(state[-1, 0], LANES, rng)
            state = np.where(_disjoint(proposed), proposed, state)
        state = state.copy()
        for slot in self.ranges if plan.moves else ():
            proposed = self.draw(slot, plan.moves * LANES, rng).reshape(plan.moves, LANES)
            fit = proposed & (_union(state) ^ state[slot]) == 0
            kept = proposed[fit.argmax(axis=0), np.arange(LANES)]
            state[slot] = np.where(fit.any(axis=0), kept, state[slot])
        return state


@twin.register
def _attempt(arguments: Attempt, launch: Launch) -> Output:
    dealer, found = _Dealer(arguments.table), []
    for unit in range(launch.first, launch.first + launch.units):
        row = arguments.table.known[unit // arguments.groups]
        rng = np.random.default_rng([arguments.seed, int(row[-1]), unit % arguments.groups, 1])
        found.append(_disjoint(dealer.attempt(_union(row[:-1]), ATTEMPTS, rng)).sum())
    return np.array(found)


@twin.register
def _sample(arguments: Sample, launch: Launch) -> Output:
    dealer = _Dealer(arguments.table)
    units = range(launch.first, launch.first + launch.units)
    groups = [_group(arguments, dealer, unit, launch.game) for unit in units]
    unit = np.repeat(np.arange(launch.units), [group.shape[1] for group in groups])
    return np.rint(_totals(np.hstack(groups), np.ones(len(unit)), unit, launch))


def _group(plan: Sample, dealer: _Dealer, unit: int, game: Game) -> Masks:
    """One group's complete deals, [slots, trials]."""
    row, group = plan.table.known[unit // plan.groups], unit % plan.groups
    trials = plan.trials // plan.groups + (group < plan.trials % plan.groups)
    rng = np.random.default_rng([plan.seed, int(row[-1]), plan.first_group + group])
    taken = _union(row[:-1])
    if plan.starts is not None:
        state = np.vstack([plan.starts[group], np.full(LANES, taken, np.uint64)])
    elif (start := dealer.start(taken, plan.attempts, rng)) is not None:
        state = start
    else:
        return np.zeros((dealer.slots, 0), np.uint64)

    legs = []
    for _ in range(plan.warmup + -(-trials // (LANES * plan.leg))):
        state = dealer.move(state, plan, rng)
        legs.append(np.tile(state, plan.leg))
    deals = rank_major_masks(np.hstack(legs[plan.warmup :])[:, :trials] | row[:-1, None])

    deck, dealt = unused_cards(_union(deals), rng), 0
    for slot in range(dealer.slots):
        size = game.hole if slot < plan.table.seats else 5
        needs = size - int(deals[slot, 0]).bit_count()
        deals[slot] |= _union(deck[:, dealt : dealt + needs].T)
        dealt += needs
    return deals[:-1]

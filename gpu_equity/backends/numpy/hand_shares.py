"""The NumPy references of PairOutcomes and HandShares."""

from __future__ import annotations

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, rate
from gpu_equity.cards import Masks, cards_of, subsets
from gpu_equity.evaluator import reference
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs import hand_shares as spec
from gpu_equity.kernels.specs.hand_shares import HandShares, PairOutcomes

_PAIRS = subsets(range(52), 2)
_LOW_PAIRS = ((cards_of(subsets(range(8), 2), 2) + 12) % 13 * 4).astype(np.uint8)
"""Two cards for each pair of low ranks, which count from the ace."""


@numpy_kernel.register
def _pair_outcomes(arguments: PairOutcomes, launch: Launch) -> Output:
    game, slots = launch.game, arguments.seats + 1
    deals = arguments.deals.reshape(-1, LANES, arguments.sheets, spec.SHEET_DEALS, slots)
    flags = np.zeros((launch.units, spec.sheet_rows(game.hilo), LANES, spec.SHEET_DEALS), np.bool_)
    for unit in range(launch.units):
        batch, sheet = divmod(launch.first + unit, arguments.sheets)
        for group, cards in enumerate(rank_major_masks(deals[batch, :, sheet])):
            if (np.bitwise_count(cards[:, 1:]) == [game.hole] * (slots - 2) + [5]).all():
                _compare(cards[:, 1:], arguments.players - 1, game, flags[unit, :, group])
    return np.packbits(flags, axis=-1, bitorder="little").view("<u4")


def _compare(deals: Masks, rivals: int, game: Game, rows: NDArray[np.bool_]) -> None:
    """Fill in a sheet's ``rows`` [rows, deals], by rating every pair of cards on every board."""
    opponents, boards, used = deals[:, :rivals], deals[:, -1], np.bitwise_or.reduce(deals, axis=1)
    rows[spec.FREE : spec.SHARING] = used >> np.arange(52, dtype=np.uint64)[:, None] & 1 == 0
    highs, lows = np.stack([rate(hands, boards, game) for hands in opponents.T], axis=1)
    high, low = highs.max(axis=0), lows.max(axis=0)
    counts = np.arange(1, 23)[:, None]
    rows[spec.SHARING : spec.HIGH : 2] = (highs == high).sum(axis=0) == counts
    rows[spec.SHARING + 1 : spec.HIGH : 2] = ((lows == low) & (low > 0)).sum(axis=0) == counts
    rows[spec.HAS_LOW] = low > 0

    board_cards = cards_of(boards, 5)
    pair, deal = np.nonzero(_PAIRS[:, None] & (used | ~np.uint64(game.deck_mask)) == 0)
    strength = reference.strengths(cards_of(_PAIRS, 2)[pair], board_cards[deal], game)
    rows[spec.HIGH + 2 * pair, deal] = strength > high[deal]
    rows[spec.HIGH + 2 * pair + 1, deal] = strength >= high[deal]
    if game.hilo:
        pair, deal = np.indices((len(_LOW_PAIRS), len(boards))).reshape(2, -1)
        mine = reference.lows(_LOW_PAIRS[pair], board_cards[deal], game)
        rows[spec.LOW + 2 * pair, deal] = mine > low[deal]
        rows[spec.LOW + 2 * pair + 1, deal] = (mine >= low[deal]) & (mine > 0)


@numpy_kernel.register
def _hand_shares(arguments: HandShares, launch: Launch) -> Output:
    game = launch.game
    shape = arguments.batches, arguments.sheets, spec.sheet_rows(game.hilo), LANES
    rows = arguments.outcomes.reshape(shape).transpose(2, 0, 3, 1)  # [rows, batches, LANES, sheets]
    hands = arguments.hands[launch.first * LANES :][: launch.units * LANES]
    out = np.zeros((launch.units * LANES, spec.SUMS))
    for at in range(0, len(hands), LANES):
        cards = cards_of(hands[at : at + LANES], game.hole).astype(np.intp)
        pots, deals = (each.reshape(len(cards), -1) for each in _play(cards, rows, game))
        won, met = pots * arguments.weights, deals * arguments.weights
        terms = [won, met, won * won, won * met, met * met, deals * (arguments.weights > 0)]
        out[at : at + len(cards)] = np.sum(terms, axis=2).T
    return out


def _play(
    cards: NDArray[np.intp], rows: NDArray[np.uint32], game: Game
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The pots that each hand wins in each group, and the deals that it plays there."""
    served = np.bitwise_and.reduce(rows[spec.FREE + cards], axis=1)

    def count(deals: NDArray[np.uint32]) -> NDArray[Any]:
        return np.asarray(np.bitwise_count(deals & served).sum(axis=-1))

    def best(first: int, pairs: NDArray[np.intp], valid: Any = True) -> list[NDArray[np.uint32]]:
        each = (rows[first + 2 * pairs * valid + tie] for tie in (0, 1))
        where = np.broadcast_to(valid, pairs.shape)[..., None, None, None]
        return [np.bitwise_or.reduce(bits, axis=1, where=where) for bits in each]

    def pots(beats: NDArray[np.uint32], holds: NDArray[np.uint32], sharing: int) -> NDArray[Any]:
        total = count(beats).astype(np.float64)
        for others, tied in enumerate(rows[sharing : spec.HIGH : 2], 1):
            if tied.any():
                total += count(holds & ~beats & tied) / (others + 1)
        return total

    pairs = cards[:, list(combinations(range(game.hole), 2))]
    beats, holds = best(spec.HIGH, _pair_numbers(pairs))
    if not game.hilo:
        return pots(beats, holds, spec.SHARING), count(served)
    ranks = np.sort((pairs // 4 + 1) % 13, axis=2)
    makes_low = (ranks[..., 1] < 8) & (ranks[..., 0] < ranks[..., 1])
    low_beats, low_holds = best(spec.LOW, _pair_numbers(ranks), makes_low)
    split = low_holds | rows[spec.HAS_LOW]
    halves = pots(beats & split, holds & split, spec.SHARING)
    halves += pots(low_beats, low_holds, spec.SHARING + 1)
    return pots(beats & ~split, holds & ~split, spec.SHARING) + halves / 2, count(served)


def _pair_numbers(pairs: NDArray[np.intp]) -> NDArray[np.intp]:
    """``pair_number`` of ascending pairs along the last axis."""
    return pairs[..., 1] * (pairs[..., 1] - 1) // 2 + pairs[..., 0]

"""The definition, vectorised with NumPy. It shares no lookup table with the kernels.

Cards are handled as four 13-bit rank sets, one per suit, so a hand of any size up to seven costs
the same few array operations. Omaha tries every two-plus-three choice.
"""

from __future__ import annotations

from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gpu_equity import games
from gpu_equity.cards import Cards
from gpu_equity.evaluator.definition import NIBBLES, low_bit
from gpu_equity.games import Game

Values = NDArray[np.uint32]
_Ints = NDArray[np.int32]

_SUIT_MAJOR = np.zeros(256, np.int64)
_SUIT_MAJOR[:52] = [1 << 16 * (card & 3) + (card >> 2) for card in range(52)]
_LOW_BIT = np.zeros(256, np.uint8)
_LOW_BIT[:52] = [low_bit(card >> 2) for card in range(52)]
_RANK_BIT = np.array([0, 0, *(1 << rank for rank in range(13)), 0], np.int32)


def strengths(hole: Cards, board: Cards, game: Game) -> Values:
    """Each row's best high hand, as ``definition.strength_of`` gives it. 255 is no card."""
    held, common = _SUIT_MAJOR[hole], _SUIT_MAJOR[board]
    if not game.omaha:
        return _strengths_of_sets(held.sum(axis=1) + common.sum(axis=1), game)
    pairs = _choices(held, 2)
    best = [_strengths_of_sets(pairs + three, game).max(axis=0) for three in _choices(common, 3)]
    strongest: Values = np.max(best, axis=0)
    return strongest


def pokervals(strength: Values, game: Game) -> Values:
    """Turn strengths into pokervals."""
    bits = np.array([1 << 23 + category if category else 0 for category in game.order], np.uint32)
    return np.asarray(bits[strength >> 20] | strength & np.uint32(NIBBLES))


def categories(strength: Values, game: Game) -> NDArray[np.intp]:
    """Turn strengths into categories, from 0 for high card to 8 for a straight flush."""
    return np.asarray(np.array(game.order, np.intp)[strength >> 20])


def lows(hole: Cards, board: Cards, game: Game) -> Values:
    """Each row's best low, as ``definition.best_low`` gives it."""
    best = np.zeros(len(hole), np.uint32)
    if game.hilo:
        pairs = _choices(_LOW_BIT[hole], 2)
        for three in _choices(_LOW_BIT[board], 3):
            bits = (pairs | three).astype(np.uint32)
            best = np.maximum(best, np.where(np.bitwise_count(bits) == 5, 256 - bits, 0).max(0))
    return best


def _choices(bits: NDArray[np.integer], size: int) -> NDArray[np.int64]:
    """The unions [choices, N] of every ``size`` columns, or of all if there are fewer."""
    columns = range(bits.shape[1])
    picks = combinations(columns, min(size, len(columns)))
    return np.array([np.bitwise_or.reduce(bits[:, pick], axis=1) for pick in picks], np.int64)


@cache
def _rank_set_tables(lowest_rank: int) -> tuple[_Ints, _Ints]:
    """For each 13-bit rank set: its top five ranks as nibbles, and its best straight's, or 0."""
    sets = np.arange(1 << 13, dtype=np.int32)
    top = np.zeros_like(sets)
    for rank in range(13):
        top = np.where(sets >> rank & 1, top >> 4 | rank + 2 << 16, top)
    straight = np.zeros_like(sets)
    wheel = 0xF << lowest_rank
    straight[sets & (wheel | 1 << 12) == wheel | 1 << 12] = top[wheel] | 1
    for rank in range(lowest_rank, 9):
        straight[sets >> rank & 31 == 31] = top[31 << rank]
    return top, straight


def _strengths_of_sets(sets: NDArray[np.int64], game: Game) -> Values:
    top, straight = _rank_set_tables(game.lowest_rank)
    c, d, h, s = suits = [(sets >> 16 * suit & 0x1FFF).astype(np.int32) for suit in range(4)]
    once = c | d | h | s
    twice = c & d | h & s | (c | d) & (h | s)
    thrice = c & d & (h | s) | h & s & (c | d)
    flush = sum((suit * (np.bitwise_count(suit) >= 5) for suit in suits), np.zeros_like(c))

    quad, trip, pair = top[c & d & h & s] >> 16, top[thrice] >> 16, top[twice] >> 16
    under_trip = top[twice & ~_RANK_BIT[trip]] >> 16
    under_pair = top[twice] >> 12 & 15

    def kickers(*used: _Ints) -> _Ints:
        return np.asarray(top[once & ~sum((_RANK_BIT[rank] for rank in used), np.zeros_like(c))])

    two_pair = pair * 0x11000 | under_pair * 0x110 | kickers(pair, under_pair) >> 16
    candidates = {
        games.PAIR: (pair, pair * 0x11000 | kickers(pair) >> 8),
        games.TWO_PAIR: (under_pair, two_pair),
        games.TRIPS: (trip, trip * 0x11100 | kickers(trip) >> 12),
        games.STRAIGHT: (straight[once], straight[once]),
        games.FLUSH: (flush, top[flush]),
        games.FULL_HOUSE: (trip * under_trip, trip * 0x11100 | under_trip * 0x11),
        games.QUADS: (quad, quad * 0x11110 | kickers(quad) >> 16),
        games.STRAIGHT_FLUSH: (straight[flush], straight[flush]),
    }
    best = top[once]
    for place, category in enumerate(game.order[1:], 1):
        made, nibbles = candidates[category]
        best = np.where(made, place << 20 | nibbles, best)
    return np.asarray(best, np.uint32)

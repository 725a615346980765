"""The kernels' lookup tables, generated on first use from the plain definition."""

from __future__ import annotations

from functools import cache
from itertools import combinations, combinations_with_replacement
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.control import checkpoint
from gpu_equity.evaluator import definition
from gpu_equity.games import FLUSH, Game

POT = 720_720
"""A pot in the kernels' integer tallies: divisible by every number up to 16."""
LEFTOVER = 17 * 19 * 23
"""The fractions of ``POT``'s unit in which ties of 17, 19 or 23 seats are made whole."""
NO_RANK = 13
ROW_WIDTH = 96
"""The 91 pairs of hole ranks, padded to three cache lines."""
CATEGORIES = 9
KEY_BITS = 12
"""A key orders high hands: the category's place in this game << 12 | the hand's place in it."""

LAYOUT = np.dtype(
    [
        # The best hand without a flush, by multiset of board ranks (with NO_RANK) and hole ranks.
        ("rows", np.uint16, comb(18, 5) * ROW_WIDTH),
        ("flush", np.uint16, 8192),  # the best flush in a set of ranks, or 0
        ("low", np.uint8, 256 * 256),  # [the board's low ranks, the hole's]
        ("nth_rank", np.uint8, 8192 * 16),  # [a set of ranks, n]
        ("pokerval", np.uint32, CATEGORIES << KEY_BITS),  # of each key
        ("row_step", np.uint32, (5, 16)),  # the i-th lowest board rank's part of a row's offset
        ("pair_step", np.uint32, 16),  # r * (r + 1) / 2
        ("keys_before", np.uint32, 16),  # how many keys the weaker categories have
        ("split", np.uint32, 32),  # POT / winners, rounded down
        ("leftover", np.uint32, 32),  # what that drops, in units of 1 / LEFTOVER
        ("choose", np.uint32, (6, 64)),  # [k, n]
        ("hilo", np.uint32),
        ("flush_key", np.uint32),
        ("lowest_rank", np.uint32),
        ("padding", np.uint32, 13),
    ]
)
"""``struct LookupTables`` is generated from this."""

_Indices = NDArray[np.intp]
_Keys = NDArray[np.uint16]
_STEPS = np.array([[comb(rank + i, i + 1) for rank in range(NO_RANK + 1)] for i in range(5)])


@cache
def multisets(size: int, symbols: int = NO_RANK + 1) -> _Indices:
    """Every ascending tuple of ``size`` ranks, in the order that ``multiset_index`` numbers."""
    descending = combinations_with_replacement(range(symbols - 1, -1, -1), size)
    return np.array(list(descending))[::-1, ::-1]


def multiset_index(ranks: _Indices) -> _Indices:
    """The number of each ascending tuple along the last axis."""
    index: _Indices = np.sum([_STEPS[i][ranks[..., i]] for i in range(ranks.shape[-1])], axis=0)
    return index


def build_tables(game: Game) -> NDArray[Any]:
    """Generate a game's tables, as one record that starts on a cache line."""
    memory = np.zeros(LAYOUT.itemsize + 64, np.uint8)
    tables = memory[-memory.ctypes.data % 64 :][: LAYOUT.itemsize].view(LAYOUT).reshape(())

    suited = list(combinations(range(game.lowest_rank, 13), 5))
    values = [_plain_value(ranks, game) for ranks in multisets(5).tolist()]
    values += [definition.rank_value(ranks, True, game) for ranks in suited]
    checkpoint()
    keys = _number(values, game, tables)

    tables["rows"].reshape(-1, ROW_WIDTH)[:, :91] = _rows(keys[: -len(suited)], game)
    tables["flush"][(1 << np.array(suited)).sum(axis=1)] = keys[-len(suited) :]
    _spread_to_supersets(tables["flush"])
    if game.hilo:
        _fill_lows(tables["low"].reshape(256, 256))

    held = np.arange(8192)[:, None] >> np.arange(13) & 1
    nth_rank = tables["nth_rank"].reshape(-1, 16)
    nth_rank[:, :13] = np.argsort(1 - held.astype(np.uint8), axis=1, kind="stable")
    tables["row_step"][:, : NO_RANK + 1] = _STEPS * ROW_WIDTH
    tables["pair_step"][:13] = _STEPS[1, :13]
    tables["split"][1:] = [POT // winners for winners in range(1, 32)]
    tables["leftover"][1:] = [POT % winners * LEFTOVER // winners for winners in range(1, 32)]
    tables["choose"] = [[comb(n, k) for n in range(64)] for k in range(6)]
    tables["hilo"] = game.hilo
    tables["flush_key"] = game.order.index(FLUSH) << KEY_BITS
    tables["lowest_rank"] = game.lowest_rank
    return tables


def _plain_value(ranks: list[int], game: Game) -> int:
    """The pokerval of ascending ranks without a flush, or 0 if the deck cannot give them."""
    if ranks[0] < game.lowest_rank or ranks[0] == ranks[4]:
        return 0
    return definition.rank_value(ranks[: 5 - ranks.count(NO_RANK)], False, game)


def _number(values: list[int], game: Game, tables: NDArray[Any]) -> _Keys:
    """Give each pokerval its key, and fill in the tables that lead back from keys."""
    strengths = [definition.strength_of(value, game) for value in values]
    distinct, first, which = np.unique(strengths, return_index=True, return_inverse=True)
    places = distinct >> 20
    before = np.searchsorted(places, np.arange(9))
    keys = places << KEY_BITS | np.arange(len(distinct)) - before[places]
    tables["keys_before"][:9] = before
    tables["pokerval"][keys] = np.array(values)[first]
    numbered: _Keys = keys[which].astype(np.uint16)
    return numbered


def _rows(five: _Keys, game: Game) -> _Keys:
    """The best key for each [board, pair of hole ranks], given the key of each five ranks."""
    boards, pairs = multisets(5), multisets(2, 13)

    def playing(hole: _Indices) -> _Keys:
        """[board, hole]: the best hand that uses all of these hole ranks."""
        size = 5 - hole.shape[1]
        common = multisets(size)
        hands = np.hstack([np.repeat(common, len(hole), axis=0), np.tile(hole, (len(common), 1))])
        keys = five[multiset_index(np.sort(hands, axis=1))].reshape(len(common), len(hole))
        best = np.zeros((len(boards), len(hole)), np.uint16)
        for columns in combinations(range(5), size):
            np.maximum(best, keys[multiset_index(boards[:, columns])], out=best)
        return best

    checkpoint()
    rows = playing(pairs)
    if not game.omaha:
        at_most_one = np.maximum(playing(multisets(1, 13)), five[:, None])
        for column in pairs.T:
            np.maximum(rows, at_most_one.take(column, axis=1), out=rows)
    return rows


def _fill_lows(low: NDArray[np.uint8]) -> None:
    ranks = [rank for rank in range(13) if definition.low_bit(rank)]
    for five in combinations(ranks, 5):
        bits = sum(map(definition.low_bit, five))
        for pair in combinations(five, 2):
            hole = sum(map(definition.low_bit, pair))
            low[bits - hole, hole] = definition.low_value(five)
    _spread_to_supersets(low.reshape(-1))


def _spread_to_supersets(table: NDArray[Any]) -> None:
    """Make each entry, indexed by a set of bits, the largest of those of its subsets."""
    for bit in range(len(table).bit_length() - 1):
        halves = table.reshape(-1, 2, 1 << bit)
        np.maximum(halves[:, 1], halves[:, 0], out=halves[:, 1])

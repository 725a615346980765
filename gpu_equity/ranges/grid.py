"""Sets of hands as bit matrices: a row for each choice of ranks, a column for each of suits.

With a hand's cards in ascending order, its ranks pick the row and its suits pick the column. Six
cards make 18,564 rows of 4,096 bits, so a set of the 20 million PLO6 hands is 9.5 MB, and a set
operation is one pass over it. What a pattern says about ranks concerns rows only, and what it says
about suits columns only, so no hand is ever looked at on its own until the result is listed.

A cell is invalid if two equal ranks have suits that do not ascend. Such cells may hold anything
until ``clear_invalid`` is called.
"""

from __future__ import annotations

from bisect import bisect_left
from functools import cache
from itertools import pairwise
from math import comb
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_of, subsets
from gpu_equity_client.blocks import CHUNK, chunks, sort_in_place

HandSet: TypeAlias = NDArray[np.uint8]
"""[rows, columns / 8], the lowest bit first."""
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]


def pack(flags: Flags) -> NDArray[np.uint8]:
    """Pack the last axis into bits."""
    return np.packbits(flags, axis=-1, bitorder="little")


class Grid:
    """The layout of the hands of ``size`` cards from one deck."""

    def __init__(self, size: int, lowest_rank: int) -> None:
        self.size = size
        self.lowest_rank = lowest_rank
        positions = np.arange(size)
        # Adding its position to each rank turns a multiset into a subset, which has a colex index.
        spread = cards_of(subsets(range(13 - lowest_rank + size - 1), size), size)
        self.ranks: Indices = spread - positions + lowest_rank
        """[rows, size], ascending in each row."""
        self.suits: Indices = np.arange(4**size)[:, None] >> 2 * positions & 3
        """[columns, size]"""
        steps = 1 << positions[:-1]
        self.pairings: Indices = (self.ranks[:, 1:] == self.ranks[:, :-1]) @ steps
        """[rows]: bit i says that cards i and i + 1 have the same rank."""
        unordered = (self.suits[:, 1:] <= self.suits[:, :-1]) @ steps
        self.is_hand: Flags = np.arange(1 << size - 1)[:, None] & unordered == 0
        """[pairings, columns]"""
        self._hands = pack(self.is_hand)
        self.shape = (len(self.ranks), self._hands.shape[1])
        self.nbytes: int = self.shape[0] * self.shape[1]
        # What each card adds to a cell's number, by its position in the hand.
        self.cell_steps = np.array(
            [
                [
                    comb(max(0, (card >> 2) - lowest_rank) + i, i + 1) << 2 * size
                    | (card & 3) << 2 * i
                    for card in range(52)
                ]
                for i in range(size)
            ]
        )

    def nothing(self) -> HandSet:
        """A new empty set."""
        return np.zeros(self.shape, np.uint8)

    def of_rows(self, rows: Flags) -> HandSet:
        """The hands whose ranks are among ``rows``."""
        hands = self.nothing()
        hands[rows] = 0xFF
        return hands

    def of_columns(self, columns: Flags) -> HandSet:
        """The hands whose suits are among ``columns``."""
        return np.tile(pack(columns), (self.shape[0], 1))

    def of_suit_table(self, suit: int, table: Flags) -> HandSet:
        """The hands flagged in ``table[row, positions]``, by which positions hold ``suit``."""
        keys = np.zeros((len(table), 8), np.uint8)
        keys[:, : max(1, table.shape[1] // 8)] = pack(table)
        _, first, kind = np.unique(keys.view(np.uint64)[:, 0], True, True)  # rows repeat a lot
        positions = (self.suits == suit) @ (1 << np.arange(self.size))
        hands: HandSet = pack(table[first].take(positions, axis=1))[kind]
        return hands

    def of_masks(self, masks: Masks) -> HandSet:
        """The set of these hands."""
        hands = self.nothing()
        for chunk in chunks(len(masks)):
            rows, columns = self.locate(masks[chunk])
            bits = (1 << (columns & 7)).astype(np.uint8)
            np.bitwise_or.at(hands.reshape(-1), rows * self.shape[1] + (columns >> 3), bits)
        return hands

    def locate(self, masks: Masks) -> tuple[Indices, Indices]:
        """The row and the column of each hand."""
        cells = np.zeros(len(masks), np.intp)
        for steps, cards in zip(self.cell_steps, cards_of(masks, self.size).T, strict=True):
            cells += steps.take(cards)
        return cells >> 2 * self.size, cells & 4**self.size - 1

    def holds(self, hands: HandSet, rows: Indices, columns: Indices) -> Flags:
        """Whether each located hand is in a set."""
        held: Flags = hands.take(rows * self.shape[1] + (columns >> 3)) >> (columns & 7) & 1 == 1
        return held

    def clear_invalid(self, hands: HandSet) -> HandSet:
        """Clear the invalid cells, in place."""
        hands &= self._hands[self.pairings]
        return hands

    def count(self, hands: HandSet) -> int:
        """The number of hands in a set whose invalid cells are clear."""
        words = hands.view(np.uint64) if self.shape[1] % 8 == 0 else hands
        return int(np.bitwise_count(words).sum(dtype=np.int64))

    def masks(self, hands: HandSet) -> Masks:
        """The hands, ascending, of a set whose invalid cells are clear."""
        masks = np.empty(self.count(hands), np.uint64)
        occupied = np.flatnonzero(hands.any(axis=1))
        half = self.size // 2
        done = 0
        for chunk in chunks(len(occupied), 4 * CHUNK >> 2 * self.size):
            rows = occupied[chunk]
            flags = np.unpackbits(hands[rows], axis=1, count=4**self.size, bitorder="little")
            cells = np.flatnonzero(flags.view(np.bool_))
            # A mask is that of the low cards joined to that of the high cards: two small tables.
            low = self._partial_masks(rows, range(half))
            high = self._partial_masks(rows, range(half, self.size))
            np.bitwise_or(
                low.take(cells >> 2 * self.size << 2 * half | cells & 4**half - 1),
                high.take(cells >> 2 * half),
                out=masks[done : done + len(cells)],
            )
            done += len(cells)
        if len(masks) <= CHUNK:
            masks.sort()
            return masks
        # Rows ascend by their highest rank, so only hands that share it can be out of order.
        bounds = [bisect_left(masks, 1 << 4 * rank) for rank in range(14)]
        for start, end in pairwise(bounds):
            sort_in_place(masks[start:end])
        return masks

    def masks_at(self, rows: Indices, columns: Indices) -> Masks:
        """The hand in each of these cells."""
        masks = np.zeros(len(rows), np.int64)
        for position in range(self.size):
            masks |= 1 << 4 * self.ranks[rows, position] + self.suits[columns, position]
        return masks.view(np.uint64)

    def _partial_masks(self, rows: Indices, positions: range) -> Masks:
        """[rows, 4 ** len(positions)]: the cards at ``positions``, under each choice of suits."""
        masks = np.zeros((len(rows), 4 ** len(positions)), np.int64)
        for place, position in enumerate(positions):
            masks |= 1 << 4 * self.ranks[rows, position, None] + self.suits[: masks.shape[1], place]
        return masks.view(np.uint64)


@cache
def grid_of(size: int, lowest_rank: int) -> Grid:
    """The grid for hands of ``size`` cards, built on first use."""
    return Grid(size, lowest_rank)

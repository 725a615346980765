"""Classes of hands that differ only by a change of suits.

Classes are numbered row by row of the grid. The shipped orders are stored under these numbers, so
the numbering must never change.

>>> [classes_of(grid_of(size, 0)).count for size in (2, 3, 4)]
[169, 1755, 16432]
"""

from __future__ import annotations

from functools import cache

import numpy as np

from gpu_equity.cache import lazy
from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.ranges.grid import Flags, Grid, HandSet, Indices, grid_of, pack
from gpu_equity_client.blocks import CHUNK, checkpoint, chunks


class Classes:
    """The suit classes of one grid. Rows with the same pattern of pairs have the same classes."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.within_row: Indices = np.zeros(grid.is_hand.shape, np.intp)
        """[pairings, columns]: a cell's class, counted from the first of its row."""
        self._first_columns, self._sizes = [], []
        for pairing, is_hand in enumerate(grid.is_hand):
            checkpoint()
            columns = np.flatnonzero(is_hand)
            _, first, kind, sizes = np.unique(
                _suit_free_keys(grid, pairing, columns), True, True, True
            )
            self.within_row[pairing, columns] = kind
            self._first_columns.append(columns[first])
            self._sizes.append(sizes)
        in_row = np.array([len(sizes) for sizes in self._sizes])[grid.pairings]
        self.row_starts: Indices = np.cumsum(in_row) - in_row
        """[rows]: the number of the row's first class."""
        self.count = int(in_row.sum())

    @lazy
    def sizes(self) -> Indices:
        """[count]: the combos in each class."""
        return np.concatenate([self._sizes[pairing] for pairing in self.grid.pairings.tolist()])

    def examples(self) -> Masks:
        """[count]: one hand of each class."""
        columns = [self._first_columns[pairing] for pairing in self.grid.pairings.tolist()]
        rows = np.repeat(np.arange(len(columns)), [len(in_row) for in_row in columns])
        return self.grid.masks_at(rows, np.concatenate(columns))

    def numbers(self, masks: Masks) -> Indices:
        """The class of each hand."""
        numbers = np.empty(len(masks), np.intp)
        for chunk in chunks(len(masks)):
            rows, columns = self.grid.locate(masks[chunk])
            pairings = self.grid.pairings[rows]
            numbers[chunk] = self.row_starts[rows] + self.within_row[pairings, columns]
        return numbers

    def hands(self, chosen: Flags) -> HandSet:
        """The hands of the classes flagged in ``chosen`` [count]."""
        hands = self.grid.nothing()
        for pairing, sizes in enumerate(self._sizes):
            rows = np.flatnonzero(self.grid.pairings == pairing)
            flags = chosen[self.row_starts[rows, None] + np.arange(len(sizes))]
            occupied = flags.any(axis=1)
            rows, flags = rows[occupied], flags[occupied]
            for chunk in chunks(len(rows), 16 * CHUNK >> 2 * self.grid.size):
                hands[rows[chunk]] = pack(flags[chunk].take(self.within_row[pairing], axis=1))
        return hands

    def hands_of(self, numbers: Indices) -> HandSet:
        """The hands of the classes with these numbers."""
        chosen = np.zeros(self.count, np.bool_)
        chosen[numbers] = True
        return self.hands(chosen)


def _suit_free_keys(grid: Grid, pairing: int, columns: Indices) -> Indices:
    """A key that ignores the names of suits: the ranks that each suit holds, sorted."""
    new_rank = [0] + [1 - (pairing >> position & 1) for position in range(grid.size - 1)]
    rank_bits = 1 << np.cumsum(new_rank)
    by_suit = (grid.suits[columns][:, None, :] == np.arange(4)[:, None]) @ rank_bits
    keys: Indices = np.sort(by_suit, axis=1) @ (1 << grid.size * np.arange(4))
    return keys


@cache
def classes_of(grid: Grid) -> Classes:
    """The classes of a grid, built on first use."""
    return Classes(grid)


def game_classes(game: Game) -> Classes:
    """The suit classes of a game's hands."""
    return classes_of(grid_of(game.hole, game.lowest_rank))

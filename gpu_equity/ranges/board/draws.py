"""Draws on a flop or a turn. On the river no hand has one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import lazy
from gpu_equity.games import Game
from gpu_equity.ranges.grid import Grid, HandSet, Indices

_OUT_RANKS = {"GUT": (1, 1), "OESD": (2, 2), "WRAP": (3, 13), "SD": (1, 13)}
TIERED_DRAWS = ("FD", "BDFD")
DRAWS = (*_OUT_RANKS, *TIERED_DRAWS, "DRAWS", "NAKED")


class Draws:
    """What every hand draws to on one board of three to five cards."""

    def __init__(self, grid: Grid, game: Game, board: Sequence[int], dead: Sequence[int]) -> None:
        self._grid, self._game, self._board, self._dead = grid, game, board, dead

    def of_kind(self, name: str, tier: int | None = None, or_better: bool = False) -> HandSet:
        """The hands with one of ``DRAWS``. A flush draw's ``tier`` is 1 for the nuts."""
        if name == "NAKED":
            return ~self.of_kind("DRAWS")
        if len(self._board) > (3 if name == "BDFD" else 4):
            return self._grid.nothing()
        if name == "DRAWS":
            return self.of_kind("SD") | self.of_kind("FD")
        if name in _OUT_RANKS:
            least, most = _OUT_RANKS[name]
            return self._grid.of_rows((least <= self._outs[0]) & (self._outs[0] <= most))
        hands = self._grid.nothing()
        for suit in range(4):
            self._add_flush_draws(hands, suit, 1 if name == "FD" else 2, tier, or_better)
        return hands

    def to_the_nuts(self, name: str) -> HandSet:
        """The hands with the straight draw ``name`` by their outs to the highest straight alone."""
        return self.of_kind(name) & self._grid.of_rows(self._outs[1] >= _OUT_RANKS[name][0])

    def _add_flush_draws(
        self, hands: HandSet, suit: int, short: int, tier: int | None, or_better: bool
    ) -> None:
        on_board = [card >> 2 for card in self._board if card & 3 == suit]
        positions = np.arange(1 << self._grid.size)
        held = np.bitwise_count(positions)
        playing = 2 * (held >= 2) if self._game.omaha else held
        drawing = (playing > 0) & (playing + len(on_board) == 5 - short)
        if not drawing.any():
            return
        tiers = np.array([len(set(range(rank, 13)) - set(on_board)) for rank in range(13)])
        wanted = (
            np.full(13, True) if tier is None else tiers <= tier if or_better else tiers == tier
        )
        highest = [max(0, int(bits).bit_length() - 1) for bits in positions]
        hands |= self._grid.of_suit_table(suit, wanted[self._grid.ranks][:, highest] & drawing)

    @lazy
    def _outs(self) -> tuple[Indices, Indices]:
        """[rows]: how many ranks would give a higher straight than the hand has now, and how many
        of those would give the highest straight that the board then allows."""
        ranks = self._grid.ranks
        board = sum({1 << (card >> 2) for card in self._board})
        boards = np.append(board | 1 << np.arange(13), board)  # with each next rank, then as it is
        by_pair = self._straights(boards).reshape(169, 14)
        best = np.zeros((len(ranks), 14), np.int8)
        for i, j in combinations(range(self._grid.size), 2):
            np.maximum(best, by_pair[13 * ranks[:, i] + ranks[:, j]], out=best)
        seen = np.bincount([card >> 2 for card in (*self._board, *self._dead)], minlength=13)
        unseen = (ranks[:, :, None] == np.arange(13)).sum(axis=1) + seen < 4
        outs = (best[:, :13] > best[:, 13:]) & unseen
        return outs.sum(axis=1), (outs & (best == by_pair.max(axis=0))[:, :13]).sum(axis=1)

    def _straights(self, boards: Indices) -> NDArray[np.int8]:
        """[13, 13, boards]: the best straight that two ranks make, from 1 for the lowest, or 0."""
        lowest = self._game.lowest_rank
        runs = np.array([15 << lowest | 1 << 12, *(31 << rank for rank in range(lowest, 9))])
        heights = np.arange(1, len(runs) + 1, dtype=np.int8)
        bits = 1 << np.arange(13)
        hole = (bits[:, None] | bits)[:, :, None, None]
        made = runs & ~(hole | boards[:, None]) == 0
        if self._game.omaha:
            made &= np.bitwise_count(runs & hole) == 2
        best: NDArray[np.int8] = (made * heights).max(axis=-1)
        if not self._game.omaha:
            shared = ((runs & ~boards[:, None] == 0) * heights).max(axis=-1)
            best[:, :, :13] *= best[:, :, :13] > shared[:13]  # the hole cards must add something
        return best

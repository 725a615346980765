"""Eight-or-better lows, and draws to them, in the hi-lo games.

Two hole cards of different low ranks join the three lowest other low ranks of the board. Five ranks
are a low, and four are a draw. A set of ranks is a mask of ``low_bit``, so that of two sets of one
size the smaller number is the better.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gpu_equity.cache import lazy
from gpu_equity.evaluator.definition import low_bit
from gpu_equity.games import Game
from gpu_equity.ranges.grid import Grid, HandSet, Indices
from gpu_equity_client.errors import RangeError

LOW, LOW_DRAW = LOWS = ("LOW", "LOWDRAW")


class Lows:
    """The low, or the low draw, of every hand on one board of three to five cards."""

    def __init__(self, grid: Grid, game: Game, board: Sequence[int]) -> None:
        if not game.hilo:
            raise RangeError(f"{game.name} has no low; lows need a hi-lo game, such as plo4_hilo")
        self._grid = grid
        on_board = sorted({low_bit(card >> 2) for card in board} - {0})
        self._joined = {
            (one, other): sum([*pair, *[bit for bit in on_board if bit not in pair][:3]])
            for one, other in combinations(range(13), 2)
            if all(pair := (low_bit(one), low_bit(other)))
        }
        """By two low ranks in the hand: those and the board's ranks that play with them."""
        sets = sorted(set(self._joined.values()))
        lows = [ranks for ranks in sets if ranks.bit_count() == 5]
        draws = [ranks for ranks in sets if ranks.bit_count() == 4 and len(board) < 5]
        self._best_first = lows + draws
        self.tiers = {LOW: len(lows), LOW_DRAW: len(draws)}
        """How many tiers of each kind this board allows."""

    def of_kind(self, name: str, tier: int | None = None, or_better: bool = False) -> HandSet:
        """The hands with one of ``LOWS``, or with its ``tier``-th best."""
        span = self.span(name, tier, or_better)
        return self._grid.of_rows((span.start <= self.places) & (self.places < span.stop))

    def span(self, name: str, tier: int | None = None, or_better: bool = False) -> slice:
        """The ``places`` of those hands. Better than a tier are tiers, and than a draw, lows."""
        first = 0 if name == LOW else self.tiers[LOW]
        end = first + min(self.tiers[name], tier or self.tiers[name])
        if tier is None:
            return slice(0 if or_better else first, end)
        return slice(first if or_better else first + tier - 1, end)

    @lazy
    def places(self) -> Indices:
        """[rows]: the place of the hand's best two cards among the lows, the draws, then none."""
        by_pair = np.full((13, 13), len(self._best_first))
        for pair, joined in self._joined.items():
            if joined in self._best_first:
                by_pair[pair] = self._best_first.index(joined)
        ranks = self._grid.ranks
        pairs = combinations(range(self._grid.size), 2)
        places: Indices = np.min([by_pair[ranks[:, i], ranks[:, j]] for i, j in pairs], axis=0)
        return places

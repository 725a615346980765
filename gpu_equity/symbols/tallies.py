"""Symbols that are expensive to compute: counts over the unseen cards, and showdowns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import comb, prod

import numpy as np

from gpu_equity.cards import masks_of
from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols import preflop
from gpu_equity.symbols.launches import launch_tallies, tally_cost
from gpu_equity.symbols.operators import Column
from gpu_equity.symbols.resources import Resources
from gpu_equity.symbols.situations import Situations
from gpu_equity_client.cards import UNKNOWN

DEFAULT_TRIALS = 10_000

RUN_ENDINGS = np.array([comb(50 - size, 5 - size) for size in range(6)])
"""The ways to finish a board, by its size."""
RON_ENDINGS = RUN_ENDINGS * comb(45, 2)

_SECONDS_PER_HAND = 5e-9


def showdown_cost(board_size: int, opponents: int, trials: int | None) -> float:
    """The estimated seconds of CPU for one row's ``prwin``: sampled, or exact with no trials."""
    if opponents == 1:
        return tally_cost(Task.HEADS_UP, board_size)
    holdings = (comb(45 - 2 * seat, 2) for seat in range(opponents))
    deals = trials or int(RUN_ENDINGS[board_size]) * prod(holdings)
    return deals * (1 + opponents) * _SECONDS_PER_HAND


@dataclass
class Tallies:
    """Computes the counts and showdowns of one call."""

    resources: Resources
    trials: int | None
    """Trials per row against several opponents. ``None`` asks for exact results."""
    seed: int
    require_trials: Callable[[], None]
    """Called before any row is given ``trials``, which it may refuse."""
    first_row: int = 0
    sampled: bool = False
    """Whether any row's showdowns have been sampled."""

    def count(self, task: Task, situations: Situations, rows: Column) -> Column:
        """A task's counts for some rows. Before the flop they come from the shipped table."""
        counts = np.empty((len(rows), task.width), np.uint32)
        sizes = situations.board_size[rows]
        for size in np.flatnonzero(np.bincount(sizes)).tolist():
            chosen = sizes == size
            some = rows[chosen]
            if size == 0:
                counts[chosen] = preflop.tallies(task)[situations.classes[some]]
            else:
                hole, board = masks_of(situations.hole[some]), masks_of(situations.board[some])
                counts[chosen] = launch_tallies(self.resources.runner, task, hole, board)
        return counts

    def showdowns(self, situations: Situations, rows: Column, opponents: Column) -> Column:
        """``prwin``, ``prtie`` and ``prlos`` for some rows."""
        chances = np.empty((len(rows), 3))
        for count in np.flatnonzero(np.bincount(opponents)).tolist():
            chosen = opponents == count
            if count == 1:
                chances[chosen] = self._heads_up(situations, rows[chosen])
            else:
                chances[chosen] = self._multiway(situations, rows[chosen], count)
        return chances

    def _heads_up(self, situations: Situations, rows: Column) -> Column:
        lose, tie = self.count(Task.HEADS_UP, situations, rows).T
        endings = RON_ENDINGS[situations.board_size[rows]]
        return np.asarray(np.transpose([endings - lose - tie, tie, lose] / endings))

    def _multiway(self, situations: Situations, rows: Column, opponents: int) -> Column:
        if self.trials is not None:
            self.require_trials()
        hands = np.full((len(rows), 1 + opponents, 2), UNKNOWN, np.uint8)
        hands[:, 0] = situations.hole[rows]
        numbers = np.uint64(self.first_row) + situations.numbers[rows].astype(np.uint64)
        boards = situations.board[rows]
        result = self.resources.equities(hands, boards, numbers, self.trials, self.seed)
        if result.errors:
            raise result.errors[min(result.errors)]
        self.sampled |= not result.exact.all()
        win, tie = result.win[:, 0], result.tie[:, 0]
        lose = 1 - win - tie
        lose[lose < 1e-15] = 0  # or rounding would make prlos == 0 false for the nuts
        return np.column_stack([win, tie, lose])

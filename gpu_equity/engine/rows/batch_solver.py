"""Solves rows that have the same opponents: in the kernel, or else as tables."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import card_fault
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import check_seats
from gpu_equity.engine.deal.table import Slot
from gpu_equity.engine.planner import NEVER_SOLVED, Allowance, budget_for
from gpu_equity.engine.rows.batch_launches import BatchLaunches, Statuses
from gpu_equity.engine.rows.batch_rows import BatchFigures, BatchRows, Indices, alike_rows
from gpu_equity.engine.rows.batch_tables import BatchTables
from gpu_equity.engine.rows.same_shape import DEFAULT_TRIALS
from gpu_equity.games import Game
from gpu_equity.kernels.specs.batch import STATUS_BITS, Status
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import (
    EquityError,
    ImpossibleDealError,
    InvalidInputError,
    RangeError,
)
from gpu_equity_client.results import EquityWarning

Errors = dict[int, EquityError]


class BatchSolver:
    """Solves any number of groups of rows with one method and seed, and collects the warnings."""

    def __init__(self, core: Core, game: Game, method: str, trials: int | None, seed: int) -> None:
        self._core, self._game, self._method, self._seed = core, game, method, seed
        self._trials = trials or DEFAULT_TRIALS
        self._sampled, self._exact_work = 0, np.zeros(2)
        self.warnings: dict[EquityWarning, None] = {}

    def could_exceed_limits(self, rows: int, grouped: bool) -> bool:
        """Whether so many rows need ``count`` first. ``solve`` checks one group's exact work."""
        if self._method == "exact":
            return grouped
        return rows * self._trials > self._core.limits.max_trials

    def count(
        self, rows: BatchRows, figures: BatchFigures, seats: list[int], board: Slot | None = None
    ) -> Errors:
        """Like ``solve``, but only add up the work, and refuse the call once it is too much."""
        core, game, trials, seed = self._core, self._game, self._trials, self._seed
        if self._method != "exact":
            budget = budget_for(core, self._method, Allowance.BATCH_ROW)
            launches = BatchLaunches(core, game, rows, budget, trials, seed)
            self._sampled += len(rows) if board else launches.sampled_rows(rows)
            core.limits.require("max_trials", self._sampled * trials, "trials")
            return {}
        checked = BatchLaunches(core, game, rows, NEVER_SOLVED, trials, seed).solve(rows, figures)
        tables = BatchTables(core, game, self._method, trials, seed, rows, figures, board)
        self._exact_work += tables.exact_work(self._read(checked, seats)[1])
        core.require_exact(*self._exact_work)
        return {}

    def solve(
        self, rows: BatchRows, figures: BatchFigures, seats: list[int], board: Slot | None = None
    ) -> Errors:
        """Returns the rows' errors. ``seats`` has the caller's number for each seat."""
        core, game, trials, seed = self._core, self._game, self._trials, self._seed
        budget = NEVER_SOLVED if board else budget_for(core, self._method, Allowance.BATCH_ROW)
        statuses = BatchLaunches(core, game, rows, budget, trials, seed).solve(rows, figures)
        errors, hard, tight = self._read(statuses, seats)
        tables = BatchTables(core, game, self._method, trials, seed, rows, figures, board)
        hard = np.concatenate([hard, tables.sample_together(tight, self.warnings)])
        for row, answer in tables.solve(hard):
            if isinstance(answer, EquityError):
                answer.seat = None if answer.seat is None else seats[answer.seat]
                errors[row] = answer
            else:
                self.warnings |= dict.fromkeys(answer)
        return errors

    def _read(self, statuses: Statuses, seats: list[int]) -> tuple[Errors, Indices, Indices]:
        """The errors that the kernel reported, and the rows that it found too hard or tight."""
        errors: Errors = {}
        left = {status: [np.empty(0, np.intp)] for status in (Status.TOO_HARD, Status.TOO_TIGHT)}
        for block in chunks(len(statuses)):
            if not statuses[block].any():
                continue
            unsolved = block.start + np.flatnonzero(statuses[block])
            for group in alike_rows(unsolved, [statuses[unsolved]]):
                if (status := int(statuses[group[0]])) in left:
                    left[Status(status)].append(group)
                else:
                    errors |= dict.fromkeys(group.tolist(), _error(status, seats, self._game))
        hard, tight = map(np.concatenate, left.values())
        return errors, hard, tight


def _error(word: int, seats: list[int], game: Game) -> EquityError:
    detail, status = divmod(word, 1 << STATUS_BITS)
    if status in (Status.BAD_CARD, Status.REPEATED_CARD):
        fault = card_fault([detail, detail], game, "the row")
        assert fault is not None
        return fault
    if status == Status.NO_SEATS:
        return InvalidInputError("no seat of the row is present")
    if status == Status.DECK_TOO_SMALL:
        dead, count = divmod(detail, 32)
        try:
            check_seats(count, game, dead, fewest=1)
        except ImpossibleDealError as error:
            return error.with_traceback(None)
    kind, cause = _SEAT_FAULTS[status]
    return kind(cause, seat=seats[detail])


_SEAT_FAULTS: dict[int, tuple[type[EquityError], str]] = {
    Status.BAD_STAKE: (
        InvalidInputError,
        "a stake must be finite and above 0, or at least 0 in an absent seat",
    ),
    Status.BAD_WEIGHT: (RangeError, "the row's weights must be finite and not negative"),
    Status.NO_WEIGHT: (RangeError, "the range is empty: all of the row's weights are 0"),
    Status.BLOCKED: (
        ImpossibleDealError,
        "every combo of the range holds a card that is dealt elsewhere in the row",
    ),
}

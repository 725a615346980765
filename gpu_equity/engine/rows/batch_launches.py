"""Runs the rows of a batch through the kernels: a survey of their costs, and then the solver."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import tee
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import NO_RANGE, Combos
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.enumeration import showdown_cost
from gpu_equity.engine.planner import Budget
from gpu_equity.engine.rows.batch_rows import BatchFigures, BatchRows, Opponent
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch, WaveCost, written
from gpu_equity.kernels.layout import every_place, every_rank_class
from gpu_equity.kernels.specs import batch as spec
from gpu_equity.kernels.specs.batch import SURVEY_ROWS, Status, Surveyed
from gpu_equity_client.blocks import chunks, contiguous
from gpu_equity_client.device import as_rows

Statuses = NDArray[np.uint16]

_MOST_PIECES = 256  # a row with more trials than these hold is a table of its own
_LAUNCH_BYTES = 16 << 20  # of rows and their figures


class BatchLaunches:
    """The plan for rows that have the same opponents, apart from weights per row."""

    def __init__(
        self, core: Core, game: Game, rows: BatchRows, budget: Budget, trials: int, seed: int
    ) -> None:
        self._core, self._game, self._trials, self._seed = core, game, trials, seed
        trial_cost = showdown_cost(game, rows.seats) + 7 + rows.seats * (game.hole + 4)
        self._pieces = -(-trials // int(spec.LONGEST_ROW / trial_cost))
        self._budget = budget
        self._too_long = self._pieces > _MOST_PIECES
        self._fits = _pair_fits([each.combos for each in rows.opponents])
        self._opponents = list(_opponents(rows.opponents))
        own = [each.weights for each in rows.opponents if each.weights is not None]
        row_bytes = 56 * rows.seats + sum(each.shape[1] * each.dtype.itemsize for each in own)
        self._most_rows = max(1, _LAUNCH_BYTES // row_bytes)

    def solve(self, rows: BatchRows, figures: BatchFigures) -> Statuses:
        """Fill in the figures, and return each row's ``Status``, which is never ``IN_PIECES``."""
        statuses = self._run(rows, figures, None)
        for block in chunks(len(rows)) if self._pieces > 1 else ():
            waiting = block.start + np.flatnonzero(statuses[block] == Status.IN_PIECES)
            statuses[waiting] = Status.TOO_HARD
            step = max(1, self._most_rows // self._pieces)
            for some in () if self._too_long else chunks(len(waiting), step):
                solved, found = self._in_pieces(rows[np.repeat(waiting[some], self._pieces)])
                figures.put(waiting[some], found)
                statuses[waiting[some]] = solved
        return statuses

    def sampled_rows(self, rows: BatchRows) -> int:
        """How many of these rows ``solve`` would sample."""
        return int(self._survey(rows)[:, Surveyed.SAMPLED_ROWS].sum())

    def _in_pieces(self, repeated: BatchRows) -> tuple[Statuses, BatchFigures]:
        """Pieces are independent samples of a row, so its figures are their means."""
        pieces, found = self._pieces, BatchFigures.of(repeated)
        numbers = np.arange(len(repeated), dtype=np.uint32) % np.uint32(pieces)
        statuses = self._run(repeated, found, numbers).reshape(-1, pieces).max(axis=1)

        def mean(values: Any) -> Floats:
            total = np.cumsum(values.reshape(len(statuses), pieces, -1), axis=1)[:, -1]
            return np.where((statuses == Status.SOLVED)[:, None], total / pieces, 0.0)

        joined = {
            name: np.sqrt(mean(values**2) / pieces) if name.endswith("stderr") else mean(values)
            for name, values in found._asdict().items()
            if values is not None and name != "exact"
        }
        return statuses, found._replace(exact=found.exact[::pieces], **joined)

    def _run(
        self, rows: BatchRows, figures: BatchFigures, pieces: NDArray[np.uint32] | None
    ) -> Statuses:
        core, survey = self._core, self._survey(rows)
        if self._budget.ceiling == spec.UNLIMITED:
            cost = float(survey[:, Surveyed.EXACT_COST].sum())
            core.require_exact(cost, cost / showdown_cost(self._game, rows.seats))
        numbers, outcomes = (
            matchups.for_batches() if survey[:, Surveyed.LOOKUPS].any() else (None, None)
        )

        def launch_for(block: slice, cost: float) -> Launch:
            some = rows[block]
            counted = isinstance(some.numbers, int)
            out: Any = (x if x is None else written(x[block]) for x in figures)
            arguments = spec.Batch(
                self._seed,
                some.numbers if isinstance(some.numbers, int) else 0,
                None if counted else _plain(some.numbers),
                None if pieces is None else pieces[block],
                every_rank_class(),
                every_place(),
                numbers,
                outcomes,
                spec.Figures(*out),
                self._argument(some, slice(None)),
            )
            return arguments.launch(self._game, cost / len(some))

        statuses = np.empty(len(rows), np.uint16)
        most, wave = core.scheduler.slice_cost, 0
        if isinstance(most, WaveCost) and survey[:, Surveyed.TOTAL_COST].sum() > most:
            wave = most.wave(launch_for(slice(0, SURVEY_ROWS), most))
        ahead, behind = tee(self._blocks(survey, len(rows), wave))
        outputs = core.scheduler.run(launch_for(*each) for each in ahead)
        for (block, _), output in zip(behind, outputs, strict=True):
            statuses[block] = output
        sampled = int(survey[:, Surveyed.SAMPLED_ROWS].sum())
        if pieces is not None or self._pieces == 1:
            core.trials += sampled * -(-self._trials // self._pieces)
        return statuses

    def _survey(self, rows: BatchRows) -> Floats:
        """A row of ``Surveyed`` for each ``SURVEY_ROWS`` rows."""
        scheduler = self._core.scheduler

        def launch_for(block: slice) -> Launch:
            return spec.BatchSurvey(self._argument(rows[block], slice(1))).launch(self._game)

        units = min(int(scheduler.slice_cost / spec.survey_cost(rows.seats)), 2048)
        blocks = chunks(len(rows), max(units, 1) * SURVEY_ROWS)
        found = [np.empty((0, Surveyed.SURVEYED)), *scheduler.run(map(launch_for, blocks))]
        return np.concatenate(found)

    def _blocks(self, survey: Floats, count: int, wave: int) -> Iterator[tuple[slice, float]]:
        """Cut the rows into launches, and give each one's cost.

        A GPU solves a ``wave`` of rows at once, so a launch with fewer would take no less time.
        """
        most, costs = float(self._core.scheduler.slice_cost), survey[:, Surveyed.TOTAL_COST]
        ends, unit = np.cumsum(costs, dtype=float), 0
        while unit < len(ends):
            start, before = unit * SURVEY_ROWS, ends[unit] - costs[unit]
            end = int(np.searchsorted(ends, before + most, "right"))
            end = max(end, unit + wave // SURVEY_ROWS)
            end = min(end, unit + self._most_rows // SURVEY_ROWS, len(ends))
            if end > unit:
                yield slice(start, min(end * SURVEY_ROWS, count)), float(ends[end - 1] - before)
                unit = end
                continue
            stop, largest = min(start + SURVEY_ROWS, count), survey[unit, Surveyed.LARGEST_COST]
            step = min(max(1, int(most / largest)), self._most_rows)
            for at in range(start, stop, step):
                size = min(step, stop - at)
                yield slice(at, at + size), float(costs[unit]) * size / (stop - start)
            unit += 1

    def _argument(self, rows: BatchRows, weighed: slice) -> spec.Rows:
        """``weighed`` selects the rows whose own weights the kernel needs."""
        opponents = []
        for planned, (_, weights) in zip(self._opponents, rows.opponents, strict=True):
            if weights is not None:
                field: Any = "floats" if weights.dtype == np.float32 else "doubles"
                planned = planned._replace(**{field: _plain(weights[weighed])})
            opponents.append(planned)
        shape = len(rows), rows.seats
        present, stakes = (
            x if x is None else _plain(as_rows(x, len(rows))) for x in (rows.present, rows.stakes)
        )
        return spec.Rows(
            *shape,
            rows.hands.shape[1],
            _plain(rows.hands),
            _card_rows(rows.boards),
            _card_rows(rows.dead),
            present,
            stakes,
            self._fits,
            self._trials,
            self._pieces,
            *self._budget,
            tuple(opponents),
        )


def _plain(array: Any) -> Any:
    """As a kernel reads it."""
    return contiguous(array, array.dtype)


def _card_rows(cards: Cards) -> spec.CardRows:
    size = cards.shape[-1]
    return spec.CardRows(size, size if cards.ndim == 2 else 0, _plain(cards))


def _opponents(opponents: tuple[Opponent, ...]) -> Iterator[spec.Opponent]:
    """The kernel's arguments, without the weights per row."""
    table = 0
    for number, (combos, weights) in enumerate(opponents):
        alike = (
            earlier
            for earlier, other in enumerate(opponents[:number])
            if weights is other.weights is None
            and combos
            and other.combos
            and (combos is other.combos or combos.equals(other.combos))
        )
        choices = combos.for_sampling if combos else NO_RANGE
        yield spec.Opponent(choices, None, None, table, next(alike, number))
        table += 0 if weights is None else spec.table_words(choices.count)


def _pair_fits(ranges: list[Combos | None]) -> NDArray[np.float32]:
    """[n, n]: about how often two ranges, drawn independently, hold no card in common."""
    if len(ranges) < 2:
        return np.ones((1, 1), np.float32)
    shares = np.array([each.card_shares if each else np.zeros(52) for each in ranges])
    return np.cumprod(1 - shares[:, None] * shares, axis=2)[..., -1].astype(np.float32)

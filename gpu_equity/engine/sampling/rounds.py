"""Sampled results: rounds of groups of chains, until the trials or the precision are reached."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain as concatenate

import numpy as np

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.feasibility import gave_up
from gpu_equity.engine.deal.pots import Pots
from gpu_equity.engine.deal.table import Table
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.shares import Amounts, pooled_shares
from gpu_equity.engine.totals import (
    UNSEEN,
    Floats,
    Moments,
    Outcome,
    add_in_order,
    pooled,
    pots_won,
    with_floor,
)
from gpu_equity.evaluator.tables import LEFTOVER, POT
from gpu_equity.kernels.launch import Output
from gpu_equity.kernels.specs.chain import REPORT_WORDS
from gpu_equity.kernels.specs.table import totals_width
from gpu_equity_client.results import EquityWarning, Progress

DEFAULT_STDERR = 0.0005
REFERENCE_STDERR = 0.002
"""The default of the reference back end, which is slow."""

FEW_STARTS_WARNING = EquityWarning(
    "few_starts",
    "a few starts hold nearly all the weight, so the errors are wide and the other figures are "
    "rough; more trials would help",
)

_FEWEST_GROUPS = 256  # for the error between them to be trusted
_FIRST_GROUPS = 128  # of a run that stops on its error, and so usually has more
_FILLING_GROUPS = 8192  # enough to keep a large GPU busy
_CORRELATION = 1.7  # about how many trials of a tight table are worth one independent trial
_FLOOR_SHARE = 0.4  # of the target, for the floor under the error
_GROWTH = 32  # the most that a round may multiply the trials by
COLLAPSED = 16  # effective groups
_MOST_EMPTY_GROUPS = 1 << 14


@dataclass(slots=True)
class Stop:
    """When to stop sampling: at ``trials`` or at ``stderr``, whichever comes first."""

    trials: int | None
    stderr: float | None
    seed: int
    row: int = 0
    """The row number, which gives each row of a batch its own random numbers from one seed."""

    def expected_trials(self) -> float:
        """About how many trials will be run."""
        stderr = self.stderr or (0.0 if self.trials else DEFAULT_STDERR)
        return min(self.trials or math.inf, 0.25 / stderr / stderr if stderr else math.inf)


class Sampling:
    """One sampled run."""

    def __init__(
        self,
        core: Core,
        table: Table,
        chain: Chain,
        stop: Stop,
        pots: Pots | None = None,
        amounts: Amounts | None = None,
    ) -> None:
        self._core, self._table, self._chain, self._stop = core, table, chain, stop
        self._pots, self._amounts = pots, amounts
        self._target = stop.stderr
        if stop.trials is None and stop.stderr is None:
            self._target = REFERENCE_STDERR if core.reference else DEFAULT_STDERR
        self._alike_players = table.alike_seats()
        self._alike = self._alike_players.copy()
        if pots:  # the figures of chips follow those of equity
            self._alike += [[table.players + at for at in each] for each in pots.alike(self._alike)]
        self._totals: Floats | None = None
        self._moments, self._shares = Moments(), Moments()
        self._first_board = np.zeros(table.players)
        self._trials = self._groups = 0
        self._asked = 0  # trials, with those of the groups that found no start
        self._fits = 0.0  # the sum of the groups' estimates of the chance that the ranges fit

    def run(self, progress: Callable[[Callable[[], Progress]], None] | None = None) -> Outcome:
        """Sample to the end. ``progress`` is offered a way to describe the run after each slice."""
        most = self._stop.trials or self._core.limits.max_trials
        size = self._group_size(most)
        trials = min(most, _FIRST_GROUPS * size) if self._target else most
        groups = max(-(-trials // size), min(trials, _FEWEST_GROUPS) * (trials == most))
        while trials:
            for _ in self._round(groups, trials):
                if progress and self._trials:
                    progress(self._progress)
            trials = int(min(self._still_needed(size), most - self._trials))
            groups = -(-trials * self._groups // self._asked)  # of the same size as before
        return self._outcome()

    def _group_size(self, most: int) -> int:
        """A size that amortises a start, unless that leaves too few starts or too few groups."""
        trials, groups = float(most), float(_FEWEST_GROUPS)
        if self._target:
            share = min(1.2 / self._table.players, 0.5)
            variance = share * (1 - share) * (_CORRELATION if self._chain.smc else 1)
            trials = min(variance / self._target / self._target, most)
            if self._chain.moves.redraws or self._chain.smc:
                starts = UNSEEN / _FLOOR_SHARE / max(self._target, 1e-12)
                groups = max(groups, starts / self._chain.starts_per_group)
        paying, largest = self._chain.group_sizes()
        size = min(trials / groups, max(trials / _FILLING_GROUPS, paying))
        # Where starts are expensive, longer chains are the cheaper way to precision. If all
        # seats have one range, their equities are already known.
        if self._target and list(range(self._table.players)) not in self._alike:
            size = max(size, min(self._chain.start_cost / self._chain.trial_cost, most / groups))
        return self._chain.whole_legs(min(size, largest))

    def _still_needed(self, size: int) -> float:
        """The trials of the next round."""
        if not self._trials:
            if self._groups >= _MOST_EMPTY_GROUPS:
                raise gave_up(True)
            return self._asked
        if not self._target:
            return math.inf
        if self._stderr()[: self._table.players].max() <= self._target:
            return 0
        # With g times the trials, the variance falls by g and the floor's square by g squared.
        spread, floor = (each[: self._table.players] for each in self._errors())
        spread, floor = (np.minimum(each / self._target, 1e50) for each in (spread, floor))
        half = spread * spread / 2
        growth = float((half + np.sqrt(half * half + floor * floor)).max())
        if self._stop.trials is None and self._moments.effective_groups() >= COLLAPSED:
            what = f"trials for a standard error of {self._target:g}"
            self._core.limits.require("max_trials", self._trials * growth, what)
        # Far from the target the estimate is rough, so aim short and measure again.
        growth = min(0.85 * growth, _GROWTH) if growth > 3 else max(1.02 * growth, 1.05)
        if self._chain.smc and self._moments.effective_groups() < _FIRST_GROUPS / 2:
            growth = min(growth, 2)  # the floor is about to fall faster than that
        return size * math.ceil((growth - 1) * self._asked / size)

    def _round(self, groups: int, trials: int) -> Iterator[None]:
        """Run some trials, pausing after each slice."""
        table, chain, scheduler = self._table, self._chain, self._core.scheduler
        numbers, known = range(self._groups, self._groups + groups), table.known_row(self._stop.row)
        self._asked += trials
        # Each side pot replays the same streams, with fewer seats eligible.
        room, width = self._amounts.room if self._amounts else 0, totals_width(table.players)
        layers = [
            chain.launch(table, known, self._stop.seed, numbers, trials, eligible, room * (not at))
            for at, eligible in enumerate(self._pots.eligible if self._pots else [None])
        ]
        slices = zip(*(layer.slices(scheduler.slice_cost) for layer in layers), strict=True)
        outputs = scheduler.run(concatenate.from_iterable(slices))
        for by_pot in zip(*[outputs] * len(layers), strict=True):
            rows, reports = by_pot[0][:, :width], by_pot[0][:, -REPORT_WORDS:]
            played = int(rows[:, 0].sum())
            won = [pots_won(each[:, :width], table.game, table.parts) for each in by_pot]
            figures = won[0]
            if self._pots:
                whole = sum(self._pots.amounts)
                parts = zip(self._pots.amounts, won, strict=True)
                figures = np.hstack([figures, sum(amount / whole * each for amount, each in parts)])
            if chain.smc:
                weights = chain.weights(reports)[:, None]
                rows, figures = rows * weights, figures * weights
            if room or table.boards > 1:
                self._add_splits(by_pot[0], rows[:, 0])
            if table.ranges:
                self._fits = float(np.cumsum([self._fits, *chain.fits(reports).tolist()])[-1])
            self._totals = add_in_order(self._totals, rows)
            self._moments.add(pooled(figures, self._alike), rows[:, 0])
            self._trials += played
            self._groups += len(rows)
            self._core.trials += played
            yield

    def _add_splits(self, out: Output, sizes: Floats) -> None:
        """Add what groups of these weighted sizes won on the first board, and their histograms."""
        table, weights = self._table, self._chain.weights(out[:, -REPORT_WORDS:])[:, None]
        rest = out[:, totals_width(table.seats) : -REPORT_WORDS]
        if table.boards > 1:
            first, rest = rest[:, : 2 * table.players], rest[:, 2 * table.players :]
            won = first[:, ::2] + first[:, 1::2] / LEFTOVER
            self._first_board = add_in_order(self._first_board, won * weights)
        if self._amounts:
            counts = pooled_shares(self._amounts.read(rest), self._alike_players)
            self._shares.widen(counts.shape[-1])
            by_player = np.broadcast_to(sizes[:, None], counts.shape[:2])
            self._shares.add(counts * weights[..., None], by_player)

    def _floor(self) -> float:
        size = self._trials / max(float(self._moments.groups()), 1)
        deals = self._chain.independent_deals(self._moments.effective_groups(), size)
        return UNSEEN / max(float(deals), 1)

    def _errors(self) -> tuple[Floats, Floats]:
        """For each figure, the error between groups and the floor for deals that were not seen."""
        spread = self._moments.spread()
        floor = np.full(len(spread), self._floor())
        for seats in self._alike:  # between them they can win no more than the pot
            floor[seats] /= len(seats)
        return spread, floor

    def _stderr(self) -> Floats:
        return with_floor(*self._errors())

    def _progress(self) -> Progress:
        seats = self._table.players
        equity, stderr = self._moments.mean()[:seats].tolist(), self._stderr()[:seats].tolist()
        by_trials = self._trials / self._stop.trials if self._stop.trials else 0.0
        by_error = min((self._target or 0.0) / max(stderr), 1.0) ** 2
        return Progress(max(by_trials, by_error), self._trials, tuple(equity), tuple(stderr))

    def _outcome(self) -> Outcome:
        assert self._totals is not None
        table, chain, stderr = self._table, self._chain, self._stderr()
        collapsed = chain.smc and self._moments.effective_groups() < min(
            COLLAPSED, self._groups / 4
        )
        outcome = Outcome(
            self._totals,
            "sampling",
            (self._fits / self._groups if len(table.ranges) > 1 else 1) * unclashed_mass(table),
            stderr[: table.players],
            self._trials,
            "smc" if chain.smc else "exact",
            warnings=(*chain.warnings, *[FEW_STARTS_WARNING] * bool(collapsed)),
        )
        if self._pots:
            whole = sum(self._pots.amounts)
            outcome.chips = whole * self._moments.mean()[table.players :] + self._pots.returned
            outcome.chips_stderr = whole * stderr[table.players :]
        if table.boards > 1:
            outcome.first_board = self._first_board / (POT * table.parts * self._totals[0])
        if self._amounts:
            errors = with_floor(self._shares.spread(), np.array(self._floor()))
            outcome.shares = self._amounts.labelled(self._shares.mean(), errors)
        return outcome


def unclashed_mass(table: Table) -> float:
    """What ``Outcome.mass`` would be if the ranges never clashed."""
    return table.scale * table.random_holdings() * math.prod(each.total for each in table.ranges)

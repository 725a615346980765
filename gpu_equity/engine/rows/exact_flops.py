"""Exact equities on every flop. Costs are estimates in nanoseconds of one CPU core.

A sweep costs the same on a whole board whichever three of its cards came first, so two-card games
sweep each board once and add the result to its ten flops. Tables with few deals are enumerated,
with a flop per row. The rest are solved flop by flop, where one flop fills many launches.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, subsets
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.deal.table import Slot
from gpu_equity.engine.exact import multiway
from gpu_equity.engine.exact.choice import plan_exact, solve_exactly
from gpu_equity.engine.exact.deals import first_alike, lost_to_underflow
from gpu_equity.engine.exact.enumeration import listed_ranges, plan_enumeration
from gpu_equity.engine.exact.sweep import RunoutSweep, board_cost, can_sweep
from gpu_equity.engine.exact.sweep_inputs import distinct_runouts, kernel_masks
from gpu_equity.engine.rows.flop_classes import (
    FLOPS_OF_A_BOARD,
    FlopClasses,
    FlopFigures,
    with_board,
)
from gpu_equity.engine.totals import Floats, pooled, pots_won
from gpu_equity.evaluator.tables import POT
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import resident, suit_major_masks
from gpu_equity.kernels.specs import U32
from gpu_equity.kernels.specs import multiway as multiway_spec
from gpu_equity.memory import reserve
from gpu_equity_client.errors import ImpossibleDealError

_FLOP_COST = 1e6  # of planning one flop by itself
_LISTING_COST, _ADDING_COST = 80, 400  # per board, and per board that is swept
_BYTES_PER_BOARD = 40

_Sums = tuple[Floats, Floats, NDArray[np.bool_]]
"""Per class: a flop's weight of showdowns, the equities, and whether rounding may have spoilt
them."""


class ExactFlops:
    """The cheapest plan. No time is spent on one that is sure to cost more than ``worth``."""

    def __init__(self, core: Core, flops: FlopClasses, worth: float) -> None:
        self._core, self._flops, table = core, flops, flops.table
        self._any_flop = table.replacing(table.seats, Slot(table.board.known, None, 2))
        self._enumeration = plan_enumeration(self._any_flop, core.reference)
        count = len(flops.leaders)
        plans: list[tuple[float, Callable[[Report], _Sums]]]
        plans = [(count * self._enumeration.cost, self._enumerate)]
        if not core.reference:
            one = plan_exact(with_board(table, int(flops.leaders[0])), False, worth / count)
            plans.append((count * (one.cost + _FLOP_COST), self._nothing))
        self._board_count = comb(table.free, table.board.needs)
        if not core.reference and not table.game.omaha:
            boards = self._board_count / len(flops.group) * (1 + (len(flops.group) > 1) / 4)
            fixed = self._board_count * _LISTING_COST + boards * _ADDING_COST
            if can_sweep(table):
                each = 1.3 * board_cost(table.game, table.choices(0), table.choices(1))
                plans.append((fixed + boards * each, self._sweep))
            elif multiway.least_cost(table) < worth:
                self._multiway = multiway.MultiwaySweep(table)
                plans.append((fixed + boards * self._multiway.board_cost, self._sweep_seats))
        self.cost, self._run = min(plans, key=lambda plan: plan[0])

    def solve(self, report: Report) -> FlopFigures:
        """Run the plan, and then solve by itself each flop that it leaves in doubt."""
        core, table, leaders = self._core, self._flops.table, self._flops.leaders
        runouts = self._enumeration.runouts
        core.require_exact(self.cost, float(self._enumeration.deals) * runouts * len(leaders))
        weight, equity, doubtful = self._run(report)
        found = FlopFigures.zeros(*equity.shape)
        found.mass = np.where(doubtful, 0, weight) * (table.scale / runouts)
        again = np.flatnonzero(doubtful | lost_to_underflow(table, weight)).tolist()
        for done, row in enumerate(again, 1):
            with suppress(ImpossibleDealError):
                dealt = with_board(table, int(leaders[row])).narrowed()
                outcome = solve_exactly(core, dealt, plan_exact(dealt, core.reference))
                found.mass[row] = outcome.mass
                equity[row] = pots_won(outcome.totals, table.game) / outcome.totals[0]
            if len(again) == len(leaders):
                report(done / len(again))
        found.equity = np.clip(pooled(equity, table.alike_seats()), 0, 1)
        return found

    def _nothing(self, report: Report) -> _Sums:
        count = len(self._flops.leaders)
        return (
            np.zeros(count),
            np.zeros((count, self._flops.table.players)),
            np.ones(count, np.bool_),
        )

    def _enumerate(self, report: Report) -> _Sums:
        table, leaders, plan = self._any_flop, self._flops.leaders, self._enumeration
        known, ranges = np.repeat(table.known_row(), len(leaders), axis=0), listed_ranges(table)
        known[:, table.seats] = suit_major_masks(leaders)
        launch, done = plan.launch(table, ranges, resident(known)), 0
        sums = np.zeros((1 + table.players, len(leaders)))
        for out in self._core.slices(launch):
            rows = np.arange(done, done + len(out)) // plan.units
            won = pots_won(out, table.game).T[: table.players]
            for total, column in zip(sums, [out[:, 0], *won], strict=True):
                np.add.at(total, rows, column)  # in order, wherever the slices were cut
            done += len(out)
            report(done / launch.units)
        return sums[0], _ratio(sums[1:], sums[0]).T, np.zeros(len(leaders), np.bool_)

    def _sweep(self, report: Report) -> _Sums:
        table, (runouts, copies) = self._flops.table, self._runouts()
        sweep = RunoutSweep(table)
        launch = sweep.launch(runouts, copies)
        weight, won = self._by_flop(launch, runouts, sweep.weight_and_pots, report)
        equity = _ratio(won, weight)
        doubtful = sweep.too_light(weight, self._enumeration.runouts)
        return weight * sweep.unit, np.stack([equity, 1 - equity], axis=1), doubtful

    def _sweep_seats(self, report: Report) -> _Sums:
        table, (runouts, copies) = self._flops.table, self._runouts()
        boards = kernel_masks(runouts | np.uint64(table.board.known))
        weighted = boards, resident(copies.astype(np.float64))
        alike = first_alike(table)[: table.players]
        figures = [multiway_spec.GROSS, multiway_spec.MASS, multiway_spec.SHARES]
        seats, sums = sorted(set(alike)), {}
        for done, seat in enumerate(seats):
            sums[seat] = self._by_flop(
                self._multiway.launch_by_board(seat, weighted),
                runouts,
                lambda out: list(out[:, figures].T),
                lambda part, done=done: report((done + part) / len(seats)),  # type: ignore[misc]
            )
        gross, weight, shares = np.stack([sums[seat] for seat in alike], axis=2)
        doubtful = (weight * multiway.MOST_CANCELLED < gross).any(axis=1)
        return weight.max(axis=1), _ratio(shares / POT, weight), doubtful

    def _runouts(self) -> tuple[Masks, U32]:
        table = self._flops.table
        reserve(self._core.limits, self._board_count * _BYTES_PER_BOARD)
        return distinct_runouts(subsets(table.free_cards(), table.board.needs), self._flops.group)

    def _by_flop(
        self,
        launch: Launch,
        runouts: Masks,
        figures: Callable[[Output], list[Floats]],
        report: Report,
    ) -> Floats:
        """[figures, classes]: one flop's sums, from a launch that has some units per runout."""
        flops, done, pieces = self._flops, 0, launch.units // len(runouts)
        sums: list[Floats] = []
        for out in self._core.slices(launch):
            boards = runouts[np.arange(done, done + len(out)) // pieces]
            classes = flops.classes_in(boards | np.uint64(flops.table.board.known)).ravel()
            columns = figures(out)
            sums = sums or [np.zeros(len(flops.leaders) + 1) for _ in columns]
            for total, column in zip(sums, columns, strict=True):
                np.add.at(total, classes, np.repeat(column, FLOPS_OF_A_BOARD))
            done += len(out)
            report(done / launch.units)
        return np.asarray(np.array(sums)[:, :-1] / flops.sizes)


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, np.inf))

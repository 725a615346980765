"""Exact results for a pot that is played in parts, or whose shares are wanted.

An expected share is the same however often the board is run, so it comes from the usual algorithms
with one run. Only the chance of each total needs all the runs together: see kernels/runs.h.

Costs are estimates in nanoseconds of one CPU core.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from math import ceil, comb, prod

import numpy as np

from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.deal.pots import Pots
from gpu_equity.engine.deal.table import NO_RANGE, Table
from gpu_equity.engine.exact.choice import ExactPlan, plan_exact, solve_exactly
from gpu_equity.engine.exact.deals import banded_tables, lost_to_underflow
from gpu_equity.engine.exact.enumeration import listed_ranges, showdown_cost
from gpu_equity.engine.shares import Amounts, pooled_shares, with_room
from gpu_equity.engine.totals import Floats, Outcome, PotShares, add_in_order, pots_won
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.layout import resident, runout_places
from gpu_equity.kernels.specs import U64
from gpu_equity.kernels.specs.runs import BINOMIAL_ROW, Runs
from gpu_equity.kernels.specs.table import FIELDS, TIES, WINS

_UNIT_COST = 1e5
_CARD_COST = 40  # of choosing one card of the earlier runs
_NOISE = 1e-13


class SplitPot:
    """The plan for what a narrowed table needs beyond ``solve_exactly``."""

    def __init__(self, table: Table, shares: bool) -> None:
        self._table, self._shares = table, shares
        # With up to three players and one winning hand, the shares follow from the totals.
        implied = table.parts == 1 and table.players <= 3 and not table.game.hilo
        listed = table.runs > 1 or (shares and not implied)
        self._listing = _Listing(table) if listed else None
        self.cost = self._listing.cost if self._listing else 0.0

    def solve(
        self, core: Core, plan: ExactPlan, pots: Pots | None, report: Report | None
    ) -> Outcome:
        """Run ``plan``, which is the table's own, and add the rest."""
        table, listing, cost = self._table, self._listing, self.cost + plan.cost
        if listing:
            core.require_exact(cost, listing.showdowns)
        start = plan.cost / cost if listing else 1.0
        outcome = solve_exactly(core, table, plan, pots, _between(report, 0, start))
        if table.boards > 1:
            alone = replace(table, slots=table.slots[:-1], dead=table.dead | table.slots[-1].known)
            totals = solve_exactly(core, alone, plan_exact(alone, core.reference)).totals
            outcome.first_board = pots_won(totals, table.game) / totals[0] / 2
        if listing:
            job = partial(listing.shares, core, _between(report, start, 1))
            found = with_room(table.game, table.players, table.parts, job)
            outcome.shares = found if self._shares else None
            if table.runs > 1:
                weight, fields = outcome.totals[0], outcome.totals[1:].reshape(-1, FIELDS)
                fields *= table.runs
                fields[:, WINS] = weight * found.chances[:, 0]
                fields[:, TIES] = weight * sum(found.chances.T[1:-1])
                outcome.trials = max(1, round(outcome.trials * listing.more_runouts))
        elif self._shares:
            outcome.shares = _implied_shares(outcome.totals, table)
        return outcome


class _Listing:
    """How every deal, with all its runs, is divided among the units of ``Runs``."""

    def __init__(self, table: Table) -> None:
        self._table, runs = table, table.runs
        needs = [slot.needs for slot in table.slots[table.seats :]]
        self._last = needs.index(max(needs))
        self._needs = needs[self._last], sum(needs) - needs[self._last]
        left = len(table.game.deck) - table.dead.bit_count() - table.cards_dealt + sum(needs)
        once = comb(left, self._needs[0]) * comb(left - self._needs[0], self._needs[1])
        self._beginnings = 1
        for size, count in (self._needs[1], runs), (self._needs[0], runs - 1):
            splits = prod(comb(size * n - 1, size - 1) for n in range(1, count + 1)) if size else 1
            self._beginnings *= comb(left, size * count) * splits
            left -= size * count
        self._runouts = comb(left, self._needs[0])
        self.more_runouts = self._beginnings * self._runouts / runs / once
        """The ways to deal all the runs, in no order, per way to deal one."""

        self._deals = prod(table.choices(seat) for seat in range(table.seats + 1))
        self.showdowns = float(self._deals) * self._beginnings * self._runouts / runs
        showdown = showdown_cost(table.game, table.players) + table.players * table.parts**0.5 / 2
        starts, lanes = (
            self._deals * self._beginnings,
            ceil(LANES * self._runouts * showdown / _UNIT_COST),
        )
        # With many runouts a start gets whole teams, so that one whose cards clash costs nothing.
        self._split = -(-lanes // LANES) * LANES if lanes > LANES / 2 else lanes
        self._split = max(self._split, min(self._runouts, LANES // starts))
        earlier = runs * sum(needs) - self._needs[0]
        boards = -(-self._runouts // self._split) + table.parts - 1
        pass_cost = LANES * (boards * showdown + 12 * table.seats + _CARD_COST * earlier)
        all_passes = -(-starts * self._split // LANES)
        self._passes = max(1, min(all_passes, int(_UNIT_COST / pass_cost)))
        self._units, self._unit_cost = -(-all_passes // self._passes), self._passes * pass_cost
        self.cost = self._units * self._unit_cost

    def shares(self, core: Core, report: Report | None, amounts: Amounts) -> PotShares:
        """Play every deal."""
        table = self._table
        weights = self._weights(core, amounts, report)
        if lost_to_underflow(table, weights[0].sum()):
            weights, exponent = weights[:, :0], None
            for part, lost in banded_tables(table):
                if (found := _Listing(part)._weights(core, amounts, None)).any():
                    exponent = lost if exponent is None else exponent
                    weights = _widened(weights, found) + np.ldexp(found, lost - exponent)
        found_shares = amounts.labelled(weights / weights.max(), np.zeros_like(weights))
        chances = found_shares.chances / np.cumsum(found_shares.chances, axis=1)[:, -1:]
        return found_shares._replace(chances=pooled_shares(chances, table.alike_seats()))

    def _weights(self, core: Core, amounts: Amounts, report: Report | None) -> Floats:
        """[players, columns]: the weight of the deals in which each player takes each amount."""
        total, done = np.zeros((self._table.players, 0)), 0
        for out in core.slices(self._launch(amounts.room)):
            rows = amounts.read(out)
            total, done = add_in_order(_widened(total, rows), rows), done + len(out)
            if report:
                report(done / self._units)
        return total

    def _launch(self, room: int) -> Launch:
        table = self._table
        ranges = listed_ranges(replace(table, slots=table.slots[: table.seats + 1]))
        seated = table.argument(table.known_row(), ranges + [NO_RANGE] * (table.boards - 1))
        layout = self._units, self._passes, self._deals, self._beginnings, self._split
        runouts = self._last, *self._needs, self._runouts, runout_places(self._needs[0])
        arguments = Runs(*layout, table.players, table.runs, room, *runouts, _binomials(), seated)
        return arguments.launch(table.game, self._unit_cost)


def _implied_shares(totals: Floats, table: Table) -> PotShares:
    """The shares of two or three players, from their wins, ties and equities."""
    win, tie = (totals[1 + field :: FIELDS] / totals[0] for field in (WINS, TIES))
    equity = pots_won(totals, table.game) / totals[0]
    third = np.full(3, (3 * tie - 6 * (equity - win)).mean()) if table.players == 3 else 0 * tie
    chances = np.stack([win, tie - third, third, 1 - win - tie], axis=1)
    chances[:, 1:] *= chances[:, 1:] > _NOISE  # these are differences
    kept = [0, *(at for at in (1, 2) if chances[:, at].any()), 3]
    chances = pooled_shares(np.clip(chances[:, kept], 0, 1), table.alike_seats())
    return PotShares([("1", "1/2", "1/3", "0")[at] for at in kept], chances, 0 * chances)


def _widened(total: Floats, like: Floats) -> Floats:
    return np.hstack([total, np.zeros((len(total), like.shape[-1] - total.shape[1]))])


def _between(report: Report | None, start: float, end: float) -> Report | None:
    return (lambda done: report(start + done * (end - start))) if report else None


@cache
def _binomials() -> U64:
    size = range(BINOMIAL_ROW)
    return resident(np.array([[comb(n, k) for n in size] for k in size], np.uint64))

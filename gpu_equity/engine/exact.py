"""Exact results: the choice of algorithm, and running it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.engine import matchups
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.enumeration import Enumeration, listed_ranges, plan_enumeration
from gpu_equity.engine.pots import Pots
from gpu_equity.engine.sweep import can_sweep, sweep_cost, sweep_totals
from gpu_equity.engine.table import Table, no_deal
from gpu_equity.engine.totals import Outcome, pots_won

_BYTES_A_LISTED_COMBO = 80  # its masks, weight and twin, and a team's scratch memory


class ExactPlan(NamedTuple):
    """The cheapest exact algorithm for a table."""

    algorithm: str
    cost: float
    """In nanoseconds of one CPU core."""
    enumeration: Enumeration


def plan_exact(table: Table, plain: bool) -> ExactPlan:
    """Compare the algorithms that fit the table. ``plain`` allows only enumeration."""
    enumeration = plan_enumeration(table, plain)
    plan = ExactPlan(enumeration.algorithm, enumeration.cost, enumeration)
    if plain or enumeration.deals == 1:  # one deal is quick, and spares a cold start the table
        return plan
    if matchups.covers(table):
        return ExactPlan("table", 1e5 + 10 * enumeration.deals, enumeration)
    if can_sweep(table) and (cost := sweep_cost(table)) < plan.cost:
        return ExactPlan("sweep", cost, enumeration)
    return plan


def solve_exactly(
    core: Core,
    table: Table,
    plan: ExactPlan,
    pots: Pots | None = None,
    report: Report | None = None,
) -> Outcome:
    """Run a plan. Side pots are the same deals again, with fewer seats eligible."""
    enumeration, layers = plan.enumeration, pots.eligible if pots else [None]
    core.require_exact(plan.cost * len(layers), float(enumeration.deals) * enumeration.runouts)
    if enumeration.deals > 1e6:
        combos = sum(table.choices(index) for index in range(len(table.slots)))
        core.limits.require("host_memory", combos * _BYTES_A_LISTED_COMBO, "bytes")

    if plan.algorithm == "table":
        totals = [matchups.totals(table.whole(0), table.whole(1))]
    elif plan.algorithm == "sweep":
        swept = sweep_totals(core, table, report)
        if swept is None:
            plan = ExactPlan(enumeration.algorithm, enumeration.cost, enumeration)
            return solve_exactly(core, table, plan, pots, report)
        totals = [swept]
    else:
        ranges, known = listed_ranges(table), table.known_row()
        launches = [enumeration.launch(table, ranges, known, eligible) for eligible in layers]
        totals = [core.total(each, report, done, len(layers)) for done, each in enumerate(launches)]

    weight = float(totals[0][0])
    if not weight > 0:
        raise no_deal()
    mass = weight * table.scale / enumeration.runouts
    outcome = Outcome(totals[0], plan.algorithm, mass, None, max(1, round(weight)))
    if pots:
        shares = [pots_won(each, table.game, table.boards) / weight for each in totals]
        won = [amount * share for amount, share in zip(pots.amounts, shares, strict=True)]
        outcome.chips, outcome.chips_stderr = sum(won, pots.returned), np.zeros(table.seats)
    return outcome

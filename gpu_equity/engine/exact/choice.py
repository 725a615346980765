"""Exact results: the choice of algorithm, and running it."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.deal.pots import Pots
from gpu_equity.engine.deal.table import NO_RANGE, Table, no_deal
from gpu_equity.engine.exact import matchups, multiway, shared_ranks
from gpu_equity.engine.exact.deals import banded_tables, lost_to_underflow, share_that_fits
from gpu_equity.engine.exact.enumeration import Enumeration, listed_ranges, plan_enumeration
from gpu_equity.engine.exact.multiway import MultiwaySweep
from gpu_equity.engine.exact.shared_ranks import SharedRanks
from gpu_equity.engine.exact.sweep import can_sweep, sweep_cost, sweep_totals
from gpu_equity.engine.totals import Floats, Outcome, pots_won
from gpu_equity.kernels.specs.table import totals_width
from gpu_equity.memory import reserve

_BYTES_A_LISTED_COMBO = 80  # its masks, weight and same_combos entry, and a team's scratch memory
_BYTES_PER_SORTED_COMBO = 300  # at the peak of planning ``SharedRanks``
_QUICKLY_SORTED = 1326
"""Larger ranges are only sorted by ranks once the table is sure to be solved exactly."""

_QUICK = 1e6  # nanoseconds; a plan this cheap is not worth a closer estimate
_CLASH_COST = 30

_Layers = Sequence[int | None]


class ExactPlan(NamedTuple):
    """The cheapest exact algorithm for a table."""

    algorithm: str
    cost: float
    """In nanoseconds of one CPU core."""
    enumeration: Enumeration
    details: MultiwaySweep | SharedRanks | None = None


def plan_exact(table: Table, plain: bool, worth: float = math.inf) -> ExactPlan:
    """Compare the algorithms that fit the table. ``plain`` allows only enumeration.

    No time is spent on an algorithm that is sure to cost more than ``worth``.
    """
    enumeration = plan_enumeration(table, plain)
    plan = ExactPlan(enumeration.algorithm, enumeration.cost, enumeration)
    if plain or enumeration.deals == 1:  # one deal is quicker than loading the match-ups
        return plan
    if matchups.covers(table):
        return ExactPlan("table", 1e5 + 10 * enumeration.deals, enumeration)
    if plan.algorithm == "rank_classes" and _QUICK < plan.cost < 300 * worth:
        fits = share_that_fits([combos.masks for combos in table.ranges])  # the rest are skipped
        plan = plan._replace(cost=fits * plan.cost + _CLASH_COST * enumeration.deals)
    if can_sweep(table) and (cost := sweep_cost(table)) < plan.cost:
        plan = ExactPlan("sweep", cost, enumeration)
    if multiway.least_cost(table) < min(plan.cost, worth):
        swept = MultiwaySweep(table)
        if swept.cost < plan.cost:
            plan = ExactPlan("multiway_sweep", swept.cost, enumeration, swept)
    return _with_shared_ranks(table, plan, _QUICKLY_SORTED, worth)


def solve_exactly(
    core: Core,
    table: Table,
    plan: ExactPlan,
    pots: Pots | None = None,
    report: Report | None = None,
) -> Outcome:
    """Run a plan. Side pots are the same deals again, with fewer seats eligible."""
    layers: _Layers = pots.eligible if pots else [None]
    if plan.cost > 1e8 and not isinstance(plan.details, SharedRanks) and not core.reference:
        room = core.limits.host_memory // (_BYTES_PER_SORTED_COMBO * len(table.slots))
        most = min(shared_ranks.MOST_COMBOS, int(room))
        plan = _with_shared_ranks(table, plan, most, 1e9 * core.limits.max_exact_work)
    algorithm, totals = _run(core, table, plan, layers, report)

    exponent = 0
    if plan.enumeration.deals > 1 and lost_to_underflow(table, totals[0][0]):
        totals, exponent = _by_magnitude(core, table, layers)
    if table.folded:
        totals = [each[: totals_width(table.players)] for each in totals]
    weight = float(totals[0][0])
    if not weight > 0:
        raise no_deal()
    showdowns = math.ldexp(weight, exponent)
    mass = max(showdowns * table.scale / plan.enumeration.runouts, sys.float_info.min)
    outcome = Outcome(totals[0], algorithm, mass, None, max(1, round(showdowns)))
    if pots:
        shares = [pots_won(each, table.game, table.boards) / weight for each in totals]
        won = [amount * share for amount, share in zip(pots.amounts, shares, strict=True)]
        outcome.chips, outcome.chips_stderr = sum(won, pots.returned), np.zeros(table.players)
    return outcome


def solve_known_hands(core: Core, table: Table, allowance: float) -> Outcome | None:
    """A short cut for the commonest small call: known hands on one board, if that is cheap."""
    *seats, board = table.slots
    if (
        board.combos
        or table.parts > 1
        or table.folded
        or not all(slot.known and not slot.needs for slot in seats)
    ):
        return None
    plan = plan_enumeration(table, False, 1)
    if plan.cost > min(allowance, 1e9 * core.limits.max_exact_work):
        return None
    totals = core.total(plan.launch(table, [NO_RANGE] * len(table.slots), table.known_row()))
    showdowns = float(totals[0])
    mass = max(showdowns * table.scale / plan.runouts, sys.float_info.min)
    return Outcome(totals, plan.algorithm, mass, None, round(showdowns)) if showdowns else None


def _with_shared_ranks(table: Table, plan: ExactPlan, most_combos: int, worth: float) -> ExactPlan:
    """A plan for ``SharedRanks``, if that is cheaper than ``plan``."""
    if shared_ranks.least_cost(table, plan.enumeration) >= min(plan.cost, worth):
        return plan
    if any(table.choices(index) > most_combos for index in range(len(table.slots))):
        return plan
    shared = SharedRanks(table)
    if shared.cost < plan.cost:
        return ExactPlan("shared_ranks", shared.cost, plan.enumeration, shared)
    return plan


def _run(
    core: Core, table: Table, plan: ExactPlan, layers: _Layers, report: Report | None
) -> tuple[str, list[Floats]]:
    """The algorithm that was used in the end, and a row of totals for each pot."""
    enumeration, details = plan.enumeration, plan.details
    core.require_exact(plan.cost * len(layers), float(enumeration.deals) * enumeration.runouts)
    if enumeration.deals > 1e6:
        combos = sum(table.choices(index) for index in range(len(table.slots)))
        reserve(core.limits, combos * _BYTES_A_LISTED_COMBO)

    totals: list[Floats] | None
    if plan.algorithm == "table":
        totals = [matchups.totals(table.whole(0), table.whole(1))]
    elif plan.algorithm == "sweep":
        swept = sweep_totals(core, table, report)
        totals = None if swept is None else [swept]
    elif isinstance(details, MultiwaySweep):
        totals = details.totals(core, layers, report, enumeration.cost)
    elif isinstance(details, SharedRanks):
        totals = details.totals(core, layers, report)
    else:
        ranges, known = listed_ranges(table), table.known_row()
        launches = [enumeration.launch(table, ranges, known, eligible) for eligible in layers]
        totals = [core.total(each, report, done, len(layers)) for done, each in enumerate(launches)]
    if totals is None:  # the weights were too far apart for a sweep
        plan = ExactPlan(enumeration.algorithm, enumeration.cost, enumeration)
        return _run(core, table, plan, layers, report)
    return plan.algorithm, totals


def _by_magnitude(core: Core, table: Table, layers: _Layers) -> tuple[list[Floats], int]:
    """For weights whose products underflow: scaled totals, and the exponent of their scale."""
    totals, exponent = [np.zeros(1)] * len(layers), None
    for part, lost in banded_tables(table):
        found = _run(core, part, plan_exact(part, core.reference), layers, None)[1]
        if found[0][0] > 0:
            exponent = lost if exponent is None else exponent
            totals = [a + np.ldexp(b, lost - exponent) for a, b in zip(totals, found, strict=True)]
    return totals, exponent or 0

"""The one choice between an exact and a sampled answer. Costs are nanoseconds of one core."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import NamedTuple

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.pots import Pots
from gpu_equity.engine.deal.table import Table
from gpu_equity.engine.exact.choice import plan_exact, solve_exactly, solve_known_hands
from gpu_equity.engine.exact.enumeration import showdown_cost
from gpu_equity.engine.exact.split_pot import SplitPot
from gpu_equity.engine.sampling.chain_plan import plan_chain
from gpu_equity.engine.sampling.rounds import Sampling, Stop
from gpu_equity.engine.shares import with_room
from gpu_equity.engine.totals import Outcome, pooled, pooled_totals
from gpu_equity.kernels.specs.batch import UNLIMITED
from gpu_equity_client.results import (
    Progress,
)

_EXACT_PREMIUM = 4
"""How many times the cost of sampling an exact answer is worth."""

_REFERENCE_ALLOWANCE = 1e7
_PROGRESS_SECONDS = 0.1


class Allowance(float, Enum):
    """The exact work that ``auto`` accepts however cheap sampling would be."""

    BATCH_ROW = 1e6
    NEXT_CARD = 7.5e6
    TABLE = 3e7
    QUERY = 2e8
    FILTERED_QUERY = 1.5e9
    HEADS_UP_HANDS = 1e9
    FORMULA_AVERAGE = 2e9
    FLOPS = 6e9


class Budget(NamedTuple):
    """The rule for when an answer is exact. The batch kernel applies it row by row."""

    allowance: int
    premium: int
    ceiling: int

    def given(self, sampling_cost: float) -> float:
        """The answer should be exact if that costs no more than this."""
        if self.ceiling in (0, UNLIMITED):
            return math.inf if self.ceiling else -math.inf
        return min(max(self.allowance, self.premium * sampling_cost), self.ceiling)


NEVER_SOLVED = Budget(0, 0, UNLIMITED)
"""With this, the batch kernel only checks its rows: all must be exact, and none is cheap enough."""


def budget_for(core: Core, method: str, allowance: float) -> Budget:
    """The rule that ``method`` asks for."""
    if method != "auto":
        return Budget(UNLIMITED, 0, UNLIMITED) if method == "exact" else Budget(0, 0, 0)
    return Budget(int(allowance), _EXACT_PREMIUM, math.ceil(1e9 * core.limits.max_exact_work))


def exact_budget(core: Core, method: str, sampling_cost: float, allowance: float) -> float:
    """The answer should be exact if that costs no more than this."""
    return budget_for(core, method, allowance).given(sampling_cost)


def solve(
    core: Core,
    table: Table,
    method: str,
    stop: Stop,
    pots: Pots | None = None,
    progress: Callable[[Progress], None] | None = None,
    allowance: Allowance = Allowance.TABLE,
    shares: bool = False,
) -> Outcome:
    """Enumerate or sample, as ``method`` and the estimated costs say.

    ``shares`` asks for ``Outcome.shares``.
    """
    plain = not (method == "sample" or pots or progress or shares or core.reference)
    if plain and (known := solve_known_hands(core, table, allowance)):
        return known
    table = table.narrowed()
    offer = throttled(progress) if progress else None
    if method != "sample":
        budget = _table_budget(core, table, method, stop, allowance)
        split = SplitPot(table, shares) if shares or table.parts > 1 else None
        budget -= split.cost if split else 0
        if budget >= 0 and (plan := plan_exact(table, core.reference, budget)).cost <= budget:
            report = (lambda done: offer(lambda: Progress(done, 0, (), ()))) if offer else None
            if split:
                return _pooled(split.solve(core, plan, pots, report), table, pots)
            return _pooled(solve_exactly(core, table, plan, pots, report), table, pots)
    sampling = partial(Sampling, core, table, plan_chain(core, table), stop, pots)
    if shares:
        shape = table.game, table.players, table.parts
        outcome = with_room(*shape, lambda amounts: sampling(amounts).run(offer))
    else:
        outcome = sampling().run(offer)
    return _pooled(outcome, table, pots)


def _pooled(outcome: Outcome, table: Table, pots: Pots | None) -> Outcome:
    """Give seats with the same range the same figures, to the last bit."""
    if alike := table.alike_seats():
        outcome.totals = pooled_totals(outcome.totals, alike)
        if outcome.first_board is not None:
            outcome.first_board = pooled(outcome.first_board, alike)
        if pots and outcome.chips is not None:
            outcome.chips = pooled(outcome.chips, pots.alike(alike))
    return outcome


def _table_budget(core: Core, table: Table, method: str, stop: Stop, allowance: float) -> float:
    if core.reference:  # which enumerates far more slowly than the estimates say
        return exact_budget(core, method, 0, min(allowance, _REFERENCE_ALLOWANCE))
    trial_cost = 1.5 * table.parts * showdown_cost(table.game, table.seats)
    return exact_budget(core, method, stop.expected_trials() * trial_cost, allowance)


def throttled(progress: Callable[[Progress], None]) -> Callable[[Callable[[], Progress]], None]:
    """A function that takes a way to describe the run, and reports it if a report is due."""
    due = 0.0

    def offer(describe: Callable[[], Progress]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            progress(describe())
            due = time.monotonic() + _PROGRESS_SECONDS

    return offer

"""``flop_equities``: a table's equity on each flop that can come."""

from __future__ import annotations

import math

import numpy as np

from gpu_equity.cards import cards_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import no_deal
from gpu_equity.engine.methods.shared import checked_stop, seat_table
from gpu_equity.engine.planner import Allowance, exact_budget, throttled
from gpu_equity.engine.rows.exact_flops import ExactFlops
from gpu_equity.engine.rows.flop_classes import FlopClasses
from gpu_equity.engine.rows.sampled_flops import SampledFlops
from gpu_equity_client.requests.tables import FlopEquitiesRequest
from gpu_equity_client.results import FlopEquities, Progress


def flop_equities(core: Core, request: FlopEquitiesRequest) -> FlopEquities:
    """``Engine.flop_equities``."""
    stop = checked_stop(core, request.trials, request.target_stderr, request.seed)
    seating = seat_table(core, request)
    flops = FlopClasses(seating.table.narrowed())
    offer = throttled(request.progress or (lambda _: None))

    def report(fraction: float, trials: int = 0) -> None:
        offer(lambda: Progress(fraction, trials, (), ()))

    sampling = SampledFlops(core, flops, stop)
    allowance = Allowance.NEXT_CARD if core.reference else Allowance.FLOPS
    budget = exact_budget(core, request.method, sampling.cost, allowance)
    plan = None if request.method == "sample" else ExactFlops(core, flops, budget)
    found = plan.solve(report) if plan and plan.cost <= budget else sampling.run(report)

    possible = found.mass[flops.classes] > 0
    if not possible.any():
        raise no_deal()
    rows, weights = flops.classes[possible], flops.weights[possible]
    peak = found.mass.max()
    mass, error = (weights * (each[rows] / peak) for each in (found.mass, found.mass_stderr))
    total = math.fsum(mass.tolist())
    probability, error = mass / total, error / total
    # The flops share their deals, so the error of the total may be the sum of theirs.
    shared = probability * math.fsum(error.tolist())
    return FlopEquities(
        cards_of(flops.flops[possible], 3),
        probability,
        np.sqrt(error * error + shared * shared) * (len(flops.leaders) > 1),
        found.equity[rows],
        found.stderr[rows],
        not sampling.trials,
        sampling.trials,
        stop.seed,
        core.backend,
        [*seating.warnings, *sampling.warnings],
        board_count=seating.board_count,
        board_size=seating.board_size,
    )

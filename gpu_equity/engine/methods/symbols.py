"""``symbols``: WinHoldem's symbols for many hands."""

from __future__ import annotations

from functools import partial

from gpu_equity.engine.core import Core
from gpu_equity.engine.methods.equity_batch import holdem_rows
from gpu_equity.engine.planner import Allowance, exact_budget
from gpu_equity.symbols import Resources, symbol_values
from gpu_equity_client.requests.rows import Floats, SymbolsRequest


def symbols(core: Core, request: SymbolsRequest) -> dict[str, Floats]:
    """``Engine.symbols``."""
    return symbol_values(resources_of(core), request)


def resources_of(core: Core) -> Resources:
    """What the symbols package needs from an engine."""

    def budget(method: str, sampling_seconds: float) -> float:
        return exact_budget(core, method, 1e9 * sampling_seconds, Allowance.FORMULA_AVERAGE) / 1e9

    return Resources(core.limits, core.expander, core.scheduler, partial(holdem_rows, core), budget)

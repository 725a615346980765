"""``formula_average``: an expression's mean over a range."""

from __future__ import annotations

from gpu_equity.engine.core import Core
from gpu_equity.engine.methods.symbols import resources_of
from gpu_equity.symbols import range_average
from gpu_equity_client.requests.tables import FormulaAverageRequest
from gpu_equity_client.results import FormulaAverage


def formula_average(core: Core, request: FormulaAverageRequest) -> FormulaAverage:
    """``Engine.formula_average``."""
    return range_average(resources_of(core), request)

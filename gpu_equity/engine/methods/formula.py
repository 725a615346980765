"""``formula``: an expression's value for many hands."""

from __future__ import annotations

from gpu_equity.engine.core import Core
from gpu_equity.engine.methods.symbols import resources_of
from gpu_equity.symbols import formula_values
from gpu_equity_client.requests.rows import Floats, FormulaRequest


def formula(core: Core, request: FormulaRequest) -> Floats:
    """``Engine.formula``."""
    return formula_values(resources_of(core), request)

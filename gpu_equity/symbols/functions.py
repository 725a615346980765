"""The engine's symbol methods as functions that take the engine first, for older programs."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, Protocol

from gpu_equity.kernels.launch import Runner
from gpu_equity.limits import Limits
from gpu_equity.ranges import Expander
from gpu_equity_client.api import Api


class Services(Runner, Protocol):
    """The type of these functions' first argument, which is an ``Engine``."""

    limits: Limits
    expander: Expander
    equity_batch: Callable[..., Any] = Api.equity_batch


def _function(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def function(services: Services, *args: Any, **options: Any) -> Any:
        return method(services, *args, **options)

    first, *others = inspect.signature(method).parameters.values()
    vars(function)["__signature__"] = inspect.Signature([first.replace(name="services"), *others])
    return function


symbols = _function(Api.symbols)
formula = _function(Api.formula)
formula_average = _function(Api.formula_average)

"""Poker equity for Hold'em and Omaha ranges, on GPUs and CPUs.

>>> from gpu_equity import Engine
>>> result = Engine().equity(["AhKh", "QsQd"], board="2h7h9c")
>>> [round(player.equity, 4) for player in result.players]
[0.5414, 0.4586]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gpu_equity.version import VERSION
from gpu_equity_client.errors import (
    AuthenticationError,
    BackendError,
    CancelledError,
    CardError,
    DeadlineError,
    DeviceLostError,
    EquityError,
    FormulaError,
    ImpossibleDealError,
    InvalidInputError,
    LimitError,
    QueryError,
    RangeError,
    UnavailableError,
)

if TYPE_CHECKING:
    from gpu_equity.engine.engine import Engine
    from gpu_equity.limits import Limits
    from gpu_equity_client.inputs import Action, Strategy

__version__ = VERSION

__all__ = [
    "Action",
    "AuthenticationError",
    "BackendError",
    "CancelledError",
    "CardError",
    "DeadlineError",
    "DeviceLostError",
    "Engine",
    "EquityError",
    "FormulaError",
    "ImpossibleDealError",
    "InvalidInputError",
    "LimitError",
    "Limits",
    "QueryError",
    "RangeError",
    "Strategy",
    "UnavailableError",
]

# Loaded on first use, so that the command line is already catching Ctrl-C while they are, and
# never pays for them when it only asks a server.
_HOMES = {
    "Engine": "gpu_equity.engine.engine",
    "Limits": "gpu_equity.limits",
    "Action": "gpu_equity_client.inputs",
    "Strategy": "gpu_equity_client.inputs",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""The light client of gpu-equity, with the results and errors that it shares with the engine."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from gpu_equity_client.cards import UNKNOWN, format_cards, parse_cards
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
    from gpu_equity_client import encodings
    from gpu_equity_client.aio import AsyncClient
    from gpu_equity_client.client import Client
    from gpu_equity_client.inputs import Action, Strategy
    from gpu_equity_client.results import (
        CATEGORIES,
        FEATURES,
        BatchResult,
        ClauseShare,
        EquityResult,
        EquityWarning,
        Evaluation,
        Expansion,
        Features,
        FlopEquities,
        FormulaAverage,
        HandEquities,
        Info,
        NextCardEquities,
        PlayerResult,
        Progress,
        QueryColumn,
        QueryResult,
        ShowdownValues,
    )


__all__ = [
    "CATEGORIES",
    "FEATURES",
    "UNKNOWN",
    "Action",
    "AsyncClient",
    "AuthenticationError",
    "BackendError",
    "BatchResult",
    "CancelledError",
    "CardError",
    "ClauseShare",
    "Client",
    "DeadlineError",
    "DeviceLostError",
    "EquityError",
    "EquityResult",
    "EquityWarning",
    "Evaluation",
    "Expansion",
    "Features",
    "FlopEquities",
    "FormulaAverage",
    "FormulaError",
    "HandEquities",
    "ImpossibleDealError",
    "Info",
    "InvalidInputError",
    "LimitError",
    "NextCardEquities",
    "PlayerResult",
    "Progress",
    "QueryColumn",
    "QueryError",
    "QueryResult",
    "RangeError",
    "ShowdownValues",
    "Strategy",
    "UnavailableError",
    "encodings",
    "format_cards",
    "parse_cards",
]


def __getattr__(name: str) -> object:
    # Importing the errors should cost neither numpy nor grpc, and the results not grpc.
    if name == "encodings":
        return import_module(f"{__name__}.encodings")
    if name in __all__:
        for home in ("results", "inputs", "client", "aio"):
            if found := vars(import_module(f"{__name__}.{home}")).get(name):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

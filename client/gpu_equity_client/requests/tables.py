"""The requests about one table: its ranges and its board. They mirror tables.proto."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client import results
from gpu_equity_client.errors import QueryError
from gpu_equity_client.inputs import RangeInput, Strategy
from gpu_equity_client.requests import readers as read
from gpu_equity_client.requests.base import Request, Result, argument
from gpu_equity_client.scalars import as_text


class RangeRequest(Request[Result]):
    """The arguments that give a range its meaning."""

    game: str = argument(read.game)
    board: str = argument(read.card_text)
    dead: str = argument(read.card_text)
    syntax: str | list[str] = argument(read.text_or_texts)
    ordering: str | list[str] | None = argument(read.text_or_texts, optional=True)
    strategy: Strategy | None = argument(read.strategy, optional=True)
    pot: float | None = argument(read.pot, optional=True)
    versus: RangeInput | None = argument(read.hand_range, optional=True)


class ExpandRequest(RangeRequest[results.Expansion], call="expand"):
    """The arguments of ``expand``."""

    text: RangeInput = argument(read.hand_range, proto="range")
    syntax: str = argument(as_text)
    size: int | None = argument(read.integer(1, 6), optional=True)


class TableRequest(RangeRequest[Result]):
    """One range per seat, and how to compute their equities."""

    ranges: list[RangeInput] = argument(read.seat_ranges)
    folded: list[RangeInput] | None = argument(read.folded_ranges, optional=True)
    method: str = argument(read.method)
    trials: int | None = argument(read.trials, optional=True)
    seed: int = argument(read.seed)


class EquityRequest(TableRequest[results.EquityResult], call="equity"):
    """The arguments of ``equity``."""

    target_stderr: float | None = argument(read.positive, optional=True)
    stakes: list[float] | None = argument(read.stakes, optional=True)
    second_board: str | None = argument(read.card_text, optional=True)
    runs: int = argument(read.runs, optional=True)
    shares: bool = argument(read.switch, optional=True)
    progress: Callable[[results.Progress], None] | None = argument(read.function, optional=True)

    def check(self) -> None:
        if self.stakes is not None:
            read.check_stakes(self.stakes, len(self.ranges), len(self.folded or ()))


class HandEquitiesRequest(TableRequest[results.HandEquities], call="hand_equities"):
    """The arguments of ``hand_equities``."""


class NextCardEquitiesRequest(TableRequest[results.NextCardEquities], call="next_card_equities"):
    """The arguments of ``next_card_equities``."""

    target_stderr: float | None = argument(read.positive, optional=True)


class FlopEquitiesRequest(TableRequest[results.FlopEquities], call="flop_equities"):
    """The arguments of ``flop_equities``."""

    target_stderr: float | None = argument(read.positive, optional=True)
    progress: Callable[[results.Progress], None] | None = argument(read.function, optional=True)


class EquityMatrixRequest(Request[NDArray[np.float32]], call="equity_matrix"):
    """The arguments of ``equity_matrix``."""

    board: str = argument(read.card_text)


class FormulaAverageRequest(Request[results.FormulaAverage], call="formula_average"):
    """The arguments of ``formula_average``."""

    expression: str = argument(as_text)
    range: RangeInput = argument(read.hand_range)
    board: str = argument(read.card_text)
    dead: str = argument(read.card_text)
    street: str | None = argument(as_text, optional=True)
    syntax: str = argument(as_text)
    ordering: str | list[str] | None = argument(read.text_or_texts, optional=True)
    opponents: NDArray[Any] = argument(read.numbers)
    formulas: str | None = argument(read.formula_file, optional=True)
    variables: dict[str, NDArray[Any]] = argument(read.variables)
    method: str = argument(read.method)
    trials: int | None = argument(partial(read.trials, least=2), optional=True)
    seed: int = argument(read.seed)


class QueryRequest(Request[results.QueryResult], call="query"):
    """The arguments of ``query``."""

    text: str = argument(as_text)
    method: str = argument(read.method)
    trials: int | None = argument(read.trials, optional=True)
    target_stderr: float | None = argument(read.positive, optional=True)
    seed: int = argument(read.seed)
    ordering: str | list[str] | None = argument(read.text_or_texts, optional=True)
    progress: Callable[[results.Progress], None] | None = argument(read.function, optional=True)

    def check(self) -> None:
        if not self.text:
            raise QueryError("text is missing or empty: expected SELECT", text="", position=0)


class InfoRequest(Request[results.Info], call="info"):
    """``info`` has no arguments."""

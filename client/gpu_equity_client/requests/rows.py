"""The requests that take N rows and answer row by row. They mirror rows.proto."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client import results
from gpu_equity_client.blocks import contiguous
from gpu_equity_client.device import as_rows
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import RangeInput
from gpu_equity_client.requests import readers as read
from gpu_equity_client.requests.base import Result, RowRequest, argument
from gpu_equity_client.scalars import as_text

Cards = NDArray[np.uint8]
Floats = NDArray[np.float64]

MOST_BINS = 1000
MOST_OPPONENTS = 22


class SituationRequest(RowRequest[Result]):
    """N hands, each on its own board or all on one."""

    hole: Cards = argument(read.hole_rows, row_axes=2)
    board: Cards = argument(read.board_rows, row_axes=2)

    def situations(self, game: str, hole_cards: int) -> tuple[Cards, Cards]:
        """The hands [N, hole_cards] and the boards [N, 0 to 5], in the game of that name."""
        hole = self.hole.reshape(0, hole_cards) if self.hole.shape == (0, 0) else self.hole
        if hole.shape[1] != hole_cards:
            raise InvalidInputError(
                f"hole must have shape [N, {hole_cards}] in {game}, not [N, {hole.shape[1]}]"
            )
        boards = self.board[None] if self.board.ndim == 1 == len(hole) else self.board
        return hole, contiguous(as_rows(boards, len(hole)), np.uint8)


class EvaluateRequest(SituationRequest[results.Evaluation], call="evaluate"):
    """The arguments of ``evaluate``."""

    part_rows = 65_536
    game: str = argument(read.game)
    output: str = argument(read.output)


class FeaturesRequest(SituationRequest[results.Features], call="features"):
    """The arguments of ``features``."""

    game: str = argument(read.game)
    bins: int = argument(read.integer(1, MOST_BINS))
    names: list[str] | None = argument(read.feature_names, optional=True)
    clusters: list[RangeInput] | None = argument(read.clusters, optional=True)
    trials: int | None = argument(read.trials, optional=True)
    seed: int = argument(read.seed)
    first_row: int | NDArray[np.uint64] = argument(read.row_numbers, row_axes=1)
    opponents: int = argument(read.integer(1, MOST_OPPONENTS))
    dtype: str = argument(read.float_type)
    blocked: str = argument(read.one_of("error", "zero"))
    output: str = argument(read.output)

    def row_bytes(self) -> int:
        return 8 * (5 + self.bins + (8 if self.clusters is None else len(self.clusters)))


class FormulaScopeRequest(SituationRequest[Result]):
    """Hold'em situations, and everything else that symbols and formulas can refer to."""

    opponents: NDArray[Any] = argument(read.numbers, row_axes=1)
    formulas: str | None = argument(read.formula_file, optional=True)
    variables: dict[str, NDArray[Any]] = argument(read.variables, row_axes=1)
    trials: int | None = argument(read.trials, optional=True)
    seed: int = argument(read.seed)
    first_row: int = argument(read.first_row)

    def row_bytes(self) -> int:
        return 8 * (3 + len(self.variables))


class SymbolsRequest(FormulaScopeRequest[dict[str, Floats]], call="symbols"):
    """The arguments of ``symbols``."""

    names: list[str] = argument(read.symbol_names)

    def row_bytes(self) -> int:
        return super().row_bytes() + 8 * len(self.names)


class FormulaRequest(FormulaScopeRequest[Floats], call="formula"):
    """The arguments of ``formula``."""

    expression: str = argument(as_text)


class EquityBatchRequest(RowRequest[results.BatchResult], call="equity_batch"):
    """The arguments of ``equity_batch``. Bad cards are kept, to become the errors of their rows."""

    hands: Cards | list[Any] = argument(read.batch_hands, row_axes=3)
    boards: Cards | str | list[str] | None = argument(
        read.batch_cards(5), optional=True, row_axes=2
    )
    dead: Cards | str | list[str] | None = argument(read.batch_cards(52), optional=True, row_axes=2)
    game: str = argument(read.game)
    syntax: str | list[str] = argument(read.text_or_texts)
    ordering: str | list[str] | None = argument(read.text_or_texts, optional=True)
    method: str = argument(read.method)
    trials: int | None = argument(read.trials, optional=True)
    seed: int = argument(read.seed)
    first_row: int | NDArray[np.uint64] = argument(read.row_numbers, row_axes=1)
    against: list[Any] | None = argument(read.opponents, optional=True)
    present: NDArray[np.bool_] | None = argument(read.seat_flags, optional=True, row_axes=2)
    stakes: Floats | None = argument(read.seat_chips, optional=True, row_axes=2)
    output: str = argument(read.output)

    def check(self) -> None:
        if self.against and getattr(self.hands, "ndim", 0) == 2:
            self.hands = self.hands[:, None]  # type: ignore[call-overload]
        rows, seats = len(self.hands), self.seat_count()
        for seat, each in enumerate(self.against or (), seats - len(self.against or ())):
            if _own_weights(each) is not None and each[1].shape != (rows, len(each[0])):
                shapes = f"[{rows}, {len(each[0])}], not {list(each[1].shape)}"
                raise InvalidInputError(f"weights per row must have shape {shapes}", seat=seat)
        for name in "present", "stakes":
            value = getattr(self, name)
            if value is not None and value.shape not in ((seats,), (rows, seats)):
                shapes = f"[{rows}, {seats}] or [{seats}], not {list(value.shape)}"
                raise InvalidInputError(f"{name} must have shape {shapes}")

    def seat_count(self) -> int:
        """The seats of ``hands`` and of ``against``."""
        hands, others = self.hands, len(self.against or ())
        if isinstance(hands, list):
            return len(hands[0]) + others
        return int(hands.shape[1]) + others if hands.ndim == 3 else max(2, 1 + others)

    def row_bytes(self) -> int:
        own = (_own_weights(each) for each in self.against or ())
        return 64 + sum(x.shape[1] * x.dtype.itemsize for x in own if x is not None)

    def part(self, rows: slice) -> EquityBatchRequest:
        part = super().part(rows)
        if self.against:
            part.against = [
                each if _own_weights(each) is None else (each[0], each[1][rows])
                for each in self.against
            ]
        return part


def _own_weights(opponent: Any) -> Any:
    """The weights of an item of ``against``, if each row has its own."""
    weights = None if isinstance(opponent, str) else opponent[1]
    return weights if weights is not None and weights.ndim == 2 else None


class RangeEquitiesRequest(RowRequest[Floats], call="range_equities"):
    """The arguments of ``range_equities``."""

    weights: NDArray[Any] = argument(read.combo_weights, row_axes=2)
    boards: Cards = argument(read.range_boards, row_axes=2)

    def check(self) -> None:
        if self.boards.ndim == 2:  # so that even a part with one board is answered as rows
            self.weights = self.weights.reshape(-1, 1326)

    def row_bytes(self) -> int:
        return 2 * 8 * 1326

    def row_count(self) -> int | None:
        return len(self.boards) if self.boards.ndim == 2 else super().row_count()

    def part(self, rows: slice) -> RangeEquitiesRequest:
        part = super().part(rows)
        if len(self.weights) == 1:
            part.weights = self.weights
        return part


class ShowdownValuesRequest(RowRequest[results.ShowdownValues], call="showdown_values"):
    """The arguments of ``showdown_values``."""

    reach: NDArray[Any] = argument(read.reach, row_axes=2)
    board: str = argument(read.card_text)
    game: str = argument(read.game)
    hands: Cards | None = argument(read.hand_list, optional=True)
    dead: str = argument(read.card_text)
    output: str = argument(read.output)

    def row_bytes(self) -> int:
        return int(3 * self.reach.dtype.itemsize * max(self.reach.shape[-1], 1))

"""The errors of gpu-equity. The engine and the clients raise the same classes."""

from __future__ import annotations


class EquityError(Exception):
    """The base of every error that gpu-equity raises on purpose.

    Attributes:
        cause: What is wrong, without the seat or the position.
        seat: The seat whose input is at fault, counted from 0, if any.
        text: The text at fault, if any.
        position: The index of the fault in ``text``, counted from 0.
        limit: The name of the limit that was passed, if any.
    """

    code = "error"
    """A stable name for the class, which also travels over gRPC."""

    def __init__(
        self,
        cause: str,
        *,
        seat: int | None = None,
        text: str | None = None,
        position: int | None = None,
        limit: str | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.seat = seat
        self.text = text
        self.position = position
        self.limit = limit

    def __str__(self) -> str:
        seat = "" if self.seat is None else f"seat {self.seat}: "
        position = "" if self.position is None else f" (at position {self.position})"
        return f"{seat}{self.cause}{position}"


def about_folded(number: int, message: str) -> str:
    """An error's cause or a warning, about the folded range of this number. It has no seat."""
    return f"folded range {number}: {message}"


class InvalidInputError(EquityError, ValueError):
    """An argument makes no sense. INVALID_ARGUMENT over gRPC."""

    code = "invalid_input"


class CardError(InvalidInputError):
    """A card is unreadable, named twice or not in this game's deck."""

    code = "bad_card"


class RangeError(InvalidInputError):
    """A range is unreadable or empty."""

    code = "bad_range"


class ImpossibleDealError(InvalidInputError):
    """The seats and the board cannot all be dealt from one deck."""

    code = "impossible_deal"


class FormulaError(InvalidInputError):
    """A formula is unreadable, names something unknown or cannot be evaluated."""

    code = "bad_formula"


class QueryError(InvalidInputError):
    """A query is unreadable, makes no sense or has no value in some deal."""

    code = "bad_query"


class LimitError(EquityError):
    """The request passes the limit named by ``limit``. RESOURCE_EXHAUSTED over gRPC."""

    code = "limit_exceeded"


class BackendError(EquityError):
    """A back end cannot be used, or has failed."""

    code = "backend_failed"


class DeviceLostError(BackendError):
    """A GPU's context is poisoned. Only a new process can use the device again."""

    code = "device_lost"


class CancelledError(EquityError):
    """The caller cancelled the work."""

    code = "cancelled"


class DeadlineError(EquityError, TimeoutError):
    """The deadline passed before the work was done."""

    code = "deadline_exceeded"


class UnavailableError(EquityError, ConnectionError):
    """No server could be reached."""

    code = "unavailable"


class AuthenticationError(EquityError):
    """The server refused the caller's credentials."""

    code = "unauthenticated"

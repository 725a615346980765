"""Readers of single numbers and strings. Each returns a plain value or raises our own error."""

from __future__ import annotations

import numbers
import re

from gpu_equity_client.errors import InvalidInputError

_SURROGATE = re.compile("[\ud800-\udfff]")
_REAL = (float, int, numbers.Real)  # the abstract class is the slowest to test for
_FOREVER = 1e8  # three years; gRPC overflows on deadlines that are far enough away


def as_text(value: object, name: str) -> str:
    """Read a string. Lone surrogates, which UTF-8 cannot carry, become U+FFFD."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{name} must be text, not {type(value).__name__}")
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def as_number(value: object, name: str) -> float:
    """Read a real number, which may be NaN or infinite. ``True`` and ``False`` are refused."""
    if isinstance(value, bool) or not isinstance(value, _REAL):
        raise InvalidInputError(f"{name} must be a number, not {value!r:.40}")
    try:
        return float(value)
    except OverflowError:
        raise InvalidInputError(f"{name} is too large") from None


def as_timeout(timeout: object) -> float | None:
    """Read a number of seconds, or ``None`` for no deadline."""
    if timeout is None:
        return None
    if not (seconds := as_number(timeout, "timeout")) >= 0:
        raise InvalidInputError(f"timeout must be a number of seconds, at least 0, not {seconds}")
    return min(seconds, _FOREVER)

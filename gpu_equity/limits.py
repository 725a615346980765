"""The limits on what requests may demand of an engine."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

from gpu_equity_client.errors import InvalidInputError, LimitError
from gpu_equity_client.scalars import as_number


@dataclass(frozen=True)
class Limits:
    """An engine's limits. A request past one raises ``LimitError``, which names the field."""

    max_trials: int = 10**12
    """Trials in one call, over all its rows."""
    max_exact_work: float = 86_400.0
    """The estimated cost of one exact call, in seconds of one CPU core."""
    max_rows: int = 100_000_000
    """Rows in one call."""
    host_memory: int = 4 << 30
    """Bytes for all calls and caches together. A call that does not fit yet waits."""
    device_memory: int = 8 << 30
    """Bytes that the engine may hold on each GPU."""

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = f"the limit {field.name}", getattr(self, field.name)
            if not (number := as_number(value, name)) > 0:
                raise InvalidInputError(f"{name} must be positive, not {value!r}")
            # Counts and sizes may be given as floats, such as 5e4 or math.inf.
            if isinstance(field.default, float):
                value = number
            elif not isinstance(value, int):
                value = math.ceil(min(number, 2**63))
            object.__setattr__(self, field.name, value)
        if self.max_exact_work > 1e9:  # beyond it, the number of a deal would outgrow 64 bits
            raise InvalidInputError("the limit max_exact_work can be at most 1e9 seconds")

    def require(self, limit: str, amount: float, what: str) -> None:
        """Refuse ``amount`` if it exceeds the limit of that name. ``what`` is its unit."""
        allowed = getattr(self, limit)
        if amount > allowed:
            raise LimitError(
                f"the request needs {_figure(amount)} {what}, "
                f"and the limit {limit} is {_figure(allowed)}",
                limit=limit,
            )


def _figure(amount: float) -> str:
    return f"{amount:,.0f}" if 1 <= amount < 1e16 else f"{min(amount, 1e300):.3g}"

"""The limits on one range. Each is well above what solvers and people write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from gpu_equity.control import checkpoint
from gpu_equity_client.errors import LimitError

T = TypeVar("T")

MAX_LENGTH = 50_000_000
"""Characters of text. A Monker file for six-card Omaha has about 30 million."""

MAX_EDITS = 1_500_000
"""Invisible or foreign characters to remove, or macros to replace."""

MAX_NESTING = 64
"""Parentheses and weight groups open at once."""

TOO_DEEP = f"the nesting is too deep: the limit is {MAX_NESTING} levels"

MAX_TERMS = 100_000
"""Patterns and filters, each step of a span counting as one. Plain lists of hands are exempt."""

MAX_WORK = 10**10
"""Units of work per expansion. A unit is an estimate of about one nanosecond of one core."""


def check_length(length: int) -> None:
    """Refuse a text of ``length`` characters if that is too long."""
    if length > MAX_LENGTH:
        raise LimitError(
            f"the text has {length:,} characters, and the limit range_length is {MAX_LENGTH:,}",
            limit="range_length",
        )


def check_terms(terms: int) -> None:
    """Refuse a text once it is known to hold too many terms."""
    if terms > MAX_TERMS:
        raise LimitError(
            f"the range has more terms than the limit range_terms, which is {MAX_TERMS:,}; "
            "give it as arrays, a Monker file or a plain list of hands",
            limit="range_terms",
        )


class Budget:
    """The work that one expansion may still do. `spend` also checks for cancellation."""

    def __init__(self) -> None:
        self._left = MAX_WORK

    def require(self, units: int) -> None:
        """Raise `LimitError` if fewer than ``units`` are left."""
        if units > self._left:
            raise LimitError(
                "expanding the range needs more work than the limit range_work allows "
                f"({MAX_WORK:,} units); simplify it, or give it as arrays",
                limit="range_work",
            )

    def spend(self, units: int) -> None:
        """Account for work that is about to be done."""
        self.require(units)
        self._left -= units
        checkpoint()

    def each(self, items: Sequence[T]) -> Iterator[T]:
        """Iterate over items, and raise early if the cost so far projects past the budget."""
        before = self._left
        for done, item in enumerate(items):
            if done >= 16 and (spent := before - self._left) > MAX_WORK // 20:
                self.require(spent * (len(items) - done) // done // 2)
            yield item

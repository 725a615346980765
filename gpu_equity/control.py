"""Deadlines and cancellation.

Work runs under the calling thread's current ``Control`` and calls ``checkpoint`` between slices.

>>> control = Control()
>>> control.cancel()
>>> with control:
...     checkpoint()
Traceback (most recent call last):
gpu_equity_client.errors.CancelledError: the call was cancelled
"""

from __future__ import annotations

import time
from contextvars import Token

from gpu_equity_client.blocks import Scope, checkpoint, current_scope
from gpu_equity_client.errors import CancelledError, DeadlineError
from gpu_equity_client.scalars import as_timeout

__all__ = ["Control", "checkpoint"]


class Control:
    """A scope whose work ends after ``timeout`` seconds, or when any thread calls ``cancel``.

    Scopes nest: work stops when any scope around it does.
    """

    __slots__ = ("_cancelled", "_deadline", "_outer", "_token")
    _token: Token[Scope | None]

    def __init__(self, timeout: float | None = None) -> None:
        seconds = as_timeout(timeout)
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._cancelled = False
        self._outer: Scope | None = None

    def cancel(self) -> None:
        """Stop the work at its next checkpoint."""
        self._cancelled = True

    def check(self) -> None:
        """Raise if this scope, or one around it, has ended."""
        if self._deadline is not None and time.monotonic() >= self._deadline:
            raise DeadlineError("the deadline passed before the work was done")
        if self._cancelled:
            raise CancelledError("the call was cancelled")
        if self._outer is not None:
            self._outer.check()

    def __enter__(self) -> Control:
        self._outer = current_scope.get()
        self._token = current_scope.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        current_scope.reset(self._token)

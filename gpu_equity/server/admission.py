"""Admission control: which calls are accepted, and which may keep running.

Each admitted call has a thread, and the engine shares its devices among them, so calls do not
queue here. This module limits their number, and keeps long calls from taking every slot. A call's
duration is unknown when it arrives, so it counts as long once it is old enough.
"""

from __future__ import annotations

import copy
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from gpu_equity.control import Control
from gpu_equity_client.errors import EquityError, LimitError

LONG_SECONDS = 1.0
_HANG_UP_SECONDS = 5.0
"""A stopped call that lasts this long is waiting on an unresponsive client, and is closed."""


@dataclass(eq=False, slots=True)
class Ticket:
    """One call's slot."""

    control: Control
    hang_up: Callable[[], object]
    began: float = field(default_factory=time.monotonic)
    verdict: EquityError | None = None
    """Why the server stopped the call, if it did."""
    stopped: float = 0.0


class Gate:
    """The calls that are currently admitted."""

    def __init__(self, max_queue: int, max_long_calls: int) -> None:
        self._max_queue = max_queue
        self._max_long_calls = max_long_calls
        self._tickets: dict[Ticket, None] = {}  # oldest first
        self._lock = threading.Lock()
        self._refusal: EquityError | None = None

    def __len__(self) -> int:
        return len(self._tickets)

    def admit(self, ticket: Ticket) -> None:
        """Admit a call, or raise the error that refuses it."""
        with self._lock:
            if self._refusal is not None:
                raise copy.copy(self._refusal)
            if len(self._tickets) >= self._max_queue:
                cause = f"the server is full: the limit max_queue is {self._max_queue} calls"
                raise LimitError(cause, limit="max_queue")
            self._tickets[ticket] = None

    def release(self, ticket: Ticket) -> None:
        """Free a call's slot, if it had one."""
        with self._lock:
            self._tickets.pop(ticket, None)

    def close(self, refusal: EquityError) -> None:
        """Refuse all further calls with this error."""
        self._refusal = refusal

    def shed(self) -> None:
        """Stop the youngest long calls, if there are too many."""
        now = time.monotonic()
        with self._lock:
            long = [ticket for ticket in self._tickets if now - ticket.began > LONG_SECONDS]
        for ticket in [ticket for ticket in long if ticket.verdict is None][self._max_long_calls :]:
            ticket.stopped = now
            ticket.verdict = LimitError(
                f"the server has no room for another call that takes over {LONG_SECONDS:g} s: "
                f"the limit max_long_calls is {self._max_long_calls}",
                limit="max_long_calls",
            )
            ticket.control.cancel()
        for ticket in long:
            if ticket.verdict is not None and now - ticket.stopped > _HANG_UP_SECONDS:
                ticket.hang_up()

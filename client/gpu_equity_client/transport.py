"""How a request reaches a server: deadlines, retries, failover and cancellation.

Every call is a pure function of its request, whose seed is already fixed, so a call that broke
off at any point can be sent again, to any server.
"""

from __future__ import annotations

import copy
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar

import grpc

from gpu_equity_client.batches import Part
from gpu_equity_client.channels import Channels, Link
from gpu_equity_client.errors import (
    CancelledError,
    DeadlineError,
    DeviceLostError,
    EquityError,
    UnavailableError,
)
from gpu_equity_client.forks import inside_grpc
from gpu_equity_client.scalars import as_timeout
from gpu_equity_client.threads import in_thread
from gpu_equity_client.wire import heartbeats
from gpu_equity_client.wire.status import PROXY_TIMEOUT, read_status

T = TypeVar("T")
_Header = tuple[str, str]

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_JITTER = random.SystemRandom()  # unlike the default generator, it differs among forked workers


class _Cancellable(Protocol):
    def cancel(self) -> object: ...


class Cancellation:
    """Lets another thread end a blocking call. ``AsyncClient`` gives each call one."""

    def __init__(self) -> None:
        self.event = threading.Event()
        self._pending: set[_Cancellable] = set()

    def cancel(self) -> None:
        """End whatever the call is waiting for, and keep it from starting anything else."""
        self.event.set()
        for pending in list(self._pending):
            pending.cancel()

    def watch(self, pending: Any) -> None:
        """Cancel this future when the call is cancelled, or now if it has been."""
        self._pending.add(pending)
        pending.add_done_callback(self._pending.discard)
        if self.event.is_set():
            pending.cancel()


cancellation: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def ended_early() -> UnavailableError:
    """The error for a stream of responses that ended before the answer was complete."""
    return UnavailableError("the server's answer ended early")


class Transport:
    """A client's channels and its rules for using them."""

    def __init__(
        self, channels: Channels, timeout: float | None, retries: int, token: str | None
    ) -> None:
        self.channels = channels
        self.timeout = as_timeout(timeout)
        self.retries = retries
        self.metadata = () if token is None else (("authorization", f"Bearer {token}"),)
        self.refused_bytes: int | None = None
        """The size of the smallest part that a proxy or a server has found too large."""


class Call:
    """One call of a client's method, which may take many requests.

    The call's own ``timeout`` covers all of them. Without one, each request gets the client's.
    """

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        seconds = as_timeout(timeout)
        self.transport = transport
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._cancellation = cancellation.get()

    def unary(self, method: str, request: Any) -> Any:
        """Send a request and return its response."""

        def attempt(link: Link, deadline: float | None) -> Any:
            if link.direct:
                return self._ask(link, method, request, deadline)
            if link.quick_answers >= heartbeats.QUICK_RUN:
                try:
                    return self._ask(link, method, request, deadline, heartbeats.QUICK_HEADER)
                except grpc.RpcError as failure:
                    if failure.code() is not grpc.StatusCode.ABORTED:
                        raise
                    link.quick_answers = 0
            return self._read(link, method, request, deadline, _last)

        return self._retry(attempt, request)

    def stream(self, method: str, request: Any, read: Callable[[Iterator[Any]], T]) -> T:
        """Give the responses and heartbeats to ``read``, which starts again if they break off."""
        return self._retry(
            lambda link, deadline: self._read(link, method, request, deadline, read), request
        )

    def pipeline(
        self, method: str, parts: Iterator[Part]
    ) -> Generator[tuple[Part, Callable[[], Any]], None, None]:
        """Yield each part with a function that waits for its response, keeping all servers busy.

        Each part has a thread, since a proxy also ends a call whose response nobody is reading.
        """
        first, second = next(parts), next(parts, None)
        if second is None:
            yield first, partial(self.unary, method, first.message)
            return
        inner = copy.copy(self)
        inner._cancellation = scope = Cancellation()
        running: Future[None] = Future()
        running.add_done_callback(lambda _: scope.cancel())
        if self._cancellation is not None:
            self._cancellation.watch(running)
        window = 2 * len(self.transport.channels.addresses) + 1
        in_flight: deque[tuple[Part, Callable[[], Any]]] = deque()
        try:
            for part in chain((first, second), parts):
                in_flight.append((part, in_thread(inner.unary, method, part.message).result))
                if len(in_flight) == window:
                    yield in_flight.popleft()
            while in_flight:
                yield in_flight.popleft()
        finally:
            running.cancel()

    def _ask(
        self, link: Link, method: str, request: Any, deadline: float | None, *headers: _Header
    ) -> Any:
        """Make a unary call."""
        rpc = getattr(link.stub, method)
        if self._cancellation is None:  # the blocking form is the quickest
            return self._start(rpc, request, deadline, headers)
        return self._start(rpc.future, request, deadline, headers).result()

    def _read(
        self,
        link: Link,
        method: str,
        request: Any,
        deadline: float | None,
        read: Callable[[Iterator[Any]], T],
    ) -> T:
        """Make any call as a stream, with heartbeats unless the link is known to be direct."""
        header = () if link.direct else (heartbeats.HEADER,)
        responses = self._start(partial(link.open_stream, method), request, deadline, header)
        began = time.monotonic()
        try:
            result = read(responses)
            seconds = time.monotonic() - began
            link.quick_answers = link.quick_answers + 1 if seconds < heartbeats.QUICK_SECONDS else 0
            # Some proxies add no header, so heartbeats also go on for as long as calls are long.
            proxied = heartbeats.came_through_proxy(responses.initial_metadata())
            if seconds < heartbeats.SECONDS and not proxied:
                link.direct = True
            return result
        finally:
            responses.cancel()

    def _retry(self, attempt: Callable[[Link, float | None], T], request: Any) -> T:
        """Try every address; then pause, for twice as long each time, and go round again."""
        deadline = self._next_deadline()
        error: EquityError | None = None
        rounds, timed_out = 0, False
        while True:
            for link in self.transport.channels.in_turn():
                try:
                    with inside_grpc:
                        if not link.closed:
                            return attempt(link, deadline)
                except (grpc.RpcError, grpc.FutureCancelledError) as failure:
                    latest = self._explain(failure, link, request)
                except ValueError:  # how gRPC says that a channel was closed a moment ago
                    if not link.closed:
                        raise
                if link.closed:
                    break
                if not _worth_retrying(latest):
                    raise latest
                if isinstance(latest, UnavailableError):
                    link.direct = False  # perhaps a proxy that has not shown itself ended the call
                if latest.limit == PROXY_TIMEOUT:
                    if timed_out:  # even with heartbeats, so more tries would only waste work
                        raise latest
                    timed_out = True
                link.rest()
                # Prefer a server's own error to a later failure to connect.
                if error is None or isinstance(error, UnavailableError):
                    error = latest
            if link.closed:  # by a fork (which uses no retry), or by close() (``in_turn`` raises)
                continue
            assert error is not None
            pause = min(_FIRST_PAUSE * 2 ** min(rounds, 16), _LONGEST_PAUSE)
            pause *= _JITTER.uniform(0.5, 1)
            rounds += 1
            left = _time_left(deadline)
            if rounds > self.transport.retries or (left is not None and left <= pause):
                raise error
            if self._cancellation is None:
                time.sleep(pause)
            elif self._cancellation.event.wait(pause):
                raise CancelledError("the call was cancelled")

    def _start(
        self,
        rpc: Callable[..., Any],
        request: Any,
        deadline: float | None,
        headers: tuple[_Header, ...] = (),
    ) -> Any:
        metadata = self.transport.metadata + headers or None
        started = rpc(request, timeout=_time_left(deadline), metadata=metadata)
        if self._cancellation is not None:
            self._cancellation.watch(started)
        return started

    def _explain(self, failure: Exception, link: Link, request: Any) -> EquityError:
        cancelled = self._cancellation is not None and self._cancellation.event.is_set()
        if cancelled or not isinstance(failure, grpc.RpcError):
            return CancelledError("the call was cancelled")
        error = read_status(failure, link.address, request)
        if isinstance(error, DeadlineError) and self._deadline is None and self.transport.timeout:
            default = f"the client's default is {self.transport.timeout:g} s"
            return DeadlineError(f"{error.cause}; {default}, so pass a longer timeout")
        return error

    def _next_deadline(self) -> float | None:
        if self._deadline is not None or self.transport.timeout is None:
            return self._deadline
        return time.monotonic() + self.transport.timeout


def _last(responses: Iterator[Any]) -> Any:
    """The response of a unary call that was read as a stream: it follows any heartbeats."""
    last = deque(responses, maxlen=1)
    if not last:
        raise ended_early()
    return last[0]


def _time_left(deadline: float | None) -> float | None:
    if deadline is None:
        return None
    left = deadline - time.monotonic()
    if left <= 0:
        raise DeadlineError("the deadline passed before the work was done")
    return left


def _worth_retrying(error: EquityError) -> bool:
    """Whether the fault lay with one server at one moment, rather than with the request."""
    return isinstance(error, UnavailableError | DeviceLostError) or error.limit == "max_queue"

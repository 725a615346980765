"""How a request reaches a server: deadlines, retries, failover and cancellation.

Every call is a pure function of its request, whose seed is already fixed, so a call that broke
off at any point can be sent again, to any server.
"""

from __future__ import annotations

import random
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

import grpc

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
from gpu_equity_client.wire.status import TextFinder, read_status, text_finder, texts_in

T = TypeVar("T")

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
        self.metadata = None if token is None else (("authorization", f"Bearer {token}"),)


class Call:
    """One call of a client's method, which may take many requests.

    The call's own ``timeout`` covers all of them. Without one, each request gets the client's.
    """

    def __init__(self, transport: Transport, timeout: float | None) -> None:
        seconds = as_timeout(timeout)
        self._transport = transport
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._cancellation = cancellation.get()

    def unary(self, method: str, request: Any) -> Any:
        """Send a request and return its response."""

        def attempt(link: Link, deadline: float | None) -> Any:
            rpc = getattr(link.stub, method)
            if self._cancellation is None:  # the blocking form is the quickest
                return self._start(rpc, request, deadline)
            return self._start(rpc.future, request, deadline).result()

        return self._retry(attempt, request)

    def stream(
        self,
        method: str,
        request: Any,
        read: Callable[[Iterator[Any]], T],
        find_text: TextFinder | None = None,
    ) -> T:
        """Give a stream of responses to ``read``, which starts again if the stream breaks.

        For a stream of requests, ``request`` is a function that makes the ones still unanswered.
        """

        def attempt(link: Link, deadline: float | None) -> T:
            sent = request() if callable(request) else request
            responses = self._start(getattr(link.stub, method), sent, deadline)
            try:
                return read(responses)
            finally:
                responses.cancel()

        return self._retry(attempt, request, find_text)

    def pipeline(
        self, method: str, requests: Iterable[Any]
    ) -> Generator[tuple[Any, Any], None, None]:
        """Yield each request with its response, in order, keeping every server busy meanwhile."""
        window = 2 * len(self._transport.channels.addresses) + 1
        in_flight: deque[tuple[Any, Link, Any]] = deque()
        try:
            for request in requests:
                in_flight.append((request, *self._begin(method, request)))
                if len(in_flight) == window:
                    yield self._finish(method, *in_flight[0])
                    in_flight.popleft()
            while in_flight:
                yield self._finish(method, *in_flight[0])
                in_flight.popleft()
        finally:
            for _, _, future in in_flight:
                future.cancel()

    def _begin(self, method: str, request: Any) -> tuple[Link, Any]:
        def attempt(link: Link, deadline: float | None) -> tuple[Link, Any]:
            return link, self._start(getattr(link.stub, method).future, request, deadline)

        return self._retry(attempt, request)

    def _finish(self, method: str, request: Any, link: Link, future: Any) -> tuple[Any, Any]:
        try:
            return request, future.result()
        except (grpc.RpcError, grpc.FutureCancelledError) as failure:
            error = self._explain(failure, link, request, None)
        if not _worth_retrying(error):
            raise error
        link.rest()
        return request, self.unary(method, request)

    def _retry(
        self,
        attempt: Callable[[Link, float | None], T],
        request: Any,
        find_text: TextFinder | None = None,
    ) -> T:
        """Try every address; then pause, for twice as long each time, and go round again."""
        deadline = self._next_deadline()
        error: EquityError | None = None
        rounds = 0
        while True:
            for link in self._transport.channels.in_turn():
                try:
                    with inside_grpc:
                        if not link.closed:
                            return attempt(link, deadline)
                except (grpc.RpcError, grpc.FutureCancelledError) as failure:
                    latest = self._explain(failure, link, request, find_text)
                except ValueError:  # how gRPC says that a channel was closed a moment ago
                    if not link.closed:
                        raise
                if link.closed:
                    break
                if not _worth_retrying(latest):
                    raise latest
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
            if rounds > self._transport.retries or (left is not None and left <= pause):
                raise error
            if self._cancellation is None:
                time.sleep(pause)
            elif self._cancellation.event.wait(pause):
                raise CancelledError("the call was cancelled")

    def _start(self, rpc: Callable[..., Any], request: Any, deadline: float | None) -> Any:
        started = rpc(request, timeout=_time_left(deadline), metadata=self._transport.metadata)
        if self._cancellation is not None:
            self._cancellation.watch(started)
        return started

    def _explain(
        self, failure: Exception, link: Link, request: Any, find_text: TextFinder | None
    ) -> EquityError:
        cancelled = self._cancellation is not None and self._cancellation.event.is_set()
        if cancelled or not isinstance(failure, grpc.RpcError):
            return CancelledError("the call was cancelled")
        find_text = find_text or text_finder(lambda: texts_in(request))
        error = read_status(failure, link.address, find_text)
        if isinstance(error, DeadlineError) and self._deadline is None and self._transport.timeout:
            default = f"the client's default is {self._transport.timeout:g} s"
            return DeadlineError(f"{error.cause}; {default}, so pass a longer timeout")
        return error

    def _next_deadline(self) -> float | None:
        if self._deadline is not None or self._transport.timeout is None:
            return self._deadline
        return time.monotonic() + self._transport.timeout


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

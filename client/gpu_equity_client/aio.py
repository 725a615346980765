"""The asyncio client.

It runs ``Client``'s methods on threads of its own rather than on ``grpc.aio``. So the two cannot
drift apart, packing a large batch never stalls the event loop, and one client works on any loop
and after a fork.
"""

from __future__ import annotations

import asyncio
import contextvars
import functools
import inspect
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar

from gpu_equity_client.api import AsyncApi
from gpu_equity_client.client import Client
from gpu_equity_client.errors import DeadlineError
from gpu_equity_client.results import Progress
from gpu_equity_client.scalars import as_timeout
from gpu_equity_client.transport import Cancellation, cancellation

P = ParamSpec("P")
T = TypeVar("T")

MAX_CALLS = 128
"""Calls of one client in flight at once. More wait their turn, and so cannot flood a server."""


def _constructor(
    init: Callable[Concatenate[Client, P], None],
) -> Callable[Concatenate[AsyncClient, P], None]:
    @functools.wraps(init)
    def __init__(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> None:
        self._client = Client.__new__(Client)
        init(self._client, *args, **kwargs)
        self._pools = {}

    return __init__


class AsyncClient(AsyncApi):
    """``Client`` with awaitable methods, and the same options.

    Cancelling a task cancels its work on the server. A ``progress`` function runs on the event
    loop, and may be a coroutine function.
    """

    _client: Client
    _pools: dict[int, ThreadPoolExecutor]  # by process id: a fork copies no threads

    __init__ = _constructor(Client.__init__)

    async def close(self) -> None:
        """Close the connections, ending any call that is still running."""
        await asyncio.to_thread(self._client.close)
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown(wait=False)

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"Async{self._client!r}"

    def __getstate__(self) -> dict[str, object]:
        return {"_client": self._client, "_pools": {}}

    async def _run(
        self, method: Callable[..., T], args: tuple[Any, ...], options: dict[str, Any]
    ) -> T:
        loop = asyncio.get_running_loop()
        scope = Cancellation()
        timeout, began = as_timeout(options.get("timeout")), time.monotonic()
        if callable(options.get("progress")):
            options["progress"] = _on_loop(options["progress"], loop, scope)

        def work() -> T:
            cancellation.set(scope)
            if timeout is not None:
                options["timeout"] = max(began + timeout - time.monotonic(), 0)
            return method(self._client, *args, **options)

        pool = self._pools.get(os.getpid()) or self._pools.setdefault(
            os.getpid(), ThreadPoolExecutor(MAX_CALLS, "gpu-equity-client")
        )
        answer = loop.run_in_executor(pool, contextvars.Context().run, work)
        try:
            # The deadline holds even for a call that is still waiting for its turn.
            if timeout is not None and not (await asyncio.wait([answer], timeout=timeout))[0]:
                raise DeadlineError("the deadline passed before the work was done")
            return await answer
        finally:
            answer.cancel()
            scope.cancel()


def _on_loop(
    report: Callable[[Progress], object], loop: asyncio.AbstractEventLoop, scope: Cancellation
) -> Callable[[Progress], None]:
    """Make a function that runs ``report`` on the loop and raises whatever that raises."""

    async def deliver(progress: Progress) -> None:
        outcome = report(progress)
        if inspect.isawaitable(outcome):
            await outcome

    def forward(progress: Progress) -> None:
        delivery = asyncio.run_coroutine_threadsafe(deliver(progress), loop)
        scope.watch(delivery)
        delivery.result()

    return forward

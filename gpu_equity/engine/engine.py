"""The in-process engine: its life cycle, and the dispatch of requests to ``engine.methods``."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from gpu_equity.backends import Backend, open_backend
from gpu_equity.backends.scheduler import Scheduler
from gpu_equity.control import Control
from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.per_hand import filter_equities
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.limits import Limits
from gpu_equity.memory import MemoryBudget
from gpu_equity.ranges import Expander
from gpu_equity_client.api import Api
from gpu_equity_client.errors import DeviceLostError, InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.requests.base import METHODS, Request, Result
from gpu_equity_client.results import EquityWarning


@dataclass(frozen=True)
class EngineStats:
    """An engine's counters and gauges."""

    queued: int
    """Launches that are waiting for a device."""
    trials: int
    launches: int
    cache_bytes: int
    cache_hits: int
    cache_misses: int
    device_memory: dict[str, int]
    """Bytes, by device."""


class Engine(Api):
    """Computes equities in this process. Any number of threads may share one engine.

    >>> with Engine() as engine:
    ...     result = engine.equity(["AsKs", "QdQh"])
    >>> result.exact, round(result.players[0].equity, 4)
    (True, 0.4621)

    Args:
        backend: ``cuda``, ``cpu``, ``numpy``, or ``auto`` for the fastest that works.
        threads: For the cpu back end, and for the small launches that the cuda back end leaves
            to the CPU; every core by default.
        limits: What one request may demand.
        devices: For the cuda back end, one GPU's number or several; all visible ones by default.
        max_queue: The most calls that may wait for the devices at once; any number by default.
    """

    def __init__(
        self,
        backend: str | Backend = "auto",
        threads: int | None = None,
        *,
        limits: Limits | None = None,
        devices: int | Sequence[int] | None = None,
        max_queue: int | None = None,
    ) -> None:
        if not isinstance(limits, Limits | None):
            raise InvalidInputError(f"limits must be a Limits, not {type(limits).__name__}")
        self.limits = limits or Limits()
        threads = None if threads is None else as_integer(threads, "threads", 1, 4096)
        if devices is not None:
            listed = devices if isinstance(devices, Iterable) else [devices]
            devices = [as_integer(each, "a device's number", 0) for each in listed]
        max_queue = None if max_queue is None else as_integer(max_queue, "max_queue", 1)
        warnings: list[EquityWarning] = []
        if not isinstance(backend, Backend):
            backend, warnings = open_backend(backend, threads, devices, self.limits)
        self.backend = backend.name
        """The name of the back end in use."""
        scheduler = Scheduler(backend, max_queue, self.limits)
        self.expander = Expander(
            self.limits.host_memory // 4, lambda *asked: filter_equities(core, *asked)
        )
        core = self._core = Core(scheduler, self.limits, self.expander, warnings)
        self.memory = MemoryBudget(self.limits)
        """Shares ``host_memory`` among the calls. Not part of the stable interface."""
        self.memory.caches += [self.expander.cache, core.boards]
        self._close = weakref.finalize(self, scheduler.close)

    def close(self) -> None:
        """End the engine's threads and free its GPU memory. Calls that are still running fail."""
        self._close()

    def warm(self) -> None:
        """Import every method and compile every GPU kernel, so that no later call waits."""
        for call in METHODS:
            _implementation(call)
        self._core.scheduler.backend.warm()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _call(self, kind: type[Request[Result]], arguments: Mapping[str, Any]) -> Result:
        if (timeout := arguments["timeout"]) is None:
            return self._answer(kind, arguments)
        with Control(timeout):
            return self._answer(kind, arguments)

    def _answer(self, kind: type[Request[Result]], arguments: Mapping[str, Any]) -> Result:
        answer: Callable[[Core, Request[Result]], Result] = _implementation(kind.call)
        core = self._core
        if "output" not in arguments:
            return self.memory.run(answer, core, kind(arguments))
        to_device = isinstance(output := arguments["output"], str) and output == "device"
        return core.scheduler.backend.with_device_arrays(
            lambda: self.memory.run(answer, core, kind(arguments)), core.scheduler, to_device
        )

    def stats(self) -> EngineStats:
        """Counters and gauges, for metrics."""
        scheduler, cache = self._core.scheduler, self.expander.stats()
        memory = {device.name: device.memory_used() for device in scheduler.backend.devices}
        work = scheduler.queued, self._core.trials, scheduler.launches
        return EngineStats(*work, cache.bytes, cache.hits, cache.misses, memory)

    @property
    def lost(self) -> DeviceLostError | None:
        """The error that left a GPU's context unusable, if any. The process should then exit."""
        return self._core.scheduler.lost

    @property
    def slice_cost(self) -> float:
        """The most work to put in one launch given to ``run``. Not part of the stable interface."""
        return self._core.scheduler.slice_cost

    def run(self, launches: Iterable[Launch]) -> Iterator[Output]:
        """Run launches of the kernels. Not part of the stable interface."""
        return self._core.scheduler.run(launches)


@cache
def _implementation(call: str) -> Any:
    """The function behind a method. It is imported on first use, which keeps start-up short."""
    return getattr(import_module(f"gpu_equity.engine.methods.{call}"), call)

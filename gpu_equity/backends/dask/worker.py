"""What runs in a Dask worker's process: one engine, kept from task to task."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from gpu_equity.cache import ByteCache
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.limits import Limits
from gpu_equity.memory import MemoryBudget
from gpu_equity.version import SAMPLER_VERSION, VERSION
from gpu_equity_client.errors import BackendError, DeviceLostError, LimitError
from gpu_equity_client.results import Info


class WorkerEngine(Protocol):
    """The members of ``Engine`` that this back end uses. A back end cannot import the engine."""

    @property
    def backend(self) -> str: ...

    @property
    def slice_cost(self) -> float: ...

    @property
    def memory(self) -> MemoryBudget: ...

    def info(self) -> Info: ...

    def run(self, launches: Iterable[Launch]) -> Iterator[Output]: ...


T = TypeVar("T")
E = TypeVar("E", bound=WorkerEngine)


@dataclass(frozen=True)
class EngineSpec(Generic[E]):
    """The engine that every worker must use, so that they all give the same bits."""

    engine_class: Callable[..., E]
    backend: str
    threads: int | None
    release: tuple[str, int] = (VERSION, SAMPLER_VERSION)


_PROCESS_BYTES = 200 << 20  # the interpreter, Dask, Arrow and the evaluator's tables
_LEAST_BUDGET = 64 << 20
_CROWDED = 0.8  # of the memory at which Dask pauses a worker

_engines: dict[EngineSpec[Any], Any] = {}
_received: dict[int, ByteCache] = {}
_opening = threading.Lock()


def received_arrays(engine: WorkerEngine) -> ByteCache:
    """The resident arrays that a worker's engine has been sent, by digest."""
    return _received[id(engine)]


def has_lowered_budget(engine: object) -> bool:
    """Whether this is a worker's engine, with less memory than an engine has by default."""
    budgets = {id(each): each.memory.limits.host_memory for each in list(_engines.values())}
    return id(engine) in budgets and budgets[id(engine)] < Limits().host_memory


def run_task(spec: EngineSpec[E], task: Callable[[E], T]) -> T:
    """Run a task on this process's engine. Workers join at any time, so each task checks it."""
    if spec.release != (VERSION, SAMPLER_VERSION):
        version, sampler = spec.release
        raise BackendError(
            f"a worker has gpu-equity {VERSION} with sampler {SAMPLER_VERSION}, and the caller has "
            f"{version} with sampler {sampler}; install one release everywhere"
        )
    with _opening:
        if (engine := _engines.get(spec)) is None:
            engine = _engines[spec] = _open(spec)
    if engine.backend == "numpy" and spec.backend != "numpy":
        raise BackendError(
            "a worker has only the numpy back end, which samples differently; "
            "run `gpu-equity doctor` there"
        )
    try:
        return task(engine)
    except DeviceLostError as error:
        raise BackendError(f"a worker's GPU is lost, so restart that worker: {error}") from None
    except LimitError as error:
        if error.limit != "host_memory" or not has_lowered_budget(engine):
            raise
        cause = f"{error.cause} on a Dask worker; raise the workers' --memory-limit"
        raise LimitError(cause, limit=error.limit) from None
    finally:
        _relieve()


def _open(spec: EngineSpec[E]) -> E:
    """An engine with half of the worker's room. The rest is for tasks' rows and results."""
    room = (_pause_bytes() - _PROCESS_BYTES) / 2
    budget = int(min(max(room, _LEAST_BUDGET), Limits().host_memory))
    engine = spec.engine_class(spec.backend, spec.threads, limits=Limits(host_memory=budget))
    _received[id(engine)] = ByteCache(budget // 2)
    engine.memory.caches.append(_received[id(engine)])
    return engine


def _pause_bytes() -> float:
    """The size of this process at which Dask stops giving it tasks."""
    from distributed import get_worker

    manager = get_worker().memory_manager
    return float(manager.memory_limit or "inf") * (manager.memory_pause_fraction or 0.8)


def _relieve() -> None:
    """Empty the caches of a worker that is nearly full. Paused, it would never use them again."""
    from distributed import get_worker

    if get_worker().monitor.get_process_memory() < _CROWDED * _pause_bytes():
        return
    for engine in list(_engines.values()):
        for cache in engine.memory.caches:
            while cache.evict():
                pass
    gc.collect()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()

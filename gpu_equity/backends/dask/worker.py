"""What runs in a Dask worker's process: one engine, kept from task to task."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.version import SAMPLER_VERSION, VERSION
from gpu_equity_client.errors import BackendError, DeviceLostError
from gpu_equity_client.results import Info


class WorkerEngine(Protocol):
    """The members of ``Engine`` that this back end uses. A back end cannot import the engine."""

    @property
    def backend(self) -> str: ...

    @property
    def slice_cost(self) -> float: ...

    def info(self) -> Info: ...

    def run(self, launches: Iterable[Launch]) -> Iterator[Output]: ...


T = TypeVar("T")
E = TypeVar("E", bound=WorkerEngine)


@dataclass(frozen=True)
class EngineSpec(Generic[E]):
    """The engine that every worker must use, so that they all give the same bits."""

    engine_class: Callable[[str, int | None], E]
    backend: str
    threads: int | None
    release: tuple[str, int] = (VERSION, SAMPLER_VERSION)


_engines: dict[EngineSpec[Any], Any] = {}
_opening = threading.Lock()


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
            engine = _engines[spec] = spec.engine_class(spec.backend, spec.threads)
    if engine.backend == "numpy" and spec.backend != "numpy":
        raise BackendError(
            "a worker has only the numpy back end, which samples differently; "
            "run `gpu-equity doctor` there"
        )
    try:
        return task(engine)
    except DeviceLostError as error:
        raise BackendError(f"a worker's GPU is lost, so restart that worker: {error}") from None

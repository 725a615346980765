"""What runs in a Dask worker's process: one engine, kept from task to task."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gpu_equity.engine.engine import Engine
from gpu_equity.version import SAMPLER_VERSION, VERSION
from gpu_equity_client.errors import BackendError, DeviceLostError

T = TypeVar("T")

_engines: dict[tuple[str, int | None], Engine] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class Terms:
    """What the caller asks of a worker's engine, so that every worker gives the same bits."""

    backend: str
    threads: int | None
    release: tuple[str, int]


def release() -> tuple[str, int]:
    """This process's version, and its sampler's."""
    return VERSION, SAMPLER_VERSION


def run_task(terms: Terms, task: Callable[[Engine], T]) -> T:
    """Run a task on this process's engine. Workers join at any time, so each task checks it."""
    if terms.release != release():
        raise BackendError(
            "a worker has gpu-equity {} with sampler {}, and the caller has {} with sampler {}; "
            "install one release everywhere".format(*release(), *terms.release)
        )
    with _opening:
        if (engine := _engines.get((terms.backend, terms.threads))) is None:
            engine = _engines[terms.backend, terms.threads] = Engine(terms.backend, terms.threads)
    if engine.backend == "numpy" and terms.backend != "numpy":
        raise BackendError(
            "a worker has only the numpy back end, which samples differently; "
            "run `gpu-equity doctor` there"
        )
    try:
        return task(engine)
    except DeviceLostError as error:
        raise BackendError(f"a worker's GPU is lost, so restart that worker: {error}") from None

"""The connection to a Dask scheduler.

Every task is a pure function of its arguments, so Dask may run it again when a worker dies.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError as FutureCancelledError
from contextlib import contextmanager, suppress
from typing import Any, Generic, Self, TypeVar

import distributed

from gpu_equity.backends.dask.worker import E, EngineSpec, T, run_task
from gpu_equity.control import checkpoint
from gpu_equity_client.errors import BackendError, EquityError, InvalidInputError, UnavailableError

Label = TypeVar("Label")

TASKS_PER_WORKER = 2
"""One running, and one being sent."""

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_RECOUNT_SECONDS = 2.0


class DaskConnection(Generic[E]):
    """Runs functions of an engine on a cluster's workers. ``jobs.Cluster`` is its public form."""

    def __init__(
        self, scheduler: str | distributed.Client, spec: EngineSpec[E], patience: float
    ) -> None:
        self._owned = isinstance(scheduler, str)
        self._client: Any = _connect(scheduler) if isinstance(scheduler, str) else scheduler
        self._spec, self._patience = spec, patience
        self._closed = threading.Event()
        self._workers, self._counted, self._last_had_worker = 0, -_RECOUNT_SECONDS, time.monotonic()

    def close(self) -> None:
        """Abandon the tasks that are still running. The cluster itself keeps running."""
        self._closed.set()
        if self._owned:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def workers(self) -> int:
        """The number of workers, as counted within the last two seconds."""
        now = time.monotonic()
        if now - self._counted >= _RECOUNT_SECONDS:
            with self._translate_errors():
                self._workers, self._counted = len(self._client.nthreads()), now
            if self._workers:
                self._last_had_worker = now
        return self._workers

    def call(self, task: Callable[[E], T], worker: str | None = None) -> T:
        """Run a task on a worker's engine: on ``worker``, if it is given and still alive."""
        future = self._submit(task, worker)
        try:
            self._wait([future])
            result: T = self._result(future)
        finally:
            future.release()
        return result

    def map(self, tasks: Iterable[tuple[Label, Callable[[E], T]]]) -> Iterator[tuple[Label, T]]:
        """Run labelled tasks, submitting a few per worker, and yield results as they finish."""
        running: dict[Any, Label] = {}
        waiting = iter(tasks)
        try:
            while True:
                room = TASKS_PER_WORKER * max(self.workers(), 1) - len(running)
                for _, (label, task) in zip(range(room), waiting, strict=False):
                    running[self._submit(task)] = label
                if not running:
                    return
                for future in self._wait(list(running)):
                    yield running[future], self._result(future)
                    del running[future]
                    future.release()
        finally:
            for future in running:
                future.release()

    def _submit(self, task: Callable[[E], Any], worker: str | None = None) -> Any:
        placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
        key = f"gpu_equity-{uuid.uuid4().hex}"
        with self._translate_errors():
            return self._client.submit(run_task, self._spec, task, key=key, **placement)

    def _wait(self, futures: list[Any]) -> list[Any]:
        """Wait until any future is done, and return those that are."""
        while not (done := [future for future in futures if future.done()]):
            self._check()
            with self._translate_errors(), suppress(TimeoutError), self._client.as_current():
                distributed.wait(futures, _POLL_SECONDS, "FIRST_COMPLETED")  # type: ignore[no-untyped-call]
        return done

    def _result(self, future: Any) -> Any:
        """Fetch a result. If its worker has just died, wait for another to compute it again."""
        seconds = _RECOUNT_SECONDS
        while True:
            with self._translate_errors(), suppress(TimeoutError):
                return future.result(timeout=seconds)
            self._check()
            seconds *= 2  # the result may just be large

    def _check(self) -> None:
        checkpoint()
        if self._closed.is_set():
            raise BackendError("the cluster's connection is closed")
        if not self.workers() and time.monotonic() - self._last_had_worker > self._patience:
            raise UnavailableError(f"the Dask cluster has had no worker for {self._patience:g} s")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Turn Dask's exceptions into ``EquityError``s."""
        try:
            yield
        except EquityError:
            raise
        except distributed.KilledWorker:
            raise BackendError(
                "a task killed every worker that ran it; they may be short of memory"
            ) from None
        except Exception as error:
            if self._client.status != "running" or isinstance(
                error, OSError | FutureCancelledError
            ):
                raise UnavailableError("the connection to the Dask scheduler was lost") from error
            raise BackendError(
                "a task failed on the Dask cluster, whose scheduler and workers all need this "
                f"release of gpu-equity: {error!r:.300}"
            ) from error


def _connect(address: str) -> Any:
    if not address.strip():  # Dask would start a cluster of its own
        raise InvalidInputError("the scheduler's address is empty")
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError) as error:
        raise InvalidInputError(f"cannot use the scheduler {address!r}: {error}") from None
    except OSError:
        raise UnavailableError(f"no Dask scheduler answers at {address}") from None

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
from typing import Any, Generic, Self, TypeAlias, TypeVar

import distributed
from distributed.deploy.cluster import Cluster as DaskCluster

from gpu_equity.backends.dask.worker import E, EngineSpec, T, run_task
from gpu_equity.control import checkpoint
from gpu_equity_client.errors import BackendError, EquityError, InvalidInputError, UnavailableError

Label = TypeVar("Label")
DaskObject: TypeAlias = distributed.Client | DaskCluster

TASKS_PER_WORKER = 2
"""One running, and one being sent."""

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_RECOUNT_SECONDS = 2.0
_ADVICE = "start fewer workers, or raise their --memory-limit"


class DaskConnection(Generic[E]):
    """Runs functions of an engine on a cluster's workers. ``jobs.Cluster`` is its public form."""

    def __init__(self, scheduler: str | DaskObject, spec: EngineSpec[E], patience: float) -> None:
        if not isinstance(scheduler, str) and not is_dask_object(scheduler):
            wanted = "an address, or Dask's client or cluster"
            raise InvalidInputError(f"the scheduler must be {wanted}, not {scheduler!r:.60}")
        if getattr(scheduler, "asynchronous", False):
            raise InvalidInputError("Dask's client or cluster is asynchronous; pass its address")
        self._owned = not isinstance(scheduler, distributed.Client)
        self._client: Any = _connect(scheduler) if self._owned else scheduler
        self._spec, self._patience = spec, patience
        self._closed = threading.Event()
        self._workers, self._counted, self._last_had_worker = 0, -_RECOUNT_SECONDS, time.monotonic()
        self._stalled: dict[str, str] = {}
        """The status of each worker that is not running, and has no task left to finish."""
        self._stranded: set[str] = set()
        """The keys of the tasks that wait on those workers."""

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
        """The number of workers that take tasks, as counted within the last two seconds."""
        now = time.monotonic()
        if now - self._counted >= _RECOUNT_SECONDS:
            with self._translate_errors():
                self._recount(now)
        return self._workers

    def call(self, task: Callable[[E], T], worker: str | None = None) -> T:
        """Run a task on a worker's engine: on ``worker``, if it is given and still running."""
        running = {self._submit(task, worker): (None, task)}
        try:
            result: T = self._result(self._wait(running)[0])
        finally:
            for future in running:
                future.release()
        return result

    def map(self, tasks: Iterable[tuple[Label, Callable[[E], T]]]) -> Iterator[tuple[Label, T]]:
        """Run labelled tasks, submitting a few per worker, and yield results as they finish."""
        running: dict[Any, tuple[Label, Callable[[E], T]]] = {}
        waiting = iter(tasks)
        try:
            while True:
                room = TASKS_PER_WORKER * max(self.workers(), 1) - len(running)
                for _, (label, task) in zip(range(room), waiting, strict=False):
                    running[self._submit(task)] = label, task
                if not running:
                    return
                self._move_stranded(running)
                for future in self._wait(running):
                    yield running[future][0], self._result(future)
                    del running[future]
                    future.release()
        finally:
            for future in running:
                future.release()

    def _recount(self, now: float) -> None:
        """Dask pauses a worker that is short of memory, but leaves it the tasks that it has."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        stalled = {
            address: worker["status"]
            for address, worker in workers.items()
            if worker["status"] != "running"
            and not worker["metrics"].get("task_counts", {}).get("executing")
        }
        waiting = self._client.processing() if 0 < len(stalled) < len(workers) else {}
        self._stranded = {key for address in stalled for key in waiting.get(address, ())}
        self._workers = sum(worker["status"] == "running" for worker in workers.values())
        self._stalled, self._counted = stalled, now
        if len(stalled) < len(workers):
            self._last_had_worker = now

    def _submit(self, task: Callable[[E], Any], worker: str | None = None) -> Any:
        placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
        key = f"gpu_equity-{uuid.uuid4().hex}"
        with self._translate_errors():
            return self._client.submit(run_task, self._spec, task, key=key, **placement)

    def _move_stranded(self, running: dict[Any, tuple[Label, Callable[[E], T]]]) -> None:
        """Submit again the tasks that wait on a stalled worker."""
        for future in [each for each in running if each.key in self._stranded and not each.done()]:
            again = self._submit(running[future][1])
            running[again] = running.pop(future)
            future.release()

    def _wait(self, running: dict[Any, tuple[Label, Callable[[E], T]]]) -> list[Any]:
        """Wait until any future is done, and return those that are. Some may be replaced."""
        while not (done := [future for future in running if future.done()]):
            self._check()
            self._move_stranded(running)
            with self._translate_errors(), suppress(TimeoutError), self._client.as_current():
                distributed.wait(list(running), _POLL_SECONDS, "FIRST_COMPLETED")  # type: ignore[no-untyped-call]
        return done

    def _result(self, future: Any) -> Any:
        """Fetch a result. If its worker has just died, wait for another to compute it again."""
        seconds = _RECOUNT_SECONDS
        while True:
            with self._translate_errors(), suppress(TimeoutError):
                return future.result(timeout=seconds)
            self._check()
            if future.key in self._stranded:
                raise UnavailableError(f"a worker died, and the next one is paused; {_ADVICE}")
            seconds *= 2  # the result may just be large

    def _check(self) -> None:
        checkpoint()
        if self._closed.is_set():
            raise BackendError("the cluster's connection is closed")
        if not self.workers() and self._counted - self._last_had_worker > self._patience:
            cause = f"the Dask cluster has had no worker running for {self._patience:g} s"
            if paused := list(self._stalled.values()).count("paused"):
                cause += f": Dask has paused {paused} for lack of memory; {_ADVICE}"
            raise UnavailableError(cause)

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


def is_dask_object(value: object) -> bool:
    """Whether this is Dask's client, or a cluster. Not every kind derives from Dask's class."""
    return isinstance(value, distributed.Client) or hasattr(type(value), "scheduler_address")


def _connect(scheduler: Any) -> Any:
    if isinstance(scheduler, str) and not scheduler.strip():  # Dask would start its own cluster
        raise InvalidInputError("the scheduler's address is empty")
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, RuntimeError) as error:
        raise InvalidInputError(f"cannot use the scheduler {scheduler!r}: {error}") from None
    except OSError:
        address = getattr(scheduler, "scheduler_address", scheduler)
        raise UnavailableError(f"no Dask scheduler answers at {address}") from None

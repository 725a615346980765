"""The public interface to Dask clusters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from gpu_equity.backends.dask.connection import DaskConnection, DaskObject
from gpu_equity.backends.dask.launches import open_dask
from gpu_equity.backends.dask.worker import EngineSpec
from gpu_equity.engine.engine import Engine
from gpu_equity.limits import Limits
from gpu_equity_client.results import Info


class Cluster(DaskConnection[Engine]):
    """A connection to a Dask scheduler. Start one worker per GPU, or per CPU machine.

    Pass it to ``run_batch``, ``run_table`` or ``cluster_engine``. It is a context manager.

    Args:
        scheduler: The scheduler's address, or Dask's client or cluster, which is left open.
        backend: The back end of each worker's engine.
        threads: The threads of each worker's ``cpu`` back end. Default: all its cores.
        patience: How many seconds to wait while no worker is running.

    Raises:
        InvalidInputError: The address is malformed.
        UnavailableError: No scheduler answers. Later calls raise it if the connection is lost or
            ``patience`` runs out, and raise ``BackendError`` if a worker cannot run a task.
    """

    def __init__(
        self,
        scheduler: str | DaskObject,
        *,
        backend: str = "auto",
        threads: int | None = None,
        patience: float = 120.0,
    ) -> None:
        super().__init__(scheduler, EngineSpec(Engine, backend, threads), patience)

    def info(self) -> Info:
        """The ``info`` of one worker's engine."""
        return self.call(Engine.info)


@contextmanager
def cluster_engine(
    cluster: Cluster | str | DaskObject, *, limits: Limits | None = None
) -> Iterator[Engine]:
    """Open an engine whose kernels run on a cluster.

    Args:
        cluster: A ``Cluster``, which is closed with the engine, or what ``Cluster`` takes.
        limits: The engine's limits.

    Yields:
        An ``Engine`` that gives the same bits as a local one, and can raise ``Cluster``'s errors.
    """
    with (
        cluster if isinstance(cluster, Cluster) else Cluster(cluster) as connection,
        Engine(open_dask(connection), limits=limits) as engine,
    ):
        try:
            yield engine
        finally:
            connection.close()  # first, because closing the engine waits for its threads

"""Where a job runs: what ``on=`` takes."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, cast

from gpu_equity.engine.engine import Engine
from gpu_equity_client.errors import InvalidInputError

if TYPE_CHECKING:
    from gpu_equity.backends.dask.connection import DaskObject
    from gpu_equity.jobs.cluster import Cluster
    from gpu_equity_client import Client

Executor: TypeAlias = "Engine | Client | Cluster"
On: TypeAlias = "Executor | DaskObject | None"


@contextmanager
def open_executor(on: On) -> Iterator[Executor]:
    """The executor that ``on`` stands for. Only what is opened here is closed afterwards."""
    if on is None:
        with Engine() as engine:
            yield engine
    elif _is_from_dask(on):
        from gpu_equity.jobs.cluster import Cluster

        with Cluster(cast("DaskObject", on)) as cluster:
            yield cluster
    elif hasattr(on, "info"):
        yield cast("Executor", on)
    else:
        raise InvalidInputError(
            f"on must be an Engine, a Client, a Cluster, or Dask's client or cluster, not "
            f"{on!r:.60}; an address goes in Client(address) for a server, or Cluster(address)"
        )


def is_cluster(executor: Executor) -> TypeGuard[Cluster]:
    """Whether an executor is a ``Cluster``."""
    return hasattr(executor, "map")  # naming the class would import Dask


def _is_from_dask(on: object) -> bool:
    if "distributed" not in sys.modules:
        return False
    from gpu_equity.backends.dask.connection import is_dask_object

    return is_dask_object(on)

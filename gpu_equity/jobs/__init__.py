"""Resumable jobs (``run_batch`` and ``run_table``), and Dask clusters to run them on.

Jobs need the extra ``parquet``, and clusters the extra ``dask``.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from gpu_equity_client.errors import EquityError

if TYPE_CHECKING:
    from gpu_equity.jobs.batch import run_batch
    from gpu_equity.jobs.cluster import Cluster, cluster_engine
    from gpu_equity.jobs.estimate import Estimate
    from gpu_equity.jobs.manifest import Manifest, read_manifest
    from gpu_equity.jobs.runner import BadRow, JobProgress, Summary
    from gpu_equity.jobs.store import read_parts
    from gpu_equity.jobs.table import run_table

__all__ = [
    "BadRow",
    "Cluster",
    "Estimate",
    "JobProgress",
    "Manifest",
    "Summary",
    "cluster_engine",
    "read_manifest",
    "read_parts",
    "run_batch",
    "run_table",
]

# Imported on first use, because each needs an optional package.
_MODULES = {
    "batch": ("run_batch",),
    "table": ("run_table",),
    "runner": ("BadRow", "JobProgress", "Summary"),
    "estimate": ("Estimate",),
    "manifest": ("Manifest", "read_manifest"),
    "store": ("read_parts",),
    "cluster": ("Cluster", "cluster_engine"),
}
_EXTRAS = {"pyarrow": "parquet", "distributed": "dask"}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            try:
                return getattr(import_module(f"{__name__}.{module}"), name)
            except ModuleNotFoundError as error:
                if extra := _EXTRAS.get(error.name or ""):
                    cause = f"{error.name} is missing; install the extra gpu-equity[{extra}]"
                    raise EquityError(cause) from None
                raise
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""A job's parts: the groups of rows that are computed together and written to one file."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol, TypeAlias

import pyarrow as pa

from gpu_equity_client.results import EquityWarning

if TYPE_CHECKING:
    from gpu_equity.engine.engine import Engine
    from gpu_equity_client import Client

Api: TypeAlias = "Engine | Client"
Computed: TypeAlias = tuple[pa.Table, list[EquityWarning]]

_FIRST_STEP = 4
_STEP_SECONDS = 0.25


class Part(Protocol):
    """One part. Its result depends on nothing else, and it can be pickled for a worker."""

    @property
    def rows(self) -> int:
        """The number of rows."""

    @property
    def share(self) -> float:
        """Its approximate fraction of the job."""

    def compute(self, api: Api, tick: Callable[[int], None] | None = None) -> Computed:
        """Compute the part, calling ``tick`` with the number of rows done so far."""


def part_rows_for(most: int, trials: int, usual_trials: int) -> int:
    """Rows per part: fewer as trials rise, so a kill loses little and workers share the job."""
    return min(max(most * usual_trials // trials, 16), most)


def steps(count: int, first: int = _FIRST_STEP) -> Iterator[slice]:
    """Split rows into calls, which grow while they stay quick, so that progress can be shown."""
    start, size = 0, first
    while start < count:
        began = time.monotonic()
        yield slice(start, min(start + size, count))
        start += size
        taken = time.monotonic() - began
        size *= 16 if taken < _STEP_SECONDS / 16 else 4 if taken < _STEP_SECONDS else 1

"""What a job will cost, stated before it starts, and the check that the disk can hold it."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gpu_equity_client.errors import LimitError

LONG_SECONDS = 10.0
"""A job that is expected to take this long is announced without being asked."""

_PROBE_SECONDS = 0.2
_BYTE_UNITS = ("PB", 1e15), ("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("bytes", 1)
_TIME_UNITS = ("years", 365 * 86_400), ("days", 86_400), ("hours", 3600), ("minutes", 60)


@dataclass(frozen=True)
class Estimate:
    """The work that a job has left. Estimates of a job's stages can be added.

    >>> print(Estimate(rows=1_286_792, bytes=312_400_000, seconds=200))
    1,286,792 rows, about 310 MB and 3.3 minutes
    """

    rows: int = 0
    bytes: int = 0
    """The disk space that those rows will take."""
    seconds: float = 0.0

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(
            self.rows + other.rows, self.bytes + other.bytes, self.seconds + other.seconds
        )

    def __str__(self) -> str:
        rows = f"{self.rows:,} row{'' if self.rows == 1 else 's'}"
        return f"{rows}, about {_size(self.bytes)} and {_duration(self.seconds)}"

    @property
    def long(self) -> bool:
        """Whether the job is long enough to announce."""
        return self.seconds >= LONG_SECONDS

    def require_space(self, folder: str | Path) -> None:
        """Raise ``LimitError`` if the disk of ``folder``, which need not exist, is too full."""
        path = Path(folder).resolve()
        usage = shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists()))
        if usage.total and self.bytes > usage.free:  # some network file systems report no size
            raise LimitError(
                f"the job needs about {_size(self.bytes)} for {self.rows:,} rows, and the disk "
                f"that holds {folder} has {_size(usage.free)} free",
                limit="disk",
            )


def seconds_per_row(work: Callable[[int], object], most: int, first: int = 1) -> float:
    """Time ``work(rows)`` on more and more rows, until a call takes 0.2 s or does ``most`` rows.

    The first call only warms up, because it may build tables or compile kernels.
    """
    rows = min(first, most)
    work(rows)
    while True:
        began = time.perf_counter()
        work(rows)
        taken = time.perf_counter() - began
        if taken >= _PROBE_SECONDS or rows >= most:
            return taken / rows
        rows = min(rows * (8 if taken < _PROBE_SECONDS / 8 else 2), most)


def _size(count: int) -> str:
    unit, scale = next((pair for pair in _BYTE_UNITS if count >= pair[1]), _BYTE_UNITS[-1])
    return f"{_rounded(count / scale)} {unit}"


def _duration(seconds: float) -> str:
    unit, scale = next((pair for pair in _TIME_UNITS if seconds >= 2 * pair[1]), ("seconds", 1))
    return f"{_rounded(seconds / scale)} {unit}"


def _rounded(value: float) -> str:
    """Two significant figures, with no exponent."""
    return f"{float(f'{value:.2g}'):,f}".rstrip("0").rstrip(".")

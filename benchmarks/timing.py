"""Timing, and the tables that benchmarks print."""

from __future__ import annotations

import platform
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")


def timed(
    work: Callable[[], _T], clock: Callable[[], float] = time.process_time
) -> tuple[float, _T]:
    """Return the seconds taken and the result. The default clock is CPU time over all threads."""
    start = clock()
    result = work()
    return clock() - start, result


def median_seconds(
    work: Callable[[], object], budget: float = 1.0, clock: Callable[[], float] = time.process_time
) -> float:
    """The median time of as many calls as fit in ``budget`` seconds, after one warm-up call.

    If the warm-up call alone exceeds the budget, its time is returned.
    """
    first, _ = timed(work, clock)
    if first > budget:
        return first
    times = [timed(work, clock)[0]]
    repeats = max(1, int(1e-3 / max(times[0], 1e-6)))  # quick calls are timed in batches

    def bunch() -> None:
        for _ in range(repeats):
            work()

    times = []
    while len(times) < 3 or sum(times) * repeats < budget:
        times.append(timed(bunch, clock)[0] / repeats)
    return statistics.median(times)


def duration(seconds: float) -> str:
    """Format a time to three significant figures, with its unit."""
    unit, scale = next(
        pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= pair[1]
    )
    return f"{float(f'{seconds / (scale or 1e-9):.3g}'):g} {unit}"


def times(ratio: float) -> str:
    """Format a ratio to three significant figures."""
    return f"{float(f'{ratio:.3g}'):,g}x"


def processor() -> str:
    """The CPU's name."""
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor()


def print_header(*columns: str) -> None:
    """Start a Markdown table."""
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    """Print one row of a Markdown table."""
    print(f"| {' | '.join(cells)} |", flush=True)

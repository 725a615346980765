"""A real server's peak memory, while 64 clients ask about distinct PLO6 ranges at once. Linux only.

python -m benchmarks.memory [BUDGET_IN_MIB [KIND]]
"""

from __future__ import annotations

import sys

from benchmarks.timing import print_header, print_row
from devtools.crowd import KINDS, crowd


def main(budget: str = "1024", *kinds: str) -> None:
    """Print a row for each kind of call."""
    print_header("Calls", "Budget", "Idle", "Peak", "Answered", "Refused", "Seconds")
    for kind in kinds or KINDS:
        found = crowd(kind, int(budget) << 20)
        sizes = (f"{each >> 20:,} MiB" for each in (int(budget) << 20, found.idle, found.peak))
        counts = map(str, (found.answered, len(found.refusals), round(found.seconds)))
        print_row(kind, *sizes, *counts)


if __name__ == "__main__":
    main(*sys.argv[1:])

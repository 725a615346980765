"""``flop_equities`` on one thread, against ``equity`` called flop by flop.

    python -m benchmarks.flops [WORD]

WORD selects the rows whose names contain it. Sampled rows aim at an error of 0.01 per flop. The
time of ``equity`` is measured on a few flops and scaled to all of them. Those flops also check the
answers: the last column is their largest difference, in standard errors if either is sampled.
"""

from __future__ import annotations

import argparse
import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import duration, print_header, print_row, processor, timed, times
from gpu_equity import Engine

_STDERR, _CHECKED = 0.01, 24


class Row(NamedTuple):
    """A table, and the seconds that it should take, if it has a target."""

    name: str
    game: str
    ranges: list[str]
    method: str
    target: float | None = None


ROWS = [
    Row("PLO4 hand against AA", "plo4", ["JsTh9s8h", "AA"], "sample", 3),
    Row("PLO4 rainbow hand against AA", "plo4", ["JsTh9d8c", "AA"], "sample", 3),
    Row("Hold'em ranges", "holdem", ["30%", "15%"], "exact", 5),
    Row("Hold'em random ranges", "holdem", ["random", "random"], "exact", 5),
    Row("Hold'em weighted ranges", "holdem", ["22+:0.3,A2+,K9s+:0.7", "TT+,AQ+:0.01"], "exact", 5),
    Row("Hold'em hands", "holdem", ["AsKs", "QdQh"], "auto"),
    Row("Hold'em hand against a range", "holdem", ["AsKd", "30%"], "auto"),
    Row("Hold'em with no symmetry, exact", "holdem", ["30%,7h2d", "15%,8s3c"], "exact"),
    Row("Hold'em with no symmetry", "holdem", ["30%,7h2d", "15%,8s3c"], "auto"),
    Row("Hold'em with light combos", "holdem", ["AhKh,72o:1e-12", "15%"], "auto"),
    Row("Hold'em with light combos, sampled", "holdem", ["AhKh,72o:1e-12", "15%"], "sample"),
    Row("Hold'em three ranges, exact", "holdem", ["QQ+,AK", "77+,AQ+", "15%"], "exact"),
    Row("Hold'em three ranges", "holdem", ["30%", "15%", "random"], "auto"),
    Row("Hold'em six tight ranges", "holdem", ["JJ+,AK"] * 6, "auto"),
    Row("Hold'em 23 seats", "holdem", ["AsKs"] + ["random"] * 22, "auto"),
    Row("Short deck ranges", "shortdeck", ["30%", "50%"], "auto"),
    Row("PLO4 hands", "plo4", ["JsTh9s8h", "AsAdKc2c"], "auto"),
    Row("PLO4 ranges", "plo4", ["30%", "10%"], "auto"),
    Row("PLO4 six tight ranges", "plo4", ["15%"] * 6, "auto"),
    Row("PLO4 hand against five tight ranges", "plo4", ["JsTh9d8c"] + ["15%"] * 5, "auto"),
    Row("PLO4 nine ranges", "plo4", ["50%"] * 9, "auto"),
    Row("PLO4 hi-lo three ranges", "plo4_hilo", ["A2", "20%", "random"], "auto"),
    Row("PLO5 hand against a range", "plo5", ["AsKsQhJh9d", "20%"], "auto"),
    Row("PLO6 hi-lo hand against two", "plo6_hilo", ["As2s3hKhQd9c", "AA", "random"], "auto"),
]


def main() -> int:
    """Print the rows. The exit status is 1 if one misses its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="")
    word, engine, missed = parser.parse_args().word, Engine("cpu", 1), False
    print(f"{processor()}, one thread\n")
    print_header("Row", "Flops", "Error", "Time", "Target", "Flop by flop", "Ratio", "Difference")
    for row in (row for row in ROWS if word in row.name):
        options: dict[str, Any] = {
            "game": row.game,
            "method": row.method,
            "target_stderr": _STDERR,
            "seed": 1,
        }
        engine.equity(row.ranges, game=row.game, method="sample", trials=1000)  # fills the caches
        seconds, found = timed(partial(engine.flop_equities, row.ranges, **options))
        options["method"] = "exact" if found.exact else "sample"
        plain, worst = 0.0, 0.0
        for at in np.random.default_rng(0).choice(len(found.flops), _CHECKED).tolist():
            took, one = timed(partial(engine.equity, row.ranges, board=found.flops[at], **options))
            plain += took * len(found.flops) / _CHECKED
            error = np.hypot(one.players[0].stderr, found.stderr[at, 0]) or 1
            worst = max(worst, abs(one.players[0].equity - found.equity[at, 0]) / error)
        missed |= row.target is not None and seconds > row.target
        print_row(
            row.name,
            f"{len(found.flops):,}",
            "exact" if found.exact else f"{found.stderr.max():.4f}",
            duration(seconds),
            duration(row.target) if row.target else "",
            duration(plain),
            times(plain / seconds),
            f"{worst:.2g}",
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

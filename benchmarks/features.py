"""``features`` against release 5544621, on one thread.

    python -m benchmarks.features RELEASE [--only TEXT]

RELEASE is a folder with that commit checked out and its extension built in place. Scattered rows
each have their own board. Crowded rows are every hand on a few boards, as a ``table`` job asks.
The last column is the largest difference between the two versions' exact figures.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import duration, print_header, print_row, processor, times

_ROOT = Path(__file__).resolve().parent.parent

# Both versions run this, each in a process of its own, which answers a line of input with a line.
# The first call fills the caches. The rows double until a call is long enough to time.
_MEASURE = """
import itertools, json, sys, time, numpy as np, gpu_equity
from gpu_equity_client import FEATURES
engine = gpu_equity.Engine("cpu", 1)

def rows(count, lowest, hole, size, crowded):
    deck = np.arange(lowest, 52, dtype=np.uint8)
    cards = deck[np.argsort(np.random.default_rng(0).random((count, len(deck))), axis=1)]
    if not crowded:
        return cards[:, :hole].copy(), cards[:, hole : hole + size].copy()
    pairs = np.array(list(itertools.combinations(range(size, len(deck)), 2)))
    return cards[:, pairs].reshape(-1, 2), np.repeat(cards[:, :size], len(pairs), axis=0)

def timed(cards, options):
    start = time.process_time()
    found = engine.features(*cards, seed=1, **options)
    return time.process_time() - start, found

for line in sys.stdin:
    shape, options = json.loads(line)
    count, found = 1, timed(rows(2, *shape), options)[1]
    while timed(cards := rows(count, *shape), options)[0] < 0.03:
        count *= 2
    seconds = min(timed(cards, options)[0] for _ in range(3)) / len(cards[0])
    arrays = [getattr(found, name) for name in FEATURES if found.exact]
    figures = [x for array in arrays if array is not None for x in array[:50].ravel().tolist()]
    print(json.dumps([seconds, figures]), flush=True)
"""

_NAMES = {
    "ehs, ehs2, histogram": ["ehs", "ehs2", "histogram"],
    "strength": ["strength"],
    "potentials": ["ppot", "npot"],
    "ochs": ["ochs"],
    "all": None,
}
_STREETS = {"pre-flop": 0, "flop": 3, "turn": 4, "river": 5}
_NO_SLOWER = 0.85  # allows for the noise of timing the same sweep twice


class Row(NamedTuple):
    """One line of the table. Only the present version runs those without a ``target``."""

    name: str
    shape: tuple[int, int, int, bool]
    """The lowest card, the hole cards, the board's cards, and whether boards are crowded."""
    options: dict[str, Any]
    target: float | None


def table() -> list[Row]:
    """Every line."""
    rows = []
    for crowded in (False, True):
        for street, size in list(_STREETS.items())[1:]:
            for label, names in _NAMES.items():
                name = f"{'crowded' if crowded else 'scattered'} {street}s: {label}"
                goal = _NO_SLOWER if crowded else 30 if (size, label[:3]) == (3, "ehs") else 1
                rows.append(Row(name, (0, 2, size, crowded), {"names": names}, goal))
    scalars = {"names": ["strength", "ehs", "ehs2", "ppot", "npot"]}
    tabled = {"names": ["strength", "ehs", "ppot", "npot", "ochs"]}
    rows.append(Row("pre-flop: no ehs2 or histogram", (0, 2, 0, False), tabled, 1))
    for street, size in _STREETS.items():
        rows.append(
            Row(f"short deck {street}: all", (16, 2, size, False), {"game": "shortdeck"}, 1)
        )
    for game in ("plo4", "plo6_hilo"):
        shape = 0, int(game[3]), 3, False
        rows.append(Row(f"{game} flop: scalars", shape, scalars | {"game": game}, _NO_SLOWER))
    with_clusters = {"game": "plo4", "names": ["ochs"], "clusters": ["AA", "30%"]}
    rows.append(Row("plo4 flop: ochs", (0, 4, 3, False), with_clusters, _NO_SLOWER))
    for opponents in (2, 5):
        for street in ("flop", "river"):
            name, shape = (
                f"{opponents} opponents, {street}: scalars",
                (0, 2, _STREETS[street], False),
            )
            rows.append(Row(name, shape, scalars | {"opponents": opponents}, None))
    return rows


def start(checkout: Path) -> subprocess.Popen[str]:
    """A process that measures one version."""
    path = os.pathsep.join([str(checkout), str(checkout / "client")])
    return subprocess.Popen(
        [sys.executable, "-c", _MEASURE],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": path},
    )


def measure(version: subprocess.Popen[str], row: Row) -> tuple[float, list[float]]:
    """The seconds per row, and some exact figures."""
    assert version.stdin
    assert version.stdout
    print(json.dumps([row.shape, row.options]), file=version.stdin, flush=True)
    seconds, figures = json.loads(version.stdout.readline())
    return seconds, figures


def main() -> int:
    """Print the rows. The exit status is 1 if one misses its target or its figures differ."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--only", default="", help="the rows whose names hold this text")
    options = parser.parse_args()

    print(f"{processor()}, one thread, time per row\n")
    print_header("Rows", "Release", "Now", "Ratio", "Target", "Difference")
    missed = False
    with start(options.release.resolve()) as release, start(_ROOT) as present:
        for row in (row for row in table() if options.only in row.name):
            now, figures = measure(present, row)
            if row.target is None:
                print_row(row.name, "", duration(now), "", "", "")
                continue
            before, expected = measure(release, row)
            difference = np.abs(np.subtract(figures, expected)).max(initial=0)
            missed |= before / now < row.target or difference > 1e-12
            verdict = times(before / now), times(row.target), f"{difference:.0e}" if figures else ""
            print_row(row.name, duration(before), duration(now), *verdict)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

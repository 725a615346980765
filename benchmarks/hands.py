"""``hand_equities`` against release 5544621: the ``hands`` rows of wider.json, on one thread.

    python -m benchmarks.hands RELEASE [--trials N]

RELEASE is a folder with that commit checked out and its extension built in place. The cost of a
run is its seconds times the mean of the hands' squared standard errors. The last column checks
those errors: the share of hands on which the two versions agree within a 95% interval.
"""

from __future__ import annotations

import argparse
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import duration, print_header, print_row, processor, times

_HERE = Path(__file__).resolve().parent

# Both versions run this, each in a process of its own. The first call fills the caches.
_MEASURE = """
import json, sys, time, numpy, gpu_equity
row, trials, seed = json.loads(sys.argv[1])
engine = gpu_equity.Engine("cpu", 1)
options = {"game": row["game"], "board": row["board"], "method": "sample", "seed": seed}
engine.equity(row["ranges"], trials=1000, **options)
start = time.process_time()
found = engine.hand_equities(row["ranges"], trials=trials, **options)
seconds = time.process_time() - start
numpy.savez(sys.stdout.buffer, seconds=seconds, equity=found.equity, stderr=found.stderr)
"""


def measure(checkout: Path, row: dict[str, Any], trials: int, seed: int) -> dict[str, Any]:
    """One version's seconds, equities and standard errors."""
    path = os.pathsep.join([str(checkout), str(checkout / "client")])
    command = [sys.executable, "-c", _MEASURE, json.dumps([row, trials, seed])]
    output = subprocess.check_output(command, cwd=checkout, env=os.environ | {"PYTHONPATH": path})
    return dict(np.load(io.BytesIO(output)))


def main() -> int:
    """Print the rows. The exit status is 1 if one misses its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("--trials", type=int, default=4000, help="per hand")
    options = parser.parse_args()

    print(f"{processor()}, one thread, {options.trials:,} trials per hand\n")
    print_header("Row", "Hands", "Release", "Error", "Now", "Error", "Ratio", "Target", "Agree")
    missed = False
    for row in json.loads((_HERE / "wider.json").read_text())["hands"]:
        old = measure(options.release.resolve(), row, options.trials, 1)
        new = measure(_HERE.parent, row, options.trials, 2)
        cells, costs = [], []
        for run in old, new:
            variance = float(np.mean(run["stderr"] ** 2))
            cells += [duration(float(run["seconds"])), f"{variance**0.5:.2%}"]
            costs.append(float(run["seconds"]) * variance)
        agree = abs(new["equity"] - old["equity"]) < 1.96 * np.hypot(new["stderr"], old["stderr"])
        ratio = costs[0] / costs[1]
        missed |= ratio < row["ratio"]
        verdict = times(ratio), times(row["ratio"]), f"{agree.mean():.1%}"
        print_row(row["name"], f"{len(agree):,}", *cells, *verdict)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

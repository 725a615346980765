"""The workloads of workloads.json compared with other engines, one thread each, in one run.

    python -m benchmarks.workloads [NAME...] [--chart FILE]

The cost of an exact row is its time. The cost of a sampled row is the time to a standard error of
0.001 for seat 0, scaled from a longer run by time x error². Every peer's answer must agree with
ours, or the run stops.
"""

from __future__ import annotations

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import (
    duration,
    median_seconds,
    print_header,
    print_row,
    processor,
    timed,
    times,
)
from gpu_equity import Engine
from gpu_equity.games import get_game

_PRECISION = 0.001
_SECONDS = 2.0
_OMPEVAL_POLL = 0.2  # seconds between its checks of the stop condition; not counted as its time
_VARIANTS = {"plo4": "omaha", "plo5": "omaha_five", "plo4_hilo": "omaha_hi_lo"}


@dataclass(frozen=True)
class Workload:
    """A row of workloads.json."""

    name: str
    game: str
    ranges: list[str]
    board: str
    exact: bool
    peer: str
    ratio: float


class Measure(NamedTuple):
    """One engine's run of a workload."""

    cost: float
    equity: float
    stderr: float = 0.0
    rate: float = 0.0


def _sampled(seconds: float, equity: float, stderr: float, trials: int = 0) -> Measure:
    return Measure(seconds * (stderr / _PRECISION) ** 2, equity, stderr, trials / seconds)


def ours(engine: Engine, work: Workload) -> Measure:
    """Measure ``Engine.equity``, with the ranges already in its cache."""

    def run(method: str, trials: int | None = None) -> tuple[float, float]:
        result = engine.equity(
            work.ranges, game=work.game, board=work.board, method=method, trials=trials, seed=1
        )
        return result.players[0].equity, result.players[0].stderr

    if work.exact:
        equity, _ = run("exact")
        return Measure(median_seconds(lambda: run("exact")), equity)
    trials = int(1e6 * _SECONDS / median_seconds(lambda: run("sample", 10**6), 0.5))
    seconds, found = timed(lambda: run("sample", trials))
    return _sampled(seconds, *found, trials)


def ompeval(work: Workload) -> Measure:
    """Measure OMPEval, as bundled in pokerfast. The error is its own estimate."""
    from pokerfast.equity import equity

    if work.exact:
        found: list[float] = []
        seconds = median_seconds(lambda: found.extend(equity(work.ranges, work.board, threads=1)))
        return Measure(seconds, found[0])
    stdev = 1e-4
    while True:
        seconds, found = timed(lambda: equity(work.ranges, work.board, exact=False, stdev=stdev))  # noqa: B023
        if seconds >= _SECONDS:
            return _sampled(seconds - _OMPEVAL_POLL, found[0], stdev)
        stdev *= math.sqrt(seconds / (1.5 * _SECONDS))


def poker_equity(work: Workload) -> Measure:
    """Measure the package poker-equity."""
    from poker_equity import chunk_from_text, exact_from_text

    variant, anything = _VARIANTS[work.game], "*" * get_game(work.game).hole
    hands = [anything if text == "random" else text for text in work.ranges]
    if work.exact:
        seconds, found = timed(lambda: exact_from_text(variant, hands, work.board))
        return Measure(seconds, found["players"][0]["equity"])

    def run(samples: int) -> tuple[float, float]:
        first = chunk_from_text(variant, hands, work.board, samples=samples, seed=1, threads=1)
        return first["players"][0]["equity"], first["players"][0]["std_error"]

    samples = int(1e4 * _SECONDS / median_seconds(lambda: run(10**4), 0.2))
    seconds, (equity, stderr) = timed(lambda: run(samples))
    return _sampled(seconds, equity, stderr, samples)


def compare(engine: Engine, work: Workload, others: dict[str, Workload]) -> tuple[Measure, Measure]:
    """Measure this engine and the workload's peer."""
    mine = ours(engine, work)
    if work.peer.startswith("our own"):
        return mine, ours(engine, others[work.peer.split()[-1]])
    theirs = ompeval(work) if work.peer == "pokerfast" else poker_equity(work)
    if abs(mine.equity - theirs.equity) > 1e-9 + 6 * math.hypot(mine.stderr, theirs.stderr):
        raise SystemExit(f"{work.name}: we say {mine.equity}, and {work.peer} {theirs.equity}")
    return mine, theirs


def draw(ratios: dict[str, tuple[float, float]], path: Path) -> None:
    """Draw a bar for each measured ratio, and a mark at its target."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    measured, targets = zip(*ratios.values(), strict=True)
    bars = axes.barh(list(ratios), measured, color="#4878a8", label="measured", log=True)
    axes.bar_label(bars, [times(ratio) for ratio in measured], padding=6)
    axes.scatter(targets, list(ratios), marker="|", s=220, color="black", label="target", zorder=3)
    axes.set(xlabel="The peer's time over ours, to equal precision", xlim=(0.1, 4 * max(measured)))
    axes.invert_yaxis()
    axes.legend(loc="upper right")
    figure.savefig(path, dpi=110)


def main() -> None:
    """Run the chosen workloads and print the table."""
    rows = json.loads(Path(__file__).with_name("workloads.json").read_text())
    workloads = {row["name"]: Workload(**row) for row in rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(workloads))
    parser.add_argument("--chart", type=Path, help="also draw the ratios in this picture")
    options = parser.parse_args()
    if unknown := set(options.names) - set(workloads):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")

    ratios = {}
    with Engine("cpu", threads=1) as engine:
        print(f"{processor()}, {engine.info().devices[0]}, one thread\n")
        print_header("Row", "Peer", "Peer's time", "Ours", "Our trials/s", "Ratio", "Target", "Met")
        for work in (workloads[name] for name in options.names or workloads):
            mine, theirs = compare(engine, work, workloads)
            ratio = theirs.cost / mine.cost
            ratios[f"{work.name} v {work.peer}"] = ratio, work.ratio
            rate = "exact" if work.exact else f"{mine.rate / 1e6:.0f} million"
            verdict = times(ratio), times(work.ratio), "yes" if ratio >= work.ratio else "NO"
            costs = duration(theirs.cost), duration(mine.cost)
            print_row(work.name, work.peer, *costs, rate, *verdict)
    if options.chart:
        draw(ratios, options.chart)


if __name__ == "__main__":
    main()

"""The buckets' quality beside baselines, and a look-up's speed: ``python -m benchmarks.buckets``.

Each method is fitted on the same deals and judged on other deals, under the street's own distance.
scikit-learn is given cumulative histograms, whose Euclidean distance is close to the EMD, and its
rows then go to the centroid that is nearest under our distance. With a folder of Hold'em buckets as
the argument, ``lookup`` is timed as well.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from sklearn.cluster import KMeans

from gpu_equity import Engine
from gpu_equity.abstraction import kmeans
from gpu_equity.abstraction.parts import Describer
from gpu_equity.abstraction.spaces import Equities, Histograms, Rows
from gpu_equity.abstraction.street import random_deals
from gpu_equity.games import GAMES
from gpu_equity_client.buckets import Buckets
from gpu_equity_client.buckets.distances import EMD, FEATURE_OF, OCHS
from gpu_equity_client.buckets.manifest import STREETS

T = TypeVar("T")
HOLDEM = GAMES["holdem"]


def cpu_seconds(work: Callable[[], T]) -> tuple[T, float]:
    """A result, and the CPU time that it took."""
    began = time.process_time()
    return work(), time.process_time() - began


def compare(engine: Engine, street: str, count: int, samples: int) -> None:
    """Print a row for each method."""
    rng, distance = np.random.default_rng(0), OCHS if street == "river" else EMD
    deals = random_deals(HOLDEM, 2 + STREETS[street], 2 * samples, rng)
    describer = Describer(2, distance, {"names": [FEATURE_OF[distance]]})
    every, ehs = describer.describe(engine, deals, 0, None)
    rows, unseen, ones = every[:samples], every[samples:], np.ones(samples)
    space = (Equities if distance == OCHS else Histograms)(every.shape[1])

    def ours() -> Rows:
        return kmeans.fit(engine, space, kmeans.Sample.of(rows, ones), count, rng)

    def theirs() -> Rows:
        return np.asarray(KMeans(count, random_state=0).fit(rows).cluster_centers_, np.float32)

    def show(method: str, fitted: Rows, judged: Rows, seconds: float) -> None:
        figures = fitted.mean(), judged.mean(), np.sqrt(np.mean(judged**2))
        print(
            f"| {street} | {method} | {' | '.join(f'{x:.5f}' for x in figures)} | {seconds:.1f} |"
        )

    for method, fit in ("gpu-equity", ours), ("scikit-learn", theirs):
        centroids, seconds = cpu_seconds(fit)
        found = (space.nearest(engine, each, centroids).distances for each in (rows, unseen))
        fitted, judged = map(space.true_distances, found)
        show(method, fitted, judged, seconds)

    edges = np.unique(np.quantile(ehs[:samples], np.arange(1, count) / count, method="lower"))
    slices = np.searchsorted(edges[edges > ehs[:samples].min()], ehs, "right").astype(np.uint32)
    gaps = every - space.means(rows, ones, slices[:samples], int(slices.max()) + 1)[slices]
    far = np.linalg.norm(gaps, axis=1) if distance == OCHS else np.abs(gaps).mean(axis=1)
    show("EHS slices", far[:samples], far[samples:], 0)


def time_lookups(buckets: Buckets) -> None:
    """Print the rate of batches of random hands, and the time of one hand."""
    deals = random_deals(HOLDEM, 7, 1_000_000, np.random.default_rng(0))
    sizes = [STREETS[street] for street in buckets.counts]
    mixed = np.where(np.arange(5) < np.resize(sizes, len(deals))[:, None], deals[:, 2:], 255)
    boards = {street: deals[:, 2 : 2 + STREETS[street]] for street in buckets.counts}

    def singly(hands: list[tuple[list[int], list[int]]]) -> None:
        for hole, board in hands:
            buckets.lookup_one(hole, board)

    print("\n| Street | Hands per second, in a batch | Microseconds for one |\n|---|---:|---:|")
    for street, board in (boards | {"mixed": mixed}).items():
        few = list(zip(deals[:20_000, :2].tolist(), board[:20_000].tolist(), strict=True))
        batch, one = (
            min(cpu_seconds(work)[1] for _ in range(3))
            for work in (partial(buckets.lookup, deals[:, :2], board), partial(singly, few))
        )
        print(f"| {street} | {len(deals) / batch:,.0f} | {1e6 * one / len(few):.1f} |")


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--buckets", type=int, default=200)
    parser.add_argument("--samples", type=int, default=200_000)
    parser.add_argument("--streets", nargs="*", default=["flop", "turn", "river"])
    options = parser.parse_args()
    print("| Street | Method | Mean, fitted deals | Mean, other deals | RMS | CPU seconds |")
    print("|---|---|---:|---:|---:|---:|")
    with Engine() as engine:
        for street in options.streets:
            compare(engine, street, options.buckets, options.samples)
    if options.folder:
        time_lookups(Buckets(options.folder))


if __name__ == "__main__":
    main()

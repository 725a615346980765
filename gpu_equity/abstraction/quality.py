"""How well buckets fit: the sums that each part adds up, and the report that is made of them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.abstraction.spaces import Assigned, Rows, Space
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.launch import Runner

_DEALS, _DISTANCE, _SQUARED_DISTANCE, _EHS, _SQUARED_EHS = range(5)


def tally(space: Space, assigned: Assigned, ehs: Rows, weights: Floats, count: int) -> Floats:
    """[5, count]: each bucket's deals, and their sums of distance, of EHS and of the squares."""
    labels, distances = assigned.labels.astype(np.intp), space.true_distances(assigned.distances)
    far, strong = weights * distances, weights * ehs
    terms = weights, far, far * distances, strong, strong * ehs
    return np.array([np.bincount(labels, each, count) for each in terms])


def weakest_first(sums: Floats) -> NDArray[np.intp]:
    """The centroids, in order of their rows' mean EHS."""
    return np.argsort(sums[_EHS] / sums[_DEALS], kind="stable")


def ehs_slices_distance(
    runner: Runner, space: Space, rows: Rows, ehs: Rows, weights: Floats, count: int
) -> float:
    """The baseline: the mean distance to a bucket's mean, if buckets are equal slices of EHS."""
    order = np.argsort(ehs, kind="stable")
    before = np.cumsum(weights[order]) - weights[order]
    slices = (before * count // weights.sum()).astype(np.intp)
    total = 0.0
    for members in np.split(order, np.flatnonzero(np.diff(slices)) + 1):
        some, shares = rows[members], weights[members]
        mean = space.means(some, shares, np.zeros(len(some), np.uint32), 1)
        total += float(shares @ space.true_distances(space.nearest(runner, some, mean).distances))
    return total / float(weights.sum())


def mean_distance(sums: Floats) -> float:
    """The mean, over deals, of the distance to the bucket's centroid."""
    return float(sums[_DISTANCE].sum() / sums[_DEALS].sum())


def report(sums: Floats, sample_distance: float, slices_distance: float) -> dict[str, Any]:
    """The contents of a street's report, from the sums of its buckets in their final order."""
    shares, means = sums[_DEALS] / sums[_DEALS].sum(), sums / sums[_DEALS]
    overall = (means * shares).sum(axis=1)
    within = np.maximum(means[_SQUARED_EHS] - means[_EHS] ** 2, 0)
    variance = overall[_SQUARED_EHS] - overall[_EHS] ** 2
    figures = {
        "mean_distance": mean_distance(sums),
        "rms_distance": overall[_SQUARED_DISTANCE] ** 0.5,
        "ehs_explained": 1 - (within * shares).sum() / variance if variance > 0 else 1,
        "sample_distance": sample_distance,
        "ehs_slices_distance": slices_distance,
    }
    by_bucket = {
        "probability": shares,
        "ehs": means[_EHS],
        "ehs_deviation": np.sqrt(within),
        "distance": means[_DISTANCE],
    }
    listed = {name: list(map(_rounded, values)) for name, values in by_bucket.items()}
    whole = {name: _rounded(value) for name, value in figures.items()}
    return {"deals": int(sums[_DEALS].sum()), **whole, "buckets": listed}


def _rounded(value: float) -> float:
    """Few enough digits that the order of a sum does not show."""
    return float(f"{value:.7g}")

"""The points that stand for hands' features, and their nearest centroids, in NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import chunks

Points = NDArray[np.float32]

EMD, OCHS, POTENTIAL = "emd", "ochs", "potential"
FEATURE_OF = {EMD: "histogram", OCHS: "ochs"}
"""The feature that each distance compares. ``POTENTIAL`` compares the turn's buckets instead."""

_BLOCK_CELLS = 1 << 16


def points_of(values: NDArray[Any], distance: str) -> Points:
    """Rows of a feature as points. Histograms are cumulated, which turns the EMD into L1."""
    points = np.ascontiguousarray(values, np.float32)
    return np.cumsum(points, axis=1) if distance == EMD else points


def nearest(points: Points, centroids: Points, squared: bool) -> tuple[NDArray[np.uint32], Points]:
    """Each point's nearest centroid, the first of equals, and its L1 or squared L2 distance.

    The columns are added in order, in float32, so the bits are those of the engine's kernel.
    """
    labels, least = np.empty(len(points), np.uint32), np.empty(len(points), np.float32)
    columns, size = np.ascontiguousarray(centroids.T), np.square if squared else np.abs
    for rows in chunks(len(points), max(_BLOCK_CELLS // len(centroids), 1)):
        sums = np.zeros((rows.stop - rows.start, len(centroids)), np.float32)
        gaps = np.empty_like(sums)
        for ours, theirs in zip(points[rows].T, columns, strict=True):
            sums += size(np.subtract(ours[:, None], theirs, out=gaps), out=gaps)
        labels[rows], least[rows] = sums.argmin(axis=1), sums.min(axis=1)
    return labels, least


def tie_order(centroids: Points) -> NDArray[np.intp]:
    """The lexicographic order of centroids, which settles ties whatever the buckets' numbers."""
    return np.lexsort(centroids.T[::-1])

"""The NumPy references of Nearest and NearestByTransport."""

from __future__ import annotations

import numpy as np

from gpu_equity.backends.numpy.base import numpy_kernel
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.specs import F32, U32
from gpu_equity.kernels.specs.nearest import (
    ATOM_MASS,
    NEAREST_ROWS,
    Ground,
    Nearest,
    NearestByTransport,
)
from gpu_equity_client.buckets.distances import nearest


def _rows(launch: Launch) -> slice:
    return slice(launch.first * NEAREST_ROWS, (launch.first + launch.units) * NEAREST_ROWS)


@numpy_kernel.register
def _nearest(arguments: Nearest, launch: Launch) -> Output:
    rows = _rows(launch)
    found = nearest(arguments.points[rows], arguments.centroids, bool(arguments.squared))
    arguments.labels[rows], arguments.distances[rows] = found
    return np.zeros(1)


@numpy_kernel.register
def _nearest_by_transport(arguments: NearestByTransport, launch: Launch) -> Output:
    for row in range(arguments.rows)[_rows(launch)]:
        costs = _greedy_costs(arguments.points[row], arguments.masses, arguments.ground)
        limit = np.inf if arguments.limits is None else arguments.limits[row]
        arguments.labels[row] = costs.argmin() if costs.min() < limit else 0
        arguments.distances[row] = min(costs.min(), limit)
    return np.zeros(1)


def _greedy_costs(atoms: U32, masses: U32, ground: Ground) -> F32:
    """The cost of moving one row to every centroid, with none ruled out."""
    sources, counts = np.unique(atoms, return_counts=True)
    unmoved = np.repeat(counts[:, None] * ATOM_MASS, len(masses), axis=1)
    room, costs = np.array(masses.T, np.int64), np.zeros(len(masses), np.float32)
    for rank in range(ground.places):
        for source, left in zip(sources, unmoved, strict=True):
            target = ground.neighbours[source, rank]
            moved = np.minimum(left, room[target])
            left -= moved
            room[target] -= moved
            costs += moved.astype(np.float32) * ground.distances[source, rank]
    return costs

"""The spec of src/kernels/nearest.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F32, U32, Out, Parts, kernel, memory
from gpu_equity.kernels.specs.platform import LANES

NEAREST_ROWS = 32
"""Per unit of either kernel."""
ATOM_MASS = 1024
"""The mass of each atom of a row of ``NearestByTransport``."""


@kernel(np.uint32)
class Nearest(NamedTuple):
    """Each row's nearest centroid, the first of equals, and its distance. The output is unused."""

    rows: int
    columns: int
    count: int  # type: ignore[assignment]  # of centroids
    squared: int  # whether to add up the squares of the differences, or else their magnitudes
    points: F32  # [rows, columns]
    centroids: F32  # [count, columns]
    labels: Out[np.uint32]  # [rows]
    distances: Out[np.float32]

    def launch(self, row_cost: float) -> Launch:
        return _launch(self, row_cost, 4 * LANES * self.columns)


class Ground(NamedTuple):
    """The places between which mass moves. They are points, at L1 distances from each other."""

    places: int
    columns: int
    points: F32  # [places, columns], from 0 to 1
    neighbours: U32  # [places, places]: for each place, all of them from the nearest on
    distances: F32  # [places, places], in the same order


@memory
def transport_memory(atoms: int, places: int, columns: int, count: int) -> Parts:
    """One thread's scratch."""
    return {
        "sources": (np.uint32, atoms),
        "unmoved": (np.uint32, atoms),
        "room": (np.uint32, places),
        "moment": (np.float32, columns),
        "floors": (np.float32, count),
    }


@kernel(np.uint32)
class NearestByTransport(NamedTuple):
    """As ``Nearest``, by the cost of moving a row's mass to a centroid's places greedily."""

    rows: int
    atoms: int
    count: int  # type: ignore[assignment]
    thread_bytes: int  # transport_memory
    ground: Ground
    points: U32  # [rows, atoms]: the place of each atom, ascending
    masses: U32  # [count, places], each row adding up to atoms * ATOM_MASS
    moments: F32  # [columns, count]: a centroid's sum of mass times point
    limits: F32 | None  # [rows]: a row with no centroid nearer than this gets it, and the label 0
    labels: Out[np.uint32]
    distances: Out[np.float32]

    def launch(self, row_cost: float) -> Launch:
        return _launch(self, row_cost, LANES * self.thread_bytes)


def _launch(arguments: Nearest | NearestByTransport, row_cost: float, scratch: int) -> Launch:
    units, cost = -(-arguments.rows // NEAREST_ROWS), row_cost * NEAREST_ROWS
    return Launch.of(arguments, GAMES["holdem"], units, cost, (1,), scratch=scratch, summed=True)

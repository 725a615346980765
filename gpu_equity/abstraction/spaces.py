"""The distances that buckets are built under: how each finds a row's centroid, and moves one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import lazy
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.launch import Launch, Runner, written
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs import F32, U32
from gpu_equity.kernels.specs.nearest import (
    ATOM_MASS,
    NEAREST_ROWS,
    Ground,
    Nearest,
    NearestByTransport,
    transport_memory,
)
from gpu_equity_client.blocks import chunks

Rows = NDArray[Any]


class Assigned(NamedTuple):
    """Each row's nearest centroid, and how far it is."""

    labels: U32
    distances: F32
    """In the kernel's units, which the space's ``true_distances`` converts."""


class Space(Protocol):
    """A kind of row, with a distance from rows to centroids."""

    effort: int
    """How many fits to take the best of. With more, each also runs nearer to convergence."""

    def nearest(
        self, runner: Runner, rows: Rows, centroids: F32, limits: F32 | None = None
    ) -> Assigned:
        """Assign rows. With ``limits``, distances are capped, and the labels mean nothing."""

    def row_cost(self, count: int) -> float:
        """The nanoseconds that a core takes to assign a row to one of ``count`` centroids."""

    def true_distances(self, distances: F32) -> Floats:
        """Distances in units of equity."""

    def means(self, rows: Rows, weights: Floats, labels: U32, count: int) -> F32:
        """The weighted mean of each label's rows. Every label must have some."""

    def medians(self, rows: Rows, weights: Floats, assigned: Assigned, count: int) -> F32:
        """Centroids that lower each label's total distance, where the mean lowers its squares."""


class _Vectors:
    """Rows and centroids that are vectors of one length."""

    squared: bool

    def __init__(self, columns: int) -> None:
        self.columns = columns

    def row_cost(self, count: int) -> float:
        return self.columns * (1 + 0.04 * count)

    def nearest(
        self, runner: Runner, rows: Rows, centroids: F32, limits: F32 | None = None
    ) -> Assigned:
        sizes = self.columns, len(centroids), int(self.squared)
        cost, shared = self.row_cost(len(centroids)), resident(centroids)

        def launch_for(some: slice, labels: U32, distances: F32) -> Launch:
            return Nearest(len(labels), *sizes, rows[some], shared, labels, distances).launch(cost)

        labels, distances = _assign(runner, len(rows), cost, launch_for)
        return Assigned(labels, distances if limits is None else np.minimum(distances, limits))

    def means(self, rows: Rows, weights: Floats, labels: U32, count: int) -> F32:
        places = labels.astype(np.intp)
        sums = np.array([np.bincount(places, weights * column, count) for column in rows.T])
        return np.ascontiguousarray((sums / np.bincount(places, weights, count)).T, np.float32)


class Histograms(_Vectors):
    """Cumulative histograms of equity, under earth mover's distance, which is their L1 distance."""

    squared, effort = False, 1

    def true_distances(self, distances: F32) -> Floats:
        return distances.astype(np.float64) / self.columns

    def medians(self, rows: Rows, weights: Floats, assigned: Assigned, count: int) -> F32:
        """The weighted median of each column, which is again a cumulative histogram."""
        by_label = np.argsort(assigned.labels, kind="stable")
        ends = np.cumsum(np.bincount(assigned.labels, minlength=count))
        medians, every = np.empty((count, self.columns), np.float32), np.arange(self.columns)
        for median, members in zip(medians, np.split(by_label, ends[:-1]), strict=True):
            values = np.ascontiguousarray(rows[members].T)
            order = np.argsort(values, axis=1)
            below = np.cumsum(weights[members][order], axis=1)  # whole numbers, so exact
            median[:] = values[every, order[every, (2 * below < below[:, -1:]).sum(axis=1)]]
        return medians


class Equities(_Vectors):
    """Equities against clusters of opponents, under Euclidean distance."""

    squared, effort = True, 4  # its rows are short, and its medians converge slowly

    def true_distances(self, distances: F32) -> Floats:
        return np.sqrt(distances, dtype=np.float64)

    def medians(self, rows: Rows, weights: Floats, assigned: Assigned, count: int) -> F32:
        """One step of Weiszfeld's iteration towards the geometric median."""
        pulls = weights / np.maximum(self.true_distances(assigned.distances), 1e-6)
        return self.means(rows, pulls, assigned.labels, count)


class NextBuckets:
    """Flops as histograms over the turn's buckets, under a greedy earth mover's distance.

    A row lists the bucket that each turn card leads to, ascending. A centroid has a share for each
    bucket. The ground distance is the earth mover's distance between the turn's centroids.
    """

    effort = 1

    def __init__(self, turn_centroids: F32, cards: int) -> None:
        self._turns, self._cards = turn_centroids, cards

    def __reduce__(self) -> tuple[object, ...]:
        return NextBuckets, (self._turns, self._cards)  # the ground's tables can be large

    def row_cost(self, count: int) -> float:
        places, columns = self._turns.shape
        return float(1000 + 0.2 * count * columns + 5 * min(count, 10) * places)

    @lazy
    def _ground(self) -> Ground:
        turns = self._turns.astype(np.float64)
        distances = np.array([np.abs(turns - each).sum(axis=1) for each in turns], np.float32)
        order = np.argsort(distances, axis=1, kind="stable")
        tables = self._turns, order.astype(np.uint32), np.take_along_axis(distances, order, 1)
        return Ground(len(turns), turns.shape[1], *(resident(each) for each in tables))  # type: ignore[arg-type]

    def nearest(
        self, runner: Runner, rows: Rows, centroids: F32, limits: F32 | None = None
    ) -> Assigned:
        ground, count = self._ground, len(centroids)
        below = np.cumsum(centroids, axis=1, dtype=np.float64)
        whole = np.rint(below / below[:, -1:] * (self._cards * ATOM_MASS))
        masses = np.diff(whole, axis=1, prepend=0)
        moments = np.einsum("kp,pc->ck", masses, self._turns).astype(np.float32)
        tables = resident(masses.astype(np.uint32)), resident(moments)
        scratch = transport_memory(self._cards, ground.places, ground.columns, count)
        sizes = self._cards, count, scratch, ground
        cost = self.row_cost(count)

        def launch_for(some: slice, labels: U32, distances: F32) -> Launch:
            points, caps = rows[some].astype(np.uint32), None if limits is None else limits[some]
            arguments = NearestByTransport(
                len(labels), *sizes, points, *tables, caps, labels, distances
            )
            return arguments.launch(cost)

        return _assign(runner, len(rows), cost, launch_for)

    def true_distances(self, distances: F32) -> Floats:
        columns: int = self._turns.shape[1]
        return distances.astype(np.float64) / (self._cards * ATOM_MASS * columns)

    def means(self, rows: Rows, weights: Floats, labels: U32, count: int) -> F32:
        places = len(self._turns)
        cells = (labels.astype(np.intp)[:, None] * places + rows).ravel()
        sums = np.bincount(cells, np.repeat(weights, self._cards), count * places)
        sums = sums.reshape(count, places)
        return np.asarray(sums / sums.sum(axis=1, keepdims=True), np.float32)

    def medians(self, rows: Rows, weights: Floats, assigned: Assigned, count: int) -> F32:
        """This distance has no median in closed form, so these are the means."""
        return self.means(rows, weights, assigned.labels, count)


def _assign(
    runner: Runner, count: int, row_cost: float, launch_for: Callable[[slice, U32, F32], Launch]
) -> Assigned:
    """Run a launch per block of rows."""
    labels, distances = np.empty(count, np.uint32), np.empty(count, np.float32)
    step = NEAREST_ROWS * max(int(runner.slice_cost / row_cost) // NEAREST_ROWS, 1)
    blocks = chunks(count, step)
    for _ in runner.run(launch_for(x, written(labels[x]), written(distances[x])) for x in blocks):
        pass
    return Assigned(labels, distances)

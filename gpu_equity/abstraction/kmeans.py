"""Weighted k-means under any ``Space``.

Greedy k-means++ seeds it. Lloyd's rounds then move each centroid to its rows' mean, and a last few
move it to their median, which is nearer to them on average.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.abstraction.spaces import Assigned, Rows, Space
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.launch import Runner
from gpu_equity.kernels.specs import F32
from gpu_equity_client.buckets.distances import tie_order
from gpu_equity_client.errors import InvalidInputError

MEAN_ROUNDS, MEDIAN_ROUNDS = 40, 12
_LEAST_GAIN = 3e-4  # of the mean distance; a round that gains less is the last of its kind
_MOST_MOVES = 100
_SEEDING_ROWS = 50  # per centroid


class Sample(NamedTuple):
    """Distinct rows, and the whole number of deals that each stands for."""

    rows: Rows
    weights: Floats

    @classmethod
    def of(cls, rows: Rows, weights: Floats) -> Sample:
        """Merge equal rows."""
        keys = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
        _, first, places = np.unique(keys, return_index=True, return_inverse=True)
        return cls(rows[first], np.bincount(places, weights).astype(np.float64))


def fit(
    runner: Runner,
    space: Space,
    sample: Sample,
    count: int,
    rng: np.random.Generator,
    report: Callable[[float], None] = lambda share: None,
) -> F32:
    """Fit ``count`` centroids, each the nearest to some row, and return them in ``tie_order``.

    ``report`` takes the share of the work that is done.

    Raises:
        InvalidInputError: Too few of the rows differ.
    """
    if len(sample.rows) < count:
        raise _too_few(count)
    fits: list[tuple[float, F32]] = []

    def report_try(share: float) -> None:
        report((len(fits) + share) / space.effort)

    for _ in range(space.effort):
        seeds = _seeds(runner, space, sample, count, rng, report_try)
        fits.append(_improved(runner, space, sample, seeds, report_try))
    centroids = min(fits, key=lambda each: each[0])[1]
    for _ in range(_MOST_MOVES):  # the order settles ties, so it too could leave a centroid no rows
        centroids = centroids[tie_order(centroids)]
        _assign_all(runner, space, sample, centroids)
        if np.array_equal(tie_order(centroids), np.arange(count)):
            return centroids
    raise _too_few(count)


def _improved(
    runner: Runner, space: Space, sample: Sample, centroids: F32, report: Callable[[float], None]
) -> tuple[float, F32]:
    """Run the rounds. Returns the total distance, and the centroids that it is to."""
    (rows, weights), count = sample, len(centroids)
    last, least_gain = MEAN_ROUNDS + space.effort * MEDIAN_ROUNDS, _LEAST_GAIN / space.effort**2
    assigned = _assign_all(runner, space, sample, centroids)
    loss = _loss(space, sample, assigned)
    for rounds in range(MEAN_ROUNDS), range(MEAN_ROUNDS, last):
        for number in rounds:
            if number < MEAN_ROUNDS:
                moved = space.means(rows, weights, assigned.labels, count)
            else:
                moved = space.medians(rows, weights, assigned, count)
            after = _assign_all(runner, space, sample, moved)
            gain = loss - _loss(space, sample, after)
            if gain > 0 or not number:  # seeds are single rows, which suit a sample too well
                centroids, assigned, loss = moved, after, loss - gain
            report(0.25 + 0.75 * (number + 1) / last)
            if number and gain <= least_gain * loss:
                break
    return loss, centroids


def _too_few(count: int) -> InvalidInputError:
    return InvalidInputError(
        f"fewer than {count:,} of the sampled hands have features that differ; "
        "ask for fewer buckets, or for more bins, clusters or samples"
    )


def _loss(space: Space, sample: Sample, assigned: Assigned) -> float:
    return _total(sample.weights * space.true_distances(assigned.distances))


def _total(values: Floats) -> float:
    """A sum in order, whose bits do not depend on the machine's vectors."""
    return float(np.cumsum(values)[-1])


def _as_centroids(space: Space, rows: Rows) -> F32:
    return space.means(rows, np.ones(len(rows)), np.arange(len(rows), dtype=np.uint32), len(rows))


def _draw(rng: np.random.Generator, weights: Floats, count: int) -> NDArray[np.intp]:
    """Rows, with replacement and in proportion to their weights."""
    below = np.cumsum(weights)
    return np.asarray(np.searchsorted(below[:-1], rng.random(count) * below[-1], side="right"))


def _seeds(
    runner: Runner,
    space: Space,
    sample: Sample,
    count: int,
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> F32:
    """Each seed is the best of a few rows, drawn by their squared distance from earlier seeds."""
    rows, weights = sample
    if len(rows) > (most := _SEEDING_ROWS * max(count, 100)):
        chosen, copies = np.unique(_draw(rng, weights, most), return_counts=True)
        rows, weights = rows[chosen], copies.astype(np.float64)
    tries = max(min(2 + int(math.log(count)), 2000 // count), 1)
    seeds: list[F32] = []
    least, pulls = None, weights
    for number in range(count):
        outcomes = []
        for seed in _as_centroids(space, rows[_draw(rng, pulls, tries)]):
            distances = space.nearest(runner, rows, seed[None], least).distances
            outcomes.append((weights * space.true_distances(distances) ** 2, distances, seed))
        pulls, least, seed = min(outcomes, key=lambda outcome: _total(outcome[0]))
        seeds.append(seed)
        report(0.25 * (number + 1) / count)
    return np.array(seeds)


def _assign_all(runner: Runner, space: Space, sample: Sample, centroids: F32) -> Assigned:
    """Assign the rows, after moving any centroid that has none to a row that is poorly served."""
    for _ in range(_MOST_MOVES):
        assigned = space.nearest(runner, sample.rows, centroids)
        empty = np.flatnonzero(np.bincount(assigned.labels, minlength=len(centroids)) == 0)
        if not len(empty):
            return assigned
        losses = sample.weights * space.true_distances(assigned.distances)
        worst = np.argsort(-losses, kind="stable")[: len(empty)]
        if not losses[worst].all():
            break
        centroids[empty] = _as_centroids(space, sample.rows[worst])
    raise _too_few(len(centroids))

"""The pieces of a build that workers do. Each can be pickled, and depends on nothing else."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from gpu_equity.abstraction.quality import tally
from gpu_equity.abstraction.spaces import Rows, Space
from gpu_equity.cards import Cards
from gpu_equity.engine.engine import Engine
from gpu_equity.jobs.executors import Executor, is_cluster
from gpu_equity.kernels.specs import F32
from gpu_equity_client.api import Api
from gpu_equity_client.buckets.distances import FEATURE_OF, points_of
from gpu_equity_client.indexing import HandIndexer

Arrays: TypeAlias = dict[str, Rows]

T = TypeVar("T")
_THREADS = 3  # so that one part's NumPy overlaps the others' kernels or requests


class Part(Protocol):
    """Work that gives some named arrays."""

    def compute(self, api: Api, engine: Engine | None = None) -> Arrays:
        """``engine`` runs the kernels of the distances. By default ``api`` is that engine."""


@dataclass(frozen=True)
class Describer:
    """Turns a street's deals into the rows that are clustered."""

    hole: int
    distance: str
    options: dict[str, Any]

    def describe(self, api: Api, cards: Cards, first: int, known: Rows | None) -> tuple[Rows, Rows]:
        """The deals' rows, unless those are ``known``, and their EHS."""
        options = self.options.copy()
        options.update(names=[*options["names"], "ehs"], dtype="float32")
        found = api.features(
            cards[:, : self.hole], cards[:, self.hole :], first_row=first, **options
        )
        if known is None:
            known = points_of(getattr(found, FEATURE_OF[self.distance]), self.distance)
        return known, cast("Rows", found.ehs)


@dataclass(frozen=True)
class SamplePart:
    """Some of the deals that the centroids are fitted on."""

    describer: Describer
    first: int
    cards: Cards
    known: Rows | None

    def compute(self, api: Api, engine: Engine | None = None) -> Arrays:
        rows, ehs = self.describer.describe(api, self.cards, self.first, self.known)
        return {"rows": rows, "ehs": ehs}


@dataclass(frozen=True)
class TablePart:
    """Consecutive classes, which are given their nearest centroids."""

    describer: Describer
    indexer: HandIndexer
    classes: slice
    known: Rows | None
    space: Space
    centroids: F32

    def compute(self, api: Api, engine: Engine | None = None) -> Arrays:
        indices = np.arange(self.classes.start, self.classes.stop, dtype=np.uint64)
        rows, ehs = self.describer.describe(api, self.indexer.unindex(indices), 0, self.known)
        assigned = self.space.nearest(engine or cast("Engine", api), rows, self.centroids)
        weights, count = self.indexer.multiplicity(indices).astype(np.float64), len(self.centroids)
        labels = assigned.labels.astype(np.min_scalar_type(count - 1))
        return {"labels": labels, "sums": tally(self.space, assigned, ehs, weights, count)}


@dataclass(frozen=True)
class Workers:
    """Where a build runs."""

    on: Executor
    engine: Engine
    """In this process. It fits the centroids and, unless ``on`` is a cluster, assigns the rows."""

    def count(self) -> int:
        """How many engines compute features."""
        return max(self.on.workers(), 1) if is_cluster(self.on) else 1

    def call(self, task: Callable[[Api], T]) -> T:
        """Run a task with one of those engines."""
        return self.on.call(task) if is_cluster(self.on) else task(cast("Api", self.on))

    def map(self, parts: Iterable[tuple[T, Part]]) -> Iterator[tuple[T, Arrays]]:
        """Compute labelled parts, a few at a time. They may finish in any order."""
        if is_cluster(self.on):
            yield from self.on.map((label, part.compute) for label, part in parts)
            return
        running: list[tuple[T, Future[Arrays]]] = []
        with ThreadPoolExecutor(_THREADS) as pool:
            for label, part in parts:
                running.append(
                    (label, pool.submit(part.compute, cast("Api", self.on), self.engine))
                )
                if len(running) == _THREADS:
                    label, oldest = running.pop(0)
                    yield label, oldest.result()
            yield from ((label, future.result()) for label, future in running)

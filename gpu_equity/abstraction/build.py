"""``build_buckets``: starts or resumes a folder, and runs its streets in turn."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import partial
from typing import NamedTuple

from gpu_equity.abstraction.options import (
    requested_manifest,
    require_same_build,
    require_same_sampler,
)
from gpu_equity.abstraction.parts import Workers
from gpu_equity.abstraction.store import BucketStore
from gpu_equity.abstraction.street import ASSIGNING, StreetBuild
from gpu_equity.engine.engine import Engine
from gpu_equity.games import get_game
from gpu_equity.jobs.estimate import Estimate
from gpu_equity.jobs.executors import On, open_executor
from gpu_equity_client.buckets import Buckets
from gpu_equity_client.buckets.distances import POTENTIAL
from gpu_equity_client.buckets.manifest import Manifest
from gpu_equity_client.inputs import as_seed
from gpu_equity_client.paths import local_path


class BucketProgress(NamedTuple):
    """A running build's progress."""

    fraction: float
    """Of this run's expected time, from 0 to 1."""
    street: str
    stage: str
    """``sampling``, ``fitting`` or ``assigning``."""


@dataclass(frozen=True)
class StreetSummary:
    """A finished street. The figures are those of its report, which docs/buckets.md describes."""

    buckets: int
    distance: str
    mean_distance: float
    ehs_slices_distance: float
    ehs_explained: float


@dataclass(frozen=True)
class BucketSummary:
    """A finished folder."""

    folder: str
    game: str
    seed: int
    streets: dict[str, StreetSummary]


def build_buckets(
    folder: str | os.PathLike[str],
    *,
    preflop: int | None = None,
    flop: int | None = None,
    turn: int | None = None,
    river: int | None = None,
    on: On = None,
    game: str = "holdem",
    potential_aware: bool = False,
    bins: int = 50,
    clusters: Sequence[str] | None = None,
    samples: int | None = None,
    trials: int | None = None,
    seed: int | None = None,
    progress: Callable[[BucketProgress], None] | None = None,
    estimate: Callable[[Estimate], None] | None = None,
    check_space: bool = True,
) -> BucketSummary:
    """Cluster the hands of some streets into buckets, or finish or repair an earlier run's folder.

    Args:
        folder: A local folder, which ``gpu_equity_client.buckets.Buckets`` can then read.
        preflop, flop, turn, river: The number of buckets, up to 65,536. Only the streets that are
            given are built.
        on: An ``Engine``, a ``Client``, a ``Cluster``, or Dask's own client or cluster.
            Default: a new engine.
        game: The game's name. Omaha gets centroids but no tables.
        potential_aware: Cluster the flop by its histogram over the turn's buckets.
        bins: The number of bins in a histogram of equity.
        clusters: The opposing ranges of the river's OCHS, as texts that treat all suits alike.
            Default: the usual eight in Hold'em, and otherwise eighths of the order of hands.
        samples: The deals per street that centroids are fitted on. Default: by the buckets.
        trials: Runouts per row, in Omaha. Default: 256.
        seed: Default: the folder's, or a random one.
        progress: Called with a ``BucketProgress`` as the work advances.
        estimate: Called once before any work, with the rows, disk space and time that are left.
            It may raise to stop the build.
        check_space: Whether to refuse a build that the disk seems too small for.

    Returns:
        The ``BucketSummary``.

    Raises:
        InvalidInputError: An option is invalid, or the folder is in use or holds something other
            than these buckets.
        LimitError: The disk cannot hold the result, or an option is past its limit.
        EquityError: The engine, server or cluster failed. Finished parts are kept.
    """
    path, counts = (
        local_path(folder),
        {"preflop": preflop, "flop": flop, "turn": turn, "river": river},
    )

    def announce(left: Estimate) -> None:
        if estimate:
            estimate(left)
        if check_space:
            left.require_space(path)

    with ExitStack() as stack:
        on = stack.enter_context(open_executor(on))
        engine = on if isinstance(on, Engine) else stack.enter_context(Engine())
        asked = requested_manifest(
            engine,
            get_game(game),
            counts,
            potential_aware=potential_aware,
            bins=bins,
            clusters=clusters,
            samples=samples,
            trials=trials,
        )
        workers, store = Workers(on, engine), stack.enter_context(BucketStore(path))
        stored, info = store.manifest(), workers.on.info()
        asked.seed = as_seed(stored.seed if stored and seed is None else seed)
        asked.sampler = "numpy" if info.backend == "numpy" else "kernels"
        asked.sampler_version = info.sampler_version
        if stored:
            require_same_build(stored, asked, path)
        manifest = stored or asked
        if names := _unfinished(manifest, store):
            require_same_sampler(manifest, asked, path)
            builds = [StreetBuild(name, manifest, store, workers) for name in names]
            _run(builds, manifest, store, progress, announce)
        else:
            announce(Estimate())
        store.discard()
        if not manifest.complete:
            manifest.complete = True
            store.write_manifest(manifest)
    return _summary(str(path), manifest)


def _unfinished(manifest: Manifest, store: BucketStore) -> list[str]:
    """The streets whose files are missing or damaged, with a potential-aware flop last."""
    names = [name for name in manifest.streets if manifest.fault(store.folder, name)]
    return sorted(names, key=lambda name: manifest.streets[name].distance == POTENTIAL)


def _run(
    builds: list[StreetBuild],
    manifest: Manifest,
    store: BucketStore,
    progress: Callable[[BucketProgress], None] | None,
    announce: Callable[[Estimate], None],
) -> None:
    stages = {(x.name, stage): left for x in builds for stage, left in x.estimates().items()}
    total, starts = Estimate(), {}
    for key, left in stages.items():
        starts[key], total = total.seconds, total + left
    announce(total)

    def report(street: str, stage: str, share: float) -> None:
        if progress:
            seconds = starts[street, stage] + share * stages[street, stage].seconds
            progress(BucketProgress(seconds / total.seconds if total.seconds else 1, street, stage))

    manifest.complete = False
    store.write_manifest(manifest)
    for build in builds:
        manifest.sha256 |= build.run(partial(report, build.name))
        store.write_manifest(manifest)
        store.discard(build.name)
        report(build.name, ASSIGNING, 1)


def _summary(folder: str, manifest: Manifest) -> BucketSummary:
    built, streets = Buckets(folder, verify=False), {}
    for name, street in manifest.streets.items():
        known = built.report(name)
        known.update(buckets=street.buckets, distance=street.distance)
        streets[name] = StreetSummary(**{x.name: known[x.name] for x in fields(StreetSummary)})
    return BucketSummary(folder, manifest.game, manifest.seed, streets)

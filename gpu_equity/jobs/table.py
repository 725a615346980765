"""``gpu-equity table``: the features of every suit-distinct hand and board of a street."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpu_equity.engine.engine import Engine
from gpu_equity.engine.rows.sampled_features import DEFAULT_RUNOUTS
from gpu_equity.games import Game, get_game
from gpu_equity.jobs.classes import classes_of, require_suit_blind
from gpu_equity.jobs.estimate import Estimate
from gpu_equity.jobs.executors import Executor, On
from gpu_equity.jobs.manifest import Manifest, recorded
from gpu_equity.jobs.parts import part_rows_for
from gpu_equity.jobs.runner import Job, JobProgress, Summary, run_job
from gpu_equity.jobs.store import Store, job_folder, stored_manifest
from gpu_equity.jobs.table_cost import remaining_cost
from gpu_equity.jobs.table_part import TablePart
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.results import FEATURES

STREETS = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}
PART_ROWS, OMAHA_PART_ROWS = 65_536, 16_384

_log = logging.getLogger(__name__)


def run_table(
    street: str,
    folder: str | Path,
    *,
    on: On = None,
    game: str = "holdem",
    names: Sequence[str] | None = None,
    bins: int = 50,
    clusters: Sequence[str] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    part_rows: int | None = None,
    progress: Callable[[JobProgress], None] | None = None,
    estimate: Callable[[Estimate], None] | None = None,
    check_space: bool = True,
) -> Summary:
    """Write the features of every suit-distinct hand and board, or finish an earlier run's job.

    Args:
        street: ``preflop``, ``flop``, ``turn`` or ``river``.
        folder: Receives the Parquet parts and the manifest. docs/jobs.md lists the columns.
        on: An ``Engine``, a ``Client``, a ``Cluster``, or Dask's own client or cluster.
            Default: a new engine.
        game: The game's name.
        names: The features to compute, as in ``Engine.features``. Default: all.
        bins: The number of bins in the histogram.
        clusters: The opposing ranges of ``ochs``, as texts. Each must treat all suits alike.
        trials: Runouts per row, in Omaha. Default: 1,024. Two-card games are exact.
        seed: Default: the stored job's, or a random one.
        part_rows: Rows per part. Default: the stored job's, or 65,536 (up to 16,384 in Omaha).
        progress: Called with a ``JobProgress`` as rows finish.
        estimate: Called with an ``Estimate`` of the work that is left, before any of it starts.
            It may raise, to cancel the job. Default: log a warning if the job is long.
        check_space: Whether to refuse a job that the disk is not expected to hold.

    Returns:
        The job's ``Summary``.

    Raises:
        InvalidInputError: An option is invalid, or the folder is in use or holds something other
            than this job.
        LimitError: The disk has too little free space for the parts that are left.
        EquityError: The engine, server or cluster failed. Finished parts are kept.
    """
    folder = job_folder(folder)
    rules, street = get_game(game), str(street).lower().replace("-", "")
    if street not in STREETS:
        raise InvalidInputError(f"the street must be one of {', '.join(STREETS)}, not {street!r}")
    options = _checked(rules, names, bins, clusters, trials)
    count = len(classes_of(rules, STREETS[street]))
    # A folder that was begun without the column is finished without it, so it has one schema.
    indexed = (begun := stored_manifest(folder)) is None or "index" in begun.options
    whole = TablePart(rules, STREETS[street], 0, count, 1.0, options, 0, indexed)

    def parts(seed: int, part_rows: int) -> Iterator[TablePart]:
        for first in range(0, count, part_rows):
            rows = min(part_rows, count - first)
            yield replace(whole, first=first, rows=rows, share=rows / count, seed=seed)

    def before_start(on: Executor, store: Store, manifest: Manifest) -> None:
        cost = remaining_cost(whole, on, store, manifest.part_rows)
        if estimate:
            estimate(cost)
        elif cost.long:
            _log.warning("the %s %s table has to compute %s", rules.name, street, cost)
        if check_space:
            cost.require_space(store.folder)

    stored = {"street": street, "game": rules.name, **options}
    stored["clusters"] = options["clusters"] and list(map(recorded, options["clusters"]))
    if indexed:
        stored["index"] = True
    default_rows = PART_ROWS
    if rules.omaha:
        default_rows = part_rows_for(OMAHA_PART_ROWS, options["trials"], DEFAULT_RUNOUTS)
    job = Job(
        "table", stored, {}, not rules.omaha, seed, part_rows, default_rows, parts, before_start
    )
    return run_job(job, folder, on, progress)


def _checked(
    game: Game,
    names: Sequence[str] | None,
    bins: int,
    clusters: Sequence[str] | None,
    trials: int | None,
) -> dict[str, Any]:
    """Normalise the options of ``features``, which a call with no rows checks."""
    with Engine("numpy") as engine:
        nothing = np.zeros((0, game.hole), np.uint8)
        empty = engine.features(
            nothing, game=game.name, bins=bins, names=names, clusters=clusters, trials=trials
        )
        require_suit_blind(engine, game, clusters or ())
    runouts = DEFAULT_RUNOUTS if trials is None else as_integer(trials, "trials", 1)
    return {
        "names": [name for name in FEATURES if getattr(empty, name) is not None],
        "bins": as_integer(bins, "bins", 1),
        "clusters": None if clusters is None else list(clusters),
        "trials": runouts if game.omaha else None,
    }

"""``gpu-equity buckets``."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import Connection, Scheduler
from gpu_equity.cli.cost import CostOptions
from gpu_equity.cli.files import text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import option
from gpu_equity.cli.output import print_json, print_line
from gpu_equity.cli.tables import Column, Table, shares

if TYPE_CHECKING:
    from gpu_equity.abstraction import BucketProgress, BucketSummary


def buckets(
    folder: Annotated[
        str, typer.Argument(metavar="FOLDER", help="For the tables. An unfinished one resumes.")
    ],
    *,
    preflop: Annotated[
        int | None, option("--preflop", "Buckets before the flop. Default: lossless.", "COUNT")
    ] = None,
    flop: Annotated[int | None, option("--flop", "Buckets on the flop.", "COUNT")] = None,
    turn: Annotated[int | None, option("--turn", "Buckets on the turn.", "COUNT")] = None,
    river: Annotated[int | None, option("--river", "Buckets on the river.", "COUNT")] = None,
    game: options.GameName = "holdem",
    potential_aware: Annotated[
        bool, option("--potential-aware", "Cluster the flop by the turn's buckets.", panel="Method")
    ] = False,
    bins: Annotated[int, option("--bins", "Bins of the histograms.", "N", "Method")] = 50,
    cluster: Annotated[
        list[str] | None,
        option("--cluster", "An opposing range on the river. Repeatable.", "RANGE", "Method"),
    ] = None,
    samples: Annotated[
        int | None, option("--samples", "Deals per street to fit centroids on.", "COUNT", "Method")
    ] = None,
    trials: Annotated[
        int | None,
        option("--trials", "Runouts per row, in Omaha. Default: 256.", "COUNT", "Method"),
    ] = None,
    seed: options.Seed = None,
    quiet: Annotated[bool, option("--quiet", "Show no progress.")] = False,
    as_json: options.Json = False,
    scheduler: Scheduler = None,
    cost: CostOptions,
    connection: Connection,
) -> None:
    """Cluster every hand and board of some streets into buckets: a card abstraction."""
    from gpu_equity.abstraction import build_buckets

    meter = Meter(log=True, quiet=quiet)

    def on_progress(progress: BucketProgress) -> None:
        meter.update(progress.fraction, f"{progress.stage} the {progress.street}")

    with connection.for_job(scheduler) as on, meter.resumable():
        done = build_buckets(
            folder,
            preflop=preflop,
            flop=flop,
            turn=turn,
            river=river,
            on=on,
            game=game,
            potential_aware=potential_aware,
            bins=bins,
            clusters=list(map(text_of, cluster)) if cluster else None,
            samples=samples,
            trials=trials,
            seed=seed,
            progress=on_progress,
            estimate=partial(cost.announce, folder, as_json),
            check_space=not cost.skip_space_check,
        )
    print_json(done) if as_json else _print_summary(done)


def _print_summary(done: BucketSummary) -> None:
    streets = done.streets.values()
    print_line(f"{done.folder}: {done.game}, seed {done.seed}")
    columns = [
        Column("Street", list(done.streets)),
        Column("Buckets", [each.buckets for each in streets], ","),
        Column("Distance", [each.distance for each in streets]),
        Column("Mean", [each.mean_distance for each in streets], ".4f"),
        Column("With EHS slices", [each.ehs_slices_distance for each in streets], ".4f"),
        shares("EHS explained", [each.ehs_explained for each in streets]),
    ]
    Table("streets", columns).print()

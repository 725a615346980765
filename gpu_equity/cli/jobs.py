"""``gpu-equity batch`` and ``gpu-equity table``."""

from __future__ import annotations

from collections.abc import Callable
from csv import reader
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import Connection, Scheduler
from gpu_equity.cli.cost import CostOptions
from gpu_equity.cli.files import ordering_of, text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import flag, option
from gpu_equity.cli.output import plural, print_json, print_line, print_notice, warn
from gpu_equity_client.results import EquityWarning

if TYPE_CHECKING:
    from gpu_equity.jobs import BadRow, JobProgress, Summary

_MAX_REPORTED = 20

Folder = Annotated[
    str, typer.Argument(metavar="FOLDER", help="For the Parquet parts. An existing job resumes.")
]


@dataclass
class JobOptions:
    """The flags that ``batch`` and ``table`` share."""

    seed: options.Seed = None
    part_rows: int | None = flag("Rows per part.", "COUNT")
    quiet: bool = flag("Show no progress.")
    as_json: options.Json = False
    scheduler: Scheduler = None

    def run(self, job: Callable[..., Summary], connection: Connection, **given: Any) -> Summary:
        """Run a job where the flags say, and print its summary."""
        meter = Meter(log=True, quiet=self.quiet)

        def on_progress(progress: JobProgress) -> None:
            meter.update(progress.fraction, plural(progress.rows, "row"), skipped=progress.skipped)

        with connection.for_job(self.scheduler) as on, meter.resumable():
            done = job(
                on=on, seed=self.seed, part_rows=self.part_rows, progress=on_progress, **given
            )
        print_json(done) if self.as_json else _print_summary(done)
        return done


def _print_summary(done: Summary) -> None:
    resumed = f" ({done.resumed_parts:,} from an earlier run)" if done.resumed_parts else ""
    parts = plural(done.parts, "part")
    seed = "" if done.seed is None else f", seed {done.seed}"
    print_line(f"{done.folder}: {plural(done.rows, 'row')} in {parts}{resumed}{seed}")
    if done.bad_rows:
        print_line(f"{plural(done.bad_rows, 'bad row')}: see the columns line and error", "yellow")


def batch(
    source: Annotated[
        str,
        typer.Argument(metavar="FILE", help="CSV, JSON Lines or Parquet, or a folder of Parquet."),
    ],
    folder: Folder,
    *,
    game: options.GameName = "holdem",
    keep: Annotated[
        list[str] | None,
        option("--keep", "Copy this column to the output, with its type. Repeatable.", "COLUMN"),
    ] = None,
    csv: Annotated[
        str | None, option("--csv", "Also write one flat file, for spreadsheets.", "PATH")
    ] = None,
    strict: Annotated[
        bool, option("--strict", "Exit with 2 if any row is bad or seems shifted.")
    ] = False,
    exact: options.Exact = False,
    sample: options.Sample = False,
    trials: Annotated[
        int | None,
        option("--trials", "Trials per sampled row. Default: 10,000.", "COUNT", "Method"),
    ] = None,
    syntax: options.Syntax = "auto",
    ordering: options.Ordering = None,
    job_options: JobOptions,
    connection: Connection,
) -> None:
    """Compute the equities of a file of situations, and write them as Parquet."""
    from gpu_equity.jobs import run_batch
    from gpu_equity.jobs.input.shifts import SHIFT_CODES

    reported = 0

    def report(row: BadRow) -> None:
        nonlocal reported
        reported += 1
        if reported <= _MAX_REPORTED:
            print_notice("bad row", f"{source}, line {row.line}: {row.error}")
        elif reported == _MAX_REPORTED + 1:
            print_notice("note", "further bad rows are listed only in the output", "cyan")

    printed: list[EquityWarning] = []

    def print_warning(warning: EquityWarning) -> None:
        printed.append(warning)
        warn([warning])

    done = job_options.run(
        run_batch,
        connection,
        source=source,
        keep=[name for names in reader(keep or (), skipinitialspace=True) for name in names],
        csv=csv,
        folder=folder,
        game=game,
        syntax=syntax,
        ordering=ordering_of(ordering),
        method=options.method_of(exact, sample),
        trials=trials,
        bad_row=report,
        warning=print_warning,
    )
    warn(warning for warning in done.warnings if warning not in printed)
    shifted = any(warning.code in SHIFT_CODES for warning in done.warnings)
    if done.bad_rows == done.rows or (strict and (done.bad_rows or shifted)):
        raise typer.Exit(2)


def table(
    street: Annotated[str, typer.Argument(metavar="STREET", help="preflop, flop, turn or river.")],
    folder: Folder,
    *,
    game: options.GameName = "holdem",
    features: Annotated[
        list[str] | None,
        option(
            "--features",
            "Some of strength, ehs, ehs2, ppot, npot, histogram and ochs. Default: all.",
            "NAMES",
        ),
    ] = None,
    bins: Annotated[int, option("--bins", "Bins of the histogram.", "N")] = 50,
    cluster: Annotated[
        list[str] | None,
        option(
            "--cluster", "An ochs cluster. Repeatable. Default: the usual 8 in holdem.", "RANGE"
        ),
    ] = None,
    trials: Annotated[
        int | None,
        option("--trials", "Runouts per row, in Omaha. Default: 1,024.", "COUNT", "Method"),
    ] = None,
    cost: CostOptions,
    job_options: JobOptions,
    connection: Connection,
) -> None:
    """Write the features of every suit-distinct hand and board of a street as Parquet."""
    from gpu_equity.jobs import run_table

    done = job_options.run(
        run_table,
        connection,
        street=street,
        folder=folder,
        game=game,
        names=options.split_list(features) if features else None,
        bins=bins,
        clusters=list(map(text_of, cluster)) if cluster else None,
        trials=trials,
        estimate=partial(cost.announce, folder, job_options.as_json),
        check_space=not cost.skip_space_check,
    )
    warn(done.warnings)

"""``gpu-equity batch``: the equities of a file of situations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_equity.engine.engine import Engine
from gpu_equity.engine.rows.same_shape import DEFAULT_TRIALS
from gpu_equity.games import get_game
from gpu_equity.jobs.batch_columns import checked_keep
from gpu_equity.jobs.batch_part import BatchPart
from gpu_equity.jobs.executors import On
from gpu_equity.jobs.flat_file import csv_path, write_csv
from gpu_equity.jobs.input.batch_file import BatchFile
from gpu_equity.jobs.input.cells import counted, items_of
from gpu_equity.jobs.manifest import recorded
from gpu_equity.jobs.parts import part_rows_for
from gpu_equity.jobs.runner import BadRow, Job, JobProgress, Summary, run_job
from gpu_equity.jobs.store import job_folder, stored_manifest
from gpu_equity.ranges import SYNTAXES
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.paths import local_path
from gpu_equity_client.results import EquityWarning

PART_ROWS = 16_384
_PART_CHARACTERS = 1 << 25
"""A part also ends once its texts are this long. Stored jobs depend on this number."""


def run_batch(
    source: str | Path,
    folder: str | Path,
    *,
    on: On = None,
    keep: str | Sequence[str] | None = None,
    csv: str | Path | None = None,
    game: str = "holdem",
    syntax: str = "auto",
    ordering: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    part_rows: int | None = None,
    progress: Callable[[JobProgress], None] | None = None,
    bad_row: Callable[[BadRow], None] | None = None,
    warning: Callable[[EquityWarning], None] | None = None,
    doubt: Callable[[EquityWarning], None] | None = None,
) -> Summary:
    """Compute the equities of every row of a file, or finish an earlier run's job.

    Args:
        source: A CSV, JSON Lines or Parquet file, or a folder of Parquet shards. docs/jobs.md lists
            its columns and the output's.
        folder: Receives the Parquet parts and the manifest.
        on: An ``Engine``, a ``Client``, a ``Cluster``, or Dask's own client or cluster.
            Default: a new engine.
        keep: The input's columns to copy to the output, with their types.
        csv: Also write the finished job as one flat CSV file, for spreadsheets.
        game: The game of rows that name none.
        syntax: The range syntax of rows that name none.
        ordering: The hand ranking behind percentages: its name, or the text of its file.
        method: ``auto``, ``exact`` or ``sample``.
        trials: Trials per sampled row. Default: 10,000.
        seed: Default: the stored job's, or a random one.
        part_rows: Rows per part. Default: the stored job's, or up to 16,384.
        progress: Called with a ``JobProgress`` as rows finish.
        bad_row: Called for each row that has an error, in this run or an earlier one.
        warning: Called for each warning about the file, before the rows concerned are computed.
        doubt: The former name of ``warning``.

    Returns:
        The job's ``Summary``, with all the warnings. Bad rows are counted there, not raised.

    Raises:
        InvalidInputError: An option is invalid, a path is a URL, the input is unreadable or changes
            during the run, or the folder is in use or holds something other than this job.
        OSError: A file could not be written. Its ``filename`` says which.
        EquityError: The engine, server or cluster failed. Finished parts are kept.
    """
    source = local_path(source, "the input")
    folder = job_folder(folder, ", and add --csv PATH for a flat file")
    if source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
        raise InvalidInputError(f"the output {folder} must be outside the input folder {source}")
    flat, keep = None if csv is None else csv_path(csv, source, folder), checked_keep(keep)
    warning = warning or doubt
    trials = DEFAULT_TRIALS if trials is None else as_integer(trials, "trials", 1)
    options: dict[str, Any] = {
        "game": get_game(game).name,
        "syntax": syntax,
        "method": method,
        "trials": trials,
    }
    _check(options, ordering)
    file, begun = BatchFile(source, keep), stored_manifest(folder)
    # A folder that was begun without stakes is finished without them, so it has one schema.
    stakes = "stakes" in begun.options if begun else file.has_stakes()

    def parts(seed: int, part_rows: int) -> Iterator[BatchPart]:
        first = last_line = reported = 0
        for rows in _split_into_parts(file.tables(stakes), part_rows):
            for each in file.warnings.found[reported:]:
                reported += 1
                if warning:
                    warning(each)
            line = rows["line"][-1].as_py()
            share = (line - last_line) / file.lines
            yield BatchPart(first, rows, share, dict(options, ordering=ordering, seed=seed))
            first, last_line = first + len(rows), line
        if not first:
            raise InvalidInputError(f"{source} has no rows")

    def report(row: BadRow) -> None:
        if bad_row:
            place = file.place_of(row.line)
            bad_row(row._replace(error=f"{row.error} ({place})") if place else row)

    stored, exact = options | {"ordering": recorded(ordering)}, method == "exact"
    stored |= {name: value for name, value in (("keep", keep), ("stakes", stakes)) if value}
    default_rows = part_rows_for(PART_ROWS, trials, DEFAULT_TRIALS)
    job = Job("batch", stored, file.fingerprint, exact, seed, part_rows, default_rows, parts)
    summary = run_job(job, folder, on, progress, report)
    summary.warnings[:0] = file.warnings.found
    if flat:
        summary.warnings += write_csv(folder, flat)
    return summary


def _check(options: dict[str, Any], ordering: str | None) -> None:
    """Check the options first, so that a bad one fails the job instead of each row."""
    for name, choices in (("syntax", ("auto", *SYNTAXES)), ("method", ("auto", "exact", "sample"))):
        if options[name] not in choices:
            listing = ", ".join(dict.fromkeys(choices))
            raise InvalidInputError(f"{name} must be one of {listing}, not {options[name]!r}")
    if ordering is not None:
        if not isinstance(ordering, str):
            raise InvalidInputError("ordering must be an ordering's name, or the text of its file")
        with Engine("numpy") as engine:
            engine.expand("1%", game=options["game"], ordering=ordering)


def _split_into_parts(tables: Iterator[pa.Table], most: int) -> Iterator[pa.RecordBatch]:
    waiting: list[pa.Table] = []
    rows = size = 0
    for table in chain(tables, [None]):
        if table is not None:
            waiting.append(table)
            rows, size = rows + len(table), size + table.nbytes
        while rows >= most or size >= _PART_CHARACTERS or (table is None and rows):
            joined = pa.concat_tables(waiting)
            end = _part_end(joined[:most])
            if end is None and rows < most and table is not None:
                size = 0  # bytes outnumber characters, so look again after as many more
                break
            part, waiting = joined[: end or most], [joined[end or most :]]
            # Copied, so that a worker is not sent the buffers of other parts.
            yield pa.record_batch([pa.concat_arrays(x.chunks) for x in part.columns], part.schema)
            rows, size = len(waiting[0]), waiting[0].nbytes


def _part_end(rows: pa.Table) -> int | None:
    """The number of rows after which their texts are too long for one part, if they ever are."""
    if rows.nbytes < _PART_CHARACTERS:
        return None
    cells, offsets = items_of(rows["ranges"].combine_chunks())
    ids, boards, dead, seats = (
        pc.utf8_length(texts).fill_null(0).to_numpy().astype(np.int64)
        for texts in (rows["id"], rows["board"], rows["dead"], cells)
    )
    texts = np.diff(np.append(0, np.cumsum(seats))[offsets]) + boards + dead
    # In stored jobs, a row with an absent seat was a bad row and only its id counted. Such rows
    # have a larger allowance of their own, so that those jobs' parts end where they did.
    absent = counted(seats == 0, offsets) > 0
    full = np.cumsum(ids + texts * ~absent) >= _PART_CHARACTERS
    full |= np.cumsum(texts * absent) >= 8 * _PART_CHARACTERS
    return int(full.argmax()) + 1 if full.any() else None

"""Estimates a ``table`` job, by computing and encoding a few short runs of its own rows."""

from __future__ import annotations

import io
import time
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple, cast

import pyarrow as pa

from gpu_equity.jobs.classes import classes_of
from gpu_equity.jobs.estimate import LONG_SECONDS, Estimate, seconds_per_row
from gpu_equity.jobs.executors import Executor, is_cluster
from gpu_equity.jobs.part_files import write_parquet
from gpu_equity.jobs.parts import Api
from gpu_equity.jobs.store import Store
from gpu_equity.jobs.table_part import TablePart

_PLACES = 0.53, 0.29, 0.91, 0.11, 0.71
"""Where the runs lie in the table. Boards differ in cost, and in how well their rows compress."""

_MOST_SECONDS = 2.0
_MOST_TRIALS = 4096  # more are not run, but taken to cost in proportion
_BOARD_ROWS = 1024  # in two-card games, fewer rows of a board cost as much as all of them


class _Rates(NamedTuple):
    compute_seconds: float
    write_seconds: float
    bytes: float
    """These three are per row."""
    part_bytes: float
    """What each file takes besides its rows."""


def remaining_cost(table: TablePart, on: Executor, store: Store, part_rows: int) -> Estimate:
    """Estimate the parts that ``store`` lacks. ``table`` is all the job's rows, as one part."""
    rows, parts = table.rows, -(-table.rows // part_rows)
    for number in store.part_numbers():
        size = min(part_rows, table.rows - number * part_rows)
        if size > 0 and store.read_part(number, size, []) is not None:
            rows, parts = rows - size, parts - 1
    if not rows:
        return Estimate()

    probe = partial(_probe, table, min(part_rows, rows), rows)
    if is_cluster(on):  # the workers compute while this process writes
        rates, workers = on.call(probe), min(max(on.workers(), 1), parts)
        seconds = max(rates.compute_seconds / workers, rates.write_seconds)
    else:
        rates = probe(cast("Api", on))
        seconds = rates.compute_seconds + rates.write_seconds
    return Estimate(rows, round(rows * rates.bytes + parts * rates.part_bytes), rows * seconds)


def _probe(table: TablePart, part_rows: int, rows_left: int, api: Api) -> _Rates:
    """Measure one run of rows and, if the job seems long, runs from other places too."""
    began, trials = time.perf_counter(), table.options["trials"]
    scale = max(trials / _MOST_TRIALS, 1) if trials else 1
    if scale > 1:
        table = replace(table, options=table.options | {"trials": _MOST_TRIALS})
    data = pa.table({})

    def compute(place: float, rows: int) -> None:
        nonlocal data
        data = replace(table, first=first_row(place), rows=rows).compute(api)[0]

    def first_row(place: float) -> int:
        return int(place * (table.rows - part_rows))

    least = 2 if table.game.omaha else _BOARD_ROWS
    seconds = seconds_per_row(partial(compute, _PLACES[0]), part_rows, least)
    found = [_rates(data, seconds * scale)]
    for place in _PLACES[1:] if rows_left * seconds * scale > LONG_SECONDS / 2 else ():
        if time.perf_counter() - began > _MOST_SECONDS:
            break
        # An Omaha board's hands are listed once for many parts, so leave that out of the time.
        classes_of(table.game, table.board_size).rows(first_row(place), first_row(place) + 1)
        start = time.perf_counter()
        compute(place, data.num_rows)
        found.append(_rates(data, (time.perf_counter() - start) / data.num_rows * scale))
    return _Rates(*map(fmean, zip(*found, strict=True)))


def _rates(data: pa.Table, compute_seconds: float) -> _Rates:
    one, began = _encoded_bytes(data.slice(0, 1)), time.perf_counter()
    per_row = (_encoded_bytes(data) - one) / max(data.num_rows - 1, 1)
    return _Rates(compute_seconds, (time.perf_counter() - began) / data.num_rows, per_row, one)


def _encoded_bytes(data: pa.Table) -> int:
    write_parquet(data, file := io.BytesIO())
    return file.tell()

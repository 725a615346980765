"""``gpu-equity query``."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import Connection, Scheduler
from gpu_equity.cli.files import ordering_of, text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import option
from gpu_equity.cli.output import (
    bars,
    decimals_for,
    percents,
    plural,
    print_columns,
    print_json,
    print_line,
    warn,
)
from gpu_equity_client.results import QueryColumn, QueryResult


def query(
    text: Annotated[str, typer.Argument(metavar="QUERY", help="PQL, or file:PATH.")],
    *,
    as_json: options.Json = False,
    timeout: options.Timeout = None,
    exact: options.Exact = False,
    sample: options.Sample = False,
    trials: Annotated[
        int | None, option("--trials", "Stop after this many deals pass WHERE.", "COUNT", "Method")
    ] = None,
    stderr: options.Stderr = None,
    seed: options.Seed = None,
    ordering: options.Ordering = None,
    connection: Connection,
    scheduler: Scheduler = None,
) -> None:
    """Answer a question about a simulation, written in PQL."""
    script, order = text_of(text), ordering_of(ordering)
    with connection.open(scheduler) as api, Meter() as meter:
        result = api.query(
            script,
            method=options.method_of(exact, sample),
            trials=trials,
            target_stderr=stderr,
            seed=seed,
            ordering=order,
            progress=lambda now: meter.update(now.fraction, plural(now.trials, "trial")),
            timeout=timeout,
        )
    print_json(result) if as_json else _print_result(result)
    warn(result.warnings)


def _print_result(result: QueryResult) -> None:
    for number, group in groupby(result.columns, lambda column: column.query):
        columns = list(group)
        single = [column for column in columns if column.kind != "histogram"]
        tables = [single] * bool(single) + [[x] for x in columns if x.kind == "histogram"]
        for place, table in enumerate(tables):
            if number or place:
                print_line()
            _print_values(table) if table is single else _print_histogram(table[0])
        first = columns[0]
        how = f"Sampled: {plural(first.trials, 'trial')}, seed {result.seed}"
        how = f"Exact, over {plural(first.trials, 'deal')}" if first.exact else how
        passed = f" {100 * first.accepted:.3g}% of deals pass WHERE." if first.accepted < 1 else ""
        print_line(f"{how}, on {result.backend}.{passed}", "dim")


def _print_values(columns: Sequence[QueryColumn]) -> None:
    values, errors = zip(*map(_value_and_error, columns), strict=True)
    shown = {"Selector": [column.name for column in columns], "Value": values}
    print_columns(shown if columns[0].exact else shown | {"Error": errors}, shrink="Selector")


def _value_and_error(column: QueryColumn) -> tuple[str, str]:
    if column.kind == "count":
        value, error = percents([column.value, column.stderr], decimals_for(100 * column.stderr))
        return value, error
    if column.kind == "avg":
        decimals = decimals_for(column.stderr) if column.stderr else 6
        return f"{column.value:,.{decimals}f}", f"{column.stderr:,.{decimals}f}"
    return column.value if isinstance(column.value, str) else f"{column.value:.10g}", ""


def _print_histogram(column: QueryColumn) -> None:
    decimals = decimals_for(100 * max(column.stderr.values()))
    shown = {"Value": list(column.value), "Share": percents(column.value.values(), decimals)}
    if not column.exact:
        shown["Error"] = percents(column.stderr.values(), decimals)
    print_line(column.name)
    print_columns(shown | {"": bars(list(column.value.values()))}, left=["Value", ""])

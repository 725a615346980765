"""``gpu-equity query``."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import Connection, Scheduler
from gpu_equity.cli.destinations import PlotDestinations
from gpu_equity.cli.files import ordering_of, text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import option
from gpu_equity.cli.output import (
    decimals_for,
    percents,
    plural,
    print_json,
    warn,
)
from gpu_equity.cli.tables import Chart, Column, Note, Part, Table, shares
from gpu_equity_client.results import QueryColumn, QueryResult


def query(
    text: Annotated[str, typer.Argument(metavar="QUERY", help="PQL, or file:PATH.")],
    *,
    destinations: PlotDestinations,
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
    destinations.send(_parts(result), lambda: print_json(result))
    warn(result.warnings)


def _parts(result: QueryResult) -> Iterator[Part]:
    yield _every_figure(result)
    for number, group in groupby(result.columns, lambda column: column.query):
        columns = list(group)
        single = [column for column in columns if column.kind != "histogram"]
        tables = [single] * bool(single) + [[x] for x in columns if x.kind == "histogram"]
        for place, table in enumerate(tables):
            if number or place:
                yield ""
            yield from [_values(table)] if table is single else _histogram(table[0])
        first = columns[0]
        how = f"Sampled: {plural(first.trials, 'trial')}, seed {result.seed}"
        how = f"Exact, over {plural(first.trials, 'deal')}" if first.exact else how
        passed = f" {100 * first.accepted:.3g}% of deals pass WHERE." if first.accepted < 1 else ""
        yield Note(f"{how}, on {result.backend}.{passed}")


def _every_figure(result: QueryResult) -> Table:
    """A row per selector, or per label of a histogram."""
    rows = []
    for each in result.columns:
        if each.kind == "histogram":
            figures = [(label, share, each.stderr[label]) for label, share in each.value.items()]
        else:
            figures = [(None, each.value, each.stderr)]
        rows += [(each.query, each.name, each.kind, *figure) for figure in figures]
    titles = "Query", "Selector", "Kind", "Label", "Value", "Stderr"
    return Table("results", list(map(Column, titles, zip(*rows, strict=True))), printed=False)


def _values(columns: Sequence[QueryColumn]) -> Table:
    values, errors = zip(*map(_value_and_error, columns), strict=True)
    names = Column("Selector", [column.name for column in columns], shrink=True)
    shown = Column("Value", values, "s", errors=errors, print_errors=not columns[0].exact)
    return Table("", [names, shown])


def _value_and_error(column: QueryColumn) -> tuple[str, str]:
    if column.kind == "count":
        value, error = percents([column.value, column.stderr], decimals_for(100 * column.stderr))
        return value, error
    if column.kind == "avg":
        decimals = decimals_for(column.stderr) if column.stderr else 6
        return f"{column.value:,.{decimals}f}", f"{column.stderr:,.{decimals}f}"
    return column.value if isinstance(column.value, str) else f"{column.value:.10g}", ""


def _histogram(column: QueryColumn) -> list[Part]:
    values, errors = list(column.value.values()), list(column.stderr.values())
    share = shares("Share", values, errors, print_errors=not column.exact, legend="Share")
    columns = [Column("Value", list(column.value)), share]
    return [column.name, Table("", columns, chart=Chart(column.name, "Share of deals"), bars=True)]

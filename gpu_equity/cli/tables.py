"""What a command has to show: lines and tables, which are printed, written as CSV or plotted."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TextIO, TypeAlias

import numpy as np

from gpu_equity.cli.output import (
    bars,
    decimals_for,
    hand_text,
    print_columns,
    print_line,
    printable,
)
from gpu_equity.text import spreadsheet_text

_CSV_ROWS = 1 << 14


@dataclass
class Column:
    """A column's values at full precision, and how to show them."""

    title: str
    values: Any
    """A list or an array [n], in which ``None`` is an empty cell; or cards [n, k]."""
    format: str | Callable[[Any], str] = ""
    """For printing: a format spec or a function. Without one, the column is aligned left."""
    key: str = ""
    """The heading in a CSV file. By default, the title in lower case with underscores."""
    errors: Any = None
    """The standard errors, which get a column in a CSV file and error bars in a picture."""
    print_errors: bool = False
    printed: bool = True
    shrink: bool = False
    """Whether it may be truncated to fit the terminal."""
    legend: str = ""
    """If set, the column is plotted under this name."""

    def cells(self, values: Any) -> list[Any]:
        """Some of its values or errors as Python's own types, with cards as text."""
        if not isinstance(values, np.ndarray):
            return list(values)
        return list(map(hand_text, values.tolist())) if values.ndim == 2 else values.tolist()

    def texts(self, values: Any) -> list[str]:
        """The same, formatted."""
        spec = self.format
        show = spec if callable(spec) else lambda value: format(value, spec)
        return ["" if value is None else show(value) for value in self.cells(values)]


def shares(title: str, values: Any, errors: Any = None, **more: Any) -> Column:
    """A column of fractions, printed as percentages with the decimals that its errors need."""
    decimals = decimals_for(100 * max(errors)) if more.get("print_errors") else 2
    return Column(title, values, f".{decimals}%", errors=errors, **more)


class Chart(NamedTuple):
    """How to plot a table: the columns that have a legend, in percent, against the first column."""

    title: str
    y_label: str
    x_label: str = ""
    curves: bool = False
    """Lines over a first column of fractions, instead of bars over labels."""


@dataclass
class Table:
    """Columns of equal length."""

    name: str
    """What ``--csv-table`` calls it. Empty if another table has the same figures in full."""
    columns: list[Column]
    printed: bool = True
    main: bool = False
    """Whether ``--csv`` prefers it to the tables before it."""
    chart: Chart | None = None
    bars: bool = False
    """Whether to print the last column as bars too."""
    gap: int | None = None
    """The row before which some were left out."""
    footer: Sequence[str] = field(default_factory=tuple)
    """One more row for printing."""

    def print(self) -> None:
        """Print the rows, rounded."""
        cells: list[tuple[str, list[str]]] = []
        left, shrink = [], None
        for column in (column for column in self.columns if column.printed):
            left += [len(cells)] * (not column.format)
            shrink = len(cells) if column.shrink else shrink
            cells.append((column.title, column.texts(column.values)))
            if column.print_errors:
                cells.append(("Error", column.texts(column.errors)))
        if self.bars:
            left.append(len(cells))
            cells.append(("", bars(list(self.columns[-1].values))))
        for place, (_, texts) in enumerate(cells):
            if self.gap is not None:
                texts.insert(self.gap, "" if place else "...")
            texts += self.footer[place : place + 1]
        print_columns(cells, left, shrink)

    def write_csv(self, file: TextIO) -> None:
        """Write every row. Numbers read back to the last bit, and text stays text."""
        fields: list[tuple[str, Column, Any]] = []
        for column in self.columns:
            key = column.key or column.title.lower().replace(" ", "_")
            fields.append((key, column, column.values))
            if column.errors is not None:
                fields.append((f"{key}_stderr", column, column.errors))
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_escaped(key for key, _, _ in fields))
        for at in range(0, len(self.columns[0].values), _CSV_ROWS):
            block = []
            for _, column, values in fields:
                cells = column.cells(values[at : at + _CSV_ROWS])
                block.append(cells if isinstance(values, np.ndarray) else _escaped(cells))
            writer.writerows(zip(*block, strict=True))


def _escaped(cells: Iterable[Any]) -> list[Any]:
    return [spreadsheet_text(printable(each)) if isinstance(each, str) else each for each in cells]


class Note(str):
    """A line that is printed dimly."""

    __slots__ = ()


Part: TypeAlias = str | Table | Callable[[], None]
"""A line, a table, or a function that prints something else."""


def print_part(part: Part) -> None:
    """Print one part of a command's result."""
    if isinstance(part, str):
        print_line(part, "dim" if isinstance(part, Note) else None)
    elif not isinstance(part, Table):
        part()
    elif part.printed:
        part.print()

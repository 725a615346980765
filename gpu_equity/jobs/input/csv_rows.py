"""CSV as spreadsheets save it: with any of four separators, and any text above the header."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from gpu_equity.jobs.input.lines import LONGEST_LINE, TOO_LONG, Line, Lines
from gpu_equity.jobs.input.situations import NO_SEATS, Columns, Situation
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity_client.errors import InvalidInputError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # a sheet of one column may leave its commas unquoted
_LOOK_AHEAD = 50
_LONGEST_HEADER = 1 << 16
_MAX_CELL_LINES = 1 << 16
_TRAILING_SHARE = 0.8  # a trailing separator is accepted if this share of the first rows has one
_COMMENT = re.compile(r"#(?![A-Z/0]+[?!]$|N/A$)")  # but not a spreadsheet's failed formula


class _Record(NamedTuple):
    line: int
    cells: list[str]
    error: str | None = None


def read_csv(lines: Lines, warnings: FileWarnings) -> Iterator[Situation]:
    """The non-empty rows below the header."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    columns, separator = _header(lines)
    columns.check()
    warnings.ignore(columns.ignored)
    names = list(columns.names)
    records = (each for each in _records(lines, separator) if _holds_a_row(each, names))
    first = list(islice(records, _LOOK_AHEAD))
    widest = max(len(names), _usual_width(first))
    if widest > len(names):
        warnings.drop_last_cells(separator)
    unnamed = [index for index in range(1, widest) if not "".join(names[index:]).strip()]

    for line, cells, error in chain(first, records):
        overflows = len(cells) > widest or any(
            cell.strip() for cell in cells[min(unnamed, default=widest) :]
        )
        if overflows and not error:
            error = (
                f"the row has more cells than the header; "
                f"put quotes around a range that contains {separator!r}"
            )
        if error:
            yield Situation(line, error=error)
        else:
            yield columns.read(line, cells + [""] * (len(names) - len(cells)))


def _usual_width(records: list[_Record]) -> int:
    """The number of cells, if nearly every row has that many and the last is empty; else 0.

    Some programs end every row with a separator. If only a few rows have an extra cell, an
    unquoted range has overflowed into the next cell.
    """
    widths = Counter(len(cells) for _, cells, _ in records if cells and not cells[-1].strip())
    for width, rows in widths.most_common(1):
        if rows >= max(2, _TRAILING_SHARE * len(records)):
            return width
    return 0


def _header(lines: Lines) -> tuple[Columns, str]:
    head = list(islice(lines, _LOOK_AHEAD))
    candidates = [
        (Columns(_cells(text, separator)), separator, at)
        for at, (_, text) in enumerate(head)
        if text is not None and len(text) <= _LONGEST_HEADER
        for separator in _SEPARATORS
    ]
    headers = [candidate for candidate in candidates if candidate[0].has_seats]
    if not headers:
        raise InvalidInputError(f"there is no header in the first {_LOOK_AHEAD} lines; {NO_SEATS}")
    # A title such as "Ranges" reads as a header of one column, so prefer a wider one below it.
    first = next((at for columns, _, at in headers if len(columns.used) > 1), headers[0][2])
    columns, separator, _ = max(
        (candidate for candidate in headers if candidate[2] == first),
        key=lambda candidate: (len(candidate[0].used), len(candidate[0].names)),
    )
    lines.put_back(head[first + 1 :])
    return columns, separator if len(columns.names) > 1 else _NO_SEPARATOR


def _cells(text: str, separator: str) -> list[str]:
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])


def _holds_a_row(record: _Record, names: list[str]) -> bool:
    """Whether a record is data, and not an empty row, a comment or a repeated header."""
    filled = [cell for cell in record.cells if cell.strip()]
    comment = len(filled) == 1 and _COMMENT.match(filled[0].strip())
    return bool(record.error) or (bool(filled) and not comment and record.cells != names)


def _records(lines: Lines, separator: str) -> Iterator[_Record]:
    for number, text in lines:
        if text is None:
            yield _Record(number, [], TOO_LONG)
        elif text.count('"') % 2 == 0:
            yield _Record(number, _cells(text, separator))
        elif (cells := _across_lines(text, lines, separator)) is not None:
            yield _Record(number, cells)
        else:
            yield _Record(number, [], "a quote in the row is never closed")


def _across_lines(first: str, lines: Lines, separator: str) -> list[str] | None:
    """Read a row with line breaks in a quoted cell. On failure, put the later lines back."""
    taken: list[Line] = []

    def feed() -> Iterator[str]:
        yield first
        length = 0
        for line in islice(lines, _MAX_CELL_LINES):
            taken.append(line)
            length += len(line.text or "")
            if line.text is None or length > LONGEST_LINE:
                return
            yield line.text

    try:
        return next(csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        lines.put_back(taken)
        return None

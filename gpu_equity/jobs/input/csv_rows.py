"""CSV as spreadsheets save it: with any of four separators, and any text above the header."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpu_equity.jobs.card_texts import flags
from gpu_equity.jobs.input.blocks import read_block
from gpu_equity.jobs.input.lines import LONGEST_LINE, TOO_LONG, Line, Lines, TextBlock
from gpu_equity.jobs.input.shifts import Row, Shifts
from gpu_equity.jobs.input.situations import NO_SEATS, Columns, Extras, Situation
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity_client.errors import InvalidInputError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # a sheet of one column may leave its commas unquoted
_LOOK_AHEAD = 50
_LONGEST_HEADER = 1 << 16
_MOST_COLUMNS = 256  # of a sheet that is read by column
_MAX_CELL_LINES = 1 << 16
_TRAILING_SHARE = 0.8  # a trailing separator is accepted if this share of the first rows has one
_THOUSANDS = re.compile(r"(?<![0-9.])([1-9][0-9]{0,2}\.[0-9]{3})(?![0-9])")
_COMMENT = re.compile(r"#(?![A-Z/0]+[?!]$|N/A$)")  # but not a spreadsheet's failed formula


class _Record(NamedTuple):
    line: int
    cells: list[str]
    error: str | None = None
    text: str = ""
    """The record's first line."""


def read_csv(
    lines: Lines, warnings: FileWarnings, extras: Extras
) -> Iterator[Situation | pa.Table]:
    """The non-empty rows below the header, singly or in tables."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    header, separator = _header(lines)
    columns = Columns(header.names, extras)
    columns.check()
    columns.require_kept()
    warnings.ignore(columns.ignored)
    names = list(columns.names)
    records = (each for each in _records(lines, separator) if _holds_a_row(each, names))
    first = list(islice(records, _LOOK_AHEAD))
    sample = [Row(each.line, each.text, each.cells) for each in first]
    shifts = Shifts(columns, separator, sample, warnings)
    sheet = _Sheet(columns, separator, max(len(names), _usual_width(first)), shifts)
    if sheet.widest > len(names):
        shifts.check_extra_cells([row for row in sample if len(row.cells) == sheet.widest])
    yield from sheet.rows(first)
    for record in _records(lines, separator):
        yield from sheet.rows([record])
        if block := lines.block():
            yield from sheet.block(block, lines)


class _Sheet:
    """The layout of the rows: their columns, their separator and the most cells they may have."""

    def __init__(self, columns: Columns, separator: str, widest: int, shifts: Shifts) -> None:
        self._shifts = shifts
        self._columns, self._separator, self.widest = columns, separator, widest
        self._names = list(columns.names)
        self._kept = [at for at in columns.kept if at is not None]
        # Sheets with semicolons come from places where 1.500 may be fifteen hundred.
        stakes = [columns.fields.get("stakes"), *columns.stakes] if separator == ";" else []
        self._local_numbers = [at for at in stakes if at is not None]
        self._named = max(at + 1 for at, name in enumerate(self._names) if name.strip())

    def rows(self, records: Iterable[_Record]) -> Iterator[Situation]:
        """Read records one at a time, and skip those that are not data."""
        for line, cells, error, text in (x for x in records if _holds_a_row(x, self._names)):
            overflows = len(cells) > self.widest or any(x.strip() for x in cells[self._named :])
            if overflows and not error:
                error = (
                    f"the row has more cells than the header; "
                    f"put quotes around a range that contains {self._separator!r}"
                )
            if error:
                yield Situation(line, error=error)
            else:
                self._shifts.check(Row(line, text, cells))
                cells = cells + [""] * (len(self._names) - len(cells))
                row = self._columns.read(line, cells, [cells[at] for at in self._kept])
                for at in self._local_numbers:
                    if not row.error and (found := _THOUSANDS.search(cells[at])):
                        row.error = (
                            f"the stake {found[1]} is ambiguous in a file with semicolons; "
                            "write no thousands separator, or two or four decimals"
                        )
                yield row

    def block(self, block: TextBlock, lines: Lines) -> Iterator[pa.Table]:
        """Read lines together, up to the first open quote. The rest are put back."""
        separator, chosen = self._separator, np.zeros(len(block), bool)
        if self.widest <= _MOST_COLUMNS:
            gap = f"\\x{ord(separator):02x}"
            cell = rf'(?:[^{gap}"\x00-\x1f]*|"[^"\x00-\x1f]*")'
            chosen = block.matching(
                gap.join([cell] * self._named + [""] * (self.widest - self._named))
            )
            if self._local_numbers:
                chosen &= ~block.matching(r".*[0-9]\.[0-9]{3}(?:[^0-9].*)?")
            if suspects := self._shifts.suspects():
                chosen &= ~block.matching(suspects)
        others, end = np.flatnonzero(~chosen), len(block)
        for at, line in zip(others.tolist(), block.lines(others), strict=True):
            if (line.text or "").count('"') % 2:
                chosen[at:], end = False, at
                lines.put_back(block.lines(range(at, len(block))))
                break

        def read_rows(places: Iterable[int]) -> Iterator[Situation]:
            found = block.lines(places)
            return self.rows(_record(line, text or "", separator) for line, text in found)

        arrays = self._arrays(block.joined(chosen)) if chosen.any() else {}
        if arrays:
            at = min(arrays)  # a repeated header has this column's name in it
            first = pc.ascii_ltrim(arrays[at], " ")
            if not (data := flags(pc.not_equal(first, self._names[at].lstrip(" ")))).all():
                chosen[chosen.copy()] = data
                arrays = {at: array.filter(data) for at, array in arrays.items()}
        kept = [arrays[at] for at in self._kept if arrays]
        yield read_block(self._columns, arrays, block.numbers[:end], chosen[:end], read_rows, kept)

    def _arrays(self, data: pa.Buffer) -> dict[int, pa.Array]:
        names, used = (
            list(map(str, range(self.widest))),
            {*self._columns.fields.values(), *self._kept},
        )
        types = {names[at]: pa.string() for at in used}
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=data.size),
            pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
        return {at: table[names[at]].combine_chunks() for at in used}


def _usual_width(records: list[_Record]) -> int:
    """The number of cells, if nearly every row has that many and the last is empty; else 0.

    Some programs end every row with a separator. If only a few rows have an extra cell, an
    unquoted range has overflowed into the next cell.
    """
    widths = Counter(len(cells) for _, cells, *_ in records if cells and not cells[-1].strip())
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


def _record(line: int, text: str, separator: str) -> _Record:
    return _Record(line, _cells(text, separator), text=text)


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
            yield _record(number, text, separator)
        elif (cells := _across_lines(text, lines, separator)) is not None:
            yield _Record(number, cells, text=text)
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

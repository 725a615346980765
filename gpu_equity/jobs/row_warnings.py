"""The engine's warnings about the rows of a batch file, each with its line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gpu_equity.engine.rows.batch_rows import Indices
from gpu_equity.ranges.expansion.boards import describe_boards
from gpu_equity_client.results import BatchResult, EquityWarning

_BOARD_RANGE = "board_range"
_MOST_BOARD_RANGES = 10
_LINE = re.compile("^line [0-9]+: ")


class RowWarnings:
    """The warnings about one part. Each is given once, for the first line that it concerns."""

    def __init__(self, situations: pa.RecordBatch) -> None:
        self._situations = situations
        self._general: dict[EquityWarning, None] = {}
        self._first_rows: dict[EquityWarning, int] = {}
        self._boards = np.zeros((2, len(situations)), np.uint32)

    def add(self, rows: Indices, found: BatchResult) -> None:
        """Take the result of a call for some ascending rows."""
        for warning in found.warnings:
            if warning.row is None and warning.seat is None:
                self._general[warning] = None
            else:  # a seat's warning with no row is about a range that these rows share
                row = int(rows[warning.row or 0])
                self._first_rows[warning] = min(row, self._first_rows.get(warning, row))
        if found.board_count is not None and found.board_size is not None:
            self._boards[:, rows] = found.board_count, found.board_size

    def found(self) -> list[EquityWarning]:
        """The warnings in the order of their lines, and then what each range of boards is."""
        by_row = sorted(self._first_rows.items(), key=lambda item: item[1])
        return [*self._general, *(self._at(*item) for item in by_row), *self._board_ranges()]

    def _board_ranges(self) -> list[EquityWarning]:
        rows = np.flatnonzero(self._boards[0])
        if not len(rows):
            return []
        texts = self._situations["board"].take(rows).dictionary_encode()
        firsts = np.sort(rows[np.unique(texts.indices.to_numpy(), return_index=True)[1]]).tolist()
        notes = []
        for row in firsts[:_MOST_BOARD_RANGES]:
            text = self._situations["board"][row].as_py()
            message = describe_boards(text, *self._boards[:, row].tolist())
            if not any(each.message.startswith(message) for each in self._first_rows):
                notes.append(self._at(EquityWarning(_BOARD_RANGE, message), row))
        if more := firsts[_MOST_BOARD_RANGES:]:
            message = f"from here on, {len(more):,} other texts are also ranges of boards"
            notes.append(self._at(EquityWarning(_BOARD_RANGE, message), more[0]))
        return notes

    def _at(self, warning: EquityWarning, row: int) -> EquityWarning:
        line = self._situations["line"][row].as_py()
        return replace(warning, message=f"line {line}: {warning.message}", row=None)


def most_useful(warnings: Iterable[EquityWarning], most: int) -> list[EquityWarning]:
    """Drop the repeats from other lines, and keep likely mistakes before ranges of boards."""
    distinct: dict[EquityWarning, EquityWarning] = {}
    for warning in warnings:
        distinct.setdefault(replace(warning, message=_LINE.sub("", warning.message)), warning)
    return sorted(distinct.values(), key=lambda warning: warning.code == _BOARD_RANGE)[:most]

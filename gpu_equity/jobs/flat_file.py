"""A finished batch as one CSV file, with a column for each seat, that a spreadsheet opens."""

from __future__ import annotations

import codecs
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpu_equity.jobs.batch_columns import MOST_SEATS, PER_SEAT
from gpu_equity.jobs.folder import write_atomically
from gpu_equity.jobs.input.cells import items_of
from gpu_equity.jobs.store import read_parts
from gpu_equity.text import spreadsheet_text
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.paths import local_path
from gpu_equity_client.results import EquityWarning

_SHEET_ROWS = 1 << 20
_SHEET_DIGITS = 15


def csv_path(given: str | os.PathLike[str], source: Path, folder: Path) -> Path:
    """Check where the file is to go, so that a mistake shows before the work and not after it."""
    path = local_path(given, "the CSV file")
    real, cause = path.resolve(), None
    if str(path) == "-" or (real.exists() and not real.is_file()):
        cause = "it must be an ordinary file"
    elif real.is_relative_to(source.resolve()):
        cause = "that would change the input"
    elif real.is_relative_to(folder.resolve()):
        cause = "readers of Parquet would refuse the job's folder; put the file beside it"
    elif not real.parent.is_dir():
        if not folder.resolve().is_relative_to(real.parent):  # or the job will make it
            cause = f"there is no folder {path.parent}"
    elif not os.access(real.parent, os.W_OK) or (real.exists() and not os.access(real, os.W_OK)):
        cause = "Permission denied"
    if cause:
        raise InvalidInputError(f"cannot write {path}: {cause}")
    return path


def write_csv(folder: Path, path: Path) -> list[EquityWarning]:
    """Write the parts, one at a time, in place of any earlier file."""
    seats, rows = 2, 0
    for part in read_parts(folder, ["ranges"]):
        seats = max(seats, pc.max(pc.list_value_length(part["ranges"])).as_py() or 0)
        rows += len(part)
    real = path.resolve() if path.is_symlink() else path
    with write_atomically(real, real.parent) as file:
        file.write(codecs.BOM_UTF8)  # or Excel assumes the system's old encoding
        for number, part in enumerate(read_parts(folder)):
            flat = pa.table(dict(_columns(part, min(seats, MOST_SEATS))))
            pyarrow.csv.write_csv(flat, file, pyarrow.csv.WriteOptions(include_header=not number))
    if rows < _SHEET_ROWS:
        return []
    message = f"{path} has {rows:,} rows, and a spreadsheet shows only {_SHEET_ROWS - 1:,}"
    return [EquityWarning("long_csv", message)]


def _columns(part: pa.Table, seats: int) -> Iterator[tuple[str, pa.Array]]:
    for name in part.column_names:
        column = part[name].combine_chunks()
        if name not in PER_SEAT:
            yield spreadsheet_text(name), _cells(column)
            continue
        items, offsets = items_of(column)
        items = _cells(items)
        for seat in range(seats):
            places = pa.array(offsets[:-1] + seat, mask=np.diff(offsets) <= seat)
            yield f"{PER_SEAT[name]}{seat + 1}", items.take(places)


def _cells(column: pa.Array) -> pa.Array:
    """Numbers, truth values and times as they are, and anything else as text that stays text."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind, types = column.type, pa.types
    if types.is_integer(kind) and _are_long(column):  # a spreadsheet would round them
        texts = column.cast(pa.string())
        long = pc.match_substring_regex(texts, f"[0-9]{{{_SHEET_DIGITS + 1}}}")
        return pc.if_else(long, _escaped(texts), texts)
    plain = types.is_integer, types.is_floating, types.is_decimal, types.is_boolean
    if any(test(kind) for test in (*plain, types.is_timestamp, types.is_date, types.is_time)):
        return column
    if kind not in (pa.string(), pa.large_string()):
        column = pa.array(list(map(_text, column.to_pylist())), pa.string())
    return _escaped(column)


def _are_long(numbers: pa.Array) -> bool:
    return any(abs(each or 0) >= 10**_SHEET_DIGITS for each in pc.min_max(numbers).as_py().values())


def _escaped(texts: pa.Array) -> pa.Array:
    coded = texts.dictionary_encode()
    distinct = [spreadsheet_text(text) or None for text in coded.dictionary.to_pylist()]
    return pa.array(distinct, pa.string()).take(coded.indices)


def _text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_text)
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)

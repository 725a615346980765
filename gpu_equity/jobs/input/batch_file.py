"""A batch's input file: its fingerprint, its format, and its rows, one at a time."""

from __future__ import annotations

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from gpu_equity.jobs.input.csv_rows import read_csv
from gpu_equity.jobs.input.lines import TOO_LONG, Lines
from gpu_equity.jobs.input.situations import Columns, Situation, columns_of
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity_client.errors import InvalidInputError

_BLOCK = 1 << 20
_PARQUET_ROWS = 4096
_PARQUET, _GZIP = b"PAR1", b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class BatchFile:
    """A CSV, JSON Lines or Parquet file, recognised by its content. Text may be gzipped."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.warnings = FileWarnings()
        try:
            self._stamp = self._stat()
            if not self.path.is_file():
                raise InvalidInputError(f"{path} must be a file, so that the job can be resumed")
            with self.path.open("rb") as file:
                self._head = file.read(4)
                file.seek(0)
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None
        if self._head in _WORKBOOKS:
            raise InvalidInputError(f"{path} is a workbook or an archive; save the sheet as CSV")
        self.fingerprint = {"name": self.path.name, "bytes": self._stamp[0], "sha256": digest}
        self.lines = 1
        """The approximate number of lines, known once reading has begun."""

    def check_unchanged(self) -> None:
        """Raise an error if the file has changed since its fingerprint was taken."""
        if self._stat() != self._stamp:
            raise InvalidInputError(f"{self.path} changed while the job was reading it")

    def rows(self) -> Iterator[Situation]:
        """Every row, good or bad. A problem with the file as a whole raises an error."""
        try:
            yield from self._parquet() if self._head == _PARQUET else self._text()
        except InvalidInputError as error:
            raise InvalidInputError(f"{self.path}: {error}") from None
        except (pa.ArrowException, OSError, EOFError, zlib.error, UnicodeError) as error:
            raise InvalidInputError(f"{self.path} is damaged or cut short: {error}") from None

    def _stat(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _open(self) -> IO[bytes]:
        opener: Any = gzip.open if self._head.startswith(_GZIP) else open
        file: IO[bytes] = opener(self.path, "rb")
        return file

    def _text(self) -> Iterator[Situation]:
        with self._open() as file:
            blocks = iter(lambda: file.read(_BLOCK), b"")
            self.lines = sum(max(each.count(b"\n"), each.count(b"\r")) for each in blocks) or 1
            file.seek(0)
            lines = Lines(file)
            first = next((line for line in lines if line.text is None or line.text.strip()), None)
            if first is None:
                raise InvalidInputError("the file is empty")
            lines.put_back([first])
            start, suffixes = (first.text or "").strip(), self.path.name.lower().split(".")[1:]
            if start == "{" or (start.startswith("[") and start[1:].lstrip()[:1] in ("", "{")):
                raise InvalidInputError("this is one JSON document; write one object on each line")
            if start.startswith("{") or {"jsonl", "ndjson"} & {*suffixes}:
                yield from self._json_lines(lines)
            else:
                yield from read_csv(lines, self.warnings)

    def _json_lines(self, lines: Lines) -> Iterator[Situation]:
        for number, text in lines:
            if text is not None and (not text.strip() or text.lstrip().startswith(("#", "//"))):
                continue
            row = TOO_LONG if text is None else _json_object(text)
            if isinstance(row, str):
                yield Situation(number, error=row)
                continue
            columns = columns_of(tuple(name for name, _ in row))
            if columns.ignored:
                self.warnings.ignore(columns.ignored)
            yield columns.read(number, [value for _, value in row])

    def _parquet(self) -> Iterator[Situation]:
        # Unless it is told otherwise, Arrow reads ahead by whole row groups, however large.
        with pq.ParquetFile(self.path, buffer_size=_BLOCK, pre_buffer=False) as file:
            every = Columns(file.schema_arrow.names)
            every.check()
            self.warnings.ignore(every.ignored)
            self.lines, columns, number = file.metadata.num_rows or 1, Columns(every.used), 0
            for batch in file.iter_batches(_PARQUET_ROWS, columns=every.used, use_threads=False):
                for values in zip(*(_values(batch[name]) for name in every.used), strict=True):
                    number += 1
                    yield columns.read(number, values)


def _json_object(text: str) -> tuple[tuple[str, Any], ...] | str:
    """A line's (name, value) pairs, including repeated names, or else an error message."""
    try:
        row = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        return f"the line is not JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}"
    except (ValueError, RecursionError):
        return "the line holds too long a number, or too deep a list"
    return row if isinstance(row, tuple) else "the line must hold a JSON object"


def _values(column: pa.Array) -> list[Any]:
    """A column's values. Some writers store text as binary, so bytes are decoded."""
    values = column.to_pylist()
    return [each.decode(errors="replace") if type(each) is bytes else each for each in values]

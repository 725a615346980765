"""A batch's input file: its fingerprint, its format, and its rows, a block at a time."""

from __future__ import annotations

import gzip
import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gpu_equity.jobs.input.blocks import read_block, tables_of
from gpu_equity.jobs.input.csv_rows import read_csv
from gpu_equity.jobs.input.json_rows import read_json_lines
from gpu_equity.jobs.input.lines import Lines
from gpu_equity.jobs.input.situations import Columns, Situation
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity_client.errors import InvalidInputError

_BLOCK = 1 << 20
_PARQUET_ROWS = 4096
_FEW_ROWS = 16  # under one row in this many, rows are converted singly instead of by column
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

    def tables(self) -> Iterator[pa.Table]:
        """Every row, good or bad, as ``SITUATIONS``. A problem with the whole file is raised."""
        try:
            yield from self._parquet() if self._head == _PARQUET else tables_of(self._text())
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

    def _text(self) -> Iterator[Situation | pa.Table]:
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
                yield from read_json_lines(lines, self.warnings)
            else:
                yield from read_csv(lines, self.warnings)

    def _parquet(self) -> Iterator[pa.Table]:
        # Unless it is told otherwise, Arrow reads ahead by whole row groups, however large.
        with pq.ParquetFile(self.path, buffer_size=_BLOCK, pre_buffer=False) as file:
            every = Columns(file.schema_arrow.names)
            every.check()
            self.warnings.ignore(every.ignored)
            self.lines, columns, number = file.metadata.num_rows or 1, Columns(every.used), 1
            for batch in file.iter_batches(_PARQUET_ROWS, columns=every.used, use_threads=False):
                yield _parquet_block(columns, [batch[name] for name in every.used], number)
                number += len(batch)


def _parquet_block(columns: Columns, arrays: list[pa.Array], first: int) -> pa.Table:
    count = len(arrays[0])

    def read_rows(places: NDArray[np.intp]) -> Iterator[Situation]:
        if len(places) * _FEW_ROWS < count:
            rows = ([_values(array.slice(at, 1))[0] for array in arrays] for at in places.tolist())
        else:
            values = list(map(_values, arrays))
            rows = ([column[at] for column in values] for at in places.tolist())
        return map(columns.read, (first + places).tolist(), rows)

    lines = np.arange(first, first + count)
    return read_block(columns, dict(enumerate(arrays)), lines, np.ones(count, bool), read_rows)


def _values(column: pa.Array) -> list[Any]:
    """A column's values. Some writers store text as binary, so bytes are decoded."""
    values = column.to_pylist()
    return [each.decode(errors="replace") if type(each) is bytes else each for each in values]

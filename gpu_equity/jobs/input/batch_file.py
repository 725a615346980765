"""A batch's input: its fingerprint, its format, and its rows, a block at a time."""

from __future__ import annotations

import gzip
import os
from collections.abc import Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from gpu_equity.jobs.input.blocks import tables_of
from gpu_equity.jobs.input.csv_rows import read_csv
from gpu_equity.jobs.input.json_rows import read_json_lines
from gpu_equity.jobs.input.kept import CsvColumn, JsonColumn, KeptColumn, kept_texts
from gpu_equity.jobs.input.lines import Lines
from gpu_equity.jobs.input.shards import Shards
from gpu_equity.jobs.input.situations import KEPT, Columns, Extras
from gpu_equity.jobs.input.source_files import PARQUET, source_files
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity.text import shorten
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.paths import local_path
from gpu_equity_client.results import EquityWarning

_BLOCK = 1 << 20
_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STAKES_TRIED = 1000


class BatchFile:
    """A folder of Parquet shards, or a CSV, JSON Lines or Parquet file, recognised by its content.

    Text may be gzipped. ``keep`` names the columns to copy.
    """

    def __init__(self, path: str | os.PathLike[str], keep: Sequence[str] = ()) -> None:
        self.path, self._keep = local_path(path, "the input"), tuple(keep)
        self.warnings = FileWarnings()
        files, self.fingerprint = source_files(self.path)
        self._file, self._shards, self._is_json = files[0], None, False
        if self._file.head in _WORKBOOKS:
            raise InvalidInputError(f"{path} is a workbook or an archive; save the sheet as CSV")
        if self._file.head == PARQUET:
            self._shards = Shards(files, self.path)
            self.lines = self._shards.rows or 1
            """The approximate number of lines."""
            self._mentions_stakes = Columns(self._shards.names, Extras(stakes=True)).has_stakes
        else:
            self._scan()

    def place_of(self, line: int) -> str | None:
        """In a folder, which shard has this line, and where."""
        return self._shards.place_of(line) if self._shards and self.path.is_dir() else None

    def has_stakes(self) -> bool:
        """Whether any row lists stakes. A column of that name may instead hold blinds, as 1/2."""
        tried = 0
        for table, _ in self._blocks(Extras(stakes=True)) if self._mentions_stakes else ():
            sizes = pc.list_value_length(table["stakes"]).drop_null()
            if (pc.max(sizes).as_py() or 0) >= 2:
                return True
            if (tried := tried + len(sizes)) >= _STAKES_TRIED:
                break
        if tried and not any("stake" in name.lower() for name in self._keep):
            message = "there are no chips, as the stakes are not a number for each seat, like 10;50"
            self.warnings.found.append(EquityWarning("ignored_stakes", message))
        return False

    def tables(self, stakes: bool = False) -> Iterator[pa.Table]:
        """Every row, good or bad. A problem with the whole input is raised.

        The columns are those of ``SITUATIONS``, with ``stakes`` only if that is asked for, and with
        a column for each kept name, after the prefix ``KEPT``, in place of ``kept``.
        """
        extras = Extras(self._keep, stakes)
        types = self._kept_types(extras) if self._keep and not self._shards else None
        for table, kept in self._blocks(extras, self.warnings):
            table = table.drop_columns(["kept"] if stakes else ["kept", "stakes"])
            for at, (name, column) in enumerate(zip(self._keep, kept, strict=True)):
                values = types[at].convert(column) if types else column
                table = table.append_column(KEPT + name, values)
            yield table

    def _kept_types(self, extras: Extras) -> list[KeptColumn]:
        """Read a text file once, for the types."""
        types: list[KeptColumn] = []
        for _, kept in self._blocks(extras):
            types = types or [JsonColumn() if self._is_json else CsvColumn() for _ in kept]
            for column, texts in zip(types, kept, strict=True):
                column.see(texts)
        for name, column in zip(self._keep, types, strict=False):
            if not column.found:
                raise InvalidInputError(f"{self.path}: there is no column {name!r} to keep")
            if column.stray is not None:
                message = (
                    f"the column {name!r} is kept as text, as it holds {shorten(column.stray)!r}"
                )
                self.warnings.found.append(EquityWarning("kept_as_text", message))
        return types

    def _blocks(
        self, extras: Extras, warnings: FileWarnings | None = None
    ) -> Iterator[tuple[pa.Table, list[pa.Array]]]:
        warnings = warnings or FileWarnings()
        if self._shards:
            yield from self._shards.tables(extras, warnings)
            return
        for table in self._text(extras, warnings):
            self._file.check_unchanged()
            lists = table["kept"].combine_chunks()
            yield table, [kept_texts(lists, at) for at in range(len(extras.keep))]

    def _open(self) -> IO[bytes]:
        opener: Any = gzip.open if self._file.head.startswith(_GZIP) else open
        file: IO[bytes] = opener(self.path, "rb")
        return file

    def _scan(self) -> None:
        """Count a text's lines. Any line of JSON may have stakes, so look for the word too."""
        lines, before, self._mentions_stakes = 0, b"", False
        with self._file.reading(), self._open() as file:
            for block in iter(lambda: file.read(_BLOCK), b""):
                lines += max(block.count(b"\n"), block.count(b"\r"))
                letters = (before + block).replace(b"\0", b"").lower()  # in any encoding
                self._mentions_stakes |= b"stake" in letters
                before = block[-20:]
        self.lines = lines or 1

    def _text(self, extras: Extras, warnings: FileWarnings) -> Iterator[pa.Table]:
        with self._file.reading(), self._open() as file:
            lines = Lines(file)
            first = next((line for line in lines if line.text is None or line.text.strip()), None)
            if first is None:
                raise InvalidInputError("the file is empty")
            lines.put_back([first])
            start, suffixes = (first.text or "").strip(), self.path.name.lower().split(".")[1:]
            if start == "{" or (start.startswith("[") and start[1:].lstrip()[:1] in ("", "{")):
                raise InvalidInputError("this is one JSON document; write one object on each line")
            self._is_json = start.startswith("{") or bool({"jsonl", "ndjson"} & {*suffixes})
            read = read_json_lines if self._is_json else read_csv
            yield from tables_of(read(lines, warnings, extras))

"""Parquet input: one file, or a folder's shards, which are read as one table."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gpu_equity.jobs.input.blocks import read_block
from gpu_equity.jobs.input.situations import Columns, Extras, Situation
from gpu_equity.jobs.input.source_files import SourceFile
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity_client.errors import InvalidInputError

_BUFFER = 1 << 20
_BLOCK_ROWS = 4096
_FEW_ROWS = 16  # under one row in this many, rows are converted singly instead of by column
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_WHOLE = re.compile("0|-?[1-9][0-9]{0,17}")


class _Shard(NamedTuple):
    file: SourceFile
    rows: int
    names: list[str]
    types: dict[str, pa.DataType]
    """By column, without those that hold only nulls, which writers give any type."""
    declared: dict[str, pa.DataType]
    partitions: dict[str, Any]
    """The columns that are in its path, as in ``game=plo4/part-0.parquet``."""


class Shards:
    """Files with the same columns. Their rows are numbered through, from 1."""

    def __init__(self, files: Sequence[SourceFile], root: Path) -> None:
        self._root = root
        found = _typed([_partitions(file.path.relative_to(root)) for file in files])
        every = list(map(_describe, files, found))
        self._shards = [shard for shard in every if shard.rows] or every[:1]
        self._ends = list(accumulate(shard.rows for shard in self._shards))
        self.rows = self._ends[-1]
        self.names = list(dict.fromkeys(name for shard in self._shards for name in shard.names))

    def place_of(self, line: int) -> str:
        """Which shard has the row of this number, and where."""
        at = bisect_left(self._ends, line)
        shard = self._shards[at]
        row = line - self._ends[at] + shard.rows
        return f"row {row} of {shard.file.path.relative_to(self._root)}"

    def tables(
        self, extras: Extras, warnings: FileWarnings
    ) -> Iterator[tuple[pa.Table, list[pa.Array]]]:
        """Blocks of rows as ``SITUATIONS``, each with its kept columns."""
        for shard in self._shards:
            with shard.file.reading():
                Columns(shard.names, extras).check()
        every = Columns(self.names, extras)
        with self._shards[0].file.reading():
            every.check()
            every.require_kept()
        warnings.ignore(every.ignored)
        kept = [self.names[at] for at in every.kept if at is not None]
        ids = [self.names[at] for field, at in every.fields.items() if field == "id"]
        types = {name: self._type_of(name, name in kept + ids) for name in every.used + kept}
        columns, first = Columns(every.used, Extras(stakes=extras.stakes)), 1
        for shard in self._shards:
            for block in _blocks(shard, list(types)):
                shard.file.check_unchanged()
                with shard.file.reading():
                    table = _read_block(columns, [block[name] for name in every.used], first)
                    copies = [_as_type(block[name], types[name]) for name in kept]
                yield table, copies
                first += len(table)

    def _type_of(self, name: str, copied: bool) -> pa.DataType:
        """The type that holds a column's values in all the shards."""
        owner = next(shard for shard in self._shards if name in shard.names)
        if lacking := next((shard for shard in self._shards if name not in shard.names), None):
            raise InvalidInputError(
                f"the shards' columns differ: {owner.file.path} has {name!r}, and "
                f"{lacking.file.path} does not"
            )
        owners = {x.types[name]: x for x in reversed(self._shards) if name in x.types}
        kinds = sorted(owners, key=lambda kind: str(owners[kind].file.path))
        common = kinds[0] if kinds else owner.declared[name]
        for kind in kinds[1:]:
            if (wider := _common_type(common, kind, copied)) is None:
                raise InvalidInputError(
                    f"the shards' columns differ: {name!r} is {kinds[0]} in "
                    f"{owners[kinds[0]].file.path}, and {kind} in {owners[kind].file.path}"
                )
            common = wider
        if pa.types.is_dictionary(common):  # a part's rows may come from many dictionaries
            return pa.dictionary(pa.int32(), common.value_type, common.ordered)
        return common


def _common_type(first: pa.DataType, second: pa.DataType, copied: bool) -> pa.DataType | None:
    """A type for both. Whole numbers that are ``copied`` to the output must stay whole."""
    kinds = [_decoded(first), _decoded(second)]
    if copied and pa.types.is_floating(kinds[0]) != pa.types.is_floating(kinds[1]):
        return None
    try:
        schemas = [pa.schema({"": kind}) for kind in kinds]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except pa.ArrowException:
        return None


def _decoded(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.large_string() if kind == pa.string_view() else kind


def _as_type(column: pa.Array, kind: pa.DataType) -> pa.Array:
    return pa.nulls(len(column), kind) if column.null_count == len(column) else column.cast(kind)


def _partitions(path: Path) -> dict[str, str | None]:
    pairs = (map(unquote, name.split("=", 1)) for name in path.parent.parts if "=" in name)
    return {name: None if value == _NO_PARTITION else value for name, value in pairs}


def _typed(partitions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Convert the partition columns whose values are all whole numbers."""
    pairs = (pair for each in partitions for pair in each.items() if pair[1] is not None)
    texts = {name for name, value in pairs if not _WHOLE.fullmatch(value)}
    return [
        {name: x if x is None or name in texts else int(x) for name, x in each.items()}
        for each in partitions
    ]


@contextmanager
def _open(file: SourceFile) -> Iterator[pq.ParquetFile]:
    # Arrow takes a path with a colon for a URL, and by default reads ahead by whole row groups.
    with file.reading(), file.path.open("rb") as opened:
        yield pq.ParquetFile(
            opened, buffer_size=_BUFFER, pre_buffer=False, page_checksum_verification=True
        )


def _describe(file: SourceFile, partitions: dict[str, Any]) -> _Shard:
    with _open(file) as parquet:
        schema, footer = parquet.schema_arrow, parquet.metadata
        empty = {footer.schema.column(at).path for at in _null_columns(footer)}
    partitions = {name: value for name, value in partitions.items() if name not in schema.names}
    declared = dict(zip(schema.names, schema.types, strict=True))
    declared |= {name: pa.scalar(value).type for name, value in partitions.items()}
    types = {name: x for name, x in declared.items() if name not in empty and x != pa.null()}
    return _Shard(file, footer.num_rows, [*schema.names, *partitions], types, declared, partitions)


def _null_columns(footer: pq.FileMetaData) -> list[int]:
    columns = list(range(footer.num_columns))
    for group in map(footer.row_group, range(footer.num_row_groups)):
        counts = ((at, group.column(at).statistics) for at in columns)
        columns = [at for at, x in counts if x is not None and x.null_count == group.num_rows]
    return columns


def _blocks(shard: _Shard, names: list[str]) -> Iterator[dict[str, pa.Array]]:
    stored = [name for name in names if name not in shard.partitions]
    with _open(shard.file) as parquet:
        for batch in parquet.iter_batches(_BLOCK_ROWS, columns=stored, use_threads=False):
            block = {name: pa.repeat(value, len(batch)) for name, value in shard.partitions.items()}
            yield block | {name: batch[name] for name in stored}


def _read_block(columns: Columns, arrays: list[pa.Array], first: int) -> pa.Table:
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

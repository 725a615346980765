"""The types of the columns that are kept from a text file. One type must suit every row."""

from __future__ import annotations

import json
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_equity.jobs.input import cells

_WHOLE = "0|-?[1-9][0-9]*"
_PATTERNS = {
    pa.int64(): _WHOLE,
    pa.uint64(): _WHOLE,
    # Longer whole numbers would be rounded, and codes such as 007 or 12e45 are not numbers.
    pa.float64(): r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?|[eE][-+][0-9]{2})?",
    pa.bool_(): "(?i:true|false)",
}
_NUMBER = f"^(?:{_WHOLE}|{_PATTERNS[pa.float64()]})$"
_NOT_TYPED = (pa.ArrowException, OverflowError)


class KeptColumn(Protocol):
    """Sees every cell of a column, and then converts them."""

    found: bool
    """Whether any row has the column."""

    def see(self, texts: pa.StringArray) -> None:
        """Narrow the type to one that holds these cells too."""

    def convert(self, texts: pa.StringArray) -> pa.Array:
        """The cells in the column's type."""

    @property
    def stray(self) -> str | None:
        """If a few cells make text of a column of numbers, the first of them."""


def kept_texts(lists: pa.ListArray, place: int) -> pa.StringArray:
    """One item of each row's kept cells. A row that could not be read has none."""
    items, offsets = cells.items_of(lists)
    return items.take(pa.array(offsets[:-1] + place, mask=np.diff(offsets) <= place))


class CsvColumn:
    """Whole numbers, numbers or truth values if all the cells are, and otherwise text."""

    found = True  # the header has been checked

    def __init__(self) -> None:
        self._types, self._filled, self._numbers = list(_PATTERNS), 0, 0
        self._first_other: str | None = None

    @property
    def stray(self) -> str | None:
        return self._first_other if 2 * self._numbers > self._filled else None

    def see(self, texts: pa.StringArray) -> None:
        if not len(values := _filled(texts, empty_words=True).drop_null()):
            return
        self._types = [kind for kind in self._types if _holds(kind, values)]
        others = values[:0]
        if not self._types or self._types == [pa.bool_()]:
            others = values.filter(pc.invert(pc.match_substring_regex(values, _NUMBER)))
        self._filled += len(values)
        self._numbers += len(values) - len(others)
        if len(others) and self._first_other is None:
            self._first_other = others[0].as_py()

    def convert(self, texts: pa.StringArray) -> pa.Array:
        typed = bool(self._filled and self._types)
        return _filled(texts, typed).cast(self._types[0] if typed else pa.string())


def _filled(texts: pa.StringArray, empty_words: bool) -> pa.StringArray:
    found, _ = cells.texts(texts, empty_words)
    return pc.if_else(cells.filled(found), found, None)


def _holds(kind: pa.DataType, texts: pa.StringArray) -> bool:
    matches = pc.all(pc.match_substring_regex(texts, f"^(?:{_PATTERNS[kind]})$")).as_py()
    return bool(matches) and _can_cast(texts, kind)


def _can_cast(values: pa.Array, kind: pa.DataType) -> bool:
    try:
        values.cast(kind)
    except _NOT_TYPED:
        return False
    return True


class JsonColumn:
    """The cells are JSON. Objects, and values of mixed types, are kept as their JSON text."""

    stray = None  # each value has the type that its writer gave it

    def __init__(self) -> None:
        self.found, self._type = False, pa.null()
        self._mixed = self._too_long_for_floats = False

    def see(self, texts: pa.StringArray) -> None:
        self.found |= texts.null_count < len(texts)
        if self._mixed:
            return
        try:
            values = pa.array(_parsed(texts), from_pandas=True)
            both = [pa.schema({"": kind}) for kind in (self._type, values.type)]
            self._type = pa.unify_schemas(both, promote_options="permissive")[0].type
        except _NOT_TYPED:
            self._mixed = True
            return
        while cells.is_list(values):
            values = values.flatten()
        if pa.types.is_integer(values.type):
            self._too_long_for_floats |= not _can_cast(values, pa.float64())
        item = self._type
        while pa.types.is_list(item):
            item = item.value_type
        if pa.types.is_floating(item):  # Arrow would take true for 1.0
            truths = pc.any(pc.match_substring_regex(texts, "true|false")).as_py()
            self._mixed = self._too_long_for_floats or bool(truths)
        elif pa.types.is_struct(item):
            self._mixed = True

    def convert(self, texts: pa.StringArray) -> pa.Array:
        values = _parsed(texts)
        if not self._mixed:
            return pa.array(values, self._type, from_pandas=True)
        return pa.array(map(_as_text, values), pa.string(), size=len(values))


def _parsed(texts: pa.StringArray) -> list[Any]:
    values: list[Any] = json.loads(f"[{','.join(texts.fill_null('null').to_pylist())}]")
    return values


def _as_text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

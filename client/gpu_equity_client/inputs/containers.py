"""Turn any container into a NumPy array of numbers, or of objects that are strings or ``None``.

Other libraries' types are recognised by their attributes, so none of them is imported.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import CHUNK, checkpoint, chunks, copied, joined, mapped, row_chunks
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.errors import EquityError, InvalidInputError

ArrayInput: TypeAlias = Any
"""A list, an iterator, a NumPy array, a tensor, or a pandas, polars or Arrow column or table."""

Array: TypeAlias = NDArray[Any]

_MOST_ITERATED = 10_000_000
_MOST_AXES = 8
_WIDEST_PADDED = 52
_UNEVEN = "its rows differ in length"
_MIXED = "it mixes text, numbers or lists"
_NUMBERS = {int, float, bool} | {np.dtype(code).type for code in "?bBhHiIlLqQefd"}


def columns_of(value: Any) -> list[tuple[Any, Any]] | None:
    """The names and columns of a data frame or an Arrow table. ``None`` for anything else."""
    if hasattr(type(value), "column_names"):
        return list(zip(value.column_names, value.columns, strict=True))
    if hasattr(type(value), "get_columns"):
        return [(column.name, column) for column in value.get_columns()]
    return list(value.items()) if hasattr(type(value), "iterrows") else None


def iterated(value: Iterable[Any], name: str) -> list[Any]:
    """``list(value)``, with checkpoints, and with an error if the iterator never ends."""
    source, items = iter(value), list[Any]()
    while block := list(islice(source, CHUNK // 8)):
        items += block
        checkpoint()
        if len(items) > _MOST_ITERATED:
            raise InvalidInputError(f"{name} yields over {_MOST_ITERATED:,} items; pass an array")
    return items


def _is_missing(item: Any) -> bool:
    if isinstance(item, float):
        return item != item
    return item is None or type(item).__name__ in ("NAType", "MaskedConstant")


class Reader:
    """Reads one argument.

    A missing number becomes 255 if ``cards`` is set, and otherwise NaN, which sets ``missing``.
    With ``ragged``, short rows are padded with missing values instead of being refused.
    """

    def __init__(self, name: str, cards: bool = False, ragged: bool = False) -> None:
        self._name, self._cards, self._ragged = name, cards, ragged
        self._depth = 0
        self.missing = False

    def read(self, value: Any) -> Array:
        """The value as an array. An array of plain numbers is not copied."""
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            return value
        if type(value) in _NUMBERS and (array := np.asarray(value)).dtype != object:
            return array
        if isinstance(value, list | tuple):
            return self._in_blocks(value, self._list)
        if isinstance(value, np.ndarray):
            return self._numpy(value)
        if value is None or isinstance(value, str | numbers.Number):
            return self._list([value]).reshape(())
        if (columns := columns_of(value)) is not None:
            return self.side_by_side([column for _, column in columns])
        if hasattr(value, "as_py"):  # one cell of an Arrow column
            return self.read(value.as_py())
        if hasattr(value, "to_pylist"):
            return self._in_blocks(value, self._arrow)
        if hasattr(value, "to_physical"):
            return self._in_blocks(value, self._polars)
        if hasattr(value, "isna") and hasattr(value, "dtype"):
            return self._pandas(getattr(value, "array", value))
        if hasattr(value, "__dlpack__") or hasattr(value, "__array__"):
            return self._numpy(self._tensor(value))
        if isinstance(value, bytes | Mapping | Set):
            raise self._error(f"it is of type {type(value).__name__}")
        if isinstance(value, Iterable) and not isinstance(value, memoryview):
            return self.read(iterated(value, self._name))
        if not (array := self._tensor(value)).ndim:
            raise self._error(f"it is of type {type(value).__name__}")
        return self._numpy(array)

    def _error(self, cause: str) -> InvalidInputError:
        return InvalidInputError(f"{self._name} cannot be read as an array: {cause}")

    def _in_blocks(self, rows: Any, read: Callable[[Any], Array]) -> Array:
        """Read about ``CHUNK`` values at a time, because most conversions hold the GIL."""
        size = 1
        first: Any = rows
        for _ in range(_MOST_AXES):
            first = first[0] if len(first) else ""
            if not (isinstance(first, list | tuple) or getattr(first, "shape", None)):
                break
            size *= len(first) or 1
        else:
            raise self._error("its lists are nested too deeply")
        step = max(1, CHUNK // size)
        if len(rows) <= step:
            return read(rows)
        return self._join([read(rows[block]) for block in chunks(len(rows), step)])

    def _list(self, items: Sequence[Any]) -> Array:
        kinds = set(map(type, items))
        if kinds <= _NUMBERS:
            array = np.array(items) if kinds else np.empty(0, np.uint8)
            if array.dtype.kind == "O":
                raise self._error("a number is too large")
            return array
        if kinds == {str}:
            return np.array(items, object)
        if (depth := self._depth) > _MOST_AXES:
            raise self._error("its lists are nested too deeply")
        self._depth += 1
        if kinds <= {list, tuple}:
            array = self._rows(self._list([*chain.from_iterable(items)]), [*map(len, items)])
        else:
            array = self._assorted(items, kinds)
        self._depth = depth
        return array

    def _assorted(self, items: Sequence[Any], kinds: set[type]) -> Array:
        """Read a list that holds missing values, or items of other libraries' types."""
        if any(missing := [*map(_is_missing, items)]):
            known = [item for item, absent in zip(items, missing, strict=True) if not absent]
            values = self._list(known) if known else np.empty(0, object)
            return self._spread(values, ~np.array(missing))
        if all(issubclass(kind, str | bytes) for kind in kinds):
            texts = [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in items]
            return np.array(texts, object)
        if all(issubclass(kind, numbers.Number) for kind in kinds):
            if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
                raise self._error("it holds complex numbers")
            whole = all(issubclass(kind, numbers.Integral) for kind in kinds)
            return self._list([*map(int if whole else float, items)])
        parts = [self.read(item) for item in items]
        if not any(part.ndim for part in parts):
            return self._join([part[None] for part in parts])
        if not all(part.ndim for part in parts):
            raise self._error(_MIXED)
        return self._rows(self._join([x for x in parts if len(x)] or parts), [*map(len, parts)])

    def _rows(self, flat: Array, lengths: Any) -> Array:
        """Cut ``flat`` into rows of these lengths."""
        widths = set(lengths if isinstance(lengths, list) else lengths.tolist())
        width = max(widths, default=0)
        if len(widths) <= 1:
            return flat.reshape(len(lengths), width, *flat.shape[1:])
        if not self._ragged or flat.ndim > 1:
            raise self._error(_UNEVEN)
        self._check_padding(width)
        return self._spread(flat, np.arange(width) < np.asarray(lengths)[:, None])

    def _check_padding(self, width: int) -> None:
        if width > _WIDEST_PADDED:
            raise self._error(f"{_UNEVEN}, or some are missing")

    def _blank(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """An array of missing values that can also hold values of this type."""
        self.missing = True
        if dtype.kind == "O":
            return np.full(shape, None)
        if self._cards and dtype.kind != "b":
            return np.full(shape, UNKNOWN, np.result_type(dtype, np.uint8))
        return np.full(shape, np.nan)

    def _spread(self, values: Array, present: Array) -> Array:
        """Put ``values`` where ``present`` is true, and missing values elsewhere."""
        if self._cards and values.dtype.kind == "f":  # pandas turns integers with gaps into floats
            whole = (np.abs(values) <= UNKNOWN) & (values == np.floor(values))
            values = values.astype(np.int16) if whole.all() else values
        if present.all():
            return values.reshape(present.shape + values.shape[1:])
        self._check_padding(values[:1].size)
        array = self._blank(present.shape + values.shape[1:], values.dtype)
        array[present] = values
        return array

    def _join(self, parts: list[Array]) -> Array:
        """Concatenate blocks of rows. A block of missing values takes the others' form."""
        if len({(part.dtype, part.shape[1:]) for part in parts}) == 1:
            return np.concatenate(parts) if len(parts[0]) < 64 else joined(parts)
        blank = [x.dtype == object and all(item is None for item in x.flat) for x in parts]
        known = [part for part, skip in zip(parts, blank, strict=True) if not skip] or parts
        if len({(part.dtype == object, part.ndim) for part in known if part.size}) > 1:
            raise self._error(_MIXED)
        model = max(known, key=lambda part: part.shape[1:])
        for index, part in enumerate(parts):
            if blank[index] or part.shape[1:] != model.shape[1:]:
                if not (blank[index] or (self._ragged and part.ndim == model.ndim == 2)):
                    raise self._error(_UNEVEN)
                checkpoint()
                self._check_padding(model[:1].size)
                dtype = model.dtype if blank[index] else np.result_type(model, part)
                parts[index] = self._blank((len(part), *model.shape[1:]), dtype)
                if not blank[index]:
                    parts[index][:, : part.shape[1]] = part
        return joined(parts)

    def _numpy(self, value: Any) -> Array:
        kind = value.dtype.kind
        if value.dtype.names:
            return self.side_by_side([np.atleast_1d(value[x]) for x in value.dtype.names])
        if kind in "USTO":
            if not value.ndim:
                return self._list([value.tolist()])[0, ...]
            return self._in_blocks(value, self._cells)
        if hasattr(value, "mask") and value.mask.any():
            data, mask = np.atleast_1d(self._numpy(value.data), value.mask)
            parts = [self._spread(data[x][~mask[x]], ~mask[x]) for x in row_chunks(data)]
            return joined(parts).reshape(value.shape)
        if value.dtype.type.__module__ == "ml_dtypes":  # bfloat16, float8, int4...
            return copied(value, np.int8 if "int" in value.dtype.name else np.float32)
        if kind not in "biuf":
            raise self._error(f"it holds values of type {value.dtype.name}")
        return np.asarray(value)

    def _cells(self, block: Array) -> Array:
        cells = self._list(block.ravel().tolist())
        return cells.reshape(block.shape + cells.shape[1:])

    def _tensor(self, value: Any) -> Array:
        """Bring a tensor or another array-like to the host."""
        ways: list[Callable[[Any], Array]] = [np.asanyarray]
        if hasattr(value, "__dlpack__"):
            ways[:0] = np.from_dlpack, lambda tensor: np.from_dlpack(tensor, device="cpu")
        if hasattr(value, "detach") and hasattr(value, "cpu"):  # torch, on any device
            value = value.detach().cpu()
            if str(getattr(value, "dtype", "")).startswith(("torch.bfloat", "torch.float8")):
                value = value.float()  # NumPy's DLPack lacks these types
        for way in ways:
            try:
                if (array := way(value)).ndim or array.dtype != object:
                    return array
            except EquityError:
                raise
            except (TypeError, ValueError, RuntimeError, BufferError, OverflowError):
                continue
        raise self._error(f"a value of type {type(value).__name__} gave no numbers or text")

    def side_by_side(self, given: list[Any]) -> Array:
        """Read the columns of a table as one array. Its second axis runs over them."""
        columns = [self.read(column) for column in given]
        if not columns:
            raise self._error("it has no columns")
        if len(columns) == 1 and (columns[0].ndim > 1 or not self._cards):
            return columns[0]
        text = [x.dtype == object and any(item is not None for item in x.flat) for x in columns]
        if not any(text):
            model = min(columns, key=lambda column: column.dtype == object).dtype
            columns = [self._blank(x.shape, model) if x.dtype == object else x for x in columns]
        for index, column in enumerate(columns):
            if any(text) and column.dtype != object:
                if not (self._cards and (column == UNKNOWN).all()):  # pandas' empty column
                    raise self._error("its columns mix text and numbers; select the ones you mean")
                columns[index] = np.full(column.shape, None)
        if len({column.shape for column in columns}) == 1:
            return mapped(lambda *blocks: np.stack(blocks, axis=1), *columns)
        if max(column.ndim for column in columns) > 2:
            raise self._error("its columns differ in shape")
        return mapped(lambda *blocks: np.column_stack(blocks), *columns)

    def _pandas(self, column: Any) -> Array:
        if type(column.dtype).__name__ == "ArrowDtype":
            return self.read(column.__arrow_array__())
        if column.dtype.kind not in "biuf":
            return self._in_blocks(column, lambda block: self._cells(np.asarray(block, object)))
        dtype = getattr(column.dtype, "numpy_dtype", None)

        def numeric(block: Any) -> Array:
            present = ~np.asarray(block.isna())
            return self._spread(
                np.asarray(block if present.all() else block[present], dtype), present
            )

        return self._in_blocks(column, numeric)

    def _arrow(self, column: Any) -> Array:
        if hasattr(column, "combine_chunks"):
            column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        column = getattr(column, "storage", column)
        if hasattr(column, "dictionary_decode"):
            column = column.dictionary_decode()
        if not hasattr(column, "value_lengths") and str(column.type).startswith(("null", "string")):
            return np.array(column.to_pylist(), object)
        known = column.drop_null() if column.null_count else column
        if hasattr(known, "value_lengths"):
            values = self._rows(self._arrow(known.flatten()), np.asarray(known.value_lengths()))
        else:
            values = self._numpy(known.to_numpy(zero_copy_only=False))
        return self._spread(values, np.asarray(column.is_valid()))

    def _polars(self, column: Any) -> Array:
        known = column.drop_nulls()
        if (kind := type(column.dtype).__name__) in ("List", "Array"):
            known = known.arr.to_list() if kind == "Array" else known
            lengths = known.list.len()
            values = self._rows(
                self._polars(known.filter(lengths > 0).explode()), lengths.to_numpy()
            )
        elif kind.startswith(("Int", "UInt", "Float", "Bool")) and "128" not in kind:
            values = known.to_numpy()
        else:
            return self._list(column.to_list())
        return self._spread(values, column.is_not_null().to_numpy())

"""Arrays that stay on a GPU during a call. See docs/gpu.md.

An engine with the cuda back end gives each call that has an ``output`` argument a ``Placement``.
The readers of its per-row arguments then return a ``DeviceArray`` for an array on that GPU. With no
placement, as in a client, ``on_device`` finds nothing and every array is read on the host.
"""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Placement(Protocol):
    """One call's use of a GPU."""

    def take(self, value: Any, name: str) -> DeviceArray | None:
        """A view of the caller's array, or ``None`` if it must be read on the host."""

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray | None:
        """An array for a result, or ``None`` if the results belong on the host."""

    def download(self, array: DeviceArray) -> NDArray[Any]:
        """A copy on the host."""

    def upload(self, array: DeviceArray, values: NDArray[Any]) -> None:
        """Fill a plain array with values of its shape and type."""


current_placement: ContextVar[Placement | None] = ContextVar("gpu_equity_placement", default=None)

_NEAR_BYTES = 1 << 16  # copying a gap of this size costs about as much as one more copy
_SPAN_BYTES = 16 << 20


@dataclass(slots=True, eq=False)
class DeviceArray:
    """A strided view of GPU memory, which a launch accepts in place of a NumPy array.

    Slicing and ``astype`` do no work: each launch converts the rows that it reads. Any other index,
    and ``np.asarray``, copy the rows concerned to the host.
    """

    placement: Placement
    owner: object
    """Keeps the memory alive."""
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    stored: str
    """The name of the type in memory, which may be ``bfloat16``."""
    dtype: np.dtype[Any]
    """The type that a kernel reads."""
    misfit: str = ""
    """The error for an item that ``dtype`` cannot hold. Without one, it becomes a bad card."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def plain(self) -> bool:
        """Whether a kernel can use the memory as it is."""
        packed = self.dtype.itemsize
        for length, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if stride != packed and length > 1:
                return False
            packed *= length
        return type_name(self.dtype) == self.stored

    def __len__(self) -> int:
        return self.shape[0]

    def astype(self, dtype: DTypeLike, misfit: str = "") -> Any:
        """The same items, to be read as another type."""
        return self if self.dtype == dtype else replace(self, dtype=np.dtype(dtype), misfit=misfit)

    def repeated(self, rows: int) -> Any:
        """The array as each of these many rows."""
        return replace(self, shape=(rows, *self.shape), strides=(0, *self.strides))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.placement.download(self), dtype)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice and key.step is None:  # the usual case, several times per launch
            start, stop, _ = key.indices(self.shape[0])
            shape = max(stop - start, 0), *self.shape[1:]
            return self._at(self.address + start * self.strides[0], shape, self.strides)
        keys = key if isinstance(key, tuple) else (key,)
        if all(each is None or isinstance(each, slice | int) for each in keys):
            view = self._view(keys)
            return view if view.ndim else np.asarray(view)[()]
        if not (isinstance(keys[0], np.ndarray) and keys[0].dtype.kind in "iu"):
            return np.asarray(self)[key]
        found = np.empty((len(keys[0]), *self.shape[1:]), self.dtype)
        for span, places in self._spans(keys[0]):
            found[places] = np.asarray(self[span])[keys[0][places] - span.start]
        return found[(slice(None), *keys[1:])]

    def __setitem__(self, key: Any, values: Any) -> None:
        """The index is a slice, a row and its columns, rows, or ``np.ix_(rows, columns)``."""
        rows, *rest = key if isinstance(key, tuple) else (key,)
        if isinstance(rows, np.ndarray):
            shape = np.broadcast_shapes(*map(np.shape, (rows, *rest)))
            values = np.broadcast_to(values, shape + self.shape[1 + len(rest) :])
            for span, places in self._spans(rows.ravel()):
                block = np.asarray(self[span])
                block[(rows[places] - span.start, *rest)] = values[places]
                self[span] = block
        elif isinstance(rows, slice):
            part = self[key]
            whole = np.broadcast_to(np.asarray(values, self.dtype), part.shape)
            self.placement.upload(part, whole)
        else:
            block = np.asarray(self[rows : rows + 1])
            block[(0, *rest)] = values
            self[rows : rows + 1] = block

    def _view(self, keys: tuple[slice | int | None, ...]) -> DeviceArray:
        address, axes, kept = self.address, zip(self.shape, self.strides, strict=True), []
        for key in keys:
            length, stride = (1, 0) if key is None else next(axes)
            if isinstance(key, int):
                address += range(length)[key] * stride
            else:
                chosen = range(length)[key or slice(None)]
                address += chosen.start * stride
                kept.append((len(chosen), chosen.step * stride))
        kept += axes
        return self._at(address, tuple(n for n, _ in kept), tuple(step for _, step in kept))

    def _at(self, address: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> DeviceArray:
        facts = self.stored, self.dtype, self.misfit
        return DeviceArray(self.placement, self.owner, address, shape, strides, *facts)

    def _spans(self, rows: NDArray[np.intp]) -> list[tuple[slice, NDArray[np.intp]]]:
        """Runs of rows that are worth one copy, and the places in ``rows`` that each serves."""
        row_bytes, order = max(self[:1].nbytes, 1), np.argsort(rows, kind="stable")
        offsets = rows[order].astype(np.int64) * row_bytes
        apart = (np.diff(offsets) > _NEAR_BYTES) | (np.diff(offsets // _SPAN_BYTES) > 0)
        runs = np.split(order, 1 + np.flatnonzero(apart)) if len(rows) else []
        return [(slice(int(rows[run[0]]), int(rows[run[-1]]) + 1), run) for run in runs]


@cache
def type_name(dtype: np.dtype[Any]) -> str:
    """``dtype.name``, which NumPy takes microseconds to work out."""
    return dtype.name


def c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    """The strides of a contiguous array."""
    return tuple(itemsize * prod(shape[axis + 1 :]) for axis in range(len(shape)))


def on_device(value: Any, name: str) -> Any:
    """The argument as a ``DeviceArray`` if this call can read it on its GPU, or else ``None``."""
    if type(value) is DeviceArray:
        return value
    placement = current_placement.get()
    return None if placement is None else placement.take(value, name)


def result_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Any:
    """An array for one of the call's results. With ``output="device"``, it is on the GPU."""
    placement = current_placement.get()
    found = None if placement is None else placement.zeros(shape, dtype)
    return np.zeros(shape, dtype) if found is None else found


def as_rows(array: Any, rows: int) -> Any:
    """An array [n] as a view [rows, n]. One that has rows is returned as it is."""
    if array.ndim > 1:
        return array
    if type(array) is DeviceArray:
        return array.repeated(rows)
    return np.broadcast_to(array, (rows, len(array)))

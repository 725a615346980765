"""Work on large arrays in blocks, with a checkpoint before each.

One NumPy call over millions of rows cannot be interrupted, and some such calls hold the GIL. A
block takes about a millisecond, and its temporaries stay in the processor's cache. This lives in
the client's package because the input checks, which the engine shares, need it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.device import DeviceArray

_T = TypeVar("_T", bound=np.generic)

CHUNK = 1 << 16
"""The rows in a block, unless they are wide."""


class Scope(Protocol):
    """What may stop a thread's work: the engine's ``Control``."""

    def check(self) -> None:
        """Raise if the work should stop."""


current_scope: ContextVar[Scope | None] = ContextVar("gpu_equity_control", default=None)


def checkpoint() -> None:
    """Raise ``CancelledError`` or ``DeadlineError`` if the current work should stop."""
    scope = current_scope.get()
    if scope is not None:
        scope.check()


def chunks(count: int, step: int = CHUNK) -> Iterator[slice]:
    """Cut ``range(count)`` into slices, with a checkpoint before each."""
    for start in range(0, count, step):
        checkpoint()
        yield slice(start, min(start + step, count))


def row_chunks(array: NDArray[Any]) -> Iterable[slice]:
    """Cut an array's first axis into blocks. Wide rows make shorter blocks.

    An array of one block gets no checkpoint, which would be a large part of a small call's cost.
    """
    if array.size <= CHUNK:
        return (slice(0, len(array)),)
    return chunks(len(array), max(1, min(CHUNK, 8 * CHUNK * len(array) // array.size)))


def mapped(function: Callable[..., NDArray[_T]], *arrays: NDArray[Any]) -> NDArray[_T]:
    """``function(*arrays)``, for a function that gives one row for each row of its arguments."""
    if arrays[0].size <= CHUNK:
        return function(*arrays)
    empty = function(*(array[:0] for array in arrays))
    result = np.empty((len(arrays[0]), *empty.shape[1:]), empty.dtype)
    for rows in row_chunks(arrays[0]):
        result[rows] = function(*(array[rows] for array in arrays))
    return result


def copied(array: NDArray[Any], dtype: type[_T] | np.dtype[_T]) -> NDArray[_T]:
    """A new contiguous array with these values."""
    if array.size <= CHUNK:
        return array.astype(dtype, order="C")
    result = np.empty(array.shape, dtype)
    for rows in row_chunks(array):
        result[rows] = array[rows]
    return result


def contiguous(array: NDArray[Any] | DeviceArray, dtype: type[_T] | np.dtype[_T]) -> NDArray[_T]:
    """Like ``copied``, but an array that is already contiguous and of this type is not copied.

    Nor is a ``DeviceArray``, which each launch converts for itself.
    """
    if isinstance(array, DeviceArray):
        return array.astype(dtype)  # type: ignore[no-any-return]
    return array if array.dtype == dtype and array.flags.c_contiguous else copied(array, dtype)


def joined(arrays: Sequence[NDArray[_T]]) -> NDArray[_T]:
    """``np.concatenate`` of at least one array."""
    dtype = np.result_type(*{array.dtype for array in arrays})
    result, done = np.empty((sum(map(len, arrays)), *arrays[0].shape[1:]), dtype), 0
    for array in arrays:
        checkpoint()
        for rows in row_chunks(array):
            result[done + rows.start : done + rows.stop] = array[rows]
        done += len(array)
    return result


def selected(array: NDArray[_T], flags: NDArray[np.bool_]) -> NDArray[_T]:
    """``array[flags]``."""
    if array.size <= CHUNK:
        return array[flags]
    result, done = np.empty((np.count_nonzero(flags), *array.shape[1:]), array.dtype), 0
    for rows in row_chunks(array):
        kept = array[rows][flags[rows]]
        result[done : done + len(kept)] = kept
        done += len(kept)
    return result


def running_sums(array: NDArray[_T]) -> NDArray[_T]:
    """``np.cumsum`` of a flat array, with the same bits."""
    sums = copied(array, array.dtype)
    for rows in chunks(len(sums)):
        some = sums[max(rows.start - 1, 0) : rows.stop]
        np.cumsum(some, out=some)
    return sums


def first_where(test: Callable[..., NDArray[np.bool_]], *arrays: NDArray[Any]) -> int | None:
    """The first row that ``test(*arrays)`` flags, or ``None``."""
    for rows in row_chunks(arrays[0]):
        if np.count_nonzero(flags := test(*[array[rows] for array in arrays])):
            return int(rows.start + flags.argmax())
    return None


def sort_in_place(array: NDArray[Any]) -> None:
    """``array.sort()``, by halves. The longest step is one partition, a tenth of the work."""
    checkpoint()
    if len(array) <= 32 * CHUNK:
        array.sort()
        return
    half = len(array) // 2
    array.partition(half)
    sort_in_place(array[:half])
    sort_in_place(array[half:])

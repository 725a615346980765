"""Lays out the arguments of one kernel launch, as device.cu reads them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.kernels.launch import Launch, Output, Written
from gpu_equity.kernels.layout import Resident, lookup_tables
from gpu_equity.kernels.specs.grid import Grid, GridCall
from gpu_equity_client.device import DeviceArray


class Parcel:
    """The contents of a transfer buffer, which has the same layout on the host and the GPU.

    It holds the grid's words, the input arrays that are not resident, the written arrays, the
    outputs, and ``Grid::taken``.

    Attributes:
        units: The total units of all the launches.
        inputs_end: The bytes before this offset are copied to the GPU.
        outputs_end: Those from ``inputs_end`` up to this offset are copied back.
        size: The bytes in the whole buffer.
    """

    def __init__(self, launches: Sequence[Launch], address_of: Callable[[Any], int]) -> None:
        """``address_of`` finds a resident array or a ``DeviceArray`` on the GPU."""
        self._launches = launches
        ends = list(accumulate(launch.units for launch in launches))
        self.units = ends[-1]
        self._words = words = [0] * (len(Grid._fields) + len(GridCall._fields) * len(launches))
        self._offsets = {}  # by word: those that point into the buffer
        self._calls = []
        carried: dict[int, NDArray[Any]] = {}
        filled: dict[int, NDArray[Any]] = {}
        output_words = []
        for end, launch in zip(ends, launches, strict=True):
            self._calls.append((end, 8 * len(words)))
            output_words.append(len(words) + 1)
            for value in lookup_tables(launch.game), None, launch.first, *launch.words:
                if value is None or isinstance(value, int):
                    words.append(value or 0)
                elif isinstance(value, (Resident, DeviceArray)):
                    words.append(address_of(value))
                else:
                    (filled if isinstance(value, Written) else carried)[len(words)] = value
                    words.append(0)

        at = aligned(8 * len(words))
        self._arrays = []
        for word, array in carried.items():
            self._offsets[word] = at
            self._arrays.append((at, array))
            at += aligned(array.nbytes)
        self.inputs_end = at
        self._filled = []
        for word, array in filled.items():
            self._offsets[word] = at
            self._filled.append((at, array))
            at += aligned(array.nbytes)
        self._outputs = []
        for word, launch in zip(output_words, launches, strict=True):
            size = prod(launch.output_shape) * np.dtype(launch.dtype).itemsize
            self._offsets[word] = at
            self._outputs.append(slice(at, at + size))
            at += aligned(size)
        self.outputs_end = at
        self.size = at + 8

    def pack(
        self, host: NDArray[np.uint8], address: int, shared: int, scratch: int, workspace: int
    ) -> None:
        """Fill ``host``, for a copy to ``address``. ``shared`` and ``scratch`` are per warp."""
        words = self._words
        taken = address + self.outputs_end
        head = [*Grid(self.units, shared // 4, scratch, workspace, taken)]
        for end, offset in self._calls:
            head += GridCall(end, address + offset)
        words[: len(head)] = head
        for word, offset in self._offsets.items():
            words[word] = address + offset
        host[: 8 * len(words)].view(np.uint64)[:] = words
        for at, array in self._arrays:
            host[at : at + array.nbytes] = as_bytes(array)

    def unpack(self, host: NDArray[np.uint8]) -> list[Output]:
        """Fill the written arrays, and copy out each launch's output."""
        for at, array in self._filled:
            as_bytes(array)[:] = host[at : at + array.nbytes]
        return [
            host[place].view(launch.dtype).reshape(launch.output_shape).copy()
            for launch, place in zip(self._launches, self._outputs, strict=True)
        ]


def aligned(size: int) -> int:
    """Round up to a cache line."""
    return size + -size % 128


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """An array's memory, in C order."""
    return np.ascontiguousarray(array).ravel().view(np.uint8)

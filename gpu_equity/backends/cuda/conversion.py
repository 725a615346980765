"""The launches of ``Convert`` that read and fill a ``DeviceArray``."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.cuda.parcel import as_bytes
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs.convert import Convert, Stored, Wanted
from gpu_equity_client.device import DeviceArray, type_name

_BYTE = np.dtype(np.uint8)
_STORED = {"i": Stored.SIGNED_ITEMS, "f": Stored.FLOAT_ITEMS}
_WANTED = {
    "uint8": Wanted.AS_CARDS,
    "bool": Wanted.AS_FLAGS,
    "uint64": Wanted.AS_COUNTS,
    "float32": Wanted.AS_FLOATS,
    "float64": Wanted.AS_DOUBLES,
}


def converting(array: DeviceArray, target: Any) -> Launch:
    """Write the array's items as its ``dtype``. ``target`` is a written array, or an address."""
    if array.stored == "bfloat16":
        stored, itemsize = Stored.BFLOAT_ITEMS, 2
    else:
        held = np.dtype(array.stored)
        stored, itemsize = _STORED.get(held.kind, Stored.UNSIGNED_ITEMS), held.itemsize
    name = type_name(array.dtype)
    wanted = Wanted.SAME_BITS if name == array.stored else _WANTED[name]
    _, height, width = (1, 1, *array.shape)[-3:]
    row_stride, height_stride, width_stride = (x % 2**64 for x in (0, 0, *array.strides)[-3:])
    source: Any = replace(array, shape=(1,), strides=(1,), stored="uint8", dtype=_BYTE)
    layout = array.size, height, width, 0, row_stride, height_stride, width_stride
    return Convert(*layout, itemsize, stored, wanted, source, target).launch()


def filling(array: DeviceArray, values: NDArray[Any]) -> Launch:
    """Copy values of its type and shape to a plain array."""
    size = array.dtype.itemsize
    layout = array.size, 1, 1, 0, size, 0, 0
    kinds = Stored.UNSIGNED_ITEMS, Wanted.SAME_BITS
    return Convert(*layout, size, *kinds, as_bytes(values), array).launch()  # type: ignore[arg-type]

"""The spec of src/kernels/convert.h."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U8, Out, kernel

CONVERT_ITEMS = 1024
"""Per unit of ``Convert``."""
NOT_A_CARD = 254


class Stored(IntEnum):
    """What kind of number the source holds."""

    UNSIGNED_ITEMS = 0  # also booleans
    SIGNED_ITEMS = 1
    FLOAT_ITEMS = 2
    BFLOAT_ITEMS = 3


class Wanted(IntEnum):
    """What to write. An item that does not fit is counted."""

    SAME_BITS = 0
    AS_CARDS = 1  # uint8 from integers, with NOT_A_CARD for what does not fit
    AS_FLAGS = 2  # bool, from zeros and ones
    AS_COUNTS = 3  # uint64, from integers that are not negative
    AS_FLOATS = 4
    AS_DOUBLES = 5


@kernel(np.uint32)
class Convert(NamedTuple):
    """Copies a strided array of three axes to a contiguous one. The output counts the misfits."""

    items: int  # fewer than 2**32
    height: int  # the lengths of the second and third axes
    width: int
    start: int  # the first item's offset in `source`, in bytes
    row_stride: int  # in bytes, modulo 2**64
    height_stride: int
    width_stride: int
    item_bytes: int  # of the source
    stored: int
    wanted: int
    source: U8
    target: Out[np.uint8]

    def launch(self) -> Launch:
        units = -(-self.items // CONVERT_ITEMS)
        return Launch.of(self, GAMES["holdem"], units, CONVERT_ITEMS * 2.0, (1,), summed=True)

"""The NumPy reference of Convert."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpu_equity.backends.numpy.base import numpy_kernel
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.specs.convert import NOT_A_CARD, Convert, Stored, Wanted


@numpy_kernel.register
def _convert(arguments: Convert, launch: Launch) -> Output:
    height, width = arguments.height, arguments.width
    shape = arguments.items // (height * width), height, width
    steps = arguments.row_stride, arguments.height_stride, arguments.width_stride
    strides = np.array(steps, np.uint64).view(np.int64).tolist()
    kind = f"{'uifu'[arguments.stored]}{arguments.item_bytes}"
    items: Any = np.ndarray(shape, kind, arguments.source.data, arguments.start, strides).ravel()
    if arguments.stored == Stored.BFLOAT_ITEMS and arguments.wanted != Wanted.SAME_BITS:
        items = (items.astype(np.uint32) << 16).view(np.float32)
    fits = np.ones(len(items), bool)
    if arguments.wanted == Wanted.AS_CARDS:
        fits = (items >= 0) & (items <= 255)
        items = np.where(fits, items.astype(np.uint8), np.uint8(NOT_A_CARD))
    elif arguments.wanted == Wanted.AS_FLAGS:
        fits, items = (items == 0) | (items == 1), items != 0
    elif arguments.wanted == Wanted.AS_COUNTS:
        fits, items = items >= 0, items.astype(np.uint64)
    elif arguments.wanted != Wanted.SAME_BITS:
        with np.errstate(all="ignore"):
            items = items.astype(np.float32 if arguments.wanted == Wanted.AS_FLOATS else np.float64)
    arguments.target.reshape(-1).view(np.uint8)[:] = items.view(np.uint8)
    return np.array([np.count_nonzero(~fits)])

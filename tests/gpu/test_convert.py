"""The kernel that converts device arrays, on the CPU, against its NumPy reference."""

from itertools import product

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity.kernels.launch import written
from gpu_equity.kernels.specs.convert import Convert, Stored, Wanted

TARGETS = dict(zip(list(Wanted)[1:], ("u1", "u1", "u8", "f4", "f8"), strict=True))
INTEGERS = list(product((Stored.UNSIGNED_ITEMS, Stored.SIGNED_ITEMS), (1, 2, 4, 8)))
FLOATS = [*product([Stored.FLOAT_ITEMS], (2, 4, 8)), (Stored.BFLOAT_ITEMS, 2)]


@pytest.mark.parametrize(("stored", "size"), INTEGERS + FLOATS)
def test_every_conversion_of_a_reversed_and_transposed_array(engine, stored, size):
    bits = np.arange(1 << 16).astype(f"u{size}")  # so every float16 and bfloat16
    if size > 2:
        bits[1000:] = np.random.default_rng(0).integers(256**size, size=64_536, dtype=bits.dtype)
    view = bits.reshape(16, 64, 64)[::-1].transpose(2, 0, 1)
    start, strides = view.ctypes.data - bits.ctypes.data, [x % 2**64 for x in view.strides]
    for wanted in Wanted:
        if (stored, size) in FLOATS and wanted in (Wanted.AS_CARDS, Wanted.AS_COUNTS):
            continue
        found = []
        for each in engine, Engine("numpy"):
            target = np.zeros(view.size, TARGETS.get(wanted, bits.dtype))
            layout = view.size, *view.shape[1:], start, *strides, size
            arguments = Convert(*layout, stored, wanted, bits.view(np.uint8), written(target))
            found.append((target, next(each.run([arguments.launch()]))))
        np.testing.assert_equal(found[0], found[1], wanted.name)

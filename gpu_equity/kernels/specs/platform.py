"""The constants of src/platform/."""

import numpy as np

from gpu_equity.kernels.launch import LANES as LANES
from gpu_equity.kernels.specs import formula

GPU_STRIDE = LANES + 1
"""The distance between two ``Words`` of a lane. Rows and columns both avoid bank conflicts."""
WORD = np.dtype((np.uint32, GPU_STRIDE))
"""One of a team's ``Words``: a 32-bit value per lane."""
WORD_BYTES = WORD.itemsize

DOUBLE_LANES = 4
"""The partial sums that a thread keeps when it adds up doubles."""
DIGITS, DIGIT_BITS = 5, 26
"""A 128-bit sum is returned in this many digits, of this many bits each."""


@formula
def round_up(count: int, step: int) -> int:
    """The smallest multiple of ``step`` that is at least ``count``."""
    return (count + step - 1) // step * step

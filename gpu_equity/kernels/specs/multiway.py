"""The arguments and memory sizes of src/kernels/multiway.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.specs import U32, U64

GROSS, MASS, SHARES, WON, TIED, CATEGORY = range(6)
FIGURES = CATEGORY + 9
COLUMNS = 52
DOUBLE_LANES = 4
SHARED_BYTES = 8 * FIGURES * LANES + 8 * 320

_MOST_COMBOS = 1344
_MOST_STRENGTHS = 91 + 56  # on one board: the pairs of ranks, and the holdings in a flush suit


class Multiway(NamedTuple):
    board_count: int
    passes: int
    pieces: int
    piece_size: int
    deals: int
    boards: U64
    board_weights: NDArray[np.float64]
    combo_count: int
    combos: U64
    pairs: U32
    columns: U32
    common: int
    width: int
    weights: NDArray[np.float64]
    partners: U64
    least: NDArray[np.float64]
    eligible: int
    listed: int
    starts: U32
    listed_pairs: U32
    listed_weights: NDArray[np.float64]


def scratch_bytes(heroes: int, width: int) -> int:
    """The scratch memory of ``Multiway``."""
    levels = 2 * min(heroes, _MOST_STRENGTHS) + 1
    return 8 * COLUMNS * COLUMNS + 4 * _MOST_COMBOS + 8 * levels * 3 * (width + DOUBLE_LANES)

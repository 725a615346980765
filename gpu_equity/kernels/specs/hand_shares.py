"""The arguments and memory sizes of src/kernels/hand_shares.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, WORD_BYTES
from gpu_equity.kernels.specs import U32, U64

# struct Sheet
FREE = 0
SHARING = FREE + 52
HIGH = SHARING + 2 * 22
HAS_LOW = HIGH + 2 * 1326
LOW = HAS_LOW + 1
SHEET_DEALS = 32
"""Per group."""
MOST_SHEETS = 128
"""Per batch of ``LANES`` groups."""

# enum HandShares::Sum
WON, MET, WON_WON, WON_MET, MET_MET, SERVED, SUMS = range(7)

PAIR_OUTCOMES_SHARED_BYTES = (3 * SHEET_DEALS + 4) * WORD_BYTES
HAND_SHARES_SHARED_BYTES = 2 * LANES * WORD_BYTES


class PairOutcomes(NamedTuple):
    seats: int
    sheets: int
    deals: U64


class HandShares(NamedTuple):
    batches: int
    sheets: int
    outcomes: U32
    weights: NDArray[np.float64]
    count: int  # type: ignore[assignment]  # hides tuple.count, to match the struct
    hands: U64


def sheet_rows(game: Game) -> int:
    """``Sheet::rows``."""
    return LOW + 2 * 28 * game.hilo

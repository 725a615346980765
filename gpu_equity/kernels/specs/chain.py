"""What the sampling kernels share: poker/chain.h, poker/moves.h and poker/particles.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.specs import U8, U32

FULL_STRENGTH = 4096
MOST_HITS = 256
REPORT_WORDS = 3
"""In a ``StartReport``: the bits of its fraction, its exponent and its draws."""
START_SCRATCH_BYTES = 4 * (2 * 64 + 9 * LANES + 5 * MOST_HITS)


class MoveCounts(NamedTuple):
    redeals: int = 0
    redraws: int = 0
    discards: int = 0
    trades: int = 0
    exchanges: int = 0
    swapping_count: int = 0
    swapping: U8 | None = None
    places: U32 | None = None


class ParticlePlan(NamedTuple):
    hits: int = 0
    draws: int = 0
    demands: NDArray[np.float32] | None = None
    rates: NDArray[np.float64] | None = None
    steps: int = 0
    strengths: U32 | None = None
    redraws: int = 0


class Chain(NamedTuple):
    seed: int
    groups: int
    first_group: int
    slot_words: int
    attempts: int
    particles: ParticlePlan
    moves: MoveCounts

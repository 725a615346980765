"""What the sampling kernels share: poker/chain.h, poker/moves.h and poker/particles.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.kernels.specs import F32, F64, U8, U32, Parts, memory
from gpu_equity.kernels.specs.platform import WORD

FULL_STRENGTH = 4096
"""Tempering scales the boosts of light combos by a strength out of this."""
MOST_HITS = 256
REPORT_WORDS = 3
"""The 64-bit words of a ``StartReport``: the bits of its fraction, its exponent and its draws."""
START_SCRATCH_BYTES = 6784
"""The room for a ``struct StartScratch``, which asserts that it fits."""


class MoveCounts(NamedTuple):
    """How many moves of each kind come between two deals. Swaps need the ranges' ``members``."""

    redeals: int = 0  # new combos for all ranges at once
    redraws: int = 0  # per range: a new combo
    discards: int = 0  # a seat swaps a card with the undealt deck
    trades: int = 0  # two seats swap a card
    exchanges: int = 0  # two seats swap their hands
    swapping_count: int = 0
    swapping: U8 | None = None  # the seats that have a range
    places: U32 | None = None  # [i, bit]: what the i-th lowest card adds to a hand's number


class ParticlePlan(NamedTuple):
    """How to start a group by sequential Monte Carlo."""

    hits: int = 0  # a stage stops at this many combos that fit some particle; 0 for no particles
    draws: int = 0  # or after this many draws, a multiple of LANES
    demands: F32 | None = None  # [slot, bit]: the odds that the slot takes an uncontested card
    rates: F64 | None = None  # [slot]: the chance of drawing a combo, per unit of boosted weight
    steps: int = 0  # of tempering
    strengths: U32 | None = None  # [steps], rising to FULL_STRENGTH
    redraws: int = 0  # per step and range


class Chain(NamedTuple):
    seed: int
    groups: int  # units per row
    first_group: int  # the number of each row's first group
    slot_words: int  # Slots::stride
    attempts: int  # at exact starts, a multiple of LANES; 0 if the table has no range
    particles: ParticlePlan
    moves: MoveCounts


@memory
def chain_shared(slot_count: int, slot_words: int, counters: int) -> Parts:
    """Each lane's slots, and then counters that belong to the whole team."""
    return {"slots": (WORD, slot_count * slot_words), "counts": (np.uint32, counters)}

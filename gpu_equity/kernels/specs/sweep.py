"""The arguments and memory sizes of src/kernels/sweep.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.specs import U32, U64

# The totals of SweepRanges.
HIGH, LOW, VILLAIN_LOW, SCOOPED, LOST, HERO_CATEGORY = range(6)
VILLAIN_CATEGORY = HERO_CATEGORY + 9
SWEEP_TOTALS = VILLAIN_CATEGORY + 9

NO_TWIN = 2**32 - 1


class Duel(NamedTuple):
    boards: U64
    runout_count: int
    runouts: U64
    copies: U32 | None
    heroes: U64
    hero_spans: U64
    most_heroes: int
    twins: U32
    villains: U64
    villain_count: int


class SweepRanges(NamedTuple):
    hero_weights: U64
    villain_weights: U64
    villain_twins: U32
    duel: Duel


class SweepHands(NamedTuple):
    channels: int
    weights: U64
    weights_by_row: int
    bins: int
    potential: int
    hand_endings: int
    endings: int
    duel: Duel


LEVELS_BYTES = 4 * (2 * 320 + 2)
SWEEP_SHARED_BYTES = LEVELS_BYTES + 8 * LANES * SWEEP_TOTALS
"""``Levels``, and the sums of ``SweepRanges``."""


def sweep_scratch_bytes(heroes: int, villains: int) -> int:
    """The scratch memory of a ``Sweep``, with a ``Gains`` in its spare part."""
    sides = 20 * (heroes + -heroes % 64 + villains + -villains % 64)
    pair_ladder, blockers, gains = 8 * 193 * 56 + 4 * 384, 8 * 52, 8 * 52 * 21 + 4 * heroes
    return pair_ladder + sides + blockers + gains

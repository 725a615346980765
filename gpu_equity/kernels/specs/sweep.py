"""The spec of src/kernels/sweep.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U32, U64, Parts, formula, kernel, memory
from gpu_equity.kernels.specs.lookup_tables import (
    CARDS,
    CATEGORIES,
    COMBOS,
    LEVELS_BYTES,
    ROW_WIDTH,
)
from gpu_equity.kernels.specs.platform import LANES, round_up

# A unit's output of SweepRanges.
HIGH, LOW, VILLAIN_LOW, SCOOPED, LOST, HERO_CATEGORY = range(6)
VILLAIN_CATEGORY = HERO_CATEGORY + CATEGORIES
TOTALS = VILLAIN_CATEGORY + CATEGORIES

NO_SAME_COMBO = 2**32 - 1

MOST_LEVELS = 192
"""A board gives few distinct strengths: at most 91 by ranks and 92 by flush cards."""
COLUMNS = 56
"""Of the grid: one per card, one for all cards, one that stays 0, and padding."""
KINDS = 4 * ROW_WIDTH
"""Of two-card hands: their ranks, and which of the two are in the flush suit."""
SET_WORDS = -(-COMBOS // 64)
"""Of a set with a bit per combo."""


@formula
def hand_width(channels: int, details: bool, bins: int) -> int:
    """The length of a hand's row in the output of ``SweepHands``. ``details`` is ``bins > 0``."""
    return 2 * channels + 2 * details + bins


@memory
def sweep_shared() -> Parts:
    """A ``Levels``, and each lane's sums in ``SweepRanges``."""
    return {"levels": (np.uint8, LEVELS_BYTES), "sums": (np.float64, LANES * TOTALS)}


@memory
def sweep_scratch(heroes: int, villains: int) -> Parts:
    """The arrays of ``StrengthBuckets``, of the two ``Side``, of ``Blockers`` and of ``Gains``."""
    return {
        "grid": (np.uint64, (MOST_LEVELS + 1) * COLUMNS),
        "kinds": (np.uint32, KINDS),
        "hero_places": (np.uint32, round_up(heroes, LANES)),
        "hero_ratings": (np.uint32, round_up(heroes, LANES)),
        "villain_places": (np.uint32, round_up(villains, LANES)),
        "villain_ratings": (np.uint32, round_up(villains, LANES)),
        "left": (np.uint64, villains + 1),  # the weights that the board leaves, and then a 0
        "blockers": (np.uint64, CARDS),
        "holders": (np.uint64, CARDS * SET_WORDS),
        "end_rows": (np.uint32, heroes),
    }


class HeadsUp(NamedTuple):
    """What the two kernels share."""

    boards: U64  # per row: the board, and every card out of play
    runout_count: int  # units per row
    runouts: U64  # those that clash with a row are skipped
    copies: U32 | None  # how many runouts each stands for
    heroes: U64
    hero_spans: U64  # per row: its first hero, how many, and its first row of output
    most_heroes: int
    same_combos: U32  # for each hero, the villain with the same cards, or NO_SAME_COMBO
    villains: U64
    villain_count: int

    @property
    def sizes(self) -> tuple[int, int]:
        """The bytes of shared and of scratch memory."""
        return sweep_shared(), sweep_scratch(self.most_heroes, self.villain_count)


@kernel(np.float64)
class SweepRanges(NamedTuple):
    hero_weights: U64
    villain_weights: U64
    villain_same_combos: U32  # for each villain, the hero with the same cards, or NO_SAME_COMBO
    heads_up: HeadsUp

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units = self.heads_up.runout_count
        return Launch.of(self, game, units, unit_cost, (TOTALS,), *self.heads_up.sizes)


@kernel(np.uint64)
class SweepHands(NamedTuple):
    channels: int  # weightings of the villain's combos
    weights: U64  # [rows or 1, channels, villains]
    weights_by_row: int
    bins: int
    potential: int  # whether to count gains; needs bins
    # With one weighting, no bins and every runout listed once, the next two may be the numbers of
    # runouts that avoid one given hand, and two given hands. Otherwise they are 0.
    hand_endings: int
    endings: int
    heads_up: HeadsUp

    def launch(self, game: Game, unit_cost: float) -> Launch:
        spans = self.heads_up.hero_spans
        units = len(spans) * self.heads_up.runout_count
        shape = int(spans[:, 1].sum()), hand_width(self.channels, self.bins > 0, self.bins)
        return Launch.of(self, game, units, unit_cost, shape, *self.heads_up.sizes, summed=True)

"""The spec of src/kernels/hand_levels.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U32, U64, kernel
from gpu_equity.kernels.specs.lookup_tables import LEVELS_BYTES
from gpu_equity.kernels.specs.platform import LANES, round_up

LEVEL_COUNT = 512
"""Level 0 is a blocked hand. A board has at most 192 levels of high hands, and 255 of lows."""
LEVEL_BITS, WORD_LEVELS = 10, 3
"""A word holds a hand's levels on three boards, each with a spare bit above it."""
MOST_LEVEL_WORDS = 2**LEVEL_BITS - 1
"""Per hand in one launch of ``CountWins``, whose counters are as wide as a level."""


@kernel(np.uint32)
class LevelHands(NamedTuple):
    count: int  # type: ignore[assignment]
    hands: U64
    board_count: int
    boards: U64

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units, shape = -(-self.board_count // WORD_LEVELS), (1 + game.hilo, self.count)
        scratch = 4 * round_up(self.count, LANES)
        return Launch.of(self, game, units, unit_cost, shape, LEVELS_BYTES, scratch)


@kernel(np.uint32)
class CountWins(NamedTuple):
    count: int  # type: ignore[assignment]  # a multiple of LANES
    words: int
    levels: U32  # [count, words], as LevelHands packs them

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units, shape = self.count // LANES, (self.count, LANES)
        return Launch.of(self, game, units, unit_cost, shape, scratch=4 * LANES * self.words)

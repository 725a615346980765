"""The spec of src/kernels/sampled_features.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U64, kernel
from gpu_equity.kernels.specs.platform import LANES

# A unit's output is [SUMS, LANES], in quarters of a pot: won at the end, its square, won if no
# more cards came, and gained between the two.
WON, SQUARES, AHEAD, GAINED, SUMS = range(5)


@kernel(np.uint32)
class SampledFeatures(NamedTuple):
    seed: int
    groups: int  # units per row
    opponents: int  # per runout
    known: U64  # per row: the hand, the board, every card out of play, and the row's number

    def launch(self, game: Game, unit_cost: float) -> Launch:
        return Launch.of(self, game, self.groups * len(self.known), unit_cost, (SUMS, LANES))

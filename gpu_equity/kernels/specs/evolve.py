"""The spec of src/kernels/evolve.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U32, formula, kernel
from gpu_equity.kernels.specs.platform import WORD_BYTES

MOST_POOL = 12

# The columns of the output, which has a row per class.
TRIALS, RETURNED, SUMS = range(3)


@formula
def pair_word(pool: int, lower: int, higher: int) -> int:
    """The shared word that rates two of the pool's cards. The cards themselves come first."""
    return pool + higher * (higher - 1) // 2 + lower


@kernel(np.uint64)
class Evolve(NamedTuple):
    seed: int
    round: int
    seats: int  # with the hero; at most 10
    deals: int  # per lane
    pool: int  # from the number of hole cards to MOST_POOL
    good: U32  # a bit for each class
    cell_steps: U32  # [hole cards, 52]; these three number the classes, as the ranges' grid does
    rows: U32  # the row's first class << 5 | its pairing
    within_row: U32  # [pairings, 4 ** hole cards]

    def launch(self, game: Game, units: int, unit_cost: float, classes: int) -> Launch:
        shared = pair_word(self.pool, 0, self.pool) * WORD_BYTES
        return Launch.of(self, game, units, unit_cost, (classes, SUMS), shared, summed=True)

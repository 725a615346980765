"""The spec of src/kernels/evaluate.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U8, U32, kernel
from gpu_equity.kernels.specs.platform import LANES, round_up

EVALUATE_ROWS = 256
"""Per unit of ``Evaluate``."""

# The first axis of the output of Evaluate, and of a unit's output of Versus.
POKERVAL, STRENGTH, LOW, RATINGS = range(4)
HALVES_WON, BOARDS_MET, VERSUS_SUMS = range(3)


@kernel(np.uint32)
class Evaluate(NamedTuple):
    rows: int
    board_size: int
    holes: U8  # [rows, hole cards], as 4 * rank + suit. Both arrays have at least four bytes
    boards: U8  # [rows, board_size], 255 for none

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units, shape = -(-self.rows // EVALUATE_ROWS), (RATINGS, round_up(self.rows, LANES))
        return Launch.of(self, game, units, unit_cost, shape, summed=True)


@kernel(np.uint32)
class Versus(NamedTuple):
    count: int  # type: ignore[assignment]
    boards: int
    strengths: U32  # [boards, count], 0 where the board blocks the hand

    def launch(self, game: Game, unit_cost: float) -> Launch:
        return Launch.of(self, game, self.count, unit_cost, (VERSUS_SUMS, self.count))

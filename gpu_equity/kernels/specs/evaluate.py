"""The spec of src/kernels/evaluate.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U8, Out, kernel

EVALUATE_ROWS = 256
"""Per unit of ``Evaluate``."""


@kernel(np.uint32)
class Evaluate(NamedTuple):
    """The output is not 0 if some row cannot be dealt. Such a row's ratings are 0."""

    rows: int
    board_size: int
    holes: U8  # [rows, hole cards], as 4 * rank + suit
    boards: U8  # [rows, board_size], 255 for none
    pokervals: Out[np.uint32]  # [rows]
    strengths: Out[np.uint32]
    lows: Out[np.uint32] | None  # only in a hi-lo game

    def launch(self, game: Game, unit_cost: float) -> Launch:
        return Launch.of(self, game, -(-self.rows // EVALUATE_ROWS), unit_cost, (1,), summed=True)

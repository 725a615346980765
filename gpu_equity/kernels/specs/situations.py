"""The spec of src/kernels/situations.h, and the rows and results that the feature kernels share."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U8, Out, kernel

SURVEY_ROWS = 2048
"""Per unit of ``Survey``."""

# A unit's output of Survey starts with the number of good rows whose boards have 0 to 5 cards.
FIRST_FAULT = 6  # 1 + the place in the unit of its first bad row, or 0
SURVEY_WORDS = 7


class Situations(NamedTuple):
    """Hands on boards as the caller gave them: ``4 * rank + suit``, or any other number."""

    rows: int
    board_size: int
    holes: U8  # [rows, hole cards]
    boards: U8  # [rows, board_size], 255 for none


class Figures(NamedTuple):
    """An array for each feature that is wanted, with a row for each situation."""

    single: int  # whether the arrays are float32 instead
    bins: int
    clusters: int
    strength: Out[np.float64] | None
    ehs: Out[np.float64] | None
    ehs2: Out[np.float64] | None
    ppot: Out[np.float64] | None
    npot: Out[np.float64] | None
    histogram: Out[np.float64] | None
    ochs: Out[np.float64] | None


@kernel(np.uint32)
class Survey(NamedTuple):
    situations: Situations
    blocked: Out[np.uint8] | None  # if given, a hand that shares a card with its board is no fault

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units = -(-self.situations.rows // SURVEY_ROWS)
        return Launch.of(self, game, units, unit_cost, (SURVEY_WORDS,))

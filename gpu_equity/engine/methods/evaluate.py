"""``evaluate``: the values of given hands."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import refuse_situation, situation_rows
from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.rating import rate_rows
from gpu_equity.games import Game
from gpu_equity_client.blocks import first_where
from gpu_equity_client.inputs import CardsInput
from gpu_equity_client.results import Evaluation


def evaluate(core: Core, hole: CardsInput, board: CardsInput, game: Game) -> Evaluation:
    """``Engine.evaluate``."""
    holes, boards = situation_rows(hole, board, game)
    core.require_rows(len(holes), 24)
    values = rate_rows(core, holes, boards, game)
    # The kernel spots duplicates as it builds the masks, far faster than NumPy could beforehand.
    if (row := first_where(np.logical_not, values[1])) is not None:
        refuse_situation(holes, boards, row, game)
    return Evaluation(*values)

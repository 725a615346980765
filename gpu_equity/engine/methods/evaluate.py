"""``evaluate``: the values of given hands."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import refuse_situation
from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.rating import rate_rows
from gpu_equity.games import get_game
from gpu_equity_client.blocks import first_where
from gpu_equity_client.requests.rows import EvaluateRequest
from gpu_equity_client.results import Evaluation


def evaluate(core: Core, request: EvaluateRequest) -> Evaluation:
    """``Engine.evaluate``."""
    game = get_game(request.game)
    holes, boards = request.situations(game.name, game.hole)
    core.require_rows(len(holes), 24)
    values = rate_rows(core, holes, boards, game)
    # The kernel spots duplicates as it builds the masks, far faster than NumPy could beforehand.
    if (row := first_where(np.logical_not, values[1])) is not None:
        refuse_situation(holes, boards, row, game)
    return Evaluation(*values)

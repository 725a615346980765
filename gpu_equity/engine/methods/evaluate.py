"""``evaluate``: the values of given hands."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import refuse_situation
from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.rating import fill_ratings
from gpu_equity.games import get_game
from gpu_equity_client.device import result_zeros
from gpu_equity_client.requests.rows import EvaluateRequest
from gpu_equity_client.results import Evaluation


def evaluate(core: Core, request: EvaluateRequest) -> Evaluation:
    """``Engine.evaluate``."""
    game = get_game(request.game)
    holes, boards = request.situations(game.name, game.hole)
    core.require_rows(len(holes), 24, request.output)
    values = [result_zeros((len(holes),), np.uint32) for _ in range(3)]
    if rows := fill_ratings(core, holes, boards, game, values):
        row = rows.start + int(np.asarray(values[1][rows]).argmin())
        refuse_situation(holes, boards, row, game)
    return Evaluation(*values)

"""``equity_matrix``: each of the 1,326 Hold'em hands against every other."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.engine.core import Core
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.rows.prepared_board import prepared_board
from gpu_equity.games import GAMES
from gpu_equity_client.blocks import chunks
from gpu_equity_client.requests.tables import EquityMatrixRequest

_BLOCK = 64


def equity_matrix(core: Core, request: EquityMatrixRequest) -> NDArray[np.float32]:
    """``Engine.equity_matrix``."""
    board = prepared_board(core, GAMES["holdem"], request.board)
    if not board.board:
        return matchups.equities().astype(np.float32)
    hands, places, net = board.hands.masks, board.places, board.net_wins(core)
    matrix = np.zeros((len(hands), len(hands)), np.float32)
    for rows in chunks(len(places), _BLOCK):
        shares = (net[rows] + board.showdowns) / (2 * board.showdowns)
        meets = hands[places[rows], None] & hands[places] == 0
        matrix[places[rows, None], places] = shares * meets
    return matrix

"""``equity_matrix``: each of the 1,326 Hold'em hands against every other."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import cards_of, subsets
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import read_board
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.rows.rating import rate_rows
from gpu_equity.games import GAMES
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.evaluate import Versus
from gpu_equity_client.errors import CardError
from gpu_equity_client.requests.tables import EquityMatrixRequest

_HOLDEM = GAMES["holdem"]
_HANDS = 1326


def equity_matrix(core: Core, request: EquityMatrixRequest) -> NDArray[np.float32]:
    """``Engine.equity_matrix``."""
    cards = read_board(request.board, _HOLDEM)
    if not cards:
        return matchups.equities().astype(np.float32)
    if len(cards) < 3:
        raise CardError(f"the matrix needs a board of 0, 3, 4 or 5 cards, not {len(cards)}")
    hands, needs = matchups.all_hands().masks, 5 - len(cards)
    runouts = cards_of(subsets([card for card in range(52) if card not in cards], needs), needs)
    boards = np.hstack([np.tile(np.array(cards, np.uint8), (len(runouts), 1)), runouts])
    holes = np.tile(cards_of(hands, 2), (len(boards), 1))
    strengths = rate_rows(core, holes, np.repeat(boards, _HANDS, axis=0), _HOLDEM)[1]

    versus = Versus(_HANDS, len(boards), resident(strengths.reshape(-1, _HANDS)))
    launch = versus.launch(_HOLDEM, 0.2 * strengths.size)
    halves, met = np.concatenate(list(core.slices(launch))).transpose(1, 0, 2)
    matrix = halves / (2 * np.maximum(met, 1))
    return np.where(hands[:, None] & hands, 0, matrix).astype(np.float32)

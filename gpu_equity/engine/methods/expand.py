"""``expand``: a range's combos and weights."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import card_fault, cards_of, read_cards
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import expand_range, read_board
from gpu_equity.engine.methods.shared import range_options
from gpu_equity.games import get_game
from gpu_equity.memory import reserve
from gpu_equity_client.blocks import CHUNK, copied
from gpu_equity_client.requests.tables import ExpandRequest
from gpu_equity_client.results import Expansion


def expand(core: Core, request: ExpandRequest) -> Expansion:
    """``Engine.expand``."""
    game, options = get_game(request.game), range_options(request)
    board, dead = read_board(request.board, game), read_cards(request.dead, game, "the dead cards")
    if fault := card_fault(board + dead, game, "the board and dead cards"):
        raise fault
    found = expand_range(
        core, request.text, game, request.syntax, board, dead, options, request.size
    )
    reserve(core.limits, found.count * (16 + found.size))
    if (weights := found.weights) is None:  # a large range is filled in blocks, by ``copied``
        weights = np.ones(found.count) if found.count <= CHUNK else np.broadcast_to(1, found.count)
    cards = cards_of(found.masks, found.size)
    notes = found.syntax, list(found.warnings), found.reading, list(found.clauses)
    return Expansion(cards, copied(weights, np.float64), *notes)

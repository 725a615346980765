"""``range_equities``: each of the 1,326 Hold'em hands against ranges given as weights."""

from __future__ import annotations

import numpy as np

from gpu_equity.cards import card_fault, faulty_rows, masks_of
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.sweep import board_cost, sweep_hands
from gpu_equity.engine.totals import Floats
from gpu_equity.games import GAMES
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.requests.rows import RangeEquitiesRequest

_HOLDEM = GAMES["holdem"]
_HANDS = 1326
_BLOCK = 1024


def range_equities(core: Core, request: RangeEquitiesRequest) -> Floats:
    """``Engine.range_equities``."""
    shape, ranges = request.weights.shape, request.weights.reshape(-1, _HANDS)
    core.require_rows(len(ranges), 8 * _HANDS)
    cards = np.broadcast_to(request.boards, (len(ranges), request.boards.shape[-1]))
    unusable = np.empty(len(ranges), bool)
    for first in range(0, len(ranges), _BLOCK):
        checkpoint()
        block = ranges[first : first + _BLOCK]
        unusable[first : first + _BLOCK] = ~((block >= 0) & (block < np.inf)).all(axis=1)
    if (bad := unusable | faulty_rows(cards, _HOLDEM)).any():
        row = int(bad.argmax())
        fault = card_fault(cards[row].tolist(), _HOLDEM, f"the board of row {row}")
        raise fault or InvalidInputError(f"row {row} has a negative, infinite or NaN weight")

    masks, hands = masks_of(cards), matchups.all_hands()
    sizes, equities = np.bitwise_count(masks), np.zeros(ranges.shape)
    runouts = float(np.array([0, 249900, 19600, 1176, 48, 1])[sizes].sum())
    core.require_exact(runouts * board_cost(_HOLDEM, _HANDS, _HANDS), runouts * 1081 * 990)
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        for rows in np.split(alike, range(_BLOCK, len(alike), _BLOCK)):
            block = ranges[rows].astype(np.float64)
            block /= np.maximum(block.max(axis=1, keepdims=True), np.finfo(np.float64).tiny)
            if size:
                found = sweep_hands(core, _HOLDEM, masks[rows], 0, hands.masks, hands, block)
            else:
                found = matchups.against(hands.masks, block)
            equities[rows] = found[0]
    return equities.reshape(shape)

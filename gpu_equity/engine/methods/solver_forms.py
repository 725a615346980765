"""Hold'em equities in the forms that solvers use, over the 1,326 hands in PioSolver's order."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import board_rows, card_fault, cards_of, faulty_rows, masks_of, subsets
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import read_board
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.sweep import board_cost, sweep_hands
from gpu_equity.engine.rows.rating import rate_rows
from gpu_equity.engine.totals import Floats
from gpu_equity.games import GAMES
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.evaluate import Versus
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.inputs import ArrayInput, CardsInput, as_array

_HOLDEM = GAMES["holdem"]
_HANDS = 1326
_BLOCK = 1024


def range_equities(core: Core, weights: ArrayInput, boards: CardsInput | None) -> Floats:
    """``Engine.range_equities``."""
    ranges = as_array(weights, "weights")
    if ranges.ndim not in (1, 2) or ranges.shape[-1] != _HANDS:
        raise InvalidInputError(f"weights must have shape [B, 1326], not {list(ranges.shape)}")
    shape, ranges = ranges.shape, ranges.reshape(-1, _HANDS)
    core.require_rows(len(ranges), 8 * _HANDS)
    cards = board_rows(boards, len(ranges))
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


def equity_matrix(core: Core, board: CardsInput) -> NDArray[np.float32]:
    """``Engine.equity_matrix``."""
    cards = read_board(board, _HOLDEM)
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

"""``showdown_values``: what each hand wins at a showdown, and the weight that it meets."""

from __future__ import annotations

import numpy as np

from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.prepared_board import prepared_board
from gpu_equity.engine.rows.reach_rows import ReachRows, most_bits, refuse_bad_rows
from gpu_equity.games import get_game
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity.kernels.specs.showdown_values import Outcomes
from gpu_equity_client.device import result_zeros
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.requests.rows import ShowdownValuesRequest
from gpu_equity_client.results import ShowdownValues

_SHORT_BITS = 31  # float32 weights of two-card hands are summed in 32 bits


def showdown_values(core: Core, request: ShowdownValuesRequest) -> ShowdownValues:
    """``Engine.showdown_values``."""
    game, reach = get_game(request.game), request.reach
    board = prepared_board(core, game, request.board, request.dead, request.hands)
    shape, dtype, hands = reach.shape, reach.dtype, board.hands.arguments.count
    if shape[-1] != hands:
        raise InvalidInputError(
            f"reach must have shape [B, {hands}] or [{hands}], with one column per hand, "
            f"not {list(shape)}"
        )
    count = shape[0] if len(shape) == 2 else 1
    core.require_rows(count, 2 * hands * dtype.itemsize, request.output)

    if request.output == "device":
        values, mass = (result_zeros(shape, dtype) for _ in range(2))
    else:  # one allocation, which the allocator can hand out again without new page faults
        results = np.empty((2, *shape), dtype)
        values, mass = results[0], results[1]
    short = dtype.itemsize == 4 and game.hole == 2
    bits = _SHORT_BITS if short else most_bits(1 if board.has_matrix else board.showdowns)
    rows = ReachRows(core, game, board.hands, count, reach, board.cards, values, mass, bits)

    if not (outcomes := board.cached(core)):
        if board.needs:
            refuse_bad_rows(rows.check(), board.hands, dtype)
        outcomes = board.outcomes(core)
    if outcomes:
        status = rows.run(outcomes)
    else:
        runouts = suit_major_masks(board.runouts()) if len(board.places) else None
        status = rows.run(Outcomes(board.showdowns), runouts)
    if np.count_nonzero(status):
        refuse_bad_rows(status, board.hands, dtype)
    return ShowdownValues(values, mass)

"""``hand_equities``: the equity of every hand of seat 0."""

from __future__ import annotations

from gpu_equity.cards import cards_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Slot, no_deal
from gpu_equity.engine.exact.sweep_inputs import hands_of
from gpu_equity.engine.methods.shared import checked_stop, seat_table
from gpu_equity.engine.rows.per_hand import HAND_BYTES, solve_hands
from gpu_equity_client.blocks import selected
from gpu_equity_client.requests.tables import HandEquitiesRequest
from gpu_equity_client.results import HandEquities


def hand_equities(core: Core, request: HandEquitiesRequest) -> HandEquities:
    """``Engine.hand_equities``."""
    stop = checked_stop(core, request.trials, None, request.seed)
    seating = seat_table(core, request)
    core.require_rows(seating.ranges[0].count, HAND_BYTES)
    rest = seating.table.replacing(0, Slot(0, None, 0)).narrowed()
    heroes = hands_of(seating.table, 0).without(rest.taken)
    if not heroes.count:
        raise no_deal()
    solved = solve_hands(core, rest, heroes.masks, request.method, stop)
    kept = solved.opposing > 0
    if not kept.any():
        raise no_deal()
    return HandEquities(
        cards_of(selected(heroes.masks, kept), rest.game.hole),
        selected(solved.equity, kept),
        selected(solved.stderr, kept),
        selected(heroes.every_weight, kept),
        selected(solved.opposing, kept),
        not solved.trials,
        solved.trials,
        stop.seed,
        core.backend,
        seating.warnings + solved.warnings,
        board_count=seating.board_count,
        board_size=seating.board_size,
    )

"""The steps that several methods share."""

from __future__ import annotations

from typing import Any

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import RangeOptions, Seating, seat
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity.games import get_game
from gpu_equity_client.requests.tables import RangeRequest, TableRequest


def range_options(request: RangeRequest[Any]) -> RangeOptions:
    """What the request's range texts refer to."""
    return RangeOptions(
        request.syntax, request.ordering, request.strategy, request.pot, request.versus
    )


def seat_table(
    core: Core, request: TableRequest[Any], second_board: str | None = None, runs: int = 1
) -> Seating:
    """Expand the request's ranges, and check them against its board and dead cards."""
    game, options = get_game(request.game), range_options(request)
    board, dead, folded = request.board, request.dead, request.folded or ()
    return seat(core, request.ranges, game, board, dead, options, second_board, folded, runs)


def checked_stop(
    core: Core, trials: int | None, stderr: float | None, seed: int, rows: int = 1
) -> Stop:
    """When to stop sampling. ``trials`` for each of ``rows`` must be within the limit."""
    if trials is not None:
        core.limits.require("max_trials", trials * rows, "trials")
    return Stop(trials, stderr, seed)

"""``equity``: each range's share of the pot."""

from __future__ import annotations

from functools import cache

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.pots import side_pots
from gpu_equity.engine.deal.seating import Seating
from gpu_equity.engine.methods.shared import checked_stop, seat_table
from gpu_equity.engine.planner import solve
from gpu_equity.engine.totals import Outcome, pots_won
from gpu_equity.evaluator.tables import POT
from gpu_equity.games import Game
from gpu_equity.kernels.specs.table import ASIDE, FIELDS, FIRST_CATEGORY, TIES, WINS
from gpu_equity.version import SAMPLER_VERSION
from gpu_equity_client.requests.tables import EquityRequest
from gpu_equity_client.results import CATEGORIES, EquityResult, PlayerResult


def equity(core: Core, request: EquityRequest) -> EquityResult:
    """``Engine.equity``."""
    stop = checked_stop(core, request.trials, request.target_stderr, request.seed)
    seating = seat_table(core, request, request.second_board, request.runs)
    table, pots = seating.table, None
    if request.stakes is not None:
        stakes, folded = request.stakes[: table.players], request.stakes[table.players :]
        pots = side_pots(stakes, request.pot, folded)
    outcome = solve(
        core, table, request.method, stop, pots, request.progress, shares=request.shares
    )
    return _result(core, seating, outcome, request.seed)


@cache
def _category_places(game: Game) -> list[tuple[str, int]]:
    return [(name, FIRST_CATEGORY + game.order.index(at)) for at, name in enumerate(CATEGORIES)]


def _result(core: Core, seating: Seating, outcome: Outcome, seed: int) -> EquityResult:
    """Build the public result."""
    table, totals = seating.table, outcome.totals.tolist()
    game, weight, parts = table.game, totals[0], table.parts
    boards = weight * parts
    places = _category_places(game)
    players = []
    for seat, won in enumerate(pots_won(outcome.totals, game, parts).tolist()):
        fields, source = totals[1 + seat * FIELDS : 1 + (seat + 1) * FIELDS], seating.ranges[seat]
        equity, win, tie = won / weight, fields[WINS] / weight, fields[TIES] / weight
        if equity > 1 or win > 1 or tie > 1:  # by rounding
            equity, win, tie = min(equity, 1.0), min(win, 1.0), min(tie, 1.0)
        low = min(fields[ASIDE] / (POT * boards), equity) if game.hilo else 0.0
        player = PlayerResult(
            equity,
            0.0 if outcome.stderr is None else float(outcome.stderr[seat]),
            win,
            tie,
            source.count,
            {name: fields[place] / boards for name, place in places},
            equity - low,
            low,
            source.syntax,
        )
        if outcome.chips is not None and outcome.chips_stderr is not None:
            player.chips = float(outcome.chips[seat])
            player.chips_stderr = float(outcome.chips_stderr[seat])
        if outcome.first_board is not None:
            first = min(float(outcome.first_board[seat]), equity)
            player.boards = [first, equity - first]
        if outcome.shares is not None:
            labels, chances, errors = outcome.shares
            player.shares = dict(zip(labels, chances[seat].tolist(), strict=True))
            player.shares_stderr = dict(zip(labels, errors[seat].tolist(), strict=True))
        players.append(player)
    return EquityResult(
        players,
        outcome.stderr is None,
        outcome.trials,
        seed,
        core.backend,
        [*seating.warnings, *outcome.warnings],
        game.name,
        outcome.algorithm,
        outcome.starts,
        SAMPLER_VERSION,
        board_count=seating.board_count,
        board_size=seating.board_size,
    )

"""One table's equity: the options of a request, the choice of method, and the result."""

from __future__ import annotations

import math
import numbers
import time
from collections.abc import Callable
from functools import cache

from gpu_equity.engine.chain_plan import plan_chain
from gpu_equity.engine.core import Core
from gpu_equity.engine.enumeration import showdown_cost
from gpu_equity.engine.exact import plan_exact, solve_exactly
from gpu_equity.engine.pots import Pots
from gpu_equity.engine.sampling import Sampling, Stop
from gpu_equity.engine.seating import Seating
from gpu_equity.engine.table import Table
from gpu_equity.engine.totals import Outcome, pooled, pooled_totals, pots_won
from gpu_equity.evaluator.tables import POT
from gpu_equity.games import Game
from gpu_equity.kernels.specs.table import ASIDE, FIELDS, FIRST_CATEGORY, TIES, WINS
from gpu_equity.version import SAMPLER_VERSION
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer, as_seed
from gpu_equity_client.results import (
    CATEGORIES,
    EquityResult,
    PlayerResult,
    Progress,
)

METHODS = ("auto", "exact", "sample")

CHEAP = 3e7
"""Nanoseconds of exact work that ``auto`` always accepts."""
EXACT_PREMIUM = 4
"""How many times the cost of sampling an exact answer is worth."""

_REFERENCE_CHEAP = 1e7
_PROGRESS_SECONDS = 0.1


def read_stop(
    core: Core, method: str, trials: object, stderr: object, seed: object, rows: int = 1
) -> Stop:
    """Check the options that all sampled calls share. ``trials`` is for each of ``rows``."""
    if not isinstance(method, str) or method not in METHODS:
        raise InvalidInputError(f"method must be {', '.join(METHODS)}, not {method!r}")
    stop = Stop(None, None, as_seed(seed))
    if trials is not None:
        stop.trials = as_integer(trials, "trials", 1)
        core.limits.require("max_trials", stop.trials * rows, "trials")
    if stderr is not None:
        if not (isinstance(stderr, numbers.Real) and 0 < float(stderr) < math.inf):
            raise InvalidInputError(f"target_stderr must be a number above 0, not {stderr!r}")
        stop.stderr = float(stderr)
    return stop


def solve(
    core: Core,
    table: Table,
    method: str,
    stop: Stop,
    pots: Pots | None = None,
    progress: Callable[[Progress], None] | None = None,
    cheap: float = CHEAP,
) -> Outcome:
    """Enumerate or sample, as ``method`` and the estimated costs say."""
    table = table.narrowed()
    offer = _throttled(progress) if progress else None
    if method != "sample":
        worth = math.inf if method == "exact" else _worth(core, table, stop, cheap)
        plan = plan_exact(table, core.reference, worth)
        if plan.cost <= worth:
            report = (lambda done: offer(lambda: Progress(done, 0, (), ()))) if offer else None
            return _pooled(solve_exactly(core, table, plan, pots, report), table, pots)
    outcome = Sampling(core, table, plan_chain(core, table), stop, pots).run(offer)
    return _pooled(outcome, table, pots)


def _pooled(outcome: Outcome, table: Table, pots: Pots | None) -> Outcome:
    """Give seats with the same range the same figures, to the last bit."""
    if alike := table.alike_seats():
        outcome.totals = pooled_totals(outcome.totals, alike)
        if pots and outcome.chips is not None:
            outcome.chips = pooled(outcome.chips, pots.alike(alike))
    return outcome


def _worth(core: Core, table: Table, stop: Stop, cheap: float) -> float:
    """The most that ``auto`` will spend on an exact answer."""
    if core.reference:
        return min(cheap, _REFERENCE_CHEAP)
    sampling = stop.expected_trials() * 1.5 * table.boards * showdown_cost(table.game, table.seats)
    return min(max(cheap, EXACT_PREMIUM * sampling), 1e9 * core.limits.max_exact_work)


def _throttled(progress: Callable[[Progress], None]) -> Callable[[Callable[[], Progress]], None]:
    due = 0.0

    def offer(describe: Callable[[], Progress]) -> None:
        nonlocal due
        if time.monotonic() >= due:
            progress(describe())
            due = time.monotonic() + _PROGRESS_SECONDS

    return offer


@cache
def _category_places(game: Game) -> list[tuple[str, int]]:
    return [(name, FIRST_CATEGORY + game.order.index(at)) for at, name in enumerate(CATEGORIES)]


def equity_result(core: Core, seating: Seating, outcome: Outcome, seed: int) -> EquityResult:
    """Dress an outcome for the caller."""
    table, totals = seating.table, outcome.totals.tolist()
    game, weight = table.game, totals[0]
    boards = weight * table.boards
    places = _category_places(game)
    players = []
    for seat, won in enumerate(pots_won(outcome.totals, game, table.boards).tolist()):
        fields, source = totals[1 + seat * FIELDS : 1 + (seat + 1) * FIELDS], seating.ranges[seat]
        equity = min(won / weight, 1.0)
        low = min(fields[ASIDE] / (POT * boards), equity) if game.hilo else 0.0
        player = PlayerResult(
            equity,
            0.0 if outcome.stderr is None else float(outcome.stderr[seat]),
            min(fields[WINS] / weight, 1.0),
            min(fields[TIES] / weight, 1.0),
            source.count,
            {name: fields[place] / boards for name, place in places},
            equity - low,
            low,
            source.syntax,
        )
        if outcome.chips is not None and outcome.chips_stderr is not None:
            player.chips = float(outcome.chips[seat])
            player.chips_stderr = float(outcome.chips_stderr[seat])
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
    )

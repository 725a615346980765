"""``next_card_equities``: a table's equity after each card that can come next."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Slot, no_deal
from gpu_equity.engine.methods.shared import checked_stop, seat_table
from gpu_equity.engine.planner import Allowance, solve
from gpu_equity.engine.sampling.chain_plan import EXACT_STARTS, acceptances
from gpu_equity.engine.sampling.rounds import unclashed_mass
from gpu_equity.engine.totals import pots_won
from gpu_equity.kernels.specs.sample import ATTEMPTS
from gpu_equity_client.errors import ImpossibleDealError, InvalidInputError
from gpu_equity_client.requests.tables import NextCardEquitiesRequest
from gpu_equity_client.results import NextCardEquities


def next_card_equities(core: Core, request: NextCardEquitiesRequest) -> NextCardEquities:
    """``Engine.next_card_equities``."""
    seating, method = seat_table(core, request), request.method
    stop = checked_stop(
        core, request.trials, request.target_stderr, request.seed, seating.table.free
    )
    table = seating.table.narrowed()
    if table.board.combos or not table.board.needs:
        raise InvalidInputError("equity by next card needs a board of 0 to 4 known cards")
    cards, equity, stderr, masses, starts = [], [], [], [], set()
    warnings = dict.fromkeys(seating.warnings)
    for card in table.free_cards():
        board = Slot(table.board.known | 1 << card, None, table.board.needs - 1)
        try:
            dealt = table.replacing(table.seats, board).narrowed()
            outcome = solve(
                core, dealt, method, replace(stop, row=card), allowance=Allowance.NEXT_CARD
            )
        except ImpossibleDealError:  # raised only when no deal exists, so this card cannot come
            continue
        # A short run estimates the chance that the ranges fit only roughly. Rejection is cheap.
        often = outcome.mass >= EXACT_STARTS / 2 * unclashed_mass(dealt) > 0
        if outcome.starts == "exact" and len(dealt.ranges) > 1 and often:
            units = min(math.ceil(65536 * unclashed_mass(dealt) / outcome.mass / ATTEMPTS), 512)
            fits = acceptances(core, dealt, dealt.known_row(card), units, stop.seed)[0]
            outcome.mass = fits * unclashed_mass(dealt) or outcome.mass
        cards.append(card)
        equity.append(pots_won(outcome.totals, table.game) / outcome.totals[0])
        stderr.append(np.zeros(table.players) if outcome.stderr is None else outcome.stderr)
        masses.append(outcome.mass)
        starts.add(outcome.starts)
        warnings |= dict.fromkeys(outcome.warnings)
    if not cards:
        raise no_deal()
    return NextCardEquities(
        np.array(cards, np.uint8),
        np.array(masses) / sum(masses),
        np.array(equity),
        np.array(stderr),
        starts == {""},
        stop.seed,
        core.backend,
        list(warnings),
        board_count=seating.board_count,
        board_size=seating.board_size,
    )

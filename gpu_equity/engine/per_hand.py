"""A table's equity for each hand of seat 0."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_of, mask_of, masks_of
from gpu_equity.engine import matchups, rows
from gpu_equity.engine.chain import SMC_WARNING, Chain
from gpu_equity.engine.chain_plan import acceptances, fit_chain, plan_chain
from gpu_equity.engine.core import Core
from gpu_equity.engine.exact import plan_exact
from gpu_equity.engine.sampling import Stop, unclashed_mass
from gpu_equity.engine.seating import Seating
from gpu_equity.engine.solve import CHEAP, EXACT_PREMIUM, solve
from gpu_equity.engine.sweep import can_sweep, sweep_cost, sweep_hands
from gpu_equity.engine.table import Slot, Table, no_deal, slot_of
from gpu_equity.engine.totals import Floats, Outcome, pots_won
from gpu_equity.games import Game
from gpu_equity.kernels.specs.sample import ATTEMPTS
from gpu_equity.ranges import Range
from gpu_equity_client.errors import ImpossibleDealError
from gpu_equity_client.results import HandEquities

_HEADS_UP_WORTH = 3e10  # nanoseconds that ``auto`` will spend to be exact heads-up
_ALL_TRIALS = 2 * 10**8  # by default a wide range's hands share about this many
_FEWEST_TRIALS = 256
_WEIGHT_HITS = 4096  # deals found for each estimate of a weight, where that is affordable
_MOST_WEIGHT_UNITS = 512


def hand_equities(core: Core, seating: Seating, method: str, stop: Stop) -> HandEquities:
    """``Engine.hand_equities``."""
    hands = _Hands(core, seating, stop)
    exact = hands.solve(method)
    kept = hands.opposing > 0
    if not kept.any():
        raise no_deal()
    return HandEquities(
        cards_of(hands.heroes.masks[kept], seating.table.game.hole),
        hands.equity[kept],
        hands.stderr[kept],
        hands.heroes.every_weight[kept],
        hands.opposing[kept],
        exact,
        0 if exact else hands.trials,
        stop.seed,
        core.backend,
        seating.warnings + [SMC_WARNING] * hands.used_smc,
    )


class _Hands:
    """Works out each hand of seat 0, as a row of known cards at the rest of the table."""

    def __init__(self, core: Core, seating: Seating, stop: Stop) -> None:
        core.require_rows(seating.ranges[0].count, 100 + 150 * seating.table.seats)
        self.core, self.seed = core, stop.seed
        self.rest = seating.table.replacing(0, Slot(0, None, 0)).narrowed()
        self.heroes = seating.table.whole(0).without(self.rest.taken)
        count = self.heroes.count
        fair = min(max(_ALL_TRIALS // max(count, 1), _FEWEST_TRIALS), rows.DEFAULT_TRIALS)
        self.trials = stop.trials or fair
        self.equity, self.stderr, self.opposing = np.zeros((3, count))
        self.used_smc = False

    def solve(self, method: str) -> bool:
        """Fill in the arrays, and say whether they are exact."""
        core, count = self.core, self.heroes.count
        if not count:
            return True
        table = self.rest.replacing(0, Slot(0, self.heroes, 0))
        by_rows = count * rows.plan_rows(core, self.rest).cost
        swept = sweep_cost(table) if can_sweep(table) and not core.reference else math.inf
        if matchups.covers(table) and not core.reference:
            swept = 0

        sampling = count * self.trials * fit_chain(self.rest, 1.0).trial_cost
        worth = max(EXACT_PREMIUM * sampling, _HEADS_UP_WORTH if swept < math.inf else CHEAP)
        worth = min(worth, 1e9 * core.limits.max_exact_work)
        if method == "sample" or (method == "auto" and min(swept, by_rows) > worth):
            core.limits.require("max_trials", count * self.trials, "trials")
            self._sample(plan_chain(core, table.narrowed()))
            return False
        enumeration = plan_exact(table, plain=True).enumeration
        core.require_exact(min(swept, by_rows), float(enumeration.deals) * enumeration.runouts)
        if swept < by_rows:
            self._sweep(table)
        else:
            self._enumerate()
        return True

    def _sweep(self, table: Table) -> None:
        villains, heroes = table.whole(1), self.heroes.masks
        if matchups.covers(table):
            weights = np.zeros((1, matchups.all_hands().count))
            weights[0, matchups.hand_numbers(villains.masks)] = villains.every_weight
            equity, met = matchups.against(heroes, weights)
        else:
            board, weights = np.array([table.board.known], np.uint64), villains.every_weight[None]
            game, dead = table.game, table.dead
            equity, met = sweep_hands(self.core, game, board, dead, heroes, villains, weights)
        self.equity, self.opposing = equity[0], met[0] * table.scale

    def _known_rows(self) -> NDArray[np.uint64]:
        known = np.repeat(self.rest.known_row(), self.heroes.count, axis=0)
        known[:, 0], known[:, -1] = self.heroes.for_kernels, np.arange(len(known))
        return known

    def _enumerate(self) -> None:
        rest = self.rest
        if rows.plan_rows(self.core, rest).cost > rows.MOST_COST:
            self._singly(np.arange(self.heroes.count), "exact")
            return
        totals = rows.exact_rows(self.core, rest, self._known_rows())
        self.equity = rows.shares_of(totals, rest.game).equity[:, 0]
        self.opposing = totals[:, 0] * rest.scale / rest.runouts

    def _sample(self, whole: Chain) -> None:
        """``whole`` is the plan of the table with seat 0's range at it."""
        if whole.smc or self.trials > rows.MOST_TRIALS:
            self._singly(np.arange(self.heroes.count), "sample")
            return
        known, fits = self._known_rows(), np.ones(self.heroes.count)
        rest = self.rest
        chain = fit_chain(rest, min(whole.acceptance, 0.9) if rest.ranges else 1.0)
        shares, _ = rows.sample_rows(self.core, rest, chain, known, self.trials, self.seed)
        if rest.ranges:
            units = _weight_units(whole.acceptance, min(_WEIGHT_HITS, self.trials))
            fits = acceptances(self.core, rest, known, units, self.seed)
        example = rest.replacing(0, Slot(int(self.heroes.masks[0]), None, 0))
        self.equity, self.stderr = shares.equity[:, 0], shares.stderr[:, 0]
        self.opposing = fits * unclashed_mass(example)
        # Hands that fit far less often than most, or never, get a plan of their own.
        self._singly(np.flatnonzero(fits == 0), "sample")

    def _singly(self, hands: NDArray[np.intp], method: str) -> None:
        for hand in hands.tolist():
            table = self.rest.replacing(0, Slot(int(self.heroes.masks[hand]), None, 0))
            try:
                outcome = solve(self.core, table, method, Stop(self.trials, None, self.seed, hand))
            except ImpossibleDealError:
                self.opposing[hand] = 0
                continue
            self.equity[hand], self.opposing[hand] = _equities(outcome, table)[0], outcome.mass
            self.stderr[hand] = 0 if outcome.stderr is None else outcome.stderr[0]
            self.used_smc |= outcome.starts == "smc"


def _weight_units(acceptance: float, hits: int) -> int:
    return min(math.ceil(hits / acceptance / ATTEMPTS), _MOST_WEIGHT_UNITS)


def _equities(outcome: Outcome, table: Table) -> Floats:
    equities: Floats = pots_won(outcome.totals, table.game) / outcome.totals[0]
    return equities


def filter_equities(
    core: Core, game: Game, board: tuple[int, ...], dead: tuple[int, ...], versus: Range
) -> tuple[Masks, Floats]:
    """Every hand and its equity against a range, for ``eq`` filters.

    Where it is sampled the seed is fixed, so that a text always means the same range.
    """
    every = core.expander.expand("random", game=game, board=board, dead=dead)
    slots = [slot_of(each, game.hole) for each in (every, versus)]
    table = Table(game, 2, [*slots, Slot(mask_of(board), None, 5 - len(board))], mask_of(dead))
    found = hand_equities(core, Seating(table, [every, versus], []), "auto", Stop(None, None, 0))
    return masks_of(found.cards), found.equity

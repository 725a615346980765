"""A table's equity for each hand of seat 0: sampled, enumerated or swept."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks, cards_of, mask_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.hand_classes import hand_classes
from gpu_equity.engine.deal.table import Combos, Slot, Table, slot_of
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.choice import plan_exact
from gpu_equity.engine.exact.sweep import can_sweep, sweep_cost, sweep_hands
from gpu_equity.engine.exact.sweep_inputs import hands_of
from gpu_equity.engine.planner import Allowance, exact_budget
from gpu_equity.engine.rows import same_shape
from gpu_equity.engine.rows.hand_figures import HandFigures
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity.engine.sampling.shared_deals import usual_service
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game
from gpu_equity.ranges import Range
from gpu_equity_client.blocks import mapped
from gpu_equity_client.errors import ImpossibleDealError
from gpu_equity_client.results import EquityWarning

_ALL_DEALS = 2 * 10**10  # by default, about the most hands times the deals that they share
_FEWEST_TRIALS = 256
HAND_BYTES = 400
_BAND_BITS = 10


class SolvedHands(NamedTuple):
    """A figure for each hand. One that cannot be dealt has an ``opposing`` weight of 0."""

    equity: Floats
    stderr: Floats
    opposing: Floats
    trials: int
    """Per hand; 0 when exact."""
    warnings: list[EquityWarning]


def filter_equities(
    core: Core, game: Game, board: tuple[int, ...], dead: tuple[int, ...], versus: Range
) -> Callable[[Masks], tuple[Masks, Floats]]:
    """For ``eq`` filters: a function from hands to those that can be dealt, and their equities.

    Where they are sampled the seed is fixed, so that a text always means the same range.
    """
    slots = [
        Slot(0, None, 0),
        slot_of(versus, game.hole),
        Slot(mask_of(board), None, 5 - len(board)),
    ]
    rest = Table(game, 2, slots, mask_of(dead))

    def equities(hands: Masks) -> tuple[Masks, Floats]:
        if rest.cards_dealt + len(dead) > len(game.deck):
            raise ImpossibleDealError("eq needs two hands and a board, and too few cards are left")
        hands = hands[hands & np.uint64(rest.taken) == 0]
        if not len(hands):
            return hands, np.zeros(0)
        core.require_rows(len(hands), HAND_BYTES)
        solved = solve_hands(core, rest, hands, "auto", Stop(None, None, 0))
        return hands[solved.opposing > 0], solved.equity[solved.opposing > 0]

    return equities


def solve_hands(core: Core, rest: Table, hands: Masks, method: str, stop: Stop) -> SolvedHands:
    """Solve one hand of each class. ``rest`` is a narrowed table whose seat 0 holds no cards."""
    leaders, classes = hand_classes(rest, hands)
    trials = stop.trials or _default_trials(rest, len(leaders))
    figures = HandFigures(core, leaders, trials, stop.seed)
    table = rest.replacing(0, Slot(0, Combos(leaders), 0))

    by_rows = len(leaders) * same_shape.plan_rows(core, rest).cost
    swept = sweep_cost(table) if can_sweep(table) and not core.reference else math.inf
    if matchups.covers(table) and not core.reference:
        swept = 0
    allowance = Allowance.HEADS_UP_HANDS if swept < math.inf else Allowance.TABLE
    if min(swept, by_rows) > exact_budget(core, method, figures.sampling_cost(rest), allowance):
        core.limits.require("max_trials", len(leaders) * trials, "trials")
        figures.sample(rest)
    else:
        enumeration, trials = plan_exact(table, plain=True).enumeration, 0
        core.require_exact(min(swept, by_rows), float(enumeration.deals) * enumeration.runouts)
        if swept < by_rows:
            figures.equity, figures.opposing = _sweep(core, table, leaders)
        else:
            figures.enumerate(rest)

    def by_hand(by_class: Floats) -> Floats:
        return mapped(lambda some: by_class[some], classes)

    arrays = by_hand(figures.equity), by_hand(figures.stderr), by_hand(figures.opposing)
    return SolvedHands(*arrays, trials, list(figures.warnings))


def _default_trials(rest: Table, hands: int) -> int:
    affordable = int(_ALL_DEALS * usual_service(rest, rest.game.hole) / hands)
    return min(max(affordable, _FEWEST_TRIALS), same_shape.DEFAULT_TRIALS)


def _sweep(core: Core, table: Table, heroes: Masks) -> tuple[Floats, Floats]:
    """Each hand's equity heads-up, and the weight that it meets."""
    villains = hands_of(table, 1)
    if matchups.covers(table):
        weights = np.zeros((1, matchups.all_hands().count))
        weights[0, matchups.hand_numbers(villains.masks)] = villains.every_weight
        equity, met = matchups.against(heroes, weights)
        return equity[0], met[0] * table.scale
    board, won, total = np.array([table.board.known], np.uint64), 0.0, np.zeros(len(heroes))
    for band in (bands := _weight_bands(villains)):
        weights = band.every_weight[None]
        equity, met = sweep_hands(core, table.game, board, table.dead, heroes, band, weights)
        won, total = won + equity[0] * met[0], total + met[0]
    mean = equity[0] if len(bands) == 1 else won / np.where(total > 0, total, 1)
    return mean, total * table.scale


def _weight_bands(combos: Combos) -> list[Combos]:
    """A range in parts of similar weight, if one hand might block all its heavy combos.

    The sweep rounds weights to integers, and repeats itself for each hand that meets only very
    light ones. Within a band that is rare.
    """
    weights = combos.every_weight
    bands = (np.frexp(weights.max())[1] - np.frexp(weights)[1]) // _BAND_BITS
    if not bands.any():
        return [combos]
    by_card = sum(
        np.bincount(cards, weights, 52) for cards in cards_of(combos.masks, combos.size).T
    )
    if sum(np.sort(by_card)[-combos.size :].tolist()) < 0.99 * combos.total:
        return [combos]
    return [
        Combos(combos.masks[bands == band], weights[bands == band]) for band in np.unique(bands)
    ]

"""Solves many tables of one shape in each launch.

The tables differ only in their known cards, given as the rows of ``Table::known``. Their shape is
a ``Table`` whose slots say what else is dealt, and whose dead cards say how many are dead.
"""

from __future__ import annotations

from functools import lru_cache
from math import comb, prod
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks, subsets
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import NO_RANGE, Combos, Table
from gpu_equity.engine.exact.enumeration import Enumeration, plan_enumeration
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.totals import (
    UNSEEN,
    Floats,
    Moments,
    add_in_order,
    pooled,
    pooled_totals,
    pots_won,
    with_floor,
)
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.specs.chain import REPORT_WORDS
from gpu_equity.kernels.specs.table import FIELDS, TIES, WINS

DEFAULT_TRIALS = 10_000
"""For each row."""
MOST_TRIALS = 1 << 22
MOST_COST = 2e7
"""A row with more trials, or a higher exact cost, is better solved as a table of its own."""


class Shares(NamedTuple):
    """Each is [rows, seats]."""

    equity: Floats
    stderr: Floats
    win: Floats
    tie: Floats


def shares_of(totals: Floats, game: Game, stderr: Floats | None = None) -> Shares:
    """Convert rows of totals to shares. A row of zeros gives zeros."""
    weight = np.where(totals[:, :1] > 0, totals[:, :1], 1)
    equity = pots_won(totals, game) / weight
    win, tie = (totals[:, 1 + field :: FIELDS] / weight for field in (WINS, TIES))
    return Shares(equity, np.zeros_like(equity) if stderr is None else stderr, win, tie)


def plan_rows(core: Core, shape: Table) -> Enumeration:
    """How each row would be enumerated. Random cards are listed from the whole deck."""
    deck = len(shape.game.deck)
    ways = [comb(deck, slot.needs) for slot in shape.slots[: shape.seats]]
    return plan_enumeration(shape, core.reference, prod(ways) * prod(r.count for r in shape.ranges))


def exact_rows(core: Core, shape: Table, known: Masks) -> Floats:
    """Each row's totals, by enumeration."""
    plan, ranges = plan_rows(core, shape), []
    for index, slot in enumerate(shape.slots):
        listed = _any_cards(shape.game, slot.needs) if slot.needs and index < shape.seats else None
        combos = slot.combos or listed
        ranges.append(combos.for_enumerating if combos else NO_RANGE)

    totals = np.empty((len(known), 1 + shape.seats * FIELDS))
    for rows, out in core.rows(len(known), lambda rows: plan.launch(shape, ranges, known[rows])):
        by_unit = out.reshape(-1, plan.units, out.shape[1]).transpose(1, 0, 2)
        totals[rows] = by_unit[0] if plan.units == 1 else add_in_order(None, by_unit)
    return pooled_totals(totals, shape.alike_seats())


def row_groups(chain: Chain, trials: int) -> int:
    """How many groups a row's trials are spread over: enough to trust the error between them."""
    return max(-(-trials // chain.group_sizes()[1]), min(trials, 32 if trials < 4096 else 64))


def sample_rows(
    core: Core, shape: Table, chain: Chain, known: Masks, trials: int, seed: int
) -> tuple[Shares, Floats]:
    """Each row's shares, and its chance that the ranges fit: 0 if it found no start."""
    groups, alike = row_groups(chain, trials), shape.alike_seats()
    totals = np.empty((len(known), 1 + shape.seats * FIELDS))
    stderr, fits = np.empty((len(known), shape.seats)), np.ones(len(known))

    def launch_for(rows: slice) -> Launch:
        return chain.launch(shape, known[rows], seed, range(groups), trials)

    for rows, out in core.rows(len(known), launch_for):
        out = out.reshape(-1, groups, out.shape[1]).transpose(1, 0, 2)
        by_group, reports, moments = out[..., :-REPORT_WORDS], out[..., -REPORT_WORDS:], Moments()
        core.trials += int(by_group[..., 0].sum())
        deals = np.array(float(trials))
        if shape.ranges:
            weights = chain.weights(reports)
            weights /= np.maximum(weights.max(axis=0), np.finfo(np.float64).tiny)
            by_group, deals = by_group * weights[..., None], chain.independent(weights, trials)
            fits[rows] = np.cumsum(chain.fits(reports), axis=0)[-1] / groups
            if not chain.smc:  # a row that fits far worse than planned is short of starts
                deals = np.minimum(deals, fits[rows] * chain.attempts * trials / LANES)
        moments.add(pooled(pots_won(by_group, shape.game), alike), by_group[..., 0])
        totals[rows] = add_in_order(None, by_group)
        stderr[rows] = with_floor(moments.spread(), UNSEEN / np.maximum(deals, 1)[..., None])
    return shares_of(pooled_totals(totals, alike), shape.game, stderr), fits


@lru_cache(maxsize=16)
def _any_cards(game: Game, count: int) -> Combos:
    return Combos(subsets(game.deck, count))

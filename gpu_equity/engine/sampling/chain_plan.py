"""Fitting the sampler to a table: exact starts where they are cheap, and particles elsewhere."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.feasibility import gave_up, refuse_if_impossible
from gpu_equity.engine.deal.table import NO_RANGE, Table
from gpu_equity.engine.exact.enumeration import showdown_cost
from gpu_equity.engine.sampling.chain import Chain, Chance
from gpu_equity.engine.sampling.deal_list import DealList, list_deals
from gpu_equity.engine.sampling.demands import card_demands
from gpu_equity.engine.sampling.tight_range import tight_range
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.hand_numbers import hand_places
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.specs.chain import FULL_STRENGTH, REPORT_WORDS, MoveCounts, ParticlePlan
from gpu_equity.kernels.specs.sample import ATTEMPTS, Attempt
from gpu_equity.kernels.specs.table import Range

EXACT_STARTS = 0.02
"""Ranges that fit at least this often are started by rejection."""

_DRAW_COST = 2.5  # of one combo, in nanoseconds
_PILOT_UNITS = 4
_MOSTLY_HEAVY = 0.1
_HEALTHY_SHARE = 0.55  # of a pilot's groups that should count, given their weights


class _Effort(NamedTuple):
    """How much work an SMC start does. ``ParticlePlan`` explains the last three."""

    pilot_groups: int
    demand_rounds: int
    hits: int
    draws: int
    redraws: int


_QUICK = _Effort(24, 8, 64, 1 << 15, 0)
_THOROUGH = _Effort(48, 24, 256, 1 << 17, 12)
_DESPERATE = _THOROUGH._replace(pilot_groups=2048)


def plan_chain(core: Core, table: Table, *, exact_starts: bool = True) -> Chain:
    """Measure how well a narrowed table's ranges fit together, and plan for that.

    Raises:
        ImpossibleDealError: There is a proof that they cannot be dealt together.
        LimitError: No deal was found, and no such proof.
    """
    if len(table.ranges) < 2:
        return fit_chain(table, 1.0)
    acceptance = float(acceptances(core, table, table.known_row(), _PILOT_UNITS)[0])
    if exact_starts and acceptance >= EXACT_STARTS:
        return fit_chain(table, acceptance)

    weighted = any(combos.weights is not None for combos in table.ranges)
    if weighted and (listed := list_deals(table)):
        return _listed_chain(table, listed)
    chain, share = _piloted(core, table, _QUICK)
    if share >= _HEALTHY_SHARE and not _needs_tempering(core, table, chain):
        return chain
    if not weighted and (listed := list_deals(table)):
        return _listed_chain(table, listed)
    possible = bool(share) or refuse_if_impossible(table)
    for effort in _THOROUGH, _DESPERATE:
        chain, share = _piloted(core, table, effort)
        if share:
            return chain
    raise gave_up(possible)


def fit_chain(table: Table, acceptance: float) -> Chain:
    """The plan, with exact starts, for a table whose ranges fit about this often."""
    count, ranges = len(table.ranges), table.sampling_ranges()
    if acceptance >= 0.35:
        moves = MoveCounts(redeals=bool(count) * (1 if acceptance >= 0.6 else 2))
    else:
        # Moves of one seat cannot reach every deal, so there is always a redeal too.
        moves = MoveCounts(redeals=1, redraws=1 if acceptance * count >= 0.3 else 2)
    leg = _leg(table)
    start_cost = 300 + 150 * table.seats + LANES * _DRAW_COST * count / acceptance
    attempts = bool(count) * LANES * math.ceil(4 / acceptance)
    chain = Chain(
        ranges,
        leg,
        moves,
        acceptance,
        _trial_cost(table, leg, moves),
        start_cost,
        attempts,
        runs=table.runs,
    )
    return replace(chain, bias=1 / _counted(ranges)) if count else chain


def _listed_chain(table: Table, listed: DealList) -> Chain:
    bias = listed.acceptance / _counted(listed.ranges)
    return replace(fit_chain(table, 1.0), ranges=listed.ranges, bias=bias)


def acceptances(core: Core, table: Table, known: Masks, units: int, seed: int = 0) -> Floats:
    """For each row of known cards, an estimate of how often the ranges fit it and each other."""
    ranges, cost = table.sampling_ranges(), ATTEMPTS * _DRAW_COST * len(table.ranges)

    def launch_for(rows: slice) -> Launch:
        return Attempt(seed, units, table.argument(known[rows], ranges)).launch(table.game, cost)

    hits = [out.reshape(-1, units).sum(axis=1) for _, out in core.rows(len(known), launch_for)]
    counted = 1 if core.reference else _counted(ranges)
    shares: Floats = np.concatenate(hits) / (units * ATTEMPTS * counted)
    return shares


def _counted(ranges: list[Range]) -> float:
    """The share of attempts that hold no void draw. ``Range::draw`` explains those."""
    return math.prod(1 - each.uneven / 2**32 for each in ranges)


def _leg(table: Table) -> int:
    """Boards share a deal of the hands for as long as the board decides more than the hands do."""
    if table.board.combos:
        return 1
    known = not table.ranges and not any(slot.needs for slot in table.slots[: table.seats])
    leg = 15 if known else (1, 1, 2, 2, 4, 8 if table.game.omaha else 4)[table.board.needs]
    return max(min(leg, 15 // table.parts), 1)


def _trial_cost(table: Table, leg: int, moves: MoveCounts) -> float:
    hole, random_cards = table.game.hole, sum(slot.needs for slot in table.slots[: table.seats])
    draws = len(table.ranges) * (moves.redeals + moves.redraws)
    swaps = 0.5 * hole * (moves.discards + 1.5 * moves.trades) + 3 * moves.exchanges
    leg_cost = 0.6 * _DRAW_COST * draws + swaps + random_cards + 0.5 * hole * table.seats
    return table.parts * showdown_cost(table.game, table.players) + 2 * table.runs + leg_cost / leg


def _particle_chain(table: Table, effort: _Effort) -> Chain:
    """A plan whose costs and scale of weights are still guesses."""
    tight = {at: tight_range(slot.combos) for at, slot in enumerate(table.slots) if slot.combos}
    ranges = [tight[at].argument if at in tight else NO_RANGE for at in range(len(table.slots))]
    demands, rates = np.zeros((len(ranges), 64), np.float32), np.zeros(len(ranges))
    demands[list(tight)] = card_demands(list(tight.values()), effort.demand_rounds)
    rates[list(tight)] = [_counted([each.argument]) / each.total for each in tight.values()]

    # Without moves there is one step. With them, the first removes a doubling or two.
    boost = max(each.largest_boost for each in tight.values())
    strengths = [FULL_STRENGTH] * bool(boost)
    while boost and effort.redraws and strengths[0] * boost > 2 * FULL_STRENGTH:
        strengths.insert(0, strengths[0] * 2 // 3)
    tempering = len(strengths), np.array(strengths, np.uint32), effort.redraws
    particles = ParticlePlan(effort.hits, effort.draws, demands, rates, *tempering)

    leg, moves = _leg(table), _tight_moves(table)
    bias = math.prod(each.excess for each in tight.values()) / _counted(ranges)
    costs = _trial_cost(table, leg, moves), _DRAW_COST * effort.draws
    return Chain(ranges, leg, moves, 0.0, *costs, particles=particles, bias=bias, runs=table.runs)


def _tight_moves(table: Table) -> MoveCounts:
    seats = [seat for seat in range(table.seats) if table.slots[seat].combos]
    count, pairs = len(seats), len(seats) > 1
    # Once there is a flop the hands decide most of a trial, so they must change faster.
    swaps = count * (1 + (table.board.needs <= 2))
    return MoveCounts(
        redraws=int(not table.game.omaha or bool(table.board.combos)),
        discards=swaps,
        trades=pairs * swaps,
        exchanges=pairs * 2 * count,
        swapping_count=count,
        swapping=np.array(seats, np.uint8),
        places=hand_places(),
    )


def _needs_tempering(core: Core, table: Table, chain: Chain) -> bool:
    """Whether deals without a boosted combo are rare among the particles.

    If they are common, one step can remove the boosts: what it misses has little weight.
    """
    if not chain.particles.steps:
        return False
    boosted = replace(chain, particles=chain.particles._replace(steps=0))
    before, after = _measured(core, table, boosted, _QUICK.pilot_groups)[0].unit, chain.unit
    kept = Chance(after.fraction / before.fraction, after.exponent - before.exponent)
    return float(kept) < _MOSTLY_HEAVY


def _piloted(core: Core, table: Table, effort: _Effort) -> tuple[Chain, float]:
    return _measured(core, table, _particle_chain(table, effort), effort.pilot_groups)


def _measured(core: Core, table: Table, chain: Chain, groups: int) -> tuple[Chain, float]:
    """The plan corrected by a pilot run of starts, and the effective share of those starts."""
    launch = chain.launch(table, table.known_row(), 0, range(groups), 0)
    reports = np.concatenate([out[:, -REPORT_WORDS:] for out in core.slices(launch)])
    found = reports[:, 0] > 0
    if not found.any():
        return chain, 0.0
    fractions, exponents = np.frexp(reports[found, 0].view(np.float64))
    exponents = exponents + reports[found, 1].view(np.int64)
    largest = int(exponents.max())
    weights = np.ldexp(fractions, np.maximum(exponents - largest, -2000)).tolist()
    unit = Chance(math.fsum(weights) / groups, largest)
    stages = len(table.ranges) + chain.particles.steps
    draws = int(reports[:, 2].sum()) / groups
    cost = stages * (1000 + 8 * chain.particles.hits) + 2 * table.game.hole * draws
    share = unit.fraction * unit.fraction * groups / math.fsum(each * each for each in weights)
    return replace(chain, acceptance=float(unit) * chain.bias, unit=unit, start_cost=cost), share

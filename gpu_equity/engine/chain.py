"""Fitting the sampler to a table: how its streams start, move and how long they run.

The plan depends on the request alone, never on the hardware or the seed. It changes how precise
a trial is, never what is estimated.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.engine.core import Core
from gpu_equity.engine.enumeration import showdown_cost
from gpu_equity.engine.feasibility import refuse_if_impossible
from gpu_equity.engine.smc import Replicates
from gpu_equity.engine.table import Table
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.specs.sample import ATTEMPTS, Attempt, Sample
from gpu_equity.kernels.specs.table import FIELDS, LANE_BOARDS, showdown_bytes

LARGEST_GROUP = LANES * LANE_BOARDS

_DRAW_COST = 2.5  # of one combo, in nanoseconds
_PILOT_UNITS = (4, 256, 8192)
_ENOUGH_HITS, _FEWEST_HITS = 48, 8
_SMC_COST = 3e6


@dataclass(frozen=True)
class Chain:
    """A sampling plan. ``Sample`` in kernels/src/sample.h explains the first five fields."""

    leg: int
    redeals: int
    moves: int
    warmup: int
    attempts: int
    acceptance: float
    """About how often the ranges fit when drawn apart."""
    trial_cost: float
    group_cost: float
    """Of starting a group."""
    group_size: int
    """The trials in a group, when there are enough to go round."""
    replicates: Replicates | None = None
    """Where exact starts cost too much."""

    def launch(
        self,
        table: Table,
        known: Masks,
        seed: int,
        groups: range,
        trials: int,
        eligible: int | None = None,
        starts: Masks | None = None,
    ) -> Launch:
        """The launch for ``trials`` trials of each row of known cards, in these groups."""
        seated = table.argument(known, table.sampling_ranges(), eligible)
        walk = self.leg, self.redeals, self.moves, self.warmup, self.attempts
        return Launch(
            Sample(seed, len(groups), groups.start, trials, *walk, starts, seated),
            table.game,
            len(groups) * len(known),
            (starts is None) * self.group_cost + self.trial_cost * max(trials / len(groups), LANES),
            (1 + table.seats * FIELDS,),
            np.uint64,
            shared=showdown_bytes(table.game, len(table.slots)),
        )


def acceptances(core: Core, table: Table, known: Masks, units: int, seed: int = 0) -> Floats:
    """For each row of known cards, an estimate of how often the ranges fit it and each other."""
    ranges, cost = table.sampling_ranges(), ATTEMPTS * _DRAW_COST * len(table.ranges)

    def launch_for(rows: slice) -> Launch:
        attempt = Attempt(seed, units, table.argument(known[rows], ranges))
        return Launch(attempt, table.game, units * len(known[rows]), cost, (), np.uint64)

    hits = [out.reshape(-1, units).sum(axis=1) for _, out in core.rows(len(known), launch_for)]
    # The kernels void a few draws to keep the rest even; the reference has no need to.
    counted = 1 if core.reference else math.prod(1 - each.uneven / 2**32 for each in ranges)
    shares: Floats = np.concatenate(hits) / (units * ATTEMPTS * counted)
    return shares


def plan_chain(core: Core, table: Table) -> Chain:
    """Measure how well a narrowed table's ranges fit together, and plan for that."""
    if len(table.ranges) < 2:
        return fit_chain(table, 1.0)
    acceptance = 0.0
    for units in _PILOT_UNITS:
        if units == _PILOT_UNITS[-1] and not acceptance:
            refuse_if_impossible(table)
        acceptance = float(acceptances(core, table, table.known_row(), units)[0])
        hits = acceptance * units * ATTEMPTS
        if hits >= (_FEWEST_HITS if units == _PILOT_UNITS[-1] else _ENOUGH_HITS):
            return fit_chain(table, acceptance)
    replicates = Replicates(table)
    return fit_chain(table, replicates.acceptance, replicates)


def fit_chain(table: Table, acceptance: float, replicates: Replicates | None = None) -> Chain:
    """The plan for a table whose ranges fit about this often."""
    ranges, game = table.ranges, table.game
    random_cards = sum(slot.needs for slot in table.slots[: table.seats])

    # Boards share a deal of the hands for as long as the board decides more than the hands do.
    if table.board.combos:
        leg = 1
    elif not ranges and not random_cards:
        leg = 15
    else:
        leg = (1, 1, 2, 2, 4, 8 if game.omaha else 4)[table.board.needs]
    leg = min(leg, 15 // table.boards)

    redeals = moves = warmup = 0
    if acceptance >= 0.35:
        redeals = bool(ranges) * (1 if acceptance >= 0.6 else 2)
        warmup = 0 if acceptance == 1 else 4
    else:
        # If each pair of ranges fits equally often, one combo fits the others this often.
        fits = acceptance ** (2 / max(len(ranges), 2))
        # Moves of one seat cannot reach every deal, so redeal whenever that has a chance.
        redeals, moves, warmup = int(acceptance >= 0.005), min(math.ceil(0.4 / fits), 48), 8

    draws = len(ranges) * (redeals + moves)
    leg_cost = 0.6 * _DRAW_COST * draws + random_cards + 0.5 * game.hole * table.seats
    trial_cost = table.boards * showdown_cost(game, table.seats) + 2 + leg_cost / leg
    start_cost = _SMC_COST if replicates else _DRAW_COST * len(ranges) / acceptance
    group_cost = 300 + 150 * table.seats + start_cost + LANES * warmup * leg_cost

    # A group runs long enough to pay for its start. Short ranges can trap a chain, so with
    # those it stops sooner: at worst, time goes to starts that were not needed.
    trapping = acceptance < 0.05 and min(combos.count for combos in ranges) < 1000
    size = (2 if trapping else 12) * group_cost / trial_cost
    size = min(max(size, 1024 if trapping else 8192), LARGEST_GROUP)
    if acceptance >= 0.05:
        size = LARGEST_GROUP
    group_size = int(size) // (LANES * leg) * LANES * leg

    attempts = LANES * math.ceil(2 / acceptance) if not replicates else 0  # fails e^-64 of groups
    walk = leg, int(redeals), moves, warmup, attempts
    return Chain(*walk, acceptance, trial_cost, group_cost, group_size, replicates)

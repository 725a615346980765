"""Sampling many hands of seat 0 on the same deals of the other seats and the board.

A deal serves every hand that shares no card with it, and the deals that serve a hand are a sample
from that hand's own table. Rounds of deals go on until each hand has its trials. A hand that is
served far less often than most, or would cost less by itself, is left to the caller.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Table
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.sampling.sampled_deals import Deals, sample_deals
from gpu_equity.engine.totals import UNSEEN, Floats, with_floor
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs import hand_shares as spec
from gpu_equity.kernels.specs.hand_shares import MET, MET_MET, SERVED, WON, WON_MET, WON_WON

_GROUPS = 128  # what a round is spread over, unless that makes the groups too long
_FEWEST_GROUPS = 64  # effective groups that must serve a hand, for its error to be trusted
# A hand may take this many times the deals of an average one. It may take more while the deals
# cost this many times less than sampling the remaining hands by themselves.
_PATIENCE = 8
_ROUND_COST = 5e5  # in nanoseconds, apart from the kernels
_ROUND_SHEETS = 128  # 45 MB
_SHEET = LANES * spec.SHEET_DEALS


class Estimates(NamedTuple):
    """A figure per hand."""

    equity: Floats
    stderr: Floats
    fits: Floats
    """The chance that the ranges fit the hand and each other. 0 for a hand without an answer."""


@dataclass
class SharedDeals:
    """A plan to give hands at least ``trials`` deals each."""

    core: Core
    rest: Table
    """Its seat 0 holds no cards. Cards that all the hands have may be among its dead ones."""
    chain: Chain
    needs: int
    """How many of a hand's cards are not dead, and so may be dealt elsewhere."""
    trials: int

    def cost(self, hands: int) -> float:
        """The estimated cost of ``sample``, in nanoseconds."""
        deal_cost = self._deal_cost + hands * _hand_cost(self.core, self.rest.game)
        return _ROUND_COST + self._usual_deals * deal_cost

    def sample(self, hands: Masks, seed: int, row_cost: float) -> Estimates:
        """Sample the hands. ``row_cost`` is what one hand would cost by itself, in nanoseconds.

        What happens next never depends on who wins a deal, so stopping biases no equity.
        """
        core, rest, chain, trials = self.core, self.rest, self.chain, self.trials
        found = Estimates(*np.zeros((3, len(hands))))
        waiting, sums = np.arange(len(hands)), np.zeros((len(hands), spec.SUMS))
        costs = self._deal_cost, _hand_cost(core, rest.game), row_cost
        pool = rest.free - sum(combos.size for combos in rest.ranges)
        random_cards_miss = _miss(pool, sum(slot.needs for slot in rest.slots), self.needs)
        weights, unit, dealt, wanted = np.zeros(0), 0.0, 0, self._usual_deals
        while len(waiting):
            groups, size = self._round_shape(wanted)
            numbers = range(len(weights), len(weights) + groups)
            deals = sample_deals(core, rest, chain, seed, numbers, size)
            unit = unit or float(deals.weights.max())  # so that squares of weights stay in range
            deals = deals._replace(weights=deals.weights / (unit or 1))
            add_deals(core, rest, deals, hands[waiting], sums)
            weights, dealt = np.append(weights, deals.weights), dealt + groups * size

            progress = np.minimum(
                sums[:, SERVED] / trials, _effective_groups(sums) / _FEWEST_GROUPS
            )
            done = progress >= 1
            if done.any():
                ready, answered = sums[done], waiting[done]
                found.equity[answered] = np.minimum(ready[:, WON] / ready[:, MET], 1)
                found.stderr[answered] = _stderr(ready, self._starts(ready, weights, dealt))
                found.fits[answered] = unit * ready[:, MET] / dealt / random_cards_miss
                core.trials += int(ready[:, SERVED].sum())

            # A hand that no deal has served is taken to be served by the next.
            lacks = dealt * (1.03 / np.maximum(progress, 1 / max(trials, _FEWEST_GROUPS)) - 1)
            cheap = np.count_nonzero(~done) * row_cost / _PATIENCE / self._deal_cost
            in_reach = ~done & (dealt + lacks <= max(_PATIENCE * self._usual_deals, cheap))
            wanted = _deals_worth_having(lacks[in_reach], *costs)
            going_on = in_reach & (lacks <= wanted)
            waiting, sums = waiting[going_on], sums[going_on]
            wanted = min(wanted, dealt)  # hands that are done should not play on for long
        return found

    def _starts(self, sums: Floats, weights: Floats, dealt: int) -> Floats:
        """How many independent chances each hand had to meet a rare deal."""
        against_usual = sums[:, SERVED] / dealt / usual_service(self.rest, self.needs)
        starts = self.chain.independent(weights, dealt) * np.minimum(against_usual, 1)
        return np.asarray(np.minimum(starts, sums[:, SERVED]))

    def _round_shape(self, deals: float) -> tuple[int, int]:
        """The groups of a round of about this many deals, and the deals in each."""
        sheets = self._sheets(deals / _GROUPS)
        batches = max(math.ceil(deals / (sheets * _SHEET)), _GROUPS // LANES)
        return min(batches, _ROUND_SHEETS // sheets) * LANES, sheets * spec.SHEET_DEALS

    def _sheets(self, size: float) -> int:
        """The sheets of a group that should have about this many deals."""
        chain = self.chain
        if chain.smc:  # groups differ in weight, so use as many as amortise their starts
            size = 2 * chain.start_cost / self._playing_cost
        size = min(size, chain.group_sizes()[1] / chain.leg)
        return min(math.ceil(size / spec.SHEET_DEALS), spec.MOST_SHEETS)

    @property
    def _usual_deals(self) -> float:
        """The deals needed by a hand that is served as often as the average."""
        deals = max(self.trials, 2 * _FEWEST_GROUPS) / usual_service(self.rest, self.needs)
        return max(deals, _GROUPS * spec.SHEET_DEALS * self._sheets(1))

    @property
    def _playing_cost(self) -> float:
        """The cost of drawing one deal and comparing every pair of cards on it."""
        return 100 + self.chain.leg * self.chain.trial_cost + _comparing_cost(self.core, self.rest)

    @property
    def _deal_cost(self) -> float:
        """``_playing_cost``, plus the deal's share of its group's start."""
        size = spec.SHEET_DEALS * self._sheets(self._usual_deals / _GROUPS)
        return self._playing_cost + self.chain.start_cost / size


def usual_service(rest: Table, cards: int) -> float:
    """The share of the deals that leave some cards free, on average over all such sets of cards."""
    dealt = sum(slot.needs for slot in rest.slots) + sum(combos.size for combos in rest.ranges)
    return _miss(rest.free, dealt, cards)


def add_deals(core: Core, rest: Table, deals: Deals, hands: Masks, sums: Floats) -> None:
    """Add each hand's output of ``HandShares`` over some deals to ``sums``."""
    game, (groups, size, _) = rest.game, deals.cards.shape
    batches, sheets = groups // LANES, size // spec.SHEET_DEALS
    pairs = spec.PairOutcomes(rest.seats, rest.players, sheets, resident(deals.cards))
    comparing = pairs.launch(game, _SHEET * _comparing_cost(core, rest))
    outcomes, at = np.empty(comparing.output_shape, np.uint32), 0
    for out in core.slices(comparing):
        outcomes[at : at + len(out)], at = out, at + len(out)

    arrays = resident(outcomes), resident(deals.weights), len(hands), resident(hands.copy())
    cost = LANES * (groups * size * _hand_cost(core, game) + 2 * groups)
    playing = spec.HandShares(batches, sheets, *arrays).launch(game, cost)
    at = 0
    for out in core.slices(playing):
        block = sums[at : at + LANES * len(out)]
        block += out.reshape(-1, spec.SUMS)[: len(block)]
        at += len(block)


def _deals_worth_having(
    lacks: Floats, deal_cost: float, hand_cost: float, row_cost: float
) -> float:
    """The extra deals that minimise the cost, if hands that need more are sampled separately."""
    deals = np.append(0.0, np.sort(lacks))
    left_out = np.arange(len(deals))[::-1]
    costs = deals * deal_cost + np.cumsum(deals) * hand_cost + left_out * row_cost
    return float(deals[costs.argmin()])


def _effective_groups(sums: Floats) -> Floats:
    """How many equal groups would be worth as much as those that served each hand."""
    groups: Floats = sums[:, MET] ** 2 / np.where(sums[:, MET_MET] > 0, sums[:, MET_MET], np.inf)
    return groups


def _stderr(sums: Floats, starts: Floats) -> Floats:
    """The error between groups, and an allowance for what no independent start has shown."""
    mean, groups = sums[:, WON] / sums[:, MET], _effective_groups(sums)
    spread = sums[:, WON_WON] - 2 * mean * sums[:, WON_MET] + mean * mean * sums[:, MET_MET]
    variance = np.maximum(spread, 0) / sums[:, MET] ** 2 * groups / (groups - 1)
    return with_floor(np.sqrt(variance), UNSEEN / np.maximum(starts, 1))


def _miss(pool: int, dealt: int, held: int) -> float:
    return math.comb(pool - dealt, held) / math.comb(pool, held)


# Costs, in nanoseconds per deal. The reference rates every pair of cards in full, and its costs
# are in proportion to those of its other kernels.


def _comparing_cost(core: Core, rest: Table) -> float:
    return 4000.0 if core.reference else 150.0 + 5 * rest.seats + 40 * rest.game.hilo


def _hand_cost(core: Core, game: Game) -> float:
    return (0.012 + 0.002 * math.comb(game.hole, 2)) * (1 + game.hilo) * (1 + 9 * core.reference)

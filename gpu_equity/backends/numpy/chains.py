"""Plain starts and moves for the sampler's chains.

A state is [slots + 1, lanes] of suit-major masks: each range's combo, and last the cards that were
already taken. The only moves are whole new combos, which mix more slowly than the kernels' swaps.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.dealing import are_disjoint, union_of
from gpu_equity.cards import Masks
from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.specs.chain import FULL_STRENGTH, Chain, MoveCounts, ParticlePlan
from gpu_equity.kernels.specs.table import FRACTION_BITS, Table

Floats = NDArray[np.float64]
Start = tuple[Masks | None, float]
"""A state, if one was found, and log2 of the estimated chance that the ranges fit."""

_BITS = np.arange(64, dtype=np.uint64)
_TIGHT_REDRAWS = 8


class Chains:
    """Deals one table's ranges."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._combos = {
            slot: np.asarray(each.combos)
            for slot, each in enumerate(table.ranges)
            if each.combos is not None
        }
        self._cumulative = {
            slot: np.cumsum(each.weights)
            for slot, each in enumerate(table.ranges)
            if each.weights is not None
        }
        self._index: NDArray[np.int64] = np.zeros(0, np.int64)  # of the last draw
        self._boosts = np.zeros((len(table.ranges), LANES))  # of the combos in the current state

    def attempt(self, taken: Masks, count: int, rng: np.random.Generator) -> Masks:
        """A state whose ranges were drawn independently, and so may clash."""
        deals = np.zeros((len(self._table.ranges) + 1, count), np.uint64)
        deals[-1] = taken
        for slot in self._combos:
            deals[slot] = self._draw(slot, count, rng)[0]
        return deals

    def start(self, taken: Masks, plan: Chain, rng: np.random.Generator) -> Start:
        """Exact deals, or particles if the plan asks for them."""
        if plan.particles.hits:
            return self._particles(taken, plan.particles, rng)
        deals = self.attempt(taken, plan.attempts or LANES, rng)
        fit = np.flatnonzero(are_disjoint(deals))
        if not len(fit):
            return None, -math.inf
        return deals[:, np.resize(fit, LANES)], math.log2(len(fit) / deals.shape[1])

    def move(self, state: Masks, moves: MoveCounts, rng: np.random.Generator) -> Masks:
        """The state after the moves between two deals."""
        for _ in range(moves.redeals):
            proposed = self.attempt(state[-1, 0], LANES, rng)
            state = np.where(are_disjoint(proposed), proposed, state)
        return self._redraw(state, _TIGHT_REDRAWS if moves.discards else moves.redraws, 1, rng)

    def _draw(self, slot: int, count: int, rng: np.random.Generator) -> tuple[Masks, Floats]:
        """Combos and their boosts."""
        source, combos = self._table.ranges[slot], self._combos[slot]
        if source.joined:
            index = self._index
        elif (cumulative := self._cumulative.get(slot)) is None:
            index = rng.integers(len(combos), size=count)
        else:
            index = np.searchsorted(cumulative, rng.random(count) * cumulative[-1])
        self._index, boosts = index, np.zeros(count)
        if source.boosts is not None and source.codes is not None:
            tiers = (1023 - (source.codes[index] >> FRACTION_BITS)) >> source.tier_shift
            boosts += source.boosts[tiers]
        return combos[index], boosts

    def _redraw(self, state: Masks, times: int, strength: float, rng: np.random.Generator) -> Masks:
        state = state.copy()
        for slot in self._combos if times else ():
            others = union_of(state) ^ state[slot]
            drawn = (each.reshape(times, LANES) for each in self._draw(slot, times * LANES, rng))
            for combos, boosts in zip(*drawn, strict=True):
                odds = np.exp2(np.minimum(strength * (self._boosts[slot] - boosts), 0))
                kept = (combos & others == 0) & (rng.random(LANES) < odds)
                state[slot, kept], self._boosts[slot, kept] = combos[kept], boosts[kept]
        return state

    def _particles(self, taken: Masks, plan: ParticlePlan, rng: np.random.Generator) -> Start:
        assert plan.demands is not None
        assert plan.strengths is not None
        state = np.zeros((len(self._table.ranges) + 1, LANES), np.uint64)
        order, log2_chance = rng.permutation(list(self._combos)), 0.0
        state[-1], prices = taken, np.zeros(64)
        for stage, slot in enumerate(order):
            before, prices = prices, np.log2(1.0 + plan.demands[order[stage + 1 :]].sum(axis=0))
            combos, boosts = self._draw(slot, plan.draws // 16, rng)
            parents, hits = np.nonzero(union_of(state)[:, None] & combos == 0)
            if not len(hits):
                return None, -math.inf
            refunds = _price(union_of(state[:-1]), before - prices)
            chosen, mean = _resample(refunds[parents] - _price(combos, prices)[hits], rng)
            log2_chance += mean + math.log2(len(hits) / LANES / len(combos))
            state, self._boosts = state[:, parents[chosen]], self._boosts[:, parents[chosen]]
            state[slot], self._boosts[slot] = combos[hits[chosen]], boosts[hits[chosen]]

        strengths = plan.strengths / FULL_STRENGTH
        for strength, rise in zip(strengths, np.diff(strengths, prepend=0), strict=True):
            chosen, mean = _resample(-rise * self._boosts.sum(axis=0), rng)
            log2_chance += mean
            state, self._boosts = state[:, chosen], self._boosts[:, chosen]
            state = self._redraw(state, plan.redraws, strength, rng)
        return state, log2_chance


def _price(masks: Masks, prices: Floats) -> Floats:
    total: Floats = ((masks[:, None] >> _BITS & 1) * prices).sum(axis=1)
    return total


def _resample(log2_weights: Floats, rng: np.random.Generator) -> tuple[NDArray[np.intp], float]:
    """A choice for each lane, and log2 of the mean weight."""
    weights = np.exp2(log2_weights - log2_weights.max())
    cumulative = np.cumsum(weights)
    points = (rng.permutation(LANES) + rng.random()) / LANES * cumulative[-1]
    return np.searchsorted(cumulative, points), log2_weights.max() + math.log2(weights.mean())

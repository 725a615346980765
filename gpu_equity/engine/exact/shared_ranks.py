"""Exact totals before the flop, with the work shared between deals that have the same ranks.

A deal's totals are a sum of five terms. The first ignores flushes, and depends only on each seat's
ranks. Each of the others is the change that flushes in one suit make, and depends only on the ranks
and on who holds which cards of that suit. Many deals have a term in common, so each distinct term
is played once by ``RankClasses``, with their total weight. This covers any symmetry between suits,
and needs none.

Costs are estimates in nanoseconds of one CPU core.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import factorial, inf, prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.deal.table import NO_RANGE, Combos, Table
from gpu_equity.engine.exact.deals import first_alike, share_that_fits
from gpu_equity.engine.exact.enumeration import Enumeration, is_listed, plan_enumeration
from gpu_equity.engine.totals import Floats, add_in_order
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs.rank_classes import WITHOUT_FLUSHES, RankClasses
from gpu_equity.kernels.specs.table import FIELDS
from gpu_equity.memory import reserve

MOST_COMBOS = 300_000
"""The most combos in one range. Sorting more would delay a cancellation."""

_FIXED_COST = 5e5
_BLOCK = 1 << 15  # deals listed at a time
_LAUNCH_TERMS = 1 << 12
_BYTES_PER_DEAL = 400
_SUIT_SHARE, _PLAIN_SHARE = 0.36, 0.12  # a term's cost, as a share of a whole deal's
_LISTING_COST, _MERGING_COST = 5, 300  # per deal, and per deal that repeats no card
_NOISE = 1e-14
_SUIT_SHIFTS = np.arange(0, 64, 16, dtype=np.uint64)[:, None]

_Numbers = NDArray[np.int64]


def least_cost(table: Table, enumeration: Enumeration) -> float:
    """A quick lower bound. Infinite where a deal is too cheap for merging terms to save time."""
    if enumeration.algorithm != "rank_classes" or enumeration.deals == 1 or table.board.needs < 3:
        return inf
    # One pattern serves about 2 ** hole combos, and the tenth allows for patterns that clash.
    seats = [table.choices(seat) / 2**table.game.hole for seat in range(table.seats)]
    terms = prod(max(1, patterns) for patterns in seats) / 10
    played = terms * _SUIT_SHARE * enumeration.cost / enumeration.deals
    return _FIXED_COST + (played + enumeration.deals * _LISTING_COST) / _orders(table)


def _orders(table: Table) -> int:
    """The ways to exchange seats that have the same range."""
    alike = first_alike(table)
    return prod(factorial(alike.count(leader)) for leader in set(alike))


class _Holdings(NamedTuple):
    """A slot's combos, in order of their ranks."""

    masks: Masks
    """Suit-major."""
    weights: Floats
    ranks: _Numbers
    """Numbers the multisets of ranks."""
    patterns: _Numbers
    """[suit, combo]: numbers the multisets of ranks together with the ranks held in that suit."""
    suited: Masks
    """Each pattern's ranks in its suit."""


class _Terms(NamedTuple):
    """One deal for each term."""

    known: Masks
    kinds: NDArray[np.uint32]
    weights: Floats


class SharedRanks:
    """The plan for one table, each of whose deals would be played by rank classes."""

    def __init__(self, table: Table) -> None:
        self._table, self._known = table, table.known_row()[0]
        self._slots = [index for index in range(len(table.slots)) if is_listed(table, index)]
        self._holdings = [_holdings_of(table.listed(index)) for index in self._slots]
        in_suit = (self._known >> _SUIT_SHIFTS & np.uint64(0x1FFF)).tolist()
        self._contexts = [in_suit.index(cards) for cards in in_suit]
        self._deal = plan_enumeration(table, False, 1)
        self.cost = self._estimate()

    def totals(
        self, core: Core, layers: Sequence[int | None], report: Report | None
    ) -> list[Floats]:
        """A row of totals for each set of eligible seats."""
        reserve(core.limits, min(_BLOCK, self._deals) * _BYTES_PER_DEAL)
        return [
            self._row(core, eligible, report, layer, len(layers))
            for layer, eligible in enumerate(layers)
        ]

    def _row(
        self, core: Core, eligible: int | None, report: Report | None, part: int, parts: int
    ) -> Floats:
        seats, alike = self._table.seats, first_alike(self._table, eligible)
        groups = [alike[index] if index < seats else index for index in self._slots]
        total, before = np.zeros(1 + seats * FIELDS), 0.0
        for terms, done in self._batches(groups):
            launch = self._launch(terms, eligible)
            played = 0
            for rows in core.slices(launch):
                total, played = add_in_order(total, rows), played + len(rows)
                if report:
                    report((part + before + (done - before) * played / launch.units) / parts)
            before = done

        # Seats with one range were dealt in one order only, so they share their totals.
        fields, leaders = total[1:].reshape(seats, FIELDS), np.array(alike)
        for leader in set(alike):
            fields[leaders == leader] = fields[leaders == leader].mean(axis=0)
        # Terms can be negative, so a figure that should be 0 may be left with their rounding.
        fields[fields < _NOISE * total[0]] = 0
        return total

    @property
    def _deals(self) -> int:
        return prod(len(each.masks) for each in self._holdings)

    def _estimate(self) -> float:
        holdings = self._holdings
        if prod(len(each.suited) for each in holdings) >= 1 << 60:  # the terms' keys must fit
            return inf
        rank_deals = prod(int(each.ranks[-1]) + 1 for each in holdings)
        # Equal seats that hold the same ranks are dealt in every order.
        orders = min(_orders(self._table), rank_deals**0.5)
        dealt = self._deals * share_that_fits([each.masks for each in holdings])
        by_suit = {}
        for suit, context in enumerate(self._contexts):
            met = [np.bincount(each.patterns[suit], minlength=1) > 0 for each in holdings]
            kind = context, *(each.tobytes() for each in met)
            if kind not in by_suit:
                suited = [each.suited[: len(m)][m] for each, m in zip(holdings, met, strict=True)]
                by_suit[kind] = min(dealt, prod(map(len, suited)) * share_that_fits(suited))
        played = _SUIT_SHARE * sum(by_suit.values()) + _PLAIN_SHARE * min(dealt, rank_deals)
        work = played * self._deal.cost + dealt * _MERGING_COST + self._deals * _LISTING_COST
        return _FIXED_COST + work / orders

    def _batches(self, groups: list[int]) -> Iterator[tuple[_Terms, float]]:
        """Yield enough terms for a launch, with the share of the deals listed so far."""
        waiting: list[_Terms] = []
        listed, count = 0, 0
        spans = [range(len(each.masks)) for each in self._holdings]
        for block, size in self._blocks(spans, groups):
            listed += size
            if block:
                waiting.append(self._terms(block, groups))
                count += len(waiting[-1].kinds)
            if count >= _LAUNCH_TERMS or (count and listed == self._deals):
                parts = map(np.concatenate, zip(*waiting, strict=True))
                yield _Terms(*parts), listed / self._deals
                waiting, count = [], 0

    def _blocks(self, spans: list[range], groups: list[int]) -> Iterator[tuple[list[range], int]]:
        """Cut the product of some spans of combos into small ones, between ranks where possible.

        Each comes with its number of deals, and is empty if equal seats would be out of order.
        """
        checkpoint()
        size, floors = prod(map(len, spans)), dict.fromkeys(groups, 0)
        ranks = [self._holdings[at].ranks[span.start : span.stop] for at, span in enumerate(spans)]
        for group, mine in zip(groups, ranks, strict=True):
            if mine[-1] < floors[group]:
                yield [], size
                return
            floors[group] = max(floors[group], mine[0])
        if size <= _BLOCK:
            yield spans, size
            return
        at = max(range(len(spans)), key=lambda at: (ranks[at][-1] - ranks[at][0], len(spans[at])))
        first, last = ranks[at][0], ranks[at][-1]
        cut = len(spans[at]) // 2
        if first < last:
            cut = int(np.searchsorted(ranks[at], (first + last) // 2, "right"))
        for half in (spans[at][:cut], spans[at][cut:]):
            yield from self._blocks([*spans[:at], half, *spans[at + 1 :]], groups)

    def _deal_block(self, spans: list[range], groups: list[int]) -> tuple[list[_Numbers], Floats]:
        """The deals that repeat no card: each slot's combo, and the deal's weight.

        Equal seats take their ranks in ascending order, and the weight counts the other orders.
        """
        picks: list[_Numbers] = []
        used, weights = np.zeros(1, np.uint64), np.ones(1)
        for at, (holdings, span) in enumerate(zip(self._holdings, spans, strict=True)):
            inside = slice(span.start, span.stop)
            fits = used[:, None] & holdings.masks[inside] == 0
            equals = [other for other in range(at) if groups[other] == groups[at]]
            if equals:
                fits &= holdings.ranks[picks[equals[-1]], None] <= holdings.ranks[inside]
            kept, mine = np.nonzero(fits)
            mine += span.start
            picks = [*(each[kept] for each in picks), mine]
            used = used[kept] | holdings.masks[mine]
            weights = weights[kept] * holdings.weights[mine]
            if equals:
                ties = sum(holdings.ranks[picks[other]] == holdings.ranks[mine] for other in equals)
                weights = weights * (len(equals) + 1) / (ties + 1)
        return picks, weights

    def _terms(self, spans: list[range], groups: list[int]) -> _Terms:
        picks, weights = self._deal_block(spans, groups)
        keys = np.zeros((5, len(weights)), np.int64)
        for holdings, mine in zip(self._holdings, picks, strict=True):
            keys *= len(holdings.suited)
            keys[:4] += holdings.patterns[:, mine]
            keys[4] += holdings.ranks[mine]
        keys = 5 * keys + np.array([*self._contexts, 4])[:, None]
        checkpoint()
        _, first, which = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        kinds, deals = np.divmod(first, max(1, len(weights)))
        known = np.tile(self._known, (len(deals), 1))
        for index, holdings, mine in zip(self._slots, self._holdings, picks, strict=True):
            known[:, index] |= holdings.masks[mine[deals]]
        bits = np.array([1, 2, 4, 8, WITHOUT_FLUSHES], np.uint32)
        summed = np.bincount(which, np.tile(weights, 5)).astype(np.float64)
        return _Terms(known, bits[kinds], summed)

    def _launch(self, terms: _Terms, eligible: int | None) -> Launch:
        table, whole = self._table, self._deal
        pieces = -(-whole.units // 4)
        cost = _SUIT_SHARE * whole.cost / pieces
        plan = Enumeration(whole.algorithm, 1, whole.runouts, pieces, cost, 1, pieces)
        launch = plan.launch(table, [NO_RANGE] * len(table.slots), terms.known, eligible)
        assert isinstance(launch.arguments, RankClasses)
        arguments = launch.arguments._replace(terms=terms.kinds, row_weights=terms.weights)
        return replace(launch, arguments=arguments)


def _holdings_of(combos: Combos) -> _Holdings:
    checkpoint()
    masks = combos.masks
    pairs = masks - (masks >> np.uint64(1) & np.uint64(0x5555_5555_5555_5555))
    twos = np.uint64(0x3333_3333_3333_3333)
    copies = (pairs & twos) + (pairs >> np.uint64(2) & twos)  # of each rank, a nibble each
    checkpoint()
    order = np.argsort(copies, kind="stable")
    checkpoint()
    ranks = np.cumsum(np.diff(copies[order], prepend=copies[order[0]]) != 0)
    masks = np.asarray(combos.for_kernels)[order]
    codes = ranks << 13 | (masks >> _SUIT_SHIFTS & np.uint64(0x1FFF)).astype(np.int64)
    checkpoint()
    distinct = np.sort(codes, axis=None)
    checkpoint()
    distinct = distinct[np.diff(distinct, prepend=-1) != 0]
    patterns = np.empty_like(codes)
    for suit in range(4):
        checkpoint()
        patterns[suit] = np.searchsorted(distinct, codes[suit])
    suited = (distinct & 0x1FFF).astype(np.uint64)
    return _Holdings(masks, combos.every_weight[order], ranks, patterns, suited)

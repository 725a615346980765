"""Playing hands of seat 0 against the rest of a table, however rarely they fit it.

When sampling, most hands share deals. Those that the shared deals seldom serve usually have a card
in common that the opponents want. They share new deals, of the table at which seat 0 is known to
hold that card, and so on down. Where too few hands share a card, each is sampled by itself.
"""

from __future__ import annotations

import sys
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.planner import solve
from gpu_equity.engine.rows import same_shape
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.sampling.chain_plan import fit_chain, plan_chain
from gpu_equity.engine.sampling.rounds import Stop, unclashed_mass
from gpu_equity.engine.sampling.shared_deals import SharedDeals
from gpu_equity.engine.totals import Floats, pots_won
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import ImpossibleDealError, LimitError
from gpu_equity_client.results import EquityWarning

Indices = NDArray[np.intp]

_BLOCK = 1 << 17  # the most hands that share deals at once, which bounds memory
_LEAST_MASS = sys.float_info.min  # so that a hand is kept even if its weights underflow
_PLANNING_COST = 1e6  # of one table, in nanoseconds
_NARROWING_COST = 10  # per combo


class HandFigures:
    """The figures of some hands. One that cannot be dealt keeps an ``opposing`` weight of 0.

    ``rest`` is always a narrowed table whose seat 0 holds no cards.
    """

    def __init__(self, core: Core, hands: Masks, trials: int, seed: int) -> None:
        self.core, self.hands, self.trials, self.seed = core, hands, trials, seed
        self.equity, self.stderr, self.opposing = np.zeros((3, len(hands)))
        self.warnings: dict[EquityWarning, None] = {}

    def sampling_cost(self, rest: Table) -> float:
        """The estimated cost of ``sample``, in nanoseconds."""
        chain, count = fit_chain(rest, 1.0), len(self.hands)
        return min(self._shared(rest, 0, chain).cost(count), count * self._row_cost(chain))

    def sample(self, rest: Table) -> None:
        """Sample every hand."""
        self._sample(rest, 0, plan_chain(self.core, rest), np.arange(len(self.hands)))

    def enumerate(self, rest: Table) -> None:
        """Play every hand on every deal."""
        everyone = np.arange(len(self.hands))
        if same_shape.plan_rows(self.core, rest).cost > same_shape.MOST_COST:
            self._solve_singly(rest, everyone, "exact")
            return
        totals = same_shape.exact_rows(self.core, rest, self._known_rows(rest, everyone))
        self.equity = same_shape.shares_of(totals, rest.game).equity[:, 0]
        self.opposing = totals[:, 0] * rest.scale / rest.runouts

    def _solve_singly(self, rest: Table, which: Indices, method: str) -> None:
        """Solve each of some hands as a table of its own."""
        for hand in which.tolist():
            table = _holding(rest, int(self.hands[hand]))
            try:
                outcome = solve(self.core, table, method, Stop(self.trials, None, self.seed, hand))
            except ImpossibleDealError:
                continue
            self.equity[hand] = pots_won(outcome.totals, table.game)[0] / outcome.totals[0]
            self.stderr[hand] = 0 if outcome.stderr is None else outcome.stderr[0]
            self.opposing[hand] = max(outcome.mass, _LEAST_MASS)

    def _known_rows(self, rest: Table, which: Indices) -> Masks:
        """``Table::known``, with a row for each of some hands."""
        known = np.repeat(rest.known_row(), len(which), axis=0)
        known[:, 0], known[:, -1] = suit_major_masks(self.hands[which]), which
        return known

    def _sample(self, rest: Table, held: int, chain: Chain, which: Indices) -> None:
        """Sample hands that all have the cards ``held``, which the ranges of ``rest`` avoid."""
        self.warnings |= dict.fromkeys(chain.warnings)
        shared, row_cost = self._shared(rest, held, chain), self._row_cost(chain)
        if shared.cost(len(which)) < len(which) * row_cost:
            blocks = (which[part] for part in chunks(len(which), _BLOCK))
            which = np.concatenate(
                [
                    self._enter(rest, some, *shared.sample(self.hands[some], self.seed, row_cost))
                    for some in blocks
                ]
            )

        planning = _PLANNING_COST + _NARROWING_COST * sum(each.count for each in rest.ranges)
        hole = rest.game.hole
        while len(which) and held.bit_count() < hole - 1:
            others = cards_of(self.hands[which] ^ np.uint64(held), hole - held.bit_count())
            card = 1 << int(np.bincount(others.ravel()).argmax())
            holds = self.hands[which] & np.uint64(card) != 0
            count = int(holds.sum())
            if planning + self._shared(rest, held | card, chain).cost(count) > count * row_cost:
                break
            self._sample_holding(rest, held | card, chain, which[holds])
            which = which[~holds]
        self._sample_rows(rest, chain, which)

    def _sample_holding(self, rest: Table, held: int, chain: Chain, which: Indices) -> None:
        try:
            narrowed = _without(rest, held).narrowed()
            own_chain = plan_chain(self.core, narrowed)
        except ImpossibleDealError:
            return  # then no hand with these cards can be dealt
        except LimitError:
            self._sample_rows(rest, chain, which)  # each hand's own search may get further
            return
        self._sample(replace(narrowed, dead=rest.dead), held, own_chain, which)

    def _sample_rows(self, rest: Table, chain: Chain, which: Indices) -> None:
        if len(which) and self.trials <= same_shape.MOST_TRIALS:
            known = self._known_rows(rest, which)
            shares, fits = same_shape.sample_rows(
                self.core, rest, chain, known, self.trials, self.seed
            )
            if not chain.smc:  # a hand that fits far worse than was planned is short of starts
                fits[fits < chain.acceptance / 16] = 0
            which = self._enter(rest, which, shares.equity[:, 0], shares.stderr[:, 0], fits)
        self._solve_singly(rest, which, "sample")

    def _shared(self, rest: Table, held: int, chain: Chain) -> SharedDeals:
        needs = rest.game.hole - held.bit_count()
        return SharedDeals(self.core, _without(rest, held), chain, needs, self.trials)

    def _row_cost(self, chain: Chain) -> float:
        # The chain was planned without the hand, which makes starts and moves fail more often.
        groups = same_shape.row_groups(chain, self.trials)
        return 2 * (groups * chain.start_cost + self.trials * chain.trial_cost)

    def _enter(
        self, rest: Table, which: Indices, equity: Floats, stderr: Floats, fits: Floats
    ) -> Indices:
        """Record sampled figures, and give the hands that got none: those whose ``fits`` is 0."""
        mass = fits * unclashed_mass(_holding(rest, int(self.hands[which[0]])))
        self.equity[which], self.stderr[which] = equity, stderr
        self.opposing[which] = np.maximum(mass, _LEAST_MASS * (fits > 0))
        return np.compress(fits == 0, which)


def _holding(rest: Table, hand: int) -> Table:
    return rest.replacing(0, Slot(hand, None, 0))


def _without(table: Table, cards: int) -> Table:
    return replace(table, dead=table.dead | cards)

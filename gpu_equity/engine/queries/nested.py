"""The equities that a query asks for inside its deals. The batch kernel works them out."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate
from math import prod

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Slot, Table, slot_of
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.choice import plan_exact
from gpu_equity.engine.exact.enumeration import plan_enumeration, showdown_cost
from gpu_equity.engine.planner import Allowance
from gpu_equity.engine.queries.table import slot_size
from gpu_equity.engine.rows.batch_rows import BatchFigures, BatchRows, Indices, Opponent
from gpu_equity.engine.rows.batch_solver import BatchSolver
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.layout import suit_major_cards
from gpu_equity.kernels.specs.query import Nesting
from gpu_equity.query.functions import Nested
from gpu_equity.query.setting import Setting
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import LimitError, QueryError
from gpu_equity_client.results import EquityWarning

MAX_NESTED = 32
"""Distinct nested equities in a query."""
NESTED_TRIALS = 10_000
"""For one that is sampled."""
TEST_TRIALS = (1000, 8000, 64_000, 512_000)
"""One that is compared with a threshold gets the next of these, until the answer is clear."""
_CLEAR = 4  # standard errors

SAMPLED_WARNING = EquityWarning(
    "nested_sampled",
    f"equities against ranges were sampled in each deal: {NESTED_TRIALS:,} trials each, for a "
    "standard error of about 0.005 at most, which blurs a histogram, a comparison or an extreme by "
    f"that much. minHvREquity and its like sample until they are {_CLEAR} standard errors from "
    f"the threshold, up to {TEST_TRIALS[-1]:,} trials",
)


@dataclass
class _Plan:
    asked: Nested
    seats: list[int]
    """Those whose dealt hands it needs."""
    opponents: tuple[Opponent, ...]
    exact: bool
    cost: float
    """Of one situation."""
    situations: int
    """The most that the table can give it."""


class NestedEquities:
    """Answers the kernel's requests. Costs are nanoseconds of one core.

    Attributes:
        exact: Whether every one of them is exact.
        work: The estimated cost of the answers so far.
    """

    def __init__(
        self,
        core: Core,
        setting: Setting,
        table: Table,
        asked: list[Nested],
        method: str,
        seed: int,
    ) -> None:
        if len(asked) > MAX_NESTED:
            cause = f"a query can hold {MAX_NESTED} distinct nested equities, not {len(asked)}"
            raise LimitError(cause, limit="query_size")
        self._core, self._setting, self._table, self._seed = core, setting, table, seed
        self._starts = [0, *accumulate(map(slot_size, table.slots))]
        self._plans = [self._plan(each, method) for each in asked]
        self.exact = all(plan.exact for plan in self._plans)
        self.warnings: dict[EquityWarning, None] = {} if self.exact else {SAMPLED_WARNING: None}
        self.work = 0.0

    def __len__(self) -> int:
        return len(self._plans)

    def cost(self, deals: float, block: int) -> float:
        """The most that so many deals can cost. A block shares the answers that are exact."""
        shared = {
            (x.asked.street, *x.seats, x.asked.against, x.asked.tested): x for x in self._plans
        }
        blocks = max(deals / block, 1)
        return sum(
            plan.cost * (min(deals, plan.situations * blocks) if plan.exact else deals)
            for plan in shared.values()
        )

    def listed_cost(self, deals: int) -> float:
        """The same for all deals in order, where those with one situation are near each other."""
        return self.cost(deals, deals)

    def blank(self, deals: int) -> Nesting:
        """The kernel's argument, with no answers yet."""
        answers, width = np.full((deals, len(self)), -1.0), self._starts[-1]
        asked = np.zeros(deals, np.uint8), np.zeros(deals)
        return Nesting(len(self), answers, *asked, width, np.zeros((deals, width), np.uint8))

    def answer(self, nesting: Nesting, numbers: NDArray[np.uint64]) -> bool:
        """Fill in what the deals have asked for, if anything. ``numbers`` select their streams."""
        _, answers, requests, thresholds, _, cards = nesting
        assert not (answers is None or requests is None or thresholds is None or cards is None)
        if not requests.any():
            return False
        for column, plan in enumerate(self._plans):
            if not len(which := np.flatnonzero(requests == column + 1)):
                continue
            rows = self._rows(plan, cards[which], numbers[which])
            if not plan.exact:
                answers[which, column] = self._sampled(plan, rows, column, thresholds[which])
                continue
            first, places = _distinct(rows)
            equity = self._solve(plan, rows[first], None, column).equity[places]
            for other, each in enumerate(self._plans):
                same = each.asked.against is plan.asked.against is None
                if other == column or (same and each.asked.street == plan.asked.street):
                    answers[which, other] = equity[:, plan.seats.index(each.asked.seat)]
        requests[:] = 0
        return True

    def _plan(self, asked: Nested, method: str) -> _Plan:
        table, game = self._table, self._table.game
        seats = list(range(table.seats)) if asked.against is None else [asked.seat]
        ranges = [slot_of(each, game.hole) for each in self._setting.opponents(asked)]
        needs = 3 - asked.street if asked.street else 5
        model = Table(game, len(seats) + len(ranges), [], 0)
        model.slots = [*[Slot(0, None, 0)] * len(seats), *ranges, Slot(0, None, needs)]
        model.dead = (1 << slot_size(table.slots[-1])) - 1
        enumeration = plan_enumeration(model, self._core.reference)
        cost = 3.0 * enumeration.deals if matchups.covers(model) else enumeration.cost
        exact = not ranges or method == "exact" or cost <= Allowance.BATCH_ROW
        if not exact:
            trials = TEST_TRIALS[1] / 2 if asked.tested else NESTED_TRIALS
            cost = 2 * showdown_cost(game, model.seats) * trials
        elif cost > Allowance.BATCH_ROW:
            cost = plan_exact(model, True).cost
        slots = [*seats, *range(table.seats, table.seats + asked.street), len(table.slots) - 1]
        situations = prod(table.holdings(slot) for slot in slots)
        opponents = tuple(Opponent.holding(slot) for slot in ranges)
        return _Plan(asked, seats, opponents, exact, cost + 500, situations)

    def _rows(self, plan: _Plan, cards: Cards, numbers: NDArray[np.uint64]) -> BatchRows:
        starts, street = self._starts, plan.asked.street
        hands = np.stack([cards[:, starts[x] : starts[x + 1]] for x in plan.seats], axis=1)
        board = cards[:, starts[self._table.seats] :][:, : street + 2 if street else 0]
        return BatchRows(hands, board, cards[:, starts[-2] :], None, None, numbers, plan.opponents)

    def _sampled(self, plan: _Plan, rows: BatchRows, column: int, thresholds: Floats) -> Floats:
        """Each deal has its own random numbers, so the query's errors include this noise."""
        equity, unclear = np.empty(len(rows)), np.arange(len(rows))
        for trials in TEST_TRIALS if plan.asked.tested else [NESTED_TRIALS]:
            found, wanted = self._solve(plan, rows[unclear], trials, column), thresholds[unclear]
            equity[unclear] = found.equity[:, 0]
            near = abs(found.equity[:, 0] - wanted) < _CLEAR * found.stderr[:, 0]
            if not len(unclear := unclear[near & (wanted > 0) & (wanted <= 1)]):
                break
        return equity

    def _solve(self, plan: _Plan, rows: BatchRows, trials: int | None, column: int) -> BatchFigures:
        method = "exact" if trials is None else "sample"
        seed = (self._seed + 0x9E3779B97F4A7C15 * (1 + column + MAX_NESTED * (trials or 0))) % 2**64
        solver = BatchSolver(self._core, self._table.game, method, trials, seed)
        figures = BatchFigures.of(rows)
        errors = solver.solve(rows, figures, list(range(rows.seats)))
        self.warnings |= solver.warnings
        sampling = 2 * showdown_cost(self._table.game, rows.seats) * (trials or 0)
        self.work += len(rows) * (sampling or plan.cost)
        if errors:
            row, error = min(errors.items())
            if isinstance(error, LimitError):
                raise error
            where = f" on {format_cards(rows.boards[row])}" if plan.asked.street else ""
            cause = f"{format_cards(rows.hands[row, 0])}{where} has no equity: {error.cause}"
            raise QueryError(cause, text=self._setting.text, position=plan.asked.at or None)
        return figures


def _distinct(rows: BatchRows) -> tuple[Indices, Indices]:
    """One row of each situation, and each row's place among those."""
    parts = (*rows.hands.swapaxes(0, 1), rows.boards, rows.dead)
    masks = np.array([suit_major_cards(cards) for cards in parts])
    keys = np.zeros(len(rows), np.uint64)
    for each in masks:
        keys = (keys ^ keys >> np.uint64(29) ^ each) * np.uint64(0xBF58476D1CE4E5B9)
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    collided = (masks[:, first][:, places] != masks).any()
    return (np.arange(len(rows)),) * 2 if collided else (first, places)

"""Runs a query's program over all deals or sampled ones. Costs are nanoseconds of one core."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import NO_RANGE, Table, no_deal
from gpu_equity.engine.queries.nested import NestedEquities
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.sampling.chain_plan import plan_chain
from gpu_equity.engine.totals import UNSEEN, Floats, Moments, add_in_order
from gpu_equity.kernels.launch import LANES, Launch, written
from gpu_equity.kernels.specs import chain as chains
from gpu_equity.kernels.specs.chain import REPORT_WORDS
from gpu_equity.kernels.specs.query import Counted, Nesting, Query
from gpu_equity.memory import reserve
from gpu_equity.query.columns import Estimates
from gpu_equity.query.statement import DEALT, PASSED, Compiled
from gpu_equity_client.errors import QueryError
from gpu_equity_client.results import EquityWarning, Progress

DEFAULT_TRIALS = 600_000
DEFAULT_WORK = 1e10
"""With neither ``trials`` nor ``target_stderr``, a query that costs more than this gets fewer."""
FEWEST_TRIALS = 1000
RARE, RARE_WORK = 1e-3, 3e9
"""If a smaller share of the deals passes WHERE, sampling ends after this much work."""

_REFERENCE_TRIALS = 5000
_UNIT_COST = 1e5
_GROUPS = 256  # for the error between them to be trusted
_BLOCK, _BLOCK_WORK = 1 << 16, 5e8  # the deals whose nested equities are worked out together
_SELECTED = slice(PASSED + 1, None)  # the selectors' sums and bins
_NO_CHAIN = chains.Chain(0, 0, 0, 0, 0, chains.ParticlePlan(), chains.MoveCounts())

Offer = Callable[[Callable[[], Progress]], None]


@dataclass
class Found:
    """The figures of a query, before they are divided into columns."""

    estimates: Estimates
    exact: bool
    trials: int
    accepted: float
    warnings: list[EquityWarning]


class QueryRun:
    """What the two ways to run a query share."""

    def __init__(self, core: Core, query: Compiled, table: Table, nested: NestedEquities) -> None:
        self._core, self._query, self._table, self._nested = core, query, table, nested
        program = query.program
        self._sums = Counted.COUNTED_WORDS + np.arange(program.sums)
        self._maxima = self._sums[-1] + 1 + np.arange(program.maxima)
        bins = Counted.COUNTED_WORDS + program.sums + program.maxima + np.arange(program.bins)
        self._means = np.concatenate([self._sums, bins])
        self._largest = np.full(program.maxima, -np.inf)
        self._deal_cost = (query.cost + 3 * len(table.slots)) * (1 + bool(nested))
        self._taken = 0

    def _most_per_unit(self, overhead: float = 0) -> int:
        """Enough deals to make a unit's start and output negligible, in whole steps."""
        cost = self._deal_cost + self._nested.cost(_BLOCK, _BLOCK) / _BLOCK
        paying = max(_UNIT_COST, 4 * (overhead + 10 * len(self._means)))
        return LANES * min(max(int(paying / cost / LANES), 1), _BLOCK // LANES)

    def _outputs(self, launch: Launch) -> Iterator[Floats]:
        """The outputs of a launch's units, some at a time."""
        for out in self._with_answers(launch) if self._nested else self._core.slices(launch):
            if (faults := out[:, Counted.FAULT]).any():
                fault = self._query.faults[int(faults[faults > 0][0]) - 1]
                raise QueryError(fault.cause, text=self._query.setting.text, position=fault.at)
            yield out

    def _with_answers(self, launch: Launch) -> Iterator[Floats]:
        """Each block of units is run until none of its deals lacks an answer."""
        arguments, scheduler = launch.arguments, self._core.scheduler
        assert isinstance(arguments, Query)
        size, work = arguments.size, _BLOCK_WORK * max(scheduler.slice_cost / 1e7, 1)
        deals = min(_BLOCK, _BLOCK * work / self._nested.cost(_BLOCK, _BLOCK))
        step = max(1, min(int(deals // size), launch.slice_units(scheduler.slice_cost)))
        for first in range(launch.first, launch.first + launch.units, step):
            units = min(step, launch.first + launch.units - first)
            groups = np.arange(units, dtype=np.uint64) + (arguments.chain.first_group + first)
            numbers = np.add.outer(groups * _BLOCK, np.arange(size, dtype=np.uint64)).ravel()
            nesting = self._nested.blank(units * size)
            outs = {x: written(getattr(nesting, x)) for x in ("requests", "thresholds", "cards")}
            asking = arguments._replace(nesting=nesting._replace(**outs))
            block = replace(launch, arguments=asking, first=first, units=units, divisible=False)
            out = scheduler.run_one(block)
            while not out[:, Counted.FAULT].any() and self._nested.answer(nesting, numbers):
                out = scheduler.run_one(block)
            yield out

    def _note(self, out: Floats) -> None:
        self._taken += int(out[:, Counted.DEALS_TAKEN].sum())
        self._largest = np.maximum(self._largest, out[:, self._maxima].max(axis=0))

    def _none_passed(self, cause: str) -> QueryError:
        return QueryError(cause, text=self._query.setting.text, position=self._query.where_at)


class Listing(QueryRun):
    """Every deal."""

    @property
    def deals(self) -> int:
        """The deals to try, with those in which cards clash."""
        return prod(map(self._table.holdings, range(len(self._table.slots))))

    @property
    def cost(self) -> float:
        """The cost of ``run``."""
        deals = min(self.deals, 10**100)
        return deals * self._deal_cost + self._nested.listed_cost(deals)

    def run(self, offer: Offer | None) -> Found:
        """The exact figures."""
        core, table, program = self._core, self._table, self._query.program
        core.require_exact(self.cost, min(self.deals, 10**100))
        slots = [at for at, slot in enumerate(table.slots) if slot.combos or slot.needs]
        reserve(core.limits, 24 * sum(map(table.holdings, slots)))
        ranges = [NO_RANGE] * len(table.slots)
        for slot in slots:
            ranges[slot] = table.listed(slot).for_enumerating
        weighted = self._query.weighted or any(each.weights is not None for each in ranges)
        size, seated = self._most_per_unit(), table.argument(table.known_row(), ranges)
        needs = np.zeros(len(ranges), np.uint8)
        launch = Query(
            self.deals, size, size, 1, int(weighted), needs, program, Nesting(), _NO_CHAIN, seated
        ).launch(table.game, size * self._deal_cost)

        total, done = None, 0
        for out in self._outputs(launch):
            self._note(out)
            total, done = add_in_order(total, out[:, self._means]), done + len(out)
            if offer:
                offer(lambda: Progress(done / launch.units, self._taken, (), ()))  # noqa: B023
        assert total is not None
        if not total[DEALT] > 1e-250:
            raise no_deal() if not total[DEALT] else self._none_passed("the weights are too uneven")
        if not total[PASSED]:
            raise self._none_passed("no deal passes WHERE")
        estimates = Estimates(total / total[PASSED], 0 * total, self._largest, program.sums)
        accepted = float(total[PASSED] / total[DEALT])
        return Found(estimates, True, self._taken, accepted, list(self._nested.warnings))


class Sampling(QueryRun):
    """Rounds of groups of chains. The errors are taken between groups."""

    def cost(self, trials: int | None, target: float | None) -> float:
        """About the cost of ``run`` if every deal passes."""
        deals = min(trials or math.inf, 0.25 / max(target, 1e-50) ** 2 if target else math.inf)
        if not (trials or target):
            return min(self.cost(DEFAULT_TRIALS, None), DEFAULT_WORK)
        return deals * (self._deal_cost + 20) + self._nested.cost(deals, _BLOCK)

    def run(
        self, trials: int | None, target: float | None, seed: int, offer: Offer | None
    ) -> Found:
        """Sample until ``trials`` deals have passed WHERE, or no error is above ``target``."""
        core, query, nested = self._core, self._query, self._nested
        default = _REFERENCE_TRIALS if core.reference else DEFAULT_TRIALS
        self._wanted = trials or (core.limits.max_trials if target else default)
        self._target, self._seed, self._offer = target, seed, offer
        if trials or target:
            what = "core-seconds for its deals and their nested equities"
            core.limits.require(
                "max_exact_work", bool(nested) * self.cost(trials, target) / 1e9, what
            )
        self._chain = self._plan()
        self._moments, self._weights = Moments(), Moments()
        self._groups = self._drawn = self._size = 0

        cost = self.cost(_BLOCK, None) / _BLOCK
        plain = not (query.filtered or nested or target)
        deals = max(DEFAULT_WORK / cost if plain else min(1e8 / cost, 1 << 14), FEWEST_TRIALS)
        deals = min(deals, self._wanted)
        while deals:
            self._round(int(deals))
            deals = self._still_needed(bool(trials or target))
        return self._found()

    def _plan(self) -> Chain:
        """Boards share a deal of the hands only if the whole board is read, and counts."""
        table, query = self._table, self._query
        board = table.slots[table.seats :]
        shared = sum(slot.needs for slot in board) == 5 and not (query.filtered or self._nested)
        leg = 4 if shared and table.game.omaha else 2 if shared else 1
        return replace(plan_chain(self._core, table), leg=leg)

    def _round(self, deals: int) -> None:
        table, chain, query = self._table, self._chain, self._query
        self._size = max(
            self._size, min(-(-deals // _GROUPS), self._most_per_unit(chain.start_cost))
        )
        if self._size > LANES:
            self._size -= self._size % LANES
        groups = -(-deals // self._size)
        size = -(-deals // (groups * LANES)) * LANES
        arguments = Query(
            deals,
            size,
            size,
            chain.leg,
            int(query.weighted),
            np.array([slot.needs for slot in table.slots], np.uint8),
            query.program,
            Nesting(),
            chain.argument(table, self._seed, range(self._groups, self._groups + groups)),
            table.argument(table.known_row(), chain.ranges),
        )
        launch = arguments.launch(table.game, chain.start_cost + size * self._drawing_cost)
        done = 0
        for out in self._outputs(launch):
            taken = self._taken + np.cumsum(out[:, Counted.DEALS_TAKEN])
            last = int(np.searchsorted(taken, self._wanted))
            out = out[: last + 1]
            weights = chain.weights(np.ascontiguousarray(out[:, -REPORT_WORDS:]).view(np.uint64))
            shares = out[:, self._sums[[DEALT, PASSED]]] * weights[:, None]
            self._weights.add(shares[:, 1:], shares[:, 0])
            if last < len(out) and taken[last] > self._wanted:  # run it again, to stop on the dot
                quota = int(self._wanted - taken[last] + out[last, Counted.DEALS_TAKEN])
                again = replace(launch, arguments=arguments._replace(quota=quota))
                (out[last:],) = self._outputs(replace(again, first=done + last, units=1))
            self._note(out)
            sums = out[:, self._means] * weights[:, None]
            self._moments.add(sums, sums[:, PASSED])
            done += len(out)
            if self._offer and self._taken:
                self._offer(self._progress)
            if self._taken >= self._wanted:
                break
        self._groups, self._drawn = self._groups + done, self._drawn + deals * done // groups
        self._core.trials += deals * done // groups

    @property
    def _drawing_cost(self) -> float:
        return self._deal_cost + self._chain.trial_cost / len(self._table.slots) + 5

    def _work(self) -> float:
        starts = self._groups * self._chain.start_cost
        return self._drawn * self._drawing_cost + starts + self._nested.work

    def _still_needed(self, patient: bool) -> float:
        """The deals of the next round."""
        drawn, taken, work = self._drawn, self._taken, self._work()
        needed = float(self._wanted - taken)
        if needed and drawn > taken:
            needed = min(1.02 * (needed + 3 * needed**0.5) * drawn / max(taken, 0.5), 16 * drawn)
        if self._target and taken:
            growth = min(float(self._stderr()[_SELECTED].max(initial=0)) / self._target, 1e50) ** 2
            if growth <= 1:
                return 0
            if taken >= FEWEST_TRIALS and self._wanted == self._core.limits.max_trials:
                what = f"trials for a standard error of {self._target:g}"
                spread = self._moments.spread()[_SELECTED].max() / self._target
                self._core.limits.require("max_trials", taken * min(spread, 1e50) ** 2, what)
            growth = min(0.7 * growth, 8) if growth > 3 else max(1.03 * growth, 1.1)
            needed = min(needed, (growth - 1) * drawn)
        if taken < RARE * drawn:
            allowed = RARE_WORK / (100 if self._core.reference else 1)
        else:
            allowed = math.inf if patient or taken < FEWEST_TRIALS else DEFAULT_WORK
        return 0 if work >= allowed else math.ceil(min(needed, (1.05 * allowed / work - 1) * drawn))

    def _accepted(self) -> float:
        return min(float(self._weights.mean()[0]), 1.0)

    def _stderr(self) -> Floats:
        """The error between groups, and a floor for what was not seen, as for equities."""
        chain, spans = self._chain, np.ones(len(self._means))
        for column in self._query.columns:
            if column.kind == "avg":
                spans[column.place] = column.span(self._largest)
        groups = float(self._weights.effective_groups())
        size = self._size / (1 if chain.attempts or chain.smc else chain.leg)
        kept = self._taken / max(float(self._weights.groups()) * self._size, 1)
        deals = float(chain.independent_deals(groups, max(size, 1))) * min(kept, 1)
        spread = self._moments.spread() if self._moments.effective_groups() > 1.01 else spans
        floor = spans * UNSEEN / max(deals, 1)
        errors: Floats = np.minimum(np.sqrt(spread**2 + floor**2), spans / 2)
        return errors

    def _progress(self) -> Progress:
        fraction = self._taken / self._wanted
        if self._target:
            worst = float(self._stderr()[_SELECTED].max(initial=0))
            fraction = max(fraction, (self._target / max(worst, self._target)) ** 2)
        return Progress(fraction, self._taken, (), ())

    def _found(self) -> Found:
        taken, drawn = self._taken, self._drawn
        if not taken:
            what = "passed WHERE" if self._weights.groups() else "fitted the range of boards"
            raise self._none_passed(f"none of {drawn:,} sampled deals {what}")
        warnings = [*self._chain.warnings, *self._nested.warnings]
        if taken < min(self._wanted, RARE * drawn):
            cause = f"only {taken:,} of {drawn:,} deals passed WHERE, so sampling ended early"
            advice = "if you can, move conditions on hands and boards into FROM"
            warnings.append(EquityWarning("few_accepted", f"{cause}; {advice}"))
        if any(column.kind in ("min", "max") for column in self._query.columns):
            cause = (
                "min and max are the extremes among the sampled deals; a rarer deal may go further"
            )
            warnings.append(EquityWarning("sampled_extreme", cause))
        sums = self._query.program.sums
        estimates = Estimates(self._moments.mean(), self._stderr(), self._largest, sums)
        return Found(estimates, False, taken, self._accepted(), warnings)

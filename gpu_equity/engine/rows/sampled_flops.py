"""Sampled equities on every flop, from deals of the ranges that the flops share.

Each round draws a pool of deals without a board. A flop plays some of those that leave its cards
free, and their share of the pool gives its mass. Flops that nearly every deal blocks are sampled
again on a table that has one of their cards on the board, which also proves some of them
impossible.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.feasibility import gave_up
from gpu_equity.engine.deal.table import Table
from gpu_equity.engine.exact.enumeration import showdown_cost
from gpu_equity.engine.rows.flop_classes import FlopClasses, FlopFigures, with_board
from gpu_equity.engine.sampling.chain_plan import plan_chain
from gpu_equity.engine.sampling.rounds import COLLAPSED, FEW_STARTS_WARNING, Stop
from gpu_equity.engine.sampling.sampled_deals import sample_deals
from gpu_equity.engine.totals import UNSEEN, Floats, effective_groups, ratio_of_sums, with_floor
from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.layout import out_of_deck, resident, suit_major, suit_major_masks
from gpu_equity.kernels.specs import play_flops as spec
from gpu_equity.kernels.specs.play_flops import (
    ALL,
    ALL_ALL,
    DEALT,
    DEALT_DEALT,
    OPEN,
    OPEN_ALL,
    OPEN_OPEN,
    PLAYED,
)
from gpu_equity_client.errors import ImpossibleDealError, LimitError
from gpu_equity_client.results import EquityWarning

DEFAULT_STDERR, REFERENCE_STDERR = 0.01, 0.05

UNSEARCHED_WARNING = EquityWarning(
    "flops_left_out",
    "some flops are left out, because the search found no deal of the ranges beside them and no "
    "proof that there is none; their probability is negligible",
)

_GROUPS, _BLOCKS, _REFERENCE_BLOCKS = 256, 16, 1  # of a pool
_RARE = 32  # times less often free than the average flop
_FEWEST_TRIALS = 128
_MARGIN = 1.15  # on the trials that a target needs, so that few flops need another round
_MOST_EMPTY_POOLS = 64
_COUNTING_COST = 8  # per flop and group, in nanoseconds

Rows = NDArray[np.intp]


class SampledFlops:
    """One sampled run."""

    def __init__(self, core: Core, flops: FlopClasses, stop: Stop) -> None:
        if stop.trials is None and stop.stderr is None:
            stop = replace(stop, stderr=REFERENCE_STDERR if core.reference else DEFAULT_STDERR)
        self._core, self._flops, self._stop = core, flops, stop
        trials = min(stop.trials or math.inf, _MARGIN * stop.expected_trials())
        self._first_trials = float(max(trials, _FEWEST_TRIALS))
        self._found = FlopFigures.zeros(len(flops.leaders), flops.table.players)
        self._pools = 0
        self.trials = 0
        self.warnings: dict[EquityWarning, None] = {}

    @property
    def cost(self) -> float:
        """The estimated cost of ``run``, in nanoseconds."""
        return len(self._flops.leaders) * self._first_trials * _trial_cost(self._flops.table)

    def run(self, report: Callable[[float, int], None]) -> FlopFigures:
        """Sample to the end. ``report`` takes the share that is done, and the trials so far."""
        count = len(self._flops.leaders)
        self._expected = count * self._first_trials
        self._core.limits.require("max_trials", self._expected, f"trials for {count:,} flops")
        self._report = report
        self._cover(self._flops.table, np.arange(count))
        return self._found

    def _cover(self, table: Table, rows: Rows) -> None:
        """Answer these flops, which all hold the cards of the table's board."""
        seated = np.uint64(table.taken ^ table.board.known)  # a range may be down to one combo
        rows = rows[self._flops.leaders[rows] & seated == 0]
        rows = self._sample(table, rows) if len(rows) else rows
        while len(rows):
            flops = self._flops.leaders[rows]
            others = cards_of(flops ^ np.uint64(table.board.known), table.board.needs - 2)
            card = 1 << int(np.bincount(others.ravel()).argmax())
            holding = flops & np.uint64(card) != 0
            try:
                self._cover(with_board(table, table.board.known | card).narrowed(), rows[holding])
            except ImpossibleDealError:
                pass
            except LimitError as error:
                if error.limit != "deal_search":
                    raise
                self.warnings[UNSEARCHED_WARNING] = None
            rows = rows[~holding]

    def _sample(self, table: Table, rows: Rows) -> Rows:
        """Answer the flops that this table's deals leave free often enough. Returns the others."""
        pools = _Pools(self._core, table, self._stop.seed, self._pool_number)
        flops = suit_major_masks(self._flops.leaders[rows])
        pools.draw()
        counts = np.concatenate(list(pools.play(flops, np.zeros(len(rows)))))
        rates = counts[:, OPEN] / counts[:, ALL]
        common = rates * _RARE >= pools.usual_rate
        rare, rows, flops, rates = rows[~common], rows[common], flops[common], rates[common]

        sums = np.zeros((len(rows), counts.shape[1]))
        wanted, waiting = np.full(len(rows), self._first_trials), np.arange(len(rows))
        while len(waiting):
            done = 0
            lacks = wanted[waiting] - sums[waiting, PLAYED]
            for out in pools.play(flops[waiting], 1.03 * lacks / rates[waiting]):
                sums[waiting[done : done + len(out)]] += out
                done, played = done + len(out), int(out[:, PLAYED].sum())
                self.trials += played
                self._core.trials += played
                self._report(min(self.trials / (_MARGIN * self._expected), 0.99), self.trials)
            waiting = self._settle(pools, rows, sums, wanted, waiting)
            if len(waiting):
                pools.draw()
        if len(rows):
            self._found.mass[rows], self._found.mass_stderr[rows] = pools.masses(sums)
            if (effective_groups(sums[:, DEALT], sums[:, DEALT_DEALT]) < COLLAPSED).any():
                self.warnings[FEW_STARTS_WARNING] = None
        self.warnings |= dict.fromkeys(pools.chain.warnings * (table is self._flops.table))
        return np.asarray(rare)

    def _settle(
        self, pools: _Pools, rows: Rows, sums: Floats, wanted: Floats, waiting: Rows
    ) -> Rows:
        """Record the waiting flops' figures, and return those that need more trials.

        The first ``wanted`` is enough for most flops whatever their equity. So stopping rarely
        depends on who won, which would bias the result.
        """
        stop, played = self._stop, sums[waiting, PLAYED]
        equity, stderr = pools.equities(sums[waiting])
        self._found.equity[rows[waiting]], self._found.stderr[rows[waiting]] = equity, stderr
        if stop.stderr:
            excess = stderr.max(axis=1) / stop.stderr
            more = played * np.minimum(_MARGIN * excess * excess, _RARE)
            enough = played * _MARGIN >= self._first_trials
            more = np.minimum(more, stop.trials or math.inf)
            wanted[waiting] = np.where(enough, more * (excess > 1), wanted[waiting])
            self._core.limits.require("max_trials", wanted.max(), "trials")
        return np.asarray(waiting[played < wanted[waiting]])

    def _pool_number(self) -> int:
        self._pools += 1
        return self._pools - 1


class _Pools:
    """A narrowed table's pools of deals, one at a time, and the statistics of their sums."""

    def __init__(self, core: Core, table: Table, seed: int, next_number: Callable[[], int]) -> None:
        self._core, self._table, self._seed, self._next_number = core, table, seed, next_number
        self.chain = plan_chain(core, table)
        self._blocks = _REFERENCE_BLOCKS if core.reference else _BLOCKS
        self._weights, self._unit = np.zeros(0), 0.0
        held, lacking = sum(combos.size for combos in table.ranges), table.board.needs - 2
        self._undealt = table.free - held - lacking
        self.usual_rate = math.comb(table.free - held, lacking) / math.comb(table.free, lacking)
        """The share of the deals that leave a flop free, on average over all flops."""
        firsts = np.arange(table.players)
        for seats in table.alike_seats():
            firsts[seats] = seats[0]
        _, self._columns, self._sharing = np.unique(firsts, return_inverse=True, return_counts=True)

    def draw(self) -> None:
        """Replace the pool."""
        core, table, size = self._core, self._table, self._blocks * spec.BLOCK_DEALS
        bare = replace(table, slots=[slot._replace(needs=0) for slot in table.slots])
        for _ in range(_MOST_EMPTY_POOLS):
            self._number = self._next_number()
            groups = range(self._number * _GROUPS, (self._number + 1) * _GROUPS)
            cards, weights = sample_deals(core, bare, self.chain, self._seed, groups, size)
            self._unit = self._unit or float(weights.max())  # so that squares stay in range
            self._weights = np.append(self._weights, weights / (self._unit or 1))
            if weights.any():
                break
        else:
            raise gave_up(True)
        cards[weights == 0] = cards[weights.argmax()]  # the kernel plays those too
        by_lane = cards[..., : table.seats].reshape(-1, LANES, size, table.seats)
        by_lane = resident(np.ascontiguousarray(by_lane.transpose(0, 2, 3, 1)))
        self._pool = spec.DealPool(len(by_lane), self._blocks, table.seats, by_lane)
        launch = spec.FreeCards(self._pool).launch(table.game, 1e4 + 1e3 * table.seats)
        self._free = resident(launch.join(core.slices(launch)))

    def play(self, flops: Masks, deals: Floats) -> Iterator[Floats]:
        """The output of ``PlayFlops``, in slices, when each flop tries this many deals or all."""
        table = self._table
        spans = np.minimum(np.ceil(deals / _GROUPS), self._blocks * spec.BLOCK_DEALS)
        arguments = spec.PlayFlops(
            self._seed,
            self._number,
            suit_major(table.dead) | out_of_deck(table.game),
            self._undealt,
            resident(flops.copy()),
            resident(spans.astype(np.uint32)),
            np.array([slot.needs for slot in table.slots[: table.seats]], np.uint8),
            len(self._sharing),
            np.append(self._columns, [spec.NO_COLUMN] * len(table.folded)).astype(np.uint8),
            self._weights[-_GROUPS:].copy(),
            self._free,
            self._pool,
        )
        steps = float(spans.mean()) * min(2 * self.usual_rate, 1)
        cost = _GROUPS * (_COUNTING_COST + steps * _trial_cost(table))
        return self._core.slices(arguments.launch(table.game, cost))

    def equities(self, sums: Floats) -> tuple[Floats, Floats]:
        """[flops, seats]: the equities and their errors."""
        pots, squares, products = sums[:, spec.FIRST_COLUMN :].reshape(len(sums), -1, 3).T
        mean, spread = ratio_of_sums(pots, squares, products, sums[:, DEALT], sums[:, DEALT_DEALT])
        against_usual = np.minimum(sums[:, OPEN] / sums[:, ALL] / self.usual_rate, 1)
        deals = np.minimum(self._starts(sums) * against_usual, sums[:, PLAYED])
        stderr = with_floor(spread, UNSEEN / np.maximum(deals, 1))
        equity, stderr = ((each.T / self._sharing)[:, self._columns] for each in (mean, stderr))
        return np.minimum(equity, 1), stderr

    def masses(self, sums: Floats) -> tuple[Floats, Floats]:
        """Each flop's mass, and its error."""
        table, chain, weights = self._table, self.chain, self._weights.tolist()
        rate, spread = ratio_of_sums(*sums[:, [OPEN, OPEN_OPEN, OPEN_ALL, ALL, ALL_ALL]].T)
        blockable = bool(table.ranges) and table.board.needs > 2
        error = with_floor(spread, blockable * UNSEEN / np.maximum(self._starts(sums), 1))
        fit, fit_variance = 1.0, 0.0  # relative
        if len(table.ranges) > 1:
            total = math.fsum(weights)
            fit = self._unit * total / len(weights)
            fit_variance = (1 - min(chain.acceptance, 1)) / (LANES * len(weights))
            if chain.smc:
                squares = math.fsum(each * each for each in weights)
                fit_variance = max(squares / (total * total) - 1 / len(weights), 0)
        whole = fit * table.scale * math.prod(combos.total for combos in table.ranges)
        return whole * rate, whole * np.sqrt(error * error + fit_variance * rate * rate)

    def _starts(self, sums: Floats) -> Floats:
        """How many independent chances the pools that each flop saw had to hold a rare deal."""
        groups = effective_groups(sums[:, ALL], sums[:, ALL_ALL])
        return self.chain.independent_deals(groups, self._blocks * spec.BLOCK_DEALS)


def _trial_cost(table: Table) -> float:
    random_cards = sum(slot.needs for slot in table.slots[: table.seats])
    return 10 + 2 * showdown_cost(table.game, table.players) + random_cards

"""A sampling plan: how a table's chains start and move, and the launches that run them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.engine.deal.table import Table
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.specs import chain as spec
from gpu_equity.kernels.specs.deal import Deal
from gpu_equity.kernels.specs.sample import Sample
from gpu_equity.kernels.specs.table import LANE_BOARDS, Range, slot_words
from gpu_equity_client.results import EquityWarning

SMC_WARNING = EquityWarning(
    "smc_starts",
    "these ranges almost never fit together, so the streams were started by weighted sequential "
    "Monte Carlo replicates; the standard errors are taken between them",
)

_RARELY_FITS = 2e-6
_STARTS_PER_SMC_GROUP = 16  # its 32 particles share ancestors
_UNIT_COST = 2e5  # nanoseconds: a group should cost no more, or a GPU's launches grow long
_GROUP_OVERHEAD = 1500  # of a group's row of output, on the host


class Chance(NamedTuple):
    """``fraction * 2 ** exponent``, which may be too small for a float."""

    fraction: float
    exponent: int = 0

    def __float__(self) -> float:
        return float(np.ldexp(self.fraction, self.exponent))


@dataclass(frozen=True)
class Chain:
    """A plan depends on the request alone, never on the hardware or the seed.

    It changes how precise a trial is, never what is estimated. Costs are nanoseconds of one core.
    """

    ranges: list[Range]
    """For each slot."""
    leg: int
    """Boards per deal of the hands."""
    moves: spec.MoveCounts
    acceptance: float
    """About how often the ranges fit when drawn independently. It may round to 0."""
    trial_cost: float
    start_cost: float
    """The cost of starting one group."""
    attempts: int = 0
    """The most attempts at exact starts, per group."""
    particles: spec.ParticlePlan = field(default_factory=spec.ParticlePlan)
    unit: Chance = Chance(1.0)  # noqa: RUF009
    """The kernels' estimate of the fit that gives a group a weight of 1."""
    bias: float = 1.0
    """The true chance that the ranges fit, over the kernels' estimate of it."""
    runs: int = 1
    """The table's."""

    @property
    def smc(self) -> bool:
        """Whether groups start by sequential Monte Carlo, and so have weights."""
        return bool(self.particles.hits)

    @property
    def warnings(self) -> list[EquityWarning]:
        """The warnings that go with its results."""
        return [SMC_WARNING] * (self.smc and self.acceptance < _RARELY_FITS)

    @property
    def starts_per_group(self) -> int:
        """How many independent starts a full group counts as."""
        return _STARTS_PER_SMC_GROUP if self.smc else LANES

    def group_sizes(self) -> tuple[int, int]:
        """The trials that amortise a group's start, and the most that a group should have."""
        paying = (self.start_cost + _GROUP_OVERHEAD) / self.trial_cost
        most = min(
            max(_UNIT_COST / self.trial_cost, 3 * paying), LANES * (LANE_BOARDS // self.runs)
        )
        return self.whole_legs(min(12 * paying, most)), self.whole_legs(most)

    def whole_legs(self, trials: float) -> int:
        """A group size near ``trials`` at which no lane is idle."""
        step = LANES * (self.leg if trials >= LANES * self.leg else 1)
        return max(int(trials) // step, 1) * step

    def weights(self, reports: NDArray[np.uint64]) -> Floats:
        """[...]: the weights of groups, from their ``StartReport`` [..., 3]."""
        if not self.smc:
            return (reports[..., 0] > 0).astype(np.float64)
        exponents = np.clip(reports[..., 1].view(np.int64) - self.unit.exponent, -2000, 300)
        return np.ldexp(reports[..., 0].view(np.float64) / self.unit.fraction, exponents)

    def fits(self, reports: NDArray[np.uint64]) -> Floats:
        """[...]: each group's unbiased estimate of the chance that the ranges fit."""
        exponents = np.maximum(reports[..., 1].view(np.int64), -2000)
        return np.ldexp(reports[..., 0].view(np.float64) * self.bias, exponents)

    def independent(self, weights: Floats, trials: int) -> Floats:
        """[...]: ``independent_deals`` of groups [groups, ...] that have equal shares of trials."""
        relative = weights / np.maximum(weights.max(axis=0), np.finfo(np.float64).tiny)
        total, squares = np.cumsum([relative, relative * relative], axis=1)[:, -1]
        return self.independent_deals(total**2 / np.maximum(squares, 1), trials / len(weights))

    def independent_deals(self, groups: Any, size: Any) -> Floats:
        """How many independent chances a run had to meet a rare deal.

        A deal that no move reaches is met only by a start. ``groups`` is the effective number of
        groups, given their weights, and ``size`` their mean number of trials.
        """
        if self.smc:  # where few groups hold the weight, their particles are not to be trusted
            return np.asarray(
                groups * np.minimum(np.minimum(size, groups / 4), self.starts_per_group)
            )
        if not self.attempts:
            return np.asarray(groups * size)
        renewed = 1 - _power(1 - self.acceptance, self.moves.redeals)
        later_legs = np.maximum(size - LANES, 0) / self.leg
        return np.asarray(groups * (np.minimum(size, LANES) + renewed * later_legs))

    def launch(
        self,
        table: Table,
        known: Masks,
        seed: int,
        groups: range,
        trials: int,
        eligible: int | None = None,
        room: int = 0,
    ) -> Launch:
        """The launch for ``trials`` trials of each row of known cards, in these groups.

        With ``room``, each group also gives a histogram of up to that many amounts.
        """
        chain = self.argument(table, seed, groups)
        seated = table.argument(known, self.ranges, eligible)
        cost = self.start_cost + self.trial_cost * max(trials / len(groups), LANES)
        arguments = Sample(trials, self.leg, table.players, table.runs, room, chain, seated)
        return arguments.launch(table.game, cost)

    def deal_launch(self, table: Table, seed: int, groups: range, size: int) -> Launch:
        """The launch for ``size`` complete deals in each of these groups."""
        chain = self.argument(table, seed, groups)
        seated = table.argument(table.known_row(), self.ranges)
        needs = np.array([slot.needs for slot in table.slots], np.uint8)
        cost = self.start_cost + self.trial_cost * self.leg * size
        return Deal(size, needs, chain, seated).launch(table.game, cost)

    def argument(self, table: Table, seed: int, groups: range) -> spec.Chain:
        """The plan as a kernel's argument."""
        codes = any(each.codes is not None for each in self.ranges)
        words = slot_words(table.game, table.seats, table.parts, codes)
        numbers = seed, len(groups), groups.start
        return spec.Chain(*numbers, words, self.attempts, self.particles, self.moves)


def _power(base: float, exponent: int) -> float:
    """A power by multiplication, because ``**`` may round differently in each C library."""
    result = 1.0
    for _ in range(exponent):
        result *= base
    return result

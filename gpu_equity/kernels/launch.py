"""A launch: some numbered units of one kernel. It is all that a back end sees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity_client.device import DeviceArray

LANES = 32
MOST_OUTPUT = 1 << 22
"""The most numbers that one slice should return."""

Output = NDArray[Any]


class Written(np.ndarray[Any, Any]):
    """An argument that the kernel fills, such as some rows of a call's result."""


def written(array: Any) -> Any:
    """Mark a contiguous array as an ``Out`` argument. The launch must set every element of it.

    A CPU writes it in place, and a GPU copies into it, so it needs no copy of its own. A
    ``DeviceArray`` needs no mark.
    """
    if type(array) is DeviceArray:
        assert array.plain
        return array
    return array.view(Written)


def _flattened(values: tuple[Any, ...]) -> list[Any]:
    flat = []
    for value in values:
        if isinstance(value, tuple):
            flat += _flattened(value)
        else:
            flat.append(value)
    return flat


@dataclass(slots=True)
class Launch:
    """Units ``first`` to ``first + units`` of a kernel. Their results depend on nothing else."""

    arguments: tuple[Any, ...]
    """One of the named tuples in kernels/specs/."""
    game: Game
    units: int
    unit_cost: float
    """An estimate, in nanoseconds of one CPU core."""
    shape: tuple[int, ...]
    """Of one unit's output, or with ``summed`` of the whole output."""
    dtype: type[np.generic]
    summed: bool = False
    """Whether all units add to one output. If not, the output is [units, *shape]."""
    shared: int = 0
    """Bytes of fast memory for each team."""
    scratch: int = 0
    """Bytes of large memory for each team."""
    first: int = 0
    divisible: bool = True
    """False if its arrays have rows that count from ``first``, so that slices would share them."""
    _words: list[Any] | None = field(default=None, init=False, repr=False, compare=False)

    @classmethod
    def of(
        cls,
        arguments: Any,
        game: Game,
        units: int,
        unit_cost: float,
        shape: tuple[int, ...],
        shared: int = 0,
        scratch: int = 0,
        summed: bool = False,
    ) -> Launch:
        """For the specs' ``launch`` methods: a launch whose output has the type of its kernel."""
        dtype = arguments.output_type
        return cls(arguments, game, units, unit_cost, shape, dtype, summed, shared, scratch)

    @property
    def kernel(self) -> str:
        """The name of the kernel's struct."""
        return type(self.arguments).__name__

    @property
    def cost(self) -> float:
        """The estimated cost of all its units."""
        return self.units * self.unit_cost

    @property
    def output_shape(self) -> tuple[int, ...]:
        """The shape of what a back end returns for it."""
        return self.shape if self.summed else (self.units, *self.shape)

    @property
    def words(self) -> list[Any]:
        """The integers, arrays and ``None`` in its arguments, in the kernel's order."""
        if self._words is None:
            self._words = _flattened(self.arguments)
        return self._words

    @property
    def written(self) -> list[NDArray[Any]]:
        """The arrays on the host that it fills."""
        return [each for each in self.words if isinstance(each, Written)]

    @property
    def device_arrays(self) -> list[DeviceArray]:
        """The arguments that are on a GPU, where the launch must then run."""
        return [each for each in self.words if type(each) is DeviceArray]

    def slice_units(self, cost: float) -> int:
        """The units per slice, for even slices of about this cost at most.

        With a ``WaveCost``, it is a whole number of waves unless the output would be too large.
        """
        wave = cost.wave(self) if isinstance(cost, WaveCost) else 0
        if wave and isinstance(cost, WaveCost):
            most = wave * max(int(cost.per_team / self.unit_cost), 1)
        else:
            most = int(cost / self.unit_cost)
        if not self.summed:
            most = min(most, MOST_OUTPUT // prod(self.shape))
        if self.units <= max(most, 1):
            return self.units
        if not 0 < wave <= most:
            wave = 1
        waves = -(-self.units // wave)
        pieces = -(-waves // max(most // wave, 1))
        return wave * -(-waves // pieces)

    def slices(self, cost: float) -> Iterator[Launch]:
        """The same work, in launches of ``slice_units``.

        A GPU copies ``written`` arrays back whole, so the caller must cut such a launch by rows.
        """
        step = self.slice_units(cost) if self.divisible else self.units
        if step == self.units or (isinstance(cost, WaveCost) and self.written):
            yield self
            return
        for done in range(0, self.units, step):
            yield replace(self, first=self.first + done, units=min(step, self.units - done))

    def join(self, parts: Iterable[Output]) -> Output:
        """Its output, from those of its slices."""
        rest = iter(parts)
        total = next(rest)
        if not self.summed:
            others = list(rest)
            return np.concatenate([total, *others]) if others else total
        for number, part in enumerate(rest):
            total = np.add(total, part, out=total if number else None)
        return total


class WaveCost(float):
    """The slice cost of a GPU, which runs a wave of many units at once.

    As a number, it is the cost of a slice of a typical kernel. ``Launch.slices`` uses the wave of
    the launch's own kernel instead.

    Attributes:
        per_team: The cost of the units that one team does in a slice.
        wave: Gives how many of a launch's units run at once, or 0 if it will not run on the GPU.
    """

    per_team: float
    wave: Callable[[Launch], int]

    def __new__(cls, per_team: float, usual_wave: int, wave: Callable[[Launch], int]) -> WaveCost:
        cost = super().__new__(cls, per_team * usual_wave)
        cost.per_team, cost.wave = per_team, wave
        return cost


class Runner(Protocol):
    """Whatever runs launches."""

    @property
    def slice_cost(self) -> float:
        """The most work to put in one launch, so that other calls and cancellation wait little."""

    def run(self, launches: Iterable[Launch]) -> Iterator[Output]:
        """Run launches, several at a time, and give their outputs in order."""

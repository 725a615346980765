"""Runs rows of weights against a list of hands, on one prepared board or on a board per row."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.hand_list import HandList
from gpu_equity.engine.rows.prepared_board import rating_cost
from gpu_equity.games import Game
from gpu_equity.kernels.launch import MOST_OUTPUT, Launch, WaveCost, written
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.showdown_values import (
    BAD_WEIGHT,
    FEWEST_ACROSS,
    TOO_LARGE,
    VECTOR_WORDS,
    Outcomes,
    Reach,
    ShowdownValues,
    SweepRunouts,
)
from gpu_equity_client.errors import InvalidInputError

Array = NDArray[Any]

_PRODUCT_ROWS = 48  # a whole number of tiles, and of vectors
_GPU_PRODUCT_ROWS = 4  # one tile
_LONGEST_UNIT = 4e7  # nanoseconds


@dataclass(slots=True)
class ReachRows:
    """One call's rows. Only kernels read the weights and write the results.

    Attributes:
        count: The number of rows.
        reach: float32 or float64 [rows, hands], or [hands] for all rows.
        boards: [rows, 2], or [2] for all rows, as ``Reach.boards``.
        values: [rows, hands] of the same type, or [hands] for one row, to be filled. If there is
            no ``mass``, it gets equities.
        bits: ``Reach.bits``.
    """

    core: Core
    game: Game
    hands: HandList
    count: int
    reach: Array
    boards: Masks
    values: Array
    mass: Array | None
    bits: int

    def run(self, outcomes: Outcomes, runouts: Masks | None = None) -> NDArray[np.uint32]:
        """Fill the results, and return each row's status, in an array of any shape.

        ``runouts`` are needed if the boards are not complete and ``outcomes`` has no matrix.
        """
        scheduler, count = self.core.scheduler, self.count
        if not count:
            return np.zeros(0, np.uint32)
        size, cost = self._unit(outcomes, count)
        if runouts is None and count == size:
            return scheduler.run_one(self._launch(outcomes, None, size, cost))
        if runouts is not None and not self.core.reference:
            launches = self._swept(outcomes, resident(runouts), size, cost)
            outputs = [scheduler.run_one(launch) for launch in launches]
        else:
            units = self._launch(outcomes, None, size, cost).slice_units(scheduler.slice_cost)
            most = max(MOST_OUTPUT // self.hands.arguments.count // size, 1)
            blocks = self._blocks(size * (most if self.core.reference else min(units, most)))
            outputs = list(scheduler.run(self._launch(outcomes, x, size, cost) for x in blocks))
        return np.concatenate([each.reshape(-1) for each in outputs])[:count]

    def check(self) -> NDArray[np.uint32]:
        """Skip the showdowns, so that a bad row can be refused before any long work.

        In place of equities, it leaves the weights as whole numbers, with 0 for blocked hands.
        """
        return self.run(Outcomes(1, check_only=1))

    def _unit(self, outcomes: Outcomes, count: int) -> tuple[int, float]:
        """The rows in a unit, and its cost in nanoseconds."""
        game, hands, columns = self.game, self.hands.arguments.count, outcomes.columns
        alone = 2.0 * (hands << game.hole) * (1 + game.hilo)
        if outcomes.order is None and not columns and not outcomes.check_only:
            alone += rating_cost(game, hands)
        if count == 1 or self.boards.ndim == 2:
            return 1, alone + 0.3 * columns**2
        width = self.reach.dtype.itemsize
        lanes = VECTOR_WORDS * (2 if width == 4 and game.hole == 2 else 1)
        product = 0.003 * width * columns**2
        if isinstance(self.core.scheduler.slice_cost, WaveCost):  # a GPU's lanes share a row
            size = _GPU_PRODUCT_ROWS if columns else 1
        elif columns:
            size = _PRODUCT_ROWS if _PRODUCT_ROWS * product < _LONGEST_UNIT / 4 else 12
        else:
            size = lanes if 4 * alone < _LONGEST_UNIT else 1
        size = min(size, count)
        sweeps = size if size < FEWEST_ACROSS else 4 * -(-size // lanes)
        return size, sweeps * alone + size * product + 0.3 * columns**2

    def _blocks(self, step: int) -> Iterable[slice | None]:
        """Blocks of rows, or ``None`` for all of them."""
        if step >= (count := self.count):
            return [None]
        return (slice(at, min(at + step, count)) for at in range(0, count, step))

    def _reach(self, rows: slice | None, size: int) -> Reach:
        reach, boards, count = self.reach, self.boards, self.count
        step, by_row = reach.shape[1] if reach.ndim == 2 else 0, boards.ndim == 2
        if rows is not None:
            count = rows.stop - rows.start
            reach, boards = reach[rows] if step else reach, boards[rows] if by_row else boards
        singles, doubles = (reach, None) if reach.dtype.itemsize == 4 else (None, reach)
        equities = int(self.mass is None)
        return Reach(count, size, singles, doubles, step, boards, 2 * by_row, self.bits, equities)

    def _launch(self, outcomes: Outcomes, rows: slice | None, size: int, cost: float) -> Launch:
        """The launch for a block of rows, or for all of them."""
        reach, values, mass = self._reach(rows, size), self.values, self.mass
        values = written(values if rows is None else values[rows])
        if mass is not None:
            mass = written(mass if rows is None else mass[rows])
        results = (
            (values, mass, None, None) if reach.doubles is None else (None, None, values, mass)
        )
        arguments = ShowdownValues(self.hands.arguments, reach, outcomes, *results)
        return arguments.launch(self.game, cost)

    def _swept(
        self, outcomes: Outcomes, runouts: Masks, size: int, cost: float
    ) -> Iterator[Launch]:
        """Sweep every runout for one block of rows after another, and give their last launches."""
        core, hands, count = self.core, self.hands.arguments, self.count
        work = cost * len(runouts)
        core.require_exact(work * count / size, float(count) * hands.count**2 * outcomes.showdowns)
        most = core.scheduler.slice_cost
        budget = most.per_team if isinstance(most, WaveCost) else max(most, _LONGEST_UNIT / 4)
        together = min(max(int(budget / cost), 1), len(runouts))
        units = int(4 * most * len(core.scheduler.backend.devices) / work)
        for rows in self._blocks(size * max(min(units, MOST_OUTPUT // hands.count // size), 1)):
            sweep = SweepRunouts(hands, self._reach(rows, size), len(runouts), runouts, together)
            launch = sweep.launch(self.game, cost * together)
            won = launch.join(core.slices(launch))
            yield self._launch(outcomes._replace(won=won), rows, size, cost)


def most_bits(showdowns: int) -> int:
    """The largest ``Reach.bits`` for which the kernels' 64-bit sums cannot overflow."""
    return 62 - showdowns.bit_length()


def refuse_bad_rows(status: NDArray[np.uint32], hands: HandList, dtype: np.dtype[Any]) -> None:
    """Raise the error of the first row whose weights are unusable, if there is one."""
    status = status.reshape(-1)
    for row in np.flatnonzero(status >= TOO_LARGE)[:1]:
        if status[row] == TOO_LARGE:
            raise InvalidInputError(f"row {row} has weights too large to add up in {dtype}")
        hand = hands.name(int(status[row]) - BAD_WEIGHT)
        raise InvalidInputError(f"row {row} has a negative, infinite or NaN weight, for {hand}")

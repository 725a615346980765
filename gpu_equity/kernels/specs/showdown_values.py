"""The spec of src/kernels/showdown_values.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F32, F64, U32, U64, Out, Parts, kernel, memory
from gpu_equity.kernels.specs.hand_levels import LEVEL_COUNT
from gpu_equity.kernels.specs.lookup_tables import LEVELS_BYTES

VECTOR_WORDS = 8
"""The 64-bit words in the widest vector, which holds one hand's sums for several rows."""
FEWEST_ACROSS = 3
"""Fewer rows than this are quicker one at a time than across a vector."""

# A row's status. From BAD_WEIGHT up, it is BAD_WEIGHT plus the number of the first bad hand.
ROW_OK, IMPRECISE, TOO_LARGE, BAD_WEIGHT = range(4)
TRUSTED_BITS = 29
"""An equity is IMPRECISE if the mass that it meets is under 2^this units per rounded weight."""


@memory
def showdown_scratch(room: int, slots: int, words: int, unit_rows: int, columns: int) -> Parts:
    """``words`` is the size of one hand's sums, and ``columns`` the size of the matrix, if any."""
    return {
        "weights": (np.uint64, words * room),  # and then the masses
        "won": (np.uint64, words * room),
        "sums": (np.uint64, words * slots),
        "packed": (np.uint64, unit_rows * columns),
        "factors": (np.float64, 2 * unit_rows),
        "open": (np.uint32, room),
        "ratings": (np.uint32, room),
        "order": (np.uint32, room),
        "ends": (np.uint32, LEVEL_COUNT),
    }


class Hands(NamedTuple):
    """A list of distinct hands."""

    count: int  # type: ignore[assignment]
    room: int  # `count`, rounded up to a multiple of LANES
    masks: U64
    slot_count: int
    slots: U32  # [count, 2^k - 2]: the numbers of a hand's proper subsets, those of odd size first


class Reach(NamedTuple):
    """Rows of weights for a list of hands, and their boards."""

    rows: int
    unit_rows: int  # the rows that one unit does; 1 if each has its own board
    singles: F32 | None  # [rows or 1, hands], as one of these two types
    doubles: F64 | None
    row_step: int  # the number of hands, or 0 if one row of weights serves every board
    boards: U64  # [rows or 1, 2]: the board, and every card out of play
    board_step: int  # 2, or 0 if one board serves every row
    bits: int  # each row is rounded to whole units that add up to less than 2^bits
    equities: int  # whether the result is equities, instead of values and masses

    def launch(
        self, arguments: ShowdownValues | SweepRunouts, game: Game, unit_cost: float, columns: int
    ) -> Launch:
        """A launch with one unit per block of rows, and a status for each row."""
        hands, size = arguments.hands, self.unit_rows
        words = VECTOR_WORDS if size >= FEWEST_ACROSS else 1
        scratch = showdown_scratch(hands.room, hands.slot_count, words, size, columns)
        units = -(-self.rows // size)
        return Launch(
            arguments, game, units, unit_cost, (size,), np.uint32, False, LEVELS_BYTES, scratch
        )


class Outcomes(NamedTuple):
    """Who beats whom on a board: an order, a matrix, or sums that ``SweepRunouts`` made.

    With none of the three, the boards are complete and the kernel orders the hands itself.
    """

    showdowns: int  # between two hands: the runouts that avoid both, times the halves of the pot
    order: U32 | None = None  # [halves, hands]: the open hands, weakest first
    ends: U32 | None = None  # [halves, level_count]: where each level ends in `order`
    level_count: int = 0
    matrix: F32 | None = None  # [panels, columns, LANES]: wins less losses of LANES hands each
    columns: int = 0
    places: U32 | None = None  # [columns]: the hand of each row and column of the matrix
    won: U64 | None = None  # [rows, hands]
    check_only: int = 0  # whether to skip the showdowns; equities are then the rounded weights


@kernel(np.uint32)
class ShowdownValues(NamedTuple):
    hands: Hands
    reach: Reach
    outcomes: Outcomes
    # [rows, hands], of the same type as the weights. Equities take the place of the values.
    single_values: Out[np.float32] | None
    single_mass: Out[np.float32] | None
    double_values: Out[np.float64] | None
    double_mass: Out[np.float64] | None

    def launch(self, game: Game, unit_cost: float) -> Launch:
        return self.reach.launch(self, game, unit_cost, self.outcomes.columns)


@kernel(np.uint64)
class SweepRunouts(NamedTuple):
    hands: Hands
    reach: Reach
    runout_count: int
    runouts: U64
    unit_runouts: int

    def launch(self, game: Game, unit_cost: float) -> Launch:
        rows = self.reach.launch(self, game, unit_cost, 0)
        units = rows.units * -(-self.runout_count // self.unit_runouts)
        shape = self.reach.rows, self.hands.count
        return Launch.of(self, game, units, unit_cost, shape, rows.shared, rows.scratch, True)

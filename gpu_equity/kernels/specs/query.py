"""The spec of src/kernels/query.h and src/query/: a small machine that runs a query on each deal.

A register holds one double per lane, and a lane holds one deal. Truth values, cards, sets of ranks
and ratings are whole numbers. The table's slots are the players, the three parts of the board, and
the dead cards.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F64, U8, U32, Out, Parts, formula, kernel, memory
from gpu_equity.kernels.specs.chain import REPORT_WORDS, START_SCRATCH_BYTES, Chain, chain_shared
from gpu_equity.kernels.specs.platform import LANES
from gpu_equity.kernels.specs.table import Table

STREETS = 4
BOARD_SLOTS = 3
"""Street s shows the first s of them. Streets that no function tells apart may share one."""
NOBODY = 255
"""In place of a seat: the board's own cards, or no player."""

Instruction = np.dtype(
    [(name, np.uint32) for name in ("op", "to", "a", "b", "seat", "street", "x", "y")]
)
"""``to``, ``a`` and ``b`` are registers. ``x`` and ``y`` are numbers whose meaning ``Op`` gives."""


class Op(IntEnum):
    """Each sets register ``to``, unless it says otherwise."""

    CONSTANT = 0  # constants[x]
    MOVE = 1  # a, in the active lanes only
    ADD = 2  # these four fail with fault x if the result is too large, and y on division by zero
    SUBTRACT = 3
    MULTIPLY = 4
    DIVIDE = 5
    EQUAL = 6
    LESS = 7
    AT_MOST = 8
    PERCENTILE = 9  # the bin of the equity a, from 0 to 99
    INDEX_OF = 10  # a's place among the y ascending constants from x on
    SAVE = 11  # the active lanes
    ACTIVATE = (
        12  # the lanes saved in a, where b is as `Lanes` y says. Jumps to x if there are none
    )
    FAIL = 13  # stops with fault x, if any lane is active
    WEIGH = 14  # multiplies the deals' weights by a
    TAKE = 15  # the weights of the active lanes, or 0. With x, it counts those deals
    SUM = 16  # adds a * b to sum x
    MAXIMUM = 17  # raises maximum x to a, in the active lanes
    BIN = 18  # adds the weights b to bin x + a, of y bins
    NESTED = 19  # answers[x]. If that is missing, makes request y, with the threshold a
    SHARE_OF_POT = 20  # the seat's share of the pot
    # The others take and give whole numbers.
    LOOK_UP = 21  # entry a of the y entries from words[x] on
    BYTE = 22  # the same for y bytes
    BIT = 23  # the same for y bits
    COMMON = 24  # the bits in both a and b
    COUNT_BITS = 25
    NTH_BIT = 26  # 1 + the a-th highest bit of b, or 0 if there is none
    HAND_NUMBER = 27  # of the seat's hand, or of the flop
    CARD = 28  # that the street adds, as 4 * rank + suit
    RANKS = 29  # of the seat's hand, or of the board
    PAIRED_RANKS = 30
    SUITS = 31  # how many the board shows
    SUITED = 32  # the most cards toward a flush that the seat has, or that the board shows
    MATCHES = 33  # the seat's cards whose rank is on the board
    HIGH = 34  # the seat's strength, as `evaluate` gives it
    LOW = 35
    CATEGORY = 36  # the place of its category in the game's order
    RIVAL_HIGH = 37  # the best of the other seats
    RIVAL_LOW = 38
    FLOP_CLASS = 39  # as PQL's flop categories 0 to 12, whatever better hand there is
    CARDS_PLAYING = 40
    IS = 41  # whether the hand passes `Test` x
    OUTS = 42  # the next cards after which it does
    HOLDING = 43  # whether it passes the range filter `Filter` x. y is 2 * tier + or_better
    PLAIN_HIGH = 44  # the strength of the ranks x <= y without a flush


class Lanes(IntEnum):
    """Which of the saved lanes ``ACTIVATE`` takes."""

    WHERE_FALSE = 0
    WHERE_TRUE = 1
    EVERYWHERE = 2


class Test(IntEnum):
    """For ``IS`` and ``OUTS``."""

    NUT_HIGH = 0
    NUT_OF_CATEGORY = 1
    NUT_LOW = 2
    IMPROVED_TO = 3  # it is better than now, and of category a


class Filter(IntEnum):
    """The board filters of ranges, as docs/ranges.md defines them."""

    IS_OTHER = 0
    IS_PAIR = 1
    IS_TOPPAIR = 2
    IS_OVERPAIR = 3
    IS_TWOPAIR = 4
    IS_TRIPS = 5
    IS_SET = 6
    IS_STRAIGHT = 7
    IS_FLUSH = 8
    IS_FULL = 9
    IS_QUAD = 10
    IS_STRAIGHTFLUSH = 11
    IS_ONEPAIR = 12
    IS_GUT = 13
    IS_OESD = 14
    IS_WRAP = 15
    IS_SD = 16
    IS_FD = 17
    IS_BDFD = 18
    IS_LOW = 19
    IS_LOWDRAW = 20


class Counted(IntEnum):
    """The start of a unit's output. The sums, maxima, bins and a ``StartReport`` follow."""

    DEALS_TAKEN = 0
    FAULT = 1
    COUNTED_WORDS = 2


class Program(NamedTuple):
    """A compiled query."""

    length: int
    code: U32  # [length] of Instruction
    constants: F64
    words: U32
    places: U32  # as MoveCounts.places
    rated: U32  # [STREETS]: a bit for each seat whose rating is read
    filter_order: int  # a nibble for each made hand of `Filter`: its place in this game's order
    registers: int
    sums: int
    maxima: int
    bins: int


class Nesting(NamedTuple):
    """A deal that needs an equity stops, and asks for it. The engine then runs the launch again.

    The arrays have a row for each of ``size`` deals of each unit of the launch.
    """

    width: int = 0  # of `answers`
    answers: F64 | None = None  # negative if missing
    requests: Out[np.uint8] | None = None  # 1 + the request, or 0 for none
    thresholds: Out[np.float64] | None = None
    card_count: int = 0
    cards: Out[np.uint8] | None = None  # the slots' cards, in order


@formula
def query_width(figures: int) -> int:
    """The length of a unit's output."""
    return Counted.COUNTED_WORDS.value + figures + REPORT_WORDS


@memory
def query_scratch(slots: int, registers: int, totals: int, bins: int) -> Parts:
    """Each array but the first and the last has a value per lane."""
    return {
        "start": (np.uint8, START_SCRATCH_BYTES),
        "weights": (np.float64, LANES),
        "values": (np.float64, registers * LANES),
        "totals": (np.float64, totals * LANES),
        "halves": (np.uint32, 2 * slots * LANES),
        "digits": (np.uint32, slots * LANES),
        "ratings": (np.uint32, STREETS * slots * LANES),
        "counts": (np.uint32, bins),
    }


@kernel(np.float64)
class Query(NamedTuple):
    """A unit is a group of chains or, if ``chain.groups`` is 0, a run of the listed deals."""

    deals: int  # in all; groups share them evenly
    size: int  # the most in a unit, a multiple of LANES
    quota: int  # the most that a unit takes
    leg: int  # boards per deal of the hands
    weighted: int  # whether deals differ in weight
    needs: U8  # per slot: the cards to deal at random
    program: Program
    nesting: Nesting
    chain: Chain
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        program, slots = self.program, len(self.table.ranges)
        units, totals = (
            self.chain.groups or -(-self.deals // self.size),
            program.sums + program.maxima,
        )
        shared = chain_shared(slots, self.chain.slot_words, 0)
        scratch = query_scratch(slots, program.registers, totals, program.bins)
        shape = (query_width(totals + program.bins),)
        return Launch.of(self, game, units, unit_cost, shape, shared, scratch)

"""The spec of src/kernels/omaha_sweep.h."""

from __future__ import annotations

from enum import IntEnum
from math import comb
from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U32, U64, Parts, formula, kernel, memory
from gpu_equity.kernels.specs.lookup_tables import CARDS, CATEGORIES, COMBOS, LEVELS_BYTES
from gpu_equity.kernels.specs.platform import DIGITS

MOST_TAIL = 5
NO_HISTOGRAM = 2**64 - 1

MOST_LEVELS, MOST_LOWS = 160, 32
"""On one board. There are 91 pairs of ranks, 45 of flush cards and 28 of low ranks."""

# Where the sums of the subsets of each size begin. They are in colexicographic order.
PAIRS_AT = CARDS
TRIPLES_AT = PAIRS_AT + COMBOS
QUADS_AT = TRIPLES_AT + comb(CARDS, 3)

# The sizes of PieceSweep's Memory, Entry and columns, which it asserts.
FIXED_BYTES, ENTRY_WORDS, SORT_COLUMNS = 1 << 16, 2, 4


class Lows(IntEnum):
    """How the villain's low compares with the hero's."""

    WORSE = 0
    EQUAL = 1
    BETTER = 2
    NO_LOWS = 3


# The first row of each part of the output of SweepOmahaRanges.
BEATEN = 0
REACHED = BEATEN + len(Lows)
MET = REACHED + len(Lows)
VILLAIN_CATEGORY = MET + len(Lows) * CATEGORIES
SUMS = VILLAIN_CATEGORY + CATEGORIES

# The columns of the output of SweepOmahaHands.
QUARTERS_WON, WEIGHT_MET, HAND_SUMS = range(3)


@formula
def histogram_size(hilo: bool) -> int:
    """The entries of one histogram."""
    return MOST_LEVELS * (1 + (MOST_LOWS - 1) * hilo)


def subset_sums(longest: int, below: int) -> int:
    """The entries of a ``SubsetSums`` for tails of so many cards, out of the lowest ``below``."""
    return QUADS_AT + (comb(below, 4) if longest == MOST_TAIL else 0)


@memory
def piece_scratch(larger_room: int, hero_room: int, villain_room: int, subsets: int) -> Parts:
    """The scratch memory of a ``PieceSweep``."""
    return {
        "fixed": (np.uint8, FIXED_BYTES),
        "columns": (np.uint32, SORT_COLUMNS * larger_room),  # of the side that is being sorted
        "heroes": (np.uint64, ENTRY_WORDS * hero_room),
        "villains": (np.uint64, ENTRY_WORDS * villain_room),
        "sums": (np.uint64, subsets),
    }


class Piece(NamedTuple):
    """A prefix, and the spans of the two lists that its unit reads."""

    prefix: int
    hero_first: int
    hero_count: int
    villain_first: int
    villain_count: int
    histogram: int  # which of a runout's histograms it fills or plays against, or NO_HISTOGRAM


class ComboList(NamedTuple):
    """Some of a range's combos."""

    combos: U64
    numbers: U32 | None  # their places in the range; None if the list is the range
    weights: U64 | None  # by place in the range; None if all are 1
    room: int = 0  # the most that hold one piece's prefix, rounded up to a multiple of 64


class Pieces(NamedTuple):
    """What the three kernels share."""

    board: int
    taken: int  # every card out of play
    runouts: U64
    copies: U32 | None  # how many runouts each stands for
    same_combos: U32  # for each combo of the hero's range, the villain's with its cards, or ~0
    hero: ComboList
    villain: ComboList
    piece_count: int = 0
    pieces: U64 | None = None  # rows of Piece
    histogram_count: int = 0  # per runout
    histograms: U64 | None = None  # [runout, histogram, level * the board's lows + low]


@kernel(np.uint64)
class TallyOmaha(NamedTuple):
    job: Pieces

    def launch(self, game: Game, unit_cost: float, subsets: int) -> Launch:
        shape = len(self.job.runouts), self.job.histogram_count * histogram_size(game.hilo)
        return _launch(self, game, unit_cost, subsets, shape)


@kernel(np.uint64)
class SweepOmahaRanges(NamedTuple):
    job: Pieces

    def launch(self, game: Game, unit_cost: float, subsets: int) -> Launch:
        return _launch(self, game, unit_cost, subsets, (SUMS, DIGITS))


@kernel(np.uint64)
class SweepOmahaHands(NamedTuple):
    first_place: int  # the output has a row for each of these places of the hero's list
    place_count: int
    job: Pieces

    def launch(self, game: Game, unit_cost: float, subsets: int) -> Launch:
        return _launch(self, game, unit_cost, subsets, (self.place_count, HAND_SUMS))


Arguments = TallyOmaha | SweepOmahaRanges | SweepOmahaHands


def _launch(
    arguments: Arguments, game: Game, cost: float, subsets: int, shape: tuple[int, int]
) -> Launch:
    """``subsets`` is the largest ``subset_sums`` of any of the pieces."""
    job = arguments.job
    units, rooms = job.piece_count * len(job.runouts), (job.hero.room, job.villain.room)
    scratch = piece_scratch(max(rooms), *rooms, subsets)
    return Launch.of(arguments, game, units, cost, shape, LEVELS_BYTES, scratch, summed=True)

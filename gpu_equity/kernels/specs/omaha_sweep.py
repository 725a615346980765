"""The arguments and memory sizes of src/kernels/omaha_sweep.h."""

from __future__ import annotations

from math import comb
from typing import NamedTuple

from gpu_equity.games import Game
from gpu_equity.kernels.specs import U32, U64

MOST_TAIL = 5
PIECE_WORDS = 6
NO_HISTOGRAM = 2**64 - 1

# The classes of lows, and the rows of the output of SweepOmahaRanges.
WORSE, EQUAL, BETTER, NO_LOWS = range(4)
BEATEN, REACHED, MET, VILLAIN_CATEGORIES, SUMS = 0, 4, 8, 44, 53
DIGITS, DIGIT_BITS = 5, 26


class ComboList(NamedTuple):
    combos: U64
    numbers: U32 | None
    weights: U64 | None
    room: int = 0


class Pieces(NamedTuple):
    board: int
    taken: int
    runouts: U64
    copies: U32 | None
    twins: U32
    hero: ComboList
    villain: ComboList
    piece_count: int = 0
    pieces: U64 | None = None
    histogram_count: int = 0
    histograms: U64 | None = None


class TallyOmaha(NamedTuple):
    job: Pieces


class SweepOmahaRanges(NamedTuple):
    job: Pieces


class SweepOmahaHands(NamedTuple):
    first_place: int
    job: Pieces


def histogram_size(game: Game) -> int:
    """The entries of one histogram."""
    return 160 * (32 if game.hilo else 1)


def subset_sums(longest: int, below: int) -> int:
    """The entries of a ``SubsetSums`` for tails of so many cards, out of the lowest ``below``."""
    return 52 + 1326 + 22100 + (comb(below, 4) if longest == 5 else 0)


def piece_scratch_bytes(hero_room: int, villain_room: int, sums: int) -> int:
    """The scratch memory of a ``PieceSweep``."""
    return 2**16 + 16 * (max(hero_room, villain_room) + hero_room + villain_room) + 8 * sums

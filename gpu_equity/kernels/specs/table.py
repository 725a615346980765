"""What the kernels that play whole tables share: poker/table.h and poker/showdown.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.games import Game
from gpu_equity.kernels.specs import F64, U32, U64, formula
from gpu_equity.kernels.specs.lookup_tables import CATEGORIES

# A row of totals is the number of showdowns, and then these fields for each seat.
SHARE, ASIDE, WINS, TIES, FIRST_CATEGORY = range(5)
FIELDS = FIRST_CATEGORY + CATEGORIES

MOST_SLOTS = 25
LANE_BOARDS = 2048
"""The most deals that one lane may tally, with one run."""
FRACTION_BITS = 21
"""The bits of a weight's code that hold its fraction."""

# The words that a slot needs after its hand, for each use. ``struct Slots`` asserts them.
BASIC_WORDS, ASIDE_WORDS, TWO_BOARD_WORDS, CODE_WORDS, ENUMERATION_WORDS = 4, 5, 6, 7, 10


class Range(NamedTuple):
    """A slot's range. The fields from ``members`` on are for tight tables: see tight_range.py.

    A weight's code is bits 31 to 62 of the double, with the largest weight scaled into [1, 2).
    """

    combos: U64 | None = None
    aliases: U64 | None = None  # for sampling, if weighted: threshold | other combo << 32
    weights: F64 | None = None  # for enumerating, if weighted
    count: int = 0  # type: ignore[assignment]  # 0 if the slot has no range
    uneven: int = 0  # 2^32 modulo count
    joined: int = 0  # 1 in a list of deals: it takes the index that the range before it drew
    members: U32 | None = None  # a bit for each possible hand, by hand_number(); not for boards
    members_before: U32 | None = None  # if weighted: the set bits in the earlier words
    member_codes: U32 | None = None  # if weighted: in the order of the set bits
    codes: U32 | None = None  # if weighted: in the order of `combos`
    boosts: U32 | None = None  # if any is not 0: `aliases` draws tier t 2^boosts[t] times too often
    tier_shift: int = 0  # a tier holds the weights of 2^tier_shift exponents


class Table(NamedTuple):
    """It must be a kernel's last argument, because only the ranges in use are passed."""

    seats: int
    boards: int
    eligible: int  # a bit for each seat that can win this pot
    known: U64  # per row: each slot's known cards, the cards out of play, and the row's number
    ranges: tuple[Range, ...]  # one per slot, up to MOST_SLOTS


@formula
def totals_width(seats: int) -> int:
    """The length of a row of totals."""
    return 1 + seats * FIELDS


@formula
def hand_words(hole: int) -> int:
    """The words that a slot's hand takes: two for its cards, and then ``Hand::packed``."""
    pairs = hole * (hole - 1) // 2
    return 2 + (pairs // 4 + 1)


def slot_words(game: Game, seats: int, parts: int, codes: bool) -> int:
    """The smallest ``Slots::stride`` for sampling a table whose pot has this many parts."""
    words = ASIDE_WORDS if game.hilo or seats > 16 else BASIC_WORDS
    return hand_words(game.hole) + (
        CODE_WORDS if codes else TWO_BOARD_WORDS if parts > 1 else words
    )

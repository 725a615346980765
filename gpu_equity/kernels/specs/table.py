"""What the kernels that play whole tables share: poker/table.h and poker/showdown.h."""

from __future__ import annotations

from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, WORD_BYTES
from gpu_equity.kernels.specs import U32, U64

# enum Field. A row of totals is the number of showdowns, and then these for each seat.
SHARE, ASIDE, WINS, TIES, FIRST_CATEGORY = range(5)
FIELDS = FIRST_CATEGORY + 9

LANE_BOARDS = 2048
"""The most deals that one lane may tally."""
FRACTION_BITS = 21
"""Of a weight's code."""


class Range(NamedTuple):
    combos: U64 | None = None
    aliases: U64 | None = None
    weights: NDArray[np.float64] | None = None
    count: int = 0  # type: ignore[assignment]  # hides tuple.count, to match the struct
    uneven: int = 0
    joined: int = 0
    members: U32 | None = None
    members_before: U32 | None = None
    member_codes: U32 | None = None
    codes: U32 | None = None
    boosts: U32 | None = None
    tier_shift: int = 0


class Table(NamedTuple):
    seats: int
    boards: int
    eligible: int
    known: U64
    ranges: tuple[Range, ...]


def hand_words(game: Game) -> int:
    """``Slot<K>::HAND_END``."""
    return 3 + comb(game.hole, 2) // 4


def slot_words(game: Game, seats: int, boards: int, codes: bool) -> int:
    """The smallest ``Slots::stride`` for sampling a table."""
    optional = 3 if codes else 2 if boards > 1 else int(game.hilo or seats > 16)
    return hand_words(game) + 4 + optional


def showdown_bytes(game: Game, slots: int) -> int:
    """The shared memory of ``Enumerate``: its weights, and slots of ``Slots::MOST_WORDS``."""
    return 8 * LANES + slots * (hand_words(game) + 10) * WORD_BYTES

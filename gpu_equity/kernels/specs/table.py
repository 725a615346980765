"""What the kernels that play whole tables share: poker/table.h and poker/showdown.h."""

from __future__ import annotations

from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, WORD_BYTES
from gpu_equity.kernels.specs import U64

# enum Field. A row of totals is the number of showdowns, and then these for each seat.
SHARE, ASIDE, WINS, TIES, FIRST_CATEGORY = range(5)
FIELDS = FIRST_CATEGORY + 9

LANE_BOARDS = 2048
"""The most deals that one lane may tally."""


class Range(NamedTuple):
    combos: U64 | None = None
    aliases: U64 | None = None
    weights: NDArray[np.float64] | None = None
    count: int = 0  # type: ignore[assignment]  # hides tuple.count, to match the struct
    uneven: int = 0


class Table(NamedTuple):
    seats: int
    boards: int
    eligible: int
    known: U64
    ranges: tuple[Range, ...]


def hand_words(game: Game) -> int:
    """``Slot<K>::HAND_END``."""
    return 3 + comb(game.hole, 2) // 4


def showdown_bytes(game: Game, slots: int) -> int:
    """The shared memory of a ``Showdown``, and of ``Enumerate``'s weights before it."""
    return slots * (hand_words(game) + 10) * WORD_BYTES + 8 * LANES

"""The tallies over unseen cards that the kernel ``Symbols`` makes, numbered as in src/symbols.h."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from gpu_equity.kernels.specs import U64

ROYAL_FLUSH = 0x800EDCBA

ENDINGS = (
    *("hcard", "1pair", "2pair", "3kind", "strai", "flush", "fullh", "4kind", "strfl", "royfl"),
    *("pokervalmax", "best"),
)
"""The columns of ``RUN`` and ``RON``: ten counts, the best pokerval, and how many reach it."""


class Task(IntEnum):
    """What to count for each row."""

    OUTS = 0
    """The outs, and the cards that make the board alone beat the player."""
    HOLDINGS = 1
    """The holdings that beat the player now, and those that tie."""
    RUN = 2
    """The player's final hands."""
    RON = 3
    """One opponent's final hands."""
    RUN_NUTS = 4
    """The player's endings that nothing beats."""
    RON_NUTS = 5
    """One opponent's endings that nothing beats."""
    HEADS_UP = 6
    """One opponent's endings that beat the player's, and those that tie."""

    @property
    def width(self) -> int:
        """The numbers in one row's tally."""
        return (2, 2, len(ENDINGS), len(ENDINGS), 1, 1, 2)[self]


class Symbols(NamedTuple):
    task: int
    width: int
    rows: int
    parts_log2: int
    holes: U64
    boards: U64
    draw_count: int
    draws: U64

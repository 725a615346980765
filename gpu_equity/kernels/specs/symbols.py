"""The spec of src/kernels/symbols.h, which counts over the unseen cards."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U64, kernel
from gpu_equity.kernels.specs.platform import LANES

ROYAL_FLUSH = 0x800EDCBA

ENDINGS = (
    *("hcard", "1pair", "2pair", "3kind", "strai", "flush", "fullh", "4kind", "strfl", "royfl"),
    *("pokervalmax", "best"),
)
"""The columns of ``RUN`` and ``RON``: ten counts, the best pokerval, and how many reach it."""
ROYALS, BEST_POKERVAL, AT_BEST = map(ENDINGS.index, ("royfl", "pokervalmax", "best"))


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


@kernel(np.uint32)
class Symbols(NamedTuple):
    task: int
    width: int  # the task's
    rows: int
    parts_log2: int  # of the lanes per row
    holes: U64  # [rows]
    boards: U64  # [rows], all of one size: 3, 4 or 5
    draw_count: int
    draws: U64  # [draw_count, 2]: the cards, and all cards that come after them

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units = -(-(self.rows << self.parts_log2) // LANES)
        return Launch.of(self, game, units, unit_cost, (self.width, LANES))

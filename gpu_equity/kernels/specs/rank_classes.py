"""The spec of src/kernels/rank_classes.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F64, U32, formula, kernel
from gpu_equity.kernels.specs.platform import WORD_BYTES
from gpu_equity.kernels.specs.table import FIELDS, Table, hand_words, totals_width

WITHOUT_FLUSHES = 1 << 4


@formula
def seat_words(hole: int) -> int:
    """The shared words per seat, which ``RankClasses::Seat`` lays out and asserts."""
    ratings, upper_halves = 2, 2
    return hand_words(hole) + ratings + FIELDS + upper_halves


@kernel(np.float64)
class RankClasses(NamedTuple):
    units: int  # per row
    passes: int  # deals per unit
    pieces: int  # units that share those deals
    deals: int  # the product of the ranges' sizes
    needs: int  # cards that the board lacks
    class_count: int  # multisets of that many ranks, padded to a multiple of LANES
    classes: U32  # [3, class_count], in nibbles: the ranks; the distinct ones; their copies
    terms: U32 | None  # per row, a bit for each suit and WITHOUT_FLUSHES; None for all five
    row_weights: F64 | None
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units, seats = self.units * len(self.table.known), self.table.seats
        shared = seats * seat_words(game.hole) * WORD_BYTES
        return Launch.of(self, game, units, unit_cost, (totals_width(seats),), shared)

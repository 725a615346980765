"""The spec of src/kernels/enumerate.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U32, Parts, kernel, memory
from gpu_equity.kernels.specs.platform import LANES, WORD
from gpu_equity.kernels.specs.table import ENUMERATION_WORDS, Table, hand_words, totals_width


@memory
def enumerate_shared(hole: int, slot_count: int) -> Parts:
    """The weight of each lane's deal, and its slots."""
    words = slot_count * (hand_words(hole) + ENUMERATION_WORDS)
    return {"weights": (np.float64, LANES), "slots": (WORD, words)}


@kernel(np.float64)
class Enumerate(NamedTuple):
    units: int  # per row
    passes: int  # sets of LANES lanes per unit
    deals: int  # the product of the ranges' sizes
    split: int  # lanes per deal
    weighted: int
    needs: int  # cards that the first board lacks. A second board must lack none
    runout_count: int
    runouts: U32  # each is `needs` places in the deck, of 6 bits
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        table = self.table
        units, shape = self.units * len(table.known), (totals_width(table.seats),)
        shared = enumerate_shared(game.hole, len(table.ranges))
        return Launch.of(self, game, units, unit_cost, shape, shared)

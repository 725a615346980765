"""The spec of src/kernels/runs.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U32, U64, Parts, kernel, memory
from gpu_equity.kernels.specs.amounts import amounts_scratch, histogram_width
from gpu_equity.kernels.specs.platform import LANES, WORD
from gpu_equity.kernels.specs.table import Table, hand_words

BINOMIAL_ROW = 53
PLAYER_WORDS = 3
"""After a player's hand: its rating, and the share and leftover that it won on earlier boards."""
LANE_WORDS = 3
"""The cards that a lane has used, and its first runout."""


@memory
def runs_shared(hole: int, players: int, parts: int) -> Parts:
    """The weight of each lane's deal, and then the words of its players, its boards and itself."""
    words = players * (hand_words(hole) + PLAYER_WORDS) + (2 * parts + 1) + LANE_WORDS
    return {"weights": (np.float64, LANES), "hands": (WORD, words)}


@kernel(np.float64)
class Runs(NamedTuple):
    units: int
    passes: int  # sets of LANES lanes per unit
    deals: int  # the product of the ranges' sizes
    beginnings: int  # the ways to deal all boards but the last
    split: int  # lanes per deal and beginning
    players: int  # the later seats are folded
    runs: int
    room: int  # for the amounts of a histogram
    last: int  # the board that is played last: 0 or 1
    needs: int  # cards that it lacks
    other_needs: int
    runout_count: int  # of its last run
    runouts: U32  # each is `needs` places in the deck, of 6 bits
    binomials: U64  # [k, BINOMIAL_ROW]: the ways to choose k of n
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        shape = (histogram_width(self.players, self.room),)
        shared = runs_shared(game.hole, self.players, self.runs * self.table.boards)
        scratch = amounts_scratch(self.players, self.room)
        return Launch.of(self, game, self.units, unit_cost, shape, shared, scratch)

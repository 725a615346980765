"""The spec of src/kernels/sample.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import Parts, formula, kernel, memory
from gpu_equity.kernels.specs.amounts import amounts_scratch, histogram_width
from gpu_equity.kernels.specs.chain import REPORT_WORDS, START_SCRATCH_BYTES, Chain, chain_shared
from gpu_equity.kernels.specs.lookup_tables import CATEGORIES
from gpu_equity.kernels.specs.platform import LANES
from gpu_equity.kernels.specs.table import Table, totals_width

ATTEMPTS = 512
"""Per unit of ``Attempt``."""
COUNTED = CATEGORIES - 1
"""The categories that ``Sample`` counts. The best one is the remainder."""


@formula
def first_board_width(players: int, boards: int) -> int:
    """The length of what each player won on the first of two boards: a share and its leftover."""
    return 2 * players * (boards - 1)


@memory
def sample_scratch(players: int) -> Parts:
    """Shares and their leftovers, as [players, 2, LANES]; then ``Amounts::size`` and its memory.

    Keeping the size here spares a GPU's registers while the boards are played.
    """
    pairs = np.uint32, 2 * players * LANES
    return {"before": pairs, "first_board": pairs, "size": (np.uint32, 2), "amounts": (np.uint8, 0)}


@kernel(np.uint64)
class Sample(NamedTuple):
    trials: int  # per row, spread evenly over its groups
    leg: int  # boards dealt between two rounds of moves
    players: int  # the later seats are folded
    runs: int
    room: int  # for the amounts of a histogram; 0 for none
    chain: Chain
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        chain, table = self.chain, self.table
        width = totals_width(table.seats) + first_board_width(self.players, table.boards)
        width += histogram_width(self.players, self.room) if self.room else 0
        units, shape = chain.groups * len(table.known), (width + REPORT_WORDS,)
        shared = chain_shared(len(table.ranges), chain.slot_words, COUNTED * table.seats)
        scratch = START_SCRATCH_BYTES if chain.attempts or chain.particles.hits else 0
        if self.room or table.boards > 1:  # after the start, which has no more use for its own
            tallies = sample_scratch(self.players) + amounts_scratch(self.players, self.room)
            scratch = max(scratch, tallies)
        return Launch.of(self, game, units, unit_cost, shape, shared, scratch)


@kernel(np.uint64)
class Attempt(NamedTuple):
    seed: int
    groups: int  # units per row
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        return Launch.of(self, game, self.groups * len(self.table.known), unit_cost, ())

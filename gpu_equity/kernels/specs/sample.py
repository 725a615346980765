"""The spec of src/kernels/sample.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import kernel
from gpu_equity.kernels.specs.chain import REPORT_WORDS, START_SCRATCH_BYTES, Chain, chain_shared
from gpu_equity.kernels.specs.lookup_tables import CATEGORIES
from gpu_equity.kernels.specs.table import Table, totals_width

ATTEMPTS = 512
"""Per unit of ``Attempt``."""
COUNTED = CATEGORIES - 1
"""The categories that ``Sample`` counts. The best one is the remainder."""


@kernel(np.uint64)
class Sample(NamedTuple):
    trials: int  # per row, spread evenly over its groups
    leg: int  # boards dealt between two rounds of moves
    chain: Chain
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        chain, table = self.chain, self.table
        units, shape = chain.groups * len(table.known), (totals_width(table.seats) + REPORT_WORDS,)
        shared = chain_shared(len(table.ranges), chain.slot_words, COUNTED * table.seats)
        scratch = START_SCRATCH_BYTES if chain.attempts or chain.particles.hits else 0
        return Launch.of(self, game, units, unit_cost, shape, shared, scratch)


@kernel(np.uint64)
class Attempt(NamedTuple):
    seed: int
    groups: int  # units per row
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        return Launch.of(self, game, self.groups * len(self.table.known), unit_cost, ())

"""The spec of src/kernels/deal.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U8, formula, kernel
from gpu_equity.kernels.specs.chain import REPORT_WORDS, START_SCRATCH_BYTES, Chain, chain_shared
from gpu_equity.kernels.specs.table import Table


@formula
def deals_width(slots: int, size: int) -> int:
    """The length of a unit's output: a ``StartReport``, and a mask per slot and deal."""
    return REPORT_WORDS + slots * size


@kernel(np.uint64)
class Deal(NamedTuple):
    size: int  # deals per group, a multiple of LANES
    needs: U8  # per slot: the cards to deal at random
    chain: Chain
    table: Table

    def launch(self, game: Game, unit_cost: float) -> Launch:
        chain, slots = self.chain, len(self.table.ranges)
        shape, shared = (deals_width(slots, self.size),), chain_shared(slots, chain.slot_words, 0)
        return Launch.of(self, game, chain.groups, unit_cost, shape, shared, START_SCRATCH_BYTES)

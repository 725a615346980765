"""The spec of src/kernels/play_flops.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F64, U8, U32, U64, formula, kernel
from gpu_equity.kernels.specs.platform import LANES, WORD_BYTES

BLOCK_DEALS = 32
"""Per group: as many as a word has bits."""
CARD_BITS = 64
"""Of a suit-major mask."""
NO_COLUMN = 255

# A flop's output: sums over the groups, of these figures and of their products. With w a group's
# weight, "all" is w times its deals, "open" is w times those that leave the flop free, and "dealt"
# is w times those that were played. PLAYED counts the last without weights.
ALL, ALL_ALL, OPEN, OPEN_OPEN, OPEN_ALL, DEALT, DEALT_DEALT, PLAYED, FIRST_COLUMN = range(9)
# They are followed by these for each column, where "pots" is w times the pots that it won.
POTS, POTS_POTS, POTS_DEALT, COLUMN_SUMS = range(4)

# A lane's words. A tally per column and a rating per seat follow.
OPEN_WORD, DEALT_WORD, FIRST_TALLY = range(3)


@formula
def flop_width(columns: int) -> int:
    """The length of a flop's output."""
    return FIRST_COLUMN + columns * COLUMN_SUMS


class DealPool(NamedTuple):
    """Groups of sampled deals, in batches of ``LANES`` groups."""

    batches: int
    blocks: int  # per group
    seats: int
    cards: U64  # [batches, blocks * BLOCK_DEALS, seats, LANES], without those dealt at random


@kernel(np.uint32)
class FreeCards(NamedTuple):
    pool: DealPool

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units = self.pool.batches * self.pool.blocks
        return Launch.of(self, game, units, unit_cost, (CARD_BITS, LANES))


@kernel(np.float64)
class PlayFlops(NamedTuple):
    seed: int
    round: int  # with the seed and a flop's cards, it selects the flop's random numbers
    gone: int  # the cards that are dead or not in the deck
    undealt: int  # how many cards are left beside those, a flop and a deal of the pool
    flops: U64
    spans: U32  # per flop: how many consecutive deals of each group to try
    needs: U8  # per seat: the cards to deal at random
    columns: int
    seat_columns: U8  # per seat: the column that its pots are added to, or NO_COLUMN if it folded
    weights: F64  # per group
    free: U32  # the output of FreeCards
    pool: DealPool

    def launch(self, game: Game, unit_cost: float) -> Launch:
        shared = (FIRST_TALLY + self.columns + self.pool.seats) * WORD_BYTES
        shape = (flop_width(self.columns),)
        return Launch.of(self, game, len(self.flops), unit_cost, shape, shared)

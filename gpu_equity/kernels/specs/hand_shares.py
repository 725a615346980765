"""The spec of src/kernels/hand_shares.h."""

from __future__ import annotations

from math import comb
from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F64, U32, U64, formula, kernel
from gpu_equity.kernels.specs.lookup_tables import CARDS, COMBOS
from gpu_equity.kernels.specs.platform import LANES, WORD_BYTES

SHEET_DEALS = 32
"""Per group."""
MOST_SHEETS = 128
"""Per batch of ``LANES`` groups, so that a group's shares fit 32 bits."""
MOST_OPPONENTS, LOW_PAIRS = 22, comb(8, 2)

# The first row of each part of a sheet.
FREE = 0  # per card (4 * rank + suit): the deal does not hold it
SHARING = FREE + CARDS  # per count n from 1: n opponents hold the best high; the best low
HIGH = SHARING + 2 * MOST_OPPONENTS  # per pair of free cards: it beats the best high; beats or ties
HAS_LOW = HIGH + 2 * COMBOS  # an opponent has a low. The last row, except in hi-lo
LOW = HAS_LOW + 1  # like HIGH, per pair of low ranks

# The shared words of PairOutcomes: three per deal, then a set of deals for each flush suit.
ROW, SUITS, BEST, FLUSH_SUIT = range(0, 4 * SHEET_DEALS, SHEET_DEALS)
OUTCOME_WORDS = FLUSH_SUIT + 4
# Those of HandShares, per hand.
SHARES_WORD, DEALS_WORD, TALLY_WORDS = range(3)

# A hand's output. SERVED counts the deals without their weights, except in groups of weight 0.
WON, MET, WON_WON, WON_MET, MET_MET, SERVED, SUMS = range(7)


@formula
def sheet_rows(hilo: bool) -> int:
    """The rows of a sheet."""
    return LOW + 2 * LOW_PAIRS * hilo


@kernel(np.uint32)
class PairOutcomes(NamedTuple):
    seats: int
    players: int  # the later seats are folded
    sheets: int  # per batch
    deals: U64  # [groups, SHEET_DEALS * sheets, seats + 1]: each seat's cards, then the board's

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units, shape = len(self.deals) // LANES * self.sheets, (sheet_rows(game.hilo), LANES)
        return Launch.of(self, game, units, unit_cost, shape, OUTCOME_WORDS * WORD_BYTES)


@kernel(np.float64)
class HandShares(NamedTuple):
    batches: int
    sheets: int  # per batch
    outcomes: U32  # the output of PairOutcomes
    weights: F64  # per group
    count: int  # type: ignore[assignment]
    hands: U64  # not suit-major: bit 4 * rank + suit stands for a card

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units, shared = -(-self.count // LANES), LANES * TALLY_WORDS * WORD_BYTES
        return Launch.of(self, game, units, unit_cost, (LANES, SUMS), shared)

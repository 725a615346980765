"""The spec of src/kernels/multiway.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F64, U32, U64, Parts, formula, kernel, memory
from gpu_equity.kernels.specs.lookup_tables import CARDS, CATEGORIES, COMBOS, KEY_WORDS
from gpu_equity.kernels.specs.platform import DOUBLE_LANES, LANES, round_up

# A unit's output. GROSS is MASS with nothing subtracted, and it bounds the rounding error.
GROSS, MASS, SHARES, WON, TIED, CATEGORY = range(6)
FIGURES = CATEGORY + CATEGORIES

# The weights that are summed: those of two seats, and their products.
A, B, BOTH, SUMS = range(4)
COLUMNS = CARDS

_MOST_STRENGTHS = 91 + 56  # on one board: the pairs of ranks, and the holdings in a flush suit


@formula
def sums_span(width: int) -> int:
    """The length of a row of sums: one per column, and then the partial sums of their total."""
    return width + DOUBLE_LANES


@memory
def multiway_shared() -> Parts:
    """The tallies, and a bit for each strength of the hero, then counts of the earlier bits."""
    return {"tallies": (np.float64, FIGURES * LANES), "seen": (np.uint32, 2 * KEY_WORDS)}


@memory
def multiway_scratch(strengths: int, width: int) -> Parts:
    """For a hero with this many strengths. Their levels are odd, and those between them even."""
    return {
        "levels": (np.float64, COLUMNS * COLUMNS),  # of each combo
        "keys": (np.uint32, round_up(COMBOS, LANES)),  # of `combos`
        "sums": (np.float64, (2 * strengths + 1) * SUMS * sums_span(width)),  # up to each level
    }


@kernel(np.float64)
class Multiway(NamedTuple):
    board_count: int
    passes: int  # boards per unit
    pieces: int  # units that share those boards
    piece_size: int  # listed deals per unit
    deals: int  # the product of the listed seats' sizes
    boards: U64
    board_weights: F64
    combo_count: int
    combos: U64  # those of any seat, the hero's first
    pairs: U32  # their two columns, a byte each
    columns: U32  # of each bit of a mask
    common: int  # the columns of both A and B, rounded up to a multiple of DOUBLE_LANES
    width: int  # likewise, those of either
    weights: F64  # [SUMS, COLUMNS, COLUMNS]. The diagonal is more than any sum
    partners: U64  # [SUMS, COLUMNS]: a bit for each column that makes a combo with it
    least: F64  # a weight of pairs below this is rounding error
    eligible: int  # a bit for each seat that can win: A, B, and then the listed seats
    listed: int  # seats, the hero first
    starts: U32  # [listed + 1], into the next two
    listed_pairs: U32
    listed_weights: F64

    def launch(self, game: Game, unit_cost: float) -> Launch:
        units = -(-self.board_count // self.passes) * self.pieces
        scratch = multiway_scratch(min(int(self.starts[1]), _MOST_STRENGTHS), self.width)
        return Launch.of(self, game, units, unit_cost, (FIGURES,), multiway_shared(), scratch)

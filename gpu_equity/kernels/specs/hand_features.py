"""The spec of src/kernels/hand_features.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F64, U8, U32, U64, Parts, kernel, memory
from gpu_equity.kernels.specs.lookup_tables import ROW_WIDTH
from gpu_equity.kernels.specs.situations import Figures, Situations

SCALAR_FEATURES = 5
"""The features that are one number per row."""
VARIANTS = 4
"""Of a pair of ranks. Bit 0 says that its lower card is in a given suit, and bit 1 its higher."""


@memory
def hand_features_shared(has_clusters: int, bins: int) -> Parts:
    """All but the histogram have an entry for each of the opponent's pairs of ranks."""
    return {
        "free": (np.uint32, 2 * ROW_WIDTH),  # the unseen cards of its lower and its higher rank
        "left": (np.uint32, 2 * ROW_WIDTH),  # those that the runout leaves
        "combos": (np.uint32, ROW_WIDTH),  # the hands that these make
        "plain": (np.uint32, ROW_WIDTH),  # their key without a flush
        "now": (np.uint32, VARIANTS * ROW_WIDTH),  # the half pots won if no more cards came
        # Half pots won from one hand over all runouts: the change that flushes make, by suit and
        # variant, and then the sum if flushes did not count.
        "terms": (np.uint32, has_clusters * (4 * VARIANTS + 1) * ROW_WIDTH),
        "cells": (np.uint32, has_clusters * 16 * ROW_WIDTH),  # the total, by the hand's two suits
        "histogram": (np.uint32, bins),
    }


class ClusterCells(NamedTuple):
    """The opposing ranges, end to end. Each is padded to a multiple of LANES with empty cells."""

    starts: U32  # [clusters + 1]
    cells: U32  # (4 * the lower card's suit + the higher's) * ROW_WIDTH + the ranks' place
    weights: U64 | None  # [cards to come, cells]: scaled so that a row's sums fit 64 bits


@kernel(np.uint32)
class HandFeatures(NamedTuple):
    situations: Situations
    figures: Figures
    skipped: U8 | None  # rows that get zeros, as do blocked hands and boards of one or two cards
    preflop: F64 | None  # [the deck's hands, SCALAR_FEATURES + bins + clusters]
    rank_pairs: U32  # [2, ROW_WIDTH]: the lower and the higher rank at each place
    clusters: ClusterCells

    def launch(self, game: Game, unit_cost: float) -> Launch:
        shared = hand_features_shared(self.figures.clusters > 0, self.figures.bins)
        return Launch.of(self, game, self.situations.rows, unit_cost, (1,), shared, summed=True)

"""The spec of src/kernels/sampled_features.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import U64, Parts, formula, kernel, memory
from gpu_equity.kernels.specs.lookup_tables import POT
from gpu_equity.kernels.specs.platform import LANES
from gpu_equity.kernels.specs.situations import Figures, Situations

WHOLE = 4 * POT
"""A whole pot in the tallies, which are integers so that they add up alike in any order."""
CLUSTER_DEALS = 8
"""The deals against each cluster, per runout asked for."""
CLUSTER_ATTEMPTS = 32
"""The most draws for one deal of a cluster's hand that the row does not block."""

# A runout gives five means over its deals: the share if no more cards came, the share at the end,
# an unbiased estimate of that mean's square, and the shares gained and lost in between. A row's
# tallies are their sums, the sums of their squares, and the sums of two products with the first.
NOW, END, END_SQUARED, GAINED, LOST, MEANS = range(6)
GAINED_BY_NOW, LOST_BY_NOW, MOMENTS = range(2 * MEANS, 2 * MEANS + 3)

# Then come these for each cluster, and last the histogram's counts.
DEALT, SHARES, SQUARES, CLUSTER_TALLIES = range(4)

# A cluster's row of Clusters::spans.
FIRST_COMBO, COMBO_COUNT, RANDOM_CARDS, WEIGHTED, SPAN_WORDS = range(5)


@formula
def tally_words(clusters: int, bins: int) -> int:
    """The length of a row's tallies."""
    return MOMENTS + CLUSTER_TALLIES * clusters + bins


@memory
def sampled_features_shared(words: int, bins: int) -> Parts:
    """Each lane's means, the row's tallies, and the histogram of a row that is done exactly."""
    return {
        "means": (np.uint32, MEANS * LANES),
        "tallies": (np.uint64, words),
        "histogram": (np.uint32, bins),
    }


class Clusters(NamedTuple):
    """The opposing ranges, end to end."""

    spans: U64
    combos: U64
    weight_before: U64  # for weighted clusters, which come first; as a fraction of 2^64


@kernel(np.uint64)
class SampledFeatures(NamedTuple):
    """A row's work is ``groups`` steps against random hands, and as many against each cluster.

    With no ``pieces``, a unit does a row and writes its figures. The output then counts the
    clusters that a row could seldom draw from, whose errors it sets to -1. Rows that take too long
    for that need two launches: one with ``pieces``, whose output is the rows' tallies, and one that
    is given those ``tallies``.
    """

    situations: Situations
    figures: Figures
    errors: Figures
    seed: int
    first_row: int
    row_numbers: U64 | None  # replaces first_row
    opponents: int
    groups: int  # of LANES runouts
    deals: int  # per runout; 0 if only the clusters are wanted
    clusters: Clusters
    pieces: int  # units per row
    tallies: U64 | None

    def launch(self, game: Game, unit_cost: float) -> Launch:
        rows, words = self.situations.rows, tally_words(self.figures.clusters, self.figures.bins)
        units, shape = (rows * self.pieces, (rows, words)) if self.pieces else (rows, (1,))
        return Launch.of(
            self,
            game,
            units,
            unit_cost,
            shape,
            sampled_features_shared(words, self.figures.bins),
            summed=True,
        )

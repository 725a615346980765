"""How much each range of a tight table wants each card, by belief propagation.

The sampler turns these demands into prices, which keep its early seats from taking the cards that
the later ones need. They only have to be rough: poor prices cost precision, and never add a bias.
Only operations that round alike on every machine are used, so that a seed keeps its bits.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gpu_equity.engine.sampling.tight_range import TightRange
from gpu_equity.engine.totals import Floats

_NO_CARD = 63
_MOST_DEMAND = 256.0
_CONTESTED = 8.0


def card_demands(ranges: Sequence[TightRange], rounds: int) -> Floats:
    """[ranges, 64], by bit: the odds that a range takes a card that no other range wants."""
    count, size = len(ranges), max(len(each.sample) for each in ranges)
    used = max(int(np.count_nonzero(each.sample_weights)) for each in ranges)
    cards = np.full((size, count, used), _NO_CARD)
    for number, each in enumerate(ranges):
        cards[: len(each.sample), number] = each.sample[:, :used]
    cards += 64 * np.arange(count)[:, None]
    weights = np.array([each.sample_weights[:used] for each in ranges])
    corrections = np.array([each.correction for each in ranges])
    corrections[:, _NO_CARD] = 0

    spread = np.empty(cards.shape)

    def update(demands: Floats) -> Floats:
        # The chance that the other ranges leave a card, and how often this one then holds it.
        rivals = 1 + np.add.reduce(demands, axis=0) - demands
        spread[:] = chances = np.multiply.reduce((1 / rivals).take(cards), axis=0) * weights
        held = np.bincount(cards.ravel(), spread.ravel(), 64 * count).reshape(count, 64)
        lacked = np.maximum(np.cumsum(chances, axis=1)[:, -1:] - held, 1e-300)
        fresh: Floats = np.minimum(held * corrections * rivals, _MOST_DEMAND * lacked) / lacked
        return fresh

    def settle(demands: Floats) -> Floats:
        for _ in range(rounds - 1):
            demands = np.sqrt(demands * update(demands))
        return demands

    alone = update(np.zeros((count, 64)))
    demands = settle(alone)
    # Where seats compete for whole hands, the iteration settles on one way to share them out, and
    # its prices would hide the others. So start again with the contested cards given to the losers.
    for _ in range(count):
        largest = demands.max(axis=0)
        losers = (largest > _CONTESTED) & (demands < largest / _CONTESTED) & (alone > 0)
        if not losers.any():
            break
        other = settle(np.where(losers, _MOST_DEMAND, alone))
        if not (won := losers & (other > largest / _CONTESTED)).any():
            break
        demands = np.where(won, other, demands)
    return demands

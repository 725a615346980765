"""Symmetry between suits: runouts that differ only by an exchange of suits are equivalent."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.control import checkpoint
from gpu_equity.engine.deal.table import Combos

Exchange = tuple[int, ...]
"""The new suit of each suit."""
EXCHANGES: list[Exchange] = list(permutations(range(4)))

_CLUBS = 0x1_1111_1111_1111
_M = TypeVar("_M", int, Masks)


def exchanged(masks: _M, exchange: Exchange) -> _M:
    """Masks with their suits exchanged."""
    result: _M = masks ^ masks
    for old, new in enumerate(exchange):
        result |= (masks >> old & _CLUBS) << new
    return result


def symmetries(fixed: Sequence[int], ranges: Sequence[Combos]) -> list[Exchange]:
    """The exchanges that change none of these sets of cards, and no range or weight."""
    group, broken = {EXCHANGES[0]}, set()
    for exchange in EXCHANGES:
        if exchange in group or exchange in broken:
            continue
        keeps_cards = all(exchanged(cards, exchange) == cards for cards in fixed)
        if keeps_cards and all(_keeps(combos, exchange) for combos in ranges):
            group.add(exchange)
            while more := {_compose(a, b) for a in group for b in group} - group:
                group |= more
        else:
            broken |= {_compose(exchange, member) for member in group}
    return sorted(group)


def collapse(runouts: Masks, group: Sequence[Exchange]) -> tuple[Masks, NDArray[np.uint32]]:
    """One runout of each class, and how many each stands for."""
    fixing = np.ones(len(runouts), np.uint32)
    for exchange in group[1:]:
        checkpoint()
        image = exchanged(runouts, exchange)
        least = runouts <= image
        runouts, fixing = runouts[least], (fixing + (runouts == image))[least]
    return runouts, np.uint32(len(group)) // fixing


def _compose(first: Exchange, second: Exchange) -> Exchange:
    return tuple(second[suit] for suit in first)


def _keeps(combos: Combos, exchange: Exchange) -> bool:
    checkpoint()
    image = exchanged(combos.masks, exchange)
    if combos.weights is None:
        return np.array_equal(np.sort(image), combos.masks)
    order = np.argsort(image)
    return np.array_equal(image[order], combos.masks) and np.array_equal(
        combos.weights[order], combos.weights
    )

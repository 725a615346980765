"""What the exact algorithms need to know about a table's ranges before they list its deals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.control import checkpoint
from gpu_equity.engine.deal.table import Combos, Slot, Table

_PROBES = 256


def first_alike(table: Table, eligible: int | None = None) -> list[int]:
    """For each seat, the first one with the same range and the same claim on this pot."""
    seats, claims = table.slots[: table.seats], eligible or -1
    return [
        next(
            other
            for other in range(seat + 1)
            if claims >> other & 1 == claims >> seat & 1 and _same(seats[other], slot)
        )
        for seat, slot in enumerate(seats)
    ]


def share_that_fits(ranges: Sequence[Masks]) -> float:
    """An estimate, never 0, of the share of these ranges' deals that repeat no card."""
    if len(ranges) < 2:
        return 1.0
    used, clash = np.zeros((2, _PROBES), np.uint64)
    for masks, places in zip(ranges, _probes(), strict=False):
        drawn = masks[places * len(masks) >> 32]
        clash |= used & drawn
        used |= drawn
    return (_PROBES + 1 - int(np.count_nonzero(clash))) / (_PROBES + 1)


def weight_bands(combos: Combos, bits: int) -> list[tuple[Combos, int]]:
    """Split a range into parts whose weights are within a factor of ``2 ** bits``, heaviest first.

    A part's weights are scaled to below 1, and it comes with the exponent of that scale.
    """
    if combos.weights is None:
        return [(combos, 0)]
    exponents = np.frexp(combos.weights)[1]
    bands, left = [], np.ones(combos.count, np.bool_)
    while left.any():
        checkpoint()
        top = int(exponents[left].max())
        inside = left & (exponents > top - bits)
        bands.append((Combos(combos.masks[inside], np.ldexp(combos.weights[inside], -top)), top))
        left &= ~inside
    return bands


def _same(first: Slot, second: Slot) -> bool:
    one, other = first.combos, second.combos
    if one is None or other is None or one is other:
        return first == second
    return (
        first._replace(combos=other) == second
        and np.array_equal(one.masks, other.masks)
        and np.array_equal(one.every_weight, other.every_weight)
    )


@cache
def _probes() -> NDArray[np.int64]:
    """Fixed 32-bit fractions for each slot, so that an estimate depends on the request alone."""
    words = np.random.PCG64(0).random_raw((25, _PROBES))
    return np.asarray(words >> np.uint64(32), np.int64)

"""What the exact algorithms need to know about a table's ranges before they list its deals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.control import checkpoint
from gpu_equity.engine.deal.table import Combos, Slot, Table
from gpu_equity_client.errors import InvalidInputError

_PROBES = 256
_SAFE_BITS = 800
"""Products of weights, and their sums, keep full precision above 2 ** -(this exponent)."""
_MOST_BANDS = 4096


def first_alike(table: Table, eligible: int | None = None) -> list[int]:
    """For each seat, the first one with the same range and the same claim on this pot."""
    seats, claims = table.slots[: table.seats], eligible or table.contenders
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


def lost_to_underflow(table: Table, weight: Any) -> Any:
    """Whether this total weight of the table's deals, or each of an array, may have lost digits."""
    light = weight < 2.0**-_SAFE_BITS
    return light & _may_underflow(table) if np.count_nonzero(light) else light


def _may_underflow(table: Table) -> bool:
    lightest = (float(combos.every_weight.min()) for combos in table.ranges)
    return sum(math.log2(min(weight, 1)) for weight in lightest) < -_SAFE_BITS


def banded_tables(table: Table) -> Iterator[tuple[Table, int]]:
    """Tables that share out the deals and cannot underflow, heaviest first, each with its exponent.

    Each range is split into bands of similar weight, and each choice of bands is a table.
    """
    bits = _SAFE_BITS // len(table.ranges)
    ranged = {index: slot.combos for index, slot in enumerate(table.slots) if slot.combos}
    bands = [weight_bands(combos, bits) for combos in ranged.values()]
    if math.prod(map(len, bands)) > _MOST_BANDS:
        raise InvalidInputError(
            f"no deal of these ranges has a weight above {2.0**-_SAFE_BITS:.0e}, and their "
            "weights span too many orders of magnitude to look for lighter ones"
        )
    for choice in sorted(product(*bands), key=lambda choice: -sum(lost for _, lost in choice)):
        part = table
        for index, (combos, _) in zip(ranged, choice, strict=True):
            part = part.replacing(index, part.slots[index]._replace(combos=combos))
        yield part, sum(lost for _, lost in choice)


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

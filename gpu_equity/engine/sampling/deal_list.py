"""Every deal of a table's ranges, where there are few enough to list.

Short ranges with very uneven weights are the hardest case for particles: no move is accepted, and
a few deals hold most of the weight. From a list, each trial is an independent exact draw.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.engine.deal.feasibility import refuse_by_counting
from gpu_equity.engine.deal.table import NO_RANGE, Combos, Table, no_deal
from gpu_equity.kernels.layout import alias_table, resident
from gpu_equity.kernels.specs.table import Range
from gpu_equity_client.blocks import CHUNK, chunks

_MOST_PAIRS = 1 << 25  # of a partial deal and a combo, over all stages
_MOST_DEALS = 1 << 19
_PROBES = 64


class DealList(NamedTuple):
    """The deals, as ranges that are drawn together."""

    ranges: list[Range]
    """For each slot."""
    acceptance: float
    """How often the table's own ranges fit when drawn independently. It may round to 0."""


def list_deals(table: Table) -> DealList | None:
    """The deals of a narrowed table, or ``None`` if there are too many.

    Raises:
        ImpossibleDealError: There is none.
    """
    ranged = [(index, slot.combos) for index, slot in enumerate(table.slots) if slot.combos]
    ranged.sort(key=lambda pair: pair[1].count)
    ranges = [combos for _, combos in ranged]
    if not _looks_small(ranges) or (picks := _extend_all(ranges)) is None:
        return None
    count = picks.shape[1]
    if not count:
        refuse_by_counting(table)  # whose message says more
        raise no_deal()

    # Exponents are kept apart, because a product of weights may be too small for a float.
    fractions, exponents = np.ones(count), np.zeros(count, np.int64)
    for combos, picked in zip(ranges, picks, strict=True):
        fraction, exponent = np.frexp(combos.every_weight / combos.total)
        fractions, exponents = fractions * fraction[picked], exponents + exponent[picked]
    largest = int(exponents.max())
    weights = np.ldexp(fractions, np.maximum(exponents - largest, -2000))

    listed = [NO_RANGE] * len(table.slots)
    first = min(index for index, _ in ranged)
    for (index, combos), picked in zip(ranged, picks, strict=True):
        listed[index] = Range(resident(combos.for_kernels[picked]), count=count, joined=1)
    listed[first] = listed[first]._replace(
        aliases=resident(alias_table(weights)), weights=weights, uneven=2**32 % count, joined=0
    )
    return DealList(listed, math.ldexp(float(np.cumsum(weights)[-1]), largest))


def _looks_small(ranges: list[Combos]) -> bool:
    """Follows a few partial deals, so that a table with many deals is rejected quickly."""
    used, deals, pairs = np.zeros(1, np.uint64), 1.0, 0.0
    for combos in ranges:
        pairs += deals * combos.count
        if pairs > _MOST_PAIRS or combos.count > CHUNK:
            return False
        extended = (used[:, None] | combos.masks)[used[:, None] & combos.masks == 0]
        if not len(extended):
            return True
        deals *= len(extended) / len(used)
        used = extended[:: -(-len(extended) // _PROBES)]
    return deals <= _MOST_DEALS


def _extend_all(ranges: list[Combos]) -> NDArray[np.uint16] | None:
    """[ranges, deals]: the place of each range's combo."""
    used: Masks = np.zeros(1, np.uint64)
    picks, pairs = np.zeros((0, 1), np.uint16), 0
    for combos in ranges:
        pairs += len(used) * combos.count
        if pairs > 2 * _MOST_PAIRS:
            return None
        found, total = [np.zeros(0, np.intp)], 0
        for rows in chunks(len(used), 4 * CHUNK // combos.count):
            fits = np.flatnonzero(used[rows, None] & combos.masks == 0)
            found.append(rows.start * combos.count + fits)
            if (total := total + len(fits)) > 2 * _MOST_DEALS:
                return None
        parents, chosen = np.divmod(np.concatenate(found), combos.count)
        used = used[parents] | combos.masks[chosen]
        picks = np.vstack([picks[:, parents], chosen.astype(np.uint16)])
    return picks

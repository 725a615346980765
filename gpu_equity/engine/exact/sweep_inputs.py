"""The arrays that a sweep reads, made in chunks: a range holds up to 20 million combos."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, subsets
from gpu_equity.control import checkpoint
from gpu_equity.engine.deal.suits import Exchange, collapse, exchanged, symmetries
from gpu_equity.engine.deal.table import Combos, Table
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.layout import resident, suit_major_masks
from gpu_equity.kernels.specs import U32, U64
from gpu_equity.kernels.specs.sweep import NO_SAME_COMBO

CHUNK = 1 << 17


def chunks(count: int) -> Iterator[slice]:
    """Slices that cover ``count`` items, with a checkpoint before each."""
    for first in range(0, count, CHUNK):
        checkpoint()
        yield slice(first, min(first + CHUNK, count))


def hands_of(table: Table, seat: int) -> Combos:
    """``Table.whole``, in chunks."""
    slot, count = table.slots[seat], table.choices(seat)
    if count <= CHUNK or (slot.combos and not slot.known):
        return table.whole(seat)
    masks, cards = np.empty(count, np.uint64), table.free_cards()
    if slot.combos:
        blocks = [(slot.combos.masks, slot.known, 0)]
    else:  # the hands with one highest card follow each other
        lower, rest = subsets(cards, slot.needs - 1), slot.needs - 1
        blocks = [
            (lower[: comb(place, rest)], slot.known | 1 << card, comb(place, slot.needs))
            for place, card in enumerate(cards)
        ]
    for source, added, first in blocks:
        for part in chunks(len(source)):
            masks[first:][part] = source[part] | np.uint64(added)
    return Combos(masks)


def kernel_masks(masks: Masks) -> Masks:
    """The masks, suit-major and resident."""
    converted = np.empty_like(masks)
    for part in chunks(len(masks)):
        converted[part] = suit_major_masks(masks[part])
    return resident(converted)


def whole_weights(weights: Floats, room: float) -> tuple[U64, Floats]:
    """Weights as integers whose sum, along the last axis, fits ``room``; and their unit.

    The unit is a power of two, so most weights lose nothing. No weight is rounded to 0.
    """
    count, whole = weights.shape[-1], np.empty(weights.shape, np.uint64)
    peaks = [weights[..., part].max(axis=-1, keepdims=True) for part in chunks(count)]
    exponent = np.frexp(np.max(peaks, axis=0))[1]
    total = np.ones(exponent.shape)
    for part in chunks(count):
        total += np.cumsum(np.ldexp(weights[..., part], -exponent), axis=-1)[..., -1:]
    shift = np.frexp(room / total)[1] - 1 - exponent
    for part in chunks(count):
        some = weights[..., part]
        whole[..., part] = np.maximum(np.rint(np.ldexp(some, shift)), some > 0)
    return whole, np.ldexp(1.0, -shift)


def same_combos(masks: Masks, among: Masks) -> U32:
    """Each mask's place among ascending masks, or ``NO_SAME_COMBO``."""
    places = np.empty(len(masks), np.uint32)
    for part in chunks(len(masks)):
        place = np.minimum(np.searchsorted(among, masks[part]), len(among) - 1)
        places[part] = np.where(among[place] == masks[part], place, NO_SAME_COMBO)
    return places


def table_symmetries(table: Table, ranges: Sequence[Combos]) -> list[Exchange]:
    """Exchanges of suits that change neither the table's known cards nor these ranges."""
    short = [combos for combos in ranges if combos.count <= CHUNK]
    group = symmetries([table.board.known, table.dead], short)
    long = [combos for combos in ranges if combos.count > CHUNK]
    if not long:
        return group
    # A long range is expensive to compare, so only swaps of two suits are tried on it.
    classes = list(range(4))
    for one, other in combinations(range(4), 2):
        swap = tuple({one: other, other: one}.get(suit, suit) for suit in range(4))
        untried = classes[one] == one and classes[other] == other
        if untried and swap in group and all(_keeps(combos, swap) for combos in long):
            classes[other] = one
    return [each for each in group if [classes[suit] for suit in each] == classes]


def distinct_runouts(runouts: Masks, group: Sequence[Exchange]) -> tuple[Masks, NDArray[np.uint32]]:
    """``collapse``, in chunks."""
    parts = [collapse(runouts[part], group) for part in chunks(len(runouts))]
    leaders, copies = zip(*parts, strict=True)
    return np.concatenate(leaders), np.concatenate(copies)


def _keeps(combos: Combos, exchange: Exchange) -> bool:
    for part in chunks(combos.count):
        image = exchanged(combos.masks[part], exchange)
        order = np.argsort(image)  # a search for ascending keys stays in the cache
        places = same_combos(image[order], combos.masks)
        if (places == NO_SAME_COMBO).any():
            return False
        weights = combos.weights
        if weights is not None and not np.array_equal(weights[places], weights[part][order]):
            return False
    return True

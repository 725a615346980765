"""The layouts of a grouping, and where each one's indices begin.

docs/indexing.md defines shapes, suit numbers, layouts and groups. Here a shape is one integer: its
counts in mixed radix, with the first round most significant, so shapes compare as their tuples do.
"""

from __future__ import annotations

from itertools import accumulate, groupby, product
from math import comb, prod
from typing import NamedTuple

import numpy as np

from gpu_equity_client.errors import LimitError

SUITS = 4
RENAMINGS = 24
MAX_LAYOUTS = 50_000
_MAX_SIZE = 2**64 - 1


class Slot(NamedTuple):
    """One suit of a layout. Suits are in descending order of shape, and then of number."""

    shape: int
    place: int
    """From the size of its group for the group's first suit, down to 1 for its last."""
    base: int
    """The group's base in its first suit, and 1 in the others."""
    weight: int
    """The product of the bases of the earlier groups."""


class Layouts:
    """The layouts of one grouping and deck, in the index's order."""

    def __init__(self, rounds: tuple[int, ...], ranks: int) -> None:
        self.rounds, self.ranks = rounds, ranks
        self._require_size(prod(_ways(rounds, SUITS * ranks)) // RENAMINGS)
        self.counts = list(product(*(range(cards + 1) for cards in rounds)))
        """For each shape, its cards in each round."""
        self.ways = [_ways(counts, ranks) for counts in self.counts]
        """For each shape, the base of each round's digit."""
        self.strides = [prod(n + 1 for n in rounds[at + 1 :]) for at in range(len(rounds))]
        """What one card of each round adds to a shape."""
        self.suit_sizes = list(map(prod, self.ways))
        """For each shape, how many suit numbers it has."""
        self.slots = list(map(self._slots, self._listed()))
        sizes = (prod(slot.base for slot in slots) for slots in self.slots)
        *self.starts, self.size = accumulate(sizes, initial=0)
        self._require_size(self.size)

    def _require_size(self, size: int) -> None:
        if size > _MAX_SIZE:
            raise LimitError(
                f"the grouping {list(self.rounds)} has about {size:.1e} classes, "
                "which 64-bit indices cannot number",
                limit="size",
            )

    def _listed(self) -> list[list[int]]:
        """Extend the layouts by one round at a time, in every way that the ranks allow."""
        held = np.array(list(map(sum, self.counts)))
        layouts = np.zeros((1, SUITS), np.int64)
        code = len(self.counts) ** np.arange(SUITS - 1, -1, -1, dtype=np.int64)
        for cards, stride in zip(self.rounds, self.strides, strict=True):
            splits = [
                (*some, cards - sum(some))
                for some in product(range(min(cards, self.ranks) + 1), repeat=SUITS - 1)
                if sum(some) <= cards
            ]
            # No more than RENAMINGS of these give the same layout, so many of them need no listing.
            if too_many := len(layouts) * len(splits) > RENAMINGS * MAX_LAYOUTS:
                break
            grown = (layouts[:, None] + np.array(splits) * stride).reshape(-1, SUITS)
            grown = -np.sort(-grown[(held[grown] <= self.ranks).all(axis=1)])
            layouts = grown[np.unique(grown @ code, return_index=True)[1]]
            if too_many := len(layouts) > MAX_LAYOUTS:
                break
        if too_many:
            raise LimitError(
                f"the grouping {list(self.rounds)} can spread its cards over the suits in too many "
                f"ways: the limit is {MAX_LAYOUTS:,} layouts; join some of its rounds",
                limit="layouts",
            )
        return layouts.tolist()

    def _slots(self, shapes: list[int]) -> list[Slot]:
        slots, weight = [], 1
        for shape, group in groupby(shapes):
            suits = len(list(group))
            base = multisets(self.suit_sizes[shape], suits)
            slots.append(Slot(shape, suits, base, weight))
            slots += [Slot(shape, place, 1, weight) for place in range(suits - 1, 0, -1)]
            weight *= base
        return slots


def multisets(values: int, size: int) -> int:
    """How many multisets of this size there are over ``values`` values."""
    return comb(values + size - 1, size)


def _ways(counts: tuple[int, ...], cards: int) -> list[int]:
    """The ways to deal each round from what the earlier ones have left of ``cards``."""
    dealt = accumulate(counts, initial=0)
    return [comb(max(cards - before, 0), n) for before, n in zip(dealt, counts, strict=False)]

"""An expanded range, as the engine takes it."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from math import comb

from gpu_equity.cards import Masks, cards_in, subsets
from gpu_equity.memory import Footprint, make_room
from gpu_equity.ranges.tree import Weights
from gpu_equity_client.results import ClauseShare, EquityWarning

_MAX_KEPT_MASKS = 1326


class Range:
    """The combos of a range and their weights, without board and dead cards.

    A range never changes, its arrays are read-only, and it is hashed by identity, so derived
    data can be attached to it with a ``WeakKeyDictionary``.

    Attributes:
        size: Cards per combo.
        count: The number of combos.
        weights: [count], the largest being 1 and none 0; ``None`` when all are equal.
        everything: Whether this is every remaining combo, at equal weight.
        syntax: The dialect that read the range, or ``"arrays"``.
        reading: How the text was read, in words.
        clauses: What passed each street clause.
        footprint: Counts its arrays, and those that are attached to it.
    """

    __slots__ = (
        "__weakref__",
        "_deck",
        "_masks",
        "_weak_masks",
        "clauses",
        "count",
        "everything",
        "footprint",
        "reading",
        "size",
        "syntax",
        "warnings",
        "weights",
    )

    def __init__(
        self,
        size: int,
        deck: int,
        masks: Masks | None,
        weights: Weights | None,
        syntax: str,
        warnings: Sequence[EquityWarning] = (),
        reading: str = "",
        clauses: Sequence[ClauseShare] = (),
    ) -> None:
        """``deck`` is the mask of the remaining cards; ``masks=None`` means all their combos."""
        possible = comb(deck.bit_count(), size)
        self.size = size
        self.count = possible if masks is None else len(masks)
        self.weights = weights
        self.everything = self.count == possible and weights is None
        self.syntax = syntax
        self.warnings = tuple(warnings)
        self.reading = reading
        self.clauses = tuple(clauses)
        self._deck = deck
        self._masks = None if self.everything and possible > _MAX_KEPT_MASKS else masks
        self.footprint = Footprint(self._masks, weights)
        self._weak_masks: weakref.ref[Masks] | None = None
        for array in (masks, weights):
            if array is not None:
                array.setflags(write=False)

    @property
    def masks(self) -> Masks:
        """[count], ascending: bit ``4 * rank + suit`` stands for a card."""
        if self._masks is not None:
            return self._masks
        masks = self._weak_masks() if self._weak_masks else None
        if masks is None:
            make_room(10 * self.count)
            masks = subsets(cards_in(self._deck), self.size)
            masks.setflags(write=False)
            self.footprint.add(masks)
            # Held weakly: all of PLO6 is 163 MB, and is quick to rebuild.
            if self.count <= _MAX_KEPT_MASKS:
                self._masks = masks
            else:
                self._weak_masks = weakref.ref(masks)
        return masks

    def described(self, reading: str, warnings: Sequence[EquityWarning]) -> Range:
        """The same combos, with another reading and other warnings."""
        combos = self.size, self._deck, self._masks, self.weights
        return Range(*combos, self.syntax, warnings, reading, self.clauses)

    @property
    def nbytes(self) -> int:
        """The memory of the arrays that this range keeps alive."""
        return self.footprint.nbytes

    def __repr__(self) -> str:
        return f"<Range of {self.count:,} combos of {self.size} cards, read as {self.syntax}>"

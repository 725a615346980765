"""The index of many deals, and its inverse, in NumPy.

Rows run along the last axis of every working array, so that each operation is one contiguous loop.
"""

from __future__ import annotations

from itertools import accumulate, pairwise
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.indexing.layouts import SUITS, Layouts
from gpu_equity_client.indexing.ranks import ALL_RANKS, RANKS, rank_tables

Cards: TypeAlias = NDArray[np.uint8]
Indices: TypeAlias = NDArray[np.uint64]
Integers: TypeAlias = NDArray[np.int64]

BLOCK_ROWS = 4096
"""Rows per call: few enough that the working arrays stay in the processor's cache."""

_NUMBER_BITS = 40  # a suit's key has its shape above its number, which is less than 13!
_NOT_A_CARD = 1 << SUITS * RANKS
_SUIT_SHIFTS = np.arange(SUITS, dtype=np.int64)[:, None] * RANKS
_SORTING_NETWORK = (0, 1), (2, 3), (0, 2), (1, 3), (1, 2)


class Terms:
    """What a suit adds to its group's digit: ``multisets(number, place)``, for places above 1."""

    def __init__(self, layouts: Layouts) -> None:
        shared = {slot.shape for slots in layouts.slots for slot in slots if slot.place > 1}
        numbers = np.arange(max((layouts.suit_sizes[x] for x in shared), default=1), dtype="u8")
        self.by_place: dict[int, Indices] = {1: numbers}
        for place in range(2, SUITS + 1):
            shapes = {x.shape for slots in layouts.slots for x in slots if x.place >= place}
            count = max((layouts.suit_sizes[shape] for shape in shapes), default=1)
            self.by_place[place] = np.cumsum(self.by_place[place - 1][:count], dtype=np.uint64)
        del self.by_place[1]
        excesses = [terms - numbers[: len(terms)] for terms in self.by_place.values()]
        self.excess = np.concatenate([*excesses, np.zeros(1, np.uint64)])
        """Each term less its number. It ends with the 0 that a clipped look-up gives place 1."""
        *firsts, last = accumulate(map(len, excesses), initial=0)
        self.first = np.array([last, last, *firsts], np.int64)
        """Where each place begins in ``excess``."""


class Batch:
    """Converts blocks of deals."""

    def __init__(self, layouts: Layouts) -> None:
        self._tables, self._terms = rank_tables(), Terms(layouts)
        self._lowest, self._shape_count = SUITS * (RANKS - layouts.ranks), len(layouts.counts)
        self._spans = list(pairwise(accumulate(layouts.rounds, initial=0)))
        deck = np.arange(SUITS * layouts.ranks, dtype=np.int64)
        self._bits = np.full(256, _NOT_A_CARD, np.int64)
        self._bits[self._lowest + deck] = 1 << deck % SUITS * RANKS + deck // SUITS

        # By round, and then by set of ranks or by shape.
        rounds = range(len(layouts.rounds))
        self._shape_steps = [self._tables.counts * stride for stride in layouts.strides]
        self._round_weights = np.array(
            [[prod(x[:at]) for x in layouts.ways] for at in rounds], "i8"
        )
        self._round_bases = np.array(layouts.ways, np.int64).T.copy()

        # By suit, and then by layout.
        shapes, places, self._bases, self._weights = np.array(layouts.slots, np.uint64).T.copy()
        self._shapes, self._places = shapes.astype(np.int64), places.astype(np.uint8)
        self._first_terms = self._terms.first[self._places]
        self._codes = self._code(self._shapes)
        self._starts = np.array(layouts.starts, np.uint64)

        # By card, and then by layout: its suit, and the entry of `members` for a digit of 0.
        counts = np.array(layouts.counts, np.int64)[self._shapes]
        suits, entries, columns = [], [], np.arange(len(self._starts))
        for at, cards in enumerate(layouts.rounds):
            ends = np.cumsum(counts[..., at], axis=0)
            for card in range(cards):
                suits.append(suit := (ends <= card).sum(axis=0))
                count = counts[suit, columns, at]
                within = card - (ends[suit, columns] - count)
                entries.append(self._tables.first_of_size[count] * RANKS + within)
        self._card_suits = np.array(suits, np.uint8).reshape(-1, len(columns))
        self._card_entries = np.array(entries, np.int64).reshape(-1, len(columns))

    def _code(self, shapes: Any) -> Any:
        """A number that sorts as layouts do. The last shape follows from the other three."""
        return (shapes[0] * self._shape_count + shapes[1]) * self._shape_count + shapes[2]

    def masks(self, cards: Cards) -> tuple[list[Integers], Integers]:
        """Each round's cards as a mask, and a number that is not 0 for rows that are no deal."""
        bits = self._bits.take(cards.T)
        seen, faults = np.full(len(cards), _NOT_A_CARD, np.int64), np.zeros(len(cards), np.int64)
        masks = []
        for first, end in self._spans:
            before = seen
            for bit in bits[first:end]:
                faults |= seen & bit
                seen = seen | bit
            masks.append(seen ^ before)
        return masks, faults

    def index(self, masks: list[Integers]) -> Indices:
        """The indices of deals, given the masks of their rounds."""
        keys = list(self._suit_keys(masks))
        for a, b in _SORTING_NETWORK:
            keys[a], keys[b] = np.maximum(keys[a], keys[b]), np.minimum(keys[a], keys[b])
        layout = self._codes.searchsorted(self._code([key >> _NUMBER_BITS for key in keys[:3]]))
        indices: Indices = self._starts.take(layout)
        for suit, key in enumerate(keys):
            key &= (1 << _NUMBER_BITS) - 1
            term = key.view(np.uint64)
            if suit < SUITS - 1:  # the last suit's place is always 1
                term += self._terms.excess.take(
                    self._first_terms[suit].take(layout) + key, mode="clip"
                )
            term *= self._weights[suit].take(layout)
            indices += term
        return indices

    def _suit_keys(self, masks: list[Integers]) -> Integers:
        ternary, digits = self._tables.ternary, self._tables.digits
        ranks = masks[0] >> _SUIT_SHIFTS & ALL_RANKS
        state, shapes = ternary.take(ranks), self._shape_steps[0].take(ranks)
        new, numbers = state, digits.take(state).astype(np.int64)
        for at in range(1, len(masks)):
            state += new  # the last round's ranks are now used
            ranks = masks[at] >> _SUIT_SHIFTS & ALL_RANKS
            new = ternary.take(ranks)
            state += new
            numbers += self._round_weights[at].take(shapes) * digits.take(state)
            shapes += self._shape_steps[at].take(ranks)
        shapes <<= _NUMBER_BITS
        numbers |= shapes
        return numbers

    def _suit_numbers(self, indices: Indices) -> tuple[NDArray[np.intp], Integers]:
        """Each class's layout, and its suits' numbers [4, rows]."""
        layout = self._starts.searchsorted(indices, side="right") - 1
        rest = indices - self._starts.take(layout)
        numbers = np.zeros((SUITS, len(indices)), np.uint64)
        for suit in range(SUITS - 1):
            rest, digit = np.divmod(rest, self._bases[suit].take(layout))
            numbers[suit] += digit
            places = self._places[suit].take(layout)
            for place in range(2, int(places.max()) + 1):  # a group passes on the rest of its digit
                rows, terms = np.flatnonzero(places == place), self._terms.by_place[place]
                digit = numbers[suit].take(rows)
                numbers[suit][rows] = number = terms.searchsorted(digit, side="right") - 1
                numbers[suit + 1][rows] = digit - terms.take(number)
        numbers[-1] += rest
        return layout, numbers.view(np.int64)

    def ties(self, indices: Indices) -> NDArray[np.bool_]:
        """[3, rows]: whether each suit of a class holds the same ranks as the next."""
        layout, numbers = self._suit_numbers(indices)
        grouped = self._places[:-1].take(layout, axis=1) > 1
        return grouped & (numbers[:-1] == numbers[1:])  # type: ignore[no-any-return]

    def unindex(self, indices: Indices) -> Cards:
        """One deal of each class."""
        layout, numbers = self._suit_numbers(indices)
        suits = self._card_suits.take(layout, axis=1)
        entries = self._card_entries.take(layout, axis=1)
        own_suit = suits.astype(np.int64) * len(indices) + np.arange(len(indices))
        shapes = self._shapes.take(layout, axis=1)
        for at, (first, end) in enumerate(self._spans):
            digits = numbers
            if at < len(self._spans) - 1:
                numbers, digits = np.divmod(numbers, self._round_bases[at].take(shapes))
            entries[first:end] += digits.take(own_suit[first:end]) * RANKS
        ranks = self._tables.members.take(entries)

        # A rank counts only what earlier rounds left. Put their cards back, the latest round first.
        for first, end in reversed(self._spans[:-1]):
            for card in range(first, end):
                raised = (suits[end:] == suits[card]) & (ranks[end:] >= ranks[card])
                ranks[end:] += raised.view(np.uint8)
        cards: Cards = ranks * SUITS + suits + self._lowest
        for first, end in self._spans:
            _sort_descending(cards[first:end])
        return cards.T


def _sort_descending(cards: Cards) -> None:
    """Sort each column by odd-even transposition, which is quicker than ``np.sort`` on few rows."""
    for step in range(len(cards)):
        upper, lower = cards[step % 2 : -1 : 2], cards[step % 2 + 1 :: 2]
        upper[:], lower[:] = np.maximum(upper, lower), np.minimum(upper, lower)

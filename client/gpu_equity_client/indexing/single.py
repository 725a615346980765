"""The index of one deal, and its inverse, in plain Python, which has less overhead than NumPy."""

from __future__ import annotations

from bisect import bisect_right
from functools import cache
from itertools import accumulate, pairwise
from math import comb, prod

from gpu_equity_client.indexing.layouts import SUITS, Layouts, multisets
from gpu_equity_client.indexing.ranks import ALL_RANKS, RANKS, rank_tables

_SUIT_SHIFTS = range(0, SUITS * RANKS, RANKS)


@cache
def _rank_lists() -> tuple[list[int], list[int], memoryview]:
    tables = rank_tables()
    return tables.counts.tolist(), tables.ternary.tolist(), tables.digits.data


class Single:
    """Converts one deal at a time."""

    def __init__(self, layouts: Layouts) -> None:
        self._layouts, self._cards = layouts, sum(layouts.rounds)
        self._lowest = SUITS * (RANKS - layouts.ranks)
        self._bits = [0] * 256
        for card in range(SUITS * layouts.ranks):
            self._bits[self._lowest + card] = 1 << card % SUITS * RANKS + card // SUITS
        bounds = pairwise(accumulate(layouts.rounds, initial=0))
        self._rounds = [
            (slice(*span), stride, [prod(ways[:at]) for ways in layouts.ways])
            for at, (span, stride) in enumerate(zip(bounds, layouts.strides, strict=True))
        ]
        self._by_shapes = {
            (slots[0].shape, slots[1].shape, slots[2].shape): (start, slots)
            for start, slots in zip(layouts.starts, layouts.slots, strict=True)
        }

    def index(self, cards: bytes) -> int | None:
        """The index, or ``None`` unless these are the right number of distinct cards."""
        counts, ternary, digits = _rank_lists()
        bits, seen, rounds = self._bits, 0, []
        for span, stride, weights in self._rounds:
            mask = 0
            for card in cards[span]:
                mask |= bits[card]
            seen |= mask
            rounds.append((mask, stride, weights))
        if not len(cards) == seen.bit_count() == self._cards:
            return None

        suits = []
        for shift in _SUIT_SHIFTS:
            shape = number = used = 0
            for mask, stride, weights in rounds:
                if ranks := mask >> shift & ALL_RANKS:
                    new = ternary[ranks]
                    number += digits[used + new] * weights[shape]
                    shape += counts[ranks] * stride
                    used += 2 * new
            suits.append((shape, number))
        suits.sort(reverse=True)

        index, slots = self._by_shapes[suits[0][0], suits[1][0], suits[2][0]]
        for at, (_, number) in enumerate(suits):
            if number:
                _, place, _, weight = slots[at]
                index += weight * comb(number + place - 1, place)
        return index

    def suits(self, index: int) -> list[tuple[int, int]]:
        """The shape and the number of each suit of a class."""
        layouts = self._layouts
        layout = bisect_right(layouts.starts, index) - 1
        rest, digit, suits = index - layouts.starts[layout], 0, []
        for shape, place, base, _ in layouts.slots[layout]:
            if base > 1:
                rest, digit = divmod(rest, base)
            number = digit if place == 1 else _largest_number(digit, place)
            digit -= multisets(number, place)
            suits.append((shape, number))
        return suits

    def unindex(self, index: int) -> list[int]:
        """One deal of a class."""
        layouts, tables = self._layouts, rank_tables()
        members, first_of_size = tables.members.ravel().data, tables.first_of_size.data
        rounds: list[list[int]] = [[] for _ in layouts.rounds]
        for suit, (shape, number) in enumerate(self.suits(index)):
            unused = list(range(self._lowest + suit, SUITS * RANKS, SUITS))
            for at, count in enumerate(layouts.counts[shape]):
                if count:
                    number, digit = divmod(number, layouts.ways[shape][at])
                    row = (first_of_size[count] + digit) * RANKS
                    rounds[at] += map(unused.pop, members[row : row + count][::-1])
        return [card for cards in rounds for card in sorted(cards, reverse=True)]


def _largest_number(digit: int, place: int) -> int:
    """The largest x for which ``multisets(x, place)`` is at most ``digit``."""
    # multisets(x, place) is at least x ** place / place!, so this root is an upper bound.
    number = int((digit * (1, 1, 2, 6, 24)[place]) ** (1 / place)) + 1
    while multisets(number, place) > digit:
        number -= 1
    return number

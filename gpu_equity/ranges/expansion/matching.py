"""The hands that fit a pattern or a shape.

Once each slot of a pattern is given a position in the sorted hand, the pattern is a condition on
the row and a separate one on the column: a rectangle of the grid. So a pattern is a union of at
most 720 rectangles, however many values its variables could take. Rows and columns are held as
Python integers, whose bit operations cost far less than a NumPy call.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from gpu_equity.control import checkpoint
from gpu_equity.ranges.bounds import Budget
from gpu_equity.ranges.grid import Flags, Grid, HandSet, Indices, pack
from gpu_equity.ranges.tree import Link, Pattern

_STEP_WORK = 1500
_RECTANGLE_WORK = 20_000


class _Axis:
    """The rows, or the columns, that meet a condition, as the bits of an integer."""

    def __init__(self, values: Indices) -> None:
        self.all = (1 << len(values)) - 1
        self._values = values
        self.having = lru_cache(1024)(self._having)
        same = [[_integer(one == other) for other in values.T] for one in values.T]
        self.linked = {True: same, False: [[self.all ^ bits for bits in row] for row in same]}
        """[whether the values are the same][position][position]"""

    def _having(self, allowed: int) -> list[int]:
        """By position: where the value is in the bit set ``allowed``."""
        return [_integer(allowed >> values & 1 == 1) for values in self._values.T]


def _integer(flags: Flags) -> int:
    return int.from_bytes(pack(flags).tobytes(), "little")


def _bytes(bits: int, count: int) -> HandSet:
    return np.frombuffer(bits.to_bytes(count, "little"), np.uint8)


@cache
def _axes(grid: Grid) -> tuple[_Axis, _Axis]:
    return _Axis(grid.ranks), _Axis(grid.suits)


def add_matches(grid: Grid, patterns: Sequence[Pattern], hands: HandSet, budget: Budget) -> HandSet:
    """Add to ``hands``, in place, those that fit any of ``patterns``."""
    rows_by_columns: defaultdict[int, int] = defaultdict(int)
    for pattern in budget.each(patterns):
        steps = _place(grid, pattern, rows_by_columns)
        budget.spend(_RECTANGLE_WORK + steps * (_STEP_WORK + grid.shape[0] // 8))
    columns_by_rows: defaultdict[int, int] = defaultdict(int)
    for columns, rows in rows_by_columns.items():
        columns_by_rows[rows] |= columns
    height, width = grid.shape
    budget.spend(sum(_RECTANGLE_WORK + rows.bit_count() * width // 2 for rows in columns_by_rows))
    for rows, columns in columns_by_rows.items():
        checkpoint()
        flags = np.unpackbits(_bytes(rows, (height + 7) // 8), bitorder="little")
        hands[np.flatnonzero(flags.view(np.bool_))] |= _bytes(columns, width)
    return hands


def _place(grid: Grid, pattern: Pattern, rectangles: defaultdict[int, int]) -> int:
    """Add the rectangle of every placement of the slots, and return the steps that it took."""
    by_rank, by_suit = _axes(grid)
    # Partial placements: the positions taken so far, and the rows and columns still possible.
    placements: list[tuple[tuple[int, ...], int, int]] = [((), by_rank.all, by_suit.all)]
    steps = 0
    for index, (ranks, suits) in enumerate(pattern.slots):
        rows_at, columns_at = by_rank.having(ranks), by_suit.having(suits)
        rank_links = [link for link in pattern.rank_links if link.second == index]
        suit_links = [link for link in pattern.suit_links if link.second == index]
        same_as_previous = index > 0 and _interchangeable(pattern, index)
        longer = []
        for taken, rows_before, columns_before in placements:
            for position in range(taken[-1] + 1 if same_as_previous else 0, grid.size):
                if position in taken or not (rows := rows_before & rows_at[position]):
                    continue
                columns = columns_before & columns_at[position]
                for first, _, same in rank_links:
                    rows &= by_rank.linked[same][taken[first]][position]
                for first, _, same in suit_links:
                    columns &= by_suit.linked[same][taken[first]][position]
                if rows and columns:
                    longer.append(((*taken, position), rows, columns))
        steps += len(placements) + len(longer)
        placements = longer
    for _, rows, columns in placements:
        rectangles[columns] |= rows
    return steps


def _interchangeable(pattern: Pattern, index: int) -> bool:
    """Whether swapping a slot with the one before changes nothing, so one order of them will do."""
    if pattern.slots[index] != pattern.slots[index - 1]:
        return False
    swap = {index: index - 1, index - 1: index}

    def swapped(link: Link) -> Link:
        first, second = sorted(
            (swap.get(link.first, link.first), swap.get(link.second, link.second))
        )
        return Link(first, second, link.same)

    return all(
        set(map(swapped, links)) == set(links) for links in (pattern.rank_links, pattern.suit_links)
    )


# Each takes how many cards are in the largest group of one rank, or one suit, and in the next.
_RANK_SHAPES: dict[str, Callable[[Indices, Indices], Flags]] = {
    "np": lambda first, second: first == 1,
    "op": lambda first, second: (first == 2) & (second < 2),
    "tp": lambda first, second: (first == 2) & (second == 2),
    "tr": lambda first, second: first == 3,
    "qd": lambda first, second: first == 4,
}
_SUIT_SHAPES: dict[str, Callable[[Indices, Indices], Flags]] = {
    "rb": lambda first, second: first == 1,
    "ss": lambda first, second: (first == 2) & (second < 2),
    "ds": lambda first, second: second >= 2,
    "ts": lambda first, second: first == 3,
    "qs": lambda first, second: first >= 4,
}


def of_shape(grid: Grid, name: str) -> HandSet:
    """The hands with a named pattern of pairs or of suits."""
    if name in _RANK_SHAPES:
        return grid.of_rows(_RANK_SHAPES[name](*_largest_groups(grid, True)))
    return grid.of_columns(_SUIT_SHAPES[name](*_largest_groups(grid, False)))


@cache
def _largest_groups(grid: Grid, of_ranks: bool) -> tuple[Indices, Indices]:
    values = grid.ranks if of_ranks else grid.suits
    sizes = np.sort((values[:, :, None] == np.arange(13)).sum(axis=1), axis=1)
    return sizes[:, -1].copy(), sizes[:, -2].copy()

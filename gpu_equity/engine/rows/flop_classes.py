"""The flops of a table, in classes whose members differ only in suits that do not matter."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_of, subsets
from gpu_equity.engine.deal.hand_classes import least_images
from gpu_equity.engine.deal.suits import EXCHANGES, Exchange, exchanged
from gpu_equity.engine.deal.table import Combos, Slot, Table, no_deal
from gpu_equity.engine.exact.sweep_inputs import table_symmetries
from gpu_equity.engine.totals import Floats
from gpu_equity_client.errors import InvalidInputError

FLOPS_OF_A_BOARD = comb(5, 3)

_MOST_COMPARED = 1 << 21
"""Looking for symmetry in more combos than this takes longer than sampling every flop."""
_RANKS = np.array([[comb(card, size) for card in range(52)] for size in (1, 2, 3)], np.int32)
"""A flop's place among all flops is the sum of these over its three ascending cards."""


@dataclass
class FlopFigures:
    """A row per class. ``mass`` is the weight of the deals that leave one of its flops free."""

    mass: Floats
    mass_stderr: Floats
    equity: Floats
    stderr: Floats

    @classmethod
    def zeros(cls, classes: int, seats: int) -> FlopFigures:
        """Figures that say that no flop can come."""
        return cls(*np.zeros((2, classes)), *np.zeros((2, classes, seats)))


class FlopClasses:
    """The flops that a narrowed table's board allows: those with its cards, or those of its range.

    Attributes:
        table: The table with only the board's known cards.
        flops, weights, classes: Each flop, its weight in a range of boards, and its class.
        leaders, sizes: One flop of each class, and how many it stands for.
    """

    def __init__(self, table: Table) -> None:
        board = table.board
        if board.needs < 2:
            raise InvalidInputError(
                "equity by flop needs a board of 0 to 3 cards, or a range of flops"
            )
        self.table = with_board(table, board.known)
        listed = board.combos or Combos(np.zeros(1, np.uint64))
        rest = subsets(table.free_cards(), board.needs - 2)
        assert len(rest) == 1 or not board.combos
        self.flops = (listed.masks[:, None] | rest | np.uint64(board.known)).ravel()
        self.weights = np.repeat(listed.every_weight, len(rest))
        if not len(self.flops):
            raise no_deal()
        self.group = _symmetries(table) if len(self.flops) > 1 else EXCHANGES[:1]
        self.leaders, self.classes, self.sizes = np.unique(
            least_images(self.flops, self.group), return_inverse=True, return_counts=True
        )
        self._class_at = np.full(comb(52, 3), len(self.leaders))
        self._class_at[_RANKS[np.arange(3), cards_of(self.flops, 3)].sum(axis=1)] = self.classes

    def classes_in(self, boards: Masks) -> NDArray[np.intp]:
        """[n, 10]: the class of each flop within each whole board; past the last if it has none."""
        low, middle, high = _RANKS[:, cards_of(boards, 5).T]
        places = [low[a] + middle[b] + high[c] for a, b, c in combinations(range(5), 3)]
        return np.asarray(self._class_at[np.stack(places, axis=1)])


def with_board(table: Table, cards: int) -> Table:
    """The table with these cards as its board. It is not narrowed."""
    return table.replacing(table.seats, Slot(cards, None, 5 - cards.bit_count()))


def _symmetries(table: Table) -> list[Exchange]:
    ranges = list(dict.fromkeys(table.ranges))
    known = [slot.known for slot in table.slots]
    group = [each for each in EXCHANGES if [exchanged(cards, each) for cards in known] == known]
    if len(group) == 1 or sum(combos.count for combos in ranges) > _MOST_COMPARED:
        return EXCHANGES[:1]
    return [each for each in table_symmetries(table, ranges) if each in group]

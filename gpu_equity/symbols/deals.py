"""The situations that an average runs over, all of them or a sample.

A situation is a combo, drawn by weight, and the board cards that are still to come. The pocket and
those cards are dealt in random order, which matters to only a few symbols.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import permutations
from typing import TypeAlias

import numpy as np

from gpu_equity.cards import Cards, Masks, cards_of, mask_of, masks_of, subsets
from gpu_equity.control import checkpoint
from gpu_equity.symbols.classes import CLUBS
from gpu_equity.symbols.operators import Column

Block: TypeAlias = tuple[Cards, Cards, Column]
"""Pockets, boards and weights."""


class Deals:
    """Deals for a formula that uses these ``names``, up to a board of ``size`` cards."""

    def __init__(
        self,
        names: Collection[str],
        combos: Masks,
        weights: Column,
        board: tuple[int, ...],
        dead: tuple[int, ...],
        size: int,
    ) -> None:
        names = [name.lower() for name in names]
        if not any(tells_suits(name) for name in names):
            combos, weights = _merge_suits(combos, weights, board, dead)
        self._combos, self._weights = combos, weights
        self._board = np.array(board, np.uint8)
        self._deck = [card for card in range(52) if card not in board + dead]
        self._drawn = size - len(board)
        self._orders = _orders(names, self._drawn, size)

    @property
    def count(self) -> int:
        """How many situations ``every`` gives."""
        return len(self._combos) * math.comb(len(self._deck) - 2, self._drawn) * len(self._orders)

    def every(self, rows: int) -> Iterator[Block]:
        """All situations that the formula can distinguish, at most ``rows`` at a time."""
        draws = subsets(self._deck, self._drawn)
        cards, pockets = cards_of(draws, self._drawn), cards_of(self._combos, 2)
        shape = len(pockets), len(draws), len(self._orders)
        for start in range(0, math.prod(shape), rows):
            checkpoint()
            index = np.arange(start, min(start + rows, math.prod(shape)))
            combo, draw, order = np.unravel_index(index, shape)
            if len(fits := np.flatnonzero(self._combos[combo] & draws[draw] == 0)):
                combo = combo[fits]
                dealt = np.hstack([pockets.take(combo, axis=0), cards.take(draw[fits], axis=0)])
                if len(self._orders) > 1:
                    dealt = np.take_along_axis(dealt, self._orders[order[fits]], axis=1)
                yield self._block(dealt, self._weights[combo])

    def sample(self, trials: int, seed: int, rows: int) -> Iterator[Block]:
        """Independent situations, at most ``rows`` at a time."""
        random = np.random.default_rng(seed)
        pockets, deck = cards_of(self._combos, 2), np.array(self._deck, np.uint8)
        chances = self._weights / self._weights.sum()
        for start in range(0, trials, rows):
            checkpoint()
            count = min(rows, trials - start)
            dealt = np.empty((count, 2 + self._drawn), np.uint8)
            dealt[:, :2] = random.permuted(random.choice(pockets, count, p=chances), axis=1)
            used = masks_of(dealt[:, :2])
            for column in range(2, dealt.shape[1]):
                todo = np.arange(count)
                while len(todo):
                    dealt[todo, column] = cards = random.choice(deck, len(todo))
                    todo = todo[used[todo] >> cards & np.uint64(1) == 1]
                used |= masks_of(dealt[:, column, None])
            yield self._block(dealt, np.ones(count))

    def _block(self, dealt: Cards, weights: Column) -> Block:
        known = np.broadcast_to(self._board, (len(dealt), len(self._board)))
        return dealt[:, :2], np.hstack([known, dealt[:, 2:]]), weights


def tells_suits(name: str) -> bool:
    """Whether a symbol can change when suits are renamed. ``srank`` breaks ties by their names."""
    return name.startswith(("tsuit", "srank", "$$pc", "$$ps", "$$cc", "$$cs"))


def _merge_suits(
    combos: Masks, weights: Column, board: tuple[int, ...], dead: tuple[int, ...]
) -> tuple[Masks, Column]:
    """Pool the combos that differ by a renaming of suits that preserves the known cards."""

    def renamed(masks: Masks, suits: tuple[int, ...]) -> Masks:
        parts = [(masks >> old & CLUBS) << new for old, new in enumerate(suits)]
        return np.asarray(np.bitwise_or.reduce(parts))

    fixed = np.array([mask_of(dead), *(1 << card for card in board)], np.uint64)
    renamings = [s for s in permutations(range(4)) if np.array_equal(renamed(fixed, s), fixed)]
    least = np.min([renamed(combos, suits) for suits in renamings], axis=0)
    _, first, index = np.unique(least, return_index=True, return_inverse=True)
    return combos[first], np.bincount(index, weights)


def _orders(names: Collection[str], drawn: int, size: int) -> Column:
    """The equally likely orders of the pocket and the drawn cards that the symbols distinguish."""
    pockets = [(0, 1), (1, 0)] if any(name.startswith("$$p") for name in names) else [(0, 1)]
    places = tuple(range(2, 2 + drawn))
    boards = [places]
    if any(name.startswith("$$c") for name in names):
        boards = list(permutations(places))
    elif drawn and size > 3 and any(name.startswith("ishandup") for name in names):
        boards = [places[turn:] + places[:turn] for turn in range(drawn)]  # each card comes last
    return np.array([pocket + board for pocket in pockets for board in boards])

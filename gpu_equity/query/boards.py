"""Ranges of boards whose turn and river are in order, as in ``'Js7s2d[A,K]'``.

A set of such boards is an array [flop, turn card] of masks of river cards. Flops are numbered as
the kernels number them, and cards are ``4 * rank + suit``.
"""

from __future__ import annotations

from functools import cache, reduce
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, cards_of, subsets
from gpu_equity.control import checkpoint
from gpu_equity.games import Game
from gpu_equity.kernels.hand_numbers import hand_numbers
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity.ranges.tree import Link, Node, Operation, Pattern, Slot, Tree, Weighted
from gpu_equity_client.errors import LimitError, RangeError

MAX_WEIGHTS = 16
"""Distinct weights in such a range."""
_MOST_WORK = 1 << 30  # entries of sets: some seconds

_CARDS = np.arange(52)
_BITS = np.uint64(1) << _CARDS.astype(np.uint64)
_SAME = {
    "rank": np.bitwise_or.reduce((_CARDS[:, None] >> 2 == _CARDS >> 2) * _BITS, axis=1),
    "suit": np.bitwise_or.reduce((_CARDS[:, None] & 3 == _CARDS & 3) * _BITS, axis=1),
}
"""By card: the mask of the cards with its rank, or its suit."""


@cache
def flops() -> Masks:
    """Every flop, by its number."""
    masks = subsets(range(52), 3)
    return masks[np.argsort(hand_numbers(suit_major_masks(masks)))]


@cache
def _flop_cards() -> Cards:
    return cards_of(flops(), 3)


def weighted_sets(tree: Tree, game: Game) -> list[tuple[Masks, float]]:
    """The boards of each weight, heaviest first. A board in several sets has the first's weight."""
    parts = [x[:2] for x in tree.parts] if isinstance(tree, Weighted) else [(tree, 1.0)]
    weights = sorted({weight for _, weight in parts if weight}, reverse=True)
    if len(weights) > MAX_WEIGHTS:
        cause = f"a range of boards with a turn can have at most {MAX_WEIGHTS} distinct weights"
        raise LimitError(cause, limit="query_size")
    matcher, deck = _Matcher(), np.uint64(game.deck_mask)
    free = deck & ~flops()[:, None]
    possible = (free & ~_BITS) * ((free & _BITS != 0) & (flops()[:, None] & ~deck == 0))
    nodes = ((*(node for node, each in parts if each == weight),) for weight in weights)
    sets = [matcher.boards(Operation("or", each, 0)) & possible for each in nodes]
    return [(boards, weight / weights[0]) for boards, weight in zip(sets, weights, strict=True)]


def parts_of(boards: Masks) -> tuple[Masks, Masks, Masks]:
    """The flops, the turn cards and the river cards that some of these boards have, ascending."""
    some = boards != 0
    rivers = _BITS & np.bitwise_or.reduce(boards, axis=None) != 0
    return np.sort(flops()[some.any(axis=1)]), _BITS[some.any(axis=0)], _BITS[rivers]


class _Matcher:
    def __init__(self) -> None:
        self._work = 0

    def boards(self, node: Node) -> Masks:
        found = np.zeros((len(flops()), 52), np.uint64)
        self._spend(found.size)
        for each in (
            node.operands if isinstance(node, Operation) and node.operator == "or" else [node]
        ):
            if isinstance(each, Pattern):
                self._add(found, each)
            elif not isinstance(each, Operation):
                raise RangeError(
                    "a board's turn and river can only be matched by cards and patterns"
                )
            elif each.operator == "not":
                found |= ~self.boards(each.operands[0])
            else:
                found |= self.boards(each) if each.operator == "or" else self._common(each)
        return found

    def _common(self, operation: Operation) -> Masks:
        return reduce(np.bitwise_and, map(self.boards, operation.operands))

    def _add(self, found: Masks, pattern: Pattern) -> None:
        slots = [*pattern.slots, *[Slot(-1, -1)] * (5 - len(pattern.slots))]
        fits = [(ranks >> (_CARDS >> 2) & suits >> (_CARDS & 3) & 1) == 1 for ranks, suits in slots]
        links = [("rank", x) for x in pattern.rank_links] + [
            ("suit", x) for x in pattern.suit_links
        ]
        turns = np.flatnonzero(fits[3])
        for order in permutations(range(3)):
            cards: list[Any] = list(_flop_cards().T[[*order]])
            matching = fits[0][cards[0]] & fits[1][cards[1]] & fits[2][cards[2]]
            for kind, link in links:
                if link.second < 3:
                    matching &= _allowed(kind, link, cards) & _BITS[cards[link.second]] != 0
            rows = np.flatnonzero(matching)
            self._spend(len(matching) + len(rows) * len(turns) * (1 + len(links)))
            cards = [*(each[rows, None] for each in cards), turns]
            rivers = np.full((len(rows), len(turns)), np.bitwise_or.reduce(_BITS[fits[4]]))
            for kind, link in links:
                if link.second == 3:
                    rivers *= _allowed(kind, link, cards) & _BITS[turns] != 0
                elif link.second == 4:
                    rivers &= _allowed(kind, link, cards)
            found[np.ix_(rows, turns)] |= rivers

    def _spend(self, work: int) -> None:
        checkpoint()
        self._work += work
        if self._work > _MOST_WORK:
            raise LimitError("the range of boards has too many broad patterns", limit="query_size")


def _allowed(kind: str, link: Link, cards: list[Any]) -> NDArray[np.uint64]:
    """The cards that a link allows in its second slot, given those in its first."""
    same: Masks = _SAME[kind][cards[link.first]]
    return same if link.same else ~same

"""From a tree to combos and weights."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import lazy
from gpu_equity.cards import Masks, mask_of
from gpu_equity.games import Game
from gpu_equity.memory import make_room
from gpu_equity.ranges.board.draws import DRAWS, Draws
from gpu_equity.ranges.board.lows import LOWS, Lows
from gpu_equity.ranges.board.made import MadeHands
from gpu_equity.ranges.bounds import Budget
from gpu_equity.ranges.classes import classes_of
from gpu_equity.ranges.expansion.matching import add_matches, of_shape
from gpu_equity.ranges.expansion.strategy import CheckedStrategy
from gpu_equity.ranges.grid import Grid, HandSet, grid_of
from gpu_equity.ranges.orders.order import Order
from gpu_equity.ranges.orders.shipped import shipped_order
from gpu_equity.ranges.tree import (
    EVERYTHING,
    Holding,
    Listed,
    Node,
    Operation,
    Part,
    Pattern,
    Shape,
    Slot,
    Strength,
    Top,
    Tree,
    Value,
    Weighted,
    Weights,
    passes,
    support,
)
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import RangeError
from gpu_equity_client.results import EquityWarning

Equities: TypeAlias = tuple[Masks, NDArray[np.float64]]
"""Hands that can be dealt, ascending, and the equity of each."""

# The work of each kind of step, in the units of ``Budget``.
_CALL_WORK = 20_000
_TABLE_WORK = 10  # passes over a set, to build one from a table of classes or of holdings
_HAND_WORK = 40  # to list, locate or weigh one hand

_SETS_AT_ONCE = 6  # with their temporaries


@dataclass(frozen=True)
class Context:
    """Everything apart from the text that determines a range's combos."""

    game: Game
    size: int
    board: tuple[int, ...] = ()
    dead: tuple[int, ...] = ()
    order: Callable[[], Order] | None = None
    """Loads the order that the caller chose, if any."""
    strategy: CheckedStrategy | None = None
    pot: float | None = None
    equities: Callable[[Masks], Equities] | None = None
    """Computes the equities of some hands, for ``eq``."""

    @property
    def blocked(self) -> int:
        """The mask of the board and the dead cards."""
        return mask_of({*self.board, *self.dead})


class Evaluation:
    """One expansion, with its budget and what it has worked out about the board.

    Its errors carry a position in the parser's text, and no text.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.warnings: dict[EquityWarning, None] = {}
        self._budget = Budget()
        self._tree: Tree = EVERYTHING
        self._equities: Equities | None = None  # for the ``eq`` terms of that tree

    def combos(self, tree: Tree) -> tuple[Masks, Weights | None]:
        """The combos that a tree mentions, ascending, and their weights, which may be 0.

        Combos that hold a board or dead card are not removed here.
        """
        self._tree, self._equities = tree, None
        if isinstance(tree, Listed) and not tree.classes:
            return tree.masks, tree.weights  # needs no grid, which is slow to build
        if isinstance(tree, Listed) and tree.weights is not None:
            held = tree.masks[tree.weights > 0] if tree.weights.any() else tree.masks[:1]
            tree = Weighted((Part(Listed(held, None, classes=True), 1.0, (tree,)),), "largest")
        if not isinstance(tree, Weighted):
            return self._masks(self._hands(tree)), None
        if len(tree.parts) == 1 and tree.parts[0].factors == (tree.parts[0].node,):
            [(_, weight, [hand_list])] = tree.parts
            whole = tree.within is EVERYTHING
            if whole and not hand_list.classes and hand_list.weights is not None:
                return hand_list.masks, weight * hand_list.weights
        return self._weigh(tree)

    def hands(self, tree: Tree) -> HandSet:
        """The hands that a tree mentions, with invalid cells clear."""
        self._tree, self._equities = tree, None
        return self._hands(support(tree))

    def unblocked(self, hands: HandSet) -> HandSet:
        """Remove, in place, the hands that hold a board or dead card."""
        if self.context.blocked:
            hands &= self._free
        return hands

    @lazy
    def grid(self) -> Grid:
        """The layout of this expansion's sets."""
        grid = grid_of(self.context.size, self.context.game.lowest_rank)
        make_room(_SETS_AT_ONCE * grid.nbytes)
        return grid

    # Weights

    def _weigh(self, tree: Weighted) -> tuple[Masks, Weights]:
        """List the union first, then visit each part again, to hold only one part at a time."""
        self._budget.require(4 * sum(passes(part.node) for part in tree.parts) * self._pass_work)
        mentioned, work = self.grid.nothing(), 0
        for part in self._budget.each(tree.parts):
            hands = self._hands(part.node)
            mentioned |= hands
            work += self.grid.count(hands) * _HAND_WORK * (2 + 2 * len(part.factors))
            self._budget.require(work)
        within = None if tree.within is EVERYTHING else self._hands(tree.within)
        make_room(_SETS_AT_ONCE * self.grid.nbytes + 24 * self.grid.count(mentioned))
        masks = self._masks(mentioned if within is None else mentioned & within)
        weights = np.zeros(len(masks))
        largest = max(part.weight for part in tree.parts) or 1.0
        for part in tree.parts:
            hands = self._hands(part.node) if len(tree.parts) > 1 else mentioned
            if np.array_equal(hands, mentioned):
                own = masks
            else:
                own = self._masks(hands if within is None else hands & within)
            if tree.rule == "share":
                left = self.grid.count(self.unblocked(hands))
                part = part._replace(weight=part.weight / largest / left if left else 0.0)
            self._apply(part, own, tree.rule, masks, weights)
            del own  # before the next is made
        return masks, weights

    def _apply(self, part: Part, own: Masks, rule: str, masks: Masks, weights: Weights) -> None:
        """Update ``weights``, which belong to ``masks``, for a part whose hands are ``own``."""
        lookups = [self._lookup(hand_list) for hand_list in part.factors]
        self._budget.spend(len(own) * _HAND_WORK * (1 + 2 * len(lookups)))
        for chunk in chunks(len(own)):
            at = chunk if own is masks else _indices_in(masks, own[chunk])
            values: float | Weights = part.weight
            for lookup in lookups:
                values = values * lookup(own[chunk])
            if rule == "last":
                weights[at] = values
            elif rule == "largest":
                weights[at] = np.maximum(weights[at], values)
            else:
                weights[at] += values

    def _lookup(self, hand_list: Listed) -> Callable[[Masks], Weights]:
        """A function from ascending hands of a list to their weights."""
        weights = np.ones(len(hand_list.masks)) if hand_list.weights is None else hand_list.weights
        if not hand_list.classes:
            return lambda masks: weights[_indices_in(hand_list.masks, masks)]
        classes = classes_of(self.grid)
        by_class = np.zeros(classes.count)
        np.maximum.at(by_class, classes.numbers(hand_list.masks), weights)
        return lambda masks: by_class[classes.numbers(masks)]

    def _masks(self, hands: HandSet) -> Masks:
        count = self.grid.count(hands)
        self._budget.spend(self._pass_work + count * _HAND_WORK)
        make_room(_SETS_AT_ONCE * self.grid.nbytes + 8 * count)
        return self.grid.masks(hands)

    # Sets

    @lazy
    def _pass_work(self) -> int:
        return _CALL_WORK + self.grid.nbytes // 2

    @lazy
    def _free(self) -> HandSet:
        ranks_by_suit = [0] * 4
        for card in (*self.context.board, *self.context.dead):
            ranks_by_suit[card & 3] |= 1 << (card >> 2)
        patterns = [Pattern((Slot(ranks, 1 << suit),)) for suit, ranks in enumerate(ranks_by_suit)]
        return ~add_matches(self.grid, patterns, self.grid.nothing(), self._budget)

    def _hands(self, node: Node) -> HandSet:
        self._budget.require(passes(node) * self._pass_work)
        return self.grid.clear_invalid(self._select(node))

    def _select(self, node: Node) -> HandSet:
        """A new set, whose invalid cells may hold anything."""
        self._budget.spend(self._pass_work)
        if isinstance(node, Operation):
            return self._operate(node)
        if isinstance(node, Pattern):
            return add_matches(self.grid, [node], self.grid.nothing(), self._budget)
        if isinstance(node, Shape):
            return of_shape(self.grid, node.name)
        if isinstance(node, Listed):
            self._budget.spend(len(node.masks) * 2 * _HAND_WORK)
            if not node.classes:
                return self.grid.of_masks(node.masks)
            self._budget.spend(_TABLE_WORK * self._pass_work)
            classes = classes_of(self.grid)
            return classes.hands_of(classes.numbers(node.masks))
        self._budget.spend(_TABLE_WORK * self._pass_work)
        try:
            return self._look_up(node)
        except RangeError as error:
            if error.text is None:
                error.position = node.at
            raise

    def _operate(self, operation: Operation) -> HandSet:
        # The largest operand goes first, so that few sets are alive however deep the nesting.
        operands = sorted(operation.operands, key=passes, reverse=True)
        if operation.operator == "not":
            hands = self._select(operands[0])
            return np.invert(hands, out=hands)
        if operation.operator == "and":
            hands = self._select(operands[0])
            for operand in self._budget.each(operands[1:]):
                hands &= self._select(operand)
            return hands
        others = [node for node in operands if not isinstance(node, Pattern)]
        hands = self._select(others[0]) if others else self.grid.nothing()
        for operand in self._budget.each(others[1:]):
            hands |= self._select(operand)
        patterns = [node for node in operands if isinstance(node, Pattern)]
        return add_matches(self.grid, patterns, hands, self._budget)

    def _look_up(self, node: Top | Holding | Strength | Value) -> HandSet:
        game, size = self.context.game, self.context.size
        if size != game.hole:
            raise RangeError(f"this term describes hands of {game.hole} cards, not {size}")
        if isinstance(node, Top):
            return self._top(node)
        if isinstance(node, Value):
            return self._value(node)
        if len(self.context.board) < 3:
            raise RangeError("made hands, draws and comparisons need a board of 3 to 5 known cards")
        if isinstance(node, Strength):
            return self._made.compared_with(node.ranks, node.at_least)
        if node.name in DRAWS:
            return self._draws.of_kind(node.name, node.tier, node.or_better)
        if node.name in LOWS:
            return self._lows.of_kind(node.name, node.tier, node.or_better)
        return self._made.of_class(node.name, node.tier, node.or_better)

    def _top(self, node: Top) -> HandSet:
        chosen = self.context.order
        order = (
            chosen() if chosen and not node.fixed else shipped_order(self.context.game, node.order)
        )
        self.warnings.update(dict.fromkeys(order.warnings))
        numbers = order.ranking[order.top(node.low) : order.top(node.high)]
        return classes_of(self.grid).hands_of(numbers)

    def _value(self, node: Value) -> HandSet:
        if node.quantity == "eq":
            masks, equity = self._equities or self._compute_equities()
            self._budget.spend(len(masks) * 2 * _HAND_WORK)
            return self.grid.of_masks(masks[(equity >= node.bound) == node.at_least])
        if (strategy := self.context.strategy) is None:
            raise RangeError(f"{node.quantity} reads a strategy, and none was given: pass strategy")
        self._budget.spend(strategy.cells * 5)
        return strategy.select(self.grid, node, self.context.pot)

    @lazy
    def _made(self) -> MadeHands:
        return MadeHands(self.grid, self.context.game, self.context.board)

    @lazy
    def _draws(self) -> Draws:
        return Draws(self.grid, self.context.game, self.context.board, self.context.dead)

    @lazy
    def _lows(self) -> Lows:
        return Lows(self.grid, self.context.game, self.context.board)

    def _compute_equities(self) -> Equities:
        assert self.context.equities is not None
        hands = self.unblocked(self.grid.clear_invalid(self._filtered(support(self._tree))))
        self._equities = self.context.equities(self._masks(hands))
        return self._equities

    def _filtered(self, node: Node) -> HandSet:
        """The hands whose equity can decide whether they are in ``node``, which has an ``eq``."""
        if not isinstance(node, Operation):
            return ~self.grid.nothing()
        filters = [operand for operand in node.operands if _reads_equity(operand)]
        first, *others = sorted(filters, key=passes, reverse=True)
        hands = self._filtered(first)
        for operand in self._budget.each(others):
            hands |= self._filtered(operand)
        if node.operator == "and":
            for operand in self._budget.each(node.operands):
                if not _reads_equity(operand):
                    hands &= self._select(operand)
        return hands


def _reads_equity(node: Node) -> bool:
    if isinstance(node, Operation):
        return any(map(_reads_equity, node.operands))
    return isinstance(node, Value) and node.quantity == "eq"


def _indices_in(masks: Masks, members: Masks) -> NDArray[np.intp]:
    """The indices of ascending ``members`` in ``masks``. Narrowing first avoids cache misses."""
    start, last = np.searchsorted(masks, members[[0, -1]])
    places: NDArray[np.intp] = np.searchsorted(masks[start : last + 1], members) + start
    return places

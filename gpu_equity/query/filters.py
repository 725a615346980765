"""A range's board filters, such as ``@SET+`` and ``@WRAP``, as terms for boards that are dealt."""

from __future__ import annotations

from collections.abc import Callable

from gpu_equity.games import Game
from gpu_equity.kernels.specs.query import Filter, Op
from gpu_equity.query import terms
from gpu_equity.query.terms import Term, TermError, Type
from gpu_equity.ranges.board.lows import LOWS
from gpu_equity.ranges.tree import (
    Holding,
    Node,
    Operation,
    Strength,
    Tree,
    Value,
    Weighted,
    intersection,
    union,
)


class FilterTerms:
    """For one seat on one street. ``look_up`` gives the term of a part that ignores the board."""

    def __init__(self, game: Game, seat: int, street: int, look_up: Callable[[Tree], Term]) -> None:
        self._game, self._seat, self._street, self._look_up = game, seat, street, look_up

    def passes(self, tree: Tree) -> Term:
        """Whether the hand has a weight above 0."""
        if not _reads_board(tree):
            return self._look_up(tree)
        if isinstance(tree, Weighted):
            return self._weighted(tree)
        if isinstance(tree, Operation):
            return self._operation(tree)
        if isinstance(tree, Holding):
            return self._holding(tree.name, tree.tier or 0, tree.or_better)
        if isinstance(tree, Strength):
            mine = Term(Op.HIGH, Type.HI_RATING, seat=self._seat, street=self._street)
            ranks = min(tree.ranks), max(tree.ranks)
            other = Term(Op.PLAIN_HIGH, Type.HI_RATING, street=self._street, data=ranks)
            return terms.compared(">=" if tree.at_least else "<=", mine, other)
        raise TermError("a query's filters cannot read equities or strategies; use HvREquity")

    def _weighted(self, tree: Weighted) -> Term:
        parts = [part for part in reversed(tree.parts) if part.weight or tree.rule == "last"]
        held = [self.passes(part.node) for part in parts]
        positive = [
            terms.all_of(
                [terms.TRUE if part.weight else terms.FALSE, *map(self._look_up, part.factors)]
            )
            for part in parts
        ]
        if tree.rule == "last":
            return terms.case(held, [*positive, terms.FALSE])
        return terms.any_of([*map(terms.all_of, zip(held, positive, strict=True)), terms.FALSE])

    def _operation(self, operation: Operation) -> Term:
        if operation.operator == "not":
            return terms.negated(self.passes(operation.operands[0]))
        either = operation.operator == "or"
        nodes: list[Node] = [node for node in operation.operands if _reads_board(node)]
        if fixed := [node for node in operation.operands if not _reads_board(node)]:
            nodes.insert(0, union(fixed) if either else intersection(fixed))
        return (terms.any_of if either else terms.all_of)([*map(self.passes, nodes)])

    def _holding(self, name: str, tier: int = 0, or_better: bool = False) -> Term:
        if name == "NAKED":
            return terms.negated(self._holding("DRAWS"))
        if name == "DRAWS":
            return terms.any_of([self._holding("FD"), self._holding("SD")])
        if name in LOWS and not self._game.hilo:
            raise TermError(f"@{name} needs a game with a low, not {self._game.name}")
        data = Filter[f"IS_{name}"], 2 * tier + or_better
        return terms.condition(Op.HOLDING, seat=self._seat, street=self._street, data=data)


def _reads_board(tree: Tree) -> bool:
    if isinstance(tree, Weighted):
        return any(_reads_board(part.node) for part in tree.parts)
    if isinstance(tree, Operation):
        return any(map(_reads_board, tree.operands))
    return isinstance(tree, Holding | Strength | Value)

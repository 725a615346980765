"""The tree that every dialect parses into.

A ``Node`` is a set of hands. Weights live at the root only: in ``Weighted``, or in a ``Listed``
that is the whole tree. Nodes whose evaluation can fail keep ``at``, their position in the text.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity_client.blocks import (
    CHUNK,
    chunks,
    copied,
    first_where,
    joined,
    mapped,
    selected,
    sort_in_place,
)

ALL_RANKS = (1 << 13) - 1
ALL_SUITS = (1 << 4) - 1

_SORTED_AT_ONCE = 4 * CHUNK

Weights: TypeAlias = NDArray[np.float64]
_Run: TypeAlias = tuple[Masks, Weights]


class Slot(NamedTuple):
    """One card of a pattern: the ranks and the suits that it may have, as bit sets."""

    ranks: int
    suits: int


class Link(NamedTuple):
    """Two slots whose ranks, or suits, must be the same or must differ. ``first < second``."""

    first: int
    second: int
    same: bool


@dataclass(frozen=True, slots=True)
class Pattern:
    """The hands that can give each slot a card of its own. With no slots, every hand."""

    slots: tuple[Slot, ...]
    rank_links: tuple[Link, ...] = ()
    suit_links: tuple[Link, ...] = ()


@dataclass(frozen=True, slots=True)
class Shape:
    """The hands with a pattern of pairs or of suits, such as ``op`` or ``ds``."""

    name: str


@dataclass(frozen=True, slots=True, eq=False)
class Listed:
    """Hands written out one by one. Build it with ``listed``."""

    masks: Masks
    """Ascending and distinct."""
    weights: Weights | None = None
    classes: bool = False
    """Whether each hand stands for all that differ from it only by a change of suits."""


@dataclass(frozen=True, slots=True)
class Top:
    """The best ``high`` percent of hands, less the best ``low`` percent."""

    low: float
    high: float
    order: str
    fixed: bool
    """Whether ``order`` was written in the text, in which case ``ordering`` does not replace it."""
    at: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Holding:
    """A made hand or a draw on the board, such as ``@SET2+``."""

    name: str
    tier: int | None
    or_better: bool
    at: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Strength:
    """The hands at least, or at most, as strong on the board as two ranks without a flush."""

    ranks: tuple[int, int]
    at_least: bool
    at: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Value:
    """The hands whose value in a strategy, or whose equity, is at least or below ``bound``."""

    quantity: str
    """``range``, ``count``, ``ev``, ``evdiff``, ``evdiff%`` or ``eq``."""
    action: int | str | None
    """An action's number from 1, a kind, or ``None`` for any."""
    at_least: bool
    bound: float
    at: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Operation:
    """A set operation. Build it with ``union``, ``intersection`` or ``complement``."""

    operator: Literal["or", "and", "not"]
    operands: tuple[Node, ...]
    passes: int = field(compare=False)
    """How many sets its evaluation builds. This bounds the work before any is done."""


Node: TypeAlias = Pattern | Shape | Listed | Top | Holding | Strength | Value | Operation

EVERYTHING = Pattern(())


class Part(NamedTuple):
    """Hands with a common weight, which is multiplied by each hand's weight in every factor."""

    node: Node
    weight: float = 1.0
    factors: tuple[Listed, ...] = ()


@dataclass(frozen=True, slots=True)
class Weighted:
    """Weighted parts, and the rule for a hand that several of them hold.

    Under ``share`` a weight is spread over its part's hands, and overlaps add.
    """

    parts: tuple[Part, ...]
    rule: Literal["last", "largest", "share"]
    within: Node = EVERYTHING
    """Only these hands are kept, each with the weight that the parts give it."""


Tree: TypeAlias = Node | Weighted


def listed(masks: Masks, weights: Weights | None = None, *, classes: bool = False) -> Listed:
    """Sort hands into a ``Listed``. A hand that comes twice keeps its larger weight."""
    if len(masks) < 2 or first_where(np.less_equal, masks[1:], masks[:-1]) is None:
        return Listed(masks, weights, classes)
    if weights is None:
        masks = copied(masks, np.uint64)
        sort_in_place(masks)
        fresh = np.append(True, mapped(np.not_equal, masks[1:], masks[:-1]))
        return Listed(masks if fresh.all() else selected(masks, fresh), None, classes)
    runs = [_sorted(masks[chunk], weights[chunk]) for chunk in chunks(len(masks), _SORTED_AT_ONCE)]
    return Listed(*(runs[0] if len(runs) == 1 else _merged(runs)), classes)


def _sorted(masks: Masks, weights: Weights) -> _Run:
    order = np.argsort(masks)
    masks = masks[order]
    starts = np.flatnonzero(np.append(True, masks[1:] != masks[:-1]))
    return masks[starts], np.maximum.reduceat(weights[order], starts)


def _merged(runs: list[_Run]) -> _Run:
    """Merge sorted runs, one interval of masks at a time. A sample of the runs sets the bounds."""
    sample = np.sort(np.concatenate([masks[:: _SORTED_AT_ONCE // 256] for masks, _ in runs]))
    bounds = sample[256::256]
    cuts = [[0, *np.searchsorted(masks, bounds).tolist(), len(masks)] for masks, _ in runs]
    merged = []
    for index in range(len(bounds) + 1):
        inside = [slice(at[index], at[index + 1]) for at in cuts]
        masks, weights = _joined([(m[s], w[s]) for (m, w), s in zip(runs, inside, strict=True)])
        if len(masks):
            merged.append(_sorted(masks, weights))
    runs.clear()  # before the result takes as much memory again
    return _joined(merged)


def _joined(runs: list[_Run]) -> _Run:
    return joined([masks for masks, _ in runs]), joined([weights for _, weights in runs])


def passes(node: Node) -> int:
    """How many sets the evaluation of ``node`` builds."""
    return node.passes if isinstance(node, Operation) else 1


def union(nodes: Sequence[Node]) -> Node:
    """The hands in any of ``nodes``."""
    if len(nodes) == 1:
        return nodes[0]
    operands = _flattened("or", nodes)
    if any(node is EVERYTHING for node in operands):
        return EVERYTHING
    lists = [node for node in operands if isinstance(node, Listed)]
    patterns = dict.fromkeys(node for node in operands if isinstance(node, Pattern))
    operands = [node for node in operands if not isinstance(node, Listed | Pattern)]
    for classes in {node.classes for node in lists}:
        masks = joined([node.masks for node in lists if node.classes == classes])
        operands.append(listed(masks, classes=classes))
    if len(operands) + len(patterns) == 1:
        return [*operands, *patterns][0]
    # All the patterns are added to one set, so they add no passes of their own.
    return Operation("or", (*operands, *patterns), 1 + sum(map(passes, operands)))


def intersection(nodes: Sequence[Node]) -> Node:
    """The hands in all of ``nodes``."""
    if len(nodes) == 1:
        return nodes[0]
    operands = [node for node in _flattened("and", nodes) if node is not EVERYTHING]
    if len(operands) < 2:
        return operands[0] if operands else EVERYTHING
    return Operation("and", tuple(operands), sum(map(passes, operands)))


def complement(node: Node) -> Node:
    """The hands not in ``node``."""
    return Operation("not", (node,), 1 + passes(node))


def support(tree: Tree) -> Node:
    """The hands that a tree mentions, whatever their weights."""
    if not isinstance(tree, Weighted):
        return tree
    return intersection([union([part.node for part in tree.parts]), tree.within])


def narrowed(tree: Tree, node: Node) -> Tree:
    """The hands of ``tree`` that are in ``node``, with their weights."""
    if isinstance(tree, Weighted):
        return Weighted(tree.parts, tree.rule, intersection([tree.within, node]))
    if isinstance(tree, Listed) and tree.weights is not None:
        return Weighted((Part(tree, 1.0, (tree,)),), "largest", node)
    return intersection([tree, node])


def unweighted(tree: Tree) -> Node | None:
    """The hands of a tree that gives each of them the weight 1. ``None`` for any other tree."""
    if isinstance(tree, Listed) and tree.weights is not None:
        return Listed(tree.masks, None, tree.classes) if (tree.weights == 1).all() else None
    if not isinstance(tree, Weighted):
        return tree
    plain = tree.rule != "share" and all(
        part.weight == 1 and all(unweighted(factor) is not None for factor in part.factors)
        for part in tree.parts
    )
    return support(tree) if plain else None


def _flattened(operator: str, nodes: Iterable[Node]) -> list[Node]:
    flat: list[Node] = []
    for node in nodes:
        if isinstance(node, Operation) and node.operator == operator:
            flat += node.operands
        else:
            flat.append(node)
    return flat

"""Applying street clauses to an expanded range."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.memory import make_room
from gpu_equity.ranges.dialects.auto import ParsedRange
from gpu_equity.ranges.expansion.ambiguity import ambiguity_warning
from gpu_equity.ranges.expansion.evaluation import Context, Equities, Evaluation
from gpu_equity.ranges.expansion.result import (
    Expanded,
    build_range,
    errors_located,
)
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.streets import STREET_CARDS, Clause
from gpu_equity.ranges.tree import Listed, Tree, Weighted
from gpu_equity.text import shorten
from gpu_equity_client.blocks import mapped, selected
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.results import ClauseShare, EquityWarning

_Factors: TypeAlias = NDArray[np.float64 | np.bool_]
"""A clause's weight for each hand; flags if the clause has no weights."""


@contextmanager
def part_of(text: str, part: str, offset: int = 0) -> Iterator[None]:
    """Make the errors about ``part``, which starts at ``offset``, point into the whole text."""
    try:
        yield
    except InvalidInputError as error:
        if error.text == part:
            error.text = text
            error.position = None if error.position is None else error.position + offset
        raise


def street_board(clause: Clause, board: tuple[int, ...], text: str) -> tuple[int, ...]:
    """The cards that a clause sees."""
    if len(board) < (cards := STREET_CARDS[clause.street]):
        raise RangeError(
            f"the {clause.street} is not known yet: its clause needs {cards} known board cards, "
            f"not {len(board)}. To filter on cards that are still to come, use inRange in "
            "the WHERE of a query (see docs/queries.md)",
            text=text,
            position=clause.offset,
        )
    return board[:cards]


def narrow(
    base: Range, steps: Sequence[tuple[Clause, ParsedRange, Context]], whole: Context, text: str
) -> Range:
    """Multiply a range's weights by each clause's, which is evaluated in its street's context."""
    masks, weights = base.masks, base.weights
    warnings, reading = list(base.warnings), base.reading
    shares: list[ClauseShare] = []
    make_room(33 * len(masks))
    for clause, parsed, context in steps:
        with part_of(text, clause.text, clause.offset):
            factors, noted = _factors(parsed, _with_equities_of(masks, context), masks)
        before = len(masks) if weights is None else float(weights.sum())
        if weights is not None:
            factors = mapped(np.multiply, factors, weights)
        passed = mapped(lambda block: block > 0, factors)
        if not passed.any():
            cause = f"no combo passes the {clause.street} clause, on {format_cards(context.board)}"
            raise RangeError(f"the range is empty: {cause}", text=text, position=clause.offset)
        masks = selected(masks, passed)
        weights = (
            None
            if factors.dtype == np.bool_
            else selected(factors, passed).astype(float, copy=False)
        )
        share = min(1.0, (len(masks) if weights is None else float(weights.sum())) / before)
        remaining = share * (shares[-1].remaining if shares else 1.0)
        shown = shorten(clause.text.rstrip(",; "))
        shares.append(ClauseShare(clause.street, shown, len(masks), share, remaining))
        where = f"in the {clause.street} clause"
        warnings += [replace(each, message=f"{where}: {each.message}") for each in noted]
        reading += f"; {where}, {parsed.reading}"
    expanded = Expanded(masks, weights, base.syntax, tuple(warnings), False, reading, tuple(shares))
    return build_range(expanded, whole, text)


def _factors(
    parsed: ParsedRange, context: Context, masks: Masks
) -> tuple[_Factors, tuple[EquityWarning, ...]]:
    """A clause's factors for some hands, and its warnings."""
    evaluation, tree = Evaluation(context), parsed.tree
    with errors_located(parsed):
        if isinstance(tree, Weighted | Listed):
            factors = _listed_weights(tree, evaluation, masks)
        else:
            hands, grid = evaluation.hands(tree), evaluation.grid
            factors = mapped(lambda block: grid.holds(hands, *grid.locate(block)), masks)
    ambiguous = ambiguity_warning(parsed, context) if parsed.alternatives else ()
    return factors, (*parsed.warnings, *evaluation.warnings, *ambiguous)


def _listed_weights(tree: Tree, evaluation: Evaluation, masks: Masks) -> _Factors:
    """Weights of at most 1 are kept as written. Larger ones, and shares, are scaled to reach 1."""
    held, weights = evaluation.combos(tree)
    if not len(held):
        return np.zeros(len(masks))
    largest = 1.0 if weights is None else float(weights.max()) or 1.0
    scale = largest if isinstance(tree, Weighted) and tree.rule == "share" else max(largest, 1.0)

    def look_up(block: Masks) -> _Factors:
        places = np.minimum(np.searchsorted(held, block), len(held) - 1)
        found: _Factors = held[places] == block
        return found if weights is None else found * (weights[places] / scale)

    return mapped(look_up, masks)


def _with_equities_of(masks: Masks, context: Context) -> Context:
    """Have ``eq`` compute only the hands that are still in the range."""

    def equities(hands: Masks) -> Equities:
        assert context.equities is not None
        return context.equities(np.intersect1d(hands, masks, assume_unique=True))

    return replace(context, equities=equities)

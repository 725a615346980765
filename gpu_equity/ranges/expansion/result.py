"""From a parsed text to the ``Range`` that the caller gets, or to the reason it is empty."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks, cards_in, mask_of
from gpu_equity.memory import make_room
from gpu_equity.ranges.dialects.auto import ParsedRange
from gpu_equity.ranges.expansion.evaluation import Context, Evaluation
from gpu_equity.ranges.grid import Flags
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.tree import EVERYTHING, Weights
from gpu_equity_client.blocks import chunks, mapped, row_chunks, selected
from gpu_equity_client.cards import card_name, format_cards
from gpu_equity_client.errors import CardError, InvalidInputError, RangeError
from gpu_equity_client.results import ClauseShare, EquityWarning


class Expanded(NamedTuple):
    """A text's combos before board and dead cards are taken out."""

    masks: Masks | None
    """``None`` for every hand."""
    weights: Weights | None
    syntax: str
    warnings: tuple[EquityWarning, ...]
    ambiguous: bool
    """Whether the text has another likely reading."""
    reading: str
    clauses: tuple[ClauseShare, ...] = ()


@contextmanager
def errors_located(parsed: ParsedRange) -> Iterator[None]:
    """Make an evaluation's errors point into the caller's own text."""
    try:
        yield
    except RangeError as error:
        if error.text is None and error.position is not None:
            error.text = parsed.source.original
            error.position = parsed.source.origin(error.position)
        raise


def evaluate(parsed: ParsedRange, context: Context) -> Expanded:
    """Expand a parsed text."""
    evaluation = Evaluation(context)
    with errors_located(parsed):
        masks, weights = (
            (None, None) if parsed.tree is EVERYTHING else evaluation.combos(parsed.tree)
        )
    warnings, ambiguous = (*parsed.warnings, *evaluation.warnings), bool(parsed.alternatives)
    return Expanded(masks, weights, parsed.syntax, warnings, ambiguous, parsed.reading)


def build_range(expanded: Expanded, context: Context, text: str | None = None) -> Range:
    """Remove blocked combos and those of weight 0, and scale the weights."""
    masks, weights, syntax, warnings, _, reading, clauses = expanded
    blocked = context.blocked
    deck = context.game.deck_mask & ~blocked
    if masks is None:
        if deck.bit_count() < context.size:
            raise RangeError("the range is empty: the dead cards leave too few to deal", text=text)
        return Range(context.size, deck, None, None, syntax, warnings, reading, clauses)
    if not len(masks):
        cause = "no hand matches it" if text is None else f"no hand matches it, read as {syntax}"
        on_board = f", on {format_cards(context.board)}" if context.board else ""
        raise RangeError(f"the range is empty: {cause}{on_board}", text=text)
    keep = None
    make_room(len(masks) * (19 if weights is not None else 9 * bool(blocked)))
    if blocked:
        keep = np.empty(len(masks), np.bool_)
        for chunk in chunks(len(masks)):
            np.equal(masks[chunk] & np.uint64(blocked), 0, out=keep[chunk])
        if not keep.any():
            raise _emptied_by_cards(masks, context, text)
    if weights is not None:
        largest = max(float(block.max(initial=0.0)) for block in _kept(weights, keep))
        if largest == 0:
            left = " that the board and dead cards leave" if weights.any() else ""
            raise RangeError(f"the range is empty: every combo{left} has weight 0", text=text)
        held = mapped(lambda block: block > largest * math.ulp(0), weights)  # less would scale to 0
        keep = held if keep is None else keep & held
        if all(block.min(initial=largest) == largest for block in _kept(weights, keep)):
            weights = None
        elif largest != 1 or not keep.all():
            weights = selected(weights, keep)
            for rows in row_chunks(weights):
                weights[rows] /= largest
    if keep is not None and not keep.all():
        masks = selected(masks, keep)
    return Range(context.size, deck, masks, weights, syntax, warnings, reading, clauses)


def _kept(weights: Weights, keep: Flags | None) -> Iterator[Weights]:
    """The weights that ``keep`` flags, or all of them, a block at a time."""
    for rows in row_chunks(weights):
        yield weights[rows] if keep is None else weights[rows][keep[rows]]


def _emptied_by_cards(masks: Masks, context: Context, text: str | None) -> InvalidInputError:
    blockers = int(np.bitwise_or.reduce(masks)) & context.blocked
    on_board = blockers & mask_of(context.board)
    if len(masks) == 1:
        card = card_name(cards_in(on_board or blockers)[-1])
        where = "on the board" if on_board else "among the dead cards"
        found = -1 if text is None else text.lower().find(card.lower())
        return CardError(
            f"duplicate card {card}: it is in the hand and {where}, which leaves the range empty",
            text=text,
            position=found if found >= 0 else None,
        )
    causes = [
        f"{name} ({format_cards(reversed(cards_in(cards)))})"
        for name, cards in (("the board", on_board), ("the dead cards", blockers & ~on_board))
        if cards
    ]
    return RangeError(f"the range is empty: {' and '.join(causes)} block every combo", text=text)

"""The warning for a text whose likely readings give different combos."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from gpu_equity.cards import cards_in
from gpu_equity.ranges.dialects.reading import ParsedRange
from gpu_equity.ranges.expansion.evaluation import Context, Evaluation
from gpu_equity.ranges.grid import Grid, HandSet
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import LimitError, RangeError
from gpu_equity_client.results import EquityWarning

_MAX_DESCRIBED = 2


def ambiguity_warning(parsed: ParsedRange, context: Context) -> tuple[EquityWarning, ...]:
    """Warn if another likely reading has combos, and they are not the same ones."""
    evaluation = Evaluation(context)
    grid = evaluation.grid
    others: list[str] = []
    with suppress(LimitError):  # a warning is not worth failing the call
        ours = evaluation.unblocked(evaluation.hands(parsed.tree))
        seen = [ours]
        for other in parsed.alternatives:
            with suppress(RangeError):
                theirs = evaluation.unblocked(evaluation.hands(other.tree))
                if theirs.any() and not any(np.array_equal(theirs, known) for known in seen):
                    seen.append(theirs)
                    others.append(
                        f"It can also be read as {other.reading}: {_combos(grid, theirs)}, "
                        f"{_difference(grid, ours, theirs)}. For that, {other.remedy}"
                    )
            if len(others) == _MAX_DESCRIBED:
                break
    if not others:
        return ()
    message = ". ".join([f"the text was read as {parsed.reading}: {_combos(grid, ours)}", *others])
    return (EquityWarning("ambiguous_syntax", message),)


def _combos(grid: Grid, hands: HandSet) -> str:
    count = grid.count(hands)
    return f"{count:,} combo{'' if count == 1 else 's'}"


def _difference(grid: Grid, ours: HandSet, theirs: HandSet) -> str:
    """A hand that the other reading adds, and one that it drops."""
    examples = []
    for word, hands in (("with", theirs & ~ours), ("without", ours & ~theirs)):
        if len(rows := np.flatnonzero(hands.any(axis=1))):
            row = rows[len(rows) // 2]
            column = np.flatnonzero(np.unpackbits(hands[row], bitorder="little"))[-1]
            mask = int(grid.masks_at(np.array([row]), np.array([column]))[0])
            examples.append(f"{word} {format_cards(reversed(cards_in(mask)))}")
    return " and ".join(examples)

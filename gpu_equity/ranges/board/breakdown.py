"""How much of a range is in each class of made hand, and has each draw and each low."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.ranges.board.draws import Draws
from gpu_equity.ranges.board.lows import LOW, LOWS, Lows
from gpu_equity.ranges.board.made import MadeHands, made_hands_in
from gpu_equity.ranges.grid import grid_of
from gpu_equity.ranges.tree import Weights
from gpu_equity_client.blocks import chunks

_LABELS = {
    "STRAIGHTFLUSH": "straight flush",
    "QUAD": "quads",
    "FULL": "full house",
    "TWOPAIR": "two pair",
    "OVERPAIR": "overpair",
    "TOPPAIR": "top pair",
    "PAIR": "lower pair",
    "OTHER": "no pair",
    "FD": "flush draw",
    "BDFD": "back-door flush draw",
    "WRAP": "wrap",
    "OESD": "open-ended straight draw",
    "GUT": "gutshot",
    "NAKED": "no draw",
}


class Row(NamedTuple):
    """One line of a ``Breakdown``."""

    name: str
    """The term of the ``filter`` dialect that selects these hands, such as ``@SET``."""
    label: str
    """The name in words, such as ``set``."""
    combos: int
    weight: float
    share: float
    """The fraction of the range's weight, from 0 to 1."""


class _HighRows(NamedTuple):
    made: list[Row]
    """Strongest first. Every hand is in exactly one."""
    draws: list[Row]
    """A hand may be in several. Empty on the river."""


class Breakdown(_HighRows):
    """The result of ``breakdown``, including the rows with no combos. It unpacks as a pair."""

    lows: Sequence[Row] = ()
    """In hi-lo: any low and then each tier, and the same for draws, where the board allows them."""


def break_down(
    masks: Masks, weights: Weights, game: Game, board: Sequence[int], dead: Sequence[int]
) -> Breakdown:
    """Sort hands, none of which holds a board or dead card, by made hand and by draw."""
    grid = grid_of(game.hole, game.lowest_rank)
    made, draws = MadeHands(grid, game, board), Draws(grid, game, board, dead)
    sets = {name: made.of_class(name, None, False) for name in reversed(made_hands_in(game))}
    classes = len(sets)
    if len(board) < 5:
        names = ("FD", "BDFD", "WRAP", "OESD", "GUT", "NAKED")
        sets |= {name: draws.of_kind(name) for name in names if name != "BDFD" or len(board) == 3}
    combos, totals = np.zeros(len(sets), np.int64), np.zeros(len(sets))
    lows = Lows(grid, game, board) if game.hilo else None
    places = sum(lows.tiers.values()) + 1 if lows else 0
    low_combos, low_totals = np.zeros(places, np.int64), np.zeros(places)
    for chunk in chunks(len(masks)):
        cells = grid.locate(masks[chunk])
        for index, hands in enumerate(sets.values()):
            inside = grid.holds(hands, *cells)
            combos[index] += np.count_nonzero(inside)
            totals[index] += (weights[chunk] * inside).sum()
        if lows:
            held = lows.places[cells[0]]
            low_combos += np.bincount(held, minlength=places)
            low_totals += np.bincount(held, weights[chunk], places)
    whole = float(weights.sum())
    rows = [
        Row(f"@{name}", _LABELS.get(name, name.lower()), count, total, total / whole)
        for name, count, total in zip(sets, combos.tolist(), totals.tolist(), strict=True)
    ]
    found = Breakdown(rows[:classes], rows[classes:])
    if lows:
        found.lows = [
            Row(name, label, int(low_combos[span].sum()), total, min(total / whole, 1.0))
            for name, label, span in _low_rows(lows)
            for total in [float(low_totals[span].sum())]
        ]
    return found


def _low_rows(lows: Lows) -> Iterator[tuple[str, str, slice]]:
    """The filter, the label and the places of each row."""
    for name in LOWS:
        noun = "low" if name == LOW else "low draw"
        if lows.tiers[name]:
            yield f"@{name}", f"any {noun}", lows.span(name)
        for tier in range(1, lows.tiers[name] + 1):
            ending = {1: "st", 2: "nd", 3: "rd"}.get(tier % 20, "th")
            rank = "nut" if tier == 1 else f"{tier}{ending}"
            yield f"@{name}{tier}", f"{rank} {noun}", lows.span(name, tier)

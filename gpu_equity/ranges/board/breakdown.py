"""How much of a range is in each class of made hand, and has each draw and each low."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.ranges.board.draws import TIERED_DRAWS, Draws
from gpu_equity.ranges.board.lows import LOW, LOW_DRAW, Lows
from gpu_equity.ranges.board.made import MadeHands, made_hands_in
from gpu_equity.ranges.grid import HandSet, grid_of
from gpu_equity.ranges.tree import Weights
from gpu_equity_client.blocks import chunks

MADE, DRAWS, LOWS = "made", "draws", "lows"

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


class HandClass(NamedTuple):
    """A class of hands on a board."""

    group: str
    """``MADE``, ``DRAWS`` or ``LOWS``."""
    filter: str
    """Its text in the ``filter`` dialect, if it has one."""
    label: str


def break_down(
    masks: Masks, weights: Weights, game: Game, board: Sequence[int], dead: Sequence[int]
) -> Breakdown:
    """Sort hands, none of which holds a board or dead card, by made hand and by draw."""
    whole = float(weights.sum())
    rows: dict[str, list[Row]] = {MADE: [], DRAWS: [], LOWS: []}
    for kind, (combos, (total,)) in class_sums(masks, weights[None], game, board, dead).items():
        rows[kind.group].append(
            Row(kind.filter, kind.label, combos, total, min(total / whole, 1.0))
        )
    found = Breakdown(rows[MADE], rows[DRAWS])
    if game.hilo:
        found.lows = rows[LOWS]
    return found


def class_sums(
    masks: Masks,
    figures: Weights,
    game: Game,
    board: Sequence[int],
    dead: Sequence[int],
    by_nuts: bool = False,
) -> dict[HandClass, tuple[int, list[float]]]:
    """For each class, how many of the hands are in it, and their sums of ``figures`` [m, hands].

    With ``by_nuts``, each kind of draw is split into the nut draws and the weaker ones.
    """
    grid = grid_of(game.hole, game.lowest_rank)
    made, draws = MadeHands(grid, game, board), Draws(grid, game, board, dead)
    sets = {
        _named(MADE, name): made.of_class(name, None, False)
        for name in reversed(made_hands_in(game))
    }
    for name in ("FD", "BDFD", "WRAP", "OESD", "GUT", "NAKED") if len(board) < 5 else ():
        if name != "BDFD" or len(board) == 3:
            sets |= _draw_sets(draws, name, by_nuts)
    combos, totals = np.zeros(len(sets), np.int64), np.zeros((len(sets), len(figures)))
    lows = Lows(grid, game, board) if game.hilo else None
    places = sum(lows.tiers.values()) + 1 if lows else 0
    low_combos, low_totals = np.zeros(places, np.int64), np.zeros((len(figures), places))
    for chunk in chunks(len(masks)):
        cells = grid.locate(masks[chunk])
        for index, hands in enumerate(sets.values()):
            inside = grid.holds(hands, *cells)
            combos[index] += np.count_nonzero(inside)
            totals[index] += (figures[:, chunk] * inside).sum(axis=1)
        if lows:
            held = lows.places[cells[0]]
            low_combos += np.bincount(held, minlength=places)
            low_totals += [np.bincount(held, each, places) for each in figures[:, chunk]]
    sums = dict(zip(sets, zip(combos.tolist(), totals.tolist(), strict=True), strict=True))
    for name, label, span in _low_rows(lows) if lows else ():
        found = int(low_combos[span].sum()), low_totals[:, span].sum(axis=1).tolist()
        sums[HandClass(LOWS, name, label)] = found
    return sums


def _named(group: str, name: str) -> HandClass:
    return HandClass(group, f"@{name}", _LABELS.get(name, name.lower()))


def _draw_sets(draws: Draws, name: str, by_nuts: bool) -> dict[HandClass, HandSet]:
    kind, hands = _named(DRAWS, name), draws.of_kind(name)
    if not by_nuts or name == "NAKED":
        return {kind: hands}
    tiered = name in TIERED_DRAWS
    nuts = draws.of_kind(name, 1) if tiered else draws.to_the_nuts(name)
    return {
        HandClass(DRAWS, f"@{name}1" * tiered, f"nut {kind.label}"): nuts,
        HandClass(DRAWS, f"@{name}!@{name}1" * tiered, f"weaker {kind.label}"): hands & ~nuts,
    }


def _low_rows(lows: Lows) -> Iterator[tuple[str, str, slice]]:
    """The filter, the label and the places of each row."""
    for name in LOW, LOW_DRAW:
        noun = "low" if name == LOW else "low draw"
        if lows.tiers[name]:
            yield f"@{name}", f"any {noun}", lows.span(name)
        for tier in range(1, lows.tiers[name] + 1):
            ending = {1: "st", 2: "nd", 3: "rd"}.get(tier % 20, "th")
            rank = "nut" if tier == 1 else f"{tier}{ending}"
            yield f"@{name}{tier}", f"{rank} {noun}", lows.span(name, tier)

"""Writing a range as compact text that parses back to the same combos and weights."""

from __future__ import annotations

from gpu_equity.games import Game
from gpu_equity.ranges.expansion.arrays import read_combos
from gpu_equity.ranges.writer.ppt import write_ppt
from gpu_equity.ranges.writer.stove import write_stove
from gpu_equity_client.inputs import ArrayInput


def write_range(cards: ArrayInput, weights: ArrayInput | None, game: Game) -> tuple[str, str]:
    """The text of a range, and its syntax: ``stove`` for two cards, else ``ppt``.

    Weights are scaled so that the largest is 1, and written with every digit that they need.

    >>> from gpu_equity.games import get_game
    >>> write_range(["AsKs", "AhKh", "AdKd", "AcKc", "7h2d"], [2, 2, 2, 2, 1], get_game("holdem"))
    ('AKs,7h2d:0.5', 'stove')
    """
    masks, given = read_combos(cards, weights, game)
    scaled = given / given.max()
    masks, scaled = masks[scaled > 0], scaled[scaled > 0]
    if int(masks[0]).bit_count() == 2:
        return write_stove(masks, scaled, game), "stove"
    return write_ppt(masks, scaled, game), "ppt"

"""Describing a range that is given as arrays: as text, or by made hand and draw."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gpu_equity.cards import mask_of
from gpu_equity.games import Game
from gpu_equity.ranges.board.breakdown import Breakdown, break_down
from gpu_equity.ranges.expansion.arrays import read_combos
from gpu_equity.ranges.writer.ppt import write_ppt
from gpu_equity.ranges.writer.stove import write_stove
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.inputs import ArrayInput


def write_range(cards: ArrayInput, weights: ArrayInput | None, game: Game) -> tuple[str, str]:
    """The text of a range, and its syntax: ``stove`` for two cards, else ``ppt``.

    ``cards`` is [n, k], and ``weights`` is [n] or ``None`` for equal weights. Weights are scaled
    so that the largest is 1, and are not rounded. Bad arrays raise `RangeError` or `CardError`.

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


def breakdown(
    cards: ArrayInput,
    weights: ArrayInput | None,
    game: Game,
    board: Sequence[int],
    dead: Sequence[int] = (),
) -> Breakdown:
    """Sort the combos that avoid the board and the dead cards by made hand and by draw.

    ``cards`` and ``weights`` are as in `write_range`. ``board`` (3 to 5 cards) and ``dead`` are
    card numbers. Raises `RangeError` if they block every combo.

    >>> from gpu_equity.games import get_game
    >>> rows = breakdown(["AsAh", "KhKd", "QsJs"], [1, 1, 2], get_game("holdem"), (47, 23, 0))
    >>> [(row.name, row.share) for row in rows.made if row.combos]
    [('@SET', 0.25), ('@OVERPAIR', 0.25), ('@OTHER', 0.5)]
    """
    if not 3 <= len(board) <= 5:
        raise InvalidInputError(f"a breakdown needs a board of 3 to 5 cards, not {len(board)}")
    masks, held = read_combos(cards, weights, game)
    if int(masks[0]).bit_count() != game.hole:
        raise RangeError(f"a breakdown needs hands of {game.hole} cards in {game.name}")
    free = masks & np.uint64(mask_of({*board, *dead})) == 0
    if not free.any():
        raise RangeError("the range is empty: the board and dead cards block every combo")
    return break_down(masks[free], held[free], game, board, dead)

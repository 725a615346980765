"""The 13 x 13 grid of two-card hands: pairs on the diagonal, and suited hands above it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cli.output import console
from gpu_equity.games import Game
from gpu_equity_client.cards import RANKS
from gpu_equity_client.results import Expansion, HandEquities

Floats: TypeAlias = NDArray[np.float64]

_RANKS = RANKS[::-1]
_CELL = 5
_RED_TO_GREEN = (167, 173, 209, 215, 221, 227, 191, 149, 113, 77)  # of a terminal's 256 colours
_PALE_TO_FULL = (194, 157, 114, 77)


def cell_sums(cards: NDArray[np.uint8], values: Floats | None = None) -> Floats:
    """[13, 13]: the sum of a figure over each cell's hands, aces first."""
    places = 12 - cards.astype(np.intp) // 4
    high, low = places.min(axis=1), places.max(axis=1)
    cells = np.where(cards[:, 0] % 4 == cards[:, 1] % 4, 13 * high + low, 13 * low + high)
    return np.bincount(cells, values, 169).astype(np.float64).reshape(13, 13)


def print_range_grid(found: Expansion, game: Game, removed: set[int]) -> None:
    """Show a cell's name if all of it is in the range, and otherwise the share that is."""
    live = np.array(list(combinations(sorted(set(game.deck) - removed), 2)), np.uint8)
    shares = cell_sums(found.cards, found.weights) / np.maximum(cell_sums(live), 1)

    def describe(name: str, share: float) -> tuple[str, int]:
        if share > 1 - 1e-12:
            return name, _PALE_TO_FULL[-1]
        text = "<1%" if share < 0.005 else f"{min(share, 0.99):.0%}"
        return text, _PALE_TO_FULL[int(share * 3)]

    _print(np.where(shares > 0, shares, np.nan), game, describe)


def print_equity_grid(found: HandEquities, game: Game) -> None:
    """Each cell's equity in percent, with its hands weighted by how often they are dealt."""
    dealt = found.weights * found.opposing
    won, total = cell_sums(found.cards, dealt * found.equity), cell_sums(found.cards, dealt)

    def describe(_: str, equity: float) -> tuple[str, int]:
        text = f"{100 * equity:.1f}".replace("100.0", "100")
        return text, _RED_TO_GREEN[min(int(equity * 10), 9)]

    _print(won / np.where(total > 0, total, np.nan), game, describe)


def _print(values: Floats, game: Game, describe: Callable[[str, float], tuple[str, int]]) -> None:
    """Print the grid. NaN marks an empty cell."""
    from rich.text import Text

    out, ranks = console(), _RANKS[: 13 - game.lowest_rank]
    out.print(" " + "".join(f"{rank:>{_CELL}}" for rank in ranks), style="bold")
    for row, rank in enumerate(ranks):
        line = Text.assemble((rank, "bold"), " ")
        for column, other in enumerate(ranks):
            name = rank + other + "s" * (row < column) if row <= column else other + rank + "o"
            if np.isnan(values[row, column]):
                line.append(f"{'.':>{_CELL - 1}} ", "dim")
            else:
                text, colour = describe(name, values[row, column])
                line.append(f"{text:>{_CELL - 1}} ", f"color(16) on color({colour})")
        if not out.is_terminal:
            line.rstrip()
        out.print(line)
    out.print("Suited hands are above the diagonal, and offsuit hands below.", style="dim")

"""The solvers' calls on one thread: ``OPENBLAS_NUM_THREADS=1 python -m benchmarks.showdown``.

``showdown_values`` is compared with a NumPy product of the same rows and a dense matrix of the same
type, which is what a solver would otherwise use. The product gives the values alone, and we also
give the masses. Times are CPU time, so more BLAS threads would only make the product look worse.
"""

from __future__ import annotations

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import (
    duration,
    median_seconds,
    print_header,
    print_row,
    processor,
    timed,
    times,
)
from gpu_equity import Engine
from gpu_equity.games import GAMES

RIVER, TURN, FLOP = "Ks7h6h9cAh", "Ks7h6h9c", "Ks7h6h"
ROUNDS, BUDGET = 3, 0.05
MOST_DENSE = 10_000

# The game, the board, the number of hands (0 for the 1,326), the type, and numbers of rows.
WORK: tuple[tuple[str, str, int, type[np.floating[Any]], tuple[int, ...]], ...] = (
    ("holdem", RIVER, 0, np.float32, (1024, 1, 2, 3, 17, 100, 10_000)),
    ("holdem", RIVER, 0, np.float64, (1024, 1)),
    ("holdem", RIVER, 200, np.float32, (1024, 1)),
    ("holdem", TURN, 0, np.float32, (1024, 1)),
    ("holdem", FLOP, 0, np.float32, (1024, 1, 2, 11, 49)),
    ("holdem", FLOP, 0, np.float64, (1024, 1)),
    ("holdem", "", 0, np.float32, (1024, 1)),
    ("shortdeck", RIVER, 0, np.float32, (1024,)),
    ("shortdeck", "", 0, np.float32, (1024,)),
    ("plo4", RIVER, 2_000, np.float32, (256, 1)),
    ("plo4", RIVER, 100_000, np.float32, (16, 1)),
    ("plo4_hilo", RIVER, 2_000, np.float32, (256,)),
    ("plo6", RIVER, 2_000, np.float32, (256,)),
    ("plo4", FLOP, 2_000, np.float32, (256, 1)),
    ("plo4", TURN, 10_000, np.float32, (24, 1)),
    ("plo4", TURN, 14_000, np.float32, (24, 1)),
)


def deals(game: str, rows: int, cards: int) -> NDArray[np.uint8]:
    """Rows of distinct cards."""
    decks = np.tile(np.array(GAMES[game].deck, np.uint8), (rows, 1))
    return np.random.default_rng(cards).permuted(decks, axis=1)[:, :cards].copy()


def some_hands(game: str, count: int) -> NDArray[np.uint8]:
    """Distinct random hands."""
    hands = np.unique(np.sort(deals(game, 2 * count, GAMES[game].hole)), axis=0)
    return np.random.default_rng(0).permutation(hands)[:count]


def in_turns(*works: Callable[[], object]) -> list[float]:
    """The median time of each. They take turns, so that a change in load affects them alike."""
    rounds = [[median_seconds(work, BUDGET) for work in works] for _ in range(ROUNDS)]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def print_values() -> None:
    """The table of ``showdown_values``."""
    columns = "Game", "Board cards", "Hands", "Type", "Rows", "First call", "Per row, warm"
    print_header(*columns, "Dense product", "Speed-up")
    rng = np.random.default_rng(0)
    for game, board, listed, dtype, counts in WORK:
        hands, width = some_hands(game, listed) if listed else None, listed or 1326
        with Engine("cpu", threads=1) as engine:
            engine.showdown_values([1], "6c7c8c9cTc", game=game, hands=some_hands(game, 1))
            values = partial(engine.showdown_values, board=board, game=game, hands=hands)
            first = duration(timed(partial(values, np.ones(width, dtype)))[0])
            # The time of a product does not depend on the matrix's entries.
            matrix = np.full((width, width), 0.5, dtype) if width <= MOST_DENSE else None
            for rows in counts:
                reach = rng.random((rows, width)).astype(dtype)
                dense = [] if matrix is None else [partial(np.matmul, reach, matrix)]
                ours, *theirs = in_turns(partial(values, reach), *dense)
                versus = (
                    (duration(theirs[0] / rows), times(theirs[0] / ours)) if theirs else ("", "")
                )
                case = game, str(len(board) // 2), f"{width:,}", dtype.__name__, f"{rows:,}"
                print_row(*case, first, duration(ours / rows), *versus)
                first = ""


def print_equities() -> None:
    """The table of ``range_equities`` and ``equity_matrix``."""
    print_header("Call", "Rows", "Per row")
    ranges = np.random.default_rng(0).random((1024, 1326))
    cases: list[tuple[str, Any, Any]] = [("one river", ranges, RIVER), ("one flop", ranges, FLOP)]
    for street, size, rows in (("river", 5, 1024), ("turn", 4, 64), ("flop", 3, 8)):
        cases.append((f"a {street} each", ranges[:rows], deals("holdem", rows, size)))
    cases += [("one range on many rivers", ranges[0], deals("holdem", 1024, 5))]
    cases += [("pre-flop", ranges, ""), ("one river", ranges[:1], RIVER)]
    with Engine("cpu", threads=1) as engine:
        for name, weights, boards in cases:
            rows = len(engine.range_equities(weights, boards))
            (seconds,) = in_turns(partial(engine.range_equities, weights, boards))
            print_row(f"`range_equities`, {name}", f"{rows:,}", duration(seconds / rows))
        for street, board in (("river", RIVER), ("flop", FLOP)):
            (seconds,) = in_turns(partial(engine.equity_matrix, board))
            print_row(f"`equity_matrix`, a {street}", "1", duration(seconds))


def main() -> None:
    """Print both tables."""
    print(f"One thread of {processor()}\n")
    print_values()
    print()
    print_equities()


if __name__ == "__main__":
    main()

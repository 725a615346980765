"""Training rows against ranges, beside the same rows against unknown cards, on one thread.

python -m benchmarks.batches
"""

from __future__ import annotations

from functools import partial
from statistics import median
from typing import Any

import numpy as np

from benchmarks.arrays import deals
from benchmarks.timing import duration, print_header, print_row, timed, times
from gpu_equity import Engine
from gpu_equity.games import get_game
from gpu_equity_client.cards import format_cards

_ROWS, _TRIALS, _ROUNDS = 2000, 1000, 7
_STREETS = {"pre-flop": 0, "flop": 3, "river": 5}


def compare(engine: Engine, name: str, game: str, against: list[Any], target: int | None) -> None:
    """Print the time per row on the flop, and the ratio on each street."""
    hole = get_game(game).hole
    cards, ratios, seconds = deals(_ROWS, hole + 5), [], {}
    unknown = np.full((_ROWS, 1 + len(against), hole), 255, np.uint8)
    unknown[:, 0] = cards[:, :hole]
    hands: Any = unknown[:, :1].copy()
    if name.endswith("strings"):
        hands, against = [[format_cards(hand[0]), *against] for hand in hands], []
    for street, size in _STREETS.items():
        boards = cards[:, hole : hole + size].copy()
        ask = partial(
            engine.equity_batch, boards=boards, game=game, method="sample", trials=_TRIALS
        )
        works = partial(ask, hands, against=against), partial(ask, unknown)
        rounds = [[timed(work)[0] for work in works] for _ in range(_ROUNDS)]
        ratios.append(times(median(ranged / plain for ranged, plain in rounds)))
        seconds[street] = duration(median(ranged for ranged, _ in rounds) / _ROWS)
    print_row(name, seconds["flop"], *ratios, times(target) if target else "")


def main() -> None:
    """Print the table."""
    weights = np.random.default_rng(0).random((_ROWS, 1326))
    print_header("A known hand against", "Per flop row", *map(str.title, _STREETS), "At most")
    with Engine("cpu", threads=1) as engine:
        run = partial(compare, engine)
        run("`30%`", "holdem", ["30%"], 2)
        run("`30%`, as rows of strings", "holdem", ["30%"], 2)
        run("A weighted range", "holdem", ["30%,22+:0.3"], 2)
        run("Two ranges", "holdem", ["30%", "15%"], 2)
        run("Five ranges", "holdem", ["30%", "15%", "25%", "40%", "20%"], 2)
        run("Its own 1,326 weights, float32", "holdem", [weights.astype(np.float32)], 3)
        run("The same, float64", "holdem", [weights], 3)
        run("Its own weights in two seats", "holdem", [weights, weights[::-1].copy()], 3)
        run("PLO4 `30%`", "plo4", ["30%"], 2)
        run("Two PLO4 ranges", "plo4", ["30%", "20%"], 2)
        run("Five PLO4 ranges", "plo4", ["30%", "15%", "25%", "40%", "20%"], 2)
        run("PLO5 hi-lo `30%`", "plo5_hilo", ["30%"], 2)


if __name__ == "__main__":
    main()

"""Tight Omaha tables compared with easy ones, on one thread, in one run.

    python -m benchmarks.tight [WORD...]

A row's time is that of a whole ``equity`` call to a standard error of 0.001, with the ranges
cached. The easy table has as many seats: a known hand against random ones, on the same board. The
rows are the tight ones of wider.json, and then neighbours with other weights, boards and games.
"""

from __future__ import annotations

import argparse
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.timing import duration, median_seconds, print_header, print_row, processor, times
from gpu_equity import Engine
from gpu_equity_client.inputs import RangeInput

_BOARDS = {"flop": "Qd7c4s", "river": "Qd7c4s9h5h"}


@dataclass(frozen=True)
class Row:
    """A tight table. With a ``power``, weights are uniform random numbers raised to it."""

    name: str
    game: str
    ranges: list[str]
    easy: str
    most: float
    board: str = ""
    power: int = 0


def rows() -> Iterator[Row]:
    """The tight tables of wider.json, and variations of them."""
    listed = json.loads(Path(__file__).with_name("wider.json").read_text())["tight"]
    named = {row["name"]: Row(**row) for row in listed}
    yield from named.values()
    for (street, board), name in itertools.product(_BOARDS.items(), ("T4x9", "T5x6")):
        yield replace(named[name], name=f"{name} on a {street}", board=board)
    for power in 1, 8:
        yield replace(named["T4x9"], name=f"T4x9, weights to the power {power}", power=power)
    five, six = named["T5x6"], named["T6x5"]
    yield replace(five, name="Nine PLO5 seats", ranges=[f"{n}%" for n in range(30, 75, 5)])
    yield replace(five, name="Six PLO5 hi-lo seats", game="plo5_hilo")
    yield replace(six, name="Seven PLO6 seats", ranges=[f"{n}%" for n in range(10, 45, 5)])


def _ranges(engine: Engine, row: Row) -> Sequence[RangeInput]:
    if not row.power:
        return row.ranges
    random = np.random.default_rng(0)
    combos = (engine.expand(text, game=row.game).cards for text in row.ranges)
    return [(cards, random.uniform(0.01, 1, len(cards)) ** row.power) for cards in combos]


def _seconds(engine: Engine, row: Row, ranges: Sequence[RangeInput]) -> float:
    seeds = itertools.count()
    return median_seconds(
        lambda: engine.equity(
            ranges,
            game=row.game,
            board=row.board,
            method="sample",
            target_stderr=0.001,
            seed=next(seeds),
        )
    )


def main() -> None:
    """Run the chosen rows and print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="run the rows that hold one")
    words = parser.parse_args().words or [""]
    with Engine("cpu", threads=1) as engine:
        print(f"{processor()}, {engine.info().devices[0]}, one thread\n")
        print_header("Row", "Tight", "Easy", "Ratio", "At most", "Met")
        for row in (row for row in rows() if any(word in row.name for word in words)):
            ranges = _ranges(engine, row)
            engine.equity(ranges, game=row.game, board=row.board, method="sample", trials=1000)
            tight = _seconds(engine, row, ranges)
            easy = _seconds(engine, row, [row.easy, *["random"] * (len(ranges) - 1)])
            verdict = times(row.most), "yes" if tight / easy <= row.most else "NO"
            print_row(row.name, duration(tight), duration(easy), times(tight / easy), *verdict)


if __name__ == "__main__":
    main()

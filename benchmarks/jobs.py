"""File jobs beside the same rows as arrays, in CPU time on one thread.

A job's time includes reading and hashing its file, and writing its parts.

python -m benchmarks.jobs
"""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.arrays import deals
from benchmarks.timing import duration, print_header, print_row, timed
from gpu_equity import Engine
from gpu_equity.cards import Cards, cards_of
from gpu_equity.games import get_game
from gpu_equity.jobs import run_batch, run_table
from gpu_equity.jobs.card_texts import spell
from gpu_equity.jobs.classes import classes_of
from gpu_equity.jobs.table import STREETS

_ROUNDS = 3
_FORMATS = ("Parquet", "Parquet of numbers", "CSV", "JSON Lines")


def _least(works: list[Callable[[], object]], rounds: int = _ROUNDS) -> list[float]:
    """The least time of each work. They take turns, so that they meet the same conditions."""
    found: list[float] = np.min([[timed(x)[0] for x in works] for _ in range(rounds)], 0).tolist()
    return found


def _in_new_folder(job: Callable[..., object], source: object, **options: Any) -> None:
    with TemporaryDirectory() as folder:
        job(source, folder, seed=1, **options)


def _write(path: Path, kind: str, cards: dict[str, Cards], ranges: dict[str, str]) -> Path:
    count = len(cards["board"])
    columns = {"id": np.arange(count)} | {x: pa.repeat(text, count) for x, text in ranges.items()}
    for name, values in cards.items():
        offsets = np.arange(count + 1) * values.shape[1]
        numbers = pa.ListArray.from_arrays(offsets, values.ravel())
        columns[name] = numbers if kind.endswith("numbers") else spell(values, offsets)
    table = pa.table(columns)
    if kind == "CSV":
        pyarrow.csv.write_csv(table, path)
    elif kind == "JSON Lines":
        path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    else:
        pq.write_table(table, path)
    return path


def compare_batch(
    engine: Engine, name: str, rows: int, seats: int, board: int, *against: str, **options: Any
) -> None:
    """Print the arrays' time per row, and each format's share of their rate."""
    hole = get_game(options.get("game", "holdem")).hole
    cards = deals(rows, seats * hole + board)
    hands, boards = cards[:, board:].reshape(rows, seats, hole).copy(), cards[:, :board].copy()
    known = {f"range{seat}": hands[:, seat] for seat in range(seats)} | {"board": boards}
    ranges = {f"range{seat}": text for seat, text in enumerate(against, seats)}
    with TemporaryDirectory() as folder:
        paths = [_write(Path(folder, kind), kind, known, ranges) for kind in _FORMATS]
        arrays, *files = _least(
            [
                partial(engine.equity_batch, hands, boards, against=list(against), **options),
                *(partial(_in_new_folder, run_batch, x, on=engine, **options) for x in paths),
            ]
        )
    print_row(name, duration(arrays / rows), *(f"{arrays / each:.2f}" for each in files))


def compare_table(engine: Engine, street: str, names: list[str]) -> None:
    """Print the time of ``features`` per row, and the job's share of its rate."""
    classes = classes_of(get_game("holdem"), STREETS[street])
    rows = classes.rows(0, len(classes))
    holes, boards = cards_of(rows.hands, 2), cards_of(rows.boards, STREETS[street])
    features = partial(engine.features, holes, boards, names=names)
    job = partial(_in_new_folder, run_table, street, on=engine, names=names)
    alone, whole = _least([features, job], rounds=1)
    print_row(f"{street}: {', '.join(names)}", duration(alone / len(holes)), f"{alone / whole:.2f}")


def main() -> None:
    """Print the tables. The target for Parquet is 0.5."""
    with Engine("cpu", threads=1) as engine:
        print_header("Share of the arrays' rate", "Arrays, per row", *_FORMATS)
        run, sampled = partial(compare_batch, engine), {"method": "sample", "trials": 1000}
        run("Exact heads-up flops", 200_000, 2, 3)
        run("Exact heads-up rivers", 200_000, 2, 5)
        run("Exact six-way flops", 50_000, 6, 3)
        run("Exact PLO4 flops", 20_000, 2, 3, game="plo4")
        run("Sampled three-way, 1,000 trials", 50_000, 3, 0, **sampled)
        run("Against `30%`, 1,000 trials", 50_000, 1, 3, "30%", **sampled)
        print()
        print_header("Table", "`features`, per row", "Share of its rate")
        compare_table(engine, "flop", ["strength"])
        compare_table(engine, "flop", ["ehs", "ehs2", "histogram"])


if __name__ == "__main__":
    main()

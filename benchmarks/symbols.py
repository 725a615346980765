"""Rows per second for symbols and formulas, on one thread: ``python -m benchmarks.symbols``.

No other library computes these symbols, so the expensive ones are compared with the numpy back end.
"""

from __future__ import annotations

import time

import numpy as np

from gpu_equity import Engine

FORMULA = "ishipair || nsuited == 4 && issuited || nstraightfill == 1 ? pot / 2 : nouts > 8"

# An expression, the size of the board, and the rows for the kernels and for NumPy.
WORK = (
    ("pokerval", 5, 1_000_000, 0),
    (FORMULA, 3, 1_000_000, 0),
    ("nouts", 3, 1_000_000, 5_000),
    ("prwinnow", 3, 1_000_000, 1_000),
    ("run$flush", 3, 50_000, 500),
    ("ron$flush", 3, 5_000, 3),
    ("ron$prnuts", 3, 500, 3),
    ("ron$prnuts", 5, 200_000, 1_000),
    ("ron$prnuts", 0, 1_000_000, 0),
    ("prwin", 3, 2_000, 3),
)


def rows_a_second(engine: Engine, expression: str, size: int, rows: int) -> float:
    """Time an expression on random situations, once the tables are built."""
    decks = np.tile(np.arange(52, dtype=np.uint8), (rows, 1))
    cards = np.random.default_rng(1).permuted(decks, axis=1)
    hole, board = cards[:, :2].copy(), cards[:, 2 : 2 + size].copy()
    engine.formula(expression, hole[:1], board[:1], variables={"pot": 10})
    start = time.perf_counter()
    engine.formula(expression, hole, board, variables={"pot": 10}, seed=1)
    return rows / (time.perf_counter() - start)


def main() -> None:
    """Print the table."""
    print("| Expression | Board cards | Rows a second | Times the numpy back end |")
    print("|---|---:|---:|---:|")
    with Engine(threads=1) as engine, Engine("numpy") as reference:
        for expression, size, rows, plain_rows in WORK:
            speed, ratio = rows_a_second(engine, expression, size, rows), ""
            if plain_rows:
                ratio = f"{speed / rows_a_second(reference, expression, size, plain_rows):,.0f}"
            name = "a formula of five symbols" if expression == FORMULA else f"`{expression}`"
            print(f"| {name} | {size} | {speed:,.0f} | {ratio} |")


if __name__ == "__main__":
    main()

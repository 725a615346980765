"""Regenerate the tables in gpu_equity/symbols/data."""

from __future__ import annotations

import argparse

from gpu_equity import Engine
from gpu_equity.generators import symbols as generate
from gpu_equity.symbols import preflop


def main() -> None:
    """Write the table that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["preflop", "handranks"])
    parser.add_argument("--trials", type=int, default=4_000_000, help="per hand class and order")
    parser.add_argument("--seed", type=int, default=169)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    with Engine(threads=options.threads) as engine:
        if options.table == "preflop":
            path, text = preflop.TALLIES_FILE, generate.preflop_tallies(engine)
        else:
            path = preflop.HAND_RANKS_FILE
            text = generate.win_chances(engine, options.trials, options.seed)
    path.write_text(text, encoding="utf-8")
    print(f"wrote {path}")


if __name__ == "__main__":
    main()

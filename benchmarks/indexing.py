"""The hand index on one thread: ``python -m benchmarks.indexing``.

Batches are in millions of rows per second of CPU time. The last column is the time of ``index``
over that of ``np.sort`` on the same rows, which is the first step of a hand-written look-up key.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks.timing import (
    duration,
    median_seconds,
    print_header,
    print_row,
    processor,
    timed,
    times,
)
from gpu_equity_client import format_cards
from gpu_equity_client.indexing import HandIndexer

ROWS, SINGLES, BUDGET = 200_000, 500, 0.1
FULL = [2], [2, 3], [2, 4], [2, 5], [2, 3, 1, 1], [4, 3], [4, 5], [4, 3, 1, 1], [6, 5], [1] * 8
SHORT = [2, 5], [2, 3, 1, 1]


def per_second(call: Callable[[Any], object], rows: Any) -> str:
    """Millions of rows per second, in one call."""
    return f"{len(rows) / median_seconds(partial(call, rows), BUDGET) / 1e6:.1f}"


def per_call(call: Callable[[Any], object], items: Sequence[Any]) -> str:
    """The time of a call on one item."""
    return duration(median_seconds(lambda: list(map(call, items)), BUDGET) / len(items))


def print_grouping(rounds: list[int], deck: str) -> None:
    """One row of the table."""
    rng = np.random.default_rng(0)
    decks = np.tile(np.arange(16 if deck == "short" else 0, 52, dtype=np.uint8), (ROWS, 1))
    deals = rng.permuted(decks, axis=1)[:, : sum(rounds)].copy()
    first, _ = timed(lambda: HandIndexer(rounds, deck=deck).index(deals[:2]))
    indexer = HandIndexer(rounds, deck=deck)
    indices = indexer.index(deals)
    in_order = (indexer.size // 3 + np.arange(ROWS, dtype=np.uint64)) % indexer.size
    ours, sort = (median_seconds(partial(call, deals), BUDGET) for call in (indexer.index, np.sort))
    print_row(
        f"{rounds}{', short deck' * (deck == 'short')}",
        duration(first),
        f"{ROWS / ours / 1e6:.1f}",
        per_second(indexer.unindex, indices),
        per_second(indexer.unindex, in_order),
        per_second(indexer.multiplicity, in_order),
        per_call(indexer.index, deals[:SINGLES].tolist()),
        per_call(indexer.index, list(map(format_cards, deals[:SINGLES]))),
        per_call(indexer.unindex, indices[:SINGLES].tolist()),
        times(ours / sort),
    )


def main() -> None:
    """Print the table."""
    print(f"One thread of {processor()}\n")
    batches = "`index`", "`unindex`", "`unindex`, in order", "`multiplicity`, in order"
    singles = "One list", "One text", "One `unindex`"
    print_header("Grouping", "First call", *batches, *singles, "`index` / `np.sort`")
    for deck, groupings in (("full", FULL), ("short", SHORT)):
        for rounds in groupings:
            print_grouping(rounds, deck)


if __name__ == "__main__":
    main()

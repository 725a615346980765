"""Queries beside the calls that do the same work, on one thread.

python -m benchmarks.queries
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

from benchmarks.timing import duration, print_header, print_row, timed, times
from gpu_equity import Engine
from gpu_equity.games import get_game

_TRIALS, _FLOPS, _ROUNDS = 2_000_000, 20_000, 5
_SHARES = "avg(riverEquity(p0)), count(scoops(p0)), histogram(handType(p0, river))"
_TABLES = {
    "Four PLO4 ranges": ("plo4", ["AA", "15%", "30%", "50%"]),
    "Four PLO4 hi-lo ranges": ("plo4_hilo", ["A2", "15%", "30%", "50%"]),
    "Six tight PLO5 ranges": ("plo5", ["10%", "12%", "15%", "20%", "25%", "30%"]),
    "Two Hold'em ranges": ("holdem", ["10%", "30%"]),
}
_OTHERS = (
    "count(inRange(a, 'flop: @WRAP'))",
    "count(inRange(a, 'flop: @SET+'))",
    "count(nutHi(a, river))",
    "avg(outsToHandType(a, flop, straight))",
    "avg(nutHiOuts(a, flop))",
    "avg(HvREquity(a, flop))",
)


def compare(
    name: str, query: Callable[[], object], other: Callable[[], object], count: int, target: str
) -> None:
    """Print a query's rate, and its share of another call's."""
    rounds = [(timed(query)[0], timed(other)[0]) for _ in range(_ROUNDS + 1)][1:]
    rate = count / median(ours for ours, _ in rounds)
    print_row(name, f"{rate:,.0f}", times(median(theirs / ours for ours, theirs in rounds)), target)


def shares(engine: Engine, name: str, every_seat: bool, target: str) -> None:
    """Shares and hand types, against ``equity`` for as many trials."""
    game, ranges = _TABLES[name]
    seats = range(len(ranges) if every_seat else 1)
    selectors = ", ".join(_SHARES.replace("p0", f"p{seat}") for seat in seats)
    players = ", ".join(f"p{seat}='{text}'" for seat, text in enumerate(ranges))
    text = f"select {selectors} from game='{game}', {players}"
    query = partial(engine.query, text, method="sample", trials=_TRIALS)
    other = partial(engine.equity, ranges, game=game, syntax="ppt", method="sample", trials=_TRIALS)
    compare(f"{name}, {'every' if every_seat else 'one'} seat", query, other, _TRIALS, target)


def flop_equity(engine: Engine) -> None:
    """Odds Oracle's published query, against ``equity_batch`` on rows dealt in the same way."""
    text = "select histogram(equity(a, flop)) from game='omahahi', a='TJ98', b='****'"
    rng, rundowns = np.random.default_rng(0), engine.expand("TJ98", game="plo4", syntax="ppt").cards
    first, keys = rng.choice(rundowns, _FLOPS), rng.random((_FLOPS, len(get_game("plo4").deck)))
    np.put_along_axis(keys, first, 2, axis=1)
    rest = np.argsort(keys)[:, :7].astype(np.uint8)
    hands, boards = np.stack([first, rest[:, :4]], axis=1), rest[:, 4:].copy()
    other = partial(engine.equity_batch, hands, boards, game="plo4", method="exact")
    query = partial(engine.query, text, trials=_FLOPS)
    compare("The flop equity histogram, against `equity_batch`", query, other, _FLOPS, "0.67x")


def main() -> None:
    """Print the tables."""
    with Engine("cpu", threads=1) as engine:
        print_header("Query", "Deals per second", "Of the other call's rate", "Target")
        shares(engine, "Four PLO4 ranges", True, "0.33x")
        for name in _TABLES:
            shares(engine, name, False, "0.33x" if name == "Four PLO4 ranges" else "")
        flop_equity(engine)
        print()
        print_header("Selector, for two PLO4 ranges", "Per deal")
        for selector in _OTHERS:
            trials = 2000 if "HvR" in selector else 200_000
            text = f"select {selector} from game='plo4', a='30%', b='AA'"
            seconds, _ = timed(partial(engine.query, text, trials=trials))
            print_row(f"`{selector}`", duration(seconds / trials))


if __name__ == "__main__":
    main()

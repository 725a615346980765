"""Exact multiway Hold'em compared with OMPEval, one thread each, in one run.

    python -m benchmarks.exact [NAME...]

The rows are the exact ones of wider.json, and then neighbours with other ranges, boards and numbers
of seats, which have no target. OMPEval's answer must agree with ours, or the run stops.
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from benchmarks.timing import duration, print_header, print_row, processor, times
from benchmarks.workloads import Workload, compare, ours
from gpu_equity import Engine

_RIVER = "Ks7h2d9c4h"
_NEIGHBOURS = {
    "known hand": (["AsKs", "QQ+,AK", "JJ,TT,99,AQs"], ""),
    "equal seats": (["QQ+,AKs"] * 3, ""),
    "five seats": (["AA", "KQs", "JJ", "T9s", "55"], ""),
    "one-suit flop": (["66+,ATs+,AJo+", "99+,AQ+", "22+,A2s+,KTs+"], "Jh8h3h"),
    "four on a flop": (["TT+,AK", "QQ+,AQs+", "77+", "ATs+,KQs"], "Qs9s4d"),
    "turn": (["22+,A2+", "55+,A7+,K9+", "22+,A2s+,KT+,QT+"], "Ks7h2d9s"),
    "four on a river": (["22+,AT+", "55+,A9+", "77+,KT+", "88+,A2s+"], _RIVER),
    "six on a river": (["TT+", "AQ+", "88,66,55,33", "ATs+,KQs", "JT,QJs", "A5s,A4s,87s"], _RIVER),
}
_TOO_SLOW_FOR_THE_PEER = {
    "random river": (["random"] * 3, _RIVER),
    "random flop": (["random"] * 3, "Ks7h2d"),
    "four random, river": (["random"] * 4, _RIVER),
}


def workloads() -> dict[str, Workload]:
    """The workloads by name. A target ratio of 0 means that the row has no target."""
    rows = json.loads(Path(__file__).with_name("wider.json").read_text())["exact"]
    found = [Workload(game="holdem", exact=True, peer="pokerfast", **row) for row in rows]
    for peer, tables in (("pokerfast", _NEIGHBOURS), ("", _TOO_SLOW_FOR_THE_PEER)):
        found += [Workload(name, "holdem", *each, True, peer, 0) for name, each in tables.items()]
    return {work.name: work for work in found}


def main() -> None:
    """Run the chosen rows and print the table."""
    rows = workloads()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="; ".join(rows))
    names = parser.parse_args().names
    if unknown := set(names) - set(rows):
        parser.error(f"no such row: {', '.join(sorted(unknown))}")

    with Engine("cpu", threads=1) as engine:
        print(f"{processor()}, {engine.info().devices[0]}, one thread\n")
        print_header("Row", "Algorithm", "OMPEval", "Ours", "Ratio", "Target", "Met")
        for work in (rows[name] for name in names or rows):
            algorithm = engine.equity(work.ranges, board=work.board, method="exact").algorithm
            if not work.peer:
                print_row(work.name, algorithm, "", duration(ours(engine, work).cost), "", "", "")
                continue
            mine, theirs = compare(engine, work, rows)
            ratio = theirs.cost / mine.cost
            met = "yes" if ratio >= work.ratio else "NO"
            verdict = (times(work.ratio), met) if work.ratio else ("", "")
            costs = duration(theirs.cost), duration(mine.cost)
            print_row(work.name, algorithm, *costs, times(ratio), *verdict)


if __name__ == "__main__":
    main()

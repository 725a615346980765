"""A calculation, not a measurement: the most trials a second that an H100 could run.

    python -m benchmarks.gpu_ceiling

It compiles the sampler for sm_90, traces each machine instruction to its source lines, and counts
it as often as those lines run in a trial. The tables are a known hand against random ones.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from importlib import metadata
from math import prod
from pathlib import Path

from benchmarks.timing import print_header, print_row
from devtools.nvrtc import compile_kernel
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.sampling.chain_plan import fit_chain
from gpu_equity.games import GAMES, Game
from gpu_equity.kernels.source import cuda_source

_CYCLES = 132 * 1.98e9  # of all the multiprocessors of an H100 SXM5, a second
_LANES_A_CYCLE = {"all": 128, "integer": 64, "scattered": 1}
_INTEGER = {"LOP3", "SHF", "IADD3", "ISETP", "SEL", "VIMNMX", "LEA", "PRMT", "VIADD", "VIADDMNMX"}


def instructions(hole: int) -> Iterator[tuple[str, list[int]]]:
    """Each one's operation, and the source lines that it was inlined through."""
    files = metadata.files("nvidia-cuda-nvdisasm") or []
    program = next(str(file.locate()) for file in files if file.name == "nvdisasm")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sample.cubin")
        path.write_bytes(compile_kernel("Sample", hole, 90, "-lineinfo").cubin)
        listing = subprocess.check_output([program, "-gi", "-c", path], text=True)
    for notes, code in re.findall(r"((?:\t//## .*\n)+)((?:(?!\t//## ).*\n)+)", listing):
        lines = [int(line) for line in re.findall(r'File ".*?", line (\d+)', notes)]
        for operation in re.findall(r"/\*\w+\*/\s+(?:@\S+ )?(\w+)", code):
            yield operation, lines


def count(game: Game, seats: int) -> Counter[str]:
    """The instructions that one lane runs for a trial, in all and of each kind."""
    source = cuda_source("Sample", game.hole)

    def span(first: str, last: str = "") -> range:
        start = source.index(first)
        end = source.index(last, start) + len(last)
        return range(source.count("\n", 0, start) + 1, source.count("\n", 0, end) + 2)

    table = Table(game, seats, [Slot(0, None, game.hole)] * seats + [Slot(0, None, 5)], 0)
    leg, dealt = fit_chain(table, 1.0).leg, (seats - 1) / (seats + 1)
    last = "deck = Deck(deck.cards.others() | cards);"
    legs = span("KEEP_LOOP for (u32 done = 0, recent", last)
    # How often each stretch runs, for each run of what is around it.
    repeats = {
        legs: 1 / leg,
        span("if (done) mover.move("): 0,
        span("Cards dealt = mover.used;", "u32 size = mover.undealt;"): 1 / (seats + 1),
        span("Cards dealt = mover.used;", "mine.set_board(cards, 5 -"): seats + 1,
        span("if (needs) {", "mine.set_hand"): dealt,
        span("mine.set_board(cards, 5 -"): 0,
        span("KEEP_LOOP for (; done < end;", last): leg,
        span(last): 0,
        span("note(showdown, ended, live"): 0,
        span("Pot<K> pot(tables);\n        KEEP_LOOP", "pot.show(rating);")[1:]: seats,
        span("pot.highs &= -live", "mine[OUTCOMES] +=")[1:]: seats,
        span("KEEP_LOOP for (u32 start = tables.lowest_rank", "splat(straight_flush)"): 0,
        span("carry(showdown, categories, team);"): seats / 15,
    }
    rating = span("FN Vec without_flush(", "return gather(tables.flush, mine | board.suited);")
    counts: dict[str, float] = dict.fromkeys([*_LANES_A_CYCLE, "loads"], 0.0)
    for operation, lines in instructions(game.hole):
        if any(line in legs for line in lines):
            times = prod(n for part, n in repeats.items() if any(line in part for line in lines))
            scattered = operation == "LDG" and any(line in rating for line in lines)
            counts["all"] += times
            counts["integer"] += times * (operation in _INTEGER)
            counts["loads"] += times * (operation == "LDG")
            counts["scattered"] += times * scattered
    return Counter({kind: round(times) for kind, times in counts.items()})


def main() -> None:
    """Print the table."""
    kinds = {"all": "Instructions", "integer": "Integer", "scattered": "Scattered reads"}
    print_header("Table", *(f"{title}: count, ceiling" for title in kinds.values()), "All reads")
    for name, game, seats in (("Six-way PLO4", "plo4", 6), ("Heads-up Hold'em", "holdem", 2)):
        counts = count(GAMES[game], seats)
        ceilings = {kind: _CYCLES * _LANES_A_CYCLE[kind] / counts[kind] for kind in kinds}
        cells = (f"{counts[kind]:,}, {ceilings[kind] / 1e9:.1f} billion" for kind in kinds)
        print_row(name, *cells, str(counts["loads"]))


if __name__ == "__main__":
    main()

"""How fast ranges expand: ``python -m benchmarks.ranges``.

"Cold" is with an empty cache, in a process that has expanded a range of that game before. "First"
is in a new process, so it includes building the game's tables and loading its order.
"""

from __future__ import annotations

import multiprocessing
import resource
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from benchmarks.timing import duration, median_seconds, print_header, print_row, timed
from gpu_equity.cards import cards_in, cards_of, subsets
from gpu_equity.games import get_game
from gpu_equity.ranges import Expander
from gpu_equity.ranges.classes import game_classes
from gpu_equity_client.cards import RANKS, format_cards, parse_cards

# A text, and its board.
HOLDEM = (
    ("15%", ""),
    ("66+,A4s+,K8s+,Q9s+,J9s+,T9s,A9o+,KTo+,QTo+,JTo", ""),
    ("QQ+,JJ-77:0.5,AK,AQs-ATs:0.75,[25]A5s-A2s,76s[/25]", ""),
    ('A"2-7"{ss},99-AA,[56+]', ""),
    ("AK,22-99=30 AA-TT=70", ""),
    ("@TOPPAIR+,@FD,@OESD", "Ks9s7d"),
)
OMAHA = (
    ("30%", ""),
    ("AA**{ds},[AB]**", ""),
    ('"AKQJ-"{ss|ds},BBB*!AA', ""),
    ("AA,KK,([T+][T+][T+][T+]):xxyy", ""),
    ("rroo:xxyy,$R$R$W$W", ""),
    ("AA@100,KK@50,$ds@25", ""),
    ("@SET+,@WRAP:@FD", "Ks9s7d"),
    ("!AA", ""),
)
TARGETS = {"holdem": "1 ms", "plo4": "30 ms", "plo5": "300 ms", "plo6": "3 s, 1 GB"}


def expand_cold(text: str, game: str, board: str = "") -> int:
    """Expand with an empty cache."""
    return len(Expander().expand(text, game=get_game(game), board=parse_cards(board)).masks)


def measure_game(game: str) -> list[str]:
    """A row of the first table. It runs in a process of its own, for the sake of the memory."""
    work = [
        partial(expand_cold, text, game, board)
        for text, board in (HOLDEM if game == "holdem" else OMAHA)
    ]
    first, _ = timed(work[0])
    seconds = [median_seconds(each, 0.2) for each in work]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    times = (statistics.median(seconds), max(seconds), first)
    return [game, *map(duration, times), f"{megabytes:,.0f} MB", TARGETS[game]]


def monker_file(game: str) -> str:
    """Every class, with a random weight and EV."""
    rng, lines = np.random.default_rng(1), []
    for mask in game_classes(get_game(game)).examples().tolist():
        cards = cards_in(mask)
        suits = ("".join(RANKS[card >> 2] for card in cards if card & 3 == s) for s in range(4))
        name = "".join(f"({ranks})" if len(ranks) > 1 else ranks for ranks in suits)
        lines.append(f"{name}\n{rng.random():.3f};{rng.normal(0, 1000):.6f}\n")
    return "".join(lines)


def main() -> None:
    """Print the tables."""
    print_header("Game", "Cold, median", "Cold, slowest", "First", "Peak memory", "Target")
    for game in TARGETS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print_row(*pool.submit(measure_game, game).result())

    hands = [format_cards(hand) for hand in cards_of(subsets(range(52), 4), 4).tolist()]
    weighted = [f"{hand}@{index % 1000 / 10 + 0.1:.1f}" for index, hand in enumerate(hands)]
    texts = {
        "A tenth of the PLO4 combos, listed": (",".join(hands[::10]), "plo4", ""),
        "All 270,725 PLO4 combos, listed": (",".join(hands), "plo4", "2 s"),
        "The same, each with a weight": (",".join(weighted), "plo4", "2 s"),
        "A whole PLO4 Monker file": (monker_file("plo4"), "plo4", "2 s"),
        "A whole PLO5 Monker file": (monker_file("plo5"), "plo5", ""),
        "A known PLO6 hand": ("AsAhKsKh2d3c", "plo6", ""),
    }
    print()
    print_header("Text", "Characters", "Time", "Target")
    for name, (text, game, target) in texts.items():
        seconds = median_seconds(partial(expand_cold, text, game), 0.2)
        print_row(name, f"{len(text):,}", duration(seconds), target)
    again = partial(Expander().expand, "30%", game=get_game("plo4"))
    print_row("A repeated call, from the cache", "3", duration(median_seconds(again, 0.2)), "")


if __name__ == "__main__":
    main()

"""Heavy calls of every public method, within the default limits, for ``benchmarks.waits``.

Each case is a function that builds the arguments and returns the call. Building uses no engine,
so that the call finds every table and cache cold.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations, islice
from operator import methodcaller
from typing import Any

import numpy as np

from gpu_equity import Action, Engine, Strategy
from gpu_equity.cards import Cards, cards_of, subsets
from gpu_equity.games import GAMES
from gpu_equity_client.cards import RANKS, card_name

Call = Callable[[Engine], object]

FLOP, TURN, RIVER = "Ks9s4d", "Ks9s4d2c", "Ks9s4d2c7h"
_NAMES = np.array([list(card_name(card).encode()) for card in range(52)], np.uint8)
_RANDOM = np.random.default_rng(0)


def deals(rows: int, cards: int) -> Cards:
    """Rows of distinct cards. Past a million rows, they repeat."""
    decks = np.tile(np.arange(52, dtype=np.uint8), (min(rows, 1 << 20), 1))
    return np.resize(_RANDOM.permuted(decks, axis=1)[:, :cards], (rows, cards))


def texts(cards: Cards) -> list[str]:
    """Format each row of cards as text."""
    letters = np.ascontiguousarray(_NAMES[cards]).reshape(len(cards), -1)
    return [row.decode() for row in letters.view(f"S{letters.shape[1]}").ravel().tolist()]


def _plo6(text: Any, **options: Any) -> Call:
    return methodcaller("expand", text, game="plo6", **options)


def _all_plo6(*, shuffled: bool = False) -> Cards:
    masks = subsets(range(52), 6)
    return cards_of(_RANDOM.permutation(masks) if shuffled else masks, 6)


def _monker(classes: int) -> str:
    pairs = [a + b for a, b in combinations(RANKS, 2)]
    names = (f"({a})({b})({c})" for a in pairs * 3 for b in pairs for c in pairs)
    return "".join(
        f"{name}\n0.{n % 997:03}1;{n}.5\n" for n, name in enumerate(islice(names, classes))
    )


def _ordering() -> str:
    triples = ["".join(ranks) for ranks in combinations(RANKS, 3)]
    pairs = ["".join(ranks) for ranks in combinations(RANKS, 2)]
    names = [f"({a})({b})" for a, b in combinations(triples, 2)]
    return "\n".join(names + [f"({a})({b}){c}" for a in triples for b in pairs for c in RANKS])


def _strategy() -> Strategy:
    cards = _all_plo6()
    figures = _RANDOM.random(len(cards))
    return Strategy([Action("C", figures, figures), Action("B", 1 - figures, -figures)], cards)


def _rows(method: str, rows: int, hole: int, board: int, *rest: Any, **options: Any) -> Call:
    cards = deals(rows, hole + board)
    return methodcaller(method, cards[:, :hole], cards[:, hole:], *rest, **options)


def _formula(expression: str, rows: int, **options: Any) -> Call:
    cards = deals(rows, 5)
    return methodcaller("formula", expression, cards[:, :2], cards[:, 2:], **options)


def _evaluate_texts(convert: Callable[[list[str]], object]) -> Call:
    cards = deals(2_000_000, 7)
    return methodcaller("evaluate", convert(texts(cards[:, :2])), convert(texts(cards[:, 2:])))


def _batch(rows: int, seats: int, hole: int, board: int, **options: Any) -> Call:
    cards = deals(rows, seats * hole + board)
    hands = cards[:, board:].reshape(rows, seats, hole)
    return methodcaller("equity_batch", hands, cards[:, :board], **options)


def _batch_texts(rows: int, second: str | None = None) -> Call:
    cards = deals(rows, 9)
    others = [second] * rows if second else texts(cards[:, 2:4])
    hands = list(zip(texts(cards[:, :2]), others, strict=True))
    return methodcaller("equity_batch", hands, texts(cards[:, 4:]))


def _equity(*ranges: Any, method_name: str = "equity", **options: Any) -> Call:
    return methodcaller(method_name, ranges, **options)


def _hands(*ranges: str, **options: Any) -> Call:
    return _equity(*ranges, method_name="hand_equities", **options)


def _range_equities(rows: int, board: int) -> Call:
    weights = _RANDOM.random((rows, 1326), np.float32)
    return methodcaller("range_equities", weights, deals(rows, board) if board else "")


def _every_game(engine: Engine) -> None:
    for name, game in GAMES.items():
        engine.evaluate([list(range(52 - game.hole, 52))], "9c8c7d", game=name)


CASES: dict[str, Callable[[], Call]] = {
    "expand random": lambda: _plo6("random"),
    "expand percentage": lambda: _plo6("90%", board=FLOP),
    "expand slice": lambda: _plo6("[**]{ds},BB{op}!AA", syntax="slice"),
    "expand slice shares": lambda: _plo6("A=30 K=20 60%=50", board=FLOP),
    "expand filter": lambda: _plo6("RROO:xxyy,!J+"),
    "expand made hands": lambda: _plo6("@PAIR+,@WRAP:@FD,27<", board=FLOP),
    "expand ppt weights": lambda: _plo6("80%@50,AA@70,$ds@20", syntax="ppt", board=FLOP),
    "expand eq filter": lambda: methodcaller("expand", "eq>0.6", game="plo5", board=RIVER),
    "expand strategy": lambda: _plo6("evdiff>0.2,count>0.9", strategy=_strategy()),
    "expand monker": lambda: _plo6(_monker(960_000)),
    "expand monker fault": lambda: _plo6(_monker(960_000) + "AAKKQQ\nhalf"),
    "expand monker strategy": lambda: _plo6(
        "ev>5", strategy=Strategy([Action("B", monker=_monker(960_000))])
    ),
    "expand own ordering": lambda: _plo6("5%", ordering=_ordering()),
    "expand list": lambda: _plo6(",".join(texts(deals(3_800_000, 6)))),
    "expand weighted list": lambda: _plo6("@50,".join(texts(deals(3_000_000, 6))), syntax="ppt"),
    "expand list of symbols": lambda: _plo6(
        "\ufeff" + ",".join(texts(deals(3_800_000, 6))).replace("s", "♠"), syntax="filter"
    ),
    "expand many patterns": lambda: _plo6(",".join(texts(deals(20_000, 4)))),
    "expand many macros": lambda: _plo6("AA" + "$ds" * 1_400_000, syntax="ppt"),
    "expand stove list": lambda: methodcaller("expand", ":0.5,".join(texts(deals(99_000, 2)))),
    "expand spaces": lambda: methodcaller("expand", "AA" + " " * 49_000_000 + ",KK"),
    "expand one long word": lambda: methodcaller("expand", "AA:0." + "1" * 49_000_000),
    "expand nonsense": lambda: methodcaller("expand", "AA,?" * 12_000_000),
    "expand array": lambda: _plo6(_all_plo6(), board=FLOP),
    "expand shuffled array": lambda: _plo6(
        (_all_plo6(shuffled=True), _RANDOM.random(20_358_520)), board=FLOP
    ),
    "evaluate first use": lambda: _every_game,
    "evaluate rows": lambda: _rows("evaluate", 100_000_000, 2, 5),
    "evaluate plo6 rows": lambda: _rows("evaluate", 20_000_000, 6, 5, game="plo6"),
    "evaluate int64": lambda: methodcaller("evaluate", deals(50_000_000, 2).astype(int), ""),
    "evaluate one board": lambda: methodcaller("evaluate", deals(100_000_000, 2), "2c2d2h"),
    "evaluate lists": lambda: methodcaller("evaluate", deals(3_000_000, 2).tolist()),
    "evaluate texts": lambda: _evaluate_texts(list),
    "evaluate array of texts": lambda: _evaluate_texts(np.array),
    "batch rivers": lambda: _batch(20_000_000, 2, 2, 5),
    "batch preflop": lambda: _batch(5_000_000, 2, 2, 0),
    "batch plo6 flops": lambda: _batch(200_000, 6, 6, 3, game="plo6"),
    "batch sampled": lambda: _batch(100_000, 6, 4, 0, game="plo4", method="sample"),
    "batch bad rows": lambda: methodcaller("equity_batch", np.zeros((1_000_000, 2, 2), np.uint8)),
    "batch texts": lambda: _batch_texts(1_000_000),
    "batch ranges": lambda: _batch_texts(1_000_000, "15%"),
    "features preflop": lambda: _rows("features", 100_000, 2, 0),
    "features flops": lambda: _rows("features", 2_000_000, 2, 3),
    "features rivers": lambda: _rows("features", 30_000_000, 2, 5, names=["strength"]),
    "features plo6": lambda: _rows("features", 900_000, 6, 3, game="plo6"),
    "features plo6 ehs": lambda: _rows("features", 20_000_000, 6, 3, game="plo6", names=["ehs"]),
    "features plo6 clusters": lambda: _rows(
        "features", 5_000_000, 6, 3, game="plo6", names=["ochs"], clusters=["50%", "AA"]
    ),
    "symbols plain": lambda: _rows("symbols", 20_000_000, 2, 5, ["pokerval", "nstraightfill"]),
    "symbols tallies": lambda: _rows("symbols", 500_000, 2, 3, ["ron$prnuts", "nouts", "prwin"]),
    "symbols sampled": lambda: _rows("symbols", 500_000, 2, 3, ["prwin"], opponents=9),
    "formula variables": lambda: _formula(
        "pot * nouts", 50_000_000, variables={"pot": np.ones(50_000_000)}
    ),
    "formula long": lambda: _formula("+".join(f"rankhi**1.{n}%7" for n in range(5000)), 200_000),
    "formula_average exact": lambda: methodcaller(
        "formula_average", "isflush", "random", street="river", method="exact"
    ),
    "formula_average sampled": lambda: methodcaller(
        "formula_average", "prwin", "random", street="flop", method="sample", trials=10**7
    ),
    "range_equities preflop": lambda: _range_equities(20_000, 0),
    "range_equities flops": lambda: _range_equities(2_000, 3),
    "range_equities rivers": lambda: _range_equities(100_000, 5),
    "equity_matrix preflop": lambda: methodcaller("equity_matrix"),
    "equity_matrix flop": lambda: methodcaller("equity_matrix", FLOP),
    "equity match-up table": lambda: _equity("15%", "30%"),
    "equity exact multiway": lambda: _equity("20%", "20%", "30%", method="exact"),
    "equity exact plo6": lambda: _equity("50%", "60%", game="plo6", board=TURN, method="exact"),
    "equity sampled": lambda: _equity(*["random"] * 6, game="plo4", trials=10**10),
    "equity tight plo6": lambda: _equity("12%", "15%", "20%", "25%", "30%", game="plo6"),
    "equity weighted plo6": lambda: _equity("90%@50,AA", "80%", game="plo6", board=FLOP),
    "hand_equities plo4": lambda: _hands("15%", "30%", "40%", game="plo4", board=FLOP),
    "hand_equities plo6": lambda: _hands("50%", "30%", game="plo6", board=RIVER),
    "flop_equities exact": lambda: _equity("30%", "40%,7h2d", method_name="flop_equities"),
    "flop_equities plo6": lambda: _equity("30%", "40%", method_name="flop_equities", game="plo6"),
    "next_card_equities": lambda: _equity(
        "30%", "40%", "50%", method_name="next_card_equities", game="plo6", board=FLOP
    ),
}

"""Small requests that between them launch every kernel, in every game.

The fake driver, the sanitizers and gpu_check.py all run this list, and compare fingerprints.
``python -m benchmarks.gpu_cases BACKEND [SECONDS]`` prints them.
"""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity import Engine
from gpu_equity.abstraction.spaces import Equities, Histograms, NextBuckets
from gpu_equity.games import GAMES, Game
from gpu_equity.kernels.launch import written
from gpu_equity.kernels.specs.convert import Convert, Stored, Wanted
from gpu_equity_client.cards import format_cards, parse_cards

Case = Callable[[Engine], object]

_FLOP, _TURN, _RIVER = "Ah7h6h", "Ah7h6h8d", "Ah7h6h8dKc"  # flushes, straights and lows
_OTHER_BOARD = "QsQcJsJc9s"
_SYMBOLS = ("nouts", "nhandshi", "run$flush", "ron$flush", "run$prnuts", "ron$prnuts", "prwin")


def _deals(game: Game, rows: int, cards: int, seed: int = 0, gone: str = "") -> NDArray[np.uint8]:
    deck = np.tile(np.setdiff1d(game.deck, parse_cards(gone)).astype(np.uint8), (rows, 1))
    return np.random.default_rng(seed).permuted(deck, axis=1)[:, :cards]


def _range(game: Game, combos: int, seed: int, gone: str = "") -> Any:
    """Some random combos with random weights."""
    cards = np.unique(np.sort(_deals(game, combos, game.hole, seed, gone)), axis=0)
    return cards, np.random.default_rng(seed).uniform(0.1, 1, len(cards))


def _known(game: Game, seats: int) -> list[Any]:
    return list(_deals(game, 1, seats * game.hole).reshape(seats, 1, game.hole))


@dataclasses.dataclass(frozen=True)
class Call:
    """A case that calls one method of the engine."""

    method: str
    arguments: tuple[object, ...]
    options: dict[str, object]

    def __call__(self, engine: Engine) -> object:
        return getattr(engine, self.method)(*self.arguments, **self.options)


def call(method: str, /, *arguments: object, **options: object) -> Call:
    """A ``Call``, written as the method's own arguments."""
    return Call(method, arguments, options)


def _evolve(game: Game, engine: Engine) -> object:
    from gpu_equity.generators.orders.evolution import launch_of
    from gpu_equity.ranges.orders import game_classes

    good = np.arange(game_classes(game).count) % 3 == 0
    return list(engine.run([launch_of(game, 3, good, 2, 1, 0)]))


def _convert(engine: Engine) -> object:
    """Every finite float16 above 0, read backwards."""
    source, target = np.arange(0x7C00, dtype=np.uint16), np.zeros(0x7C00, np.float32)
    layout = len(source), 1, 1, source.nbytes - 2, 2**64 - 2, 0, 0, 2
    kinds = Stored.FLOAT_ITEMS, Wanted.AS_FLOATS
    arguments = Convert(*layout, *kinds, source.view(np.uint8), written(target))
    return list(engine.run([arguments.launch()])), target


def _nearest(engine: Engine) -> object:
    """Every distance of the buckets, with numbers of rows and centroids that fill no vector."""
    rng = np.random.default_rng(0)
    points = np.sort(rng.random((77, 9), np.float32))
    turns = np.sort(rng.integers(0, 20, (77, 12), np.uint16))
    shares, by_turn = rng.random((7, 20), np.float32) ** 4, NextBuckets(points[:20], 12)
    found = by_turn.nearest(engine, turns, shares)
    capped = by_turn.nearest(engine, turns, shares, found.distances[::-1].copy())
    return found, capped, [x(9).nearest(engine, points, points[:7]) for x in (Histograms, Equities)]


def _long_list(game: Game, engine: Engine) -> object:
    """More hands than get a matrix. Dead cards leave few runouts."""
    dead = "2c2d3c3d4c4d9c9d9hTcTdThJcJdJhQc"
    hands = _range(game, 11_000, 0, gone=_TURN + dead)[0]
    reach = np.random.default_rng(0).uniform(size=len(hands))
    return engine.showdown_values(reach, _TURN, game=game.name, hands=hands, dead=dead)


def _game_cases(game: Game) -> Iterator[tuple[str, Case]]:
    ask = partial(call, game=game.name)
    sample = partial(ask, "equity", method="sample", trials=3001, seed=1)
    exact = partial(ask, "equity", method="exact", seed=1)
    # PLO6 needs more combos for a sweep to pay, and few lows to keep it short.
    combos, gone = (2000, "2c2d2h2s3c3d3h3s4c4d4h4s") if game.hole == 6 else (300, "")
    wide = [_range(game, combos, seed, gone) for seed in range(3)]
    short = [_range(game, 12, seed, gone=_TURN + _OTHER_BOARD) for seed in range(3)]
    most_seats = (len(game.deck) - 5) // game.hole
    rows = _deals(game, 300, game.hole + 5)
    holes, boards = rows[:, : game.hole], rows[:, game.hole :]
    batch = _deals(game, 5, 2 * game.hole + 4)

    yield "evaluate", ask("evaluate", holes, boards)
    yield "sampled ranges", sample([*wide, "random"])
    yield "sampled long streams", sample([wide[0], "random"], board=_FLOP, trials=70_001)
    yield "sampled full table", sample(["random"] * most_seats, trials=500)
    yield "sampled side pots", sample([*wide[:2], "random"], stakes=[1, 2, 3], second_board="")
    # Each range has a few heavy combos, and at most two seats can hold theirs.
    tight = [_range(game, 300, seed)[0] for seed in range(min(most_seats, 13) - 2)]
    uneven = [(cards, np.where(cards[:, -1] > 49, 1, 1e-6) * cards[:, -1]) for cards in tight]
    yield "sampled tight ranges", _with("starts", "smc", sample(tight, trials=30_001))
    yield "sampled light combos", _with("starts", "smc", sample(uneven, trials=9001))
    yield "exact known hands", exact(_known(game, 2))
    yield "exact full table", exact(_known(game, most_seats - 1))
    yield "exact three ranges", exact(short, board=_TURN)
    yield "exact two boards", exact(short, board=_TURN, second_board=_OTHER_BOARD)
    few = [(cards[::2], weights[::2]) for cards, weights in short]
    twice = {"runs": 2, "shares": True}
    yield "exact runs", exact(few[:2], folded=few[2:], board=_TURN, **twice)
    yield "exact shares", exact(short, board=_RIVER, second_board=_OTHER_BOARD, shares=True)
    yield (
        "sampled runs",
        sample(wide[:2], folded=wide[2:], board=_FLOP, second_board="9c9d9h", **twice),
    )
    yield (
        "sampled full table's shares",
        sample(["random"] * (most_seats - 3), second_board="", shares=True, trials=500),
    )
    yield "exact heads-up", _with("algorithm", "sweep", exact(wide[:2], board=_RIVER))
    yield "exact mirror", _with("algorithm", "sweep", exact([wide[0]] * 2, board=_RIVER))
    yield "hand equities", ask("hand_equities", wide[:2], board=_RIVER, method="exact", seed=1)
    yield (
        "sampled hands",
        ask("hand_equities", wide, board=_FLOP, method="sample", trials=200, seed=1),
    )
    by_flop = {"board": "Ah7h", "method": "sample", "trials": 200, "seed": 1}
    yield "sampled flops", ask("flop_equities", [wide[0], "random"], **by_flop)
    folding = {"folded": wide[2:], "board": _FLOP, "method": "sample", "trials": 200, "seed": 1}
    yield "sampled hands beside a fold", ask("hand_equities", wide[:2], **folding)
    if game.hole == 4:
        yield (
            "exact heads-up in pieces",
            _with("algorithm", "sweep", exact(["7%", "8%"], board=_RIVER)),
        )
    hands = batch[:, 4:].reshape(-1, 2, game.hole)
    yield "batch", ask("equity_batch", hands, batch[:, :4], seed=1)
    yield from _batch_cases(game, short[0], wide[0])
    names = ["strength", "ehs", "ehs2", "ppot", "npot"]
    yield (
        "features",
        ask("features", holes[:2], boards[:2, :4], names=names, trials=999, seed=1),
    )
    listed = wide[0][0][:70]
    reach = np.random.default_rng(0).uniform(size=(21, len(listed)))
    for dtype in (np.float32, np.float64):
        values = partial(ask, "showdown_values", reach.astype(dtype), hands=listed)
        yield f"river values in {dtype.__name__}", values(_RIVER)
        yield f"turn values in {dtype.__name__}", values(_TURN, dead="Ks")
    if game.omaha:
        yield "turn values with no matrix", partial(_long_list, game)
    # The board blocks the last hand, and the first hand blocks the last cluster.
    some, flops = rows[[0, 1, 2], : game.hole], np.vstack([boards[:2, :3], rows[2:3, :3]])
    options = {"opponents": 3, "trials": 32, "seed": 1, "dtype": "float32", "blocked": "zero"}
    options |= {"names": [*names, "ochs"], "clusters": [wide[0], wide[1][0], "random", holes[:1]]}
    yield "multiway features", ask("features", some, flops, **options)
    yield from _query_cases(game)
    yield "evolution", partial(_evolve, game)


def _query_cases(game: Game) -> Iterator[tuple[str, Case]]:
    """Between them they use every instruction."""
    selectors = """avg(riverEquity(a) * 3 / 2 - 1), histogram(fractionalRiverEquity(b)),
        histogram(toString(handType(a, turn)) || toString(flopHandCategory(b))), max(riverCard()),
        avg(fiveCardHiHandNumber(a, flop) + handBoardIntersections(a, turn) + boardSuitCount(turn)),
        min(maxRank(nonIntersectingHandRanks(a, preflop))), count(nutHi(a, turn) or winsHi(b)),
        avg(nutHiOuts(a, turn)), histogram(equity(a, turn)), count(fourFlush(a, turn)),
        count(inRange(a, 'A,K flop: @PAIR2+,@SD,@FD1') or overpair(b, flop))"""
    selectors += ", count(nutLo(a, river) or winsLo(b) or inRange(b, 'turn: @LOW2+'))" * game.hilo
    selectors += ", avg(cardsPlay(a, river))" * (not game.omaha)
    hands = (",".join(map(format_cards, _range(game, 3, x, gone=_TURN)[0])) for x in range(2))
    start = f"select {selectors} from game='{game.name}', a='{next(hands)}@40', b='{next(hands)}'"
    yield "exact query", call("query", f"{start}, board='{_TURN}'", method="exact", seed=1)
    where = "board='A7*[8,9]' where not pairedBoard(turn)"
    yield "sampled query", call("query", f"{start}, {where}", method="sample", trials=300, seed=1)


def _batch_cases(game: Game, short: Any, wide: Any) -> Iterator[tuple[str, Case]]:
    """Rows on every street, with absent seats, side pots, and a bad row."""
    rows, rng = _deals(game, 6, 2 * game.hole + 5, seed=3), np.random.default_rng(3)
    hands, boards = rows[:, 5:].reshape(-1, 2, game.hole).copy(), rows[:, :5].copy()
    boards[0, 3:] = boards[1, 4:] = boards[2, 3:] = hands[3, 1, 1] = 255
    weights = rng.random((6, len(wide[0])))
    weights[5, 7] = np.nan
    present = np.ones((6, 4), bool)
    present[:3, 3] = present[3, 2] = False
    stakes = rng.integers(1, 4, present.shape)
    ask = partial(call, "equity_batch", hands, boards, game=game.name, trials=70, seed=1)
    for method, dtype in ("auto", np.float64), ("sample", np.float32):
        against = [short, (wide[0], weights.astype(dtype))]
        yield f"{method} rows", ask(against=against, present=present, stakes=stakes, method=method)
    if game.name == "holdem":
        yield "pre-flop rows", call("equity_batch", hands[:, :1], against=["QQ+:0.5,AK"], seed=1)


def _with(field: str, value: str, case: Case) -> Case:
    """So that a change of the planning cannot quietly empty a case."""

    def run(engine: Engine) -> object:
        result: Any = case(engine)
        if (found := getattr(result, field)) != value:
            raise AssertionError(f"the case's {field} should be {value}, not {found}")
        return result

    return run


def _holdem_cases() -> Iterator[tuple[str, Case]]:
    rows = _deals(GAMES["holdem"], 3, 7)
    weights = np.random.default_rng(0).uniform(size=(3, 1326))
    sample, exact = (partial(call, "equity", method=each, seed=1) for each in ("sample", "exact"))

    yield "target error", sample(["AK", "TT+", "random"], target_stderr=0.004)
    yield "tight ranges", sample(["JJ+,AK"] * 6, trials=3000)
    yield "listed deals", sample(["AA,KK:1e-7", "AA,QQ:1e-6", "AA,JJ:1e-7"], trials=3000)
    multiway = partial(_with, "algorithm", "multiway_sweep")
    yield "multiway river", multiway(exact(["22+:0.3,A2+", "30%", "random"], board=_RIVER))
    four = ["TT+", "AK:0.3,QQ", "JTs,A5s", "8%"]
    yield "multiway side pots", multiway(exact(four, board=_TURN, stakes=[1, 2, 3, 3]))
    yield (
        "shared ranks",
        _with("algorithm", "shared_ranks", exact(["AK:0.3,AQs", "QQ", "JTs"], board="2s")),
    )
    yield "many runs", sample(["AK", "QQ", "98s"], board=_TURN, runs=20, shares=True, trials=999)
    yield (
        "exact runs from the flop",
        exact(["AsKs", "QdQh"], board=_FLOP, runs=2, dead="2c2d2h2s3c3d3h3s4c4d4h4s5c5d5h5s"),
    )
    yield "range of boards", sample(["AK", "QQ"], board="2c3c4c,9h9d2s", trials=3000)
    yield "turn sweep", call("equity", ["22+,A2+", "random"], board=_TURN, method="exact", seed=1)
    yield "next card", call("next_card_equities", ["AK", "QQ,87s"], board=_TURN, seed=1)
    yield "exact flops", call("flop_equities", ["AK", "QQ,87s"], board="Ah7h", seed=1)
    yield "multiway hands", call("hand_equities", ["AKs", "QQ+", "random"], trials=500, seed=1)
    yield "solver form", call("range_equities", weights, rows[:, 2:])
    yield "solver form on turns", call("range_equities", weights[:2], rows[:2, 2:6])
    yield "conversion", _convert
    yield "nearest centroids", _nearest
    yield "one range on many rivers", call("range_equities", weights[0], rows[:, 2:])
    yield "river values of every hand", call("showdown_values", weights.astype(np.float32), _RIVER)
    yield "matrix", call("equity_matrix", _RIVER)
    yield "all features", call("features", rows[:1, :2], rows[:1, 2:6], seed=1)
    streets = ["AdQc", "7h7s", "Kh9h", "AsKs"], ["3h4cJh", "3h4hJh2d", "3h4hJh2hAs", ""]
    options = {"names": ["strength", "ehs", "ppot", "ochs"], "clusters": ["AK:0.3,22+", "76s"]}
    yield "features by street", call("features", *streets, dtype="float32", seed=1, **options)
    in_pieces = {"opponents": 8, "trials": 192, "bins": 9, "seed": 1}
    yield "features in pieces", call("features", "AdQc", _FLOP, **in_pieces)
    for size in (3, 4, 5):
        symbols = call("symbols", rows[:, :2], rows[:, 2 : 2 + size], _SYMBOLS, seed=1)
        yield f"symbols on {size} cards", symbols


CASES: dict[str, Case] = {
    **{f"{game.name}: {name}": case for game in GAMES.values() for name, case in _game_cases(game)},
    **{f"holdem: {name}": case for name, case in _holdem_cases()},
}


def fingerprint(result: object) -> str:
    """A hash of every bit of a result, except the name of the back end."""
    digest = hashlib.sha256()
    for leaf in _leaves(result):
        digest.update(leaf)
    return digest.hexdigest()[:16]


def _leaves(value: object) -> Iterator[bytes]:
    if dataclasses.is_dataclass(value):
        names = (field.name for field in dataclasses.fields(value))
        yield from _leaves({name: getattr(value, name) for name in names if name != "backend"})
    elif isinstance(value, dict):
        yield from _leaves(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    else:
        yield repr(value).encode()  # which tells any two floats apart


def fingerprints(engine: Engine, prefix: str = "") -> dict[str, str]:
    """Run the cases whose names begin so."""
    return {
        name: fingerprint(case(engine)) for name, case in CASES.items() if name.startswith(prefix)
    }


def by_turns() -> list[str]:
    """The cases' names, ordered so that every game has had its turn when time is short."""
    return sorted(CASES, key=lambda name: name.partition(": ")[2], reverse=True)

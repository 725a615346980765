"""Every function: against the manual's single deals, its plain definition and the interpreter."""

import re

import numpy as np
import pytest

from gpu_equity import RangeError
from gpu_equity.games import GAMES, get_game
from gpu_equity.query.functions import FUNCTIONS
from tests.queries.helpers import assert_close, crowded_deck, text, values
from tests.queries.plain import Deal

SINGLE_DEALS = [
    ("JsTh", "9h8s2c", "outsToHandType(p, flop, straight)", 8),
    ("JsTh", "9h8s2c', dead='7s", "outsToHandType(p, flop, straight)", 7),
    ("Th9h", "8h7h2c3c", "outsToHandType(p, turn, straight)", 6),
    ("Td9d", "8d7d2d", "outsToHandType(p, flop, straight)", 0),
    ("KsJs", "QdTd4c", "nutHiOuts(p, flop)", 6),
    ("Qs5s", "JsKsAs", "nutHi(p, flop)", "true"),
    ("As2s", "KsQsJs", "nutHi(p, flop)", "false"),
    ("As2s", "KsQsJs', dead='Ts", "nutHi(p, flop)", "true"),
    ("AsKh", "AdTd2d", "nutHiForHandType(p, flop)", "true"),
    ("A399", "7s6c2d3h", "nutLo(p, flop)", "true"),
    ("A399", "7s6c2d3h", "nutLo(p, turn)", "false"),
    ("A399", "7s6c4d", "madeLo(p, flop)", "true"),
    ("A299", "Qd8c4c8d", "nutLoOuts(p, turn)", 16),
    ("KdJd", "KsJsTd4c2d", "cardsPlay(p, river)", 2),
    ("Kd3c", "KsJsTd4c2d", "cardsPlay(p, river)", 1),
    ("JhTh", "AsKsQdJdTc", "cardsPlay(p, river)", 0),
    ("AsKd", "2d8s9dAhKs", "handBoardIntersections(p, flop)", 0),
    ("AsKd", "2d8s9dAhKs", "handBoardIntersections(p, turn)", 1),
    ("AsKd", "2d8s9dAhKs", "handBoardIntersections(p, river)", 2),
    ("AhKh", "JhTh9s", "fourFlush(p, flop)", "true"),
    ("AhKh", "Jh2c3d", "threeFlush(p, flop)", "true"),
    ("AK", "JJ4", "flopHandCategory(p)", "flopnothing"),
    ("AJ", "KKJ", "flopHandCategory(p)", "flopsecondpair"),
    ("AK", "KJJ", "flopHandCategory(p)", "floptoppair"),
    ("AsKs", "QsJsTs", "fiveCardHiHandNumber(p, flop)", 1),
    ("Ks9s", "QsJsTs", "fiveCardHiHandNumber(p, flop)", 2),
    ("9s8s", "QsJsTs", "fiveCardHiHandNumber(p, flop)", 3),
    ("As9s", "QsJsTs", "fiveCardHiHandNumber(p, flop)", 487),
    ("7s5d", "4s3s2s", "fiveCardHiHandNumber(p, flop)", 7462),
    ("KK', q='5s6s", "KsQsJs2c4d", "winningHandType()", "flush"),
    ("AA", "", "handRankingFor(p, '10h')", 1),
    ("3s2c", "", "handRankingFor(p, 'vr')", 100),
    ("5s5d", "AsKdJhKc3s", "boardInRange('AKK')", "false"),
    ("5s5d", "AsKdJhKc3s", "boardInRange('AKJ3K')", "false"),
    ("5s5d", "AsKdJhKc3s", "boardInRange('KJAK3')", "true"),
    *(
        ("QsQd", board, f"{function}({street})", value)
        for board, function, *by_street in (
            ("Ks8c7c7s2d", "boardLoCardCount", 2, 2, 3),
            ("Ks7d4s7s3s", "flushingBoard", "false", "true", "true"),
            ("Js9s2c8d7s", "straightBoard", "false", "true", "true"),
            ("Ks7d4c7h3s", "pairedBoard", "false", "true", "true"),
        )
        for street, value in zip(("flop", "turn", "river"), by_street, strict=True)
    ),
]


@pytest.mark.parametrize(("hand", "board", "call", "expected"), SINGLE_DEALS)
def test_the_manuals_single_deals(remote, hand, board, call, expected):
    game = "omaha8" if hand.endswith("99") else "holdem"
    query = f"select min({call}), max({call}) from game='{game}', p='{hand}', board='{board}'"
    assert values(remote.query(query)) == [expected] * 2


def random_deal(rng, game):
    hole, deck = get_game(game).hole, crowded_deck(rng, game).tolist()
    cards = rng.permutation(deck[: 3 * hole + 7]).tolist()
    hands = {name: cards[7 + hole * seat :][:hole] for seat, name in enumerate("abc")}
    return Deal(game, hands, cards[:5], cards[5 : 5 + rng.integers(3)])


def is_rank_set(call):
    return call.partition("(")[0].endswith("Ranks")


def check_plainly(engine, game, seed):
    deal = random_deal(np.random.default_rng([seed, *game.encode()]), game)
    expected = deal.functions("a")
    given = {"board": deal.board, "dead": deal.dead, **deal.hands}
    setting = f"game='{game}', " + ", ".join(f"{key}='{text(x)}'" for key, x in given.items())
    selectors = (f"max(toString({x}))" if is_rank_set(x) else f"max({x})" for x in expected)
    result = engine.query(f"select {', '.join(selectors)} from {setting}")
    for (call, wanted), found in zip(expected.items(), values(result), strict=True):
        wanted = str(wanted).lower() if isinstance(wanted, bool) else wanted
        assert found == (wanted if isinstance(wanted, str) else pytest.approx(wanted)), (
            call,
            setting,
        )


@pytest.mark.parametrize("game", GAMES)
def test_against_the_plain_definitions(engine, game):
    check_plainly(engine, game, 0)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(range(1, 8), marks=pytest.mark.slow),
        pytest.param(range(8, 80), marks=pytest.mark.exhaustive),
    ],
)
def test_against_the_plain_definitions_on_more_deals(engine, game, seeds):
    for seed in seeds:
        check_plainly(engine, game, seed)


def test_no_function_is_left_untested():
    rng = np.random.default_rng(0)
    calls = [x for game in ("holdem", "plo4_hilo") for x in random_deal(rng, game).functions("a")]
    named = set(re.findall(r"\w+", " ".join(calls + [row[2] for row in SINGLE_DEALS]).lower()))
    elsewhere = {name for name in FUNCTIONS if "hvr" in name or "perceived" in name}
    assert {name for name in FUNCTIONS if name[0] != "_"} - named == elsewhere | {"handranking"}


@pytest.mark.parametrize(
    "game", ["holdem", *(pytest.param(x, marks=pytest.mark.slow) for x in [*GAMES][1:])]
)
def test_the_kernel_agrees_with_the_interpreter(engine, reference, game):
    """Here the lanes hold different hands and boards, with weights."""
    rng, hole = np.random.default_rng([*game.encode()]), get_game(game).hole
    deck = crowded_deck(rng, game)[: 3 * hole + 16]
    calls = [x for x in random_deal(rng, game).functions("a") if "nthRank" not in x]
    calls = [x for x in calls if "Outs" not in x or "turn" in x]
    ranges = [
        ",".join(f"{text(rng.permutation(pool)[:hole])}@{weight}" for weight in (100, 40))
        for pool in np.array_split(deck[10:], 3)
    ]
    boards = ",".join(text(rng.permutation(deck[:10])[:5]) for _ in range(2))
    query = f"""select {", ".join(f"histogram({call})" for call in calls if not is_rank_set(call))}
        from game='{game}', a='{ranges[0]}', b='{ranges[1]}', c='{ranges[2].partition("@")[0]}',
        board='{boards}'"""
    assert_close(engine.query(query, method="exact"), reference.query(query, method="exact"))


@pytest.mark.parametrize("game", ["holdem", "plo4"])
@pytest.mark.parametrize(
    ("call", "suffix"), [("handRanking(p)", ""), ("handRankingFor(p, '6h')", "6h")]
)
def test_a_hands_ranking_is_the_least_percentage_that_holds_it(engine, game, call, suffix):
    same = [f"count(({call} <= {n}) = inRange(p, '{n}%{suffix}'))" for n in (1, 2, 15, 99, 100)]
    result = engine.query(f"select {', '.join(same)} from game='{game}', p='*'", method="exact")
    assert values(result) == [1] * 5


FILTERS = [
    *(f"@{name}" for name in ("GUT", "OESD", "WRAP", "SD", "DRAWS", "NAKED", "OTHER", "BDFD1")),
    *(
        f"@{name}{suffix}"
        for name in ("PAIR", "TOPPAIR", "OVERPAIR", "ONEPAIR", "TWOPAIR", "TRIPS", "SET")
        for suffix in ("", "+", "1", "2+")
    ),
    *(f"@{name}{x}" for name in ("STRAIGHT", "FLUSH", "FULL", "QUAD") for x in ("", "1", "3+")),
    *("@FD", "@FD1", "@FD3+", "@STRAIGHTFLUSH", "T9<", "J8>"),
    "(@SET+,@FD)!A",
]
LOW_FILTERS = [f"@{name}{x}" for name in ("LOW", "LOWDRAW") for x in ("", "+", "1", "2", "3+")]


@pytest.mark.parametrize("game", ["holdem", "shortdeck_trips", "plo4_hilo"])
@pytest.mark.parametrize(
    "seeds", [range(2), pytest.param(range(2, 12), marks=pytest.mark.slow)], ids=["few", "more"]
)
def test_street_clauses_select_what_they_do_in_a_range(engine, game, seeds):
    filters = FILTERS + LOW_FILTERS * get_game(game).hilo
    for seed in seeds:
        rng = np.random.default_rng([seed, *game.encode()])
        street = ("flop", "turn", "river")[seed % 3]
        deck = crowded_deck(rng, game)
        dead = rng.permutation(deck[5:])[: 20 if game == "plo4_hilo" else 4]
        given = {"game": game, "board": text(deck[: 3 + seed % 3]), "dead": text(dead)}
        counts = ", ".join(f"count(inRange(p, '{street}: {each}'))" for each in filters)
        setting = ", ".join(f"{key}='{value}'" for key, value in given.items())
        result = engine.query(f"select {counts} from {setting}, p='*'", method="exact")
        for each, share in zip(filters, values(result), strict=True):
            if share:
                combos = len(engine.expand(f"{street}: {each}", **given).cards)
                assert round(share * result.trials) == combos, (each, given)
            else:
                with pytest.raises(RangeError, match="is empty"):
                    engine.expand(f"{street}: {each}", **given)

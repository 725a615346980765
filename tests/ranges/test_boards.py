"""Boards as people type them, against a plain test of every board."""

import random
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from gpu_equity.cards import mask_of
from gpu_equity.engine.deal.seating import fixed_board
from gpu_equity.games import get_game
from gpu_equity.jobs import run_batch
from gpu_equity.ranges import Expander
from gpu_equity_client import Client
from gpu_equity_client.cards import RANKS, card_name, parse_cards
from gpu_equity_client.errors import EquityError, LimitError, RangeError
from tests.ranges.helpers import codes, same

HOLDEM = get_game("holdem")


def boards(text, game="holdem", **options):
    return Expander().expand_boards(text, game=get_game(game), **options)


def with_suits(ranks, *counts):
    """Every board of these ranks whose suits come as often as one of ``counts``."""
    found = set()
    for suits in product(range(4), repeat=len(ranks)):
        cards = {4 * RANKS.index(rank) + suit for rank, suit in zip(ranks, suits, strict=True)}
        if len(cards) == len(ranks) and sorted(Counter(suits).values()) in counts:
            found.add(mask_of(cards))
    return found


@pytest.mark.parametrize("game", ["holdem", "plo4"])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            ["K72r", "k72R", "K-7-2r", "K 7 2 r", "K,7,2,r", "K72 rainbow"],
            with_suits("K72", [1] * 3),
        ),
        (["K72ss", "K72tt", "K|7|2 two-tone", "K72SS"], with_suits("K72", [1, 2])),
        (["K72m", "K72 mono", "K–7–2 m"], with_suits("K72", [3])),
        (["KK7r"], with_suits("KK7", [1, 1, 1])),
        (["TT7ss", "10-10-7tt", "tt7tt"], with_suits("TT7", [1, 2])),
        (
            ["K,7,2", "K-7-2", "K | 7 | 2", "[K, 7, 2]", "K/7/2"],
            with_suits("K72", [1] * 3, [1, 2], [3]),
        ),
        (["K725r"], with_suits("K725", [1] * 4)),
        (["K725ss"], with_suits("K725", [1, 1, 2])),
        (["K725ds"], with_suits("K725", [2, 2])),
        (["K72r,AQ5m", "(K72r|AQ5m)"], with_suits("K72", [1] * 3) | with_suits("AQ5", [3])),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_textures(game, texts, expected):
    for text in texts:
        assert boards(text, game).masks.tolist() == sorted(expected), text


@pytest.mark.parametrize(
    ("text", "plainly"),
    [
        ("Axxr", "A**{rb}"),
        ("Kxx", "K**"),
        ("K,x,x", "K**"),
        ("AKxx", "AK**"),
        ("BBBm", "BBB{ts}"),
        ("K72hh", "(Kh7h2,Kh72h,K7h2h){ss}"),
        ("K72sss", "Ks7s2s"),
        ("Ks72r", "Ks72{rb}"),
        ("K72m-5s", "[K72]5s,Ks7s2s5s"),
        ("K72sss 5", "Ks7s2s5"),
        ("K72r!Ks", "K72{rb}!Ks"),
        ("K72TT", "K72TT"),
        ("AA*R", "AA*R"),
        ("AKQ,JJ", "AKQ,JJ"),
        ("K72-A83", "K72-A83"),
        ("(K,7,2)", "K,7,2"),
    ],
)
def test_other_forms(text, plainly):
    assert same(boards(text), boards(plainly, syntax="slice"))


def test_a_named_syntax_keeps_its_reading():
    assert boards("K72r", syntax="filter").size == 4
    with_one = sum(bool({11, 5, 0} & {c >> 2 for c in flop}) for flop in combinations(range(52), 3))
    assert boards("K,7,2", syntax="slice").count == with_one


@pytest.mark.parametrize(
    ("code", "texts"),
    [
        ("partial_card", ["2h7h9", "2h79c", "2hh9c", "2h 7 9c", "2h-7h-9", "A", "2h7h9c,Ks7d2"]),
        ("word_as_board", ["FALSE", "false", "NaN", "NA", "nan", "dry", "Wet", "all", "TBD"]),
        ("board_notation", ["K72r", "K72ss", "K,7,2", "Kxx", "AhKh-QhJh", "Ah|Kh"]),
        (None, ["K72", "K-7-2", "K72 rainbow", "(2h7h9)", "AsKs*", "Ks72", "BBB", "AKQ", "AAx"]),
        (None, ["xxy", "rro", "AxKxy", "any", "random", "akq", "ABB", "2h7h9c,Ks7d2c"]),
    ],
)
def test_warnings(code, texts):
    for text in texts:
        found = boards(text)
        ours = [each for each in codes(found) if each not in ("ambiguous_syntax", "joined_cards")]
        assert ours == [code] * bool(code), text
        if code:
            assert f"{found.count:,} boards of {found.size} cards" in found.warnings[0].message


@pytest.mark.parametrize(
    ("text", "cause", "at"),
    [("K72r,KK7m", "no board fits 'KK7m'", 5), ("K72r,§", "expected", 5), ("K72ds", "no board", 0)],
)
def test_errors_point_into_the_text_as_typed(text, cause, at):
    with pytest.raises(RangeError, match=cause) as caught:
        boards(text)
    assert (caught.value.text, caught.value.position) == (text, at)


def test_many_forms_are_refused_quickly():
    with pytest.raises(LimitError, match="range_terms"):
        boards("K72ss," * 1_000_000)


@pytest.mark.parametrize("text", ["Kh-7d-2c-5s", "Kh|7d|2c|5s", "Kh7d2c|5s", "[Kh 7d 2c] - 5s"])
def test_joined_cards_are_known_and_keep_their_order(api, text):
    assert parse_cards(text) == parse_cards("Kh7d2c5s")
    ranges = ["AA", "KK,55 flop: @SET"]
    found = api.equity(ranges, board=text)
    assert (found.board_count, found.warnings, found.players[1].combos) == (None, [], 3)
    batch = api.equity_batch([ranges], [text], method="exact")
    assert batch.equity[0, 0] == pytest.approx(found.players[0].equity)


def test_deleting_a_character_gives_an_error_a_warning_or_the_same_cards():
    rng, expander, outcomes = random.Random(12), Expander(), Counter()
    for _ in range(60):
        cards = tuple(rng.sample(range(52), rng.choice([1, 2, 3, 3, 3, 4, 4, 5])))
        names = [card_name(card) for card in cards]
        spell = rng.choice([str, str, str.upper, str.lower, lambda name: name.replace("T", "10")])
        names = [spell(name).replace("h", rng.choice("h♥")) for name in names]
        gap = rng.choice(["", "", " ", ",", ", ", *["-", "|", " | "] * (len(cards) > 2)])
        groups = rng.choice([names, ["".join(names[:3]), *names[3:]]])
        text = rng.choice(["{}", "{}", "[{}]"]).format(gap.join(groups))
        assert fixed_board(text, HOLDEM) == cards
        for at in range(len(text)):
            slip = text[:at] + text[at + 1 :]
            try:
                if (known := fixed_board(slip, HOLDEM)) is None:
                    assert "partial_card" in codes(expander.expand_boards(slip, game=HOLDEM)), slip
                else:
                    assert known == cards, slip
                outcomes[known is None] += 1
            except EquityError:
                outcomes["error"] += 1
    assert len(outcomes) == 3


def test_any_board_gives_a_range_or_our_own_error():
    rng, sizes = random.Random(3), set()
    tokens = [*"AKT72*Bxrmosch-|,/ ([])!&♠\n§", "10", "ss", "tt", "ds", "K72", " flop:", "mono"]
    for _ in range(400):
        text = "".join(rng.choices(tokens, k=rng.randint(0, 2))) + rng.choice(
            ["K72", "K-7-2", "Kh"]
        )
        text += "".join(rng.choices(tokens, k=rng.randint(0, 2)))
        try:
            sizes.add(boards(text, rng.choice(["holdem", "shortdeck"])).size)
        except EquityError as error:
            assert error.text in (text, None) and 0 <= (error.position or 0) <= len(text), text
            assert error.cause.isprintable(), text
    assert sizes == {3, 4, 5}


def test_results_say_what_a_range_of_boards_is(api):
    ranges = ["AsAh", "QsQh"]
    for call in api.equity, api.hand_equities:
        found = call(ranges, board="K72r", dead="Kc")
        assert (found.board_count, found.board_size, codes(found)) == (18, 3, ["board_notation"])
    assert api.next_card_equities(ranges, board="(Ks7d2c)").board_count == 1
    assert "K72, rainbow" in api.expand("K72r", size=3).reading
    assert api.equity_batch([ranges], ["Ks7d2c"]).board_count is None


def test_a_batch_gives_each_rows_boards_and_the_row_of_a_warning(engine, server):
    texts = ["Ks7d2c"] * 2 + ["K72", "2h7h9c5", "2h7h9c5"] + ["Ks7d2c"] * 2
    hands = [["AsAh", "QsQh"]] * 6 + [["AsAh", "T9s+"]]
    with Client(server.address, part_rows=2) as client:
        for api in engine, client:
            found = api.equity_batch(hands, texts, trials=100)
            assert found.board_count.tolist() == [0, 0, 64, 4, 4, 0, 0]
            assert np.array_equal(found.board_size, [0, 0, 3, 4, 4, 0, 0])
            rows = [(each.code, each.row) for each in found.warnings]
            assert rows == [("partial_card", 3), ("connector_plus", 6)]


def test_a_job_names_the_line(api, tmp_path):
    rows = ["AsAh,QsQh,Ks7d2c", "AsAh,QsQh,K72", "", "AsAh,QsQh,2h7h9", *["AsAh,T9s+,2c3c4d"] * 300]
    (tmp_path / "in.csv").write_text("\n".join(["range1,range2,board", *rows]))
    for part_rows in 100, 1000:
        folder = tmp_path / str(part_rows)
        done = run_batch(tmp_path / "in.csv", folder, on=api, trials=100, part_rows=part_rows)
        assert [(each.code, each.message[:7]) for each in done.warnings] == [
            ("partial_card", "line 5:"),
            ("connector_plus", "line 6:"),
            ("board_range", "line 3:"),
        ]
        assert done.warnings[2].message.endswith("'K72' is a range of 64 boards of 3 cards")


def test_the_command_says_what_a_range_of_boards_is(cli):
    ran = cli("equity", "AsAh", "QsQh", "--board", "2h7h9")
    assert "The board is a range of 4 boards of 3 cards." in ran.out
    assert "'9' has no suit" in ran.err

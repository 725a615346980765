"""The forms that people type, each against a plain spelling in a named syntax."""

import random

import numpy as np
import pytest

from gpu_equity.cards import mask_of
from gpu_equity.games import get_game
from gpu_equity.ranges.dialects.auto import parse_range
from gpu_equity_client.cards import format_cards, parse_cards
from gpu_equity_client.errors import CardError, RangeError
from tests.ranges.helpers import codes, expand, same, table, weights_of

AMBIGUOUS = ["ambiguous_syntax"]

HOLDEM = [
    ("[T♥,A♣]", "ThAc", AMBIGUOUS),
    ("[Kc Qh]", "KcQh", []),
    ("['As', '10d']", "AsTd", []),
    ("As; Kd", "AsKd", AMBIGUOUS),
    ("AsKs QhJh", "AsKs,QhJh", []),
    ("Kdxd", "AdKd,Kd2d+", []),
    ("xdxd:0.5,AA", "[50]" + ",".join(f"{r}d2d+" for r in "3456789TJQKA") + "[/50],AA", []),
    ("XX", "random", AMBIGUOUS),
    ("Ax", "A2+", []),
    ("Qxs+", "Q2s+,K2s+,A2s+", []),
    ("22+ Kx+", "22+,K2+,A2+", []),
    ("98-65o", "98o-65o", []),
    ("A5s-A2:0.5,AA", "A5s-A2s:0.5,AA", []),
    ("T5s-", "T5s-T2s", []),
    ("AKs 44- KQs", "AKs,22-44,KQs", []),
    ("AA,K4-", "AA,K4-K2", AMBIGUOUS),
    ("K4-", "K4,Q3,J2", AMBIGUOUS),
    ("44-", "22-44", []),
    ("{AA},{KK, AKs}", "KK+,AKs", []),
    ('"QQ+,AKs"', "QQ+,AKs", []),
    ("[QQ+, AK]", "QQ+,AK", AMBIGUOUS),
    ("{100:QQ+,12.5:22,75:76s,T9s}", "QQ+,22:0.125,76s:0.75,T9s:0.75", []),
    ("AKs,40:JJ,77:0.5", "AKs,JJ:0.4,77:0.2", []),
    ("77:22+,99:AKs", "22+:0.77,AKs:0.99", []),
    ("100:AA,77:55", "AA,55:0.77", []),
    ("77:55,AA:10", "77:55,AA:10", []),
    ("Top 10%", "10%", []),
    ("100.0%, Any two,", "random", []),
    ("20.4%, 22+ Ax+", "22+,A2+", []),
    ("7.7%, 22+ A9s+ KQs", "22+,A9s+,KQs", AMBIGUOUS),
    ("7.4%, 22+ A9s+ KQs", "7.4%,22+,A9s+,KQs", AMBIGUOUS),
    ("5%, 76s", "5%,76s", []),
    ("AJs+,KQs+", "AJs+,KQs", []),
    ("AA:50,KK:100", "AA:0.5,KK", []),
    ("(77+,AT+)!AK", "77+,AT-AQ", AMBIGUOUS),
    ("KT+{ss}", "KTs,AJs", []),
    ("AK:xx", "AKs", []),
    ("AK,KT+,2", "AK,KT+,2x,22", ["lone_rank", *AMBIGUOUS]),
    ("15%!random,AA", "AA", []),
]
OMAHA = [
    ("[Ah Kd 9c 9s]", "AhKd9c9s", []),
    ("AsKs QhJh", "AsKsQhJh", []),
    ("As,Ks,Qh,Jh", "AsKsQhJh", AMBIGUOUS),
    ("AA**ds", "AA{ds}", []),
    ("10987SS", "T987{ss}", []),
    ("AAr", "AA{rb}", AMBIGUOUS),
    ("AAR", "AAR", AMBIGUOUS),
    ("KK76R", "KK76{rb}", []),
    ("KQJx", "KQJ", []),
    ("JT98ds+, 5432 ss", "JT98+{ds},5432{ss}", []),
    ("AAxxds-QQxxds", "QQ+{ds}", []),
    ("AAxx,KK**{ss}", "AA,KK{ss}", []),
    ("AAds,$0g", "AA{ds},AKQJ-", AMBIGUOUS),
    ("A:xxxx", "A{qs}", []),
    ("(AK)QJ", "[AK][Q][J]", []),
    ("(AK)**", "[AK]**", []),
    ("(AK)(QJ),(KQJT)", "[AK][QJ],[KQJT]", []),
    ("(AK)(QJ),AAKK", "[AK][QJ],AAKK", AMBIGUOUS),
    ("(AKQJ)", "AKQJ", AMBIGUOUS),
    ("AKs", "AKs", AMBIGUOUS),
    ("AA:25", "AA25", []),
    ("[AK]**", "[AK]**", []),
    ("[AK][QJ]", "[AK][QJ]", AMBIGUOUS),
    ("$ms", "Ms", ["unknown_macro"]),
    ("$MS", "Ms", ["unknown_macro"]),
    ("$Ms", "Ms", []),
    ("NaN", "NAN", ["word_as_range", *AMBIGUOUS]),
    ("ALL", "ALL", []),
    ("any four cards", "random", []),
    ("top 3%-15%", "3%-15%", []),
]
OMAHA_WEIGHTS = [
    ("(AK)(QJ)@50,QQJJds", "AxKxQyJy@50,QxQyJxJy", []),
    ("AA,AAKK:0.5", "AA!AAKK,AAKK@50", []),
    ("AsKsQhJh:25,AdKdQcJc:50", "AsKsQhJh@50,AdKdQcJc", []),
    ("AAKK:50,QQJJ:25", "AAKK,QQJJ@50", []),
    ("AAKK:4.0,QQJJ", "AAKK,QQJJ@25", ["large_weight"]),
    ("AAKK{ds}:0.5,QQJJ", "AAKK:xxyy@50,QQJJ", []),
    ("AAKK{ds}@50,QQJJ", "AAKK:xxyy@50,QQJJ", []),
]


@pytest.mark.parametrize(
    ("game", "syntax", "text", "plainly", "warnings"),
    [
        *(("holdem", "stove", *row) for row in HOLDEM),
        *(("plo4", "slice", *row) for row in OMAHA),
        *(("plo4", "ppt", *row) for row in OMAHA_WEIGHTS),
        ("Courchevel", "slice", "AAKxxds", "AAK{ds}", []),
        ("courchevel_hilo", "ppt", "AAKxx:0.5", "AAK", []),
        ("plo5", "ppt", "AAxx", "AAxx", AMBIGUOUS),
        ("shortdeck", "stove", "Kxs+,88-", "K6s+,A6s+,66-88", []),
    ],
)
def test_forms(game, syntax, text, plainly, warnings):
    found, expected = expand(text, game), expand(plainly, game, syntax)
    assert np.array_equal(found.masks, expected.masks)
    assert np.allclose(weights_of(found), weights_of(expected), rtol=1e-12, atol=0)
    assert codes(found) == warnings


@pytest.mark.parametrize(
    ("game", "syntax", "text", "combos"),
    [
        ("holdem", "slice", "Qh,9c", 101),
        ("plo4", "filter", "AAds", 1603),
        ("plo4", "ppt", "AAxx", 5256),
        ("holdem", "ppt", "XX", 312),
        ("holdem", "stove", "7.7%, 22+ A9s+ KQs", 150),
        ("holdem", "stove", "AKs\t25\nAQs\t75\n", 40),
    ],
)
def test_a_named_syntax_is_literal_and_the_warning_describes_it(game, syntax, text, combos):
    literal, found = expand(text, game, syntax), expand(text, game)
    assert literal.count == combos
    [message] = (warning.message for warning in found.warnings)
    assert f": {found.count:,} combo" in message and f": {combos:,} combos" in message
    assert same(expand(text, game, message.split()[-1]), literal)
    words = message.replace(".", " ").split(f"{combos:,} combos,")[1].split()
    assert words[0] in ("with", "without")
    hand = mask_of(parse_cards(words[1]))
    assert (hand in literal.masks, hand in found.masks) == (words[0] == "with", words[0] != "with")


@pytest.mark.parametrize(
    ("game", "text", "words"),
    [
        ("holdem", "AA,AKs", "stove syntax"),
        ("holdem", "[Kc Qh]", "one hand"),
        ("holdem", "100:AA,40:KK", "holds until the next one"),
        ("holdem", "7.7%, 22+ A9s+ KQs", "7.7% is only a label"),
        ("holdem", "hand;weight\nAA;1", "a table, where each line is a hand and its weight"),
        ("holdem", '["AA"]', "a JSON list"),
        ("holdem", "(AT+):@FD", "stove syntax, where + raises only the kicker; with filters"),
        ("plo4", "QJT9ds", "'ds' makes the whole hand double-suited"),
        ("plo4", "AAxx", "x is any card"),
        ("plo4", "AA:xx", "suit variables"),
    ],
)
def test_the_reading_in_words(game, text, words):
    game = get_game(game)
    assert words in parse_range(text, "auto", game, game.hole).reading


@pytest.mark.parametrize(
    ("game", "text", "cause"),
    [
        *(
            ("holdem", text, "name the game plo4")
            for text in ("AsKsQhJh", "As Ks Qh Jh", "[As Ks Qh Jh]", "AAKKds", "AAxx", "KK,AA**")
        ),
        ("holdem", "AsKsQhJh,0.5\n", "name the game plo4"),
        ("plo4", "AsKsQhJh9d", "name the game plo5"),
        ("plo4", "AAKK:0,5", "decimal comma"),
        ("plo4", "any two", "found 'two'"),
        ("plo4", "$ts", "class of ranks"),
        ("holdem", "150:AA", "cannot exceed 100"),
        ("holdem", "AKs-AQo", "not a span"),
        ("holdem", "{AKs, KK", "expected '}'"),
    ],
)
def test_errors(game, text, cause):
    with pytest.raises(RangeError, match=cause):
        expand(text, game)


def test_whole_cards_that_are_no_hand():
    with pytest.raises(CardError, match="duplicate card As"):
        expand("[As, As]")
    assert "plo4" in expand("As,Ks,Qh,Jh").warnings[0].message


def test_a_long_list_with_fractions_reads_as_its_items_do():
    rng = random.Random(1)
    weights = {
        format_cards(sorted(rng.sample(range(52), 4))[::-1]): rng.random() for _ in range(99)
    }
    text = ",".join(f"{hand}:{weight}" for hand, weight in weights.items())
    assert table(expand(text + ",2s2h2d2c", "plo4")) == {**weights, "2s2h2d2c": 1}
    with pytest.raises(RangeError, match="decimal comma"):
        expand(text + ",2s2h2d2c:0,5", "plo4")


def test_a_long_list_of_classes_is_a_monker_range():
    names = [form.format(a, b) for form in ("AK{}{}", "(AK){}{}") for a in "QJT98" for b in "76543"]
    one_line = ",".join(f"{name}@{index + 1}" for index, name in enumerate(names))
    file = "".join(f"{name}\n{(index + 1) / 100};0\n" for index, name in enumerate(names))
    assert same(expand(one_line, "plo4"), expand(file, "plo4", "monker"))

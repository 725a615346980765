"""Ranges saved as tables and as JSON."""

import random

import pytest

from gpu_equity import Action, Strategy
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import CardError, RangeError
from tests.ranges.helpers import codes, expand, same, table


@pytest.mark.parametrize(
    "text",
    [
        "AA,1\nAKs,0.5\nT9o,0\n",
        "AA,1,1500\r\nAKs,0.5,-40\r\nT9o,0,\r\n",
        "\ufeffHand;Weight (%);EV\nAA;100;12,5\n;;\nAKs;50,0;−1,250\n",
        "Hand\t%\nAA\t100%\nAKs\t50%",
        "AA 1\nAKs   0.5",
        "sep=;\nButton opens\nAA;1;1.500,25\nAKs;0,5;-2 000,5",
        '"hand","weight"\n"AA","1"\n"AKs","0,5"',
        "My range\n# saved today\n\nEV,Frequency,Combo,Note\n3,1,AA,always\n2,.5,AKs,\n",
        ",hand,raise\n0,AA,1.0\n1,AKs,5e-1",
        "Mano;Peso\nAA;1\nAKs;0,5",
        "hand,weight\nQQ+,0.5\nAA,1\nAKs,0.5\nKK-QQ,0",
        '{"AA": 1, "AKs": 0.5, "72o": 0}',
        "{'AA': '100%', 'AKs': '50%',}",
        '\ufeff[\n  ["AA", 2],\n  ["AKs", 1]\n]\n',
        '[{"hand": "AA"}, {"Hand": "AKs", "weight": 0.5}]',
        '["AA", "AKs:0.5"]',
    ],
)
def test_one_range_saved_in_many_ways(text):
    found = expand(text)
    assert same(found, expand("AA,AKs:0.5", syntax="stove"))
    assert not found.warnings
    assert same(expand(text, syntax=found.syntax), found)


@pytest.mark.parametrize(
    ("game", "text", "plainly", "warnings"),
    [
        ("holdem", "AA,KK\nQQ,55", "QQ+,55", []),
        ("holdem", "AA,77\nKK,QQ", "QQ+,77", []),
        ("holdem", "AA,2%\nKK,76s", "2%,KK+,76s", []),
        ("holdem", "AA,22\nKK,44", "KK+,22,44", ["ambiguous_syntax"]),
        ("holdem", "AA,25\nKK,50", "AA:0.5,KK", []),
        ("holdem", "AA,0,5\nKK,1,0", "KK", ["decimal_comma"]),
        ("holdem", "AA,1\nKK,1\nAA,0.5", "AA:0.5,KK", ["repeated_hand"]),
        ("holdem", "AsKs,1\nAhKh,1\nKsAs,0.5", "AsKs:0.5,AhKh", ["repeated_hand"]),
        ("holdem", "hand,equity\nAA,0.8\nKK,0.7", "KK+", ["ignored_columns"]),
        ("holdem", "Hands\nAA\nAKs", "AA,AKs", []),
        ("holdem", '[["As", "Ks"], ["Qh", "Qd"]]', "AsKs,QhQd", []),
        ("holdem", '["2-7"K]', "K2s-K7s", []),
        ("plo4", "(AK)(QJ),1\nAAKK,0.5", "AxKxQyJy,AAKK:xyzw@50", []),
        ("plo4", "AAKK,1\nQJT9ds,0.5", "AAKK,QJT9:xxyy@50", []),
        ("plo4", "A♠ K♠ 10♥ 9♥;1\n2c 2d 2h 2s;0,5", "AsKsTh9h,2c2d2h2s@50", []),
    ],
)
def test_close_calls(game, text, plainly, warnings):
    found = expand(text, game)
    assert same(found, expand(plainly, game, "stove" if game == "holdem" else "ppt"))
    assert codes(found) == warnings


@pytest.mark.parametrize(
    ("text", "cause", "position"),
    [
        ("AA,1\nKK", "has no weight", 5),
        ("AA,1\nKK,0,5", "decimal comma", 5),
        ("AA,1\nKK,-0.5", "negative", 5),
        ("AA,1\nKK,1e999", "infinite", 5),
        ("AA,1\nKK,x", "expected a weight, found 'x'", 5),
        ("AA;1,500\nKK;1", "decimals or thousands", 0),
        ("AA,1\nK?,1", "in 'K?'", 5),
        ("AA,1\nTotal,1", "in 'Total'", 5),
        ("AsKs,1\nQhQh,1", "duplicate card Qh", 7),
        ("AA,0.5,1,2\nKK,1,1,2", "add a heading", 0),
        ("hand,fold,call\nAA,0,1", "unclear which", 0),
        ("Kings,1\nKK,1\nQQ,1", "expected", 0),
        ("AA,20", "found '0'", 4),
        ('{"AA": 1, "KK": -1}', "needs one number", 11),
        ('{"AA": NaN}', "needs one number", 2),
        ('{"AA": {"raise": 1}}', "needs one number", 2),
        ('{"AA": 1 "KK": 1}', "not valid JSON", 9),
        ('["AA", 22]', "found 22", 0),
        ('["AA", ' + "[" * 100_000, "nesting is too deep", 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_name_the_row(text, cause, position):
    with pytest.raises(CardError if "duplicate" in cause else RangeError) as caught:
        expand(text)
    assert cause in caught.value.cause
    assert (caught.value.text, caught.value.position) == (text, position)


def test_an_export_serves_as_a_range_and_as_a_strategy():
    rng = random.Random(2)
    hands = sorted({format_cards(sorted(rng.sample(range(52), 4))[::-1]) for _ in range(12_000)})
    check = {hand: (rng.random(), rng.uniform(-9, 9)) for hand in hands}
    bet = {hand: (1 - check[hand][0], rng.uniform(-9, 9)) for hand in rng.sample(hands, 300)}
    texts = [
        "".join(f"{hand},{weight},{ev}\n" for hand, (weight, ev) in rows.items())
        for rows in (check, bet)
    ]
    largest = max(weight for weight, _ in check.values())
    assert table(expand(texts[0], "plo4")) == {h: w / largest for h, (w, _) in check.items()}

    actions = [Action("C", monker=texts[0]), Action("B", monker=texts[1])]
    better = {hand for hand in bet if bet[hand][1] >= check[hand][1]}
    assert table(expand("evdiffB>0", "plo4", strategy=Strategy(actions))).keys() == better
    given = Strategy(actions, cards=hands[:999])
    assert table(expand("evdiffB>0", "plo4", strategy=given)).keys() == better & {*hands[:999]}


def test_a_table_of_classes_serves_as_a_strategy():
    action = Action("B", monker="hand;weight;EV\nAKs;1;2,5\nQQ;0,5;-1")
    assert same(expand("ev>0", strategy=Strategy([action])), expand("AKs"))
    with pytest.raises(RangeError, match="all list classes, or all list hands"):
        expand("ev>0", strategy=Strategy([action, Action("C", monker="AA\n1;0")]))

"""What each dialect reads, what it refuses, and how ``auto`` chooses."""

import random

import pytest

from gpu_equity.cards import cards_of
from gpu_equity.ranges import SYNTAXES
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import CardError, EquityError, InvalidInputError, RangeError
from tests.ranges.helpers import codes, expand, same, table


@pytest.mark.parametrize(
    ("game", "syntax", "text", "plainly"),
    [
        ("holdem", "slice", "99 - JJ", "99,TT,JJ"),
        ("holdem", "slice", "[AK]-[QJ]", "AKs,KQs,QJs"),
        ("holdem", "slice", '"AK-QJ"s', "AsKs,KsQs,QsJs"),
        ("holdem", "slice", "“J+”‘10-9’", "AT,A9,KT,K9,QT,Q9,JT,J9"),
        ("holdem", "slice", "(AK|AQ){ss}{np}", "AKs,AQs"),
        ("holdem", "slice", "AK\n& **{ss}\nQQ;;\n", "AKs,QQ"),
        ("holdem", "slice", "AA=1, KK=2;QQ=0\nJJ=4%", "AA:0.25,KK:0.5,JJ"),
        ("holdem", "slice", "22=30 33=60", "22:0.5,33"),
        ("holdem", "slice", "As Ks", "AsKs"),
        ("holdem", "stove", "23s+,2Ks+", "32s,K2s+"),
        ("holdem", "stove", "Ax", "A2+"),
        ("holdem", "stove", "Kxs", "AKs,K2s+"),
        ("holdem", "stove", "1010+ a10S", "TT+,ATs"),
        ("holdem", "stove", "QhQd+", "QhQd,KhKd,AhAd"),
        ("holdem", "stove", "As5s-As3s", "As5s,As4s,As3s"),
        ("holdem", "stove", "AA:5e-1,KK@50,QQ : 50%,JJ", "QQ+:0.5,JJ"),
        ("holdem", "stove", "[12.5%]AA[/12.5%][50]KK,[/50]QQ", "AA:0.125,KK:0.5,QQ"),
        ("holdem", "stove", "0.5(AA,50%(KK)),QQ", "AA:0.5,KK:0.25,QQ"),
        ("holdem", "stove", "AA:0,77:0.5,66", "77:0.5,66"),
        ("holdem", "stove", "AA:0, 77", "77"),
        ("holdem", "stove", "AA:0.2,AA,QQ+:0.5,KK", "AA:0.5,QQ:0.5,KK"),
        ("holdem", "stove", "AA:0,random:0.5,KK,22:0", "*!22@50,KK"),
        ("shortdeck", "stove", "22+,A2s+", "66+,A6s+"),
        ("holdem", "filter", "a10s", "AcTs,AdTs,AhTs,AsTs"),
        ("holdem", "filter", "!!AA", "AA"),
        ("holdem", "filter", "[AK]^2x", "AKs"),
        ("holdem", "filter", "Ar", "Ax"),
        ("holdem", "ppt", "[As,Ah,K]Qs", "AsQs,AhQs,KsQs,KhQs,KdQs,KcQs"),
        ("holdem", "ppt", "[Qs+][3s-]", "As3s,As2s,Ks3s,Ks2s,Qs3s,Qs2s"),
        ("holdem", "ppt", "AK$s,AQ$o", "AKs,AQo"),
        ("holdem", "ppt", "AK:$s,AQ!$s", "AKs,AQo"),
        ("holdem", "ppt", "{$B$B}", "AJ+,KJ+,QJ"),
        ("holdem", "ppt", "A5-A3", "A5-A3"),
        ("holdem", "ppt", "PP", "22+"),
        ("holdem", "ppt", "(AK@50,AQ):xx,AA@25,AA@10", "AKs:0.5,AQs,AA:0.25"),
        ("holdem", "ppt", "(AA,KK@50)@50,QQ", "AA:0.5,KK:0.25,QQ"),
        ("holdem", "ppt", "QQ+!(AA@0,KK@1)", "AA,QQ"),
        ("holdem", "monker", "AKs\n0.5;12\nKAo\n0.25\n22\n0;-1", "AKs,AKo:0.5"),
    ],
)
def test_spellings_of_one_range(game, syntax, text, plainly):
    assert same(expand(text, game, syntax), expand(plainly, game))


@pytest.mark.parametrize(
    ("macro", "meaning"),
    [
        ("$ds", "*{ds}"),
        ("$ss", "*{ss}"),
        ("$np", "*{np}"),
        ("$op", "*{op}"),
        ("$tp", "*{tp}"),
        ("$nt", "*!*{tr|qd}"),
        ("$0g$ds", "AKQJ-{ds}"),
        ("$1g", "AKQT-,AKJT-,AQJT-"),
        ("$2g", "AKQ9-,AKT9-,AJT9-"),
        ("$L$W$Z$F", "LWZF"),
    ],
)
def test_ppt_macros(macro, meaning):
    assert same(expand(macro, "plo4", "ppt"), expand(meaning, "plo4", "slice"))


def test_pio_numbers_are_in_pio_order():
    weights = ["0"] * 1326
    weights[0], weights[2], weights[-1] = "0.5", "1", "0.25"
    for separator in " ,\n":
        assert table(expand(separator.join(weights))) == {"2d2c": 0.5, "2h2d": 1, "AsAh": 0.25}
    assert expand("1\n0\n" * 663).count == 663
    with pytest.raises(RangeError, match="1,326 numbers, and this has 1,325"):
        expand(" ".join(weights[1:]))
    for bad in ("-1", "nan"):
        with pytest.raises(RangeError, match="negative, NaN") as caught:
            expand(" ".join(["1", bad, *weights[2:]]))
        assert caught.value.position == 2
    with pytest.raises(CardError, match="not in the shortdeck deck"):
        expand(" ".join(weights), "shortdeck")


@pytest.mark.parametrize(
    ("game", "syntax", "text", "cause", "position"),
    [
        ("holdem", "auto", "", "the range is empty", 0),
        ("holdem", "auto", " ,\n", "the range is empty", 1),
        ("holdem", "auto", "AA,K?,QQ", "found '?'", 4),
        ("holdem", "auto", "AA,,KK", "found ','", 3),
        ("holdem", "auto", "\ufeffQ♠️J♠️, ß", "found 'ß'", 9),
        ("holdem", "stove", "AKs,55-", "expected a hand", 7),
        ("holdem", "auto", "AKo:xx", "expected a weight", 4),
        ("holdem", "auto", "AK♠", "write s for suited", 2),
        ("holdem", "auto", "AKQ", "more than 2 cards", 0),
        ("holdem", "auto", "KK,AsAs", "duplicate card As", 5),
        ("holdem", "auto", "AA:0,5", "decimal comma", 4),
        ("holdem", "auto", "AA:0,75,KK", "decimal comma", 4),
        ("holdem", "auto", "AA=0,5 KK=0,5", "decimal comma", 3),
        ("holdem", "auto", "AA:-1", "negative", 3),
        ("holdem", "auto", "AA:nan", "NaN", 3),
        ("holdem", "auto", "AA:1e999", "too large", 3),
        ("holdem", "auto", "AA=30 KK", "'=' and a weight", 8),
        ("holdem", "auto", "[50]AA", "closing tag [/50]", 6),
        ("holdem", "auto", "[50]AA[/60]", "does not close", 8),
        ("holdem", "auto", "101%", "cannot exceed 100", 0),
        ("holdem", "auto", "(AA,KK", "expected ')'", 6),
        ("holdem", "auto", "AA)", "found ')'", 2),
        ("holdem", "auto", "PP", "expected", 0),
        ("holdem", "auto", "A#A", "found '#'", 1),
        ("holdem", "auto", "\x1b[2J", r"found '\x1b'", 0),
        ("holdem", "stove", "AAs", "cannot be suited", 0),
        ("holdem", "stove", "AKs-Q9s", "is not a span", 0),
        ("holdem", "stove", "AA-A5", "is not a span", 0),
        ("holdem", "stove", "AAKK", "found 'KK'", 2),
        ("holdem", "slice", '"23-79"', "same gaps", 0),
        ("holdem", "slice", "**+", "names none", 0),
        ("holdem", "slice", "AK{xx}", "expected a filter", 3),
        ("holdem", "slice", "[AA]", "duplicate card A within one suit", 0),
        ("holdem", "filter", "AA,#@SET", "need a board", 4),
        ("holdem", "filter", "@SETT", "not a made hand or a draw", 0),
        ("holdem", "filter", "@SET0", "count from 1", 4),
        ("holdem", "filter", "@WRAP2", "no tiers", 5),
        ("holdem", "filter", "AA:ev>2", "none was given", 3),
        ("holdem", "filter", "eq>60", "from 0 to 1", 3),
        ("holdem", "ppt", "$0g,$q", "more than 2 cards", 0),
        ("holdem", "ppt", "AK$s,$q", "class of ranks", 6),
        ("holdem", "ppt", "{AK", "'}'", 3),
        ("shortdeck", "auto", "AA,22", "not in the shortdeck deck", 3),
        ("shortdeck", "auto", "As2s", "not in the shortdeck deck", 0),
        ("shortdeck", "auto", "AY", "not in the shortdeck deck", 0),
        ("plo4", "auto", "AsAhKsAs", "duplicate card As", 0),
        ("plo4", "ppt", "AA:0.5", "AA@50", 3),
        ("plo4", "auto", "AAKKQ", "more than 4 cards", 0),
        ("plo4", "stove", "AA", "names two cards", 0),
        ("plo4", "slice", "AAJT-AA87", "same gaps", 0),
        ("plo4", "auto", "AAKK\n1;0\nAAK\n1;0", "has 3 cards", 9),
        ("plo4", "auto", "AAKK\n1;0\n(AA)KK\n1;0", "twice in one suit", 9),
        ("plo4", "auto", "AAKK\n1;0\nAAQQ", "no line of weight;EV", 9),
        ("plo4", "auto", "AAKK\n1;0\nAAQQ\nAAJJ\n1;0", "is not weight;EV", 14),
        ("plo4", "auto", "AAKK\n0,5;-1,5", "decimal comma", 5),
        ("plo4", "auto", "AAKK\n-0.5;1", "negative", 5),
        ("plo5", "auto", "AKQJT\n1;0", "more than four suits", 0),
    ],
)
def test_errors_name_the_cause_and_the_position(game, syntax, text, cause, position):
    with pytest.raises(
        CardError if "duplicate" in cause or "deck" in cause else RangeError
    ) as caught:
        expand(text, game, syntax)
    assert cause in caught.value.cause
    assert (caught.value.text, caught.value.position) == (text, position)


@pytest.mark.parametrize(
    ("game", "text", "syntax", "warnings"),
    [
        ("holdem", "KT+", "stove", []),
        ("holdem", "T9s+", "stove", ["connector_plus"]),
        ("holdem", "AKs+", "stove", []),
        ("holdem", "AA:50,KK", "stove", ["large_weight"]),
        ("holdem", "AA:1.005", "stove", []),
        ("holdem", "AA\n22;33", "stove", []),
        ("holdem", "[AK]", "slice", ["ambiguous_syntax"]),
        ("holdem", "AA\n1.0;5", "monker", []),
        ("plo4", "AA", "slice", []),
        ("plo4", "AKQJ-", "slice", []),
        ("plo4", "AA KK", "slice", ["joined_cards"]),
        ("plo4", "As Ah Ks Kh", "slice", []),
        ("plo4", "RR", "slice", ["ambiguous_syntax"]),
        ("plo4", "rr", "filter", []),
        ("plo4", "rroo", "filter", []),
        ("plo4", "bbbb{np}", "slice", []),
        ("plo4", "AAJT-AA87", "ppt", []),
        ("plo4", "AA$ds", "ppt", []),
    ],
)
def test_auto(game, text, syntax, warnings):
    found = expand(text, game)
    assert (found.syntax, codes(found)) == (syntax, warnings)


def test_warnings_say_what_to_do():
    assert "T9s-AKs" in expand("T9s+").warnings[0].message
    counts = [expand("RR", "plo4", syntax, "As7d2c").count for syntax in ("slice", "filter")]
    [warning] = expand("RR", "plo4", board="As7d2c").warnings
    assert all(f"{count:,}" in warning.message for count in counts)
    cleaned = expand("A#A, K?K", syntax="filter")
    assert (cleaned.count, codes(cleaned)) == (12, ["removed_characters"])


def test_an_unknown_syntax():
    for syntax in ("pio", None, ["slice"]):
        with pytest.raises(InvalidInputError, match="unknown syntax"):
            expand("AA", syntax=syntax)


@pytest.mark.parametrize("syntax", ["slice", "filter", "ppt"])
@pytest.mark.parametrize("separator", [",", " ; ", "\r\n", ",\n"])
def test_long_lists_read_as_their_items_do(syntax, separator):
    rng = random.Random(syntax)
    hands = [format_cards(rng.sample(range(52), 4)).replace("T", "10") for _ in range(40)]
    if syntax != "slice":
        hands[20:] = [hand.translate(str.maketrans("cdhs", "wxzy")) for hand in hands[20:]]
    if syntax == "ppt":
        hands = [hand + rng.choice(["", "@50", " @ 12.5", "@0"]) for hand in hands + hands[:9]]
    hands.insert(10, "AAKK")
    for form in ("{}", "{}\n!A" if syntax != "filter" else "{}!A", "({})!A", "KQ!({})"):
        one_by_one = form.format(separator.join(f"({hand})" for hand in hands[:-1]) + ",(2s2h2d2c)")
        in_bulk = form.format(separator.join(hands[:-1]) + ",2s2h2d2c")
        assert same(expand(in_bulk, "plo4", syntax), expand(one_by_one, "plo4", syntax))


def test_a_fault_deep_in_a_list_is_found():
    hands = [format_cards(hand) for hand in cards_of(expand("AAK", "plo4").masks, 4)]
    hands[500] = "QsJsQs2d"
    with pytest.raises(CardError, match="duplicate card Qs") as caught:
        expand(",".join(hands), "plo4")
    assert caught.value.position == 9 * 500


SEEDS = [
    'AK,22-99=30 A"T-K"{ss|rb}&[KQ]c!10%-30%=70',
    "[50]AA,KK[/50],0.8(AKs),40%(KK),A5s-A2s:0.5,Kxo@5,15%,2d2c: 1",
    "!(AA,[8-T]x^2,$Br):@SET2+,27<,evC>0:count1<0.5,Q+,@FD1,eq>0.6",
    "([As,K-]{RO}@50,$0g$ds):15%6h!A5-A3,random",
    "AKs\n0.5;-12\n(A2)(A3)\n1.0;3e2\n",
    "AsKs,AhKh@5,AdKd,AcKc,QsQh,QdQc,JsJh,JdJc,TsTh,9s9h",
    "QQ+,AK flop: @PAIR+,@FD turn: !@LOW2 river: AA:0.5",
    "7.7%, 22+ A9s+ KQs,{100:Kx+,40:K9-K6s,44-},Kdxd,XX,top 5%,any two,[Kc Qh]",
    "AAds,KQJxr+,(AK)(QJ)@50,AA(KQ):0.5,T987ss-6543ss,AA**{ds}:0.25,$ms",
    "(77+,AT+:0.5):@TOPPAIR,[AK] & !(@FD,27<),(AA=1 KK=2):@SET",
    'hand,weight,EV\nAsKs,0.5,-12\n"AKs",50%,\nKK;0,5\nQQ\t1',
    '{"QQ": 1, "AJs": 0.5},["99", ["As", "Ks"], ["AK", 0.5], {"hand": "AA"}]',
]
TOKENS = [*'AKT92*csxyRBZo,;:!&|()[]{}"+-=@%^$<>/. \n01e♠–\ufeff\0ß٣', "10", "1e308", "any", "$np"]
TOKENS += ["\t", "ds", ":@FD", "hand\n"]
TOKENS += [" flop:", "TURN :", "preflop:"]


@pytest.mark.parametrize("rounds", [1800, pytest.param(12_000, marks=pytest.mark.exhaustive)])
def test_any_text_gives_a_range_or_our_own_error(rounds):
    rng, outcomes = random.Random(rounds), set()
    for _ in range(rounds):
        seed = rng.choice(SEEDS)
        start = rng.choice([0, *(at + 1 for at, letter in enumerate(seed) if letter == ",")])
        pieces = list(seed[start : rng.choice([None, start + rng.randrange(15)])])
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(pieces) + 1)
            pieces[at : at + rng.randrange(3)] = rng.choices(TOKENS, k=rng.randrange(3))
        text, game = "".join(pieces), rng.choice(["holdem", "holdem", "shortdeck", "plo4"])
        for syntax in ("auto", rng.choice(SYNTAXES[1:])):
            try:
                found = expand(text, game, syntax, rng.choice(["", "Ks7s7d"]))
            except EquityError as error:
                assert error.position is None or 0 <= error.position <= len(text), text
                assert error.cause.isprintable(), text
            else:
                assert all(warning.message.isprintable() for warning in found.warnings), text
                assert found.count == len(found.masks) > 0, text
                assert found.weights is None or 0 < found.weights.min() < found.weights.max() == 1
                outcomes.add(found.syntax)
    assert outcomes >= {"slice", "stove", "filter", "ppt", "table"}

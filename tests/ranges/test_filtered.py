"""Adding a filter keeps a range's combos that pass it, with their weights, whatever the dialect."""

import random

import numpy as np
import pytest

from gpu_equity.cards import cards_of
from gpu_equity.games import get_game
from gpu_equity.ranges import bounds
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import InvalidInputError, RangeError
from tests.ranges import naive
from tests.ranges.helpers import codes, expand, same, weights_of
from tests.ranges.test_everyday import HOLDEM, OMAHA, OMAHA_WEIGHTS

BOARD = "Qs7s2d"
FILTERS = ["@FD", "@TOPPAIR+", "!@DRAWS", "(@GUT,@PAIR)", "@OTHER:!@FD", "J8<", "@BDFD:!rr"]
FORMS = ["({}):{}", "{}:{}", "{} & {}", "({}) & ({})", "{1}:({0})"]
WRITTEN = {
    "holdem": [
        *(row[0] for row in HOLDEM),
        "77+,AT+,KJ+",
        "AK,22-99=30 AA-TT=70",
        "20%:0.5,AA:0,[25]AJs+,KQ[/25]",
        "AQs\n0.5;12\nKQo\n0.25\n77\n1;-1\nA5s\n1;0",
        "hand,weight\nAQ,0.5\nA*,0.25\nKQs,1\n",
        '{"AQ": 0.5, "T9s": 1}',
        " ".join(str(index % 7 / 8) for index in range(1326)),
        "(AQ:0.5,KQ,A5s,AK):@OTHER+",
    ],
    "plo4": [
        *(row[0] for row in OMAHA + OMAHA_WEIGHTS),
        "[AK]**=1 QQ=3",
        "(AK)(QJ)\n0.5;1\n(AKQJ)\n1;1",
    ],
}


def random_range(rng, game):
    syntax = rng.choice(["slice", "filter", "ppt"])
    terms = [naive.expression(rng, syntax, game.hole, naive.RANKS, 1).text for _ in range(2)]
    weighted = {"slice": "{}=3 {}=1", "filter": "{},{}", "ppt": "{}@30,{}"}[syntax]
    return rng.choice(["{}", "{},{}", weighted]).format(*terms)


def check_narrowing(text, form, condition, game, board, syntax="auto"):
    """Returns whether any combo passed."""
    try:
        whole = expand(text, game, syntax, board)
        passing = expand(condition, game, "filter", board)
    except InvalidInputError:
        return False
    keep, narrowed = np.isin(whole.masks, passing.masks), form.format(text, condition)
    if not keep.any():
        with pytest.raises(InvalidInputError, match="empty"):
            expand(narrowed, game, syntax, board)
        return False
    found, weights = expand(narrowed, game, syntax, board), weights_of(whole)[keep]
    assert np.array_equal(found.masks, whole.masks[keep]), narrowed
    assert np.allclose(weights_of(found), weights / weights.max(), rtol=1e-12, atol=0), narrowed
    return True


@pytest.mark.parametrize(
    ("game", "rounds"),
    [
        ("holdem", 150),
        ("plo4", 12),
        pytest.param("holdem", 3000, marks=pytest.mark.exhaustive),
        pytest.param("plo4", 400, marks=pytest.mark.exhaustive),
    ],
)
def test_a_filter_never_changes_how_the_rest_is_read(game, rounds):
    rules, rng = get_game(game), random.Random(f"narrow {game} {rounds}")
    texts = WRITTEN[game] * (1 + rounds // 140) + [random_range(rng, rules) for _ in range(rounds)]
    passed = 0
    for text in texts:
        board = format_cards(rng.sample(rules.deck, 3))
        passed += check_narrowing(text, rng.choice(FORMS[:4]), rng.choice(FILTERS), game, board)
    assert passed > len(texts) / 2


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("syntax", "text"),
    [("auto", "77+,AT+:0.5,KJ+"), ("stove", "KT+,AQs"), ("slice", "KT+,[AQ]"), ("ppt", "AQ,K@50")],
)
def test_every_way_to_add_a_filter(form, syntax, text):
    assert check_narrowing(text, form, "@TOPPAIR", "holdem", BOARD, syntax)


@pytest.mark.parametrize("form", FORMS[:3])
def test_a_long_file_is_narrowed_whole(form):
    hands = map(format_cards, cards_of(expand("AA", "plo4").masks, 4))
    text = "".join(f"{hand},{index % 9 + 0.5},-1\n" for index, hand in enumerate(hands))
    assert check_narrowing(text, form, "(@FD,@SET)", "plo4", BOARD)


@pytest.mark.parametrize(
    ("text", "plainly", "warnings"),
    [
        ("(22+,AJs+,KQs):@TOPPAIR", "AQs,KQs", []),
        ("(AT+,KQ):@TOPPAIR", "AQ,KQ", ["ambiguous_syntax"]),
        ("AA,AQs:@TOPPAIR", "AQs", ["ambiguous_syntax"]),
        ("AA,(AQs:@TOPPAIR)", "AA,AQs", []),
        ("AQs,KQs:@TOPPAIR", "AQs,KQs", []),
        ("22+:@SET,ATs+:@FD", "QQ,77,22,AsTs+", []),
        ("(AQs:0.5):@TOPPAIR,KK", "AQs:0.5,KK", []),
        ("(5%:0.5,AQs:0.25):@TOPPAIR,KK", "KQs:0.5,AQs:0.25,KK", []),
        ("AKs!@FD", "AhKh,AdKd,AcKc", []),
    ],
)
def test_what_a_filter_narrows(text, plainly, warnings):
    found = expand(text, board=BOARD)
    assert same(found, expand(plainly, syntax="stove", board=BOARD))
    assert codes(found) == warnings


def test_nested_lists_are_read_once_each():
    depth = bounds.MAX_NESTING // 2
    found = expand("(AKs,AQs:" * depth + "@FD" + ")" * depth, board=BOARD)
    assert same(found, expand("AsKs"))


@pytest.mark.parametrize(
    ("text", "cause", "position"),
    [
        (":@FD", "expected a range", 0),
        ("AK::@FD", "one operator", 2),
        ("(AK:@FD", "closing bracket", 7),
        ("\ufeffAKs,K?:@FD", "expected a hand", 5),
        ("AKs:@FD,AA:ev>0", "none was given", 11),
        ("AKs:(@FD)AA", "found 'AA'", 9),
        ("AKs:@FD@", "found '@'", 7),
        ("(AA=1 KK=2):@FD,QQ", "shares of the whole range", 0),
        ("@FD:!(AA:0.5,KK)", "cannot follow '!'", 5),
        ("(" * (bounds.MAX_NESTING + 1) + "AKs:@FD", "nesting is too deep", bounds.MAX_NESTING),
    ],
)
def test_errors(text, cause, position):
    with pytest.raises(RangeError, match=cause) as caught:
        expand(text, board=BOARD)
    assert (caught.value.text, caught.value.position) == (text, position)

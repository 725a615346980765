"""Street clauses: against plain arithmetic on separate expansions, and through every entry."""

import random

import numpy as np
import pytest

from gpu_equity.cards import masks_of
from gpu_equity.games import get_game
from gpu_equity.ranges import STREET_CARDS, Expander, bounds, split_streets
from gpu_equity_client.cards import format_cards, parse_cards
from gpu_equity_client.errors import EquityError, LimitError, RangeError
from tests.ranges import naive
from tests.ranges.helpers import codes, expand, same, table, weights_of

RANGES = {
    "holdem": [
        ("stove", "77+,AT+,KJ+"),
        ("stove", "22+:0.5 A2s+ [25]K9o+,T9s-54s[/25]"),
        ("slice", "KT+,22-99=30 [AB]=70"),
        ("ppt", "A@20,xx@60,RR"),
        ("monker", "AA\n0.5;1\nKQs\n1.0;2\nT9o\n0.25;0\n"),
    ],
    "plo4": [
        ("slice", "[AK]**"),
        ("ppt", "AA:xxyy@30,KQJ"),
        ("monker", "(AK)(QJ)\n1;0\nT987\n.5;0"),
    ],
}
FILTERS = ["@PAIR+", "@TOPPAIR+,@FD", "!@SET+", "@NAKED", "@SD,@BDFD,A", "A@50,K@25,*@10", "A*,KQ"]


def narrowed_by_hand(text, syntax, filters, game, board):
    """The combos, their weights, and the share that passes each filter."""
    found, shares = expand(text, game, syntax, board), []
    masks, weights = found.masks, weights_of(found)
    for street, each in filters.items():
        passing = expand(each, game, board=board[: 2 * STREET_CARDS[street]])
        _, ours, theirs = np.intersect1d(masks, passing.masks, True, return_indices=True)
        after = weights[ours] * weights_of(passing)[theirs] * (0.5 if "@50" in each else 1)
        shares.append(after.sum() / weights.sum() if len(ours) else 0)
        masks, weights = masks[ours], after
    return masks, weights, shares


@pytest.mark.parametrize(("game", "rounds"), [("holdem", 60), ("plo4", 6)])
def test_a_narrowed_range_is_its_combos_that_pass_with_its_weights(game, rounds):
    rng, compared = random.Random(game), 0
    for _ in range(rounds):
        syntax, text = rng.choice(RANGES[game])
        if rng.random() < 0.4:
            syntax = rng.choice(["slice", "filter", "ppt"])
            text = naive.expression(rng, syntax, get_game(game).hole, naive.RANKS, 1).text
        elif rng.random() < 0.5:
            syntax = "auto"
        board = format_cards(rng.sample(range(52), rng.randint(3, 5)))
        known = list(STREET_CARDS)[: len(board) // 2 - 2]
        streets = [street for street in known if rng.random() < 0.6] or known[-1:]
        filters = {street: rng.choice(FILTERS) for street in streets}
        whole = text + "".join(f" {street}: {each}" for street, each in filters.items())
        try:
            masks, weights, shares = narrowed_by_hand(text, syntax, filters, game, board)
        except RangeError:
            masks = ()
        if not len(masks):
            with pytest.raises(RangeError, match="the range is empty"):
                expand(whole, game, syntax, board)
            continue
        found = expand(whole, game, syntax, board)
        assert np.array_equal(found.masks, masks), (whole, board)
        assert weights_of(found) == pytest.approx(weights / weights.max())
        assert [clause.share for clause in found.clauses] == pytest.approx(shares)
        assert found.clauses[-1].remaining == pytest.approx(np.prod(shares))
        assert found.syntax == expand(text, game, syntax, board).syntax
        compared += 1
    assert compared > rounds / 2


@pytest.mark.parametrize(
    "text",
    [
        "22+,AJ+ FLOP:@TOPPAIR+ Turn : @SET+",
        "22+,AJ+,\nflop: @TOPPAIR+;\nturn：@SET+\n",
        "preflop: 22+,AJ+ turn: @SET+ flop: @TOPPAIR+",
        "\ufeff22+flop:@TOPPAIR+ turn:@SET+",
    ],
)
def test_spellings(text):
    found = expand(text, board="JsTs4dAs")
    assert same(found, expand("AA,JJ,TT,44", board="JsTs4dAs"))
    assert [(each.street, each.filter) for each in found.clauses] == [
        ("flop", "@TOPPAIR+"),
        ("turn", "@SET+"),
    ]


def test_clauses_alone_narrow_every_hand():
    assert split_streets(" flop: @FD") == ("random", (("flop", "@FD", 7),))
    options = {"game": "plo4", "board": "Ts9s2d"}
    assert same(expand("flop: @WRAP", **options), expand("@WRAP", **options))


def test_a_clause_is_read_in_the_named_dialect_if_it_can_be():
    assert set(table(expand("KT,KJ,AJ flop: KT+", syntax="slice", board="2c3c4c"))) == set(
        table(expand("KT,AJ"))
    )
    assert same(expand("KT,KJ,AJ flop: KT+", board="2c3c4c"), expand("KT,KJ"))


def test_weights_multiply():
    found = expand("AA,KK:0.5 flop: AA:0.2,KK:0.8 turn: AA=1 KK=3", board="2c3d4h9s")
    assert (table(found)["AsAh"], table(found)["KsKh"]) == pytest.approx((1 / 6, 1))
    assert [clause.share for clause in found.clauses] == pytest.approx([0.4, 7 / 9])


@pytest.mark.parametrize("syntax", ["auto", "stove", "filter", "ppt"])
@pytest.mark.parametrize("clause", ["@SET+,@PAIR+:0.5", "@PAIR+@50, @SET+:1", "(@PAIR+)@50%,@SET+"])
def test_a_filter_may_have_a_weight(syntax, clause):
    found = expand(f"KK,QQ,AJ flop: {clause}", syntax=syntax, board="Ks7d2c")
    assert same(found, expand("KK,QQ:0.5", board="Ks7d2c"))
    assert found.clauses[0].share == pytest.approx(6 / 25)


def test_a_decimal_comma_is_no_weight():
    with pytest.raises(RangeError, match="found '0'"):
        expand("KK,QQ flop: @PAIR+:0,5", board="Ks7d2c")


def test_a_clause_does_not_see_later_cards():
    """The last ace comes on the river. On the flop it was still an out."""
    found = expand("KQ flop: @OESD", board="JcTd2h3sAs", dead="AcAdAh")
    assert same(found, expand("KQ"))


def test_the_cache_tells_orders_of_a_board_apart():
    expander, game = Expander(), get_game("holdem")
    for board, pair in [("Ks7d2cQh", "KK"), ("Qh7d2cKs", "QQ"), ("Ks7d2cQh", "KK")]:
        found = expander.expand("KK,QQ flop: @SET", game=game, board=parse_cards(board))
        assert same(found, expand(pair, board=board))


def test_a_warning_names_its_clause():
    found = expand("random flop: T9s+", board="2c3d4h")
    assert codes(found) == ["connector_plus"]
    assert found.warnings[0].message.startswith("in the flop clause: ")


@pytest.mark.parametrize(
    ("text", "cause", "at"),
    [
        ("AA,K§ flop: @FD", "expected", "§"),
        ("AA flop: @NUTS", "not a made hand", "@NUTS"),
        ("\ufeffAA flop: @FD,\u200b@LOW", "has no low", "@LOW"),
        ("AA flop: @PAIR+ turn: @SET", "turn is not known yet.*query", "@SET"),
        ("AA flop: @SET", "empty: no combo passes the flop clause, on Ks7d2c", "@SET"),
        ("AA flop: , turn: @SET", "expected a filter after 'flop:'", " , "),
        ("AA flop: @FD Flop: @SD", "two clauses", "Flop"),
        ("(AA flop: @FD),KK", "cannot be in parentheses", "flop"),
        ("AA preflop: KK", "can only start", "preflop"),
        ("preflop: A§ flop: AA", "expected", "§"),
    ],
)
def test_errors_point_into_the_whole_text(api, text, cause, at):
    with pytest.raises(RangeError, match=cause) as caught:
        api.expand(text, board="Ks7d2c")
    assert (caught.value.text, caught.value.position) == (text, text.index(at))


def test_limits():
    with pytest.raises(LimitError, match="range_length"):
        expand("AA flop:" + " " * bounds.MAX_LENGTH + "AA", board="Ks7d2c")
    with pytest.raises(RangeError, match="nesting is too deep"):
        expand("AA flop: " + "(" * 100 + "AA" + ")" * 100, board="Ks7d2c")
    with pytest.raises(RangeError, match="two clauses"):
        expand("flop: A " * 100_000, board="Ks7d2c")


def test_eq_reads_the_street_and_only_the_hands_that_are_left(engine):
    flop = engine.expand("(QQ,JJ,77):eq>0.5", board="Ks7d2c", versus="AK")
    found = engine.expand("QQ,JJ,77 flop: eq>0.5", board="Ks7d2cQh", versus="AK")
    assert np.array_equal(found.cards, flop.cards) and len(found.cards) == 3
    asked = []

    def hand_equity(*_):
        return lambda hands: asked.append(len(hands)) or (hands, np.ones(len(hands)))

    Expander(0, hand_equity).expand("AA flop: eq>0.5", game=get_game("holdem"), board=(0, 5, 10))
    assert asked == [6]


def test_every_method_takes_clauses(api):
    text, board = "KK,QQ,AK flop: @SET turn: !@QUAD", "Ks7d2cQh"
    found = api.expand(text, board=board)
    assert np.array_equal(masks_of(found.cards), expand("KK", board=board).masks)
    assert [(x.street, x.combos, x.share) for x in found.clauses] == [
        ("flop", 3, 3 / 18),
        ("turn", 3, 1),
    ]
    for call, field in (api.hand_equities, "equity"), (api.next_card_equities, "equity"):
        ours, plain = (getattr(call(["JTs", x], board=board), field) for x in (text, "KK"))
        assert np.array_equal(ours, plain)
    ours, plain = (api.formula_average("rankhiplayer", x, board=board) for x in (text, "KK"))
    assert ours.mean == plain.mean == 13

    boards = [board, "Qh7d2cKs", "Ks7d2c", "K72Q"]
    expected = [api.equity(["JsTs", x], board=board).players[0].equity for x in ("KK", "QQ")]
    assert api.equity(["JsTs", text], board=board).players[0].equity == expected[0]
    for hands, against in ([["JsTs", text]] * 4, None), ([["JsTs"]] * 4, [text]):
        batch = api.equity_batch(hands, boards, against=against, method="exact")
        assert batch.equity[:2, 0] == pytest.approx(expected)
        assert ["not known yet" in str(batch.errors[row]) for row in (2, 3)] == [True, True]
    with pytest.raises(EquityError, match="seat 1: the flop is not known yet"):
        api.equity(["JsTs", text], board="K72Q")


def test_the_command_shows_the_shares_and_the_reading(cli):
    command = "range", "KK,QQ,AK flop: @TOPPAIR+ turn: @SET", "--board", "Ks7d2cQh"
    lines = [line.split() for line in cli(*command).out.splitlines()]
    assert ["flop", "@TOPPAIR+", "15", "83.33%", "83.33%"] in lines
    assert ["turn", "@SET", "3", "20.00%", "16.67%"] in lines
    found = cli(*command, "--json").json()
    assert [clause["combos"] for clause in found["clauses"]] == [15, 3]
    assert f"Reading: {found['reading']}".split() in lines
    assert found["reading"].startswith("stove syntax; in the flop clause, ")

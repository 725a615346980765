from itertools import permutations
from math import comb

import numpy as np
import pytest

from gpu_equity.symbols import SYMBOL_NAMES, formula, formula_average, symbols
from gpu_equity.symbols.deals import tells_suits
from gpu_equity_client.cards import format_cards, parse_cards
from gpu_equity_client.errors import (
    CardError,
    FormulaError,
    ImpossibleDealError,
    InvalidInputError,
    LimitError,
    RangeError,
)
from tests.symbols import naive

FLUSH_DRAW = comb(11, 2) * 39 / comb(50, 3)


def test_how_often_a_range_flops_a_flush_draw(api):
    result = api.formula_average("nsuited == 4 && issuited", "AKs,76s,QQ", street="flop")
    assert (result.exact, result.stderr, result.warnings) == (True, 0, [])
    assert result.mean == pytest.approx(FLUSH_DRAW * 8 / 14, rel=1e-12)


def test_a_board_that_is_already_dealt(engine):
    result = engine.formula_average(
        "isthreeofakind * pot", "AA,KK", board="As7d2c", variables={"pot": 6}
    )
    assert (result.mean, result.exact) == (pytest.approx(6 * 3 / 9), True)


@pytest.mark.parametrize(
    "expression",
    [
        "nsuited + nstraight / 7 + pokerval / 1e8",
        "ishandup + 2 * ishandupcommon",
        "tsuit",
        "srankhiplayer",
        "$$PR0 > $$cr3",
        "$$cc3",
        "ncardsbetter",
    ],
)
@pytest.mark.parametrize(("board", "street", "drawn"), [("Ac", "turn", 3), ("Ac7c2c", "river", 2)])
def test_against_every_deal_in_every_order(engine, expression, board, street, drawn):
    hands = np.array([parse_cards(hand) for hand in ("AhKh", "AdKd", "AsKh", "7s7d", "Kc3c")])
    weights = np.array([1, 0.25, 0.5, 0.1, 0.7])
    deck = [card for card in range(52) if card // 4 in (0, 1, 5, 11, 12) and card != 3]
    dead, known = format_cards(set(range(52)) - set(deck)), parse_cards(board)
    means = []
    for hand in hands.tolist():
        rest = permutations(set(deck) - {*hand, *known}, drawn)
        boards = np.array([known + cards for cards in rest])
        pockets = np.tile([hand, hand[::-1]], (len(boards), 1))
        means.append(engine.formula(expression, pockets, boards.repeat(2, axis=0)).mean())
    expected = np.average(means, weights=weights)

    options = {"board": board, "dead": dead, "street": street}
    exact = engine.formula_average(expression, (hands, weights), method="exact", **options)
    assert exact.mean == pytest.approx(expected, rel=1e-12)
    sampled = engine.formula_average(
        expression, (hands, weights), method="sample", trials=20_000, seed=1, **options
    )
    assert (sampled.exact, sampled.situations) == (False, 20_000)
    assert abs(sampled.mean - expected) < 4 * sampled.stderr


def test_only_the_listed_symbols_can_tell_suits_apart(engine):
    hole, board = naive.situations(300, seed=1, sizes=[0, 4, 5])
    names = [name for name in SYMBOL_NAMES if name not in ("prwin", "prtie", "prlos")]
    renamed = [np.where(cards == 255, cards, cards ^ 3) for cards in (hole, board)]
    before, after = engine.symbols(hole, board, names), engine.symbols(*renamed, names)
    changed = [name for name in names if not np.array_equal(before[name], after[name])]
    assert changed == [name for name in names if tells_suits(name)]


def test_error_bars_are_honest(engine):
    hands = np.array([parse_cards("AsKs"), parse_cards("QcQd")]), [1, 0.5]
    options = {"street": "flop", "method": "sample", "trials": 2000}
    results = [
        engine.formula_average("1e9 + (nsuited == 4 && issuited)", hands, seed=seed, **options)
        for seed in range(200)
    ]
    inside = sum(abs(r.mean - 1e9 - FLUSH_DRAW / 1.5) < 1.96 * r.stderr for r in results)
    assert 180 <= inside <= 198


def test_auto_samples_what_is_dear_and_a_seed_repeats_it(engine):
    first = engine.formula_average("isflush", "random", street="river", trials=50_000, seed=5)
    assert not first.exact
    assert abs(first.mean - 4047644 / comb(52, 7)) < 4 * first.stderr
    assert first == engine.formula_average(
        "isflush", "random", street="river", trials=50_000, seed=5
    )


def test_showdowns_inside_an_average(engine):
    board = "Ah9c8c4d2s"
    exact = engine.formula_average("prwin + prtie / 2", "random", board=board)
    assert (exact.exact, exact.mean) == (True, pytest.approx(0.5))
    options = {"opponents": 3, "formulas": "##nit##\n50", "trials": 2000, "seed": 1}
    sampled = engine.formula_average("prwin", "AA", **options)
    assert not sampled.exact
    assert [warning.code for warning in sampled.warnings] == ["sampled_symbols"]
    assert abs(sampled.mean - 0.6353) < 4 * sampled.stderr < 0.01


def test_a_sample_that_never_varies_says_so(engine):
    options = {"street": "flop", "method": "sample", "trials": 100, "seed": 1}
    result = engine.formula_average("isroyalflush", "AKs", **options)
    assert [warning.code for warning in result.warnings] == ["no_variation"]


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"street": "fifth"}, InvalidInputError, "street must be one of"),
        ({"street": "flop", "board": "2c3c4c5c"}, InvalidInputError, "past the street"),
        ({"board": "2c3c"}, CardError, "or give a street"),
        ({"board": "2c3c4c5c6c7c"}, CardError, "at most 5"),
        ({"board": "2c3c4c", "dead": "3c"}, CardError, "duplicate card 3c"),
        ({"street": "river", "dead": list(range(46))}, ImpossibleDealError, "too few"),
        ({"board": "AsAhAd"}, RangeError, ""),
        ({"method": "guess"}, InvalidInputError, "method must be"),
        ({"trials": 1}, InvalidInputError, "at least 2"),
        ({"method": "sample", "trials": 10**13}, LimitError, "max_trials"),
        ({"expression": "prwin", "opponents": 5, "method": "exact"}, LimitError, "max_exact_work"),
        ({"variables": {"pot": [1, 2]}}, InvalidInputError, "one number"),
        ({"expression": "1 / issuited", "range": "AsKh"}, FormulaError, "zero for KhAs pre-flop"),
        ({"expression": "tsuit == 4 ? 1e308 : -1e308"}, FormulaError, "too large to average"),
    ],
)
def test_bad_input(engine, change, error, words):
    options = dict(change)
    with pytest.raises(error, match=words or None):
        engine.formula_average(
            options.pop("expression", "br"), options.pop("range", "AA"), **options
        )


def test_the_package_functions_take_an_engine(engine):
    assert symbols(engine, "7c7d", "", ["ispair"])["ispair"].tolist() == [1]
    assert formula(services=engine, expression="2 * ispair", hole="7c7d").tolist() == [2]
    assert formula_average(engine, "ispair", "AA,AKs").mean == pytest.approx(0.6)

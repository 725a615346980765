"""Hand values: the definition against published counts and peers, and the kernels against it."""

import json
from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest

from gpu_equity import CardError, Engine
from gpu_equity.backends.cpu import open_cpu
from gpu_equity.cards import cards_of, subsets
from gpu_equity.evaluator import definition, reference
from gpu_equity.evaluator.tables import KEY_BITS, ROW_WIDTH, build_tables, multisets
from gpu_equity.games import GAMES
from gpu_equity.kernels import _native
from gpu_equity_client.cards import format_cards, parse_cards
from tests.brute import random_rows

CASES = (Path(__file__).parents[1] / "cases/pokerval.jsonl").read_text().splitlines()
SHORT_DECK = [233100, 2316600, 3157056, 607200, 1169940, 175560, 633024, 44640, 10560]


def categories(pokerval):
    return np.bincount(np.frexp(pokerval >> 24)[1], minlength=9)


def situations(game, count, seed):
    """Boards of every size. Half the rows come from few ranks or suits, for the rare hands."""
    rng, rules = np.random.default_rng(seed), GAMES[game]
    cards = random_rows(rng, game, count, rules.hole + 5)
    deck = np.array(rules.deck, np.uint8)
    wheel = (deck >> 2 < rules.lowest_rank + 5) | (deck >> 2 == 12)
    for at, pool in enumerate([deck[deck % 4 < 2], deck[-16:], deck[wheel & (deck % 4 > 1)]]):
        some = cards[at::6]
        some[:] = rng.permuted(np.tile(pool, (len(some), 1)), axis=1)[:, : rules.hole + 5]
    hole, board = cards[:, : rules.hole].copy(), cards[:, rules.hole :].copy()
    board[rng.random(board.shape) < 0.4 * rng.integers(0, 2, (count, 1))] = 255
    return hole, board


def check_cases(api):
    for case in map(json.loads, CASES):
        found = api.evaluate(case["cards"][:4], case["cards"][4:])
        assert found.pokerval.tolist() == [int(case["pokerval"], 16)], case


def test_cases(api):
    check_cases(api)


def test_cases_on_numpy(reference):
    check_cases(reference)


def test_five_card_counts(engine):
    cards = cards_of(subsets(range(52), 5), 5)
    found = engine.evaluate(cards[:, :2], cards[:, 2:])
    expected = [1302540, 1098240, 123552, 54912, 10200, 5108, 3744, 624, 40]
    assert categories(found.pokerval).tolist() == expected
    assert len(np.unique(found.pokerval)) == len(np.unique(found.strength)) == 7462


@pytest.mark.parametrize(
    ("game", "expected"),
    [
        pytest.param(
            "holdem",
            [23294460, 58627800, 31433400, 6461620, 6180020, 4047644, 3473184, 224848, 41584],
            marks=pytest.mark.slow,
        ),
        ("shortdeck", SHORT_DECK),
        ("shortdeck_trips", [*SHORT_DECK[:3], 637560, 1139580, *SHORT_DECK[5:]]),
    ],
)
def test_seven_card_counts(engine, game, expected):
    deck = GAMES[game].deck
    masks = subsets(deck, 5)
    boards, counts = cards_of(masks, 5), 0
    for lower, higher in combinations(deck[5:], 2):
        below = boards[: np.searchsorted(masks, np.uint64(1 << lower))]
        hole = np.tile(np.array([lower, higher], np.uint8), (len(below), 1))
        counts += categories(engine.evaluate(hole, below, game=game).pokerval)
    assert counts.tolist() == expected


@pytest.mark.parametrize("game", GAMES)
def test_numpy_follows_the_definition(game):
    rules = GAMES[game]
    hole, board = situations(game, 300, 1)
    pokerval = reference.pokervals(reference.strengths(hole, board, rules), rules)
    low = reference.lows(hole, board, rules)
    for row, (hand, common) in enumerate(zip(hole.tolist(), board.tolist(), strict=True)):
        common = [card for card in common if card != 255]
        assert pokerval[row] == definition.best_hand(hand, common, rules)
        assert low[row] == definition.best_low(hand, common, rules)


@pytest.mark.parametrize("game", GAMES)
def test_every_instruction_set_equals_numpy(reference, game):
    hole, board = situations(game, 12_001, 2)
    expected = reference.evaluate(hole, board, game=game)
    assert categories(expected.pokerval).all()
    for instructions in _native.variants():
        with Engine(open_cpu(1, instructions)) as engine:
            found = engine.evaluate(hole, board, game=game)
        for field in ("pokerval", "strength", "low"):
            np.testing.assert_array_equal(getattr(found, field), getattr(expected, field))


@pytest.mark.parametrize("game", ["holdem", "plo5_hilo"])
@pytest.mark.parametrize("columns", range(6))
def test_the_last_rows_of_any_shape(engine, reference, game, columns):
    for count in (0, 1, 2, 3, 31, 257):
        hole, board = situations(game, count, count)
        found, expected = (
            each.evaluate(hole, board[:, :columns], game=game) for each in (engine, reference)
        )
        assert found.pokerval.tolist() == expected.pokerval.tolist()
        assert found.low.tolist() == expected.low.tolist()


@pytest.mark.parametrize("game", ["holdem", "plo6"])
def test_a_duplicate_in_any_two_places_is_named(engine, game):
    rng, size = np.random.default_rng(3), GAMES[game].hole
    for first, second in [*combinations(range(size + 5), 2)] * 4:
        cards = random_rows(rng, game, 20, size + 5)
        cards[13, second] = cards[13, first]
        name = format_cards([cards[13, first]])
        with pytest.raises(CardError, match=f"duplicate card {name} in row 13"):
            engine.evaluate(cards[:, :size], cards[:, size:], game=game)


@pytest.mark.parametrize("game", ["holdem", "shortdeck", "plo4"])
def test_the_row_table_follows_the_definition(game):
    rules, rng = GAMES[game], np.random.default_rng(4)
    tables, boards, pairs = build_tables(rules), multisets(5), multisets(2, 13)
    checked = 0
    while checked < 1000:
        row, column = rng.integers(len(boards)), rng.integers(len(pairs))
        ranks = sorted(rank for rank in [*boards[row], *pairs[column]] if rank < 13)
        if ranks[0] < rules.lowest_rank or max(Counter(ranks).values()) > 4:
            continue
        cards = [4 * int(rank) + at % 4 for at, rank in enumerate(ranks)]  # never five of a suit
        hole = [cards.pop([card >> 2 for card in cards].index(rank)) for rank in pairs[column]]
        if len(cards) < 3:
            continue
        key = tables["rows"][row * ROW_WIDTH + column]
        assert tables["pokerval"][key] == definition.best_hand(hole, cards, rules)
        category = definition.category_of(int(tables["pokerval"][key]))
        assert rules.order[key >> KEY_BITS] == category
        checked += 1


def assert_same_order(ours, theirs):
    """``theirs`` may be anything that compares, larger being better."""
    order = np.argsort(ours)
    for a, b in pairwise(order):
        assert theirs[a] == theirs[b] if ours[a] == ours[b] else theirs[a] < theirs[b]


@pytest.mark.parametrize("game", ["holdem", "plo4"])
def test_order_agrees_with_phevaluator(engine, game):
    from phevaluator import evaluate_cards, evaluate_omaha_cards

    cards = random_rows(np.random.default_rng(5), game, 20_000, 5 + GAMES[game].hole)
    peer = evaluate_cards if game == "holdem" else evaluate_omaha_cards
    ours = engine.evaluate(cards[:, 5:], cards[:, :5], game=game).strength
    assert_same_order(ours, [-peer(*row) for row in cards.tolist()])


@pytest.mark.parametrize(
    ("game", "kind", "field"),
    [
        ("shortdeck", "ShortDeckHoldemHand", "strength"),
        ("plo4_hilo", "OmahaHoldemHand", "strength"),
        ("plo4_hilo", "OmahaEightOrBetterLowHand", "low"),
    ],
)
def test_order_agrees_with_pokerkit(engine, game, kind, field):
    import pokerkit

    cards = random_rows(np.random.default_rng(6), game, 250, 5 + GAMES[game].hole)
    ours = getattr(engine.evaluate(cards[:, 5:], cards[:, :5], game=game), field)
    read = getattr(pokerkit, kind).from_game_or_none
    theirs = [read(format_cards(row[5:]), format_cards(row[:5])) for row in cards.tolist()]
    assert [hand is not None for hand in theirs] == (ours > 0).tolist()
    assert_same_order(ours[ours > 0], [hand for hand in theirs if hand is not None])


def test_the_short_decks_differ_on_trips_and_straights(engine):
    hole = [parse_cards("As6h"), parse_cards("7d7h")]
    straight, trips = engine.evaluate(hole, "7c8d9s", game="shortdeck").strength
    assert straight > trips
    straight, trips = engine.evaluate(hole, "7c8d9s", game="shortdeck_trips").strength
    assert straight < trips

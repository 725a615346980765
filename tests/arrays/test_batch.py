"""``equity_batch`` against brute force and against ``equity``."""

import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest

from gpu_equity import CardError, Engine, InvalidInputError, LimitError, Limits, RangeError
from gpu_equity.games import GAMES
from gpu_equity.ranges.expansion import expander
from gpu_equity_client.cards import UNKNOWN, parse_cards
from tests.brute import Deals, equities, random_rows

ARRAYS = ("equity", "stderr", "win", "tie", "exact")


def rows(game, count, seats, board, seed=0):
    size = seats * GAMES[game].hole
    cards = random_rows(np.random.default_rng([seed, *game.encode()]), game, count, size + board)
    return cards[:, :size].reshape(count, seats, -1).copy(), cards[:, size:].copy()


def completions(hand, game):
    """The range that a hand with at most one unknown card stands for."""
    held = [card for card in hand.tolist() if card != UNKNOWN]
    if len(held) == len(hand):
        return hand[None], np.ones(1)
    cards = np.array([[*held, card] for card in GAMES[game].deck if card not in held], np.uint8)
    return cards, np.ones(len(cards))


@pytest.mark.parametrize("game", GAMES)
def test_mixed_rows_against_brute_force(apis, game):
    hands, boards = rows(game, 8, 3, 6)
    boards, dead = boards[:, :5], boards[:, 5:]
    boards[:2, 3:] = boards[2:5, 4:] = dead[::2] = UNKNOWN
    hands[3, 1, 0] = hands[5, 0, 1] = hands[6, :2, 0] = UNKNOWN
    expected = np.array(
        [
            Deals(game, [completions(h, game) for h in hand], b[b < 52], d[d < 52]).fields()[:, :3]
            for hand, b, d in zip(hands, boards, dead, strict=True)
        ]
    )
    for each in apis:
        found = each.equity_batch(hands, boards, game=game, dead=dead, method="exact")
        assert (found.errors, found.exact.all(), found.stderr.any()) == ({}, True, False)
        figures = np.stack([found.equity, found.win, found.tie], axis=-1)
        np.testing.assert_allclose(figures, expected, atol=1e-12)


def test_rows_before_the_flop_are_exact(api, engine):
    texts = [["AsKs", "QdQh"], ["7c2d", "random"], ["random", "JhTh"], ["AcAs", "KhKd"]]
    found = api.equity_batch(texts)
    assert found.exact.all()
    np.testing.assert_allclose(found.equity, [equities(engine.equity(row)) for row in texts])
    assert (found.win[3] * 1712304).round().tolist() == [1388072, 317694]


@pytest.mark.parametrize("game", ["holdem", "plo4_hilo"])
def test_sampled_rows_have_honest_errors(engine, game):
    hands, boards = rows(game, 400, 3, 3)
    hands[::2, 1, 0] = UNKNOWN
    exact = engine.equity_batch(hands, boards, game=game, method="exact").equity[:, 0]
    found = engine.equity_batch(hands, boards, game=game, method="sample", trials=5000, seed=1)
    z = ((found.equity[:, 0] - exact) / found.stderr[:, 0])[(exact > 0.02) & (exact < 0.98)]
    assert not found.exact.any()
    assert 0.91 < (abs(z) < 1.96).mean() < 0.985
    assert abs(z.mean()) < 0.2


def test_auto_is_exact_for_cheap_rows_only(api):
    hands, boards = rows("plo4", 2, 2, 3)
    hands[1, 1] = boards[1] = UNKNOWN
    assert api.equity_batch(hands, boards, game="plo4").exact.tolist() == [True, False]


def test_rows_of_ranges(api, engine):
    texts = [["15%", "random"], ["AKs,QQ:0.5", "15%"], ["AsKs", "QdQh"], ["AA", "77"]]
    boards = ["Ks7h2d", "", "2c3c4c5h", "Ah7d2c,Kh7d2c"]
    found = api.equity_batch(texts, boards, method="exact")
    pairs = zip(texts, boards, strict=True)
    expected = [equities(engine.equity(row, board=board, method="exact")) for row, board in pairs]
    np.testing.assert_allclose(found.equity, expected, atol=1e-12)


def test_each_distinct_range_is_expanded_once(monkeypatch):
    monkeypatch.setattr(expander, "evaluate", spy := Mock(wraps=expander.evaluate))
    boards = random_rows(np.random.default_rng(0), "holdem", 50, 5)
    with Engine("cpu") as engine:
        engine.equity_batch([["22+,AJs+", "30%"]] * 50, boards)
    assert spy.call_count == 2


@pytest.mark.parametrize("kind", ["cards", "ranges"])
def test_a_row_does_not_depend_on_the_split(api, kind):
    hands, boards = rows("plo4", 12, 3, 3)
    hands[::2, 1], hands[::3, 2, :2], boards[::4] = UNKNOWN, UNKNOWN, UNKNOWN
    if kind == "ranges":
        hands = [["AA", "30%", "random"], ["KK", "random", "30%"]] * 6
    options = {"game": "plo4", "trials": 700, "seed": 5}
    whole = api.equity_batch(hands, boards, **options)
    cuts = [slice(0, 1), slice(1, 7), slice(7, 12)]
    parts = [api.equity_batch(hands[c], boards[c], first_row=c.start, **options) for c in cuts]
    assert not whole.exact.all()
    for name in ARRAYS:
        joined = np.concatenate([getattr(part, name) for part in parts])
        assert joined.tobytes() == getattr(whole, name).tobytes()


def test_equal_rows_are_sampled_independently(api):
    found = api.equity_batch([["AsKs", "random", "random"]] * 20, seed=1)
    assert len(set(found.equity[:, 0])) > 15


def test_a_bad_row_of_cards_spoils_no_other(api):
    hands, boards = rows("shortdeck", 6, 2, 3)
    good = api.equity_batch(hands, boards, game="shortdeck")
    hands = hands.astype(np.int64)
    hands[0, 1], hands[2, 0, 0], hands[3, 0, 0], hands[5, 1, 1] = [51, 51], 52, -1, 0
    found = api.equity_batch(hands, boards, game="shortdeck")
    words = {0: "duplicate card As", 2: "no card", 3: "no card", 5: "2c"}
    assert found.errors.keys() == words.keys()
    for row, word in words.items():
        assert isinstance(found.errors[row], CardError)
        assert word in str(found.errors[row])
    assert not found.equity[list(words)].any()
    np.testing.assert_array_equal(found.equity[[1, 4]], good.equity[[1, 4]])


def test_a_bad_row_of_ranges_spoils_no_other(api):
    texts = [["AA", "KK"], ["AA", "K§"], ["AsAh", "AsKd"], ["AA", "KK"], ["AA", "KK"], ["AA", "KK"]]
    found = api.equity_batch(texts, ["", "", "", "AsAhAd", "2c3c4c5c6c7c", ""])
    assert list(found.errors) == [1, 2, 3, 4]
    assert isinstance(found.errors[1], RangeError)
    assert (found.errors[1].seat, found.errors[1].position) == (1, 1)
    np.testing.assert_allclose(found.equity[[0, 5], 0], 0.81946, atol=1e-5)


def test_an_empty_batch(api):
    found = api.equity_batch(np.zeros((0, 3, 2), np.uint8), np.zeros((0, 5), np.uint8))
    assert (found.equity.shape, found.exact.shape, found.errors) == ((0, 3), (0,), {})


@pytest.mark.parametrize(
    ("hands", "options", "words"),
    [
        ([[0, 1], [2, 3]], {}, r"shape \[N, seats, 2\]"),
        ([[[0, 1], [2, 3]]], {"game": "plo4"}, r"shape \[N, seats, 4\]"),
        ([[[0, 1]]], {}, "at least 2 seats"),
        ([[[0.5, 1], [2, 3]]], {}, "integers"),
        ([[[0, 1], [2, 3]]] * 3, {"boards": [[4, 5, 6]] * 2}, "boards must have"),
        ([[[0, 1], [2, 3]]], {"boards": [[4, 5, 6, 7, 8, 9]]}, "boards must have"),
        ([[[0, 1], [2, 3]]], {"trials": 0}, "trials"),
        ([[[0, 1], [2, 3]]], {"first_row": -1}, "first_row"),
        ([["AA", "KK"], ["AA"]], {}, "row 1 must hold 2 ranges"),
        ([["AA", "KK"]], {"syntax": "latin"}, "latin"),
        ([["AsAh", "KsKh"]], {"syntax": ["stove"] * 3}, "one for each of the 2 seats"),
    ],
)
def test_a_fault_of_the_whole_call(api, hands, options, words):
    with pytest.raises(InvalidInputError, match=words):
        api.equity_batch(hands, **options)


@pytest.mark.parametrize(
    ("limit", "method"),
    [("max_rows", "auto"), ("max_trials", "sample"), ("host_memory", "auto")],
)
def test_limits_count_all_the_rows(limit, method):
    hands, boards = rows("holdem", 2000, 2, 3)
    with Engine("cpu", limits=Limits(**{limit: 1999})) as engine, pytest.raises(LimitError) as info:
        engine.equity_batch(hands, boards, method=method, trials=10)
    assert info.value.limit == limit


@pytest.mark.parametrize("method", ["auto", "sample"])
@pytest.mark.parametrize("form", ["cards", "strings"])
def test_the_default_trials_count_against_max_trials(method, form):
    hands = [[f"{n}%", "random", "AA"] for n in range(10, 30)]
    hands = np.full((20, 3, 2), 255) if form == "cards" else hands
    with Engine("cpu", limits=Limits(max_trials=199_999)) as engine:
        with pytest.raises(LimitError, match="200,000 trials"):
            engine.equity_batch(hands, method=method)
        assert engine.stats().trials == 0
        assert not engine.equity_batch(hands[:19], method=method).errors
        assert engine.equity_batch(*rows("holdem", 50, 2, 5)).exact.all()


def test_rows_of_distinct_strings_count_against_max_exact_work():
    hands = [[f"{30 + n / 10}%", "50%"] for n in range(400)]
    with Engine("cpu", limits=Limits(max_exact_work=0.5)) as engine:
        assert not engine.equity_batch(hands[:2], "Ks7h2d", method="exact").errors
        with pytest.raises(LimitError, match="max_exact_work"):
            engine.equity_batch(hands, "Ks7h2d", method="exact")


def test_a_million_rows_take_little_more_memory_than_their_answer(engine):
    hands, boards = (np.tile(x, (1000,) + (1,) * (x.ndim - 1)) for x in rows("holdem", 1000, 2, 5))
    tracemalloc.start()
    found = engine.equity_batch(hands, boards)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(getattr(found, name).nbytes for name in ARRAYS) + (48 << 20)
    np.testing.assert_array_equal(found.equity[-1000:], found.equity[:1000])
    np.testing.assert_array_equal(found.equity.sum(axis=1), 1)


class OnlyArray:
    def __init__(self, array):
        self._array = array

    def __array__(self, dtype=None, copy=None):
        return self._array


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        OnlyArray,
        OnlyDLPack,
        np.asfortranarray,
        lambda array: array.astype(">i4"),
        lambda array: np.repeat(array, 2, axis=0)[::2],
    ],
)
def test_forms_of_input(api, form):
    hands = np.array([[parse_cards("AsKs"), parse_cards("QdQh")]] * 2, np.int64)
    boards = np.array([parse_cards("2c7s9s"), parse_cards("Qs7h2d")], np.int16)
    for call, first, name in [
        (api.equity_batch, hands, "equity"),
        (api.evaluate, hands[:, 0], "pokerval"),
        (api.features, hands[:, 0], "ehs"),
    ]:
        expected = getattr(call(first, boards), name)
        np.testing.assert_array_equal(getattr(call(form(first), form(boards)), name), expected)

"""equity_batch with against, present and stakes."""

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity.games import GAMES
from gpu_equity_client import Client
from gpu_equity_client.cards import format_cards, parse_cards
from gpu_equity_client.encodings import combo_index, combos
from gpu_equity_client.errors import CardError, ImpossibleDealError, InvalidInputError, RangeError

FIGURES = ("equity", "stderr", "win", "tie", "chips", "chips_stderr")


def deals(game, rows, cards, seed=0):
    deck = np.tile(np.array(GAMES[game].deck, np.uint8), (rows, 1))
    return np.random.default_rng(seed).permuted(deck, axis=1)[:, :cards]


def some_combos(game, count, seed):
    return np.unique(np.sort(deals(game, count, GAMES[game].hole, seed)), axis=0)


def cards(*texts):
    return np.array([[parse_cards(text)] for text in texts], np.uint8)


def same(found, expected, rows=slice(None)):
    for name in (*FIGURES, "exact"):
        if getattr(expected, name) is not None:
            np.testing.assert_array_equal(getattr(found, name), getattr(expected, name)[rows], name)


def table(game, rows, board, seed):
    """Two known hands, a shared range and weights per row, with absent seats and side pots."""
    hole, rng = GAMES[game].hole, np.random.default_rng(seed)
    dealt = deals(game, rows, 2 * hole + board, seed)
    shared, own = some_combos(game, 25 * hole, seed + 1), some_combos(game, 37 * hole, seed + 2)
    present = rng.random((rows, 4)) < 0.75
    present[:, 0] = present[np.arange(rows), rng.integers(1, 4, rows)] = True
    return {
        "hands": dealt[:, board:].reshape(rows, 2, hole),
        "boards": dealt[:, :board],
        "against": [(shared, rng.random(len(shared))), (own, rng.random((rows, len(own))) ** 4)],
        "present": present,
        "stakes": rng.integers(1, 4, (rows, 4)) * present,
        "game": game,
    }


def by_equity(engine, asked, row):
    """Equities, wins, ties and chips [4, seats] of one row, from ``equity``."""
    shared, (own, weights) = asked["against"]
    ranges = [*asked["hands"][row][:, None], shared, (own, weights[row])]
    seats, expected = np.flatnonzero(asked["present"][row]), np.zeros((4, 4))
    players = engine.equity(
        [ranges[seat] for seat in seats],
        board=asked["boards"][row],
        stakes=asked["stakes"][row, seats],
        game=asked["game"],
        method="exact",
    ).players
    expected[:, seats] = np.transpose([(x.equity, x.win, x.tie, x.chips) for x in players])
    return expected


@pytest.mark.parametrize("board", [3, 4, 5])
@pytest.mark.parametrize("game", ["holdem", "shortdeck", "plo4_hilo", "plo5", "plo6_hilo"])
def test_rows_agree_with_equity(engine, game, board):
    asked = table(game, 8, board, board)
    exact = engine.equity_batch(**asked, method="exact")
    sampled = engine.equity_batch(**asked, method="sample", trials=3000, seed=1)
    assert exact.exact.sum() >= 6 and not sampled.exact.any()
    assert exact.errors.keys() == sampled.errors.keys()
    for row in np.flatnonzero(exact.exact):
        found = [each[row] for each in (exact.equity, exact.win, exact.tie, exact.chips)]
        np.testing.assert_allclose(found, by_equity(engine, asked, row), atol=1e-11)
    assert (abs(sampled.equity - exact.equity) <= 5 * sampled.stderr).all()
    assert (abs(sampled.chips - exact.chips) <= 5 * sampled.chips_stderr + 1e-12).all()


@pytest.mark.parametrize("game", ["holdem", "shortdeck_trips", "plo4_hilo"])
def test_the_reference_and_a_server_agree(engine, reference, remote, game):
    asked = table(game, 6, 5, 9)
    asked["stakes"] = asked["stakes"] + 0.5  # so that absent seats have left chips in the pots
    asked["hands"][0, 1, 0] = 255
    found = engine.equity_batch(**asked, method="exact", seed=1)
    same(remote.equity_batch(**asked, method="exact", seed=1), found)
    expected = reference.equity_batch(**asked, method="exact")
    for name in FIGURES:
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-11)
    sampled = reference.equity_batch(**asked, method="sample", trials=500, seed=1)
    assert (abs(sampled.chips - found.chips) <= 5 * sampled.chips_stderr + 1e-12).all()
    np.testing.assert_allclose(found.chips.sum(axis=1), asked["stakes"].sum(axis=1))


def test_before_the_flop(engine):
    hands, weights = cards("AsKs", "7h7d"), np.random.default_rng(0).random((2, 1326))
    for against in "QQ+:0.3,A5s", "random", weights:
        found = engine.equity_batch(hands, against=[against], stakes=[3, 5])
        assert found.exact.all()
        for row in range(2):
            other = against if isinstance(against, str) else against[row]
            players = engine.equity([hands[row], other], stakes=[3, 5], method="exact").players
            expected = np.transpose([(x.equity, x.win, x.tie, x.chips) for x in players])
            figures = [each[row] for each in (found.equity, found.win, found.tie, found.chips)]
            np.testing.assert_allclose(figures, expected, atol=1e-12)


def weights_of(**named):
    weights = np.zeros(1326)
    for hand, weight in named.items():
        weights[combo_index(hand)] = weight
    return weights


COVERED = {
    "one range": ("Js7h2d", ["20%"], 1000),
    "a mostly blocked range": ("Js7h2d", ["AsAh,AsAd,KsKd,QQ:0.02"], 1000),
    "tight ranges": ("Js7h2d8c", ["JJ+,AK"] * 3, 1000),
    "deals that no move joins": (
        "Js7h2d8c3c",
        [weights_of(AdAh=1, QsQh=0.2), weights_of(QsQd=1, AdAc=0.2) + weights_of(AdKd=0.1)],
        1000,
    ),
    "light combos": ("Js7h2d", ["AhAd,55:1e-6,JJ:1e-6", "AhAc,AdAc"], 300),
    "few trials": ("Js7h2d", ["random"], 20),
    "pieces": ("Js7h2d8c", ["20%", "random"], 150_000),
}


@pytest.mark.parametrize("name", COVERED)
def test_error_bars_hold(engine, name):
    board, against, trials = COVERED[name]
    rows = 60 if trials > 10_000 or name == "light combos" else 400
    true = engine.equity(["AsKs", *against], board=board, method="exact").players[0].equity
    against = [x if isinstance(x, str) else np.tile(x, (rows, 1)) for x in against]
    hands = cards("AsKs").repeat(rows, axis=0)
    found = engine.equity_batch(
        hands, board, against=against, method="sample", trials=trials, seed=2
    )
    off, stderr = found.equity[:, 0] - true, found.stderr[:, 0]
    assert not found.errors
    assert (abs(off) <= 1.96 * stderr).mean() >= (0.92 if rows == 400 else 0.86)
    assert abs(off.mean()) <= 4 * stderr.mean() / rows**0.5
    assert stderr.mean() <= 3 * (0.5 / trials**0.5)


def test_tight_omaha_rows_share_a_plan(engine):
    dealt, against = deals("plo4", 6, 7), ["10%"] * 5
    asked = {"against": against, "game": "plo4", "trials": 2000, "seed": 1}
    found = engine.equity_batch(dealt[:, :4], dealt[:, 4:], **asked)
    same(
        engine.equity_batch(dealt[4:, :4], dealt[4:, 4:], first_row=4, **asked), found, slice(4, 6)
    )
    assert (found.equity[:, 1:2] == found.equity[:, 2:]).all()
    for row in range(2):
        ranges = [dealt[row, None, :4], *against]
        true = engine.equity(ranges, board=dealt[row, 4:], game="plo4", trials=50_000, seed=1)
        assert abs(found.equity[row, 0] - true.players[0].equity) < 4.5 * found.stderr[row, 0]


@pytest.mark.parametrize("trials", [100, 200_000])
def test_a_row_does_not_depend_on_the_split(engine, server, trials):
    asked = table("holdem", 9, 3, 4) | {"method": "sample", "trials": trials, "seed": 5}
    whole = engine.equity_batch(**asked)
    with Client(server.address, part_rows=4) as client:
        same(client.equity_batch(**asked), whole)
    with Engine("cpu", threads=1) as alone:
        same(alone.equity_batch(**asked), whole)


def test_a_bad_row_spoils_no_other(api):
    hands = cards(*["AsKs"] * 8)
    weights, stakes = np.ones((8, 1326), np.float32), np.ones((8, 3))
    present = np.ones((8, 3), bool)
    asked = {"against": [weights, "AA,QQ"], "present": present, "stakes": stakes, "seed": 1}
    clean = api.equity_batch(hands, "2c7d9h", **asked)
    weights[1, 5], weights[2, 9], weights[3] = np.nan, -1, 0
    weights[4], stakes[5, 2], present[6] = weights_of(AsAd=1, KsQs=1), np.inf, False
    hands[7, 0, 1] = 0
    found = api.equity_batch(hands, "2c7d9h", **asked)
    assert {row: (type(error), error.seat) for row, error in found.errors.items()} == {
        **dict.fromkeys([1, 2, 3], (RangeError, 1)),
        4: (ImpossibleDealError, 1),
        5: (InvalidInputError, 2),
        6: (InvalidInputError, None),
        7: (CardError, None),
    }
    for name in FIGURES:
        np.testing.assert_array_equal(getattr(found, name)[0], getattr(clean, name)[0])
        assert not getattr(found, name)[1:].any()


@pytest.mark.parametrize("method", ["auto", "exact", "sample"])
def test_a_hand_that_blocks_a_shared_range(apis, method):
    for api in apis:
        found = api.equity_batch(
            cards("AsKs", "AhKh"), "2c7d9h3s", against=["AsAd,AsAc"], method=method, trials=99
        )
        assert [(row, type(x), x.seat) for row, x in found.errors.items()] == [
            (0, ImpossibleDealError, 1)
        ]


@pytest.mark.parametrize("scale", [1e-44, 1e-38, 1e37, 1e-310, 1e-200, 1e305])
@pytest.mark.parametrize("method", ["exact", "sample"])
def test_the_scale_of_weights_does_not_matter(engine, scale, method):
    weights = weights_of(AdAh=1, QsQh=2)[None] * scale
    weights = weights.astype(np.float32) if 1e-45 < scale < 1e38 else weights
    weights[0, combo_index("AsAc")] = np.finfo(weights.dtype).max  # which is blocked
    found = engine.equity_batch(
        cards("AsKs"), "Kd7d9h3s2c", against=[weights], method=method, seed=1
    )
    assert abs(found.equity[0, 0] - 2 / 3) <= 4 * found.stderr[0, 0] + 1e-7 < 0.03


def test_folded_seats_leave_their_chips_in_the_pots(apis):
    rows = [["AsAh", "KsKh", "QsQh", ""], ["", "KsKh", "", ""]]
    for api in apis:
        found = api.equity_batch(rows, "2c7d9h3s4d", stakes=[10, 50, 60, 20])
        assert found.equity.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0]]
        np.testing.assert_allclose(found.chips, [[40, 90, 10, 0], [0, 140, 0, 0]])


def test_absent_seats_take_no_cards(api):
    hands = deals("plo6", 1, 18).reshape(1, 3, 6).repeat(3, axis=1)
    found = api.equity_batch(hands, game="plo6", present=[1, 0, 0] * 3, trials=500, seed=1)
    alone = api.equity_batch(hands[:, ::3], game="plo6", trials=500, seed=1)
    np.testing.assert_array_equal(found.equity[:, ::3], alone.equity)
    crowded = api.equity_batch(np.full((1, 9, 6), 255), game="plo6", present=[True] * 9)
    assert "too many seats" in str(crowded.errors[0])


@pytest.mark.parametrize("text", ["20%", "@TOPPAIR,@FD"])
def test_strings_take_the_same_path(api, text):
    dealt = deals("holdem", 20, 5)
    asked = {"boards": dealt[:, 2:], "method": "sample", "trials": 200, "seed": 3}
    arrays = api.equity_batch(dealt[:, :2], against=[text], **asked)
    hands = [format_cards(hand) for hand in dealt[:, :2]]
    same(api.equity_batch([[hand, text] for hand in hands], **asked), arrays)
    swapped = api.equity_batch([[text, "", hand] for hand in hands], **asked)
    np.testing.assert_array_equal(swapped.equity[:, [2, 0]], arrays.equity)
    true = api.equity([hands[0], text], board=dealt[0, 2:]).players[0].equity
    assert abs(arrays.equity[0, 0] - true) < 4 * arrays.stderr[0, 0]


def test_a_short_deck_ignores_the_weights_of_missing_cards(engine):
    asked = {"hands": cards("AsKs"), "boards": "6c7d9hTs", "game": "shortdeck"}
    found = engine.equity_batch(against=[np.ones((1, 1326))], **asked)
    np.testing.assert_allclose(
        found.equity, engine.equity_batch(against=["random"], **asked).equity
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"against": "AA"}, "one item per seat"),
        ({"against": np.ones((2, 1326))}, "one item per seat"),
        ({"against": [np.ones((3, 1326))]}, r"shape \[2, 1326\]"),
        ({"against": [(combos()[:5], np.ones((2, 4)))]}, r"shape \[2, 5\]"),
        ({"against": [([[0, 0]], np.ones((2, 1)))]}, "2c"),
        ({"against": ["AA", "K#"]}, "seat 2"),
        ({"against": ["AA"], "present": [1, 2]}, "True and False"),
        ({"against": ["AA"], "present": [True]}, r"\[2, 2\] or \[2\]"),
        ({"against": ["AA"], "stakes": np.ones((3, 2))}, r"\[2, 2\] or \[2\]"),
        ({"against": ["AA"], "stakes": ["a", "b"]}, "must hold numbers"),
    ],
)
def test_bad_arguments(api, options, words):
    with pytest.raises(InvalidInputError, match=words):
        api.equity_batch(cards("AsKs", "QdQh"), **options)

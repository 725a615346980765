"""``features`` against several opponents: a brute force, ``equity``, and the errors' coverage."""

from itertools import combinations

import numpy as np
import pytest

from gpu_equity.cards import cards_of, subsets
from gpu_equity.engine.rows import sampled_features
from gpu_equity.evaluator.reference import strengths
from gpu_equity.games import GAMES
from gpu_equity_client.cards import UNKNOWN, parse_cards
from gpu_equity_client.results import FEATURES
from tests.arrays.test_feature_rows import TEXTURES, assert_same_bits
from tests.arrays.test_features import SCALARS
from tests.brute import random_range, random_rows


def every_deal(game, hole, board, opponents, bins):
    """The features from every runout and set of opposing hands, with one to three opponents."""
    game, hole, board = GAMES[game], parse_cards(hole), parse_cards(board)
    deck = [card for card in game.deck if card not in hole + board]
    masks = subsets(deck, 2)
    hands = np.vstack([np.array(hole, np.uint8), cards_of(masks, 2)])
    seats, taken = np.arange(len(masks))[None], masks
    for _ in range(opponents - 1):
        deals, more = np.nonzero(
            (taken[:, None] & masks == 0) & (seats[-1, :, None] < np.arange(len(masks)))
        )
        seats, taken = np.vstack([seats[:, deals], more]), taken[deals] | masks[more]

    def shares(cards):
        free = ~np.isin(hands, cards).any(axis=1)
        rated = np.zeros(len(hands), int)
        rated[free] = strengths(hands[free], np.tile(np.uint8(cards), (free.sum(), 1)), game)
        against = np.sign(rated[0] - rated[1:]).astype(np.int8)[seats]
        return (against >= 0).all(axis=0) / (1 + (against == 0).sum(axis=0))

    now, rivers = shares(board), []
    for runout in combinations(deck, 5 - len(board)):
        free = taken & np.uint64(sum(1 << card for card in runout)) == 0
        end = shares(board + runout)[free]
        change = end - now[free]
        rivers.append([end.mean(), np.maximum(change, 0).mean(), np.maximum(-change, 0).mean()])
    ehs, gain, loss = np.array(rivers).T
    chosen = np.minimum(bins * ehs, bins - 1).astype(int)
    return {
        "strength": now.mean(),
        "ehs": ehs.mean(),
        "ehs2": (ehs**2).mean(),
        "ppot": gain.mean() and gain.mean() / (1 - now.mean()),
        "npot": loss.mean() and loss.mean() / now.mean(),
        "histogram": np.bincount(chosen, minlength=bins) / len(chosen),
    }


def assert_covered(values, stderr, expected):
    z = (values - expected) / stderr
    assert 0.91 < (abs(z) < 1.96).mean() < 0.985
    assert abs(z.mean()) < 0.2


@pytest.mark.parametrize(
    ("game", "hole", "board"),
    [
        ("holdem", "AdQc", "3h4hJh2h5s"),
        ("holdem", "2c3d", "AsKsQsJsTs"),
        ("holdem", "Ah4c", "3h4hJh2d"),
        ("shortdeck", "Ah6c", "9h9s7h8s"),
        ("shortdeck_trips", "Th9c", "Kh9h7h8h"),
        pytest.param("shortdeck", "Th9c", "Kh9h7h", marks=pytest.mark.slow),
    ],
)
def test_two_opponents_against_every_deal(api, game, hole, board):
    expected = every_deal(game, hole, board, 2, 7)
    found = api.features(hole, board, game=game, opponents=2, bins=7, names=list(expected))
    assert found.exact
    for name, figure in expected.items():
        np.testing.assert_allclose(getattr(found, name)[0], figure, atol=1e-12)
        assert not found.stderr[name].any()
        alone = api.features(hole, board, game=game, opponents=2, bins=7, names=[name])
        assert np.array_equal(getattr(alone, name), getattr(found, name))


@pytest.mark.parametrize("board", TEXTURES[1::3])
def test_the_reference_agrees_on_two_opponents(engine, reference, board):
    options = {"game": "shortdeck", "opponents": 2, "bins": 13}
    found, expected = (
        each.features("As8d" if "As" not in board else "6c8d", board, **options)
        for each in (engine, reference)
    )
    for name in FEATURES[:-1]:
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-12)


def test_it_is_not_a_power_of_the_heads_up_figure(engine):
    one, two = (engine.features("2c3d", "AsKsQsJsTs", opponents=n).ehs[0] for n in (1, 2))
    assert (one, two) == pytest.approx((1 / 2, 1 / 3))


@pytest.mark.parametrize(
    "board", ["9h9s7h8sKd", pytest.param("9hTs7h8s", marks=pytest.mark.exhaustive)]
)
def test_three_opponents_have_honest_errors(engine, board):
    expected = every_deal("shortdeck", "Ah6c", board, 3, 4)
    options = {"game": "shortdeck", "opponents": 3, "seed": 1}
    found = engine.features(["Ah6c"] * 600, board, names=SCALARS, trials=256, **options)
    assert not found.exact
    for name in SCALARS:
        if expected[name]:
            assert_covered(getattr(found, name), found.stderr[name], expected[name])
    histogram = engine.features("Ah6c", board, bins=4, **options).histogram[0]
    np.testing.assert_allclose(histogram, expected["histogram"], atol=0.06)


@pytest.mark.parametrize("cluster", ["AK:0.1,QQ,87s:0.6", "JJ+,A9s+"])
def test_a_cluster_and_a_random_hand_have_honest_errors(engine, cluster):
    board = "Qh9h7c2d"
    whole = engine.equity(["AhJh", cluster, "random"], board=board, method="exact")
    options = {"opponents": 2, "clusters": [cluster], "trials": 128, "seed": 1}
    found = engine.features(["AhJh"] * 600, board, names=["ochs"], **options)
    assert_covered(found.ochs[:, 0], found.stderr["ochs"][:, 0], whole.players[0].equity)


@pytest.mark.parametrize(
    ("game", "opponents"),
    [("holdem", 2), ("holdem", 22), ("shortdeck", 5), ("plo4_hilo", 3), ("plo6", 6)],
)
def test_against_equity(apis, engine, game, opponents):
    rng, hole = np.random.default_rng(list(game.encode())), GAMES[game].hole
    cards = random_rows(rng, game, 2, hole + 3)
    holes, boards = cards[:, 3:], cards[:, :3]
    boards[0] = UNKNOWN
    clusters = [random_range(rng, game, 50), "random", "KK" if hole < 6 else "KKKK"]
    options = {"game": game, "opponents": opponents, "trials": 64, "seed": 2, "clusters": clusters}
    asked = apis if game in ("shortdeck", "plo4_hilo") else [engine]  # NumPy is slow on the rest
    found = [each.features(holes, boards, names=["ehs", "ochs"], **options) for each in asked]
    for row, column in np.ndindex(2, 3):
        seats = [holes[row, None], clusters[column]] + ["random"] * (opponents - 1)
        whole = engine.equity(seats, game=game, board=boards[row], trials=40_000, seed=3).players[0]
        for each in found:
            figures = [(each.ochs[row, column], each.stderr["ochs"][row, column])]
            figures += [(each.ehs[row], each.stderr["ehs"][row])] * (column == 1)
            for figure, stderr in figures:
                assert abs(figure - whole.equity) < 4.5 * np.hypot(stderr, whole.stderr)


def test_a_cluster_that_a_row_nearly_blocks(api):
    clusters = ["AA,KK:1e-9", "AsAh"]
    found = api.features("AsAh", "AdQc2d", opponents=3, names=["ochs"], clusters=clusters, seed=1)
    whole = api.equity(["AsAh", "KK", "random", "random"], board="AdQc2d", seed=2).players[0]
    assert 0 < found.stderr["ochs"][0, 0] < 0.01
    assert abs(found.ochs[0, 0] - whole.equity) < 4 * found.stderr["ochs"][0, 0]
    assert found.ochs[0, 1] == found.stderr["ochs"][0, 1] == 0


@pytest.mark.parametrize(("game", "opponents"), [("holdem", 2), ("holdem", 4), ("plo4_hilo", 2)])
def test_a_row_does_not_depend_on_the_split_or_on_pieces(engine, monkeypatch, game, opponents):
    hole = GAMES[game].hole
    cards = random_rows(np.random.default_rng(0), game, 6, hole + 5)
    for row, size in enumerate((0, 3, 4, 0)):
        cards[row, hole + size :] = UNKNOWN
    holes, boards = cards[:, :hole], cards[:, hole:]
    options = {"game": game, "opponents": opponents, "trials": 96, "seed": 4}
    options["clusters"] = ["AA", random_range(np.random.default_rng(1), game, 40)]
    monkeypatch.setattr(sampled_features, "_LONGEST_ROW", 1e30)
    whole = engine.features(holes, boards, **options)
    monkeypatch.setattr(sampled_features, "_LONGEST_ROW", 0)
    monkeypatch.setattr(sampled_features, "_PIECE", 1000)
    assert_same_bits(
        engine.features(holes[2:], boards[2:], first_row=2, **options), whole, slice(2, 6)
    )

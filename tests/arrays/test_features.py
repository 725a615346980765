"""``features`` against their definitions and against published figures."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from gpu_equity import InvalidInputError
from gpu_equity.cards import cards_of, masks_of, subsets
from gpu_equity.engine.deal.suits import EXCHANGES, collapse
from gpu_equity.engine.methods.features import OCHS_CLUSTERS
from gpu_equity.evaluator import reference as plain
from gpu_equity.games import GAMES
from gpu_equity_client.cards import UNKNOWN, parse_cards
from gpu_equity_client.results import FEATURES
from tests.brute import random_range, random_rows

SCALARS = ("strength", "ehs", "ehs2", "ppot", "npot")


def plain_ratings(hands, boards, game):
    return plain.strengths(hands, boards, game), plain.lows(hands, boards, game)


def share(game, hole, villains, board, rate):
    """The hero's share of the pot against each villain, if no more cards came."""
    boards = np.tile(np.array(board, np.uint8), (len(villains) + 1, 1))
    hands = np.vstack([hole, villains])
    high, low = (each.astype(int) for each in rate(hands, boards, game))
    high_part, low_part = ((1 + np.sign(each[0] - each[1:])) / 2 for each in (high, low))
    return np.where(np.maximum(low[0], low[1:]) > 0, (high_part + low_part) / 2, high_part)


def by_definition(game, hole, board, bins, rate=plain_ratings):
    """The potentials follow Billings's table of ahead, tied and behind, now by later."""
    game, board = GAMES[game], [int(card) for card in board if card != UNKNOWN]
    deck = [card for card in game.deck if card not in [*hole, *board]]
    villains = cards_of(subsets(deck, game.hole), game.hole)
    now, rivers, table = share(game, hole, villains, board, rate), [], np.zeros((3, 3))
    for runout in combinations(deck, 5 - len(board)):
        free = ~np.isin(villains, runout).any(axis=1)
        later = share(game, hole, villains[free], [*board, *runout], rate)
        rivers.append((round(4 * later.sum()), 4 * len(later)))
        np.add.at(table, ((2 * now[free]).astype(int), (2 * later).astype(int)), 1)
    quarters, met = np.array(rivers).T
    behind, tied, ahead = table
    gains, losses = behind[2] + (behind[1] + tied[2]) / 2, ahead[0] + (ahead[1] + tied[0]) / 2
    chosen = np.minimum(bins * quarters // met, bins - 1)
    return {
        "strength": now.mean(),
        "ehs": np.mean(quarters / met),
        "ehs2": np.mean((quarters / met) ** 2),
        "ppot": gains and gains / (behind.sum() + tied.sum() / 2),
        "npot": losses and losses / (ahead.sum() + tied.sum() / 2),
        "histogram": np.bincount(chosen, minlength=bins) / len(chosen),
    }


def test_billings(api):
    found = api.features("AdQc", "3h4cJh")
    assert (found.exact, found.stderr) == (True, {})
    assert found.strength[0] == pytest.approx((628 + 9 / 2) / 1081)
    assert [found.ppot[0], found.npot[0]] == pytest.approx([0.208324, 0.273693], abs=1e-6)


def test_the_published_figures_of_pocket_fours(api):
    found = api.features("4s4h", names=["ehs", "ochs"])
    ochs = [0.7067924302, 0.6377354224, 0.5162900504, 0.6203304729]
    ochs += [0.5060746681, 0.5706173077, 0.4962390842, 0.1891064821]
    assert found.ehs[0] == pytest.approx(0.57022821, abs=1e-8)
    np.testing.assert_allclose(found.ochs[0], ochs, atol=1e-9)


def test_the_clusters_divide_all_the_hands(engine):
    clusters = [masks_of(engine.expand(text).cards) for text in OCHS_CLUSTERS]
    assert list(map(len, clusters)) == [224, 188, 164, 202, 140, 206, 160, 42]
    assert len(np.unique(np.concatenate(clusters))) == 1326


@pytest.mark.parametrize("game", ["holdem", "shortdeck", "shortdeck_trips"])
def test_against_the_definition(api, game):
    rng = np.random.default_rng(list(game.encode()))
    cards = random_rows(rng, game, 7, 9)
    cards[1] = np.roll(cards[2], 2)[[0, 1, 4, 5, 6, 7, 8, 2, 3]]  # another hand, the same board
    cards[6] = cards[2]
    holes, boards = cards[:, :2], cards[:, 2:7]
    boards[[1, 2, 3, 6], 4:] = UNKNOWN
    if game == "shortdeck":
        boards[4, 3:] = UNKNOWN
    clusters = [random_range(rng, game, 30) for _ in range(2)]
    found = api.features(holes, boards, game=game, bins=7, clusters=clusters)
    for row, (hole, board) in enumerate(zip(holes, boards, strict=True)):
        for name, expected in by_definition(game, hole, board, 7).items():
            np.testing.assert_allclose(getattr(found, name)[row], expected, atol=1e-12)
        for cluster, figure in zip(clusters, found.ochs[row], strict=True):
            whole = api.equity([hole[None], cluster], game=game, board=board, method="exact")
            assert figure == pytest.approx(whole.players[0].equity, abs=1e-9)


def test_the_reference_agrees(engine, reference):
    arguments = ["AdQc", "7h7s", "Kh9h"], ["3h4cJh2d", "3h4cJh2d", "3h4cJh2dAs"]
    found, expected = engine.features(*arguments), reference.features(*arguments)
    for name in FEATURES:
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-12)


@pytest.mark.parametrize("name", FEATURES)
def test_a_feature_alone_is_the_same(api, name):
    arguments = ["AdQc", "7h7s"], ["3h4cJh", "3h4cJh2d"]
    alone = api.features(*arguments, names=[name])
    assert [each for each in FEATURES if getattr(alone, each) is not None] == [name]
    np.testing.assert_allclose(getattr(alone, name), getattr(api.features(*arguments), name))


@pytest.mark.parametrize("board", ["Ks7s2s9s", "7h7d7c7s", "AhKd9c8s"])
def test_the_potentials_of_every_hand_agree_with_the_reference(engine, reference, board):
    holes = cards_of(subsets([c for c in range(52) if c not in parse_cards(board)], 2), 2)
    found = engine.features(holes, board, names=["ppot", "npot"])
    expected = reference.features(holes[::199], board, names=["ppot", "npot"])
    np.testing.assert_allclose(found.ppot[::199], expected.ppot, atol=1e-12)
    np.testing.assert_allclose(found.npot[::199], expected.npot, atol=1e-12)


@pytest.mark.slow
def test_the_match_up_table_gives_the_features_that_sweeps_do(engine, monkeypatch):
    holes, names = cards_of(subsets(range(52), 2), 2), ["ehs", "ppot", "npot"]
    tabled = engine.features(holes, names=names)
    monkeypatch.setitem(GAMES, "untabled", replace(GAMES["holdem"], name="untabled"))
    swept = engine.features(holes, game="untabled", names=names)
    for name in names:
        np.testing.assert_allclose(getattr(tabled, name), getattr(swept, name), atol=1e-9)


@pytest.mark.parametrize(
    "game",
    [
        pytest.param("shortdeck", marks=pytest.mark.slow),
        pytest.param("holdem", marks=pytest.mark.exhaustive),
    ],
)
def test_before_the_flop_is_the_mean_over_flops(engine, game):
    hole = np.array(parse_cards("Th9h"), np.uint8)
    flops = subsets([c for c in GAMES[game].deck if c not in hole], 3)
    flops, copies = collapse(flops, [each for each in EXCHANGES if each[2] == 2])  # hearts stay
    flops = cards_of(flops, 3)
    names = ["ehs", "ehs2", "histogram"]
    after = engine.features(np.tile(hole, (len(flops), 1)), flops, game=game, names=names)
    before = engine.features(hole, game=game, names=names)
    for name in names:
        mean = np.average(getattr(after, name), axis=0, weights=copies)
        np.testing.assert_allclose(getattr(before, name)[0], mean)


@pytest.mark.parametrize(
    ("game", "board"),
    [
        ("plo4", "Kh9h4c2dJs"),
        ("plo4_hilo", "Kh7h4c2dJs"),
        pytest.param("plo4", "Kh9h4c2d", marks=pytest.mark.slow),
    ],
)
def test_omaha_has_honest_errors(engine, game, board):
    def rate(hands, boards, game):  # NumPy would take minutes over a turn's six million hands
        rated = engine.evaluate(hands, boards, game=game.name)
        return rated.strength, rated.low

    hole = np.array(parse_cards("AhQh9s5d"), np.uint8)
    expected = by_definition(game, hole, parse_cards(board), 5, rate)
    options = {"game": game, "trials": 256, "seed": 1}
    found = engine.features(np.tile(hole, (300, 1)), board, names=SCALARS, **options)
    assert not found.exact
    for name in SCALARS:
        z = (getattr(found, name) - expected[name]) / found.stderr[name]
        if expected[name]:
            assert 0.9 < (abs(z) < 1.96).mean() < 0.99
        assert abs(z.mean()) < 0.25
    histogram = engine.features(hole, board, game=game, bins=5, seed=1).histogram[0]
    np.testing.assert_allclose(histogram, expected["histogram"], atol=0.08)


@pytest.mark.parametrize("game", ["plo4", "plo5_hilo", "plo6"])
def test_omaha_agrees_with_equity(apis, engine, game):
    rng = np.random.default_rng(list(game.encode()))
    cards = random_rows(rng, game, 2, GAMES[game].hole + 3)
    holes, boards = cards[:, 3:], cards[:, :3]
    boards[0] = UNKNOWN
    clusters = [random_range(rng, game, 50), holes[:1]]
    options = {"game": game, "seed": 2, "names": ["ehs", "ochs"], "clusters": clusters}
    for each in apis:
        found = each.features(holes, boards, trials=256, **options)
        assert found.ochs[0, 1] == 0  # the hand blocks the whole cluster
        for row in range(2):
            figures = (found.ehs[row], found.stderr["ehs"][row], "random")
            ochs = (found.ochs[row, 0], found.stderr["ochs"][row, 0], clusters[0])
            for figure, stderr, villain in (figures, ochs):
                whole = engine.equity(
                    [holes[row, None], villain], game=game, board=boards[row], seed=3
                )
                assert abs(figure - whole.players[0].equity) < 4 * stderr + 0.002


def test_an_omaha_row_does_not_depend_on_the_split(api):
    cards = random_rows(np.random.default_rng(0), "plo4", 5, 7)
    options = {"game": "plo4", "trials": 64, "seed": 4, "clusters": ["AA"]}
    whole = api.features(cards[:, :4], cards[:, 4:], **options)
    tail = api.features(cards[3:, :4], cards[3:, 4:], first_row=3, **options)
    for name in FEATURES:
        assert getattr(tail, name).tobytes() == getattr(whole, name)[3:].tobytes()


@pytest.mark.parametrize("game", ["holdem", "plo4"])
def test_no_rows(api, game):
    found = api.features(np.zeros((0, GAMES[game].hole), np.uint8), game=game, bins=3)
    assert (found.ehs.shape, found.histogram.shape) == ((0,), (0, 3))


@pytest.mark.parametrize(
    ("hole", "options", "words"),
    [
        ("AsKs", {"names": ["ehs3"]}, "unknown feature 'ehs3'"),
        ("AsKs", {"bins": 0}, "bins"),
        ("AsKs", {"clusters": ["AA", "K§"]}, "cluster 1"),
        ("AsKs", {"game": "shortdeck", "names": ["ochs"]}, "give clusters"),
        ("AsKs", {"game": "plo4"}, r"shape \[N, 4\]"),
        ("As7c", {}, "duplicate card 7c in row 0"),
        ([[0, 255]], {}, "unknown hole card"),
    ],
)
def test_bad_input(api, hole, options, words):
    with pytest.raises(InvalidInputError, match=words):
        api.features(hole, "7c8d9h", **options)

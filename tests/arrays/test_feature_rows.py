"""``features`` of scattered and crowded rows, as float32, and with blocked hands."""

import tracemalloc

import numpy as np
import pytest

from gpu_equity import CardError, Engine, InvalidInputError, LimitError, Limits
from gpu_equity.cards import cards_of, subsets
from gpu_equity.engine.rows import exact_features
from gpu_equity.engine.rows.swept_features import SweptFeatures
from gpu_equity.games import GAMES
from gpu_equity_client.cards import UNKNOWN, parse_cards
from gpu_equity_client.results import FEATURES
from tests.arrays.test_features import by_definition
from tests.brute import random_range, random_rows

EVERY_HAND = cards_of(subsets(range(52), 2), 2)
TEXTURES = [
    "Ks7s6s",
    "Ks7s7h",
    "AhKd9c",
    "9h9d9c",
    "Ts9s8s7s",
    "Ks7s9h6h",
    "7h7d7c7s",
    "AsKsQsJsTs",
]


def assert_same_bits(found, expected, rows=slice(None)):
    for name in FEATURES:
        if getattr(expected, name) is not None:
            assert getattr(found, name).tobytes() == getattr(expected, name)[rows].tobytes(), name
    for name, errors in expected.stderr.items():
        assert found.stderr[name].tobytes() == errors[rows].tobytes(), name


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("game", ["holdem", "shortdeck", "shortdeck_trips"])
def test_a_row_has_the_same_bits_alone_as_in_a_sweep(engine, monkeypatch, game, weighted):
    rng = np.random.default_rng([weighted, *game.encode()])
    rows = []
    for board in map(parse_cards, TEXTURES[weighted::2]):
        free = [card for card in GAMES[game].deck if card not in board]
        padded = [*board, UNKNOWN, UNKNOWN][:5]
        rows += [[*rng.choice(free, 2, replace=False), *padded] for _ in range(150)]
    cards = np.vstack([np.array(rows, np.uint8), random_rows(rng, game, 100, 7)])
    clusters = ["AA", "random", "KQs,76s"] + [random_range(rng, game, 200)] * weighted
    options = {
        "game": game,
        "bins": 997,
        "clusters": [*clusters, "AK:1e-9,QQ:0.3"][: 3 + 2 * weighted],
    }
    found = []
    for swept in (None, np.ones(len(cards), np.bool_)):
        monkeypatch.setattr(exact_features, "_rows_to_sweep", lambda *_, swept=swept: swept)
        found.append(engine.features(cards[:, :2], cards[:, 2:], **options))
    assert_same_bits(*found)


def test_only_crowded_boards_are_swept(engine, monkeypatch):
    swept, fill = [], SweptFeatures.fill

    def spy(self, holes, boards, chosen):
        swept.append(chosen)
        fill(self, holes, boards, chosen)

    monkeypatch.setattr(SweptFeatures, "fill", spy)
    cards = random_rows(np.random.default_rng(0), "holdem", 1500, 5)
    cards[:1326, :2], cards[:1326, 2:] = EVERY_HAND, parse_cards("Ks7h2d")
    options = {"names": ["ehs", "histogram"], "blocked": "zero"}
    whole = engine.features(cards[:, :2], cards[:, 2:], **options)
    assert np.array_equal(swept.pop(), (np.arange(1500) < 1326) & ~whole.blocked)
    some = slice(1200, 1400)
    assert_same_bits(engine.features(cards[some, :2], cards[some, 2:], **options), whole, some)
    assert not swept


def test_the_reference_agrees_on_every_street(engine, reference):
    holes, boards = ["AdQd", "7h7s", "Kh9h", "As6s"], ["Td9dJh", "6h8hJh9d", "6h8hJh7hAs", ""]
    options = {"game": "shortdeck", "bins": 11, "clusters": ["AK:0.3,66+", "76s"]}
    for rows, names in (slice(3), None), (slice(4), ["strength"]):
        found, expected = (
            each.features(holes[rows], boards[rows], names=names, **options)
            for each in (engine, reference)
        )
        for name in names or FEATURES:
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-12)


def test_a_board_of_two_cards_is_the_mean_over_its_flops(engine):
    hole, board = parse_cards("Th9h"), parse_cards("8h6c")
    thirds = [card for card in GAMES["shortdeck"].deck if card not in hole + board]
    boards = [[*board, card] for card in [UNKNOWN, *thirds]]
    found = engine.features([hole] * len(boards), boards, game="shortdeck", names=["ehs2"])
    assert found.ehs2[0] == pytest.approx(found.ehs2[1:].mean())


def test_a_gap_in_a_board_is_skipped(engine):
    found = engine.features("AdQc", [[4, UNKNOWN, 9, 38, 3]], bins=5)
    for name, expected in by_definition("holdem", parse_cards("AdQc"), [4, 9, 38, 3], 5).items():
        np.testing.assert_allclose(getattr(found, name)[0], expected, atol=1e-12)


@pytest.mark.parametrize(("game", "opponents"), [("holdem", 1), ("holdem", 2), ("plo4", 1)])
def test_float32_is_float64_rounded(api, game, opponents):
    hole = GAMES[game].hole
    cards = random_rows(np.random.default_rng(1), game, 3, hole + 4)
    options = {"game": game, "opponents": opponents, "trials": 32, "seed": 1, "clusters": ["KK"]}
    double, single = (
        api.features(cards[:, :hole], cards[:, hole:], dtype=dtype, **options)
        for dtype in (float, np.float32)
    )
    for name in FEATURES:
        assert getattr(single, name).tobytes() == getattr(double, name).astype("f4").tobytes()
    for name, errors in double.stderr.items():
        assert single.stderr[name].tobytes() == errors.astype("f4").tobytes()


@pytest.mark.parametrize("opponents", [1, 2, 3])
def test_every_hand_on_a_board(api, opponents):
    board = parse_cards("Ks7h2d9s3s")
    options = {"names": ["ehs", "ochs"], "opponents": opponents, "trials": 32, "seed": 1}
    found = api.features(EVERY_HAND, [board], blocked="zero", **options)
    assert np.array_equal(found.blocked, np.isin(EVERY_HAND, board).any(axis=1))
    for figures in (found.ehs, found.ochs, *found.stderr.values()):
        assert not figures[found.blocked].any()
    (live,) = np.nonzero(~found.blocked)
    alone = api.features(EVERY_HAND[live], [board], first_row=live, **options)
    assert alone.blocked is None
    assert_same_bits(alone, found, live)
    assert alone.ehs.mean() == pytest.approx(
        1 / (1 + opponents), abs=2e-3 if opponents > 2 else 1e-12
    )
    with pytest.raises(CardError, match="duplicate card 2d in row 0"):
        api.features(EVERY_HAND, [board], **options)


@pytest.mark.parametrize(
    ("hole", "board", "words"),
    [
        ([0, 0], [0, 5, 9], "duplicate card 2c in row 1"),
        ([0, 1], [0, 5, 5], "duplicate card 3d in row 1"),
        ([0, UNKNOWN], [0, 5, 9], "row 1 has an unknown hole card"),
    ],
)
def test_other_faults_are_still_errors_when_hands_may_be_blocked(apis, hole, board, words):
    for api in apis:
        with pytest.raises(CardError, match=words):
            api.features([[0, 1], hole], [[0, 5, 9], board], blocked="zero")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"opponents": 0}, "opponents"),
        ({"opponents": 15, "game": "shortdeck"}, "at most 14 in shortdeck"),
        ({"dtype": "float16"}, "float32 or float64"),
        ({"dtype": int}, "float32 or float64"),
        ({"blocked": True}, "error or zero"),
    ],
)
def test_bad_options(api, options, words):
    with pytest.raises(InvalidInputError, match=words):
        api.features("AsKs", "7c8d9h", **options)


def test_too_much_work_is_refused():
    cards = random_rows(np.random.default_rng(0), "holdem", 2000, 5)
    with Engine("cpu", 1, limits=Limits(max_exact_work=0.01)) as engine:
        for opponents in (1, 2):
            with pytest.raises(LimitError, match="max_exact_work"):
                engine.features(cards[:, :2], cards[:, 2:], names=["ehs"], opponents=opponents)


@pytest.mark.slow
def test_ten_million_rows_need_little_more_than_their_result(engine):
    cards = np.tile(random_rows(np.random.default_rng(0), "holdem", 10_000, 7), (1000, 1))
    holes, boards = cards[:, :2].copy(), cards[:, 2:].copy()
    tracemalloc.start()
    found = engine.features(holes, boards, names=["ehs"], dtype="float32")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < found.ehs.nbytes + 8e6
    assert np.array_equal(found.ehs[-10_000:], found.ehs[:10_000])

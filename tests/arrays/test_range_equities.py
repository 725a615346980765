"""``range_equities`` takes several ways to one answer. test_per_hand.py checks the answer."""

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity.cards import cards_of, masks_of, subsets
from gpu_equity_client import Client, EquityError, parse_cards
from gpu_equity_client.encodings import combo_index
from tests.brute import random_rows

HANDS = cards_of(subsets(range(52), 2), 2)


def by_hand_equities(engine, weights, board):
    ranges = ["random", (HANDS, weights)]
    hands, expected = engine.hand_equities(ranges, board=board, method="exact"), np.zeros(1326)
    expected[np.searchsorted(masks_of(HANDS), masks_of(hands.cards))] = hands.equity
    return expected


@pytest.mark.parametrize("board", ["Ks7s2d", "Ks7s2d7h", "Ks7s2d7hAs"])
def test_a_prepared_board_gives_the_bits_of_a_swept_one(board):
    weights = np.random.default_rng(0).random((40, 1326)) ** 6
    weights[1, 100:] = 0
    with Engine("cpu") as engine:
        swept = engine.range_equities(weights[:3], board)
        assert engine._core.boards.stats().bytes < 200_000
        np.testing.assert_array_equal(engine.range_equities(weights, board)[:3], swept)
        mixed = engine.range_equities(weights, [board, "2c3c4c5c6c", *[board] * 38])
        np.testing.assert_array_equal(mixed[[0, 2]], swept[[0, 2]])
        for row in (0, 1):
            expected = by_hand_equities(engine, weights[row], board)
            np.testing.assert_allclose(swept[row], expected, atol=1e-10)


def test_one_range_on_many_boards(engine, reference, server):
    rng = np.random.default_rng(1)
    weights, boards = rng.random(1326), random_rows(rng, "holdem", 7, 5)
    boards[2, 4:] = 255
    expected = [by_hand_equities(engine, weights, board) for board in boards]
    with Client(server.address, part_rows=3) as client:
        for api in (engine, client):
            for form in (weights, weights[None]):
                np.testing.assert_allclose(api.range_equities(form, boards), expected, atol=1e-10)
    np.testing.assert_allclose(reference.range_equities(weights, boards[:2]), expected[:2], 1e-9)
    assert engine.range_equities(weights, boards[:0]).shape == (0, 1326)
    assert engine.range_equities(weights, ["As", "Ks", "Qs", "Js"]).shape == (1326,)


@pytest.mark.parametrize("board", ["", "Ks7s2d7h", "Ks7s2d7hAs"])
@pytest.mark.parametrize("scale", [1e-290, 1, 1e308])
def test_a_hand_that_blocks_all_the_heavy_weight_meets_the_rest(engine, board, scale):
    light = np.zeros(1326)
    light[[combo_index("9c9d"), combo_index("3c4c")]] = 0.3, 0.7
    weights = scale * (1e-25 * light + np.isin(HANDS, parse_cards("Qh")).any(axis=1))
    hand = combo_index("QhJh")
    expected = by_hand_equities(engine, light, board)[hand]
    assert engine.range_equities(weights, board)[hand] == pytest.approx(expected, abs=1e-7)


def test_a_bad_weight_is_refused_before_the_long_work(engine):
    weights = np.ones((1500, 1326))
    weights[1400, 3] = np.nan
    boards, launches = random_rows(np.random.default_rng(2), "holdem", 1500, 3), engine.stats()
    with pytest.raises(EquityError, match=r"row 1400 has a negative.*hand 3 \(2s2c\)"):
        engine.range_equities(weights, boards)
    assert engine.stats().launches - launches.launches < 50

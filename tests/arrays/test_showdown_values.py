"""``showdown_values``, against a brute force that lists every deal."""

import asyncio
import math

import numpy as np
import pytest

from gpu_equity import Engine, Limits
from gpu_equity.backends.cpu import open_cpu
from gpu_equity.cards import cards_of, masks_of, subsets
from gpu_equity.engine.rows import prepared_board
from gpu_equity.games import GAMES
from gpu_equity.kernels import _native
from gpu_equity_client import AsyncClient, EquityError, LimitError, format_cards, parse_cards
from gpu_equity_client.encodings import combo_index
from tests.brute import Deals, random_range, random_rows

RIVER, TURN, FLOP = "Ks7s2d7hAs", "Ks7s2d7h", "Ks7s2d"
HANDS = cards_of(subsets(range(52), 2), 2)


def brute_force(game, hands, reach, board, dead):
    """Values and masses, from the equity of each pair of hands."""
    hand_range = hands, np.ones(len(hands))
    deals = Deals(game, [hand_range, hand_range], board, dead)
    number = {mask: at for at, mask in enumerate(masks_of(hands).tolist())}
    pairs = tuple([number[mask] for mask in masks_of(deals.hands[:, x]).tolist()] for x in (0, 1))
    gains, meetings = np.zeros((2, len(hands), len(hands)))
    np.add.at(gains, pairs, 2 * sum(deals.halves())[:, 0] - 1)
    np.add.at(meetings, pairs, 1)
    return reach @ (gains / np.maximum(meetings, 1)).T, reach @ (meetings > 0).T


def situation(game, size, seed):
    """Hands that overlap each other, the board and the dead cards, and leave few runouts."""
    rng, rules = np.random.default_rng(seed), GAMES[game]
    deck = random_rows(rng, game, 1, len(rules.deck))[0]
    live = size + 2 * rules.hole + (14 if size == 5 else 7)
    hands = random_range(rng, game, 40 if size == 5 else 14, deck[max(size - 1, 0) : live + 1])[0]
    hands = np.vstack([hands, deck[size:][: 2 * rules.hole].reshape(2, -1)])
    hands = hands[rng.permutation(np.unique(masks_of(hands), return_index=True)[1])]
    reach = rng.random((21, len(hands))) * (rng.random((21, len(hands))) < 0.8)
    return hands, reach, deck[:size], deck[live:]


def assert_close(found, expected, reach):
    error = (1e-6 if reach.dtype == np.float32 else 1e-11) * reach.sum(axis=-1, keepdims=True)
    for array, wanted in zip((found.values, found.mass), expected, strict=True):
        assert (array.dtype, array.shape) == (reach.dtype, reach.shape)
        assert (abs(array - wanted) <= error).all()
    np.testing.assert_array_equal(found.values[expected[1] == 0], 0)
    np.testing.assert_array_equal(found.mass[expected[1] == 0], 0)


@pytest.mark.parametrize("size", [0, 3, 4, 5])
@pytest.mark.parametrize("game", GAMES)
def test_every_game_and_street_agrees_with_the_brute_force(apis, game, size):
    hands, reach, board, dead = situation(game, size, size)
    expected = brute_force(game, hands, reach, board, dead)
    assert expected[0].any()
    for api in apis if size or game == "holdem" else apis[:2]:
        for rows in (reach, reach.astype(np.float32)):
            found = api.showdown_values(rows, board, game=game, hands=hands, dead=dead)
            assert_close(found, expected, rows)


@pytest.mark.parametrize("game", ["plo4", "plo5_hilo", "plo6"])
@pytest.mark.parametrize("size", [0, 3, 4])
def test_a_list_too_long_for_a_matrix_is_swept(monkeypatch, game, size):
    monkeypatch.setattr(prepared_board, "MOST_COLUMNS", 0)
    hands, reach, board, dead = situation(game, size, 7)
    expected = brute_force(game, hands, reach, board, dead)
    with Engine("cpu") as engine:
        for rows in (reach, reach.astype(np.float32)):
            found = engine.showdown_values(rows, board, game=game, hands=hands, dead=dead)
            assert_close(found, expected, rows)


@pytest.mark.parametrize(
    ("game", "board", "dead"),
    [
        *(("holdem", board, "") for board in ("", FLOP, TURN, RIVER, "AsKsQsJsTs")),
        ("holdem", "", format_cards(range(32))),
        ("shortdeck", "", "6c"),
        ("shortdeck_trips", "Ks7s6d", "Ah"),
    ],
)
def test_the_1326_hands_agree_with_hand_equities(engine, game, board, dead):
    rng = np.random.default_rng(0)
    in_deck = HANDS.min(axis=1) >= GAMES[game].deck[0]
    in_deck &= ~np.isin(HANDS, parse_cards(dead)).any(axis=1)
    chosen = rng.choice(np.flatnonzero(in_deck), 3 if dead and not board else 100, replace=False)
    reach = np.where(in_deck, 0.0, 1.0)
    reach[chosen] = rng.uniform(0.1, 1, len(chosen))
    reach[np.isin(HANDS, parse_cards(board)).any(axis=1)] = 1
    reach[chosen[~np.isin(HANDS[chosen], parse_cards(board)).any(axis=1)][0]] = 1
    found = engine.showdown_values(reach, board, game=game, dead=dead)
    ranges = ["random", (HANDS[chosen], reach[chosen])]
    each = engine.hand_equities(ranges, game=game, board=board, dead=dead, method="exact")
    expected = np.zeros((2, 1326))
    places = np.searchsorted(masks_of(HANDS), masks_of(each.cards))
    expected[:, places] = (2 * each.equity - 1) * each.opposing, each.opposing
    np.testing.assert_allclose([found.values, found.mass], expected, atol=1e-9)


@pytest.mark.parametrize(("game", "board"), [("plo4_hilo", "2c3d7h8dKd"), ("plo5", TURN)])
def test_many_omaha_hands_agree_with_hand_equities(engine, game, board):
    deck = np.setdiff1d(range(52), parse_cards(board))
    hands, reach = random_range(np.random.default_rng(1), game, 10_000, deck)
    found = engine.showdown_values(reach, board, game=game, hands=hands)
    each = engine.hand_equities(
        [hands[::50], (hands, reach)], game=game, board=board, method="exact"
    )
    order = np.argsort(masks_of(hands))
    places = order[np.searchsorted(masks_of(hands)[order], masks_of(each.cards))]
    np.testing.assert_allclose(found.mass[places], each.opposing, rtol=1e-9)
    np.testing.assert_allclose(found.values[places] / each.opposing, 2 * each.equity - 1, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("board", [RIVER, TURN])
def test_a_rows_bits_depend_on_nothing_else(engine, board, dtype):
    reach = np.random.default_rng(2).random((131, 1326)).astype(dtype) ** 8
    whole = engine.showdown_values(reach, board)
    for rows in (slice(1), slice(5, 7), slice(3, 6), slice(9, 26), slice(60, 131), 130):
        part = engine.showdown_values(reach[rows], board)
        np.testing.assert_array_equal(
            [part.values, part.mass], [whole.values[rows], whole.mass[rows]]
        )
    for instructions in _native.variants():
        with Engine(open_cpu(1, instructions)) as other:
            part = other.showdown_values(reach[:20], board)
        np.testing.assert_array_equal(
            [part.values, part.mass], [whole.values[:20], whole.mass[:20]]
        )


@pytest.mark.parametrize("board", [RIVER, TURN])
@pytest.mark.parametrize(
    ("dtype", "exponents"),
    [(np.float32, [-149, -130, -60, 110]), (np.float64, [-1074, -1030, 1000])],
)
def test_the_scale_of_a_row_and_its_blocked_weights_do_not_matter(engine, board, dtype, exponents):
    reach = np.random.default_rng(3).integers(0, 8, 1326).astype(dtype)
    plain = engine.showdown_values(reach, board)
    for exponent in exponents:
        scaled = np.ldexp(reach, exponent)
        scaled[scaled == 0] = -0.0
        scaled[combo_index("KsKh")] = np.finfo(dtype).max
        found = engine.showdown_values(scaled, board)
        np.testing.assert_array_equal(found.mass, np.ldexp(plain.mass, exponent))
        error = np.finfo(dtype).smallest_subnormal
        np.testing.assert_allclose(found.values, np.ldexp(plain.values, exponent), 1e-6, error)


def test_a_hand_that_blocks_the_whole_range_meets_exactly_nothing(engine):
    reach = np.random.default_rng(4).random((20, 1326), np.float32)
    reach *= np.isin(HANDS, parse_cards("QhJh")).any(axis=1)
    for board in (RIVER, TURN):
        found, hand = engine.showdown_values(reach, board), combo_index("QhJh")
        assert not found.mass[:, hand].any()
        assert not found.values[:, hand].any()
        assert (found.mass >= 0).all()


def test_forms_of_input(apis):
    reach = np.random.default_rng(5).integers(0, 2, (4, 1326))
    for api in apis:
        expected = api.showdown_values(reach.astype(float), RIVER).values
        wide = np.repeat(reach.astype(float), 2, axis=1)
        forms = reach, reach > 0, reach.tolist(), reach.astype(">f8"), reach.astype(np.float16)
        for form in (*forms, np.asfortranarray(reach * 1.0), wide[:, ::2]):
            np.testing.assert_array_equal(api.showdown_values(form, RIVER).values, expected)
        assert api.showdown_values(np.zeros((0, 1326)), RIVER).mass.shape == (0, 1326)
        assert not api.showdown_values(np.zeros(1326), RIVER).values.any()
        blocked = api.showdown_values([[1, 1]] * 5, FLOP, hands=["KsKh", "2d2c"])
        assert blocked.values.tolist() == blocked.mass.tolist() == [[0, 0]] * 5


def test_the_async_client(server, engine):
    async def ask():
        async with AsyncClient(server.address) as client:
            return await client.showdown_values(np.ones(1326, np.float32), RIVER)

    expected = engine.showdown_values(np.ones(1326, np.float32), RIVER)
    np.testing.assert_array_equal(asyncio.run(ask()).values, expected.values, strict=True)


def spoiled(value, dtype=np.float64):
    reach = np.ones((700, 1326), dtype)
    reach[650, combo_index("AsKs") :: 5] = value
    return reach


BAD_WEIGHT = r"row 650 has a negative, infinite or NaN weight, for hand 1322 \(AsKs\)"
OMAHA = {"game": "plo4", "hands": ["AcKcQcJc", "2c3c4c5c"]}


@pytest.mark.parametrize(
    ("reach", "options", "words"),
    [
        (spoiled(math.nan), {}, BAD_WEIGHT),
        (spoiled(math.inf, np.float32), {"board": TURN}, BAD_WEIGHT),
        (spoiled(-1e-40, np.float32), {}, BAD_WEIGHT),
        (np.full(1326, 1e37, np.float32), {}, "row 0 has weights too large to add up in float32"),
        ([1, -1], OMAHA, r"row 0 has a negative.*hand 1 \(5c4c3c2c\)"),
        (np.ones((2, 169)), {}, r"shape \[B, 1326\] or \[1326\].*not \[2, 169\]"),
        (np.ones((2, 2, 1326)), {}, r"reach must have shape \[B, n\]"),
        ([1, 1, 1], OMAHA, r"reach must have shape \[B, 2\]"),
        (["a"], {}, "reach must hold numbers"),
        ([1, 1], {"game": "plo4"}, r"plo4 needs hands \[n, 4\]"),
        ([1, 1], {"hands": OMAHA["hands"]}, r"hands must have shape \[n, 2\] in holdem"),
        ([1] * 3, {"hands": ["QhJh", "2c2h", "JhQh"]}, "duplicate hand QhJh in hands, at 0 and 2"),
        ([1, 1], {"hands": [[1, 2], [3, 3]]}, "duplicate card 2s in hand 1"),
        ([1, 1], {"hands": [[1, 2], [3, 255]]}, "hand 1 has an unknown card"),
        ([1], {"hands": ["Ac2c"], "game": "6+", "board": ""}, "2c in hand 0 is not in the"),
        ([], {"hands": []}, r"hands must have shape \[n, k\]"),
        (np.ones(1326), {"board": "AsKs"}, "0, 3, 4 or 5 cards, not 2"),
        (np.ones(1326), {"dead": "As"}, "duplicate card As in the board and the dead cards"),
        (np.ones(1326), {"board": "", "dead": list(range(44))}, "dead cards leave too few"),
    ],
)
def test_bad_input_is_named(apis, reach, options, words):
    for api in apis:
        with pytest.raises(EquityError, match=words):
            api.showdown_values(reach, **{"board": RIVER} | options)


def test_work_past_a_limit_is_refused(engine):
    hands = random_range(np.random.default_rng(0), "plo6", 140_000)[0]
    with pytest.raises(EquityError, match="at most 131,072 hands in plo6"):
        engine.showdown_values(np.ones(len(hands)), RIVER, game="plo6", hands=hands)
    with Engine("cpu", limits=Limits(max_exact_work=1, host_memory=1 << 30)) as small:
        for count in (1000, 10_000):
            with pytest.raises(LimitError, match="max_exact_work"):
                small.showdown_values(np.ones(count), game="plo6", hands=hands[:count])


def test_boards_share_one_copy_of_a_long_list():
    hands, reach = random_range(np.random.default_rng(0), "plo4", 10_000)
    with Engine("cpu", limits=Limits(host_memory=32 << 20)) as engine:
        for _ in range(2):
            launches = engine.stats().launches
            for river in ("3c", "4c", "5c", "6c", "8c", "9c", "Tc", "Jc"):
                engine.showdown_values(reach, TURN + river, game="plo4", hands=hands)
        assert engine.stats().launches == launches + 8


def test_prepared_boards_are_kept_within_a_bound():
    reach, memory = np.ones(1326), 4 << 20
    with Engine("cpu", limits=Limits(host_memory=memory)) as engine:
        first = engine.showdown_values(reach, RIVER)
        launches = engine.stats().launches
        engine.showdown_values(reach, "As7h2d7sKs")
        assert engine.stats().launches == launches + 1
        for board in random_rows(np.random.default_rng(0), "holdem", 200, 5):
            engine.showdown_values(reach, board)
        assert memory // 16 < engine._core.boards.stats().bytes <= memory // 8
        np.testing.assert_array_equal(engine.showdown_values(reach, RIVER).values, first.values)

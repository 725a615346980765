"""Tight tables and very uneven weights: never refused when possible, with honest errors."""

import json
from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import pytest

from gpu_equity import ImpossibleDealError, LimitError
from gpu_equity.cards import masks_of
from gpu_equity.engine.deal import feasibility
from gpu_equity.engine.deal.seating import RangeOptions, seat
from gpu_equity.engine.sampling import chain_plan
from gpu_equity.engine.sampling.sampled_deals import sample_deals
from gpu_equity.games import GAMES
from gpu_equity.kernels.hand_numbers import hand_numbers
from gpu_equity.kernels.layout import suit_major_masks
from tests.brute import Deals, equities, fields_of, random_range, random_rows, stderrs

LINES = (Path(__file__).parents[1] / "cases/tables.jsonl").read_text().splitlines()
CASES = [case for case in map(json.loads, LINES) if not case["folded"] and case["runs"] == 1]
SIX_PLO5 = ["10%", "15%", "20%", "22%", "25%", "30%"]


def listed(rng, game, seats, combos, spare, weigh, board=5):
    """Short lists of combos from a pool that is only ``spare`` cards larger than a deal."""
    deck = random_rows(rng, game, 1, None)[0]
    pool = deck[5 : 5 + seats * GAMES[game].hole + spare]
    lists = [random_range(rng, game, combos, pool)[0] for _ in range(seats)]
    return [(cards, weigh(len(cards))) for cards in lists], {"game": game, "board": deck[:board]}


def spread(rng):
    return lambda count: 10 ** rng.uniform(-9, 0, count)


def few_heavy(rng):
    return lambda count: np.where(np.arange(count) >= count - 2, 1, 10 ** rng.uniform(-9, -4))


def solver_export(rng):
    """Everyone wants the same premium hands, and holds the rest at tiny weights."""
    light = ["22+", "JJ-77", "AJs+,KQs", "55,T9s", "AQo", "QQ"]
    ranges = [
        ",".join(f"({rng.choice(light)}):{10 ** rng.uniform(-9, -2):.2e}" for _ in range(2))
        + f",{rng.choice(['AA', 'AA', 'AA,AKs', 'AsAh,KsKh'])}"
        for _ in range(rng.integers(3, 5))
    ]
    return [text.replace("(", "").replace(")", "") for text in ranges], {"board": "Kd7h2c9s4d"}


KINDS = {
    "hold'em, weights over nine decades": lambda rng: listed(
        rng, "holdem", int(rng.integers(3, 7)), 9, 2, spread(rng)
    ),
    "hold'em, a few heavy combos": lambda rng: listed(rng, "holdem", 5, 12, 3, few_heavy(rng), 4),
    "hold'em, equal weights": lambda rng: listed(rng, "holdem", 6, 9, 1, np.ones),
    "solver exports": solver_export,
    "omaha, weights over nine decades": lambda rng: listed(rng, "plo4", 3, 60, 3, spread(rng)),
    "hi-lo, a few heavy combos": lambda rng: listed(rng, "plo5_hilo", 3, 90, 5, few_heavy(rng)),
    "hold'em, too many deals to list": lambda rng: listed(rng, "holdem", 5, 90, 5, spread(rng)),
    "omaha, nearly every hand of a pool": lambda rng: listed(rng, "plo4", 3, 150, 0, spread(rng)),
}


def errors_in_stderrs(engine, kind, seeds, **stop):
    """Each sampled equity's distance from the exact one. Only impossible tables may be refused."""
    scores = []
    for seed in seeds:
        ranges, options = KINDS[kind](np.random.default_rng([seed, *kind.encode()]))
        try:
            exact = engine.equity(ranges, method="exact", **options)
        except ImpossibleDealError:
            with pytest.raises(ImpossibleDealError):
                engine.equity(ranges, method="sample", seed=seed, **options, **stop)
            continue
        sampled = engine.equity(ranges, method="sample", seed=seed, **options, **stop)
        scores += list((equities(sampled) - equities(exact)) / stderrs(sampled))
    return np.array(scores)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("tables", "stop"),
    [
        (30, {"trials": 20_000}),
        pytest.param(150, {"target_stderr": 0.002}, marks=pytest.mark.slow),
    ],
)
def test_intervals_hold_for_each_kind_of_table(engine, kind, tables, stop):
    scores = errors_in_stderrs(engine, kind, range(tables), **stop)
    assert len(scores) > tables
    assert (abs(scores) < 1.96).mean() > 0.95 - 2 * np.sqrt(0.05 * 0.95 / tables)
    assert abs(scores).max() < 5
    assert (abs(scores) > 1).mean() > 0.03  # and they are not just wide


@pytest.mark.parametrize("kind", ["hold'em, a few heavy combos", "solver exports"])
@pytest.mark.parametrize("starts", ["exact", pytest.param("smc", marks=pytest.mark.slow)])
def test_the_reference_agrees(reference, engine, request, kind, starts):
    if starts == "smc":
        request.getfixturevalue("smc")
    ranges, options = KINDS[kind](np.random.default_rng(3))
    exact = engine.equity(ranges, method="exact", **options)
    sampled = reference.equity(ranges, method="sample", trials=64, seed=1, **options)
    assert sampled.starts == starts
    assert (abs(equities(sampled) - equities(exact)) < 4 * stderrs(sampled)).all()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_tables_with_light_combos(api, case):
    exact = api.equity(case["ranges"], board=case["board"], method="exact")
    np.testing.assert_allclose(fields_of(exact)[:, :2].T, [case["equity"], case["win"]], atol=1e-9)
    sampled = api.equity(case["ranges"], board=case["board"], method="sample", seed=1)
    assert (abs(equities(sampled) - case["equity"]) < 4 * stderrs(sampled)).all()
    assert stderrs(sampled).max() <= 0.0005


def test_light_combos_are_kept_for_the_seats_that_need_them(engine):
    ranges = ["22+:1e-7,AA", "22+:2e-7,AA", "22+:3e-7,AA"]
    exact = engine.equity(ranges, method="exact", board="2c7d9h")
    sampled = engine.equity(ranges, method="sample", board="2c7d9h", seed=1)
    assert (abs(equities(sampled) - equities(exact)) < 4 * stderrs(sampled)).all()


@pytest.mark.slow
def test_a_rare_combo_of_equal_weight_is_found_in_every_seat(engine):
    """Two seats hold the aces, and the third its one other hand. No move changes which one."""
    others = ["KsKhQsQh", "JsJhTsTh", "5s5h4s4h"]
    ranges = [f"AA,{other}" for other in others] + ["30%"]
    options = {"game": "plo4", "syntax": "ppt", "target_stderr": 0.005, "seed": 1}
    parts = [[*ranges[:at], other, *ranges[at + 1 :]] for at, other in enumerate(others)]
    found = [engine.equity(each, **options) for each in (ranges, *parts)]
    # The three parts have nearly the same weight.
    np.testing.assert_allclose(
        equities(found[0]), np.mean([*map(equities, found[1:])], 0), atol=0.025
    )


@pytest.mark.parametrize("weight", ["1e-6", "1e-30", "1e-200"])
def test_a_table_that_only_a_light_combo_allows(api, weight):
    ranges = [f"AsAh,KsKh:{weight}", "AsAd,AhAd,AsAc", "random", "random"]
    light = api.equity(ranges, trials=200_000, seed=1)
    plain = api.equity(["KsKh", *ranges[1:]], trials=200_000, seed=2)
    assert (
        abs(equities(light) - equities(plain)) < 4 * np.hypot(*map(stderrs, (light, plain)))
    ).all()


def test_every_next_card_is_there_at_its_true_chance(engine):
    ranges = ["AsAh,KsKh:1e-6", "AsAd,AhAd,AsAc", "QQ,JTs", "AK,99:1e-4"]
    exact, sampled = (
        engine.next_card_equities(ranges, board="Js7h8d", method=method, trials=4000, seed=1)
        for method in ("exact", "sample")
    )
    assert sampled.cards.tolist() == exact.cards.tolist()
    np.testing.assert_allclose(sampled.probability, exact.probability, rtol=0.15, atol=1e-6)
    assert (abs(sampled.equity - exact.equity) < 4.5 * sampled.stderr).all()


@pytest.mark.slow
def test_seven_tight_plo6_seats(engine):
    result = engine.equity(["10%"] * 7, game="plo6", target_stderr=0.001, seed=1)
    assert len(set(equities(result))) == 1
    assert equities(result)[0] == pytest.approx(1 / 7)


def test_a_search_that_gives_up_says_so(engine, monkeypatch):
    for effort in ("_QUICK", "_THOROUGH", "_DESPERATE"):
        monkeypatch.setattr(chain_plan, effort, chain_plan._Effort(1, 1, 1, 32, 0))
    monkeypatch.setattr(feasibility, "_SEARCH_BUDGET", 1)
    options = {"game": "plo4", "board": "2c3d4h", "trials": 100}
    for call in (engine.equity, engine.next_card_equities):
        with pytest.raises(LimitError, match=r"gave up.*not known"):
            call(["15%"] * 11, **options)


def test_collapsed_weights_give_wide_errors_and_a_warning(engine, monkeypatch):
    for effort in ("_QUICK", "_THOROUGH", "_DESPERATE"):
        monkeypatch.setattr(chain_plan, effort, chain_plan._Effort(4000, 1, 2, 256, 0))
    result = engine.equity(["10%", "15%", "20%"] * 3, game="plo4_hilo", trials=50_000, seed=1)
    assert "few_starts" in [warning.code for warning in result.warnings]
    assert stderrs(result).min() > 0.005


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_seats_with_the_same_range_get_the_same_figures(api, method):
    ranges = ["22+:1e-7,AA", "AK", "22+:1e-7,AA", "AKs,AKo"]
    options = {"board": "2c7d9hJs", "stakes": [1, 2, 1, 3], "seed": 1}
    first, second, third, fourth = api.equity(ranges, method=method, **options).players
    assert first == third
    assert (second.equity, second.stderr) == (fourth.equity, fourth.stderr)
    assert fourth.chips == pytest.approx(second.chips + 1, abs=0.01)


def test_unknown_seats_of_a_batch_row_get_the_same_equity(engine):
    hands = np.array([[[51, 50], [255, 255], [255, 255]]], np.uint8)
    equity = engine.equity_batch(hands, trials=1000, seed=1).equity[0]
    assert equity[1] == equity[2] == pytest.approx((1 - equity[0]) / 2)


@pytest.mark.parametrize("ranges", [SIX_PLO5, ["AsAhKsKh2d", *["random"] * 5]])
def test_a_run_stops_close_to_its_target(api, ranges):
    result = api.equity(ranges, game="plo5", target_stderr=0.001, seed=1)
    assert 0.00085 < stderrs(result).max() <= 0.001


@pytest.mark.parametrize("backend", ["engine", "reference"])
@pytest.mark.parametrize("game", ["holdem", "plo4"])
def test_deals_follow_the_true_distribution(request, backend, game):
    """With one card to spare the last stage deals from the deck, and the moves are mostly swaps."""
    core, rng = request.getfixturevalue(backend)._core, np.random.default_rng(0)
    hole = GAMES[game].hole
    seats = 4 if hole == 2 else 2
    pool, dead = range(seats * hole + 1), list(range(seats * hole + 1, 47))
    cards = np.array(list(combinations(pool, hole)), np.uint8)
    kept = [cards[rng.random(len(cards)) < (0.4 if hole == 2 else 0.9)] for _ in range(seats)]
    ranges = [(each, 10 ** rng.uniform(-3, 0, len(each))) for each in kept]
    board = list(range(47, 52))
    truth = Deals(game, ranges, board, dead)

    table = seat(core, ranges, GAMES[game], board, dead, RangeOptions()).table
    chain, _ = chain_plan._piloted(core, table, chain_plan._THOROUGH._replace(draws=2048))
    groups = 600 if backend == "engine" else 40
    deals = sample_deals(core, table, chain, 1, range(groups), 256)
    total = np.prod([weights.sum() for _, weights in ranges])
    spread = deals.weights.std() / np.sqrt(groups)
    assert abs(deals.weights.mean() - truth.weights.sum() / total) < 4 * spread
    for card in pool:
        bit = suit_major_masks(np.array([1 << card], np.uint64))
        held = (deals.cards[..., :seats] & bit != 0).mean(axis=1)
        expected = truth.mean((truth.hands == card).any(axis=2))
        error = (held - expected) * deals.weights[:, None] / deals.weights.mean()
        assert (abs(error.mean(axis=0)) < 4.5 * error.std(axis=0) / np.sqrt(groups) + 1e-3).all()


@pytest.mark.parametrize("size", [2, 4, 5, 6])
def test_hand_numbers_are_colexicographic(size):
    cards = random_rows(np.random.default_rng(size), "holdem", 500, size)
    by_suit = np.sort(13 * (cards % 4) + cards // 4).tolist()
    expected = [sum(comb(card, at + 1) for at, card in enumerate(hand)) for hand in by_suit]
    assert hand_numbers(suit_major_masks(masks_of(cards))).tolist() == expected

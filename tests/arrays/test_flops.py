"""``flop_equities``, against brute force, against ``equity``, and in its error bars."""

from itertools import combinations

import numpy as np
import pytest

from gpu_equity import Engine, Limits
from gpu_equity.cards import masks_of
from gpu_equity.engine.rows.exact_flops import ExactFlops
from gpu_equity.games import get_game
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import (
    DeadlineError,
    ImpossibleDealError,
    InvalidInputError,
    LimitError,
)
from tests.brute import Deals, random_range

LOW_CARDS = format_cards(range(28))  # with these dead, 2,024 flops are left


def small_table(game, seats, spare=9, combos=4, seed=0):
    """Overlapping weighted ranges in a small deck, and the dead cards."""
    rng, rules = np.random.default_rng(seed), get_game(game)
    deck = np.array(rules.deck)
    pool = np.sort(rng.choice(deck, seats * rules.hole + spare, replace=False))
    rows = rng.permutation(pool)[: seats * rules.hole].reshape(seats, 1, -1)  # one sure deal
    ranges = []
    for sure in rows:
        cards = np.unique(
            np.vstack([random_range(rng, game, combos, pool)[0], np.sort(sure)]), axis=0
        )
        ranges.append((cards.astype(np.uint8), rng.uniform(0.1, 1, len(cards))))
    return ranges, np.setdiff1d(deck, pool)


def by_definition(game, ranges, dead):
    """Each flop's mask, probability and equities, from a list of every deal."""
    deals = Deals(game, ranges, dead=dead)
    triples = deals.boards[:, 0][:, list(combinations(range(5), 3))]
    flops, which = np.unique(masks_of(triples).ravel(), return_inverse=True)
    weights, shares = np.repeat(deals.weights, 10), np.repeat(sum(deals.halves()), 10, axis=0)
    mass = np.bincount(which, weights)
    won = np.transpose([np.bincount(which, weights * column) for column in shares.T])
    return flops, mass / mass.sum(), won / mass[:, None]


def scores(found, probability, equity):
    """The errors of a sampled result, in its own standard errors."""
    off = (found.probability - probability) / found.probability_stderr
    return off, (found.equity - equity) / found.stderr


TABLES = [
    ("holdem", 2),
    ("shortdeck", 3),
    ("plo4", 2),
    ("plo6", 2),
    pytest.param("plo5_hilo", 3, marks=pytest.mark.slow),
]


@pytest.mark.parametrize(("game", "seats"), TABLES)
def test_against_brute_force(apis, game, seats):
    ranges, dead = small_table(game, seats, spare=7)
    flops, probability, equity = by_definition(game, ranges, dead)
    for api in apis if game in ("holdem", "plo5_hilo") else apis[:1]:
        ask = {"game": game, "dead": dead, "seed": 1}
        found = api.flop_equities(ranges, method="exact", **ask)
        assert found.exact and not found.trials
        assert not found.stderr.any() and not found.probability_stderr.any()
        np.testing.assert_array_equal(masks_of(found.flops), flops)
        np.testing.assert_allclose(found.probability, probability, rtol=1e-12)
        np.testing.assert_allclose(found.equity, equity, atol=1e-12)

        if api is apis[2]:  # which is slow
            ask["board"] = found.flops[-1, 1:]
            holds = flops & masks_of(ask["board"]) == masks_of(ask["board"])
            flops, equity = flops[holds], equity[holds]
            probability = probability[holds] / probability[holds].sum()
        found = api.flop_equities(ranges, method="sample", trials=300, **ask)
        assert not found.exact and found.trials >= 300 * len(flops)
        np.testing.assert_array_equal(masks_of(found.flops), flops)
        assert all(abs(each).max() < 5 for each in scores(found, probability, equity))


@pytest.mark.parametrize(
    ("plan", "game", "ranges"),
    [
        ("_enumerate", "holdem", ["AsKs", "QQ,JTs:0.3"]),
        ("_sweep", "holdem", ["99+,AK:0.4,QJs", "random"]),
        ("_sweep", "holdem", ["AhKh,T9o:1e-14,JJ:1e-14", "99+,A9+,KQ:0.1,QJ"]),
        ("_sweep", "shortdeck", ["AA", "99+,A9+,K9+,QsJd"]),
        ("_sweep_seats", "holdem", ["99+:0.5,AK", "A9+,K9+", "QQ+,JTs"]),
        pytest.param(
            "_sweep_seats",
            "holdem",
            ["AA,TT:1e-9", "AA,A9+:1e-7", "QQ+,JTs,K9+"],
            marks=pytest.mark.slow,
        ),
        ("_nothing", "plo4", ["AA", "K"]),
    ],
)
def test_each_exact_plan_agrees_with_equity(engine, monkeypatch, plan, game, ranges):
    used, original = [], getattr(ExactFlops, plan)
    monkeypatch.setattr(ExactFlops, plan, lambda *given: used.append(1) or original(*given))
    ask = {"game": game, "dead": range(get_game(game).deck[0], 28), "method": "exact"}
    board = "AsKs" if game == "plo4" else ""
    found = engine.flop_equities(ranges, board=board, **ask)
    assert used
    whole = [player.equity for player in engine.equity(ranges, board=board, **ask).players]
    np.testing.assert_allclose(found.probability @ found.equity, whole, atol=1e-11)
    rarest = np.argsort(found.probability)[:2]
    for at in [*rarest, *np.random.default_rng(0).choice(len(found.flops), 5)]:
        one = engine.equity(ranges, board=found.flops[at], **ask)
        np.testing.assert_allclose(found.equity[at], [p.equity for p in one.players], atol=1e-9)


def test_flops_that_no_deal_allows_are_left_out(engine):
    for method in "exact", "sample":
        ask = {"dead": LOW_CARDS, "method": method, "trials": 200, "seed": 1}
        found = engine.flop_equities(["AA", "AA", "KK"], **ask)
        assert len(found.flops) == 1140 - 4  # no ace, and not three kings
        assert found.flops.max() < 48
        np.testing.assert_array_equal(found.equity[:, 0], found.equity[:, 1])
        with pytest.raises(ImpossibleDealError):
            engine.flop_equities(["AA"] * 3, **ask)


def test_rare_flops_are_sampled_as_well_as_the_others(engine):
    ranges = ["AhKh,T9o:1e-9", "QQ+,JTs", "random"]
    exact = engine.flop_equities(ranges, dead=range(24), board="Qs", method="exact")
    found = engine.flop_equities(ranges, dead=range(24), board="Qs", method="sample", seed=1)
    assert exact.probability.min() < 1e-10 and found.stderr.max() <= 0.01
    np.testing.assert_array_equal(found.flops, exact.flops)
    assert (found.probability_stderr < 0.05 * found.probability).all()
    assert all(abs(each).max() < 4.5 for each in scores(found, exact.probability, exact.equity))


def test_random_seats_do_not_blur_the_probabilities(engine):
    found = engine.flop_equities(["AsKs", "random", "random"], trials=100, method="sample", seed=1)
    np.testing.assert_allclose(found.probability, 1 / 19600, rtol=1e-12)
    assert found.probability_stderr.max() < 1e-12
    assert abs(found.probability @ found.equity[:, 0] - 0.5072) < 0.003


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_a_range_of_flops_keeps_its_weights(engine, method):
    ask = {"method": method, "seed": 1}
    found = engine.flop_equities(["AA,KK", "T9s"], board="As7h2d,Qs7h2d:0.5", **ask)
    assert [format_cards(flop) for flop in found.flops] == ["2d7hQs", "2d7hAs"]
    assert found.board_count == 2
    np.testing.assert_allclose(found.probability, [0.4, 0.6], atol=0.01 * (method == "sample"))


@pytest.mark.parametrize(
    ("ranges", "seeds"),
    [
        (["99+,AK:0.3,QJs", "A9+,KQ:0.1"], 12),
        pytest.param(
            ["QQ+,AK", "KK+,AQ,JJ:0.2", "AK,AQ,KQ", "AA,KK,TT", "AK,AJs"],
            12,
            marks=pytest.mark.slow,
        ),
    ],
)
def test_error_bars_hold(engine, ranges, seeds):
    ask = {"dead": LOW_CARDS, "board": "9s"}
    exact = engine.flop_equities(ranges, method="exact", **ask)
    runs = [
        engine.flop_equities(ranges, method="sample", trials=1500, seed=seed, **ask)
        for seed in range(seeds)
    ]
    chances, equities = (
        np.array(each)
        for each in zip(
            *(scores(run, exact.probability, exact.equity) for run in runs), strict=True
        )
    )
    open_ = (exact.equity > 0.05) & (exact.equity < 0.95)
    assert 0.93 < np.mean(abs(equities[:, open_]) < 1.96) < 0.98
    assert abs(equities[:, open_][:, :: len(ranges) + 1].mean()) < 0.2
    assert np.mean(abs(chances) < 1.96) > 0.93 and chances.std() > 0.3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "ranges"), [("plo4", ["JsTh9s8h", "AA"]), ("plo4_hilo", ["A2", *["15%"] * 4])]
)
def test_sampled_flops_add_up_to_the_equity_before_the_flop(engine, game, ranges):
    found = engine.flop_equities(ranges, game=game, target_stderr=0.02, seed=1)
    assert found.stderr.max() <= 0.02
    whole = engine.equity(ranges, game=game, seed=1)
    np.testing.assert_allclose(
        found.probability @ found.equity, [p.equity for p in whole.players], atol=0.003
    )
    for at in np.random.default_rng(0).choice(len(found.flops), 12):
        one = engine.equity(ranges, game=game, board=found.flops[at], target_stderr=0.004, seed=1)
        error = np.hypot(one.players[0].stderr, found.stderr[at, 0])
        assert abs(one.players[0].equity - found.equity[at, 0]) < 4 * error


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_the_bits_do_not_depend_on_the_threads(engine, method):
    ask = {"dead": LOW_CARDS, "method": method, "seed": 3}
    with Engine("cpu", 3) as other:
        one, two = (
            each.flop_equities(["99+:0.3,A9+", "K9+,QsJs:0.7"], **ask) for each in (engine, other)
        )
    for field in "probability", "probability_stderr", "equity", "stderr":
        np.testing.assert_array_equal(getattr(one, field), getattr(two, field))


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_progress_and_deadlines(api, method):
    reports = []
    with pytest.raises(DeadlineError):
        ask = {"method": method, "trials": 10**6, "progress": reports.append, "timeout": 0.3}
        api.flop_equities(["random", "90%,3c2d"], dead="2c3d2h", **ask)
    api.flop_equities(["AK", "QQ"], board="2c3d", method=method, progress=reports.append)
    assert reports and all(0 <= each.fraction <= 1 for each in reports)


def test_refusals(engine):
    with pytest.raises(InvalidInputError, match="0 to 3 cards"):
        engine.flop_equities(["AA", "KK"], board="2c3d4h5s")
    with pytest.raises(LimitError, match="max_exact_work"):
        engine.flop_equities(["random"] * 3, game="plo4", method="exact")
    with pytest.raises(LimitError, match="max_trials"):
        engine.flop_equities(["AA", "KK"], method="sample", target_stderr=1e-200)
    with Engine("cpu", limits=Limits(max_trials=10**6)) as small, pytest.raises(LimitError):
        small.flop_equities(["AA", "KK"], method="sample", trials=1000)

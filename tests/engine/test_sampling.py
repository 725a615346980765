"""The sampler is unbiased, its errors are honest, and a seed fixes its bits."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity.backends.cpu import open_cpu
from gpu_equity.games import GAMES
from gpu_equity.kernels import _native
from gpu_equity.kernels.layout import alias_table
from tests.brute import equities, fields_of, random_range, random_rows, stderrs

SEEDS = 200
TIGHT = ["AA,KK:0.3,AKs", "KK,QQ:0.5,AKs", "QQ,AA:0.2,AKo", "AK,AQs:0.1,JJ:0.05"]
TABLES = {
    "known hands": (["AsKs", "QdQh", "7c6c"], {}),
    "a hand against any": (["AsTh", "random"], {}),
    "overlapping weighted ranges": (["AA:0.2,KK,AKs", "KK:0.5,QQ,AK", "QQ,AA:0.7"], {}),
    "ranges that seldom fit": (TIGHT, {"board": "Th9h2c"}),
    "deals that no single move connects": (["AsAh,KsKh", "AsAh,KsKh:0.2"], {}),
    "three ranges that compete for whole hands": (
        ["AsAh,KsKh:0.5,QsQh:0.3", "AsAd:0.4,KsKd,QsQd:0.6", "AsAc:0.3,KsKc:0.7,QsQc"],
        {},
    ),
    "Omaha ranges that compete for whole hands": (
        ["AsAhKsKh,QsQhJsJh", "AsAhKsKd,QsQhJsJd@30"],
        {"game": "plo4", "board": "2c7d9c"},
    ),
    "a long shot": (["AsAh", "AdKc"], {"board": "AcKd7s"}),
    "hi-lo ranges": (["A23", "AA"], {"game": "plo4_hilo", "board": "4c7dKs"}),
    "a range of boards": (["AKs", "77"], {"board": "BBB{ts}"}),
    "two boards": (["AKs", "77,88"], {"board": "2c7d9hJs", "second_board": "AcTd3h"}),
}


def scores(engine, ranges, options, seeds=SEEDS, **stop):
    """[seeds, seats]: each estimate's distance from the exact value, in its standard errors."""
    exact = equities(engine.equity(ranges, method="exact", **options))
    runs = [engine.equity(ranges, method="sample", seed=s, **options, **stop) for s in range(seeds)]
    return np.array([(equities(run) - exact) / stderrs(run) for run in runs]), runs


def assert_honest(z):
    """Three standard deviations of the count of 95% intervals that hold, and of the mean."""
    slack = 3 * np.sqrt(0.95 * 0.05 / len(z))
    assert (abs((abs(z) < 1.96).mean(axis=0) - 0.95) < slack).all()
    assert (abs(z.mean(axis=0)) < 3.5 / np.sqrt(len(z))).all()
    # A run that happens to miss a rare outcome altogether would swamp a plain deviation.
    assert (abs(z.clip(-4, 4).std(axis=0) - 1) < 0.2).all()


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("trials", [10_000, pytest.param(300_000, marks=pytest.mark.slow)])
def test_coverage(engine, name, trials):
    assert_honest(scores(engine, *TABLES[name], trials=trials)[0])


@pytest.mark.slow
def test_coverage_when_stopping_on_the_error(engine):
    z, runs = scores(engine, *TABLES["overlapping weighted ranges"], target_stderr=0.0015)
    assert_honest(z)
    assert all(0.001 < stderrs(run).max() <= 0.0015 for run in runs)


@pytest.mark.parametrize("name", [name for name in TABLES if "range" in name or "move" in name])
def test_coverage_of_smc_starts(engine, smc, name):
    z, runs = scores(engine, *TABLES[name], trials=10_000)
    assert {run.starts for run in runs} == {"smc"}
    assert_honest(z)


@pytest.mark.slow
def test_smc_starts_agree_with_exact_ones_on_omaha(engine, request):
    ranges, options = ["10%", "AA", "15%", "40%"], {"game": "plo4", "target_stderr": 5e-4}
    exact = engine.equity(ranges, seed=1, **options)
    request.getfixturevalue("smc")
    weighted = engine.equity(ranges, seed=1, **options)
    assert (exact.starts, weighted.starts) == ("exact", "smc")
    assert abs(equities(exact) - equities(weighted)).max() < 4 * 5e-4 * np.sqrt(2)


def test_nine_tight_seats_say_how_they_started(engine):
    result = engine.equity(["25%"] * 9, game="plo4", trials=200_000, seed=1)
    assert (result.starts, [warning.code for warning in result.warnings]) == ("smc", ["smc_starts"])
    assert (abs(equities(result) - 1 / 9) < 4 * stderrs(result)).all()


@pytest.mark.parametrize("game", GAMES)
def test_every_field_is_unbiased(engine, game):
    rng = np.random.default_rng(list(game.encode()))
    deck = random_rows(rng, game, 1, None)[0]
    pool = deck[4 : 8 + 5 * GAMES[game].hole]
    ranges = [random_range(rng, game, 25, pool) for _ in range(3)]
    options = {"game": game, "board": deck[:3], "dead": deck[3:4]}
    exact = engine.equity(ranges, method="exact", **options)
    sampled = engine.equity(ranges, method="sample", target_stderr=7e-4, seed=1, **options)
    assert (abs(equities(sampled) - equities(exact)) < 4 * stderrs(sampled)).all()
    np.testing.assert_allclose(fields_of(sampled), fields_of(exact), atol=0.005)


@pytest.mark.parametrize("game", GAMES)
def test_a_full_table_of_random_seats(engine, game):
    seats = GAMES[game].max_seats
    result = engine.equity(["random"] * seats, game=game, trials=100_000, seed=1)
    assert (abs(equities(result) - 1 / seats) < 4.5 * stderrs(result)).all()
    assert equities(result).sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    ("ranges", "options"),
    [
        (TIGHT, {"target_stderr": 0.001}),
        (["AsAhKsKh", "30%", "random"], {"game": "plo4_hilo", "trials": 300_001}),
        (["15%"] * 6, {"game": "plo4", "trials": 100_000, "stakes": [1, 2, 3, 4, 5, 6]}),
    ],
)
def test_a_seed_gives_the_same_bits_however_the_work_is_cut(engine, ranges, options):
    expected = engine.equity(ranges, method="sample", seed=7, **options)
    backends = [open_cpu(1, instructions) for instructions in _native.variants()]
    for backend in [*backends, open_cpu(2), replace(open_cpu(3), slice_cost=1e5)]:
        with Engine(backend) as other:
            assert other.equity(ranges, method="sample", seed=7, **options) == expected
    assert engine.equity(ranges, method="sample", seed=8, **options).players != expected.players


def test_a_drawn_seed_is_reported(api):
    first, second = (api.equity(["15%"] * 3, trials=10_000) for _ in range(2))
    assert first.seed != second.seed
    assert first.seed < 2**53
    assert api.equity(["15%"] * 3, trials=10_000, seed=first.seed) == first


@pytest.mark.parametrize("trials", [1, 2, 31, 257, 12_345])
def test_the_trials_asked_for_are_run(engine, trials):
    result = engine.equity(TIGHT, method="sample", trials=trials, seed=1)
    assert result.trials == trials
    assert (stderrs(result) > 0).all()


def test_whichever_stop_comes_first(api):
    by_trials = api.equity(["15%"] * 3, trials=5000, target_stderr=1e-6, seed=1)
    by_error = api.equity(["15%"] * 3, trials=10**12, target_stderr=0.001, seed=1)
    assert by_trials.trials == 5000
    assert by_error.trials < 10**6
    assert stderrs(by_error).max() <= 0.001


def test_memory_does_not_grow_with_the_trials(engine):
    peaks = []
    for trials in (5 * 10**6, 5 * 10**7):
        tracemalloc.start()
        engine.equity(["AsKs", "QdQh"], method="sample", trials=trials)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


@pytest.mark.parametrize("seed", range(20))
def test_an_alias_table_gives_each_combo_its_weight(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random(rng.integers(2, 400)) ** rng.choice([0, 1, 20])
    weights = np.ceil(weights * 4) if seed % 3 == 0 else weights
    table = alias_table(weights)
    own, other = (table & 0xFFFFFFFF) / 2**32, (table >> 32).astype(np.intp)
    chances = (own + np.bincount(other, 1 - own, len(weights))) / len(weights)
    np.testing.assert_allclose(chances, weights / weights.sum(), rtol=0, atol=2**-32)

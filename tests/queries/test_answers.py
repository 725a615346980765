"""Whole queries: known answers, error bars, nested equities and the command line."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from gpu_equity import CancelledError, DeadlineError, Engine, QueryError
from tests.brute import equities, stderrs
from tests.queries.helpers import assert_close, values

LINES = (Path(__file__).parents[1] / "cases/queries.jsonl").read_text().splitlines()
CASES = [(case["text"], case["values"]) for case in map(json.loads, LINES)]
NUMBERS = range(len(CASES))
PUBLISHED = Path(__file__).parents[3] / "shared/published/odds_oracle_flop_histogram.json"
ENDLESS = "select avg(equity(a, preflop)) from game='plo6', a='*', b='*', c='*'"


@pytest.mark.parametrize(("text", "expected"), CASES, ids=NUMBERS)
def test_exact(api, text, expected):
    result = api.query(text, method="exact")
    assert result.exact
    assert_close(result, expected)


@pytest.mark.parametrize(("text", "expected"), CASES, ids=NUMBERS)
def test_sampled(api, text, expected):
    result = api.query(text, method="sample", trials=100_001, seed=1)
    assert (result.exact, result.trials) == (False, 100_001)
    assert_close(result, expected, errors=4)


@pytest.mark.parametrize(("text", "expected"), CASES, ids=NUMBERS)
def test_on_numpy(reference, text, expected):
    trials = 20 if "omaha" in text else 300
    assert_close(reference.query(text, method="sample", trials=trials, seed=1), expected, errors=4)


@pytest.mark.slow
@pytest.mark.skipif(
    not PUBLISHED.exists(), reason="Odds Oracle's results are not in this repository"
)
def test_odds_oracles_flop_histogram(remote):
    published = json.loads(PUBLISHED.read_text())
    (column,) = remote.query(published["text"], trials=250_000, seed=1).columns
    assert (column.name, list(column.value)) == ("FLOP", [*map(str, range(100))])
    counts, ours = np.array(published["counts"]), np.array([*column.value.values()])
    variance = ours / counts.sum() + np.square([*column.stderr.values()])
    assert ((counts / counts.sum() - ours) ** 2 / variance).sum() < 300


HARD = {
    "where": """select avg(riverEquity(a)), count(pairedBoard(river)), histogram(handType(b, river))
        from game='holdem', a='AK,QQ@30', b='JJ-99,AQ', board='Qh7h2c'
        where handType(b, turn) > pair""",
    "tight": """select avg(riverEquity(a)), count(inRange(d, 'AA')) from game='holdem',
        a='AA,KK,AK', b='AA,KK,QQ', c='AK,QQ@5', d='AA,QQ,KQ', board='Jh7h2c3d'""",
    "boards": """select avg(riverEquity(a) * 200 - 90), count(flushingBoard(turn)) from
        game='holdem', a='AhKh', b='QsQd', board='Jh7h2[A,K]@20,Jh7h2[2-5]'""",
    "legs": """select avg(riverEquity(a)), histogram(fractionalRiverEquity(b))
        from game='omaha8', a='AsAh2s3h,KsKh4d5d', b='Ad2d9c9h,AcQcJdTd'""",
    "nested": """select avg(equity(a, turn)), count(minHvREquity(a, turn, 0.4))
        from game='holdem', a='AhKh,9s8s', b='QQ,77', board='Qh7h2c'""",
}


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("runs", [40, pytest.param(400, marks=pytest.mark.slow)])
def test_error_bars_hold(engine, name, runs):
    truth, scores = engine.query(HARD[name], method="exact"), []
    for seed in range(runs):
        result = engine.query(HARD[name], method="sample", trials=3000, seed=seed)
        assert result.accepted == pytest.approx(truth.accepted, abs=0.05)
        for found, wanted in zip(result.columns, values(truth), strict=True):
            if found.kind != "histogram":
                scores.append((found.value - wanted) / found.stderr)
            else:
                common = (label for label in wanted if wanted[label] > 0.02)
                scores += [(found.value[x] - wanted[x]) / found.stderr[x] for x in common]
    assert abs(np.sqrt(np.mean(np.square(scores))) - 0.95) < 0.1 + 1.5 / math.sqrt(runs)
    assert np.abs(scores).max() < 5


def test_tight_ranges_agree_with_equity(engine):
    ranges = ["10%", "12%", "15%", "20%", "25%", "30%"]
    players = ", ".join(f"p{seat}='{text}'" for seat, text in enumerate(ranges))
    shares = ", ".join(f"avg(riverEquity(p{seat}))" for seat in range(6))
    result = engine.query(
        f"select {shares} from game='omaha8', {players}", target_stderr=0.002, seed=1
    )
    assert 0.001 < max(column.stderr for column in result.columns) <= 0.002
    other = engine.equity(ranges, game="plo4_hilo", syntax="ppt", seed=1)
    assert stderrs(other).max() < 0.001
    assert_close(result, equities(other).tolist(), errors=4)


def test_equities_against_ranges_are_those_of_equity(apis):
    def plainly(*ranges, board="Qh7h2c"):
        return apis[0].equity(ranges, board=board, dead="2d", syntax="ppt").players[0].equity

    text = """select avg(HvREquity(a, flop)), avg(HvPerceivedRangeEquity(a, turn, 'JJ,87@10')),
        count(minHvPerceivedRangeEquity(a, turn, 'QQ', 0.5)), count(minHvREquity(a, flop, 0.1))
        from game='holdem', a='AhKh', b='QdQs,7s7d', c='AsAd', board='Qh7h2c3s4s', dead='2d'"""
    three = plainly("AhKh", "QdQs,7s7d", "AsAd")
    expected = [three, plainly("AhKh", "JJ,87@10", board="Qh7h2c3s"), 0, float(three >= 0.1)]
    for api in apis:
        assert_close(api.query(text, method="exact"), expected)


def test_a_threshold_is_tested_until_it_is_clear(engine):
    equity = engine.equity(["AsKsQh9h", "AA"], game="plo4", syntax="ppt", seed=1).players[0].equity
    tests = ", ".join(f"count(minHvREquity(a, preflop, {equity + x}))" for x in (-0.005, 0.005))
    text = f"select {tests} from game='omahahi', a='AsKsQh9h', b='AA'"
    result = engine.query(text, trials=20, seed=1)
    assert values(result) == [1, 0]
    assert [warning.code for warning in result.warnings] == ["nested_sampled"]


def test_the_same_bits_on_any_number_of_threads(engine):
    with Engine("cpu", threads=1) as one, Engine("cpu", threads=5) as five:
        for text in HARD.values():
            first, second = (
                x.query(text, method="sample", trials=50_000, seed=3) for x in (one, five)
            )
            assert first.columns == second.columns


def test_a_condition_that_almost_nothing_passes_ends_soon(engine):
    text = "select count(scoops(a)) from game='holdem', a='*', b='*' where handType(a, flop) = "
    result = engine.query(text + "straightflush", seed=1)
    assert 0 < result.trials < 10_000
    assert result.accepted == pytest.approx(40 / 2_598_960, rel=0.3)
    assert [warning.code for warning in result.warnings] == ["few_accepted"]
    with pytest.raises(QueryError, match="no deal passes WHERE"):
        engine.query("select count(true) from game='holdem', a='AA' where not pocketPair(a)")


def test_a_script_reports_each_query_and_its_progress(api):
    script = """select max(riverEquity(a)) from game='plo4', a='*', b='*';
        select count(pocketPair(a)) as "Pairs, dealt" from game='holdem', a='*';"""
    reports = []
    result = api.query(script, trials=2_000_000, progress=reports.append)
    assert [(x.query, x.name, x.exact) for x in result.columns] == [
        (0, "MAX 1", False),
        (1, "PAIRS, DEALT", True),
    ]
    assert values(result) == [1, pytest.approx(1 / 17)]
    assert [warning.code for warning in result.warnings] == ["sampled_extreme"]
    fractions = [report.fraction for report in reports]
    assert fractions == sorted(fractions) and 0 < fractions[-1] <= 1


def test_a_deadline_and_a_callback_stop_the_work(api):
    with pytest.raises(DeadlineError):
        api.query(ENDLESS, timeout=0.05)

    def stop(progress):
        raise CancelledError("enough")

    with pytest.raises(CancelledError, match="enough"):
        api.query(ENDLESS, progress=stop)


def test_the_command_line(cli, server):
    Path("query.pql").write_text(CASES[1][0] + ";\r\n" + CASES[2][0], "utf-16")
    here, there = (cli("query", "file:query.pql", *x) for x in ((), ("--server", server.address)))
    assert here == there
    assert "flush          34.88%  " + "█" * 40 in here.out
    assert "EQUITY    0.915488" in here.out
    assert cli("query", CASES[5][0], "--json").json()["columns"][0]["name"] == "EV"
    wrong = cli("query", "select count(scops(a))\nfrom game='holdem', a='AA'")
    assert wrong.status == 2
    assert wrong.err.splitlines() == [
        "error: unknown function 'scops'; did you mean scoops? (line 1, column 14)",
        "  select count(scops(a))",
        "               ^",
    ]

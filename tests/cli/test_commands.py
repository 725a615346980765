"""The commands give the engine's answers, here and through a server, and fail with a message."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from gpu_equity.cards import masks_of
from gpu_equity.cli.ranking_views import distribution
from tests.brute import equities

CASES = Path(__file__).parents[1] / "cases"
SIX = ["AA**{ds}", "30%", "random", "random", "random", "random"]


@pytest.fixture(params=["here", "server"])
def place(request):
    if request.param == "here":
        return ["--backend", "cpu"]
    return ["--server", request.getfixturevalue("server").address]


def test_the_main_job(cli, engine, place):
    flags = ["--game", "omaha", "--trials", "50k", "--seed", 7, *place]
    expected = engine.equity(SIX, game="plo4", trials=50_000, seed=7)
    assert cli("equity", *SIX, *flags, "--json").json() == asdict(expected)
    lines = cli("equity", *SIX, *flags).out.splitlines()
    for text, player, line in zip(SIX, expected.players, lines[3:], strict=False):
        _, shown, _, combos, equity, *_ = line.split()
        assert (shown, combos) == (text, f"{player.combos:,}")
        assert float(equity[:-1]) == pytest.approx(100 * player.equity, abs=0.006)
    assert "50,000 trials, seed 7" in lines[-1]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--board Qs7s2d --dead Ah --exact", {"board": "Qs7s2d", "dead": "Ah", "method": "exact"}),
        ("--sample --stderr 0.5%", {"method": "sample", "target_stderr": 0.005}),
        ("--syntax slice,ppt", {"syntax": ["slice", "ppt"]}),
        ("--ordering chubukov", {"ordering": "chubukov"}),
        ("--stakes 10,25 --pot 3", {"stakes": [10, 25], "pot": 3}),
        ("--second-board 2c3c4c --trials 999", {"second_board": "2c3c4c", "trials": 999}),
    ],
)
def test_flags_reach_the_engine(cli, engine, place, flags, options):
    found = cli("equity", "AK", "10%", "--seed", 1, "--json", *flags.split(), *place).json()
    assert found == asdict(engine.equity(["AK", "10%"], seed=1, **options))


def test_hi_lo_chips_and_categories_are_shown(cli):
    flags = "--game plo8 --board 4c5dKsKh9c --stakes 10,20 --categories"
    out = cli("equity", "As2s3hQd", "AhAdJcTc", *flags.split()).out
    assert all(word in out for word in ("High", "Low", "Expected chips", "two pair", "Exact"))


def test_hands_as_a_grid_a_list_and_json(cli, engine, place):
    arguments = ["equity", "AA,AKs,AKo", "QQ", "--board", "Js7h2d", *place]
    found = engine.hand_equities(arguments[1:3], board="Js7h2d")
    assert cli(*arguments, "--hands", "--json").json()["equity"] == found.equity.tolist()
    rows = {line[:2]: line.split()[1:] for line in cli(*arguments, "--hands").out.splitlines()}
    for text, cell in (("AA", rows["A "][0]), ("AKs", rows["A "][1]), ("AKo", rows["K "][0])):
        assert cell == f"{100 * equities(engine.equity([text, 'QQ'], board='Js7h2d'))[0]:.1f}"
    listed = cli(*arguments, "--top", 2).out
    assert f"{found.equity.max():.2%}" in listed
    assert f"{found.equity.min():.2%}" in listed


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml")])
def test_the_plot(cli, name, start):
    Path("$a_{b$.txt").write_text("15%")  # a name that matplotlib would try to typeset
    assert cli("equity", "file:$a_{b$.txt", "QQ+", "--board", "Js7h2d", "--plot", name).status == 0
    assert Path(name).read_bytes().startswith(start)


def test_the_plotted_curve_averages_to_the_equity(engine):
    ranges, board = ["AA:0.1,AKs,77", "QQ+,AK"], "Js7h2d"
    hands = engine.hand_equities(ranges, board=board)
    curve = distribution(hands.equity, hands.weights * hands.opposing, np.linspace(0, 1, 20_000))
    assert (np.diff(curve) >= 0).all()
    assert curve.mean() == pytest.approx(equities(engine.equity(ranges, board=board))[0], abs=1e-3)


def test_next_card(cli, place):
    out = cli("equity", "AsKs", "QdQh", "--board", "Qs7s2d3c", "--next-card", *place).out
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines()}
    assert rows["Js"] == ["2.27%", "100.00%", "0.00%"]
    assert rows["All"] == ["100.00%", f"{7 / 44:.2%}", f"{37 / 44:.2%}"]


def test_a_range_as_a_grid_and_a_breakdown(cli, place):
    out = cli("range", "22+,AJs+:0.5", "--board", "Qs7s2d", *place).out
    assert out.startswith("80 combos (74.50 by weight)")
    assert out.splitlines()[2].split()[:6] == ["A", "AA", "50%", "50%", "50%", "."]
    found = cli("range", "22+,AJs+:0.5", "--board", "Qs7s2d", "--json", *place).json()
    made = {row["name"]: row["combos"] for row in found["made"]}
    assert (made["@SET"], made["@OVERPAIR"], sum(made.values())) == (9, 12, 80)


@pytest.mark.parametrize(("game", "text"), [("holdem", "QQ+:0.25,AhKh,A5s"), ("plo4", "AAK{ds}")])
def test_a_written_range_reads_back(cli, engine, game, text):
    expected = engine.expand(text, game=game)
    written = cli("range", text, "--game", game, "--compact", "--json").json()
    assert cli("range", text, "--game", game, "--compact").out.strip() == written["text"]
    found = engine.expand(written["text"], game=game, syntax=written["text_syntax"])
    np.testing.assert_array_equal(masks_of(found.cards), masks_of(expected.cards))
    np.testing.assert_array_equal(found.weights, expected.weights)
    assert len(cli("range", text, "--game", game, "--list").out.splitlines()) == len(found.cards)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_on_the_callers_side(cli, place, encoding):
    Path("range.txt").write_bytes("QQ+,\r\nAKs\r\n".encode(encoding))
    assert cli("range", "file:range.txt", "--json", *place).json()["combos"] == 22


def test_eval(cli, place):
    rows = map(json.loads, (CASES / "pokerval.jsonl").read_text().splitlines()[::10])
    for row in rows:
        found = cli("eval", row["cards"], "--json", *place).json()
        assert found["pokerval"] == [int(row["pokerval"], 16)]
    assert "straight flush  AKQJT  0x800edcba" in cli("eval", "AsKs", "QsJsTs", *place).out


def test_symbols_and_formulas(cli, place):
    hand = ["eval", "AhKh", "--board", "Qh7h2c", "--json", *place]
    symbols = cli(*hand, "--symbols").json()["symbols"]
    assert (symbols["nsuited"], symbols["nouts"], symbols["ispair"]) == ([4], [15], [0])
    found = cli(*hand, "--formula", "nouts * pot", "--var", "pot=10").json()
    assert found["formulas"] == {"nouts * pot": [150]}
    over = ["--range", "AKs", "--street", "flop", "--formula", "nsuited == 4"]
    assert cli("eval", *over, "--json", *place).json()["mean"] == pytest.approx(55 * 39 / 19600)


def test_doctor(cli, server):
    report = {row["name"]: row for row in cli("doctor", "--json").json()["backends"]}
    assert report["cpu"]["works"]
    assert report["numpy"]["works"]
    assert report["cuda"]["detail"] in cli("doctor").out
    assert "max_trials" in cli("doctor", "--server", server.address).out


def test_a_warning_goes_to_the_standard_error(cli):
    ran = cli("equity", *["25%"] * 9, "--game", "plo4", "--trials", 1000, "--json")
    assert ran.json()["warnings"][0]["message"] in ran.err


@pytest.mark.parametrize("before", ["KK,", "KK," * 200, "K♠K♥,", "QQ,\nKK,"])
def test_the_caret_is_under_the_fault(cli, place, before):
    ran = cli("equity", "AA", f"{before}§,{'JJ,' * 200}", *place)
    *_, text, caret = ran.err.splitlines()
    assert (ran.status, ran.out, text[caret.index("^")]) == (2, "", "§")
    assert ran.err.startswith("error: seat 1: ")


def test_a_fault_in_a_file_names_the_line(cli):
    Path("range.txt").write_text("AA,\nKK,§")
    assert "range.txt, line 2, column 4" in cli("range", "file:range.txt").err


@pytest.mark.parametrize("text", ["AA\x1b[2J", "[bold]AA[/bold]\x07", "AA\x9b1m:smile:"])
def test_a_users_text_stays_text(cli, text):
    Path(text.replace("/", "")).write_text("AA")
    for ran in (
        cli("range", text),
        cli("range", "AA", "--game", text),
        cli("range", f"file:no {text}"),
        cli("equity", f"file:{text.replace('/', '')}", "KK"),
    ):
        printed = ran.out + ran.err
        assert "AA" in printed
        assert printed.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("equity AsKs AsQd", 2, "duplicate card As"),
        ("equity AA", 2, "at least 2 seats"),
        ("equity AA KK --trials 0", 2, "trials"),
        ("equity AA KK --trials many", 2, "not a count"),
        ("equity AA KK --stderr 0,1", 2, "decimal point"),
        ("equity AA KK --stakes 1,x", 2, "--stakes takes numbers"),
        ("equity AA KK --exact --sample", 2, "exclude each other"),
        ("equity AA KK --hands --stakes 1,2", 2, "cannot be used with --hands"),
        ("equity AA KK --plot a.txt", 2, "--plot takes"),
        ("equity AA KK --tls", 2, "needs --server"),
        ("equity AA KK --colour", 2, "--colour"),
        ("equity file:none KK", 2, "cannot read none"),
        ("equity random random random --game plo5 --exact", 1, "max_exact_work"),
        ("equity AA KK QQ --sample --trials 1e12 --timeout 0.05", 1, "error: "),
        ("range file:.", 2, "cannot read"),
        ("eval", 2, "give a hand"),
        ("eval AsKsQs", 2, "a hand has 2 cards"),
        ("eval AsKs --symbol nope", 2, "nope"),
        ("eval AsKsQsJs --game plo4 --symbols", 2, "for holdem"),
        ("equty", 2, "equty"),
    ],
)
def test_a_failure_is_one_message(cli, command, status, words):
    ran = cli(*command.split())
    assert (ran.status, ran.out) == (status, "")
    assert words in ran.err
    assert "Traceback" not in ran.err
    assert "unexpected" not in ran.err


@pytest.mark.parametrize("name", ["equity", "range", "eval", "batch", "table", "serve", "doctor"])
def test_help(cli, name):
    assert f"Usage: gpu-equity {name}" in cli(name, "--help").out


def test_folded_ranges_and_runs(cli, engine, place):
    table = ["equity", "AsKs", "QdQh", "--board", "Js7s2d4c", "--seed", 1, *place]
    folds = ["--folded", "A5", "--folded", "random"]
    asked = {"board": "Js7s2d4c", "folded": ["A5", "random"], "seed": 1}
    expected = engine.equity(["AsKs", "QdQh"], runs=2, **asked)
    assert cli(*table, *folds, "--runs", 2, "--json").json() == asdict(expected)
    by_hand = cli(*table, *folds, "--hands", "--json").json()
    assert by_hand["equity"] == pytest.approx([expected.players[0].equity])
    assert "--runs cannot be used with --hands" in cli(*table, "--hands", "--runs", 2).err

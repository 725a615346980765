"""Each view's figures, on the screen, as CSV and in a picture."""

import csv
import io
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from gpu_equity.cards import masks_of
from gpu_equity.cli import plot
from gpu_equity.cli.output import hand_text
from gpu_equity.evaluator import reference
from gpu_equity.games import get_game
from gpu_equity.ranges.board.breakdown import class_sums
from gpu_equity_client.cards import parse_cards
from tests.brute import equities, random_rows

HI_LO = ["As2s7h9c", "A2", "--game", "plo8", "--board", "4c5dKs8h"]
QUERY = """select avg(riverEquity(a)), histogram(fractionalRiverEquity(a)) as part
    from game='holdem', a='AhKh', b='AK', board='2h7h9c'"""


@pytest.fixture
def rows(cli):
    """Runs a command, and reads the CSV that it prints."""

    def read(*arguments):
        ran = cli(*arguments, "--csv", "-")
        assert ran.status == 0, ran.err
        return list(csv.DictReader(io.StringIO(ran.out), restval="missing", restkey="extra"))

    return read


@pytest.fixture
def drawn(cli, monkeypatch):
    """Runs a command, and gives the axes of its picture."""

    def draw(*arguments):
        figures = []
        monkeypatch.setattr(plot, "save_plot", lambda _, tables: figures.append(plot.draw(tables)))
        ran = cli(*arguments, "--plot", "a.png")
        assert ran.status == 0, ran.err
        return figures[0].axes

    return draw


def numbers(rows, key):
    return [float(row[key]) for row in rows]


def heights(axes):
    return np.array([bar.get_height() for bar in axes.patches]) / 100


def test_flops(cli, rows, drawn, engine, server):
    found = engine.flop_equities(["AsKs", "QdQh"])
    command = ["equity", "AsKs", "QdQh", "--flops"]
    written = rows(*command, "--server", server.address)
    assert {row["flop"]: float(row["equity_0"]) for row in written} == dict(
        zip(map(hand_text, found.flops.tolist()), found.equity[:, 0], strict=True)
    )
    assert sum(numbers(written, "probability")) == pytest.approx(1)

    sixty = found.probability[found.equity[:, 0] >= 0.6].sum()
    lines = [line.split() for line in cli(*command, "--top", 1).out.splitlines()]
    assert (lines[4][:2], lines[4][-2], lines[6][-2]) == (["1", "AhAdAc"], "100.00%", "0.10%")
    assert ["60%", f"{sixty:.2%}"] in [line[:2] for line in lines]
    ladder = rows(*command, "--at-least", "0.6,100%", "--csv-table", "ladder")
    locked = found.probability[found.equity[:, 0] == 1].sum()
    assert numbers(ladder, "chance_0") == pytest.approx([sixty, locked])

    x, y = drawn(*command)[0].lines[0].get_data()
    assert y.mean() == pytest.approx(46.21, abs=0.05)
    assert x[y >= 60].max() == pytest.approx(100 * sixty, abs=0.06)


def test_shares_and_halves(cli, rows, drawn, engine):
    players = engine.equity(HI_LO[:2], game="plo8", board=HI_LO[-1], shares=True).players
    out = cli("equity", *HI_LO, "--shares").out
    assert out.splitlines()[1].split()[-4:] == ["Scoop", "Split", "High", "Low"]
    assert ["1/4", "a", "quarter", f"{players[0].shares['1/4']:.2%}"] in [
        line.split()[:4] for line in out.splitlines()
    ]
    written = rows("equity", *HI_LO, "--shares")
    assert [row["share"] for row in written] == [f"'{label}" for label in players[1].shares]
    assert numbers(written, "chance_1") == list(players[1].shares.values())
    both = drawn("equity", *HI_LO, "--shares", "--categories")
    assert heights(both[0]) == pytest.approx([x for p in players for x in p.shares.values()])
    assert heights(both[1]).sum() == pytest.approx(2)


def test_two_boards_and_chips(cli, rows, engine):
    flags = ["--board", "2c7d9h3s", "--second-board", "Kd8c4h4s", "--stakes", "10,20"]
    ask = {"board": flags[1], "second_board": flags[3], "stakes": [10, 20]}
    players = engine.equity(["AsAh", "KsKh"], **ask).players
    assert "Scoop   Split  Board 1  Board 2" in cli("equity", "AsAh", "KsKh", *flags).out
    written = rows("equity", "AsAh", "KsKh", *flags)
    assert numbers(written, "board_2") == [player.boards[1] for player in players]
    assert numbers(written, "chips") == [player.chips for player in players]


@pytest.mark.parametrize("command", [["range"], ["equity", "--breakdown"]])
def test_side_by_side(cli, rows, engine, command):
    ranges, board = ["22+,A2s+:0.5,K9s+,JTs,65s", "TT+,AQ+,T9s"], "Qs9s8d"
    written = rows(*command, *ranges, "--board", board)
    whole = equities(engine.equity(ranges, board=board))
    by_class = {row["class"]: row for row in written}
    for seat in 0, 1:
        made = [row for row in written if row["group"] == "made" and row[f"equity_{seat}"]]
        share, equity = (np.array(numbers(made, f"{key}_{seat}")) for key in ("share", "equity"))
        assert share[:-1] @ equity[:-1] == pytest.approx(whole[seat]) == equity[-1]
    for label in "nut flush draw", "weaker flush draw", "set":
        part = f"{ranges[0]} flop: {by_class[label]['filter'][1:]}"
        alone = engine.equity([part, ranges[1]], board=board).players[0]
        assert float(by_class[label]["equity_0"]) == pytest.approx(alone.equity)
        assert int(by_class[label]["combos_0"]) == alone.combos
    assert by_class["straight"]["equity_1"] == ""
    assert "Share 0  Equity 0  Share 1  Equity 1" in cli(*command, *ranges, "--board", board).out


def test_lows_stand_side_by_side(cli):
    found = cli("equity", *HI_LO, "--breakdown", "--json").json()
    nuts = next(row for row in found["classes"] if row["label"] == "nut low")
    assert (nuts["group"], nuts["share"][0]) == ("lows", 1)


@pytest.mark.parametrize(("name", "board"), [("holdem", "9c8d2h"), ("plo4", "9c8d4hKs")])
def test_nut_straight_draws_by_their_definition(name, board):
    game, common = get_game(name), parse_cards(board)
    hands = random_rows(np.random.default_rng(0), name, 400, game.hole)
    hands = hands[~np.isin(hands, common).any(axis=1)]
    ranks = hands // 4 * 4 + np.arange(game.hole, dtype=np.uint8)  # which make no flush
    pairs = np.array(list(combinations(range(0, 52, 4), 2)), np.uint8) + np.uint8([0, 1])
    nut_outs = np.zeros(len(hands), int)
    for card in range(2, 52, 4):

        def straights(holes, card=card):
            full = np.tile(np.uint8([*common, card]), (len(holes), 1))
            rated = reference.strengths(holes, full, game)
            return rated * (reference.categories(rated, game) == 4)

        best = straights(pairs).max()
        by_pair = [straights(ranks[:, list(two)]) for two in combinations(range(game.hole), 2)]
        nut_outs += (np.max(by_pair, axis=0) == best) & (best > 0)
    sums = class_sums(masks_of(hands), np.eye(len(hands)), game, common, (), by_nuts=True)
    inside = {kind.label: np.array(each) > 0 for kind, (_, each) in sums.items()}
    for kind, outs in ("gutshot", 1), ("open-ended straight draw", 2), ("wrap", 3):
        assert (nut_outs[inside[f"nut {kind}"]] >= outs).all()
        assert (nut_outs[inside[f"weaker {kind}"]] < outs).all()
    assert inside["nut gutshot"].any() and inside["weaker gutshot"].any()


def test_every_hand_and_card_is_written(rows, engine):
    found = engine.hand_equities(["30%", "QQ"], board="Js7h2d")
    written = rows("equity", "30%", "QQ", "--board", "Js7h2d", "--top", 2)[::-1]
    assert [row["hand"] for row in written] == list(map(hand_text, found.cards.tolist()))
    assert numbers(written, "equity") == found.equity.tolist()
    cards = rows("equity", "AsKs", "QdQh", "--board", "Qs7s2d3c", "--next-card")
    assert (len(cards), cards[0]["card"], cards[0]["equity_0"]) == (44, "Js", "1.0")
    assert rows("range", "AKs:0.3,AA", "--list")[1:2] == [{"hand": "AsAd", "weight": "1.0"}]


def test_a_query(rows, drawn, engine):
    mean, histogram = engine.query(QUERY).columns
    written = rows("query", QUERY)
    assert numbers(written, "value") == [mean.value, *histogram.value.values()]
    assert [row["label"] for row in written] == ["", "'0", "'1/2", "'1"]
    assert heights(drawn("query", QUERY)[0]) == pytest.approx(list(histogram.value.values()))


def test_features_and_formulas(cli, rows, drawn, engine):
    command = ["eval", "AdQc", "7h7s", "--board", "3h4cJh2d", "--features", "--bins", 4]
    found = engine.features(["AdQc", "7h7s"], "3h4cJh2d", bins=4)
    assert numbers(rows(*command), "ehs") == found.ehs.tolist()
    assert numbers(rows(*command, "--csv-table", "histogram"), "7h7s") == list(found.histogram[1])
    assert cli(*command).out.count("█" * 40) == 2
    assert heights(drawn(*command)[0]) == pytest.approx(found.histogram.ravel())
    assert rows("eval", "AhKh", "Qh7h2c", "--formula", "-nouts")[0]["'-nouts"] == "-15.0"


def test_a_bare_plot_draws_the_hands_and_seats_draws_the_equities(drawn, engine):
    command = ["equity", "AK,77", "QQ+", "--board", "Js7h2d"]
    assert len(drawn(*command)[0].lines) == 2
    expected = equities(engine.equity(command[1:3], board="Js7h2d"))
    assert heights(drawn(*command, "--seats")[0]) == pytest.approx(expected)
    assert len(heights(drawn(*command, "--next-card")[0])) == 2 * 49
    assert len(drawn(*command, "--breakdown")) == 2


def test_a_file_keeps_a_users_text_as_text(cli):
    Path("=cmd|x\x1b").write_text("KK")
    ran = cli("equity", "22+", "15%", "file:=cmd|x\x1b", "AKs,AA", "--trials", 99, "--csv", "a.csv")
    assert "Equity" in ran.out
    written = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    assert [row["range"] for row in written] == ["'22+", "'15%", r"file:=cmd|x\x1b", "AKs,AA"]


def test_the_doctors_tables(rows, server):
    assert "numpy" in [row["name"] for row in rows("doctor")]
    assert {"limit": "max_queue", "value": "512"} in rows("doctor", "--server", server.address)


def test_a_wrong_table_name_does_not_lose_the_result(cli):
    ran = cli("equity", "AA", "KK", "--categories", "--csv", "a.csv", "--csv-table", "x")
    assert (ran.status, "Ends with" in ran.out, Path("a.csv").exists()) == (2, True, False)
    assert "takes seats or categories" in ran.err


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("equity AA KK --flops --hands", "--flops cannot be used with --hands"),
        ("equity AA KK --flops --shares", "--shares cannot be used with --flops"),
        ("equity AA KK --flops --at-least 60", "such as 60%"),
        ("equity AA KK --flops --board 2c3c4c5c", "0 to 3 cards"),
        ("equity AA KK --breakdown", "needs --board"),
        ("equity AA K# --breakdown --board 2c3c4c", "seat 1"),
        ("equity AA KK --csv - --json", "cannot be used with --csv -"),
        ("equity AA KK --csv none/a.csv", "there is no folder"),
        ("equity AA KK --csv .", "it is a folder"),
        ("equity AA KK --csv-table seats", "needs --csv"),
        ("range AA --plot a.png", "--board"),
        ("range AA KK --list", "takes one range"),
        ("eval AsKs --plot a.png", "needs --features"),
    ],
)
def test_refusals(cli, command, words):
    ran = cli(*command.split())
    assert (ran.status, ran.out) == (2, "")
    assert words in ran.err

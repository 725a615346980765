import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity.limits import Limits
from gpu_equity.symbols import CATALOGUE, SYMBOL_NAMES, runner
from gpu_equity_client.cards import RANKS, format_cards
from gpu_equity_client.encodings import combos
from gpu_equity_client.errors import (
    CardError,
    DeadlineError,
    FormulaError,
    InvalidInputError,
    LimitError,
)
from tests.symbols import naive

CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[1] / "cases" / "symbols.jsonl").read_text().splitlines()
]


def rows_of(hole, board):
    return [
        (h, [c for c in b if c != 255]) for h, b in zip(hole.tolist(), board.tolist(), strict=True)
    ]


def assert_rows(engine, hole, board, expected, **options):
    found = engine.symbols(hole, board, list(expected[0]), **options)
    for row, wanted in enumerate(expected):
        mine = {name: found[name][row] for name in wanted}
        cards = format_cards([*hole[row], *board[row]])
        assert mine == pytest.approx({k: float(x) for k, x in wanted.items()}, rel=1e-12), cards


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['hole']}-{case['board']}")
def test_cases(api, case):
    expected = case["symbols"]
    found = api.symbols(
        case["hole"], case["board"], list(expected), opponents=expected["nopponents"]
    )
    assert {name: column.item() for name, column in found.items()} == pytest.approx(
        expected, rel=1e-12
    )


@pytest.mark.parametrize("case", [CASES[0], CASES[7], CASES[-1]], ids=["preflop", "turn", "river"])
def test_cases_on_the_numpy_back_end(reference, case):
    test_cases(reference, case)


def test_cases_in_one_batch_of_mixed_streets(engine):
    found = engine.symbols(
        [case["hole"] for case in CASES],
        [case["board"] for case in CASES],
        list(CASES[-1]["symbols"]),
        opponents=[case["symbols"]["nopponents"] for case in CASES],
    )
    for row, case in enumerate(CASES):
        mine = {name: found[name][row] for name in case["symbols"]}
        assert mine == pytest.approx(case["symbols"], rel=1e-12)


def test_direct_symbols_against_their_plain_definitions(engine):
    hole, board = naive.situations(1500, seed=1)
    expected = [naive.direct(*row) for row in rows_of(hole, board)]
    assert_rows(engine, hole, board, expected)
    never = [name for name in expected[0] if len({row[name] for row in expected}) == 1]
    assert never == ["isfiveofakind"]


def test_counted_symbols_against_their_plain_definitions(engine):
    hole, board = naive.situations(24, seed=2)
    opponents = np.arange(24) % 22 + 1
    rows = zip(rows_of(hole, board), opponents.tolist(), strict=True)
    assert_rows(
        engine, hole, board, [naive.counted(*row, n) for row, n in rows], opponents=opponents
    )


@pytest.mark.parametrize(
    ("size", "count"), [(5, 10), pytest.param(4, 4, marks=pytest.mark.exhaustive)]
)
def test_endings_against_their_plain_definitions(engine, size, count):
    hole, board = naive.situations(count, seed=3, sizes=[size])
    assert_rows(engine, hole, board, [naive.endings(*row) for row in rows_of(hole, board)])


def test_the_catalogue_is_whole_and_needs_no_variables(engine):
    fixed = {name for case in CASES for name in case["symbols"] if name[0] != "$" or name[1] == "$"}
    assert fixed <= set(SYMBOL_NAMES)
    assert len(set(SYMBOL_NAMES)) == sum(map(len, CATALOGUE.values()))
    hole, board = naive.situations(12, seed=4)
    found = engine.symbols(hole, board, SYMBOL_NAMES, trials=100, seed=1)
    assert tuple(found) == SYMBOL_NAMES
    assert all(
        x.shape == (12,) and x.dtype == np.float64 and (x >= 0).all() for x in found.values()
    )


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *[("$AA", 6), ("$AAo", 6), ("$AAs", 0), ("$AK", 16), ("$kaS", 4), ("$AKo", 12)],
        *[("$J", 198), ("$Js", 48), ("$XJo", 150), ("$x", 1326), ("$XXs", 312), ("$XXo", 1014)],
    ],
)
def test_pocket_patterns(engine, name, count):
    matches = engine.symbols(combos(), "", [name])[name]
    assert matches.sum() == count
    assert np.array_equal(matches, engine.symbols(combos()[:, ::-1], "", [name])[name])
    ranks = [RANKS.index(letter) for letter in name.upper() if letter in RANKS]
    assert all((combos()[matches == 1] // 4 == rank).any(axis=1).all() for rank in ranks)


def test_card_forms_ignore_case(engine):
    found = engine.symbols("2cAs", "Td9h8s", ["$$PC1", "$$cR0", "$$Cs4"])
    assert {name: x.item() for name, x in found.items()} == {"$$PC1": 0xE4, "$$cR0": 10, "$$Cs4": 0}


def test_showdowns_on_the_river(engine):
    hole, board = naive.situations(30, seed=5, sizes=[5])
    x = engine.symbols(hole, board, ["prwin", "prtie", "prlos", "nhandslo", "nhandsti", "nhandshi"])
    for chance, count in [("prwin", "nhandslo"), ("prtie", "nhandsti"), ("prlos", "nhandshi")]:
        assert x[chance] == pytest.approx(x[count] / 990, abs=1e-12)
    assert np.array_equal(x["prlos"] == 0, x["nhandshi"] == 0)


@pytest.mark.parametrize("size", [3, 4])
def test_heads_up_showdowns_equal_the_engines_enumeration(engine, size):
    hole, board = naive.situations(4, seed=9, sizes=[size])
    x = engine.symbols(hole, board, ["prwin", "prtie"], trials=1)
    hands = np.stack([hole, np.full_like(hole, 255)], axis=1)
    expected = engine.equity_batch(hands, board, method="exact")
    assert x["prwin"] == pytest.approx(expected.win[:, 0], abs=1e-12)
    assert x["prtie"] == pytest.approx(expected.tie[:, 0], abs=1e-12)


def test_sampled_showdowns_agree_with_published_figures(engine):
    names = ["prwin", "prtie", "prlos"]
    x = engine.symbols(["AsAh"] * 3, "", names, opponents=[1, 9, 22], trials=100_000, seed=1)
    assert x["prwin"][:2] == pytest.approx([0.8493, 0.3087], abs=0.006)
    assert 0.05 < x["prwin"][2] < 0.2
    assert x["prwin"] + x["prtie"] + x["prlos"] == pytest.approx(1)


def test_a_row_does_not_depend_on_how_the_batch_is_split(engine, monkeypatch):
    hole, board = naive.situations(40, seed=6)
    opponents, options = np.arange(40) % 5 + 1, {"trials": 300, "seed": 7}
    whole = engine.symbols(hole, board, ["prwin"], opponents=opponents, **options)["prwin"]
    monkeypatch.setattr(runner, "_BLOCK_ROWS", 7)
    tail = engine.formula(
        "br == 2 ? -1 : prwin",
        hole[13:],
        board[13:],
        opponents=opponents[13:],
        first_row=13,
        **options,
    )
    assert 0 < (tail < 0).sum() < 20
    assert np.array_equal(tail[tail >= 0], whole[13:][tail >= 0])
    repeats = engine.symbols(["AsKs"] * 8, "", ["prwin"], opponents=3, **options)["prwin"]
    assert len(set(repeats)) > 1


def test_a_million_rows_in_bounded_memory(engine):
    hole, board = (np.tile(cards, (1000, 1)) for cards in naive.situations(1000, seed=8))
    tracemalloc.start()
    try:
        found = engine.symbols(hole, board, ["pcbits", "nouts"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 16e6 + 30e6
    assert all((column.reshape(1000, 1000) == column[:1000]).all() for column in found.values())


def test_no_rows_and_no_names(engine):
    assert engine.symbols(np.empty((0, 2), np.uint8), "", ["prwin"])["prwin"].shape == (0,)
    assert engine.symbols("AsKs", "", []) == {}


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"names": ["isflsh"]}, FormulaError, "unknown symbol 'isflsh'; did you mean 'isflush'"),
        ({"names": ["PRWIN"]}, FormulaError, "did you mean 'prwin'"),
        ({"names": ["$$pc2"]}, FormulaError, "unknown symbol"),
        ({"names": ["islist1000"]}, FormulaError, "unknown symbol"),
        ({"names": ["run$clocks"]}, FormulaError, "unknown symbol"),
        ({"names": ["<opponents>"]}, FormulaError, "unknown symbol"),
        ({"names": ["a\x1b[2J"]}, FormulaError, r"a\\x1b"),
        ({"names": [3]}, FormulaError, "unknown symbol 3"),
        ({"names": None}, InvalidInputError, "names must be a list"),
        ({"hole": ["AsKs", "Ah2c"]}, CardError, "duplicate card 2c in row 1"),
        ({"hole": ["AsKs", "Ah??"]}, CardError, "row 1 has an unknown hole card"),
        ({"hole": [[20, 52]]}, CardError, "52"),
        ({"hole": [[20.0, 21.0]]}, InvalidInputError, "integers"),
        ({"hole": "AsKsQsJs"}, InvalidInputError, "shape"),
        ({"board": ["2c3c4c", "2c3c"]}, CardError, "row 1 must have 0, 3, 4 or 5 cards, not 2"),
        ({"board": "2c3c??4c"}, CardError, "after an undealt one"),
        ({"board": "2c3c4c5c6c7c"}, CardError, "at most 5"),
        ({"board": ["", "", ""]}, InvalidInputError, "shape"),
        ({"opponents": 0}, InvalidInputError, "from 1 to 22, not 0"),
        ({"opponents": [1, 23]}, InvalidInputError, "not 23 in row 1"),
        ({"opponents": 1.5}, InvalidInputError, "whole number"),
        ({"opponents": True}, InvalidInputError, "whole number"),
        ({"opponents": [1, 2, 3]}, InvalidInputError, "shape"),
        ({"variables": {"pot": [1, np.nan]}}, InvalidInputError, "finite, not nan in row 1"),
        ({"variables": {"pot": np.float32("inf")}}, InvalidInputError, "finite"),
        ({"variables": {"pot": [[1, 2]]}}, InvalidInputError, "shape"),
        ({"variables": {"pot": "ten"}}, InvalidInputError, "must hold numbers"),
        ({"variables": {"2pot": 1}}, InvalidInputError, "cannot name a variable"),
        ({"variables": {"$ak": 1}}, InvalidInputError, "name of a symbol"),
        ({"variables": {"nopponents": 2}}, InvalidInputError, "pass opponents instead"),
        ({"variables": [1]}, InvalidInputError, "must map names"),
        ({"formulas": b"##f$a##"}, InvalidInputError, "text of a formula file"),
        ({"trials": 0}, InvalidInputError, "trials"),
        ({"trials": 10**12, "opponents": 2}, LimitError, "max_trials"),
        ({"seed": -1}, InvalidInputError, "seed"),
        ({"first_row": -1}, InvalidInputError, "first_row"),
    ],
)
def test_bad_input(engine, change, error, words):
    call = {"hole": ["AsKs", "AhKh"], "board": "2c3c4c", "names": ["prwin"]} | change
    with pytest.raises(error, match=words):
        engine.symbols(call.pop("hole"), call.pop("board"), call.pop("names"), **call)


@pytest.mark.parametrize(
    "limits", [{"max_rows": 99}, {"host_memory": 700}, {"max_exact_work": 0.001}]
)
def test_limits(limits):
    with Engine(limits=Limits(**limits)) as engine, pytest.raises(LimitError) as refusal:
        engine.symbols(["AsKs"] * 100, "2c3c4c", ["ron$prnuts"])
    assert [refusal.value.limit] == list(limits)


def test_a_deadline_stops_the_work(engine):
    cards = np.random.default_rng(1).random((30_000, 52)).argsort(axis=1)
    with pytest.raises(DeadlineError):
        engine.symbols(cards[:, :2], cards[:, 2:5], ["ron$prnuts"], timeout=0.1)

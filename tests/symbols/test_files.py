import math

import numpy as np
import pytest

from gpu_equity_client.encodings import combos
from gpu_equity_client.errors import FormulaError, InvalidInputError

FILE = """\
##2005-03-14 21:07:55##

##notes##
Anything (goes here, even 1 ## 2.

##dll##
C:\\poker\\user.dll

##bankroll##
500 // chips

##defcon##
0.5

##rake##

##nit##
250

##f$call##
// Uses a formula that comes later.
f$good && call <= pot / 2

##f$good## // a comment
islistcall || ishipair

##f$empty##

##f$unused##
nopponentsplaying > 2

##f$debug##
=prwin

##list0##
AA KK  // QQ
AKs 72

##list7##
AA
ak

##list31##
22
"""


@pytest.mark.parametrize(
    "text", [FILE, "\ufeff" + FILE.replace("\n", "\r\n"), FILE.replace("\n", "\r")]
)
def test_a_file_however_it_was_saved(api, text):
    expected = {
        "f$call": [1, 0, 0, 1, 0],
        "f$good": [1, 1, 0, 1, 1],
        "f$empty": [0] * 5,
        "islist0": [1, 1, 0, 0, 0],
        "islistalli": [1, 0, 1, 0, 0],
        "islistrais": [0] * 5,
        "nlistmin": [0, 0, 7, -1, 31],
        "nlistmax": [7, 0, 7, -1, 31],
        "isemptylistcall": [0] * 5,
        "isemptylistrais": [1] * 5,
        "bankroll": [500] * 5,
        "defcon": [0.5] * 5,
        "nit": [250] * 5,
    }
    hole, variables = ["AsAh", "2c7d", "KdAc", "QsQh", "2s2h"], {"call": [1, 9, 1, 5, 6], "pot": 10}
    found = api.symbols(hole, "", list(expected), formulas=text, variables=variables)
    assert {name: column.tolist() for name, column in found.items()} == expected


def test_lists_hold_whole_classes(engine):
    assert engine.formula("islist0", combos(), formulas=FILE).sum() == 6 + 6 + 4 + 12
    assert engine.formula("islist0 + nlistmax", combos()).tolist() == [-1] * 1326


def test_arguments_win_over_settings(engine):
    def found(**options):
        x = engine.symbols("AsKs", "", ["bankroll", "prwin"], opponents=3, seed=1, **options)
        return x["bankroll"].item(), x["prwin"].item()

    assert found(formulas=FILE) == found(trials=250, variables={"bankroll": 500})
    assert found(formulas=FILE, trials=999, variables={"bankroll": 0}) == found(trials=999)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("▸1 + 1\n##f$a##", "line 1 .*expected a header"),
        ("##f$a##\n1\n##▸f$a##\n2", "line 3 .*duplicate section 'f\\$a'"),
        ("##▸list1000##\nAA", "unknown section 'list1000'"),
        ("##f$a##\n##▸2005-03-14##\n1", "unknown section"),
        ("##f$a##\n##▸lsit3##\nAA", "unknown section"),
        ("##f$a##\nislist3\n##f$b##\n1\n▸#list3##\nAA", "line of its own"),
        ("##f$a##\nislist3\n##f$b##\n▸/*\n##list3##\nAA", "never closed"),
        ("##f$a##\n▸WHEN ispair RETURN 1 FORCE", "OpenPPL"),
        ("##f$a##\n▸list_stael\n##list_steal##\nAA", "did you mean 'list_steal'"),
        ("##f$a##\n▸islist1000", "unknown symbol"),
        ("##f$a##\r\n1 +\r\n  ▸* 2\r\n", "f\\$a, line 3 .*expected a value"),
        ("##f$a##\n1 ▸/* \n##f$b##\n*/", "never closed"),
        ("##f$a##\n1\n▸##f$b## 2", "line of its own"),
        ("##f$a##\nf$b\n##f$b##\n\n1 ▸/ 0", "f\\$b, line 5 .*division by zero"),
        ("##f$a##\n▸f$debug\n##f$debug##\n1", "unknown formula"),
        ("##f$a##\n▸f$a_default", "unknown formula"),
        ("##f$a##\n0 && ▸f$a", "cycle of formulas: f\\$a -> f\\$a"),
        (
            "##f$a##\nprwin\n##f$P##\n▸prwinnow",
            "cycle of formulas: nopponents -> f\\$P -> prwinnow",
        ),
        ("##f$a##\n▸prwin\n##f$P##\n23", "f\\$P is outside 1 to 22"),
    ],
)
def test_errors_name_the_line(engine, marked, words):
    fails_at_the_mark(engine, "f$a", marked, words)


def fails_at_the_mark(api, expression, marked, words, **options):
    with pytest.raises(FormulaError, match=words) as caught:
        api.formula(expression, "AsKs", formulas=marked.replace("▸", ""), **options)
    number, line = next(x for x in enumerate(marked.splitlines(), 1) if "▸" in x[1])
    assert f"line {number} of" in caught.value.cause
    assert (caught.value.text, caught.value.position) == (line.replace("▸", ""), line.index("▸"))


@pytest.mark.parametrize(
    ("user", "marked", "words"),
    [
        ("f$b", "##f$b##\n▸f$aa", "unknown formula 'f\\$aa'; did you mean 'f\\$a'"),
        ("f$b", "##f$b##\nf$c\n##f$c##\n▸f$b", "cycle of formulas: f\\$b -> f\\$c -> f\\$b"),
        ("0 && f$b", "##f$b##\n{ 1 ? 2 : ▸} 0 // #1", "expected a value"),
        ("f$b", "##f$b##\n1\n##▸f$b##\n2\n##f$b##\n2", "duplicate section"),
        ("prwin", "##f$P##\n(br ? 2 : 3 ▸:)", "expected '\\)'"),
        ("islist1", "##list1##\nAA ▸AAs", "'AAs' is not a class"),
        ("islistrais", "##list01##\nAA▸+", "not a class"),
        ("nlistmin", "##list500##\n▸OJS", "not a class"),
        ("list_x", "##list_x##\n▸OJS", "not a class"),
        ("isemptylistrais", "##list1##\nAA\n##▸list01##\nKK", "duplicate section 'list1'"),
        ("bankroll", "##bankroll##\n5\n##bankroll##\n1 ▸2", "holds one number"),
        ("rake", "##rake##\n▸-", "holds one number"),
        ("nit", "##nit##\n▸many", "holds one number"),
        ("prwin", "##nit##\n▸0", "at least 1"),
        ("prtie", "##nit##\n▸-5", "at least 1"),
        ("handrank", "##handrank##\n▸170", "holds one of"),
    ],
)
def test_a_slip_fails_only_the_calls_that_use_its_section(api, user, marked, words):
    marked = f"##f$a##\r\nislist2 + 1\r\n{marked}\n##list2##\nAKs"
    assert api.formula("f$a", "AsKs", formulas=marked.replace("▸", "")).item() == 2
    fails_at_the_mark(api, user, marked, words, opponents=2)


def test_a_file_as_openholdem_keeps_it(api):
    text = (
        "##Licence Text##\n// free\n##Notes##\nmy bot\n##defcon##\n0.5\n##defcon##\n0.25\n"
        "##nit##\n0\n##list03##\nAA KK\n##List100##\nKK QQ\n##list999##\nQQ\n"
        "##list_steal##\nAA 72o\n##f$a##\nislist3 // once\n##f$a##\n(islist3)\n##list3##\nKK AA"
    )
    expected = {name: [1, 1, 0, 0] for name in ["islist3", "islist003", "list3", "list03", "f$a"]}
    expected |= {"islist100": [0, 1, 1, 0], "islist101": [0] * 4, "list_steal": [1, 0, 0, 1]}
    expected |= {"nlistmin": [3, 3, 100, -1], "nlistmax": [3, 100, 999, -1]}
    expected |= {"defcon": [0.25] * 4, "nit": [0] * 4}
    found = api.symbols(["AsAh", "KsKh", "QsQh", "7s2h"], "", list(expected), formulas=text)
    assert {name: column.tolist() for name, column in found.items()} == expected


def test_no_trials_matter_only_to_a_row_that_samples(engine):
    def found(expression, **options):
        return engine.formula(expression, "AsKs", "2c7s9s", seed=1, **options).item()

    none = {"formulas": "##nit##\n0"}
    assert found("prwin", **none) == found("prwin")
    assert found("ispair ? prwin : 2", opponents=3, **none) == 2
    assert found("prwin", opponents=3, trials=99, **none) == found("prwin", opponents=3, trials=99)
    river = {"board": "2c7s9sJdQd", "opponents": 2, "method": "exact"}
    exact = engine.formula_average("prwin", "AsKs", **river)
    assert engine.formula_average("prwin", "AsKs", **river, **none).mean == exact.mean
    with pytest.raises(FormulaError, match=r"nit, line 2 .*at least 1"):
        engine.formula_average("prwin", "AA", opponents=3, **none)


def test_a_variable_may_be_named_like_a_list_that_the_file_lacks(engine):
    for name in "islist40", "list_x":
        assert engine.formula(name, "AsKs", variables={name: 2}).item() == 2
        with pytest.raises(InvalidInputError, match="name of a symbol or a formula"):
            engine.formula("1", "AsKs", variables={name: 2}, formulas="##list40##\n##list_x##")


def test_a_variable_may_stand_in_for_a_formula_but_not_hide_one(engine):
    options = {"formulas": "##f$a##\nf$b + 1"}
    assert engine.formula("f$a", "AsKs", variables={"f$b": 2}, **options).item() == 3
    with pytest.raises(InvalidInputError, match="name of a symbol or a formula"):
        engine.formula("f$a", "AsKs", variables={"f$a": 2, "f$b": 2}, **options)


def test_a_long_chain_of_references(engine):
    chain = "".join(f"##f$n{n}##\nf$n{n + 1} + 1\n" for n in range(5000))
    assert engine.formula("f$n0", "AsKs", formulas=chain + "##f$n5000##").item() == 5000
    with pytest.raises(FormulaError, match="cycle") as caught:
        engine.formula("f$n0", "AsKs", formulas=chain + "##f$n5000##\nf$n0")
    assert len(str(caught.value)) < 200


def test_diamonds_that_split_the_rows_at_every_level(engine):
    """A plain interpreter would take 2**300 steps, and one that splits rows a step for each row."""
    text = "".join(
        f"##f$n{n}##\nx >> {n % 12} & 1 ? (f$n{n + 1} + f$n{n + 1}) / 2 + 1 : f$n{n + 1}\n"
        for n in range(300)
    )
    x, hole = np.arange(4096), np.tile([51, 47], (4096, 1))
    found = engine.formula("f$n0", hole, formulas=text + "##f$n300##\nnouts", variables={"x": x})
    assert np.array_equal(found, 25.0 * np.bitwise_count(x) + 6)


def test_f_p_gives_the_number_of_opponents(engine):
    hole, names = ["AsKs", "7c7d", "Th9h"], ["nopponents", "prwin", "prwinnow", "handrank"]
    options = {"trials": 500, "seed": 3}
    expected = engine.symbols(hole, "2c3c4d", names, opponents=[2, 5, 12], **options)
    for text in "##f$P##\nplaying + 0.9", "##f$P##\nplaying > 2 && nouts ? playing : 2":
        variables = {"playing": [2, 5, 12]}
        found = engine.symbols(hole, "2c3c4d", names, formulas=text, variables=variables, **options)
        assert all(np.array_equal(found[name], expected[name]) for name in names)
    assert engine.formula("nopponents", "AsKs", opponents=4, formulas="##f$P##\n").item() == 4
    guarded = {"formulas": "##f$P##\nplaying", "variables": {"playing": [0, 1]}}
    found = engine.formula("playing ? prwin : 2", ["AsKs"] * 2, "QsJsTs", **guarded)
    assert found.tolist() == [2, 1]


TABLE = {"pot": 30, "call": 10, "bet": 20, "balance": 200}


@pytest.mark.parametrize(
    ("action", "raised"), [("call", 0), ("rais", 20), ("srai", 45), ("alli", 190)]
)
@pytest.mark.parametrize("bankroll", [0, 300])
def test_risk_statistics(engine, action, raised, bankroll):
    names = ["prwin", "prtie", "prlos", action + "mean", action + "variance", action + "ror"]
    text = f"##f$srai##\n1.5 * pot\n##bankroll##\n{bankroll}"
    found = engine.symbols("AsQd", "Ah9c8c4d2s", names, formulas=text, variables=TABLE)
    *chances, mean, variance, ruin = (column.item() for column in found.values())
    stake = 10 + raised
    payoffs = np.array([(30 + raised) / stake, (30 + raised) / stake / 2, -1])
    assert min(chances) > 0
    assert mean == pytest.approx(payoffs @ chances)
    assert variance == pytest.approx(payoffs**2 @ chances - mean**2)
    assert ruin == pytest.approx(
        math.exp(-2 * mean * (bankroll or 200) / (stake * variance)), abs=0
    )


def test_the_edges_of_risk(engine):
    hole, names = ["AsKs", "AsKs", "3c4d"], ["callmean", "callvariance", "callror"]
    variables = {"pot": 30, "call": [0, 10, 10], "bankroll": 100}
    found = engine.symbols(hole, "QsJsTs7h2d", names, variables=variables)
    assert [column[:2].tolist() for column in found.values()] == [[0, 3], [0, 0], [0, 0]]
    assert found["callmean"][2] < 0
    assert found["callror"][2] == 1


@pytest.mark.parametrize(
    ("name", "variables", "words"),
    [
        ("sraimean", TABLE, "sraimean needs the formula or variable 'f\\$srai'"),
        ("callror", {"pot": 1, "call": 1}, "callror needs the variable 'balance'"),
        ("callror", {"pot": 1, "call": 1, "bankroll": 0}, "balance is not given"),
        ("callror", TABLE | {"balance": -1}, "balance is negative"),
        ("callmean", TABLE | {"call": -1}, "stake is negative"),
        ("callvariance", TABLE | {"pot": 1e300}, "too large"),
    ],
)
def test_risk_refuses_what_makes_no_sense(engine, name, variables, words):
    with pytest.raises(FormulaError, match=words):
        engine.symbols("AsQd", "Ah9c8c4d2s", [name], variables=variables)

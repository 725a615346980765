import math
import operator
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols.parser import MAX_LENGTH, MAX_NESTING, MAX_STEPS
from gpu_equity.symbols.tallies import Tallies
from gpu_equity_client.errors import EquityError, FormulaError, LimitError
from tests.symbols import naive

WORD = 2**32


@pytest.fixture
def value(engine):
    def evaluate(expression, **options):
        return engine.formula(expression, "AsKs", "QsJs2d", **options).item()

    return evaluate


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *[("12", 12), (".5", 0.5), ("17.", 17), ("5e-3", 0.005), ("1E+2", 100), ("010", 10)],
        *[("0xfF", 255), ("0o17", 15), ("0q33", 15), ("0b101", 5), ("0x1e+5", 35), ("e", math.e)],
        *[("hicard", 1), ("onepair", 1 << 24), ("straightflush", 1 << 31)],
        *[("royalflush", 0x800EDCBA), ("fiveofakind", 0xFF000000)],
        *[("", 0), ("// nothing", 0), ("1 /* 2\n */ + // 3\r 4", 5), ("\ufeff{[(1)]}", 1)],
        *[("-2**2", -4), ("2**3**2", 512), ("2**-1", 0.5), ("2**-1*4", 2), ("2**-2**2", 1 / 16)],
        *[("ln e**3", 3), ("ln e*3", 3), ("-ln e", -1), ("ln(e)", 1), ("2**ln e", 2), ("0**0", 1)],
        *[("!0+1", 2), ("!!7", 1), ("--3", 3), ("`7*2", 6), ("`~0", 32), ("~0", WORD - 1)],
        *[("2+3*4", 14), ("8-3-2", 3), ("8/4/2", 1), ("7/2", 3.5), ("2*7%4", 2), ("7.9%3.9", 1)],
        *[("-1%10", 5), ("1<<1+1", 4), ("1<<33", 2), ("3<<31", 1 << 31), ("-1>>28", 15)],
        *[("1<2<<1", 1), ("3>2>1", 0), ("2==2<3", 0), ("2&2==2", 0), ("1^3&2", 3), ("1|1^1", 1)],
        *[("0&&0|1", 0), ("1^^1&&0", 1), ("1||1^^1", 1), ("2^^3", 0), ("2&&3", 1), ("0||5", 1)],
        *[("0||1?2:3", 2), ("1?2:0?3:4", 2), ("1?0?5:6:7", 6), ("0?1:2+3", 5), ("1?1:2+3", 1)],
        *[(".1+.2==.3", 0), ("(2**32+5)|0", 5), ("1e300|0", 0), ("-1.9|0", WORD - 1)],
        *[("(2**63+2**11)|0", 2048), ("nsuited==4 && $AKs && !(pokerval & flush)", 1)],
        *[("0&&1/0", 0), ("1||1%0", 1), ("1?2:ln 0", 2), ("0?1e308*10:3", 3)],
    ],
)
def test_values(value, expression, expected):
    assert value(expression) == pytest.approx(expected, rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("1 ▸+", "a value must follow"),
        ("1 + ▸* 2", "expected a value"),
        ("1 ▸2", "expected an operator"),
        ("(▸)", "expected a value"),
        ("▸(1 + 2", "has no '\\)'"),
        ("[1 + 2▸)", "expected ']'"),
        ("1▸}", "nothing is open"),
        ("1 ▸? 2", "has no ':'"),
        ("(1 ? 2▸) : 3", "expected ':'"),
        ("1 ▸: 2", "nothing is open"),
        ("1 ▸/* 2", "never closed"),
        ("br ▸= 1", "no assignment"),
        ("0▸,5", "decimals take a point"),
        ("1 + ▸\x1b[2J", r"unexpected '\\x1b'"),
        ("▸٣", "unexpected"),
        *[
            (f"▸{bad}", "not a number")
            for bad in ("0x", "0b12", "1.2.3", "2e", "3pot", "0x1.8", "1_0")
        ],
        *[(f"▸{bad}", "too large") for bad in ("1e999", "0x" + "f" * 300, "9" * 5000)],
        ("0 && ▸pot", "unknown symbol 'pot'"),
        ("▸f$nothing", "unknown formula"),
        ("▸__import__", "unknown symbol"),
        ("1 + ▸callmean", "callmean needs the variable 'call'"),
        ("1 ▸/ (br - 2)", "division by zero in row 0, AsKs on QsJs2d"),
        ("1 ▸% 0.5", "% by zero"),
        ("0 * (1▸/0)", "division by zero"),
        ("1 ^^ 1▸/0", "division by zero"),
        ("1▸/0 ? 1 : 1", "division by zero"),
        ("▸ln 0 + 1/0", "not positive"),
        ("0▸**-1", "negative power"),
        ("(-8)▸**.5", "fractional power"),
        *[(f"1e308▸{rest} > 0", "too large") for rest in ("*10", "+1e308", "/.1", "**2")],
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_errors_point_at_the_fault(value, marked, words):
    text = marked.replace("▸", "")
    with pytest.raises(FormulaError, match=words) as caught:
        value(text)
    assert (caught.value.text, caught.value.position) == (text, marked.index("▸"))
    assert len(caught.value.cause) < 200


def word(x):
    return int(x) % WORD


LEVELS = [
    {"||": None},
    {"^^": lambda a, b: bool(a) != bool(b)},
    {"&&": None},
    {"|": lambda a, b: word(a) | word(b)},
    {"^": lambda a, b: word(a) ^ word(b)},
    {"&": lambda a, b: word(a) & word(b)},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: word(word(a) << word(b) % 32), ">>": lambda a, b: word(a) >> word(b) % 32},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv, "%": lambda a, b: word(a) % word(b)},
]
UNARY = {"!": operator.not_, "~": lambda a: word(~word(a)), "-": operator.neg}
UNARY["`"] = lambda a: word(a).bit_count()


def random_formula(rng, depth, least=-1):
    """Text with no needless bracket, and a plain lazy interpreter of it."""
    if depth == 0:
        leaf = rng.choice(["x", "y", "z", "0", "1", "2", "3"])
        return leaf, lambda row: float(row.get(leaf, leaf))
    level = rng.randrange(-1, len(LEVELS) + 1)
    if level == -1:
        (c, test), (a, yes), (b, no) = (random_formula(rng, depth - 1, at) for at in (0, -1, -1))
        text, run = f"{c} ? {a} : {b}", lambda row: yes(row) if test(row) else no(row)
    elif level == len(LEVELS):
        sign, (a, inner) = rng.choice(list(UNARY)), random_formula(rng, depth - 1, level)
        text, run = sign + a, lambda row: float(UNARY[sign](inner(row)))
    else:
        sign, apply = rng.choice(list(LEVELS[level].items()))
        (a, left), (b, right) = (random_formula(rng, depth - 1, at) for at in (level, level + 1))
        text = f"{a} {sign} {b}"

        def run(row):
            if apply:
                return float(apply(left(row), right(row)))
            return float(
                bool((left(row) or right(row)) if sign == "||" else left(row) and right(row))
            )

    return (text if level >= least else f"({text})"), run


def test_random_formulas_against_a_lazy_interpreter(engine):
    rng, failures = random.Random(1), 0
    for _ in range(600):
        text, run = random_formula(rng, rng.randint(1, 4))
        variables = {name: rng.choices([0, 1, 2, -1.5, 7, 40], k=6) for name in "xyz"}
        expected = []
        try:
            for row in range(6):
                expected.append(run({name: held[row] for name, held in variables.items()}))
        except ZeroDivisionError:
            failures += 1
            with pytest.raises(FormulaError, match=f"by zero in row {len(expected)},"):
                engine.formula(text, ["AsKs"] * 6, variables=variables)
        else:
            assert engine.formula(text, ["AsKs"] * 6, variables=variables).tolist() == expected, (
                text
            )
    assert 50 < failures < 300


def test_tallies_are_made_once_and_only_for_rows_that_need_them(engine, monkeypatch):
    hole, board = naive.situations(60, seed=1, sizes=[4, 5])
    x = engine.symbols(hole, board, ["br", "nouts", "nhandshi", "nhandsti"])
    made, count = [], Tallies.count

    def spy(self, task, situations, rows):
        made.extend((task, row) for row in rows.tolist())
        return count(self, task, situations, rows)

    monkeypatch.setattr(Tallies, "count", spy)
    found = engine.formula("br == 3 && nouts ? 1 / nouts + nhandshi + nhandsti : -1", hole, board)
    turn = x["br"] == 3
    drawing = turn & (x["nouts"] > 0)
    assert 0 < drawing.sum() < turn.sum() < 60
    assert made == [
        *((Task.OUTS, row) for row in np.flatnonzero(turn)),
        *((Task.HOLDINGS, row) for row in np.flatnonzero(drawing)),
    ]
    expected = 1 / np.maximum(x["nouts"], 1) + x["nhandshi"] + x["nhandsti"]
    assert np.array_equal(found, np.where(drawing, expected, -1))


def test_the_first_bad_row_is_blamed_even_if_it_waited_for_a_tally(engine):
    with pytest.raises(FormulaError, match="row 0, AsKs on QsJsTs"):
        engine.formula("br == 2 ? 1 / nhandshi : 1 / 0", ["AsKs"] * 2, ["QsJsTs", ""])


def test_a_skipped_rows_fault_does_not_touch_the_others(engine):
    found = engine.formula(
        "x ? x * x / x | 0 : 1", ["AsKs"] * 2, variables={"x": [0, 2.0**63 + 2**11]}
    )
    assert found.tolist() == [1, 2048]


def test_variables_of_any_numeric_type(engine):
    variables = {
        "pot": np.array([200, 100], np.uint8),
        "f0": [True, False],
        "call": np.float32(0.5),
    }
    assert engine.formula("pot + pot - f0 + call", ["AsKs"] * 2, variables=variables).tolist() == [
        399.5,
        200.5,
    ]


def test_long_formulas_do_not_nest(value):
    assert value("+".join(["1"] * 5000)) == 5000
    assert value("-" * 5001 + "1") == -1
    assert (
        value("".join(f"x == {n} ? {2 * n} : " for n in range(2000)) + "0", variables={"x": 1999})
        == 3998
    )
    assert value("(" * MAX_NESTING + "1" + ")" * MAX_NESTING) == 1


def test_limits_on_text(value):
    for opener in "(", "1?":
        with pytest.raises(FormulaError, match="nested too deeply"):
            value(opener * 100_000)
    with pytest.raises(LimitError, match="characters"):
        value(" " * (MAX_LENGTH + 1))
    with pytest.raises(LimitError, match="operands and operators"):
        value("!" * MAX_STEPS + "1")
    with pytest.raises(LimitError, match="sections"):
        value("1", formulas="##f$a##\n" * (MAX_STEPS + 1))


PIECES = [
    *"()[]{}?:+-*/%<>=!&|^~`.,#$ \n\r\x00\ufeff\ud800é019xe",
    *("**", "&&", "||", "//", "/*", "*/", "ln", "0x", "1e308", "br", "nouts", "$AK", "f$a", "f$P"),
    *("handrank", "islist1", "AKs", "\n##f$a##\n", "\n##f$P##\n", "\n##list1##\n", "\n##nit##\n"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(text=TEXTS, header=st.sampled_from([None, "", "##f$a##\n", "##list1##\n", "##rake##\n"]))
def test_any_text_gives_a_number_or_our_error(engine, text, header):
    expression, file = (text, None) if header is None else ("f$a + nopponents", header + text)
    try:
        assert np.isfinite(engine.formula(expression, "AsKs", "2c3c4c", formulas=file)).all()
    except EquityError as error:
        assert error.cause.isprintable()
        assert 0 <= error.position < len(error.text)

"""Expressions, errors, limits and fuzzing."""

import random
import re

import pytest

from gpu_equity import EquityError, LimitError
from tests.queries.helpers import values
from tests.queries.test_answers import CASES, HARD

TABLE = "from game='holdem', hero='AhKh', villain='QQ', board='Qh7h2c3d'"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("8 - 3 - 2", 3),
        ("8 / 4 / 4", 0.5),
        ("1 + 2 * -3", -5),
        ("- - 2.5e1 -- a comment\n", 25),
        ("/* why */ .5", 0.5),
        ("true or false and false", "true"),
        ("not 1 = 2 and 1 <> 2 and 1 != 2 and 2 == 2", "true"),
        ("3 in (1, 2) or 3 not in (3)", "false"),
        ("HANDTYPE(Hero, FLOP) In (highcard, onepair)", "true"),
        ("case 2 when 1 then 'a' when 2 then \"b\" else 'c' end", "b"),
        ("toString(handType(villain, flop)) || '/' || toString(1 + 1)", "trips/2"),
        ("'a' || 'b' = 'ab'", "true"),
        ("case when false then 1 / 0 else 7 end", 7),
        ("true or 1 / 0 > 1", "true"),
        ("false and maxRank(duplicatedBoardRanks(flop)) > toRank('2')", "false"),
        ("handType(case when pairedBoard(flop) then hero else villain end, flop)", "trips"),
        ("suitCount(flop)", 2),
        ("hiRating(villain, flop)", "trips QQQ72"),
    ],
)
def test_expressions(engine, reference, expression, expected):
    for api in (engine, reference):
        assert values(api.query(f"select max({expression}) {TABLE}")) == [expected]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("^selct avg(1) T", "did you mean SELECT"),
        ("select ^sum(1) T", "expected AVG, COUNT"),
        ("select avg(1) ^form game='holdem'", "did you mean FROM"),
        ("select count(^*) T", "expected a condition"),
        ("select avg(^winsHi(hero)) T", "avg needs a number, not a condition"),
        ("select count(^riverEquity(hero)) T", "count needs a condition"),
        ("select count(winsHi(^heor)) T", "did you mean hero"),
        ("select count(minHandType(hero, ^flpo, pair)) T", "did you mean flop"),
        ("select count(^minHandType(hero, flop)) T", "takes 3 arguments, not 2"),
        ("select count(handType(hero, flop) ^= 1) T", "different types"),
        ("select count(^winsLo(hero)) T", "a game with a low"),
        ("select avg(^outsToHandType(hero, river, flush)) T", "the flop or the turn"),
        ("select avg(^avg(1)) T", "is a selector"),
        ("select count(1 < 2 ^< 3) T", "AND or OR"),
        ("select count(riverEquity(hero) > 60^%) T", "write a share as a decimal"),
        ("select count(inRange(hero, ^'AA)) from", "never closed"),
        ("select avg(1 ^/ riverEquity(hero)) T", "division by zero"),
        ("select avg(1e60 ^* 1e60) T", "larger than 1e100"),
        ("select max(^maxRank(duplicatedBoardRanks(river))) T", "the set of ranks is empty"),
        ("select max(^nthRank(5, boardRanks(river))) T", "too few ranks"),
        ("select avg(^case when winsHi(hero) then 1 end) T", "add ELSE"),
        ("select max(^upCard(hero, flop)) T", "only flop games"),
        ("select avg(1) from game=^'razz'", "only flop games"),
        ("select avg(1) from game=^'omahahigh5'", "did you mean omahahi5"),
        ("^select avg(1) from hero='AA'", "FROM needs a game"),
        ("select avg(1) T, ^HERO='KK'", "given twice"),
        ("select avg(1) T, other='AA,K^#'", "other: "),
        ("select avg(1) T, other=^'AhKd'", "Ah"),
        ("select avg(1) T; select avg(^x) T", "unknown name"),
        ("select count(^inRange(hero, 'flop: eq>0.5')) T", "HvREquity"),
    ],
)
def test_errors_name_the_cause_and_its_place(api, text, cause):
    text = re.sub(r"\bT\b", TABLE, text)
    with pytest.raises(EquityError, match=cause) as caught:
        api.query(text.replace("^", ""))
    assert (caught.value.text, caught.value.position) == (text.replace("^", ""), text.index("^"))


@pytest.mark.parametrize("syntax", ["generic", "auto"])
@pytest.mark.parametrize(("board", "warnings"), [("2h7h9", 1), ("2h7h9cT", 1), ("(2h7h9)", 0)])
def test_a_board_with_half_a_card_warns(engine, syntax, board, warnings):
    result = engine.query(f"select avg(1) from game='holdem', syntax='{syntax}', board='{board}'")
    assert [warning.code for warning in result.warnings] == ["partial_card"] * warnings


def test_a_misspelt_key_is_a_player_with_a_warning(engine):
    result = engine.query("select avg(1) from game='holdem', hero='AA', baord='KhKd'")
    assert "did you mean board" in str(result.warnings[0])


@pytest.mark.parametrize(
    ("selectors", "limit"),
    [
        ("avg(1)" + " " * 10**6, "query_length"),
        ("avg(" + "1+" * 20_000 + "1)", "query_size"),
        ("avg(" + "riverEquity(a)+" * 400 + "1)", "query_size"),
        ("avg(" + "(" * 2000 + "1)", "query_nesting"),
        ("avg(" + "- " * 2000 + "1)", "query_nesting"),
        ("count(" + "not " * 2000 + "true)", "query_nesting"),
        (",".join(["histogram(boardRanks(flop))"] * 4), "query_size"),
        (
            ",".join(f"avg(HvPerceivedRangeEquity(a, flop, '{n}%'))" for n in range(1, 40)),
            "query_size",
        ),
        ("avg(HvREquity(a, preflop))", "max_exact_work"),
    ],
    ids=range(9),
)
def test_limits(engine, selectors, limit):
    with pytest.raises(LimitError) as caught:
        engine.query(f"select {selectors} from game='plo4', a='*', b='*'", trials=10**9, timeout=20)
    assert caught.value.limit == limit


@pytest.mark.parametrize("count", [300, pytest.param(5000, marks=pytest.mark.slow)])
def test_any_text_gives_a_result_or_our_own_error(engine, count):
    rng, answered = random.Random(count), 0
    texts = [text for text, _ in CASES] + list(HARD.values())
    split = [re.findall(r"'[^']*'|\w+|\S", text) for text in texts]
    pool = [token for tokens in split for token in tokens]
    pool += ["0", "1e99", "''", "'", "\0", "é", "||", "/", "preflop", "toString", "'@FD'", "dead"]
    for _ in range(count):
        tokens = list(rng.choice(split))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(tokens))
            alike = [
                x
                for x in pool
                if (x[0].isalpha(), x[0] == "'") == (tokens[at][0].isalpha(), tokens[at][0] == "'")
            ]
            tokens[at : at + rng.choice([0, 1, 1, 1, 2])] = [
                rng.choice(rng.choice([pool, alike, alike]))
            ]
        try:
            result = engine.query(" ".join(tokens), method="sample", trials=64, seed=1, timeout=0.3)
        except EquityError:
            continue
        answered += 1
        assert not re.search(r"\b(nan|inf)\b", repr([(x.value, x.stderr) for x in result.columns]))
    assert answered > count / 50

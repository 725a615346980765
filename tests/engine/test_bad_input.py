"""Bad input gets an error that names its cause, and the engine or server carries on."""

import math

import pytest

from gpu_equity import (
    CardError,
    Engine,
    EquityError,
    ImpossibleDealError,
    InvalidInputError,
    LimitError,
    Limits,
    RangeError,
)

TWO = ["AA", "KK"]
HANDS = [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("ranges", "options", "kind", "words"),
    [
        (["AsKs", "AsQd"], {}, CardError, "seat 1: duplicate card As"),
        (["AsKs", "QQ"], {"board": "As7d2c"}, InvalidInputError, "seat 0: .*As"),
        (TWO, {"board": "2c2c3d"}, CardError, "duplicate card 2c"),
        (TWO, {"board": "2c3c4d", "dead": "4d"}, CardError, "duplicate card 4d"),
        (["AA", "KK,§x"], {}, RangeError, "seat 1: .*position 3"),
        (["AA", "KK"], {"board": "AsAhAd"}, InvalidInputError, "seat 0: .*board"),
        (["AA"] * 3, {}, ImpossibleDealError, "cannot be dealt together"),
        (["AA"] * 3, {"method": "sample"}, ImpossibleDealError, "need 6 of the cards of rank A"),
        (["AA"] * 3, {"game": "plo4"}, ImpossibleDealError, "cannot be dealt together"),
        (["random"] * 24, {}, ImpossibleDealError, "too many seats.* 23"),
        (["random"] * 8, {"game": "plo6"}, ImpossibleDealError, "too many seats.* 7"),
        (["AA"], {}, InvalidInputError, "at least 2 seats"),
        ("AA KK", {}, InvalidInputError, "must be a list"),
        (["AA", ""], {}, RangeError, "seat 1"),
        (["AA", None], {}, InvalidInputError, "a range is text"),
        (TWO, {"board": "2c3c4c5c6c7c"}, CardError, "at most 5"),
        (TWO, {"board": "2c3c4§"}, InvalidInputError, "board"),
        (["As2s", "KK"], {"game": "shortdeck"}, InvalidInputError, "seat 0: .*2"),
        (TWO, {"game": "shortdeck", "board": "2c7d9h"}, CardError, "2c .* not in the shortdeck"),
        (["AsKsQs", "KK"], {}, RangeError, "seat 0"),
        ([(HANDS, [1, -1]), "KK"], {}, RangeError, "seat 0: .*weight"),
        ([(HANDS, [1, math.nan]), "KK"], {}, RangeError, "seat 0: .*weight"),
        (["AA:-1", "KK"], {}, RangeError, "seat 0: .*weight"),
        (["AA:nan", "KK"], {}, RangeError, "seat 0: .*weight"),
        (["AA:0,5", "KK"], {}, RangeError, "comma"),
        (["(" * 5000 + "AA" + ")" * 5000, "KK"], {}, EquityError, "nest"),
        (TWO, {"trials": 0}, InvalidInputError, "trials must be at least 1"),
        (TWO, {"trials": 1.5}, InvalidInputError, "trials must be a whole number"),
        (TWO, {"trials": 10**13}, LimitError, "max_trials"),
        (TWO, {"target_stderr": 0}, InvalidInputError, "target_stderr"),
        (TWO, {"target_stderr": math.nan}, InvalidInputError, "target_stderr"),
        (TWO, {"target_stderr": 1e-9, "method": "sample"}, LimitError, "max_trials"),
        (TWO, {"seed": -1}, InvalidInputError, "seed"),
        (TWO, {"method": "fast"}, InvalidInputError, "method"),
        (TWO, {"game": "stud"}, InvalidInputError, "unknown game 'stud'"),
        (TWO, {"syntax": "latin"}, InvalidInputError, "latin"),
        (TWO, {"syntax": ["stove"] * 3}, InvalidInputError, "one for each of the 2 seats"),
        (["random"] * 6, {"game": "plo4", "method": "exact"}, LimitError, r"e\+\d+ showdowns"),
        (TWO, {"stakes": [10]}, InvalidInputError, "stakes"),
        (TWO, {"stakes": [10, math.nan]}, InvalidInputError, "seat 1: a stake"),
        (TWO, {"stakes": [10, 10], "pot": -1}, InvalidInputError, "pot"),
        (TWO, {"board": "2c3c4c", "second_board": "2c"}, CardError, "duplicate card 2c"),
    ],
)
def test_equity(api, ranges, options, kind, words):
    with pytest.raises(kind, match=words):
        api.equity(ranges, **options)
    assert api.equity(["AsAh", "KsKh"], board="2c7d9h3s4d").players[0].equity == 1


@pytest.mark.parametrize(
    ("hole", "board", "game", "words"),
    [
        ("AsAs", "", "holdem", "duplicate card As"),
        ("As", "2c3c4c", "holdem", r"shape \[N, 2\]"),
        ("AsKs", "2c3c4c", "plo4", r"shape \[N, 4\]"),
        ("As2s", "", "shortdeck", "2s in row 0 is not in the shortdeck deck"),
        ("AsKs", "5c6c7c", "shortdeck", "5c in row 0 is not in the shortdeck deck"),
        ([[0, 255]], "", "holdem", "unknown hole card"),
        ([[0, 52]], "", "holdem", "cards are 0 to 51"),
        ([[0, -1]], "", "holdem", "cards are 0 to 51"),
        ([[0.0, 1.5]], "", "holdem", "integers"),
        ([[0, 1], [2]], "", "holdem", "array"),
        (HANDS, [[4, 5, 6]] * 3, "holdem", "board must have shape"),
        (HANDS, [[4, 5, 6, 7, 8, 9]], "holdem", "at most 5"),
    ],
)
def test_evaluate(api, hole, board, game, words):
    with pytest.raises(InvalidInputError, match=words):
        api.evaluate(hole, board, game=game)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Engine("tpu"), "unknown back end"),
        (lambda: Engine("cpu", threads=0), "threads"),
        (lambda: Limits(max_rows=0), "max_rows"),
        (lambda: Limits(max_rows="9"), "max_rows"),
        (lambda: Limits(max_trials=math.nan), "max_trials"),
    ],
)
def test_settings(make, words):
    with pytest.raises(InvalidInputError, match=words):
        make()


def test_a_limit_on_a_count_may_be_a_float():
    with Engine("cpu", limits=Limits(max_trials=5e4)) as engine:
        assert engine.equity(TWO, method="sample", trials=50_000).trials == 50_000
        with pytest.raises(LimitError, match="max_trials is 50,000"):
            engine.equity(TWO, method="sample")

"""The expander's contract: arrays, boards, emptiness, the cache, limits and cancellation."""

import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from math import comb

import numpy as np
import pytest

from gpu_equity.cards import cards_of, subsets
from gpu_equity.control import Control
from gpu_equity.games import get_game
from gpu_equity.ranges import Expander, bounds
from gpu_equity_client.cards import format_cards, parse_cards
from gpu_equity_client.errors import (
    CancelledError,
    CardError,
    InvalidInputError,
    LimitError,
    RangeError,
)
from gpu_equity_client.results import Expansion
from tests.ranges.helpers import expand, same, table

HOLDEM, PLO4, PLO6 = map(get_game, ("holdem", "plo4", "plo6"))
CARDS = [[51, 47], [3, 50], [47, 51], [0, 1]]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ((CARDS, [1, 2, 4, 0]), {"AsKs": 1, "Ah2s": 0.5}),
        ((np.array(CARDS[:2]), None), {"AsKs": 1, "Ah2s": 1}),
        ((["AsKs", "Ah2s"], np.float32([3, 3])), {"AsKs": 1, "Ah2s": 1}),
        (((51, 47), (3, 50)), {"AsKs": 1, "Ah2s": 1}),
        (["AsKs", "Ah2s"], {"AsKs": 1, "Ah2s": 1}),
        (np.uint8([51, 47]), {"AsKs": 1}),
        ((51, 47), {"AsKs": 1}),
        (Expansion(np.uint8(CARDS[:2]), np.array([0.25, 1]), "", []), {"AsKs": 0.25, "Ah2s": 1}),
    ],
)
def test_arrays(source, expected):
    found = expand(source)
    assert (table(found), found.syntax) == (expected, "arrays")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ((CARDS, [1, -1, 1, 1]), r"negative, and weights\[1\]"),
        ((CARDS, [1, 1, np.nan, 1]), r"NaN or infinite, and weights\[2\]"),
        ((CARDS, [1, 1]), r"shape \[4\]"),
        ((CARDS, [0, 0, 0, 0]), "every combo has weight 0"),
        ([[1, 2, 3]], r"shape \[n, 2\]"),
        ([[1, 2], [3, 4], [51, 51]], "duplicate card As in hand 2"),
        ([[1, 255]], "unknown card"),
        ([[1, 52]], "cards are 0 to 51"),
        ([[1.5, 2]], "integers"),
        ([[1, 2], [3], [4]], "cannot be read"),
        ([], "empty"),
        (None, "text, or arrays"),
        (b"AA", "text, or arrays"),
    ],
)
def test_bad_arrays(source, cause):
    with pytest.raises(InvalidInputError, match=cause):
        expand(source)


def test_arrays_are_cached_by_content_and_never_shared():
    expander, cards, weights = Expander(), np.uint8(CARDS[:2]), np.array([1.0, 0.5])
    first = expander.expand((cards, weights), game=HOLDEM)
    assert expander.expand((cards.copy(), weights.copy()), game=HOLDEM) is first
    weights[1] = 0.25
    assert table(expander.expand((cards, weights), game=HOLDEM))["Ah2s"] == 0.25
    assert table(first)["Ah2s"] == 0.5
    assert not first.masks.flags.writeable and not first.weights.flags.writeable


@pytest.mark.parametrize("text", ["random", " Any ", "****", "*", "100%", "AA,*", "A,!A", "*@50"])
def test_everything(text):
    found = expand(text, "plo4", board="As7d2c", dead="3h")
    assert (found.everything, found.count, found.weights) == (True, comb(48, 4), None)
    free = sorted(set(range(52)) - set(parse_cards("As7d2c3h")))
    assert np.array_equal(found.masks, subsets(free, 4))
    assert not expand("*@50,AA", "plo4").everything


def test_known_hands_and_random_build_no_table():
    script = """
from gpu_equity.games import get_game
from gpu_equity.ranges import Expander, grid
for game, text in [("nlhe", "AsKs"), ("plo6", "AsAhKsKh2d3c"), ("plo6", "******"), ("plo5", "any")]:
    Expander().expand(text, game=get_game(game), board=(20, 21, 22))
print(grid.grid_of.cache_info().misses)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0\n"


@pytest.mark.parametrize(
    ("text", "board", "dead", "error", "cause"),
    [
        ("AsKs", "Ks7d2c", "", CardError, "duplicate card Ks: .* on the board"),
        ("AsKs", "", "As", CardError, "duplicate card As: .* dead cards"),
        ("AA", "AsAhAd", "", RangeError, r"empty: the board \(AsAhAd\) block"),
        ("AA", "AsAh2d", "Ad", RangeError, r"the board \(AsAh\) and the dead cards \(Ad\)"),
        ("AA=1 KK=1", "AsAhAd", "KsKhKd", RangeError, "block every combo"),
        ("AA:0", "", "", RangeError, "every combo has weight 0"),
        ("AA:0,KK", "KsKhKd", "", RangeError, "dead cards leave has weight 0"),
        ("AA & KK", "", "", RangeError, "no hand matches it, read as slice"),
        ("@FLUSH", "Ks7d2c", "", RangeError, "no hand matches it, read as filter, on Ks7d2c"),
    ],
)
def test_an_empty_range_says_what_emptied_it(text, board, dead, error, cause):
    with pytest.raises(error, match=cause):
        expand(text, board=board, dead=dead)


def test_weights_are_scaled_after_the_board():
    assert set(table(expand("AsAh,KK:0.5,QQ:0.25", board="As7d2c")).values()) == {1, 0.5}
    assert expand("AsAh,KK:0.5", board="As7d2c").weights is None
    assert expand("AA=90 KK=10", board="AsAhAd").count == 6


@pytest.mark.parametrize(
    ("text", "size", "count"),
    [
        ("BBB{ts}", 3, 16),
        ("AA", 3, 6 * 48 + 4),
        ("random", 3, 22_100),
        ("AsKsQs*", 4, 49),
        ("AsKsQsJs,2s3s4s5s6s", 5, 49),
        ("xxx", 3, 4 * 286),
        ("AKQ@50,JT9", 3, 128),
    ],
)
def test_ranges_of_boards(text, size, count):
    found = Expander().expand_boards(text, game=PLO4)
    assert (found.size, found.count) == (size, count)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("AKQJT9", "more than 5 cards"), ("15%", "hands of 4 cards"), ("@SET", "hands of 4 cards")],
)
def test_bad_ranges_of_boards(text, cause):
    with pytest.raises(RangeError, match=cause):
        Expander().expand_boards(text, game=PLO4)


@pytest.mark.parametrize("syntax", ["stove", "monker"])
def test_dialects_that_cannot_describe_boards(syntax):
    with pytest.raises(InvalidInputError, match="written in slice, filter or ppt"):
        Expander().expand_boards("AKQ", game=PLO4, syntax=syntax)


def test_the_cache_returns_the_same_range_and_serves_new_boards(monkeypatch):
    expander, board = Expander(), parse_cards("As7d2c")
    first = expander.expand("AA,KK:xxyy", game=PLO4)
    assert expander.expand("AA,KK:xxyy", game=PLO4) is first
    assert expander.stats()[1:] == (1, 1)
    expected = expand("AA,KK:xxyy", "plo4", board="As7d2c")
    monkeypatch.delattr("gpu_equity.ranges.expansion.evaluation.Evaluation.combos")
    assert same(expander.expand("AA,KK:xxyy", game=PLO4, board=board), expected)


@pytest.mark.parametrize("text", ["@TOPPAIR", "AA=1 KK=1", "72<", "RR"])
def test_the_cache_never_confuses_boards(text):
    expander = Expander()
    for board in ("As7d2c", "Kh7d2c", "As7d2c"):
        found = expander.expand(text, game=HOLDEM, board=parse_cards(board))
        assert same(found, expand(text, board=board))
        assert found.warnings == expand(text, board=board).warnings


def test_the_cache_is_bounded_in_bytes_under_threads():
    expander = Expander(300_000)
    oldest = weakref.ref(expander.expand("AKQ", game=PLO4))
    texts = [rank * 2 for rank in "23456789TJQKA"] * 8 + ["A"]
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda text: expander.expand(text, game=PLO4).count, texts))
    assert counts == [6961] * 104 + [76_145]
    assert 6961 * 8 < expander.stats().bytes <= 300_000
    gc.collect()
    assert oldest() is None


@pytest.mark.parametrize(
    ("syntax", "opening", "closing"),
    [
        ("slice", "(KK,*&", ")"),
        ("filter", "!(KK,!A:", ")"),
        ("ppt", "(KK@50,*!", ")"),
        ("stove", "1(KK,", ")"),
        ("stove", "[50]", "[/50]"),
        ("auto", "{KK,", "}"),
    ],
)
def test_nesting(syntax, opening, closing):
    depth = bounds.MAX_NESTING
    assert expand(opening * depth + "AA" + closing * depth, syntax=syntax).count
    for depth in (bounds.MAX_NESTING + 1, 100_000):
        for name in (syntax, "auto"):
            with pytest.raises(RangeError, match="nesting is too deep"):
                expand(opening * depth + "AA" + closing * depth, syntax=name)


@pytest.mark.parametrize(
    ("game", "text", "limit"),
    [
        ("holdem", " " * (bounds.MAX_LENGTH + 1), "range_length"),
        ("holdem", "!" * 200_000 + "A", "range_terms"),
        ("holdem", "A\u200b" * (bounds.MAX_EDITS + 1), "range_edits"),
        ("plo6", ":".join(["[2-Q]c[3-K]d[4-A]h[5-A]x[2-J]y"] * 2000), "range_work"),
        ("holdem", ":".join(["(A@1,K@2)"] * 40), "range_terms"),
        ("holdem", "AK:@FD," * 60_000, "range_terms"),
        ("holdem", "@FD," + "AKs," * 1_100_000, "range_terms"),
        ("holdem", "hand,weight\n" + "A*,1\n" * 60_000, "range_terms"),
        ("plo6", "&".join(["A"] * 5000), "range_work"),
        ("plo6", " ".join(f"A={share}" for share in range(1, 2000)), "range_work"),
    ],
    ids=lambda value: value[:12],
)
@pytest.mark.slow
def test_limits(game, text, limit):
    with pytest.raises(LimitError, match=limit) as caught:
        expand(text, game)
    assert caught.value.limit == limit


def test_every_plo4_combo_as_a_list():
    masks = subsets(range(52), 4)[1:]
    found = expand(",".join(map(format_cards, cards_of(masks, 4).tolist())), "plo4")
    assert np.array_equal(found.masks, masks)


def test_six_card_counts_follow_from_combinatorics():
    assert expand("AA", "plo6").count == sum(comb(4, n) * comb(48, 6 - n) for n in (2, 3, 4))
    assert expand("xxyyzz", "plo6").count == 4 * comb(13, 2) ** 3


def test_expansion_can_be_cancelled():
    control = Control()
    control.cancel()
    with control, pytest.raises(CancelledError):
        Expander().expand("!AA", game=PLO6)

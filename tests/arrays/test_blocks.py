"""Large inputs are worked on in blocks: the results are the same, and a cancel takes effect."""

import re
import sys

import numpy as np
import pytest

from gpu_equity import CancelledError, CardError, InvalidInputError, RangeError
from gpu_equity.cards import cards_of, masks_of, row_numbers, subsets
from gpu_equity.control import Control
from gpu_equity.kernels.layout import rank_major_masks, suit_major_cards, suit_major_masks
from gpu_equity.ranges import search
from gpu_equity.ranges.source import Source
from gpu_equity.ranges.tree import listed
from gpu_equity_client import blocks
from gpu_equity_client.blocks import CHUNK
from gpu_equity_client.cards import UNKNOWN, format_cards, parse_cards
from gpu_equity_client.inputs import as_array, as_cards

ROWS = 5 * CHUNK + 7
MASKS = subsets(range(52), 5)[:ROWS]
CARDS = cards_of(MASKS, 5)


class Counting(Control):
    """Counts checkpoints, and cancels at the one with the number ``last``."""

    def __init__(self, last=None):
        super().__init__()
        self.count, self.last = 0, last

    def check(self):
        self.count += 1
        if self.count == self.last:
            self.cancel()
        super().check()


STEPS = {
    "masks_of": lambda: masks_of(CARDS),
    "cards_of": lambda: cards_of(MASKS, 5),
    "subsets": lambda: subsets(range(52), 5),
    "row_numbers": lambda: row_numbers(3, ROWS),
    "suit_major_masks": lambda: suit_major_masks(MASKS),
    "suit_major_cards": lambda: suit_major_cards(CARDS),
    "rank_major_masks": lambda: rank_major_masks(MASKS),
    "listed": lambda: listed(MASKS[::-1]),
    "a list": lambda: as_array([1] * ROWS, "x"),
    "numbers": lambda: as_cards(CARDS, "x"),
    "texts": lambda: as_cards(["AsKs"] * ROWS, "x"),
    "a long gap": lambda: parse_cards(" " * ROWS),
    "a range's text": lambda: Source.of("A♠," * ROWS),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_over_five_blocks_can_be_cancelled_in_the_fifth(name):
    with pytest.raises(CancelledError), Counting(last=5):
        STEPS[name]()


def most_calls_between_checkpoints(work):
    """The most function calls, of Python or C, that ``work`` makes with no checkpoint."""
    most = calls = 0

    def count(frame, event, _):
        nonlocal most, calls
        if event in ("call", "c_call"):
            calls = 0 if frame.f_code is blocks.checkpoint.__code__ else calls + 1
            most = max(most, calls)

    sys.setprofile(count)
    try:
        work()
    finally:
        sys.setprofile(None)
    return most


@pytest.mark.parametrize(
    "call",
    [
        lambda engine, n: engine.evaluate(["As Ks"] * n, ["2c3c4c"] * n),
        lambda engine, n: engine.equity_batch([("AsKs", "QdQh")] * n, ["2c3c4c5d9d"] * n),
        lambda engine, n: engine.expand("AKs\n0.5;1\n" * n),
    ],
    ids=["evaluate", "equity_batch", "monker"],
)
def test_the_work_between_checkpoints_does_not_grow_with_the_input(engine, call):
    call(engine, 20)  # builds the tables
    small, large = (
        most_calls_between_checkpoints(lambda n=n: call(engine, n)) for n in (9000, 27000)
    )
    assert large < 1.5 * small


def test_the_helpers_agree_with_numpy():
    values = np.random.default_rng(0).integers(0, 1000, 70 * CHUNK + 1, dtype=np.int32)
    table = values[: 3 * ROWS].reshape(-1, 3)
    assert np.array_equal(blocks.mapped(lambda rows: rows.sum(axis=1), table), table.sum(axis=1))
    assert np.array_equal(blocks.copied(table[:, 1:], np.float64), table[:, 1:])
    assert np.array_equal(blocks.selected(values, values < 9), values[values < 9])
    assert np.array_equal(blocks.joined([table, table[:0], table[:5]]), np.r_[table, table[:5]])
    assert blocks.first_where(lambda rows: rows >= MASKS[-2], MASKS) == ROWS - 2
    assert blocks.first_where(lambda rows: rows < 0, values) is None
    expected = np.sort(values)
    blocks.sort_in_place(values)
    assert np.array_equal(values, expected)


@pytest.mark.parametrize("distinct", [1, 1000, ROWS])
def test_a_long_list_of_hands_is_sorted_and_keeps_the_larger_weights(distinct):
    random = np.random.default_rng(0)
    places, weights = random.integers(0, distinct, 3 * ROWS), random.random(3 * ROWS)
    largest = np.zeros(distinct)
    np.maximum.at(largest, places, weights)
    found = listed(MASKS[places], weights)
    assert np.array_equal(found.masks, MASKS[np.flatnonzero(largest)])
    assert np.array_equal(found.weights, largest[largest > 0])
    assert np.array_equal(listed(MASKS[places]).masks, found.masks)


def test_a_large_range_is_listed_in_ascending_order(engine):
    every = subsets(range(52), 5)
    found = masks_of(engine.expand("*!As!2c", game="plo5").cards)
    assert np.array_equal(found, every[every & np.uint64(1 << 51 | 1) == 0])


def test_texts_read_in_bulk_mean_what_they_do_singly():
    odd = ["", "??", "As??", "as ks", "10h2♣", "2c" + "??" * 13, "[Qd, Qh]"]
    texts = [format_cards(row[: n % 6]) for n, row in enumerate(CARDS[:9000])] + odd * 3
    expected = [list(parse_cards(text, unknown=True)) for text in texts]
    expected = [row + [UNKNOWN] * (14 - len(row)) for row in expected]
    for given in (texts, np.array(texts), np.array(texts, object)):
        assert as_cards(given, "hole").tolist() == expected


@pytest.mark.parametrize("bad", ["AsAs", "Asé§", "As§", "AsK\0", "1s"])
def test_a_bad_text_among_many_gets_its_own_error(engine, bad):
    texts = ["2c3c4d5d9h"] * 40
    texts[33] = bad
    with pytest.raises(CardError) as caught:
        as_cards(texts, "board")
    assert caught.value.text == bad
    assert list(engine.equity_batch([("AhKh", "QdQh")] * 40, texts).errors) == [33]


def test_a_fault_in_a_late_block_is_named_by_its_own_row(engine):
    cards = CARDS.astype(np.int16)
    cards[-1, 2] = 300
    with pytest.raises(CardError, match=re.escape(f"x[{ROWS - 1}, 2] is 300")):
        as_cards(cards, "x")
    assert as_cards(cards, "x", keep_bad=True)[-1, 2] == 254
    cards[-1, 2] = cards[-1, 0]
    for method in (engine.evaluate, engine.features):
        with pytest.raises(CardError, match=f"row {ROWS - 1}"):
            method(cards[:, :2], cards[:, 2:])
    with pytest.raises(InvalidInputError, match="cannot be read as an array"):
        as_array([[1]] * CHUNK + [[1, 2]], "x")
    text = "AKs\n0.5;1\n" * 20_000
    for ending in ("AKx\n1;1", "AKs\nhalf", "AKs"):
        with pytest.raises(RangeError) as caught:
            engine.expand(text + ending, syntax="monker")
        assert caught.value.position == len(text) + 4 * ending.endswith("half")


@pytest.mark.parametrize("pattern", ["A+", "(?<!B)AB(?!A)", r"B\b", r"A\Z"])
def test_a_search_in_windows_finds_the_same_matches(monkeypatch, pattern):
    monkeypatch.setattr(search, "WINDOW", 16)
    monkeypatch.setattr(search, "_MARGIN", 4)
    text = "".join(np.random.default_rng(0).choice(["A", "B", " ", "A" * 40], 2000)) + "A"
    found = [match.span() for match in search.find_all(re.compile(pattern), text)]
    assert found == [match.span() for match in re.finditer(pattern, text)] != []


def test_very_long_gaps_are_read_and_very_long_words_refused(engine):
    gap = " " * ROWS
    assert len(engine.expand(f"AA{gap},{gap}KK{gap}\nQQ" + "," * ROWS).cards) == 18
    with pytest.raises(RangeError) as caught:
        engine.expand(f"AA,{gap}§")
    assert caught.value.position == 3 + ROWS
    with pytest.raises(RangeError, match="characters long"):
        engine.expand("AA:0." + "1" * ROWS)


def test_features_do_not_depend_on_the_blocks(engine):
    cards = np.random.default_rng(0).permutation(CARDS[:300])
    cards = np.hstack([cards, np.full((300, 1), 51, np.uint8)])
    cards[::3, 2:] = UNKNOWN
    places = np.random.default_rng(1).integers(0, 300, ROWS)
    few = engine.features(cards[:, :2], cards[:, 2:], names=["strength", "ehs"])
    many = engine.features(cards[places, :2], cards[places, 2:], names=["strength", "ehs"])
    assert np.array_equal(many.strength, few.strength[places])
    assert np.array_equal(many.ehs, few.ehs[places])

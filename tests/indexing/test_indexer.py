"""Waugh's hand index, against his library's numbers and a listing of every deal."""

import json
import pickle
import tracemalloc
from itertools import accumulate, combinations, pairwise, permutations
from math import comb, prod
from pathlib import Path

import numpy as np
import pytest

from gpu_equity_client import CardError, InvalidInputError, LimitError, parse_cards
from gpu_equity_client.indexing import HandIndexer

CASES = Path(__file__).parents[1] / "cases/indices.jsonl"
SIZES = {
    (2,): 169,
    (3,): 1_755,
    (4,): 16_432,
    (5,): 134_459,
    (6,): 962_988,
    (2, 3): 1_286_792,
    (2, 4): 13_960_050,
    (2, 5): 123_156_254,
    (2, 3, 1): 55_190_538,
    (2, 3, 1, 1): 2_428_287_420,
    (4, 3): 204_461_673,
    (4, 4): 2_249_017_186,
    (4, 5): 19_569_128_722,
    (5, 3): 1_800_975_787,
    (4, 3, 1): 8_964_883_057,
}
UNUSUAL = [(4, 3, 1, 1), (6, 5), (1,) * 7, (2, 0, 3, 0), (0, 2), (4, 4, 4), (16, 8), (30,)]
GROUPINGS = [
    *((rounds, "full") for rounds in [*SIZES, *UNUSUAL, (50, 2), (52,)]),
    *((rounds, "short") for rounds in [(2,), (2, 5), (2, 3, 1, 1), (20, 10)]),
]


def deck_of(indexer):
    return np.arange(16 if indexer.deck == "short" else 0, 52, dtype=np.uint8)


def spans(indexer):
    return list(pairwise(accumulate(indexer.rounds, initial=0)))


def random_deals(indexer, count):
    decks = np.tile(deck_of(indexer), (count, 1))
    return np.random.default_rng(0).permuted(decks, axis=1)[:, : sum(indexer.rounds)]


def count_deals(indexer):
    return prod(comb(len(deck_of(indexer)) - first, end - first) for first, end in spans(indexer))


def renamed(deals, suits):
    return deals & 252 | np.array(suits, np.uint8)[deals & 3]


def every_renaming(indexer, deals):
    """[24, deals, rounds]: the cards of each round as a mask."""
    bits = 1 << np.array([renamed(deals, x) for x in permutations(range(4))], np.int64)
    return np.stack([bits[..., first:end].sum(axis=-1) for first, end in spans(indexer)], axis=-1)


def test_the_numbers_of_waughs_library():
    cases = list(map(json.loads, CASES.read_text().splitlines()))
    assert len(cases) == 49
    for case in cases:
        indexer, text = HandIndexer(case["rounds"]), " ".join(case["cards"])
        cards = np.array([parse_cards(text)], np.uint8)
        assert indexer.size == indexer.sizes[-1] == case["size"]
        assert indexer.index(text) == indexer.index(cards)[0] == case["index"]
        assert indexer.index_by_round(text) == case["by_round"]
        assert indexer.index_by_round(cards).tolist() == [case["by_round"]]


def test_the_published_sizes():
    assert {rounds: HandIndexer(rounds).size for rounds in SIZES} == SIZES
    assert HandIndexer([2, 3, 1, 1]).sizes == (169, 1_286_792, 55_190_538, 2_428_287_420)


@pytest.mark.parametrize(("rounds", "deck"), GROUPINGS)
def test_the_size_by_burnsides_lemma(rounds, deck):
    """The number of classes is the mean number of deals that a renaming of suits leaves alone."""
    indexer = HandIndexer(rounds, deck=deck)
    ranks = len(deck_of(indexer)) // 4

    def fixed(cycles, rounds):
        """Each round takes whole cycles of cards. ``cycles[n]`` of them have length n + 1."""
        if not rounds:
            return 1
        return sum(
            prod(map(comb, cycles, taken))
            * fixed([had - n for had, n in zip(cycles, taken, strict=True)], rounds[1:])
            for taken in np.ndindex(*(count + 1 for count in cycles))
            if sum(length * n for length, n in enumerate(taken, 1)) == rounds[0]
        )

    kinds = [(1, [4]), (6, [2, 1]), (3, [0, 2]), (8, [1, 0, 1]), (6, [0, 0, 0, 1])]
    total = sum(count * fixed([ranks * n for n in cycles], rounds) for count, cycles in kinds)
    assert 24 * indexer.size == total


@pytest.mark.parametrize(("rounds", "deck"), GROUPINGS)
def test_deals_keep_their_class(rounds, deck):
    indexer, rng = HandIndexer(rounds, deck=deck), np.random.default_rng(1)
    deals = random_deals(indexer, 500)
    indices = indexer.index(deals)
    assert (indices.dtype, indices.shape) == (np.uint64, (500,))
    assert list(map(indexer.index, deals[:100])) == indices[:100].tolist()
    shuffled = np.hstack([rng.permuted(deals[:, a:b], axis=1) for a, b in spans(indexer)])
    images = np.stack([renamed(shuffled, suits) for suits in permutations(range(4))])
    assert (indexer.index(images) == indices).all()
    back = every_renaming(indexer, indexer.unindex(indices))[0]
    assert (every_renaming(indexer, deals) == back).all(axis=-1).any(axis=0).all()


@pytest.mark.parametrize(("rounds", "deck"), GROUPINGS)
def test_indices_come_back(rounds, deck):
    indexer, rng = HandIndexer(rounds, deck=deck), np.random.default_rng(2)
    # The ends of the layouts have the suits that tie.
    starts = indexer._paths.layouts.starts
    edges = [(start + step) % indexer.size for start in starts[:1000] for step in (-1, 0, 1)]
    indices = np.append(np.array(edges, "u8"), rng.integers(indexer.size, size=5000, dtype="u8"))
    deals, sizes = indexer.unindex(indices), indexer.multiplicity(indices)
    assert (deals.dtype, deals.shape) == (np.uint8, (len(indices), sum(rounds)))
    np.testing.assert_array_equal(indexer.index(deals), indices)
    images = every_renaming(indexer, deals[:1000])
    assert (sizes[:1000] * (images == images[0]).all(axis=-1).sum(axis=0) == 24).all()
    for at in [*range(0, len(edges), 20), *range(-50, 0)]:
        index = int(indices[at])
        assert indexer.unindex(index).tolist() == deals[at].tolist()
        assert (indexer.index(deals[at]), indexer.multiplicity(index)) == (index, sizes[at])


@pytest.mark.parametrize(
    ("rounds", "deck"),
    [([2], "full"), ([3], "full"), ([2, 1], "full"), ([1, 1, 1], "short"), ([4], "short")],
)
def test_against_a_listing_of_every_deal(rounds, deck):
    indexer, deals = HandIndexer(rounds, deck=deck), [()]
    for count in rounds:
        more = list(combinations(deck_of(indexer).tolist(), count))
        deals = [deal + new for deal in deals for new in more if set(new).isdisjoint(deal)]
    deals = np.array(deals, np.uint8)
    codes = []
    for suits in permutations(range(4)):
        ordered = np.hstack([np.sort(renamed(deals, suits)[:, a:b]) for a, b in spans(indexer)])
        codes.append(ordered @ 52 ** np.arange(deals.shape[1]))
    classes, indices = np.min(codes, axis=0), indexer.index(deals).astype(np.int64)
    assert len(set(zip(classes.tolist(), indices.tolist(), strict=True))) == indexer.size
    assert len(np.unique(classes)) == indexer.size
    np.testing.assert_array_equal(np.bincount(indices), indexer.multiplicity(range(indexer.size)))


@pytest.mark.parametrize(
    ("rounds", "deck"),
    [
        ([2, 3], "short"),
        pytest.param([2, 3], "full", marks=pytest.mark.slow),
        pytest.param([6], "full", marks=pytest.mark.slow),
        pytest.param([2, 4], "full", marks=pytest.mark.slow),
        pytest.param([2, 5], "full", marks=pytest.mark.exhaustive),
        pytest.param([4, 3], "full", marks=pytest.mark.exhaustive),
    ],
)
def test_every_class(rounds, deck):
    indexer, total = HandIndexer(rounds, deck=deck), 0
    for first in range(0, indexer.size, 1 << 20):
        indices = np.arange(first, min(first + (1 << 20), indexer.size), dtype=np.uint64)
        assert (indexer.index(indexer.unindex(indices)) == indices).all()
        total += indexer.multiplicity(indices).sum()
    assert total == count_deals(indexer)


@pytest.mark.parametrize(
    "deal",
    [
        "7c2d Th9h8h",
        "7c2dTh9h8h",
        "7c 2d | 10h 9h 8h",
        "7c2d/Th9h8h",
        ["7c2d", "Th9h8h"],
        ["7c", "2d", "Th", "9h", "8h"],
        [["7c", "2d"], ["Th", "9h", "8h"]],
        [[20, 1], [34, 30, 26]],
        [20, 1, 34, 30, 26],
        (20, 1, 34, 30, 26),
        np.array([20, 1, 34, 30, 26]),
        list(np.array([20, 1, 34, 30, 26], np.uint8)),
    ],
)
def test_one_deal_gives_an_int(deal):
    index = HandIndexer([2, 3]).index(deal)
    assert (type(index), index) == (int, 99842)


def test_the_shapes_of_batches():
    flop, pair = HandIndexer([2, 3]), HandIndexer([1, 1])
    assert flop.index(["7c2d Th9h8h", "AsKsQsJsTs"]).tolist() == [99842, 1286791]
    assert flop.index([[20, 1, 34, 30, 26]] * 2).tolist() == [99842] * 2
    assert pair.index(["As", "Ks"]) == pair.index([51, 47]) == pair.index(["AsKs", "2c2d"])[0]
    assert flop.index([]).shape == flop.index(np.zeros((0, 5), int)).shape == (0,)
    assert (flop.unindex([]).shape, flop.multiplicity([]).shape) == ((0, 5), (0,))
    grid = np.arange(6, dtype=np.int8).reshape(2, 3)
    assert flop.index(flop.unindex(grid)).tolist() == grid.tolist()
    assert flop.index_by_round(flop.unindex(grid)).shape == (2, 3, 2)
    assert flop.unindex(np.uint64(7)).shape == flop.unindex(np.array(7)).shape == (5,)


def test_indices_past_63_bits():
    indexer = HandIndexer([16, 8])
    indices = [0, 2**63, indexer.size - 1]
    assert indexer.index(indexer.unindex(indices)).tolist() == indices


def test_a_pickle_holds_no_tables():
    indexer = HandIndexer([2, 3], deck="short")
    index = indexer.index(["AsKs9h8h7h"])
    copy = pickle.loads(data := pickle.dumps(indexer))
    assert len(data) < 200
    assert (repr(copy), copy.index(["AsKs9h8h7h"])) == ("HandIndexer([2, 3], deck='short')", index)


def test_working_memory_does_not_grow_with_the_rows():
    indexer, indices = HandIndexer([2, 5]), np.arange(0, 123_000_000, 300, dtype=np.uint64)
    deals = indexer.unindex(indices)
    for call, given in [(indexer.index, deals), (indexer.unindex, indices)]:
        tracemalloc.start()
        result = call(given)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < result.nbytes + 4e6


@pytest.mark.parametrize(
    ("cards", "words"),
    [
        ("AsKs QsJs", "has 5 cards, not 4"),
        ([1, 2, 3, 4, 5, 6], "has 5 cards, not 6"),
        (["AsKsQs", "JsTs"], "has 5 cards, not 3"),
        (np.zeros((9, 7), int), "has 5 cards, not 7"),
        ("AsKs QsJsAs", "duplicate card As"),
        ("AsKs QsJsXx", "'Xx' is not a card"),
        ("AsKs QsJs??", "one is missing"),
        ([51, 51, 40, 41, 42], "duplicate card As in the deal"),
        ([40, 41, 42, 43, 52], "is 52; cards are 0 to 51"),
        ([40, 41, 42, 43, -1], "is -1"),
        ([40, 41, 42, 43, 300], "is 300"),
        ([40, 41, 42, 43, 0], "2c in the deal is not in the short deck"),
        ([40.0, 41, 42, 43, 44.5], "must hold integers"),
        ([[40, 41, 42, 43, 44]] * 9000 + [[40, 41, 42, 43, 40]], r"card Qc in cards\[9000\]"),
        ([[40, 41, 42, 43, 44], [40, 41, 42, 43, 15]], r"5s in cards\[1\] is not in the short"),
        (["AsKsQsJsTs", "AsKsQsJs", "AsKsQsJsTs"], r"cards\[1\] needs 5 known cards"),
        (None, "cards"),
    ],
)
def test_bad_cards(cards, words):
    indexer = HandIndexer([2, 3], deck="short")
    for call in (indexer.index, indexer.index_by_round):
        with pytest.raises(InvalidInputError, match=words):
            call(cards)


def test_many_copies_of_a_card_do_not_cancel_out():
    with pytest.raises(CardError, match="duplicate card As"):
        HandIndexer([17]).index([[51] * 17])


@pytest.mark.parametrize(
    ("indices", "words"),
    [
        (169, "from 0 to 168, not 169"),
        (-1, "not -1"),
        (2**70, "from 0 to 168"),
        (1.5, "whole number"),
        (True, "whole number"),
        ([0] * 9000 + [169], r"indices\[9000\] must be from 0 to 168"),
        ([[0, 1], [-1, 2]], r"indices\[1, 0\]"),
        (np.array([2**64 - 1], np.uint64), "not 18446744073709551615"),
        ([0.5], "must hold integers"),
        ("AA", "indices"),
    ],
)
def test_bad_indices(indices, words):
    for call in (HandIndexer([2]).unindex, HandIndexer([2]).multiplicity):
        with pytest.raises(InvalidInputError, match=words):
            call(indices)


@pytest.mark.parametrize(
    ("rounds", "deck", "error", "words"),
    [
        ([], "full", InvalidInputError, "1 to 52 rounds"),
        (2, "full", InvalidInputError, "rounds"),
        ([2, -1], "full", InvalidInputError, "from 0 to 52"),
        ([2.5], "full", InvalidInputError, "whole number"),
        ([30, 7], "short", InvalidInputError, "at most 36 cards"),
        ([2], "tiny", InvalidInputError, "'full' or 'short'"),
        ([13] * 4, "full", LimitError, "64-bit"),
        ([1] * 52, "full", LimitError, "64-bit"),
        ([1] * 12, "full", LimitError, "50,000 layouts"),
        ([1] * 7 + [45], "full", LimitError, "50,000 layouts"),
    ],
)
def test_bad_groupings(rounds, deck, error, words):
    with pytest.raises(error, match=words):
        HandIndexer(rounds, deck=deck)

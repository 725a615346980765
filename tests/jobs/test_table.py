"""The tables of suit-distinct hands and boards."""

from math import comb

import numpy as np
import pyarrow.parquet as pq
import pytest

from gpu_equity import InvalidInputError
from gpu_equity.engine.deal.suits import EXCHANGES, exchanged
from gpu_equity.games import GAMES
from gpu_equity.jobs import run_table
from gpu_equity.jobs.classes import Classes
from gpu_equity_client.indexing import HandIndexer
from gpu_equity_client.results import FEATURES
from tests.jobs.helpers import read_rows


@pytest.mark.parametrize(
    ("game", "board", "count"),
    [
        ("holdem", 0, 169),
        ("holdem", 3, 1_286_792),
        ("holdem", 4, 13_960_050),
        ("holdem", 5, 123_156_254),
        ("plo4", 0, 16_432),
        ("plo5", 0, 134_459),
        ("plo6", 0, 962_988),
    ],
)
def test_the_published_counts(game, board, count):
    assert len(Classes(GAMES[game], board)) == count


def test_each_class_comes_once_with_its_size():
    classes = Classes(GAMES["shortdeck"], 3)
    hands, boards, sizes = classes.rows(0, len(classes))
    # The short deck's 36 bits are too many to pack two masks in a word, so number them.
    images = [[exchanged(masks, each) for each in EXCHANGES] for masks in (hands, boards)]
    hand_numbers, board_numbers = (np.searchsorted(np.unique(x), x) for x in images)
    pairs = np.sort(hand_numbers * 10**5 + board_numbers, axis=0)
    np.testing.assert_array_equal(1 + (np.diff(pairs, axis=0) > 0).sum(axis=0), sizes)
    assert len(np.unique(pairs[0])) == len(classes)
    assert sizes.sum() == comb(36, 2) * comb(34, 3)
    np.testing.assert_array_equal(classes.rows(1234, 5678).hands, hands[1234:5678])


@pytest.mark.timeout(900)
@pytest.mark.parametrize("features", ["strength", pytest.param("", marks=pytest.mark.exhaustive)])
def test_the_flop_table(cli, engine, features):
    summary = cli("table", "flop", "out", "--json", *["--features", features] * bool(features))
    table = pq.read_table("out")
    assert summary.json()["rows"] == table.num_rows == 1_286_792
    sizes = table["multiplicity"].to_numpy()
    assert sizes.sum() == 1326 * 19600
    indices = table["index"].to_numpy()
    np.testing.assert_array_equal(np.sort(indices), np.arange(1_286_792))
    np.testing.assert_array_equal(HandIndexer([2, 3]).multiplicity(indices), sizes)
    mean = np.average(table[features or "ehs"].to_numpy(), weights=sizes)
    assert mean == pytest.approx(0.5, abs=1e-12)
    some = table.take(np.arange(0, table.num_rows, 99_991)).to_pydict()
    deals = list(map(str.__add__, some["hole"], some["board"]))
    assert HandIndexer([2, 3]).index(deals).tolist() == some["index"]
    expected = engine.features(some["hole"], some["board"])
    for name in [features] if features else FEATURES:
        np.testing.assert_allclose(some[name], getattr(expected, name))


def test_an_omaha_table_does_not_depend_on_its_parts(api, engine, tmp_path):
    options = {"game": "plo4", "names": ["ehs"], "trials": 32, "seed": 1}
    run_table("preflop", tmp_path / "a", on=api, part_rows=5000, **options)
    table = pq.read_table(tmp_path / "a").to_pydict()
    expected = engine.features(table["hole_cards"], **options)
    assert table["index"] == HandIndexer([4]).index(table["hole"]).tolist()
    assert table["ehs"] == expected.ehs.tolist()
    assert table["ehs_stderr"] == expected.stderr["ehs"].tolist()


def test_a_short_deck_table_has_the_short_decks_index(engine, tmp_path):
    run_table("preflop", tmp_path, on=engine, game="shortdeck", names=["strength"])
    indices = {row["hole"]: row["index"] for row in read_rows(tmp_path)}
    assert sorted(indices.values()) == list(range(81))
    assert (indices["6d6c"], indices["AdAc"], indices["AcKc"]) == (0, 44, 80)


def test_ochs_before_the_flop(cli):
    flags = ["--features", "ehs,ochs", "--cluster", "KK", "--cluster", "random"]
    assert cli("table", "pre-flop", "out", *flags).status == 0
    aces = read_rows("out")[-1]
    assert (aces["hole"], aces["board"], aces["multiplicity"]) == ("AdAc", "", 6)
    assert aces["ochs"] == pytest.approx([0.81946, aces["ehs"]], abs=1e-5)


@pytest.mark.parametrize(
    ("street", "options", "words"),
    [
        ("fifth", {}, "street"),
        ("flop", {"names": ["ehs3"]}, "unknown feature"),
        ("flop", {"bins": 0}, "bins"),
        ("flop", {"clusters": ["AsKs"]}, "favours some suits"),
        ("flop", {"part_rows": 0}, "part_rows"),
    ],
)
def test_bad_options(engine, tmp_path, street, options, words):
    with pytest.raises(InvalidInputError, match=words):
        run_table(street, tmp_path / "out", on=engine, **options)
    assert not (tmp_path / "out").exists()

"""``Buckets``, on the stored folders, which later releases must go on reading."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gpu_equity import CardError, InvalidInputError
from gpu_equity_client.buckets import Buckets
from gpu_equity_client.cards import format_cards
from gpu_equity_client.indexing import HandIndexer
from tests.buckets.helpers import PLO8, SHORT, copy_of, deals, renamed


@pytest.fixture(scope="module")
def short():
    return Buckets(SHORT)


def test_the_stored_table_is_as_the_manual_describes_it(short, engine):
    hole, board = deals("shortdeck", 3, 1000)
    table = np.fromfile(SHORT / "flop.buckets.bin", "u1")
    found = short.lookup(hole, board)
    index = HandIndexer([2, 3], deck="short").index(np.hstack([hole, board]))
    assert np.array_equal(found, table[index])
    assert np.array_equal(short.table("flop"), table)

    features = engine.features(hole, board, **short.feature_options("flop"))
    centroids = np.fromfile(SHORT / "flop.centroids.bin", "<f4").reshape(8, 10)
    distances = cdist(features.histogram.cumsum(axis=1), centroids, "cityblock")
    assert distances[np.arange(1000), found] == pytest.approx(distances.min(axis=1), abs=1e-5)
    assert np.array_equal(short.assign(features, "flop"), found)
    assert np.array_equal(short.assign(features.histogram.tolist(), "flop"), found)
    assert np.array_equal(short.centroids("flop"), centroids)
    assert short.lookup(["AsKs", "7c6d"], "QsJsTs").tolist() == [7, 0]


def test_every_form_of_a_hand_gets_the_same_bucket(short):
    hole, board = deals("shortdeck", 3, 40)
    found = short.lookup(hole, board).tolist()
    assert short.lookup(renamed(hole), renamed(board)).tolist() == found
    texts = [list(map(format_cards, each)) for each in (hole, board)]
    assert short.lookup(*texts).tolist() == found
    assert pickle.loads(pickle.dumps(short)).lookup(hole.astype(int), board).tolist() == found
    listed = [[[text[at : at + 2] for at in range(0, len(text), 2)] for text in x] for x in texts]
    padded = [[*each, 255, 255] for each in board.tolist()]
    for forms in (hole, board), texts, listed, (hole.tolist(), padded):
        assert list(map(short.lookup_one, *forms)) == found
        assert np.concatenate(list(map(short.lookup, *forms))).tolist() == found
    assert short.lookup([], []).shape == short.lookup(hole[:0], board[:0]).shape == (0,)


def test_padded_boards_may_be_on_different_streets(short):
    hole, board = deals("shortdeck", 3, 70_000)
    dealt = np.arange(len(hole)) % 3 > 0
    expected = np.where(dealt, short.lookup(hole, board), short.lookup(hole))
    padded = np.full((len(hole), 5), 255, np.uint8)
    padded[dealt, :3] = board[dealt]
    assert np.array_equal(short.lookup(hole, padded), expected)
    assert np.array_equal(short.lookup(hole, padded[:, [0, 3, 1, 4, 2]]), expected)
    padded[69_998, 0] = hole[69_998, 1]
    with pytest.raises(CardError, match=r"duplicate card .. in row 69998"):
        short.lookup(hole, padded)


@pytest.mark.parametrize(
    ("hole", "board", "message"),
    [
        ("AsKs", "As7d8c", "duplicate card As in row 0"),
        ("As2s", "9s7d8c", "2s in row 0 is not in the short deck"),
        ("As??", "9s7d8c", "row 0 needs 5 known cards"),
        ("AsKs", "9s7d", "a board has 0, 3, 4 or 5 cards"),
        ("AsKsQs", "9s7d", r"hole must have shape \[N, 2\]"),
        ("AsKs", "9s7d8c6c", "has buckets for the preflop and flop, not the turn"),
        ([51, 60], [20, 21, 22], "cards are 0 to 51"),
        ([51.0, 50.5], [20, 21, 22], "integers"),
        (["AsKs", "AdKd"], ["9s7d8c"] * 3, "board must have shape"),
    ],
)
def test_a_bad_hand_is_refused(short, hole, board, message):
    for method in short.lookup, short.lookup_one:
        with pytest.raises(InvalidInputError, match=message):
            method(hole, board)


def test_bad_features_are_refused(short, engine):
    other = engine.features("AsKs", "9s7d8c", game="shortdeck", names=["ehs"])
    for features, street, message in [
        (np.eye(10), None, "name the rows' street: preflop or flop"),
        (np.eye(10), "river", "not the river"),
        (np.eye(50), "flop", r"histogram of shape \[N, 10\], not \[50, 50\]"),
        (other, "flop", "not none; pass feature_options"),
        (np.tri(10), "flop", r"histogram\[1\] must be from 0 to 1, and add up to 1"),
        (np.full(10, np.nan), "flop", r"histogram\[0\]"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            short.assign(features, street)


def test_omaha_hands_are_assigned_from_their_features(engine, remote):
    buckets = Buckets(PLO8)
    hole, board = deals("plo8", 5, 60)
    board[::2, 3:], board[:4] = 255, 255
    found = buckets.compute(engine, hole, board)
    assert np.array_equal(found[:4], HandIndexer([4]).index(hole[:4]))
    assert np.array_equal(found[::-1], buckets.compute(remote, hole[::-1], board[::-1]))
    assert np.array_equal(
        found[5::2], buckets.compute(engine, *map(renamed, (hole[5::2], board[5::2])))
    )
    for street, rows in ("flop", slice(4, None, 2)), ("river", slice(5, None, 2)):
        options = buckets.feature_options(street)
        again = buckets.assign(engine.features(hole[rows], board[rows], seed=5, **options), street)
        assert np.mean(again == found[rows]) > 0.7
    assert buckets.compute(engine, ["As2sKs3d", "9c9d9hTc"], "4s5s8sKdQc").tolist() == [4, 0]
    with pytest.raises(InvalidInputError, match="too many classes for a table; use compute"):
        buckets.lookup("As2sKs3d", "4s5s8s")


def edited(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", None, "holds no buckets"),
        ("manifest.json", lambda data: data[:99], "is damaged, or is not the manifest"),
        ("manifest.json", edited(format_version=2), "format version 2.*upgrade"),
        ("manifest.json", edited(complete=False), "is unfinished"),
        ("manifest.json", edited(bins="10"), "its field bins is missing or wrong"),
        ("manifest.json", edited(streets={"flop": 8}), "its field buckets is missing or wrong"),
        ("manifest.json", edited(deck="full"), "do not agree"),
        ("flop.buckets.bin", None, "flop.buckets.bin is missing"),
        ("flop.buckets.bin", lambda data: data[:-1], "186,695 bytes instead of 186,696"),
        ("flop.buckets.bin", lambda data: data[::-1], "does not match its checksum"),
        ("flop.centroids.bin", lambda data: data[::-1], "does not match its checksum"),
        ("preflop.report.json", lambda data: b"", "does not match its checksum"),
    ],
)
def test_a_damaged_unfinished_or_newer_folder_is_refused(tmp_path, name, change, message):
    path = copy_of(SHORT, tmp_path) / name
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(InvalidInputError, match=message):
        Buckets(path.parent)


def test_fields_that_a_later_release_adds_are_ignored(tmp_path):
    path = copy_of(SHORT, tmp_path) / "manifest.json"
    path.write_bytes(edited(later=[1])(path.read_bytes()))
    assert Buckets(path.parent).counts == {"preflop": 6, "flop": 8}


def test_a_lookup_needs_only_numpy():
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["grpc", "google", "gpu_equity", "pyarrow"]))
from gpu_equity_client.buckets import Buckets
print(Buckets({str(SHORT)!r}).lookup(["AsKs", "7c6d"], "QsJsTs"))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[7 0]\n"

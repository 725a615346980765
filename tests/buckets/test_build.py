"""Building folders: from Python and the command line, after a kill, and in other places."""

import json
import shutil
import subprocess
from math import comb
from pathlib import Path

import numpy as np
import pytest

from devtools.polling import wait_until
from gpu_equity import InvalidInputError, LimitError
from gpu_equity.abstraction import build_buckets, street
from gpu_equity.abstraction.spaces import NextBuckets
from gpu_equity.jobs.folder import LockedFolder
from gpu_equity_client.buckets import Buckets
from gpu_equity_client.indexing import HandIndexer
from tests.buckets.helpers import SHORT, copy_of, deals, files_of
from tests.jobs.helpers import COMMAND

OMAHA = {"game": "plo4", "turn": 4, "river": 3, "trials": 32, "samples": 80, "seed": 1}
WHOLE = {"game": "shortdeck", "bins": 10, "seed": 1}
TURN_FLAGS = ["--game", "shortdeck", "--turn", "300", "--bins", "10", "--samples", "20000"]


@pytest.fixture(scope="module", autouse=True)
def quick_omaha():
    """Several parts, of few rows each."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(street, "_OMAHA_PART_RUNOUTS", 256)
        yield


@pytest.fixture(scope="module")
def omaha(engine, tmp_path_factory):
    return Path(build_buckets(tmp_path_factory.mktemp("omaha"), on=engine, **OMAHA).folder)


def test_a_lossless_street_is_in_order_of_strength(cli, engine):
    found = cli("buckets", "run:1", "--game", "shortdeck", "--preflop", 81, "--json").json()
    assert found["streets"]["preflop"]["mean_distance"] == 0
    buckets, hands = Buckets("run:1"), HandIndexer([2], deck="short").unindex(np.arange(81))
    ehs = engine.features(hands, game="shortdeck", names=["ehs"]).ehs
    order = np.argsort(buckets.lookup(hands))
    assert sorted(buckets.table("preflop")) == list(range(81))
    assert (np.diff(ehs[order]) > 0).all()
    report = buckets.report("preflop")
    assert report["deals"] == comb(36, 2)
    assert report["buckets"]["ehs"] == pytest.approx(ehs[order], abs=1e-6)
    assert report["buckets"]["probability"][-1] == pytest.approx(6 / 630)
    again = cli("buckets", "run:1", "--game", "shortdeck", "--preflop", 81)
    assert f"run:1: shortdeck, seed {found['seed']}" in again.out
    assert again.out.splitlines()[-1].split()[:4] == ["preflop", "81", "emd", "0.0000"]


def test_a_server_gives_the_same_files(omaha, remote, tmp_path):
    heard, estimates = [], []
    build_buckets(tmp_path, on=remote, progress=heard.append, estimate=estimates.append, **OMAHA)
    assert files_of(tmp_path) == files_of(omaha)
    fractions = [each.fraction for each in heard]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, pytest.approx(1))
    assert {("turn", "sampling"), ("river", "fitting")} < {each[1:] for each in heard}
    assert [each.rows for each in estimates] == [160]


def test_an_interrupted_build_keeps_its_parts_and_its_sampler(omaha, engine, reference, tmp_path):
    def interrupt(progress):
        if len(list(tmp_path.glob("_work/river/*"))) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build_buckets(tmp_path, on=engine, progress=interrupt, **OMAHA)
    with pytest.raises(InvalidInputError, match="is unfinished"):
        Buckets(tmp_path)
    with pytest.raises(InvalidInputError, match="was begun with the sampler kernels"):
        build_buckets(tmp_path, on=reference, **OMAHA)
    first, second, _ = tmp_path.glob("_work/river/*")
    first.write_bytes(first.read_bytes()[:100])
    second.write_bytes(second.read_bytes()[:200] + bytes(50) + second.read_bytes()[250:])
    left = []
    build_buckets(tmp_path, on=engine, estimate=left.append, **OMAHA | {"seed": None})
    assert left[0].rows == 80 - 3 * 8
    assert files_of(tmp_path) == files_of(omaha)


def test_a_damaged_street_is_repaired(omaha, engine, tmp_path):
    folder = copy_of(omaha, tmp_path)
    (folder / "river.centroids.bin").write_bytes(bytes(96))
    written = (folder / "turn.centroids.bin").stat().st_mtime_ns
    build_buckets(folder, on=engine, **OMAHA)
    assert files_of(folder) == files_of(omaha)
    assert (folder / "turn.centroids.bin").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("new", "give a number of buckets"),
        ("new --flop 0", "flop must be from 1 to 65536"),
        ("new --preflop 170", "has 169 classes"),
        ("new --flop 9 --bins 1", "bins must be at least 2"),
        ("new --flop 9 --samples 8", "samples must be at least 9"),
        ("new --flop 9 --samples 1e9", "samples can be at most"),
        ("new --flop 9 --trials 64", "trials is for Omaha"),
        ("new --flop 9 --cluster AA", "clusters are for the river"),
        ("new --river 9 --cluster AsKs", "favours some suits"),
        ("new --river 9 --cluster AA --cluster §", "cluster 1"),
        ("new --flop 9 --potential-aware", "need both the flop and the turn"),
        ("new --flop 9 --turn 6000 --potential-aware", "at most 5,000"),
        ("new --flop 9 --turn 9 --potential-aware --game plo4", "need a table of the turn"),
        ("s3://name/new --flop 9", "is a URL"),
        ("copy --flop 9", 'holds different buckets: game is "shortdeck" there'),
        ("copy --flop 8 --game shortdeck", "holds different buckets: streets"),
        ("copy --flop 8 --preflop 6 --game shortdeck", "bins is 10 there, and 50 now"),
        ("copy/manifest.json --flop 9", "is a file"),
        (". --flop 9", "is not empty and holds no buckets"),
    ],
)
def test_bad_options_are_refused_and_write_nothing(cli, tmp_path, flags, message):
    copy_of(SHORT, tmp_path)
    ran = cli("buckets", *flags.split())
    assert ran.status
    assert message in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]
    assert files_of("copy") == files_of(SHORT)


def test_a_url_is_refused_as_a_path_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidInputError, match="is a URL"):
        Buckets(Path("s3://name/folder"))


def test_two_runs_cannot_share_a_folder(engine, tmp_path):
    with LockedFolder(tmp_path), pytest.raises(InvalidInputError, match="another run"):
        build_buckets(tmp_path, on=engine, **OMAHA)


def test_the_cost_is_stated_and_a_full_disk_is_refused(cli, engine, monkeypatch, tmp_path):
    cost = cli("buckets", "new", "--river", 200, "--dry-run", "--json").json()
    assert cost["rows"] == 123_156_254 + 200_000
    assert 2 * 123_156_254 < cost["bytes"] < 2.2 * 123_156_254
    assert cost["seconds"] > 0
    usage = shutil.disk_usage(tmp_path)._replace(free=10**8)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(LimitError, match="has 100 MB free"):
        build_buckets("new", river=200, on=engine)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def whole(engine, tmp_path_factory):
    """Every street of the short deck, with a potential-aware flop and two bytes per turn."""
    folder = tmp_path_factory.mktemp("whole")
    streets = {"flop": 12, "turn": 300, "river": 12, "samples": 20_000}
    build_buckets(folder, on=engine, potential_aware=True, **streets, **WHOLE)
    return Buckets(folder)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "size"), [("flop", 3), ("turn", 4), ("river", 5)])
def test_tables_and_reports_agree_with_features(whole, engine, name, size):
    hole, board = deals("shortdeck", size, 8000)
    found, report = whole.lookup(hole, board), whole.report(name)
    assert report["deals"] == comb(36, 2) * comb(34, size)
    means, deviations = (np.array(report["buckets"][x]) for x in ("ehs", "ehs_deviation"))
    assert (np.diff(means) >= 0).all()
    ehs = engine.features(hole, board, game="shortdeck", names=["ehs"]).ehs
    assert np.mean((ehs - means[found]) ** 2) == pytest.approx(
        np.mean(deviations[found] ** 2), 0.15
    )
    assert 1 - np.var(ehs - means[found]) / np.var(ehs) == pytest.approx(
        report["ehs_explained"], 0.01
    )
    shares = np.bincount(found, minlength=len(means)) / len(found)
    assert shares == pytest.approx(report["buckets"]["probability"], abs=0.015)
    assert report["mean_distance"] < 0.9 * report["ehs_slices_distance"]
    if name != "flop":
        features = engine.features(hole, board, **whole.feature_options(name))
        assert np.array_equal(whole.assign(features, name), found)


@pytest.mark.slow
def test_a_potential_aware_flop_follows_from_its_turns(whole, reference):
    hole, board = deals("shortdeck", 3, 8)
    turns = [
        sorted(whole.lookup_one(two, [*three, x]) for x in range(16, 52) if x not in two + three)
        for two, three in zip(hole.tolist(), board.tolist(), strict=True)
    ]
    space = NextBuckets(whole.centroids("turn"), 31)
    found = space.nearest(reference, np.array(turns), whole.centroids("flop"))
    assert np.array_equal(found.labels, whole.lookup(hole, board))
    with pytest.raises(InvalidInputError, match="do not follow from features"):
        whole.assign(np.eye(10), "flop")


@pytest.mark.slow
def test_a_killed_and_resumed_build_equals_an_unbroken_one(whole, cli, tmp_path):
    flags = ["buckets", tmp_path / "killed", *TURN_FLAGS]
    with subprocess.Popen([*COMMAND, *flags, "--seed", "1"]) as build:
        try:
            wait_until(lambda: len(list(tmp_path.glob("killed/_work/turn/assigning-*"))) >= 2)
        finally:
            build.kill()
    assert not json.loads((tmp_path / "killed/manifest.json").read_text())["complete"]
    assert 0 < cli(*flags, "--dry-run", "--json").json()["rows"] <= 1_340_856 - 2 * 131_072
    assert cli(*flags, "--threads", 3).status == 0
    resumed = files_of(tmp_path / "killed")
    del resumed["manifest.json"]
    assert resumed == files_of(whole.folder, "turn.*")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param("turn", marks=pytest.mark.slow),
        pytest.param("flop", marks=pytest.mark.exhaustive),
    ],
)
def test_a_cluster_gives_the_same_files(whole, omaha, cli, tmp_path, name):
    from gpu_equity.jobs import Cluster
    from tests.jobs.test_cluster import running_dask

    folder = copy_of(whole.folder, tmp_path)
    (folder / f"{name}.buckets.bin").unlink()
    flags = [*TURN_FLAGS, "--flop", 12, "--river", 12, "--potential-aware"]
    with running_dask("first", "second") as dask:
        with Cluster(dask.client) as cluster:
            build_buckets(tmp_path / "omaha", on=cluster, **OMAHA)
        before = sum(dask.launches())
        assert cli("buckets", folder, *flags, "--scheduler", dask.address).status == 0
        assert sum(dask.launches()) > before
    assert files_of(tmp_path / "omaha") == files_of(omaha)
    assert files_of(folder) == files_of(whole.folder)

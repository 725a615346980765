"""A real Dask scheduler and two worker processes, on loopback, give the bits of one process."""

import json
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

import distributed
import pytest

from gpu_equity import BackendError, Engine, InvalidInputError, UnavailableError
from gpu_equity.backends.dask import connection
from gpu_equity.backends.dask.worker import EngineSpec
from gpu_equity.jobs import Cluster, cluster, cluster_engine, run_batch, run_table
from tests.jobs.helpers import COMMAND, files_of, write_situations

pytestmark = pytest.mark.slow

SIX = ["AA**{ds}", "30%", "15%", "random", "random", "random"]


class Dask:
    def __init__(self, client):
        self.client, self.address, self.workers = client, client.scheduler.address, {}

    def start(self, name):
        flags = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        flags += ["--dashboard-address", "127.0.0.1:0", "--name", name]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address, *flags]
        self.workers[name] = subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def kill(self, name):
        process = self.workers.pop(name)
        process.kill()
        process.wait()

    def launches(self):
        """By worker."""

        def count():
            from gpu_equity.backends.dask import worker

            return sum(engine.stats().launches for engine in worker._engines.values())

        return list(self.client.run(count).values())


@contextmanager
def running_dask(*names):
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, silence_logs=100, **options) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        dask = Dask(client)
        try:
            for name in names:
                dask.start(name)
            if names:
                client.wait_for_workers(len(names), timeout=120)
            yield dask
        finally:
            for name in list(dask.workers):
                dask.kill(name)


@pytest.fixture(scope="module")
def dask():
    with running_dask("a", "b") as running:
        yield running


@pytest.fixture
def doomed():
    with running_dask("a", "b") as running:
        yield running


def test_a_batch(dask, engine, tmp_path):
    source = write_situations(tmp_path / "in.csv", 60)
    run_batch(source, tmp_path / "here", on=engine, game="plo4", seed=1, part_rows=4)
    flags = ["--game", "plo4", "--seed", "1", "--part-rows", "4", "--scheduler", dask.address]
    subprocess.run([*COMMAND, "batch", source, tmp_path / "there", *flags], check=True)
    assert files_of(tmp_path / "there") == files_of(tmp_path / "here")


def test_a_table(dask, engine, tmp_path):
    options = {"game": "plo4", "names": ["ehs"], "trials": 32, "seed": 1, "part_rows": 2000}
    run_table("preflop", tmp_path / "here", on=engine, **options)
    with Cluster(dask.client) as on:
        run_table("preflop", tmp_path / "there", on=on, **options)
    assert files_of(tmp_path / "there") == files_of(tmp_path / "here")


@pytest.mark.parametrize(
    ("ranges", "options"),
    [
        (SIX, {"game": "plo4", "trials": 3 * 10**7}),
        (["15%"] * 3, {"target_stderr": 2e-4}),
        (["AA", "30%"], {"game": "plo4", "board": "Ks7h2d3c", "method": "exact"}),
    ],
)
def test_one_simulation(dask, engine, ranges, options):
    before = dask.launches()
    with cluster_engine(dask.address) as spread:
        found = spread.equity(ranges, seed=1, **options)
    assert replace(found, backend="cpu") == engine.equity(ranges, seed=1, **options)
    busy = sum(now > then for now, then in zip(dask.launches(), before, strict=True))
    assert busy >= (2 if "trials" in options else 1)


@pytest.mark.parametrize("selector", ["histogram(handType(a, river))", "avg(equity(a, turn))"])
def test_a_query(dask, engine, selector):
    text = f"select {selector} from game='omahahi', a='AA', b='20%' where pairedBoard(flop)"
    before = sum(dask.launches())
    with cluster_engine(Cluster(dask.address, backend="cpu", threads=1)) as spread:
        found = spread.query(text, trials=300_000, seed=1)
    assert found.columns == engine.query(text, trials=300_000, seed=1).columns
    assert sum(dask.launches()) > before


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_flop_equities(dask, engine, method):
    ask = {"board": "7h", "method": method, "seed": 1}
    before, here = sum(dask.launches()), engine.flop_equities(["AK:0.5,QQ", "15%"], **ask)
    with cluster_engine(Cluster(dask.address, backend="cpu", threads=1)) as spread:
        there = spread.flop_equities(["AK:0.5,QQ", "15%"], **ask)
    assert there.to_frame().equals(here.to_frame())
    assert sum(dask.launches()) > before


def test_one_simulation_from_the_command_line(dask, engine):
    flags = ["--game", "plo4", "--trials", "1M", "--seed", "1", "--scheduler", dask.address]
    printed = subprocess.check_output([*COMMAND, "equity", *SIX, *flags, "--json"])
    expected = engine.equity(SIX, game="plo4", trials=10**6, seed=1)
    assert json.loads(printed) == asdict(expected) | {"backend": "dask"}


def test_a_worker_with_another_release_is_refused(dask, monkeypatch):
    monkeypatch.setattr(cluster, "EngineSpec", partial(EngineSpec, release=("0.0.1", 1)))
    with Cluster(dask.client) as on, pytest.raises(BackendError, match="one release everywhere"):
        on.call(Engine.info)


def test_a_batch_outlives_a_worker(doomed, engine, tmp_path):
    source = write_situations(tmp_path / "in.csv", 120)
    options = {"game": "plo4", "method": "sample", "trials": 10**5, "seed": 1, "part_rows": 4}

    def kill_one(progress):
        if 0.2 < progress.fraction < 0.8 and "a" in doomed.workers:
            doomed.kill("a")

    with Cluster(doomed.address) as on:
        run_batch(source, tmp_path / "there", on=on, progress=kill_one, **options)
    run_batch(source, tmp_path / "here", on=engine, **options)
    assert list(doomed.workers) == ["b"]
    assert files_of(tmp_path / "there") == files_of(tmp_path / "here")


def test_a_simulation_outlives_a_worker_and_takes_on_a_new_one(doomed, engine):
    options = {"game": "plo4", "trials": 6 * 10**7, "seed": 1}

    def replace_one(progress):
        if 0 < progress.fraction < 0.8 and "a" in doomed.workers:
            doomed.kill("a")
            doomed.start("c")

    with cluster_engine(doomed.address) as spread:
        found = spread.equity(SIX, progress=replace_one, **options)
    assert list(doomed.workers) == ["b", "c"]
    assert replace(found, backend="cpu") == engine.equity(SIX, **options)


def test_a_cluster_with_no_worker_is_an_error():
    refused = pytest.raises(UnavailableError, match="no worker")
    with running_dask() as empty, Cluster(empty.client, patience=0.2) as on, refused:
        on.info()


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="no Dask scheduler"):
            Cluster(f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    with pytest.raises(InvalidInputError, match="empty"):
        Cluster("")

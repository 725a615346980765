"""A real Dask scheduler and two worker processes, on loopback, give the bits of one process."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

import dask.config as dask_config
import distributed
import pytest

from devtools.polling import wait_until
from gpu_equity import BackendError, Engine, InvalidInputError, LimitError, UnavailableError
from gpu_equity.abstraction import build_buckets
from gpu_equity.backends.dask import connection
from gpu_equity.backends.dask.worker import EngineSpec
from gpu_equity.control import Control
from gpu_equity.jobs import Cluster, cluster, cluster_engine, run_batch, run_table
from tests.jobs.helpers import COMMAND, files_of, write_situations

pytestmark = pytest.mark.slow

SIX = ["AA**{ds}", "30%", "15%", "random", "random", "random"]


class Dask:
    def __init__(self, cluster, client):
        self.cluster = cluster
        self.client, self.address, self.workers = client, client.scheduler.address, {}

    def start(self, name, memory="1GB"):
        flags = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        flags += ["--dashboard-address", "127.0.0.1:0", "--name", name, "--memory-limit", memory]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address, *flags]
        self.workers[name] = subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def kill(self, name):
        process = self.workers.pop(name)
        process.kill()
        process.wait()

    def pause(self, name, paused=True):
        """Make Dask's own monitor find the worker short of memory, or no longer."""

        def set_threshold(dask_worker):
            if dask_worker.name == name:
                dask_worker.memory_manager.memory_pause_fraction = 0.001 if paused else 0.8

        def status():
            workers = self.client.scheduler_info()["workers"].values()
            return next(each["status"] for each in workers if each["name"] == name)

        self.client.run(set_threshold)
        wait_until(lambda: status() == ("paused" if paused else "running"))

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
        dask_config.set({"distributed.scheduler.work-stealing": False}),  # it only sometimes helps
        distributed.LocalCluster(n_workers=0, silence_logs=100, **options) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        dask = Dask(scheduler, client)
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


@pytest.mark.parametrize("kind", ["client", "cluster"])
def test_dasks_own_objects_are_taken_and_left_open(dask, engine, tmp_path, kind):
    source = tmp_path / "in.csv"
    source.write_text("id,p1,p2,stakes\n7,AA,KK,1;2\n")
    jobs = {
        "batch": partial(run_batch, source, keep="id"),
        "table": partial(run_table, "preflop", names=["strength"]),
        "buckets": partial(build_buckets, preflop=3, game="plo4", samples=200, trials=16),
    }
    for name, job in jobs.items():
        job(tmp_path / name, on=engine, seed=1)
        job(tmp_path / "there" / name, on=getattr(dask, kind), seed=1)
        assert files_of(tmp_path / "there" / name) == files_of(tmp_path / name)
    with cluster_engine(getattr(dask, kind)) as spread:
        assert spread.equity(["AA", "KK"]).players == engine.equity(["AA", "KK"]).players
    assert len(dask.client.nthreads()) == 2


def test_an_engine_and_its_caches_fit_the_worker(dask):
    def crowd(engine):
        from distributed import get_worker

        from gpu_equity.backends.dask.worker import received_arrays

        for key in range(8):
            received_arrays(engine).put(key, bytes(50 << 20), 50 << 20)
        manager = get_worker().memory_manager
        manager.memory_limit = get_worker().monitor.get_process_memory() * 1.4  # not yet paused
        return engine.limits.host_memory, engine.memory.used, received_arrays(engine).own_bytes

    def restore(dask_worker):
        from gpu_equity.backends.dask import worker

        dask_worker.memory_manager.memory_limit = 10**9
        return sum(cache.own_bytes for cache in worker._received.values())

    address = next(iter(dask.client.nthreads()))
    with Cluster(dask.client) as on:
        budget, used, cached = on.call(crowd, address)
        assert dask.client.run(restore)[address] == 0
    assert 0 < cached <= used < budget < 0.4e9


def test_a_row_that_a_worker_has_no_room_for_stops_the_job(dask, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("p1,p2,game\n99%,98%,plo6\n")
    with pytest.raises(LimitError, match="--memory-limit"):
        run_batch(source, tmp_path / "out", on=dask.client)


def test_paused_workers_are_an_error_until_one_runs_again(dask, tmp_path):
    try:
        dask.pause("a"), dask.pause("b")
        with Cluster(dask.client, patience=0.2) as on:
            with pytest.raises(UnavailableError, match="paused 2 for lack of memory"):
                build_buckets(tmp_path, preflop=2, on=on)
            dask.pause("a", False)
            wait_until(on.workers)
            assert (on.workers(), on.info().backend) == (1, "cpu")
    finally:
        dask.pause("a", False), dask.pause("b", False)


def test_tasks_leave_a_worker_that_is_paused(dask):
    def task(engine):
        from distributed import get_worker

        if get_worker().name == "a":
            get_worker().memory_manager.memory_pause_fraction = 0.001
        time.sleep(0.5)
        return get_worker().name

    try:
        with Cluster(dask.client) as on, Control(30):
            found = dict(on.map((number, task) for number in range(4)))
    finally:
        dask.pause("a", False)
    assert sorted(found.values()) == ["a", "b", "b", "b"]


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

"""How the cuda back end shares launches, keeps memory and meets faults, over the fake driver."""

import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from unittest import mock

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from devtools import fake_driver
from devtools.gpu_cases import fingerprint
from devtools.polling import wait_until
from devtools.server import running_server
from gpu_equity import DeadlineError, Engine, Limits
from gpu_equity.backends.cuda.compiler import Compiler
from gpu_equity.backends.cuda.device import STREAMS
from gpu_equity.games import GAMES
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.source import kernels
from gpu_equity.kernels.specs.hand_levels import CountWins
from gpu_equity.server import Server, Settings
from gpu_equity_client import Client
from gpu_equity_client.errors import BackendError, DeviceLostError, EquityError, LimitError

TABLES = 2_007_808  # the bytes of one game's tables


def sample(engine, ranges=("AsKs", "random"), **options):
    return engine.equity(list(ranges), **{"method": "sample", "trials": 500, "seed": 1, **options})


def assert_equals_cpu(result, *ranges, **options):
    with Engine("cpu") as engine:
        assert fingerprint(result) == fingerprint(sample(engine, *ranges, **options))


def test_small_concurrent_requests_share_a_launch(driver):
    driver.controls.multiprocessors = 132
    # They differ in their tables, seats, shared memory and output.
    requests = [
        {"ranges": ["AsKs"] + ["random"] * (1 + i % 5), "game": ("holdem", "shortdeck")[i % 2]}
        for i in range(12)
    ]
    with Engine("cuda") as engine, ThreadPoolExecutor(len(requests)) as pool:
        for request in requests[:2]:
            sample(engine, **request)  # uploads the tables
        before, calls = driver.launches("Sample_2"), []
        driver.controls.paused = True
        try:
            for request in requests[:STREAMS]:
                calls.append(pool.submit(sample, engine, **request))
                wait_until(lambda: driver.controls.waiting == len(calls))  # both are in flight
            calls += [pool.submit(sample, engine, **request) for request in requests[STREAMS:]]
            wait_until(lambda: engine.stats().queued == len(requests) - STREAMS)
        finally:
            driver.controls.paused = False
        for call, request in zip(calls, requests, strict=True):
            assert_equals_cpu(call.result(), **request)
    assert driver.launches("Sample_2") - before == STREAMS + 1


def test_tables_and_ranges_stay_resident(driver):
    ranges = ["AA", "KK"]
    with Engine("cuda") as engine:
        driver.controls.uploaded = 0
        combos = sum(seat.combos for seat in sample(engine, ranges, game="plo4").players)
        assert driver.controls.uploaded > TABLES + 8 * combos
        driver.controls.uploaded = 0
        sample(engine, ranges, game="plo4", seed=2)
        assert 0 < driver.controls.uploaded < 4096 < combos


def test_a_resident_array_goes_with_the_hosts_and_is_never_mistaken_for_another(driver):
    used = []
    with Engine("cuda") as engine:
        for stronger in (0, 1) * 4:
            levels = np.ones(100_000, np.uint32)
            levels[stronger] = 2
            launch = CountWins(32, 1, resident(levels)).launch(GAMES["holdem"], 1)
            assert next(engine.run([launch]))[0, stronger, 1 - stronger] == 1
            used.append(max(engine.stats().device_memory.values()))
            del launch, levels
    assert TABLES < used[-1] <= used[0] + 2 * 400_384, used


@pytest.mark.parametrize("tight", ["card", "limit"])
def test_out_of_memory_evicts_and_retries(driver, tight):
    room = TABLES * 3 // 2
    if tight == "card":
        driver.controls.capacity = driver.memory_used() + room
    with Engine("cuda", limits=Limits(device_memory=room) if tight == "limit" else None) as engine:
        for game in ("shortdeck", "holdem", "shortdeck"):
            driver.controls.uploaded = 0
            assert_equals_cpu(sample(engine, game=game), game=game)
            assert driver.controls.uploaded > TABLES
            assert max(engine.stats().device_memory.values()) <= room
    assert bool(driver.controls.refused) == (tight == "card")


def test_a_card_with_little_room_runs_fewer_teams(driver):
    request = {"ranges": ["22+,A2+", "random"], "board": "Ah7h6h8d", "method": "exact"}
    with Engine("cuda") as engine:
        driver.controls.capacity = driver.memory_used() + TABLES + 400_000
        assert_equals_cpu(sample(engine, **request), **request)
    assert driver.controls.refused


def test_what_cannot_fit_is_refused_by_name_and_the_engine_goes_on(driver):
    with Engine("cuda") as engine:
        capacity, driver.controls.capacity = driver.controls.capacity, 100_000
        with pytest.raises(LimitError, match="device_memory") as refusal:
            sample(engine)
        assert refusal.value.limit == "device_memory"
        driver.controls.capacity = capacity
        assert_equals_cpu(sample(engine))
        assert engine.lost is None


@pytest.mark.parametrize("status", [214, 700, 719])
def test_a_poisoned_context_is_lost_for_good(driver, status):
    with Engine("cuda") as engine:
        driver.controls.poison = status
        with pytest.raises(DeviceLostError, match="cuda:0"):
            sample(engine)
        assert isinstance(engine.lost, DeviceLostError)
        driver.reset()
        with pytest.raises(DeviceLostError):
            sample(engine)


# A server compiles every kernel before it listens. One is enough here.
POISONED_SERVER = """
import runpy
from gpu_equity.backends.cuda import compiler
from devtools import fake_driver

compiler.kernels = lambda: [("Sample", 2)]
controls = fake_driver.install().controls
controls.poison, controls.poison_after = 700, 2  # the back end's own check and one call succeed
runpy.run_module("gpu_equity.server", run_name="__main__")
"""


def test_a_server_whose_context_is_poisoned_reports_it_and_exits():
    command = [sys.executable, "-c", POISONED_SERVER]
    with (
        running_server("--backend", "cuda", command=command) as server,
        Client(server.address, retries=0) as client,
        grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        health = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest(), 60)
        assert next(health).status == health_pb2.HealthCheckResponse.SERVING
        result = sample(client)
        assert result.backend == "cuda"
        assert_equals_cpu(result)

        with pytest.raises(EquityError, match="cuda:0"):
            sample(client)
        assert next(health).status == health_pb2.HealthCheckResponse.NOT_SERVING
        assert server.process.wait(60) == 1
        assert "IllegalAddress" in server.wait_for("device lost")["cause"]


def no_device(driver):
    driver.controls.devices = 0
    return nullcontext(), "no GPU is visible"


def launches_fail(driver):
    driver.controls.poison = 719
    return nullcontext(), "LaunchFailure"


def no_cupy(driver):
    return mock.patch.dict(sys.modules, cupy=None), "install the extra"


def source_is_refused(driver):
    options = ("-DLANES=+",)
    return mock.patch("gpu_equity.backends.cuda.compiler.NVRTC_OPTIONS", options), "did not compile"


@pytest.mark.parametrize("fault", [no_device, launches_fail, no_cupy, source_is_refused])
def test_cuda_fails_loudly_and_auto_falls_back_with_a_warning(driver, fault):
    broken, cause = fault(driver)
    with broken:
        with pytest.raises(BackendError, match=cause):
            Engine("cuda")
        with Engine("auto") as engine:
            result = sample(engine)
    assert result.backend == "cpu"
    assert [warning.code for warning in result.warnings] == ["backend_fallback"]
    assert cause in result.warnings[0].message


def test_auto_takes_a_gpu_that_works(driver):
    with Engine("auto") as engine:
        result = sample(engine)
        assert (result.backend, result.warnings) == ("cuda", [])
        assert engine.info().devices == [f"cuda:0 ({fake_driver.NAME})"]


def test_only_the_chosen_gpu_is_touched(driver):
    import cupy

    driver.controls.devices = 3
    before = driver.memory_used(0)
    with Engine("cuda", devices=[2]) as engine:
        assert_equals_cpu(sample(engine))
        assert driver.controls.contexts == 1 << 2
        assert driver.memory_used(0) == before
        assert cupy.cuda.runtime.getDevice() == 0
    with pytest.raises(BackendError, match="there is no GPU 3"):
        Engine("cuda", devices=[3])


@pytest.mark.parametrize("number", [0, 1, np.int64(0)])
def test_one_number_chooses_one_gpu(driver, number):
    driver.controls.devices = 2
    with Engine("cuda", devices=number) as engine:
        assert engine.info().devices == [f"cuda:{number} ({fake_driver.NAME})"]


@pytest.mark.parametrize("how", ["close", "drop"])
def test_ending_the_engine_frees_the_device_and_the_pinned_memory(driver, how):
    driver.controls.devices = 2
    before = driver.memory_used(1), driver.controls.pinned
    engine = Engine("cuda", devices=1)
    sample(engine, ["22+,A2+", "random"], board="Ah7h6h8dKc", method="exact")
    assert driver.memory_used(1) > before[0] and driver.controls.pinned > before[1]
    if how == "close":
        engine.close()
    else:
        del engine
        gc.collect()
    assert (driver.memory_used(1), driver.controls.pinned) == before


def test_a_server_compiles_every_kernel_in_parallel_before_it_listens(driver):
    together, compiled = threading.Barrier(2), []

    def compile_kernel(self, *entry):
        compiled.append(entry)
        if len(compiled) <= 2:
            together.wait(30)

    def announce(*_):
        assert sorted([*compiled, ("Evaluate", 2)]) == kernels()

    settings = Settings(listen="127.0.0.1:0", metrics_listen="off", drain_seconds=0)
    with (
        Engine("cuda") as engine,
        mock.patch.object(Compiler, "_compile", compile_kernel),
        mock.patch("grpc._server._Server.start", side_effect=announce) as start,
        Server(engine, settings),
    ):
        assert start.called


def test_a_compilation_delays_no_other_call_and_keeps_a_deadline(driver):
    finish = threading.Event()
    with Engine("cuda") as engine:
        expected = sample(engine)
        with mock.patch.object(Compiler, "_compile", lambda *_: finish.wait(60)):
            try:
                for _ in range(STREAMS):  # enough to stall every owner thread, if they compiled
                    with pytest.raises(DeadlineError):
                        engine.evaluate("AsKsQsJs", "Ts9s8s", game="plo4", timeout=0.05)
                assert sample(engine, timeout=30) == expected
            finally:
                finish.set()

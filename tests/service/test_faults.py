"""Cancellation, overload, and servers that stop or die."""

import asyncio
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

from devtools.polling import wait_until
from devtools.server import SERVE, environment, running_server
from gpu_equity_client import (
    AsyncClient,
    CancelledError,
    Client,
    DeadlineError,
    DeviceLostError,
    LimitError,
    UnavailableError,
)
from gpu_equity_client.v1 import rows_pb2
from gpu_equity_client.v1.service_pb2_grpc import EquityServiceStub
from gpu_equity_client.wire.arrays import pack, view
from tests.service.helpers import (
    ENDLESS,
    SMALL,
    SMALL_EQUITY,
    active_calls,
    assert_same,
    deal,
    equity_request,
    health,
)

WATCHED = ("--backend", "cpu", "--threads", 1, "--metrics-listen", "127.0.0.1:0")


def assert_answers(client):
    assert client.equity(**SMALL).players[0].equity == pytest.approx(SMALL_EQUITY)


def assert_idle(server):
    wait_until(lambda: active_calls(server) == 0)
    wait_until(lambda: server.metrics()["gpu_equity_queued_launches"] == 0)
    launches = server.metrics()["gpu_equity_launches_total"]
    time.sleep(0.2)
    assert server.metrics()["gpu_equity_launches_total"] == launches


def start_endless(channel, count=1):
    stub = EquityServiceStub(channel)
    return [stub.Equity.future(equity_request(**ENDLESS), timeout=120) for _ in range(count)]


def test_a_deadline_stops_the_work(server, remote):
    with pytest.raises(DeadlineError):
        remote.equity(**ENDLESS, timeout=0.2)
    with (
        Client(server.address, timeout=0.2) as hasty,
        pytest.raises(DeadlineError, match="default"),
    ):
        hasty.equity(**ENDLESS, progress=lambda report: None)
    assert_idle(server)


def test_a_calls_own_timeout_replaces_the_default(server):
    with Client(server.address, timeout=1e-6) as client:
        assert client.equity(**SMALL, timeout=float("inf")).exact


def test_an_exception_in_progress_cancels_the_call(server, remote):
    def interrupt(report):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        remote.equity(**ENDLESS, progress=interrupt)
    assert_idle(server)


def test_closing_a_client_cancels_its_calls(server):
    with ThreadPoolExecutor() as pool, Client(server.address) as client:
        running = pool.submit(client.equity, **ENDLESS)
        wait_until(lambda: active_calls(server) == 1)
    assert isinstance(running.exception(), CancelledError)
    assert_idle(server)


def test_cancelling_a_task_cancels_its_work(server):
    async def main():
        async with AsyncClient(server.address, part_rows=1) as client:
            unknown = np.full((9, 2, 2), 255, np.uint8)
            calls = (
                client.equity(**ENDLESS),
                client.equity(**ENDLESS, progress=lambda report: None),
                client.equity_batch(unknown, method="sample", trials=10**11),
            )
            tasks = [asyncio.create_task(call) for call in calls]
            await asyncio.to_thread(wait_until, lambda: active_calls(server) == 5)
            assert (await client.equity(**SMALL)).exact
            with pytest.raises(DeadlineError):
                await client.equity(**ENDLESS, timeout=0.1)
            for task in tasks:
                task.cancel()
            await asyncio.to_thread(assert_idle, server)

    asyncio.run(main())


def test_many_long_calls_starve_neither_short_ones_nor_health(server, remote):
    with grpc.insecure_channel(server.address) as channel:
        long = start_endless(channel, 80)
        wait_until(lambda: active_calls(server) == 80)
        assert remote.equity(["AK", "QQ"], method="sample", trials=20_000, timeout=30).trials
        assert health(server.address) == "SERVING"
        assert not any(call.done() for call in long)
    assert_idle(server)


@pytest.fixture(scope="module")
def small_server():
    limits = ("--max-queue", 4, "--max-long-calls", 3, "--max-message-bytes", "64KiB")
    limits += ("--max-rows", 1000, "--max-exact-work", 1, "--host-memory", "8MiB")
    with running_server(*WATCHED, *limits) as running:
        yield running


def test_overload_is_refused_and_then_recovers(small_server):
    silence = threading.Event()
    with (
        grpc.insecure_channel(small_server.address) as channel,
        Client(small_server.address, retries=0) as impatient,
        Client(small_server.address, retries=20) as patient,
        ThreadPoolExecutor() as pool,
    ):
        # Calls that never send their request hold places too, and are not shed at once.
        stub = EquityServiceStub(channel)
        held = [stub.StreamEquityBatch(iter(silence.wait, True)) for _ in range(4)]
        try:
            wait_until(lambda: active_calls(small_server) == 4)
            with pytest.raises(LimitError, match="max_queue is 4") as raised:
                impatient.equity(**SMALL)
            assert raised.value.limit == "max_queue"
            assert health(small_server.address) == "SERVING"
            waiting = pool.submit(assert_answers, patient)
            refusals = 'gpu_equity_refusals_total{limit="max_queue"}'
            wait_until(lambda: small_server.metrics()[refusals] >= 2)
        finally:
            silence.set()
        waiting.result()
        assert [list(stream) for stream in held[:3]] == [[]] * 3
        assert_answers(impatient)


def test_long_calls_cannot_take_every_place(small_server):
    with (
        grpc.insecure_channel(small_server.address) as channel,
        Client(small_server.address, retries=0) as client,
    ):
        wait_until(lambda: active_calls(small_server) == 0)
        long = start_endless(channel, 3)
        wait_until(lambda: active_calls(small_server) == 3)
        with pytest.raises(LimitError) as raised:
            client.equity(**ENDLESS)
        assert raised.value.limit == "max_long_calls"
        assert_answers(client)
        assert not any(call.done() for call in long)


@pytest.mark.parametrize(
    ("limit", "ask"),
    [
        ("max_message_bytes", lambda client: client.expand("AA," * 30_000)),
        ("max_message_bytes", lambda client: client.equity(["AA," * 30_000, "KK"])),
        ("max_message_bytes", lambda client: client.equity_batch([["AA," * 30_000, "KK"]])),
        ("max_rows", lambda client: client.evaluate(deal(1001, 2))),
        ("max_trials", lambda client: client.equity(**ENDLESS | {"trials": 10**13})),
        ("max_exact_work", lambda client: client.equity(["random"] * 4, method="exact")),
        ("host_memory", lambda client: client.expand("random", game="plo6")),
    ],
)
def test_a_refusal_names_its_limit(small_server, limit, ask):
    with Client(small_server.address) as client:
        with pytest.raises(LimitError, match=limit) as raised:
            ask(client)
        assert raised.value.limit == limit
        assert limit in client.info().limits
        assert_answers(client)


def test_killing_one_of_two_servers_loses_no_call(server, engine):
    question = {"ranges": ["AK", "QQ", "random"], "method": "sample", "trials": 2000}
    batch = {"hands": np.full((60, 2, 2), 255), "method": "sample", "trials": 2000, "seed": 1}
    with (
        running_server(*WATCHED) as doomed,
        ThreadPoolExecutor(12) as pool,
        Client([doomed.address, server.address], part_rows=10, retries=0) as client,
    ):
        for _ in range(4):
            assert_answers(client)
        assert doomed.metrics()['gpu_equity_calls_total{code="OK",method="Equity"}'] == 2
        doomed.process.send_signal(signal.SIGSTOP)  # so that it dies with calls in flight
        try:
            plain = [pool.submit(client.equity, **question) for _ in range(5)]
            streamed = [pool.submit(client.equity, **question, progress=id) for _ in range(5)]
            parts = pool.submit(client.equity_batch, **batch)
            texts = pool.submit(client.equity_batch, **batch | {"hands": [["AK", "random"]] * 60})
            wait_until(lambda: sum(call.done() for call in plain + streamed) >= 2)
            assert not all(call.done() for call in (*plain, *streamed, parts))
        finally:
            doomed.process.kill()
        answers = [call.result() for call in plain + streamed]
        for answer in [*answers, client.equity(**question), client.equity(**question)]:
            assert_same(answer, engine.equity(**question, seed=answer.seed))
        assert_same(parts.result(), engine.equity_batch(**batch))
        assert_same(
            texts.result(), engine.equity_batch(**batch | {"hands": [["AK", "random"]] * 60})
        )


def test_retries_outlast_a_restart():
    with running_server("--backend", "cpu") as first:
        client = Client(first.address, retries=30)
        assert_answers(client)
    with Client(first.address, retries=1) as impatient, pytest.raises(UnavailableError) as raised:
        impatient.info()
    assert first.address in str(raised.value)
    with ThreadPoolExecutor() as pool, client:
        waiting = pool.submit(assert_answers, client)
        with running_server("--backend", "cpu", "--listen", first.address):
            waiting.result()


def test_sigterm_lets_running_calls_finish():
    resume = threading.Event()

    def slow_requests():
        resume.wait()
        batch = {"hands": pack(np.array([[[51, 50], [47, 46]]])), "boards": {"text": "2c3d7h8s9c"}}
        yield rows_pb2.StreamEquityBatchRequest(request=batch)

    flags = (*WATCHED, "--health-listen", "127.0.0.1:0", "--drain-seconds", 60)
    with running_server(*flags) as server, grpc.insecure_channel(server.address) as channel:
        running = EquityServiceStub(channel).StreamEquityBatch(slow_requests())
        try:
            wait_until(lambda: active_calls(server) == 1)
            server.process.send_signal(signal.SIGTERM)
            assert server.wait_for("draining")["calls"] == 1
            assert health(server.health_address) == "NOT_SERVING"
            with Client(server.address, retries=3) as late, pytest.raises(UnavailableError):
                late.info()
            time.sleep(1)  # past the closing of the port
            assert server.process.poll() is None
        finally:
            resume.set()
        (answer,) = running
        assert view(answer.result.equity, "equity").tolist() == [[1, 0]]
        assert server.process.wait(30) == 0


def test_a_drain_ends_the_calls_that_outlast_it():
    with (
        running_server(*WATCHED, "--drain-seconds", 0.2) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        (running,) = start_endless(channel)
        wait_until(lambda: active_calls(server) == 1)
        server.process.send_signal(signal.SIGTERM)
        assert running.code() is grpc.StatusCode.UNAVAILABLE
        assert server.process.wait(30) == 0


LOSING_ITS_DEVICE = """
import runpy
from gpu_equity.backends import cpu
from gpu_equity_client import DeviceLostError

def run(self, launches):
    raise DeviceLostError("an illegal memory access was encountered")

cpu.CpuDevice.run = run
runpy.run_module("gpu_equity.server", run_name="__main__")
"""


def test_a_lost_device_means_not_serving_and_then_exit(server):
    with running_server(*WATCHED, command=[sys.executable, "-c", LOSING_ITS_DEVICE]) as broken:
        assert health(broken.address) == "SERVING"
        with Client(broken.address, retries=0) as client, pytest.raises(DeviceLostError):
            client.equity(**ENDLESS)
        assert "illegal memory access" in broken.wait_for("device lost")["cause"]
        assert health(broken.address, "gpu_equity.v1.EquityService") == "NOT_SERVING"
        with Client([broken.address, server.address], retries=0) as client:
            assert_answers(client)
            assert_answers(client)
        assert broken.process.wait(30) == 1


def test_a_port_in_use_is_an_error(server):
    command = [*SERVE, "--backend", "cpu", "--listen", server.address]
    ended = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2
    assert f"cannot listen on {server.address}: Address already in use" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_a_server_that_says_nothing_meets_the_deadline():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        with Client(address, timeout=0.2) as client, pytest.raises(DeadlineError):
            client.info()

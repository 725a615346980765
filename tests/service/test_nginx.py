"""Clients behind a real nginx, with a short read timeout and its default limit on a body."""

import asyncio
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import grpc
import numpy as np
import pytest

from devtools.polling import wait_until
from devtools.server import running_server
from gpu_equity import Engine, Limits
from gpu_equity.memory import reserve
from gpu_equity.server import Server, Settings
from gpu_equity_client import AsyncClient, Client, DeadlineError, LimitError, UnavailableError
from gpu_equity_client.requests import METHODS
from gpu_equity_client.transport import Call
from gpu_equity_client.v1.service_pb2_grpc import EquityServiceStub
from gpu_equity_client.wire import heartbeats
from tests.service.helpers import ENDLESS, SMALL, active_calls, assert_same, deal, equity_request

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
TIMEOUT, LONG = 2, 3
CONFIG = """
user {user} {group}; daemon off; master_process off; pid pid; error_log stderr crit; events {{}}
http {{
    access_log off; client_body_temp_path a; proxy_temp_path b;
    fastcgi_temp_path c; scgi_temp_path d; uwsgi_temp_path e;
    server {{
        listen 127.0.0.1:{port} http2;
        location / {{ grpc_pass grpc://{upstream}; grpc_read_timeout {timeout}s; }}
    }}
}}
"""


@contextmanager
def nginx(upstream):
    """The address of a proxy in front of ``upstream``."""
    program = shutil.which("nginx") or ROOT / "build/tools/nginx/bin/nginx"
    if not Path(program).exists():
        subprocess.run([ROOT / "scripts/fetch-tool", "nginx"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as folder:
        owner = {"user": Path(folder).owner(), "group": Path(folder).group()}
        config = CONFIG.format(port=port, upstream=upstream, timeout=TIMEOUT, **owner)
        Path(folder, "conf").write_text(config)
        process = subprocess.Popen([program, "-p", folder, "-c", "conf", "-e", "stderr"])
        try:
            wait_until(lambda: Path(folder, "pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield f"127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def proxy(server):
    with nginx(server.address) as address:
        yield address


@pytest.fixture
def sent(monkeypatch):
    """The size of each request that clients send."""
    sizes, start = [], Call._start

    def spy(self, rpc, request, *rest):
        sizes.append(request.ByteSize())
        return start(self, rpc, request, *rest)

    monkeypatch.setattr(Call, "_start", spy)
    return sizes


RIVER = {"board": "2c3d7h8s9c"}
TABLE = SMALL | {"seed": 1}
HOLE = {"hole": ["AsKs", "QhQd", "JcJd", "TsTh"], **RIVER}
PQL = "select avg(riverEquity(a)) from game='holdem', a='AK', b='QQ', board='2c3d9h4s'"
QUERY = {"text": PQL, "seed": 1}
FLOPS = {"ranges": ["AhKh", "QsQd"], "method": "sample", "trials": 2, "seed": 1}
EVERY_CALL = [
    ("equity", TABLE, 1),
    ("equity", TABLE | {"progress": id}, 1),
    ("hand_equities", TABLE, 1),
    ("next_card_equities", TABLE, 1),
    ("flop_equities", FLOPS, 1),
    ("flop_equities", FLOPS | {"progress": id}, 1),
    ("query", QUERY, 1),
    ("query", QUERY | {"progress": id}, 1),
    ("expand", {"text": "AA"}, 1),
    ("equity_matrix", RIVER, 1),
    ("formula_average", {"expression": "1", "range": "AA", **RIVER, "seed": 1}, 1),
    ("evaluate", HOLE, 2),
    ("features", HOLE | {"seed": 1}, 2),
    ("symbols", HOLE | {"names": ["pokerval"]}, 2),
    ("formula", HOLE | {"expression": "pokerval"}, 2),
    ("equity_batch", {"hands": deal(4, 4).reshape(4, 2, 2), "seed": 1}, 2),
    ("equity_batch", {"hands": [["AK", "QQ"]] * 4, "boards": RIVER["board"], "seed": 1}, 2),
    ("range_equities", {"weights": np.ones((4, 1326)), "boards": RIVER["board"]}, 2),
    ("showdown_values", {"reach": np.ones((4, 1326)), **RIVER}, 2),
]
"""Each method, its arguments, and its number of requests at two rows per part."""

SLOW_SERVER = f"""
import runpy, time
from gpu_equity import Engine
from gpu_equity_client.wire.rpcs import Rpc

Engine("cpu").equity(["AK", "QQ"], board="2c3d9h")  # or every call builds the tables at once
read = Rpc.read_request
Rpc.read_request = lambda self, message: time.sleep({LONG}) or read(self, message)
runpy.run_module("gpu_equity.server", run_name="__main__")
"""


def test_every_long_call_is_computed_once(engine):
    assert {name for name, _, _ in EVERY_CALL} == set(METHODS) - {"info"}
    flags = ("--backend", "cpu", "--metrics-listen", "127.0.0.1:0", "--connection-seconds", 1)

    async def ask_all(address):
        async with AsyncClient(address, part_rows=2) as client:
            await client.info()
            calls = (getattr(client, name)(**options) for name, options, _ in EVERY_CALL)
            return await asyncio.gather(*calls)

    with (
        running_server(*flags, command=[sys.executable, "-c", SLOW_SERVER]) as slow,
        nginx(slow.address) as address,
        Client(address, part_rows=2) as client,
        ThreadPoolExecutor(len(EVERY_CALL)) as pool,
    ):
        client.info()  # a quick call must not turn the heartbeats off
        blocking = [pool.submit(getattr(client, name), **x) for name, x, _ in EVERY_CALL]
        awaited = asyncio.run(ask_all(address))
        for (name, options, _), one, other in zip(EVERY_CALL, blocking, awaited, strict=True):
            expected = getattr(engine, name)(**options)
            assert_same([one.result(), other], [expected, expected], name)
        wait_until(lambda: active_calls(slow) == 0)
        ended = {x: n for x, n in slow.metrics().items() if x.startswith("gpu_equity_calls_total")}
    assert all('code="OK"' in name for name in ended)
    assert sum(ended.values()) == 2 * (1 + sum(requests for _, _, requests in EVERY_CALL))


def test_real_work_outlasts_the_timeout_that_ends_a_silent_call(proxy, sent):
    with grpc.insecure_channel(proxy) as channel, Client(proxy) as client:
        silent = EquityServiceStub(channel).Equity.future(equity_request(**ENDLESS), timeout=60)
        with pytest.raises(DeadlineError):
            client.equity(**ENDLESS, timeout=LONG)
        assert len(sent) == 1 and "504" in silent.details()


def test_quick_calls_go_without_heartbeats_until_one_is_long(proxy, server, sent, monkeypatch):
    streamed, read = [], Call._read
    monkeypatch.setattr(Call, "_read", lambda *given: streamed.append(1) or read(*given))
    monkeypatch.setattr(heartbeats, "QUICK_SECONDS", 60)  # on the client's side only

    def ended():
        wait_until(lambda: active_calls(server) == 0)
        return sum(n for x, n in server.metrics().items() if "calls_total" in x and "Equity" in x)

    with Client(proxy, retries=0) as client:
        for _ in range(heartbeats.QUICK_RUN + 5):
            client.info()
        assert len(streamed) == heartbeats.QUICK_RUN
        before = ended()
        with pytest.raises(DeadlineError):
            client.equity(**ENDLESS, timeout=LONG)
    assert len(sent) == heartbeats.QUICK_RUN + 7 and ended() == before + 1


def test_a_call_that_waits_for_memory_is_kept_alive(sent):
    limits, held, done = Limits(host_memory=64 << 20), threading.Event(), threading.Event()

    def hold_the_budget():
        reserve(limits, limits.host_memory)
        held.set()
        done.wait(60)

    with (
        Engine("cpu", limits=limits) as engine,
        Server(engine, Settings(listen="127.0.0.1:0", metrics_listen="off")) as server,
        nginx(server.address) as address,
        Client(address) as client,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(engine.memory.run, hold_the_budget)
        held.wait(60)
        waiting = pool.submit(client.expand, "random", game="plo4")
        wait_until(lambda: engine.memory.waiting)
        time.sleep(LONG)
        done.set()
        assert len(waiting.result().cards) == 270_725 and len(sent) == 1


def test_a_server_without_heartbeats_is_tried_twice_and_the_timeout_named(proxy, sent, monkeypatch):
    monkeypatch.setattr(heartbeats, "HEADER", ("unknown-to-the-server", "1"))
    with Client(proxy) as client:
        assert client.equity(**SMALL).exact
        with pytest.raises(UnavailableError, match="grpc_read_timeout"):
            client.equity(**ENDLESS)
    assert len(sent) == 3


def test_a_proxy_that_adds_no_header_ends_a_call_only_once(proxy, sent, monkeypatch):
    monkeypatch.setattr(heartbeats, "came_through_proxy", lambda headers: False)
    monkeypatch.setattr(heartbeats, "SECONDS", 60)  # the client's measure of a quick call
    with Client(proxy) as client:
        client.info()
        with pytest.raises(DeadlineError):
            client.equity(**ENDLESS, timeout=TIMEOUT + LONG)
    assert len(sent) == 3


WEIGHTS = np.random.default_rng(1).random((400, 1326))
TEXTS = [["AK" + " " * (20_000 + row), "QQ"] for row in range(120)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("showdown_values", {"reach": WEIGHTS, **RIVER}),
        ("range_equities", {"weights": WEIGHTS, "boards": RIVER["board"]}),
        ("equity_batch", {"hands": TEXTS, "boards": RIVER["board"], "seed": 1}),
        (
            "equity_batch",
            {"hands": [[48, 49]] * 400, "boards": RIVER["board"], "against": [WEIGHTS], "seed": 1},
        ),
    ],
)
def test_a_large_batch_completes(proxy, engine, sent, name, options):
    expected = getattr(engine, name)(**options)
    with Client(proxy, retries=0) as client:
        assert_same(getattr(client, name)(**options), expected)
        assert 1 <= sum(size > 1 << 20 for size in sent) <= 3
        sent.clear()
        assert_same(getattr(client, name)(**options), expected)
        assert 400_000 < max(sent) < 1 << 20

    async def ask():
        async with AsyncClient(proxy, retries=0) as client:
            return await getattr(client, name)(**options)

    assert_same(asyncio.run(ask()), expected)


HUGE = "AA," * 700_000


@pytest.mark.parametrize(
    ("ask", "most_requests"),
    [
        (lambda client: client.equity([HUGE, "KK"]), 1),
        (lambda client: client.equity([HUGE, "KK"], progress=id), 1),
        (lambda client: client.expand(HUGE), 1),
        (lambda client: client.query(HUGE), 1),
        (lambda client: client.equity_batch([[HUGE, "KK"]]), 1),
        (lambda client: client.equity_batch(deal(5000, 2), against=[HUGE]), 4),
    ],
)
def test_what_cannot_be_split_gets_one_clear_error(proxy, sent, ask, most_requests):
    with Client(proxy) as client:
        with pytest.raises(LimitError, match=r"2,1\d\d,\d+ bytes.*client_max_body_size") as raised:
            ask(client)
        assert raised.value.limit == "proxy_body_size" and len(sent) <= most_requests
        assert client.equity(**SMALL).exact

"""Heartbeats, proxy variables, and names whose addresses change."""

import socket
import socketserver
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager

import grpc
import pytest

from devtools.polling import wait_until
from devtools.server import environment
from gpu_equity import Engine
from gpu_equity.server import Server, Settings
from gpu_equity_client import Client, DeadlineError
from gpu_equity_client.transport import Call
from gpu_equity_client.wire import heartbeats
from gpu_equity_client.wire.rpcs import CONTRACT
from tests.service.helpers import ENDLESS, SMALL, active_calls, equity_request


def test_only_callers_who_ask_get_heartbeats_and_leaving_stops_the_work(server):
    with grpc.insecure_channel(server.address) as channel:
        rpc = channel.unary_stream(f"/{CONTRACT.full_name}/Equity")
        request = equity_request(**ENDLESS).SerializeToString()
        silent = rpc(request, timeout=1.6 * heartbeats.SECONDS)
        beating = rpc(request, timeout=60, metadata=[heartbeats.HEADER])
        with pytest.raises(grpc.RpcError):
            next(silent)
        assert next(beating) == b""
        beating.cancel()
        wait_until(lambda: active_calls(server) == 0)


def test_a_direct_client_soon_does_without_heartbeats(server, monkeypatch):
    streamed, read = [], Call._read
    monkeypatch.setattr(Call, "_read", lambda *given: streamed.append(1) or read(*given))
    monkeypatch.setattr(heartbeats, "SECONDS", 60)
    with Client(server.address) as client:
        assert client.symbols("AsKs", "", []) == {}  # an answer that is as empty as a heartbeat
        assert client.equity(**SMALL).exact and client.evaluate("AsKs")
    assert len(streamed) == 1


@contextmanager
def serving(kind, handle):
    with kind(("127.0.0.1", 0), lambda request, peer, _: handle(request, peer)) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.02,)).start()
        try:
            yield mock.server_address[1]
        finally:
            mock.shutdown()


THROUGH_A_PROXY = """
import sys
from gpu_equity_client import Client, UnavailableError

for host in "127.0.0.1", "localhost", "equity.test":
    try:
        print(Client(f"{host}:{sys.argv[1]}", retries=0).info().backend)
    except UnavailableError:
        print("refused")
"""


def test_only_loopback_calls_ignore_https_proxy(server):
    asked, port = set(), server.address.rpartition(":")[2]

    def refuse(connection, peer):
        asked.add(connection.recv(4096).split()[1].decode())
        connection.sendall(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with serving(socketserver.TCPServer, refuse) as proxy:
        env = {name: value for name, value in environment().items() if "proxy" not in name.lower()}
        env["https_proxy"] = f"http://127.0.0.1:{proxy}"
        command = [sys.executable, "-c", THROUGH_A_PROXY, port]
        printed = subprocess.check_output(command, env=env, text=True, timeout=100)
    assert printed.split() == ["cpu", "cpu", "refused"]
    assert asked == {f"equity.test:{port}"}


@pytest.mark.slow
def test_a_client_finds_a_server_that_joins_its_name(engine, monkeypatch):
    hosts = ["127.0.0.1"]

    def answer_dns(request, peer):
        query, udp = request
        question = query[12 : query.index(0, 12) + 5]
        found = list(hosts) if question.endswith(b"\0\1\0\1") else []  # only type A
        head = query[:2] + struct.pack(">5H", 0x8180, 1, len(found), 0, 0)
        record = struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4)
        udp.sendto(head + question + b"".join(record + socket.inet_aton(x) for x in found), peer)

    first = Settings(listen="127.0.0.1:0", metrics_listen="off", connection_seconds=0.3)
    with serving(socketserver.UDPServer, answer_dns) as dns, Server(engine, first) as old:
        port, connect = old.address.rpartition(":")[2], grpc.insecure_channel
        monkeypatch.setattr(
            grpc,
            "insecure_channel",
            lambda to, *rest: connect(f"dns://127.0.0.1:{dns}/{to}", *rest),
        )
        with Client(f"pods.test.:{port}", retries=0) as client, Engine("numpy") as other:
            assert client.info().backend == "cpu"
            with pytest.raises(DeadlineError):  # the call outlives its connection's age
                client.equity(**ENDLESS, timeout=1.5)
            with Server(other, Settings(listen=f"127.0.0.2:{port}", metrics_listen="off")):
                hosts.append("127.0.0.2")
                wait_until(lambda: client.info().backend == "numpy", 20)

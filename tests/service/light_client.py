"""``python light_client.py HOST:PORT`` uses a server as a training job would, forks included.

It needs the client package alone, so it also runs on the oldest Python and libraries supported.
"""

import asyncio
import functools
import multiprocessing
import sys
import threading
from pathlib import Path

import grpc
import numpy as np
from google import protobuf

from gpu_equity_client import AsyncClient, Client, RangeError, encodings
from gpu_equity_client.buckets import Buckets
from gpu_equity_client.indexing import HandIndexer


def ask_in_every_way(client, async_client):
    """A plain call, a stream of answers, parts, a stream of requests, and an awaited call."""
    equity = client.equity(["AhKh", "QsQd"], board="2h7h9c").players[0].equity
    assert abs(equity - 536 / 990) < 1e-12
    assert client.expand("TT+").cards.shape == (30, 2)
    hands = np.tile([[51, 50], [47, 46]], (5, 1, 1))
    assert client.equity_batch(hands, "2c3d7h8s9c").equity.tolist() == [[1, 0]] * 5
    assert client.equity_batch([["KK", "AA"]] * 5, "2c3d7h8s9c").equity.tolist() == [[0, 1]] * 5
    assert asyncio.run(async_client.evaluate("AsKs", "QsJsTs")).pokerval[0] == 0x800EDCBA


def fork_workers(ask):
    workers = [multiprocessing.get_context("fork").Process(target=ask) for _ in "ab"]
    for worker in workers:
        worker.daemon = True
        worker.start()
    ask()
    for worker in workers:
        worker.join(60)
        assert worker.exitcode == 0, f"a forked worker ended with {worker.exitcode}"


def fork_beside_a_busy_thread(ask):
    done, failures = threading.Event(), []

    def keep_asking():
        try:
            while not done.is_set():
                ask()
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=keep_asking)
    thread.start()
    try:
        for _ in range(4):
            fork_workers(ask)
    finally:
        done.set()
        thread.join()
    assert not failures, failures


def main(address):
    client = Client(address, timeout=60, part_rows=2, retries=0)
    ask = functools.partial(ask_in_every_way, client, AsyncClient(address, timeout=60, retries=0))
    ask()
    assert client.symbols(encodings.combos()[:3], "", ["ispair"])["ispair"].tolist() == [1, 1, 1]
    assert client.features("AsAh", "2c3d7h8sKc").histogram.shape == (1, 50)
    try:
        client.equity(["AA", "K#"])
    except RangeError as error:
        assert error.seat == 1
    else:
        raise AssertionError("a bad range was accepted")
    indexer, indices = HandIndexer([4, 3, 1, 1]), list(range(0, 10**11, 10**9))
    assert indexer.index(indexer.unindex(indices)).tolist() == indices
    assert HandIndexer([2, 3]).index("7c2d Th9h8h") == 99842
    stored = Path(__file__).parents[1] / "buckets/stored"
    assert Buckets(stored / "shortdeck-1").lookup(["AsKs", "7c6d"], "QsJsTs").tolist() == [7, 0]
    assert Buckets(stored / "plo8-1").compute(client, "As2sKs3d", "4s5s8sKdQc").tolist() == [4]
    fork_workers(ask)
    fork_beside_a_busy_thread(ask)
    versions = (f"{module.__name__} {module.__version__}" for module in (grpc, protobuf, np))
    print(f"The client works on Python {sys.version.split()[0]}, {', '.join(versions)}.")


if __name__ == "__main__":
    main(sys.argv[1])

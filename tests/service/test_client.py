"""One client among threads, tasks and processes; and its own options."""

import asyncio
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gpu_equity_client
from gpu_equity_client import AsyncClient, Client, InvalidInputError
from tests.service.helpers import SMALL, assert_same

SAMPLED = {"ranges": ["AK", "QQ", "random"], "method": "sample", "trials": 2000}


def test_threads_get_their_own_answers(remote, engine):
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda seed: remote.equity(**SAMPLED, seed=seed), range(100)))
    assert_same(answers, [engine.equity(**SAMPLED, seed=seed) for seed in range(100)])


def test_more_tasks_than_the_server_admits_all_get_answers(server):
    async def main():
        async with AsyncClient(server.address, retries=0) as client:
            return await asyncio.gather(*(client.equity(**SMALL, seed=n) for n in range(600)))

    assert [answer.seed for answer in asyncio.run(main())] == list(range(600))


def test_async_progress_runs_on_the_loop_and_may_raise(server):
    threads = []

    async def report(progress):
        threads.append(threading.current_thread())
        raise ZeroDivisionError

    async def main():
        async with AsyncClient(server.address) as client:
            await client.equity(**SAMPLED | {"trials": 10**12}, progress=report)

    with pytest.raises(ZeroDivisionError):
        asyncio.run(main())
    assert threads == [threading.current_thread()]


def test_forked_workers_and_their_parent_all_get_answers(server):
    script = Path(__file__).with_name("light_client.py")
    ended = subprocess.run(
        [sys.executable, script, server.address], capture_output=True, text=True, timeout=200
    )
    assert ended.returncode == 0, ended.stderr


def test_clients_can_be_pickled_after_use(server, remote):
    waiting = AsyncClient(server.address)
    assert remote.info() == asyncio.run(waiting.info())
    with pickle.loads(pickle.dumps(remote)) as copy:
        assert copy.info() == asyncio.run(pickle.loads(pickle.dumps(waiting)).info())


@pytest.mark.parametrize(
    "options",
    [
        *({"addresses": bad} for bad in ("", "host", "host:0", "host:99999", [], [5], None)),
        {"addresses": "http://127.0.0.1:50051"},
        {"timeout": -1},
        {"retries": -1},
        {"part_rows": 0},
        {"token": ""},
        {"token": "two\nlines"},
        {"ca": b"not a certificate"},
        {"ca": Path(__file__).with_name("missing.pem")},
        {"cert": b"-----BEGIN"},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    for kind in (Client, AsyncClient):
        with pytest.raises(InvalidInputError):
            kind(**options)


def test_every_exported_name_can_be_had():
    for name in gpu_equity_client.__all__:
        assert getattr(gpu_equity_client, name) is not None
    assert not hasattr(gpu_equity_client, "Transport")


def test_errors_and_the_serve_command_import_without_grpc():
    code = "import sys, gpu_equity_client, gpu_equity.cli.serve; sys.exit('grpc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

"""A real server under load, on loopback: ``python -m benchmarks.load [--seconds 60]``.

Every answer is compared with the in-process engine's, and a wrong or failed one sets the exit
status. The clients run on the server's machine. A bare gRPC echo server is the baseline.
"""

from __future__ import annotations

import argparse
import asyncio
import itertools
import multiprocessing
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import grpc
import numpy as np
from numpy.typing import NDArray

from devtools.server import RunningServer, running_server
from gpu_equity import Engine
from gpu_equity_client import (
    AsyncClient,
    BatchResult,
    Client,
    EquityError,
    InvalidInputError,
    format_cards,
)

PROCESSES, THREADS = 4, 16
HUGE: dict[str, Any] = {"ranges": ["random"] * 6, "game": "plo4", "trials": 10**12}
SPAWN = multiprocessing.get_context("spawn")

Row = tuple[str, str, str]


class Question(NamedTuple):
    """A call and the answer that it must get."""

    method: str
    arguments: dict[str, Any]
    answer: object


def ask(api: Engine | Client, method: str, arguments: dict[str, Any]) -> object:
    """A call's outcome, in a form that compares with ``==``."""
    try:
        result = getattr(api, method)(**arguments)
    except InvalidInputError as error:
        return type(error), str(error)
    return result.equity.tobytes() if isinstance(result, BatchResult) else result


def deal(rows: int, seed: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Heads-up hands and flops."""
    decks = np.random.default_rng(seed).permuted(np.tile(np.arange(52), (rows, 1)), axis=1)
    return decks[:, :4].reshape(rows, 2, 2).astype(np.uint8), decks[:, 4:7].astype(np.uint8)


def questions(engine: Engine) -> dict[str, list[Question]]:
    """Small calls (known hands on a flop), sampled ones, and a mix with batches and bad input."""

    def answered(method: str, **arguments: Any) -> Question:
        return Question(method, arguments, ask(engine, method, arguments))

    small = [
        answered("equity", ranges=list(map(format_cards, hands)), board=format_cards(flop), seed=1)
        for hands, flop in zip(*deal(200, 0), strict=True)
    ]
    sampled = [
        answered("equity", ranges=["AA**", "KQJ*", "random"], game="plo4", trials=20_000, seed=seed)
        for seed in range(20)
    ]
    deals = [deal(200, seed) for seed in range(10)]
    batches = [
        answered("equity_batch", hands=hands, boards=flops, seed=1) for hands, flops in deals
    ]
    bad = [answered("equity", ranges=["AA"] * 3), answered("equity", ranges=["AA", "K#"])]
    mixed = small + sampled + batches + bad
    order = np.random.default_rng(0).permutation(len(mixed))
    return {"small": small, "sampled": sampled, "mixed": [mixed[index] for index in order]}


def serve_echo(parent: Connection) -> None:
    """Run the baseline: a Python gRPC server that only returns the bytes it receives."""
    handler: Any = grpc.unary_unary_rpc_method_handler(lambda request, context: request)
    server = grpc.server(ThreadPoolExecutor(PROCESSES * THREADS))
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("Echo", {"Echo": handler})]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    parent.send(f"127.0.0.1:{port}")
    parent.poll(None)  # until the parent hangs up
    server.stop(None)


@contextmanager
def echo_server() -> Iterator[str]:
    """The address of an echo server in a process of its own."""
    ours, theirs = SPAWN.Pipe()
    process = SPAWN.Process(target=serve_echo, args=(theirs,), daemon=True)
    process.start()
    with ours:
        yield ours.recv()
    process.join()


def run_clients(address: str, asked: list[Question], threads: int, seconds: float) -> Counter[str]:
    """Count the outcomes of clients that call without pause. With no questions, call the echo."""
    end = time.monotonic() + seconds

    def echo(_: int) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
            call: Any = channel.unary_unary("/Echo/Echo")
            while time.monotonic() < end:
                outcomes["right" if call(b"hello") == b"hello" else "wrong"] += 1
        return outcomes

    def question(number: int) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        turns = itertools.islice(itertools.cycle(asked), 13 * number, None)
        with Client(address, retries=0, timeout=60) as client:
            while time.monotonic() < end:
                method, arguments, answer = next(turns)
                try:
                    outcomes["right" if ask(client, method, arguments) == answer else "wrong"] += 1
                except EquityError:
                    outcomes["failed"] += 1
        return outcomes

    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(question if asked else echo, range(threads)), Counter())


class Load:
    """The clients' processes, and the outcome of every call that they have made."""

    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self._pool = pool
        self.outcomes: Counter[str] = Counter()

    def rate(self, address: str, asked: list[Question], clients: int, seconds: float) -> float:
        """Calls per second."""
        threads = min(clients, THREADS)
        began = time.monotonic()
        runs = [
            self._pool.submit(run_clients, address, asked, threads, seconds)
            for _ in range(clients // threads)
        ]
        outcomes: Counter[str] = sum((run.result() for run in runs), Counter())
        if asked:
            self.outcomes += outcomes
        return outcomes.total() / (time.monotonic() - began)


def soak(load: Load, server: RunningServer, asked: list[Question], seconds: float) -> list[Row]:
    """Keep all the clients busy, and watch the server's memory."""
    clients = PROCESSES * THREADS
    load.rate(server.address, asked, clients, seconds / 10)  # threads start and caches fill
    memory = []
    with ThreadPoolExecutor(1) as background:
        run = background.submit(load.rate, server.address, asked, clients, seconds)
        while not run.done():
            memory.append(server.metrics()["process_resident_memory_bytes"] / 2**20)
            time.sleep(seconds / 30)
    third = max(len(memory) // 3, 1)
    early, late = max(memory[:third]), max(memory[-third:])
    return [
        (f"{clients} clients, mixed calls, {seconds:g} s", f"{run.result():,.0f} calls/s", ""),
        ("Server memory, first and last third", f"{early:.0f} MiB, {late:.0f} MiB", "flat"),
    ]


def against_echo(load: Load, address: str, small: list[Question], seconds: float) -> Iterator[Row]:
    """Time ours and the echo alternately, so that changes in the machine's load affect both."""
    with echo_server() as echo:
        for clients in (1, PROCESSES * THREADS):
            pairs = [
                (load.rate(address, small, clients, seconds), load.rate(echo, [], clients, seconds))
                for _ in range(9)
            ]
            ratios = sorted(ours / theirs for ours, theirs in pairs)
            spread = f"{statistics.median(ratios):.2f}, from {ratios[0]:.2f} to {ratios[-1]:.2f}"
            figure = f"{spread} ({statistics.median(ours for ours, _ in pairs):,.0f} calls/s)"
            yield f"Small calls against an echo, {clients} at once", figure, "at least 0.5"


def p99(load: Load, client: Client, asked: list[Question], seconds: float) -> float:
    """The 99th percentile of one client's latency, in milliseconds."""
    end = time.monotonic() + seconds
    latencies = []
    for method, arguments, answer in itertools.cycle(asked):
        began = time.monotonic()
        if began > end:
            break
        load.outcomes["right" if ask(client, method, arguments) == answer else "wrong"] += 1
        latencies.append(time.monotonic() - began)
    return 1000 * float(np.percentile(latencies, 99))


async def beside(address: str, job: str, measure: Callable[[], float]) -> float:
    """Measure while the server runs a huge simulation, or expands huge ranges."""

    async def work(client: AsyncClient) -> None:
        if job == "simulation":
            await client.equity(**HUGE)
        for weight in itertools.count(1):  # a new text each time, which no cache holds
            await client.equity([f"A*={weight} K*=1", "random"], game="plo6", trials=1000)

    async with AsyncClient(address) as client:
        huge = asyncio.create_task(work(client))
        await asyncio.sleep(0.5)
        figure = await asyncio.to_thread(measure)
        if huge.done():
            raise RuntimeError("the huge job ended too soon") from huge.exception()
        huge.cancel()
    return figure


def latencies(
    load: Load, address: str, asked: dict[str, list[Question]], seconds: float
) -> Iterator[Row]:
    """Small calls run on their own thread; sampled ones queue for the device with the huge job."""
    with Client(address) as client:
        for kind, job in (
            ("small", "simulation"),
            ("sampled", "simulation"),
            ("small", "expansion"),
        ):

            def measure(kind: str = kind) -> float:
                return p99(load, client, asked[kind], seconds)

            idle, busy = measure(), asyncio.run(beside(address, job, measure))
            figure = f"{idle:.1f} ms, {busy:.1f} ms"
            yield f"p99 of {kind} calls, idle and beside a huge {job}", figure, "within 50 ms"


def batch_ratio(load: Load, backend: str) -> Row:
    """100,000 exact heads-up flop rows, with one engine thread on each side."""
    hands, flops = deal(100_000, 1)
    arguments = {"hands": hands, "boards": flops, "method": "exact", "seed": 1}
    best = [float("inf")] * 2
    with (
        Engine(backend, 1) as engine,
        running_server("--backend", backend, "--threads", 1) as server,
        Client(server.address) as client,
    ):
        apis: list[Engine | Client] = [engine, client]
        for _ in range(5):
            answers = []
            for side, api in enumerate(apis):
                began = time.perf_counter()
                answers.append(ask(api, "equity_batch", arguments))
                best[side] = min(best[side], time.perf_counter() - began)
            load.outcomes["right" if answers[0] == answers[1] else "wrong"] += 1
    figure = f"{best[0] / best[1]:.0%} ({best[1] * 1000:.0f} ms against {best[0] * 1000:.0f} ms)"
    return "100,000 flop rows, loopback against in-process", figure, "at least 70%"


def main() -> int:
    """Print the table. Returns 1 if any answer was wrong or missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="the length of the mixed load")
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    with Engine(options.backend) as engine:
        asked = questions(engine)
    flags = ("--backend", options.backend, "--metrics-listen", "127.0.0.1:0")
    with ProcessPoolExecutor(PROCESSES, SPAWN) as pool, running_server(*flags) as server:
        load = Load(pool)
        rows = soak(load, server, asked["mixed"], options.seconds)
        rows += against_echo(load, server.address, asked["small"], options.seconds / 20)
        rows += latencies(load, server.address, asked, options.seconds / 15)
    rows.append(batch_ratio(load, options.backend))
    faults = load.outcomes["wrong"] + load.outcomes["failed"]
    rows.append(("Wrong or failed answers", f"{faults} of {load.outcomes.total():,}", "0"))
    print("| Measure | Result | Target |\n|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Sharing devices: order, fairness, cancelling, closing and forking."""

import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from gpu_equity import BackendError, CancelledError, DeadlineError, Engine, LimitError, Limits
from gpu_equity.backends import Backend
from gpu_equity.backends.scheduler import Scheduler
from gpu_equity.control import Control
from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import Launch, WaveCost

ENDLESS = {"ranges": ["random"] * 6, "game": "plo4", "trials": 10**12}
SLICE = 1000.0


class Note(NamedTuple):
    name: str


def launch(name, cost=SLICE):
    return Launch(Note(name), GAMES["holdem"], 1, cost, (), np.uint64)


class Gate:
    """A device that waits to be opened, and notes what it ran together."""

    name = "gate"

    def __init__(self):
        self.entered, self.opened, self.ran = threading.Event(), threading.Event(), []

    def run(self, launches):
        self.entered.set()
        assert self.opened.wait(30)
        names = [each.arguments.name for each in launches]
        self.ran.append(names)
        if "bad" in names:
            raise BackendError("bad launch")
        return names


def behind_a_long_call(*short):
    """Queue short calls while a long one holds the device. Gives its log and their futures."""
    gate = Gate()
    scheduler = Scheduler(Backend("gate", [gate], SLICE))
    with ThreadPoolExecutor(1 + len(short)) as pool:
        names = [f"long {number}" for number in range(10)]
        long = pool.submit(lambda: list(scheduler.run(map(launch, names))))
        assert gate.entered.wait(30)
        futures = [pool.submit(scheduler.run_one, launch(name, 1.0)) for name in short]
        while scheduler.queued < 2 + len(short):
            gate.opened.wait(0.001)
        gate.opened.set()
        assert long.result() == names
    scheduler.close()
    return gate.ran, futures


def test_short_calls_pass_a_long_one_and_share_a_launch():
    ran, futures = behind_a_long_call("a", "b", "c")
    assert sorted(ran[1]) == [future.result() for future in futures] == ["a", "b", "c"]


def test_a_fault_in_a_shared_launch_fails_only_its_own_call():
    _, (good, bad) = behind_a_long_call("good", "bad")
    assert good.result() == "good"
    assert isinstance(bad.exception(), BackendError)


def test_a_deadline_ends_the_work(engine):
    with pytest.raises(DeadlineError):
        engine.equity(**ENDLESS, timeout=0.05)
    assert engine.equity(["15%"] * 3, trials=10**6).trials == 10**6
    assert engine.stats().queued == 0


@pytest.mark.parametrize("how", ["cancel", "close"])
def test_another_thread_ends_the_work(how):
    control, started = Control(), threading.Event()

    def run():
        with control:
            engine.equity(**ENDLESS, progress=lambda _: started.set())

    with ThreadPoolExecutor(1) as pool, Engine("cpu") as engine:
        future = pool.submit(run)
        assert started.wait(30)
        control.cancel() if how == "cancel" else engine.close()
        assert isinstance(future.exception(30), CancelledError if how == "cancel" else BackendError)


def test_threads_that_share_an_engine_get_their_own_answers(engine):
    def run(number):
        board = ["", "Ks7h2d", "Ks7h2dAc"][number % 3]
        ranges = ["10%", "25%", "AcKc" if number % 3 < 2 else "QcJc"][: 2 + number % 2]
        return engine.equity(ranges, board=board, trials=20_000, seed=number)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(48))) == [run(number) for number in range(48)]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_its_parents_engine(engine):
    def run():
        return engine.equity(["15%"] * 3, trials=10**6, seed=1)

    expected, context = run(), multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(run()), daemon=True)
    child.start()
    assert ours.poll(60)
    assert ours.recv() == expected
    child.join()


class Counting:
    """A device that notes the most scratch memory in use at once."""

    name = "counting"

    def __init__(self):
        self.lock, self.used, self.most = threading.Lock(), 0, 0

    def run(self, launches):
        with self.lock:
            self.used += launches[0].scratch
            self.most = max(self.most, self.used)
        time.sleep(0.005)
        with self.lock:
            self.used -= launches[0].scratch
        return [each.arguments.name for each in launches]


def test_a_calls_scratch_memory_fits_the_limit_on_any_number_of_threads():
    device = Counting()
    backend = Backend("counting", [device] * 32, SLICE, scratch_on_host=True)
    scheduler = Scheduler(backend, limits=Limits(host_memory=350))
    launches = [replace(launch(number), scratch=100) for number in range(40)]
    assert list(scheduler.run(launches)) == list(range(40))
    scheduler.close()
    assert 100 < device.most <= 300


@pytest.mark.parametrize("count", [1, 3])
def test_scratch_memory_past_the_limit_is_refused(count):
    with Engine("cpu", limits=Limits(host_memory=1 << 20)) as engine:
        with pytest.raises(LimitError, match="2,097,152 bytes") as refusal:
            list(engine.run([replace(launch("large"), scratch=2 << 20)] * count))
        assert refusal.value.limit == "host_memory"


def test_slices_cover_a_launch_once_in_whole_waves():
    rng = np.random.default_rng(0)
    for units, wave, unit_cost in rng.integers(1, [50_000, 4000, 3000], (200, 3)).tolist():
        whole = replace(launch("whole", unit_cost), units=units, first=7)
        pieces = list(whole.slices(WaveCost(SLICE, 1, lambda _, wave=wave: wave)))
        ends = [piece.first + piece.units for piece in pieces]
        assert [piece.first for piece in pieces] == [7, *ends[:-1]] and ends[-1] == 7 + units
        assert all(piece.units % wave == 0 for piece in pieces[:-1])
        assert all(piece.cost <= wave * max(SLICE, unit_cost) for piece in pieces)

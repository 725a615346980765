"""The budget of host memory: waiting, refusals, what the cache counts, and shared expansions."""

import gc
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from devtools.crowd import crowd
from devtools.polling import wait_until
from gpu_equity import DeadlineError, Engine, LimitError, Limits
from gpu_equity.control import Control
from gpu_equity.games import get_game
from gpu_equity.memory import Footprint, MemoryBudget, keeping, make_room
from gpu_equity.ranges.expansion import expander

MIB = 1 << 20


@pytest.fixture
def budget():
    return MemoryBudget(Limits(host_memory=1024 * MIB))


def holding(budget, nbytes):
    """A finished call whose memory is kept until the stack is closed."""
    stack = ExitStack()
    with keeping(stack):
        budget.run(make_room, nbytes)
    return stack


def test_calls_that_grow_neither_pass_the_budget_nor_deadlock(budget):
    live, peaks = {}, []

    def work(number):
        try:
            for step in range(1, 5):
                make_room(step * 60 * MIB)
                live[number] = step * 60 * MIB
                peaks.append(sum(live.copy().values()))
                time.sleep(0.002)
        finally:
            live.pop(number, None)
        return number

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(lambda n: budget.run(work, n), range(32))) == list(range(32))
    assert 240 * MIB < max(peaks) <= 1024 * MIB
    assert (budget.used, budget.waiting) == (0, 0)


def test_a_large_call_waits_its_turn_and_smaller_ones_do_not(budget):
    with ThreadPoolExecutor(1) as pool, holding(budget, 900 * MIB):
        waiter = pool.submit(budget.run, make_room, 200 * MIB)
        wait_until(lambda: budget.waiting)
        with Control(5):
            budget.run(make_room, 10 * MIB)
        with pytest.raises(DeadlineError), Control(0.05):
            budget.run(make_room, 30 * MIB)
        assert not waiter.done()
    assert waiter.result() is None


def test_what_can_never_fit_is_refused(budget):
    with pytest.raises(LimitError, match="host_memory"):
        budget.run(make_room, 1025 * MIB)
    with budget.request(1000 * MIB), pytest.raises(LimitError), budget.request(30 * MIB):
        pass
    assert budget.used == 0


def test_an_array_counts_once_and_for_as_long_as_it_lives(budget):
    array = np.zeros(4 * MIB, np.uint8)
    first, second = (budget.run(Footprint, array) for _ in range(2))
    assert (budget.used, first.nbytes, second.nbytes) == (4 * MIB,) * 3
    del array
    assert (budget.used, first.nbytes, second.nbytes) == (0, 0, 0)


def test_the_cache_counts_all_that_it_keeps():
    def play(percent):
        ranges = [f"{percent}%@50,AA", "8%", "9%", "10%", "11%", "12%"]
        engine.equity(ranges, game="plo4", syntax="ppt", trials=1000)
        engine.equity([ranges[0], "AsKsQsJs"], game="plo4", syntax="ppt", trials=1000)

    with Engine("cpu", limits=Limits(host_memory=128 * MIB)) as engine:
        play(10)
        while engine.expander.cache.evict():
            pass
        tracemalloc.start()
        for percent in range(20, 32):
            play(percent)
        gc.collect()
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert 16 * MIB < kept <= engine.stats().cache_bytes + MIB <= 33 * MIB
        assert engine.memory.used == pytest.approx(kept, abs=2 * MIB)


@pytest.mark.parametrize("host_memory", [4 << 30, 1], ids=["cached", "too large to cache"])
def test_callers_who_ask_at_once_share_one_expansion(monkeypatch, host_memory):
    evaluated, evaluate, together = [], expander.evaluate, threading.Barrier(8)

    def slowly(*arguments):
        evaluated.append(time.sleep(0.05))
        return evaluate(*arguments)

    def ask(_):
        together.wait()
        return engine.expander.expand("AA,KK", game=get_game("plo4"))

    monkeypatch.setattr(expander, "evaluate", slowly)
    with (
        Engine("cpu", limits=Limits(host_memory=host_memory)) as engine,
        ThreadPoolExecutor(8) as pool,
    ):
        assert len(set(pool.map(ask, range(8)))) == len(evaluated) == 1


@pytest.mark.slow
def test_64_clients_with_distinct_plo6_ranges_stay_within_the_budget():
    found = crowd("equity", 1024 * MIB)
    assert found.peak <= (1024 + 350) * MIB  # the margin of docs/operations.md
    assert found.answered == 64

"""Where launches run and how they fill a GPU, over a fake driver with an H100's multiprocessors."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from devtools.gpu_cases import fingerprint
from devtools.polling import wait_until
from gpu_equity import BackendError, Engine, Limits
from gpu_equity.backends.cuda import WARP_COST, open_cuda
from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.hand_levels import CountWins
from tests.gpu.test_backend import assert_equals_cpu, sample

MULTIPROCESSORS = 132


@contextmanager
def traced(driver, dry=True, memory=Limits.device_memory, **options):
    """An engine, and the list of its GPU launches. With ``dry``, they do nothing."""
    driver.controls.multiprocessors = MULTIPROCESSORS
    backend = open_cuda(None, memory, **options)
    driver.controls.dry = dry
    with Engine(backend) as engine, backend.devices[0].tracing() as trace:
        yield engine, trace


def job(units, unit_cost=5e4, shared=0, scratch=128):
    """A launch for a dry run. With at most 64 units it can also really run."""
    wins = CountWins(8, 1, resident(np.arange(64 * 32, dtype=np.uint32) * 7 % 50))
    shape = (8, 32) if units <= 64 else (2, 64)
    return Launch(wins, GAMES["holdem"], units, unit_cost, shape, np.uint32, False, shared, scratch)


def run(engine, launch):
    return launch.join(engine.run(launch.slices(engine.slice_cost)))


@pytest.mark.parametrize(
    ("registers", "shared", "warps"), [(32, 0, 64), (80, 0, 24), (128, 4000, 16), (80, 13_312, 16)]
)
def test_slices_are_whole_waves_of_the_kernels_occupancy(driver, registers, shared, warps):
    driver.controls.registers = registers
    wave, launch = MULTIPROCESSORS * warps, job(60_001, unit_cost=1e5, shared=shared)
    with traced(driver) as (engine, trace):
        assert len(run(engine, launch)) == launch.units
    rest, *whole = sorted(each.units for each in trace)
    assert set(whole) == {wave * int(WARP_COST / launch.unit_cost)}
    assert rest + sum(whole) == launch.units
    assert {each.warps for each in trace if each.units >= wave} == {wave}


def test_units_longer_than_a_slice_still_fill_one_wave(driver):
    with traced(driver) as (engine, trace):
        run(engine, job(3 * MULTIPROCESSORS * 24, unit_cost=1e7))
    assert [(each.units, each.warps) for each in trace] == [(MULTIPROCESSORS * 24,) * 2] * 3


def test_blocks_of_rows_are_whole_waves_too(driver):
    with traced(driver) as (engine, trace):
        blocks = engine._core.rows(20_000, lambda rows: job(4 * (rows.stop - rows.start)))
        assert sum(len(out) for _, out in blocks) == 80_000
    _, *whole = sorted(each.units for each in trace)
    assert whole and all(units % (MULTIPROCESSORS * 24) == 0 for units in whole)


def test_a_full_cache_is_evicted_and_the_workspace_keeps_its_size(driver):
    memory = 64 << 20
    with traced(driver, memory=memory) as (engine, trace):
        large, held = job(100, scratch=1 << 20), []
        for _ in range(30):  # 90 MB of resident arrays, which all stay alive
            held.append(CountWins(8, 1, resident(np.ones(750_000, np.uint32))))
            run(engine, replace(large, arguments=held[-1]))
            assert max(engine.stats().device_memory.values()) <= memory
    assert {each.warps for each in trace if each.units >= 16} == {16}


def test_one_engine_never_lowers_the_shared_memory_limit_of_another(driver):
    with Engine("cuda") as second, traced(driver) as (first, trace):
        for engine, shared in (first, 60_000), (second, 50_000), (second, 0), (first, 60_000):
            run(engine, job(4, shared=shared))
        assert len(trace) == 2
        with pytest.raises(BackendError, match="70,016 bytes of shared memory"):
            run(first, job(4, shared=70_000))


def test_cheap_launches_and_those_with_few_units_run_on_the_cpu(driver):
    with traced(driver, dry=False, gpu_only=False) as (engine, trace), Engine("cpu") as cpu:
        assert_equals_cpu(sample(engine))
        assert sample(engine).backend == "cuda"
        before, few = engine.stats().launches, job(20, unit_cost=1e7)
        assert fingerprint(run(engine, few)) == fingerprint(run(cpu, few))
        assert engine.stats().launches - before == 20  # cut into the CPU's shorter slices
        assert not trace

        many = job(64, unit_cost=1e5)
        mixed = [few, many, job(3), many, few]
        assert fingerprint(list(engine.run(mixed))) == fingerprint(list(cpu.run(mixed)))
        assert sum(each.units for each in trace) == 128


def test_without_the_extension_everything_runs_on_the_gpu(driver):
    with (
        mock.patch("gpu_equity.backends.cuda.open_cpu", side_effect=BackendError("missing")),
        traced(driver, dry=False, gpu_only=False) as (engine, trace),
    ):
        assert_equals_cpu(sample(engine))
    assert trace


def test_a_short_call_does_not_wait_for_a_busy_gpu(driver):
    short = job(64)
    with traced(driver, gpu_only=False) as (engine, trace), ThreadPoolExecutor(1) as pool:
        run(engine, short)
        assert len(trace) == 1  # an idle GPU takes it
        driver.controls.paused = True
        try:
            long = pool.submit(run, engine, replace(short, units=50_000))
            wait_until(lambda: driver.controls.waiting == 2)  # one call keeps both streams busy
            assert run(engine, short).any()
        finally:
            driver.controls.paused = False
        long.result()

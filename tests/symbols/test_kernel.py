"""The kernel, on every instruction set, against its NumPy reference."""

from functools import cache

import numpy as np
import pytest

from gpu_equity.backends.cpu import open_cpu
from gpu_equity.backends.numpy import open_numpy
from gpu_equity.backends.numpy.symbols import tally
from gpu_equity.backends.scheduler import Scheduler
from gpu_equity.cards import masks_of
from gpu_equity.kernels import _native
from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols.launches import launch_tallies
from tests.symbols import naive


@cache
def plain(task, size, count):
    hole, board = map(masks_of, naive.situations(count, seed=10 * task + size, sizes=[size]))
    return hole, board, tally(task, hole, board)


def check(backend, task, size, count):
    hole, board, expected = plain(task, size, count)
    scheduler = Scheduler(backend)
    try:
        assert np.array_equal(launch_tallies(scheduler, task, hole, board), expected)
    finally:
        scheduler.close()


def affordable(task, size):
    return 300 if task <= Task.RUN else {3: 2, 4: 34, 5: 700}[size]


@pytest.mark.parametrize("instructions", _native.variants())
@pytest.mark.parametrize("size", [3, 4, 5])
@pytest.mark.parametrize("task", Task, ids=lambda task: task.name)
def test_against_the_reference(task, size, instructions):
    check(open_cpu(2, instructions), task, size, affordable(task, size))


@pytest.mark.exhaustive
@pytest.mark.parametrize("size", [3, 4, 5])
@pytest.mark.parametrize("task", Task, ids=lambda task: task.name)
def test_against_the_reference_on_more_rows(task, size):
    check(open_cpu(2), task, size, 5 * affordable(task, size))


@pytest.mark.parametrize(("task", "size"), [(Task.OUTS, 3), (Task.RON, 3), (Task.RON_NUTS, 5)])
def test_the_numpy_back_end_runs_the_reference_in_slices(task, size):
    check(open_numpy(), task, size, affordable(task, size))

"""A test that asks for ``driver`` runs in a worker process, where CuPy sits on the fake driver."""

import faulthandler
import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import pytest

from devtools import fake_driver

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]  # the fake driver is Linux's


@pytest.fixture(scope="session")
def driver():
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, faulthandler.enable) as worker:
        process = worker.submit(os.getpid).result()
        yield worker
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)  # a test that timed out may still be running


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if "driver" not in pyfuncitem.funcargs:
        return None
    options = pyfuncitem.callspec.params if hasattr(pyfuncitem, "callspec") else {}
    pyfuncitem.funcargs["driver"].submit(
        fake_driver.run_test, pyfuncitem.function, options
    ).result()
    return True

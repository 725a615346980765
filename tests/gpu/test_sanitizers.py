"""The kernels touch only their own memory, and do nothing undefined."""

import json
import os
import subprocess
import sys

import pytest

from devtools import ROOT
from devtools.cxx import COMPILER
from devtools.gpu_cases import fingerprints

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def run_sanitized(*arguments):
    from tests.gpu import sanitized

    # Python itself is not instrumented, so the runtime must be loaded first. It wraps C++'s
    # exceptions, and so needs their library too.
    runtimes = [
        subprocess.check_output([COMPILER, f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    return subprocess.run(
        [sys.executable, "-m", "tests.gpu.sanitized", sanitized.build(), *arguments],
        cwd=ROOT,
        env={**os.environ, "LD_PRELOAD": " ".join(runtimes), "ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        text=True,
    )


def test_every_case_is_clean_with_every_set_of_instructions(engine):
    from gpu_equity.kernels import _native

    done = run_sanitized()
    assert done.returncode == 0, done.stderr[:6000]
    expected = fingerprints(engine)
    assert json.loads(done.stdout) == dict.fromkeys(_native.variants(), expected)


@pytest.mark.parametrize("memory", ["shared", "scratch"])
def test_too_little_memory_would_be_noticed(memory):
    done = run_sanitized(memory)
    assert done.returncode != 0
    assert "AddressSanitizer" in done.stderr

"""benchmarks/host_ceiling.py runs, and little more than the result is copied back."""

import subprocess
import sys

import pytest

from devtools import ROOT


@pytest.mark.slow
def test_a_batch_copies_back_only_its_figures_and_statuses():
    command = [sys.executable, "-m", "benchmarks.host_ceiling", "holdem, 2 hands, flop, sampled"]
    lines = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert "NOT A GPU'S SPEED" in lines[0]
    _, _, _, _, copied, result, _, on_device, *_ = lines[-1].split("|")
    assert (int(result), round(float(copied)), round(float(on_device))) == (65, 67, 2)

"""The decisions of scripts/setup_venv.py. CI itself starts by running it."""

import sys
from pathlib import Path

import pytest

from gpu_equity.kernels import _native
from scripts import setup_venv


@pytest.mark.parametrize(
    ("driver", "capabilities", "extras"),
    [
        (0, [], []),
        (11, [8.0], []),
        (12, [9.0], ["cuda12"]),
        (13, [9.0], ["cuda13"]),
        (13, [], ["cuda13"]),
        (13, [9.0, 7.0], ["cuda12"]),
    ],
)
def test_the_extra_suits_the_driver_and_the_oldest_gpu(driver, capabilities, extras):
    assert setup_venv.choose_extras(driver, capabilities, dev=False) == extras
    with_tools = setup_venv.choose_extras(driver, capabilities, dev=True)
    assert set(extras) <= set(with_tools)
    assert not {"cuda12", "cuda13"} <= set(with_tools)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_variant_for_a_first_run_is_the_one_that_the_extension_picks():
    variant = setup_venv.fastest_variant(Path("/proc/cpuinfo").read_text())
    assert (variant or "portable") == _native.variants()[0]


def test_a_step_is_repeated_only_after_a_change_or_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(setup_venv, "VENV", tmp_path)
    source, done = tmp_path / "source", []

    def build(text, step=None):
        source.write_text(text)
        setup_venv.once("build", [source], "", step or (lambda: done.append(text)))

    build("a")
    build("a")
    build("b")
    with pytest.raises(ZeroDivisionError):
        build("c", lambda: 1 / 0)
    build("b")
    assert done == ["a", "b", "b"]

"""gpu_check.py works before it meets a GPU, and cannot be mistaken for having met one."""

import json
import os
import subprocess
import sys
import time

import pytest

from benchmarks.gpu_check import Check
from benchmarks.gpu_works import GOALS, array_calls, workloads
from devtools import ROOT
from devtools.gpu_cases import CASES
from gpu_equity_client.requests.base import METHODS, RowRequest

FAKE = ("-m", "devtools.fake_driver")
# Stands in for compute-sanitizer: it runs the command after its six options on the fake driver.
SANITIZER = f"""#!/bin/sh
case $2 in
    memcheck) shift 8; exec "{sys.executable}" -m devtools.fake_driver "$@" ;;
    racecheck) echo "========= a hazard"; exit 9 ;;
esac
"""


def gpu_check(folder, *before, sanitizer="#!/bin/sh\nexit 9\n", options=()):
    program = folder / "compute-sanitizer"
    program.write_text(sanitizer)
    program.chmod(0o755)
    out = folder / "report.json"
    done = subprocess.run(
        [sys.executable, *before, "benchmarks.gpu_check", "--small", "--out", out, *options],
        cwd=ROOT,
        env={**os.environ, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert out.exists(), done.stderr
    return done, json.loads(out.read_text())


@pytest.mark.slow
def test_a_small_run_over_the_fake_driver(tmp_path):
    options = "--steps", "parity,latency,shapes,sanitizer"
    done, report = gpu_check(tmp_path, *FAKE, sanitizer=SANITIZER, options=options)
    assert (done.returncode, report["ok"]) == (0, True), report
    assert report["driver"] == "fake"
    assert "FAKE" in report["note"] and report["note"] in done.stdout
    assert report["parity"]["cases"] > 10

    assert "workloads" not in report
    assert report["latency"]["rows"]["cuda"]["tiny"]["beside"]["most"] > 0
    assert len({row["warps_per_block"] for row in report["shapes"]["rows"]["O6"]["variants"]}) > 1

    sanitizer = report["sanitizer"]
    assert sanitizer["memcheck"] == {"ok": True, "cases": len(CASES), "output": []}
    assert sanitizer["racecheck"]["output"] == ["========= a hazard"]
    assert sanitizer["ok"] is None  # two tools ran no cases


@pytest.mark.slow
@pytest.mark.parametrize(("step", "works"), [("workloads", workloads), ("arrays", array_calls)])
def test_timed_steps_report_every_row_and_skip_what_does_not_fit(tmp_path, step, works):
    done, report = gpu_check(tmp_path, *FAKE, options=("--steps", step, "--seconds", "40"))
    rows = report[step]["rows"]
    assert list(rows) == list(works())
    assert all(row["ok"] or row["error"] == "out of time" for row in rows.values()), rows
    name, first = next(iter(rows.items()))
    assert 0 < first["cuda"]["busy"] <= 1 and first["cpu"]["per_second"] > 0
    assert first.get("goal") == GOALS.get(name) and first.get("goal_met") is None
    assert f"| {name} |" in done.stdout


def test_every_call_that_takes_rows_is_timed(engine):
    cases = {case.method: case for case in (x.of_size(x.least) for x in array_calls().values())}
    timed = {method for method, case in cases.items() if case(engine) is not None}
    assert timed >= {name for name, kind in METHODS.items() if issubclass(kind, RowRequest)}


@pytest.mark.slow
def test_the_step_for_device_arrays(tmp_path):
    done, report = gpu_check(tmp_path, *FAKE, options=("--steps", "tensors"))
    rows = report["tensors"]["rows"]
    assert all(row["ok"] or row["error"] == "it is not installed" for row in rows.values()), rows
    assert rows["stream order"]["ok"] and rows["cupy"]["ok"]
    for method in "evaluate", "batch, own weights", "features", "showdown_values, river":
        assert f"| {method}, on the device |" in done.stdout


def test_sanitizer_errors_fail_a_run_that_is_out_of_time(tmp_path, monkeypatch):
    # Like the real tool, this one gives its error status only if the program exits with 0.
    program = tmp_path / "compute-sanitizer"
    program.write_text('#!/bin/sh\n"$7" "$8" "$9" cpu -1 || exit\nexit $4\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("benchmarks.gpu_check._TOOLS", {"memcheck": True})
    section = {}
    Check(0, small=True).sanitizer(section, time.monotonic() + 100)
    assert section["memcheck"] == {"ok": False, "cases": 0, "output": []}
    assert section["ok"] is False


@pytest.mark.slow
def test_a_fault_midway_fails_the_run_and_is_in_the_report(tmp_path):
    options = "--steps", "parity,shapes,sanitizer"
    done, report = gpu_check(tmp_path, *FAKE, "poison=700", "poison_after=4", options=options)
    assert (done.returncode, report["ok"]) == (1, False)
    assert "IllegalAddress" in str(report["parity"]["faults"])
    assert [report[step]["ok"] for step in ("shapes", "sanitizer")] == [False] * 2


def test_with_no_gpu_it_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done, report = gpu_check(tmp_path, "-m")
    assert (done.returncode, report["ok"], report["driver"]) == (1, False, None)
    assert "machine: FAILED" in done.stdout
    assert "parity" not in report

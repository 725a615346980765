"""Checks and measures the cuda back end on a real GPU, offline, within a time budget.

    python -m benchmarks.gpu_check [--seconds N] [--steps A,B] [--out FILE] [--device N] [--small]

It needs only this working tree, NumPy and CuPy; if the cpu back end is not built, then also CMake,
nanobind and a C++ compiler. It writes one JSON report, prints a summary, and exits with 1 if
anything was wrong. A missed goal, or work that did not fit the budget, is reported but not wrong.
"""

from __future__ import annotations

import sys
from pathlib import Path

# Nothing need be installed.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "client"))

import argparse
import importlib.util
import json
import os
import platform
import shutil
import subprocess
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks.gpu_speed import Section, Speed, verdict
from benchmarks.gpu_summary import VERDICTS, print_summary
from benchmarks.timing import processor, timed
from devtools import ROOT, gpu_cases
from devtools.extension import build_extension, load_extension
from gpu_equity import DeadlineError, Engine, Limits
from gpu_equity.backends.cuda import GPU_ONLY, open_cuda
from gpu_equity.control import Control

STEPS = {
    "parity": 6,
    "workloads": 6,
    "latency": 1,
    "arrays": 4,
    "tensors": 3,
    "shapes": 2,
    "sanitizer": 0,
}
"""In order, with their shares of the time. What one does not use goes to the later ones."""

_GRACE_SECONDS = 10
_LEAST_SANITIZER_SECONDS = 30
_FAKE_NOTE = "THE DRIVER WAS FAKE. No GPU ran anything, and these speeds say nothing about one."
# racecheck is advice: the sweeps read a bitmap that other lanes set, only to skip an atomic.
_TOOLS = {"memcheck": True, "initcheck": True, "synccheck": True, "racecheck": False}


class Check:
    """The steps. Each fills a section of the report, and stops at the time ``end``.

    A section's ``ok`` is True, False, or None if some of it was not checked.
    """

    speed: Speed

    def __init__(self, device: int, small: bool) -> None:
        self._device, self._small = device, small
        self.report: Section = {"ok": False, "driver": None, "small": small}

    def step(self, name: str) -> Callable[[Section, float], None]:
        """The method that runs a step."""
        owner = self if hasattr(self, name) else self.speed
        method: Callable[[Section, float], None] = getattr(owner, name)
        return method

    def machine(self, section: Section, end: float) -> None:
        """Compile the GPU's kernels while the extension builds, and say what they run on."""
        with ThreadPoolExecutor(1) as pool:
            building = pool.submit(timed, _ensure_extension, time.monotonic)
            self.speed = Speed(self._device, self._small)
            if not self._small:
                section["compile_seconds"], _ = timed(self.speed.gpu.warm, time.monotonic)
            section["build_seconds"], section["built_extension"] = building.result()
        import cupy

        gpus, threads = self.speed.gpu.info().devices, self.speed.cpu.info().devices
        if any("fake driver" in name for name in gpus):
            self.report |= {"driver": "fake", "note": _FAKE_NOTE}
            self.speed.judge = False
        else:
            self.report["driver"] = "real"
        section |= {
            "ok": True,
            "gpus": gpus,
            "cpu": f"{processor()}, {len(threads)} x {threads[0]}",
            "python": platform.python_version(),
            "cupy": cupy.__version__,
            "nvrtc": cupy.cuda.nvrtc.getVersion(),
        }

    def parity(self, section: Section, end: float) -> None:
        """Every case, on all GPUs together, against the cpu back end."""
        chosen = [name for name in gpu_cases.by_turns() if not self._small or "plo4: " in name]
        faults = section["faults"] = {}
        section["cases"] = 0
        with Engine(open_cuda(None, Limits().device_memory, gpu_only=True)) as gpu:
            for name in chosen:
                try:
                    with Control(max(end - time.monotonic(), 0)):
                        results = [gpu_cases.CASES[name](each) for each in (gpu, self.speed.cpu)]
                    if len(set(map(gpu_cases.fingerprint, results))) > 1:
                        faults[name] = "the bits differ"
                except DeadlineError:
                    break
                except Exception as error:
                    faults[name] = repr(error)
                section["cases"] += 1
                if gpu.lost:
                    break
        section["why"] = f"{section['cases']} of {len(chosen)} cases ran"
        section["ok"] = verdict([not faults, section["cases"] == len(chosen) or None])

    def sanitizer(self, section: Section, end: float) -> None:
        """Every case again, under each tool of compute-sanitizer."""
        folders = os.pathsep.join([*os.get_exec_path(), "/usr/local/cuda/bin"])
        program = shutil.which("compute-sanitizer", path=folders)
        seconds = end - time.monotonic()
        if program is None:
            section |= {"ok": None, "why": "compute-sanitizer is not installed"}
        elif seconds < _LEAST_SANITIZER_SECONDS:
            section |= {"ok": None, "why": "too little time is left"}
        else:
            # The cases stop by themselves, and early: killing the tool would leave them running.
            with ThreadPoolExecutor(len(_TOOLS)) as pool:
                runs = pool.map(lambda tool: _sanitize(program, tool, 0.8 * seconds - 10), _TOOLS)
                section |= dict(zip(_TOOLS, runs, strict=True))
            section["ok"] = verdict([section[tool]["ok"] for tool in _TOOLS if _TOOLS[tool]])
            section["why"] = "; ".join(
                f"{tool} {VERDICTS[section[tool]['ok']]}, {section[tool]['cases']} cases"
                for tool in _TOOLS
            )


def _ensure_extension() -> bool:
    """Returns whether it had to be built."""
    missing = importlib.util.find_spec("gpu_equity.kernels._native") is None
    if missing:
        load_extension(build_extension(ROOT / "build" / "gpu-check"))
    return missing


def _sanitize(program: str, tool: str, seconds: float) -> Section:
    command = [program, "--tool", tool, "--error-exitcode", "9", "--print-limit", "20"]
    command += [sys.executable, "-m", "benchmarks.gpu_cases", "cuda", f"{seconds:.0f}"]
    path = os.pathsep.join([str(ROOT), str(ROOT / "client"), os.environ.get("PYTHONPATH", "")])
    environment = {**os.environ, "PYTHONPATH": path, GPU_ONLY: "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    lines = (done.stdout + done.stderr).splitlines()
    others = [line for line in lines if line.partition(" = ")[0] not in gpu_cases.CASES]
    cases = len(lines) - len(others)
    ok = verdict([done.returncode == 0, cases == len(gpu_cases.CASES) or None])
    return {"ok": ok, "cases": cases, "output": others[:80]}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"), help="the report")
    parser.add_argument("--device", type=int, default=0, help="the GPU to measure")
    parser.add_argument("--seconds", type=float, default=460, help="the budget, with the builds")
    parser.add_argument("--steps", default=",".join(STEPS), help="which to run, of %(default)s")
    parser.add_argument("--small", action="store_true", help="tiny requests, for the fake driver")
    options = parser.parse_args()
    options.steps = options.steps.split(",")
    if unknown := set(options.steps) - set(STEPS):
        parser.error(f"no such step: {', '.join(sorted(unknown))}; choose from {', '.join(STEPS)}")
    if not 0 < options.seconds <= 1e6:
        parser.error(f"--seconds must be above 0 and at most 1e6, not {options.seconds:g}")
    return options


def main() -> int:
    """Run the steps. The report is written after each, so that a crash or a hang leaves one."""
    options = _options()
    end = time.monotonic() + options.seconds
    check = Check(options.device, options.small)
    report, steps = check.report, ["machine", *(step for step in STEPS if step in options.steps)]

    def save() -> None:
        options.out.write_text(json.dumps(report, indent=1) + "\n")

    def finish() -> None:
        save()
        print_summary(report, steps)
        print(report.get("note", ""), f"The report is in {options.out}.", sep="\n", flush=True)

    def give_up() -> None:
        try:
            finish()
        finally:
            os._exit(1)  # a kernel that hangs cannot be interrupted

    watchdog = threading.Timer(options.seconds + _GRACE_SECONDS, give_up)
    watchdog.daemon = True
    watchdog.start()
    for number, name in enumerate(steps):
        start, shares = time.monotonic(), [STEPS.get(step, 0) for step in steps[number:]]
        share = shares[0] / sum(shares) if shares[0] else 1
        section: Section = {"ok": False, "error": "it did not finish"}
        report[name] = section
        save()
        try:
            check.step(name)(section, start + share * (end - start))
            del section["error"]
        except Exception as error:
            section |= {"ok": False, "error": str(error), "traceback": traceback.format_exc()}
        section["seconds"] = round(time.monotonic() - start, 1)
        print(f"{name}: {VERDICTS[section['ok']]}", flush=True)
        if not report["machine"]["ok"]:
            break
    watchdog.cancel()
    report["ok"] = all(report[step]["ok"] is not False for step in steps if step in report)
    finish()
    return 0 if report["ok"] else 1


if __name__ == "__main__":
    sys.exit(main())

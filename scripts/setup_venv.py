#!/usr/bin/env python3
"""Makes .venv ready for scripts/run or, with --dev, for the tests. Quick when nothing has changed.

The checkout is installed in place, and again only when its C++, requirements or packages change.
"""

from __future__ import annotations

import ctypes
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
BUILD = "build/editable"


def run(*command: object) -> None:
    """Run a step. Standard output is left to the command that the user asked for."""
    words = list(map(str, command))
    if subprocess.run(words, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit(f"Setting up failed at: {' '.join(words)}")


def pip_install(*arguments: str) -> None:
    """Install into .venv, at the pinned versions."""
    quiet = "--quiet", "--disable-pip-version-check"
    run(PYTHON, "-m", "pip", "install", *quiet, "--constraint", "constraints.txt", *arguments)


def once(name: str, inputs: list[object], message: str, step: Callable[[], None]) -> None:
    """Do a step unless it last succeeded with these inputs. Files are compared by content."""
    digest = hashlib.sha256()
    for each in inputs:
        digest.update(each.read_bytes() if isinstance(each, Path) else repr(each).encode())
    stamp = VENV / f"{name}.stamp"
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        print(message, file=sys.stderr)
        stamp.unlink(missing_ok=True)
        step()
        stamp.write_text(digest.hexdigest())


def driver_version() -> int:
    """The newest major release of CUDA that the NVIDIA driver runs; 0 if there is no driver."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value // 1000


def compute_capabilities() -> list[float]:
    """The compute capability of each GPU that nvidia-smi reports."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        return [float(word) for word in subprocess.check_output(query, text=True).split()]
    except (OSError, ValueError, subprocess.CalledProcessError):
        return []


def choose_extras(driver: int, capabilities: list[float], dev: bool) -> list[str]:
    """Choose the cuda extra. Tests need one without a GPU too. NVRTC 13 needs Turing or later."""
    extras = ["dev", "plot", "dask"] if dev else []
    if driver == 12 or (driver > 12 and min(capabilities, default=7.5) < 7.5):
        return [*extras, "cuda12"]
    return [*extras, "cuda13"] if driver > 12 or (dev and sys.platform == "linux") else extras


def install_requirements(driver: int, dev: bool) -> None:
    """Install the requirements separately, so that adding dev tools does not rebuild the C++."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = choose_extras(driver, compute_capabilities() if driver else [], dev)
    for wanted, other in (("12", "13"), ("13", "12")):  # two CuPys overwrite each other
        if f"cuda{wanted}" in extras and any(VENV.glob(f"lib/*/*/cupy_cuda{other}x-*")):
            run(PYTHON, "-m", "pip", "uninstall", "--quiet", "--yes", f"cupy-cuda{other}x")
    optional = [each for extra in extras for each in project["optional-dependencies"][extra]]
    pip_install(*project["dependencies"], *optional)


def fastest_variant(cpuinfo: str) -> str:
    """The instruction set that kernels/host/module.cpp would pick; "" if it is not AVX."""
    flags = set(cpuinfo.split())
    if not flags >= {"avx2", "bmi2", "fma"}:
        return ""
    return "avx512" if flags >= {"avx512f", "avx512bw", "avx512dq", "avx512vl"} else "avx2"


def build_in_place(only_variant: str) -> None:
    """Install the checkout. The compiler and the folder let scripts/build-wheels share ccache."""
    os.environ.setdefault("CXX", "c++")
    shutil.rmtree(ROOT / BUILD, ignore_errors=True)  # CMake would remember a missing compiler
    settings = f"build-dir={BUILD}", f"cmake.define.ONLY_VARIANT={only_variant}"
    pip_install("--no-deps", *(f"--config-settings={x}" for x in settings), "--editable", ".")


def main(dev: bool) -> None:
    """Do whichever steps are out of date."""
    if sys.version_info < (3, 11):  # noqa: UP036
        newer = (shutil.which(f"python3.{minor}") for minor in range(11, 20))
        for python in filter(None, newer):
            if not subprocess.run([python, "-c", ""], stderr=subprocess.DEVNULL).returncode:
                os.execv(python, [python, *sys.argv])
        sys.exit("gpu-equity needs Python 3.11 or later. Set PYTHON to such an interpreter.")

    lock = os.open(ROOT, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)  # until this process ends
    if not PYTHON.exists():
        (VENV / "venv.stamp").unlink(missing_ok=True)
    make = sys.executable, "-m", "venv", "--clear", VENV
    once("venv", [str(ROOT)], "Making .venv.", lambda: run(*make))

    driver, project = driver_version(), ROOT / "pyproject.toml"
    once(
        "dev" if dev else "requirements",
        [project, ROOT / "constraints.txt", driver],
        "Installing the tools for the tests." if dev else "Installing the requirements.",
        lambda: install_requirements(driver, dev),
    )
    kernels = ROOT / "gpu_equity" / "kernels"
    sources = sorted([*kernels.glob("src/*/*"), *kernels.glob("host/*")])
    compiler = shutil.which(os.environ.get("CXX", "c++"))
    # The editable install records each module's path, which changes when it becomes a package.
    folders = ("gpu_equity", "client/gpu_equity_client")
    packages = sorted(str(x) for name in folders for x in (ROOT / name).rglob("__init__.py"))
    # The tests compare all instruction sets. Until they are set up, the fastest one is enough.
    cpuinfo, tested = Path("/proc/cpuinfo"), (VENV / "dev.stamp").exists()
    variant = fastest_variant(cpuinfo.read_text()) if cpuinfo.exists() and not tested else ""
    minutes = 2 if variant else 7
    once(
        "build",
        [project, ROOT / "CMakeLists.txt", *sources, compiler, packages, variant],
        f"Compiling the kernels: about {minutes} minutes of CPU time, spread over the cores.",
        lambda: build_in_place(variant),
    )


if __name__ == "__main__":
    main(dev="--dev" in sys.argv)

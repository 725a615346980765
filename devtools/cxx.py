"""Compiles the tests' C++ into build/. A library is rebuilt only when its sources change."""

from __future__ import annotations

import fcntl
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtools import ROOT
from gpu_equity.kernels.source import SOURCE_FOLDER, kernel_files

BUILD = ROOT / "build" / "tests"
COMPILER = os.environ.get("CXX", "c++")
_FLAGS = ("-std=c++17", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off")


def for_each_kernel_file(*flags: str) -> list[list[str]]:
    """The flags for compiling a source once around each file of kernels."""
    return [[*flags, f"-I{SOURCE_FOLDER}", f'-DKERNEL_FILE="{name}"'] for name in kernel_files()]


def compile_cxx(*arguments: object) -> None:
    """Run the compiler. On failure, raise RuntimeError with its messages."""
    command = [COMPILER, *_FLAGS, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")


def build_library(
    name: str, sources: Mapping[Path, Sequence[Sequence[str]]], link: Sequence[str] = ()
) -> Path:
    """Build a shared library. Each source is compiled once per list of flags given for it."""
    digest = hashlib.sha256(repr((COMPILER, _FLAGS, sources, link)).encode())
    for folder in sorted({*SOURCE_FOLDER.iterdir(), *(source.parent for source in sources)}):
        for path in sorted(folder.iterdir()):
            if path.suffix in (".h", ".cu", ".cpp"):
                digest.update(path.read_bytes())
    library = BUILD / f"{name}-{digest.hexdigest()[:16]}.so"
    BUILD.mkdir(parents=True, exist_ok=True)
    with open(BUILD / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # several workers of one test run may ask at once
        if not library.exists():
            _build(library, name, sources, link)
    return library


def _build(
    library: Path, name: str, sources: Mapping[Path, Sequence[Sequence[str]]], link: Sequence[str]
) -> None:
    jobs = [(source, *flags) for source, builds in sources.items() for flags in builds]
    with tempfile.TemporaryDirectory(dir=BUILD) as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = [Path(work, f"{number}.o") for number in range(len(jobs))]
        list(pool.map(lambda job, out: compile_cxx(*job, "-c", "-o", out), jobs, objects))
        compile_cxx("-shared", *objects, *link, "-o", Path(work, "linked"))
        for stale in BUILD.glob(f"{name}-*.so"):
            stale.unlink(missing_ok=True)
        Path(work, "linked").replace(library)

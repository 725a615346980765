"""Builds and loads the cpu back end's extension, for a working tree that is not installed."""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from devtools import ROOT

_NAME = "gpu_equity.kernels._native"


def build_extension(folder: Path) -> Path:
    """Build it with CMake and the installed nanobind, which needs no network."""
    configure = ["-S", str(ROOT), "-B", str(folder), "-DCMAKE_BUILD_TYPE=Release"]
    for arguments in (
        [*configure, f"-DPython_EXECUTABLE={sys.executable}"],
        ["--build", str(folder), "--parallel", str(os.cpu_count() or 1)],
    ):
        subprocess.run(["cmake", *arguments], check=True, stdout=sys.stderr)
    library = folder / f"_native{sysconfig.get_config_var('EXT_SUFFIX')}"
    if not library.exists():
        raise RuntimeError("the extension needs GCC or Clang, and Python's headers")
    return library


def load_extension(library: Path) -> ModuleType:
    """Make this file the extension that the cpu back end imports."""
    spec = importlib.util.spec_from_file_location(_NAME, library)
    if spec is None or spec.loader is None:
        raise ImportError(f"{library} is not an extension")
    module = sys.modules[_NAME] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

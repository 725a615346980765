"""The CUDA source of each kernel, as one text."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

SOURCE_FOLDER = Path(__file__).with_name("src")

# CuPy adds --device-as-default-execution-space, and NVRTC before 12.9 refuses to get it twice.
NVRTC_OPTIONS = (
    "--std=c++17",
    "--fmad=false",  # no fused multiply-add, here or on the host: both must round alike
    "--diag-suppress=177",  # a kernel need not use every constant of the headers that it includes
)


def kernel_files() -> list[str]:
    """The files of src/kernels/, as an ``#include`` names them. Each is compiled by itself."""
    return sorted(f"kernels/{path.name}" for path in SOURCE_FOLDER.glob("kernels/*.h"))


def kernels() -> list[tuple[str, int]]:
    """Every kernel's name and number of hole cards."""
    return sorted(_file_of())


def entry_name(kernel: str, hole: int) -> str:
    """The name of the ``__global__`` function."""
    return f"{kernel}_{hole}"


def cuda_source(kernel: str, hole: int) -> str:
    """The whole source of one entry point.

    Its includes are pasted in, because CuPy's compile cache ignores them.
    """
    seen = set()

    def paste(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = (SOURCE_FOLDER / name).read_text().replace("#pragma once\n", "")
        return re.sub(r'^#include "(.+)"$', lambda match: paste(match[1]), text, flags=re.M)

    code = paste("platform/device.cu") + paste(_file_of()[kernel, hole])
    return f"{code}\nENTRY({kernel}, {hole})\n"


@cache
def _file_of() -> dict[tuple[str, int], str]:
    """Each file ends with a macro, ``KERNELS``, that lists its entry points."""
    return {
        (kernel, int(hole)): name
        for name in kernel_files()
        for kernel, hole in re.findall(r"\bX\((\w+), (\d)\)", (SOURCE_FOLDER / name).read_text())
    }

"""The cpu back end's extension, built with AddressSanitizer and UBSan.

``python -m tests.gpu.sanitized LIBRARY [MEMORY]`` prints the cases' fingerprints for each set of
instructions. With ``shared`` or ``scratch``, launches get only half of that memory.
"""

from __future__ import annotations

import json
import platform
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import nanobind

from devtools.cxx import build_library, for_each_kernel_file
from devtools.extension import load_extension
from devtools.gpu_cases import fingerprints
from gpu_equity import Engine
from gpu_equity.backends.cpu import CpuDevice, open_cpu
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.source import SOURCE_FOLDER

# float-cast-overflow is not part of `undefined`.
_SANITIZE = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
_AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
_AVX512 = [*_AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]


def build() -> Path:
    """The extension, with each variant of CMakeLists.txt that this processor can run."""
    from gpu_equity.kernels import _native  # not at the top: main() must load its own first

    host, binder = SOURCE_FOLDER.with_name("host"), Path(nanobind.source_dir())
    folders = sysconfig.get_path("include"), nanobind.include_dir()
    includes = [f"-I{each}" for each in (*folders, binder.parent / "ext/robin_map/include")]
    variants = [["-DVARIANT=portable"]]
    if platform.machine() == "x86_64":
        includes.append("-DX86_VARIANTS")
        for name, options in (("avx2", _AVX2), ("avx512", _AVX512)):
            if name in _native.variants():
                variants.append([f"-DVARIANT={name}", f"-DLANES_{name.upper()}", *options])
    flags = ["-Og", "-g1", *_SANITIZE]
    sources = {
        host / "variant.cpp": [
            job for each in variants for job in for_each_kernel_file(*flags, *each)
        ],
        host / "module.cpp": [[*flags, *includes]],
        binder / "nb_combined.cpp": [["-O0", "-fno-strict-aliasing", *includes]],
    }
    return build_library("sanitized", sources, _SANITIZE)


class _Starved(CpuDevice):
    memory = ""

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        halved = [replace(x, **{self.memory: getattr(x, self.memory) // 2}) for x in launches]
        return super().run(halved)


def main(library: str, memory: str = "") -> None:
    """Run the cases on that build."""
    found = {}
    for instructions in load_extension(Path(library)).variants():
        backend = open_cpu(1, instructions)
        if memory:
            _Starved.memory = memory
            backend = replace(backend, devices=[_Starved("portable")])
        with Engine(backend) as engine:
            found[instructions] = fingerprints(engine, "plo4: exact" if memory else "")
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])

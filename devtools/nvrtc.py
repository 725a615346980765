"""Compiles a kernel as ``RawModule`` does, for a named GPU that need not be here.

This relies on private parts of CuPy 14.2.0, which constraints.txt pins.
"""

from __future__ import annotations

import io
import os
import re
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

from gpu_equity.kernels.source import NVRTC_OPTIONS, cuda_source

ARCHITECTURES = (75, 80, 89, 90, 120)


@dataclass(frozen=True)
class Compiled:
    """A kernel's machine code and the compiler's report on it."""

    cubin: bytes
    log: str

    def _figure(self, pattern: str) -> int:
        found = re.findall(pattern, self.log)
        if not found:
            raise ValueError(f"the compiler's report has no {pattern!r}:\n{self.log}")
        return max(map(int, found))

    @property
    def registers(self) -> int:
        """Registers per thread."""
        return self._figure(r"Used (\d+) registers")

    @property
    def stack(self) -> int:
        """Bytes of local memory per thread."""
        return self._figure(r"(\d+) bytes stack frame")

    @property
    def spills(self) -> int:
        """Bytes of registers stored to local memory, or loaded from it."""
        return self._figure(r"(\d+) bytes spill")


def compile_kernel(kernel: str, hole: int, architecture: int, *options: str) -> Compiled:
    """Compile one kernel for ``hole`` hole cards, with the back end's options and these."""
    return compile_source(cuda_source(kernel, hole), architecture, *options)


def compile_source(source: str, architecture: int, *options: str) -> Compiled:
    """Compile CUDA source, with the back end's options and these."""
    from cupy._core import core
    from cupy.cuda import compiler

    images: list[bytes] = []
    log = io.StringIO()
    compile_module = compiler._compile_module_with_cache

    def module() -> SimpleNamespace:
        return SimpleNamespace(load=images.append, _set_mapping=lambda mapping: None)

    def compile_only(*arguments: object, **keywords: object) -> None:
        compile_module(*arguments, **keywords)  # the caller accepts a real Module or None

    with (
        mock.patch.dict(os.environ, CUPY_CACHE_IN_MEMORY="1"),  # a cached kernel has no report
        mock.patch.multiple(
            compiler,
            function=SimpleNamespace(Module=module),
            _compile_module_with_cache=compile_only,
            _get_arch_for_options_for_nvrtc=lambda _: (f"-arch=sm_{architecture}", "cubin"),
        ),
    ):
        core.compile_with_cache(
            source,
            (*NVRTC_OPTIONS, "--ptxas-options=-v", *options),
            arch=str(architecture),
            prepend_cupy_headers=False,
            log_stream=log,
        )
    return Compiled(images[0] + b"\0", log.getvalue())  # CuPy drops the last byte

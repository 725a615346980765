"""The cpu back end: the kernels as a native extension, one device for each thread."""

from __future__ import annotations

import ctypes
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from gpu_equity.backends.base import Backend
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import lookup_tables
from gpu_equity.kernels.source import entry_name
from gpu_equity_client.errors import BackendError

_BRIEF = 5e4
"""Nanoseconds. A shorter launch keeps the GIL: in a busy server, reacquiring it costs more."""


class CpuDevice:
    """Runs launches on the calling thread, without the GIL. It has no state."""

    def __init__(self, instructions: str | None = None) -> None:
        try:
            from gpu_equity.kernels import _native
        except ImportError as error:
            raise BackendError(
                "the native extension is missing; install a C++ compiler and Python's headers, "
                f"then reinstall gpu-equity ({error})"
            ) from None
        variants = _native.variants()
        instructions = instructions or variants[0]
        if instructions not in variants:
            raise BackendError(
                f"this processor runs {', '.join(variants)}, not the instructions {instructions!r}"
            )
        self._run = _native.run
        self._library, self._instructions = _native.__file__, instructions
        self.name = f"cpu ({instructions})"

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        outputs = []
        for launch in launches:
            out = np.zeros(launch.output_shape, launch.dtype)
            words = (lookup_tables(launch.game), out, launch.first, launch.arguments)
            self._run(
                _entry(self._library, launch.kernel, launch.game.hole, self._instructions),
                words,
                launch.units,
                launch.shared,
                launch.scratch,
                bool(launch.cost < _BRIEF),
            )
            outputs.append(out)
        return outputs

    def memory_used(self) -> int:
        return 0


@cache
def _entry(library: str, kernel: str, hole: int, instructions: str) -> int:
    """The address of an entry point that kernels/host/variant.cpp exports."""
    function = ctypes.CDLL(library)[f"{entry_name(kernel, hole)}_{instructions}"]
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, or its CPU quota rounded up if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *map(math.ceil, _cpu_quotas(root))])


def _cpu_quotas(root: Path) -> Iterator[float]:
    """The quota in cores of this process's cgroup, and of each one above it, where they have one.

    A container may see its own cgroup as the top one, and the folders below then do not exist.
    """
    try:
        lines = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            mount, files = "", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        own = Path(group.lstrip("/"))
        for each in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / mount / each
            with suppress(OSError, ValueError):  # no quota is written as max, or as -1
                quota, period = map(int, " ".join((folder / x).read_text() for x in files).split())
                if quota > 0:
                    yield quota / period


def open_cpu(threads: int | None = None, instructions: str | None = None) -> Backend:
    """The cpu back end. ``instructions`` overrides the choice of avx512, avx2 or portable."""
    device = CpuDevice(instructions or os.environ.get("GPU_EQUITY_INSTRUCTIONS"))
    devices = [device] * (threads or usable_cores())
    return Backend("cpu", devices, slice_cost=4e6, inline_cost=3e5, scratch_on_host=True)

"""The cuda back end: the kernels compiled by NVRTC and launched through CuPy's public API."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np

from gpu_equity.backends.base import Backend, Device
from gpu_equity.backends.cpu import open_cpu
from gpu_equity.backends.cuda.compiler import LaunchShape
from gpu_equity.backends.cuda.conversion import converting
from gpu_equity.backends.cuda.device import STREAMS, CudaDevice
from gpu_equity.backends.cuda.placement import CudaPlacement
from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import Launch, Runner, WaveCost, written
from gpu_equity.kernels.layout import lookup_tables
from gpu_equity.kernels.specs.evaluate import Evaluate
from gpu_equity_client.errors import BackendError

__all__ = ["GPU_ONLY", "WARP_COST", "CudaBackend", "CudaDevice", "LaunchShape", "open_cuda"]

GPU_ONLY = "GPU_EQUITY_GPU_ONLY"
"""Set this environment variable to 1 to keep even the smallest launches on the GPU."""

WARP_COST = 2.5e5
"""One warp's work in a slice, in nanoseconds of a CPU core. A warp takes some 30 times as long."""
_USUAL_WARPS = 24  # per multiprocessor, for sizing work before its kernel is known
_FEW_UNITS = 32  # one core finishes this many in about the time that a warp takes for one

_T = TypeVar("_T")


@dataclass(frozen=True)
class CudaBackend(Backend):
    """Some GPUs, and the CPU for launches that are too small for them."""

    devices: Sequence[CudaDevice]

    def suits_helper(self, launch: Launch) -> bool:
        return _too_small(launch, self.helper)

    def holder(self, launch: Launch) -> Device | None:
        arrays = launch.device_arrays
        return cast(CudaPlacement, arrays[0].placement).device if arrays else None

    def with_device_arrays(self, call: Callable[[], _T], runner: Runner, to_device: bool) -> _T:
        return CudaPlacement(self.devices, runner, to_device).answer(call)

    def prepare(self, launch: Launch) -> None:
        unfit = next((array for array in launch.device_arrays if not array.plain), None)
        for each in [launch] if unfit is None else [launch, converting(unfit, None)]:
            lookup_tables(each.game)
            for device in self.devices:  # in turn, so that the later ones find CuPy's disk cache
                device.compiler.layout(each)

    def warm(self) -> None:
        for device in self.devices:
            device.compiler.compile_all()

    def release(self, device: Device) -> None:
        assert isinstance(device, CudaDevice)
        device.release()


def open_cuda(
    indices: Sequence[int] | None,
    memory_limit: int,
    threads: int | None = None,
    *,
    gpu_only: bool | None = None,
) -> CudaBackend:
    """The cuda back end on these GPUs, or on all. Each must first pass a self-test.

    Args:
        threads: The CPU threads for small launches; every core by default.
        gpu_only: Whether to run no launch on the CPU. By default ``GPU_EQUITY_GPU_ONLY`` decides.
    """
    devices = _open_devices(indices, memory_limit)
    helper = None
    if not (os.environ.get(GPU_ONLY) == "1" if gpu_only is None else gpu_only):
        with suppress(BackendError):  # the native extension is optional
            helper = open_cpu(threads)

    def wave(launch: Launch) -> int:
        return 0 if _too_small(launch, helper) else devices[0].wave(launch)

    usual_wave = devices[0].compiler.multiprocessors * _USUAL_WARPS
    return CudaBackend(
        "cuda",
        devices,
        WaveCost(WARP_COST, usual_wave, wave),
        inline_cost=-1,  # a launch would change the calling thread's current device
        shares_launches=True,
        in_flight=STREAMS,
        helper=helper,
    )


def _too_small(launch: Launch, cpu: Backend | None) -> bool:
    small = cpu is not None and (launch.cost <= cpu.inline_cost or launch.units <= _FEW_UNITS)
    return small and not launch.device_arrays


def _open_devices(indices: Sequence[int] | None, memory_limit: int) -> list[CudaDevice]:
    try:
        import cupy
    except ImportError as error:
        raise BackendError(
            f"CuPy cannot be imported; install the extra cuda12 or cuda13 ({error})"
        ) from None
    except OSError as error:
        raise BackendError(f"CuPy cannot start; is CUPY_CACHE_DIR writable? ({error})") from None
    try:
        count = cupy.cuda.runtime.getDeviceCount()
        for index in indices or ():
            if index >= count:
                raise BackendError(f"there is no GPU {index}; {count} are visible")
        # On other threads, so that the caller's current device stays as it is.
        with ThreadPoolExecutor() as pool:
            chosen = dict.fromkeys(indices or range(count))
            devices = list(pool.map(lambda index: _checked(index, memory_limit), chosen))
    except (RuntimeError, OSError, ImportError) as error:  # no driver, no NVRTC, too old a card
        raise BackendError(f"CUDA does not work here: {error}") from error
    if not devices:
        raise BackendError("no GPU is visible")
    return devices


def _checked(index: int, memory_limit: int) -> CudaDevice:
    """Open a GPU and run one launch: CuPy compiles lazily, so nothing less shows that it works."""
    device = CudaDevice(index, memory_limit)
    royal = np.array([51, 47], np.uint8), np.array([43, 39, 35], np.uint8)
    pokerval, strength = written(np.zeros((2, 1), np.uint32))
    launch = Evaluate(1, 3, *royal, pokerval, strength, None).launch(GAMES["holdem"], 1)
    try:
        device.run([launch])
        if pokerval[0] != 0x800EDCBA:
            raise BackendError(f"{device.name} gave a wrong answer to a known question")
    finally:
        device.release()
    return device

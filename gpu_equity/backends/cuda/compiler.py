"""Compiles kernels for one GPU on background threads, and finds how many warps of each fit."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from gpu_equity.backends.cpu import usable_cores
from gpu_equity.backends.cuda.gpu import Gpu
from gpu_equity.backends.cuda.parcel import aligned
from gpu_equity.control import checkpoint
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.source import NVRTC_OPTIONS, cuda_source, entry_name, kernels
from gpu_equity_client.errors import BackendError

_PLAIN_SHARED_BYTES = 48 * 1024  # more per block needs an opt-in
_CHECK_SECONDS = 0.02


@dataclass(frozen=True)
class LaunchShape:
    """How launches are laid over a GPU. It never changes a result."""

    warps_per_block: int = 2
    """The warps per block, at most 4."""
    warps_per_multiprocessor: int = 64
    """An upper bound. A kernel's registers and shared memory usually allow fewer."""
    shared_percent: int = -1
    """How much of the L1 cache should be shared memory; -1 leaves it to the driver."""


class Layout(NamedTuple):
    """How one kernel, with one amount of shared memory, fills the GPU."""

    kernel: Any
    """A ``cupy.RawKernel``."""
    registers: int
    shared: int
    """Bytes per warp."""
    warps_per_block: int
    wave: int
    """The warps that run at once on the whole GPU."""


class Compiler:
    """Any thread may ask for a kernel. It waits for the compilation, and can be cancelled."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self.multiprocessors = int(gpu.properties["multiProcessorCount"])
        self._shape = LaunchShape()
        # At least two threads, so that one compilation does not hold up an occupancy query.
        self._pool = ThreadPoolExecutor(max(usable_cores(), 2), "gpu-equity-compiler")
        self._lock = threading.Lock()
        self._kernels: dict[Hashable, Future[Any]] = {}
        self._layouts: dict[Hashable, Future[Layout]] = {}

    def reshape(self, shape: LaunchShape) -> None:
        """Use this shape from now on."""
        self._shape, self._layouts = shape, {}

    def compile_all(self) -> None:
        """Compile every kernel, in parallel."""
        for future in [self._kernel(*entry) for entry in kernels()]:
            result_of(future)

    def layout(self, launch: Launch) -> Layout:
        """The launch's kernel, compiled if need be, and its occupancy."""
        self._gpu.refuse_if_forked()
        entry, shared = (launch.kernel, launch.game.hole), aligned(launch.shared)
        known = self._layouts.get((entry, shared))
        if known and known.done() and not known.exception():
            return known.result()
        query = partial(self._occupancy, result_of(self._kernel(*entry)), shared)
        layout: Layout = result_of(self._once(self._layouts, (entry, shared), query))
        return layout

    def _kernel(self, kernel: str, hole: int) -> Future[Any]:
        return self._once(self._kernels, (kernel, hole), partial(self._compile, kernel, hole))

    def _once(
        self, futures: dict[Hashable, Future[Any]], key: Hashable, work: Callable[[], Any]
    ) -> Future[Any]:
        """Start the work unless it has been started. Work that failed is tried again."""
        with self._lock:
            future = futures.get(key)
            if future is None or (future.done() and future.exception()):
                future = futures[key] = self._pool.submit(work)
            return future

    def _compile(self, kernel: str, hole: int) -> Any:
        cupy = self._gpu.cupy
        try:
            with self._gpu.selected():
                module = cupy.RawModule(code=cuda_source(kernel, hole), options=NVRTC_OPTIONS)
                return module.get_function(entry_name(kernel, hole))
        except cupy.cuda.compiler.CompileException as error:
            raise BackendError(f"{kernel} did not compile: {error}") from error

    def _occupancy(self, kernel: Any, shared: int) -> Layout:
        shape, driver = self._shape, self._gpu.cupy.cuda.driver
        most = min(shape.warps_per_block, shape.warps_per_multiprocessor)
        warps = max(1, min(most, _PLAIN_SHARED_BYTES // (shared or 1)))
        with self._gpu.selected():
            if shared > _PLAIN_SHARED_BYTES:
                # CuPy gives every engine the same kernel, so none may ever lower this limit.
                limit = int(self._gpu.properties["sharedMemPerBlockOptin"])
                limit -= kernel.shared_size_bytes
                if shared > limit:
                    raise BackendError(
                        f"{kernel.name} needs {shared:,} bytes of shared memory for this request, "
                        f"and {self._gpu.name} has {limit:,}"
                    )
                kernel.max_dynamic_shared_size_bytes = limit
            kernel.preferred_shared_memory_carveout = shape.shared_percent
            blocks = driver.occupancyMaxActiveBlocksPerMultiprocessor(
                kernel.kernel.ptr, warps * LANES, warps * shared
            )
            registers = kernel.num_regs
        blocks = max(1, min(blocks, shape.warps_per_multiprocessor // warps))
        return Layout(kernel, registers, shared, warps, self.multiprocessors * blocks * warps)


def result_of(future: Future[Any]) -> Any:
    """Wait for another thread's work. The wait ends early if the call is cancelled."""
    while not future.done():
        checkpoint()
        wait([future], _CHECK_SECONDS)
    return future.result()

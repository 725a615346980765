"""The cuda back end: the kernels compiled by NVRTC and launched through CuPy's public API."""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.base import Backend
from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import Resident, tables
from gpu_equity.kernels.source import NVRTC_OPTIONS, cuda_source, entry_name
from gpu_equity.kernels.specs.evaluate import Evaluate
from gpu_equity_client.errors import BackendError, DeviceLostError, LimitError

# Statuses after which CUDA fails every later call in the process: ECC and NVLink faults, an
# illegal address, a time-out, an assertion, the other kernel faults, and "unknown".
_POISON = {214, 220, 700, 702, 710, 714, 715, 716, 717, 718, 719, 999}
_OUT_OF_MEMORY = 2
_PLAIN_SHARED_BYTES = 48 * 1024  # a block gets more only by asking
_GRID_WORDS = 7  # struct Grid


@dataclass(frozen=True)
class LaunchShape:
    """How launches are laid over a GPU. It never changes a result."""

    warps_per_block: int = 2
    """At most 4."""
    warps_per_multiprocessor: int = 24
    """About as many as the registers hold. Those that do not fit find no work left, and end."""
    shared_percent: int = -1
    """How much of the L1 cache should be shared memory; -1 leaves it to the driver."""


class CudaDevice:
    """One GPU. Only one thread at a time may use it, and it stays that thread's current device.

    Going back to the default device would make a context there, on a GPU that may not be ours.
    """

    def __init__(self, index: int, memory_limit: int) -> None:
        import cupy

        self._cupy = cupy
        self._device = cupy.cuda.Device(index)
        self._process = os.getpid()
        self._kernels: dict[str, Any] = {}
        self._residents: dict[int, tuple[weakref.ref[Any], Any]] = {}
        self._dead: list[int] = []
        self._memory_limit = memory_limit = int(memory_limit)
        self.shape = LaunchShape()
        self._device.use()
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._pool = cupy.cuda.MemoryPool()
        self._pool.set_limit(size=memory_limit)
        # A pool that is merely dropped keeps the blocks that it has split.
        weakref.finalize(self, _empty, self._pool, self._residents).atexit = False
        properties = cupy.cuda.runtime.getDeviceProperties(index)
        self._multiprocessors = int(properties["multiProcessorCount"])
        self._memory_used = 0
        self.name = f"cuda:{index} ({properties['name'].decode()})"

    def memory_used(self) -> int:
        return self._memory_used

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        if os.getpid() != self._process:
            raise BackendError("CUDA does not survive fork; make the Engine in the child process")
        # Out of memory: drop every resident array, and try again with fewer teams, and then one.
        for scratch_budget in (self._memory_limit // 2, self._memory_limit // 32, 0):
            outputs = self._try(launches, scratch_budget)
            if outputs is not None:
                return outputs
            self.release()
        raise LimitError(
            f"{self.name} has no room for this request, even with its cache emptied; "
            f"the limit device_memory is {self._memory_limit:,} bytes",
            limit="device_memory",
        )

    def release(self) -> None:
        """Give back all memory. The next launch uploads what it needs again."""
        _empty(self._pool, self._residents)
        self._memory_used = int(self._pool.total_bytes())

    def _try(self, launches: Sequence[Launch], scratch_budget: int) -> list[Output] | None:
        """The outputs, or ``None`` if the device's memory ran out."""
        cuda = self._cupy.cuda
        try:
            self._device.use()
            with self._stream, cuda.using_allocator(self._pool.malloc):
                outputs = self._launch(launches, scratch_budget)
            self._memory_used = int(self._pool.total_bytes())
            return outputs
        except cuda.memory.OutOfMemoryError:
            return None
        except cuda.compiler.CompileException as error:
            raise BackendError(f"{launches[0].kernel} did not compile: {error}") from error
        except (cuda.driver.CUDADriverError, cuda.runtime.CUDARuntimeError) as error:
            if error.status == _OUT_OF_MEMORY:
                return None
            failure = DeviceLostError if error.status in _POISON else BackendError
            raise failure(f"{self.name} failed: {error}") from error

    def _launch(self, launches: Sequence[Launch], scratch_budget: int) -> list[Output]:
        """One copy in, one kernel launch and one copy out, however many calls there are."""
        cupy = self._cupy
        self._forget_dead()
        ends = list(accumulate(launch.units for launch in launches))
        shared = _aligned(max(launch.shared for launch in launches))
        scratch = _aligned(max(launch.scratch for launch in launches))

        teams = min(ends[-1], self._multiprocessors * self.shape.warps_per_multiprocessor)
        teams = max(1, min(teams, scratch_budget // max(scratch, 1)))
        warps = max(1, min(self.shape.warps_per_block, teams, _PLAIN_SHARED_BYTES // (shared or 1)))
        blocks = teams // warps if scratch else -(-teams // warps)
        kernel = self._kernel(launches[0], warps * shared)

        sizes = [prod(each.output_shape) * np.dtype(each.dtype).itemsize for each in launches]
        offsets = list(accumulate(map(_aligned, sizes), initial=0))
        out = cupy.zeros(offsets[-1] + 8, np.uint8)  # and then Grid::taken
        workspace = cupy.empty(blocks * warps * scratch, np.uint8)

        parcel = _Parcel(_GRID_WORDS + 2 * len(launches))
        parcel.words[:5] = ends[-1], len(launches), shared // 4, scratch, workspace.data.ptr
        parcel.words[5] = out.data.ptr + offsets[-1]
        parcel.point(6, _GRID_WORDS)
        for call, launch in enumerate(launches):
            parcel.words[_GRID_WORDS + 2 * call] = ends[call]
            parcel.point(_GRID_WORDS + 2 * call + 1, len(parcel.words))
            header = (tables(launch.game), out.data.ptr + offsets[call], launch.first)
            for value in _flatten((header, launch.arguments)):
                if isinstance(value, Resident):
                    parcel.words.append(self._resident(value).data.ptr)
                elif isinstance(value, np.ndarray):
                    parcel.carry(value)
                else:
                    parcel.words.append(value or 0)
        grid = cupy.empty(parcel.size(), np.uint8)
        grid.set(parcel.pack(grid.data.ptr))

        kernel((blocks,), (warps * LANES,), (grid,), shared_mem=warps * shared)
        host = out.get()
        return [
            host[offset : offset + size].view(launch.dtype).reshape(launch.output_shape)
            for launch, offset, size in zip(launches, offsets[:-1], sizes, strict=True)
        ]

    def _kernel(self, launch: Launch, shared_bytes: int) -> Any:
        name = entry_name(launch.kernel, launch.game.hole)
        if name not in self._kernels:
            code = cuda_source(launch.kernel, launch.game.hole)
            module = self._cupy.RawModule(code=code, options=NVRTC_OPTIONS)
            self._kernels[name] = module.get_function(name)
        kernel = self._kernels[name]
        kernel.max_dynamic_shared_size_bytes = max(shared_bytes, _PLAIN_SHARED_BYTES)
        kernel.preferred_shared_memory_carveout = self.shape.shared_percent
        return kernel

    def _resident(self, array: Resident) -> Any:
        key, dead = id(array), self._dead
        entry = self._residents.get(key)
        if entry is None or entry[0]() is not array:
            # Not asarray, which would keep a pinned buffer of the same size on the host for good.
            copy = self._cupy.empty(array.nbytes, np.uint8)
            copy.set(_bytes(array))
            entry = self._residents[key] = weakref.ref(array, lambda _: dead.append(key)), copy
        return entry[1]

    def _forget_dead(self) -> None:
        while self._dead:
            key = self._dead.pop()
            if key in self._residents and self._residents[key][0]() is None:
                del self._residents[key]


class _Parcel:
    """Words, and the arrays that some of them point to, for one copy to the device."""

    def __init__(self, words: int) -> None:
        self.words = [0] * words
        self._inner: list[int] = []  # words that hold an offset into the words
        self._arrays: list[tuple[int, NDArray[Any]]] = []

    def point(self, word: int, to_word: int) -> None:
        self.words[word] = 8 * to_word
        self._inner.append(word)

    def carry(self, array: NDArray[Any]) -> None:
        self._arrays.append((len(self.words), array))
        self.words.append(0)

    def size(self) -> int:
        return _aligned(8 * len(self.words)) + sum(_aligned(a.nbytes) for _, a in self._arrays)

    def pack(self, address: int) -> NDArray[np.uint8]:
        packed = np.zeros(self.size(), np.uint8)
        words = packed[: 8 * len(self.words)].view(np.uint64)
        words[:] = self.words
        words[self._inner] += np.uint64(address)
        at = _aligned(words.nbytes)
        for word, array in self._arrays:
            words[word] = address + at
            packed[at : at + array.nbytes] = _bytes(array)
            at += _aligned(array.nbytes)
        return packed


def _empty(pool: Any, residents: dict[int, Any]) -> None:
    residents.clear()
    pool.free_all_blocks()


def _aligned(size: int) -> int:
    return size + -size % 128


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(array).reshape(-1).view(np.uint8)


def _flatten(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for item in value:
            yield from _flatten(item)
    else:
        yield value


def open_cuda(indices: Sequence[int] | None, memory_limit: int) -> Backend:
    """The cuda back end on these GPUs, or on all. Each must first get a known answer right."""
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
    # Only its owner thread uses a GPU, so nothing runs inline.
    return Backend("cuda", devices, slice_cost=4e9, inline_cost=-1, shares_launches=True)


def _checked(index: int, memory_limit: int) -> CudaDevice:
    """RawModule is lazy, so only a launch shows that compiling and running both work."""
    device = CudaDevice(index, memory_limit)
    royal = np.array([51, 47, 0, 0, 0], np.uint8), np.array([43, 39, 35, 0, 0, 0], np.uint8)
    launch = Launch(Evaluate(1, 3, *royal), GAMES["holdem"], 1, 1, (3, LANES), np.uint32, True)
    if device.run([launch])[0][0, 0] != 0x800EDCBA:
        raise BackendError(f"{device.name} gave a wrong answer to a known question")
    return device

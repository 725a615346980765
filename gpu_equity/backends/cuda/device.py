"""Runs launches on one GPU, two at a time."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gpu_equity.backends.cuda.compiler import Compiler, Layout, result_of
from gpu_equity.backends.cuda.conversion import converting
from gpu_equity.backends.cuda.gpu import Gpu, NoRoomError
from gpu_equity.backends.cuda.memory import Buffer, Memory
from gpu_equity.backends.cuda.parcel import Parcel, aligned
from gpu_equity.backends.cuda.results import ResultMemory
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity_client.device import DeviceArray
from gpu_equity_client.errors import BackendError, CancelledError, InvalidInputError, LimitError

STREAMS = 2
"""While one stream's kernel runs, the other copies its results out and queues the next kernel."""

_SMALLEST_BUFFER = 1 << 16


class Traced(NamedTuple):
    """One kernel launch, as ``CudaDevice.tracing`` records it."""

    layout: Layout
    units: int
    warps: int
    bytes_in: int
    bytes_out: int
    start: float
    """In seconds since tracing began, by CUDA events. It may then wait for the other stream."""
    end: float


class _Channel:
    """A stream and its buffers. One launch at a time uses it."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.pinned = np.empty(0, np.uint8)
        self.transfer, self.workspace, self.converted = Buffer(), Buffer(), Buffer()


class CudaDevice:
    """One GPU. ``run`` and ``release`` make it the calling thread's current device."""

    def __init__(self, index: int, memory_limit: int) -> None:
        self.gpu = gpu = Gpu(index)
        self._cuda = gpu.cupy.cuda
        self.name = gpu.name
        self.compiler = Compiler(gpu)
        self.memory_limit = int(memory_limit)
        self._memory = Memory(gpu, self.memory_limit)
        self._results = ResultMemory(gpu, self.memory_limit)
        self._allocator = ThreadPoolExecutor(1, "gpu-equity-results")
        self._turnstile = threading.Lock()  # held while waiting for a channel, or for all of them
        self._idle: queue.LifoQueue[_Channel] = queue.LifoQueue()
        for _ in range(STREAMS):
            self._idle.put(_Channel(self._cuda.Stream(non_blocking=True)))
        self._trace: list[Traced] | None = None
        self._trace_origin: Any = None

    def memory_used(self) -> int:
        return self._memory.used + self._results.cached

    def wave(self, launch: Launch) -> int:
        """How many of the launch's units can run at once."""
        return self._wave(self.compiler.layout(launch), aligned(launch.scratch))

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        """One copy in, one kernel launch and one copy out, however many calls there are."""
        with suppress(NoRoomError), self._channels(1) as (channel,), self.gpu.selected():
            return self._convert_and_launch(channel, launches, cramped=False)
        # Out of memory: wait for the other stream, free everything, and take what room there is.
        with suppress(NoRoomError), self._channels(STREAMS) as channels, self.gpu.selected():
            self._free(channels)
            return self._convert_and_launch(channels[-1], launches, cramped=True)
        raise LimitError(
            f"{self.name} has no room for this request, even with its cache emptied; "
            f"the limit device_memory is {self._memory.limit:,} bytes",
            limit="device_memory",
        )

    def result_zeros(self, size: int) -> Any:
        """A ``cupy.cuda.MemoryPointer`` to memory for a result. Any thread may call this."""

        def allocate() -> Any:
            with self.gpu.selected(), self.gpu.spare_stream() as stream:
                pointer = self._results.zeros(size, stream)
                stream.synchronize()
            return pointer

        if self.gpu.is_current and not self._results.must_wait(size):
            return allocate()
        return result_of(self._allocator.submit(allocate))

    def drain(self) -> None:
        """Wait for the launches that are running now."""
        with self._channels(STREAMS):
            pass

    def release(self) -> None:
        """Give back all memory. The next launch uploads what it needs again."""
        with suppress(BackendError):  # after a fork, or in a lost context, nothing can be freed
            self.gpu.refuse_if_forked()
            with self._channels(STREAMS) as channels, self.gpu.selected():
                self._free(channels)

    @contextmanager
    def tracing(self) -> Iterator[list[Traced]]:
        """For benchmarks: a list that each launch is added to."""
        with self._channels(STREAMS) as channels, self.gpu.selected():
            self._trace_origin = self._mark(channels[0])
            channels[0].stream.synchronize()
            trace = self._trace = []
        try:
            yield trace
        finally:
            self._trace = None

    @contextmanager
    def _channels(self, count: int) -> Iterator[list[_Channel]]:
        with self._turnstile:
            channels = [self._idle.get() for _ in range(count)]
        try:
            yield channels
        finally:
            for channel in channels:
                self._idle.put(channel)

    def _free(self, channels: list[_Channel]) -> None:
        for channel in channels:
            channel.pinned = np.empty(0, np.uint8)
            self._memory.resize(channel.transfer, 0)
            self._memory.resize(channel.workspace, 0)
            self._memory.resize(channel.converted, 0)
        self._memory.evict()
        self._results.clear()

    def _wave(self, layout: Layout, scratch: int) -> int:
        """The warps to launch, given that the workspaces may take half of the memory limit."""
        fitting = self._memory.limit // (2 * STREAMS) // scratch if scratch else layout.wave
        return max(1, min(layout.wave, fitting - fitting % layout.warps_per_block))

    def _convert_and_launch(
        self, channel: _Channel, launches: Sequence[Launch], cramped: bool
    ) -> list[Output]:
        """Device arrays of another type or layout than the kernel's are converted first."""
        arrays: list[Any] = [array for launch in launches for array in launch.device_arrays]
        if any(array.placement.ended for array in arrays):
            raise CancelledError("the call was cancelled")
        converted = {}
        if unfit := [array for array in arrays if array.size and not array.plain]:
            sizes = [aligned(array.nbytes) for array in unfit]
            self._reserve(channel.converted, sum(sizes), cramped)
            starts = accumulate(sizes, initial=channel.converted.address)
            converted = dict(zip(unfit, starts, strict=False))
            conversions = [converting(*each) for each in converted.items()]
            counts = self._launch(channel, conversions, {}, cramped)
            for array, misfits in zip(converted, counts, strict=True):
                if array.misfit and misfits[0]:
                    raise InvalidInputError(array.misfit)
        return self._launch(channel, launches, converted, cramped)

    def _launch(
        self,
        channel: _Channel,
        launches: Sequence[Launch],
        converted: Mapping[DeviceArray, int],
        cramped: bool,
    ) -> list[Output]:
        stream, trace = channel.stream, self._trace
        layout = self.compiler.layout(max(launches, key=lambda launch: launch.shared))

        def address_of(array: Any) -> int:
            if type(array) is DeviceArray:
                return converted.get(array, array.address)
            return self._memory.address_of(array, stream)

        parcel = Parcel(launches, address_of)
        self._reserve_transfer(channel, parcel.size, cramped)
        scratch = aligned(max(launch.scratch for launch in launches))
        teams = min(parcel.units, self._wave(layout, scratch))
        teams = self._reserve_workspace(channel, teams, scratch, cramped)
        warps = min(layout.warps_per_block, teams)
        blocks = teams // warps if scratch else -(-teams // warps)

        host, device = channel.pinned, channel.transfer.pointer
        pinned, inputs, outputs = host.ctypes.data, parcel.inputs_end, parcel.outputs_end
        parcel.pack(host, device.ptr, layout.shared, scratch, channel.workspace.address)
        device.copy_from_host_async(pinned, inputs, stream)
        (device + inputs).memset_async(0, parcel.size - inputs, stream)
        start = None if trace is None else self._mark(channel)
        with stream:
            grid = np.uint64(device.ptr)
            layout.kernel((blocks,), (warps * LANES,), (grid,), shared_mem=warps * layout.shared)
        end = None if trace is None else self._mark(channel)
        (device + inputs).copy_to_host_async(pinned + inputs, outputs - inputs, stream)
        stream.synchronize()

        if trace is not None:
            times = [self._cuda.get_elapsed_time(self._trace_origin, x) / 1e3 for x in (start, end)]
            sizes = parcel.units, blocks * warps, inputs, outputs - inputs
            trace.append(Traced(layout, *sizes, *times))
        return parcel.unpack(host)

    def _mark(self, channel: _Channel) -> Any:
        event = self._cuda.Event()
        event.record(channel.stream)
        return event

    def _reserve(self, buffer: Buffer, size: int, cramped: bool) -> None:
        """Allocating waits for the whole GPU, so the buffers grow by doubling."""
        if buffer.size < size:
            roomy = max(1 << (size - 1).bit_length(), _SMALLEST_BUFFER)
            self._memory.resize(buffer, size if cramped else roomy)

    def _reserve_transfer(self, channel: _Channel, size: int, cramped: bool) -> None:
        self._reserve(channel.transfer, size, cramped)
        if len(channel.pinned) < size:
            memory = self._cuda.PinnedMemory(channel.transfer.size)
            channel.pinned = np.frombuffer(self._cuda.PinnedMemoryPointer(memory, 0), np.uint8)

    def _reserve_workspace(self, channel: _Channel, teams: int, scratch: int, cramped: bool) -> int:
        """Returns how many teams have scratch memory, which is fewer only if ``cramped``."""
        while channel.workspace.size < teams * scratch:
            try:
                with self.gpu.selected():
                    self._memory.resize(channel.workspace, teams * scratch)
            except NoRoomError:
                if not cramped or teams == 1:
                    raise
                teams = teams * 3 // 4
        return teams

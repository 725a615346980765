"""The memory of the results that stay on a GPU."""

from __future__ import annotations

import threading
import weakref
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from gpu_equity.backends.cuda.gpu import Gpu, NoRoomError

_MOST_DROPPED = 256 << 20
_MOST_DROPPED_BLOCKS = 256


class ResultMemory:
    """Blocks that are safe to reuse. Use it only while the GPU is selected.

    A caller may drop a result while a kernel that reads it still waits in some stream, so CuPy's
    pools will not do. Dropped blocks are set aside, and many become free at once, after one wait
    for the whole GPU.
    """

    def __init__(self, gpu: Gpu, limit: int) -> None:
        self._gpu, self._cuda = gpu, gpu.cupy.cuda
        self._most_dropped = min(_MOST_DROPPED, limit // 8)
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        """Free everything but the results that callers still hold, which are freed as they go."""
        self._dropped: deque[Any] = deque()  # finalizers add to it, so it has no lock
        self._free: defaultdict[int, list[Any]] = defaultdict(list)

    @property
    def cached(self) -> int:
        """The bytes that no caller holds any more. Any thread may read this."""
        return self._dropped_bytes() + sum(n * len(x) for n, x in self._free.copy().items())

    def must_wait(self, size: int) -> bool:
        """Whether ``zeros`` would wait for the whole GPU."""
        if self._free.get(_rounded(size)):
            return False
        many = len(self._dropped) > _MOST_DROPPED_BLOCKS
        return many or self._dropped_bytes() > self._most_dropped

    def zeros(self, size: int, stream: Any) -> Any:
        """A ``cupy.cuda.MemoryPointer``. Its memory is cleared once ``stream`` is done."""
        with self._lock:
            if self.must_wait(size):
                self._recycle()
            block = self._block(_rounded(size))
        lease = _Lease(block, self._dropped)
        memory = self._cuda.UnownedMemory(block.ptr, size, lease, self._gpu.index)
        pointer = self._cuda.MemoryPointer(memory, 0)
        pointer.memset_async(0, size, stream)
        return pointer

    def _block(self, size: int) -> Any:
        with suppress(IndexError):
            return self._free[size].pop()
        with suppress(NoRoomError), self._gpu.selected():
            return self._cuda.Memory(size)
        self.clear()  # freeing waits for the whole GPU
        return self._cuda.Memory(size)

    def _recycle(self) -> None:
        """Blocks that nobody has wanted since the last time are freed."""
        dropped = self._dropped
        blocks = [dropped.popleft() for _ in range(len(dropped))]
        self._cuda.runtime.deviceSynchronize()
        self._free = defaultdict(list)
        for block in blocks:
            self._free[block.size].append(block)

    def _dropped_bytes(self) -> int:
        return sum(block.size for block in self._dropped.copy())


class _Lease:
    """Owns a block for as long as any array refers to it."""

    def __init__(self, block: Any, dropped: deque[Any]) -> None:
        self._block, self._dropped = block, weakref.ref(dropped)

    def __del__(self) -> None:
        if (dropped := self._dropped()) is not None:
            dropped.append(self._block)


def _rounded(size: int) -> int:
    """Up by at most an eighth, so that batches of about one size share blocks."""
    step = max(512, 1 << size.bit_length() >> 4)
    return max(size + -size % step, step)

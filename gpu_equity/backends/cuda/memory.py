"""What the back end holds on one GPU: copies of resident arrays, and each stream's buffers."""

from __future__ import annotations

import threading
import weakref
from typing import Any

from gpu_equity.backends.cuda.gpu import Gpu, NoRoomError
from gpu_equity.backends.cuda.parcel import as_bytes
from gpu_equity.kernels.layout import Resident


class Buffer:
    """Device memory that one stream keeps between launches."""

    def __init__(self) -> None:
        self.size = 0
        self.pointer: Any = None
        """A ``cupy.cuda.MemoryPointer``, unless it is empty."""

    @property
    def address(self) -> int:
        """0 if it is empty."""
        return int(self.pointer.ptr) if self.size else 0


class Memory:
    """Keeps resident arrays and buffers under one limit. Use it only while the GPU is selected.

    Resident arrays come and go often, so they use a CuPy pool. Buffers are allocated directly: a
    pool would carve small arrays out of a large free buffer, and then could not give it back.
    """

    def __init__(self, gpu: Gpu, limit: int) -> None:
        self._cuda = gpu.cupy.cuda
        self.limit = limit
        self.used = 0
        """Bytes. Any thread may read this."""
        self._lock = threading.Lock()
        self._pool = self._cuda.MemoryPool()
        self._buffered = 0
        self._residents: dict[int, tuple[weakref.ref[Any], Any]] = {}
        self._dead: list[int] = []
        self._count()

    def address_of(self, array: Resident, stream: Any) -> int:
        """Where the array's copy is, after uploading it if there is none.

        The copy stays until the array is collected or ``evict`` is called.
        """
        key, dead = id(array), self._dead
        with self._lock:
            entry = self._residents.get(key)
            if entry is None or entry[0]() is not array:
                self._forget_dead()
                source, copy = as_bytes(array), self._pool.malloc(array.nbytes)
                self._count()
                copy.copy_from_host_async(source.ctypes.data, source.nbytes, stream)
                stream.synchronize()  # before the source is dropped, or another stream reads it
                entry = self._residents[key] = weakref.ref(array, lambda _: dead.append(key)), copy
        return int(entry[1].ptr)

    def resize(self, buffer: Buffer, size: int) -> None:
        """Give a buffer new memory. If there is no room, it is left empty."""
        with self._lock:
            self._buffered -= buffer.size
            buffer.size, buffer.pointer = 0, None
            self._count()
            if not size:
                return
            if self.used + size > self.limit:
                self._forget_dead()
                self._pool.free_all_blocks()
                self._count()
            if self.used + size > self.limit:
                raise NoRoomError(f"{size:,} more bytes would pass the limit device_memory")
            buffer.pointer = self._cuda.MemoryPointer(self._cuda.Memory(size), 0)
            buffer.size = size
            self._buffered += size
            self._count()

    def evict(self) -> None:
        """Drop every resident array. No launch may be in flight."""
        with self._lock:
            self._residents.clear()
            self._pool.free_all_blocks()
            self._count()

    def _count(self) -> None:
        self._pool.set_limit(size=max(self.limit - self._buffered, 1))  # 0 would mean no limit
        self.used = self._buffered + int(self._pool.total_bytes())

    def _forget_dead(self) -> None:
        while self._dead:
            key = self._dead.pop()
            if key in self._residents and self._residents[key][0]() is None:
                del self._residents[key]

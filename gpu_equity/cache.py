"""A cache that is bounded in bytes and safe to share between threads."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, NamedTuple


class CacheStats(NamedTuple):
    """The size of a cache, and the hits and misses of its counted look-ups."""

    bytes: int
    hits: int
    misses: int


class ByteCache:
    """A least-recently-used cache that holds at most ``capacity`` bytes."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._bytes = self._hits = self._misses = 0

    def get(self, key: Hashable, counted: bool = False) -> Any:
        """The value of ``key``, or ``None``. Only ``counted`` look-ups show in `stats`."""
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                self._misses += counted
                return None
            self._hits += counted
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: Hashable, value: Any, nbytes: int) -> Any:
        """Store ``value`` if it fits. Returns it, or the value that ``key`` already had."""
        if nbytes > self._capacity:
            return value
        with self._lock:
            if entry := self._entries.get(key):
                return entry[0]
            self._entries[key] = value, nbytes
            self._bytes += nbytes
            evicted = []  # freed after the lock, as their finalisers may run anything
            while self._bytes > self._capacity:
                evicted.append(self._entries.popitem(last=False)[1])
                self._bytes -= evicted[-1][1]
        return value

    def stats(self) -> CacheStats:
        """The current size and counts."""
        with self._lock:
            return CacheStats(self._bytes, self._hits, self._misses)

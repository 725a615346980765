"""Caches that threads can share: one bounded in bytes, and one for a computed attribute."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar, cast

T = TypeVar("T")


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

    def put(self, key: Hashable, value: T, nbytes: int) -> T:
        """Store ``value`` if it fits. Returns it, or the value that ``key`` already had."""
        if nbytes > self._capacity:
            return value
        with self._lock:
            if entry := self._entries.get(key):
                return cast(T, entry[0])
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


class lazy(Generic[T]):
    """Like ``functools.cached_property``, but with no lock.

    Python 3.11's has one lock for all instances, so one slow call would block all the others.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: object = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]  # for doctest and help()
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value

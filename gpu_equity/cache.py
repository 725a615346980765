"""What threads share: a cache bounded in bytes, computed attributes, and work in progress."""

from __future__ import annotations

import os
import threading
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar, cast

from gpu_equity.control import checkpoint
from gpu_equity.memory import Footprint

T = TypeVar("T")


class CacheStats(NamedTuple):
    """The size of a cache, and the hits and misses of its counted look-ups."""

    bytes: int
    hits: int
    misses: int


@dataclass(slots=True)
class _Entry:
    value: Any
    own: int
    footprint: Footprint | None
    counted: int = 0
    """Of the footprint's bytes."""


class ByteCache:
    """A least-recently-used cache that holds at most ``capacity`` bytes."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self._changed: deque[Hashable] = deque()
        self._bytes = self._hits = self._misses = self.own_bytes = 0

    def get(self, key: Hashable, counted: bool = False) -> Any:
        """The value of ``key``, or ``None``. Only ``counted`` look-ups show in `stats`."""
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                self._misses += counted
                return None
            self._hits += counted
            self._entries.move_to_end(key)
            return entry.value

    def put(self, key: Hashable, value: T, nbytes: int, footprint: Footprint | None = None) -> T:
        """Store ``value`` if it fits. Returns it, or the value that ``key`` already had.

        Its size is ``nbytes`` and its ``footprint``, which may grow and shrink later.
        """
        if nbytes + (footprint.nbytes if footprint else 0) > self._capacity:
            return value
        with self._lock:
            if entry := self._entries.get(key):
                return cast(T, entry.value)
            self._entries[key] = _Entry(value, nbytes, footprint)
            self._bytes, self.own_bytes = self._bytes + nbytes, self.own_bytes + nbytes
            if footprint:
                footprint.on_change = partial(self._changed.append, key)
                self._changed.append(key)
        self.trim()
        return value

    def trim(self) -> None:
        """Measure the entries whose footprints have changed, and evict what no longer fits."""
        while self._changed:
            with self._lock:
                entry = self._entries.get(self._changed.popleft()) if self._changed else None
                if entry and entry.footprint:
                    now = entry.footprint.nbytes
                    self._bytes, entry.counted = self._bytes + now - entry.counted, now
        while self._bytes > self._capacity and self.evict():
            pass

    def evict(self) -> bool:
        """Drop the least recently used entry, if there is one."""
        with self._lock:
            if not self._entries:
                return False
            _, entry = self._entries.popitem(last=False)
            self._bytes -= entry.own + entry.counted
            self.own_bytes -= entry.own
            if entry.footprint:
                entry.footprint.on_change = None
        return True  # the entry is freed here, after the lock, as its finalisers may run anything

    def stats(self) -> CacheStats:
        """The current size and counts."""
        self.trim()
        return CacheStats(self._bytes, self._hits, self._misses)


_in_progress: dict[Hashable, threading.Event] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_progress.clear)


@contextmanager
def one_at_a_time(key: Hashable) -> Iterator[None]:
    """A lock per key, so that threads that want the same value can share the first one's work."""
    mine = threading.Event()
    while (other := _in_progress.setdefault(key, mine)) is not mine:
        other.wait(0.02)
        checkpoint()
    try:
        yield
    finally:
        _in_progress.pop(key, None)
        mine.set()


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


class shared_lazy(lazy[T]):
    """A ``lazy`` that is large or slow. Threads that ask at once wait for the first."""

    def __get__(self, instance: object, owner: object = None) -> T:
        name = self._compute.__name__
        with one_at_a_time((id(instance), name)):
            if instance is not None and name in vars(instance):
                return cast(T, vars(instance)[name])
            return super().__get__(instance, owner)

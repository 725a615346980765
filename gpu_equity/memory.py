"""One budget of host memory for all of an engine's calls and caches.

A call says what it is about to allocate, with ``reserve`` or ``make_room``. Arrays that may outlive
it, such as a cached range's, are counted by a ``Footprint`` for as long as they exist.

No call waits while it holds memory, so none can deadlock. One that does not fit gives up all that
it has, waits for twice what it needed, and starts again, which is safe as calls have no effects.
"""

from __future__ import annotations

import heapq
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from numpy.typing import NDArray

from gpu_equity.control import checkpoint
from gpu_equity.limits import Limits
from gpu_equity_client.errors import LimitError

_T = TypeVar("_T")

SMALL = 1 << 20
"""A call that needs less never waits."""
ALWAYS_ALLOWED = 256 << 20
"""However low the limit, a call's ranges may take this much. It then runs alone."""

_MODEST, _LEFT_FOR_MODEST = 1 / 64, 1 / 16  # shares of the budget
_POLL_SECONDS = 0.02


class Evictable(Protocol):
    """A cache that gives way to calls."""

    @property
    def own_bytes(self) -> int:
        """What it holds that no ``Footprint`` counts."""

    def trim(self) -> None:
        """Get back within its own capacity, after its values have grown."""

    def evict(self) -> bool:
        """Drop the least recently used entry, if there is one."""


class _Restart(BaseException):
    """Unwinds a call that has to wait for ``args[0]`` bytes."""


class _Account:
    """One attempt at a call. The defaults are on the class, so that a small call sets few."""

    granted = 0
    """Its part of the budget, which only grows."""
    arrays = 0
    """The live arrays that it has counted."""
    working = 0
    is_open = True

    def __init__(self, budget: MemoryBudget) -> None:
        self.budget = budget


_account: ContextVar[_Account | None] = ContextVar("gpu_equity_memory", default=None)
_kept_open: ContextVar[ExitStack | None] = ContextVar("gpu_equity_kept_open", default=None)


class MemoryBudget:
    """Shares ``limits.host_memory``. Waiting calls start in the order in which they came."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.caches = limits, list[Evictable]()
        self._turns = itertools.count()
        self._used = self._requests = 0
        self._reset()
        _budgets.add(self)

    def _reset(self) -> None:
        self._changed = threading.Condition()  # re-entrant: an array may be freed at any moment
        self._waiting: list[int] = []
        self._large: set[_Account] = set()

    @property
    def used(self) -> int:
        """The bytes that calls have been granted, that requests take, and that caches hold."""
        return self._used + self._requests + sum(cache.own_bytes for cache in self.caches)

    @property
    def waiting(self) -> int:
        """The calls that wait for memory."""
        return len(self._waiting)

    def run(self, work: Callable[..., _T], *arguments: Any) -> _T:
        """Run a call, once there is room for it."""
        if (outer := _account.get()) is not None and outer.budget is self:
            return work(*arguments)
        turn, needed = next(self._turns), 0
        while True:
            token = _account.set(account := _Account(self))
            try:
                if needed:
                    self._wait(account, needed, turn)
                result = work(*arguments)
                if account.granted and (stack := _kept_open.get()) is not None:
                    stack.callback(self._close, account)
                    account = _Account(self)
                return result
            except _Restart as restart:
                needed = max(restart.args[0], min(2 * restart.args[0], self.limits.host_memory))
            finally:
                _account.reset(token)
                if account.granted:
                    self._close(account)
                    for cache in self.caches:
                        cache.trim()

    @contextmanager
    def request(self, nbytes: int) -> Iterator[None]:
        """Count a request that has arrived. Requests cannot wait, so too many are refused."""
        with self._changed:
            if self._requests and self._requests + nbytes > self.limits.host_memory:
                cause = "the server is busy: the requests in progress fill the limit host_memory"
                raise LimitError(cause, limit="max_queue")
            self._requests += nbytes
        try:
            yield
        finally:
            with self._changed:
                self._requests -= nbytes

    def _wait(self, account: _Account, needed: int, turn: int) -> None:
        with self._changed:
            heapq.heappush(self._waiting, turn)
            try:
                while not (self._waiting[0] == turn and self._grant(account, needed)):
                    self._changed.wait(_POLL_SECONDS if self._waiting[0] == turn else 0.1)
                    checkpoint()
            finally:
                self._waiting.remove(turn)
                heapq.heapify(self._waiting)
                self._changed.notify_all()

    def _extend(self, account: _Account, total: int) -> None:
        if total <= account.granted:
            return
        with self._changed:
            if not (self._has_its_turn(account, total) and self._grant(account, total)):
                raise _Restart(total)

    def _has_its_turn(self, account: _Account, total: int) -> bool:
        """A modest call may pass the waiting ones, while a greater one is holding them up."""
        if total <= SMALL or not self._waiting or account in self._large:
            return True
        modest = self.limits.host_memory * _MODEST
        return total <= modest and any(each.granted > modest for each in self._large)

    def _grant(self, account: _Account, total: int) -> bool:
        """A call gets its memory anyway if it is small, or there is no other to wait for."""
        extra, limit = total - account.granted, self.limits.host_memory
        if total > limit * _MODEST:
            limit -= int(limit * _LEFT_FOR_MODEST)
        must = total <= SMALL or self._large <= {account}
        if not must and sum(each.granted for each in self._large) + extra > limit:
            return False  # emptying the caches would not help
        while total > SMALL and self.used + extra > limit:
            if not any([cache.evict() for cache in self.caches]):  # noqa: C419
                if must:
                    break
                return False
        self._used, account.granted = self._used + extra, total
        if total > SMALL:
            self._large.add(account)
        return True

    def _close(self, account: _Account) -> None:
        with self._changed:
            self._used -= account.granted - account.arrays
            account.is_open = False
            if account in self._large:
                self._large.remove(account)
                self._changed.notify_all()

    def _count(self, account: _Account, nbytes: int) -> None:
        """An array of this call's was made or, if ``nbytes`` is negative, freed."""
        with self._changed:
            account.arrays += nbytes
            if not account.is_open:
                self._used += nbytes
            elif account.arrays > account.granted:
                self._used += account.arrays - account.granted
                account.granted = account.arrays


def reserve(limits: Limits, nbytes: float, what: str = "bytes") -> None:
    """Set aside working memory until the call ends. Only its largest such request counts."""
    limits.require("host_memory", nbytes, what)
    if nbytes > SMALL and (account := _account.get()) is not None:
        account.working = max(account.working, int(nbytes))
        make_room(0, may_refuse=False)


def make_room(nbytes: float, *, may_refuse: bool = True) -> None:
    """Make room for arrays that are about to be made, beside what the call already holds."""
    if (account := _account.get()) is None:
        return
    budget, total = account.budget, account.arrays + account.working + int(nbytes)
    if total > SMALL:
        if may_refuse and total - account.working > ALWAYS_ALLOWED:
            budget.limits.require("host_memory", total - account.working, "bytes for its ranges")
        budget._extend(account, min(total, max(budget.limits.host_memory, ALWAYS_ALLOWED)))


@contextmanager
def keeping(stack: ExitStack) -> Iterator[None]:
    """Let the calls inside keep their memory until ``stack`` closes, while results are sent."""
    token = _kept_open.set(stack)
    try:
        yield
    finally:
        _kept_open.reset(token)


_counted: set[int] = set()
"""The identities of the arrays that a budget counts, some of which several ranges share."""


class Footprint:
    """The live arrays of one value, with those that are derived from it later."""

    __slots__ = ("nbytes", "on_change")

    def __init__(self, *arrays: NDArray[Any] | None) -> None:
        self.nbytes = 0
        self.on_change: Callable[[], None] | None = None
        self.add(*arrays)

    def add(self, *arrays: NDArray[Any] | None) -> None:
        """Count these arrays, here and in the current call's budget, until they are freed."""
        for array in arrays:
            if array is None:
                continue
            account = None if id(array) in _counted else _account.get()
            if account is not None:
                _counted.add(id(array))
                account.budget._count(account, array.nbytes)
            self.nbytes += array.nbytes
            weakref.finalize(array, self._remove, array.nbytes, id(array), account).atexit = False
        if self.on_change:
            self.on_change()

    def use(self) -> None:
        """Note that the current call keeps these arrays alive, so that others wait for its end."""
        if self.nbytes > SMALL:
            make_room(SMALL + 1, may_refuse=False)

    def _remove(self, nbytes: int, identity: int, account: _Account | None) -> None:
        self.nbytes -= nbytes
        if account is not None:
            _counted.discard(identity)
            account.budget._count(account, -nbytes)
        if self.on_change:
            self.on_change()


_budgets: weakref.WeakSet[MemoryBudget] = weakref.WeakSet()


def _forget_threads() -> None:
    for budget in _budgets:
        budget._used -= sum(each.granted - each.arrays for each in budget._large)
        budget._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)

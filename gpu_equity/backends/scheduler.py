"""Shares a back end's devices among callers: where each slice runs, and how many at once."""

from __future__ import annotations

import itertools
import os
import threading
import weakref
from collections import deque
from collections.abc import Iterable, Iterator

from gpu_equity.backends.base import Backend
from gpu_equity.backends.fair_queue import FairQueue, Task
from gpu_equity.control import checkpoint
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.limits import Limits
from gpu_equity.memory import make_room
from gpu_equity_client.errors import DeviceLostError, LimitError


class Scheduler:
    """A ``Runner`` that any number of threads may use at once."""

    def __init__(
        self, backend: Backend, max_queue: int | None = None, limits: Limits | None = None
    ) -> None:
        self.backend = backend
        self.slice_cost = backend.slice_cost
        self._max_queue, self._limits = max_queue, limits or Limits()
        self._main = FairQueue(backend)
        self._helper = FairQueue(backend.helper) if backend.helper else None
        self._queues = [queue for queue in (self._main, self._helper) if queue]
        self._reset()
        _schedulers.add(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()  # the collector may finish a generator on any thread
        self._callers = 0
        for queue in self._queues:
            queue.reset()

    @property
    def queued(self) -> int:
        """The slices that wait for a device."""
        return sum(queue.queued for queue in self._queues)

    @property
    def launches(self) -> int:
        """Launches made on devices. Calls that shared one count once."""
        return sum(queue.launches for queue in self._queues)

    @property
    def lost(self) -> DeviceLostError | None:
        """The fault that made a device unusable, if there has been one."""
        return self._main.lost

    def run_one(self, launch: Launch) -> Output:
        """Run a single slice."""
        queue = self._queue_for(launch, alone=True)
        if launch.cost <= queue.backend.inline_cost:
            checkpoint()
            queue.launches += 1
            return queue.backend.devices[0].run((launch,))[0]
        (output,) = self._run_queued([(launch, queue)])
        return output

    def run(self, launches: Iterable[Launch]) -> Iterator[Output]:
        """Run launches on all devices, and give their outputs in order."""
        rest = iter(launches)
        head = list(itertools.islice(rest, 2))
        if len(head) == 1:
            return iter([self.run_one(head[0])])
        every = itertools.chain(head, rest)
        return self._run_queued((launch, self._queue_for(launch, alone=False)) for launch in every)

    def close(self) -> None:
        """Fail what still waits, end the owner threads, and free the devices' memory."""
        for queue in self._queues:
            queue.close()

    def _queue_for(self, launch: Launch, alone: bool) -> FairQueue:
        """Choose where a launch runs, and prepare it. ``alone`` means it is a whole job."""
        main, helper = self._main, self._helper
        main.refuse_if_ended()
        if helper and launch.scratch <= self._limits.host_memory and not launch.device_arrays:
            # Behind a large job, a short one would wait longer than it takes on the helper.
            short = alone and launch.cost <= helper.backend.slice_cost
            busy = main.running_cost > self.slice_cost * len(self.backend.devices) / 3
            if (short and busy) or self.backend.suits_helper(launch):
                return helper
        if self.backend.scratch_on_host:
            self._limits.require("host_memory", launch.scratch, "bytes of working memory")
        self.backend.prepare(launch)
        return main

    def _run_queued(self, jobs: Iterable[tuple[Launch, FairQueue]]) -> Iterator[Output]:
        """Keep every device busy while the caller works on the outputs that are ready."""
        with self._lock:
            if self._max_queue is not None and self._callers >= self._max_queue:
                cause = f"the engine is busy, and the limit max_queue is {self._max_queue} calls"
                raise LimitError(cause, limit="max_queue")
            self._callers += 1
        flight = _Flight()
        try:
            for launch, queue in jobs:
                backend = queue.backend
                # The caller cut its work for the main devices, whose slices are far longer.
                pieces = list(launch.slices(backend.slice_cost)) if queue is self._helper else []
                scratch = launch.scratch if backend.scratch_on_host else 0
                for piece in pieces or [launch]:
                    while flight.scratch + scratch > self._limits.host_memory:
                        yield from flight.collect()
                    if scratch:
                        running = min(flight.scratch + scratch, scratch * len(backend.devices))
                        make_room(running, may_refuse=False)
                    flight.submit(queue, piece, scratch, last=not pieces or piece is pieces[-1])
                    while len(flight) >= queue.window:
                        yield from flight.collect()
            while len(flight):
                yield from flight.collect()
        finally:
            flight.abandon()
            with self._lock:
                self._callers -= 1


class _Flight:
    """One call's slices that are queued or running, oldest first."""

    def __init__(self) -> None:
        self.scratch = 0
        """The bytes of host memory that they take if they all run at once."""
        self._tasks: deque[tuple[Task, int, bool]] = deque()
        self._tags: dict[FairQueue, float] = {}
        self._parts: list[Output] = []

    def __len__(self) -> int:
        return len(self._tasks)

    def submit(self, queue: FairQueue, piece: Launch, scratch: int, last: bool) -> None:
        """``last`` means that this piece completes one of the caller's launches."""
        task = Task(piece, queue.backend.holder(piece))
        self._tasks.append((task, scratch, last))
        self.scratch += scratch
        self._tags[queue] = queue.submit(task, self._tags.get(queue, 0.0))

    def collect(self) -> Iterator[Output]:
        """Wait for the oldest slice. If that completes a launch, give its output."""
        task, scratch, last = self._tasks[0]
        self._parts.append(task.wait())
        self._tasks.popleft()
        self.scratch -= scratch
        if last:
            parts, self._parts = self._parts, []
            yield task.launch.join(parts)

    def abandon(self) -> None:
        for task, _, _ in self._tasks:
            task.abandoned = True


_schedulers: weakref.WeakSet[Scheduler] = weakref.WeakSet()


def _forget_threads() -> None:
    """A forked child has none of its parent's threads, and may have inherited a held lock."""
    for scheduler in _schedulers:
        scheduler._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)

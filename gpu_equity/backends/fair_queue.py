"""The queue of slices for one back end's devices, and the owner threads that serve it.

A slice's tag is the later of the queue's clock and its caller's last tag, plus its cost, and the
lowest tag runs next. So a short call passes a long one at the next slice, yet no stream of short
calls can starve the long one.
"""

from __future__ import annotations

import heapq
import itertools
import threading

from gpu_equity.backends.base import Backend, Device
from gpu_equity.control import checkpoint
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity_client.errors import BackendError, DeviceLostError

_CHECK_SECONDS = 0.02
_MOST_SHARING = 256


class Task:
    """A slice in a queue, and then its outcome."""

    __slots__ = ("abandoned", "device", "done", "launch", "outcome")
    outcome: Output | BaseException

    def __init__(self, launch: Launch, device: Device | None = None) -> None:
        self.launch = launch
        self.device = device
        """The only device that may run it, if not any."""
        self.abandoned = False
        self.done = threading.Lock()
        self.done.acquire()

    def suits(self, device: Device) -> bool:
        """Whether this device may run it."""
        return self.device is None or self.device is device

    def finish(self, outcome: Output | BaseException) -> None:
        """Wake the caller."""
        self.outcome = outcome
        self.done.release()

    def wait(self) -> Output:
        """Its output. The wait ends early if the call is cancelled."""
        checkpoint()
        while not self.done.acquire(timeout=_CHECK_SECONDS):
            checkpoint()
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self.outcome


class FairQueue:
    """Any thread may submit. The owner threads start with the first slice."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.lost: DeviceLostError | None = None
        self.launches = 0
        """Launches made on devices. Calls that shared one count once."""
        self.window = 2 * backend.in_flight * len(backend.devices) + 1
        """How many slices one caller should have here to keep every device busy."""
        self._closed = False
        self.reset()

    def reset(self) -> None:
        """Forget all threads and slices."""
        self.running_cost = 0.0
        """The cost of the slices that are on the devices now."""
        self._lock = threading.RLock()  # the collector may close an engine on any thread
        self._queue: list[tuple[float, int, Task]] = []
        self._tickets = itertools.count()
        self._clock = 0.0
        self._owners: list[threading.Thread] = []
        # The owner that slept last wakes first. The allocator keeps freed scratch memory per
        # thread, so taking turns would make even a call with few slices in flight hold it on all.
        self._asleep: list[tuple[Device, threading.Lock]] = []

    @property
    def queued(self) -> int:
        """The slices that wait for a device."""
        return len(self._queue)

    def refuse_if_ended(self) -> None:
        """Raise if the queue is closed or a device is lost."""
        if self.lost:
            raise DeviceLostError(self.lost.cause)
        if self._closed:
            raise BackendError("the engine is closed")

    def submit(self, task: Task, last_tag: float) -> float:
        """Queue a slice. Returns its tag, which the caller passes with its next slice."""
        with self._lock:
            self.refuse_if_ended()
            if not self._owners:
                self._start_owners()
            tag = max(self._clock, last_tag) + task.launch.cost
            heapq.heappush(self._queue, (tag, next(self._tickets), task))
            for place in reversed(range(len(self._asleep))):
                if task.suits(self._asleep[place][0]):
                    self._asleep.pop(place)[1].release()
                    break
        return tag

    def close(self) -> None:
        """Fail what still waits, and end the owner threads."""
        with self._lock:
            self._closed = True
            self._fail_queued(BackendError("the engine is closed"))
            while self._asleep:
                self._asleep.pop()[1].release()
        if threading.current_thread() not in self._owners:
            for owner in self._owners:
                owner.join()

    def _start_owners(self) -> None:
        for number, device in enumerate([*self.backend.devices] * self.backend.in_flight):
            name = f"gpu-equity-{self.backend.name}-{number}"
            owner = threading.Thread(target=self._own, args=(device,), name=name, daemon=True)
            owner.start()
            self._owners.append(owner)

    def _own(self, device: Device) -> None:
        alarm = threading.Lock()
        alarm.acquire()
        while tasks := self._take(device, alarm):
            cost = tasks[0].launch.cost
            self._serve(device, tasks)
            del tasks  # or an idle thread would keep the last arrays alive
            with self._lock:
                self.running_cost -= cost
        self.backend.release(device)

    def _take(self, device: Device, alarm: threading.Lock) -> list[Task]:
        """The next slice, and others of its kernel that fit in the launch. Empty once closed."""
        while True:
            with self._lock:
                if self._closed:
                    return []
                if tasks := self._pop(device):
                    return tasks
                self._asleep.append((device, alarm))
            alarm.acquire()

    def _pop(self, device: Device) -> list[Task]:
        tasks: list[Task] = []
        elsewhere = []
        while self._queue and not tasks:
            tag, _, task = entry = heapq.heappop(self._queue)
            if not task.suits(device):
                elsewhere.append(entry)
            elif not task.abandoned:
                self._clock = max(self._clock, tag)
                self.launches += 1
                self.running_cost += task.launch.cost
                tasks = [task, *self._take_alike(task.launch, device)]
        for entry in elsewhere:
            heapq.heappush(self._queue, entry)
        return tasks

    def _take_alike(self, first: Launch, device: Device) -> list[Task]:
        """Take more slices of this kernel. Large ones are left, to spread over the devices."""
        room = self.backend.slice_cost / 8 - first.cost
        alike: list[Task] = []
        others: list[tuple[float, int, Task]] = []
        while room > 0 and self._queue and len(alike) + len(others) < _MOST_SHARING:
            entry = heapq.heappop(self._queue)
            launch = entry[2].launch
            same = (launch.kernel, launch.game.hole) == (first.kernel, first.game.hole)
            if same and launch.cost <= room and entry[2].suits(device) and not entry[2].abandoned:
                alike.append(entry[2])
                room -= launch.cost
                self._clock += launch.cost
            else:
                others.append(entry)
        for entry in others:
            heapq.heappush(self._queue, entry)
        return alike

    def _serve(self, device: Device, tasks: list[Task]) -> None:
        try:
            outputs = device.run([task.launch for task in tasks])
        except DeviceLostError as error:
            with self._lock:
                self.lost = error
                self._fail_queued(error)
            for task in tasks:
                task.finish(error)
        except Exception as error:
            if len(tasks) == 1:
                tasks[0].finish(error)
            else:  # one call's fault must not fail the others
                for task in tasks:
                    self._serve(device, [task])
        else:
            for task, output in zip(tasks, outputs, strict=True):
                task.finish(output)

    def _fail_queued(self, error: BaseException) -> None:
        while self._queue:
            self._queue.pop()[2].finish(error)

"""How long a heavy call holds up a small one, and how far it overruns a deadline.

    python -m benchmarks.waits [WORD ...] [--seconds 3] [--quick]

Runs the cases of ``heavy_calls`` whose names hold any of the words, each time in a new process so
that caches are cold. The target for every figure is 0.1 s.

- Wait: the longest that a small call from another thread took, counted from when it was due.
- Stretch: the longest time between two checkpoints, which bounds the overrun of any deadline.
- Overrun: how late the call ended, with a deadline of 0.1 s and with one at half its length.

"CPU" figures leave out the time that other processes had the cores, so use them on a busy machine.
"""

from __future__ import annotations

import argparse
import gc
import multiprocessing
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from benchmarks.heavy_calls import CASES, Call
from benchmarks.timing import print_header, print_row, processor
from gpu_equity import Engine
from gpu_equity.control import Control
from gpu_equity_client.errors import DeadlineError, EquityError

_T = TypeVar("_T")

_PLUMBING = ("blocks.", "control.", "scheduler.", "fair_queue.")
_PAUSE = 0.005  # between small calls


class Watch(Control):
    """Records the longest stretch of its thread's CPU time between checkpoints."""

    def __init__(self, timeout: float) -> None:
        super().__init__(timeout)
        self.longest, self.place = 0.0, ""
        self._thread, self._last = threading.get_ident(), time.thread_time()

    def check(self) -> None:
        """Note the stretch that ends here."""
        if threading.get_ident() == self._thread:
            self.note()
        super().check()

    def note(self) -> None:
        """End a stretch, and record where it was if it is the longest so far."""
        if (stretch := time.thread_time() - self._last) > self.longest:
            frames = [each for each in traceback.extract_stack() if "gpu_equity" in each.filename]
            names = [f"{Path(each.filename).stem}.{each.name}" for each in frames]
            inner = [name for name in names if not name.startswith(_PLUMBING)]
            self.longest, self.place = stretch, " > ".join(inner[-3:]) or "the end"
        self._last = time.thread_time()


class Watched(NamedTuple):
    """One run of a heavy call. Times are in seconds."""

    seconds: float
    ending: str
    wait: float
    cpu_wait: float
    stretch: float
    place: str


def watch(call: Call, seconds: float) -> Watched:
    """Run a call for a limited time, while another thread makes small calls."""
    engine, done, waits = Engine("cpu"), threading.Event(), [(0.0, 0.0)]

    def small_calls() -> None:
        while not done.is_set():
            wall, cpu = time.monotonic(), time.process_time()
            time.sleep(_PAUSE)
            engine.equity(["AsKs", "QdQh"], board="2c7s9s")
            waits.append((time.monotonic() - wall - _PAUSE, time.process_time() - cpu))

    engine.equity(["AsKs", "QdQh"], board="2c7s9s")
    other = threading.Thread(target=small_calls)
    other.start()
    began, ending, kept = time.monotonic(), "", []
    scope = Watch(seconds)
    with scope:
        try:
            kept.append(call(engine))
        except EquityError as error:
            ending = "cut short" if isinstance(error, DeadlineError) else type(error).__name__
        scope.note()
    took = time.monotonic() - began
    done.set()
    other.join()
    wait, cpu_wait = map(max, zip(*waits, strict=True))
    return Watched(took, ending, wait, cpu_wait, scope.longest, scope.place)


def overrun(call: Call, deadline: float) -> float:
    """The seconds by which a call outlives its deadline."""
    engine = Engine("cpu")
    began = time.monotonic()
    with suppress(EquityError), Control(deadline):
        call(engine)
    return max(0.0, time.monotonic() - began - deadline)


def _in_new_process(work: Callable[[Call, float], _T], call: Call, seconds: float) -> _T:
    context = multiprocessing.get_context("fork")  # which shares the arguments without a copy
    ours, theirs = context.Pipe()
    process = context.Process(target=lambda: theirs.send(work(call, seconds)))
    process.start()
    theirs.close()
    result: _T = ours.recv()
    process.join()
    return result


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description="Waits and deadlines beside heavy calls.")
    parser.add_argument("words", nargs="*", help="Run the cases whose names hold one of these.")
    parser.add_argument("--seconds", type=float, default=10, help="Cut each call short after this.")
    parser.add_argument("--quick", action="store_true", help="Skip the runs with deadlines.")
    options = parser.parse_args()
    print(f"{processor()}; milliseconds\n")
    overruns = () if options.quick else ("Overrun at 0.1 s", "Overrun halfway")
    print_header("Call", "Length", "Wait", "CPU wait", "CPU stretch", *overruns, "Stretch ends in")
    for name, build in CASES.items():
        if options.words and not any(word in name for word in options.words):
            continue
        call = build()
        gc.collect()
        seen = _in_new_process(watch, call, options.seconds)
        figures = [seen.seconds, seen.wait, seen.cpu_wait, seen.stretch]
        if overruns:
            figures += [_in_new_process(overrun, call, at) for at in (0.1, seen.seconds / 2)]
        label = f"{name} ({seen.ending})" if seen.ending else name
        print_row(label, *(f"{1e3 * figure:,.0f}" for figure in figures), seen.place)


if __name__ == "__main__":
    main()

"""The timed steps of gpu_check.py. Times are by the wall clock, through ``Engine``'s methods.

``busy`` is the share of that time in which the GPU had a kernel, by CUDA events. Where it is well
below 1, the host is the bottleneck.
"""

from __future__ import annotations

import statistics
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any, cast

from benchmarks import gpu_libraries, gpu_works
from benchmarks.gpu_works import Work
from benchmarks.timing import timed
from devtools.device_arrays import to_host
from devtools.gpu_cases import Case, call, fingerprint
from gpu_equity import CancelledError, DeadlineError, Engine, Limits
from gpu_equity.backends.cuda import WARP_COST, LaunchShape, open_cuda
from gpu_equity.backends.cuda.device import Traced
from gpu_equity.control import Control, checkpoint
from gpu_equity.kernels.launch import WaveCost

Section = dict[str, Any]

_SWEPT = ("O6", "H2", "T5x6")
_VARIANTS = (
    (LaunchShape(), 1.0),
    (LaunchShape(warps_per_block=4), 1.0),
    (LaunchShape(), 4.0),
    (LaunchShape(shared_percent=50), 1.0),
    (LaunchShape(warps_per_multiprocessor=16), 1.0),
    (LaunchShape(warps_per_block=1), 1.0),
    (LaunchShape(), 0.5),
    (LaunchShape(shared_percent=100), 1.0),
    (LaunchShape(warps_per_multiprocessor=8), 1.0),
)
"""Shapes, and lengths of slice as multiples of the default."""


class Speed:
    """Measures one GPU. Each step fills a section of the report, and stops at ``end``."""

    def __init__(self, device: int, small: bool) -> None:
        self._small = small
        self._seconds = 0.0 if small else 0.2  # the least that a timed call should take
        self._open = partial(open_cuda, [device], Limits().device_memory)
        self._backend = self._open(gpu_only=True)
        self._device = self._backend.devices[0]
        self.gpu = Engine(self._backend)
        """Runs every launch on the GPU."""
        self.judge = True
        """Whether to compare speeds with the goals."""

    @cached_property
    def cpu(self) -> Engine:
        """On all cores."""
        return Engine("cpu")

    @cached_property
    def default(self) -> Engine:
        """The cuda back end as users get it, which leaves small launches to the CPU."""
        return Engine(self._open(gpu_only=False))

    def workloads(self, section: Section, end: float) -> None:
        """Calls of ``equity`` on the GPU and on the CPU. Their bits must agree."""
        self._compare(gpu_works.workloads(), section, end, also_default=False)

    def arrays(self, section: Section, end: float) -> None:
        """Likewise for the array calls."""
        self._compare(gpu_works.array_calls(), section, end, also_default=True)

    def tensors(self, section: Section, end: float) -> None:
        """The array calls with their arguments and results on the GPU, and other libraries."""
        engines, on_host = (self.gpu, self.cpu), gpu_works.array_calls()
        rows: dict[str, Callable[[], Section]] = {
            "stream order": partial(
                gpu_libraries.stream_order, *engines, 1 << (10 if self._small else 28)
            )
        }
        with self._device.gpu.borrowed():
            for name, work in gpu_works.device_calls().items():
                rows[f"{name}, on the device"] = partial(self._device_row, work, on_host[name])
            for name in gpu_libraries.LIBRARIES:
                rows[name] = partial(gpu_libraries.round_trip, name, *engines)
            _fill(section, rows, end)

    def latency(self, section: Section, end: float) -> None:
        """Small calls on an idle engine, and beside a long call."""
        engines = {"cuda": self.gpu, "default": self.default, "cpu": self.cpu}
        works = {name: partial(self._waits, engine) for name, engine in engines.items()}
        _fill(section, works, end)

    def shapes(self, section: Section, end: float) -> None:
        """Some workloads in several shapes of launch and lengths of slice, with the same bits."""
        works = gpu_works.workloads()
        names = _SWEPT[:1] if self._small else _SWEPT
        _fill(section, {name: partial(self._sweep, works[name]) for name in names}, end)

    def _compare(
        self, works: Mapping[str, Work], section: Section, end: float, also_default: bool
    ) -> None:
        rows = {name: partial(self._row, work, also_default) for name, work in works.items()}
        _fill(section, rows, end)

    def _row(self, work: Work, also_default: bool) -> Section:
        engines = [self.gpu, self.cpu, *[self.default] * also_default]
        with ThreadPoolExecutor() as pool:  # fills each engine's cache of ranges
            first = [pool.submit(copy_context().run, work.of_size(work.least), x) for x in engines]
            same = len({fingerprint(future.result()) for future in first}) == 1
        # The bits are compared again at the CPU's largest size, which keeps every warp busy.
        on_cpu, result = self._grow(work, self.cpu, self._seconds / 2)
        if on_cpu["size"] > work.least:
            same &= fingerprint(result) == fingerprint(work.of_size(on_cpu["size"])(self.gpu))
        on_gpu, _ = self._grow(work, self.gpu, self._seconds)
        row = {"ok": same, "unit": work.unit, "cuda": on_gpu, "cpu": on_cpu}
        if also_default:
            case = work.of_size(on_gpu["size"])
            case(self.default)  # lets its buffers grow
            row["default"], _ = self._time(case, on_gpu["size"], self.default)
        if work.goal:
            met = on_gpu["per_second"] >= work.goal
            row |= {"goal": work.goal, "goal_met": met if self.judge else None}
        return row

    def _device_row(self, work: Work, on_host: Work) -> Section:
        """The bits are compared at the smallest size and at the CPU's largest."""
        on_cpu, _ = self._grow(on_host, self.cpu, self._seconds / 4)
        same = all(
            fingerprint(to_host(work.of_size(size)(self.gpu)))
            == fingerprint(on_host.of_size(size)(self.cpu))
            for size in {work.least, on_cpu["size"]}
        )
        on_gpu, _ = self._grow(work, self.gpu, self._seconds)
        return {"ok": same, "unit": work.unit, "cuda": on_gpu, "cpu": on_cpu}

    def _grow(self, work: Work, engine: Engine, seconds: float) -> tuple[Section, object]:
        """Time ever larger requests, until one takes this long. Gives its figures and result.

        Where planning is slow it goes on for longer, so that the rate is not mostly planning.
        """
        figures, result = self._time(work.of_size(work.least), work.least, engine)
        size, fixed = work.least, figures["seconds"]
        seconds = min(max(seconds, 8 * fixed), 5 * seconds)
        while figures["seconds"] < seconds and size < work.most:
            growing = max(figures["seconds"] - fixed, figures["seconds"] / 8)
            size = min(int(size * min(1.3 * seconds / growing, 30)) + 1, work.most)
            figures, result = self._time(work.of_size(size), size, engine)
        return figures | {"smallest_call_seconds": fixed}, result

    def _time(self, case: Case, size: int, engine: Engine) -> tuple[Section, object]:
        with self._device.tracing() as trace:
            seconds, result = timed(partial(case, engine), time.perf_counter)
        figures = {"size": size, "seconds": seconds, "per_second": size / seconds}
        return figures | _kernel_figures(trace, seconds), result

    def _sweep(self, work: Work) -> Section:
        work.of_size(work.least)(self.gpu)
        size = self._grow(work, self.gpu, self._seconds / 2)[0]["size"]
        cost, compiler = cast(WaveCost, self._backend.slice_cost), self._device.compiler
        rows, results = [], set()
        try:
            for shape, length in _VARIANTS[:3] if self._small else _VARIANTS:
                compiler.reshape(shape)
                cost.per_team = WARP_COST * length
                work.of_size(max(size // 8, work.least))(self.gpu)  # lets the buffers grow
                figures, result = self._time(work.of_size(size), size, self.gpu)
                results.add(fingerprint(result))
                rows.append(asdict(shape) | {"slice_length": length} | figures)
        finally:
            compiler.reshape(LaunchShape())
            cost.per_team = WARP_COST
        return {"ok": len(results) == 1, "variants": rows}

    def _waits(self, engine: Engine) -> Section:
        sample = partial(call, "equity", ["AsKs", "random"], method="sample", seed=1)
        calls = {"tiny": sample(trials=1000)}
        if not self._small:
            calls |= {"small": sample(trials=300_000), "medium": sample(trials=10_000_000)}
        row: Section = {"ok": True}
        for name, case in calls.items():
            case(engine)
            row[name] = {"idle": self._spread(case, engine)}

        # On the fake driver, a slice of the default length would take minutes.
        trials = 20_000 if self._small else 10**11
        started, control = threading.Event(), Control()
        long = call("equity", ["random"] * 6, game="plo4", trials=trials, progress=_setter(started))

        def run_long() -> None:
            with control:
                long(engine)

        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(copy_context().run, run_long)
            try:
                while not (started.wait(0.01) or running.done()):
                    pass
                for name, case in calls.items():
                    row[name]["beside"] = self._spread(case, engine)
            finally:
                control.cancel()
            row["cancel_seconds"], error = timed(running.exception, time.perf_counter)
        if error and not isinstance(error, CancelledError):
            raise error
        return row

    def _spread(self, case: Case, engine: Engine) -> Section:
        repeats = range(2 if self._small else 15)
        times = [timed(partial(case, engine), time.perf_counter)[0] for _ in repeats]
        return {"median": statistics.median(times), "most": max(times)}


def _setter(event: threading.Event) -> Callable[[object], None]:
    return lambda _: event.set()


def _fill(section: Section, rows: Mapping[str, Callable[[], Section]], end: float) -> None:
    """Run the rows until ``end``. A slow one is cut short, to leave time for the rest."""
    done = section["rows"] = {}
    for number, (name, measure) in enumerate(rows.items(), 1):
        start, later = time.monotonic(), len(rows) - number
        try:
            with Control(max(end - start, 0) * 5 / (5 + later)):
                checkpoint()
                done[name] = measure()
        except DeadlineError:
            done[name] = {"ok": None, "error": "out of time"}
        except Exception as error:
            done[name] = {"ok": False, "error": repr(error), "traceback": traceback.format_exc()}
        done[name]["seconds"] = round(time.monotonic() - start, 2)
    section["ok"] = verdict([row["ok"] for row in done.values()])


def verdict(parts: Sequence[bool | None]) -> bool | None:
    """False if any part failed, or else None if any was not checked."""
    return False if False in parts else None if None in parts else True


def _kernel_figures(trace: Sequence[Traced], seconds: float) -> Section:
    """What the GPU did in a call. Launches overlap, so the busy time is the union of theirs."""
    if not trace:
        return {}
    by_kernel: dict[str, float] = {}
    reached = 0.0
    for each in sorted(trace, key=lambda each: each.end):
        name = each.layout.kernel.name
        by_kernel[name] = by_kernel.get(name, 0.0) + each.end - max(each.start, reached)
        reached = each.end
    kernel = max(by_kernel, key=by_kernel.__getitem__)
    largest = max((x for x in trace if x.layout.kernel.name == kernel), key=lambda x: x.units)
    return {
        "kernel_seconds": by_kernel,
        "busy": sum(by_kernel.values()) / seconds,
        "launches": len(trace),
        "longest_launch": max(each.end - each.start for each in trace),
        "bytes_in": sum(each.bytes_in for each in trace),
        "bytes_out": sum(each.bytes_out for each in trace),
        "kernel": kernel,
        "registers": largest.layout.registers,
        "shared_per_warp": largest.layout.shared,
        "wave": largest.layout.wave,
        "warps": largest.warps,
        "units": largest.units,
    }

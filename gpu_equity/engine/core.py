"""What the engine's computations share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, tee
from math import prod

from gpu_equity.backends.scheduler import Scheduler
from gpu_equity.cache import ByteCache
from gpu_equity.engine.totals import Floats, add_in_order
from gpu_equity.kernels.launch import MOST_OUTPUT, Launch, Output
from gpu_equity.limits import Limits
from gpu_equity.memory import reserve
from gpu_equity.ranges import Expander
from gpu_equity_client.results import EquityWarning

Report = Callable[[float], None]
"""Takes the share of the work that is done."""


@dataclass
class Core:
    """An engine's back end, limits and caches."""

    scheduler: Scheduler
    limits: Limits
    expander: Expander
    warnings: list[EquityWarning]
    """The warnings that go with every result."""
    trials: int = 0
    """The trials sampled so far, for metrics."""
    boards: ByteCache = field(init=False)
    """Solvers' lists of hands, and the boards that have been prepared for them."""

    def __post_init__(self) -> None:
        self.boards = ByteCache(self.limits.host_memory // 8)

    @property
    def reference(self) -> bool:
        """Whether the back end is the plain reference."""
        return self.scheduler.backend.reference

    @property
    def backend(self) -> str:
        """The back end's name."""
        return self.scheduler.backend.name

    def require_rows(self, rows: int, row_bytes: float, output: str = "numpy") -> None:
        """Refuse too many rows, or rows whose arrays would take too much memory."""
        self.limits.require("max_rows", rows, "rows")
        if output != "device":  # where each result is checked as it is allocated
            reserve(self.limits, rows * row_bytes)

    def require_exact(self, cost: float, showdowns: float) -> None:
        """Refuse an exact job whose cost, in nanoseconds, passes the limit."""
        if cost > 1e9 * self.limits.max_exact_work:
            what = f"core-seconds to cover {showdowns:.3g} showdowns exactly (sample instead)"
            self.limits.require("max_exact_work", cost / 1e9, what)

    def slices(self, launch: Launch) -> Iterator[Output]:
        """Run a launch of any size, and give the outputs of its slices."""
        return self.scheduler.run(launch.slices(self.scheduler.slice_cost))

    def total(
        self, launch: Launch, report: Report | None = None, part: int = 0, parts: int = 1
    ) -> Floats:
        """The sum of a launch's rows. For ``report``, it is launch ``part`` of ``parts``."""
        if launch.units == 1:
            only: Floats = self.scheduler.run_one(launch)[0]
            return only
        total, done = None, 0
        for rows in self.slices(launch):
            total, done = add_in_order(total, rows), done + len(rows)
            if report:
                report((part + done / launch.units) / parts)
        assert total is not None
        return total

    def rows(
        self, count: int, launch_for: Callable[[slice], Launch]
    ) -> Iterator[tuple[slice, Output]]:
        """Run rows of equal cost, many to a launch, and give each block of rows with its output.

        A row too large for one slice is run in several, and put together again.
        """
        if not count:
            return
        most, one = self.scheduler.slice_cost, launch_for(slice(0, 1))
        units = replace(one, units=count * one.units).slice_units(most)
        step = max(1, min(units // one.units, MOST_OUTPUT // prod(one.output_shape)))
        blocks = (slice(at, min(at + step, count)) for at in range(0, count, step))
        ahead, behind = tee((block, list(launch_for(block).slices(most))) for block in blocks)
        outputs = self.scheduler.run(piece for _, pieces in ahead for piece in pieces)
        for block, pieces in behind:
            yield block, one.join(islice(outputs, len(pieces)))

"""What the jobs share: matching the manifest, skipping finished parts and running the rest."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias, TypeGuard, cast

import pyarrow as pa

from gpu_equity.engine.engine import Engine
from gpu_equity.jobs.manifest import MANIFEST, Manifest
from gpu_equity.jobs.store import Store
from gpu_equity.version import VERSION
from gpu_equity_client.inputs import as_integer, as_seed
from gpu_equity_client.results import EquityWarning, Info

if TYPE_CHECKING:
    from gpu_equity.jobs.cluster import Cluster
    from gpu_equity_client import Client

Api: TypeAlias = "Engine | Client"
Place: TypeAlias = "Engine | Client | Cluster"
Computed: TypeAlias = tuple[pa.Table, list[EquityWarning]]

_MOST_PART_ROWS = 1 << 20
_MOST_WARNINGS = 20
_FIRST_STEP = 4
_STEP_SECONDS = 0.25


class Part(Protocol):
    """The rows of one file. Its table depends on nothing else, and it can be sent to a worker."""

    @property
    def rows(self) -> int:
        """How many it has."""

    @property
    def share(self) -> float:
        """About how much of the job it is."""

    def compute(self, api: Api, tick: Callable[[int], None] | None = None) -> Computed:
        """Work it out, telling ``tick`` how many of its rows are done."""


@dataclass(frozen=True)
class Job:
    """A job as it was asked for. A resumed job takes what is ``None`` from its manifest."""

    kind: str
    options: dict[str, Any]
    input: dict[str, Any]
    exact: bool
    """Whether the options rule sampling out."""
    seed: int | None
    part_rows: int | None
    default_part_rows: int
    parts: Callable[[int, int], Iterable[Part]]
    """The parts, for a seed and the rows in a part."""


class BadRow(NamedTuple):
    """A row of a batch file that has no answer."""

    line: int
    error: str


class JobProgress(NamedTuple):
    """A running job."""

    fraction: float
    rows: int
    skipped: bool
    """Whether the latest rows were there already."""


@dataclass
class Summary:
    """A finished job. The counts cover earlier runs too."""

    folder: str
    seed: int | None
    """``None`` if the options rule sampling out."""
    rows: int = 0
    parts: int = 0
    resumed_parts: int = 0
    """Those that an earlier run had written."""
    bad_rows: int = 0
    warnings: list[EquityWarning] = field(default_factory=list)
    """The first few of this run."""


def run_job(
    job: Job,
    folder: str | Path,
    on: Place | None,
    progress: Callable[[JobProgress], None] | None,
    bad_row: Callable[[BadRow], None] | None = None,
) -> Summary:
    """Start a job in an empty folder, or finish the one that is there."""
    with ExitStack() as stack:
        on = on or stack.enter_context(Engine())
        store = stack.enter_context(Store(folder))
        stored = store.manifest()
        asked = _manifest(job, stored, on.info())
        if stored:
            stored.require_same_job(asked, store.folder)
        run = _Run(store, stored, asked, progress, bad_row)
        missing = run.missing(job.parts(asked.seed or 0, asked.part_rows))
        if _is_cluster(on):
            for (number, part), computed in on.map((each, each[1].compute) for each in missing):
                run.keep(number, part, computed)
        else:
            for number, part in missing:
                run.keep(number, part, part.compute(cast("Api", on), partial(run.tick, part)))
        return run.finish()


def _is_cluster(place: Place) -> TypeGuard[Cluster]:
    return hasattr(place, "map")  # naming the class would import Dask


def _manifest(job: Job, stored: Manifest | None, info: Info) -> Manifest:
    seed = as_seed(stored.seed if stored and job.seed is None else job.seed)
    part_rows = stored.part_rows if stored else job.default_part_rows
    part_rows = part_rows if job.part_rows is None else job.part_rows
    return Manifest(
        job.kind,
        job.options,
        job.input,
        None if job.exact else seed,
        as_integer(part_rows, "part_rows", 1, _MOST_PART_ROWS),
        "numpy" if info.backend == "numpy" else "kernels",
        info.sampler_version,
        f"gpu-equity {VERSION}",
    )


class _Run:
    """One run's bookkeeping."""

    def __init__(
        self,
        store: Store,
        stored: Manifest | None,
        asked: Manifest,
        progress: Callable[[JobProgress], None] | None,
        bad_row: Callable[[BadRow], None] | None,
    ) -> None:
        self._stored, self._asked, self._manifest = stored, asked, stored or asked
        self._store, self._progress, self._bad_row = store, progress, bad_row
        self._summary = Summary(str(store.folder), asked.seed)
        self._fraction = 0.0
        self._report(0, 0, skipped=True)

    def missing(self, parts: Iterable[Part]) -> Iterator[tuple[int, Part]]:
        """The parts that are still to do, with their numbers. The others are counted."""
        for number, part in enumerate(parts):
            table = self._store.read_part(number, part.rows, ["line", "error"])
            if table is None:
                self._manifest.require_same_sampler(self._asked, self._store.folder)
                yield number, part
            else:
                self._summary.resumed_parts += 1
                self._count(part, table, skipped=True)

    def tick(self, part: Part, rows: int) -> None:
        """Report progress within a part."""
        self._report(part.share * rows / part.rows, rows, skipped=False)

    def keep(self, number: int, part: Part, computed: Computed) -> None:
        """Write a part."""
        summary, (table, warnings) = self._summary, computed
        self._manifest = self._manifest.with_part(number, self._asked)
        # Not sooner, so that a request that the engine refuses does not claim the folder. Not
        # later, so that a kill cannot leave a part that is credited to the wrong sampler.
        self._record(complete=False, rows=0, parts=0, bad_rows=0)
        self._store.write_part(number, table)
        summary.warnings = list(dict.fromkeys(summary.warnings + warnings))[:_MOST_WARNINGS]
        self._count(part, table, skipped=False)

    def finish(self) -> Summary:
        """Mark the job complete."""
        done = self._summary
        self._record(complete=True, rows=done.rows, parts=done.parts, bad_rows=done.bad_rows)
        versions = sorted(set(map(self._manifest.sampler_version_of, range(done.parts))))
        if len(versions) > 1:
            message = (
                f"sampler versions {' and '.join(map(str, versions))} made the parts, so the seed "
                f"alone does not repeat this job; {MANIFEST} records which made each part"
            )
            done.warnings.append(EquityWarning("mixed_samplers", message))
        self._report(1, 0, skipped=False)
        return done

    def _record(self, **state: Any) -> None:
        manifest = replace(self._manifest, **state)
        if manifest != self._stored:
            self._store.write_manifest(manifest)
            self._stored = manifest

    def _count(self, part: Part, table: pa.Table, skipped: bool) -> None:
        summary = self._summary
        summary.rows += part.rows
        summary.parts += 1
        self._fraction += part.share
        if "error" in table.column_names and table["error"].null_count < part.rows:
            for line, error in zip(
                *table.select(["line", "error"]).to_pydict().values(), strict=True
            ):
                summary.bad_rows += error is not None
                if error is not None and self._bad_row:
                    self._bad_row(BadRow(line, error))
        self._report(0, 0, skipped)

    def _report(self, share: float, rows: int, skipped: bool) -> None:
        if self._progress:
            fraction = min(self._fraction + share, 1.0)
            self._progress(JobProgress(fraction, self._summary.rows + rows, skipped))


def part_rows_for(most: int, trials: int, usual_trials: int) -> int:
    """Fewer rows to a part as trials rise, so that a kill loses little and workers can share."""
    return min(max(most * usual_trials // trials, 16), most)


def steps(count: int, first: int = _FIRST_STEP) -> Iterator[slice]:
    """Cut rows into calls that grow for as long as they are quick, so that progress shows."""
    start, size = 0, first
    while start < count:
        began = time.monotonic()
        yield slice(start, min(start + size, count))
        start += size
        size *= 4 if time.monotonic() - began < _STEP_SECONDS else 1

"""Runs a job: checks the manifest, skips the finished parts and computes the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import pyarrow as pa

from gpu_equity.jobs.executors import Executor, On, is_cluster, open_executor
from gpu_equity.jobs.manifest import MANIFEST, Manifest
from gpu_equity.jobs.parts import Api, Computed, Part
from gpu_equity.jobs.row_warnings import most_useful
from gpu_equity.jobs.store import Store
from gpu_equity.version import VERSION
from gpu_equity_client.inputs import as_integer, as_seed
from gpu_equity_client.results import EquityWarning, Info

_MAX_PART_ROWS = 1 << 20
_MAX_WARNINGS = 20


@dataclass(frozen=True)
class Job:
    """A requested job. When it resumes, fields that are ``None`` come from its manifest."""

    kind: str
    options: dict[str, Any]
    input: dict[str, Any]
    exact: bool
    """Whether the options rule sampling out."""
    seed: int | None
    part_rows: int | None
    default_part_rows: int
    parts: Callable[[int, int], Iterable[Part]]
    """Makes the parts, given the seed and the rows per part."""
    before_start: Callable[[Executor, Store, Manifest], None] | None = None
    """Called once the folder is known to suit the job. It may raise, to refuse the job."""


class BadRow(NamedTuple):
    """A row of a batch file that has no result: its line number, and the reason."""

    line: int
    error: str


class JobProgress(NamedTuple):
    """A running job's progress: the fraction done, from 0 to 1, and the rows done."""

    fraction: float
    rows: int
    skipped: bool
    """Whether the latest rows came from an earlier run."""


@dataclass
class Summary:
    """A finished job. The counts cover earlier runs too."""

    folder: str
    seed: int | None
    """``None`` if the options rule sampling out."""
    rows: int = 0
    parts: int = 0
    resumed_parts: int = 0
    """The parts that an earlier run had written."""
    bad_rows: int = 0
    warnings: list[EquityWarning] = field(default_factory=list)
    """This run's warnings. At most 20 of the engine's are kept."""


def run_job(
    job: Job,
    folder: Path,
    on: On,
    progress: Callable[[JobProgress], None] | None,
    bad_row: Callable[[BadRow], None] | None = None,
) -> Summary:
    """Start a job in an empty folder, or finish the one that is there."""
    with ExitStack() as stack:
        on = stack.enter_context(open_executor(on))
        store = stack.enter_context(Store(folder))
        stored = store.manifest()
        requested = _manifest(job, stored, on.info())
        if stored:
            stored.require_same_job(requested, store.folder)
        if job.before_start:
            job.before_start(on, store, requested)
        run = _Run(store, stored, requested, progress, bad_row)
        missing = run.missing(job.parts(requested.seed or 0, requested.part_rows))
        if is_cluster(on):
            for (number, part), computed in on.map((each, each[1].compute) for each in missing):
                run.write(number, part, computed)
        else:
            for number, part in missing:
                run.write(number, part, part.compute(cast("Api", on), partial(run.tick, part)))
        return run.finish()


def _manifest(job: Job, stored: Manifest | None, info: Info) -> Manifest:
    seed = as_seed(stored.seed if stored and job.seed is None else job.seed)
    part_rows = stored.part_rows if stored else job.default_part_rows
    part_rows = part_rows if job.part_rows is None else job.part_rows
    return Manifest(
        job.kind,
        job.options,
        job.input,
        None if job.exact else seed,
        as_integer(part_rows, "part_rows", 1, _MAX_PART_ROWS),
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
        requested: Manifest,
        progress: Callable[[JobProgress], None] | None,
        bad_row: Callable[[BadRow], None] | None,
    ) -> None:
        self._stored, self._requested, self._manifest = stored, requested, stored or requested
        self._store, self._progress, self._bad_row = store, progress, bad_row
        self._summary = Summary(str(store.folder), requested.seed)
        self._fraction = 0.0
        self._report(0, 0, skipped=True)

    def missing(self, parts: Iterable[Part]) -> Iterator[tuple[int, Part]]:
        """Yield the parts that are still to do, with their numbers, and count the others."""
        for number, part in enumerate(parts):
            data = self._store.read_part(number, part.rows, ["line", "error"])
            if data is None:
                self._manifest.require_same_sampler(self._requested, self._store.folder)
                yield number, part
            else:
                self._summary.resumed_parts += 1
                self._count(part, data, skipped=True)

    def tick(self, part: Part, rows: int) -> None:
        """Report progress within a part."""
        self._report(part.share * rows / part.rows, rows, skipped=False)

    def write(self, number: int, part: Part, computed: Computed) -> None:
        """Write a part."""
        summary, (data, warnings) = self._summary, computed
        self._manifest = self._manifest.with_part(number, self._requested)
        # The manifest is written after computing, so that a refused request leaves the folder
        # empty, and before the part, so that a kill cannot credit a part to the wrong sampler.
        self._record(complete=False, rows=0, parts=0, bad_rows=0)
        self._store.write_part(number, data)
        summary.warnings = most_useful(summary.warnings + warnings, _MAX_WARNINGS)
        self._count(part, data, skipped=False)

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

    def _count(self, part: Part, data: pa.Table, skipped: bool) -> None:
        summary = self._summary
        summary.rows += part.rows
        summary.parts += 1
        self._fraction += part.share
        if "error" in data.column_names and data["error"].null_count < part.rows:
            for line, error in zip(
                *data.select(["line", "error"]).to_pydict().values(), strict=True
            ):
                summary.bad_rows += error is not None
                if error is not None and self._bad_row:
                    self._bad_row(BadRow(line, error))
        self._report(0, 0, skipped)

    def _report(self, share: float, rows: int, skipped: bool) -> None:
        if self._progress:
            fraction = min(self._fraction + share, 1.0)
            self._progress(JobProgress(fraction, self._summary.rows + rows, skipped))

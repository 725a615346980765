"""``gpu-equity batch``: the equities of a file of situations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_equity.engine.engine import Engine
from gpu_equity.engine.rows.same_shape import DEFAULT_TRIALS
from gpu_equity.games import get_game
from gpu_equity.jobs.input.batch_file import BatchFile
from gpu_equity.jobs.input.situations import Situation
from gpu_equity.jobs.manifest import recorded
from gpu_equity.jobs.parts import Api, Computed, part_rows_for, steps
from gpu_equity.jobs.runner import BadRow, Executor, Job, JobProgress, Summary, run_job
from gpu_equity.ranges import SYNTAXES
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.results import EquityWarning

PART_ROWS = 16_384
_PART_CHARACTERS = 1 << 25
"""A part also ends once its texts are this long. Stored jobs depend on this number."""

_SHARES = ("equity", "stderr", "win", "tie")
SCHEMA = pa.schema(
    [
        ("row", pa.int64()),
        ("line", pa.int64()),
        ("id", pa.string()),
        ("game", pa.string()),
        ("ranges", pa.list_(pa.string())),
        ("board", pa.string()),
        ("dead", pa.string()),
        *((name, pa.list_(pa.float64())) for name in _SHARES),
        ("exact", pa.bool_()),
        ("error", pa.string()),
    ]
)


def run_batch(
    source: str | Path,
    folder: str | Path,
    *,
    on: Executor | None = None,
    game: str = "holdem",
    syntax: str = "auto",
    ordering: str | None = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    part_rows: int | None = None,
    progress: Callable[[JobProgress], None] | None = None,
    bad_row: Callable[[BadRow], None] | None = None,
    warning: Callable[[EquityWarning], None] | None = None,
    doubt: Callable[[EquityWarning], None] | None = None,
) -> Summary:
    """Compute the equities of every row of a file, or finish an earlier run's job.

    Args:
        source: A CSV, JSON Lines or Parquet file. docs/jobs.md lists its columns and the output's.
        folder: Receives the Parquet parts and the manifest.
        on: An ``Engine``, a ``Client`` or a ``Cluster``. Default: a new engine.
        game: The game of rows that name none.
        syntax: The range syntax of rows that name none.
        ordering: The hand ranking behind percentages: its name, or the text of its file.
        method: ``auto``, ``exact`` or ``sample``.
        trials: Trials per sampled row. Default: 10,000.
        seed: Default: the stored job's, or a random one.
        part_rows: Rows per part. Default: the stored job's, or up to 16,384.
        progress: Called with a ``JobProgress`` as rows finish.
        bad_row: Called for each row that has an error, in this run or an earlier one.
        warning: Called for each warning about the file, before the rows concerned are computed.
        doubt: The former name of ``warning``.

    Returns:
        The job's ``Summary``, with all the warnings. Bad rows are counted there, not raised.

    Raises:
        InvalidInputError: An option is invalid, the file is unreadable or changes during the run,
            or the folder is in use or holds something other than this job.
        EquityError: The engine, server or cluster failed. Finished parts are kept.
    """
    warning = warning or doubt
    trials = DEFAULT_TRIALS if trials is None else as_integer(trials, "trials", 1)
    options = {"game": get_game(game).name, "syntax": syntax, "method": method, "trials": trials}
    _check(options, ordering)
    file = BatchFile(source)

    def parts(seed: int, part_rows: int) -> Iterator[BatchPart]:
        first = last_line = reported = 0
        for rows in _split_into_parts(file.rows(), part_rows):
            file.check_unchanged()
            for each in file.warnings.found[reported:]:
                reported += 1
                if warning:
                    warning(each)
            share = (rows[-1].line - last_line) / file.lines
            yield BatchPart(first, rows, share, dict(options, ordering=ordering, seed=seed))
            first, last_line = first + len(rows), rows[-1].line
        if not first:
            raise InvalidInputError(f"{source} has no rows")

    stored, exact = options | {"ordering": recorded(ordering)}, method == "exact"
    default_rows = part_rows_for(PART_ROWS, trials, DEFAULT_TRIALS)
    job = Job("batch", stored, file.fingerprint, exact, seed, part_rows, default_rows, parts)
    summary = run_job(job, folder, on, progress, bad_row)
    summary.warnings[:0] = file.warnings.found
    return summary


def _check(options: dict[str, Any], ordering: str | None) -> None:
    """Check the options first, so that a bad one fails the job instead of each row."""
    for name, choices in (("syntax", ("auto", *SYNTAXES)), ("method", ("auto", "exact", "sample"))):
        if options[name] not in choices:
            listing = ", ".join(dict.fromkeys(choices))
            raise InvalidInputError(f"{name} must be one of {listing}, not {options[name]!r}")
    if ordering is not None:
        if not isinstance(ordering, str):
            raise InvalidInputError("ordering must be an ordering's name, or the text of its file")
        with Engine("numpy") as engine:
            engine.expand("1%", game=options["game"], ordering=ordering)


def _split_into_parts(rows: Iterator[Situation], most: int) -> Iterator[list[Situation]]:
    part, length = [], 0
    for row in rows:
        part.append(row)
        length += sum(map(len, row.ranges)) + len(row.board) + len(row.dead) + len(row.id or "")
        if len(part) == most or length >= _PART_CHARACTERS:
            yield part
            part, length = [], 0
    if part:
        yield part


@dataclass
class BatchPart:
    """Consecutive rows of the file. A row's number selects its random streams."""

    first: int
    situations: list[Situation]
    share: float
    options: dict[str, Any]

    @property
    def rows(self) -> int:
        return len(self.situations)

    def compute(self, api: Api, tick: Callable[[int], None] | None = None) -> Computed:
        rows = self.situations
        columns: dict[str, list[Any]] = {name: [None] * len(rows) for name in SCHEMA.names}
        columns["row"] = list(range(self.first, self.first + len(rows)))
        for name in ("line", "id", "ranges", "board", "dead", "error"):
            columns[name] = [getattr(row, name) for row in rows]
        warnings: dict[EquityWarning, None] = {}
        done = 0
        for group in self._groups():
            for step in steps(len(group)):
                for indices in _calls(api, group[step]):
                    warnings |= dict.fromkeys(self._solve(api, indices, columns))
                    done += len(indices)
                    if tick:
                        tick(done)
        return pa.table(columns, SCHEMA), list(warnings)

    def _groups(self) -> list[NDArray[np.int64]]:
        """The indices of the readable rows, in groups that can share a call."""
        groups = defaultdict(list)
        for at, row in enumerate(self.situations):
            if row.error is None:
                groups[row.game, len(row.ranges), row.syntax].append(at)
        return [np.array(indices, np.int64) for indices in groups.values()]

    def _solve(
        self, api: Api, indices: NDArray[np.int64], columns: dict[str, list[Any]]
    ) -> list[EquityWarning]:
        rows, options = [self.situations[at] for at in indices.tolist()], dict(self.options)
        numbers = self.first + indices
        options["first_row"] = numbers if isinstance(api, Engine) else int(numbers[0])
        if syntax := [name.lower() for name in rows[0].syntax]:
            options["syntax"] = syntax if len(syntax) > 1 else syntax[0]
        try:
            options["game"] = get_game(rows[0].game or options["game"]).name
            boards, dead = [row.board for row in rows], [row.dead for row in rows]
            found = api.equity_batch([row.ranges for row in rows], boards, dead=dead, **options)
        except InvalidInputError as error:  # in what these rows share: the game, seats or syntax
            for at in indices.tolist():
                columns["error"][at] = str(error)
            return []
        answers = {name: getattr(found, name).tolist() for name in (*_SHARES, "exact")}
        for index, at in enumerate(indices.tolist()):
            columns["game"][at] = options["game"]
            if index in found.errors:
                columns["error"][at] = str(found.errors[index])
            else:
                for name, values in answers.items():
                    columns[name][at] = values[index]
        return found.warnings


def _calls(api: Api, indices: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Split rows into calls. An engine takes any row numbers; a server, only consecutive ones."""
    if isinstance(api, Engine):
        return [indices]
    return np.split(indices, 1 + np.flatnonzero(np.diff(indices) > 1))

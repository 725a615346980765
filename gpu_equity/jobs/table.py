"""``gpu-equity table``: the features of every suit-distinct hand and board of a street."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_equity.cards import Cards, cards_of
from gpu_equity.engine.engine import Engine
from gpu_equity.engine.rows.sampled_features import DEFAULT_RUNOUTS
from gpu_equity.games import Game, get_game
from gpu_equity.jobs.card_texts import spell
from gpu_equity.jobs.classes import classes_of, require_suit_blind
from gpu_equity.jobs.manifest import recorded
from gpu_equity.jobs.parts import Api, Computed, part_rows_for, steps
from gpu_equity.jobs.runner import Executor, Job, JobProgress, Summary, run_job
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.results import FEATURES

STREETS = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}
PART_ROWS, OMAHA_PART_ROWS = 65_536, 16_384

_SHARED_SWEEP_ROWS = 8192  # the fewest per call, as a board split over two calls is swept twice


def run_table(
    street: str,
    folder: str | Path,
    *,
    on: Executor | None = None,
    game: str = "holdem",
    names: Sequence[str] | None = None,
    bins: int = 50,
    clusters: Sequence[str] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    part_rows: int | None = None,
    progress: Callable[[JobProgress], None] | None = None,
) -> Summary:
    """Write the features of every suit-distinct hand and board, or finish an earlier run's job.

    Args:
        street: ``preflop``, ``flop``, ``turn`` or ``river``.
        folder: Receives the Parquet parts and the manifest. docs/jobs.md lists the columns.
        on: An ``Engine``, a ``Client`` or a ``Cluster``. Default: a new engine.
        game: The game's name.
        names: The features to compute, as in ``Engine.features``. Default: all.
        bins: The number of bins in the histogram.
        clusters: The opposing ranges of ``ochs``, as texts. Each must treat all suits alike.
        trials: Runouts per row, in Omaha. Default: 1,024. Two-card games are exact.
        seed: Default: the stored job's, or a random one.
        part_rows: Rows per part. Default: the stored job's, or 65,536 (up to 16,384 in Omaha).
        progress: Called with a ``JobProgress`` as rows finish.

    Returns:
        The job's ``Summary``.

    Raises:
        InvalidInputError: An option is invalid, or the folder is in use or holds something other
            than this job.
        EquityError: The engine, server or cluster failed. Finished parts are kept.
    """
    rules, street = get_game(game), str(street).lower().replace("-", "")
    if street not in STREETS:
        raise InvalidInputError(f"the street must be one of {', '.join(STREETS)}, not {street!r}")
    options = _checked(rules, names, bins, clusters, trials)
    count = len(classes_of(rules, STREETS[street]))

    def parts(seed: int, part_rows: int) -> Iterator[TablePart]:
        for first in range(0, count, part_rows):
            rows = min(part_rows, count - first)
            yield TablePart(rules, STREETS[street], first, rows, rows / count, options, seed)

    stored = {"street": street, "game": rules.name, **options}
    stored["clusters"] = options["clusters"] and list(map(recorded, options["clusters"]))
    default_rows = PART_ROWS
    if rules.omaha:
        default_rows = part_rows_for(OMAHA_PART_ROWS, options["trials"], DEFAULT_RUNOUTS)
    job = Job("table", stored, {}, not rules.omaha, seed, part_rows, default_rows, parts)
    return run_job(job, folder, on, progress)


def _checked(
    game: Game,
    names: Sequence[str] | None,
    bins: int,
    clusters: Sequence[str] | None,
    trials: int | None,
) -> dict[str, Any]:
    """Normalise the options of ``features``, which a call with no rows checks."""
    with Engine("numpy") as engine:
        nothing = np.zeros((0, game.hole), np.uint8)
        empty = engine.features(
            nothing, game=game.name, bins=bins, names=names, clusters=clusters, trials=trials
        )
        require_suit_blind(engine, game, clusters or ())
    runouts = DEFAULT_RUNOUTS if trials is None else as_integer(trials, "trials", 1)
    return {
        "names": [name for name in FEATURES if getattr(empty, name) is not None],
        "bins": as_integer(bins, "bins", 1),
        "clusters": None if clusters is None else list(clusters),
        "trials": runouts if game.omaha else None,
    }


@dataclass
class TablePart:
    """Consecutive classes. A row's number selects its random streams."""

    game: Game
    board_size: int
    first: int
    rows: int
    share: float
    options: dict[str, Any]
    seed: int

    def compute(self, api: Api, tick: Callable[[int], None] | None = None) -> Computed:
        game, end = self.game, self.first + self.rows
        classes = classes_of(game, self.board_size).rows(self.first, end)
        holes = cards_of(classes.hands, game.hole)[:, ::-1]
        boards = cards_of(classes.boards, self.board_size)[:, ::-1]
        options: dict[str, Any] = self.options | {"game": game.name, "seed": self.seed}
        found = []
        for step in steps(self.rows) if game.omaha else steps(self.rows, _SHARED_SWEEP_ROWS):
            first = self.first + step.start
            found.append(api.features(holes[step], boards[step], first_row=first, **options))
            if tick:
                tick(step.stop)

        columns = {
            "row": np.arange(self.first, end, dtype=np.int64),
            "hole": _texts(holes),
            "board": _texts(boards),
            "hole_cards": _lists(holes),
            "board_cards": _lists(boards),
            "multiplicity": classes.multiplicity,
        }
        for name in options["names"]:
            columns[name] = _figures([getattr(each, name) for each in found])
        for name in options["names"] if game.omaha else ():
            columns[f"{name}_stderr"] = _figures([each.stderr[name] for each in found])
        return pa.table(columns), []


def _texts(cards: Cards) -> pa.Array:
    return spell(cards, np.arange(len(cards) + 1) * cards.shape[1])


def _lists(cards: Cards) -> pa.Array:
    """Cards as variable-size lists, because Parquet has no fixed-size list of length 0."""
    return pa.ListArray.from_arrays(np.arange(len(cards) + 1) * cards.shape[1], cards.ravel())


def _figures(blocks: list[NDArray[np.floating[Any]]]) -> pa.Array:
    values = np.concatenate(blocks)
    if values.ndim == 1:
        return pa.array(values)
    return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])

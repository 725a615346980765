"""One part of a ``table`` job: its rows' cards and features, as Parquet columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gpu_equity.cards import Cards, cards_of
from gpu_equity.games import Game
from gpu_equity.jobs.card_texts import spell
from gpu_equity.jobs.classes import classes_of
from gpu_equity.jobs.parts import Api, Computed, steps
from gpu_equity_client.indexing import HandIndexer

_SHARED_SWEEP_ROWS = 8192  # the fewest per call, as a board split over two calls is swept twice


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
    indexed: bool
    """Whether the part has the column ``index``."""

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
        if self.indexed:
            deck = "short" if game.lowest_rank else "full"
            indexer = HandIndexer([game.hole, self.board_size], deck=deck)
            columns["index"] = indexer.index(np.hstack([holes, boards]))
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

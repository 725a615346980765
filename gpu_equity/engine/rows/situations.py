"""Rows of raw cards and the arrays of their features, cut into blocks for the kernels.

Only kernels read the cards and write the figures. Python uses their shapes and slices of rows.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, card_fault, refuse_situation
from gpu_equity.engine.core import Core
from gpu_equity.games import Game
from gpu_equity.kernels.launch import MOST_OUTPUT, Launch, written
from gpu_equity.kernels.specs.situations import (
    FIRST_FAULT,
    SURVEY_ROWS,
    Figures,
    Situations,
    Survey,
)
from gpu_equity_client.results import FEATURES

Arrays = dict[str, NDArray[Any]]
"""An array of N rows for each feature that is wanted."""

_CHECK_COST = 15.0  # nanoseconds per row
_MOST_CHECKED = 1 << 22  # rows in one launch


class SituationRows:
    """N hands on their boards, checked by a kernel.

    Args:
        blocked: If given, receives whether each hand shares a card with its board, which is then
            no error.

    Raises:
        CardError: For the first row that no deck could deal.
    """

    def __init__(
        self, core: Core, game: Game, holes: Cards, boards: Cards, blocked: NDArray[Any] | None
    ) -> None:
        self.core, self.game, self.holes, self.boards = core, game, holes, boards
        self.count: int = holes.shape[0]
        step = min(core.scheduler.slice_cost / _CHECK_COST, _MOST_CHECKED) // SURVEY_ROWS
        blocks = list(_cut(0, self.count, max(int(step), 1) * SURVEY_ROWS))

        def launch_for(rows: slice) -> Launch:
            flags = None if blocked is None else written(blocked[rows])
            unit_cost = _CHECK_COST * min(self.count, SURVEY_ROWS)
            return Survey(self.cards(rows), flags).launch(game, unit_cost)

        self._sizes: list[list[int]] = []
        for out in core.scheduler.run(map(launch_for, blocks)):
            for unit in out.tolist():
                if unit[FIRST_FAULT]:
                    row = len(self._sizes) * SURVEY_ROWS + unit[FIRST_FAULT] - 1
                    self._refuse(row, blocked is not None)
                self._sizes.append(unit[:FIRST_FAULT])
        self.by_size = [sum(unit[size] for unit in self._sizes) for size in range(FIRST_FAULT)]
        """The number of rows that can be dealt, by the number of cards on the board."""

    def _refuse(self, row: int, may_be_blocked: bool) -> NoReturn:
        if not may_be_blocked:
            refuse_situation(self.holes, self.boards, row, self.game)
        if fault := card_fault(np.asarray(self.boards[row]).tolist(), self.game, f"row {row}"):
            raise fault
        refuse_situation(self.holes, self.boards[:, :0], row, self.game)

    def cards(self, rows: slice) -> Situations:
        """Some rows' cards, as a kernel's argument."""
        holes, boards = self.holes[rows], self.boards[rows]
        return Situations(holes.shape[0], boards.shape[1], holes, boards)

    def blocks(self, costs: Sequence[float], width: int) -> Iterator[tuple[slice, float]]:
        """Blocks of rows that fit a slice, each with the mean cost of a row.

        Args:
            costs: The nanoseconds of a row, by the number of cards on its board.
            width: The numbers written per row.
        """
        most, longest = self.core.scheduler.slice_cost, max(MOST_OUTPUT // width, 1)
        start, total = 0, 0.0
        for number, sizes in enumerate(self._sizes):
            first, end = number * SURVEY_ROWS, min((number + 1) * SURVEY_ROWS, self.count)
            cost = sum(rows * each for rows, each in zip(sizes, costs, strict=True)) + end - first
            if start < first and (total + cost > most or end - start > longest):
                yield slice(start, first), total / (first - start)
                start, total = first, 0.0
            total += cost
            if cost > most or end - first > longest:
                worst = max(each if rows else 1 for rows, each in zip(sizes, costs, strict=True))
                for block in _cut(first, end, max(min(int(most / worst), longest), 1)):
                    yield block, worst
                start, total = end, 0.0
        if start < self.count:
            yield slice(start, self.count), total / (self.count - start)


def _cut(start: int, end: int, step: int) -> Iterator[slice]:
    return (slice(at, min(at + step, end)) for at in range(start, end, step))


def columns(arrays: Arrays, name: str) -> int:
    """The width of ``histogram`` or ``ochs``, or 0 if it is not wanted."""
    return int(arrays[name].shape[1]) if name in arrays else 0


def figures(arrays: Arrays, rows: slice | None) -> Figures:
    """Some rows of the arrays, for a kernel to fill. With ``None``, only their widths."""
    single = next(iter(arrays.values())).dtype == np.float32
    parts = (written(arrays[x][rows]) if rows and x in arrays else None for x in FEATURES)
    return Figures(int(single), columns(arrays, "histogram"), columns(arrays, "ochs"), *parts)

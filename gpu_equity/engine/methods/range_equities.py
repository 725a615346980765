"""``range_equities``: each of the 1,326 Hold'em hands against ranges given as weights.

Rows that share a board use its prepared order or matrix, and the others are swept on their own
boards. Both ways make the same whole-number sums, so a row's bits do not depend on which it takes.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, card_fault, cards_in, faulty_rows, masks_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.sweep import board_cost, sweep_hands
from gpu_equity.engine.rows.hand_list import hand_list
from gpu_equity.engine.rows.prepared_board import PreparedBoard, prepared_board
from gpu_equity.engine.rows.reach_rows import ReachRows, most_bits, refuse_bad_rows
from gpu_equity.engine.totals import Floats
from gpu_equity.games import GAMES
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity.kernels.specs.showdown_values import IMPRECISE, Outcomes
from gpu_equity_client.blocks import chunks, contiguous, first_where
from gpu_equity_client.cards import format_cards
from gpu_equity_client.requests.rows import RangeEquitiesRequest

_HOLDEM = GAMES["holdem"]
_HANDS = 1326
_BLOCK = 1024

_WORTH_PREPARING = {0: 1, 3: 5, 4: 28, 5: 16}
"""By a board's size, the rows that take as long to sweep as the board takes to prepare."""

_Rows = NDArray[np.intp]
_Group = tuple[_Rows, int, bool]
"""Rows that run together, the size of their boards, and whether they share a prepared one."""


def range_equities(core: Core, request: RangeEquitiesRequest) -> Floats:
    """``Engine.range_equities``."""
    ranges, cards = request.weights.reshape(-1, _HANDS), np.atleast_2d(request.boards)
    count = len(cards) if request.boards.ndim == 2 else len(ranges)
    core.require_rows(count, 8 * _HANDS)
    if (row := first_where(lambda some: faulty_rows(some, _HOLDEM), cards)) is not None:
        fault = card_fault(cards[row].tolist(), _HOLDEM, f"the board of row {row}")
        assert fault is not None
        raise fault
    masks = np.broadcast_to(masks_of(cards), count)
    job = _Job(core, ranges, masks)
    groups = list(_shared(core, masks) if request.boards.ndim == 1 else _groups(masks))
    runouts = sum(len(rows) * comb(52 - x, 5 - x) for rows, x, prepared in groups if not prepared)
    core.require_exact(runouts * board_cost(_HOLDEM, _HANDS, _HANDS), runouts * 1081.0 * 990)

    if runouts > count:  # a bad weight should not have to wait for so much work
        for block in chunks(len(ranges), _BLOCK):
            job.check(np.arange(block.start, block.stop))
        job.refuse_bad_rows()
    for rows, size, prepared in groups:
        board = _prepared(core, masks[rows[0]]) if prepared else None
        for block in chunks(len(rows), _BLOCK):
            job.run(rows[block], size, board)
    if np.count_nonzero(job.status):
        job.refuse_bad_rows()
        for row in np.flatnonzero(job.status == IMPRECISE).tolist():
            job.refine(row)
    return job.equities[0] if request.weights.ndim == 1 else job.equities


def _prepared(core: Core, mask: np.uint64) -> PreparedBoard:
    return prepared_board(core, _HOLDEM, format_cards(cards_in(int(mask))))


def _shared(core: Core, masks: Masks) -> Iterator[_Group]:
    """The group of a call with one board. A solver's calls on that board count together."""
    if len(masks):
        size, prepared = int(masks[0]).bit_count(), False
        if size in _WORTH_PREPARING:
            board = _prepared(core, masks[0])
            board.rows_asked += len(masks)
            prepared = board.rows_asked >= _WORTH_PREPARING[size]
        yield np.arange(len(masks)), size, prepared


def _groups(masks: Masks) -> Iterator[_Group]:
    """A group for each board that many rows have, and one for the other boards of each size."""
    sizes = np.bitwise_count(masks)
    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        rows = np.flatnonzero(sizes == size)
        if size in _WORTH_PREPARING:
            rows = rows[np.argsort(masks[rows], kind="stable")]
            _, starts, counts = np.unique(masks[rows], return_index=True, return_counts=True)
            common = counts >= _WORTH_PREPARING[size]
            for start, count in zip(starts[common], counts[common], strict=True):
                yield rows[start : start + count], size, True
            rows = np.sort(rows[np.repeat(~common, counts)])
        if len(rows):
            yield rows, size, False


class _Job:
    """One call's arrays. Its methods take the numbers of some rows, in ascending order."""

    def __init__(self, core: Core, ranges: NDArray[Any], masks: Masks) -> None:
        self._core, self._ranges, self._masks = core, ranges, masks
        self._hands = hand_list(core, _HOLDEM, None)
        self.equities = np.empty((len(masks), _HANDS))
        self.status = np.zeros(len(masks), np.uint32)

    def check(self, rows: _Rows) -> None:
        """Set their statuses, without finding their equities."""
        self.status[rows] = self._reach_rows(rows, self._boards(rows), most_bits(1)).check().ravel()

    def refuse_bad_rows(self) -> None:
        """Raise the error of the first row that is known to be bad."""
        refuse_bad_rows(self.status, self._hands, self.equities.dtype)

    def run(self, rows: _Rows, size: int, board: PreparedBoard | None) -> None:
        """Answer rows whose boards have this size."""
        showdowns = comb(48 - size, 5 - size)
        # On a flop or a turn, a product with the matrix is then exact in float64.
        bits = (
            52 - showdowns.bit_length() if size in (3, 4) else most_bits(showdowns if size else 1)
        )
        work = self._reach_rows(rows, board.cards if board else self._boards(rows), bits)
        if board or size == 5:
            status = work.run((board and board.outcomes(self._core)) or Outcomes(showdowns))
        else:
            status = work.check()
            work.values[:] = self._swept(self._masks[rows], work.values)
        self.status[rows] = status.ravel()
        if work.values.base is None:
            self.equities[rows] = work.values

    def refine(self, row: int) -> None:
        """Answer a row in which some hand meets only weights that are lost in the rounding."""
        weights = self._ranges[[row % len(self._ranges)]].astype(np.float64)
        hands, board = self._hands.masks, self._masks[row : row + 1]
        weights[0, hands & board != 0] = 0
        weights /= weights.max()
        found = self._swept(board, weights) if board[0] else matchups.against(hands, weights)[0]
        self.equities[row] = found

    def _swept(self, boards: Masks, weights: Floats) -> Floats:
        hands = matchups.all_hands()
        return sweep_hands(self._core, _HOLDEM, boards, 0, hands.masks, hands, weights)[0]

    def _boards(self, rows: _Rows) -> Masks:
        """``Reach.boards``."""
        return np.repeat(suit_major_masks(self._masks[rows])[:, None], 2, axis=1)

    def _reach_rows(self, rows: _Rows, boards: Masks, bits: int) -> ReachRows:
        """Consecutive rows are read and written in place."""
        count, first, last = len(rows), int(rows[0]), int(rows[-1])
        span = slice(first, last + 1) if last - first + 1 == count else None
        ranges = self._ranges[0 if len(self._ranges) == 1 else span or rows]
        values = self.equities[span] if span else np.empty((count, _HANDS))
        reach = contiguous(ranges, np.float64)
        return ReachRows(self._core, _HOLDEM, self._hands, count, reach, boards, values, None, bits)

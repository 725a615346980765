"""Launches of the kernel ``Symbols``, for rows whose boards have one size: 3, 4 or 5 cards."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, subsets
from gpu_equity.kernels.launch import LANES, Runner
from gpu_equity.kernels.layout import resident, suit_major_masks
from gpu_equity.kernels.specs.symbols import ENDINGS, Symbols, Task
from gpu_equity.symbols.classes import canonical
from gpu_equity.symbols.situations import HOLDEM

_MICROSECONDS = {
    Task.OUTS: (0.3, 0.3, 0.3),
    Task.HOLDINGS: (0.3, 0.3, 0.3),
    Task.RUN: (8, 0.5, 0.1),
    Task.RON: (120, 9, 0.4),
    Task.RUN_NUTS: (200, 12, 0.3),
    Task.RON_NUTS: (1500, 80, 2),
    Task.HEADS_UP: (200, 12, 0.3),
}
"""About what a row costs one CPU core on the flop, the turn and the river."""
_WORTH_MERGING = 20e-6
"""From this cost per row, it pays to look for rows that differ only in suits."""
_WORTH_SPREADING = 100e-6
"""From this cost per row, each row is spread over all lanes, so that few rows keep them busy."""


def tally_cost(task: Task, board_size: int) -> float:
    """The estimated seconds of CPU for one row."""
    return _MICROSECONDS[task][board_size - 3] * 1e-6 if board_size else 0.0


def launch_tallies(runner: Runner, task: Task, hole: Masks, board: Masks) -> NDArray[np.uint32]:
    """Count [N, task.width] for at least one row."""
    if tally_cost(task, int(board[0]).bit_count()) < _WORTH_MERGING:
        return _launch(runner, task, hole, board)
    distinct, index = np.unique(canonical(hole, board), axis=1, return_inverse=True)
    return _launch(runner, task, distinct[0], distinct[1])[index]


def _launch(runner: Runner, task: Task, hole: Masks, board: Masks) -> NDArray[np.uint32]:
    rows, size = len(hole), int(board[0]).bit_count()
    seconds = tally_cost(task, size)
    parts = LANES if seconds >= _WORTH_SPREADING else 1
    draws = _draws(5 - size, by_suit=task is not Task.RON)
    arguments = Symbols(
        task=int(task),
        width=task.width,
        rows=rows,
        parts_log2=parts.bit_length() - 1,
        holes=suit_major_masks(hole),
        boards=suit_major_masks(board),
        draw_count=len(draws),
        draws=draws,
    )
    launch = arguments.launch(HOLDEM, 1e9 * seconds * LANES / parts)
    tallies = [_join(lanes, task, parts) for lanes in runner.run(launch.slices(runner.slice_cost))]
    return np.concatenate(tallies)[:rows]


def _join(lanes: NDArray[np.uint32], task: Task, parts: int) -> NDArray[np.uint32]:
    """Turn a launch's output [units, width, LANES] into rows."""
    if parts == 1:
        return lanes.transpose(0, 2, 1).reshape(-1, task.width)
    rows: NDArray[np.uint32] = lanes.sum(axis=2, dtype=np.uint32)
    if task in (Task.RUN, Task.RON):
        best, count = ENDINGS.index("pokervalmax"), ENDINGS.index("best")
        rows[:, best] = lanes[:, best].max(axis=1)
        rows[:, count] = (lanes[:, count] * (lanes[:, best] == rows[:, best, None])).sum(axis=1)
    return rows


@cache
def _draws(size: int, *, by_suit: bool) -> Masks:
    """``Symbols::draws``, in an order that lets neighbouring lanes skip the same work.

    By rank, they skip the ranks that come before their draws. By suit, they skip flushes together.
    """
    cards = subsets(range(52), size)
    later = [HOLDEM.deck_mask >> mask.bit_length() << mask.bit_length() for mask in cards.tolist()]
    draws = suit_major_masks(np.stack([cards, np.array(later, np.uint64)], axis=1))
    return resident(draws[np.argsort(draws[:, 0])] if by_suit else draws)

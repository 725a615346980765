"""The NumPy reference of the kernel Symbols. It visits every card, holding and ending."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel
from gpu_equity.cards import Cards, Masks, cards_of, masks_of, subsets
from gpu_equity.control import checkpoint
from gpu_equity.evaluator.reference import Values, pokervals, strengths
from gpu_equity.games import GAMES
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.symbols import ROYAL_FLUSH, Symbols, Task
from gpu_equity_client.encodings import combo_index, combos

_HOLDEM = GAMES["holdem"]
_BLOCK = 1 << 15
"""Hands rated at once, few enough to stay in the cache."""

HOLDS = (combos() == np.arange(52)[:, None, None]).any(axis=2)
"""[52, 1326]: whether a combo holds a card."""


@numpy_kernel.register
def _symbols(arguments: Symbols, launch: Launch) -> Output:
    """A row's first lane gets its whole tally, where the kernel spreads it over the row's lanes."""
    parts = 1 << arguments.parts_log2
    rows = slice(launch.first * LANES // parts, (launch.first + launch.units) * LANES // parts)
    hole, board = rank_major_masks(arguments.holes[rows]), rank_major_masks(arguments.boards[rows])
    lanes = np.zeros((launch.units * LANES, arguments.width), np.uint32)
    lanes[::parts][: len(hole)] = tally(Task(arguments.task), hole, board)
    return lanes.reshape(launch.units, LANES, -1).transpose(0, 2, 1)


def tally(task: Task, hole: Masks, board: Masks) -> NDArray[np.uint32]:
    """Count [N, task.width] for rows whose boards may differ in size."""
    counts = np.zeros((len(hole), task.width), np.uint32)
    sizes = np.bitwise_count(board)
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        step = 1 if task > Task.HOLDINGS and size < 4 else 32
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            counts[some] = _TASKS[task](cards_of(hole[some], 2), cards_of(board[some], size))
    return counts


def holdings_on(boards: Cards) -> Values:
    """The strengths [B, 1326] of every combo on each board; 0 where they share a card."""
    values = _rate(boards, np.broadcast_to(combos(), (len(boards), 1326, 2)))
    return np.where(HOLDS[boards].any(axis=1), np.uint32(0), values)


def unbeaten(values: Values) -> NDArray[np.bool_]:
    """Which of the combos [B, 1326] no combo of other cards beats."""
    return values >= _best_rival(values, 2)


def _best_rival(values: Values, cards: int) -> Values:
    """For each combo, the best that shares no card with it.

    That is the best of all, unless they share a card. Then it is the best rival among the combos
    without that card, and a combo has only two ``cards`` to share.
    """
    rival: Values = values.max(axis=1, keepdims=True)
    if cards:
        for card in combos()[values.argmax(axis=1)].T:
            rival = np.where(HOLDS[card], _best_rival(values * ~HOLDS[card], cards - 1), rival)
    return rival


def kinds_of(values: Values) -> Values:
    """Each strength's column among the ten counts of ``ENDINGS``."""
    return np.asarray((values >> 20) + (values == 8 << 20 | ROYAL_FLUSH & 0xFFFFF))


def _rate(known: Cards, drawn: Cards) -> Values:
    """The strengths [N, D] of each row's known cards with each of its draws [N, D, k]."""
    rows, draws, _ = drawn.shape
    values = np.empty(rows * draws, np.uint32)
    for start in range(0, len(values), _BLOCK):
        checkpoint()
        row, draw = np.divmod(np.arange(start, min(start + _BLOCK, len(values))), draws)
        values[start : start + _BLOCK] = strengths(drawn[row, draw], known[row], _HOLDEM)
    return values.reshape(rows, draws)


def _draws(hole: Cards, board: Cards, size: int) -> Cards:
    """Every choice [N, D, size] of unseen cards."""
    left = 50 - board.shape[1]
    unseen = cards_of(masks_of(np.hstack([hole, board])) ^ np.uint64(_HOLDEM.deck_mask), left)
    return unseen[:, cards_of(subsets(range(left), size), size)]


def _final_boards(hole: Cards, board: Cards) -> Cards:
    """Every completed board [N * D, 5], row after row."""
    drawn = _draws(hole, board, 5 - board.shape[1])
    rows, draws, size = drawn.shape
    return np.hstack([np.repeat(board, draws, axis=0), drawn.reshape(rows * draws, size)])


def _outs(hole: Cards, board: Cards) -> Output:
    now, cards = strengths(hole, board, _HOLDEM)[:, None], _draws(hole, board, 1)
    common = _rate(board, cards)
    outs = np.zeros(len(hole), np.intp)
    if board.shape[1] < 5:
        level = _rate(np.hstack([hole, board]), cards) >> 20
        outs = ((level > now >> 20) & (level > common >> 20)).sum(axis=1)
    return np.stack([outs, (common > now).sum(axis=1)], axis=1)


def _holdings(hole: Cards, board: Cards) -> Output:
    now, theirs = strengths(hole, board, _HOLDEM)[:, None], _rate(board, _draws(hole, board, 2))
    return np.stack([(theirs > now).sum(axis=1), (theirs == now).sum(axis=1)], axis=1)


def _heads_up(hole: Cards, board: Cards) -> Output:
    finals = _final_boards(hole, board)
    counts = _holdings(np.repeat(hole, len(finals) // len(hole), axis=0), finals)
    return np.asarray(counts.reshape(len(hole), -1, 2).sum(axis=1))


def _endings(values: Values) -> Output:
    """Tally each row's final strengths. A strength of 0 is skipped."""
    counts = [np.bincount(kinds_of(row[row > 0]), minlength=10) for row in values]
    best = values.max(axis=1)
    return np.column_stack(
        [counts, pokervals(best, _HOLDEM), (values == best[:, None]).sum(axis=1)]
    )


def _run(hole: Cards, board: Cards) -> Output:
    return _endings(_rate(np.hstack([hole, board]), _draws(hole, board, 5 - board.shape[1])))


def _ron(hole: Cards, board: Cards) -> Output:
    values = holdings_on(_final_boards(hole, board)).reshape(len(hole), -1, 1326)
    return _endings((values * ~HOLDS[hole].any(axis=1)[:, None]).reshape(len(hole), -1))


def _nuts(hole: Cards, board: Cards) -> Output:
    """On how many final boards [N, 1326] each combo is unbeaten."""
    nuts = unbeaten(holdings_on(_final_boards(hole, board)))
    return np.asarray(nuts.reshape(len(hole), -1, 1326).sum(axis=1))


def _run_nuts(hole: Cards, board: Cards) -> Output:
    return np.take_along_axis(_nuts(hole, board), combo_index(hole)[:, None], axis=1)


def _ron_nuts(hole: Cards, board: Cards) -> Output:
    return np.asarray((_nuts(hole, board) * ~HOLDS[hole].any(axis=1)).sum(axis=1, keepdims=True))


_TASKS: dict[Task, Callable[[Cards, Cards], Output]] = {
    Task.OUTS: _outs,
    Task.HOLDINGS: _holdings,
    Task.RUN: _run,
    Task.RON: _ron,
    Task.RUN_NUTS: _run_nuts,
    Task.RON_NUTS: _ron_nuts,
    Task.HEADS_UP: _heads_up,
}

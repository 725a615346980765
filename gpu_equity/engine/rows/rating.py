"""Rates many hands whose cards are all given."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.engine.core import Core
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs.evaluate import EVALUATE_ROWS, RATINGS, Evaluate

_FEWEST_ROWS, _MOST_ROWS = 1 << 16, 1 << 20  # in one launch


def rate_rows(core: Core, holes: Cards, boards: Cards, game: Game) -> NDArray[np.uint32]:
    """[3, N]: pokerval, strength and low. Rows that no deck could deal get zeros."""
    unit_cost, scheduler = EVALUATE_ROWS * 2.0 * game.hole, core.scheduler
    step = max(-(-len(holes) // len(scheduler.backend.devices)), _FEWEST_ROWS)
    step = min(step, _MOST_ROWS, int(scheduler.slice_cost / unit_cost) * 2 * EVALUATE_ROWS)
    blocks = [slice(at, at + step) for at in range(0, len(holes), step)]

    def launch_for(rows: slice) -> Launch:
        count = len(holes[rows])
        arguments = Evaluate(count, boards.shape[1], _padded(holes[rows]), _padded(boards[rows]))
        return arguments.launch(game, unit_cost)

    if len(blocks) == 1:
        return scheduler.run_one(launch_for(blocks[0]))[:, : len(holes)]
    values = np.empty((RATINGS, len(holes)), np.uint32)
    for rows, out in zip(blocks, scheduler.run(map(launch_for, blocks)), strict=True):
        values[:, rows] = out[:, : len(holes[rows])]
    return values


def _padded(cards: Cards) -> Cards:
    flat = cards.ravel()
    return flat if len(flat) >= 4 else np.concatenate([flat, np.zeros(4, np.uint8)])

"""Rates many hands whose cards are all given."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.engine.core import Core
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch, written
from gpu_equity.kernels.specs.evaluate import EVALUATE_ROWS, Evaluate
from gpu_equity_client.blocks import contiguous

Ratings = NDArray[np.uint32]

_FEWEST_ROWS, _MOST_ROWS = 1 << 16, 1 << 20  # in one launch


def rate_rows(core: Core, holes: Cards, boards: Cards, game: Game) -> Ratings:
    """[3, N]: pokerval, strength and low. Rows that no deck could deal get zeros."""
    values = np.zeros((3, len(holes)), np.uint32)
    fill_ratings(core, holes, boards, game, list(values))
    return values


def fill_ratings(
    core: Core, holes: Cards, boards: Cards, game: Game, values: Sequence[Ratings]
) -> slice | None:
    """Fill three arrays of zeros. Returns the first block of rows that has a bad one, if any."""
    unit_cost, scheduler = EVALUATE_ROWS * 2.0 * game.hole, core.scheduler
    step = max(-(-len(holes) // len(scheduler.backend.devices)), _FEWEST_ROWS)
    step = min(step, _MOST_ROWS, int(scheduler.slice_cost / unit_cost) * 2 * EVALUATE_ROWS)
    blocks = [slice(at, at + step) for at in range(0, len(holes), step)]

    def launch_for(rows: slice) -> Launch:
        hands, cards = contiguous(holes[rows], np.uint8), contiguous(boards[rows], np.uint8)
        pokervals, strengths = written(values[0][rows]), written(values[1][rows])
        lows = written(values[2][rows]) if game.hilo else None
        arguments = Evaluate(len(hands), boards.shape[1], hands, cards, pokervals, strengths, lows)
        return arguments.launch(game, unit_cost)

    if len(blocks) == 1:
        return blocks[0] if scheduler.run_one(launch_for(blocks[0]))[0] else None
    faults = [output[0] for output in scheduler.run(map(launch_for, blocks))]
    return next((rows for rows, fault in zip(blocks, faults, strict=True) if fault), None)

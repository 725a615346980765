"""Writes the table of pre-flop match-ups: ``python -m gpu_equity.generators.matchups``."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.engine import Engine
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.rows.same_shape import exact_rows
from gpu_equity.games import GAMES
from gpu_equity.kernels.specs.table import FIELDS, FIRST_CATEGORY, WINS


def matchup_counts(core: Core, pairs: NDArray[np.intp]) -> NDArray[np.uint32]:
    """The first hand's wins and categories, for pairs of hand numbers [2, n]."""
    known = np.zeros((pairs.shape[1], 5), np.uint64)
    known[:, :2] = matchups.all_hands().for_kernels[pairs.T]
    shape = Table(GAMES["holdem"], 2, [Slot(0, None, 0), Slot(0, None, 0), Slot(0, None, 5)], 0)
    fields = exact_rows(core, shape, known)[:, 1 : 1 + FIELDS]
    return fields[:, [WINS, *range(FIRST_CATEGORY, FIELDS)]].astype(np.uint32)


if __name__ == "__main__":
    with Engine() as engine:
        matchups.save(matchup_counts(engine._core, matchups.index()[1]))

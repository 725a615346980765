"""The arguments and memory sizes of src/kernels/rank_classes.h."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity.kernels.launch import WORD_BYTES
from gpu_equity.kernels.specs import U32
from gpu_equity.kernels.specs.table import FIELDS, Table, hand_words

WITHOUT_FLUSHES = 1 << 4


class RankClasses(NamedTuple):
    units: int
    passes: int
    pieces: int
    deals: int
    needs: int
    class_count: int
    classes: U32
    terms: U32 | None
    row_weights: NDArray[np.float64] | None
    table: Table


def rank_classes_bytes(game: Game, seats: int) -> int:
    """The shared memory of ``RankClasses``."""
    return seats * (hand_words(game) + FIELDS + 4) * WORD_BYTES

"""The arguments and memory sizes of src/kernels/rank_classes.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.games import Game
from gpu_equity.kernels.launch import WORD_BYTES
from gpu_equity.kernels.specs import U32
from gpu_equity.kernels.specs.table import FIELDS, Table, hand_words


class RankClasses(NamedTuple):
    units: int
    passes: int
    deals: int
    needs: int
    class_count: int
    classes: U32
    table: Table


def rank_classes_bytes(game: Game, seats: int) -> int:
    """The shared memory of ``RankClasses``."""
    return seats * (hand_words(game) + FIELDS + 4) * WORD_BYTES

"""The arguments and memory sizes of src/kernels/evaluate.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.specs import U8, U32

EVALUATE_ROWS = 256
"""In a unit of ``Evaluate``."""


class Evaluate(NamedTuple):
    rows: int
    board_size: int
    holes: U8
    boards: U8


class Versus(NamedTuple):
    count: int  # type: ignore[assignment]
    boards: int
    strengths: U32

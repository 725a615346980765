"""The arguments and memory sizes of src/kernels/evolve.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.specs import U32


class Evolve(NamedTuple):
    seed: int
    round: int
    seats: int
    deals: int
    pool: int
    good: U32
    cell_steps: U32
    rows: U32
    within_row: U32

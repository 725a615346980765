"""The arguments and memory sizes of src/kernels/sample.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.specs import U64
from gpu_equity.kernels.specs.table import Table

ATTEMPTS = 512
"""In a unit of ``Attempt``."""


class Sample(NamedTuple):
    seed: int
    groups: int
    first_group: int
    trials: int
    leg: int
    redeals: int
    moves: int
    warmup: int
    attempts: int
    starts: U64 | None
    table: Table


class Attempt(NamedTuple):
    seed: int
    groups: int
    table: Table

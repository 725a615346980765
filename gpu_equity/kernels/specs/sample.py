"""The arguments and memory sizes of src/kernels/sample.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.launch import WORD_BYTES
from gpu_equity.kernels.specs.chain import Chain
from gpu_equity.kernels.specs.table import Table

ATTEMPTS = 512
"""In a unit of ``Attempt``."""


class Sample(NamedTuple):
    trials: int
    leg: int
    chain: Chain
    table: Table


def sample_shared_bytes(chain: Chain, table: Table) -> int:
    """The slots, and the team's counts of eight categories for each seat."""
    return len(table.ranges) * chain.slot_words * WORD_BYTES + 4 * 8 * table.seats


class Attempt(NamedTuple):
    seed: int
    groups: int
    table: Table

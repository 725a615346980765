"""The arguments and memory sizes of src/kernels/enumerate.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.specs import U32
from gpu_equity.kernels.specs.table import Table


class Enumerate(NamedTuple):
    units: int
    passes: int
    deals: int
    split: int
    weighted: int
    needs: int
    runout_count: int
    runouts: U32
    table: Table

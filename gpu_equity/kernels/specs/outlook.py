"""The arguments and memory sizes of src/kernels/outlook.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.specs import U64


class Outlook(NamedTuple):
    seed: int
    groups: int
    opponents: int
    known: U64

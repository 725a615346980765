"""The arguments and memory sizes of src/kernels/deal.h."""

from __future__ import annotations

from typing import NamedTuple

from gpu_equity.kernels.launch import WORD_BYTES
from gpu_equity.kernels.specs import U8
from gpu_equity.kernels.specs.chain import Chain
from gpu_equity.kernels.specs.table import Table


class Deal(NamedTuple):
    size: int
    needs: U8
    chain: Chain
    table: Table


def deal_shared_bytes(chain: Chain, table: Table) -> int:
    """The slots."""
    return len(table.ranges) * chain.slot_words * WORD_BYTES

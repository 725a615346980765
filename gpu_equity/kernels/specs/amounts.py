"""The spec of src/poker/amounts.h."""

from __future__ import annotations

import numpy as np

from gpu_equity.kernels.specs import Parts, formula, memory
from gpu_equity.kernels.specs.platform import LANES


@formula
def histogram_width(players: int, room: int) -> int:
    """The length of a histogram: its number of amounts, their keys, and counts [room, players]."""
    return 1 + room * (1 + players)


@memory
def amounts_scratch(players: int, room: int) -> Parts:
    """Each lane's counts, and the keys that the team has met."""
    return {"counts": (np.uint32, room * players * LANES), "keys": (np.uint64, room)}

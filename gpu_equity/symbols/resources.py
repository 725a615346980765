"""What the symbols need from an engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.kernels.launch import Runner
from gpu_equity.limits import Limits
from gpu_equity.ranges import Expander
from gpu_equity_client.results import BatchResult


@dataclass(frozen=True)
class Resources:
    """The engine hands this to the package with each request."""

    limits: Limits
    expander: Expander
    runner: Runner
    equities: Callable[[Cards, Cards, NDArray[np.uint64], int | None, int], BatchResult]
    """From Hold'em hands [N, seats, 2], boards [N, 5], row numbers [N], the trials per row
    (``None`` for exact results) and a seed, to each row's equities."""
    exact_budget: Callable[[str, float], float]
    """From a ``method`` and the seconds that sampling would take, to the most seconds that an
    exact average may take instead."""

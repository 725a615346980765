"""Sampled deals, for kernels that play one deal against many hands."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Table
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.specs.chain import REPORT_WORDS


class Deals(NamedTuple):
    """Independent groups of deals. Those within a group are correlated."""

    cards: Masks
    """[groups, size, slots], suit-major."""
    weights: Floats
    """[groups]; 0 for one that found no start. Their mean estimates how often the ranges fit."""


def sample_deals(
    core: Core, table: Table, chain: Chain, seed: int, groups: range, size: int
) -> Deals:
    """``size`` complete deals in each of these groups. ``size`` is a multiple of 32."""
    out = np.concatenate(list(core.slices(chain.deal_launch(table, seed, groups, size))))
    halves = out.view(np.uint32)[:, 2 * REPORT_WORDS :].reshape(len(groups), -1, 2, size)
    cards = np.ascontiguousarray(halves.transpose(0, 3, 1, 2)).view(np.uint64)[..., 0]
    fits = chain.fits(out[:, :REPORT_WORDS])
    if not chain.smc:  # exact deals count alike
        fits = (fits > 0) * (np.cumsum(fits)[-1] / max(np.count_nonzero(fits), 1))
    return Deals(cards, fits)

"""Tables over sets of ranks within one suit. A set is a mask of 13 bits.

A set's *digit* is its place, in colexicographic order, among the sets of its size: for ranks
b1 < b2 < ..., it is C(b1, 1) + C(b2, 2) + .... A short deck uses the lowest nine bits.
"""

from __future__ import annotations

from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RANKS = 13
ALL_RANKS = (1 << RANKS) - 1


class RankTables(NamedTuple):
    """The tables that all groupings share."""

    counts: NDArray[np.int64]
    """The size of each set."""
    ternary: NDArray[np.int64]
    """Each set's bits, read as a number in base 3."""
    digits: NDArray[np.uint16]
    """At ``ternary[new] + 2 * ternary[used]``: the digit of ``new`` among the unused ranks."""
    first_of_size: NDArray[np.int64]
    """The row of ``members`` at which the sets of each size begin."""
    members: NDArray[np.uint8]
    """[8192, 13]: the ranks of each set in ascending order. Rows are sorted by size, then digit."""


@cache
def rank_tables() -> RankTables:
    """Build the tables, which take 3.4 MB."""
    bits = np.arange(1 << RANKS, dtype=np.int64)[:, None] >> np.arange(RANKS) & 1
    counts = bits.sum(axis=1)
    by_size = np.argsort(counts, kind="stable")  # ascending masks are in colexicographic order
    return RankTables(
        counts,
        bits @ 3 ** np.arange(RANKS),
        _digits(),
        np.searchsorted(counts[by_size], np.arange(RANKS + 1)).astype(np.int64),
        np.argsort(1 - bits[by_size], axis=1, kind="stable").astype(np.uint8),
    )


def _digits() -> NDArray[np.uint16]:
    """Add one rank at a time. It is absent, new or used, so each step triples the table."""
    terms = [comb(unused, new + 1) for unused in range(RANKS) for new in range(RANKS)]
    term = np.array(terms, np.uint16)
    digits = np.zeros(1, np.uint16)
    below = np.zeros(1, np.uint8)  # RANKS * the unused ranks so far + the new ones
    for _ in range(RANKS):
        digits = np.concatenate([digits, digits + term[below], digits])
        below = np.concatenate([below + RANKS, below + (RANKS + 1), below])
    return digits

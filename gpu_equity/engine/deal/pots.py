"""Side pots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Pots:
    """The pots that two or more seats contest, main pot first, and the uncontested chips."""

    amounts: list[float]
    eligible: list[int]
    """For each pot, a bit for each seat that can win it."""
    returned: NDArray[np.float64]
    """Per seat, the part of its stake that nobody matched."""
    stakes: list[float]

    def alike(self, same_ranges: list[list[int]]) -> list[list[int]]:
        """Among sets of seats with the same range, the sets that also have the same stake."""
        parts = (
            [seat for seat in seats if self.stakes[seat] == stake]
            for seats in same_ranges
            for stake in sorted({self.stakes[seat] for seat in seats})
        )
        return [seats for seats in parts if len(seats) > 1]


def side_pots(stakes: list[float], pot: float | None, folded: Sequence[float] = ()) -> Pots:
    """Divide the seats' stakes into pots. ``pot``, already in the middle, joins the main one.

    ``folded`` are the stakes of seats that cannot win. Any part above all the others joins the
    last pot.

    >>> pots = side_pots([10, 50, 60], 5)
    >>> pots.amounts, pots.eligible, pots.returned
    ([35.0, 80.0], [7, 6], array([ 0.,  0., 10.]))
    """
    chips, seats = np.array(stakes, np.float64), len(stakes)
    amounts, eligible, returned, below = [], [], np.zeros(seats), 0.0
    for level in np.unique(chips).tolist():
        payers = np.flatnonzero(chips >= level).tolist()
        cap = level if level < chips.max() else np.inf
        amount = (level - below) * len(payers) + sum(max(min(x, cap) - below, 0) for x in folded)
        if len(payers) == 1:
            returned[payers] = amount
        else:
            amounts.append(amount)
            eligible.append(sum(1 << payer for payer in payers))
        below = level
    amounts[0] += pot or 0
    return Pots(amounts, eligible, returned, chips.tolist())

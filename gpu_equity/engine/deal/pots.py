"""Side pots."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import ArrayInput, as_array


@dataclass(frozen=True)
class Pots:
    """The pots that two or more seats contest, main pot first, and the chips that none does."""

    amounts: list[float]
    eligible: list[int]
    """For each pot, a bit for each seat that can win it."""
    returned: NDArray[np.float64]
    """By seat."""
    stakes: list[float]

    def alike(self, same_ranges: list[list[int]]) -> list[list[int]]:
        """Among sets of seats with the same range, the sets that also have the same stake."""
        parts = (
            [seat for seat in seats if self.stakes[seat] == stake]
            for seats in same_ranges
            for stake in sorted({self.stakes[seat] for seat in seats})
        )
        return [seats for seats in parts if len(seats) > 1]


def check_pot(pot: object) -> None:
    """Refuse what is not a number of chips."""
    if pot is not None and not (isinstance(pot, numbers.Real) and 0 <= float(pot) <= 1e100):
        raise InvalidInputError(f"pot must be a finite number of chips, at least 0, not {pot!r}")


def side_pots(stakes: ArrayInput, pot: float | None, seats: int) -> Pots:
    """Divide the seats' stakes into pots. ``pot``, already in the middle, joins the main one.

    >>> pots = side_pots([10, 50, 60], 5, 3)
    >>> pots.amounts, pots.eligible, pots.returned
    ([35.0, 80.0], [7, 6], array([ 0.,  0., 10.]))
    """
    chips = as_array(stakes, "stakes").astype(np.float64)
    if chips.shape != (seats,):
        raise InvalidInputError(f"stakes must hold one number for each of the {seats} seats")
    for seat, stake in enumerate(chips.tolist()):
        if math.isnan(stake) or not 0 < stake <= 1e100:
            raise InvalidInputError(f"a stake must be finite and above 0, not {stake}", seat=seat)

    amounts, eligible, returned, below = [], [], np.zeros(seats), 0.0
    for level in np.unique(chips).tolist():
        payers = np.flatnonzero(chips >= level).tolist()
        if len(payers) == 1:
            returned[payers] = level - below
        else:
            amounts.append((level - below) * len(payers))
            eligible.append(sum(1 << payer for payer in payers))
        below = level
    amounts[0] += pot or 0
    return Pots(amounts, eligible, returned, chips.tolist())

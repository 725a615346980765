"""An order of hands, and where a percentage cuts it."""

from __future__ import annotations

from dataclasses import dataclass
from math import comb

import numpy as np

from gpu_equity.games import Game
from gpu_equity.ranges.classes import game_classes
from gpu_equity.ranges.grid import Indices
from gpu_equity_client.blocks import checkpoint
from gpu_equity_client.errors import RangeError
from gpu_equity_client.results import EquityWarning


@dataclass(frozen=True, eq=False)
class Order:
    """Suit classes, best first."""

    ranking: Indices
    """Class numbers. A caller's order may stop before the last class."""
    combos_above: Indices
    """[len(ranking) + 1]: the combos in the first n classes."""
    all_combos: int
    includes_crossing: bool
    """Whether a cut takes the class that crosses it, or stops before."""
    warnings: tuple[EquityWarning, ...] = ()

    def top(self, percent: float) -> int:
        """How many classes make the top ``percent`` of the deck's combos."""
        combos = round(percent * self.all_combos / 100, 6)
        if combos > self.combos_above[-1]:
            covered = 100 * self.combos_above[-1] / self.all_combos
            raise RangeError(f"the ordering covers only {covered:.4g}% of hands, not {percent:g}%")
        if self.includes_crossing:
            return int(np.searchsorted(self.combos_above, int(np.ceil(combos))))
        return int(np.searchsorted(self.combos_above, int(combos), side="right")) - 1

    @property
    def nbytes(self) -> int:
        """The memory that the order holds."""
        return self.ranking.nbytes + self.combos_above.nbytes


def make_order(
    ranking: Indices, game: Game, includes_crossing: bool, warnings: tuple[EquityWarning, ...] = ()
) -> Order:
    """The order of these class numbers, best first."""
    checkpoint()
    combos_above = np.append(0, np.cumsum(game_classes(game).sizes[ranking]))
    all_combos = comb(len(game.deck), game.hole)
    return Order(ranking, combos_above, all_combos, includes_crossing, warnings)

"""Launches that go through every deal of a table: board by board, or by classes of ranks.

Costs are estimates in nanoseconds of one CPU core. They and the layout of units depend on the
request alone, so that every machine adds the same numbers in the same order.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, comb, prod

from gpu_equity.cards import Masks
from gpu_equity.engine.deal.table import NO_RANGE, Table
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.layout import rank_classes, runout_places
from gpu_equity.kernels.specs import table as spec
from gpu_equity.kernels.specs.enumerate import Enumerate
from gpu_equity.kernels.specs.rank_classes import RankClasses
from gpu_equity.kernels.specs.table import LANE_BOARDS

_UNIT_COST = 5e4  # enough that handling a unit's output is negligible
_LONGEST_PASS = 1.5e5  # a GPU's warp takes up to a hundred times as long
_CLASS_SHOWDOWNS = {2: 300, 3: 1500, 4: 8000, 5: 50_000}
"""A deal's cost by rank classes, in plain showdowns, by the cards that the board lacks."""


def showdown_cost(game: Game, seats: int) -> float:
    """The cost of one showdown between this many seats."""
    return 2 + seats * (1 + 0.4 * comb(game.hole, 2) + game.hilo)


@dataclass(frozen=True)
class Enumeration:
    """How a table's deals are divided among units."""

    algorithm: str
    deals: int
    runouts: int
    units: int
    unit_cost: float
    passes: int
    split: int
    """The parts of a deal: lanes in plain enumeration, and units by rank classes."""

    @property
    def cost(self) -> float:
        """The cost of one row."""
        return self.units * self.unit_cost

    def launch(
        self, table: Table, ranges: list[spec.Range], known: Masks, eligible: int | None = None
    ) -> Launch:
        """The launch for rows of known cards, with ``units`` units each."""
        game, seated = table.game, table.argument(known, ranges, eligible)
        needs = table.board.needs
        arguments: RankClasses | Enumerate
        if self.algorithm == "rank_classes":
            classes = rank_classes(needs)
            layout = self.units, self.passes, self.split, self.deals
            arguments = RankClasses(*layout, needs, classes.shape[1], classes, None, None, seated)
        else:
            weighted = int(any(each.weights is not None for each in ranges))
            runouts = needs, self.runouts, runout_places(needs)
            layout = self.units, self.passes, self.deals, self.split
            arguments = Enumerate(*layout, weighted, *runouts, seated)
        return arguments.launch(game, self.unit_cost)


def plan_enumeration(table: Table, plain: bool, deals: int | None = None) -> Enumeration:
    """Choose between the two kernels. ``plain`` allows only the first."""
    if deals is None:
        deals = prod([table.choices(index) for index in range(len(table.slots))])
    by_classes = 0 if plain or table.boards > 1 else _CLASS_SHOWDOWNS.get(table.board.needs, 0)
    return _plan(table.game, table.seats, table.boards, deals, table.runouts, by_classes)


@lru_cache(maxsize=256)
def _plan(
    game: Game, seats: int, boards: int, deals: int, runouts: int, by_classes: int
) -> Enumeration:
    showdown = boards * showdown_cost(game, seats)
    if 0 < by_classes < runouts:
        deal_cost = by_classes * showdown
        passes = max(1, min(deals, int(_UNIT_COST / deal_cost)))
        # Thousands of deals fill a GPU by themselves, so their pieces need only be short.
        split = ceil(deal_cost / (_UNIT_COST / 2 if deals < 1000 else _LONGEST_PASS))
        split = 1 if passes > 1 else split
        units, unit_cost = -(-deals // passes) * split, passes * deal_cost / split
        return Enumeration("rank_classes", deals, runouts, units, unit_cost, passes, split)

    # With many runouts a deal gets whole teams, so that one whose cards clash costs nothing.
    lane_boards = min(LANE_BOARDS // 8, int(_LONGEST_PASS / (LANES * showdown)))
    if runouts >= 16 * LANES:
        split = LANES * -(-runouts // (LANES * lane_boards))
    else:
        split = max(-(-runouts // lane_boards), min(runouts, LANES // deals))
    pass_cost = LANES * (-(-runouts // split) * showdown + 12 * seats)
    all_passes = -(-deals * split // LANES)
    passes = max(1, min(all_passes, int(_UNIT_COST / pass_cost)))
    units = -(-all_passes // passes)
    return Enumeration("enumeration", deals, runouts, units, passes * pass_cost, passes, split)


def is_listed(table: Table, index: int) -> bool:
    """Whether deals differ in what this slot holds, runouts of the first board aside."""
    slot = table.slots[index]
    return bool(slot.combos or (slot.needs and index != table.seats))


def listed_ranges(table: Table) -> list[spec.Range]:
    """The table's ranges, with every random holding listed, runouts of the first board aside."""
    return [
        table.listed(index).for_enumerating if is_listed(table, index) else NO_RANGE
        for index in range(len(table.slots))
    ]

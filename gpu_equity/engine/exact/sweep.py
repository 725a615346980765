"""Exact heads-up results by the sweep kernels, whose cost is linear in the ranges."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, subsets
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.deal.table import Combos, Table
from gpu_equity.engine.exact.omaha_sweep import BYTES_PER_COMBO, OmahaSweep, omaha_costs
from gpu_equity.engine.exact.sweep_inputs import (
    chunks,
    distinct_runouts,
    hands_of,
    kernel_masks,
    same_combos,
    table_symmetries,
    whole_weights,
)
from gpu_equity.engine.totals import Floats
from gpu_equity.evaluator.tables import POT
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.layout import out_of_deck, resident, suit_major_masks
from gpu_equity.kernels.specs.sweep import (
    HERO_CATEGORY,
    HIGH,
    VILLAIN_CATEGORY,
    HeadsUp,
    SweepHands,
    SweepRanges,
)
from gpu_equity.memory import reserve

_SYMMETRY_PAYS = 2e6  # the least cost at which looking for symmetry saves time
_TRUSTED_WEIGHT = 1e9  # the least mean integer weight that leaves rounding negligible
_BYTES_PER_HAND = 40  # its sums and its results


def board_cost(game: Game, heroes: float, villains: int, channels: int = 1) -> float:
    """The cost of sweeping one board, in nanoseconds."""
    if game.omaha:
        return channels * omaha_costs(game, heroes, villains)[1]
    return 1500 + heroes + villains + channels * (600 + 2 * heroes + villains)


def can_sweep(table: Table) -> bool:
    """Whether the table is heads-up, on one board that is not a range."""
    return table.seats == 2 and table.boards == 1 and not table.board.combos


def sweep_cost(table: Table) -> float:
    """The cost of ``sweep_totals`` if the ranges have no symmetry."""
    boards = comb(table.free, table.board.needs)
    if table.game.omaha:
        lists, board = omaha_costs(table.game, table.choices(0), table.choices(1))
        return lists + boards * board + 4e5
    return 1.3 * boards * board_cost(table.game, table.choices(0), table.choices(1)) + 2e5


def board_rows(boards: Masks, dead: int, game: Game) -> Masks:
    """``HeadsUp::boards``."""
    rows = suit_major_masks(np.stack([boards, boards | np.uint64(dead)], axis=1))
    rows[:, 1] |= np.uint64(out_of_deck(game))
    return rows


def sweep_totals(core: Core, table: Table, report: Report | None) -> Floats | None:
    """A heads-up table's row of totals.

    ``None`` if only combos too light for the integer weights can be dealt together.
    """
    game = table.game
    _require_memory(core, game, table.choices(0) + table.choices(1))
    sweep = RunoutSweep(table)
    hero, villain = sweep.hero, sweep.villain
    runouts, copies = subsets(table.free_cards(), table.board.needs), None
    if table.board.needs and sweep_cost(table) > _SYMMETRY_PAYS:
        runouts, copies = distinct_runouts(runouts, table_symmetries(table, [hero, villain]))
    if game.omaha:
        sides = table.board.known, table.dead, hero.masks, villain.masks, sweep.theirs.whole
        sums = OmahaSweep(core, game, *sides, runouts, copies, sweep.mine.whole).totals(report)
    else:
        sums = core.total(sweep.launch(runouts, copies), report)
    row = _row_of_totals(sums)
    return None if sweep.too_light(row[0], table.runouts) else row * sweep.unit


class RunoutSweep:
    """A heads-up table's two ranges, with their weights as integers."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.hero, self.villain = hands_of(table, 0), hands_of(table, 1)
        self.mine, self.theirs = _Weights.of(self.hero), _Weights.of(self.villain)
        self.unit = self.mine.unit * self.theirs.unit
        """What a weight of 1 in the kernels' output stands for."""

    def launch(self, runouts: Masks, copies: NDArray[np.uint32] | None) -> Launch:
        """In a two-card game, the launch that has a unit per runout."""
        table, hero, villain = self._table, self.hero, self.villain
        heads_up = HeadsUp(
            board_rows(np.array([table.board.known], np.uint64), table.dead, table.game),
            len(runouts),
            kernel_masks(runouts),
            None if copies is None else resident(copies),
            hero.for_kernels,
            np.array([[0, hero.count, 0]], np.uint64),
            hero.count,
            resident(same_combos(hero.masks, villain.masks)),
            villain.for_kernels,
            villain.count,
        )
        back = resident(same_combos(villain.masks, hero.masks))
        arguments = SweepRanges(self.mine.listed(), self.theirs.listed(), back, heads_up)
        return arguments.launch(table.game, 1.3 * board_cost(table.game, hero.count, villain.count))

    @staticmethod
    def weight_and_pots(out: Floats) -> list[Floats]:
        """For each unit of ``launch``: the weight of its showdowns, and the pots of seat 0."""
        return [np.cumsum(out[:, HERO_CATEGORY:VILLAIN_CATEGORY], axis=1)[:, -1], out[:, HIGH] / 4]

    def too_light(self, weight: Any, runouts: int) -> Any:
        """Whether rounding matters to this weight of showdowns, or to each of an array."""
        mine, theirs = self.mine, self.theirs
        doubt = runouts * (mine.rounding * theirs.total + theirs.rounding * mine.total)
        return (weight > 0) & (weight < doubt * _TRUSTED_WEIGHT)


class _Weights(NamedTuple):
    """A range's weights as integers."""

    whole: NDArray[np.uint64] | None
    """``None`` if all are 1."""
    unit: float
    total: int
    rounding: int
    """The most that rounding has moved the total."""

    @classmethod
    def of(cls, combos: Combos) -> _Weights:
        if combos.weights is None:
            return cls(None, 1.0, combos.count, 0)
        whole, unit = whole_weights(combos.weights, 2.0**60)
        total = sum(int(whole[part].sum()) for part in chunks(combos.count))
        return cls(whole, float(unit[0]), total, combos.count)

    def listed(self) -> NDArray[np.uint64]:
        return resident(np.ones(self.total, np.uint64) if self.whole is None else self.whole)


def _row_of_totals(sums: Floats) -> Floats:
    """Convert the sums of ``SweepRanges`` to a row of totals."""
    categories = sums[HERO_CATEGORY:].reshape(2, 9)
    weight = sum(categories[0].tolist())
    high, low, villain_low, scooped, lost = sums[:HERO_CATEGORY].tolist()
    share, split = (high + low) * POT / 4, max(weight - scooped - lost, 0.0)
    hero = [share, low * POT / 4, scooped, split, *categories[0]]
    villain = [max(weight * POT - share, 0.0), villain_low * POT / 4, lost, split]
    return np.array([weight, *hero, *villain, *categories[1]])


def _require_memory(core: Core, game: Game, combos: int, hands: int = 0) -> None:
    if game.omaha:  # two-card ranges are too short to matter
        needed = combos * BYTES_PER_COMBO + hands * _BYTES_PER_HAND
        reserve(core.limits, needed)


@dataclass
class HandSweep:
    """Hands on boards of one size, each against several weightings of one list of combos.

    The kernel takes two-card hands. Its NumPy reference takes any.
    """

    game: Game
    boards: Masks
    heroes: Masks
    bounds: NDArray[np.intp] | None
    """Board i has the heroes from ``bounds[i]`` to ``bounds[i + 1]``; or else all of them."""
    villains: Combos
    weights: NDArray[np.uint64]
    """[boards or 1, channels, villains]"""
    runouts: Masks
    copies: NDArray[np.uint32] | None = None
    dead: int = 0
    bins: int = 0
    potential: bool = False
    endings: tuple[int, int] = (0, 0)
    """``SweepHands::hand_endings`` and ``endings``."""

    def unit_cost(self, heroes: float) -> float:
        """The cost of one runout."""
        cost = board_cost(self.game, heroes, self.villains.count, self.weights.shape[1])
        return cost + self.potential * (4000 + 20 * heroes)

    @property
    def cost(self) -> float:
        """The cost of the whole sweep."""
        return len(self.boards) * len(self.runouts) * self.unit_cost(self._counts().mean())

    def run(self, core: Core) -> Iterator[tuple[slice, NDArray[np.uint64]]]:
        """Each block of boards with the output of ``SweepHands``: a row for each hand on each."""
        counts, game, villains = self._counts(), self.game, self.villains
        firsts = np.zeros_like(counts) if self.bounds is None else self.bounds[:-1]
        channels, by_row = self.weights.shape[1], len(self.weights) > 1
        heroes = kernel_masks(self.heroes)
        same = resident(same_combos(self.heroes, villains.masks))
        if self.heroes is villains.masks:
            heroes = villains.for_kernels  # so that the kernel rates them once
        runouts = kernel_masks(self.runouts)
        copies = None if self.copies is None else resident(self.copies)
        shared_weights = resident(self.weights)
        # Sized for the mean board: a rare crowded one only makes its slice longer.
        unit_cost = self.unit_cost(counts.mean())

        def launch_for(rows: slice) -> Launch:
            count, most = counts[rows], int(counts[rows].max())
            spans = np.stack([firsts[rows], count, np.cumsum(count) - count], axis=1)
            heads_up = HeadsUp(
                board_rows(self.boards[rows], self.dead, game),
                len(runouts),
                runouts,
                copies,
                heroes,
                spans.astype(np.uint64),
                most,
                same,
                villains.for_kernels,
                villains.count,
            )
            weights = self.weights[rows] if by_row else shared_weights
            details = self.bins, int(self.potential), *self.endings
            arguments = SweepHands(channels, weights, int(by_row), *details, heads_up)
            return arguments.launch(game, unit_cost)

        return core.rows(len(self.boards), launch_for)

    def _counts(self) -> NDArray[np.intp]:
        if self.bounds is None:
            return np.full(len(self.boards), len(self.heroes))
        return np.diff(self.bounds)


def sweep_hands(
    core: Core,
    game: Game,
    boards: Masks,
    dead: int,
    heroes: Masks,
    villains: Combos,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """Each hero's equity, and the weight that it meets, as [boards, heroes].

    The boards have one size, and each has its own ``weights``, [boards, villains].
    """
    size = int(boards[0]).bit_count()
    gone = dead | int(np.bitwise_and.reduce(boards))
    runouts = subsets([card for card in game.deck if not gone >> card & 1], 5 - size)
    spare = len(game.deck) - dead.bit_count() - size - 2 * game.hole
    endings = comb(spare, 5 - size)
    cost = len(boards) * len(runouts) * board_cost(game, len(heroes), villains.count)
    core.require_exact(cost, float(len(boards)) * len(heroes) * villains.count * endings)
    _require_memory(
        core, game, len(heroes) + len(boards) * villains.count, len(boards) * len(heroes)
    )
    weights = _unblocked(weights, villains, boards[:, None])
    whole, unit = whole_weights(weights, 2.0**61 / endings)

    if game.omaha and not core.reference:
        each = []
        for board, row in zip(boards.tolist(), whole, strict=True):
            possible = runouts if board | dead == gone else runouts[runouts & np.uint64(board) == 0]
            each.append(
                OmahaSweep(core, game, board, dead, heroes, villains.masks, row, possible).hands()
            )
    else:
        sweep = HandSweep(game, boards, heroes, None, villains, whole[:, None], runouts, dead=dead)
        if size < 5 and not game.omaha:
            sweep.endings = comb(spare + game.hole, 5 - size), endings
        each = [out for _, out in sweep.run(core)]
    sums = (np.concatenate(each) if len(each) > 1 else each[0]).reshape(len(boards), -1, 2)

    # A hand that blocks all the heavy combos meets only weights with a large rounding error.
    # It is swept again, with the others scaled up.
    blurred = np.zeros((len(boards), 1))
    for part in chunks(villains.count):
        blurred[:, 0] += np.count_nonzero(whole[:, part] * unit != weights[:, part], axis=1)
    equity, opposing = np.empty((2, len(boards), len(heroes)))
    for part in chunks(len(heroes)):
        met = sums[:, part, 1] / endings
        equity[:, part] = sums[:, part, 0] / (4.0 * np.maximum(sums[:, part, 1], 1))
        opposing[:, part] = met * unit
        doubtful = (met > 0) & (met < blurred * _TRUSTED_WEIGHT / 100)
        for at in np.flatnonzero(doubtful.any(axis=0)) if len(heroes) > 1 else ():
            rows, hand = np.flatnonzero(doubtful[:, at]), part.start + at
            mine = heroes[hand : hand + 1]
            left = _unblocked(weights if len(boards) == 1 else weights[rows], villains, mine)
            again = sweep_hands(core, game, boards[rows], dead, mine, villains, left)
            equity[rows, hand], opposing[rows, hand] = again[0][:, 0], again[1][:, 0]
    return equity, opposing


def _unblocked(weights: Floats, villains: Combos, cards: Masks) -> Floats:
    """The weights, with 0 for the combos that hold one of their row's cards."""
    left = np.empty(weights.shape)
    for part in chunks(villains.count):
        left[:, part] = np.where(villains.masks[part] & cards, 0.0, weights[:, part])
    return left

"""Exact heads-up results by the sweep kernels, whose cost is linear in the ranges."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, subsets
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.suits import collapse, symmetries
from gpu_equity.engine.table import Combos, Table
from gpu_equity.engine.totals import Floats
from gpu_equity.evaluator.tables import POT
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.layout import out_of_deck, resident, suit_major_masks
from gpu_equity.kernels.specs.sweep import (
    HERO_CATEGORY,
    NO_TWIN,
    SWEEP_SHARED_BYTES,
    SWEEP_TOTALS,
    Duel,
    SweepHands,
    SweepRanges,
    blocker_sums,
    sweep_scratch_bytes,
)

_HILO_PASSES = 6  # about how many times over an average board is swept for its lows
_SYMMETRY_PAYS = 2e6  # the least cost at which looking for symmetry is worth its while
_TRUSTED_WEIGHT = 1e9  # the least mean integer weight that leaves rounding negligible


def board_cost(game: Game, heroes: float, villains: int, channels: int = 1) -> float:
    """The cost of sweeping one board, in nanoseconds."""
    if not game.omaha:
        return 1500 + heroes + villains + channels * (600 + 2 * heroes + villains)
    subsets_held, passes = 2**game.hole - 2, channels * (_HILO_PASSES if game.hilo else 1)
    climb: float = 0.8 * subsets_held * (heroes + villains / 2) + 0.3 * blocker_sums(game)
    return 1500 + 8 * (heroes + villains) + passes * climb


def can_sweep(table: Table) -> bool:
    """Whether the table is heads-up, on one board that is not a range."""
    return table.seats == 2 and table.boards == 1 and not table.board.combos


def sweep_cost(table: Table) -> float:
    """The cost of a ``RangeSweep`` if the ranges have no symmetry."""
    boards = comb(table.free, table.board.needs)
    return 1.3 * boards * board_cost(table.game, table.choices(0), table.choices(1)) + 2e5


def whole_weights(weights: Floats, room: float) -> tuple[NDArray[np.uint64], Floats]:
    """Weights as integers whose sum, along the last axis, fits ``room``; and their unit.

    The unit is a power of two, so most weights lose nothing. None is rounded to 0.
    """
    largest = weights.max(axis=-1, keepdims=True, initial=0.0)
    exponent = np.frexp(largest)[1]
    scaled = np.ldexp(weights, -exponent)
    total = np.cumsum(scaled, axis=-1)[..., -1:] + 1
    shift = np.frexp(room / total)[1] - 1
    whole = np.maximum(np.rint(np.ldexp(scaled, shift)), weights > 0).astype(np.uint64)
    return whole, np.ldexp(1.0, exponent - shift)


def twins(masks: Masks, among: Masks) -> NDArray[np.uint32]:
    """Each mask's place among ascending masks, or ``NO_TWIN``."""
    place = np.minimum(np.searchsorted(among, masks), len(among) - 1)
    return np.where(among[place] == masks, place, NO_TWIN).astype(np.uint32)


def board_rows(boards: Masks, dead: int, game: Game) -> Masks:
    """``Duel::boards``."""
    rows = suit_major_masks(np.stack([boards, boards | np.uint64(dead)], axis=1))
    rows[:, 1] |= np.uint64(out_of_deck(game))
    return rows


def sweep_totals(core: Core, table: Table, report: Report | None) -> Floats | None:
    """A heads-up table's row of totals, or ``None`` as in ``RangeSweep.totals``."""
    sweep = RangeSweep(table)
    return sweep.totals(core.total(sweep.launch, report))


class RangeSweep:
    """A heads-up table as a launch of ``SweepRanges``."""

    def __init__(self, table: Table) -> None:
        game, hero, villain = table.game, table.whole(0), table.whole(1)
        runouts, copies = subsets(table.free_cards(), table.board.needs), None
        if sweep_cost(table) > _SYMMETRY_PAYS:
            group = symmetries([table.board.known, table.dead], [hero, villain])
            runouts, copies = collapse(runouts, group)
        hero_weights, hero_unit = whole_weights(hero.every_weight, 2.0**60)
        villain_weights, villain_unit = whole_weights(villain.every_weight, 2.0**60)
        self._unit = float(hero_unit[0] * villain_unit[0])
        # Rounding moves a weight by one unit at most, and so the total weight by this much.
        self._doubt = table.runouts * (
            (hero.weights is not None) * hero.count * float(villain_weights.sum())
            + (villain.weights is not None) * villain.count * float(hero_weights.sum())
        )
        duel = Duel(
            board_rows(np.array([table.board.known], np.uint64), table.dead, game),
            len(runouts),
            resident(suit_major_masks(runouts)),
            None if copies is None else resident(copies),
            hero.for_kernels,
            np.array([[0, hero.count, 0]], np.uint64),
            hero.count,
            resident(twins(hero.masks, villain.masks)),
            villain.for_kernels,
            villain.count,
        )
        back = resident(twins(villain.masks, hero.masks))
        self.launch = Launch(
            SweepRanges(resident(hero_weights), resident(villain_weights), back, duel),
            game,
            len(runouts),
            1.3 * board_cost(game, hero.count, villain.count),
            (SWEEP_TOTALS,),
            np.float64,
            shared=SWEEP_SHARED_BYTES,
            scratch=sweep_scratch_bytes(game, hero.count, villain.count),
        )

    def totals(self, sums: Floats) -> Floats | None:
        """A row of totals from the kernel's sums.

        ``None`` if only combos too light for the integer weights can be dealt together.
        """
        categories = sums[HERO_CATEGORY:].reshape(2, 9)
        weight = sum(categories[0].tolist())
        if 0 < weight < self._doubt * _TRUSTED_WEIGHT:
            return None
        high, low, villain_low, scooped, lost = sums[:HERO_CATEGORY].tolist()
        share, split = (high + low) * POT / 4, max(weight - scooped - lost, 0.0)
        hero = [share, low * POT / 4, scooped, split, *categories[0]]
        villain = [max(weight * POT - share, 0.0), villain_low * POT / 4, lost, split]
        return np.asarray(np.array([weight, *hero, *villain, *categories[1]]) * self._unit)


@dataclass
class HandSweep:
    """Hands on boards of one size, each against several weightings of one list of combos."""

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
        """Of one runout."""
        cost = board_cost(self.game, heroes, self.villains.count, self.weights.shape[1])
        return cost + self.potential * (4000 + 20 * heroes)

    @property
    def cost(self) -> float:
        """Of it all."""
        return len(self.boards) * len(self.runouts) * self.unit_cost(self._counts().mean())

    def run(self, core: Core) -> Iterator[tuple[slice, NDArray[np.uint64]]]:
        """Each block of boards with the output of ``SweepHands``: a row for each hand on each."""
        counts, game, villains = self._counts(), self.game, self.villains
        firsts = np.zeros_like(counts) if self.bounds is None else self.bounds[:-1]
        channels, by_row = self.weights.shape[1], len(self.weights) > 1
        heroes = resident(suit_major_masks(self.heroes))
        twinned = resident(twins(self.heroes, villains.masks))
        if self.heroes is villains.masks:
            heroes = villains.for_kernels  # so that the kernel rates them once
        runouts = resident(suit_major_masks(self.runouts))
        copies = None if self.copies is None else resident(self.copies)
        shared_weights = resident(self.weights)
        width = 2 * channels + (2 + self.bins if self.bins else 0)
        # Sized for the mean board: a rare crowded one only makes its slice longer.
        unit_cost = self.unit_cost(counts.mean())

        def launch_for(rows: slice) -> Launch:
            count, most = counts[rows], int(counts[rows].max())
            spans = np.stack([firsts[rows], count, np.cumsum(count) - count], axis=1)
            duel = Duel(
                board_rows(self.boards[rows], self.dead, game),
                len(runouts),
                runouts,
                copies,
                heroes,
                spans.astype(np.uint64),
                most,
                twinned,
                villains.for_kernels,
                villains.count,
            )
            weights = self.weights[rows] if by_row else shared_weights
            details = self.bins, int(self.potential), *self.endings
            return Launch(
                SweepHands(channels, weights, int(by_row), *details, duel),
                game,
                len(count) * len(runouts),
                unit_cost,
                (int(count.sum()), width),
                np.uint64,
                summed=True,
                shared=SWEEP_SHARED_BYTES,
                scratch=sweep_scratch_bytes(game, most, villains.count),
            )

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
    weights = np.where(villains.masks & boards[:, None], 0.0, weights)
    whole, unit = whole_weights(weights, 2.0**61 / endings)
    sweep = HandSweep(game, boards, heroes, None, villains, whole[:, None], runouts, dead=dead)
    if size < 5 and not game.omaha:
        sweep.endings = comb(spare + game.hole, 5 - size), endings
    core.require_exact(sweep.cost, float(len(boards)) * len(heroes) * villains.count * endings)

    sums = np.concatenate([out for _, out in sweep.run(core)]).reshape(len(boards), -1, 2)
    met = sums[..., 1] / endings
    equity, opposing = sums[..., 0] / (4.0 * np.maximum(sums[..., 1], 1)), met * unit

    # A hand that blocks all the heavy combos meets only weights that rounding has blurred.
    # It is swept again, with the others scaled up.
    blurred = np.count_nonzero(whole * unit != weights, axis=1)[:, None]
    doubtful = (met > 0) & (met < blurred * _TRUSTED_WEIGHT / 100)
    for hand in np.flatnonzero(doubtful.any(axis=0)) if len(heroes) > 1 else ():
        rows, mine = doubtful[:, hand], heroes[hand : hand + 1]
        left = np.where(villains.masks & mine, 0.0, weights[rows])
        again = sweep_hands(core, game, boards[rows], dead, mine, villains, left)
        equity[rows, hand], opposing[rows, hand] = again[0][:, 0], again[1][:, 0]
    return equity, opposing

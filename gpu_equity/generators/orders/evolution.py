"""What each suit class returns for its chip, sampled by the ``Evolve`` kernel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.evaluator.tables import POT
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Runner
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.evolve import MOST_POOL, Evolve
from gpu_equity.ranges.grid import Flags, pack
from gpu_equity.ranges.orders import game_classes

ROUNDS = 10

_LANE_TRIALS = 1000  # per unit, roughly
_GROUPS = 8  # the error is taken between these
_MOST_UNITS = 4096  # per launch; its output is large, so a launch must be long to amortise it


class Returns(NamedTuple):
    """By class: the mean chips returned, its standard error, and the trials behind it."""

    mean: NDArray[np.float64]
    stderr: NDArray[np.float64]
    trials: NDArray[np.float64]


def launch_of(game: Game, seats: int, good: Flags, units: int, seed: int, round_: int) -> Launch:
    """The launch that plays some units of one round."""
    classes = game_classes(game)
    grid = classes.grid
    bits = pack(np.append(good, np.zeros(-len(good) % 32, np.bool_))).view("<u4")
    tables = (bits, grid.cell_steps, classes.row_starts << 5 | grid.pairings, classes.within_row)
    good_bits, steps, rows, within = (resident(table.astype(np.uint32)) for table in tables)
    pool = min(MOST_POOL, len(game.deck) - game.board - (seats - 1) * game.hole)
    deals = _LANE_TRIALS // comb(pool, game.hole)
    arguments = Evolve(seed, round_, seats, deals, pool, good_bits, steps, rows, within)
    cost = 10.0 * unit_trials(arguments, game)
    return arguments.launch(game, units, cost, classes.count)


def unit_trials(arguments: Evolve, game: Game) -> int:
    """The trials in one unit: every hand in the pool, for each deal of each lane."""
    return LANES * arguments.deals * comb(arguments.pool, game.hole)


def play_round(
    runner: Runner, game: Game, seats: int, good: Flags, trials: int, seed: int, round_: int = 0
) -> Returns:
    """About ``trials`` trials over all classes, each getting its share by its combos.

    The hand and one blind hand pay a chip each; every other seat pays only if its class is good.
    """
    group = launch_of(game, seats, good, 1, seed, round_)
    group.units = max(1, round(trials / (_GROUPS * unit_trials(Evolve(*group.arguments), game))))
    totals = np.zeros((_GROUPS, *group.shape), np.uint64)
    for index in range(_GROUPS):
        for output in runner.run(_pieces(group, index)):
            totals[index] += output
    counts, chips = totals[:, :, 0].astype(np.float64), totals[:, :, 1] / POT
    played = np.maximum(counts.sum(axis=0), 1)
    mean = chips.sum(axis=0) / played
    spread = ((chips - mean * counts) ** 2).sum(axis=0) * _GROUPS / (_GROUPS - 1)
    return Returns(mean, np.sqrt(spread) / played, counts.sum(axis=0))


def _pieces(group: Launch, index: int) -> Iterator[Launch]:
    for done in range(0, group.units, _MOST_UNITS):
        units = min(_MOST_UNITS, group.units - done)
        yield replace(group, first=index * group.units + done, units=units)


def evolve(runner: Runner, game: Game, seats: int, trials: int, seed: int) -> Returns:
    """ProPokerTools' evolution. ``trials`` are those of the last round; each before has half."""
    good = np.ones(game_classes(game).count, np.bool_)
    for round_ in range(ROUNDS):
        returns = play_round(runner, game, seats, good, trials >> ROUNDS - 1 - round_, seed, round_)
        good = np.where(returns.trials > 0, returns.mean > 1, good)
    return returns

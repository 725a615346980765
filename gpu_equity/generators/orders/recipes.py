"""How each shipped order is made."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_equity import Engine
from gpu_equity.cards import masks_of, subsets
from gpu_equity.games import Game
from gpu_equity.generators.orders.evolution import Returns, evolve, play_round
from gpu_equity.kernels.launch import Runner
from gpu_equity.ranges import Expander
from gpu_equity.ranges.classes import game_classes

SEED = 1

TRIALS: dict[tuple[str, str], float] = {
    ("holdem", "pokerstove"): 1e10,
    ("plo4", "evolved"): 3e9,
    ("holdem", "malmuth"): 0,
    ("holdem", "evolved"): 1e9,
    ("holdem", "evolved6"): 1e9,
    ("plo4", "evolved6"): 3e9,
    ("plo4_hilo", "evolved"): 3e9,
    ("plo4_hilo", "evolved6"): 3e9,
    ("shortdeck", "pokerstove"): 1e9,
    ("shortdeck", "evolved"): 5e8,
    ("shortdeck", "evolved6"): 5e8,
    ("shortdeck_trips", "pokerstove"): 1e9,
    ("shortdeck_trips", "evolved"): 5e8,
    ("shortdeck_trips", "evolved6"): 5e8,
    ("plo5", "evolved"): 3e9,
    ("plo5_hilo", "evolved"): 3e9,
    ("plo6", "evolved"): 5e9,
    ("plo6_hilo", "evolved"): 5e9,
    ("plo5", "evolved6"): 3e9,
    ("plo5_hilo", "evolved6"): 3e9,
    ("holdem", "headsup"): 0,
    ("holdem", "chubukov"): 0,
    ("shortdeck", "headsup"): 0,
    ("shortdeck_trips", "headsup"): 0,
}
"""Every order, with the total trials of its last round; 0 if it samples nothing."""

MALMUTH_GROUPS = (
    "JJ+ AKs",
    "TT AQs AJs KQs AKo",
    "99 JTs QJs KJs ATs AQo",
    "88 T9s QTs 98s J9s KTs KQo AJo",
    "77 87s Q9s T8s 76s 97s 65s A9s-A2s KJo QJo JTo",
    "66 55 86s 54s K9s J8s 75s ATo KTo QTo",
    "44-22 64s 53s 43s K8s-K2s T7s Q8s J9o T9o 98o",
    "42s 32s 96s 85s J7s 74s 87o A9o Q9o 76o J8o 65o 54o K9o T8o",
)
"""Sklansky and Malmuth's groups 1 to 8."""

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    """The value per class that an order sorts by. Larger is better."""

    value: Floats
    stderr: Floats | None = None
    trials: int = 0


def sampled(runner: Runner, game: Game, name: str, trials: int, seed: int) -> Measure:
    """``pokerstove`` in equity, or an evolved order in chips returned."""
    if name == "pokerstove":  # all four seats pay, so the pot is four chips
        everyone = np.ones(game_classes(game).count, np.bool_)
        return _measure(play_round(runner, game, 4, everyone, trials, seed), 1 / 4)
    seats = min(6 if name == "evolved6" else 10, game.max_seats)
    return _measure(evolve(runner, game, seats, trials, seed), 1)


def _measure(returns: Returns, scale: float) -> Measure:
    return Measure(returns.mean * scale, returns.stderr * scale, int(returns.trials.sum()))


def headsup(engine: Engine, game: Game) -> Measure:
    """The exact equity against one random hand."""
    hands = engine.hand_equities(["random", "random"], game=game.name, method="exact")
    classes = game_classes(game)
    return Measure(
        np.bincount(classes.numbers(masks_of(hands.cards)), hands.equity) / classes.sizes
    )


def chubukov(engine: Engine, game: Game) -> Measure:
    """The largest stack at which a face-up shove beats folding, from the exact match-ups."""
    matrix, combos = engine.equity_matrix().astype(np.float64), subsets(game.deck, 2)
    hands = game_classes(game).examples()
    rows = matrix[np.searchsorted(combos, hands)]
    pairs = zip(hands, rows, strict=True)
    return Measure(np.array([largest_shove(row[combos & hand == 0]) for hand, row in pairs]))


def malmuth(game: Game, pokerstove: NDArray[np.uint16]) -> Measure:
    """The groups, with ties broken by the scores of ``pokerstove``."""
    value = pokerstove / (int(pokerstove.max()) + 1)
    for height, group in enumerate(reversed(MALMUTH_GROUPS), 1):
        masks = Expander().expand(group, game=game, syntax="stove").masks
        value[np.unique(game_classes(game).numbers(masks))] += height
    return Measure(value)


def largest_shove(equities: Floats) -> float:
    """Sklansky and Chubukov's number, from a hand's equity against each possible caller.

    With c callers, f folders and equity p when called, a shove breaks even at a stack of
    (3f/c + 2p) / (1 - 2p). The big blind calls with whichever range is worst for the shove.

    >>> largest_shove(np.array([0.25, 0.9]))
    7.0
    """
    callers = np.arange(1, len(equities) + 1)
    called = np.cumsum(np.sort(equities)) / callers
    behind = called < 0.5 - 1e-6  # aces tie with aces, give or take rounding
    stacks = (3 * (len(equities) - callers) / callers + 2 * called)[behind] / (
        1 - 2 * called[behind]
    )
    return float(stacks.min(initial=np.inf))


def scores_of(measure: Measure) -> NDArray[np.uint16]:
    """Each class's place, from 0 for the worst; or, where 16 bits are too few, its rounded value.

    The rounding step is half the typical error, which adds 1% to that error and compresses well.
    """
    if len(measure.value) <= 1 << 16 or measure.stderr is None:
        return np.argsort(np.argsort(measure.value, kind="stable")).astype(np.uint16)
    steps: Floats = (measure.value - measure.value.min()) / (np.median(measure.stderr) / 2 or 1)
    return np.minimum(np.rint(steps), 65535).astype(np.uint16)


def precision(measure: Measure, sizes: NDArray[np.intp]) -> dict[str, float]:
    """The root mean square, over combos, of the error in the value and in the percentile."""
    if measure.stderr is None:
        return {}
    order = np.argsort(measure.value)
    percentiles = 100 * (np.cumsum(sizes[order]) - sizes[order] / 2) / sizes.sum()
    below, above = (
        np.interp(measure.value + side * measure.stderr, measure.value[order], percentiles)
        for side in (-1, 1)
    )
    errors = {"stderr": measure.stderr, "percentile_stderr": (above - below) / 2}
    return {
        name: float(f"{np.sqrt(np.average(error**2, weights=sizes)):.2g}")
        for name, error in errors.items()
    }

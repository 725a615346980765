"""``features``: reading the request, and choosing between the exact and the sampled way."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gpu_equity.cards import check_situations, masks_of, row_numbers, situation_rows
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import slot_of
from gpu_equity.engine.methods.options import read_stop
from gpu_equity.engine.rows.exact_features import ExactFeatures
from gpu_equity.engine.rows.sampled_features import SampledFeatures
from gpu_equity.games import Game
from gpu_equity.ranges import Range
from gpu_equity_client.errors import EquityError, InvalidInputError
from gpu_equity_client.inputs import CardsInput, RangeInput, as_integer
from gpu_equity_client.results import FEATURES, Features

OCHS_CLUSTERS = (
    "32s,42s+,52s+,64s-62s,73s-72s,32o,42o+,52o+,62o+,74o-72o,83o-82o",
    "74s,84s-82s,94s-92s,T2s,75o,85o-84o,95o-92o,T5o-T2o,J3o-J2o",
    "65s,75s+,85s+,95s+,T6s-T3s,76o,86o+,96o+,T8o-T6o",
    "22,J6s-J2s,Q5s-Q2s,K2s,J7o-J4o,Q7o-Q2o,K4o-K2o",
    "T7s+,J7s+,Q9s-Q6s,T9o,J8o+,Q8o+",
    "55-33,K8s-K3s,A6s-A2s,K9o-K5o,A8o-A2o",
    "77-66,QTs+,K9s+,A7s+,KTo+,A9o+",
    "88+",
)
"""The eight opponent clusters of Johanson, Burch, Valenzano and Bowling (2013), weakest first."""

MOST_BINS = 1000
MOST_CLUSTERS = 256


def features(
    core: Core,
    hole: CardsInput,
    board: CardsInput,
    game: Game,
    bins: int,
    names: Sequence[str] | None,
    clusters: Sequence[RangeInput] | None,
    trials: int | None,
    seed: int | None,
    first_row: int,
) -> Features:
    """``Engine.features``."""
    holes, boards = situation_rows(hole, board, game)
    count, bins = len(holes), as_integer(bins, "bins", 1, MOST_BINS)
    stop, numbers = read_stop(core, "auto", trials, None, seed), row_numbers(first_row, count)
    wanted = _wanted(names, clusters is not None or game.name == "holdem")
    opposing = _clusters(core, clusters, game) if "ochs" in wanted else []
    widths = {"histogram": (bins,), "ochs": (len(opposing),)}
    figures = sum(widths.get(name, (1,))[0] for name in wanted)
    core.require_rows(count, 64 + 8 * figures * (1 + game.omaha))
    check_situations(holes, boards, game)

    values = {name: np.zeros((count, *widths.get(name, ()))) for name in wanted}
    stderr = {name: np.zeros(each.shape) for name, each in values.items() if game.omaha}
    hands, common = masks_of(holes), masks_of(boards)
    if game.omaha:
        slots = [slot_of(each, game.hole) for each in opposing]
        SampledFeatures(core, game, stop, slots, values, stderr).fill(hands, common, numbers)
    else:
        ExactFeatures(core, game, opposing, values).fill(hands, common)
    found = {name: values.get(name) for name in FEATURES}
    return Features(
        **found, stderr=stderr, exact=not game.omaha, seed=stop.seed, backend=core.backend
    )


def _wanted(names: Sequence[str] | None, has_clusters: bool) -> list[str]:
    if names is None:
        return [name for name in FEATURES if name != "ochs" or has_clusters]
    asked = [names] if isinstance(names, str) else names
    if not isinstance(asked, list | tuple | set) or not asked:
        raise InvalidInputError(f"names must list some of {', '.join(FEATURES)}")
    for name in asked:
        if name not in FEATURES:
            raise InvalidInputError(f"unknown feature {name!r}; they are {', '.join(FEATURES)}")
    if "ochs" in asked and not has_clusters:
        raise InvalidInputError("the standard clusters are for holdem; give clusters for ochs")
    return [name for name in FEATURES if name in asked]


def _clusters(core: Core, clusters: Sequence[RangeInput] | None, game: Game) -> list[Range]:
    sources = OCHS_CLUSTERS if clusters is None else clusters
    if not isinstance(sources, list | tuple) or not 1 <= len(sources) <= MOST_CLUSTERS:
        raise InvalidInputError(f"clusters must be a list of 1 to {MOST_CLUSTERS} ranges")
    ranges = []
    for number, source in enumerate(sources):
        try:
            ranges.append(core.expander.expand(source, game=game))
        except EquityError as error:
            error.cause = f"cluster {number}: {error.cause}"
            raise
    return ranges

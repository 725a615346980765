"""``features``: card abstraction features, exact where that is cheap, or else sampled."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import slot_of
from gpu_equity.engine.methods.shared import checked_stop
from gpu_equity.engine.rows.exact_features import fill_exactly
from gpu_equity.engine.rows.sampled_features import SampledFeatures
from gpu_equity.engine.rows.situations import SituationRows
from gpu_equity.games import Game, get_game
from gpu_equity.ranges import Range
from gpu_equity_client.device import result_zeros
from gpu_equity_client.errors import EquityError, InvalidInputError
from gpu_equity_client.inputs import RangeInput
from gpu_equity_client.requests.rows import FeaturesRequest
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


def features(core: Core, request: FeaturesRequest) -> Features:
    """``Engine.features``."""
    game, bins, clusters = get_game(request.game), request.bins, request.clusters
    holes, boards = request.situations(game.name, game.hole)
    count, opponents, dtype = holes.shape[0], request.opponents, np.dtype(request.dtype)
    if opponents >= game.max_seats:
        most = game.max_seats - 1
        raise InvalidInputError(f"opponents can be at most {most} in {game.name}, not {opponents}")
    stop = checked_stop(core, request.trials, None, request.seed)
    wanted = _wanted(request.names, clusters is not None or game.name == "holdem")
    opposing = _clusters(core, clusters, game) if "ochs" in wanted else []
    widths = {"histogram": (bins,), "ochs": (len(opposing),)}
    figures = sum(widths.get(name, (1,))[0] for name in wanted)
    exact = not game.omaha and opponents == 1
    core.require_rows(count, 16 + dtype.itemsize * figures * (1 if exact else 2), request.output)

    blocked = result_zeros((count,), np.bool_) if request.blocked == "zero" else None
    rows = SituationRows(core, game, holes, boards, blocked)
    values = {name: result_zeros((count, *widths.get(name, ())), dtype) for name in wanted}
    stderr = {name: result_zeros(each.shape, dtype) for name, each in values.items() if not exact}
    if exact:
        fill_exactly(rows, opposing, values)
    else:
        slots = [slot_of(each, game.hole) for each in opposing]
        sampler = SampledFeatures(rows, opponents, slots, stop, request.first_row, values, stderr)
        sampler.fill()
        exact = sampler.exact
    found = {name: values.get(name) for name in FEATURES}
    return Features(
        **found, stderr=stderr, exact=exact, seed=stop.seed, backend=core.backend, blocked=blocked
    )


def _wanted(names: Sequence[str] | None, has_clusters: bool) -> list[str]:
    if names is None:
        return [name for name in FEATURES if name != "ochs" or has_clusters]
    if "ochs" in names and not has_clusters:
        raise InvalidInputError("the standard clusters are for holdem; give clusters for ochs")
    return [name for name in FEATURES if name in names]


def _clusters(core: Core, clusters: Sequence[RangeInput] | None, game: Game) -> list[Range]:
    ranges = []
    for number, source in enumerate(clusters or OCHS_CLUSTERS):
        try:
            ranges.append(core.expander.expand(source, game=game))
        except EquityError as error:
            error.cause = f"cluster {number}: {error.cause}"
            raise
    return ranges

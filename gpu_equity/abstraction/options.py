"""Checks what a build is asked for, and turns it into the manifest of an empty folder."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from gpu_equity.engine.engine import Engine
from gpu_equity.engine.methods.features import OCHS_CLUSTERS
from gpu_equity.games import Game
from gpu_equity.jobs.classes import require_suit_blind
from gpu_equity.version import VERSION
from gpu_equity_client.buckets.distances import EMD, OCHS, POTENTIAL
from gpu_equity_client.buckets.manifest import MAX_BUCKETS, Manifest, Street, street_indexer
from gpu_equity_client.errors import InvalidInputError, LimitError
from gpu_equity_client.inputs import as_integer, as_texts

DEFAULT_TRIALS = 256
MAX_POTENTIAL_BUCKETS = 5000
"""On the flop and on the turn, whose tables grow with the square of it."""

_MAX_SAMPLE_CELLS = 1 << 28
_EIGHTHS = [f"{a / 2:g}%-{b / 2:g}%" for a, b in pairwise(range(0, 201, 25))][::-1]


def requested_manifest(
    engine: Engine,
    game: Game,
    counts: Mapping[str, int | None],
    *,
    potential_aware: bool,
    bins: int,
    clusters: Sequence[str] | None,
    samples: int | None,
    trials: int | None,
) -> Manifest:
    """The manifest, whose seed and sampler are left for the caller to set."""
    named = {x: as_integer(n, x, 1, MAX_BUCKETS) for x, n in counts.items() if n is not None}
    if not named:
        raise InvalidInputError("give a number of buckets for the preflop, flop, turn or river")
    if potential_aware:
        _check_potential(game, named)
    if trials is not None and not game.omaha:
        raise InvalidInputError(f"trials is for Omaha: the features of {game.name} are exact")
    if clusters is not None and "river" not in named:
        raise InvalidInputError("clusters are for the river, which was not asked for")
    texts = _clusters(game, clusters) if "river" in named else []
    engine.features(  # with no rows, it only checks the options
        np.zeros((0, game.hole), np.uint8),
        game=game.name,
        names=["ochs" if clusters is not None else "ehs"],
        bins=bins,
        clusters=None if clusters is None else texts,
        trials=trials,
    )
    require_suit_blind(engine, game, () if clusters is None else texts)
    bins, deck = as_integer(bins, "bins", 2), "short" if game.lowest_rank else "full"
    streets = {}
    for name, count in named.items():
        distance, columns = (OCHS, len(texts)) if name == "river" else (EMD, bins)
        if name == "flop" and potential_aware:
            distance, columns = POTENTIAL, named["turn"]
        classes = street_indexer(game.hole, deck, name).size
        if count > classes:
            cause = f"the {name} of {game.name} has {classes:,} classes"
            raise InvalidInputError(f"{cause}, so it cannot have {count:,} buckets")
        drawn = _samples(game, count, samples, len(game.deck) if distance == POTENTIAL else columns)
        listed, width = 0 if game.omaha else classes, 1 if count <= 256 else 2
        streets[name] = Street(count, distance, columns, listed, width, drawn)
    runouts = as_integer(DEFAULT_TRIALS if trials is None else trials, "trials", 1) * game.omaha
    return Manifest(
        game.name,
        game.hole,
        deck,
        bins,
        texts,
        runouts,
        seed=0,
        streets=streets,
        sampler="",
        sampler_version=0,
        written_by=f"gpu-equity {VERSION}",
        complete=False,
        sha256={},
    )


def require_same_build(stored: Manifest, asked: Manifest, folder: Path) -> None:
    """Refuse to add to a folder that was begun with other options."""
    there, now = _identity(stored), _identity(asked)
    for name in now:
        if there[name] != now[name]:
            old, new = (json.dumps(each[name])[:100] for each in (there, now))
            raise InvalidInputError(
                f"{folder} holds different buckets: {name} is {old} there, and {new} now; "
                "use another folder, or delete that one"
            )


def require_same_sampler(stored: Manifest, asked: Manifest, folder: Path) -> None:
    """Refuse to mix samplers, where features are sampled."""
    old, new = (f"{each.sampler} {each.sampler_version}" for each in (stored, asked))
    if stored.trials and old != new:
        raise InvalidInputError(
            f"{folder} was begun with the sampler {old}, and this run has {new}; "
            "finish it on its first back end and release, or use another folder"
        )


def _identity(manifest: Manifest) -> dict[str, object]:
    streets = manifest.streets
    first = {"game": manifest.game, "streets": {name: x.buckets for name, x in streets.items()}}
    options = {name: getattr(manifest, name) for name in ("bins", "clusters", "trials", "seed")}
    details = {f"the {x}'s {k}": v for x in streets for k, v in asdict(streets[x]).items()}
    return first | options | details


def _check_potential(game: Game, counts: Mapping[str, int]) -> None:
    if game.omaha:
        raise InvalidInputError(
            f"potential-aware buckets need a table of the turn, which {game.name} cannot have"
        )
    if not {"flop", "turn"} <= counts.keys():
        raise InvalidInputError("potential-aware buckets need both the flop and the turn")
    if max(counts["flop"], counts["turn"]) > MAX_POTENTIAL_BUCKETS:
        raise LimitError(
            f"a potential-aware flop, and its turn, can have at most {MAX_POTENTIAL_BUCKETS:,} "
            "buckets each",
            limit="buckets",
        )


def _clusters(game: Game, clusters: Sequence[str] | None) -> list[str]:
    if clusters is not None:
        return as_texts(clusters, "clusters")
    return list(OCHS_CLUSTERS if game.name == "holdem" else _EIGHTHS)


def _samples(game: Game, buckets: int, asked: int | None, columns: int) -> int:
    most = _MAX_SAMPLE_CELLS // max(columns, 32)
    if asked is None:
        usual = 50 * buckets if game.omaha else max(min(1000 * buckets, 200_000), 100 * buckets)
        return min(max(usual, 2000), most)
    if (asked := as_integer(asked, "samples", buckets)) > most:
        cause = f"samples can be at most {most:,} with {columns} columns, not {asked:,}"
        raise LimitError(cause, limit="samples")
    return asked

"""The requests that gpu_check.py times, with the most important first."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.arrays import deals
from devtools.device_arrays import to_device
from devtools.gpu_cases import Call, Case, call
from gpu_equity.cards import Cards
from gpu_equity_client.requests import METHODS

GOALS = {"O6": 2e9, "H2": 1e10}
TIGHT_GOAL = 4e8
"""Trials per second, on an H100."""


@dataclass(frozen=True)
class Work:
    """A request that can be made at any size from ``least`` to ``most``, counted in ``unit``."""

    of_size: Callable[[int], Case]
    unit: str = "calls"
    least: int = 1
    most: int = 1
    goal: float | None = None


def workloads() -> dict[str, Work]:
    """Calls of ``equity``: workloads.json, heads-up Hold'em, and the tight and exact wider rows."""
    wider = _read("wider.json")
    rows: list[Any] = [
        {"name": "H2", "ranges": ["AsKs", "random"]},
        *_read("workloads.json"),
    ]
    rows += [row | {"goal": TIGHT_GOAL} for row in wider["tight"]]
    rows += [row | {"exact": True} for row in wider["exact"]]
    works = {row["name"]: _equity(row) for row in rows}
    return dict(sorted(works.items(), key=lambda item: item[1].goal is None))


def array_calls() -> dict[str, Work]:
    """Each call that takes or gives arrays."""
    sampled: dict[str, Any] = {"method": "sample", "trials": 2000}
    against = sampled | {"against": ["30%", "15%"]}
    chips = {"stakes": np.array([10.0, 25, 40]), "present": np.array([True, False, True])}
    works = {
        "evaluate": Work(_evaluate, "rows", 256, 1 << 23),
        "batch, exact flops": Work(partial(_batch, 2, 2, 3), "rows", 8, 1 << 20),
        "batch, sampled": Work(partial(_batch, 2, 2, 0, **sampled), "rows", 2, 1 << 18),
        "batch, six PLO4": Work(partial(_batch, 6, 4, 0, **sampled), "rows", 1, 1 << 17),
        "batch, against": Work(partial(_batch, 1, 2, 3, **against), "rows", 2, 1 << 18),
        "batch, own weights": Work(_own_weights, "rows", 2, 1 << 15),
        "batch, stakes": Work(partial(_batch, 3, 2, 4, **chips), "rows", 2, 1 << 20),
        "batch, ranges": Work(_range_batch, "rows", 2, 1 << 14),
        "features": Work(partial(_features, "holdem", 2), "rows", 1, 1 << 17),
        "features, PLO4": Work(partial(_features, "plo4", 4), "rows", 1, 1 << 15),
        "range_equities": Work(_range_equities, "rows", 1, 1 << 13),
        "showdown_values, river": Work(partial(_showdown, "Ks7h2d9cTc"), "rows", 1, 1 << 15),
        "showdown_values, turn": Work(partial(_showdown, "Ks7h2d9c"), "rows", 1, 1 << 15),
        "symbols": Work(_symbols, "rows", 1, 1 << 18),
        "formula": Work(_formula, "rows", 1, 1 << 18),
        "equity_matrix": Work(lambda _: call("equity_matrix", "Ks7h2d9cTc")),
        "next_card_equities": Work(
            lambda _: call("next_card_equities", ["30%", "15%"], board="Ks7h2d9c", seed=1)
        ),
    }
    for row in _read("wider.json")["hands"]:
        hands = partial(call, "hand_equities", row["ranges"], method="sample", **_table(row))
        works[f"hands, {row['name']}"] = Work(partial(_trials, hands), "trials per hand", 32, 10**6)
    return works


def device_calls() -> dict[str, Work]:
    """The array calls that have ``output``, with their arrays and results on the current GPU."""
    works = {}
    for name, work in array_calls().items():
        case = work.of_size(work.least)
        if isinstance(case, Call) and "output" in METHODS[case.method].arguments:
            works[name] = replace(work, of_size=partial(_on_device, work))
    return works


def _on_device(work: Work, size: int) -> Case:
    case = work.of_size(size)
    assert isinstance(case, Call)
    options = to_device(case.options) | {"output": "device"}
    return call(case.method, *to_device(list(case.arguments)), **options)


def _read(name: str) -> Any:
    return json.loads(Path(__file__).with_name(name).read_text())


def _table(row: dict[str, Any]) -> dict[str, object]:
    return {"game": row.get("game", "holdem"), "board": row.get("board", ""), "seed": 1}


def _trials(request: Callable[..., Case], trials: int) -> Case:
    return request(trials=trials)


def _equity(row: dict[str, Any]) -> Work:
    request = partial(call, "equity", row["ranges"], **_table(row))
    if row.get("exact"):
        return Work(lambda _: request(method="exact"))
    sampled = partial(_trials, partial(request, method="sample"))
    return Work(sampled, "trials", 4000, 10**11, row.get("goal", GOALS.get(row["name"])))


@cache
def _shuffled() -> Cards:
    return deals(1 << 16, 32)


def distinct_cards(rows: int, cards: int) -> Cards:
    """Rows of distinct cards. They repeat, because shuffling millions would take seconds."""
    return np.resize(_shuffled()[:, :cards], (rows, cards))


def _evaluate(rows: int) -> Case:
    cards = distinct_cards(rows, 7)
    return call("evaluate", cards[:, :2].copy(), cards[:, 2:].copy())


def _batch(seats: int, hole: int, board: int, rows: int, /, **options: object) -> Case:
    cards = distinct_cards(rows, board + seats * hole)
    hands, boards = cards[:, board:].reshape(rows, seats, hole), cards[:, :board] if board else None
    game = "holdem" if hole == 2 else f"plo{hole}"
    return call("equity_batch", hands, boards, game=game, seed=1, **options)


def _own_weights(rows: int) -> Case:
    return _batch(1, 2, 3, rows, method="sample", trials=2000, against=[_weights(rows)])


def _weights(rows: int) -> Any:
    return np.random.default_rng(0).random((rows, 1326), np.float32)


def _showdown(board: str, rows: int) -> Case:
    return call("showdown_values", _weights(rows), board)


def _symbols(rows: int) -> Case:
    cards = distinct_cards(rows, 6)
    return call("symbols", cards[:, :2], cards[:, 2:], ["nouts", "nhandshi"], seed=1)


def _formula(rows: int) -> Case:
    cards = distinct_cards(rows, 6)
    return call("formula", "nouts + nhandshi", cards[:, :2], cards[:, 2:], seed=1)


def _range_batch(rows: int) -> Case:
    tables = [["10%", "25%", "random"]] * rows
    return call(
        "equity_batch", tables, distinct_cards(rows, 3), method="sample", trials=20_000, seed=1
    )


def _features(game: str, hole: int, rows: int) -> Case:
    cards = distinct_cards(rows, hole + 4)
    names = ["strength", "ehs", "ehs2"]
    return call("features", cards[:, :hole], cards[:, hole:], game=game, names=names, seed=1)


def _range_equities(rows: int) -> Case:
    weights = np.random.default_rng(0).uniform(size=(rows, 1326))
    return call("range_equities", weights, distinct_cards(rows, 5))

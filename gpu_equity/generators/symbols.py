"""The generators of data/preflop.json and data/handranks.json.

``python scripts/generate_symbol_tables.py`` runs them.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy import symbols as reference
from gpu_equity.cards import cards_of, masks_of, subsets
from gpu_equity.kernels.specs.symbols import ROYAL_FLUSH, Task
from gpu_equity.symbols.classes import EXAMPLES, NAMES, canonical, classes_of
from gpu_equity.symbols.preflop import ORDERS
from gpu_equity.symbols.tallies import RON_ENDINGS
from gpu_equity_client.api import Api
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.encodings import combos
from gpu_equity_client.results import BatchResult

_NUTS = 10
"""The column of ``count_endings`` that follows the ten kinds of hand."""


def count_endings(ranks: Sequence[int] = range(13)) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The player's and one opponent's endings [169, 11]: ten kinds of hand, then the nuts.

    One board of each suit class is rated for all combos at once. The opponent's endings are those
    of all combos, less those that hold either of the player's cards, plus the player's own, which
    that takes away twice. The deck has only these ``ranks``, so that tests can enumerate it.
    """
    deck = [4 * rank + suit for rank in sorted(ranks) for suit in range(4)]
    in_deck = np.isin(combos(), deck).all(axis=1)
    every = subsets(deck, 5)
    boards, weights = np.unique(canonical(np.zeros_like(every), every)[1], return_counts=True)
    high, low = combos().T
    holds = reference.HOLDS.astype(np.float32)
    run, ron = np.zeros((2, _NUTS + 1, 1326))  # doubles hold these counts exactly
    for start in range(0, len(boards), 128):
        cards, weight = cards_of(boards[start : start + 128], 5), weights[start : start + 128]
        values = reference.holdings_on(cards) * in_deck
        kinds, live = reference.kinds_of(values), values > 0
        free = weight[:, None] * (cards[:, :, None] != np.arange(52)).all(axis=1).astype(float)
        for column in range(_NUTS + 1):
            ends = live & (reference.unbeaten(values) if column == _NUTS else kinds == column)
            own = weight.astype(float) @ ends
            by_card = ends.astype(np.float32) @ holds.T
            # [a, b]: half the endings less those that hold a, on the boards that have neither card
            halves = ((ends.sum(axis=1)[:, None] / 2 - by_card) * (free > 0)).T @ free
            run[column] += own
            ron[column] += halves[high, low] + halves[low, high] + own
    members = (classes_of(combos()) == np.arange(169)[:, None]) & in_deck
    sizes = np.maximum(members.sum(axis=1, keepdims=True), 1)
    return (members @ run.T).astype(np.int64) // sizes, (members @ ron.T).astype(np.int64) // sizes


def preflop_tallies(api: Api) -> str:
    """The text of preflop.json. It takes about a minute."""
    hole, board = masks_of(EXAMPLES), np.zeros(169, np.uint64)
    tables: dict[Task, NDArray[np.integer]] = {
        task: reference.tally(task, hole, board) for task in (Task.OUTS, Task.HOLDINGS)
    }
    tasks = (Task.RUN, Task.RUN_NUTS), (Task.RON, Task.RON_NUTS)
    for (task, nuts), counts in zip(tasks, count_endings(), strict=True):
        # Two cards block at most two suits, so the best ending is always a royal flush.
        best = np.full(169, ROYAL_FLUSH), counts[:, _NUTS - 1]
        tables[task], tables[nuts] = np.column_stack([counts[:, :_NUTS], *best]), counts[:, _NUTS:]
    result = _against_random(api, 1, "exact", None, 0)
    lose, tie = 1 - result.win[:, 0] - result.tie[:, 0], result.tie[:, 0]
    tables[Task.HEADS_UP] = np.rint(np.column_stack([lose, tie]) * RON_ENDINGS[0]).astype(np.int64)
    rows = [
        {task.name.lower(): tables[task][index].tolist() for task in Task} for index in range(169)
    ]
    return _document({}, rows)


def win_chances(api: Api, trials: int, seed: int) -> str:
    """The text of handranks.json: every class's ``prwin`` against 1 to 9 opponents."""
    columns = [
        _against_random(api, opponents, "auto", trials, seed).win[:, 0]
        for opponents in range(1, ORDERS + 1)
    ]
    return _document({"trials": trials, "seed": seed}, np.round(columns, 8).T.tolist())


def _against_random(
    api: Api, opponents: int, method: str, trials: int | None, seed: int
) -> BatchResult:
    hands = np.full((169, 1 + opponents, 2), UNKNOWN, np.uint8)
    hands[:, 0] = EXAMPLES
    result = api.equity_batch(
        hands, "", method=method, trials=trials, seed=seed, first_row=169 * opponents
    )
    if result.errors:
        raise result.errors[min(result.errors)]
    return result


def _document(header: Mapping[str, int], rows: Sequence[Any]) -> str:
    """JSON with one line per class."""
    fields = "".join(f'"{key}": {value}, ' for key, value in header.items())
    lines = ",\n".join(
        f'"{name}": {json.dumps(row, separators=(",", ":"))}'
        for name, row in zip(NAMES, rows, strict=True)
    )
    return f'{{{fields}"classes": {{\n{lines}\n}}}}\n'

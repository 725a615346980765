"""The shipped tables of the 169 starting classes. generate.py says how they are made."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols.classes import NAMES, SIZES

TALLIES_FILE = Path(__file__).with_name("data") / "preflop.json"
HAND_RANKS_FILE = Path(__file__).with_name("data") / "handranks.json"
ORDERS = 9
"""There is an order for each number of opponents up to this."""


@cache
def tallies(task: Task) -> NDArray[np.uint32]:
    """A task's counts [169, width] on an empty board."""
    return np.array([row[task.name.lower()] for row in _by_class(TALLIES_FILE)], np.uint32)


@cache
def win_chances() -> NDArray[np.float64]:
    """Each class's ``prwin`` [169, ORDERS] against 1 opponent, 2 and so on."""
    return np.array(_by_class(HAND_RANKS_FILE))


@cache
def hand_ranks() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """``handrank169`` and ``handrank2652``, each [169, ORDERS]."""
    order = np.argsort(-win_chances(), axis=0, kind="stable")
    place = np.argsort(order, axis=0)
    return place + 1, np.take_along_axis(np.cumsum(2 * SIZES[order], axis=0), place, axis=0)


def _by_class(path: Path) -> list[Any]:
    classes = json.loads(path.read_text(encoding="utf-8"))["classes"]
    return [classes[name] for name in NAMES]

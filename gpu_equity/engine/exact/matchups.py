"""Every pre-flop Hold'em match-up, from a file that the engine generated.

Up to exchanges of suits there are 93,769 ordered pairs of hands. The file holds the first hand's
wins and categories in each, over all 1,712,304 boards. ``python -m gpu_equity.generators.matchups``
writes it.
"""

from __future__ import annotations

from functools import cache
from math import comb
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, subsets
from gpu_equity.engine.deal.suits import EXCHANGES, exchanged
from gpu_equity.engine.deal.table import Combos, Table
from gpu_equity.engine.totals import Floats, add_in_order
from gpu_equity.evaluator.tables import POT
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.table import FIELDS, TIES, WINS
from gpu_equity_client.blocks import chunks

PATH = Path(__file__).with_name("matchups.npz")
BOARDS = comb(48, 5)


@cache
def all_hands() -> Combos:
    """The 1,326 Hold'em hands, in PioSolver's order."""
    return Combos(subsets(range(52), 2))


def hand_numbers(masks: Masks) -> NDArray[np.intp]:
    """The places of hands among ``all_hands``."""
    return np.searchsorted(all_hands().masks, masks)


@cache
def index() -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The match-up of each [hand, hand], and one pair of hands [2, n] for each match-up.

    Hands that share a card have match-up n.
    """
    hands = all_hands().masks
    images = np.array([hand_numbers(exchanged(hands, exchange)) for exchange in EXCHANGES])
    leaders, classes = np.unique(images.min(axis=0), return_inverse=True)
    # Two opposing hands are equivalent under the suit exchanges that keep the first hand fixed.
    rivals = np.array([images[images[:, leader] == leader].min(axis=0) for leader in leaders])
    clash = hands[leaders, None] & hands != 0
    codes = np.where(clash, len(hands) ** 2, leaders[:, None] * len(hands) + rivals)
    pairs, numbers = np.unique(codes, return_inverse=True)
    numbers = numbers.reshape(codes.shape).astype(np.int32)
    full = numbers[classes[:, None], images[images.argmin(axis=0)]]
    return full, np.array(np.divmod(pairs[:-1], len(hands)))


def save(counts: NDArray[np.uint32], path: Path = PATH) -> None:
    """Write [match-ups, 10] wins and categories, as planes of bytes, which compress better."""
    planes = counts.astype("<u4")[..., None].view(np.uint8)[..., :3]
    np.savez_compressed(path, planes=np.ascontiguousarray(planes.T))


@cache
def rows() -> NDArray[np.float64]:
    """The kernels' row of totals for each match-up, and a last one of zeros."""
    with np.load(PATH) as file:
        low, middle, high = file["planes"].astype(np.uint32)
    counts = (low | middle << 8 | high << 16).T
    full, (first, second) = index()
    totals = np.zeros((len(counts) + 1, 1 + 2 * FIELDS))
    totals[:-1, 0] = BOARDS
    sides = counts, counts[full[second, first]]
    ties = BOARDS - sides[0][:, 0] - sides[1][:, 0]
    for seat, side in enumerate(sides):
        fields = totals[:-1, 1 + seat * FIELDS :][:, :FIELDS]
        fields[:, 0] = (side[:, 0] + ties / 2) * POT
        fields[:, WINS], fields[:, TIES], fields[:, TIES + 1 :] = side[:, 0], ties, side[:, 1:]
    return totals


@cache
def equities() -> Floats:
    """[1326, 1326]: each hand's equity against each; 0 where they share a card."""
    matrix: Floats = (rows()[:, 1] / (POT * BOARDS))[index()[0]]
    return matrix


@cache
def against_random() -> Floats:
    """The row of totals of each hand against all others."""
    full, (first, _) = index()
    totals = np.zeros((len(full), 1 + 2 * FIELDS))
    classes = full.min(axis=1)
    for leader in np.unique(first):
        totals[classes == classes[leader]] = rows()[full[leader]].sum(axis=0)
    return totals


@cache
def for_batches() -> tuple[NDArray[np.uint32], NDArray[np.uint64]]:
    """The batch kernel's ``matchups`` and ``outcomes``."""
    pairs, totals = index()[0], np.vstack([rows(), against_random()])
    numbers = np.column_stack([pairs, len(rows()) + np.arange(len(pairs))]).astype(np.uint32)
    wins, ties = totals[:, [1 + WINS, 1 + TIES]].astype(np.uint64).T
    return resident(numbers), resident(wins | ties << np.uint64(32))


def covers(table: Table) -> bool:
    """Whether the table is heads-up Hold'em before the flop, with no dead card."""
    return (
        table.game.name == "holdem"
        and len(table.slots) == 3
        and table.board.needs == 5
        and not table.dead
    )


def totals(hero: Combos, villain: Combos) -> Floats:
    """The row of totals of two ranges."""
    numbers = index()[0][hand_numbers(hero.masks)][:, hand_numbers(villain.masks)].ravel()
    weights = None
    if hero.weights is not None or villain.weights is not None:
        weights = np.outer(hero.every_weight, villain.every_weight).ravel()
    mass = np.bincount(numbers, weights)
    met = np.flatnonzero(mass > 0)
    return add_in_order(None, rows()[met] * mass[met, None])


def against(heroes: Masks, weights: Floats) -> tuple[Floats, Floats]:
    """Each hero's equity, and the weight that it meets, for each row of ``weights`` [B, 1326]."""
    matrix = equities()[hand_numbers(heroes)]
    meets = (matrix > 0).astype(np.float64)
    won, met = np.empty((2, len(weights), len(matrix)))
    for rows in chunks(len(weights), 8):
        # Not BLAS, whose sums depend on the batch.
        won[rows] = np.einsum("bv,hv->bh", weights[rows], matrix)
        met[rows] = np.einsum("bv,hv->bh", weights[rows], meets)
    return won / np.where(met > 0, met, 1), met

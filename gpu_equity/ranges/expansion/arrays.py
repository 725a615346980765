"""Ranges given as arrays of cards and weights."""

from __future__ import annotations

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, card_fault, masks_of
from gpu_equity.games import Game
from gpu_equity.ranges.tree import Weights, listed
from gpu_equity_client.blocks import chunks, copied, first_where, row_chunks
from gpu_equity_client.errors import CardError, RangeError
from gpu_equity_client.inputs import ArrayInput, RangeInput, as_array, as_cards, split_range


def split_arrays(source: RangeInput, size: int) -> tuple[Cards, Weights | None]:
    """The cards [n, size] and the weights [n] of a range that is not text."""
    cards, weights = split_range(source)
    rows = hand_rows(cards, size, "the range's cards")
    return rows, None if weights is None else as_weights(weights, len(rows), "weights")


def hand_rows(cards: ArrayInput, size: int, name: str) -> Cards:
    """Read hands as [n, size]. A single hand is one row."""
    rows = as_cards(cards, name)
    if rows.size == 0:
        raise RangeError(f"{name} are empty")
    if rows.ndim > 2 or (rows.shape[-1] != size and (size, len(rows)) != (1, 1)):
        raise RangeError(f"{name} must have shape [n, {size}], not {list(rows.shape)}")
    return rows.reshape(-1, size)


def as_figures(values: ArrayInput, count: int, name: str) -> NDArray[np.float64]:
    """Read one finite number for each of ``count`` hands, as a new array."""
    array = as_array(values, name)
    if array.shape != (count,):
        raise RangeError(f"{name} must have shape [{count}], one per hand, not {list(array.shape)}")
    figures = copied(array, np.float64)
    if (index := first_where(lambda block: ~np.isfinite(block), figures)) is not None:
        raise RangeError(f"{name} cannot be NaN or infinite, and {name}[{index}] is {array[index]}")
    return figures


def as_weights(values: ArrayInput, count: int, name: str) -> Weights:
    """Like ``as_figures``, and refuse negative numbers."""
    weights = as_figures(values, count, name)
    if (index := first_where(lambda block: block < 0, weights)) is not None:
        raise RangeError(f"{name} cannot be negative, and {name}[{index}] is {weights[index]}")
    return weights


def hand_masks(rows: Cards, game: Game, name: str) -> Masks:
    """The mask of each hand, refusing unknown cards, duplicates and cards not in the deck."""
    masks = np.empty(len(rows), np.uint64)
    for chunk in chunks(len(rows)):
        masks[chunk] = masks_of(rows[chunk])
        bad = np.bitwise_count(masks[chunk] & np.uint64(game.deck_mask)) != rows.shape[1]
        if bad.any():
            index = chunk.start + int(bad.argmax())
            where = f"hand {index} of {name}"
            fault = card_fault(rows[index].tolist(), game, where)
            raise fault or CardError(f"{where} has an unknown card")
    return masks


def read_combos(cards: ArrayInput, weights: ArrayInput | None, game: Game) -> tuple[Masks, Weights]:
    """The distinct hands of positive weight, ascending, among hands of any one size."""
    cards = as_cards(cards, "the range's cards")
    size = cards.shape[-1] if 1 <= cards.shape[-1] <= 6 else game.hole
    rows = hand_rows(cards, size, "the range's cards")
    given = np.ones(len(rows)) if weights is None else as_weights(weights, len(rows), "weights")
    if not given.any():
        raise RangeError("the range is empty: every combo has weight 0")
    table = listed(hand_masks(rows, game, "the range")[given > 0], given[given > 0])
    assert table.weights is not None
    return table.masks, table.weights


def digest(*arrays: NDArray[Any] | None) -> bytes:
    """A cache key for the contents of some arrays, which their owner may change later."""
    hasher = hashlib.sha256()
    for array in arrays:
        hasher.update(b"none" if array is None else f"{array.dtype}{array.shape}".encode())
        if array is not None:
            for rows in row_chunks(array):
                hasher.update(np.ascontiguousarray(array[rows]).data)
    return hasher.digest()

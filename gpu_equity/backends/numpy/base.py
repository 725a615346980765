"""The registry of the kernels' NumPy references, and the helpers that they share."""

from __future__ import annotations

from functools import singledispatch

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_of
from gpu_equity.evaluator import reference
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity_client.errors import BackendError


@singledispatch
def numpy_kernel(arguments: object, launch: Launch) -> Output:
    """What a kernel would return. Add a reference with ``@numpy_kernel.register``."""
    raise BackendError(f"the numpy back end has no {launch.kernel}")


def rate(holes: Masks, boards: Masks, game: Game) -> tuple[reference.Values, reference.Values]:
    """The strengths and lows of hands on boards that all have one size."""
    size = int(boards.flat[0]).bit_count() if boards.size else 0
    hole = cards_of(holes, game.hole)
    board = cards_of(np.broadcast_to(boards, holes.shape), size)
    return reference.strengths(hole, board, game), reference.lows(hole, board, game)


def pot_shares(
    high: reference.Values, low: reference.Values
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The shares of the pot that the high and the low hands win. The first axis is the seat."""
    best_high = high == high.max(axis=0)
    best_low = (low == low.max(axis=0)) & (low > 0)
    lows = best_low.sum(axis=0)
    high_pot = np.where(lows > 0, 0.5, 1.0)
    return best_high * high_pot / best_high.sum(axis=0), best_low * 0.5 / np.maximum(lows, 1)


def unused_cards(used: Masks, rng: np.random.Generator | None = None) -> Masks:
    """[n, 52]: each row's free cards as single bits, then the used. With ``rng``, shuffled."""
    bits = np.uint64(1) << np.arange(52, dtype=np.uint64)
    order = np.arange(52) % 4 / 4 + np.arange(52) / 208  # by suit, as the kernels number them
    keys = (used[:, None] & bits != 0) + (rng.random((len(used), 52)) if rng else order)
    return bits[np.argsort(keys, axis=1)]

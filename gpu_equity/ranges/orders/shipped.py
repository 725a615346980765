"""The orders in ``data/``, which ``python -m gpu_equity.generators.orders`` generates.

Each file holds one score per suit class. Larger is better, and ties go to the higher class number.
"""

from __future__ import annotations

import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity.ranges.grid import Indices
from gpu_equity.ranges.orders.order import Order, make_order
from gpu_equity_client.errors import RangeError

ORDER_NAMES = ("pokerstove", "headsup", "chubukov", "malmuth", "evolved", "evolved6")
FOLDER = Path(__file__).with_name("data")


def order_file(game: Game, name: str, folder: Path = FOLDER) -> Path:
    """Where an order is stored."""
    return folder / f"{game.name}.{name}.order"


def encode_scores(scores: NDArray[np.uint16]) -> bytes:
    """Compress the differences between neighbours, which are small: low bytes, then high."""
    steps = np.diff(scores, prepend=np.uint16(0)).view(np.int16)
    folded = (steps << 1 ^ steps >> 15).astype("<u2")  # 0, -1, 1, -2... as 0, 1, 2, 3...
    return zlib.compress(folded.view(np.uint8).reshape(-1, 2).T.tobytes(), 9)


def decode_scores(data: bytes) -> NDArray[np.uint16]:
    """Undo ``encode_scores``."""
    low, high = np.frombuffer(zlib.decompress(data), np.uint8).reshape(2, -1).astype(np.uint16)
    folded = high << 8 | low
    return np.cumsum(folded >> 1 ^ -(folded & 1), dtype=np.uint16)


def ranking_of(scores: NDArray[np.uint16]) -> Indices:
    """Class numbers, best first."""
    return np.argsort(scores, kind="stable")[::-1]


@lru_cache(8)
def shipped_order(game: Game, name: str) -> Order:
    """Load one of ``ORDER_NAMES``."""
    if not order_file(game, name).exists():
        names = ", ".join(other for other in ORDER_NAMES if order_file(game, other).exists())
        raise RangeError(f"{game.name} has no ordering {name}; it has {names}")
    ranking = ranking_of(decode_scores(order_file(game, name).read_bytes()))
    return make_order(ranking, game, not name.startswith("evolved"))

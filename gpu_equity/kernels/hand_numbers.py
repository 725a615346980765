"""The kernels' number for a set of cards: its place in colexicographic order of the bits."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from gpu_equity.cards import Masks
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs import U32


@cache
def hand_places() -> U32:
    """``MoveCounts::places``."""
    cards = [bit - 3 * (bit >> 4) for bit in range(64)]
    return resident(
        np.array([[math.comb(card, i + 1) for card in cards] for i in range(6)], np.uint32)
    )


def hand_numbers(masks: Masks) -> U32:
    """``MoveCounts::hand_number`` of suit-major masks, a suit at a time."""
    suits = np.asarray(masks).view(np.uint16).reshape(-1, 4)
    numbers, earlier = np.zeros(len(masks), np.uint32), np.zeros(len(masks), np.uint16)
    for suit, table in enumerate(_suit_places()):
        numbers += table.take(earlier << 13 | suits[:, suit])
        earlier += np.bitwise_count(suits[:, suit])
    return numbers


@cache
def _suit_places() -> U32:
    """[suit, cards in earlier suits << 13 | ranks]: what that suit adds to a hand's number."""
    table, places = np.zeros((4, 7, 1), np.uint32), np.asarray(hand_places())
    for rank in range(13):
        order = np.arange(7)[:, None] + np.bitwise_count(np.arange(table.shape[2]))
        added = places[np.minimum(order, 5), 16 * np.arange(4)[:, None, None] + rank]
        table = np.concatenate([table, table + added], axis=2)
    return table.reshape(4, -1)

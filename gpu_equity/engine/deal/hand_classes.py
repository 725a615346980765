"""The hands of seat 0 in classes, whose members differ only in suits that do not matter."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from itertools import combinations
from math import prod

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.engine.deal.suits import EXCHANGES, Exchange, exchanged, symmetries
from gpu_equity.engine.deal.table import Combos, Table
from gpu_equity.ranges.tree import listed
from gpu_equity_client.blocks import CHUNK, chunks, mapped

_CLUBS = np.uint64(0x1_1111_1111_1111)

_last_checked: weakref.WeakKeyDictionary[Combos, tuple[int, list[Exchange]]]
_last_checked = weakref.WeakKeyDictionary()


def hand_classes(rest: Table, hands: Masks) -> tuple[Masks, NDArray[np.intp]]:
    """One hand of each class, ascending, and the class of each of ``hands``.

    ``rest`` is the table without seat 0's cards. The hand that stands for a class has the same
    equity as its members, but need not be one of ``hands``.
    """
    group = [exchange for exchange in EXCHANGES if _keeps_known_cards(rest, exchange)]
    # Checking a range sorts it, which is wasted on a few hands that differ in any case.
    if len(hands) < CHUNK and len(np.unique(least_images(hands, group))) == len(hands):
        return hands, np.arange(len(hands))
    for combos in rest.ranges:
        if len(group) > 1:
            kept = _symmetries_of(combos, rest.taken)
            group = [exchange for exchange in group if exchange in kept]
    if len(group) == 1:
        return hands, np.arange(len(hands))
    least = least_images(hands, group)
    leaders = listed(least).masks
    return leaders, mapped(leaders.searchsorted, least)


def least_images(hands: Masks, group: Sequence[Exchange]) -> Masks:
    """The lowest mask that each hand becomes under a group of exchanges of suits."""
    swaps = [pair for pair in combinations(range(4), 2) if _swap(*pair) in group]
    # If swaps of two suits generate the whole group, sorting the suits is enough.
    by_sorting = len(group) == prod(1 + sum(b == suit for _, b in swaps) for suit in range(4))
    least = np.empty_like(hands)
    for part in chunks(len(hands)):
        chunk, out = hands[part], least[part]
        if by_sorting:
            suits = [chunk >> suit & _CLUBS for suit in range(4)]
            for a, b in swaps:
                suits[a], suits[b] = np.maximum(suits[a], suits[b]), np.minimum(suits[a], suits[b])
            out[:] = suits[0] | suits[1] << 1 | suits[2] << 2 | suits[3] << 3
        else:
            out[:] = np.min([exchanged(chunk, exchange) for exchange in group], axis=0)
    return least


def _symmetries_of(combos: Combos, taken: int) -> list[Exchange]:
    """The suit exchanges that change neither argument. The last answer is cached per range."""
    last = _last_checked.get(combos)
    if last is None or last[0] != taken:
        last = _last_checked[combos] = taken, symmetries([taken], [combos])
    return last[1]


def _swap(a: int, b: int) -> Exchange:
    return tuple(b if suit == a else a if suit == b else suit for suit in range(4))


def _keeps_known_cards(table: Table, exchange: Exchange) -> bool:
    """Opponents without a range may trade places: that changes nothing for seat 0."""
    players, others = table.slots[: table.players], table.slots[table.players :]
    movable = sorted(slot.known for slot in players if not slot.combos)
    fixed = [table.dead, *(slot.known for slot in others)]
    return sorted(exchanged(cards, exchange) for cards in movable) == movable and all(
        exchanged(cards, exchange) == cards for cards in fixed
    )

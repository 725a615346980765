"""Terms that look a hand or a board up in a table."""

from __future__ import annotations

from functools import lru_cache
from math import comb
from typing import Any

import numpy as np

from gpu_equity.cards import Masks, subsets
from gpu_equity.games import Game
from gpu_equity.kernels.hand_numbers import hand_numbers
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity.kernels.specs.query import NOBODY, Op
from gpu_equity.query import terms
from gpu_equity.query.terms import Term, Type, constant, up_to
from gpu_equity.ranges import Range
from gpu_equity.ranges.classes import game_classes
from gpu_equity.ranges.orders.order import Order
from gpu_equity_client.blocks import chunks


def in_hands(seat: int, hands: Range) -> Term:
    """Whether a seat's hand is in a range."""
    return terms.TRUE if hands.everything else is_among(seat, hands.masks, hands.size)


def in_boards(boards: Masks) -> Term:
    """Whether the board is in a set of ``query/boards.py``."""
    index = _number(NOBODY)
    for street, size in (2, 52), (3, 64):
        card = Term(Op.CARD, Type.NUMBER, street=street)
        index = terms.calculated("+", terms.calculated("*", index, constant(size), 0), card, 0)
    return terms.condition(Op.BIT, index, data=boards.astype("<u8").ravel().view(np.uint8))


def percentile(seat: int, order: Order, game: Game) -> Term:
    """The least N for which a seat's hand is in ``N%``."""
    table = _percentiles(order, game)
    return Term(Op.BYTE, Type.NUMBER, (_number(seat),), up_to(101, 1), data=table)


def _number(seat: int) -> Term:
    return Term(Op.HAND_NUMBER, Type.NUMBER, seat=seat, street=int(seat == NOBODY))


def is_among(seat: int, masks: Masks, size: int) -> Term:
    """Whether a seat's hand or, for ``NOBODY``, the flop is one of these."""
    held = np.zeros(comb(52, size), bool)
    for block in chunks(len(masks)):
        held[hand_numbers(suit_major_masks(masks[block]))] = True
    return terms.condition(Op.BIT, _number(seat), data=np.packbits(held, bitorder="little"))


@lru_cache(maxsize=2)
def _percentiles(order: Order, game: Game) -> Any:
    """By hand number. Hands that a caller's order leaves out get 100."""
    classes, covered = game_classes(game), 100 * int(order.combos_above[-1]) // order.all_combos
    cuts = [order.top(percent) for percent in range(1, min(covered, 99) + 1)]
    by_class = np.full(classes.count, 100, np.uint8)
    by_class[order.ranking[: max(cuts, default=0)]] = np.repeat(
        1 + np.arange(len(cuts)), np.diff([0, *cuts])
    )
    masks, table = subsets(game.deck, game.hole), np.zeros(comb(52, game.hole), np.uint8)
    for block in chunks(len(masks)):
        table[hand_numbers(suit_major_masks(masks[block]))] = by_class[
            classes.numbers(masks[block])
        ]
    return table

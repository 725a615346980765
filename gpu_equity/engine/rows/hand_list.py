"""A solver's list of hands, checked and indexed once for all its boards."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, card_fault, cards_of, faulty_rows, masks_of
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.exact import matchups
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.layout import resident, suit_major_masks
from gpu_equity.kernels.specs.platform import round_up
from gpu_equity.kernels.specs.showdown_values import Hands
from gpu_equity.memory import reserve
from gpu_equity_client.cards import UNKNOWN, format_cards
from gpu_equity_client.errors import CardError, InvalidInputError

MOST_SUBSETS = 1 << 23
"""Of all the hands together. One pass over them is the least that a launch can do."""

_CHOOSE = np.array([[comb(card, size) for card in range(52)] for size in range(6)], np.uint32)


@dataclass(frozen=True, eq=False)
class HandList:
    """The hands that the columns of a solver's arrays stand for."""

    masks: Masks
    arguments: Hands

    def name(self, number: int) -> str:
        """One hand, for a message."""
        size = int(self.masks[number]).bit_count()
        cards = cards_of(self.masks[number : number + 1], size)[0, ::-1]
        return f"hand {number} ({format_cards(cards.tolist())})"


def hand_list(core: Core, game: Game, cards: Cards | None) -> HandList:
    """The list of these hands [n, k], or of the 1,326 two-card hands."""
    key = game, None if cards is None else (cards.shape, cards.tobytes())
    found: HandList | None = core.boards.get(key)
    if found is None:
        if cards is None and game.hole != 2:
            raise InvalidInputError(f"{game.name} needs hands [n, {game.hole}] to go with reach")
        masks = matchups.all_hands().masks if cards is None else _checked(core, game, cards)
        count, slots = _subset_slots(cards_of(masks, game.hole))
        arguments = Hands(
            len(masks), round_up(len(masks), LANES), resident(suit_major_masks(masks)), count, slots
        )
        nbytes = slots.nbytes + len(masks) * (16 + game.hole)
        found = core.boards.put(key, HandList(masks, arguments), nbytes)
    return found


def _checked(core: Core, game: Game, cards: Cards) -> Masks:
    if cards.shape[1] != game.hole:
        shapes = f"[n, {game.hole}] in {game.name}, not {list(cards.shape)}"
        raise InvalidInputError(f"hands must have shape {shapes}")
    if len(cards) > (most := MOST_SUBSETS >> game.hole):
        raise InvalidInputError(
            f"hands may list at most {most:,} hands in {game.name}, not {len(cards):,}"
        )
    reserve(core.limits, len(cards) * (8 << game.hole))
    if (bad := faulty_rows(cards, game) | (cards == UNKNOWN).any(axis=1)).any():
        name = f"hand {bad.argmax()}"
        fault = card_fault(cards[bad.argmax()].tolist(), game, name)
        raise fault or CardError(f"{name} has an unknown card")
    masks = masks_of(cards)
    ordered = np.sort(masks)
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]):
        first, second = np.flatnonzero(masks == repeated[0])[:2]
        text = format_cards(cards[first].tolist())
        raise InvalidInputError(f"duplicate hand {text} in hands, at {first} and {second}")
    return masks


def _subset_slots(cards: Cards) -> tuple[int, NDArray[np.uint32]]:
    """``Hands.slot_count`` and ``Hands.slots``, from cards in ascending order."""
    hole = cards.shape[1]
    slots, column, count = np.empty((len(cards), 2**hole - 2), np.uint32), 0, 0
    for size in (*range(1, hole, 2), *range(2, hole, 2)):
        ranks, held = [], np.zeros(comb(52, size), bool)
        for places in combinations(range(hole), size):
            checkpoint()
            ranks.append(sum(_CHOOSE[i + 1].take(cards[:, at]) for i, at in enumerate(places)))
            held[ranks[-1]] = True
        used, numbers = np.flatnonzero(held), np.empty(len(held), np.uint32)
        numbers[used] = count + np.arange(len(used))
        count += len(used)
        for each in ranks:
            checkpoint()
            slots[:, column] = numbers.take(each)
            column += 1
    return count, resident(slots)

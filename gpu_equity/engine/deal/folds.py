"""A request's folded ranges, as seats that cannot win and as dead cards."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from gpu_equity.cards import cards_in
from gpu_equity.engine.deal.table import Slot, slot_of
from gpu_equity.games import Game
from gpu_equity.ranges import Range
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import (
    EquityError,
    ImpossibleDealError,
    InvalidInputError,
    about_folded,
)
from gpu_equity_client.results import EquityWarning

Expand = Callable[[tuple[int, ...]], Range]
"""Expands one range, given the dead cards."""


class Folds:
    """Only a range of several combos needs a seat.

    Known cards are dead. Random cards need not be dealt, because every deal of the rest of the
    table leaves equally many of them.
    """

    def __init__(self) -> None:
        self.slots: dict[int, Slot] = {}
        """By the number of the folded range."""
        self.cards: tuple[int, ...] = ()
        self.warnings: list[EquityWarning] = []
        self._holders: list[int] = []  # of each of the cards

    def add(self, number: int, expand: Expand, dead: tuple[int, ...], game: Game) -> None:
        """Expand one more folded range."""
        try:
            found = self.avoided_by(expand, dead)
        except EquityError as error:
            error.cause = about_folded(number, error.cause)
            raise
        self.warnings += [
            replace(each, message=about_folded(number, each.message)) for each in found.warnings
        ]
        slot = slot_of(found, game.hole)
        if slot.combos:
            self.slots[number] = slot
        self.cards += tuple(cards_in(slot.known))
        self._holders += [number] * slot.known.bit_count()

    def avoided_by(self, expand: Expand, dead: tuple[int, ...], item: str = "combo") -> Range:
        """Expand a range with the known folded cards dead too. If they empty it, say whose."""
        try:
            return expand(dead + self.cards)
        except InvalidInputError:
            if not self.cards:
                raise
        expand(dead)  # raises if the fault is the range's own
        for number in dict.fromkeys(self._holders):
            end = self._holders.index(number) + self._holders.count(number)
            try:
                expand(dead + self.cards[:end])
            except InvalidInputError:
                break
        held = format_cards(self.cards[self._holders.index(number) : end])
        raise ImpossibleDealError(f"no {item} is left once folded range {number} holds {held}")

"""A table: what each seat and board may hold. Every method of computing equity starts from one."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from math import comb, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import lazy, shared_lazy
from gpu_equity.cards import Masks, cards_in, subsets
from gpu_equity.games import Game
from gpu_equity.kernels.layout import (
    alias_table,
    out_of_deck,
    resident,
    suit_major,
    suit_major_masks,
)
from gpu_equity.kernels.specs import table as spec
from gpu_equity.memory import SMALL, Footprint, make_room
from gpu_equity.ranges import Range
from gpu_equity_client.blocks import mapped, running_sums, selected
from gpu_equity_client.cards import format_cards
from gpu_equity_client.errors import ImpossibleDealError, about_folded

Weights = NDArray[np.float64]
NO_RANGE = spec.Range()


def no_deal() -> ImpossibleDealError:
    """The error for a table in which a complete search found no deal."""
    return ImpossibleDealError("the ranges cannot be dealt together: every deal repeats a card")


class Combos:
    """Ascending masks with their weights, and the forms of them that the kernels read."""

    def __init__(
        self, masks: Masks, weights: Weights | None = None, footprint: Footprint | None = None
    ) -> None:
        """``footprint`` is that of the cached range that keeps these combos alive."""
        self._footprint = footprint or (Footprint(masks, weights) if masks.nbytes > SMALL else None)
        self.masks = masks
        self.weights = weights
        self.count = len(masks)
        self._narrowed: tuple[int, Combos | None] = (0, None)

    def keep(self, *arrays: NDArray[Any] | None) -> None:
        """Count arrays that will live as long as these combos."""
        if self._footprint:
            self._footprint.add(*arrays)

    @property
    def size(self) -> int:
        """The number of cards per combo."""
        return int(self.masks[0]).bit_count()

    @property
    def every_weight(self) -> Weights:
        """The weights as an array, even if all are equal."""
        return np.ones(self.count) if self.weights is None else self.weights

    @lazy
    def total(self) -> float:
        """The sum of the weights."""
        if self.weights is None:
            return self.count
        make_room(self.weights.nbytes)
        return float(running_sums(self.weights)[-1])

    @lazy
    def card_shares(self) -> Weights:
        """[52]: about how often a combo that is drawn by weight holds each card."""
        some = slice(None, None, self.count // 2048 | 1)
        held = self.masks[some, None] >> np.arange(52, dtype=np.uint64) & np.uint64(1)
        weights = np.ones(len(held)) if self.weights is None else self.weights[some]
        shares: Weights = np.add.reduce(held * weights[:, None]) / np.cumsum(weights)[-1]
        return shares

    @shared_lazy
    def for_kernels(self) -> Masks:
        """The masks, suit-major."""
        make_room(self.masks.nbytes)
        self.keep(masks := resident(suit_major_masks(self.masks)))
        return masks

    @lazy
    def for_enumerating(self) -> spec.Range:
        """The range as a kernel's argument."""
        weights = None if self.weights is None else resident(self.weights)
        return spec.Range(self.for_kernels, None, weights, self.count, 2**32 % self.count)

    @shared_lazy
    def for_sampling(self) -> spec.Range:
        """The range as a kernel's argument, with an alias table."""
        aliases = None if self.weights is None else resident(alias_table(self.weights))
        self.keep(aliases)
        return self.for_enumerating._replace(aliases=aliases)

    def equals(self, other: Combos) -> bool:
        """Whether both hold the same combos at the same weights."""
        return (
            (self.count, self.total) == (other.count, other.total)
            and np.array_equal(self.masks, other.masks)
            and np.array_equal(self.every_weight, other.every_weight)
        )

    def without(self, cards: int) -> Combos:
        """The combos that hold none of these cards. The last answer is cached."""
        asked, narrowed = self._narrowed
        if cards != asked:
            make_room(self.count * (9 if self.weights is None else 17))
            keep = mapped(lambda some: some & np.uint64(cards) == 0, self.masks)
            narrowed = None
            if not keep.all():
                weights = None if self.weights is None else selected(self.weights, keep)
                narrowed = Combos(selected(self.masks, keep), weights, self._footprint)
                self.keep(narrowed.masks, weights)
            self._narrowed = cards, narrowed
        return narrowed or self


class Slot(NamedTuple):
    """A seat or a board: known cards, or a combo of a range, and then some dealt at random."""

    known: int
    combos: Combos | None
    needs: int


_slots: weakref.WeakKeyDictionary[Range, Slot] = weakref.WeakKeyDictionary()


def slot_of(source: Range, size: int) -> Slot:
    """The slot of ``size`` cards that a range fills. It lives as long as the cached range."""
    slot = _slots.get(source)
    if slot is None:
        if source.everything:
            slot = Slot(0, None, 0)
        elif source.count == 1:
            slot = Slot(int(source.masks[0]), None, 0)
        else:
            slot = Slot(0, Combos(source.masks, source.weights, source.footprint), 0)
        _slots[source] = slot
    needs = size if source.everything else size - source.size
    return slot._replace(needs=needs) if needs else slot


@dataclass(slots=True)
class Table:
    """The seats' slots, then one or two boards'."""

    game: Game
    seats: int
    slots: list[Slot]
    dead: int
    scale: float = 1.0
    """The product of the weights of ranges that were narrowed to one combo."""
    folded: tuple[int, ...] = ()
    """The last seats cannot win. These are their numbers among the request's folded ranges."""
    runs: int = 1
    """How many times the cards that the boards lack are dealt."""

    @property
    def players(self) -> int:
        """The number of seats that can win. They come first."""
        return self.seats - len(self.folded)

    @property
    def contenders(self) -> int:
        """A bit for each seat that can win."""
        return (1 << self.seats - len(self.folded)) - 1

    @property
    def parts(self) -> int:
        """The equal parts of the pot: one per board and run."""
        return (len(self.slots) - self.seats) * self.runs

    @property
    def boards(self) -> int:
        """The number of boards: one or two."""
        return len(self.slots) - self.seats

    @property
    def board(self) -> Slot:
        """The first board."""
        return self.slots[self.seats]

    @property
    def ranges(self) -> list[Combos]:
        """The ranges of the slots that have one."""
        return [slot.combos for slot in self.slots if slot.combos]

    @property
    def taken(self) -> int:
        """The dead cards and all known ones."""
        cards = self.dead
        for slot in self.slots:
            cards |= slot.known
        return cards

    @property
    def free(self) -> int:
        """How many cards are neither dead nor known."""
        return len(self.game.deck) - self.taken.bit_count()

    @property
    def runouts(self) -> int:
        """The ways to finish the first board, once all else is dealt."""
        spare = len(self.game.deck) - self.dead.bit_count() - self.cards_dealt
        return comb(spare + self.board.needs, self.board.needs)

    @property
    def cards_dealt(self) -> int:
        """The cards in a whole deal, with one run."""
        return self.seats * self.game.hole + 5 * self.boards

    def choices(self, index: int) -> int:
        """The holdings of one slot that an enumeration tries, runouts of the first board aside."""
        return self.holdings(index) if index != self.seats or self.board.combos else 1

    def holdings(self, index: int) -> int:
        """The combos of a slot's range, or the ways to deal its random cards."""
        slot = self.slots[index]
        if slot.combos:
            return slot.combos.count
        return comb(self.free, slot.needs) if slot.needs else 1

    def listed(self, index: int) -> Combos:
        """The holdings that ``choices`` counts, without the slot's known cards."""
        slot = self.slots[index]
        return slot.combos or Combos(subsets(self.free_cards(), slot.needs))

    def whole(self, seat: int) -> Combos:
        """A seat's possible hands."""
        known, listed = self.slots[seat].known, self.listed(seat)
        return Combos(listed.masks | np.uint64(known)) if known else listed

    def free_cards(self) -> list[int]:
        """The cards that are neither dead nor known."""
        return cards_in(self.game.deck_mask & ~self.taken)

    def random_holdings(self) -> float:
        """The ways to deal the random cards, runouts of the first board aside."""
        left, ways = self.free - sum(combos.size for combos in self.ranges), []
        for index, slot in enumerate(self.slots):
            if index != self.seats:
                ways.append(comb(left, slot.needs))
                left -= slot.needs
        return float(prod(ways))

    def replacing(self, index: int, slot: Slot) -> Table:
        """The same table with another slot."""
        slots = [*self.slots[:index], slot, *self.slots[index + 1 :]]
        return Table(self.game, self.seats, slots, self.dead, self.scale, self.folded, self.runs)

    def narrowed(self) -> Table:
        """The same table, less the combos that known cards rule out."""
        table, taken = self, self.taken
        for index, slot in enumerate(self.slots):
            if not slot.combos or (combos := slot.combos.without(taken)) is slot.combos:
                continue
            if not combos.count:
                blocking = taken & int(np.bitwise_or.reduce(slot.combos.masks))
                whose = "the range" if index < self.seats else "the range of boards"
                cause = (
                    f"every combo of {whose} holds one of {format_cards(cards_in(blocking))}, "
                    "which are dealt elsewhere"
                )
                if self.players <= index < self.seats:
                    cause = about_folded(self.folded[index - self.players], cause)
                raise ImpossibleDealError(cause, seat=index if index < self.players else None)
            if combos.count == 1:
                table = table.replacing(index, Slot(int(combos.masks[0]), None, slot.needs))
                table.scale *= combos.total
                return table.narrowed()
            table = table.replacing(index, slot._replace(combos=combos))
        return table

    def known_row(self, number: int = 0) -> Masks:
        """``Table::known`` for this table as the only row."""
        row = [suit_major(slot.known) for slot in self.slots]
        return np.array([[*row, suit_major(self.dead) | out_of_deck(self.game), number]], np.uint64)

    def argument(
        self, known: Masks, ranges: Iterable[spec.Range], eligible: int | None = None
    ) -> spec.Table:
        """The table as a kernel's argument."""
        eligible = eligible or self.contenders
        return spec.Table(self.seats, self.boards, eligible, known, tuple(ranges))

    def alike_seats(self) -> list[list[int]]:
        """Each set of two or more players that have the same range, and so the same equity."""
        classes: list[list[int]] = []
        for seat, slot in enumerate(self.slots[: self.players]):
            if slot.known or not (slot.combos or slot.needs == self.game.hole):
                continue
            for seats in classes:
                other = self.slots[seats[0]].combos
                if other is slot.combos or (other and slot.combos and other.equals(slot.combos)):
                    seats.append(seat)
                    break
            else:
                classes.append([seat])
        return [seats for seats in classes if len(seats) > 1]

    def sampling_ranges(self) -> list[spec.Range]:
        """The ranges of ``argument``, for kernels that draw from them."""
        return [slot.combos.for_sampling if slot.combos else NO_RANGE for slot in self.slots]

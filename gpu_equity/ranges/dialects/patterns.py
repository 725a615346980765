"""Patterns of cards, as ``slice``, ``filter`` and ``ppt`` write them, turned into tree nodes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from gpu_equity.games import Game
from gpu_equity.ranges.dialects.parser import RANK, RANK_OF, Parser
from gpu_equity.ranges.tree import (
    ALL_RANKS,
    ALL_SUITS,
    EVERYTHING,
    Link,
    Listed,
    Node,
    Pattern,
    Slot,
    union,
)
from gpu_equity_client.cards import RANKS, card_name

RANK_CLASSES = {
    letter: sum(1 << RANK_OF[rank] for rank in ranks)
    for letter, ranks in {
        "B": "AKQJ",
        "M": "T987",
        "Z": "65432",
        "R": "AKQJT",
        "F": "KQJ",
        "N": "KQJT9",
        "L": "A2345678",
        "W": "A2345",
        "E": "KQJT",
        "Y": "5432",
    }.items()
}

OUTSIDE = "outside"
"""The suit variable of a card that avoids every variable's suit, and is otherwise free."""

_SPACED_GROUPS = re.compile(r"[2-9TJQKA][CDHS]?[2-9TJQKA][CDHS]? +[2-9TJQKA]")
_WRITTEN_HAND = re.compile(
    rf"(?:(?:{RANK}[CDHS] *+){{4,6}}+|(?:{RANK}[XYZW]){{4,6}}+|(?:{RANK}|[*X]){{4,6}}+(?:[DS]S|R)?)"
    r"(?! *+[A-Z0-9*])"
)


class Card(NamedTuple):
    """One written card."""

    ranks: int = ALL_RANKS
    suits: int = ALL_SUITS
    rank: int | None = None
    """The rank, if it was written as one. Spans and ``+`` move only such cards."""
    suit: int | None = None
    """The suit, if it was written as one."""
    rank_variable: str = ""
    suit_variable: str = ""
    unpaired: int = 0
    """Cards with the same positive number differ in rank."""

    def ranked(self, rank: int) -> Card:
        """This card with one written rank."""
        return Card(1 << rank, self.suits, rank, *self[3:])

    def suited(self, suit: int) -> Card:
        """This card with one written suit."""
        return Card(self.ranks, self.suits & 1 << suit, self.rank, suit, *self[4:])


Cards: TypeAlias = tuple[Card, ...]

_ANY_CARD = Card()


def rank_span(one: int, other: int) -> int:
    """The bit set of two ranks and all between them."""
    return (2 << max(one, other)) - (1 << min(one, other))


@cache
def class_meaning(letter: str) -> str:
    """What a class letter stands for, in words."""
    ranks = "".join(RANKS[rank] for rank in range(12, -1, -1) if RANK_CLASSES[letter] >> rank & 1)
    return f"{letter} is one card from {ranks}"


def game_hint(text: str, at: int, game: Game) -> str:
    """Advice for a hand at ``at`` that has another Omaha game's number of cards, or else ""."""
    if not (hand := _WRITTEN_HAND.match(text, at)):
        return ""
    cards = len(re.findall(RANK, hand[0]))
    if cards < 4:  # in AAxx, each x is a card
        cards += hand[0].count("X")
    cards += hand[0].count("*")
    if not game.hole < cards <= 6:
        return ""
    return f"for a hand of {cards} cards, name the game plo{cards}; or put commas between hands"


class PatternParser(Parser):
    """A parser whose terms are patterns of cards."""

    def check_size(self, cards: int, start: int) -> None:
        """Refuse a pattern, begun at ``start``, that has grown longer than a hand."""
        if cards > self.size:
            raise self.error(
                f"{self.source.quote(start, self.at)} has more than {self.size} cards; "
                + (game_hint(self.text, start, self.game) or "put commas between hands"),
                start,
            )

    def step_to_end(self, cards: Cards, upward: bool, start: int) -> list[Cards]:
        """Step every written rank together, until one reaches the ace or the two."""
        ranks = [card.rank for card in cards if card.rank is not None]
        if not ranks:
            raise self.error("+ and - step ranks, and this pattern names none", start)
        if len(set(ranks)) > 1:
            self.note("+ and - step all the ranks together")
        steps = range(13 - max(ranks)) if upward else range(0, -min(ranks) - 1, -1)
        return [_stepped(cards, [card.rank is not None for card in cards], by) for by in steps]

    def step_between(
        self, one: Cards, other: Cards, start: int, *, keep_equal: bool = False
    ) -> list[Cards]:
        """Step between the ends of a span. ``keep_equal`` fixes ranks equal at both ends."""
        span = self.source.quote(start, self.at)
        if [_apart_from_rank(card) for card in one] != [_apart_from_rank(card) for card in other]:
            raise self.error(f"the ends of {span} must differ in their ranks only", start)
        gaps = [
            None if a.rank is None or b.rank is None or (keep_equal and a == b) else b.rank - a.rank
            for a, b in zip(one, other, strict=True)
        ]
        distances = {gap for gap in gaps if gap is not None}
        if len(distances) > 1:
            raise self.error(f"the ends of {span} must have the same gaps between ranks", start)
        distance = distances.pop() if distances else 0
        moving = [gap is not None for gap in gaps]
        return [_stepped(one, moving, by) for by in range(min(0, distance), max(0, distance) + 1)]

    def node(self, choices: Sequence[Cards], start: int) -> Node:
        """The hands that fit any of ``choices``, which were read from ``start`` to the cursor.

        Choices that the deck cannot deal are dropped, and it is an error if none is left.
        """
        self.count(len(choices))
        written = choices[0]
        self.longest = max(self.longest, len(written))
        if len(written) < self.size and written != (_ANY_CARD,):
            self.note("a short pattern is any hand that holds it")
            if _ANY_CARD in written:  # a writer adds * to fill the hand
                self.doubts |= 2
        if _SPACED_GROUPS.search(self.text, start, self.at) and not (
            len(written) == self.size and all(card.suit is not None for card in written)
        ):
            joined = self.source.quote(start, self.at)
            self.warn("joined_cards", f"{joined} is read as one hand; put a comma between hands")
        deck = ALL_RANKS >> self.game.lowest_rank << self.game.lowest_rank
        dealable = [cards for cards in choices if all(card.ranks & deck for card in cards)]
        if not dealable:
            raise self.outside_deck(start)
        distinct = [cards for cards in dealable if not _duplicate(cards)]
        if not distinct:
            raise self.card_error(f"duplicate card {_duplicate(dealable[0])}", start)
        return union([_node(cards, self.size, self.ordered) for cards in distinct])


def _stepped(cards: Cards, moving: Sequence[bool], by: int) -> Cards:
    return tuple(
        card.ranked(card.rank + by) if moves and card.rank is not None else card
        for card, moves in zip(cards, moving, strict=True)
    )


def _apart_from_rank(card: Card) -> Card:
    return card if card.rank is None else card.ranked(0)


def _duplicate(cards: Cards) -> str:
    """Name a card that is asked for twice, if there is one."""
    seen = set()
    for card in cards:
        suit = card.suit_variable if card.suit is None else card.suit
        if card.rank is not None and suit not in ("", OUTSIDE):
            if (card.rank, suit) in seen:
                if card.suit is None:
                    return f"{RANKS[card.rank]} within one suit"
                return card_name(4 * card.rank + card.suit)
            seen.add((card.rank, suit))
    return ""


def _node(cards: Cards, size: int, ordered: bool) -> Node:
    rank_links, suit_links = [], []
    if any(card.rank_variable or card.suit_variable or card.unpaired for card in cards):
        for (i, a), (j, b) in combinations(enumerate(cards), 2):
            if a.rank_variable and b.rank_variable:
                rank_links.append(Link(i, j, a.rank_variable == b.rank_variable))
            if a.unpaired and a.unpaired == b.unpaired:
                rank_links.append(Link(i, j, False))
            variables = {a.suit_variable, b.suit_variable}
            if all(variables) and variables != {OUTSIDE}:
                suit_links.append(Link(i, j, len(variables) == 1))
    slots = [Slot(card.ranks, card.suits) for card in cards]
    if rank_links or suit_links or ordered:
        return Pattern(tuple(slots), tuple(rank_links), tuple(suit_links))
    exact = {
        4 * card.rank + card.suit
        for card in cards
        if card.rank is not None and card.suit is not None and card.suits
    }
    if len(exact) == size:
        return Listed(np.array([sum(1 << card for card in exact)], np.uint64))
    # Drop the slots that match any card, and sort the rest so that equal patterns compare equal.
    slots = sorted(slot for slot in slots if slot != (ALL_RANKS, ALL_SUITS))
    return Pattern(tuple(slots)) if slots else EVERYTHING

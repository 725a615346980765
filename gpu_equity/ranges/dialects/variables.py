"""The patterns that ``filter`` and ``ppt`` share: cards with rank and suit variables.

::

    cards  = card+
    card   = (rank | rank variable | "$" class | "*" | "[" ... "]") [suit] | suit
    suit   = "c" | "d" | "h" | "s" | "x" | "y" | "z" | "w"
"""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Sequence

from gpu_equity.ranges.dialects.parser import RANK, RANK_OF, SUIT_OF
from gpu_equity.ranges.dialects.patterns import RANK_CLASSES, Card, Cards, PatternParser
from gpu_equity.ranges.tree import Node
from gpu_equity_client.errors import RangeError

SUIT_LETTERS = "CDHSXYZW"
_CLASS_LETTERS = "BMZRFNLW"
_RANK = re.compile(RANK)
_STOVE_WEIGHT = re.compile(r"(?<=:) *(?:[01](?![0-9])|\.[0-9])")


class VariableParser(PatternParser):
    """A parser whose patterns have variables."""

    rank_variables = "RONG"

    @abstractmethod
    def bracket(self) -> list[Card]:
        """Read up to and including ``]``: one card, which may be any of those returned."""

    def rank(self) -> int | None:
        """Consume a rank if one comes next."""
        match = self.take(_RANK)
        return RANK_OF[match[0]] if match else None

    def card(self) -> list[Card]:
        """Consume a card if one comes next, and return its alternatives."""
        if (rank := self.rank()) is not None:
            choices = [Card().ranked(rank)]
        elif letter := self.accept(self.rank_variables):
            choices = [Card(rank_variable=letter)]
        elif self.accept("["):
            choices = self.bracket()
        elif self.accept("$"):
            if not (letter := self.accept(_CLASS_LETTERS)):
                raise self.expected(f"a class of ranks ({', '.join(_CLASS_LETTERS)})")
            choices = [Card(RANK_CLASSES[letter])]
        elif self.accept("*") or (self.peek() and self.peek() in SUIT_LETTERS):
            choices = [Card()]
        else:
            return []
        return self.with_suit(choices)

    def with_suit(self, cards: list[Card]) -> list[Card]:
        """Give ``cards`` the suit or suit variable that comes next, if one does."""
        if not (letter := self.accept(SUIT_LETTERS)):
            return cards
        if letter in SUIT_OF:
            return [card.suited(SUIT_OF[letter]) for card in cards]
        return [card._replace(suit_variable=letter) for card in cards]

    def expected_card(self) -> RangeError:
        """The error for a term that does not start as any term does."""
        if _STOVE_WEIGHT.match(self.text, self.at):
            return self.error(
                "a weight cannot follow ':' here, where ':' means 'and'; "
                "write a percentage, as in AA@50"
            )
        return self.expected("a card")

    def node(self, choices: Sequence[Cards], start: int) -> Node:
        return super().node([_avoiding_named(cards) for cards in choices], start)


def _avoiding_named(cards: Cards) -> Cards:
    """Exclude from each variable the ranks and the suits that the pattern names."""
    ranks = sum({1 << card.rank for card in cards if card.rank is not None})
    suits = sum({1 << card.suit for card in cards if card.suit is not None})
    return tuple(
        Card(
            card.ranks & ~ranks if card.rank_variable else card.ranks,
            card.suits & ~suits if card.suit_variable else card.suits,
            *card[2:],
        )
        for card in cards
    )

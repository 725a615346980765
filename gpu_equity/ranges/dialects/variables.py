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

from gpu_equity.ranges.bounds import check_terms
from gpu_equity.ranges.dialects.everyday import EverydayParser
from gpu_equity.ranges.dialects.parser import RANK, RANK_OF, SUIT_OF
from gpu_equity.ranges.dialects.patterns import RANK_CLASSES, Card, Cards, class_meaning
from gpu_equity.ranges.search import find_all
from gpu_equity.ranges.tree import Node
from gpu_equity_client.errors import RangeError

SUIT_LETTERS = "CDHSXYZW"
_CLASS_LETTERS = "BMZRFNLW"
_RANK = re.compile(RANK)
MACROS = {
    "DS": ":XXYY",
    "SS": ":XXYZ",
    "NP": "!RR",
    "OP": ":RRON",
    "TP": ":RROO",
    "NT": "!RRR",
    "0G": "AKQJ-",
    "1G": "(AKQT-,AKJT-,AQJT-)",
    "2G": "(AKQ9-,AKT9-,AJT9-)",
    "S": ":XX",
    "O": ":XY",
}
"""The macros of ``ppt``."""
_WORD_AFTER_DOLLAR = re.compile(r"\$([A-Z]{2,30}+)")
_STOVE_WEIGHT = re.compile(r"(?<=:) *(?:[01](?![0-9])|\.[0-9])")


class VariableParser(EverydayParser):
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
            self.note("a letter such as R is a rank variable, so RR is a pair")
            choices = [Card(rank_variable=letter)]
        elif self.accept("["):
            self.note("a bracket is one card from those in it")
            choices = self.bracket()
        elif self.accept("$"):
            if not (letter := self.accept(_CLASS_LETTERS)):
                raise self.expected(f"a class of ranks ({', '.join(_CLASS_LETTERS)})")
            self.note("$" + class_meaning(letter))
            choices = [Card(RANK_CLASSES[letter])]
        elif self.accept("*"):
            choices = [Card()]
        elif self.peek() and self.peek() in SUIT_LETTERS:
            if self.peek() in SUIT_OF:
                self.note("a suit with no rank before it is any card of that suit")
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
        self.note("x, y, z and w are suit variables, so xx is two cards of one suit")
        return [card._replace(suit_variable=letter) for card in cards]

    def check_macros(self, *, expanded: bool) -> None:
        """Warn of a word after ``$`` that looks like a macro and is read letter by letter."""
        for seen, word in enumerate(find_all(_WORD_AFTER_DOLLAR, self.text)):
            check_terms(seen)
            name, start = word[1], word.start(1)
            lower = self.source.written(start).islower()
            if name in MACROS:
                if lower and not expanded:
                    self.doubts |= 2
            elif lower or (name[1] in "CDHS" and self.source.written(start + 1).isupper()):
                if name[0] in _CLASS_LETTERS and not (expanded and name[:2] in MACROS):
                    first = f"the class ${name[0]} ({class_meaning(name[0])})"
                else:
                    first = f"the macro ${(name[:2] if name[:2] in MACROS else name[0]).lower()}"
                self.warn(
                    "unknown_macro",
                    f"{self.source.quote(*word.span())} is not a macro, and is read as {first} "
                    "followed by suits or cards; a class with a suit is written like $Ms, and the "
                    f"macros are {' '.join(f'${macro.lower()}' for macro in MACROS)}",
                )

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

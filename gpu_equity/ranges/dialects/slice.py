"""The ``slice`` dialect.

::

    range    = or | (or "=" weight)+
    or       = and (("," | "|") and)*
    and      = term (("&" | "!") term)*
    term     = ("(" or ")" | "random" | percent | span) ("{" filters "}")*
    span     = cards ["+" | "-" | "-" cards]
    cards    = ((rank | class | "*" | '"' span '"' | "[" span "]") [suit])+
    filters  = or, with the names of shapes as its terms
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from gpu_equity.ranges.dialects.everyday import EverydayParser
from gpu_equity.ranges.dialects.lists import take_run
from gpu_equity.ranges.dialects.parser import RANK, RANK_OF, SUIT_OF
from gpu_equity.ranges.dialects.patterns import OUTSIDE, RANK_CLASSES, Card, Cards, class_meaning
from gpu_equity.ranges.search import find
from gpu_equity.ranges.tree import (
    EVERYTHING,
    Node,
    Part,
    Shape,
    Tree,
    Weighted,
    complement,
    intersection,
    union,
)

_SHAPES = ("np", "op", "tp", "tr", "qd", "rb", "ss", "ds", "ts", "qs")
_SHAPE = re.compile("|".join(_SHAPES).upper())
_CARD = re.compile(rf"{RANK}|[{''.join(RANK_CLASSES)}*]")
_OWN_MARK = re.compile(r'[{"\[BMFL]')
_DECIMAL_COMMA = re.compile(r",[0-9]++(?= *+(?:[;\n]|\Z)| ++[^-+=,|&!{])")


class SliceParser(EverydayParser):
    """Reads ``slice``."""

    _brackets = 0

    def whole(self) -> Tree:
        has_weights = self.everyday and ("@" in self.text or ":" in self.text)
        if has_weights and find(_OWN_MARK, self.text):  # without one, ppt reads the same
            self.doubts |= 1
            return self.weighted(self.separated(self._weighted, ",;|"))
        node = self._hands()
        if not self.operator("="):
            return node
        self.note("a weight is a part's share of the whole range")
        parts = [Part(node, self._share())]
        while self.separator() or self.peek() not in ("", ")"):
            node = self._hands()
            if not self.operator("="):
                raise self.expected("'=' and a weight, as the parts before have")
            parts.append(Part(node, self._share()))
        self.reads_board = True
        return Weighted(tuple(parts), "share")

    def _weighted(self) -> Part:
        if run := take_run(self, weights=self.weight_marks):
            return Part(run, 1.0, () if run.weights is None else (run,))
        node = self._and(self._term)
        if self.operator("@"):
            self.form("@ gives a weight in percent")
            return Part(node, self.weight(percent=True))
        return Part(node, self.fraction())

    def _share(self) -> float:
        start = self.at
        share = self.weight()
        if self.text[self.at - 1] == "%":
            share *= 100  # shares are relative, so 30% must weigh as much as 30
        if _DECIMAL_COMMA.match(self.text, self.at):
            raise self.error("the weight has a decimal comma; write a point, as in 0.5", start)
        return share

    def _hands(self) -> Node:
        return union(self.separated(lambda: take_run(self) or self._and(self._term), ",;|"))

    def _filters(self) -> Node:
        return union(self.separated(partial(self._and, self._shape), ",;|"))

    def _and(self, term: Callable[[], Node]) -> Node:
        operands = [term()]
        while operator := self.operator("&!"):
            operands.append(term() if operator == "&" else complement(term()))
        return intersection(operands)

    def _shape(self) -> Node:
        if self.accept("("):
            return self.enclosed(self._filters)
        if not (match := self.take(_SHAPE)):
            raise self.expected(f"a filter ({', '.join(_SHAPES)})")
        self.count()
        return Shape(match[0].lower())

    def _term(self) -> Node:
        if node := self.everyday_term():
            operands = [node]
        elif self.accept("("):
            operands = [self.enclosed(self._hands)]
        elif node := EVERYTHING if self.everything() else self.top():
            self.count()
            operands = [node]
        else:
            start = self.at
            operands = [self.node([_set_apart(cards) for cards in self._span(start)], start)]
        while self.accept("{"):
            operands.append(self.enclosed(self._filters, "}"))
        return intersection(operands)

    def _span(self, start: int, inside: str = "") -> list[Cards]:
        """``inside`` holds the quote and the bracket that are open."""
        self._brackets = before = self._brackets if inside else 0
        choices = self._cards(start, inside)
        if not (sign := self.accept("+-")):
            return choices
        if sign == "-" and self._card_follows(inside):
            self._brackets = before  # so that the two ends number their brackets alike
            others = self._cards(self.at, inside)
            if len(choices) == len(others) == 1:
                return self.step_between(choices[0], others[0], start)
        elif len(choices) == 1:
            return self.step_to_end(choices[0], sign == "+", start)
        raise self.error("a span cannot hold another span", start)

    def _card_follows(self, inside: str) -> bool:
        opener = self.peek()
        return bool(_CARD.match(self.text, self.at)) or (
            opener in ('"', "[") and opener not in inside
        )

    def _cards(self, start: int, inside: str) -> list[Cards]:
        choices: list[Cards] = []
        while self._card_follows(inside):
            more = self._element(start, inside)
            self.check_size(len(more[0]) + (len(choices[0]) if choices else 0), start)
            choices = [cards + added for cards in choices or [()] for added in more]
        if not choices:
            raise self.expected("a card")
        return choices

    def _element(self, start: int, inside: str) -> list[Cards]:
        choices: list[Cards]
        if match := self.take(_CARD):
            choices = [(self._card(match),)]
        elif self.accept('"'):
            choices = _merged(self._span(start, inside + '"'))
            self.require('"')
        else:
            self.require("[")
            self.note("cards in brackets share a suit")
            self._brackets += 1
            variable = str(self._brackets)
            choices = [
                tuple(card._replace(suit_variable=variable) for card in cards)
                for cards in self._span(start, inside + "[")
            ]
            self.require("]")
        if suit := self.accept("CDHS"):
            return [tuple(card.suited(SUIT_OF[suit]) for card in cards) for cards in choices]
        return choices

    def _card(self, match: re.Match[str]) -> Card:
        if match[0] in RANK_OF:
            return Card().ranked(RANK_OF[match[0]])
        if match[0] == "*":
            return Card()
        # In lower case, a class letter is more likely a variable of another dialect.
        self.unlikely |= self.source.written(match.start()).islower()
        self.note(class_meaning(match[0]))
        return Card(RANK_CLASSES[match[0]])


def _merged(choices: list[Cards]) -> list[Cards]:
    """Turn a span of one card into one card of several ranks."""
    if len(choices) == 1 or len(choices[0]) > 1:
        return choices
    ranks = sum(cards[0].ranks for cards in choices)
    return [(choices[0][0]._replace(ranks=ranks, rank=None),)]


def _set_apart(cards: Cards) -> Cards:
    """Make the cards outside brackets differ in suit from every bracket."""
    if not any(card.suit_variable for card in cards):
        return cards
    return tuple(card._replace(suit_variable=card.suit_variable or OUTSIDE) for card in cards)

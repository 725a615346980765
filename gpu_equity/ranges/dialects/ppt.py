"""The ``ppt`` dialect: the generic syntax of ProPokerTools.

::

    or        = weighted ("," weighted)*
    weighted  = and ["@" percentage]
    and       = term ((":" | "!") term)*
    term      = "(" or ")" | "random" | percent ["6h"] | cards ["+" | "-" | "-" cards]
    cards     = (card | "{" card+ "}")+
    bracket   = "[" choice ("," choice)* "]"
    choice    = suit | (rank | "*") [suit] ["+" | "-" | "-" rank [suit]]

Cards are described in ``variables``. Macros are replaced as text before anything is read.

Weights may stand inside parentheses, so every phrase is read as a list of weighted parts, and
the operators are distributed over them.
"""

from __future__ import annotations

import math
import re
from itertools import chain, product

import numpy as np

from gpu_equity.ranges.bounds import check_terms
from gpu_equity.ranges.dialects.lists import take_run
from gpu_equity.ranges.dialects.parser import SUIT_OF
from gpu_equity.ranges.dialects.patterns import Card, Cards, rank_span
from gpu_equity.ranges.dialects.variables import MACROS, VariableParser
from gpu_equity.ranges.tree import (
    ALL_RANKS,
    ALL_SUITS,
    EVERYTHING,
    Listed,
    Node,
    Part,
    Top,
    Tree,
    Weighted,
    complement,
    intersection,
    listed,
    union,
)
from gpu_equity_client.blocks import checkpoint, joined, selected

_MACRO = re.compile(rf"\$({'|'.join(MACROS)})")
_SIX_HANDED = re.compile("6H")


def _macro_text(match: re.Match[str]) -> str:
    """A macro that starts with an operator gets ``*`` as its left side if it has none."""
    text = MACROS[match[1]]
    before = match.string[max(0, match.start() - 80) : match.start()].rstrip(" ")[-1:]
    return f"(*{text})" if text[0] in ":!" and before in "(,;:!\n" else text


class PptParser(VariableParser):
    """Reads ``ppt``."""

    def parse(self) -> Tree:
        if not self.strict:
            self.rank_variables = "BEFGILMNOPRUV"
        if "$" in self.text:
            self.check_macros(expanded=True)
            edited = self.source.edited(_MACRO, _macro_text)
            if edited is not self.source:
                self.note("$ starts a macro")
                self.rewrite(edited)
        return super().parse()

    def whole(self) -> Tree:
        if self.has_fractions:
            return self.weighted(list(chain.from_iterable(self.separated(self._weighted))))
        parts = self._or()
        if len(parts) == 1 and parts[0].weight and not parts[0].factors:
            return parts[0].node
        return Weighted(tuple(parts), "largest")

    def _or(self) -> list[Part]:
        return _merged([part for parts in self.separated(self._weighted) for part in parts])

    def _weighted(self) -> list[Part]:
        if run := take_run(self, classes=True, weights=self.weight_marks):
            return [Part(run, 1.0, () if run.weights is None else (run,))]
        parts = self._and()
        weight = self.weight(percent=True) if self.operator("@") else self.fraction()
        if weight != 1:
            parts = [self._checked(part._replace(weight=part.weight * weight)) for part in parts]
        return parts

    def _and(self) -> list[Part]:
        operands = [self._term()]
        while not self.fraction_follows() and (operator := self.operator(":!")):
            parts = self._term()
            operands.append(parts if operator == ":" else [Part(complement(_held(parts)))])
        if len(operands) == 1:
            return operands[0]
        self.count((math.prod(map(len, operands)) - 1) * len(operands))
        return [self._checked(_overlap(choice)) for choice in product(*operands)]

    def _checked(self, part: Part) -> Part:
        checkpoint()
        peaks = (
            float(hand_list.weights.max())
            for hand_list in part.factors
            if hand_list.weights is not None
        )
        if not math.isfinite(part.weight * math.prod(peaks)):
            raise self.error("the weight is too large")
        return part

    def _term(self) -> list[Part]:
        if node := self.everyday_term():
            return [Part(node)]
        if self.accept("("):
            return self.enclosed(self._or)
        if node := EVERYTHING if self.everything() else self.top():
            self.count()
            return [Part(node)]
        start = self.at
        choices = self._cards()
        if not choices:
            raise self.expected_card()
        if sign := self.accept("+-"):
            others = self._cards() if sign == "-" else []
            if not others:
                spans = [self.step_to_end(cards, sign == "+", start) for cards in choices]
            elif len(others) == len(choices):
                ends = zip(choices, others, strict=True)
                spans = [self.step_between(*pair, start, keep_equal=True) for pair in ends]
            else:
                raise self.error("the ends of a span must differ in their ranks only", start)
            choices = [cards for span in spans for cards in span]
        return [Part(self.node(choices, start))]

    def top(self) -> Node | None:
        if self.follows:  # the dialects' percentages differ only at the margin
            return super().top()
        start = self.at
        if (span := self.percentages()) is None:
            return None
        six_handed = self.take(_SIX_HANDED) is not None
        low, high = max(0, span[0] - 1), span[1]  # 16%-50% starts where 15% ends
        if (low, high) == (0, 100):
            return EVERYTHING
        return Top(
            low, high, "evolved6" if six_handed else "evolved", six_handed, self.source.uncut(start)
        )

    def _cards(self) -> list[Cards]:
        start = self.at
        choices: list[Cards] = [()]
        group = 0
        while True:
            if not group and self.accept("{"):
                group = len(choices[0]) + 1
            if not (options := self.card()):
                break
            self.check_size(len(choices[0]) + 1, start)
            check_terms(self.terms + len(choices) * len(options))
            if group:
                self.note("cards in braces do not pair each other")
                options = [card._replace(unpaired=group) for card in options]
            choices = [(*cards, card) for cards in choices for card in options]
            if group and self.accept("}"):
                group = 0
        if group:
            raise self.expected("a card or '}'")
        return choices if choices[0] else []

    def bracket(self) -> list[Card]:
        ranks_by_suit = [0] * 4
        while True:
            ranks, suits = self._choice()
            before = list(ranks_by_suit)
            for suit in range(4):
                ranks_by_suit[suit] |= ranks if suits >> suit & 1 else 0
            if ranks_by_suit == before:
                self.count()  # or repeats would escape the limit on terms
            if self.accept("]"):
                break
            self.accept(",")
        cards = [
            Card(ranks, sum(1 << suit for suit in range(4) if ranks_by_suit[suit] == ranks))
            for ranks in dict.fromkeys(ranks_by_suit)
            if ranks
        ]
        if len(cards) == 1 and cards[0].ranks.bit_count() == 1:
            return [cards[0].ranked(cards[0].ranks.bit_length() - 1)]
        return cards

    def _choice(self) -> tuple[int, int]:
        """Read one choice of a bracket, as its ranks and its suits."""
        rank = self.rank()
        wild = rank is None and self.accept("*")
        suit = self.accept("CDHS")
        suits = 1 << SUIT_OF[suit] if suit else ALL_SUITS
        if rank is None:
            if not (wild or suit):
                raise self.expected("a rank, a suit or ']'")
            return ALL_RANKS, suits
        if not (sign := self.accept("+-")):
            return 1 << rank, suits
        if sign == "+" or (other := self.rank()) is None:
            return rank_span(rank, 12 if sign == "+" else 0), suits
        if self.accept("CDHS") != suit:
            raise self.error("the ends of a span must have the same suit", self.at - 1)
        return rank_span(rank, other), suits


def _overlap(parts: tuple[Part, ...]) -> Part:
    """The hands in all of ``parts``, with their weights multiplied."""
    return Part(
        intersection([part.node for part in parts]),
        math.prod(part.weight for part in parts),
        tuple(hand_list for part in parts for hand_list in part.factors),
    )


def _held(parts: list[Part]) -> Node:
    """The hands to which ``parts`` give any weight."""
    nodes = []
    for part in parts:
        factors = [
            Listed(selected(hand_list.masks, hand_list.weights > 0), None, hand_list.classes)
            for hand_list in part.factors
            if hand_list.weights is not None
        ]
        if part.weight:
            nodes.append(intersection([part.node, *factors]))
    return union(nodes)


def _merged(parts: list[Part]) -> list[Part]:
    """The same range in fewer parts: one for each weight, and one for each kind of list."""
    if len(parts) == 1:
        return parts
    if all(part.weight == parts[0].weight and not part.factors for part in parts):
        return [Part(union([part.node for part in parts]), parts[0].weight)]
    by_weight: dict[float, list[Node]] = {}
    lists: dict[bool, list[Listed]] = {}
    merged = []
    for part in parts:
        checkpoint()
        node, weight, factors = part
        if isinstance(node, Listed) and factors in ((), (node,)):
            own = node.weights if factors and node.weights is not None else np.ones(len(node.masks))
            lists.setdefault(node.classes, []).append(Listed(node.masks, weight * own))
        elif factors:
            merged.append(part)
        else:
            by_weight.setdefault(weight, []).append(node)
    for classes, of_kind in lists.items():
        masks = joined([hand_list.masks for hand_list in of_kind])
        weights = joined([t.weights for t in of_kind if t.weights is not None])
        hand_list = listed(masks, weights, classes=classes)
        merged.append(Part(hand_list, 1.0, (hand_list,)))
    return merged + [Part(union(nodes), weight) for weight, nodes in by_weight.items()]

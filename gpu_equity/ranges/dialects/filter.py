"""The ``filter`` dialect: the hand filters of PLO Genius.

::

    or       = and ("," and)*
    and      = not ((":" | before "!") not)*
    not      = "!"* term
    term     = "(" or ")" | "random" | percent | holding | value | rank rank ("<" | ">") | pattern
    holding  = "@" name [tier] ["+"]
    value    = ("range" | "count" | "ev" | "evdiff" | "evdiff%" | "eq") [action] ("<" | ">") number
    pattern  = (card ["^" digit])+ ["+" | "-"]
    bracket  = "[" (rank | rank "-" rank)+ "]"

Cards are described in ``variables``.
"""

from __future__ import annotations

import math
import re

from gpu_equity.ranges.board.draws import DRAWS, TIERED_DRAWS
from gpu_equity.ranges.board.lows import LOWS
from gpu_equity.ranges.board.made import MADE_HANDS, ONE_PAIR
from gpu_equity.ranges.dialects.lists import take_run
from gpu_equity.ranges.dialects.parser import NUMBER, RANK, RANK_OF, hundredth
from gpu_equity.ranges.dialects.patterns import Card, Cards, rank_span
from gpu_equity.ranges.dialects.variables import VariableParser
from gpu_equity.ranges.search import find
from gpu_equity.ranges.tree import (
    ALL_SUITS,
    EVERYTHING,
    Holding,
    Node,
    Strength,
    Tree,
    Value,
    complement,
    intersection,
    union,
)

_FOREIGN = re.compile(r"(?:[^A-Z0-9$*\[\]+^!:,;()<>@%.= \n-]|(?<!>)=){1,4096}+")
_HOLDINGS = (*MADE_HANDS, ONE_PAIR, *DRAWS, *LOWS)
_HOLDING = re.compile(r"@ *([A-Z]*+)([0-9]{0,9}) *(\+?)")
_STRENGTH = re.compile(f"({RANK}) *+({RANK}) *+([<>])")
_VALUE = re.compile(r"(RANGE|COUNT|EVDIFF|EV|EQ)(%?) *+([0-9]{1,9}|[FCB])?(%?) *+(>=?|<)")
_BOUND = re.compile(rf"([-+]?{NUMBER})(%?)")
_FRACTIONS = ("range", "count", "eq")


class FilterParser(VariableParser):
    """Reads ``filter``."""

    def parse(self) -> Tree:
        if not self.strict and (foreign := find(_FOREIGN, self.text)):
            self.warn(
                "removed_characters",
                "characters outside the filter language were removed, the first being "
                f"{self.source.quote(*foreign.span())} at {self.source.origin(foreign.start())}",
            )
            self.rewrite(self.source.edited(_FOREIGN, lambda _: ""))
        self.check_macros(expanded=False)
        return super().parse()

    def whole(self) -> Node:
        return union(self.separated(lambda: take_run(self, classes=True) or self._and()))

    def _and(self) -> Node:
        operands = [self._not()]
        while self.operator(":") or self.peek() == "!":
            operands.append(self._not())
        return intersection(operands)

    def _not(self) -> Node:
        negated = False
        while self.accept("!"):
            self.count()
            negated = not negated
        if not (node := self.everyday_term()):
            node = self.enclosed(self.whole) if self.accept("(") else self._term()
        return complement(node) if negated else node

    def _term(self) -> Node:
        if node := EVERYTHING if self.everything() else self.top() or self._board_or_value_term():
            self.count()
            return node
        start = self.at
        cards: Cards = ()
        while choices := self.card():
            cards += self._repeated(choices[0])
            self.check_size(len(cards), start)
        if not cards:
            raise self.expected_card()
        sign = self.accept("+-")
        return self.node(self.step_to_end(cards, sign == "+", start) if sign else [cards], start)

    def _repeated(self, card: Card) -> Cards:
        if not self.accept("^"):
            return (card,)
        if not (times := self.accept("123456789")):
            raise self.expected("the number of cards")
        if card.suits == ALL_SUITS and not card.suit_variable:
            [card] = self.with_suit([card])
        return (card,) * int(times)

    def bracket(self) -> list[Card]:
        ranks = 0
        while (rank := self.rank()) is not None:
            other = self.rank() if self.accept("-") else rank
            if other is None:
                raise self.expected("the rank that ends the span")
            if ranks & rank_span(rank, other):
                self.count()  # or repeats would escape the limit on terms
            ranks |= rank_span(rank, other)
        if not ranks:
            raise self.expected("a rank")
        self.require("]")
        return [Card().ranked(ranks.bit_length() - 1) if ranks.bit_count() == 1 else Card(ranks)]

    def _board_or_value_term(self) -> Node | None:
        """Read a term that looks at the board or at a strategy."""
        node: Node
        if match := self.take(_HOLDING):
            node = self._holding(match)
        elif match := self.take(_VALUE):
            node = self._value(match)
        elif match := self.take(_STRENGTH):
            node = Strength(
                (RANK_OF[match[1]], RANK_OF[match[2]]),
                match[3] == "<",
                self.source.uncut(match.start()),
            )
            if min(node.ranks) < self.game.lowest_rank:
                raise self.outside_deck(match.start())
        else:
            return None
        self.reads_board |= not isinstance(node, Value) or node.quantity == "eq"
        return node

    def _holding(self, match: re.Match[str]) -> Holding:
        name, tier, start = match[1], int(match[2]) if match[2] else None, match.start()
        if name not in _HOLDINGS:
            known = " ".join(f"@{known}" for known in _HOLDINGS)
            found = self.source.quote(start, match.end(1))
            raise self.error(f"{found} is not a made hand or a draw; they are {known}", start)
        if name in DRAWS and name not in TIERED_DRAWS and tier is not None:
            raise self.error(f"@{name} has no tiers", match.start(2))
        if name in DRAWS and match[3] and tier is None:
            raise self.error("+ follows a made hand, or a tier of a flush draw", match.start(3))
        if tier == 0 or (name == ONE_PAIR and (tier or 1) > 13):
            last = " to 13 for twos" if name == ONE_PAIR else ""
            raise self.error(f"tiers count from 1 for the best{last}", match.start(2))
        return Holding(name, tier, bool(match[3]), self.source.uncut(start))

    def _value(self, match: re.Match[str]) -> Value:
        quantity, start = (match[1] + (match[2] or match[4])).lower(), match.start()
        if quantity.endswith("%") and quantity != "evdiff%":
            raise self.error("only evdiff can be taken as a percentage of the pot", start)
        if match[3] and quantity in ("range", "eq"):
            raise self.error(f"{quantity} belongs to a hand, not to an action", match.start(3))
        if not (number := self.take(_BOUND)):
            raise self.expected("a number")
        if number[2] and quantity in ("ev", "evdiff"):
            raise self.error("for a percentage of the pot write evdiff%", number.start(2))
        bound = hundredth(number[1]) if number[2] and quantity in _FRACTIONS else float(number[1])
        if not math.isfinite(bound):
            raise self.error("the number is too large", number.start())
        if quantity == "eq" and not 0 <= bound <= 1:
            raise self.error("equity runs from 0 to 1; write eq>0.6 or eq>60%", number.start())
        action = int(match[3]) if match[3] and match[3].isdigit() else match[3]
        return Value(quantity, action, match[5] != "<", bound, self.source.uncut(start))

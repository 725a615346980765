"""The ``stove`` dialect: PokerStove, Equilab, PioSolver, GTO+, Flopzilla, GTO Wizard and eval7.

::

    range  = items | 1,326 numbers
    items  = item (("," | space) item)*
    item   = "[" weight "]" items "[/" weight "]"
           | weight ["%"] "(" items ")"
           | hands [(":" | "@") weight]
    hands  = "random" | percent | rank "x" ["s" | "o"] | hand ["+" | "-" hand]
    hand   = rank rank ["s" | "o"] | rank suit rank suit

Under ``auto`` it also reads these everyday forms::

    range  = percent items                    the percentage being a label
    item   = percentage ":" item | "(" items ")" | "{" items "}"
    hands  = "xx" | (rank | "x") suit "x" suit | rank "x" ["s" | "o"] "+" | hand "-"
"""

from __future__ import annotations

import re
from functools import cache
from math import comb
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import subsets
from gpu_equity.ranges.dialects.everyday import ANY_CARD, KICKER_PLUS
from gpu_equity.ranges.dialects.parser import (
    DECIMAL,
    DECIMAL_COMMA,
    NUMBER,
    RANK,
    RANK_OF,
    SUIT_OF,
    Parser,
    Rival,
    hundredth,
)
from gpu_equity.ranges.search import find
from gpu_equity.ranges.tree import EVERYTHING, Listed, Node, Part, Top, Tree, Weighted
from gpu_equity_client.cards import RANKS, card_name

_COMBOS = 1326
_HAND = re.compile(f"({RANK})(?:([CDHS])({RANK})([CDHS])|({RANK}|X)([SO]?))")
_PLAIN_ITEM = re.compile("[TJQKA][2-9TJQKACDHS]|[2-9][2-9CDHS][2-9TJQKASO+,]?[CDHS,]")
"""The start of an item that can be nothing but hands."""
_GROUP = re.compile(rf"-?{NUMBER}%?\(")
_CLOSING_TAG = re.compile(r"[ \n,;]*+\[ */")
_NUMBERS = re.compile(rf"(?:(?:-?{NUMBER}|NAN|-?INF)(?:[ \n,;]++|\Z)){{1,5000}}+\Z")
_FIELD = re.compile(r"[^ \n,;]+")
_PAIR_OF_RANKS = re.compile(RANK * 2)
_OWN_ITEM = re.compile(f"(?<![A-Z0-9]){RANK}(?:{RANK}|X)[SO](?![A-Z0-9])")
_ANY_OF_SUIT = re.compile(f"XX|({RANK}|X)([CDHS])X([CDHS])")
_LONE_DASH = re.compile(rf"[ \n]*+{RANK}{RANK} *+-[ \n,;]*+")
_LABEL = re.compile(r"[ \n]*+([0-9]++(?:\.([0-9]++))?) *+%")
_RUNNING = re.compile(rf"({DECIMAL}) *+: *+(?={RANK}(?:{RANK}|[XCDHS])(?![0-9.]))")
# A running percentage that cannot be a hand and its weight, as 77:55 can.
_CLEARLY_RUNNING = re.compile(
    rf"(?<![A-Z0-9.:@])(?:(?![2-9]{{2}} *+:){DECIMAL} *+: *+{RANK}"
    rf"|[2-9]{{2}} *+: *+(?:[TJQKA]|[2-9]{{1,2}}[TJQKAXCDHSO+-]))"
)


def is_unmistakable(text: str) -> bool:
    """Whether a two-card text is meant as ``stove``, even if another dialect could read it."""
    return bool(find(_OWN_ITEM, text) or find(DECIMAL_COMMA, text))


class _Hand(NamedTuple):
    high: int
    low: int
    suits: str
    """Empty for any, ``S``, ``O``, or the high card's suit and the low card's."""


class StoveParser(Parser):
    """Reads ``stove``."""

    def whole(self) -> Tree:
        if (numbers := self._numbers()) is not None:
            return numbers
        self._parts: list[Part] = []
        self._named: dict[int, float] = {}
        self._running = 1.0
        self._has_running = self.everyday and ":" in self.text and find(_CLEARLY_RUNNING, self.text)
        self._connectors: list[_Hand] = []
        self._large: tuple[int, int, float] | None = None
        self._unmarked = False
        self._items(1.0)
        self._warn_of_connectors()
        if self._large and self._unmarked:
            self.warn_of_large_weight(*self._large)
        self._flush()
        if self.everyday:
            self._drop_label()
        if len(self._parts) > 1 and any(isinstance(part.node, Top) for part in self._parts):
            self.note("a percentage adds the best hands to the list")
        if len(self._parts) == 1 and self._parts[0].weight:
            return self._parts[0].node
        return Weighted(tuple(self._parts), "last")

    def _drop_label(self) -> None:
        """Drop a leading percentage that only states the size of the rest, as HRC writes."""
        if len(self._parts) != 2 or not (label := _LABEL.match(self.text)):
            return
        (top, weight, _), (rest, _, _) = self._parts
        if rest is EVERYTHING:
            self._parts = self._parts[1:] if self._parts[1].weight == weight else self._parts
            return
        if not (isinstance(top, Top) and top.low == 0 and weight == 1 and isinstance(rest, Listed)):
            return
        combos = len(rest.masks) if rest.weights is None else float(rest.weights.sum())
        size = 100 * combos / comb(len(self.game.deck), 2)
        error = abs(size - float(label[1]))
        if error <= 0.5 * 10 ** -len(label[2] or "") + 1e-9:
            self.form(f"{label[1][:10]}% is only a label for the size of the rest")
            del self._parts[0]
            return
        if label[2] and error <= max(1, size / 10):
            reading = f"a label and a list, although the list holds {size:.1f}%"
            self.rivals.append(Rival(rest, reading, "delete the percentage"))

    def _warn_of_connectors(self) -> None:
        """Warn of ``T9s+``, unless the list has the connectors above it anyway."""
        for hand in self._connectors:
            above = (_Hand(high, high - 1, hand.suits) for high in range(hand.high + 1, 13))
            if not all(mask in self._named for each in above for mask in _combos(each)):
                name, last = _spelled(hand), _spelled(_Hand(12, 11, hand.suits))
                self.warn(
                    "connector_plus",
                    f"{name}+ is {name} alone, as + raises only the kicker; "
                    f"for the connectors above it write {name}-{last}",
                )
                return

    def _numbers(self) -> Listed | None:
        """Read a text that is nothing but weights. A short list such as ``22,33`` is hands."""
        if not _NUMBERS.match(self.text, self.at):
            return None
        fields = list(_FIELD.finditer(self.text, self.at))
        if len(fields) != _COMBOS:
            if len(fields) < 10 or _PAIR_OF_RANKS.fullmatch(fields[0][0]):
                return None
            self.at = len(self.text)
            cause = f"a list of weights needs {_COMBOS:,} numbers, and this has {len(fields):,}"
            if re.search("[0-9],[0-9]+[ \n;]", self.text):
                cause += "; if it has decimal commas, write points"
            raise self.error(cause, 0)
        masks = subsets(range(52), 2)
        weights = np.array([float(field[0]) for field in fields])
        in_deck = masks & np.uint64(self.game.deck_mask) == masks
        for index in np.flatnonzero(~np.isfinite(weights) | (weights < 0) | ~in_deck).tolist():
            self.at = fields[index].start()
            if self.weight():
                raise self.outside_deck(fields[index].start())
        self.at = len(self.text)
        return Listed(masks[in_deck], weights[in_deck])

    def _items(self, scale: float) -> None:
        while True:
            tagged = self._item(scale)
            if _CLOSING_TAG.match(self.text, self.at):
                return
            if self.text.startswith(",", self.at) and _HAND.match(self.text, self.at + 1):
                self.at += 1  # the usual separator, found quickly
                continue
            spaced = self.peek() == "[" or self.text[self.at - 1] == " " or tagged
            if not self.separator() and (not spaced or self.peek() in ("", ")", "}")):
                return

    def _item(self, scale: float) -> bool:
        """Read one item, and say whether it ended in a tag, which needs no comma after it."""
        self.count()
        if self._has_running and (running := self.take(_RUNNING)):
            if float(running[1]) > 100:
                raise self.error("a running percentage cannot exceed 100", running.start())
            self.form("a percentage before a colon holds until the next one")
            self._running = hundredth(running[1])
        if _PLAIN_ITEM.match(self.text, self.at):
            self._name(scale)
            return False
        opener = self.accept("[({" if self.everyday else "[")
        if opener == "[":
            self._tagged(scale)
            return True
        if opener:
            self.form(f"the {'parentheses' if opener == '(' else 'braces'} only group the list")
            self.enclosed(lambda: self._items(scale), ")" if opener == "(" else "}")
            return False
        if _GROUP.match(self.text, self.at):
            weight = self._scaled(scale, self.weight())
            self.require("(")
            self.enclosed(lambda: self._items(weight))
        elif node := EVERYTHING if self.everything() else self.top():
            self._add(node, self._suffix(scale))
        else:
            self._name(scale)
        return False

    def _name(self, scale: float) -> None:
        masks = self._masks()
        self._named.update(dict.fromkeys(masks, self._suffix(scale)))

    def _tagged(self, scale: float) -> None:
        weight = self.weight(percent=True)
        self.require("]")
        self.descend()
        self.skip_lines()
        self._items(self._scaled(scale, weight))
        if not self.take(_CLOSING_TAG):
            raise self.expected(f"the closing tag [/{100 * weight:g}]")
        start = self.at
        if self.weight(percent=True) != weight:
            raise self.error(f"this tag does not close the open one, [{100 * weight:g}]", start)
        self.require("]")
        self.ascend()

    def _suffix(self, scale: float) -> float:
        scale *= self._running
        if not (mark := self.peek()) or mark not in ":@":
            self._unmarked = True
            return scale
        self.refuse_decimal_comma()
        start = self.at
        self.at += 1
        weight = self.weight(percent=mark == "@")
        if mark == ":" and weight >= 2:
            self._large = self._large or (start, self.at, weight)
        else:
            self._unmarked |= mark == "@" or weight % 1 != 0
        return self._scaled(scale, weight)

    def _scaled(self, scale: float, weight: float) -> float:
        if scale * weight == np.inf:
            raise self.error("the weight is too large")
        return scale * weight

    def _add(self, node: Node, weight: float) -> None:
        self._flush()
        self._parts.append(Part(node, weight))

    def _flush(self) -> None:
        """Close the current run of named hands."""
        if self._named:
            masks = sorted(self._named)
            plain = set(self._named.values()) == {1.0}
            weights = None if plain else np.array([self._named[mask] for mask in masks])
            hand_list = Listed(np.array(masks, np.uint64), weights)
            self._parts.append(Part(hand_list, 1.0, () if plain else (hand_list,)))
            self._named = {}

    def _masks(self) -> list[int]:
        start = self.at
        hands = [hand for hand in self._span(start) if hand.low >= self.game.lowest_rank]
        if not hands:
            raise self.outside_deck(start)
        return [mask for hand in hands for mask in _combos(hand)]

    def _span(self, start: int) -> list[_Hand]:
        match = _HAND.match(self.text, self.at)
        if match and match[5] == "X":
            self.at = match.end()
            rank, suits = RANK_OF[match[1]], match[6]
            if self.everyday and self.accept("+"):
                self.form("Kx+ is the unpaired hands whose top card is that or higher")
                return [_Hand(high, low, suits) for high in range(rank, 13) for low in range(high)]
            others = (other for other in range(13) if other != rank)
            return [_Hand(max(rank, other), min(rank, other), suits) for other in others]
        if not match and self.everyday and (match := self.take(_ANY_OF_SUIT)):
            return self._any_of_suit(match)
        first = self._hand()
        high, low, suits = first
        sign = self.accept("+-")
        if sign == "-":
            return self._dashed(first, start)
        if not sign:
            return [first]
        if high == low:
            return [_Hand(rank, rank, suits) for rank in range(low, 13)]
        if low + 1 == high < 12:
            self._connectors.append(first)
        self.note(KICKER_PLUS)
        return [_Hand(high, kicker, suits) for kicker in range(low, high)]

    def _any_of_suit(self, match: re.Match[str]) -> list[_Hand]:
        self.form(ANY_CARD)
        if not match[1]:
            return [_Hand(high, low, "") for high in range(13) for low in range(high + 1)]
        ranks = range(13) if match[1] == "X" else [RANK_OF[match[1]]]
        pairs = (sorted([(a, match[2]), (b, match[3])]) for a in ranks for b in range(13))
        return [_Hand(high[0], low[0], high[1] + low[1]) for low, high in pairs if low != high]

    def _dashed(self, first: _Hand, start: int) -> list[_Hand]:
        """Read what follows a dash."""
        if not self.everyday:
            return self._between(first, self._hand(), start)
        after = self.at
        if self.peek() and self.peek() not in ",;\n:@)}[":
            last = self._hand()
            spaced = self.text[after] == " " != self.text[after - 2]  # as in "44- AKs"
            if spaced and not _spans(first, last):
                self.at = after
            else:
                if {first.suits, last.suits} in ({"", "S"}, {"", "O"}) and first.high != first.low:
                    self.form("the suffix of a span is for both of its ends")
                    suits = first.suits or last.suits
                    first, last = first._replace(suits=suits), last._replace(suits=suits)
                return self._between(first, last, start)
        self.form("a trailing dash adds the lower pairs or kickers")
        high, low, suits = first
        if _LONE_DASH.fullmatch(self.text):
            self.defers = True
            self.remedy = f"write {_spelled(first)}-{RANKS[high]}2"
        return [_Hand(rank if high == low else high, rank, suits) for rank in range(low + 1)]

    def _between(self, one: _Hand, other: _Hand, start: int) -> list[_Hand]:
        if hands := _spans(one, other):
            return hands
        raise self.error(
            f"{self.source.quote(start, self.at)} is not a span: a dash joins pairs (22-99), "
            "kickers (A5s-A2s) or equal gaps (T9s-65s), with the same suffix",
            start,
        )

    def _hand(self) -> _Hand:
        match = self.take(_HAND)
        if not match or match[5] == "X":
            self.at = match.start() if match else self.at
            raise self.expected("a hand such as AA, AKs or AsKs")
        one, other = RANK_OF[match[1]], RANK_OF[match[3] or match[5]]
        if not match[2]:
            if match[6] and not self.source.written(self.at - 1).isascii():
                raise self.error(
                    "a suit symbol is one card's suit; write s for suited", self.at - 1
                )
            if one == other and match[6] == "S":
                raise self.error("a pair cannot be suited", match.start())
            return _Hand(max(one, other), min(one, other), "" if one == other else match[6])
        (low, low_suit), (high, high_suit) = sorted([(one, match[2]), (other, match[4])])
        if (low, low_suit) == (high, high_suit):
            card = card_name(4 * low + SUIT_OF[low_suit])
            raise self.card_error(f"duplicate card {card}", match.start(3))
        return _Hand(high, low, high_suit + low_suit)


def _spans(one: _Hand, other: _Hand) -> list[_Hand]:
    """The hands from one to the other, or none if no span joins them."""
    (high, low, suits), last = sorted((one, other))
    if suits == last.suits:
        if high - low == last.high - last.low:
            return [_Hand(high + by, low + by, suits) for by in range(last.high - high + 1)]
        if high == last.high != last.low:
            return [_Hand(high, kicker, suits) for kicker in range(low, last.low + 1)]
    return []


@cache
def _combos(hand: _Hand) -> tuple[int, ...]:
    high, low, suits = hand
    if len(suits) == 2:
        pairs = [(SUIT_OF[suits[0]], SUIT_OF[suits[1]])]
    else:
        pairs = [(a, b) for a in range(4) for b in range(a if high == low else 4)]
        pairs = [(a, b) for a, b in pairs if not suits or (a == b) == (suits == "S")]
    return tuple(1 << 4 * high + a | 1 << 4 * low + b for a, b in pairs)


def _spelled(hand: _Hand) -> str:
    high, low, suits = RANKS[hand.high], RANKS[hand.low], hand.suits.lower()
    return high + suits[0] + low + suits[1] if len(suits) == 2 else high + low + suits

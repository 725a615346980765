"""The forms that people type among the patterns of any dialect. Only ``auto`` reads them.

::

    term    = hand ["+" | "-"] [suits] ["+" | "-" | "-" hand [suits]]     in Omaha
            | rank rank "+"                                               with two cards
    hand    = (card | "(" card card+ ")")+
    card    = rank | "*" | "x"
    suits   = "ds" | "ss" | "r"
    weight  = ":" number

Each item is recognised by itself, so its neighbours do not change its meaning. A term with no
everyday form in it is left to the dialect.
"""

from __future__ import annotations

import re
from itertools import groupby

import numpy as np

from gpu_equity.cache import lazy
from gpu_equity.ranges.dialects.parser import NUMBER, RANK, RANK_OF
from gpu_equity.ranges.dialects.patterns import OUTSIDE, Card, Cards, PatternParser
from gpu_equity.ranges.search import find
from gpu_equity.ranges.tree import Listed, Node, Part, Shape, Tree, Weighted, intersection, listed
from gpu_equity_client.blocks import joined

ANY_CARD = "x is any card"
KICKER_PLUS = "+ raises only the kicker"

_END = r'(?! *+[A-Z0-9*$\[("^<>%.+-])'
_CARD = f"(?:{RANK}|[*X])"
_HAND = rf"(?:{_CARD}|\({_CARD}{{2,6}}+\)){{1,6}}+"
_SUITS = "(?: ?(DS|SS|RAINBOW|RB?))?"
_OMAHA_TERM = re.compile(rf"({_HAND})([-+]?){_SUITS}(?:-({_HAND}){_SUITS}|([-+]))?{_END}")
_TOKEN = re.compile(f"{RANK}|.")
_X_LAST = re.compile(rf"(?:{RANK}|\*)*+X[*X]*+")
_GROUP_IN_HAND = re.compile(r"\((?<=[0-9TJQKA*X)]\()|\)[0-9TJQKA*X]")
_OPERATOR = re.compile(r"[!&]|:(?! *+[0-9.])")
_STOVE_SUFFIX = re.compile(rf"({RANK})({RANK})([SO])\+?{_END}")
_SHAPES = {"DS": "double-suited", "SS": "single-suited", "RB": "rainbow"}

# Words, and the spellings of a missing value, that some dialect can read as a pattern.
_WORD = re.compile("(?<![A-Z0-9])(?:ACES?|ALL|FALSE|HANDS?|NAN?|NONE)(?![A-Z0-9])")
_TWO_RANKS_PLUS = re.compile(rf"({RANK})({RANK})\+{_END}")
_ACE_PLUS = re.compile(r"(?<![A-Z0-9])A(?:10|[2-9TJQK])\+")
_OTHER_DIALECT = re.compile(r'["{\[$^*]')
_LONE_RANK = re.compile(rf"(?<![^ ,;\n]){RANK}(?= *+(?:[,;\n]|\Z))")
_LIST_OF_HANDS = re.compile(rf"(?<![^ ,;\n]){RANK}{{2}}(?![A-Z0-9])")

_FRACTION = re.compile(rf": *+{NUMBER}(?! *+[-%A-Z0-9*])")
# A weight that cannot be ranks, as the 25 of AA:25 can, or that follows a whole hand.
_CLEAR_FRACTION = re.compile(
    rf":(?:(?<=[0-9TJQKA][CDHS][0-9TJQKA][CDHS][0-9TJQKA][CDHS]:)|(?! *+(?:10|[2-9])++(?![0-9.])))"
    rf" *+{NUMBER}(?! *+[-%A-Z0-9*])"
)


class EverydayParser(PatternParser):
    """A parser of patterns that also reads the everyday forms, if ``everyday`` is set."""

    _large: tuple[int, int, float] | None = None

    def everyday_term(self) -> Node | None:
        """Read a term if one with an everyday form comes next."""
        if not self.everyday or self.size != self.game.hole:
            return None
        if self.peek() in "ACFHN" and (word := _WORD.match(self.text, self.at)):
            self._warn_of_word(word)
        return self._omaha_term() if self.game.omaha else self._two_card_term()

    def _warn_of_word(self, word: re.Match[str]) -> None:
        if self.source.written(word.start() + 1).islower():  # in capitals it is a pattern
            self.warn(
                "word_as_range",
                f"{self.source.quote(*word.span())} looks like a word, and is read letter by "
                "letter as ranks, classes and suits; if that is meant, write it in capitals",
            )

    # Two cards

    def _two_card_term(self) -> Node | None:
        start = self.at
        if (lone := _LONE_RANK.match(self.text, start)) and self._lists_hands:
            self.warn(
                "lone_rank",
                f"{self.source.quote(*lone.span())} is read as every hand with that rank, such as "
                f"{lone[0]}c{'7' if lone[0] == '6' else '6'}d; if a card is missing, add it, and "
                f"otherwise write {lone[0]}*",
            )
        match = _TWO_RANKS_PLUS.match(self.text, start)
        if not match or match[1] == match[2] or not self._raises_kickers:
            return None
        self.at = match.end()
        self.form(KICKER_PLUS)
        low, high = sorted(RANK_OF[rank] for rank in match.groups())
        top = Card().ranked(high)
        return self.node([(top, Card().ranked(kicker)) for kicker in range(low, high)], start)

    @lazy
    def _raises_kickers(self) -> bool:
        """Whether the writer means + as ``stove`` does. Stepping all ranks, AT+ is just AT."""
        return bool(find(_ACE_PLUS, self.text)) or not find(_OTHER_DIALECT, self.text)

    @lazy
    def _lists_hands(self) -> bool:
        return bool(find(_LIST_OF_HANDS, self.text)) and not find(_OPERATOR, self.text)

    # Omaha

    def _omaha_term(self) -> Node | None:
        start = self.at
        if not (match := _OMAHA_TERM.match(self.text, start)):
            if suffixed := _STOVE_SUFFIX.match(self.text, start):
                self._warn_of_suffix(suffixed)
            return None
        hand, sign, suits, other, other_suits, last_sign = match.groups("")
        if (sign and (other or last_sign)) or (suits and other_suits not in ("", suits)):
            return None
        letter = match.start(3 if suits else 5)
        suits = suits or other_suits
        if not (suits or "X" in hand or "(" in hand or self._has_groups):
            return None
        cards = self._cards_of(hand)
        full = len(cards) == self.size
        if suits == "R" and not full and self.source.written(letter).isupper():
            return None  # the class R, or a rank variable
        if not self._is_everyday(match, cards, bool(suits)):
            return None
        self.at = match.end()
        self.check_size(len(cards), start)
        choices = [cards]
        if other:
            choices = self.step_between(cards, self._cards_of(other), start, keep_equal=True)
        elif sign or last_sign:
            choices = self.step_to_end(cards, "+" in (sign, last_sign), start)
        if "X" in hand:
            self.form(ANY_CARD)
        if "(" in hand:
            self.form("parentheses group a suit")
        node = self.node(choices, start)
        if not suits:
            return node
        shape = suits if suits in _SHAPES else "RB"
        self.form(
            f"'{suits.lower()}' makes the whole hand {_SHAPES[shape]}, as {{{shape.lower()}}} does"
        )
        return intersection([node, Shape(shape.lower())])

    def _is_everyday(self, match: re.Match[str], cards: Cards, suffixed: bool) -> bool:
        """Whether a hand is in an everyday form. Warns where that is a close call."""
        hand, written = match[1], self.source.quote(*match.span())
        distinct = len({card.rank for card in cards} - {None}) == self.size
        if "(" in hand:
            if suffixed or self._has_groups:
                return True
            if distinct:
                ranks = hand[1:-1].replace("10", "T")
                self.warn(
                    "ambiguous_syntax",
                    f"{written} is read as these ranks in any suits, such as "
                    f"{'s'.join(ranks)}h; for one suit, as Monker writes it, write [{ranks}]",
                )
            return False
        if "X" not in hand:
            if not suffixed and len(cards) == self.size and "*" not in hand:
                self.warn(
                    "ambiguous_syntax",
                    f"{written} is read as these ranks in any suits, although other hands here "
                    "have suit groups; for rainbow, as Monker writes it, add r",
                )
            return suffixed
        if not _X_LAST.fullmatch(hand):
            return False
        if suffixed:
            return True
        if len(cards) == self.size:
            return hand[0] != "X" or not self._has_operators
        if 4 <= len(cards) < self.size and hand[0] != "X" and hand.count("X") > 1:
            self.warn(
                "ambiguous_syntax",
                f"{written} does not fill a hand of {self.size} cards, so x is read as a suit "
                "variable and a rainbow hand does not match; for any card write *",
            )
        return False

    def _warn_of_suffix(self, match: re.Match[str]) -> None:
        one, other, suffix = match.groups()
        if one == other:
            return
        read = f"{one} and the {other} of spades" if suffix == "S" else "three ranks"
        meant = f"[{one}{other}]" if suffix == "S" else f"{one}x{other}y"
        self.warn(
            "ambiguous_syntax",
            f"in Omaha {self.source.quote(*match.span())} is read as {read}, so a hand with "
            f"{one}h{other}{'s' if suffix == 'S' else 'h'} matches; "
            f"for {'suited' if suffix == 'S' else 'offsuit'} write {meant}",
        )

    def _cards_of(self, hand: str) -> Cards:
        """The cards of a hand. As in a Monker file, a whole hand's loose ranks have a suit each."""
        cards, group = [], ""
        for at, token in enumerate(_TOKEN.findall(hand)):
            if token in "()":
                group = str(at) if token == "(" else ""
            else:
                card = Card().ranked(RANK_OF[token]) if token in RANK_OF else Card()
                cards.append(card._replace(suit_variable=group))
        if "(" not in hand:
            return tuple(cards)
        whole = len(cards) == self.size and all(card.rank is not None for card in cards)
        return tuple(
            card._replace(suit_variable=card.suit_variable or (f"own{at}" if whole else OUTSIDE))
            for at, card in enumerate(cards)
        )

    @lazy
    def _has_groups(self) -> bool:
        return "(" in self.text and bool(find(_GROUP_IN_HAND, self.text))

    @lazy
    def _has_operators(self) -> bool:
        return bool(find(_OPERATOR, self.text))

    # Weights

    @lazy
    def has_fractions(self) -> bool:
        """Whether the text gives weights after colons, as in ``AAKK:0.5``."""
        return self.everyday and ":" in self.text and bool(find(_CLEAR_FRACTION, self.text))

    @property
    def weight_marks(self) -> str:
        """The characters that may start an item's weight."""
        return "@:" if self.has_fractions else "@"

    def fraction_follows(self) -> bool:
        """Whether a colon and a weight come next."""
        return (
            self.has_fractions and self.peek() == ":" and bool(_FRACTION.match(self.text, self.at))
        )

    def fraction(self) -> float:
        """Read a colon and a weight, or give 1 if none comes next."""
        if not self.fraction_follows():
            return 1.0
        self.refuse_decimal_comma()
        start = self.at
        self.at += 1
        if (weight := self.weight()) >= 2:
            self._large = self._large or (start, self.at, weight)
        return weight

    def weighted(self, parts: list[Part]) -> Tree:
        """A list of weighted items. With fractions the last mention wins, as in PioSolver."""
        if self.has_fractions:
            self.form("a number after a colon is a weight")
            if self._large and any(part.weight == 1 and not part.factors for part in parts):
                self.warn_of_large_weight(*self._large)
        return Weighted(joined_lists(parts), "last" if self.has_fractions else "largest")


def joined_lists(parts: list[Part]) -> tuple[Part, ...]:
    """The same parts, with neighbouring lists of whole hands as one. Later mentions win there."""
    merged: list[Part] = []
    for is_list, run in groupby(parts, _is_list):
        if not is_list:
            merged += run
            continue
        masks, weights = [], []
        for node, weight, factors in run:
            assert isinstance(node, Listed)
            own = node.weights if factors and node.weights is not None else np.ones(len(node.masks))
            masks.append(node.masks)
            weights.append(weight * own)
        hands, last = np.unique(joined(masks)[::-1], return_index=True)
        hand_list = listed(hands, joined(weights)[::-1][last])
        merged.append(Part(hand_list, 1.0, (hand_list,)))
    return tuple(merged)


def _is_list(part: Part) -> bool:
    node = part.node
    return isinstance(node, Listed) and not node.classes and part.factors in ((), (node,))

"""Ranges of boards as people type them, such as ``K72r`` and ``K,7,2``.

Each everyday form is replaced by patterns that every dialect reads alike, so it can stand beside
any other term. Texts that look like a slip are read as they are, with a warning.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from gpu_equity.ranges.bounds import check_length, check_terms
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.search import find_all
from gpu_equity.ranges.source import RangeSource
from gpu_equity.text import shorten
from gpu_equity_client.cards import SUIT_SYMBOLS, SUITS
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.results import EquityWarning

_RAINBOW, _TWO_TONE, _MONOTONE = "rainbow", "two-tone", "monotone"
_TEXTURES = {
    **dict.fromkeys(("rainbow", "rb", "r", "o"), _RAINBOW),
    **dict.fromkeys(("two-tone", "two tone", "twotone", "ss", "tt"), _TWO_TONE),
    **dict.fromkeys(("monotone", "mono", "m"), _MONOTONE),
    "ds": "double-suited",
    **{
        suit * 3: f"three {name}"
        for suit, name in zip(SUITS, ("clubs", "diamonds", "hearts", "spades"), strict=True)
    },
    "cc": "two clubs",
    "dd": "two diamonds",
    "hh": "two hearts",
}

_RANK = "(?:10|[2-9TJQKAtjqka])"
_SUIT = f"[cdhsCDHS{''.join(SUIT_SYMBOLS)}]"
_JOINER = r"[,;|/\-–—]"
# In capitals, TT is two tens.
_SUFFIX = f"(?!TT)(?ai:{'|'.join(sorted(_TEXTURES, key=len, reverse=True))})"
_CARD = re.compile(f"(?P<rank>{_RANK}|[*xXBRFNMZLWEY])(?P<suit>{_SUIT})?")

_ONE = f"(?:{_RANK}{_SUIT}?|[*xX])"
_GAP = rf"(?:[\s'\"]*+{_JOINER}[\s'\"]*+|\s++)"
_JOINED = re.compile(
    rf"[\s\['\"]*+(?:{_ONE}(?:{_GAP}{_ONE}){{2}}|{_ONE}{{3}})(?:{_GAP}?{_SUFFIX})?"
    rf"(?:{_GAP}{_ONE}){{0,2}}(?:{_GAP}?{_SUFFIX})?[\s\]'\"]*+"
)
# The dialects read spaces between plain cards themselves.
_NEEDS_JOINING = re.compile(rf"{_JOINER}| (?:[xX]|{_SUFFIX})|{_SUFFIX} ")
_JOINS = re.compile(rf"[\s\[\]'\"xX]|{_JOINER}")
_FORM = re.compile(
    rf"(?<![^\s,;|(&!:])(?P<cards>(?:(?:{_RANK}|[*BRFNMZLWEY]){_SUIT}??){{1,5}}?[xX]{{0,4}})"
    rf"(?: ?(?P<suffix>{_SUFFIX})(?P<later>(?:(?:{_RANK}|\*){_SUIT}?){{0,2}}))?(?![^\s,;|)&!:@={{])"
)

_SHORT = 4096
_IGNORED = re.compile(rf"[\s\[\]\"'“”‘’\ufeff\ufe0e\ufe0f\u200b]|{_JOINER}")
_WHOLE = f"(?:{_RANK}{_SUIT})"
_HALF_CARD = re.compile(f"{_WHOLE}*+(?:(?P<rank>{_RANK})|(?P<suit>{_SUIT})){_WHOLE}*+")
_FEW_CARDS = re.compile(rf"\s*{_WHOLE}{{1,2}}(?:\s*[|\-–—]\s*{_WHOLE}{{1,2}})++\s*")
_WORD = re.compile("(?=.*[aeiouy])[a-z]{2,12}", re.IGNORECASE | re.ASCII)
_USUAL_LETTERS = re.compile(
    "(?:[TJQKABRFNMZLW][cdhs]?)+|(?:[TJQKARONG][cdhsxyzw]?|[xyzw])+|[rong]+|[xyzw]+|[XYZW]+|[EY]+"
    "|(?i:(?:[TJQKA][CDHS]?)+|random|any)"
)
_PLACEHOLDERS = ("all", "na", "nan", "no", "on", "tba", "tbc", "tbd")


class BoardText(NamedTuple):
    """A range of boards, ready for the dialects."""

    source: RangeSource
    """Its ``text`` has no everyday forms, and its ``original`` is the caller's."""
    forms: tuple[str, ...] = ()
    """What the everyday forms were read as, in words."""
    warning: tuple[str, str, str] | None = None
    """A warning's code, what was noticed, and what to write instead."""

    @contextmanager
    def errors_located(self) -> Iterator[None]:
        """Make the errors about the edited text point into the caller's."""
        try:
            yield
        except InvalidInputError as error:
            if error.text == self.source.text:
                error.text = self.source.original
                if error.position is not None:
                    error.position = self.source.origin(error.position)
            raise

    def described(self, found: Range) -> Range:
        """The expanded range, with the forms in its reading, and the warning."""
        warnings = found.warnings
        if self.warning:
            code, noticed, advice = self.warning
            boards = describe_boards(self.source.original, found.count, found.size)
            warnings = (EquityWarning(code, f"{boards}: {noticed}; {advice}"), *warnings)
        return found.described("; ".join((found.reading, *self.forms)), warnings)


def read_board_text(text: str, *, everyday: bool = True) -> BoardText:
    """Replace the everyday forms in a range of boards, and look for slips, if ``everyday``.

    >>> found = read_board_text("K-7-2m")
    >>> found.source.text, found.forms
    ('(Kc7c2c,Kd7d2d,Kh7h2h,Ks7s2s)', ('the cards are one board', "'K72m' is K72, monotone"))
    """
    if not everyday:
        return BoardText(RangeSource(text, text))
    check_length(len(text))
    source, forms, short = RangeSource(text, text), [], len(text) <= _SHORT
    warning = half_card(text) if short else None
    is_slip = warning is not None
    if short and _JOINED.fullmatch(text) and _NEEDS_JOINING.search(text.strip()):
        source = source.edited(_JOINS, lambda match: "*" if match[0] in "xX" else "")
        forms.append("the cards are one board")
        if re.search("[,;|]", text) and not re.fullmatch(f"{_WHOLE}*", source.text):
            advice = "for boards that have any one of them, put the text in parentheses"
            warning = warning or (
                "board_notation",
                f"its cards are joined, as {source.text}",
                advice,
            )
    terms, replaced = 0, False
    for match in () if is_slip else find_all(_FORM, source.text):
        if (form := _read_form(*match.groups(""))) is None:
            continue
        quoted = repr(match[0])
        if not form.patterns:
            raise source.error(f"no board fits {quoted}, which is {form.words}", match.start())
        check_terms(terms := terms + len(form.patterns))
        if not replaced:
            forms.append(f"{quoted} is {form.words}")
        if form.advice and not warning:
            warning = "board_notation", f"{quoted} is taken to mean {form.words}", form.advice
        replaced = True
    if replaced:
        source = source.edited(_FORM, _replacement)
    elif short and not forms:
        warning = warning or _other_slip(text)
    return BoardText(source, tuple(forms), warning)


class _Form(NamedTuple):
    patterns: tuple[str, ...]
    words: str
    advice: str
    """How to ask for the dialects' own reading of these letters, if they have one."""


def _replacement(match: re.Match[str]) -> str:
    form = _read_form(*match.groups(""))
    return f"({','.join(form.patterns)})" if form else match[0]


@lru_cache(1024)
def _read_form(written: str, suffix: str, later: str) -> _Form | None:
    """Read cards, the suffix that gives their suits, and any later cards; or leave them alone."""
    wild = written.lower().count("x")
    cards = _CARD.findall(written.replace("x", "*").replace("X", "*"))
    name = "".join(rank + suit for rank, suit in cards)
    if not 3 <= len(cards) <= 5 or (wild and not re.fullmatch(f"{_RANK}+[xX]+", written)):
        return None
    if not suffix:
        advice = "for cards that share a suit, write y instead of x" if wild > 1 else ""
        return _Form((name,), name, advice) if wild else None
    if not (suffix.islower() or re.fullmatch(f"{_RANK}+[xX]*", written)):
        return None  # capitals after a class or a wildcard are more classes
    patterns = []
    for suits in product(*(SUIT_SYMBOLS.get(suit, suit.lower()) or SUITS for _, suit in cards)):
        dealt = [rank.upper() + suit for (rank, _), suit in zip(cards, suits, strict=True)]
        known = [card for card in dealt if re.match(_RANK, card)]
        if _has_texture(suits, suffix.lower()) and len(set(known)) == len(known):
            patterns.append("".join(dealt) + later)
    words = f"{name}, {_TEXTURES[suffix.lower()]}" + (f", and {later}" if later else "")
    advice = f"to have {suffix!r} read as cards, put it first" if len(suffix) < 4 else ""
    return _Form(tuple(patterns), words, advice)


def _has_texture(suits: tuple[str, ...], suffix: str) -> bool:
    counts = sorted(map(suits.count, SUITS), reverse=True)
    texture = _TEXTURES[suffix]
    if texture == _RAINBOW:
        return counts[0] == 1
    if texture == _MONOTONE:
        return counts[1] == 0
    if texture == _TWO_TONE:  # as in Omaha, ss is one suit twice; a flop is then two-tone
        return counts[:2] == [2, 1] if suffix == "ss" else counts[1] > 0 == counts[2]
    return counts[:2] == [2, 2] if suffix == "ds" else suits.count(suffix[0]) == len(suffix)


def half_card(text: str) -> tuple[str, str, str] | None:
    """The warning for whole cards with one bare rank, or one bare suit, among them."""
    if not (match := _HALF_CARD.fullmatch(_IGNORED.sub("", text))):
        return None
    lacking = "suit" if match["rank"] else "rank"
    advice = "complete the card, or put the text in parentheses if you mean a range"
    return "partial_card", f"{match['rank'] or match['suit']!r} has no {lacking}", advice


def _other_slip(text: str) -> tuple[str, str, str] | None:
    word = text.strip()
    if _FEW_CARDS.fullmatch(text):
        advice = "for known cards write spaces, and for a range put the text in parentheses"
        return "board_notation", "only three to five cards can be joined into one board", advice
    if word.lower() in _PLACEHOLDERS or (
        _WORD.fullmatch(word) and not _USUAL_LETTERS.fullmatch(word)
    ):
        advice = (
            "leave the board empty if none is dealt, or put it in parentheses if you mean a range"
        )
        return "word_as_board", "it looks like a word, but its letters also stand for cards", advice
    return None


def describe_boards(text: str, count: int, size: int) -> str:
    """Say what a range of boards stands for.

    >>> describe_boards("K72", 64, 3)
    "the board 'K72' is a range of 64 boards of 3 cards"
    """
    boards = f"{count:,} board{'' if count == 1 else 's'}"
    return f"the board {shorten(repr(text))} is a range of {boards} of {size} cards"

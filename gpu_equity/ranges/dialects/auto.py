"""Reading a text in a named syntax or, for ``auto``, as its writer most likely meant it.

``auto`` works from the outside in: filters (``filtered``), then the layout of the whole text (one
hand, ``json_text`` or ``table``), then the dialects (``choice``) with their everyday forms. Each
step keeps the other likely readings, and the expansion warns if one gives other combos.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from gpu_equity.games import Game
from gpu_equity.ranges.bounds import TOO_DEEP
from gpu_equity.ranges.dialects import json_text, monker, stove
from gpu_equity.ranges.dialects.choice import choose, literal_reading, parse_in, with_alternatives
from gpu_equity.ranges.dialects.class_list import class_list
from gpu_equity.ranges.dialects.filtered import FilteredText, first_filter, unwrapped
from gpu_equity.ranges.dialects.parser import RANK
from gpu_equity.ranges.dialects.patterns import game_hint
from gpu_equity.ranges.dialects.reading import ParsedRange
from gpu_equity.ranges.dialects.registry import BY_NAME, DIALECTS
from gpu_equity.ranges.dialects.rows import Columns
from gpu_equity.ranges.dialects.table import Layout, Table, find_layout
from gpu_equity.ranges.source import RangeSource
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.results import EquityWarning

__all__ = [
    "SYNTAXES",
    "ParsedRange",
    "check_board_syntax",
    "check_syntax",
    "parse_range",
    "read_columns",
]

SYNTAXES = ("auto", *BY_NAME, "table", "json")

_WORD = re.compile("[A-Z0-9%+*]{1,99}+")
_WHOLE_CARD = re.compile(f"{RANK}[CDHS]")
_PUNCTUATION = re.compile(r'[,;\n\[\](){}"]')
_ONLY_CARDS = re.compile(
    rf'(?:[ ,;\n\[\](){{}}"]{{0,40}}+{RANK}[CDHS]){{2,6}}+[ ,;\n\[\](){{}}"]*+'
)
_BETWEEN_CARDS = re.compile("[^A-Z0-9]{1,4096}+")
# No card in a ppt bracket has two ranks.
_BRACKETED_LIST = re.compile(rf"[ \n]*+\[(?=[^\]]{{0,999}},)[^\]]{{0,99}}?(?:{RANK}[CDHS]?){{2}}")
_WRAPPERS = ("()", "[]", "{}", '""')


def check_syntax(syntax: object) -> str:
    """The name of a syntax, in lower case. Raises `InvalidInputError` if it is unknown."""
    if not (isinstance(syntax, str) and syntax.lower() in SYNTAXES):
        known = ", ".join(SYNTAXES)
        raise InvalidInputError(f"unknown syntax {syntax!r:.40}; the syntaxes are {known}")
    return syntax.lower()


def check_board_syntax(syntax: object) -> None:
    """Refuse a syntax that cannot describe a range of boards."""
    *names, last = (dialect.name for dialect in DIALECTS if dialect.supports_boards)
    if check_syntax(syntax) not in ("auto", *names, last):
        raise InvalidInputError(f"a range of boards is written in {', '.join(names)} or {last}")


def parse_range(
    text: str, syntax: str, game: Game, size: int, *, ordered: bool = False
) -> ParsedRange:
    """Parse a range of hands of ``size`` cards.

    With ``ordered``, for boards whose positions matter, every pattern keeps one slot per written
    card, in the order written, and the tree has no ``Listed``. Everyday forms are not read then.

    >>> from gpu_equity.games import get_game
    >>> [parse_range(text, "auto", get_game("plo4"), 4).syntax for text in ("ZZYY", "zzyy", "AA@5")]
    ['slice', 'filter', 'ppt']
    """
    source = RangeSource.of(text)
    syntax = check_syntax(syntax)
    if ordered:
        check_board_syntax(syntax)
        if syntax == "auto":
            return choose(source, game, size, ordered=True)
        dialect = BY_NAME[syntax]
        return parse_in(dialect, dialect.parser(source, game, size, ordered=True))
    if syntax == "filter" or (first := first_filter(source.text)) is None:
        return _read(syntax, game, size, source)
    literal = _as_filter(source, game, size) if syntax == "auto" else None
    if literal and not literal.longest and "%" not in source.text:
        return literal  # nothing but filters
    parsed = FilteredText(source, game, size, partial(_read, syntax, game, size)).parse(first)
    return with_alternatives(parsed, literal)


def read_columns(text: str, game: Game) -> Columns:
    """The hands, weights and EVs of a Monker file or a table."""
    source = RangeSource.of(text)
    if not monker.has_layout(source.text) and (layout := find_layout(source, game.hole)):
        return _table(source, layout, game, game.hole).rows.columns()
    return Columns(*monker.MonkerParser(source, game, game.hole).columns(), classes=True)


def _as_filter(source: RangeSource, game: Game, size: int) -> ParsedRange | None:
    """The whole text in ``filter``, unless an item such as ``AKs`` rules that out."""
    if size != 2 or not stove.is_unmistakable(source.text):
        with suppress(InvalidInputError):
            dialect = BY_NAME["filter"]
            return parse_in(dialect, dialect.parser(source, game, size, strict=True))
    return None


def _read(
    syntax: str, game: Game, size: int, source: RangeSource, filters: bool = False
) -> ParsedRange:
    """Read a text without filters. ``filters`` says that it stands after one."""
    if syntax == "auto":
        try:
            return _read_auto(source, game, size, filters)
        except RangeError as error:
            # A range pasted from code or from a CSV file keeps its brackets or quotes.
            final = error.cause == TOO_DEEP or json_text.may_be_json(source.text)
            if not final and (inner := unwrapped(source, _WRAPPERS)):
                with suppress(RangeError):
                    return replace(_read_auto(inner, game, size, filters), source=source)
            raise
    if syntax == "json":
        return _json(source, json_text.load(source), game, size)
    if syntax == "table":
        layout = find_layout(source, size) or Layout(",", source.origin(0))
        return _table(source, layout, game, size).parsed()
    dialect = BY_NAME[syntax]
    if dialect.two_cards_only and size != 2:
        raise source.error(f"the {syntax} syntax names two cards, and these hands have {size}", 0)
    return parse_in(dialect, dialect.parser(source, game, size))


def _read_auto(source: RangeSource, game: Game, size: int, filters: bool) -> ParsedRange:
    text = source.text
    if _WORD.fullmatch(text):  # it has no layout
        return choose(source, game, size, filters=filters)
    if (_ONLY_CARDS.fullmatch(text) and not text.startswith("[[")) or monker.has_layout(text):
        return _hands(game, size, source)
    if json_text.may_be_json(text):
        try:
            value = json_text.load(source)
        except RangeError:
            if literal := literal_reading(source, game, size):  # as ["2-7"K] is
                return literal
            raise
        return with_alternatives(
            _json(source, value, game, size), literal_reading(source, game, size)
        )
    if _BRACKETED_LIST.match(text) and (inner := unwrapped(source, ("[]",))):
        parsed = replace(choose(inner, game, size, filters=filters), source=source)
        return with_alternatives(parsed, literal_reading(source, game, size))
    if classes := class_list(source, game, size):
        return classes
    if not (layout := find_layout(source, size)):
        return choose(source, game, size, filters=filters)
    if not layout.doubtful:
        table = _table(source, layout, game, size).parsed()
        return with_alternatives(table, literal_reading(source, game, size))
    parsed = choose(source, game, size, filters=filters)
    with suppress(InvalidInputError):
        table = _table(source, layout, game, size).parsed()
        return with_alternatives(parsed, replace(table, remedy="name the syntax table"))
    return parsed


def _table(source: RangeSource, layout: Layout, game: Game, size: int) -> Table:
    return Table(source, layout, game, size, partial(_hands, game, size))


def _json(source: RangeSource, value: object, game: Game, size: int) -> ParsedRange:
    return json_text.read_json(source, value, game, size, partial(_hands, game, size))


def _hands(game: Game, size: int, source: RangeSource) -> ParsedRange:
    """Read a text in some dialect, or as one hand if it is that many whole cards."""
    text = source.text
    if not (_PUNCTUATION.search(text, 0, 1000) and _ONLY_CARDS.fullmatch(text)):
        return choose(source, game, size)
    cards = _WHOLE_CARD.findall(text)
    if len(cards) == size:
        hand = choose(source.edited(_BETWEEN_CARDS, lambda _: ""), game, size)
        hand = replace(hand, reading="one hand", source=source)
        return with_alternatives(hand, literal_reading(source, game, size))
    hint = game_hint("".join(cards), 0, game) if size == game.hole else ""
    if not hint or re.search(f"[CDHS] *+{RANK}[CDHS] *+[,;\n]|[CDHS]{RANK}", text):
        return choose(source, game, size)
    if "[" in text or '"' in text:
        raise source.error(f"these {len(cards)} cards are more than a hand of {size}; {hint}", 0)
    parsed = choose(source, game, size)
    message = f"the text is read as every hand that holds one of these cards; {hint}"
    return replace(parsed, warnings=(*parsed.warnings, EquityWarning("ambiguous_syntax", message)))

"""Parsing a text in a named dialect or, for ``auto``, in the first that fits."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from gpu_equity.games import Game
from gpu_equity.ranges.dialects.parser import Parser
from gpu_equity.ranges.dialects.registry import DIALECTS, Dialect
from gpu_equity.ranges.search import find
from gpu_equity.ranges.source import RangeSource
from gpu_equity.ranges.tree import Tree
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.results import EquityWarning

_BY_NAME = {dialect.name: dialect for dialect in DIALECTS}
_BY_PRIORITY = sorted(DIALECTS, key=lambda dialect: dialect.detection.priority)
SYNTAXES = ("auto", *_BY_NAME)

# A text of only ranks, suits and commas means the same in every dialect that is not conclusive.
_MAY_BE_AMBIGUOUS = re.compile(r"[^0-9TJQKACDHS*,; \n]")


@dataclass(frozen=True, slots=True)
class ParsedRange:
    """A text as one dialect parses it."""

    source: RangeSource
    syntax: str
    tree: Tree
    warnings: tuple[EquityWarning, ...]
    reads_board: bool
    longest: int
    """The number of cards in the longest pattern."""
    terms: int
    reading: str
    """How the text was read, in words: the dialect, and any everyday forms in it."""
    alternatives: tuple[ParsedRange, ...] = ()
    """Under ``auto``, the different trees that later dialects make of the text."""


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
    card, in the order written, and the tree has no ``Listed``.

    >>> from gpu_equity.games import get_game
    >>> [parse_range(text, "auto", get_game("plo4"), 4).syntax for text in ("ZZYY", "zzyy", "AA@5")]
    ['slice', 'filter', 'ppt']
    """
    source = RangeSource.of(text)
    if (syntax := check_syntax(syntax)) == "auto":
        return _parse_auto(source, game, size, ordered)
    dialect = _BY_NAME[syntax]
    if dialect.two_cards_only and size != 2:
        raise source.error(f"the {syntax} syntax names two cards, and these hands have {size}", 0)
    if ordered:
        check_board_syntax(syntax)
    return _parse(dialect, dialect.parser(source, game, size, ordered=ordered))


def _parse_auto(source: RangeSource, game: Game, size: int, ordered: bool) -> ParsedRange:
    text = source.text
    successes: list[tuple[Parser, ParsedRange]] = []
    failures: list[tuple[Parser, InvalidInputError]] = []
    for dialect in _BY_PRIORITY:
        detection = dialect.detection
        if (dialect.two_cards_only and size != 2) or not detection.is_possible(text):
            continue
        if ordered and not dialect.supports_boards:
            continue
        parser = dialect.parser(source, game, size, strict=True, ordered=ordered)
        try:
            successes.append((parser, _parse(dialect, parser)))
        except InvalidInputError as error:
            # A bad card in a text that otherwise parses is no reason to try another dialect.
            bad_card = isinstance(error, CardError) and not (successes or parser.unlikely)
            if bad_card or detection.is_certain(text):
                raise
            # A traceback would form a cycle that keeps the callers' large arrays alive.
            failures.append((parser, error.with_traceback(None)))
        if successes and (detection.conclusive or _is_unambiguous(text)):
            break
    if not successes:
        raise max(failures, key=lambda failure: _progress(failure[0]))[1]
    first, *rest = (parsed for _, parsed in sorted(successes, key=lambda each: each[0].unlikely))
    alternatives = tuple(other for other in rest if other.tree != first.tree)
    return replace(first, alternatives=alternatives) if alternatives else first


def _is_unambiguous(text: str) -> bool:
    return text in ("RANDOM", "ANY") or not find(_MAY_BE_AMBIGUOUS, text)


def _progress(parser: Parser) -> tuple[int, bool]:
    """Orders failed parsers by how far they read, and then by how likely their dialect is."""
    return parser.source.origin(parser.at), not parser.unlikely


def _parse(dialect: Dialect, parser: Parser) -> ParsedRange:
    tree = parser.parse()
    warnings = tuple(parser.warnings.values())
    return ParsedRange(
        parser.source,
        dialect.name,
        tree,
        warnings,
        parser.reads_board,
        parser.longest,
        parser.terms,
        f"{dialect.name} syntax",
    )

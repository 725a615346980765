"""Reading a text in a named dialect, or in the first that fits."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from gpu_equity.games import Game
from gpu_equity.ranges.dialects import monker, stove
from gpu_equity.ranges.dialects.filter import FilterParser
from gpu_equity.ranges.dialects.ppt import PptParser
from gpu_equity.ranges.dialects.scanner import Scanner
from gpu_equity.ranges.dialects.slice import SliceParser
from gpu_equity.ranges.search import find
from gpu_equity.ranges.source import Source
from gpu_equity.ranges.tree import Tree
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.results import EquityWarning

_PARSERS: dict[str, type[Scanner]] = {
    parser.name: parser
    for parser in (SliceParser, stove.StoveParser, FilterParser, PptParser, monker.MonkerParser)
}
SYNTAXES = ("auto", *_PARSERS)

# If slice reads a text of ranks, suits and commas, filter and ppt read it the same way.
_DISPUTED = re.compile(r"[^0-9TJQKACDHS*,; \n]")


@dataclass(frozen=True, slots=True)
class Reading:
    """A text as one dialect reads it."""

    source: Source
    syntax: str
    tree: Tree
    warnings: tuple[EquityWarning, ...]
    reads_board: bool
    longest: int
    """The cards in the longest pattern."""
    terms: int
    rivals: tuple[Reading, ...] = ()
    """Under ``auto``, the later dialects that read the text into another tree."""


def check_syntax(syntax: object) -> str:
    """The name of a syntax, in lower case."""
    if not (isinstance(syntax, str) and syntax.lower() in SYNTAXES):
        known = ", ".join(SYNTAXES)
        raise InvalidInputError(f"unknown syntax {syntax!r:.40}; the syntaxes are {known}")
    return syntax.lower()


def read(text: str, syntax: str, game: Game, size: int) -> Reading:
    """Parse a range of hands of ``size`` cards.

    >>> from gpu_equity.games import get_game
    >>> [read(text, "auto", get_game("plo4"), 4).syntax for text in ("ZZYY", "zzyy", "AA@50")]
    ['slice', 'filter', 'ppt']
    """
    source = Source.of(text)
    if (syntax := check_syntax(syntax)) != "auto":
        return _run(_PARSERS[syntax](source, game, size))
    if monker.has_layout(source.text):
        return _run(monker.MonkerParser(source, game, size))
    # Without tracebacks: they would form a cycle that keeps the callers' large arrays alive.
    failures: list[tuple[Scanner, InvalidInputError]] = []
    if size == 2:
        parser: Scanner = stove.StoveParser(source, game, size, guessing=True)
        try:
            return _run(parser)
        except InvalidInputError as error:
            if isinstance(error, CardError) or stove.is_unmistakable(source.text):
                raise
            failures.append((parser, error.with_traceback(None)))
    return _first_of_the_rest(source, game, size, failures)


def _first_of_the_rest(
    source: Source, game: Game, size: int, failures: list[tuple[Scanner, InvalidInputError]]
) -> Reading:
    slice_parser = SliceParser(source, game, size, guessing=True)
    others = (kind(source, game, size, guessing=True) for kind in (FilterParser, PptParser))
    readings: list[Reading] = []
    for parser in (slice_parser, *others):
        try:
            readings.append(_run(parser))
        except InvalidInputError as error:
            passed_over = parser is slice_parser and slice_parser.lower_case_classes
            if isinstance(error, CardError) and not (readings or passed_over):
                raise  # it reads the text and finds a bad card: no reason to read it otherwise
            failures.append((parser, error.with_traceback(None)))
        if readings and (source.text in ("RANDOM", "ANY") or not find(_DISPUTED, source.text)):
            break
    if slice_parser.lower_case_classes:
        readings.sort(key=lambda reading: reading.syntax == "slice")
        failures.sort(key=lambda failure: failure[0] is slice_parser)
    if not readings:
        raise max(failures, key=lambda failure: failure[0].source.origin(failure[0].at))[1]
    first, *rest = readings
    return replace(first, rivals=tuple(rival for rival in rest if rival.tree != first.tree))


def _run(parser: Scanner) -> Reading:
    tree = parser.parse()
    warnings = tuple(parser.warnings.values())
    return Reading(
        parser.source, parser.name, tree, warnings, parser.reads_board, parser.longest, parser.terms
    )

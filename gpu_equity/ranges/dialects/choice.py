"""Choosing a dialect: each reads the text, and the reading with the fewest doubts wins."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from gpu_equity.games import Game
from gpu_equity.ranges.dialects.parser import Parser
from gpu_equity.ranges.dialects.reading import ParsedRange, described
from gpu_equity.ranges.dialects.registry import DIALECTS, Dialect
from gpu_equity.ranges.search import WINDOW
from gpu_equity.ranges.source import RangeSource
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import CardError, InvalidInputError, LimitError

_BY_PRIORITY = sorted(DIALECTS, key=lambda dialect: dialect.detection.priority)

# A text of only ranks, suits and commas means the same in every dialect that is not conclusive.
_UNAMBIGUOUS = dict.fromkeys(map(ord, "0123456789TJQKACDHS*,; \n"))

_Success = tuple[Parser, ParsedRange]


def parse_in(dialect: Dialect, parser: Parser) -> ParsedRange:
    """Run one of a dialect's parsers."""
    tree = parser.parse()
    plainly = "" if parser.literal else "write it without everyday forms and "
    parsed = ParsedRange(
        parser.source,
        dialect.name,
        tree,
        tuple(parser.warnings.values()),
        parser.reads_board,
        parser.longest,
        parser.terms,
        described(f"{dialect.name} syntax", parser.notes),
        remedy=parser.remedy or f"{plainly}name the syntax {dialect.name}",
    )
    if not parser.rivals:
        return parsed
    rivals = (replace(parsed, **rival._asdict()) for rival in parser.rivals)
    return replace(parsed, alternatives=tuple(rivals))


def choose(
    source: RangeSource, game: Game, size: int, *, ordered: bool = False, filters: bool = False
) -> ParsedRange:
    """The likeliest reading. ``filters`` says that the text stands among board filters.

    Its alternatives are the equally likely readings, and the literal one if that is another.
    """
    successes = _successes(source, game, size, ordered, not ordered, filters)
    if len(successes) == 1 and successes[0][0].literal:
        return successes[0][1]
    best, parsed = min(successes, key=lambda each: (_doubts(each[0]), each[0].defers))
    others = [other for parser, other in successes if _doubts(parser) == _doubts(best)]
    if all(parser.literal for parser, _ in successes):
        others.insert(0, _first(successes))
    elif literal := literal_reading(source, game, size, filters=filters):
        others.insert(0, literal)
    return with_alternatives(parsed, *others)


def literal_reading(
    source: RangeSource, game: Game, size: int, *, filters: bool = False
) -> ParsedRange | None:
    """The text in the first dialect that reads it with no everyday form, if one does."""
    with suppress(InvalidInputError, LimitError):
        return _first(_successes(source, game, size, False, False, filters))
    return None


def with_alternatives(parsed: ParsedRange, *others: ParsedRange | None) -> ParsedRange:
    """Add the readings whose trees are new."""
    kept = list(parsed.alternatives)
    for other in others:
        if other and all(other.tree != known.tree for known in (parsed, *kept)):
            kept.append(other)
    return replace(parsed, alternatives=tuple(kept)) if kept else parsed


def _successes(
    source: RangeSource, game: Game, size: int, ordered: bool, everyday: bool, filters: bool
) -> list[_Success]:
    """The dialects that read a text, by priority. Raises the best error if there is none."""
    text = source.text
    successes: list[_Success] = []
    failures: list[tuple[Parser, InvalidInputError]] = []
    for dialect in _BY_PRIORITY:
        detection = dialect.detection
        if (dialect.two_cards_only and size != 2) or not detection.is_possible(text):
            continue
        if ordered and not dialect.supports_boards:
            continue
        parser = dialect.parser(source, game, size, strict=True, ordered=ordered, everyday=everyday)
        parser.unlikely = filters and dialect.name == "slice"
        parser.follows = any(not _doubts(each) for each, _ in successes)
        try:
            successes.append((parser, parse_in(dialect, parser)))
        except InvalidInputError as error:
            # A bad card in a text that otherwise parses is no reason to try another dialect.
            bad_card = isinstance(error, CardError) and not (successes or parser.unlikely)
            if bad_card or detection.is_certain(text):
                raise
            # A traceback would form a cycle that keeps the callers' large arrays alive.
            failures.append((parser, error.with_traceback(None)))
            continue
        if parser.defers or parser.unlikely:
            continue
        if detection.conclusive or not (everyday or ordered) or _is_unambiguous(text):
            break
    if not successes:
        raise max(failures, key=lambda failure: _progress(failure[0]))[1]
    return successes


def _first(successes: list[_Success]) -> ParsedRange:
    return min(successes, key=lambda each: each[0].unlikely)[1]


def _doubts(parser: Parser) -> int:
    return 4 * parser.unlikely + parser.doubts


def _is_unambiguous(text: str) -> bool:
    pieces = (text[chunk] for chunk in chunks(len(text), WINDOW))
    return text in ("RANDOM", "ANY") or not any(each.translate(_UNAMBIGUOUS) for each in pieces)


def _progress(parser: Parser) -> tuple[int, bool]:
    """Orders failed parsers by how far they read, and then by how likely their dialect is."""
    return parser.source.origin(parser.at), not parser.unlikely

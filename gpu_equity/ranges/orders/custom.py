"""The ``ordering`` argument, and orders that the caller writes out."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from gpu_equity.games import Game
from gpu_equity.ranges.classes import game_classes
from gpu_equity.ranges.dialects.monker import class_masks
from gpu_equity.ranges.orders.order import Order, make_order
from gpu_equity.ranges.orders.shipped import ORDER_NAMES
from gpu_equity.ranges.search import find, find_all
from gpu_equity.ranges.source import RangeSource
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.results import EquityWarning

_NAME = re.compile(r"[A-Za-z_]{3}[A-Za-z_0-9]*")
_ENTRY = re.compile(r"[^ ,;\n]+")
_FIRST_LINE_OF_CLASSES = re.compile(r"(?m)^ *+(?:[0-9TJQKA()]{2,}+[SO]?(?:[ ,;]++|$))++$")
_MARKED = re.compile(r"[2-9TJQKA0][SO]\b")
_UNMARKED = re.compile(r"([2-9TJQKA])(?!\1)[2-9TJQKA]")


def ordering_key(ordering: object) -> str | None:
    """The caller's ``ordering`` as one text: a shipped order's name, or a list of classes."""
    if ordering is None:
        return None
    if isinstance(ordering, np.ndarray):
        ordering = ordering.tolist()
    if isinstance(ordering, str):
        if ordering.lower() in ORDER_NAMES:
            return ordering.lower()
        if not _NAME.fullmatch(ordering) or _FIRST_LINE_OF_CLASSES.match(ordering.upper()):
            return ordering
    elif isinstance(ordering, Sequence) and all(isinstance(name, str) for name in ordering):
        return "\n".join(ordering) + "\n"
    raise InvalidInputError(
        f"unknown ordering {ordering!r:.40}; give one of {', '.join(ORDER_NAMES)}, "
        "or a list of classes, best first"
    )


def read_order(text: str, game: Game) -> Order:
    """Read the caller's classes, best first, in the Monker or the stove spelling.

    A list in the stove spelling is cut as PokerStove cuts, and any other as ProPokerTools does.
    """
    source = RangeSource.of(text)
    start, warnings = _skip_header(source)
    names = [entry[0] for entry in find_all(_ENTRY, source.text, start)]
    if not names:
        raise RangeError("the ordering holds no classes")
    entries: Sequence[int] = range(len(names))
    stove = game.hole == 2 and find(_MARKED, source.text, start) is not None
    if stove:  # where AK is both AKs and AKo
        marks = ["SO" if _UNMARKED.fullmatch(name.replace("10", "T")) else " " for name in names]
        entries = [entry for entry in entries for _ in marks[entry]]
        names = [name + mark for name, both in zip(names, marks, strict=True) for mark in both]

    def make_error(index: int, problem: str) -> RangeError:
        span = next(islice(find_all(_ENTRY, source.text, start), entries[index], None)).span()
        return source.error(f"in the ordering, {source.quote(*span)} {problem}", span[0])

    ranking = game_classes(game).numbers(class_masks(names, game, game.hole, make_error))
    mentions = np.arange(len(ranking))
    first_mentions = np.full(game_classes(game).count, len(ranking))
    np.minimum.at(first_mentions, ranking, mentions)
    if (repeats := first_mentions[ranking] != mentions).any():
        raise make_error(int(repeats.argmax()), "names a class for the second time")
    return make_order(ranking, game, stove, warnings)


def _skip_header(source: RangeSource) -> tuple[int, tuple[EquityWarning, ...]]:
    """Find the first class. Prose above it, as in ProPokerTools' hi-lo file, is skipped."""
    first = _FIRST_LINE_OF_CLASSES.search(source.text)
    header = source.text[: first.start()] if first else ""
    if not re.search("[B-IL-NPRU-Z]{2}", header):  # no word in it, so not prose
        return 0, ()
    message = f"the ordering's header, {source.quote(0, len(header))}, was skipped"
    return len(header), (EquityWarning("ordering_header", message),)

"""Orders of hands, best first, from which ``15%`` is cut: the shipped ones and the caller's own.

A shipped order is a score for each suit class. Larger is better, and equal scores go by class
number, the higher first. ``python -m gpu_equity.orders`` generates the files.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from math import comb
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity.ranges.classes import Classes, classes_of
from gpu_equity.ranges.dialects.monker import class_masks
from gpu_equity.ranges.grid import Indices, grid_of
from gpu_equity.ranges.search import find, find_all
from gpu_equity.ranges.source import Source
from gpu_equity_client.blocks import checkpoint
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.results import EquityWarning

ORDER_NAMES = ("pokerstove", "headsup", "chubukov", "malmuth", "evolved", "evolved6")
FOLDER = Path(__file__).with_name("data")

_NAME = re.compile(r"[A-Za-z_]{3}[A-Za-z_0-9]*")
_ENTRY = re.compile(r"[^ ,;\n]+")
_FIRST_LINE_OF_CLASSES = re.compile(r"(?m)^ *+(?:[0-9TJQKA()]{2,}+[SO]?(?:[ ,;]++|$))++$")
_MARKED = re.compile(r"[2-9TJQKA0][SO]\b")
_UNMARKED = re.compile(r"([2-9TJQKA])(?!\1)[2-9TJQKA]")


@dataclass(frozen=True, eq=False)
class Order:
    """Suit classes, best first."""

    ranking: Indices
    """Class numbers. A caller's order may stop before the last class."""
    combos_above: Indices
    """[len(ranking) + 1]: the combos in the first n classes."""
    all_combos: int
    includes_crossing: bool
    """Whether a cut takes the class that crosses it, or stops before."""
    warnings: tuple[EquityWarning, ...] = ()

    def top(self, percent: float) -> int:
        """How many classes make the top ``percent`` of the deck's combos."""
        combos = round(percent * self.all_combos / 100, 6)
        if combos > self.combos_above[-1]:
            covered = 100 * self.combos_above[-1] / self.all_combos
            raise RangeError(f"the ordering covers only {covered:.4g}% of hands, not {percent:g}%")
        if self.includes_crossing:
            return int(np.searchsorted(self.combos_above, int(np.ceil(combos))))
        return int(np.searchsorted(self.combos_above, int(combos), side="right")) - 1

    @property
    def nbytes(self) -> int:
        """The memory that the order holds."""
        return self.ranking.nbytes + self.combos_above.nbytes


def game_classes(game: Game) -> Classes:
    """The suit classes of a game's hands."""
    return classes_of(grid_of(game.hole, game.lowest_rank))


def order_file(game: Game, name: str, folder: Path = FOLDER) -> Path:
    """Where an order is stored."""
    return folder / f"{game.name}.{name}.order"


def encode_scores(scores: NDArray[np.uint16]) -> bytes:
    """Neighbouring classes score alike, so their differences are stored, byte plane by plane."""
    steps = np.diff(scores, prepend=np.uint16(0)).view(np.int16)
    folded = (steps << 1 ^ steps >> 15).astype("<u2")  # 0, -1, 1, -2... as 0, 1, 2, 3...
    return zlib.compress(folded.view(np.uint8).reshape(-1, 2).T.tobytes(), 9)


def decode_scores(data: bytes) -> NDArray[np.uint16]:
    """Undo ``encode_scores``."""
    low, high = np.frombuffer(zlib.decompress(data), np.uint8).reshape(2, -1).astype(np.uint16)
    folded = high << 8 | low
    return np.cumsum(folded >> 1 ^ -(folded & 1), dtype=np.uint16)


def ranking_of(scores: NDArray[np.uint16]) -> Indices:
    """Class numbers, best first."""
    return np.argsort(scores, kind="stable")[::-1]


@lru_cache(8)
def shipped_order(game: Game, name: str) -> Order:
    """Load one of ``ORDER_NAMES``."""
    if not order_file(game, name).exists():
        names = ", ".join(other for other in ORDER_NAMES if order_file(game, other).exists())
        raise RangeError(f"{game.name} has no ordering {name}; it has {names}")
    ranking = ranking_of(decode_scores(order_file(game, name).read_bytes()))
    return _order(ranking, game, not name.startswith("evolved"))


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
    source = Source.of(text)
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

    def fault(index: int, problem: str) -> RangeError:
        span = next(islice(find_all(_ENTRY, source.text, start), entries[index], None)).span()
        return source.error(f"in the ordering, {source.quote(*span)} {problem}", span[0])

    ranking = game_classes(game).numbers(class_masks(names, game, game.hole, fault))
    mentions = np.arange(len(ranking))
    first_mentions = np.full(game_classes(game).count, len(ranking))
    np.minimum.at(first_mentions, ranking, mentions)
    if (repeats := first_mentions[ranking] != mentions).any():
        raise fault(int(repeats.argmax()), "names a class for the second time")
    return _order(ranking, game, stove, warnings)


def _skip_header(source: Source) -> tuple[int, tuple[EquityWarning, ...]]:
    """Find the first class. Prose above it, as in ProPokerTools' hi-lo file, is passed over."""
    first = _FIRST_LINE_OF_CLASSES.search(source.text)
    header = source.text[: first.start()] if first else ""
    if not re.search("[B-IL-NPRU-Z]{2}", header):  # no word: it is a mistyped class, if anything
        return 0, ()
    message = f"the ordering's header, {source.quote(0, len(header))}, was skipped"
    return len(header), (EquityWarning("ordering_header", message),)


def _order(
    ranking: Indices, game: Game, includes_crossing: bool, warnings: tuple[EquityWarning, ...] = ()
) -> Order:
    checkpoint()
    combos_above = np.append(0, np.cumsum(game_classes(game).sizes[ranking]))
    all_combos = comb(len(game.deck), game.hole)
    return Order(ranking, combos_above, all_combos, includes_crossing, warnings)

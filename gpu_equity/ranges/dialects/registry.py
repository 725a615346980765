"""The list of dialects. A new dialect needs a parser and one record here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from gpu_equity.ranges.dialects import filter, monker, ppt, slice, stove
from gpu_equity.ranges.dialects.parser import Parser


@dataclass(frozen=True)
class Detection:
    """How ``auto`` recognises a dialect. The tests take the normalised text."""

    priority: int
    """Dialects are tried in ascending order of this."""
    is_possible: Callable[[str], bool] = lambda text: True
    """Whether to try the dialect at all."""
    is_certain: Callable[[str], bool] = lambda text: False
    """Whether to report the dialect's syntax error instead of trying the next dialect."""
    conclusive: bool = False
    """Whether a successful parse ends the search, with no check for ambiguity."""


@dataclass(frozen=True)
class Dialect:
    """A syntax for ranges."""

    name: str
    """The value of ``syntax`` that selects it."""
    description: str
    """The programs that use it."""
    parser: type[Parser]
    detection: Detection
    two_cards_only: bool = False
    """Whether it can describe only hands of two cards."""
    supports_boards: bool = True
    """Whether a range of boards may be written in it."""


DIALECTS = (
    Dialect("slice", "Slice", slice.SliceParser, Detection(3)),
    Dialect(
        "stove",
        "PokerStove, Equilab, PioSolver, GTO+, Flopzilla, GTO Wizard, eval7",
        stove.StoveParser,
        Detection(2, is_certain=stove.is_unmistakable, conclusive=True),
        two_cards_only=True,
        supports_boards=False,
    ),
    Dialect("filter", "PLO Genius", filter.FilterParser, Detection(4)),
    Dialect("ppt", "ProPokerTools", ppt.PptParser, Detection(5)),
    Dialect(
        "monker",
        "MonkerSolver",
        monker.MonkerParser,
        Detection(1, is_possible=monker.has_layout, is_certain=monker.has_layout, conclusive=True),
        supports_boards=False,
    ),
)

BY_NAME = {dialect.name: dialect for dialect in DIALECTS}

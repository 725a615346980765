"""What reading a text gives: a tree, how it was read, and what else it may have meant."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gpu_equity.ranges.source import RangeSource
from gpu_equity.ranges.tree import Tree
from gpu_equity_client.results import EquityWarning


@dataclass(frozen=True, slots=True)
class ParsedRange:
    """One reading of a text."""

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
    """The other likely readings. One that gives other combos is worth a warning."""
    remedy: str = ""
    """For an alternative, how to ask for it."""


def described(kind: str, notes: Iterable[str]) -> str:
    """A reading in words.

    >>> described("stove syntax", ["x is any card", "+ raises only the kicker"])
    'stove syntax, where x is any card; and + raises only the kicker'
    """
    if not (listed := list(notes)):
        return kind
    if len(listed) > 1:
        listed[-1] = f"and {listed[-1]}"
    return f"{kind}, where {'; '.join(listed)}"

"""Street clauses: ``RANGE flop: FILTER turn: FILTER river: FILTER``.

They are split off before any dialect reads the text, so a clause cannot change the rest's meaning.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from gpu_equity.ranges.bounds import check_length
from gpu_equity.ranges.search import find, find_all
from gpu_equity_client.errors import RangeError

STREET_CARDS = {"flop": 3, "turn": 4, "river": 5}
"""How many of the board's first cards each street shows."""

_LABEL = re.compile(r"(?<![a-zA-Z])(?ai:(pre-?flop|flop|turn|river))\s{0,64}+[:：]")
_LABEL_LETTERS = "puvPUV"  # every label has one, and hardly any range does
_CONTENT = re.compile(r"[^\s,;，；\ufeff\u200b-\u200f\u2060]")


class Clause(NamedTuple):
    """One street's filter."""

    street: str
    """A key of ``STREET_CARDS``."""
    text: str
    """The filter, which is a range in its own right."""
    offset: int
    """Where ``text`` starts in the whole text."""


def split_streets(text: str) -> tuple[str, tuple[Clause, ...]]:
    """The range before the first clause, and the clauses in the order of the streets.

    Positions in that range are positions in ``text``. If there are only clauses, it is ``random``.
    Raises `RangeError` for a clause that is empty, is in parentheses or repeats a street.

    >>> split_streets("AA,KK flop: @SET+")
    ('AA,KK ', (Clause(street='flop', text='@SET+', offset=12),))
    """
    if not (places := [text.index(letter) for letter in _LABEL_LETTERS if letter in text]):
        return text, ()
    check_length(len(text))
    labels: dict[str, re.Match[str]] = {}
    for label in find_all(_LABEL, text, max(0, min(places) - len("flop"))):
        street, at = label[1].lower().replace("-", ""), label.start()
        if street in labels:
            raise _error(f"the {street} has two clauses; join their filters with ':'", text, at)
        if street == "preflop" and find(_CONTENT, text[:at]):
            raise _error("'preflop:' can only start the text", text, at)
        if text.count("(", 0, at) > text.count(")", 0, at):
            raise _error("a clause narrows the whole range, and cannot be in parentheses", text, at)
        labels[street] = label

    first = labels.pop("preflop", None)
    starts = [*(label.start() for label in labels.values()), len(text)]
    base = text[: starts[0]]
    if first:
        base = " " * first.end() + base[first.end() :]
    clauses = {}
    for (street, label), end in zip(labels.items(), starts[1:], strict=True):
        if not (content := find(_CONTENT, text, label.end())) or content.start() >= end:
            raise _error(f"expected a filter after '{street}:'", text, label.end())
        clauses[street] = Clause(street, text[content.start() : end].rstrip(), content.start())
    if clauses and not find(_CONTENT, base):
        base = "random"
    return base, tuple(clauses[street] for street in STREET_CARDS if street in clauses)


def _error(cause: str, text: str, at: int) -> RangeError:
    return RangeError(cause, text=text, position=at)

"""Formula files.

    file     = { comment } [ "##" DATE "##" anything ] { section }
    section  = "##f$" NAME "##" formula
             | "##list" ( 0..999 | NAME ) "##" { CLASS }
             | ( "##bankroll##" | "##defcon##" | "##rake##" | "##nit##" ) [ [ "-" ] NUMBER ]
             | "##handrank##" [ "169" | "1000" | "1326" | "2652" | "p" ]
             | ( "##notes##" | "##dll##" | "##f$debug##" ) anything
             | "##" anything "##" { comment }

A header stands on a line of its own, which a ``//`` comment may end. Published files often
have a slip in some section, so a section's error is kept until a call uses that section.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gpu_equity.control import checkpoint
from gpu_equity.symbols.classes import class_named
from gpu_equity.symbols.parser import (
    LINE_END,
    MAX_STEPS,
    NAME,
    Formula,
    FormulaSource,
    check_length,
    number,
    parse,
    tokens,
    too_large,
)
from gpu_equity.text import shorten
from gpu_equity_client.errors import FormulaError

LISTS = 1000
HAND_RANKS = ("handrank169", "handrank1000", "handrank1326", "handrank2652", "handrankp")

_HEADER = re.compile(r"(?<![^\r\n])[ \t\ufeff]*+##([^#\r\n]++)##[ \t]*+(?://[^\r\n]*+)?(?![^\r\n])")
_DATE = re.compile(r"\s*[0-9]{1,4}[-/.][0-9]")
_NUMBERED_LIST = re.compile(r"list0*([0-9]{1,3})")
_NAMED_LIST = re.compile(r"list(?![0-9]+$)[A-Za-z0-9_$]+")
SETTINGS = ("bankroll", "defcon", "rake", "nit")
_SKIPPED = ("notes", "dll", "f$debug")
_STRAY_MARK = re.compile(r"//[^\r\n]*|/\*.*?\*/|(#|/\*)", re.DOTALL)


@dataclass(eq=False)
class FormulaFile:
    """What a formula file defines. Call ``require`` before using a section."""

    formulas: dict[str, Formula] = field(default_factory=dict)
    lists: dict[str, frozenset[int]] = field(default_factory=dict)
    """The classes in each hand list, by the name that ``list_name`` gives."""
    settings: dict[str, float] = field(default_factory=dict)
    handrank: str = HAND_RANKS[0]
    """The symbol that ``handrank`` stands for."""
    faults: dict[str, FormulaError] = field(default_factory=dict)
    """The error of each section that cannot be used."""

    def has(self, name: str) -> bool:
        """Whether the file has this formula or list, sound or not."""
        return name in self.formulas or name in self.lists

    def require(self, name: str) -> None:
        """Raise a section's error, if it has one."""
        if fault := self.faults.get(name):  # a new error, because calls share the file
            raise FormulaError(fault.cause, text=fault.text, position=fault.position)

    def holds(self, name: str) -> NDArray[np.bool_]:
        """Which of the 169 classes a list holds. A missing list is empty."""
        self.require(name)
        held = np.zeros(169, bool)
        held[list(self.lists.get(name, ()))] = True
        return held


def list_name(word: str) -> str | None:
    """The hand list that a word names, if any. Leading zeros do not count.

    >>> [list_name(word) for word in ("list03", "list_steal", "list1000")]
    ['list3', 'list_steal', None]
    """
    if match := _NUMBERED_LIST.fullmatch(word):
        return f"list{int(match[1])}"
    return word if _NAMED_LIST.fullmatch(word) else None


@lru_cache(maxsize=4)  # a client sends the same file with every part of a batch
def read_file(text: str) -> FormulaFile:
    """Parse a formula file. The result is shared, and must not be changed."""
    check_length(text)
    headers = list(_HEADER.finditer(text))
    if len(headers) > MAX_STEPS:
        raise too_large()
    ends = [header.start() for header in headers] + [len(text)]
    outside = FormulaSource(text, 0, ends[0], "")
    if stray := next(tokens(outside), None):
        raise outside.error("expected a header, such as ##f$name##", stray.position)

    reader, line = _Reader(MAX_STEPS - len(headers)), 1
    for header, start, end in zip(headers, [0, *ends], ends[1:], strict=False):
        checkpoint()
        line += len(LINE_END.findall(text, start, header.start()))
        title = header[1].strip()
        if title.lower() not in _SKIPPED and not (header is headers[0] and _DATE.match(title)):
            heading = FormulaSource(text, header.start(), header.end(), "", line)
            body = FormulaSource(text, header.end(), end, title, line)
            reader.read(title, body, partial(heading.error, position=header.start(1)))
    return reader.file


class _Reader:
    """Adds sections to a file."""

    def __init__(self, steps: int) -> None:
        self.file, self._steps_left = FormulaFile(), steps

    def read(self, title: str, body: FormulaSource, error: Callable[[str], FormulaError]) -> None:
        """Read a section. ``error`` makes an error that points at its header."""
        file, name = self.file, _section_name(title)
        if name is None:
            if next(tokens(body), None):
                raise error(
                    f"unknown section {shorten(title)!r}; the sections are f$NAME, list0 to "
                    f"list{LISTS - 1}, listNAME, {', '.join(SETTINGS)}, handrank, notes and dll"
                )
            return
        try:
            if not self._add(name, body):
                raise error(f"duplicate section {shorten(name)!r}, which differs from the first")
        except FormulaError as fault:
            # A mistyped header or an open comment changes what other sections hold.
            marks = _STRAY_MARK.finditer(body.text, body.start, body.end or 0)
            if any(mark[1] for mark in marks):
                raise
            file.faults.setdefault(name, fault.with_traceback(None))

    def _add(self, name: str, body: FormulaSource) -> bool:
        """Add a section, and return whether it agrees with any earlier one of that name."""
        file = self.file
        if name.startswith("f$"):
            earlier = file.formulas.get(name)
            file.formulas[name] = Formula((), body)  # which stays if the text has an error
            formula = file.formulas[name] = parse(body, self._steps_left)
            self._steps_left -= len(formula.steps)
            return not earlier or _items(earlier) == _items(formula)
        if name.startswith("list"):
            held = file.lists.get(name)
            file.lists[name] = frozenset()
            file.lists[name] = _classes(body)
            return held in (None, file.lists[name])
        file.faults.pop(name, None)  # as in OpenHoldem, the last of a setting's sections counts
        file.settings.pop(name, None)
        if name == "handrank":
            file.handrank = _hand_rank(body)
        elif (value := _setting(body)) is not None:
            file.settings[name] = value
            if name == "nit" and not (value >= 1 and value.is_integer()):
                cause = "the number of trials must be whole, and at least 1; or pass trials"
                raise body.error(cause, next(tokens(body)).position)
        return True


def _section_name(title: str) -> str | None:
    """A section's name in our spelling, or ``None`` if it is of no known kind."""
    if title.startswith("f$"):
        return title if NAME.fullmatch(title) else None
    if title.lower() in (*SETTINGS, "handrank"):
        return title.lower()
    return list_name(title.lower() if title[4:].isdigit() else title)


def _items(formula: Formula) -> list[object]:
    return [step.item for step in formula.steps]


def _classes(body: FormulaSource) -> frozenset[int]:
    held = set()
    for token in tokens(body):
        if (index := class_named(token.text)) is None:
            cause = f"{shorten(token.text)!r} is not a class of hands, such as AA, AKs or AKo"
            raise body.error(cause, token.position)
        held.add(index)
    return frozenset(held)


def _setting(body: FormulaSource) -> float | None:
    found = tokens(body)
    if (first := next(found, None)) is None:
        return None
    token = next(found, first) if first.text == "-" else first
    if stray := token if token.kind != "number" else next(found, None):
        raise body.error("this section holds one number", stray.position)
    return number(token, body) * (1 if token is first else -1)


def _hand_rank(body: FormulaSource) -> str:
    found = tokens(body)
    if (token := next(found, None)) is None:
        return HAND_RANKS[0]
    name = "handrank" + token.text.removeprefix("handrank")
    if stray := token if name not in HAND_RANKS else next(found, None):
        raise body.error(f"this section holds one of {', '.join(HAND_RANKS)}", stray.position)
    return name

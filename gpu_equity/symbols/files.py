"""Formula files.

    file     = { comment } [ "##" DATE "##" anything ] { section }
    section  = "##f$" NAME "##" formula
             | "##list" 0..31 "##" { CLASS }
             | ( "##bankroll##" | "##defcon##" | "##rake##" | "##nit##" ) [ [ "-" ] NUMBER ]
             | "##handrank##" [ "169" | "1000" | "1326" | "2652" | "p" ]
             | ( "##notes##" | "##dll##" | "##f$debug##" ) anything

A header stands on a line of its own, which a ``//`` comment may end.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gpu_equity.control import checkpoint
from gpu_equity.symbols.classes import class_named
from gpu_equity.symbols.parser import (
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

LISTS = 32
HAND_RANKS = ("handrank169", "handrank1000", "handrank1326", "handrank2652", "handrankp")

_HEADER = re.compile(r"(?<![^\r\n])[ \t\ufeff]*+##([^#\r\n]++)##[ \t]*+(?://[^\r\n]*+)?(?![^\r\n])")
_DATE = re.compile(r"\s*[0-9]{1,4}[-/.][0-9]")
_LIST_NAMES = {f"list{index}": index for index in range(LISTS)}
_SETTINGS = ("bankroll", "defcon", "rake", "nit")
_SKIPPED = ("notes", "dll", "f$debug")


@dataclass(eq=False)
class FormulaFile:
    """What a formula file defines."""

    formulas: dict[str, Formula] = field(default_factory=dict)
    lists: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((LISTS, 169), bool))
    """Which classes each hand list holds."""
    settings: dict[str, float] = field(default_factory=dict)
    handrank: str = HAND_RANKS[0]
    """The symbol that ``handrank`` stands for."""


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

    file, seen, steps_left = FormulaFile(), set(), MAX_STEPS - len(headers)
    for header, end in zip(headers, ends[1:], strict=True):
        checkpoint()
        name = header[1].strip()
        body = FormulaSource(text, header.end(), end, name)
        if name in seen:
            raise outside.error(f"duplicate section {shorten(name)!r}", header.start(1))
        seen.add(name)
        if name in _SKIPPED or (header is headers[0] and _DATE.match(name)):
            continue
        if name.startswith("f$") and NAME.fullmatch(name):
            file.formulas[name] = parse(body, steps_left)
            steps_left -= len(file.formulas[name].steps)
        elif name in _LIST_NAMES:
            file.lists[_LIST_NAMES[name], _classes(body)] = True
        elif name in _SETTINGS:
            if (value := _setting(body)) is not None:
                file.settings[name] = value
        elif name == "handrank":
            file.handrank = _hand_rank(body)
        else:
            cause = (
                f"unknown section {shorten(name)!r}; the sections are f$NAME, list0 to "
                f"list{LISTS - 1}, {', '.join(_SETTINGS)}, handrank, notes and dll"
            )
            raise outside.error(cause, header.start(1))
    return file


def _classes(body: FormulaSource) -> list[int]:
    held = set()
    for token in tokens(body):
        if (index := class_named(token.text)) is None:
            cause = f"{shorten(token.text)!r} is not a class of hands, such as AA, AKs or AKo"
            raise body.error(cause, token.position)
        held.add(index)
    return sorted(held)


def _setting(body: FormulaSource) -> float | None:
    found = tokens(body)
    if (first := next(found, None)) is None:
        return None
    token = next(found, first) if first.text == "-" else first
    if stray := token if token.kind != "number" else next(found, None):
        raise body.error("this section holds one number", stray.position)
    value = number(token, body) * (1 if token is first else -1)
    if body.section == "nit" and not (value >= 1 and value.is_integer()):
        raise body.error("the number of trials must be whole, and at least 1", first.position)
    return value


def _hand_rank(body: FormulaSource) -> str:
    found = tokens(body)
    if (token := next(found, None)) is None:
        return HAND_RANKS[0]
    name = "handrank" + token.text.removeprefix("handrank")
    if stray := token if name not in HAND_RANKS else next(found, None):
        raise body.error(f"this section holds one of {', '.join(HAND_RANKS)}", stray.position)
    return name

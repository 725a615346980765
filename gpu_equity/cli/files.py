"""Reads the files that arguments name. This happens on the caller's side, never on a server."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_equity.cli.options import Ordering, flag
from gpu_equity.text import decode_text
from gpu_equity_client.errors import EquityError, InvalidInputError, LimitError
from gpu_equity_client.inputs import Action, Strategy
from gpu_equity_client.paths import local_path

_PREFIX = "file:"
_MAX_BYTES = 200 * 10**6
_ACTIONS = {"f": "F", "fold": "F", "c": "C", "check": "C", "call": "C"}
_ACTIONS |= {"b": "B", "bet": "B", "raise": "B"}

file_names: dict[str, str] = {}
"""The file that each text came from, so that an error in the text can name it."""


def read_file(path: str | Path) -> str:
    """The text of a file, in any supported encoding. ``-`` is the standard input."""
    name = "the standard input" if str(path) == "-" else str(path)
    if not name:
        raise InvalidInputError(f"{_PREFIX} needs a path after it")
    local_path(path, "the file")
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(_MAX_BYTES + 1)
        else:
            with open(os.path.expanduser(path), "rb") as file:  # the shell skips the ~ in file:~
                data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > _MAX_BYTES:
        raise LimitError(f"{name} is longer than {_MAX_BYTES:,} bytes", limit="range_length")
    try:
        text = decode_text(data)
    except EquityError as error:
        raise InvalidInputError(f"{name}: {error.cause}") from None
    if not text.strip():
        raise InvalidInputError(f"{name} is empty")
    file_names[text] = name
    return text


def text_of(argument: str) -> str:
    """An argument itself or, for ``file:PATH``, that file's text."""
    return read_file(argument.removeprefix(_PREFIX)) if argument.startswith(_PREFIX) else argument


def ordering_of(argument: str | None) -> str | None:
    """An ordering's name, or the text of the file that the argument names."""
    if argument is None:
        return None
    if not argument.startswith(_PREFIX) and ("/" in argument or "." in argument):
        return read_file(argument)
    return text_of(argument)


@dataclass
class RangeOptions:
    """What percentages and filters in a range refer to."""

    ordering: Ordering = None
    strategy: list[str] | None = flag(
        "For value filters: fold, call or raise, and its Monker file. Repeatable.",
        "ACTION=PATH",
        "Ranges",
    )
    pot: float | None = flag("Chips already in the pot.", "CHIPS", "Ranges")
    versus: str | None = flag("The opposing range for eq filters.", "RANGE", "Ranges")

    def read(self) -> dict[str, Any]:
        """Read the files, and return keyword arguments for the engine."""
        return {
            "ordering": ordering_of(self.ordering),
            "strategy": Strategy(list(map(_action, self.strategy))) if self.strategy else None,
            "pot": self.pot,
            "versus": None if self.versus is None else text_of(self.versus),
        }


def _action(argument: str) -> Action:
    kind, _, path = argument.partition("=")
    if kind.lower() not in _ACTIONS or not path:
        raise InvalidInputError(
            f"--strategy takes fold=PATH, check=, call=, bet= or raise=, not {argument!r}"
        )
    return Action(_ACTIONS[kind.lower()], monker=read_file(path.removeprefix(_PREFIX)))

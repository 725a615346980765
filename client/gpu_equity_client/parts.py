"""Joining the answers to the parts of a call, with rows numbered as the caller numbers them."""

from __future__ import annotations

import dataclasses
import re
from typing import Any

import numpy as np
from google.protobuf.message import Message

from gpu_equity_client.errors import EquityError
from gpu_equity_client.wire import codec
from gpu_equity_client.wire.status import TextFinder, read_error

_ROW = re.compile(r"\brow (\d+)\b")


class Joiner:
    """Joins responses that arrive in the order of their rows.

    Arrays are concatenated, also inside a dict, with zeros for a part that lacks one. A flag such
    as ``exact`` is true if it is true in every part. Warnings and row errors are collected. Any
    other field is the same in every part.
    """

    def __init__(self, rows: int | None) -> None:
        """``rows`` is the total, or ``None`` if there is only one response."""
        self._rows = rows
        self.values: dict[str, Any] = {}
        self.done = 0
        """The rows received so far."""

    def add(self, response: Message, find_text: TextFinder) -> None:
        """Take the next response."""
        start, part = self.done, codec.read(response)
        in_pieces = part.pop("total", None) is not None  # each piece repeats all the warnings
        if "errors" in part:
            errors = {}
            for entry in part.pop("errors"):
                error = renumber_error(read_error(entry.error, find_text), start)
                errors.update({start + row: error for row in entry.rows})
            self.values.setdefault("errors", {}).update(sorted(errors.items()))
        if self._rows is None:
            self.values |= part
            return
        if "warnings" in part and not in_pieces:
            new = [
                dataclasses.replace(
                    warning,
                    message=_renumber(warning.message, start),
                    row=None if warning.row is None else start + warning.row,
                )
                for warning in part["warnings"]
            ]
            part["warnings"] = list(dict.fromkeys([*self.values.get("warnings", ()), *new]))
        self.done += self._merge(self.values, part, self._rows)

    def _merge(self, whole: dict[str, Any], part: dict[str, Any], total: int) -> int:
        """Returns the number of rows in the part."""
        rows = 0
        for name, value in part.items():
            if isinstance(value, np.ndarray):
                if whole.get(name) is None:
                    whole[name] = np.zeros((total, *value.shape[1:]), value.dtype)
                rows = len(value)
                whole[name][self.done : self.done + rows] = value
            elif isinstance(value, dict):
                rows = self._merge(whole.setdefault(name, {}), value, total) or rows
            elif value is None:
                whole.setdefault(name, None)
            else:
                whole[name] = value and whole.get(name, True) if type(value) is bool else value
        return rows


def renumber_error(error: EquityError, start: int) -> EquityError:
    """Add ``start`` to the row numbers in an error, in place."""
    error.cause = _renumber(error.cause, start)
    error.args = (error.cause,)
    return error


def _renumber(words: str, start: int) -> str:
    return _ROW.sub(lambda match: f"row {start + int(match[1])}", words) if start else words

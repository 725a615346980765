"""Cutting a call's rows into parts, each small enough for one request."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gpu_equity_client.requests.base import RowRequest
from gpu_equity_client.requests.rows import EquityBatchRequest
from gpu_equity_client.scalars import as_text
from gpu_equity_client.wire.arrays import pack
from gpu_equity_client.wire.rpcs import RPCS

PART_BYTES = 8 << 20
"""The approximate limit on the size of one part's request and response together."""
_PART_TEXT = 32 << 20
"""A part ends with the row that takes its distinct range texts past this many characters."""
_USUAL_LIMIT = 1_000_000
"""The size to try first once a request has been refused: just under nginx's default limit."""


class Part(NamedTuple):
    """Consecutive rows as a request. ``rows`` is 0 for a call that was not given as rows."""

    start: int
    rows: int
    message: Any


class Cutter:
    """Makes the parts of one call, of at most ``part_rows`` rows if that is given."""

    def __init__(self, request: RowRequest[Any], part_rows: int | None) -> None:
        self._request = request
        self._most = part_rows or max(min(PART_BYTES // request.row_bytes(), request.part_rows), 1)
        self.total = request.row_count() or 0

    def parts(self, start: int, refused: int | None, probe: bool) -> Iterator[Part]:
        """The parts from row ``start`` on. There is always at least one.

        Args:
            refused: The size in bytes of the smallest request that was too large, if any was.
            probe: Begin with a single row, whose refusal shows that no cut can help.
        """
        rows = self._most
        while True:
            part = self._part(start, 1 if probe else rows)
            if refused is not None and part.rows > 1:
                room = _room(self._part(start, 1).message.ByteSize(), refused)
                while (size := part.message.ByteSize()) > room and part.rows > 1:
                    part = self._part(start, part.rows // 2)
                rows = min(2 * part.rows, self._most) if 2 * size <= room else part.rows
            elif not probe:
                rows = min(2 * rows, self._most)
            yield part
            start, probe = start + part.rows, False
            if start >= self.total:
                return

    def _part(self, start: int, rows: int) -> Part:
        request, rows = self._request, min(rows, self.total - start)
        if isinstance(request, EquityBatchRequest) and isinstance(request.hands, list):
            return _part_of_texts(request, start, rows)
        if rows < self.total:
            request = request.part(slice(start, start + rows))
        return Part(start, rows, RPCS[request.call].write_request(request))


def _room(one_row: int, refused: int) -> int:
    """The size to aim for. Every part repeats the shared arguments, so none is below one row's."""
    if one_row < 0.9 * _USUAL_LIMIT and refused > _USUAL_LIMIT:
        return _USUAL_LIMIT
    return (one_row + refused) // 2


def _part_of_texts(request: EquityBatchRequest, start: int, rows: int) -> Part:
    """Up to this many rows of range strings, as a message that has each distinct string once."""
    numbers: dict[str, int] = {}
    indices: list[list[int]] = []
    size = 0
    for row in request.hands[start : start + rows]:
        for text in row:
            if text not in numbers:
                numbers[text] = len(numbers)
                size += len(text) + 64  # a string's overhead in the server's memory
        indices.append([numbers[text] for text in row])
        if size >= _PART_TEXT:
            break
    part = request.part(slice(start, start + len(indices)))
    del part.hands  # ``ranges`` stands for them
    message = RPCS[part.call].write_request(part)
    message.ranges.texts.extend([as_text(text, "a range") for text in numbers])
    pack(np.array(indices, np.uint32), message.ranges.indices)
    return Part(start, len(indices), message)

"""Sending a batch of range strings: as a stream that carries each distinct string once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpu_equity_client.errors import EquityError
from gpu_equity_client.parts import Joiner, renumber_error
from gpu_equity_client.requests.rows import EquityBatchRequest
from gpu_equity_client.scalars import as_text
from gpu_equity_client.transport import Call, ended_early
from gpu_equity_client.v1 import rows_pb2 as pb
from gpu_equity_client.wire.arrays import pack
from gpu_equity_client.wire.rpcs import RPCS
from gpu_equity_client.wire.status import text_finder

_PART_TEXT = 2 << 20
"""A part ends with the row that takes its new range texts past this many characters."""
_STREAM_TEXT = 32 << 20
"""The same for a stream, because the server keeps its texts. The next stream starts afresh."""


class Batch:
    """One batch of range strings. If its stream breaks, it resumes at the first unanswered row."""

    def __init__(self, request: EquityBatchRequest, part_rows: int) -> None:
        self._whole, self._hands, self._part_rows = request, request.hands, part_rows
        self._joiner = Joiner(len(request.hands))

    def run(self, call: Call) -> dict[str, Any]:
        """Send every row, and return the fields of the joined responses."""
        find_text = text_finder(
            lambda: {as_text(text, "a range") for row in self._hands for text in row}
        )

        def read(responses: Iterator[pb.StreamEquityBatchResponse]) -> None:
            for response in responses:
                self._joiner.add(response.result, find_text)

        while (before := self._joiner.done) < len(self._hands):
            try:
                call.stream(
                    "StreamEquityBatch", lambda: self._requests(self._joiner.done), read, find_text
                )
            except EquityError as error:
                raise renumber_error(error, self._joiner.done) from None
            if self._joiner.done == before:
                raise ended_early()
        return self._joiner.values

    def _requests(self, start: int) -> Iterator[pb.StreamEquityBatchRequest]:
        """The requests of one stream. Each carries only the texts that are new to the stream."""
        numbers: dict[str, int] = {}
        sent = 0
        while start < len(self._hands) and sent < _STREAM_TEXT:
            texts: list[str] = []
            indices: list[list[int]] = []
            full = sent + _PART_TEXT
            for row in self._hands[start : start + self._part_rows]:
                for text in row:
                    if text not in numbers:
                        numbers[text] = len(numbers)
                        texts.append(as_text(text, "a range"))
                        sent += len(text) + 64  # a string's overhead in the server's memory
                indices.append([numbers[text] for text in row])
                if sent >= full:
                    break
            part = self._whole.part(slice(start, start + len(indices)))
            del part.hands  # ``ranges`` stands for them
            message = RPCS[part.call].write_request(part)
            message.ranges.texts.extend(texts)
            pack(np.array(indices, np.uint32), message.ranges.indices)
            yield pb.StreamEquityBatchRequest(request=message)
            start += len(indices)

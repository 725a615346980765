"""Streams the lines of a text file of any size."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Iterable
from typing import IO, NamedTuple

from gpu_equity.text import HEAD_BYTES, detect_encoding

LONGEST_LINE = 1 << 26
TOO_LONG = f"the line is longer than {LONGEST_LINE:,} characters"


class Line(NamedTuple):
    """One line, with its line end."""

    number: int
    text: str | None
    """``None`` if it is longer than ``LONGEST_LINE``."""


class Lines:
    """Numbered lines, which can be put back."""

    def __init__(self, file: IO[bytes]) -> None:
        first_line = file.readline(HEAD_BYTES)
        file.seek(0)
        # ASCII fits both UTF-8 and Windows-1252, so detect on the first block that is not ASCII.
        blocks = iter(lambda: file.read(HEAD_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), first_line)
        file.seek(0)
        # A byte that does not decode becomes a surrogate, which makes its row a bad row.
        self._text = io.TextIOWrapper(file, detect_encoding(sample), "surrogateescape")
        self._number = 0
        self._returned: deque[Line] = deque()

    def __iter__(self) -> Lines:
        return self

    def __next__(self) -> Line:
        if self._returned:
            return self._returned.popleft()
        text = self._text.readline(LONGEST_LINE)
        if not text:
            raise StopIteration
        self._number += 1
        if len(text) == LONGEST_LINE:
            while text and not text.endswith("\n"):
                text = self._text.readline(1 << 20)
            return Line(self._number, None)
        # Concatenated files have byte-order marks and DOS end-of-file marks in the middle.
        return Line(self._number, text.lstrip("\ufeff").removesuffix("\x1a"))

    def put_back(self, lines: Iterable[Line]) -> None:
        """Make these the next lines again."""
        self._returned.extendleft(reversed(list(lines)))

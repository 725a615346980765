"""The lines of a text file of any size, in the encodings and line ends that people save."""

from __future__ import annotations

import codecs
import io
from collections import deque
from collections.abc import Iterable
from typing import IO, NamedTuple

LONGEST_LINE = 1 << 26
TOO_LONG = f"the line is longer than {LONGEST_LINE:,} characters"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("gpu-equity-cp1252", _as_windows)


class Line(NamedTuple):
    """One line, with its end."""

    number: int
    text: str | None
    """``None`` if it is too long to hold."""


class Lines:
    """Numbered lines, which can be put back. What is not UTF-8 or -16 is read as Windows-1252."""

    def __init__(self, file: IO[bytes]) -> None:
        encoding = _encoding(file.read(200))
        file.seek(0)
        errors = "gpu-equity-cp1252" if encoding == "utf-8" else "replace"
        self._text = io.TextIOWrapper(file, encoding, errors)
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
        # Files that were joined end to end have marks of their start and end in the middle.
        return Line(self._number, text.lstrip("\ufeff").removesuffix("\x1a"))

    def put_back(self, lines: Iterable[Line]) -> None:
        """Make these the next lines again."""
        self._returned.extendleft(reversed(list(lines)))


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    for start, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):  # ASCII leaves zeros between
        if 4 * head[start::2].count(0) > len(head):
            return encoding
    return "utf-8"

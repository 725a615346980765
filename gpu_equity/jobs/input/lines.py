"""Streams the lines of a text file of any size."""

from __future__ import annotations

import io
from collections import deque
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_equity.jobs.card_texts import Flags, bytes_of, flags
from gpu_equity.text import HEAD_BYTES, detect_encoding

BLOCK_CHARACTERS = 1 << 19
LONGEST_LINE = 1 << 26
TOO_LONG = f"the line is longer than {LONGEST_LINE:,} characters"


class Line(NamedTuple):
    """One line, with its line end."""

    number: int
    text: str | None
    """``None`` if it is longer than ``LONGEST_LINE``."""


class TextBlock:
    """Consecutive whole lines. Those that hold a byte that did not decode match no pattern."""

    def __init__(self, first: int, text: str) -> None:
        data = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
        self._offsets = np.append(0, np.flatnonzero(data == ord("\n")) + 1).astype(np.int32)
        self._data, self.numbers = data, np.arange(first, first + len(self))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def lines(self, places: Iterable[int]) -> Iterator[Line]:
        """The lines at these places, counted from 0."""
        data, offsets, first = self._data.data, self._offsets.tolist(), int(self.numbers[0])
        for at in map(int, places):
            yield _line(
                first + at, str(data[offsets[at] : offsets[at + 1]], errors="surrogatepass")
            )

    def matching(self, pattern: str) -> Flags:
        """Which lines match an RE2 pattern, from start to end. It is applied to their bytes."""
        lines = self._array(pa.binary())
        found = flags(pc.match_substring_regex(lines, f"^{pattern}\n"))
        if self._data.max() >= 0xED:  # the first byte of a surrogate, or of a byte-order mark
            found &= ~flags(pc.match_substring_regex(lines, r"\xed[\xa0-\xbf]|\xef\xbb\xbf"))
        return found

    def captured(self, pattern: str, chosen: Flags) -> pa.StructArray:
        """The named groups of an RE2 pattern, in the chosen lines, which must match it."""
        return pc.extract_regex(self._array(pa.string()).filter(chosen), f"^{pattern}\n")

    def joined(self, chosen: Flags) -> pa.Buffer:
        """The chosen lines, as UTF-8."""
        lines = self._array(pa.string())
        return pa.py_buffer(bytes_of(lines if chosen.all() else lines.filter(chosen))[1])

    def _array(self, kind: pa.DataType) -> pa.Array:
        buffers = [None, pa.py_buffer(self._offsets), pa.py_buffer(self._data)]
        return pa.Array.from_buffers(kind, len(self), buffers)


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
        self._begun = ""  # the part of the next line that was read with a block
        self._returned: deque[Line] = deque()

    def __iter__(self) -> Lines:
        return self

    def __next__(self) -> Line:
        if self._returned:
            return self._returned.popleft()
        text, self._begun = self._begun + self._text.readline(LONGEST_LINE - len(self._begun)), ""
        if not text:
            raise StopIteration
        self._number += 1
        if len(text) == LONGEST_LINE:
            while text and not text.endswith("\n"):
                text = self._text.readline(1 << 20)
            return Line(self._number, None)
        return _line(self._number, text)

    def block(self) -> TextBlock | None:
        """Take the next whole lines together, unless some line has to be taken singly first."""
        if self._returned or self._begun:
            return None
        text, end, self._begun = self._text.read(BLOCK_CHARACTERS).rpartition("\n")
        if not end:
            return None
        block = TextBlock(self._number + 1, text + end)
        self._number += len(block)
        return block

    def put_back(self, lines: Iterable[Line]) -> None:
        """Make these the next lines again."""
        self._returned.extendleft(reversed(list(lines)))


def _line(number: int, text: str) -> Line:
    # Concatenated files have byte-order marks and DOS end-of-file marks in the middle.
    return Line(number, text.lstrip("\ufeff").removesuffix("\x1a"))

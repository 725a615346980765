"""Normalises pasted text for the parsers, and maps positions back to the original for errors."""

from __future__ import annotations

import re
import string
from array import array
from bisect import bisect_right
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpu_equity import text as files
from gpu_equity.cache import lazy
from gpu_equity.ranges.bounds import MAX_EDITS, check_length
from gpu_equity.ranges.search import WINDOW, filled_window, find_all
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import SUIT_SYMBOLS
from gpu_equity_client.errors import InvalidInputError, LimitError, RangeError

_LOOK_ALIKES = {
    " ": "\t\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "\n": "\r\v\f\x85\u2028\u2029",
    '"': "'“”„‟‘’‚‛«»″",
    "-": "‐‑‒–—―−",
    ",": "，",
    ";": "；",
    ":": "：",
    "*": "∗",
}
# Each character maps to one, so positions stay. ``str.upper`` would turn ß into SS.
_NORMALISE = str.maketrans(
    {odd: plain for plain, odds in _LOOK_ALIKES.items() for odd in odds}
    | {symbol: suit.upper() for symbol, suit in SUIT_SYMBOLS.items()}
    | dict(zip(string.ascii_lowercase, string.ascii_uppercase, strict=True))
)
_INVISIBLE = re.compile("[\ufeff\ufe0e\ufe0f\u200b-\u200f\u2060]{1,4096}")
_GAP = re.compile("[ \n,;]++")
_LONG_GAP = re.compile("[ \n,;]{64,4096}+")
_WORD = re.compile("[A-Z0-9.]++")

_Replace = Callable[[re.Match[str]], str]


class RangeSource:
    """A text in upper case, with plain spaces, quotes and dashes, and ``\\n`` between lines.

    >>> source = RangeSource.of("\\ufeffq♠j♠, 99–77")
    >>> source.text, source.origin(0)
    ('QSJS, 99-77', 1)
    """

    def __init__(
        self,
        original: str,
        text: str,
        edit: tuple[RangeSource, re.Pattern[str], _Replace] | None = None,
        cut: tuple[RangeSource, int] | None = None,
    ) -> None:
        self.original = original
        self.text = text
        self._edit = edit
        self._cut = cut

    @staticmethod
    def of(original: str) -> RangeSource:
        """Normalise the caller's text."""
        check_length(len(original))
        if len(original) <= WINDOW and original.isascii():
            return RangeSource(original, original.translate(_NORMALISE))
        pieces = [original[chunk].translate(_NORMALISE) for chunk in chunks(len(original), WINDOW)]
        source = RangeSource(original, "".join(pieces))
        if not source.text.isascii():
            source = source.edited(_INVISIBLE, lambda _: "")
        # The parsers match a gap or a word in one regex call, which holds the GIL: keep it short.
        if filled_window(_GAP, source.text) is not None:
            source = source.edited(_LONG_GAP, _short_gap)
        if (at := filled_window(_WORD, source.text)) is not None:
            raise source.error(f"a word or number here is over {WINDOW:,} characters long", at)
        return source

    def edited(self, pattern: re.Pattern[str], replace: _Replace) -> RangeSource:
        """This text with every match replaced."""
        pieces, at = [], 0
        for count, match in enumerate(find_all(pattern, self.text)):
            if count == MAX_EDITS:
                raise LimitError(
                    "the text has more macros, or invisible or foreign characters, than the limit "
                    f"range_edits, which is {MAX_EDITS:,}",
                    limit="range_edits",
                )
            pieces.append(self.text[at : match.start()] + replace(match))
            at = match.end()
        if not pieces:
            return self
        pieces.append(self.text[at:])
        text = "".join(["".join(pieces[chunk]) for chunk in chunks(len(pieces))])
        return RangeSource(self.original, text, (self, pattern, replace))

    def piece(self, start: int, end: int) -> RangeSource:
        """A part of this text, to be read by itself. Its errors still point into the original."""
        return RangeSource(self.original, self.text[start:end], cut=(self, start))

    def origin(self, at: int) -> int:
        """The position in the original of position ``at``. A replacement maps to its start."""
        if self._cut:
            return self._cut[0].origin(self._cut[1] + at)
        return self._edit[0].origin(self._unedited(at)) if self._edit else at

    def uncut(self, at: int) -> int:
        """For a piece, the position of ``at`` in the whole text. Otherwise ``at`` itself."""
        if self._cut:
            return self._cut[0].uncut(self._cut[1] + at)
        if self._edit and self._edit[0]._cut:
            return self._edit[0].uncut(self._unedited(at))
        return at

    def written(self, at: int) -> str:
        """The character at ``at``, as the caller wrote it."""
        return self.original[self.origin(at)]

    def _unedited(self, at: int) -> int:
        index = bisect_right(self._spans[:, 0], at) - 1
        if index >= 0:
            _, end, old_start, old_end = self._spans[index].tolist()
            at = old_start if at < end else old_end + at - end
        return at

    def quote(self, start: int, end: int) -> str:
        """A short piece of the original, in quotes and safe to print."""
        piece = self.original[self.origin(start) : self.origin(end)].strip()
        return repr(piece if len(piece) <= 30 else piece[:27] + "...")

    def error(self, cause: str, at: int) -> RangeError:
        """An error that points at ``at``."""
        return RangeError(cause, text=self.original, position=self.origin(at))

    @lazy
    def _spans(self) -> NDArray[np.int32]:
        """Each replacement's start and end, in this text and in the one before the edit."""
        assert self._edit is not None
        before, pattern, replace = self._edit
        spans, growth = array("i"), 0
        for match in find_all(pattern, before.text):
            start, length = match.start() + growth, len(replace(match))
            spans.extend((start, start + length, *match.span()))
            growth += length - len(match[0])
        return np.array(spans, np.int32).reshape(-1, 4)


Source = RangeSource  # the former name


def _short_gap(gap: re.Match[str]) -> str:
    """A few characters that separate items as this run of blanks and commas does."""
    marks = gap[0].replace(" ", "").replace("\n", "")[:2]
    return marks + ("\n" if "\n" in gap[0] else " ")


def decode_text(data: bytes) -> str:
    """The text of a saved range file. Raises `RangeError` if the bytes are not text."""
    try:
        return files.decode_text(data)
    except InvalidInputError as error:
        raise RangeError(error.cause) from None

"""Users' text: decoding a saved file, and quoting from it in messages and spreadsheets."""

from __future__ import annotations

import re

from gpu_equity_client.errors import InvalidInputError

HEAD_BYTES = 1 << 16
"""How much of a large file to pass to `detect_encoding`."""

# Given more candidates, the detector takes suit symbols and short ranges for other scripts.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]

_FORMULA_STARTS = frozenset("=+-@＝＋－＠#'")
_LETTERS_OF_A_NUMBER = re.compile(
    r"(?<=\d) ?(?:[etz]|[ap]\.?m?)(?![a-z])"  # an exponent, or part of a time
    r"|(?<![a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)[a-z]*"
)


def decode_text(data: bytes) -> str:
    """The text of a whole file, with ``\\n`` for every kind of line end.

    It reads UTF-8, Windows-1252, and UTF-16 or UTF-32 with a byte-order mark, and raises
    `InvalidInputError` for anything else.

    >>> decode_text("AA\\r\\nKK".encode("utf-16"))
    'AA\\nKK'
    """
    text, _ = _decode(data)
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def detect_encoding(head: bytes) -> str:
    """The codec for a file whose first `HEAD_BYTES` bytes (or all, if fewer) are ``head``.

    It accepts what `decode_text` accepts. The codec drops a byte-order mark. A head of plain
    ASCII counts as UTF-8, so the reader must decide what to do with a later byte that is not.

    >>> detect_encoding("A♠K♠".encode("utf-8-sig")), detect_encoding("99–77".encode("cp1252"))
    ('utf_8_sig', 'cp1252')
    """
    end = min(len(head), HEAD_BYTES)
    if end == HEAD_BYTES:  # the last character may be cut in two; steps of 4 keep UTF-32 whole
        while end > 4 and not head[end - 2 : end].isascii():
            end -= 4
    return _decode(head[:end])[1]


def shorten(word: str) -> str:
    """Truncate a word of the caller's for use in a message."""
    return word if len(word) <= 60 else word[:57] + "..."


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet keeps as text.

    Text that it could run as a formula, or read as a number, a date, a time or a truth value, gets
    an apostrophe in front. So does text that starts with one, so that a reader gets any text back
    by removing one leading apostrophe. Names of months and days are recognised in English only.

    >>> print(*map(spreadsheet_text, ["=1+1", "22+", "5-3", "15%", "1/4", "AKs,22+", "2c3d4h"]))
    '=1+1 '22+ '5-3 '15% '1/4 AKs,22+ 2c3d4h
    """
    bare = text.strip().lower()
    numeric = any(map(str.isdigit, bare)) and not any(
        map(str.isalpha, _LETTERS_OF_A_NUMBER.sub("", bare))
    )
    active = bare[:1] in _FORMULA_STARTS or text[:1].isspace() or bare in ("true", "false")
    return "'" + text if numeric or active else text


def _decode(data: bytes) -> tuple[str, str]:
    from charset_normalizer import from_bytes  # slow to import, and most commands read no file

    # The detector's own first choice is cp1252 for some valid UTF-8 with few foreign characters.
    matches = from_bytes(data, cp_isolation=_ENCODINGS)
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise InvalidInputError(
            "the file is not text, is cut short, or is UTF-16 with no byte-order mark; "
            "save it as plain text in UTF-8"
        )
    has_utf8_mark = match.bom and match.encoding == "utf_8"
    return str(match), "utf_8_sig" if has_utf8_mark else match.encoding

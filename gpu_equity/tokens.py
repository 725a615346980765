"""Bearer tokens and their files, as both the server and the command line read them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from gpu_equity.text import decode_text
from gpu_equity_client.errors import InvalidInputError

_COMMENT = re.compile(r"(^|\s)#.*")
_MAX_BYTES = 1 << 24


def read_token_file(path: str | Path) -> Iterator[str]:
    """The tokens of a file, one per line, of which there is at least one.

    A ``#`` at the start of a line or after a space begins a comment. ``-`` is the standard input.
    """
    source = f"the token file {path}"
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(_MAX_BYTES + 1)
        else:
            with open(os.path.expanduser(path), "rb") as file:
                data = file.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise InvalidInputError(f"it is longer than {_MAX_BYTES:,} bytes")
        lines = [_COMMENT.sub("", line).strip() for line in decode_text(data).split("\n")]
    except OSError as error:
        raise InvalidInputError(f"cannot read {source}: {error.strerror}") from None
    except InvalidInputError as error:
        raise InvalidInputError(f"cannot read {source}: {error.cause}") from None
    if not any(lines):
        raise InvalidInputError(f"{source} holds no token")
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line)
    return (as_token(line, f"line {number} of {source}") for number, line in numbered)


def as_token(text: str, source: str) -> str:
    """Check one token. An error names its source, and never shows the text."""
    token = text.strip()
    if not token:
        raise InvalidInputError(f"{source} holds no token")
    if not re.fullmatch("[!-~]+", token):
        raise InvalidInputError(f"{source} is not one word of printable ASCII, as a token must be")
    return token

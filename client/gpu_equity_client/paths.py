"""The check that a path is local. Some libraries would take it for a URL, and connect to it."""

from __future__ import annotations

import os
import re
from pathlib import Path

from gpu_equity_client.errors import InvalidInputError

# One letter is a Windows drive. ``Path`` merges a URL's slashes, and fsspec chains with ``::``.
_URL = re.compile(r"(?:\w+::)*[A-Za-z][A-Za-z0-9+.-]+:[/\\]")


def local_path(path: str | os.PathLike[str], name: str = "the folder") -> Path:
    """A file's or folder's path. A URL is refused, also after ``Path`` has merged its slashes.

    >>> local_path("run-16:00").name
    'run-16:00'
    """
    # Before ``fspath``, with which some cloud libraries' path objects download their file.
    if _URL.match(str(path)):
        raise InvalidInputError(
            f"{path} is a URL, and {name} must be a local path; mount the storage, or copy to or "
            "from it with its own tools"
        )
    text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
    if not isinstance(text, str) or not text or "\0" in text:
        raise InvalidInputError(f"{name} must be a path, not {path!r:.60}")
    found = Path(text)
    return found.absolute() if _URL.match(str(found)) else found  # ./s3:/x has lost its dot

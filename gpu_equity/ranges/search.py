"""Searching long texts in windows, because a regular expression holds the GIL until it returns."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpu_equity.control import checkpoint

WINDOW = 1 << 16
"""Characters searched at a time."""

_MARGIN = 1 << 13


def find_all(pattern: re.Pattern[str], text: str, at: int = 0) -> Iterator[re.Match[str]]:
    """``pattern.finditer(text, at)``, for a pattern that never matches the empty string.

    A match may be of any length, but its first ``_MARGIN`` characters must match by themselves.
    """
    width = WINDOW
    while (end := at + width) < len(text):
        checkpoint()
        resume = end - _MARGIN
        for match in pattern.finditer(text, at, end):
            if match.end() > end - _MARGIN:  # the window's end may have changed it
                resume = min(resume, match.start())
                break
            yield match
        width = WINDOW if resume > at else 2 * width
        at = resume
    yield from pattern.finditer(text, at)


def find(pattern: re.Pattern[str], text: str, at: int = 0) -> re.Match[str] | None:
    """``pattern.search(text, at)``, for a pattern that ``find_all`` takes."""
    if len(text) - at <= WINDOW:
        return pattern.search(text, at)
    return next(find_all(pattern, text, at), None)


def spans_of_lines(text: str, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, int]]:
    """Cut ``text[start:stop]`` after line breaks, into spans of about a window each."""
    stop = len(text) if stop is None else stop
    while start < stop:
        checkpoint()
        end = text.find("\n", start + WINDOW, stop) + 1 or stop
        yield start, end
        start = end


def filled_window(run: re.Pattern[str], text: str) -> int | None:
    """The start of a window that ``run`` matches entirely. This finds any run of two windows."""
    for start in range(0, len(text) - WINDOW + 1, WINDOW):
        if run.fullmatch(text, start, start + WINDOW):
            return start
    return None

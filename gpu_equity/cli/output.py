"""Printing. Results go to the standard output, and everything else to the standard error."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gpu_equity_client.cards import format_cards

if TYPE_CHECKING:
    from rich.console import Console

_UNLIMITED = 1 << 16
_NARROWEST_TEXT, _WIDEST_TEXT = 12, 48
_JSON_ROWS = 1 << 14


def printable(text: str) -> str:
    """Untrusted text on one line, with its control characters escaped.

    >>> print(printable("AA\\x1b[2J\\nKK"))
    AA\\x1b[2J KK
    """
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else " " if char.isspace() else ascii(char)[1:-1]
        for char in text
    )


def console(stderr: bool = False) -> Console:
    """A console that prints text literally, with no markup, emoji codes or highlighting."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_line(text: str = "", style: str | None = None) -> None:
    """Print one line of a result."""
    console().print(printable(text), style=style)


def print_notice(label: str, message: str, style: str = "yellow") -> None:
    """Print a warning or an error."""
    from rich.text import Text

    console(stderr=True).print(Text.assemble((f"{label}: ", f"bold {style}"), printable(message)))


def warn(warnings: Iterable[object]) -> None:
    """Print a result's warnings."""
    for warning in warnings:
        print_notice("warning", str(warning))


def print_columns(
    columns: Sequence[tuple[str, Sequence[str]]], left: Sequence[int], shrink: int | None
) -> None:
    """Print titled columns, aligned right unless their numbers are in ``left``.

    Only the column ``shrink`` is truncated to fit, because a truncated number would mislead.
    """
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table
    from rich.text import Text

    out = console()
    cells = [[printable(title), *map(printable, column)] for title, column in columns]
    layout = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    widths = [max(map(cell_len, each)) + 2 for at, each in enumerate(cells) if at != shrink]
    room = out.width - sum(widths) - 1 if out.is_terminal else _WIDEST_TEXT
    for at, (title, *_) in enumerate(cells):
        max_width = min(max(room, _NARROWEST_TEXT), _WIDEST_TEXT) if at == shrink else None
        justify: Any = "left" if at in left else "right"
        layout.add_column(title, justify=justify, no_wrap=True, max_width=max_width)
    for row in zip(*(each[1:] for each in cells), strict=True):
        layout.add_row(*row)
    out.width = _UNLIMITED
    for segments in out.render_lines(layout, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        out.print(line)


def percents(shares: Iterable[float], decimals: int = 2) -> list[str]:
    """Shares as percentages."""
    return [f"{share:.{decimals}%}" for share in shares]


def bars(values: Sequence[float], width: int = 40) -> list[str]:
    """A bar for each value, the largest being ``width`` long."""
    block, scale = "#" if console().options.ascii_only else "█", width / (max(values) or 1)
    return [block * round(value * scale) for value in values]


def decimals_for(stderr: float, least: int = 2) -> int:
    """The decimals that show two digits of a standard error.

    >>> decimals_for(0.049), decimals_for(0)
    (3, 2)
    """
    return min(max(least, 1 - math.floor(math.log10(stderr))), 8) if stderr > 0 else least


def hand_text(cards: Iterable[int]) -> str:
    """A hand as players write it, highest card first."""
    return format_cards(sorted(cards, reverse=True))


def plural(number: int, noun: str) -> str:
    """A count with its noun."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(result: Any = None, **more: Any) -> None:
    """Print a result's fields and ``more`` as one line of JSON, writing arrays in blocks."""
    write, encode = sys.stdout.write, json.JSONEncoder(allow_nan=False, default=_encodable).encode
    items = more if result is None else _encodable(result) | more
    write("{")
    for number, (name, value) in enumerate(items.items()):
        write(f"{', ' * bool(number)}{encode(name)}: ")
        if isinstance(value, np.ndarray):
            write("[")
            for at in range(0, len(value), _JSON_ROWS):
                write(", " * bool(at) + encode(value[at : at + _JSON_ROWS])[1:-1])
            write("]")
        else:
            write(encode(value))
    write("}\n")


def _encodable(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value.tolist()

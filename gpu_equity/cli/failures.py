"""Turns an exception into a message and an exit status."""

from __future__ import annotations

from typing import Any

from rich.cells import cell_len

from gpu_equity.cli.files import file_names
from gpu_equity.cli.output import console, print_notice, printable
from gpu_equity_client.errors import EquityError, InvalidInputError

FAILED, BAD_INPUT = 1, 2


def report(error: Exception) -> int:
    """Explain a failure on the standard error, and return the exit status for it."""
    if isinstance(error, EquityError):
        _explain(error)
        return BAD_INPUT if isinstance(error, InvalidInputError) else FAILED
    if hasattr(error, "format_message"):  # typer's usage errors, whose classes are not public
        _explain_usage(error)
        return BAD_INPUT
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}"
    elif isinstance(error, MemoryError):
        message = "this machine ran out of memory"
    else:
        message = f"unexpected {error!r}; set GPU_EQUITY_TRACEBACK=1 to see where"
    print_notice("error", message, "red")
    return FAILED


def _explain_usage(error: Any) -> None:
    print_notice("error", error.format_message(), "red")
    if context := getattr(error, "ctx", None):
        console(stderr=True).print(f"Try '{context.command_path} --help'.")


def _explain(error: EquityError) -> None:
    text, position = error.text, error.position
    seat = "" if error.seat is None else f"seat {error.seat}: "
    name = file_names.get(text or "")
    if not text or position is None:
        print_notice("error", f"{seat}{error.cause}{f' (in {name})' if name else ''}", "red")
        return
    position = min(position, len(text))
    start = text.rfind("\n", 0, position) + 1
    end = text.find("\n", position)
    place = f"column {position - start + 1}"
    if name or "\n" in text:
        number = text.count("\n", 0, start) + 1
        place = f"{f'{name}, ' if name else ''}line {number}, {place}"
    print_notice("error", f"{seat}{error.cause} ({place})", "red")
    out = console(stderr=True)
    shown, indent = excerpt(text[start : None if end < 0 else end], position - start, out.width - 3)
    if not out.encoding.startswith("utf"):  # characters that it lacks are printed as escapes
        before = next(shown[:at] for at in range(len(shown) + 1) if cell_len(shown[:at]) >= indent)
        indent = len(before.encode(out.encoding, "backslashreplace"))
    out.print(f"  {shown}")
    out.print(f"  {' ' * indent}^", style="bold red")


def excerpt(line: str, column: int, width: int) -> tuple[str, int]:
    """The part of a line around ``column`` that fits ``width``, and that column's offset.

    >>> excerpt("AA,KK,QQ,JJ,TT,99,88,7x,66,55,44,33,22", 22, 21)
    ('...TT,99,88,7x,66,...', 13)
    """
    width = max(width, 20)
    before = [printable(char) for char in line[max(column - width - 1, 0) : column]]
    after = [printable(char) for char in line[column : column + width + 1]]
    room = max(width * 2 // 3 - 1, width - 1 - cell_len("".join(after)))
    left = "".join(reversed(_fitted(before[::-1], room)))
    return left + "".join(_fitted(after, width - cell_len(left))), cell_len(left)


def _fitted(pieces: list[str], width: int) -> list[str]:
    """All the pieces, or the first of them and three dots, in ``width`` cells."""
    if cell_len("".join(pieces)) <= width:
        return pieces
    while pieces and cell_len("".join(pieces)) > width - 3:
        pieces.pop()
    return [*pieces, "..."]

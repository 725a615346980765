"""The options that commands share, and the parsers of their values."""

from __future__ import annotations

import functools
import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields, is_dataclass
from decimal import Decimal
from typing import Annotated, Any

import typer

from gpu_equity_client.errors import InvalidInputError

_AMOUNT = re.compile(r"([0-9]{1,30}(?:\.[0-9]+)?(?:e\+?[0-9]{1,2})?) ?([kmgt]i?)?(b?)")
_THOUSANDS = re.compile(r"[0-9]{1,3}(,[0-9]{3})+")


def option(name: str, about: str, metavar: str | None = None, panel: str | None = None) -> Any:
    """A flag. Its metavar selects the parser: ``COUNT``, for example, takes ``1e9`` and ``20M``."""
    parser = _PARSERS.get(metavar or "")
    shown = metavar or ""  # with None, the help would show a switch as taking a <bool>
    return typer.Option(name, help=about, metavar=shown, rich_help_panel=panel, parser=parser)


def flag(about: str, metavar: str | None = None, panel: str | None = None) -> Any:
    """A dataclass field that is a flag of the same name. With no metavar, it is a switch."""
    described = {"about": about, "metavar": metavar, "panel": panel}
    return field(default=None if metavar else False, metadata=described)


def flag_name(field_name: str) -> str:
    """The flag for a field, such as ``--max-rows`` for ``max_rows``."""
    return "--" + field_name.replace("_", "-")


def amount(text: str | int, *, size: bool = False) -> int:
    """Parse a count or, with ``size``, a number of bytes, which is rounded.

    >>> amount("1e6"), amount("2.5M"), amount("10,000"), amount("64MiB", size=True)
    (1000000, 2500000, 10000, 67108864)
    """
    spelled = str(text).strip().lower().replace("_", "")
    if _THOUSANDS.fullmatch(spelled):
        spelled = spelled.replace(",", "")
    if match := _AMOUNT.fullmatch(spelled):
        digits, unit, byte_suffix = match.groups(" ")
        value: Decimal = Decimal(digits) * (1024 if "i" in unit else 1000) ** " kmgt".index(unit[0])
        ambiguous = byte_suffix and unit == " "  # as a count, 5B more likely means 5 billion
        if size or (value == int(value) and not ambiguous):
            return round(value)
    wanted = "a size such as 5000, 2G or 64MiB" if size else "a count such as 5000, 1e9 or 20M"
    raise typer.BadParameter(f"{text!r} is not {wanted}")


def number(text: str | float) -> float:
    """Parse a finite number."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        hint = "; write a decimal point, and no commas" if "," in str(text) else ""
        raise typer.BadParameter(f"{text!r} is not a finite number{hint}")
    return value


def share(text: str | float) -> float:
    """Parse a fraction or a percentage.

    >>> share("0.005"), share("0.5%")
    (0.005, 0.005)
    """
    spelled = str(text).strip()
    return number(spelled[:-1]) / 100 if spelled.endswith("%") else number(text)


_PARSERS: dict[str, Callable[[str], object]] = {
    "COUNT": amount,
    "BYTES": lambda text: amount(text, size=True),
    "SHARE": share,
    "SECONDS": number,
    "CHIPS": number,
}


def number_in_flag(text: str, flag: str) -> float:
    """Parse a number that is only part of a flag's value."""
    try:
        return number(text)
    except typer.BadParameter:
        raise InvalidInputError(f"{flag} takes numbers, not {text!r}") from None


def split_list(values: Iterable[str] | None) -> list[str]:
    """The items of a flag that may be repeated, or given once with commas.

    >>> split_list(["ehs, ochs", "ppot"])
    ['ehs', 'ochs', 'ppot']
    """
    return [item for value in values or () for item in value.replace(",", " ").split()]


def method_of(exact: bool, sample: bool) -> str:
    """The ``method`` that ``--exact`` and ``--sample`` stand for."""
    if exact and sample:
        raise InvalidInputError("--exact and --sample exclude each other")
    return "exact" if exact else "sample" if sample else "auto"


def refuse(given: Mapping[str, object], why: str) -> None:
    """Raise an error if any of these flags was given, so that none is silently ignored."""
    for flag, value in given.items():
        if value is not None and value is not False:
            raise InvalidInputError(f"{flag} {why}")


GameName = Annotated[
    str, option("--game", "holdem, shortdeck, plo4, plo5, plo6, plo4_hilo and so on.", "NAME")
]
Dead = Annotated[str, option("--dead", "Cards that are out of the deck.", "CARDS")]
Json = Annotated[bool, option("--json", "Print the result's fields as JSON.")]
Exact = Annotated[bool, option("--exact", "Enumerate, however long it takes.", panel="Method")]
Sample = Annotated[
    bool, option("--sample", "Sample, even if exact would be quick.", panel="Method")
]
Stderr = Annotated[
    float | None,
    option("--stderr", "Stop at this standard error, such as 0.1%.", "SHARE", "Method"),
]
Seed = Annotated[int | None, option("--seed", "Makes sampling repeatable.", "N", "Method")]
Timeout = Annotated[
    float | None, option("--timeout", "Give up after this long. Default: never.", "SECONDS")
]
Syntax = Annotated[
    str,
    option("--syntax", "auto, slice, stove, filter, ppt, monker, table or json.", "NAME", "Ranges"),
]
Ordering = Annotated[
    str | None,
    option(
        "--ordering",
        "The ranking of hands that defines 15%: a name or file:PATH.",
        "ORDER",
        "Ranges",
    ),
]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses of options: typer sees their fields as its parameters."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command, eval_str=True).parameters.items():
        group = parameter.annotation
        if isinstance(group, type) and is_dataclass(group):
            members = inspect.signature(group, eval_str=True).parameters
            groups[name] = group, list(members)
            for each in fields(group):
                kind = members[each.name].annotation
                if each.metadata:
                    kind = Annotated[kind, option(flag_name(each.name), **each.metadata)]
                parameters.append(members[each.name].replace(annotation=kind))
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        for name, (group, members) in groups.items():
            values[name] = group(**{member: values.pop(member) for member in members})
        command(**values)

    set_parameters(flat, parameters)
    return flat


def set_parameters(command: Any, parameters: Iterable[inspect.Parameter]) -> None:
    """Set the parameters that typer sees on a command that takes ``**values``."""
    keywords = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
    command.__signature__ = inspect.Signature(keywords)
    command.__annotations__ = {each.name: each.annotation for each in keywords}

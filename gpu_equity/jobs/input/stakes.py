"""The stakes of one row: the chips that each seat has put in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from gpu_equity_client.errors import InvalidInputError

Amounts: TypeAlias = tuple[float | None, ...]

AMOUNT = r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
"""It has no leading zeros, so that ``2,000`` is not a list of two."""

_AMOUNT = re.compile(AMOUNT)
_DECIMAL_COMMA = re.compile(r"[0-9]+,[0-9]{1,2}")  # three digits could be thousands
_LIST = re.compile(r"\[(.*)\]|\((.*)\)|(.*)", re.DOTALL)
_SEPARATORS = " vs ", ";", ","
_NOTHING = "", "nan", "none", "null"


def listed_amounts(value: Any) -> list[Any]:
    """The items of a cell that lists stakes.

    >>> listed_amounts("[10. 50.]"), listed_amounts("0,5; 2")
    (['10.', '50.'], ['0,5', ' 2'])
    """
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    match = _LIST.fullmatch(value.strip())
    assert match and match.lastindex
    text = match[match.lastindex]
    return list(text.split(next((each for each in _SEPARATORS if each in text), None)))


def amounts(values: Sequence[Any]) -> Amounts:
    """Read each seat's stake, or ``None``. Those that are missing at the end are dropped."""
    found = list(map(_amount, values))
    while found and found[-1] is None:
        found.pop()
    return tuple(found)


def seated(stakes: Amounts, seats: Sequence[str], cells: int) -> tuple[Amounts, tuple[str, ...]]:
    """A stake for every seat, and the seats, of which the row had ``cells`` with the empty ones.

    An empty seat at the end is kept if it has put in chips, as they stay in the pots.
    """
    count = max([len(seats), *(at + 1 for at, chips in enumerate(stakes) if chips)])
    if count > cells:
        raise InvalidInputError(f"the row has {count} stakes for {cells} seats")
    seats, stakes = (*seats, *[""] * count)[:count], (*stakes, *[None] * count)[:count]
    for seat, (text, chips) in enumerate(zip(seats, stakes, strict=True)):
        if text and chips is None:
            raise InvalidInputError("its stake is missing; give one for every seat", seat=seat)
    return tuple(chips or 0.0 for chips in stakes), tuple(seats)


def _amount(value: Any) -> float | None:
    if value is None or value != value:
        return None
    if type(value) is float:
        return value
    if type(value) in (int, Decimal):
        return float(str(value))  # which gives infinity instead of an overflow
    if isinstance(value, str):
        text = value.strip()
        if text.lower() in _NOTHING:
            return None
        if _AMOUNT.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text):
            return float(text.replace(",", "."))
    raise InvalidInputError(
        f"a stake must be a plain number such as 1500 or 2.5, not {value!a:.40}"
    )

"""A row of a batch file, whatever the file's format.

    seats   ranges | hands             a list, or ranges with " vs " between
            range1, range2...          also hand1, player1, seat1 or p1; counted from 0 or from 1
            hero, villain, villain2...
    board   board | flop, turn, river
    others  dead, game, syntax, id

Names ignore case, spaces, hyphens and underscores. A text cell may hold a list as a program
prints one.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gpu_equity.jobs.input.printed_lists import printed_list
from gpu_equity_client.cards import UNKNOWN, card_name, parse_cards
from gpu_equity_client.errors import CardError, InvalidInputError

NO_SEATS = "name the seats' columns range1, range2 and so on, or give one column, ranges"

_SEAT = re.compile(r"(?:range|hand|player|seat|p)([0-9]{1,2})(?:range|hand)?")
_VILLAIN = re.compile(r"villain([0-9]{0,2})(?:range|hand)?")
_ALIASES = {"hands": "ranges", "deadcards": "dead", "herorange": "hero", "herohand": "hero"}
STREETS = {"flop": 3, "turn": 1, "river": 1}
_FIELDS = {"ranges", "hero", "board", "dead", "game", "syntax", "id", *STREETS}
_VERSUS = re.compile(r"\s[vV][sS]\.?\s")
EMPTY_CELLS = {"", "na", "n/a", "nan", "null", "none", "-", "\\n"}
"""How programs write an empty cell. None of these is a range in any dialect."""


@dataclass(slots=True)
class Situation:
    """The ranges and cards of one row or, with ``error``, a row that could not be read."""

    line: int
    id: str | None = None
    ranges: tuple[str, ...] = ()
    board: str = ""
    dead: str = ""
    game: str = ""
    syntax: tuple[str, ...] = ()
    error: str | None = None


class Columns:
    """What each of a file's columns means.

    Attributes:
        fields: The index of each recognised column, by its meaning.
        seats: The indices of the seats' columns, in seat order.
        ignored: The other names.
        twice: The error, if two names mean the same.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.ignored: list[str] = []
        self.fields: dict[str, int] = {}
        self.twice = ""
        for index, name in enumerate(names):
            if (field := _field(name)) is None:
                self.ignored += [name] * bool(name.strip())
            elif self.fields.setdefault(field, index) != index:
                self.twice = f"{names[self.fields[field]]!r} and {name!r} name the same column"
        seats = sorted(field for field in self.fields if field.startswith(("hero", "seat", "vil")))
        self.seats = [self.fields[field] for field in seats]

    @property
    def has_seats(self) -> bool:
        """Whether these names are a header."""
        return len(self.seats) >= 2 or "ranges" in self.fields

    @property
    def used(self) -> list[str]:
        """The names that are recognised."""
        return [self.names[index] for index in self.fields.values()]

    def check(self) -> None:
        """Refuse names that could be read in two ways, or that give no seats."""
        if self.twice:
            raise InvalidInputError(self.twice)
        if not self.has_seats:
            raise InvalidInputError(NO_SEATS)

    def read(self, line: int, values: Sequence[Any]) -> Situation:
        """Read a row. A problem with it is recorded in its ``error``."""
        row = Situation(line)
        named = {field: values[index] for field, index in self.fields.items()}
        try:
            row.id = _id(named.get("id"))
            self.check()
            row.ranges = self._ranges(named.get("ranges"), [values[at] for at in self.seats])
            row.board, row.dead = _board(named), _cards(named.get("dead"), "dead")
            row.game = _text(named.get("game"), "game")
            row.syntax = syntax_names(named.get("syntax"))
        except InvalidInputError as error:
            row.error = str(error)
        return row

    def _ranges(self, as_list: Any, per_seat: list[Any]) -> tuple[str, ...]:
        seats = [_range(value) for value in per_seat]
        hint = ""
        if not isinstance(as_list, list):
            as_list = _split(_text(as_list, "ranges", "a list, with a range for each seat"))
            hint = '; put " vs " between the ranges' if as_list else ""
        if as_list:
            if any(seats):
                raise InvalidInputError("the row has both a list of ranges and a column per seat")
            seats = [_range(value) for value in as_list]
        while seats and not seats[-1]:
            seats.pop()
        if (count := len(seats) - seats.count("")) < 2:
            raise InvalidInputError(f"equity needs at least 2 seats, not {count}{hint}")
        return tuple(seats)


@lru_cache(maxsize=64)
def columns_of(names: tuple[str, ...]) -> Columns:
    """``Columns``, for formats in which every row has its own names."""
    return Columns(names)


def _field(name: str) -> str | None:
    """The field that a column's name stands for. The seats' fields sort in seat order."""
    key = re.sub(r"[\s_\-.#\ufeff]", "", name[:100].lower())
    if match := _SEAT.fullmatch(key):
        return f"seat{int(match[1]):02}"
    if match := _VILLAIN.fullmatch(key):
        return f"villain{int(match[1] or 1):02}"
    key = _ALIASES.get(key, key)
    return key if key in _FIELDS else None


def _split(text: str) -> list[Any]:
    if (listed := printed_list(text)) is not None:
        return listed
    seats = _VERSUS.split(text) if text else []
    if len(seats) == 1 and text.startswith(('["', "['")):
        raise InvalidInputError(
            "ranges begins like a list, but is not one; in CSV, put quotes around the whole list"
        )
    return seats


def _id(value: Any) -> str | None:
    if isinstance(value, list | tuple | dict):
        raise InvalidInputError(f"id must be text or a number, not {_shown(value)}")
    return None if _missing(value) else _valid(str(value).strip()) or None


def syntax_names(value: Any) -> tuple[str, ...]:
    """The dialects that a cell names."""
    if isinstance(value, str) and (listed := printed_list(value.strip())) is not None:
        value = listed if all(isinstance(each, str) for each in listed) else value
    names = [_text(each, "syntax") for each in (value if isinstance(value, list) else [value])]
    return tuple(" ".join(names).replace(",", " ").split())


def _range(value: Any) -> str:
    """One seat's range, which may be a number if a program has converted a pair such as 77."""
    if isinstance(value, float) and value.is_integer():  # as pandas does beside an empty cell
        value = int(value)
    return _cards(str(value) if type(value) is int else value, "a range", keep_unknown=True)


def _board(named: dict[str, Any]) -> str:
    board = _cards(named.get("board"), "board")
    streets = {street: _cards(named.get(street), street) for street in STREETS}
    if board and any(streets.values()):
        raise InvalidInputError("the row has both a board and a flop, turn or river")
    if streets["turn"] or streets["river"]:  # a flop alone may be a range; joined, it would not be
        for street in list(STREETS)[: 3 if streets["river"] else 2]:
            if _count(streets[street]) != STREETS[street]:
                cards = "3 cards" if street == "flop" else "1 card"
                raise InvalidInputError(
                    f"the {street} must be {cards}, not {streets[street]!r:.40}"
                )
    return board or "".join(streets.values())


def _count(text: str) -> int | None:
    """How many cards a text names, if it is nothing but cards."""
    try:
        return len(parse_cards(text, unknown=True))
    except CardError:
        return None


def _cards(value: Any, name: str, keep_unknown: bool = False) -> str:
    """A cell as text. It may be text, empty, or a list: of cards, or of a range's items."""
    if isinstance(value, str) and (listed := printed_list(value.strip())) is not None:
        # No hand has one card, so in a seat [23] is the range "a two or a three".
        ranks = keep_unknown and len(listed) == 1 and type(listed[0]) is int
        value = value if ranks else listed
    if isinstance(value, list):
        if all(isinstance(each, str) and _count(each) == 1 for each in value):
            return "".join(value)
        if all(isinstance(each, str) and each.strip() for each in value):
            return _valid(",".join(value))
        if all(type(each) is int for each in value):
            if not all(0 <= card < 52 or card == UNKNOWN for card in value):
                raise InvalidInputError(
                    f"{name} holds a number that is not a card: 0 to 51, or 255"
                )
            return "".join(card_name(card) for card in value if keep_unknown or card != UNKNOWN)
    return _text(value, name, "text or a list of cards")


def _text(value: Any, name: str, wanted: str = "text") -> str:
    if isinstance(value, str):
        value = value.strip()
        return "" if len(value) < 5 and value.lower() in EMPTY_CELLS else _valid(value)
    if _missing(value):
        return ""
    raise InvalidInputError(f"{name} must be {wanted}, not {_shown(value)}")


def _missing(value: Any) -> bool:
    return value is None or value != value  # pandas writes NaN for a missing text


def _shown(value: Any) -> str:
    return "an object" if isinstance(value, tuple | dict) else f"{value!r:.40}"


def _valid(text: str) -> str:
    if not text.isascii() and any("\ud800" <= char <= "\udfff" for char in text):
        raise InvalidInputError(
            "the row holds text that is not valid Unicode; save the file as UTF-8"
        )
    return text

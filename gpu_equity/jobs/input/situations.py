"""A row of a batch file, whatever the file's format.

    seats   ranges | hands             a list, or ranges with " vs " between
            range1, range2...          also hand1, player1, seat1 or p1; counted from 0 or from 1
            hero, villain, villain2...
    board   board | flop, turn, river
    stakes  stakes | stake1, stake2...
    others  dead, game, syntax, id

Names ignore case, spaces, hyphens and underscores. A text cell may hold a list as a program
prints one.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from gpu_equity.jobs.input.printed_lists import printed_list
from gpu_equity.jobs.input.stakes import Amounts, amounts, listed_amounts, seated
from gpu_equity_client.cards import UNKNOWN, card_name, parse_cards
from gpu_equity_client.errors import CardError, InvalidInputError

NO_SEATS = "name the seats' columns range1, range2 and so on, or give one column, ranges"

KEPT = "keep:"
"""Before the name of a kept column, in a table of rows."""

_STAKE = re.compile(r"stakes?([0-9]{1,2})")
_SEAT = re.compile(r"(?:range|hand|player|seat|p)([0-9]{1,2})(?:range|hand)?")
_VILLAIN = re.compile(r"villain([0-9]{0,2})(?:range|hand)?")
_ALIASES = {"hands": "ranges", "deadcards": "dead", "herorange": "hero", "herohand": "hero"}
STREETS = {"flop": 3, "turn": 1, "river": 1}
_FIELDS = {"ranges", "hero", "board", "dead", "game", "syntax", "id", *STREETS}
_VERSUS = re.compile(r"\s[vV][sS]\.?\s")
EMPTY_CELLS = {"", "na", "n/a", "nan", "null", "none", "-", "\\n"}
"""How programs write an empty cell. None of these is a range in any dialect."""


class Extras(NamedTuple):
    """What a job reads besides the cards: the names of the columns to keep, and the stakes."""

    keep: tuple[str, ...] = ()
    stakes: bool = False


NO_EXTRAS = Extras()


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
    stakes: Amounts | None = None
    """One per seat. In a bad row, as many as could be read."""
    kept: tuple[str | None, ...] = ()


class Columns:
    """What each of a file's columns means.

    Attributes:
        fields: The index of each recognised column, by its meaning.
        seats: The indices of the seats' columns, in seat order.
        stakes: The indices of the columns of single seats' stakes, in seat order.
        kept: The index of each column to keep.
        ignored: The other names.
        twice: The error, if the names can be read in two ways.

    In ``stakes`` and ``kept``, ``None`` stands for a column that is missing.
    """

    def __init__(self, names: Sequence[str], extras: Extras = NO_EXTRAS) -> None:
        self.names, self._keep = names, extras.keep
        self.ignored: list[str] = []
        self.fields: dict[str, int] = {}
        self.twice = ""
        self.kept = list(map(self._find, extras.keep))
        for index, name in enumerate(names):
            if (field := _field(name, extras.stakes)) is None:
                self.ignored += [name] * (bool(name.strip()) and index not in self.kept)
            elif self.fields.setdefault(field, index) != index:
                self.twice = f"{names[self.fields[field]]!r} and {name!r} name the same column"
        seats = sorted(field for field in self.fields if field.startswith(("hero", "seat", "vil")))
        self.seats = [self.fields[field] for field in seats]
        self.stakes = self._stake_columns(seats) if extras.stakes else []

    def _find(self, wanted: str) -> int | None:
        """The column of exactly this name or, failing that, of a like one."""
        places = [at for at, name in enumerate(self.names) if name == wanted] or [
            at for at, name in enumerate(self.names) if name_key(name) == name_key(wanted) != ""
        ]
        if len(places) > 1:
            self.twice = f"{len(places)} columns could be the {wanted!r} to keep"
        return places[0] if places else None

    def _stake_columns(self, seats: list[str]) -> list[int | None]:
        found = {int(x[5:]): at for x, at in self.fields.items() if _STAKE.fullmatch(x)}
        if not found:
            return []
        if seats and all(seat.startswith("seat") for seat in seats):
            numbers: Sequence[int] = [int(seat[4:]) for seat in seats]
        else:
            numbers = range(min(1, *found), max(found) + 1)
        if stray := found.keys() - {*numbers}:
            self.twice = f"no seat has the number of {self.names[found[min(stray)]]!r}"
        return list(map(found.get, numbers))

    @property
    def has_stakes(self) -> bool:
        """Whether any column holds stakes."""
        return bool(self.stakes) or "stakes" in self.fields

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

    def require_kept(self) -> None:
        """Refuse a name to keep that no column has."""
        if None in self.kept:
            names = ", ".join(repr(name[:40]) for name in self.names[:30] if name.strip())
            wanted = self._keep[self.kept.index(None)]
            raise InvalidInputError(f"there is no column {wanted!r} to keep, among {names}")

    def read(self, line: int, values: Sequence[Any], kept: Sequence[str | None] = ()) -> Situation:
        """Read a row, given the texts to keep. A problem with it is recorded in its ``error``."""
        row = Situation(line)
        named = {field: values[index] for field, index in self.fields.items()}
        try:
            row.kept = tuple(text and _valid(text) for text in kept) if kept else ()
            row.id = _id(named.get("id"))
            self.check()
            if self.has_stakes:
                row.stakes = ()  # what a row with unreadable stakes keeps
                row.stakes = self._amounts(named.get("stakes"), values) or None
            seats = [values[at] for at in self.seats]
            row.ranges, cells = self._ranges(named.get("ranges"), seats)
            row.board, row.dead = _board(named), _cards(named.get("dead"), "dead")
            row.game = _text(named.get("game"), "game")
            row.syntax = syntax_names(named.get("syntax"))
            if row.stakes:
                row.stakes, row.ranges = seated(row.stakes, row.ranges, cells)
        except InvalidInputError as error:
            row.error = str(error)
        return row

    def _amounts(self, as_list: Any, values: Sequence[Any]) -> Amounts:
        given = [as_list, *(None if at is None else values[at] for at in self.stakes)]
        as_list, *per_seat = (_text(x, "a stake") if isinstance(x, str) else x for x in given)
        listed, single = amounts(listed_amounts(as_list)), amounts(per_seat)
        if listed and single:
            raise InvalidInputError("the row has both a list of stakes and a column per seat")
        return listed or single

    def _ranges(self, as_list: Any, per_seat: list[Any]) -> tuple[tuple[str, ...], int]:
        """The seats without the empty ones at the end, and their number with them."""
        seats = [_range(value) for value in per_seat]
        hint = ""
        if not isinstance(as_list, list):
            as_list = _split(_text(as_list, "ranges", "a list, with a range for each seat"))
            hint = '; put " vs " between the ranges' if as_list else ""
        if as_list:
            if any(seats):
                raise InvalidInputError("the row has both a list of ranges and a column per seat")
            seats = [_range(value) for value in as_list]
        cells = len(seats)
        while seats and not seats[-1]:
            seats.pop()
        if (count := len(seats) - seats.count("")) < 2:
            raise InvalidInputError(f"equity needs at least 2 seats, not {count}{hint}")
        return tuple(seats), cells


@lru_cache(maxsize=64)
def columns_of(names: tuple[str, ...], extras: Extras) -> Columns:
    """``Columns``, for formats in which every row has its own names."""
    return Columns(names, extras)


def name_key(name: str) -> str:
    """A column's name without what is ignored in it."""
    return re.sub(r"[\s_\-.#\ufeff]", "", name[:100].lower())


def _field(name: str, stakes: bool) -> str | None:
    """The field that a column's name stands for. The seats' fields sort in seat order."""
    key = name_key(name)
    if stakes and (match := _STAKE.fullmatch(key)):
        return f"stake{int(match[1]):02}"
    if stakes and key == "stakes":
        return key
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

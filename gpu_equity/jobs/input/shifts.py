"""Finds rows of a CSV file whose cells an unquoted separator has moved into the wrong columns.

A row with too many cells is plainly bad. But if its writer left out the empty cells at the end, a
shifted row can fit the header, and then it shows only in what a later column holds.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from gpu_equity.jobs.input.situations import Columns
from gpu_equity.jobs.input.warnings import FileWarnings
from gpu_equity.text import shorten
from gpu_equity_client.results import EquityWarning

SHIFT_CODES = ("shifted_row", "extra_cells")
"""The warnings that a row may have been read wrongly."""

_MOST_NAMED = 10
_REACH = 8  # the columns after the seats that are looked at
_HEAD = 200  # the characters of a cell that are looked at

# These patterns suit both Python and RE2, and ignore case.
_RANK = "[2-9TJQKA]"
_CARD = rf"(?:10|{_RANK})[cdhs]"
_WEIGHT = r"(?:[:@][0-9.]{1,20}%?)"
_CLASS = rf"{_RANK}[2-9TJQKAx*][so]?"
_ITEM = (
    rf"(?:(?:{_CLASS}(?:[-+]|-{_CLASS})?|[0-9.]{{1,9}}%(?:-[0-9.]{{1,9}}%)?){_WEIGHT}?"
    rf"|{_CARD}{_CARD}{_WEIGHT})"
)
_TWO_CARDS = rf"{_CARD} ?{_CARD}|{_RANK}|random|any|any two"
_OMAHA = (
    rf"{_RANK}{{1,4}}[x*]{{2,5}}(?:ds|ss|\{{[a-z]{{2}}\}})?|{_RANK}{{4,6}}(?:ds|\{{ds\}})|\*{{4,6}}"
)
_ONE_CARD = rf"\[?'?{_CARD}'?\]?"

_IS_HANDS = re.compile(rf"{_ITEM}(?:[ ,;|]+{_ITEM})*|{_TWO_CARDS}", re.IGNORECASE)
_IS_PLAINLY_HANDS = re.compile(rf"([2-9])\1|[TJQKA]{{2}}|{_RANK}{{2}}[-+so:].*")
"""For an id or a note, where ``A2``, ``25`` or ``15%`` is most likely meant."""
_IS_OMAHA = re.compile(_OMAHA, re.IGNORECASE)
_IS_ONE_CARD = re.compile(_ONE_CARD, re.IGNORECASE)
_IS_KNOWN = re.compile(rf"(?:{_CARD} ?)+", re.IGNORECASE)


class Row(NamedTuple):
    """A row's first line, as its number and its text, and its cells."""

    line: int
    text: str
    cells: Sequence[str]


class Shifts:
    """Checks the rows of one file, given the first few."""

    def __init__(
        self, columns: Columns, separator: str, first: Sequence[Row], warnings: FileWarnings
    ) -> None:
        self._names, self._separator, self._warnings = columns.names, separator, warnings
        fields, self._count = columns.fields, 0
        self._seats = sorted([*columns.seats, *(fields[x] for x in fields.keys() & {"ranges"})])
        self._boards = {fields[name] for name in fields.keys() & {"board", "flop"}}
        self._cards = {*self._seats, *(fields[name] for name in fields.keys() & {"board", "dead"})}
        known = {at for name, at in fields.items() if name != "id"}
        end = min(len(self._names), self._seats[-1] + 1 + _REACH) if separator in ",;|" else 0
        later = range(self._seats[0] + 1, end)
        self._free = {at for at in later if at not in known and _is_optional(first, at)}
        self._watched = sorted(self._free | self._boards.intersection(later))
        self._pairs = [at for at in sorted(self._cards) if at + 1 < end]

        gap = f"\\x{ord(separator):02x}"
        self._quoted = re.compile(rf' *+(")(?:[^"]++|"")*+"[^{gap}]*+{gap}?|[^{gap}]*+{gap}?')
        self._gap = gap

    def check(self, row: Row) -> None:
        """Warn if a row that fits the header seems to be shifted."""
        if self._count > _MOST_NAMED or (at := self._misplaced(row)) is None:
            return
        self._count += 1
        message = (
            f"line {row.line}: {shorten(row.cells[at].strip())!r} is in the column "
            f"{shorten(self._names[at].strip())!r}, so a {self._separator!r} inside a cell may "
            "have shifted the row; put its ranges and cards in quotes"
        )
        if self._count > _MOST_NAMED:
            message = f"line {row.line} may be shifted too; further such rows are not named"
        self._warnings.found.append(EquityWarning("shifted_row", message))

    def check_extra_cells(self, rows: Sequence[Row]) -> None:
        """Warn of the rows' empty last cell, unless one of them shows that no range made it."""
        doubtful = [row for row in rows if self._misplaced(row) is None]
        if doubtful and all(map(self._may_have_a_seat_too_many, doubtful)):
            message = (
                f"line {doubtful[0].line} and others end in a {self._separator!r} that the header "
                "lacks, which is ignored; if it comes from a range that holds one, put that range "
                "in quotes, and if not, add one to the header"
            )
            self._warnings.found.append(EquityWarning("extra_cells", message))

    def _may_have_a_seat_too_many(self, row: Row) -> bool:
        seats = [row.cells[at].strip() for at in self._seats]
        ranges = [text for text in seats if text and not _IS_KNOWN.fullmatch(text[:_HEAD])]
        last = max((at for at in self._seats if row.cells[at].strip()), default=0)
        fits = len(seats) - seats.count("") > 2 and not row.cells[last + 1].strip()
        return fits and bool(ranges) and self._has_a_split(row, last)

    def _misplaced(self, row: Row) -> int | None:
        """The first column that holds what seems to belong to an earlier one."""
        cells = row.cells
        for at in self._watched:
            if at < len(cells) and self._is_range(cells, at) and self._has_a_split(row, at):
                return at
        for at in self._pairs:
            if at + 1 < len(cells) and _is_one_card(cells[at]) and _is_one_card(cells[at + 1]):
                # One dead card beside a board of one card, as in Courchevel, is in order.
                apart = {at, at + 1} <= self._cards.difference(self._seats)
                if not apart and not any(self._quotes(row, at + 1)[at:]):
                    return at + 1
        return None

    def _is_range(self, cells: Sequence[str], at: int) -> bool:
        text = cells[at].strip()[:_HEAD]
        hands, omaha = _IS_HANDS.fullmatch(text), _IS_OMAHA.fullmatch(text)
        if not hands and not omaha:
            return False
        seats = [cells[seat].strip()[:_HEAD] for seat in self._seats if seat < at]
        if at in self._free:
            label = text in seats or all(map(_IS_KNOWN.fullmatch, filter(None, seats)))
            if label or not (omaha or _IS_PLAINLY_HANDS.fullmatch(text)):
                return False
        return bool(hands) or any(map(_IS_OMAHA.fullmatch, seats))  # AK** is also a turn

    def _has_a_split(self, row: Row, last: int) -> bool:
        """Whether a seat and the next cell, up to column ``last``, could once have been one."""
        quotes = self._quotes(row, last)
        bare = [bool(row.cells[at].strip()) and not quotes[at] for at in range(last + 1)]
        return any(bare[at] and bare[at + 1] for at in self._seats if at < last)

    def _quotes(self, row: Row, last: int) -> list[bool]:
        """Which cells are quoted, up to column ``last``."""
        if '"' not in row.text:
            return [False] * (last + 1)
        found = self._quoted.finditer(row.text)
        return [(cell := next(found, None)) is None or bool(cell[1]) for _ in range(last + 1)]

    def suspects(self) -> str | None:
        """An RE2 pattern for every line that ``check`` may yet warn of, if any."""
        if self._count > _MOST_NAMED:
            return None
        gap = self._gap
        cell, space = rf'(?:[^{gap}"]*|"[^"]*"){gap}', r"[ \x80-\xff]*"
        rest = rf'{space}(?:"|{gap}|(?m:$))'
        hands = rf'"?{space}(?:{_ITEM}[ ,;|]|(?:{_ITEM}|{_TWO_CARDS}|{_OMAHA}){rest})'
        pair = rf"{space}{_ONE_CARD}{space}{gap}{space}{_ONE_CARD}{rest}"
        pattern = ""
        for at in reversed(range(max(self._watched + self._pairs, default=-1) + 1)):
            ways = [hands] * (at in self._watched) + [pair] * (at in self._pairs)
            pattern = "|".join(ways + [f"{cell}(?:{pattern})"] * bool(pattern))
        return f"(?i:{pattern}).*" if pattern else None


def _is_one_card(cell: str) -> bool:
    return bool(_IS_ONE_CARD.fullmatch(cell.strip()))


def _is_optional(rows: Sequence[Row], at: int) -> bool:
    """Whether a writer may leave out a column's cell, and does not put numbers there."""
    cells = [text for row in rows if at < len(row.cells) and (text := row.cells[at].strip())]
    if any(text[0].isdigit() and not _IS_PLAINLY_HANDS.fullmatch(text) for text in cells):
        return False
    few = len(cells) <= 1 and not any(map(str.isdigit, cells))
    return few or any(len(row.cells) <= at for row in rows)

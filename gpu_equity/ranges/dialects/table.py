"""The ``table`` syntax: lines of ``hand,weight`` or ``hand,weight,EV``, perhaps under a heading.

MonkerSolver exports this after the flop, and spreadsheets save it. A table is read from the
caller's own text, because the normalised one has lost its tabs.
"""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from gpu_equity.games import Game
from gpu_equity.ranges.dialects.parser import NUMBER, hundredth
from gpu_equity.ranges.dialects.reading import ParsedRange
from gpu_equity.ranges.dialects.rows import ReadCell, Rows
from gpu_equity.ranges.search import find, spans_of_lines
from gpu_equity.ranges.source import RangeSource
from gpu_equity.text import shorten
from gpu_equity_client.errors import RangeError
from gpu_equity_client.results import EquityWarning

_HEAD = 4096
"""The characters in which a table must begin."""
_HEAD_LINES = 12
_LINE = re.compile(r"[^\r\n]++")
_BLANK = " \t\xa0\u202f\ufeff\u200b'\"“”‘’"
_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
_MAY_BE_TABLE = re.compile(
    r"[,; ]\"?[-+=]?[0-9.][0-9.E%+-]*+\"? *+(?:[,;\n]|\Z)|HAND|COMBO|CARDS|HOL|RANGE"
)
_SPACES_BEFORE_NUMBER = re.compile(r"(?<! ) ++(?=[-+]?[0-9.][-+0-9.,eE%]*+(?: |\Z))")

_NUMBER = re.compile(rf"([-+]?{NUMBER}) ?(%?)")
_NUMERIC = re.compile(r"[-+−]?[0-9.,]*[0-9][0-9.,]*(?:[eE][-+]?[0-9]++)?\s?%?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_DECIMAL_COMMA = re.compile(
    r",(?:(?<=(?<![0-9])0,)[0-9]|(?<=[0-9],)(?:[0-9]{1,2}|[0-9]{4,})(?![0-9]))"
)
_HAND = re.compile(r"(?i)(?:10|[2-9TJQKA*X(\[])[^.:@=%]++")
_RANKS = re.compile("(?:10|[2-9])+")
_RANGE_WORD = re.compile("[0-9TJQKACDHSXOR]++|ANY|RANDOM|TOP")
_FOREIGN_LETTER = re.compile("[^0-9TJQKACDHSXYZWRONGBMFL]")
_MISTYPED_ROW = re.compile(r"[^#,;\t]++(?:[,;\t] *+[-0-9.%]++){1,3}\s*+")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,. ])[0-9]{3}(?:\1[0-9]{3})*+(?!\1)[.,][0-9]++")
_NO_EV = ("", "NAN", "NA", "N/A", "#N/A", "-", "NULL")

_NAMES = {
    "hand": "hand combo combination card holecard holding range class startinghand",
    "weight": "weight frequency freq probability prob percent percentage pct share",
    "ev": "ev expectedvalue",
    "other": "equity eq eqr rank id index no note comment",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}


@dataclass(frozen=True)
class Layout:
    """Where a table's rows start, and what its columns hold."""

    delimiter: str
    start: int
    """The position of the first line after any titles and heading."""
    heading: tuple[str, ...] = ()
    doubtful: bool = False
    """Whether every weight could as well be a hand, as in ``AA,22``."""


def find_layout(source: RangeSource, size: int) -> Layout | None:
    """The layout of a text that starts as a table does."""
    if not _MAY_BE_TABLE.search(source.text, 0, _HEAD):
        return None
    start, end = source.origin(0), source.origin(len(source.text))
    lines = list(islice(_lines(source.original, start, min(end, start + _HEAD)), _HEAD_LINES))
    for index, line in enumerate(lines):
        if line.end() == start + _HEAD:
            break
        following = lines[index + 1][0] if index + 1 < len(lines) else ""
        for delimiter in _DELIMITERS:
            cells = _split(line[0], delimiter)
            if _is_row(cells):
                rows = [each[0] for each in lines[index:]]
                return _without_heading(rows, delimiter, line.start(), size)
            if following and _is_heading(line[0], following, delimiter):
                return Layout(delimiter, line.end(), tuple(_heading(line[0], delimiter)))
        if not _is_title(line[0]) or _MISTYPED_ROW.fullmatch(line[0]):
            break
    return None


def _lines(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """The lines that have more than delimiters in them."""
    for line in _LINE.finditer(text, start, end):
        if line[0].strip(_BLANK + ",;"):
            yield line


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line, delimiter = _SPACES_BEFORE_NUMBER.sub("\t", line.strip(_BLANK)), "\t"
    if '"' in line:
        try:
            cells = next(
                csv.reader([line.lstrip("\ufeff")], delimiter=delimiter, skipinitialspace=True)
            )
        except csv.Error:  # a cell past its size limit, which is no hand either
            cells = [line]
    else:
        cells = line.split(delimiter)
    cells = [cell.strip(_BLANK) for cell in cells]
    while cells and not cells[-1].strip(",;"):
        cells.pop()
    return cells


def _heading(line: str, delimiter: str) -> list[str]:
    return line.split() if delimiter == " " else _split(line, delimiter)


def _role(name: str) -> str:
    """What a heading such as ``Weight (%)`` calls its column, or "" if the name is unknown."""
    letters = re.sub(r"\(.*|[^a-z]", "", name[:60].lower())
    return (
        "weight"
        if name == "%"
        else _ROLES.get(letters) or _ROLES.get(letters.removesuffix("s"), "")
    )


def _is_number(cell: str) -> bool:
    return len(cell) < 60 and _NUMERIC.fullmatch(cell.rstrip(",;")) is not None


def _is_row(cells: list[str]) -> bool:
    if len(cells) < 2 or not _HAND.fullmatch(cells[0]) or not _is_number(cells[1]):
        return False
    return not re.search("[,;\t]", cells[0]) and (
        all(_is_number(cell) or cell.upper() in _NO_EV for cell in cells[2:])
    )


def _is_title(line: str) -> bool:
    """Whether a line has words, and does not start as a range does."""
    if line.lstrip(_BLANK).startswith("#"):
        return True
    words = re.findall(r"\w++", line.upper())
    if not words or _RANGE_WORD.fullmatch(words[0]):
        return False
    return any(len(word) > 2 and _FOREIGN_LETTER.search(word) for word in words)


def _is_heading(line: str, following: str, delimiter: str) -> bool:
    names, cells = _heading(line, delimiter), _split(following, delimiter)
    if any(map(_is_number, names)):
        return False
    if "hand" not in map(_role, names):  # in another language, perhaps
        return _is_title(line) and len(names) == len(cells) and _is_row(cells)
    if len(names) > 1:
        return len(cells) > 1 and (delimiter != " " or _is_row(cells))
    # A single column, which a title above the real heading is not.
    return delimiter == "," and not _is_title(following) and "hand" not in map(_role, cells)


def _without_heading(lines: list[str], delimiter: str, start: int, size: int) -> Layout | None:
    """Tell a table from a list of hands that happens to have digits in it."""
    rows = [_split(line, delimiter) for line in lines]
    numbers = [cell for row in rows if _is_row(row) for cell in row[1:]]
    if len(rows) == 1:  # in AA,20 or AA,15% the number is more likely a hand, or a slip
        weighted = delimiter == "\t" or re.fullmatch(r"1|[0-9]*\.[0-9eE+-]+", numbers[0])
        return Layout(delimiter, start) if weighted and len(numbers) <= 2 else None
    unlike_hands = [
        cell
        for cell in numbers
        if not (_RANKS.fullmatch(cell) and len(cell.replace("10", "T")) <= size)
    ]
    if not all(map(_is_row, rows)):
        return None if all("%" in cell for cell in unlike_hands) else Layout(delimiter, start)
    if unlike_hands:
        return Layout(delimiter, start)
    if len({len(row) for row in rows}) > 1 or len(rows[0]) > 3:
        return None
    # People write a hand with its higher rank first.
    hands = all(
        len(cell) in (2, size) and "0" not in cell and list(cell) == sorted(cell, reverse=True)
        for cell in numbers
    )
    return Layout(delimiter, start, doubtful=hands and delimiter != "\t")


class Table:
    """Reads one table, once."""

    def __init__(
        self, source: RangeSource, layout: Layout, game: Game, size: int, read: ReadCell
    ) -> None:
        self._source, self._layout = source, layout
        self._starts: list[int] = []
        self.rows = Rows(source, game, size, read, self._starts.__getitem__)
        self._notes: list[str] = []
        self._has_decimal_commas: bool | None = None
        self._read_rows(*self._columns())

    def parsed(self) -> ParsedRange:
        """The table's range."""
        return self.rows.parsed("table", "a table", self._notes)

    def _columns(self) -> tuple[int, int | None, int | None]:
        """The columns of the hand, the weight and the EV."""
        names = self._layout.heading
        roles = [_role(name) if name else "other" for name in names]
        if "hand" not in roles and "weight" not in roles:
            roles = ["hand", "weight", "ev"]
        elif "hand" not in roles:
            roles[0] = "hand"
        unknown = [index for index, role in enumerate(roles) if not role]
        if "weight" not in roles and len(unknown) == 1:
            roles[unknown[0]] = "weight"
        elif roles.count("weight") > 1 or ("weight" not in roles and unknown):
            listing = shorten(", ".join(filter(None, names)))
            cause = f"it is unclear which of {listing!r} holds the weights; name just one 'weight'"
            raise self._error(cause, self._source.origin(0))
        weight, ev = (roles.index(role) if role in roles else None for role in ("weight", "ev"))
        hand = roles.index("hand")
        if weight is None:
            self._notes.append("each line is a hand")
            if len(names) > 1 and ev is None:
                message = (
                    f"only the column {shorten(names[hand])!r} was read; weights go under 'weight'"
                )
                self.rows.warnings["ignored_columns"] = EquityWarning("ignored_columns", message)
        else:
            self._notes.append("each line is a hand and its weight")
        before = self._source.original[self._source.origin(0) : self._layout.start]
        if sum(1 for _ in _lines(before, 0, len(before))) > bool(names):
            self._notes.append("the lines above it are titles")
        if names:
            self._notes.append(f"{shorten(' '.join(names).strip())!r} is a heading")
        return hand, weight, ev

    def _read_rows(self, hand: int, weight: int | None, ev: int | None) -> None:
        text, rows, layout = self._source.original, self.rows, self._layout
        end = self._source.origin(len(self._source.text))
        width, single = len(layout.heading), len(layout.heading) == 1
        split_number = None
        for first, last in spans_of_lines(text, layout.start, end):
            for line in _lines(text, first, last):
                at = line.start()
                cells = (
                    [line[0].strip(_BLANK + ",;")] if single else _split(line[0], layout.delimiter)
                )
                if line[0].startswith("#") or tuple(cells) == layout.heading:
                    continue
                width = width or len(cells)
                if len(cells) > (width if layout.heading else min(width, 3)) or (
                    len(cells) <= max(hand, weight or 0)
                ):
                    raise self._width_error(line, len(cells), width)
                self._starts.append(at)
                rows.hands.append(cells[hand])
                rows.weights.append(1.0 if weight is None else self._weight(cells[weight], at))
                has_ev = ev is not None and ev < len(cells)
                rows.evs.append(self._ev(cells[ev or 0], at) if has_ev else math.nan)
                if has_ev and cells[1] == "0" and cells[2].isdigit() and cells[2].strip("0"):
                    split_number = split_number or line[0]
        if split_number and layout.delimiter == "," and not layout.heading and "." not in text:
            rows.warnings["decimal_comma"] = EquityWarning(
                "decimal_comma",
                f"{shorten(split_number)!r} is read as a weight of 0 and an EV; if that comma is "
                "a decimal one, write a point",
            )

    def _width_error(self, line: re.Match[str], cells: int, width: int) -> RangeError:
        found, between = repr(shorten(line[0].strip())), _DELIMITERS[self._layout.delimiter]
        if cells > width and between == "commas":
            cause = f"has {cells} cells, not {width}; if it has a decimal comma, write a point"
        elif cells > min(width, 3):
            cause = f"has {cells} cells; add a heading that names the columns hand, weight and EV"
        else:
            cause = f"has no weight; each line needs a hand and a weight, with {between} between"
        return self._error(f"{found} {cause}", line.start())

    def _weight(self, cell: str, at: int) -> float:
        if not 0 <= (weight := self._number(cell, "a weight", at)) < math.inf:
            raise self._error(f"a weight cannot be negative or infinite: {shorten(cell)!r}", at)
        return weight

    def _ev(self, cell: str, at: int) -> float:
        return math.nan if cell.upper() in _NO_EV else self._number(cell, "an EV", at)

    def _number(self, cell: str, what: str, at: int) -> float:
        if not (match := _NUMBER.fullmatch(cell)):
            plain = cell.upper().rstrip(",;").replace("−", "-").replace("\xa0", " ")
            if grouped := _GROUPED.fullmatch(plain):
                plain = plain.replace(grouped[1], "")
            elif _THOUSANDS.fullmatch(plain) and not self._decimal_commas():
                cause = (
                    f"the comma in {cell!r} may mark decimals or thousands; write a point or none"
                )
                raise self._error(cause, at)
            if not (match := _NUMBER.fullmatch(plain.replace(",", "."))):
                raise self._error(f"expected {what}, found {shorten(cell)!r}", at)
        return hundredth(match[1]) if match[2] else float(match[1])

    def _decimal_commas(self) -> bool:
        """Whether some number in the table has a comma that can only mark decimals."""
        if self._has_decimal_commas is None:
            clear = self._layout.delimiter != "," and find(_DECIMAL_COMMA, self._source.text)
            self._has_decimal_commas = bool(clear)
        return self._has_decimal_commas

    def _error(self, cause: str, at: int) -> RangeError:
        return RangeError(cause, text=self._source.original, position=at)

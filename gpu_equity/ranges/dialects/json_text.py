"""The ``json`` syntax: ``{"QQ": 1, "AJs": 0.5}``, ``["99", "KQs"]`` or ``[["QQ", 1]]``."""

from __future__ import annotations

import json
import math
import re

from gpu_equity.control import checkpoint
from gpu_equity.games import Game
from gpu_equity.ranges.bounds import TOO_DEEP
from gpu_equity.ranges.dialects.parser import NUMBER, hundredth
from gpu_equity.ranges.dialects.reading import ParsedRange
from gpu_equity.ranges.dialects.rows import ReadCell, Rows
from gpu_equity.ranges.source import RangeSource
from gpu_equity.text import shorten
from gpu_equity_client.cards import SINGLE_CARDS
from gpu_equity_client.errors import RangeError

_START = re.compile(r'[ \n]*+[\[{][ \n\[{]{0,200}+"')
_QUOTES = str.maketrans("'‘’“”\xa0", '""""" ')
_TRAILING_COMMA = re.compile(r",(?=\s*+[\]}])")
_NUMBER = re.compile(rf"({NUMBER}) ?(%?)")


class _Object(list[tuple[str, object]]):
    """A JSON object, with any repeated keys."""


def may_be_json(text: str) -> bool:
    """Whether a normalised text starts as JSON with a string in it does."""
    return _START.match(text) is not None


def load(source: RangeSource) -> object:
    """The value of a JSON text. Python's single quotes and trailing commas will do."""
    start, end = source.origin(0), source.origin(len(source.text))
    text = _TRAILING_COMMA.sub(" ", source.original[start:end].translate(_QUOTES))
    try:
        return json.loads(text, object_pairs_hook=_Object, parse_float=_number, parse_int=_number)
    except json.JSONDecodeError as error:
        cause = f"the text is not valid JSON: {error.msg[0].lower()}{error.msg[1:]}"
        raise RangeError(cause, text=source.original, position=start + error.pos) from None
    except RecursionError:
        raise source.error(TOO_DEEP, 0) from None


def _number(digits: str) -> float:
    checkpoint()
    return float(digits)


def read_json(
    source: RangeSource, value: object, game: Game, size: int, read: ReadCell
) -> ParsedRange:
    """The range that a loaded value describes."""
    if not isinstance(value, list):
        raise source.error("expected a JSON list of hands, or an object of hands and weights", 0)
    rows = Rows(source, game, size, read, lambda row: _place(source, rows.hands[row]))
    for entry in value:
        checkpoint()
        hand, weight = _hand_and_weight(entry, source)
        rows.hands.append(hand)
        if isinstance(weight, str) and (number := _NUMBER.fullmatch(weight.upper())):
            weight = hundredth(number[1]) if number[2] else float(number[1])
        if not (isinstance(weight, float | bool) and 0 <= weight < math.inf):
            raise rows.error(len(rows.weights), "needs one number, 0 or more, as its weight")
        rows.weights.append(float(weight))
    kind = "object of hands and weights" if isinstance(value, _Object) else "list of hands"
    return rows.parsed("json", f"a JSON {kind}", [])


def _hand_and_weight(entry: object, source: RangeSource) -> tuple[str, object]:
    if isinstance(entry, str):
        return entry, 1.0
    if isinstance(entry, _Object):
        fields = {name.lower(): value for name, value in entry}
        if isinstance(hand := fields.get("hand"), str) and fields.keys() <= {
            "hand",
            "weight",
            "ev",
        }:
            return hand, fields.get("weight", 1.0)
    elif isinstance(entry, list) and entry and all(map(_is_card, entry)):
        return "".join(entry), 1.0
    if isinstance(entry, list | tuple) and len(entry) == 2 and isinstance(entry[0], str):
        return entry[0], entry[1]
    found = shorten(ascii(entry)) if isinstance(entry, float | bool | None) else "another value"
    raise source.error(f"expected a hand in quotes, or a hand and its weight, found {found}", 0)


def _is_card(value: object) -> bool:
    return isinstance(value, str) and value in SINGLE_CARDS


def _place(source: RangeSource, hand: str) -> int:
    return max(0, source.original.find(hand))

"""Lists in text cells, as JSON, Python and NumPy print them. pandas saves list columns that way.

``ast.literal_eval`` cannot read these: it would join the texts that NumPy writes without commas.
"""

from __future__ import annotations

import json
import re
from typing import Any

_ITEM_START = r"""['"(\[]|np\.|array\(|list\(|None|nan|null"""
LIST_START = rf"""\[ *(?:{_ITEM_START}|\]|-?[0-9]+[ ,.\]])|\((?:[(\[]?['"]|np\.)|array\("""
"""How every such list begins. A tuple of bare numbers is not one, as ``(22,33)`` is a range."""

_START = re.compile(LIST_START)
_TOKEN = re.compile(
    r"""[\s,]*+(?:
      (?P<open>(?:array|list)\(|np\.\w{1,10}\(|[(\[])
    | (?P<close>(?:dtype=[\w'<>]{1,20})?\)|\])
    | '(?P<text>[^'\\]*+)'
    | (?P<json>"(?:[^"\\]++|\\.)*+")
    | (?P<number>-?[0-9]{1,9})(?:\.0?)?(?![\w.])
    | (?P<missing>None|nan|null)\b
    )""",
    re.VERBOSE,
)
_DEEPEST = 6  # a list of seats, each a list of cards, and each of the three in a call


def printed_list(text: str) -> list[Any] | None:
    """The list that a text is, with its tuples and arrays as lists; ``None`` if it is not one.

    >>> printed_list("['AhKh' 'QsQd']"), printed_list("[array([51, 47], dtype=uint8), None]")
    (['AhKh', 'QsQd'], [[51, 47], None])
    >>> printed_list("[50]AA[/50]"), printed_list("(22,33)")
    (None, None)
    """
    if not _START.match(text):
        return None
    lists: list[list[Any]] = [[]]
    openers: list[str] = []
    at = 0
    while (openers or not at) and (token := _TOKEN.match(text, at)) and len(openers) <= _DEEPEST:
        kind, at = str(token.lastgroup), token.end()
        if kind == "open":
            openers.append(token[kind])
            lists.append([])
        elif kind == "close":
            opener, items = openers.pop(), lists.pop()
            if (opener == "[") != (token[kind] == "]"):
                return None
            lists[-1] += [items] if opener in "[(" else items  # a call stands for its argument
        else:
            try:
                lists[-1].append(_value(kind, token[kind]))
            except ValueError:
                return None
    whole = at == len(text) and not openers and len(lists[0]) == 1
    return lists[0][0] if whole and isinstance(lists[0][0], list) else None


def _value(kind: str, text: str) -> Any:
    if kind == "missing":
        return None
    return text if kind == "text" else int(text) if kind == "number" else json.loads(text)

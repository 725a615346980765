"""Long lists of whole hands, read in bulk.

Solvers export a range as a list of all its combos. A run of such items is parsed with a few array
operations, instead of card by card in Python. The meaning is the same.
"""

from __future__ import annotations

import re
from functools import cache
from itertools import islice

import numpy as np

from gpu_equity.cards import Masks, masks_of
from gpu_equity.ranges.dialects.parser import NUMBER, RANK, RANK_OF, SUIT_OF, Parser, hundredth
from gpu_equity.ranges.tree import Listed, listed

_SHORTEST_RUN = 8
_LONGEST_RUN = 10_000  # a match holds the GIL, and has no checkpoint

RANK_CODES = np.zeros(256, np.uint8)
"""``4 * rank``, by the rank's ASCII code."""
RANK_CODES[[ord(name) for name in RANK_OF if name != "10"]] = np.arange(0, 52, 4)
_SUIT_CODES = np.zeros(256, np.uint8)
_SUIT_CODES[list(map(ord, [*SUIT_OF, *"XYZW"]))] = [0, 1, 2, 3] * 2

_ITEM = re.compile(r"([^ ,;\n@:][^,;\n@:]*)(?:([@:]) *([^ ,;\n]+))?")


def take_run(parser: Parser, *, classes: bool = False, weights: str = "") -> Listed | None:
    """Consume a run of hands like ``AsAhKsKh``, if one comes next.

    With ``classes``, a run like ``AxAyKxKy`` will do. ``weights`` has the marks that may start
    an item's weight: ``@`` for a percentage, and ``:`` for a fraction.
    """
    if parser.ordered or len(parser.text) - parser.at < _SHORTEST_RUN * 2 * parser.size:
        return None
    for suits in ("CDHS", "XYZW") if classes else ("CDHS",):
        if match := _run(parser.size, suits, weights).match(parser.text, parser.at):
            return _read(parser, match, classes=suits == "XYZW")
    return None


def whole_hands(text: str, size: int) -> Masks:
    """The masks of a normalised text that is nothing but hands of ``size`` whole cards."""
    letters = np.frombuffer(text.replace("10", "T").encode().translate(None, b" ,;\n"), np.uint8)
    cards = RANK_CODES[letters[::2]] + _SUIT_CODES[letters[1::2]]
    return masks_of(cards.reshape(-1, size))


@cache
def _run(size: int, suits: str, weights: str) -> re.Pattern[str]:
    weight = f"(?:[{weights}] *+{NUMBER} *+)?+" if weights else ""
    if ":" in weights:
        weight = r"(?!: *+0,[0-9]++(?![A-Z]))" + weight  # a decimal comma
    no_operator_follows = r"(?=[,;)]|\Z|\n[ \n]*+(?![&!:@={]))"
    item = f"(?:{RANK}[{suits}] *+){{{size}}}{weight}{no_operator_follows}"
    return re.compile(f"{item}(?:[,;\n][ \n]*+{item}){{{_SHORTEST_RUN - 1},{_LONGEST_RUN}}}")


def _read(parser: Parser, run: re.Match[str], *, classes: bool) -> Listed | None:
    parser.count(2)
    hands, weights = run[0], None
    if "@" in hands or ":" in hands:
        items = _ITEM.findall(hands)
        hands = "".join(hand for hand, _, _ in items)
        weights = np.array(
            [hundredth(weight) if mark == "@" else float(weight or 1) for _, mark, weight in items]
        )
    masks = whole_hands(hands, parser.size)
    faulty = np.bitwise_count(masks & np.uint64(parser.game.deck_mask)) != parser.size
    if weights is not None:
        faulty |= np.isinf(weights)
    end = run.end()
    if faulty.any():
        # Stop before the faulty item, so that the parser reports the error.
        good = int(faulty.argmax())
        if not good:
            return None
        end = next(islice(_ITEM.finditer(parser.text, run.start(), end), good - 1, None)).end()
        masks, weights = masks[:good], None if weights is None else weights[:good]
    parser.at = end
    parser.longest = parser.size
    return listed(masks, weights, classes=classes)

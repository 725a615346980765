"""A MonkerSolver range on one line: ``AAKK@40,(AK)(QJ),AA(KQ)@12.5``.

In a short list ``AAKK`` is a pattern, in any suits. A long list of nothing but classes comes from
the solver, where it is the rainbow class.
"""

from __future__ import annotations

import re

import numpy as np

from gpu_equity.games import Game
from gpu_equity.ranges.dialects.monker import GROUPS, class_masks
from gpu_equity.ranges.dialects.parser import DECIMAL, hundredth
from gpu_equity.ranges.dialects.reading import ParsedRange, described
from gpu_equity.ranges.search import find_all
from gpu_equity.ranges.source import RangeSource
from gpu_equity.ranges.tree import listed
from gpu_equity_client.errors import RangeError

MIN_CLASSES = 50

_CLASS = re.compile(rf"([2-9TJQKA()]{{4,12}}+)(?:([@:])({DECIMAL}))?(?:[,;\n][ \n]*+| *+\Z)")
_START = re.compile(rf"[ \n]*+(?=(?:{_CLASS.pattern}){{{MIN_CLASSES}}})")
_GROUP_IN_HAND = re.compile(r"[2-9TJQKA)]\(|\)[2-9TJQKA]")


def class_list(source: RangeSource, game: Game, size: int) -> ParsedRange | None:
    """Read a text that is such a list."""
    text = source.text
    if not (game.omaha and size == game.hole and (start := _START.match(text)) and "(" in text):
        return None
    names, weights, at = [], [], start.end()
    for item in find_all(_CLASS, text, at):
        name, mark, weight = item.groups()
        if item.start() != at:
            return None
        names.append(name)
        weights.append(hundredth(weight) if mark == "@" else float(weight or 1))
        at = item.end()
    if at < len(text) or not (any(map(_GROUP_IN_HAND.search, names)) and np.isfinite(max(weights))):
        return None
    try:
        masks = class_masks(names, game, size, lambda _, problem: RangeError(problem))
    except RangeError:  # the items are patterns
        return None
    tree = listed(masks, np.array(weights), classes=True)
    reading = described("a list of Monker's classes", [GROUPS])
    return ParsedRange(source, "monker", tree, (), False, size, 1, reading)

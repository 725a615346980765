"""The ``monker`` dialect: MonkerSolver's ``.rng`` files.

::

    file   = (class line-break weight [";" ev] line-break)+
    class  = (rank | "(" rank+ ")")+ | rank rank ("s" | "o")

Parentheses group a suit, and every other card has a suit of its own. A file for six-card Omaha has
nearly a million classes, so the lines are read as arrays, and one by one only to report an error.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, masks_of
from gpu_equity.control import checkpoint
from gpu_equity.games import Game
from gpu_equity.ranges.dialects.lists import RANK_CODES
from gpu_equity.ranges.dialects.parser import NUMBER, Parser
from gpu_equity.ranges.search import spans_of_lines
from gpu_equity.ranges.tree import Listed, Weights, listed
from gpu_equity_client.blocks import joined
from gpu_equity_client.errors import EquityError

GROUPS = "parentheses group a suit, and every other card has a suit of its own"

_CHUNK = 10_000
_RANK = "[2-9TJQKA]"
_CLASS = re.compile(rf"(?:{_RANK}|\({_RANK}++\))++")
_SUITED = re.compile(rf"(?m)^({_RANK}{_RANK})S$")
_OFFSUIT = re.compile(rf"(?m)^({_RANK}{_RANK})O$")
_LINE = re.compile(r"[^ ,;\n](?:[^\n]*[^ ,;\n])?")
_WEIGHT_AND_EV = re.compile(rf'"?({NUMBER})(?: *; *([-+]?(?:{NUMBER}|NAN|INF(?:INITY)?)))?"?')
# The second line is a weight that cannot be taken for a hand, as "22;33" could.
_LAYOUT = re.compile(
    r"[ \n]*+(?:10|[2-9A-Z() ]){2,200000}+[ ,;]*+\n[ \n,;]*+"
    r'"?(?:-?(?:[0-9]*+\.[0-9]++|[01](?:,[0-9]++)?)(?:E[-+]?[0-9]++)?|NAN(?= *;))'
    r'"? *+(?:[;,\n]|\Z)'
)


def has_layout(text: str) -> bool:
    """Whether a text starts as a Monker file does."""
    return _LAYOUT.match(text) is not None


def class_masks(
    names: Sequence[str], game: Game, size: int, make_error: Callable[[int, str], EquityError]
) -> Masks:
    """One hand of each named class. ``make_error`` takes a bad name's index and its problem."""
    chunks = [np.empty(0, np.uint64)]
    for first in range(0, len(names), _CHUNK):
        checkpoint()
        masks, index, problem = _read_classes(names[first : first + _CHUNK], game, size)
        if problem:
            raise make_error(first + index, problem)
        chunks.append(masks)
    return np.concatenate(chunks)


def _read_classes(names: Sequence[str], game: Game, size: int) -> tuple[Masks, int, str]:
    """The masks, or the index of a bad name and what is wrong with it."""
    nothing = np.empty(0, np.uint64)
    text = "\n".join(names).replace("10", "T").replace(" ", "")
    if size == 2:
        text = _OFFSUIT.sub(r"\1", _SUITED.sub(r"(\1)", text))
    for index, name in enumerate(text.split("\n")):
        if not _CLASS.fullmatch(name):
            example = "AA, AKs or AKo" if size == 2 else "(AK)(AQ) or AA(KQ)"
            return nothing, index, f"is not a class of hands, such as {example}"
    letters = np.frombuffer(text.encode(), np.uint8)
    opens, closes, breaks = (letters == ord(mark) for mark in "()\n")
    is_rank = ~(opens | closes | breaks)
    sizes = np.bincount(np.cumsum(breaks)[is_rank])
    if (wrong := sizes != size).any():
        index = int(wrong.argmax())
        return nothing, index, f"has {sizes[index]} cards, and these hands have {size}"
    grouped = np.cumsum(opens) > np.cumsum(closes)
    suits = np.cumsum(opens | (is_rank & ~grouped))[is_rank].reshape(-1, size)
    suits = suits - suits[:, :1]
    cards = RANK_CODES[letters[is_rank]].reshape(-1, size) + (suits & 3).astype(np.uint8)
    masks = masks_of(cards)
    problems = {
        "needs more than four suits": suits[:, -1] > 3,
        "has a duplicate card: one rank twice in one suit": np.bitwise_count(masks) != size,
        f"needs a card that is not in the {game.name} deck": cards.min(axis=1) < game.deck[0],
    }
    for problem, wrong in problems.items():
        if wrong.any():
            return nothing, int(wrong.argmax()), problem
    return masks, 0, ""


class MonkerParser(Parser):
    """Reads ``monker``."""

    def whole(self) -> Listed:
        masks, weights, _ = self.columns()
        if self.size > 2:
            self.note(GROUPS)
        return listed(masks, weights, classes=True)

    def columns(self) -> tuple[Masks, Weights, NDArray[np.float64]]:
        """A hand of each class, its weight, and its EV, which is NaN where the file has none."""
        blocks = [self._block([], 0)]
        lines: list[str] = []
        done = 0
        for start, end in spans_of_lines(self.text):
            lines += _LINE.findall(self.text, start, end)
            paired = len(lines) - len(lines) % 2
            blocks.append(self._block(lines[:paired], done))
            lines, done = lines[paired:], done + paired
        if lines:
            self._block(lines, done)  # a bad class name is the better error
            raise self._line_error(done, "has no line of weight;EV after it")
        masks, weights, evs = (joined(column) for column in zip(*blocks, strict=True))
        if (infinite := np.isinf(weights)).any():
            raise self._line_error(2 * int(infinite.argmax()) + 1, "has a weight that is too large")
        self.at = len(self.text)
        return masks, weights, evs

    def _block(self, lines: list[str], first: int) -> tuple[Masks, Weights, NDArray[np.float64]]:
        """Read some classes. ``first`` is the number of non-empty lines before them."""

        def masks_before(end: int) -> Masks:
            return class_masks(lines[:end:2], self.game, self.size, class_error)

        def class_error(index: int, problem: str) -> EquityError:
            return self._line_error(first + 2 * index, problem)

        weights, evs = [], []
        for index in range(1, len(lines), 2):
            if not (numbers := _WEIGHT_AND_EV.fullmatch(lines[index])):
                masks_before(index)
                raise self._line_error(first + index, _weight_problem(lines[index]))
            weights.append(float(numbers[1]))
            evs.append(float(numbers[2] or "nan"))
        return masks_before(len(lines)), np.array(weights), np.array(evs)

    def _line_error(self, index: int, problem: str) -> EquityError:
        lines = (
            line for span in spans_of_lines(self.text) for line in _LINE.finditer(self.text, *span)
        )
        start, end = next(islice(lines, index, None)).span()
        return self.error(f"{self.source.quote(start, end)} {problem}", start)


def _weight_problem(line: str) -> str:
    if re.match('"?(-|NAN|INF)', line):
        return "has a weight that is negative, NaN or infinite"
    if re.search("[0-9],[0-9]", line) and _WEIGHT_AND_EV.fullmatch(line.replace(",", ".")):
        return "has a decimal comma; write a point, as in 0.5;-120.5"
    return "is not weight;EV, which must follow each class"

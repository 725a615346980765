"""Rows of a hand, a weight and an EV, as tables and JSON hold them, turned into a tree."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.ranges.bounds import check_terms
from gpu_equity.ranges.dialects.everyday import joined_lists
from gpu_equity.ranges.dialects.lists import whole_hands
from gpu_equity.ranges.dialects.monker import GROUPS, class_masks
from gpu_equity.ranges.dialects.parser import RANK
from gpu_equity.ranges.dialects.reading import ParsedRange, described
from gpu_equity.ranges.source import RangeSource
from gpu_equity.ranges.tree import Listed, Part, Tree, Weighted, Weights, unweighted
from gpu_equity.text import shorten
from gpu_equity_client.blocks import chunks, joined
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.results import EquityWarning

_CHUNK = 10_000
_MAX_RIVALS = 2
_CLASSES = re.compile(r"[0-9TJQKA() \n]*+")

ReadCell = Callable[[RangeSource], ParsedRange]


class Columns(NamedTuple):
    """One entry per hand, or per class of hands."""

    masks: Masks
    weights: Weights
    evs: NDArray[np.float64]
    """NaN where the text has none."""
    classes: bool


@dataclass
class Rows:
    """The rows of one text. A hand that comes again takes its later weight."""

    source: RangeSource
    game: Game
    size: int
    read: ReadCell
    locate: Callable[[int], int]
    """The position of a row in the original text."""
    hands: list[str] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)
    evs: list[float] = field(default_factory=list)
    warnings: dict[str, EquityWarning] = field(default_factory=dict)

    def error(self, row: int, problem: str) -> RangeError:
        """An error about a row's hand."""
        cause = f"{shorten(self.hands[row])!r} {problem}"
        return RangeError(cause, text=self.source.original, position=self.locate(row))

    def parsed(self, syntax: str, kind: str, notes: list[str]) -> ParsedRange:
        """The range that the rows describe."""
        if not self.hands:
            raise self.source.error("the range is empty: it lists no hands", 0)
        cells: list[ParsedRange] = []
        tree: Tree
        if whole := self._whole_hands():
            masks, classes = whole
            rows = self._last_rows(masks)
            tree = Listed(masks[rows], np.array(self.weights)[rows], classes)
            if classes:
                notes = [*notes, GROUPS]
        else:
            cells = self._cells()
            self._last_rows(np.unique(self.hands, return_inverse=True)[1])
            tree = self._tree([cell.tree for cell in cells])
            readings = list(dict.fromkeys(cell.reading for cell in cells))
            notes = [*notes, f"a hand is in {max(readings, key=len)}"]
        warnings = {each.code: each for cell in reversed(cells) for each in cell.warnings}
        parsed = ParsedRange(
            self.source,
            syntax,
            tree,
            tuple((warnings | self.warnings).values()),
            any(cell.reads_board for cell in cells),
            self.size,
            sum(cell.terms for cell in cells),
            described(kind, notes),
        )
        return replace(parsed, alternatives=self._rivals(cells))

    def columns(self) -> Columns:
        """The rows hand by hand, for a strategy."""
        rows = np.arange(len(self.hands))
        if whole := self._whole_hands():
            masks, classes = whole
        else:
            lists = []
            for row, cell in enumerate(self._cells()):
                if not isinstance(cell.tree, Listed) or cell.tree.classes:
                    raise self.error(row, "is a pattern, and a strategy lists hands")
                lists.append(cell.tree.masks)
            masks, classes = joined(lists or [np.empty(0, np.uint64)]), False
            rows = np.repeat(rows, [len(each) for each in lists])
        masks, last = np.unique(masks[::-1], return_index=True)
        rows = rows[::-1][last]
        return Columns(masks, np.array(self.weights)[rows], np.array(self.evs)[rows], classes)

    def _whole_hands(self) -> tuple[Masks, bool] | None:
        """The rows' masks, if all are whole hands or all are Monker's classes, and which it is."""
        texts = [
            RangeSource.of("\n".join(self.hands[chunk])).text
            for chunk in chunks(len(self.hands), _CHUNK)
        ]
        if not texts or sum(text.count("\n") + 1 for text in texts) != len(self.hands):
            return None
        if all(_whole(self.size).fullmatch(text) for text in texts):
            masks = joined([whole_hands(text, self.size) for text in texts])
            faulty = np.bitwise_count(masks & np.uint64(self.game.deck_mask)) != self.size
            if faulty.any():
                self._cell(int(faulty.argmax()))  # raises the error that names the card
            return masks, False
        grouped = self.size > 2 and any("(" in text for text in texts)
        if grouped and all(_CLASSES.fullmatch(text) for text in texts):
            names = [name for text in texts for name in text.split("\n")]
            return class_masks(names, self.game, self.size, self.error), True
        return None

    def _last_rows(self, keys: NDArray[np.integer]) -> NDArray[np.intp]:
        """The last row of each key, by ascending key. Warns if an earlier one disagrees."""
        _, last, group = np.unique(keys[::-1], return_index=True, return_inverse=True)
        weights = np.array(self.weights)[::-1]
        if (differs := weights != weights[last][group]).any():
            hand = shorten(self.hands[len(keys) - 1 - int(differs.argmax())])
            message = f"{hand!r} is listed again with another weight, and the last one counts"
            self.warnings["repeated_hand"] = EquityWarning("repeated_hand", message)
        rows: NDArray[np.intp] = len(keys) - 1 - last
        return rows

    def _cells(self) -> list[ParsedRange]:
        check_terms(2 * len(self.hands))  # a row and its hand are a term each
        cells, terms = [], 0
        for row in range(len(self.hands)):
            cells.append(self._cell(row))
            check_terms(terms := terms + cells[-1].terms + 1)
        return cells

    def _cell(self, row: int) -> ParsedRange:
        if not self.hands[row].strip():
            raise self.error(row, "is empty, and a hand is needed here")
        try:
            cell = self.read(RangeSource.of(self.hands[row]))
        except InvalidInputError as error:
            cause = f"in {shorten(self.hands[row])!r}: {error.cause}"
            raise type(error)(cause, text=self.source.original, position=self.locate(row)) from None
        if (node := unweighted(cell.tree)) is not None:
            return replace(cell, tree=node)
        if isinstance(cell.tree, Listed) and self.weights[row] == 1:
            return cell
        raise self.error(row, "has weights of its own; give each hand a row and a weight")

    def _tree(self, trees: list[Tree]) -> Tree:
        parts = []
        for node, weight in zip(trees, self.weights, strict=True):
            assert not isinstance(node, Weighted)
            own = (node,) if isinstance(node, Listed) and node.weights is not None else ()
            parts.append(Part(node, weight, own))
        return Weighted(joined_lists(parts), "last")

    def _rivals(self, cells: list[ParsedRange]) -> tuple[ParsedRange, ...]:
        """The other readings of the first ambiguous rows."""
        rivals: list[ParsedRange] = []
        for row, cell in enumerate(cells):
            for other in cell.alternatives[: _MAX_RIVALS - len(rivals)]:
                if (node := unweighted(other.tree)) is not None:
                    trees = [each.tree for each in cells]
                    trees[row] = node
                    reading = f"rows with {shorten(self.hands[row])!r} in {other.reading}"
                    remedy = f"write the range as a list and {other.remedy}"
                    tree = self._tree(trees)
                    rivals.append(replace(other, tree=tree, reading=reading, remedy=remedy))
        return tuple(rivals)


@cache
def _whole(size: int) -> re.Pattern[str]:
    return re.compile(rf"(?: *+(?:{RANK}[CDHS] *+){{{size}}}(?:\n|\Z))++(?<!\n)")

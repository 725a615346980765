"""Board filters and value filters, added to a range in any dialect.

::

    items   = item ("," item)*
    item    = "!"* factor ((":" | "&" | "!") "!"* factor)* [":" fraction | "@" percent]
    factor  = "(" items ")" | filter | range

The text is cut at the operators beside the filters. Each stretch without a filter is a ``range``,
and is read by itself, so a filter cannot change how it is read.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gpu_equity.games import Game
from gpu_equity.ranges.bounds import MAX_NESTING, TOO_DEEP, check_terms
from gpu_equity.ranges.dialects.choice import parse_in, with_alternatives
from gpu_equity.ranges.dialects.parser import DECIMAL, hundredth
from gpu_equity.ranges.dialects.reading import ParsedRange
from gpu_equity.ranges.dialects.registry import BY_NAME
from gpu_equity.ranges.search import WINDOW, find, find_all
from gpu_equity.ranges.source import RangeSource
from gpu_equity.ranges.tree import (
    EVERYTHING,
    Listed,
    Node,
    Part,
    Tree,
    Weighted,
    complement,
    intersection,
    narrowed,
    union,
    unweighted,
)
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import InvalidInputError

_HOLDING = re.compile("@ *+(?!NAN|INF)[A-Z]")
_TOKEN = re.compile(rf"(?P<gap>[ \n,;|:&!]++)|(?P<filter>{_HOLDING.pattern}|[<>])|[()\[\]{{}}]")
_LAST_GAP = re.compile(r"[,;|\n:&!][ \n,;|:&!]*+(?=[( !\n]*+[A-Z0-9% ]*+\Z)")
_JOINT = re.compile("[,;|]*+[:&]?!*+")
_FRACTION = re.compile(r"(?:[01]?\.[0-9]++|[01](?!,[0-9]))")  # which cannot be ranks
_PERCENT = re.compile(rf"@ *+({DECIMAL})%? *+\Z")
_TOKENS_PER_TERM = 10
_MAX_ALTERNATIVES = 4

Read = Callable[[RangeSource, bool], ParsedRange]
"""Reads a range without filters. The flag says whether it comes after a filter."""


@dataclass(slots=True)
class _Factor:
    start: int
    end: int = 0
    joint: int = 0
    """Where the operator before it starts."""
    negated: bool = False
    filtered: bool = False
    group: list[list[_Factor]] | None = None
    """The items inside, if it is a pair of parentheses with a filter in them."""


_Item = list[_Factor]


def first_filter(text: str) -> int | None:
    """A position inside the text's first filter, if it has one."""
    if not ("@" in text or "<" in text or ">" in text):
        return None
    holding = find(_HOLDING, text) if "@" in text else None
    places = text.find("<"), text.find(">"), holding.start() if holding else -1
    return min((place for place in places if place >= 0), default=None)


def unwrapped(source: RangeSource, pairs: Sequence[str] = ("()",)) -> RangeSource | None:
    """What is inside the brackets or quotes that enclose a whole text, if some do."""
    inner = source.text.strip(" \n")
    if len(inner) < 3 or (pair := inner[0] + inner[-1]) not in pairs:
        return None
    if pair[0] == pair[1]:
        if inner.count(pair[0]) != 2:
            return None
    else:
        depth, body = 0, inner[:-1]
        for chunk in chunks(len(body)):
            letters = np.frombuffer(body[chunk].encode("ascii", "replace"), np.uint8)
            depths = depth + np.cumsum(letters == ord(pair[0])) - np.cumsum(letters == ord(pair[1]))
            if not depths.all():
                return None
            depth = int(depths[-1])
    start = source.text.index(pair[0])
    return source.piece(start + 1, start + len(inner) - 1)


class FilteredText:
    """Reads one text that has filters, once."""

    def __init__(self, source: RangeSource, game: Game, size: int, read: Read) -> None:
        self._source, self._text = source, source.text
        self._game, self._size, self._read = game, size, read
        self._terms = 0
        self._ranges: list[ParsedRange] = []

    def parse(self, first: int) -> ParsedRange:
        """Read the whole text. ``first`` is from `first_filter`."""
        parsed = self._union(self._cut(first))
        if not self._ranges:
            return replace(parsed, source=self._source)
        return replace(parsed, source=self._source, syntax=self._ranges[0].syntax)

    # Cutting the text

    def _cut(self, first: int) -> list[_Item]:
        """Find the factors. A long file with filters only at its end is not searched for them."""
        if first > WINDOW and (gap := _LAST_GAP.search(self._text, first - WINDOW // 64, first)):
            head = self._text[: gap.start()]
            if head.count("(") == head.count(")"):
                items = self._items(self._tokens(gap.start()), 0, 0)[0]
                if len(items) == 1 or len(items[0]) == 1:
                    return items
        return self._items(self._tokens(0), 0, 0)[0]

    def _tokens(self, at: int) -> Iterator[re.Match[str]]:
        for count, token in enumerate(find_all(_TOKEN, self._text, at)):
            check_terms(count // _TOKENS_PER_TERM)
            yield token

    def _items(
        self, tokens: Iterator[re.Match[str]], start: int, depth: int
    ) -> tuple[list[_Item], int]:
        """Cut up to the closing bracket. Returns the items, and the position after that bracket."""
        if depth > MAX_NESTING:
            raise self._source.error(TOO_DEEP, start - 1)
        factor = _Factor(start, joint=start)
        items = [[factor]]
        end, group_end = len(self._text), 0
        for token in tokens:
            if token.lastgroup == "filter":
                factor.filtered = True
            elif token.lastgroup == "gap":
                if following := self._after_gap(token, factor, items):
                    factor = following
            elif token[0] in "([{":
                inner, after = self._items(tokens, token.end(), depth + 1)
                if any(each.filtered for item in inner for each in item):
                    factor.filtered, group_end = True, after
                    closed = token[0] + self._text[after - 1] == "()"
                    factor.group = inner if closed and token.start() == factor.start else None
            elif depth:
                end = token.start()
                break
            if factor.group and token.lastgroup != "gap" and token.start() >= group_end:
                factor.group = None
        else:
            if depth:
                raise self._source.error(
                    "expected a closing bracket, found the end of the text", end
                )
        factor.end = factor.end or end
        return items, end + 1

    def _after_gap(self, gap: re.Match[str], factor: _Factor, items: list[_Item]) -> _Factor | None:
        """End a factor at a run of blanks and operators, and begin the next if there is one."""
        marks = gap[0].replace(" ", "").replace("\n", "")
        if not _JOINT.fullmatch(marks):
            found = self._source.quote(*gap.span())
            raise self._source.error(f"expected one operator, found {found}", gap.start())
        negated, joins = marks.count("!") % 2 == 1, ":" in marks or "&" in marks
        if gap.start() == factor.start and not marks.strip("!"):
            factor.start, factor.negated = gap.end(), negated
            return None
        if not (marks or "\n" in gap[0]):
            return None
        factor.end = gap.start()
        is_last = self._text[gap.end() : gap.end() + 1] in ("", ")", "]", "}")
        if is_last and not (joins or "!" in marks):
            return None
        following = _Factor(gap.end(), negated=negated, joint=gap.end())
        if joins or marks.startswith("!"):
            items[-1].append(following)
        else:
            if "!" in marks:
                following.joint = gap.start() + gap[0].index("!")
            items.append([following])
        return following

    # Reading the pieces

    def _union(self, items: list[_Item]) -> ParsedRange:
        filtered = [any(factor.filtered for factor in item) for item in items]
        if len(items) > 1 and not any(filtered[:-1]) and not items[-1][0].filtered:
            return self._filtered_list(items)
        pieces, first = [], 0
        for index, item in enumerate(items):
            if filtered[index]:
                pieces.append(self._intersection(item))
            elif index + 1 == len(items) or filtered[index + 1]:
                pieces.append(self._range(items[first][0].joint, item[-1].end, after=False))
            else:
                continue
            first = index + 1
        return self._combined(pieces, self._united, items[0][0].start)

    def _filtered_list(self, items: list[_Item]) -> ParsedRange:
        """Read ``AA,KK:@FD`` as ``(AA,KK):@FD``, with ``AA,(KK:@FD)`` as an alternative."""
        start, last = items[0][0].joint, items[-1]
        plain = _plain_factors(last)
        end = last[plain - 1].end
        whole, filters = self._range(start, end, after=False), self._filters(last[plain:])
        parsed = self._combined([whole, *filters], self._intersected, start)
        if whole.syntax not in ("stove", "slice", "filter", "ppt"):  # a file is not a list of items
            return parsed
        with suppress(InvalidInputError):
            head = self._range(start, items[-2][-1].end, after=False).tree
            tail = self._range(last[0].joint, end, after=False).tree
            tail = self._intersected([tail, *(each.tree for each in filters)], start)
            other = replace(
                parsed,
                tree=self._united([head, tail], start),
                reading="a list in which the filter narrows only the last item",
                remedy="put that item and its filter in parentheses",
            )
            return with_alternatives(parsed, other)
        return parsed

    def _intersection(self, item: _Item) -> ParsedRange:
        plain = _plain_factors(item)
        pieces = [self._range(item[0].joint, item[plain - 1].end, after=False)] if plain else []
        pieces += self._filters(item[plain:])
        return self._combined(pieces, self._intersected, item[0].start)

    def _filters(self, factors: list[_Factor]) -> list[ParsedRange]:
        """Read an item from its first filter on."""
        factors, weight = self._without_weight(factors)
        pieces = []
        for factor in factors:
            piece = self._factor(factor)
            if factor.negated:
                piece = self._combined([piece], self._negated, factor.start, alone=True)
            pieces.append(piece)
        if weight is not None:
            tree = Weighted((Part(EVERYTHING, weight),), "largest")
            pieces.append(
                ParsedRange(self._source, "filter", tree, (), False, 0, 1, "filter syntax")
            )
        return pieces

    def _without_weight(self, item: _Item) -> tuple[_Item, float | None]:
        """Take off a weight that follows a filter, as in ``@FD:0.5`` and ``@FD@50``."""
        *rest, last = item
        if last.filtered:
            if percent := _PERCENT.search(self._text, max(last.start, last.end - 64), last.end):
                return [*rest, replace(last, end=percent.start())], hundredth(percent[1])
        elif rest[-1].filtered and not last.negated:
            fraction = _FRACTION.match(self._text, last.start)
            if fraction and not self._text[fraction.end() : last.end].strip(" "):
                return rest, float(fraction[0])
        return item, None

    def _factor(self, factor: _Factor) -> ParsedRange:
        if not factor.filtered:
            return self._range(factor.start, factor.end, after=True)
        if factor.group and self._text[factor.start : factor.end].rstrip(" ").endswith(")"):
            return self._union(factor.group)
        dialect, piece = BY_NAME["filter"], self._source.piece(factor.start, factor.end)
        parsed = parse_in(dialect, dialect.parser(piece, self._game, self._size, strict=True))
        return self._counted(parsed)

    def _range(self, start: int, end: int, *, after: bool) -> ParsedRange:
        piece = self._source.piece(start, end)
        if not piece.text.strip(" \n"):
            raise self._source.error("expected a range or a filter beside the operator", start)
        parsed = self._read(unwrapped(piece) or piece, after)
        self._ranges.append(parsed)
        return self._counted(parsed)

    def _counted(self, parsed: ParsedRange) -> ParsedRange:
        self._terms += parsed.terms + 1
        check_terms(self._terms)
        return parsed

    # Putting them together

    def _combined(
        self,
        pieces: list[ParsedRange],
        combine: Callable[[list[Tree], int], Tree],
        at: int,
        *,
        alone: bool = False,
    ) -> ParsedRange:
        if len(pieces) == 1 and not alone:
            return pieces[0]
        trees = [piece.tree for piece in pieces]
        told = [piece for piece in pieces if piece.reading != "filter syntax"]
        parsed = ParsedRange(
            self._source,
            (told or pieces)[0].syntax,
            combine(trees, at),
            tuple({each.code: each for piece in pieces for each in piece.warnings}.values()),
            any(piece.reads_board for piece in pieces),
            max(piece.longest for piece in pieces),
            sum(piece.terms for piece in pieces),
            _with_filters([piece.reading for piece in told]),
        )
        alternatives: list[ParsedRange] = []
        for index, piece in enumerate(pieces):
            for other in piece.alternatives[: _MAX_ALTERNATIVES - len(alternatives)]:
                with suppress(InvalidInputError):
                    tree = combine([*trees[:index], other.tree, *trees[index + 1 :]], at)
                    alternatives.append(replace(other, tree=tree))
        return replace(parsed, alternatives=tuple(alternatives))

    def _negated(self, trees: list[Tree], at: int) -> Node:
        if (node := unweighted(trees[0])) is None:
            raise self._source.error("a range with weights cannot follow '!'", at)
        return complement(node)

    def _intersected(self, trees: list[Tree], at: int) -> Tree:
        nodes = [unweighted(tree) for tree in trees]
        weighted = [tree for tree, node in zip(trees, nodes, strict=True) if node is None]
        if len(weighted) > 1:
            raise self._source.error("only one side of an intersection may have weights", at)
        within = intersection([node for node in nodes if node is not None])
        return narrowed(weighted[0], within) if weighted else within

    def _united(self, trees: list[Tree], at: int) -> Tree:
        """A combo that several items hold has the largest of its weights."""
        nodes: list[Node] = []
        parts: list[Part] = []
        for tree in trees:
            if (node := unweighted(tree)) is not None:
                nodes.append(node)
            elif isinstance(tree, Listed):
                parts.append(Part(tree, 1.0, (tree,)))
            elif isinstance(tree, Weighted) and tree.rule != "share":
                later: list[Node] = []
                for part in reversed(tree.parts):
                    self._terms += len(later)
                    check_terms(self._terms)
                    conditions = [part.node, tree.within, *map(complement, later)]
                    parts.append(part._replace(node=intersection(conditions)))
                    later += [part.node] if tree.rule == "last" else []
            else:
                cause = "parts with '=' are shares of the whole range, so no item can be added"
                raise self._source.error(cause, at)
        if not parts:
            return union(nodes)
        return Weighted((*parts, *([Part(union(nodes))] if nodes else [])), "largest")


def _plain_factors(item: _Item) -> int:
    """How many factors come before the first with a filter."""
    return next(index for index, factor in enumerate(item) if factor.filtered)


def _with_filters(readings: list[str]) -> str:
    """The reading of a text, from those of its ranges."""
    suffix = "; with filters"
    distinct = list(dict.fromkeys(reading.removesuffix(suffix) for reading in readings))
    return "; then ".join(distinct[:3]) + suffix if distinct else "filter syntax"

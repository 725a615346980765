"""Ranges of any size in the ``ppt`` dialect, which can give each combo its own weight.

Hands are covered by the largest pieces that fit: patterns (``AA``, ``(KK,QQ):xxyy``), then suit
classes (``AxAyKxQy``), then single combos. Cards that no hand holds, as after a board, are taken
out at the end (``!As!7d``), so that they do not break the pieces up.
"""

from __future__ import annotations

from decimal import Decimal
from itertools import combinations, permutations

import numpy as np

from gpu_equity.cards import Masks, cards_in, cards_of
from gpu_equity.games import Game
from gpu_equity.ranges.bounds import check_length
from gpu_equity.ranges.classes import classes_of
from gpu_equity.ranges.dialects.auto import parse_range
from gpu_equity.ranges.expansion.evaluation import Context, Evaluation
from gpu_equity.ranges.grid import Flags, Grid, HandSet, Indices, grid_of
from gpu_equity.ranges.tree import Weights
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import RANKS, SUITS, card_name

_SUIT_SHAPES = ("*", "xx", "xxyy", "xxx", "xxyz", "xyzw")
_PATTERNED_WEIGHTS = 8  # each costs passes over the grid, here and when the text is read
_MOST_PATTERNS = 10_000
_FEW_COMBOS = 5_000
_CLUBS = np.uint64(0x1111111111111)


def write_ppt(masks: Masks, weights: Weights, game: Game) -> str:
    """Write ascending hands and their weights, the largest being 1."""
    absent = game.deck_mask & ~int(np.bitwise_or.reduce(masks))
    texts = [_write(masks, weights, game, absent)]
    if absent and len(masks) <= _FEW_COMBOS:
        texts.append(_write(masks, weights, game, 0))
    return min(texts, key=len)


def _write(masks: Masks, weights: Weights, game: Game, absent: int) -> str:
    size = int(masks[0]).bit_count()
    grid = grid_of(size, game.lowest_rank)
    evaluation = Evaluation(Context(game, size, dead=tuple(cards_in(absent))))
    free = evaluation.unblocked(grid.clear_invalid(~grid.nothing()))
    shapes = {
        shape: evaluation.hands(parse_range(shape, "ppt", game, size).tree) & free
        for shape in _SUIT_SHAPES
        if len(shape) <= size
    }
    items: list[str] = []
    left = np.ones(len(masks), np.bool_)
    values, counts = np.unique(weights, return_counts=True)
    allowance = _MOST_PATTERNS
    most_common = values[np.argsort(-counts, kind="stable")[:_PATTERNED_WEIGHTS]]
    for weight in sorted(most_common.tolist(), reverse=True):
        own = np.flatnonzero(weights == weight)
        rest = grid.of_masks(masks[own])
        # The largest weight wins, so a pattern may include heavier hands too.
        target = rest | grid.of_masks(masks[weights > weight])
        for shape, hands in shapes.items():
            names = _cover(grid, target, rest, hands, allowance)
            allowance -= len(names)
            items += _pattern_items(names, shape, _suffix(weight))
        for chunk in chunks(len(own)):
            left[own[chunk]] = grid.holds(rest, *grid.locate(masks[own[chunk]]))

    indices = np.flatnonzero(left)
    numbers = classes_of(grid).numbers(masks[indices])
    _, first, kind = np.unique(numbers, return_index=True, return_inverse=True)
    whole = _whole_classes(masks, weights, indices[first], absent)
    examples, singles = indices[first][whole][::-1], indices[~whole[kind]][::-1]
    check_length((len(examples) + len(singles)) * (2 * size + 1))
    items += _listed_items(masks[examples], weights[examples], size, variables=True)
    pieces = len(items)
    items += _listed_items(masks[singles], weights[singles], size, variables=False)
    text = ",".join(items)
    if absent and pieces:
        text = (f"({text})" if "," in text or "@" in text else text) + _exclusions(absent)
    check_length(len(text))
    return text


def _cover(grid: Grid, target: HandSet, rest: HandSet, shape: HandSet, most: int) -> list[str]:
    """The shortest choices of ranks whose hands of one suit shape all lie in ``target``.

    Only choices that hold some of ``rest`` are taken, and their hands are removed from it.
    """
    outside = (shape & ~target).any(axis=1)
    wanted = (shape & rest).any(axis=1) & ~outside
    names: list[str] = []
    for length in range(grid.size + 1):
        if not wanted.any():
            break
        # [choices of positions, rows]: the ranks there, as a number in base 13
        keys = np.array(
            [
                grid.ranks[:, list(positions)] @ 13 ** np.arange(length)
                for positions in combinations(range(grid.size), length)
            ]
        )
        chosen = _greedy(keys, ~np.isin(keys, keys[:, outside]) & wanted)
        if len(names) + len(chosen) > most:
            break
        covered = np.isin(keys, chosen).any(axis=0)
        rest[covered] &= ~shape[covered]
        wanted &= ~covered
        places = range(length - 1, -1, -1)
        names += ["".join(RANKS[key // 13**i % 13] for i in places) for key in chosen.tolist()]
    return names


def _greedy(keys: Indices, usable: Flags) -> Indices:
    """One usable key for each row that has any: the one that serves the most rows."""
    values, counts = np.unique(keys[usable], return_counts=True)
    rows_served = np.zeros(keys.shape, np.intp)
    rows_served[usable] = counts[np.searchsorted(values, keys[usable])]
    rows = np.flatnonzero(usable.any(axis=0))
    return np.unique(keys[rows_served[:, rows].argmax(axis=0), rows])[::-1]


def _pattern_items(names: list[str], shape: str, suffix: str) -> list[str]:
    if not names or names == [""]:
        return [shape + suffix for _ in names]
    suffix = suffix if shape == "*" else f":{shape}{suffix}"
    return [
        f"({','.join(names)}){suffix}" if suffix and len(names) > 1 else ",".join(names) + suffix
    ]


def _whole_classes(masks: Masks, weights: Weights, examples: Indices, absent: int) -> Flags:
    """Whether every change of an example's suits is in the range at its weight, or is blocked."""
    whole = np.ones(len(examples), np.bool_)
    for chunk in chunks(len(examples)):
        by_suit = [masks[examples[chunk]] >> np.uint64(suit) & _CLUBS for suit in range(4)]
        for order in permutations(by_suit):
            images = order[0] | order[1] << 1 | order[2] << 2 | order[3] << 3
            at = np.minimum(np.searchsorted(masks, images), len(masks) - 1)
            held = (masks[at] == images) & (weights[at] == weights[examples[chunk]])
            whole[chunk] &= held | (images & np.uint64(absent) != 0)
    return whole


def _listed_items(masks: Masks, weights: Weights, size: int, *, variables: bool) -> list[str]:
    cards = cards_of(masks, size)[:, ::-1]
    suits = cards & 3
    if variables:  # lettered in order of appearance
        seen = np.where(suits[:, :, None] == np.arange(4), np.arange(size)[:, None], size).min(1)
        suits = np.take_along_axis(seen.argsort(axis=1).argsort(axis=1), suits, axis=1)
    letters = np.empty((len(masks), size, 2), np.uint8)
    letters[:, :, 0] = np.frombuffer(RANKS.encode(), np.uint8)[cards >> 2]
    letters[:, :, 1] = np.frombuffer(b"xyzw" if variables else SUITS.encode(), np.uint8)[suits]
    text = letters.tobytes().decode()
    suffixes = {weight: _suffix(weight) for weight in np.unique(weights).tolist()}
    starts = range(0, len(text), 2 * size)
    pairs = zip(starts, weights.tolist(), strict=True)
    return [text[start : start + 2 * size] + suffixes[weight] for start, weight in pairs]


def _suffix(weight: float) -> str:
    """The weight as a percentage: its own digits with the point moved, so nothing is rounded."""
    if weight == 1:
        return ""
    percent = Decimal(repr(weight)).scaleb(2)
    return f"@{percent:f}" if weight > 1e-9 else f"@{percent:e}"


def _exclusions(absent: int) -> str:
    names: list[str] = []
    for rank in range(12, -1, -1):
        cards = cards_in(absent & 15 << 4 * rank)
        names += [RANKS[rank]] if len(cards) == 4 else map(card_name, reversed(cards))
    return "".join(f"!{name}" for name in names)

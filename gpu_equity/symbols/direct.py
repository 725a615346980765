"""The symbols that are computed directly from the seen cards, in a few array operations each."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity.kernels.specs.symbols import ROYAL_FLUSH
from gpu_equity.symbols.classes import EXAMPLES
from gpu_equity.symbols.operators import Column
from gpu_equity.symbols.situations import (
    RANK,
    RANK_BIT,
    SUIT,
    CardSet,
    Situations,
    bottom_rank,
    top_rank,
)
from gpu_equity_client.cards import RANKS

Reader: TypeAlias = Callable[[Situations], Column]

LEVELS = {
    "hicard": 0,
    "onepair": 1,
    "twopair": 2,
    "threeofakind": 4,
    "straight": 8,
    "flush": 16,
    "fullhouse": 32,
    "fourofakind": 64,
    "straightflush": 128,
    "fiveofakind": 255,
}
"""The top byte of each category's pokervals."""

_POCKET_PATTERN = re.compile(r"\$([2-9TJQKAX])([2-9TJQKAX]?)([SO]?)")


def _rank_bits(ranks: Column) -> Column:
    """A set of ranks in WinHoldem's encoding: bit r for rank r, and bit 1 as well for an ace."""
    return ranks << 2 | ranks >> 12 << 1


@cache
def _straight_tables() -> tuple[Column, Column, Column]:
    """By set of ranks: the longest run, the fewest ranks that a straight lacks, and the top of
    the highest straight that has three of its ranks."""
    bits = _rank_bits(np.arange(1 << 13))
    run, rest = np.zeros_like(bits), bits
    while rest.any():
        run, rest = run + (rest > 0), rest & rest >> 1
    tops = np.arange(5, 15)[:, None]
    held = np.bitwise_count(bits >> tops - 4 & 31)
    return run.astype(np.uint8), 5 - held.max(axis=0), np.where(held >= 3, tops, 0).max(axis=0)


def _is(category: str, s: Situations) -> Column:
    return np.asarray(s.seen.level == LEVELS[category])


def _pocket_bits(s: Situations) -> Column:
    """Each pocket card takes the earliest free nibble of its rank."""
    ranks = RANK_BIT[s.nibbles]
    flush = _is("flush", s) | _is("straightflush", s)
    taken = np.zeros(len(s), np.int32)
    for card in s.hole.T:
        free = ~flush | (SUIT[card] == s.seen.commonest_suit[1])
        bit = RANK_BIT[RANK[card]]
        for place, rank in zip(range(4, -1, -1), ranks, strict=True):
            fits = free & (rank == bit) & (taken >> place & 1 == 0)
            taken |= fits << place
            free &= ~fits
    return taken


def _is_high_pair(s: Situations) -> Column:
    return np.asarray(_is("onepair", s) & (s.nibbles[0] >= top_rank(s.common.ranks)))


def _is_low_pair(s: Situations) -> Column:
    low = s.nibbles[0] <= bottom_rank(s.common.ranks)
    return np.asarray(_is("onepair", s) & low & ~_is_high_pair(s))


def _is_high_straight(s: Situations) -> Column:
    return np.asarray(_is("straight", s) & (s.nibbles[0] >= _straight_tables()[2][s.common.ranks]))


def _is_high_flush(s: Situations) -> Column:
    suit = s.seen.commonest_suit[1]
    best_missing = top_rank(s.common.in_suit(suit) ^ 0x1FFF)
    return np.asarray(_is("flush", s) & (top_rank(s.pocket.in_suit(suit)) == best_missing))


def _poker_ranks(s: Situations) -> Column:
    return np.asarray(np.bitwise_or.reduce(RANK_BIT[s.nibbles], axis=0))


def _suited_ranks(cards: CardSet) -> Column:
    return cards.in_suit(cards.commonest_suit[1])


def _composed(read: Callable[..., Column], select: Callable[[Situations], object]) -> Reader:
    return lambda s: read(select(s))


def _dealt(table: Column, pocket: bool, index: int, s: Situations) -> Column:
    return table[(s.hole if pocket else s.board)[:, index]]


HAND_VALUES: dict[str, Reader] = {
    "pokerval": lambda s: s.seen.pokerval,
    "pokervalplayer": lambda s: s.pocket.pokerval,
    "pokervalcommon": lambda s: s.common.pokerval,
    "pcbits": _pocket_bits,
    "npcbits": lambda s: np.bitwise_count(_pocket_bits(s)),
}

TESTS: dict[str, Reader] = {
    **{f"is{category}": partial(_is, category) for category in LEVELS},
    "isroyalflush": lambda s: s.seen.pokerval == ROYAL_FLUSH,
    "ishandup": lambda s: s.seen.level > s.previous.seen.level,
    "ishandupcommon": lambda s: s.common.level > s.previous.common.level,
    "ispair": lambda s: RANK[s.hole[:, 0]] == RANK[s.hole[:, 1]],
    "issuited": lambda s: SUIT[s.hole[:, 0]] == SUIT[s.hole[:, 1]],
    "isconnector": lambda s: abs(RANK[s.hole[:, 0]] - RANK[s.hole[:, 1]]) == 1,
    "ishipair": _is_high_pair,
    "ismidpair": lambda s: _is("onepair", s) & ~_is_high_pair(s) & ~_is_low_pair(s),
    "islopair": _is_low_pair,
    "ishistraight": _is_high_straight,
    "ishiflush": _is_high_flush,
}

COUNTS: dict[str, Reader] = {
    **dict.fromkeys(("betround", "br"), lambda s: np.maximum(s.board_size - 1, 1)),
    **dict.fromkeys(("ncommoncardsknown", "ncommoncardspresent", "nflopc"), lambda s: s.board_size),
    "ncardsknown": lambda s: 2 + s.board_size,
    "ncardsunknown": lambda s: 50 - s.board_size,
    "nhands": lambda s: (50 - s.board_size) * (49 - s.board_size) // 2,
}

_SHAPES: dict[str, Callable[[CardSet], Column]] = {
    "nsuited": lambda cards: cards.commonest_suit[0],
    "tsuit": lambda cards: cards.commonest_suit[1],
    "nranked": lambda cards: cards.commonest_rank[0],
    "trank": lambda cards: cards.commonest_rank[1],
    "nstraight": lambda cards: _straight_tables()[0][cards.ranks],
    "nstraightfill": lambda cards: _straight_tables()[1][cards.ranks],
    "nstraightflush": lambda cards: _straight_tables()[0][cards.by_suit].max(axis=0),
    "nstraightflushfill": lambda cards: _straight_tables()[1][cards.by_suit].min(axis=0),
}
SHAPES: dict[str, Reader] = {
    **{name: _composed(read, lambda s: s.seen) for name, read in _SHAPES.items()},
    **{f"{name}common": _composed(read, lambda s: s.common) for name, read in _SHAPES.items()},
}

_RANK_SETS: dict[str, Reader] = {
    "rank{}": lambda s: s.seen.ranks,
    "rank{}player": lambda s: s.pocket.ranks,
    "rank{}common": lambda s: s.common.ranks,
    "rank{}poker": _poker_ranks,
    "srank{}": lambda s: _suited_ranks(s.seen),
    "srank{}player": lambda s: s.pocket.in_suit(s.seen.commonest_suit[1]),
    "srank{}common": lambda s: _suited_ranks(s.common),
    "srank{}poker": lambda s: _poker_ranks(s) & _suited_ranks(s.seen),
}
RANK_SETS: dict[str, Reader] = {
    name.format(part): _composed(read, ranks)
    for name, ranks in _RANK_SETS.items()
    for part, read in (("bits", _rank_bits), ("hi", top_rank), ("lo", bottom_rank))
}

DEALT_CARDS: dict[str, Reader] = {
    f"$${where}{part}{index}": partial(_dealt, table, where == "p", index)
    for where, size in (("p", 2), ("c", 5))
    for index in range(size)
    for part, table in (("c", RANK << 4 | SUIT), ("r", RANK), ("s", SUIT))
}

READERS = HAND_VALUES | TESTS | COUNTS | SHAPES | RANK_SETS | DEALT_CARDS


def by_class(table: Column) -> Reader:
    """A symbol that depends on the pocket's class alone, from its 169 values."""
    return lambda s: table[s.classes]


def pocket_pattern(name: str) -> NDArray[np.bool_] | None:
    """The classes that a name such as ``$AXs`` matches, or ``None`` if it is no such name."""
    match = _POCKET_PATTERN.fullmatch(name.upper())
    if not match:
        return None
    a, b = (
        np.isin(EXAMPLES >> 2, range(13) if rank in ("X", "") else RANKS.index(rank))
        for rank in match.group(1, 2)
    )
    suited = SUIT[EXAMPLES[:, 0]] == SUIT[EXAMPLES[:, 1]]
    fits: NDArray[np.bool_] = a[:, 0] & b[:, 1] | a[:, 1] & b[:, 0]
    return fits & (suited == (match[3] == "S")) if match[3] else fits

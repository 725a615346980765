"""The card integers of other libraries, and PioSolver's order of the 1,326 Hold'em combos.

>>> encode("2cAs", "treys").tolist()
[98306, 268442665]
>>> decode([[40, 0]], "rlcard").tolist()
[[0, 51]]
>>> int(combo_index("2h2d")), combos()[2].tolist()
(2, [2, 1])
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.cards import SUITS, UNKNOWN, format_cards
from gpu_equity_client.cards import combos as combos
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.inputs import ArrayInput, CardsInput, as_array, as_cards, as_integer

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)


@dataclass(frozen=True)
class _Encoding:
    number: Callable[[int, int], int]
    """A card's number, from its rank (0 for a two) and its suit's place in ``suits``."""
    suits: str = SUITS
    unknown: int | None = None
    """The library's own number for no card, where it has one."""


def _rank_major(rank: int, suit: int) -> int:
    return 4 * rank + suit


def _treys(rank: int, suit: int) -> int:
    return 1 << 16 + rank | 1 << 12 + suit | rank << 8 | _PRIMES[rank]


_ENCODINGS = {
    "gpu-equity": _Encoding(_rank_major, unknown=UNKNOWN),
    "phevaluator": _Encoding(_rank_major),
    "postflop-solver": _Encoding(_rank_major, unknown=UNKNOWN),
    "openspiel": _Encoding(_rank_major),
    "deepholdem": _Encoding(lambda rank, suit: 4 * rank + suit + 1),
    "ompeval": _Encoding(_rank_major, "shcd"),
    "waugh": _Encoding(_rank_major, "shdc"),
    "pokerrl": _Encoding(_rank_major, "hdsc"),
    "rlcard": _Encoding(lambda rank, suit: 13 * suit + (rank + 1) % 13, "shdc"),
    "treys": _Encoding(_treys, "shdc"),
    "winholdem": _Encoding(lambda rank, suit: rank + 2 << 4 | suit + 1, unknown=0),
}

LIBRARIES = tuple(_ENCODINGS)
"""The names that ``encode`` and ``decode`` take. Letter case and punctuation do not matter."""


def encode(cards: CardsInput, library: str, *, unknown: int | None = None) -> NDArray[np.int64]:
    """Turn our cards, in any shape or as text, into a library's integers.

    255 becomes ``unknown``, or else the library's own number for no card. If it has none, 255 is
    an error.
    """
    numbers, unknown = _numbers(library, unknown)
    ours = as_cards(cards, "cards", one_hand=False)
    if isinstance(cards, int | np.integer):
        ours = ours.reshape(())
    if unknown is None and (ours == UNKNOWN).any():
        raise CardError(
            f"cards{_first(ours == UNKNOWN)} is unknown, and {library} has no number for that; "
            "choose one with unknown="
        )
    table = np.full(UNKNOWN + 1, unknown or 0, np.int64)
    table[:52] = numbers
    return np.asarray(table[ours])


def decode(values: ArrayInput, library: str, *, unknown: int | None = None) -> NDArray[np.uint8]:
    """Turn a library's integers, in any shape, into our cards.

    ``unknown``, or else the library's own number for no card, becomes 255.
    """
    numbers, unknown = _numbers(library, unknown)
    theirs = as_array(values, "values")
    if theirs.size and theirs.dtype.kind not in "iu":
        raise InvalidInputError(f"values must hold integers, not {theirs.dtype.name} values")
    ours = np.arange(52, dtype=np.uint8)
    if unknown is not None:
        numbers, ours = np.append(numbers, unknown), np.append(ours, np.uint8(UNKNOWN))
    order = np.argsort(numbers)
    wide = theirs.astype(np.int64)
    found = order[np.minimum(np.searchsorted(numbers[order], wide), len(order) - 1)]
    bad = np.asarray((numbers[found] != wide) | ((wide < 0) != (theirs < 0)))
    if bad.any():
        raise CardError(f"values{_first(bad)} is {theirs[bad][0]}, which is no card in {library}")
    return np.asarray(ours[found])


def combo_index(hole: CardsInput) -> NDArray[np.int64]:
    """Each combo's place in ``combos()``, for cards [..., 2] in either order, or text."""
    cards = as_cards(hole, "hole")
    if cards.shape[-1] != 2:
        raise InvalidInputError(f"hole must have shape [..., 2], not {list(cards.shape)}")
    high = np.maximum(cards[..., 0], cards[..., 1]).astype(np.int64)
    low = np.minimum(cards[..., 0], cards[..., 1])
    bad = np.asarray((high == UNKNOWN) | (high == low))
    if bad.any():
        held = format_cards(cards[bad][0])
        raise CardError(f"hole{_first(bad)} is {held}; a combo is two different, known cards")
    return np.asarray(high * (high - 1) // 2 + low)


def _numbers(library: str, unknown: int | None) -> tuple[NDArray[np.int64], int | None]:
    """A library's numbers for our cards 0 to 51, and the number that stands for no card."""
    encoding = _encoding(library)
    numbers = [
        encoding.number(card >> 2, encoding.suits.index(SUITS[card & 3])) for card in range(52)
    ]
    if unknown is None:
        unknown = encoding.unknown
    elif (unknown := as_integer(unknown, "unknown", -(2**63), 2**63 - 1)) in numbers:
        raise InvalidInputError(f"unknown cannot be {unknown}, which is a card in {library}")
    return np.array(numbers, np.int64), unknown


def _encoding(library: str) -> _Encoding:
    for name, encoding in _ENCODINGS.items():
        if isinstance(library, str) and _letters(library) == _letters(name):
            return encoding
    raise InvalidInputError(f"unknown library {library!r}; choose from {', '.join(LIBRARIES)}")


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _first(where: NDArray[Any]) -> str:
    """Spell the first true place as a subscript."""
    return str(np.argwhere(where)[0].tolist()) if where.ndim else ""

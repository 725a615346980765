"""Whole columns of cards, between Arrow's text and NumPy's numbers."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity_client.cards import RANKS, SUIT_SYMBOLS, SUITS, UNKNOWN, card_name

Flags: TypeAlias = NDArray[np.bool_]

CARDS = (*range(52), UNKNOWN)
_NOT_A_CARD = 254
_SPELLINGS = np.zeros(256, "<u2")
_SPELLINGS[list(CARDS)] = np.frombuffer("".join(map(card_name, CARDS)).encode(), "<u2")
_NUMBERS = np.full(1 << 16, _NOT_A_CARD, np.uint8)
_NUMBERS[_SPELLINGS[list(CARDS)]] = CARDS
_PLAIN = np.isin(np.arange(256), list(f"{RANKS}{SUITS}?".encode()))
_TYPED_CARD = rf"(?:10|[{RANKS}{RANKS.lower()}])[{SUITS}{SUITS.upper()}{''.join(SUIT_SYMBOLS)}]"
_OUR_LETTERS = np.zeros(256, np.uint8)
"""Our spelling of each byte of a typed card, and 0 for a byte that is left out."""
for _letter in RANKS + SUITS:
    _OUR_LETTERS[[ord(_letter.lower()), ord(_letter.upper())]] = ord(_letter)
_OUR_LETTERS[ord("1")] = ord("T")
for _symbol, _letter in SUIT_SYMBOLS.items():  # which differ in the last of their three bytes
    _OUR_LETTERS[_symbol.encode()[-1]] = ord(_letter)


def flags(values: pa.Array) -> Flags:
    """Arrow's booleans, which must have no nulls, as NumPy's."""
    found: Flags = values.to_numpy(zero_copy_only=False)
    return found


def offsets_of(counts: NDArray[Any]) -> NDArray[np.int32]:
    """The offsets of lists or texts that have these lengths."""
    offsets = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def bytes_of(texts: pa.StringArray) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The offsets of the texts, from 0, and all their bytes."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return ends - ends[0], np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]]


def spell(cards: Cards, offsets: NDArray[Any]) -> pa.StringArray:
    """A text like ``AsTh??`` for the cards between each two offsets."""
    buffers = (2 * offsets).astype(np.int32), _SPELLINGS.take(cards.ravel())
    return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, buffers))


def respell(texts: pa.StringArray, count: int | None = None) -> pa.StringArray:
    """Write like ``AsTh`` the texts that are whole cards, or that are ``count`` whole cards.

    >>> respell(pa.array(["As Ks", "[10♥, qc]", "As,Ks,Qs", "AKs"]), 2).to_pylist()
    ['AsKs', 'ThQc', 'As,Ks,Qs', 'AKs']
    """
    offsets, data = bytes_of(texts)
    if _PLAIN.take(data).all():
        return texts
    cards = rf"{_TYPED_CARD}(?:[ ,]*{_TYPED_CARD}){'*' if count is None else f'{{{count - 1}}}'}"
    typed = flags(pc.match_substring_regex(texts, rf"^(?:{cards}|\[{cards}\])$"))
    letters = np.where(np.repeat(typed, np.diff(offsets)), _OUR_LETTERS.take(data), 0)
    kept = letters != 0
    buffers = offsets_of(kept)[offsets], letters[kept]
    spelt = pa.StringArray.from_buffers(len(texts), *map(pa.py_buffer, buffers))
    return pc.if_else(typed, spelt, texts)


def parse(texts: pa.StringArray, most: int) -> tuple[Cards, NDArray[np.int32]]:
    """Read texts that are written like ``AsTh??``. A card may come twice.

    Returns the cards [n, width], padded with 255, and how many each text has. That count is -1,
    and the cards are unknown, if a text is written otherwise or has more than ``most`` cards.

    >>> cards, counts = parse(pa.array(["As??", "2c", "QQ", "A"]), 5)
    >>> cards.tolist(), counts.tolist()
    ([[51, 255], [0, 255], [255, 255], [255, 255]], [2, 1, -1, -1])
    """
    offsets, data = bytes_of(texts)
    lengths = np.diff(offsets)
    plain = (lengths & 1 == 0) & (lengths <= 2 * most)
    counts = (lengths >> 1) * plain
    found = _NUMBERS.take((data if plain.all() else data[np.repeat(plain, lengths)]).view("<u2"))
    shape = len(texts), int(counts.max(initial=0))
    if len(found) == shape[0] * shape[1]:
        cards = found.reshape(shape)
    else:
        cards = np.full(shape, UNKNOWN, np.uint8)
        cards[np.arange(shape[1]) < counts[:, None]] = found
    if len(strange := np.flatnonzero(cards == _NOT_A_CARD)):
        plain[strange // shape[1]] = False
        cards[~plain] = UNKNOWN
    counts[~plain] = -1
    return cards, counts

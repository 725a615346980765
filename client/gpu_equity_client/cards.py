"""Cards as integers and as text.

A card is ``4 * rank + suit``: ranks 2 to A are 0 to 12, and suits run ``cdhs``.

>>> parse_cards("[As 10h, 2♣]")
(51, 34, 0)
>>> format_cards([51, 34, UNKNOWN])
'AsTh??'
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import checkpoint
from gpu_equity_client.errors import CardError

RANKS = "23456789TJQKA"
SUITS = "cdhs"
UNKNOWN = 255
"""An unknown or undealt card in an array."""

SUIT_SYMBOLS = dict(zip("♣♦♥♠♧♢♡♤", SUITS * 2, strict=True))

SINGLE_CARDS = (
    {
        written + mark: rank + SUIT_SYMBOLS.get(mark[0], mark.lower())
        for rank in RANKS
        for written in (rank, rank.lower(), rank.replace("T", "10"))
        for mark in (*SUITS, *SUITS.upper(), *SUIT_SYMBOLS, *(x + "\ufe0f" for x in SUIT_SYMBOLS))
    }
    | {suit.upper() + rank: rank + suit for rank in RANKS for suit in SUITS}
    | {"??": "??"}
)
"""Our spelling of each way to write one card as a list item, including RLCard's ``SA``."""

_CARD = re.compile(r"(10|[2-9TJQKAtjqka])([cdhsCDHS♣♦♥♠♧♢♡♤])")
_GAP = re.compile(r"[\s,;\[\]\"'“”‘’\ufeff\ufe0e\ufe0f\u200b]{1,65536}")
_JOINER = re.compile(r"[|/\-–—]")
_JOINED = re.compile(rf"(?:(?:{_CARD.pattern}|\?\?)-?){{3,5}}(?<!-)")
_TWO_AND_TWO = re.compile(rf"(?:{_CARD.pattern}){{2}}-(?:{_CARD.pattern}){{2}}")  # a span
_NUMBERS = {RANKS[card >> 2] + SUITS[card & 3]: card for card in range(52)}
_NOT_A_CARD = 254


@cache
def combos() -> NDArray[np.uint8]:
    """The Hold'em combos [1326, 2] in PioSolver's order, higher card first: 2d2c, 2h2c, 2h2d...

    The array is read-only.
    """
    pairs = np.stack(np.tril_indices(52, -1), axis=1).astype(np.uint8)
    pairs.flags.writeable = False
    return pairs


def card_name(card: int) -> str:
    """Spell one card, as ``As``; an unknown card is ``??``."""
    return "??" if card == UNKNOWN else RANKS[card >> 2] + SUITS[card & 3]


def format_cards(cards: Iterable[int]) -> str:
    """Spell cards with nothing between them."""
    return "".join(card_name(int(card)) for card in cards)


def parse_cards(text: str, *, unknown: bool = False) -> tuple[int, ...]:
    """Read distinct cards as people paste them. With ``unknown``, ``??`` reads as 255.

    The three to five cards of a board may also be joined by dashes, bars or slashes.
    """
    if len(text) <= 14:  # most texts are a few cards in our own spelling
        plain = [_NUMBERS.get(text[at : at + 2], UNKNOWN) for at in range(0, len(text), 2)]
        if len({*plain, UNKNOWN}) > len(plain):
            return tuple(plain)
    cards: list[int] = []
    spaced = _JOINER.sub(" ", text) if _is_joined_board(text) else text
    at = _skip_gap(spaced, 0)
    while at < len(text):
        if unknown and text.startswith("??", at):
            card, end = UNKNOWN, at + 2
        elif match := _CARD.match(text, at):
            rank, suit = match[1].upper().replace("10", "T"), match[2].lower()
            card = 4 * RANKS.index(rank) + SUITS.index(SUIT_SYMBOLS.get(suit, suit))
            end = match.end()
            if card in cards:
                raise CardError(f"duplicate card {card_name(card)}", text=text, position=at)
        else:
            cause = f"{text[at : at + 2]!r} is not a card; write a rank and a suit, like As"
            if text[at] in "CDHS" and text[at : at + 2] in SINGLE_CARDS:
                cause += ", or pass RLCard's strings as a list, one card per item"
            raise CardError(cause, text=text, position=at)
        cards.append(card)
        if len(cards) > 52:  # unknown cards may repeat without end
            checkpoint()
        at = _skip_gap(spaced, end)
    return tuple(cards)


def _is_joined_board(text: str) -> bool:
    if len(text) > 200 or not _JOINER.search(text):
        return False
    bare = _JOINER.sub("-", _GAP.sub("", text))
    return bool(_JOINED.fullmatch(bare)) and not _TWO_AND_TWO.fullmatch(bare)


def _skip_gap(text: str, at: int) -> int:
    while gap := _GAP.match(text, at):
        at = gap.end()
        checkpoint()
    return at


def parse_plain_cards(
    texts: Sequence[str], most: int, *, repeats: bool = False
) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Read many texts at once, if they are written like ``AsTh??``.

    Returns the cards [n, width], padded with 255, and how many each text has. That count is -1 for
    a text that is left for ``parse_cards``: one that is written otherwise, has more than ``most``
    cards or, unless ``repeats`` allows it, has a card twice.

    >>> cards, counts = parse_plain_cards(["As??", "2c", "A s", "2c2c"], 5)
    >>> cards[:2].tolist(), counts.tolist()
    ([[51, 255], [0, 255]], [2, 1, -1, -1])
    """
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    plain = (lengths % 2 == 0) & (lengths <= 2 * most)
    counts = np.where(plain, lengths // 2, 0)
    chosen = texts if plain.all() else list(compress(texts, plain.tolist()))
    spellings = np.frombuffer("".join(chosen).encode("ascii", "replace"), "<u2")
    cards = np.full((len(texts), counts.max(initial=0)), UNKNOWN, np.uint8)
    cards[np.arange(cards.shape[1]) < counts[:, None]] = _cards_by_spelling().take(spellings)
    if not all(map(str.isascii, chosen)):  # "replace" wrote question marks
        plain &= np.fromiter(map(str.isascii, texts), np.bool_, len(texts))
    if (strange := cards == _NOT_A_CARD).any():
        plain &= ~strange.any(axis=1)
    for index, column in enumerate(() if repeats else cards.T):
        for earlier in cards.T[:index]:
            plain &= (column != earlier) | (column == UNKNOWN)
    return cards, np.where(plain, counts, -1)


@cache
def _cards_by_spelling() -> NDArray[np.uint8]:
    table = np.full(1 << 16, _NOT_A_CARD, np.uint8)
    for card in (*range(52), UNKNOWN):
        table[int.from_bytes(card_name(card).encode(), "little")] = card
    return table

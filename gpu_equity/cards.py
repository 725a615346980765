"""Sets of cards as bit masks: bit ``4 * rank + suit`` stands for a card.

Masks of one size, in ascending order, are in colexicographic order. For two cards that is
PioSolver's order of the 1,326 combos: 2d2c, 2h2c, 2h2d...
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import comb
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from gpu_equity.games import Game
from gpu_equity_client.blocks import CHUNK, chunks, mapped, row_chunks
from gpu_equity_client.cards import UNKNOWN, card_name, parse_cards
from gpu_equity_client.errors import CardError
from gpu_equity_client.inputs import CardsInput, as_card_set

Masks = NDArray[np.uint64]
Cards = NDArray[np.uint8]

_BITS = np.zeros(256, np.uint64)
_BITS[:52] = np.uint64(1) << np.arange(52, dtype=np.uint64)
_BELOW = np.tri(52, k=-1, dtype=bool)


def mask_of(cards: Iterable[int]) -> int:
    """The mask of some distinct cards."""
    mask = 0
    for card in cards:
        mask |= 1 << card
    return mask


def cards_in(mask: int) -> list[int]:
    """The cards of a mask, lowest first."""
    return [card for card in range(52) if mask >> card & 1]


def masks_of(cards: Cards) -> Masks:
    """The mask of each row along the last axis. Invalid and unknown cards are skipped."""
    return mapped(_masks_of, cards) if cards.ndim > 1 else _masks_of(cards)


def _masks_of(cards: Cards) -> Masks:
    masks = np.zeros(cards.shape[:-1], np.uint64)
    for column in range(cards.shape[-1]):
        masks |= _BITS[cards[..., column]]
    return masks


def cards_of(masks: Masks, size: int) -> Cards:
    """The cards [n, size] of masks that hold ``size`` cards each, lowest first."""
    cards = np.empty((len(masks), size), np.uint8)
    for chunk in row_chunks(masks):
        rest = masks[chunk].copy()
        for column in range(size):
            below = rest - np.uint64(1)
            cards[chunk, column] = np.bitwise_count(below & ~rest)
            rest &= below
    return cards


def subsets(cards: Sequence[int], size: int) -> Masks:
    """Every mask of ``size`` of these ascending cards, in ascending order."""
    bits = _BITS[list(cards)]
    if size < 2:
        return bits if size else np.zeros(1, np.uint64)
    masks: Masks = (bits[:, None] | bits)[_BELOW[: len(bits), : len(bits)]]
    for held in range(2, size):
        longer = np.empty(comb(len(cards), held + 1), np.uint64)
        for index in range(held, len(cards)):
            below = masks[: comb(index, held)]
            into = longer[comb(index, held + 1) :][: len(below)]
            if len(below) <= CHUNK:
                np.bitwise_or(below, bits[index], out=into)
                continue
            for chunk in chunks(len(below)):
                np.bitwise_or(below[chunk], bits[index], out=into[chunk])
        masks = longer
    return masks


def read_cards(value: CardsInput | None, game: Game, name: str) -> tuple[int, ...]:
    """Read distinct cards of this game's deck, such as a board, from text or integers."""
    if value is None or (isinstance(value, str) and not value):
        return ()
    cards = parse_cards(as_card_set(value, name))
    if error := card_fault(cards, game, name):
        raise error
    return cards


def card_fault(cards: Iterable[int], game: Game, name: str) -> CardError | None:
    """The error for the first card that is invalid, is not in the deck or comes twice."""
    seen = set()
    for card in cards:
        if card == UNKNOWN:
            continue
        if card > 51:
            return CardError(f"{name} holds a number that is no card; cards are 0 to 51, or 255")
        if card < 4 * game.lowest_rank:
            return CardError(f"{card_name(card)} in {name} is not in the {game.name} deck")
        if card in seen:
            return CardError(f"duplicate card {card_name(card)} in {name}")
        seen.add(card)
    return None


def faulty_rows(cards: Cards, game: Game) -> NDArray[np.bool_]:
    """Which rows of [N, c] cards ``card_fault`` would object to."""

    def faulty(block: Cards) -> NDArray[np.bool_]:
        held = np.bitwise_count(masks_of(block) & np.uint64(game.deck_mask))
        return np.asarray(held != np.count_nonzero(block != UNKNOWN, axis=1))

    return mapped(faulty, cards)


def refuse_situation(hole: Cards, board: Cards, row: int, game: Game) -> NoReturn:
    """Raise the error of a row that no deck could deal."""
    cards = np.concatenate([np.asarray(hole[row]), np.asarray(board[row])])
    fault = card_fault(cards.tolist(), game, f"row {row}")
    raise fault or CardError(f"row {row} has an unknown hole card")


def row_numbers(first_row: int | NDArray[np.uint64], rows: int) -> NDArray[np.uint64]:
    """Each row's number, which selects its random streams: counted from a first, or all given."""
    if isinstance(first_row, np.ndarray):
        return first_row
    counted = np.empty(rows, np.uint64)
    for chunk in row_chunks(counted):
        counted[chunk] = np.arange(first_row + chunk.start, first_row + chunk.stop, dtype=np.uint64)
    return counted

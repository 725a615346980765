"""Reading the rows of a batch. A fault in one row is kept as that row's error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, row_numbers
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import check_seats
from gpu_equity.games import Game
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import UNKNOWN, parse_cards, parse_plain_cards
from gpu_equity_client.errors import CardError, EquityError, InvalidInputError
from gpu_equity_client.inputs import TEXT_CHUNK, cards_of_texts

_ANY_HAND = ("random", "any")


@dataclass
class BatchInput:
    """Every row as arrays of cards, plus the rows whose texts need the range parsers."""

    hands: Cards
    """[N, P, k]"""
    boards: Cards
    dead: Cards
    numbers: NDArray[np.uint64]
    """Each row's number, which selects its random streams."""
    ranges: dict[int, Sequence[str]] = field(default_factory=dict)
    board_texts: dict[int, str] = field(default_factory=dict)
    """Boards that are not plain cards, and so may be ranges."""
    errors: dict[int, EquityError] = field(default_factory=dict)


def read_batch(
    core: Core,
    hands: Cards | list[Sequence[str]],
    boards: Cards | str | list[str] | None,
    dead: Cards | str | list[str] | None,
    first_row: int | NDArray[np.uint64],
    game: Game,
) -> BatchInput:
    """Check the shapes, which fail the whole call, and read the texts."""
    texts = None
    if isinstance(hands, np.ndarray):
        cards = hands if len(hands) or hands.ndim > 2 else hands.reshape(0, 2, game.hole)
        if cards.ndim != 3 or cards.shape[2] != game.hole:
            shapes = f"[N, seats, {game.hole}] in {game.name}, not {list(cards.shape)}"
            raise InvalidInputError(f"hands must be rows of range strings, or have shape {shapes}")
        count, seats = cards.shape[:2]
    else:
        texts, count, seats = hands, len(hands), len(hands[0])
    check_seats(seats, game)
    core.require_rows(count, 20 + seats * (32 + game.hole))

    if texts is not None:
        cards = np.empty((count, seats, game.hole), np.uint8)
    board_cards, board_faults = _card_rows(boards, count, 5)
    dead_cards, dead_faults = _card_rows(dead, count, 52)
    batch = BatchInput(cards, board_cards, dead_cards, row_numbers(first_row, count))

    for row, error in board_faults.items():
        checkpoint()
        if texts is not None and error.text is not None:
            batch.board_texts[row] = error.text
        else:
            batch.errors[row] = error
    batch.errors |= dead_faults
    if texts is not None:
        _read_hands(batch, texts, game.hole)
    return batch


def _read_hands(batch: BatchInput, texts: Sequence[Sequence[str]], size: int) -> None:
    """Store rows of plain hands and "random" as cards, and list the other rows as ranges."""
    unknown = "??" * size
    for rows in chunks(len(texts), TEXT_CHUNK // len(texts[0])):
        hands = [unknown if text in _ANY_HAND else text for row in texts[rows] for text in row]
        cards, counts = parse_plain_cards(hands, size, repeats=True)
        into = batch.hands[rows]
        plain = (counts == size).reshape(into.shape[:2]).all(axis=1)
        if batch.board_texts:
            plain &= [row not in batch.board_texts for row in range(rows.start, rows.stop)]
        if cards.shape[1] == size:
            into[:] = cards.reshape(into.shape)
        if not plain.all():
            into[~plain] = UNKNOWN
            others = (rows.start + np.flatnonzero(~plain)).tolist()
            batch.ranges.update((row, texts[row]) for row in others)


def _card_rows(
    given: Cards | str | list[str] | None, rows: int, most: int
) -> tuple[Cards, dict[int, CardError]]:
    """Cards as [rows, at most ``most``], and the error of each row whose text is unreadable."""
    faults: dict[int, CardError] = {}
    if isinstance(given, np.ndarray):
        cards = np.atleast_2d(given)
    elif not given:
        cards = np.empty((1, 0), np.uint8)
    else:
        read = lru_cache(1 << 15)(partial(_cards_or_fault, most=most))

        def parse(row: int, text: str) -> tuple[int, ...]:
            if isinstance(found := read(text), CardError):
                faults[row] = found
                return ()
            return found

        cards = cards_of_texts([given] if isinstance(given, str) else given, parse, most)
    if faults and len(cards) == 1:
        fault = faults.pop(0)
        for chunk in chunks(rows):
            faults |= dict.fromkeys(range(chunk.start, chunk.stop), fault)
    return np.broadcast_to(cards, (rows, cards.shape[1])), faults


def _cards_or_fault(text: str, most: int) -> tuple[int, ...] | CardError:
    try:
        cards = parse_cards(text, unknown=True)
    except CardError as error:
        return error.with_traceback(None)
    if len(cards) > most:
        return CardError(f"a board holds at most {most} cards, not {len(cards)}", text=text)
    return cards

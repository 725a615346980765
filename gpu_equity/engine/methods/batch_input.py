"""Reading the rows of a batch. A fault in one row is kept as that row's error."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import check_seats
from gpu_equity.engine.rows.batch_rows import BatchRows
from gpu_equity.games import Game, get_game
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import UNKNOWN, parse_cards, parse_plain_cards
from gpu_equity_client.errors import CardError, EquityError, InvalidInputError
from gpu_equity_client.inputs import TEXT_CHUNK, cards_of_texts
from gpu_equity_client.requests.rows import EquityBatchRequest

RangeCell = tuple[int, str]
"""A seat, and its range string."""

ANY_HAND = ("random", "any")
_NO_TEXT = -1


@dataclass
class BatchInput:
    """The rows as arrays of cards, and the texts in them that need the range parsers."""

    rows: BatchRows
    """A seat with a range string has unknown cards here, and a range of boards has none."""
    texts: list[str] = field(default_factory=list)
    choices: NDArray[np.int32] | None = None
    """[N, P]: each seat's place in ``texts``, or -1 if it holds cards."""
    board_texts: list[str] = field(default_factory=list)
    board_choices: NDArray[np.int32] | None = None
    errors: dict[int, EquityError] = field(default_factory=dict)

    def keys(self, rows: NDArray[np.intp]) -> list[NDArray[Any]]:
        """Columns in which these rows agree if they have the same texts."""
        keys = [] if self.choices is None else list(self.choices[rows].T)
        return keys if self.board_choices is None else [*keys, self.board_choices[rows]]

    def cells(self, row: int) -> list[RangeCell]:
        """A row's range strings."""
        places = [] if self.choices is None else self.choices[row].tolist()
        return [(seat, self.texts[at]) for seat, at in enumerate(places) if at != _NO_TEXT]

    def board_text(self, row: int) -> str | None:
        """A row's range of boards, if it has one."""
        place = _NO_TEXT if self.board_choices is None else self.board_choices[row]
        return None if place == _NO_TEXT else self.board_texts[place]


def read_batch(core: Core, request: EquityBatchRequest, game: Game) -> BatchInput:
    """Check the shapes, which fail the whole call, and read the texts."""
    given, count, seats = request.hands, len(request.hands), request.seat_count()
    as_text, card_seats = isinstance(given, list), seats - len(request.against or ())
    # Absent seats take no cards, so the kernel checks each row. Hold'em seats the most.
    absent = request.present is not None or (as_text and _has_blanks(given, game, seats))
    check_seats(seats, get_game("holdem") if absent else game)
    row_bytes = 20 + seats * (32 + game.hole + 16 * (request.stakes is not None))
    core.require_rows(count, row_bytes, request.output)
    if isinstance(given, list):
        cards = np.empty((count, card_seats, game.hole), np.uint8)
    elif given.ndim < 3 and not count:
        cards = given.reshape(0, card_seats, game.hole)
    elif (cards := given).ndim != 3 or given.shape[2] != game.hole:
        shapes = f"[N, seats, {game.hole}] in {game.name}, not {list(given.shape)}"
        raise InvalidInputError(f"hands must be rows of range strings, or have shape {shapes}")

    boards, board_faults = _card_rows(request.boards, count, 5)
    dead, dead_faults = _card_rows(request.dead, count, 52)
    rows = BatchRows(cards, boards, dead, request.present, request.stakes, request.first_row)
    batch = BatchInput(rows)
    if board_faults:
        _read_board_faults(batch, board_faults, as_text or bool(request.against))
    batch.errors |= dead_faults
    if isinstance(given, list):
        _read_hands(batch, given, seats)
    return batch


def _has_blanks(texts: Any, game: Game, seats: int) -> bool:
    """Whether a table too large for the deck has absent seats, and so may fit after all."""
    too_large = seats * game.hole + 5 > len(game.deck)
    blocks = chunks(len(texts) if too_large else 0, TEXT_CHUNK)
    return any(not text.strip() for rows in blocks for row in texts[rows] for text in row)


def _read_board_faults(batch: BatchInput, faults: dict[int, CardError], ranges: bool) -> None:
    """Beside ranges of hands, a board that is not cards may be a range of boards."""
    batch.board_choices, places = np.full(len(batch.rows), _NO_TEXT, np.int32), dict[str, int]()
    for row, error in faults.items():
        checkpoint()
        if ranges and error.text is not None:
            batch.board_choices[row] = places.setdefault(error.text, len(places))
        else:
            batch.errors[row] = error
    batch.board_texts = list(places)


def _read_hands(batch: BatchInput, texts: Sequence[Sequence[str]], seats: int) -> None:
    """Store plain hands and "random" as cards, blanks as absent seats, and the rest as ranges."""
    hands, places = batch.rows.hands, dict[str, int]()
    count, card_seats, size = hands.shape
    choices, unknown = np.full((count, card_seats), _NO_TEXT, np.int32), "??" * size
    for rows in chunks(count, TEXT_CHUNK // card_seats):
        cells = [unknown if text in ANY_HAND else text for row in texts[rows] for text in row]
        cards, counts = parse_plain_cards(cells, size, repeats=True)
        into, others = hands[rows].reshape(-1, size), np.flatnonzero(counts != size)
        if cards.shape[1] == size:
            into[:] = cards
        into[others] = UNKNOWN
        numbers = [places.setdefault(cells[at], len(places)) for at in others.tolist()]
        choices[rows].reshape(-1)[others] = numbers
    if blanks := [place for text, place in places.items() if not text.strip()]:
        present = np.ones((count, seats), bool)
        for rows in chunks(count):
            absent = np.isin(choices[rows], blanks)
            present[rows, :card_seats], choices[rows][absent] = ~absent, _NO_TEXT
        if batch.rows.present is not None:
            present &= np.asarray(batch.rows.present)
        batch.rows = replace(batch.rows, present=present)
    if len(places) > len(blanks):
        batch.texts, batch.choices = list(places), choices


def _card_rows(given: Any, rows: int, most: int) -> tuple[Cards, dict[int, CardError]]:
    """Cards as [rows, c] or [c], and the error of each row whose text is unreadable."""
    faults: dict[int, CardError] = {}
    if not isinstance(given, str | list | None):
        return given, faults
    if not given:
        return np.empty(0, np.uint8), faults
    read = lru_cache(1 << 15)(partial(_cards_or_fault, most=most))

    def parse(row: int, text: str) -> tuple[int, ...]:
        if isinstance(found := read(text), CardError):
            faults[row] = found
            return ()
        return found

    if isinstance(given, list):
        return cards_of_texts(given, parse, most), faults
    cards = cards_of_texts([given], parse, most)[0]
    if faults:
        fault = faults.pop(0)
        for chunk in chunks(rows):
            faults |= dict.fromkeys(range(chunk.start, chunk.stop), fault)
    return cards, faults


def _cards_or_fault(text: str, most: int) -> tuple[int, ...] | CardError:
    try:
        cards = parse_cards(text, unknown=True)
    except CardError as error:
        return error.with_traceback(None)
    if len(cards) > most:
        return CardError(f"a board holds at most {most} cards, not {len(cards)}", text=text)
    return cards

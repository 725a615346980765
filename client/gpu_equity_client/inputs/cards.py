"""Read cards: one set, rows of them, and the arguments of a batch."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import checkpoint, chunks, contiguous, joined, row_chunks
from gpu_equity_client.cards import (
    SINGLE_CARDS,
    UNKNOWN,
    card_name,
    format_cards,
    parse_cards,
    parse_plain_cards,
)
from gpu_equity_client.device import DeviceArray, on_device
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.inputs.containers import Array, ArrayInput, Reader

CardsInput: TypeAlias = "str | ArrayInput"
"""Cards as text or as integers."""

Cards: TypeAlias = NDArray[np.uint8]

_FEWEST_IN_BULK = 16  # fewer texts are quicker to parse one by one
TEXT_CHUNK = 1 << 13
"""Texts read between checkpoints."""


class InputWarning(UserWarning):
    """An argument has two possible meanings. The message says which one was taken."""


def as_cards(
    value: CardsInput, name: str, *, keep_bad: bool = False, one_hand: bool = True
) -> Cards:
    """Read cards of any shape as uint8. Each text in a list becomes a row, padded with 255.

    With ``one_hand``, a list of single cards is one row; without it, rows may be ragged. A number
    that is not a card is an error. With ``keep_bad`` it is kept (as 254 if it does not fit a byte),
    to be reported row by row. The cards of a ``DeviceArray`` are left for the kernels to check.
    """
    if isinstance(value, DeviceArray):
        _require_integers(value, name)
        return contiguous(value, np.uint8)
    if not (isinstance(value, str) or are_texts(value)):
        value = Reader(name, cards=True, ragged=not one_hand).read(value)
        if value.dtype.kind != "O" or not value.size:
            return _card_numbers(value, name, keep_bad)
        if value.ndim > 2:
            cards = as_cards(value.reshape(-1, value.shape[-1]), name)
            return cards.reshape(*value.shape[:-1], cards.shape[-1])
        one_hand, value = one_hand and value.ndim == 1, _row_texts(value)
    if one_hand and not isinstance(value, str):
        value = _one_set(value, 52) or value
    if isinstance(value, str):
        return np.array(parse_cards(value, unknown=True), np.uint8)
    return cards_of_texts(value, lambda _, x: parse_cards(SINGLE_CARDS.get(x, x), unknown=True))


def as_card_set(value: CardsInput | None, name: str) -> str:
    """Read one board or set of dead cards as text. Text is not parsed, as it may be a range."""
    if value is None or isinstance(value, str):
        return str(value or "")
    value = Reader(name, True, True).read(list(value) if isinstance(value, set) else value)
    if value.dtype.kind == "O" and not value.ndim:
        return value.item() or ""
    cards = as_cards(value, name).ravel()
    held = cards[cards != UNKNOWN][:53].tolist()  # any 53 cards hold a duplicate
    for place, card in enumerate(held):
        if card in held[:place]:
            raise CardError(f"duplicate card {card_name(card)} in {name}")
    return format_cards(held)


def as_boards(
    value: CardsInput | None, rows: int, name: str = "board", *, repeat_row: bool = False
) -> Cards:
    """Read boards as [rows, b], or as [b] if one board serves every row.

    With ``repeat_row``, a single row may have any number of boards.
    """
    cards = as_cards(_per_row(value, rows, name, 5), name, one_hand=False)
    if cards.shape[-1] > 5:
        raise CardError(f"a board holds at most 5 cards, not {cards.shape[-1]}")
    return _fitted(cards, len(cards) if repeat_row and rows == 1 else rows, name, 5)


def as_batch_cards(
    value: CardsInput | None, rows: int, name: str, most: int
) -> str | list[str] | Cards:
    """Read a batch's boards or dead cards, at most ``most`` per row. Texts stay unparsed."""
    found = _per_row(value, rows, name, most)
    if isinstance(found, np.ndarray | DeviceArray):
        return _fitted(as_cards(found, name, keep_bad=True), rows, name, most)
    if isinstance(found, str):
        return found
    if len(found) not in (1, rows):
        raise InvalidInputError(
            f"{name} must have shape [{rows}, 0 to {most}], not {len(found)} texts"
        )
    # A lone card gets an undealt one beside it, so that no slice of the rows reads as one flop.
    texts: list[str] = []
    for block in chunks(len(found), TEXT_CHUNK):
        some = found[block]
        if not SINGLE_CARDS.keys().isdisjoint(map(str.strip, some)):
            some = [card + "??" if (card := SINGLE_CARDS.get(x.strip())) else x for x in some]
        texts += some
    return texts[0] if len(texts) == 1 else texts


def as_hands(value: ArrayInput) -> Cards | list[Sequence[str]]:
    """Read a batch's hands, as cards [N, seats, k] or as N rows of range strings."""
    if found := on_device(value, "hands"):
        return as_cards(found, "hands")
    if not (isinstance(value, list | tuple) and value and are_texts(value[0])):
        array = Reader("hands", cards=True).read(value)
        if array.dtype.kind != "O" or array.ndim > 2 or not array.size:
            return as_cards(array, "hands", keep_bad=True)
        if array.ndim < 2:
            raise InvalidInputError("hands must be rows of range strings, or have shape [N, P, k]")
        value = []  # of tuples, which unlike lists add nothing to the garbage collector's pauses
        for block in chunks(len(array), TEXT_CHUNK):
            value += zip(*array[block].T.tolist(), strict=True)
    rows, seats = list(value), len(value[0])
    for block in chunks(len(rows), TEXT_CHUNK):
        for number, row in enumerate(rows[block], block.start):
            if not isinstance(row, list | tuple) or set(map(type, row)) != {str}:
                row = rows[number] = Reader(f"row {number}").read(row).tolist()
                row = row if are_texts(row) else ()
            if len(row) != seats:
                raise InvalidInputError(f"row {number} must hold {seats} ranges, as text")
    return rows


def are_texts(value: Any) -> bool:
    """Whether a value is a list or tuple of at least one string, and nothing else."""
    if not (isinstance(value, list | tuple) and value and type(value[0]) is str):
        return False
    return all(set(map(type, value[rows])) == {str} for rows in chunks(len(value)))


def _per_row(value: Any, rows: int, name: str, most: int) -> str | Sequence[str] | Array:
    """One text for all rows, a text per row, or an array."""
    if value is None or isinstance(value, str):
        return str(value or "")
    if (found := on_device(value, name)) is not None:
        return found  # type: ignore[no-any-return]
    if not are_texts(value):
        array = Reader(name, cards=True, ragged=True).read(value)
        if array.dtype.kind != "O" or array.ndim > 2:
            return array
        value = _row_texts(array)
        if array.ndim != 1:
            return value  # type: ignore[no-any-return]
    texts: Sequence[str] = value
    if (one := _one_set(texts, most)) is None:
        return texts
    if len(texts) != rows or rows == 1:
        return one
    known = [text for text in texts if SINGLE_CARDS.get(text.strip(), "??") != "??"]
    if len(set(known)) < max(len(known), 2):
        return texts
    shared = most == 5 and len(known) >= 3
    meaning = f"one board, {one}, for all {rows} rows" if shared else "one card per row"
    _warn(
        f"{name} was read as {meaning}. To say which you mean, pass one string for all rows, "
        "or a list of cards per row, like [['2c'], ['7d'], ['9h']]"
    )
    return one if shared else texts


def _warn(message: str) -> None:
    """Warn at the caller's own line, however many of our frames lie between."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("gpu_equity", "<")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)


def _one_set(texts: Sequence[str], most: int) -> str | None:
    """A list of up to ``most`` single cards as one text, or else ``None``. Blanks are unknown."""
    if len(texts) > most or not any(texts):
        return None
    cards = []
    for text in texts:
        if (card := SINGLE_CARDS.get(text.strip() or "??")) is None:
            return None
        cards.append(card)
    return "".join(cards)


def _row_texts(cells: Array) -> Any:
    """The text of each row of an array of strings, or the one text of an array with no axes."""
    if not cells.ndim:
        return cells.item() or ""
    texts: list[str] = []
    for rows in chunks(len(cells), TEXT_CHUNK):
        if cells.ndim == 1:
            texts += [text or "" for text in cells[rows].tolist()]
        else:
            columns = (map(_CELLS.get, column, column) for column in cells[rows].T.tolist())
            texts += map("".join, zip(*columns, strict=True))
    return texts


_CELLS: dict[str | None, str] = {None: "??", **SINGLE_CARDS}  # type: ignore[dict-item]


def _fitted(cards: Cards, rows: int, name: str, most: int) -> Cards:
    if cards.ndim > 2 or cards.shape[:-1] not in ((), (1,), (rows,)) or cards.shape[-1] > most:
        shapes = f"[{rows}, 0 to {most}], not {list(cards.shape)}"
        raise InvalidInputError(f"{name} must have shape {shapes}")
    return cards[0] if cards.shape[:-1] == (1,) else cards


def _require_integers(array: Array | DeviceArray, name: str) -> None:
    if array.size and array.dtype.kind not in "iu":
        raise InvalidInputError(f"{name} must hold integers, not {array.dtype.name} values")


def _card_numbers(array: Array, name: str, keep_bad: bool) -> Cards:
    array = array if array.ndim else array[None]
    _require_integers(array, name)
    cards = contiguous(array, np.uint8)
    for rows in row_chunks(array) if array.size else ():
        block = array[rows]
        if block.max() <= 51 and (block.dtype.kind == "u" or block.min() >= 0):
            continue
        if not keep_bad and (bad := ((block < 0) | (block > 51)) & (block != UNKNOWN)).any():
            where = np.argwhere(bad)[0].tolist()
            where[0] += rows.start
            raise CardError(
                f"{name}{where} is {array[tuple(where)]}; cards are 0 to 51, or 255 for none"
            )
        if keep_bad and array.dtype != np.uint8:
            cards[rows][(block < 0) | (block > UNKNOWN)] = UNKNOWN - 1
    return cards


def cards_of_texts(
    texts: Sequence[str], parse: Callable[[int, str], Sequence[int]], most: int = 12
) -> Cards:
    """One row of cards per text, padded with 255.

    Plain texts of up to ``most`` cards are read in bulk. ``parse`` gets the number and the text of
    each other row.
    """
    if len(texts) < _FEWEST_IN_BULK:
        return _padded([parse(row, text) for row, text in enumerate(texts)])
    blocks = []
    for rows in chunks(len(texts), TEXT_CHUNK):
        some = texts[rows]
        cards, counts = parse_plain_cards(some, most)
        others, parsed = np.flatnonzero(counts < 0), []
        for row in others.tolist():
            checkpoint()
            parsed.append(parse(rows.start + row, some[row]))
        width = max([int(counts.max()), *map(len, parsed)])
        blocks.append(_with_width(cards, width))
        blocks[-1][others] = _with_width(_padded(parsed), width)
    width = max(block.shape[1] for block in blocks)
    return joined([_with_width(block, width) for block in blocks])


def _padded(rows: list[Sequence[int]]) -> Cards:
    width = max(map(len, rows), default=0)
    data = bytearray().join([bytes(row).ljust(width, bytes([UNKNOWN])) for row in rows])
    return np.frombuffer(data, np.uint8).reshape(len(rows), width)


def _with_width(cards: Cards, width: int) -> Cards:
    if cards.shape[1] == width:
        return cards
    checkpoint()
    fitted = np.full((len(cards), width), UNKNOWN, np.uint8)
    fitted[:, : cards.shape[1]] = cards[:, :width]
    return fitted

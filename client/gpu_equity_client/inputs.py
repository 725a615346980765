"""The forms that arguments may take, and the checks that the engine and the clients share."""

from __future__ import annotations

import numbers
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import CHUNK, checkpoint, chunks, contiguous, joined, row_chunks
from gpu_equity_client.cards import UNKNOWN, parse_cards, parse_plain_cards
from gpu_equity_client.errors import CardError, InvalidInputError, RangeError
from gpu_equity_client.results import Expansion

ArrayInput: TypeAlias = Any
"""A list, a NumPy array, or anything with ``__array__`` or DLPack."""

RangeInput: TypeAlias = "str | Expansion | tuple[ArrayInput, ArrayInput] | ArrayInput"
"""Text, an ``Expansion``, a pair ``(cards [n, k], weights [n])``, or cards alone."""

CardsInput: TypeAlias = "str | ArrayInput"
"""Cards as text or as integers."""

OrderingInput: TypeAlias = "str | Sequence[str] | None"
"""A built-in order's name, the caller's own classes (best first), or the text of such a list."""

_WHOLE = (int, numbers.Integral)  # the first is far quicker to recognise
_FEWEST_IN_BULK = 16  # fewer texts are quicker to parse one by one
TEXT_CHUNK = 1 << 13
"""Texts read between checkpoints."""


@dataclass(frozen=True, eq=False)
class Action:
    """One action of a ``Strategy``: either arrays, or the text of a Monker file."""

    kind: str
    """``F`` fold, ``C`` check or call, ``B`` bet or raise."""
    frequency: ArrayInput | None = None
    """[n], for each of the strategy's hands."""
    ev: ArrayInput | None = None
    monker: str | None = None


@dataclass(frozen=True, eq=False)
class Strategy:
    """What the value filters read. ``cards`` and ``weights`` go with actions given as arrays."""

    actions: Sequence[Action]
    cards: ArrayInput | None = None
    """[n, k]"""
    weights: ArrayInput | None = None
    """[n], each hand's weight in the range; 1 if left out."""


def as_array(value: ArrayInput, name: str) -> NDArray[Any]:
    """Bring any array-like to the host as a NumPy array of numbers."""
    try:
        if isinstance(value, list | tuple) and len(value) > 1:
            array = _from_list(value)
        elif isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
            array = np.asarray(value)
        else:
            array = _from_dlpack(value)
    except (TypeError, ValueError, RuntimeError, BufferError, OverflowError) as error:
        raise InvalidInputError(f"{name} cannot be read as an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InvalidInputError(f"{name} must hold numbers, not dtype {array.dtype}")
    return array


def _from_list(rows: Sequence[Any]) -> NDArray[Any]:
    """NumPy holds the GIL while it reads a list, so give it a long one in blocks."""
    step = max(1, CHUNK // max(1, np.asarray(rows[0]).size))
    if len(rows) <= step:
        return np.asarray(rows)
    parts = [np.asarray(rows[chunk]) for chunk in chunks(len(rows), step)]
    if any(part.shape[1:] != parts[0].shape[1:] for part in parts):
        raise ValueError("its rows differ in length")
    return joined(parts)


def _from_dlpack(value: Any) -> NDArray[Any]:
    if hasattr(value, "detach") and hasattr(value, "cpu"):  # a torch tensor, on any device
        value = value.detach().cpu()
    try:
        return np.from_dlpack(value)
    except (RuntimeError, BufferError):
        return np.from_dlpack(value, device="cpu")  # not host memory: ask its owner for a copy


def as_cards(value: CardsInput, name: str, *, keep_bad: bool = False) -> NDArray[np.uint8]:
    """Read cards of any shape as uint8. Texts in a list become rows, padded with 255.

    A number that is no card is an error. With ``keep_bad`` it stays no card (254 if it does not
    fit a byte), for callers that report errors row by row.
    """
    if isinstance(value, str):
        return np.array(parse_cards(value, unknown=True), np.uint8)
    if are_texts(value):
        return cards_of_texts(value, lambda _, text: parse_cards(text, unknown=True))
    if isinstance(value, np.ndarray) and value.dtype.kind in "UO" and value.ndim == 1:
        value = value.tolist()
    array = as_array(value, name)
    array = array if array.ndim else array[None]
    if array.size and array.dtype.kind not in "iu":
        raise InvalidInputError(f"{name} must hold integers, not dtype {array.dtype}")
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


def are_texts(value: Any) -> bool:
    """Whether a value is a list, a tuple or a flat array of at least one text, and nothing else."""
    if isinstance(value, np.ndarray):
        if value.ndim != 1 or value.dtype.kind != "O":
            return value.ndim == 1 and value.dtype.kind == "U" and len(value) > 0
    elif not isinstance(value, list | tuple):
        return False
    if not (len(value) and isinstance(value[0], str)):
        return False
    kinds = (kind for rows in chunks(len(value)) for kind in set(map(type, value[rows])))
    return all(issubclass(kind, str) for kind in kinds)


def cards_of_texts(
    texts: Any, parse: Callable[[int, str], Sequence[int]], most: int = 12
) -> NDArray[np.uint8]:
    """A row of cards for each text, padded with 255.

    Plain texts of up to ``most`` cards are read in bulk. ``parse`` gets the number and the text of
    each other row.
    """
    if len(texts) < _FEWEST_IN_BULK:
        return _padded([parse(row, str(text)) for row, text in enumerate(texts)])
    blocks = []
    for rows in chunks(len(texts), TEXT_CHUNK):
        some = texts[rows].tolist() if isinstance(texts, np.ndarray) else texts[rows]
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


def _padded(rows: list[Sequence[int]]) -> NDArray[np.uint8]:
    width = max(map(len, rows), default=0)
    data = bytearray().join([bytes(row).ljust(width, bytes([UNKNOWN])) for row in rows])
    return np.frombuffer(data, np.uint8).reshape(len(rows), width)


def _with_width(cards: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    if cards.shape[1] == width:
        return cards
    checkpoint()
    fitted = np.full((len(cards), width), UNKNOWN, np.uint8)
    fitted[:, : cards.shape[1]] = cards[:, :width]
    return fitted


def split_range(value: RangeInput) -> tuple[ArrayInput, ArrayInput | None]:
    """The cards and the weights, if any, of a range that is not text."""
    if isinstance(value, Expansion):
        return value.cards, value.weights
    if isinstance(value, tuple | list) and len(value) == 2 and _is_table(value[0]):
        return value[0], value[1]
    if value is None or isinstance(value, bytes | int | float | dict | set):
        raise RangeError(f"a range is text, or arrays of cards and weights, not {value!r:.40}")
    return value, None


def _is_table(value: Any) -> bool:
    """Whether ``value`` is a list of hands, as opposed to one hand."""
    if isinstance(value, list | tuple):
        return not value or isinstance(value[0], list | tuple | str) or np.ndim(value[0]) > 0
    if isinstance(value, str | int):
        return False
    if isinstance(value, np.ndarray):
        return value.ndim > 1 or value.dtype.kind in "UO"
    return as_array(value, "the range's cards").ndim > 1


def as_integer(value: object, name: str, least: int, most: int | None = None) -> int:
    """Check a whole number. Floats such as ``1e6`` pass."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, _WHOLE):
        raise InvalidInputError(f"{name} must be a whole number, not {value!r}")
    number = int(value)
    if number < least or (most is not None and number > most):
        bounds = f"at least {least}" if most is None else f"from {least} to {most}"
        raise InvalidInputError(f"{name} must be {bounds}, not {number}")
    return number


def as_seed(seed: object) -> int:
    """Check a seed, or draw one below 2**53, which JSON carries unharmed."""
    return secrets.randbits(53) if seed is None else as_integer(seed, "seed", 0, 2**64 - 1)

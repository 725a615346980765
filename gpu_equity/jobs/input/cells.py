"""Reads whole columns of cells, as ``situations`` reads one cell.

Each function also returns which cells it is sure of. The others hold any text, and their rows must
be read by ``situations``, which alone words the errors.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_equity.jobs.card_texts import CARDS, Flags, bytes_of, flags, offsets_of, spell
from gpu_equity.jobs.input.printed_lists import LIST_START
from gpu_equity.jobs.input.situations import EMPTY_CELLS
from gpu_equity_client.cards import UNKNOWN, card_name

Cells: TypeAlias = tuple[pa.StringArray, Flags]

_LISTS = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_MAY_BE_EMPTY = np.zeros(256, bool)
_MAY_BE_EMPTY[[ord(case) for each in EMPTY_CELLS for case in each[:1] + each[:1].upper()]] = True
_OPENERS = np.isin(np.arange(256), list(b"[(a"))
_NAME = "[2-9TJQKA][cdhs]"
_PRINTED_NAMES = rf"""^\[(?:(?:'{_NAME}'|"{_NAME}")(?:,? ?(?:'{_NAME}'|"{_NAME}"))*)?\]$"""


def is_list(column: pa.Array) -> bool:
    """Whether the cells are lists."""
    return any(test(column.type) for test in _LISTS)


def items_of(lists: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """All the items, and each list's offset among them. A null is an empty list."""
    return lists.flatten(), offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())


def counted(marked: Flags, offsets: NDArray[np.int32]) -> NDArray[np.int32]:
    """How many of each list's items are marked."""
    if not marked.any():
        return np.zeros(len(offsets) - 1, np.int32)
    return np.diff(offsets if marked.all() else offsets_of(marked)[offsets])


def blanks(count: int) -> pa.StringArray:
    """Empty texts."""
    return spell(np.empty(0, np.uint8), np.zeros(count + 1, np.int32))


def filled(texts: pa.StringArray) -> Flags:
    """Which texts are not empty."""
    return np.diff(bytes_of(texts)[0]) > 0


def ids(column: pa.Array) -> Cells:
    """Text or whole numbers. An empty one is null."""
    if pa.types.is_integer(column.type):
        return column.cast(pa.string()), np.ones(len(column), bool)
    found, sure = texts(column, empty_words=False)
    given = filled(found)
    return found if given.all() else pc.if_else(given, found, None), sure


def texts(column: pa.Array, empty_words: bool = True) -> Cells:
    """Text without the spaces around it. With ``empty_words``, ``N/A`` and the like are empty."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type not in _TEXTS + _BYTES:
        return blanks(len(column)), flags(column.is_null(nan_is_null=True)).copy()
    # The copy has offsets that start at 0. A cast slice does not, and ascii_lower misreads it.
    found = pa.concat_arrays([column.cast(pa.string())])
    found = found.fill_null("") if found.null_count else found
    first, sure = _edges(found)
    if not sure.all():
        found = pc.ascii_trim_whitespace(found)
        first, sure = _edges(found)
    if empty_words and _MAY_BE_EMPTY.take(first).any():
        found = pc.if_else(pc.is_in(pc.ascii_lower(found), pa.array(EMPTY_CELLS)), "", found)
    return found, sure


def cards(column: pa.Array, keep_unknown: bool = False) -> Cells:
    """Text, or lists of cards as names or numbers."""
    if not is_list(column):
        found, sure = texts(column)
        if (printed := may_be_lists(found)).any():
            names = flags(pc.match_substring_regex(found, _PRINTED_NAMES))
            found = pc.if_else(names, pc.replace_substring_regex(found, r"[][', \"]+", ""), found)
            sure = sure & (names | ~printed)
        return found, sure
    items, offsets = items_of(column)
    if pa.types.is_integer(items.type):
        numbers = (items.fill_null(52) if items.null_count else items).to_numpy()
        strange = (numbers < 0) | ((numbers > 51) & (numbers != UNKNOWN))
        sure = counted(strange, offsets) == 0
        if not keep_unknown and not (known := numbers != UNKNOWN).all():
            numbers, offsets = numbers[known], offsets_of(known)[offsets]
        return spell(numbers.astype(np.uint8), offsets), sure
    if items.type not in _TEXTS:
        return blanks(len(column)), np.diff(offsets) == 0
    places = pc.index_in(items.cast(pa.string()), pa.array(map(card_name, CARDS)))
    numbers = np.array(CARDS, np.uint8)[places.fill_null(0).to_numpy()]
    return spell(numbers, offsets), counted(flags(places.is_null()), offsets) == 0


def may_be_lists(found: pa.StringArray) -> Flags:
    """Which texts begin as a list that a program has printed may."""
    offsets, data = bytes_of(found)
    if not len(data) or not _OPENERS.take(data.take(offsets[:-1], mode="clip")).any():
        return np.zeros(len(found), bool)
    return flags(pc.match_substring_regex(found, f"^(?:{LIST_START})"))


def listed_seats(items: pa.Array) -> Cells:
    """The items of lists of ranges. Unlike whole cells, they may not be stored as binary."""
    kind = items.type.value_type if pa.types.is_dictionary(items.type) else items.type
    found, sure = cards(items, keep_unknown=True)
    return found, sure & (kind not in _BYTES)


def _edges(found: pa.StringArray) -> tuple[NDArray[np.uint8], Flags]:
    """The texts' first bytes, and which texts are empty or begin and end in visible ASCII."""
    offsets, data = bytes_of(found)
    if not len(data):
        return data, np.ones(len(found), bool)
    first = data.take(offsets[:-1], mode="clip")
    if data.min() > 32 and data.max() < 127:
        return first, np.ones(len(found), bool)
    last = data.take(offsets[1:] - 1, mode="clip")
    visible = (np.minimum(first, last) > 32) & (np.maximum(first, last) < 127)
    return first, visible | (offsets[:-1] == offsets[1:])

"""Reads whole columns of stakes, as ``stakes`` reads those of one row."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_equity.jobs.card_texts import Flags, flags, offsets_of
from gpu_equity.jobs.input import cells
from gpu_equity.jobs.input.stakes import AMOUNT

_WIDEST = 32
_LISTS = "|".join(f"{AMOUNT}(?:{gap}{AMOUNT})*" for gap in (", ?", "; ?", " +"))


def read_stakes(
    listed: pa.Array | None, by_seat: list[pa.Array], ranges: pa.ListArray
) -> tuple[pa.ListArray, Flags]:
    """A stake for each seat, or null in a row that has none; and which rows are sure."""
    given = np.full((len(ranges), _WIDEST), np.nan)
    sure = np.full(len(ranges), len(by_seat) <= _WIDEST)
    for seat, column in enumerate(by_seat[:_WIDEST]):
        given[:, seat], plain = _numbers(column)
        sure &= plain
    if listed is not None:
        sure &= np.isnan(given).all(axis=1)
        if not cells.is_list(listed):
            listed, plain = _split(listed)
            sure &= plain
        items, offsets = cells.items_of(listed)
        values, readable = _numbers(items)
        sure &= (cells.counted(~readable, offsets) == 0) & (np.diff(offsets) <= _WIDEST)
        _spread(given, values, offsets)

    seats, offsets = cells.items_of(ranges)
    counts, present = np.diff(offsets), np.zeros(given.shape, bool)
    _spread(present, cells.filled(seats), offsets)
    missing, inside = np.isnan(given), np.arange(_WIDEST) < counts[:, None]
    none = missing.all(axis=1)
    given[missing] = 0
    unfit = (present & missing) | (~inside & (given != 0))
    sure &= none | (~unfit.any(axis=1) & (counts <= _WIDEST))
    inside[none] = False
    offsets = offsets_of(inside.sum(axis=1))
    return pa.ListArray.from_arrays(pa.array(offsets), given[inside], mask=pa.array(none)), sure


def _spread(
    rows: NDArray[np.generic], items: NDArray[np.generic], offsets: NDArray[np.int32]
) -> None:
    """Copy lists to the starts of rows, as far as they fit."""
    counts = np.diff(offsets)
    fits = np.arange(len(items)) - np.repeat(offsets[:-1], counts) < _WIDEST
    rows[np.arange(_WIDEST) < counts[:, None]] = items[fits]


def _split(column: pa.Array) -> tuple[pa.ListArray, Flags]:
    texts, sure = cells.texts(column)
    plain = flags(pc.match_substring_regex(texts, rf"^(?:{_LISTS}|\[(?:{_LISTS})\])?$"))
    inside = pc.ascii_trim(pc.if_else(plain, texts, ""), "[]")
    return pc.split_pattern_regex(inside, "[,; ]+"), sure & plain


def _numbers(column: pa.Array) -> tuple[NDArray[np.float64], Flags]:
    """NaN stands for an empty cell."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        sure = np.ones(len(column), bool)
    else:
        texts, sure = cells.texts(column, empty_words=False)
        plain = pc.match_substring_regex(texts, f"^{AMOUNT}$")
        column, sure = pc.if_else(plain, texts, None), sure & (flags(plain) | ~cells.filled(texts))
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), sure

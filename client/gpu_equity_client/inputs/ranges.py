"""Read ranges, and the strategies that range filters refer to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.cards import combos
from gpu_equity_client.device import on_device
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.inputs.cards import Cards, as_cards
from gpu_equity_client.inputs.containers import ArrayInput, Reader, columns_of
from gpu_equity_client.inputs.values import as_array, as_floats, as_list
from gpu_equity_client.results import Expansion

RangeInput: TypeAlias = "str | Expansion | tuple[ArrayInput, ArrayInput] | ArrayInput"
"""Text, an ``Expansion``, ``(cards [n, k], weights [n])``, cards alone, or 1,326 weights."""

OrderingInput: TypeAlias = "str | Sequence[str] | None"
"""A built-in order's name, the caller's own classes (best first), or the text of such a list."""

Combos: TypeAlias = "tuple[Cards, NDArray[Any] | None]"

_CARDS = "the range's cards"


@dataclass(frozen=True, eq=False)
class Action:
    """One action of a ``Strategy``: either arrays, or the text of a Monker file."""

    kind: str
    """``F`` fold, ``C`` check or call, ``B`` bet or raise."""
    frequency: ArrayInput | None = None
    """[n], how often each of the strategy's hands takes the action."""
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


def as_ranges(value: Any, name: str = "ranges") -> list[str | Combos]:
    """Read one range per seat. An error names its seat."""
    ranges = as_list(value, name)
    for seat, item in enumerate(ranges):
        try:
            ranges[seat] = as_range(item)
        except InvalidInputError as error:
            error.seat = seat
            raise
    return ranges


def as_range(value: RangeInput) -> str | Combos:
    """Read a range as text, or as its cards and its weights, if it has any."""
    if as_py := getattr(value, "as_py", None):  # one cell of an Arrow column
        value = as_py()
    return str(value) if isinstance(value, str) else split_range(value)


def as_opponent(value: RangeInput) -> str | Combos:
    """Read a range, or weights per row: [N, 1326], or a pair of cards [n, k] and weights [N, n]."""
    if isinstance(value, str | Expansion | None) or hasattr(value, "as_py"):
        return as_range(value)
    if hasattr(value, "__next__"):
        value = as_list(value, _CARDS)
    if isinstance(value, tuple | list) and len(value) == 2 and not isinstance(value[1], str | None):
        weights = on_device(value[1], "weights") or Reader("weights").read(value[1])
        if weights.ndim == 2 and weights.dtype != object:
            return np.atleast_2d(as_cards(value[0], _CARDS)), as_floats(weights, "weights")
    if not isinstance(value, tuple) and _width(value) == 1326:
        return combos(), as_floats(value, "weights")
    return split_range(value)


def _width(value: Any) -> int | None:
    """The length of the rows of a table, without reading it."""
    if (shape := getattr(value, "shape", None)) is not None and len(shape) == 2:
        return int(shape[1])
    if isinstance(value, list) and value:
        return None if isinstance(value[0], str) else length_hint(value[0])
    if hasattr(value, "to_list") or hasattr(value, "to_pylist"):  # a column of lists
        return _width(as_list(value[:1], "weights"))
    return None


def split_range(value: RangeInput) -> Combos:
    """The cards [n, k] and the weights, if any, of a range that is not text."""
    if value is None or isinstance(value, bytes | int | float | dict | set):
        raise RangeError(f"a range is text, or arrays of cards and weights, not {value!r:.40}")
    if hasattr(value, "__next__"):
        value = as_list(value, _CARDS)
    cards, weights = _pair(value) or (Reader(_CARDS, cards=True).read(value), None)
    if weights is not None:
        weights = as_array(weights, "weights")
    elif getattr(cards, "shape", None) in ((1326,), (1326, 1)) and cards.dtype.kind in "biuf":
        weights = as_array(value, "weights").ravel()
        # Hands of weight 0 are left out, so that the same form serves short deck.
        held = (weights != 0) | (
            not weights.any() or not 0 <= weights.min() <= weights.max() < np.inf
        )
        return combos()[held], weights[held]
    return np.atleast_2d(as_cards(cards, _CARDS)), weights


def _pair(value: Any) -> tuple[ArrayInput, ArrayInput] | None:
    """The cards and the weights of a value that holds both."""
    if isinstance(value, Expansion):
        return value.cards, value.weights
    if isinstance(value, tuple | list):
        if len(value) != 2 or isinstance(value[0], str | int):
            return None
        first = Reader(_CARDS, cards=True).read(value[0])
        if first.ndim > 1 or not first.size:
            return first, value[1]
        if first.dtype != object or not first.ndim:
            return None
        if value[1] is None:
            return first, None
        reader = Reader("weights")
        second = reader.read(value[1])  # two hands of single cards are also two lists
        if second.dtype == object:
            return None
        return first, np.ma.masked_invalid(second) if reader.missing else second
    if (found := columns_of(value)) is not None:
        named = {str(name).lower(): column for name, column in found}
        weights = named.pop("weight", named.pop("weights", None))
        cards = named.get("cards", named.get("hand"))
        if cards is None and weights is not None:
            cards = Reader(_CARDS, cards=True).side_by_side(list(named.values()))
        return None if cards is None else (cards, weights)
    labels = getattr(value, "index", None)  # a pandas Series of weights, indexed by hand
    if getattr(labels, "inferred_type", "") == "string" and value.dtype.kind in "bf":
        return labels, value
    if getattr(labels, "inferred_type", "") == "string" and value.dtype.kind in "iu":
        return (labels, value) if len(value) > 6 else None  # or else it is one hand, a frame's row
    return None

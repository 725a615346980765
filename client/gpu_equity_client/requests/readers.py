"""The readers of a request's fields.

Each takes the caller's value and the argument's name, and returns the value in its one internal
form. Containers, cards and ranges are read by ``gpu_equity_client.inputs``.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client import inputs
from gpu_equity_client.blocks import contiguous, copied, first_where
from gpu_equity_client.device import current_placement, on_device
from gpu_equity_client.errors import EquityError, FormulaError, InvalidInputError, about_folded
from gpu_equity_client.inputs import Action, RangeInput, Strategy, as_array, as_integer, as_list
from gpu_equity_client.results import FEATURES
from gpu_equity_client.scalars import as_number, as_text

Array = NDArray[Any]

MOST_CLUSTERS = 256
_METHODS = ("auto", "exact", "sample")
_MOST_TRIALS = 2**64 - 1  # the most that a message can carry, and far beyond any run
_MOST_CHIPS = 1e100
_FLOATS = np.dtype(np.float32), np.dtype(np.float64)


def integer(least: int, most: int) -> Callable[[object, str], int]:
    """Make a reader of whole numbers from ``least`` to ``most``."""
    return lambda value, name: as_integer(value, name, least, most)


first_row = integer(0, 2**63)
runs = integer(1, 52)  # the engine compares it with the cards that are left


def trials(value: object, name: str, least: int = 1) -> int:
    """A number of trials. The engine compares it with its limit."""
    return min(as_integer(value, name, least), _MOST_TRIALS)


def seed(value: object, name: str) -> int:
    """A seed. ``None`` draws one now, so that every part and retry of the call shares it."""
    return inputs.as_seed(value)


def positive(value: object, name: str) -> float:
    """A finite number above 0."""
    if not 0 < (number := as_number(value, name)) < math.inf:
        raise InvalidInputError(f"{name} must be a number above 0, not {number}")
    return number


def pot(value: object, name: str) -> float:
    """A number of chips."""
    if not 0 <= (chips := as_number(value, name)) <= _MOST_CHIPS:
        raise InvalidInputError(f"{name} must be a finite number of chips, at least 0, not {chips}")
    return chips


def stakes(value: object, name: str) -> list[float]:
    """The chips of each seat."""
    array = as_array(value, name)
    if array.ndim != 1 or array.dtype.kind == "b":
        raise InvalidInputError(f"{name} must be a list with one number per seat")
    chips: list[float] = array.astype(np.float64).tolist()
    return chips


def check_stakes(chips: list[float], seats: int, folded: int) -> None:
    """Refuse stakes that are not one amount per seat, and then perhaps one per folded range."""
    if len(chips) not in (seats, seats + folded):
        more = f", and may add one for each of the {folded} folded ranges" if folded else ""
        raise InvalidInputError(f"stakes must hold one number for each of the {seats} seats{more}")
    for seat, stake in enumerate(chips[:seats]):
        if not 0 < stake <= _MOST_CHIPS:
            raise InvalidInputError(f"a stake must be finite and above 0, not {stake}", seat=seat)
    for number, stake in enumerate(chips[seats:]):
        pot(stake, about_folded(number, "a stake"))


def switch(value: object, name: str) -> bool:
    """``True`` or ``False``."""
    if not isinstance(value, bool | np.bool_):
        raise InvalidInputError(f"{name} must be True or False, not {value!r:.40}")
    return bool(value)


def function(value: Any, name: str) -> Any:
    """A callback."""
    if not callable(value):
        raise InvalidInputError(f"{name} must be a function, not {value!r:.40}")
    return value


def method(value: object, name: str) -> str:
    """How to compute: ``auto``, ``exact`` or ``sample``."""
    if not isinstance(value, str) or value not in _METHODS:
        raise InvalidInputError(f"{name} must be auto, exact or sample, not {value!r:.40}")
    return value


def one_of(*words: str) -> Callable[[object, str], str]:
    """Make a reader of one of these words."""

    def read(value: object, name: str) -> str:
        if not isinstance(value, str) or value not in words:
            raise InvalidInputError(f"{name} must be {' or '.join(words)}, not {value!r:.40}")
        return str(value)

    return read


def float_type(value: Any, name: str) -> str:
    """``float32`` or ``float64``, by name or as the type of NumPy, PyTorch or JAX."""
    text = "float64" if value is float else getattr(value, "__name__", None) or str(value)
    return one_of("float32", "float64")(text.removeprefix("torch."), name)


def output(value: object, name: str) -> str:
    """Where the results go: ``numpy`` or ``device``."""
    place = one_of("numpy", "device")(value, name)
    if place == "device" and current_placement.get() is None:
        raise InvalidInputError(
            f"{name}='device' needs an Engine in this process with the cuda back end; "
            "a Client and the other back ends return NumPy arrays"
        )
    return place


def game(value: object, name: str) -> str:
    """A game's name, which may also be given as the engine's ``Game``."""
    return as_text(value if isinstance(value, str) else getattr(value, "name", value), name)


def text_or_texts(value: object, name: str) -> str | list[str]:
    """One string, or a list of them."""
    if isinstance(value, str):
        return as_text(value, name)
    return [as_text(text, name) for text in inputs.as_texts(value, name)]


def card_text(value: object, name: str) -> str:
    """One set of cards as text. It is not parsed here, because a board may be a range."""
    if type(value) is str and value.isascii():
        return value
    return as_text(inputs.as_card_set(value, name), name)


def hand_range(value: object, name: str) -> RangeInput:
    """Text, or a pair of cards [n, k] and weights [n] or ``None``."""
    if type(value) is str and value.isascii():
        return value
    found = inputs.as_range(value)
    return as_text(found, name) if isinstance(found, str) else found


def seat_ranges(value: object, name: str) -> list[RangeInput]:
    """One range per seat. An error names its seat."""
    if type(value) is list and set(map(type, value)) == {str} and all(map(str.isascii, value)):
        return value.copy()
    ranges = inputs.as_ranges(value, name)
    if not ranges:
        raise InvalidInputError(f"{name} is missing or empty: equity needs at least 2 seats, not 0")
    return [as_text(each, name) if isinstance(each, str) else each for each in ranges]


def folded_ranges(value: object, name: str) -> list[RangeInput]:
    """The ranges that cannot win. An error names its range."""
    ranges = as_list(value, name)
    for number, each in enumerate(ranges):
        try:
            ranges[number] = hand_range(each, name)
        except EquityError as error:
            error.cause = about_folded(number, error.cause)
            raise
    return ranges


def clusters(value: object, name: str) -> list[RangeInput]:
    """The opposing ranges of the feature ``ochs``. An error names its cluster."""
    ranges = as_list(value, name)
    if not 1 <= len(ranges) <= MOST_CLUSTERS:
        raise InvalidInputError(f"{name} must be a list of 1 to {MOST_CLUSTERS} ranges")
    for number, each in enumerate(ranges):
        try:
            ranges[number] = hand_range(each, name)
        except EquityError as error:
            error.cause = f"cluster {number}: {error.cause}"
            raise
    return ranges


def opponents(value: object, name: str) -> list[Any]:
    """A batch's further seats. Each is a range, or a pair of cards [n, k] and weights [N, n]."""
    if isinstance(value, str) or getattr(value, "ndim", 1) == 2:
        raise InvalidInputError(f"{name} must be a list, with one item per seat")
    found = as_list(value, name)
    for number, each in enumerate(found):
        try:
            found[number] = inputs.as_opponent(each)
            if isinstance(found[number], str):
                as_text(found[number], name)
        except EquityError as error:
            error.cause = f"{name}[{number}]: {error.cause}"
            raise
    return found


def hand_list(value: object, name: str) -> Array:
    """Cards [n, k], with at least one hand."""
    cards = inputs.as_cards(value, name, one_hand=False)
    if cards.ndim != 2 or not cards.size:
        raise InvalidInputError(f"{name} must have shape [n, k], not {list(cards.shape)}")
    return cards


def strategy(value: object, name: str) -> Strategy:
    """A ``Strategy`` whose members are plain lists, strings and arrays."""
    if not isinstance(value, Strategy):
        raise InvalidInputError(f"{name} must be a Strategy, not {type(value).__name__}")
    actions = []
    for number, action in enumerate(as_list(value.actions, "a strategy's actions"), 1):
        if not isinstance(action, Action):
            kind = type(action).__name__
            raise InvalidInputError(f"action {number} must be an Action, not {kind}")
        members = (
            _unless_none(read, getattr(action, member), f"action {number}'s {member}")
            for member, read in (("frequency", as_array), ("ev", as_array), ("monker", as_text))
        )
        actions.append(Action(as_text(action.kind, f"action {number}'s kind"), *members))
    return Strategy(
        actions,
        _unless_none(inputs.as_cards, value.cards, "the strategy's cards"),
        _unless_none(as_array, value.weights, "the strategy's weights"),
    )


def _unless_none(read: Callable[[Any, str], Any], value: object, name: str) -> Any:
    return None if value is None else read(value, name)


def feature_names(value: object, name: str) -> list[str]:
    """Some of ``FEATURES``."""
    names = [value] if isinstance(value, str) else as_list(value, name)
    if not names:
        raise InvalidInputError(f"{name} must list some of {', '.join(FEATURES)}")
    for each in names:
        if not isinstance(each, str) or each not in FEATURES:
            raise InvalidInputError(f"unknown feature {each!r:.40}; they are {', '.join(FEATURES)}")
    return names


def symbol_names(value: object, name: str) -> list[str]:
    """Distinct names, or one alone. The engine looks them up."""
    names = [value] if isinstance(value, str) else as_list(value, name)
    for each in names:
        if not isinstance(each, str):
            raise FormulaError(f"unknown symbol {each!r:.40}, which is not a name")
    return list(dict.fromkeys(as_text(str(each), name) for each in names))


def formula_file(value: object, name: str) -> str:
    """The text of a formula file."""
    if not isinstance(value, str):
        kind = type(value).__name__
        raise InvalidInputError(f"{name} must be the text of a formula file, not {kind}")
    return as_text(value, name)


# The readers of the field that sets the number of rows.


def hole_rows(value: object, name: str) -> Array:
    """Hole cards [N, k]. An empty list has shape [0, 0]."""
    cards = inputs.as_cards(on_device(value, name) or value, name)
    if cards.ndim > 2:
        raise InvalidInputError(f"{name} must have shape [N, k], not {list(cards.shape)}")
    if cards.ndim == 2:
        return cards
    return cards[None] if cards.size or isinstance(value, str) else cards.reshape(0, 0)


def batch_hands(value: object, name: str) -> Any:
    """Cards [N, seats, k], or a list of N rows of range strings."""
    return inputs.as_hands(value)


def combo_weights(value: object, name: str) -> Array:
    """Weights [B, 1326] or [1326]."""
    weights = as_array(value, name)
    if weights.ndim not in (1, 2) or weights.shape[-1] != 1326:
        raise InvalidInputError(f"{name} must have shape [B, 1326], not {list(weights.shape)}")
    return weights


def reach(value: object, name: str) -> Array:
    """Contiguous weights [B, n] or [n]. float32 is kept, and any other type becomes float64."""
    if (
        type(value) is np.ndarray
        and value.dtype in _FLOATS
        and value.flags.carray
        and 0 < value.ndim < 3
    ):
        return value  # a solver's usual call is so short that the steps below would show
    weights = on_device(value, name) or as_array(value, name)
    if weights.ndim not in (1, 2):
        raise InvalidInputError(f"{name} must have shape [B, n] or [n], not {list(weights.shape)}")
    kind = np.float32 if weights.dtype.char == "f" else np.float64
    misaligned = isinstance(weights, np.ndarray) and not weights.flags.aligned
    return copied(weights, kind) if misaligned else contiguous(weights, kind)


# The readers of the other per-row fields, which also get the number of rows.


def board_rows(value: object, name: str, rows: int) -> Array:
    """Boards [rows, b], or one board [b] for all rows."""
    return inputs.as_boards(value, rows, name)


def range_boards(value: object, name: str, rows: int) -> Array:
    """Like ``board_rows``, but one row may have any number of boards."""
    return inputs.as_boards(value, rows, name, repeat_row=True)


def batch_cards(most: int) -> Callable[[object, str, int], Any]:
    """Make a reader of a batch's boards or dead cards, with at most ``most`` cards per row."""
    return lambda value, name, rows: inputs.as_batch_cards(value, rows, name, most)


def seat_flags(value: object, name: str, rows: int) -> Array:
    """Booleans, or zeros and ones."""
    wrong = f"{name} must hold only True and False"
    if found := on_device(value, name):
        return found.astype(np.bool_, wrong)  # type: ignore[no-any-return]
    flags = as_array(value, name)
    if (
        flags.dtype != bool
        and first_where(lambda x: (x != 0) & (x != 1), flags.ravel()) is not None
    ):
        raise InvalidInputError(wrong)
    return flags if flags.dtype == bool else copied(flags, np.bool_)


def seat_chips(value: object, name: str, rows: int) -> Array:
    """Stakes. A bad or missing one is kept, to become the error of its row."""
    return inputs.as_floats(value, name, np.float64)


def row_numbers(value: Any, name: str, rows: int) -> int | Array:
    """The number of the first row, or each row's own number."""
    if value is None or np.isscalar(value):
        return first_row(value, name)
    if not (numbers := on_device(value, name) or as_array(value, name)).ndim:
        return first_row(numbers.item(), name)
    wrong = f"{name} must be one whole number, or {rows} of them, from 0 up"
    if numbers.shape != (rows,) or numbers.dtype.kind not in "iu":
        raise InvalidInputError(wrong)
    if not isinstance(numbers, np.ndarray):
        return numbers.astype(np.uint64, wrong)  # type: ignore[no-any-return]
    if (numbers < 0).any():
        raise InvalidInputError(wrong)
    return copied(numbers, np.uint64)


def numbers(value: object, name: str, rows: int | None = None) -> Array:
    """One number or, if there are rows, one per row."""
    column = as_array(value, name)
    if column.ndim and column.shape != (rows,):
        allowed = "one number" if rows is None else f"one number, or have shape [{rows}]"
        raise InvalidInputError(f"{name} must be {allowed}, not shape {list(column.shape)}")
    return column


def variables(value: object, name: str, rows: int | None = None) -> dict[str, Array]:
    """``numbers`` by name. They are sorted, because a proto map has no order."""
    if not isinstance(value, Mapping | None):
        raise InvalidInputError(f"{name} must map names to numbers, not {type(value).__name__}")
    named = {as_text(key, "a variable's name"): each for key, each in (value or {}).items()}
    return {key: numbers(named[key], f"the variable {key!r:.40}", rows) for key in sorted(named)}

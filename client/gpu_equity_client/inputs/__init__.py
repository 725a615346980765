"""The one reader of arguments, shared by the engine and the clients. See docs/data.md.

Each reader takes lists, iterators, NumPy arrays, tensors, and pandas, polars and Arrow data. It
returns plain strings, lists and arrays, which read back unchanged, as do slices of their rows. It
checks all that does not depend on the game, and raises ``InvalidInputError`` or a subclass.

- ``as_array(value, name)``: numbers of any shape, none missing.
- ``as_floats(value, name)``: float32 or float64 of any shape, NaN where missing.
- ``as_integer(value, name, least, most)`` and ``as_seed(value)``: one whole number.
- ``as_list(value, name)`` and ``as_texts(value, name)``: a list, and a list of strings.
- ``as_cards(value, name)``: uint8 cards of any shape, 255 where missing.
- ``as_card_set(value, name)``: one board or set of dead cards, as text. Text is left as it is.
- ``as_boards(value, rows, name)``: uint8 [rows, b], or [b] for one board that all rows share.
- ``as_range(value)`` and ``as_ranges(value)``: text, or (uint8 [n, k], weights [n] or ``None``).
- ``as_opponent(value)``: a range as above, whose weights may also be [N, n].
- ``as_hands(value)``: a batch's hands, as uint8 [N, seats, k] or as a list of rows of strings.
- ``as_batch_cards(value, rows, name, most)``: a batch's boards or dead cards, as one string or
  uint8 [c] for all rows, or else as a list of strings or uint8 [rows, c].

The two batch readers keep bad cards, so that the engine can report them row by row.
"""

from gpu_equity_client.inputs.cards import (
    TEXT_CHUNK,
    CardsInput,
    InputWarning,
    are_texts,
    as_batch_cards,
    as_boards,
    as_card_set,
    as_cards,
    as_hands,
    cards_of_texts,
)
from gpu_equity_client.inputs.containers import ArrayInput
from gpu_equity_client.inputs.ranges import (
    Action,
    OrderingInput,
    RangeInput,
    Strategy,
    as_opponent,
    as_range,
    as_ranges,
    split_range,
)
from gpu_equity_client.inputs.values import (
    as_array,
    as_floats,
    as_integer,
    as_list,
    as_seed,
    as_texts,
)

__all__ = [
    "TEXT_CHUNK",
    "Action",
    "ArrayInput",
    "CardsInput",
    "InputWarning",
    "OrderingInput",
    "RangeInput",
    "Strategy",
    "are_texts",
    "as_array",
    "as_batch_cards",
    "as_boards",
    "as_card_set",
    "as_cards",
    "as_floats",
    "as_hands",
    "as_integer",
    "as_list",
    "as_opponent",
    "as_range",
    "as_ranges",
    "as_seed",
    "as_texts",
    "cards_of_texts",
    "split_range",
]

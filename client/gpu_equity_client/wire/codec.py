"""Python values to proto messages and back, by the messages' descriptors.

A proto field carries the attribute or argument of the same name, and its type decides how. So a
new field needs no code here, unless it has a new type that is not a plain record.

>>> message = write(pb.Warning(), EquityWarning("code", "words", 1))
>>> read(message)
{'code': 'code', 'message': 'words', 'seat': 1, 'row': None}
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from gpu_equity_client import results
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import Action, Strategy
from gpu_equity_client.results import EquityWarning
from gpu_equity_client.scalars import as_text
from gpu_equity_client.v1 import values_pb2 as pb
from gpu_equity_client.wire.arrays import pack, unpack

_M = TypeVar("_M", bound=Message)

GROUPS = ("RangeOptions", "FormulaScope")
"""Messages that only group a request's fields. In Python those are ordinary arguments."""

LIST_FORMS = {"seat_syntax": "syntax", "row_numbers": "first_row"}
"""Fields that carry an argument when it is a list or an array, and that argument's name."""

_RECORDS: dict[str, Callable[..., Any]] = {
    "Action": Action,
    "Categories": dict,
    "Player": results.PlayerResult,
    "Strategy": Strategy,
    "Warning": EquityWarning,
}
"""The classes of record messages, except those that have the same name in ``results``."""

_SCALARS = (str, int, float)
_MAX_COUNT = 2**64 - 1
_type_of: Callable[[Any], Any] = type  # mypy does not see that a message's class is hashable


def write(message: _M, values: Any) -> _M:
    """Fill a message from a dict or an object's attributes. ``None`` leaves a field unset."""
    is_dict = type(values) is dict
    for name, put in _writers(_type_of(message)):
        value = values.get(name) if is_dict else getattr(values, name, None)
        if value is None:
            continue
        if put is None:
            setattr(message, name, value)
        else:
            put(message, value)
    return message


def read(message: Message) -> dict[str, Any]:
    """Every field of a message. An unset field that has presence is ``None``."""
    values: dict[str, Any] = {}
    for name, (convert, optional) in _readers(_type_of(message)).items():
        if optional and not message.HasField(name):
            values[name] = None
        else:
            value = getattr(message, name)
            values[name] = value if convert is None else convert(value, name)
    return values


def read_arguments(message: Message) -> dict[str, Any]:
    """The fields of a request that are set, as keywords. The others keep the method's defaults."""
    arguments: dict[str, Any] = {}
    readers = _readers(_type_of(message))
    for field, value in message.ListFields():
        name = field.name
        if (convert := readers[name][0]) is None:
            arguments[name] = value
        elif field.message_type is not None and field.message_type.name in GROUPS:
            arguments |= read_arguments(value)
        else:
            arguments[LIST_FORMS.get(name, name)] = convert(value, name)
    return arguments


def require(message: Message, *fields: str) -> None:
    """Refuse a message that lacks one of these fields."""
    for field in fields:
        if not message.HasField(field):
            raise InvalidInputError(f"the field {field} of {message.DESCRIPTOR.name} is missing")


_Put = Callable[[Any, Any], object]
_Convert = Callable[[Any, str], Any]


@cache
def _writers(kind: Any) -> list[tuple[str, _Put | None]]:
    """Per field, the name of its value and the function that sets it; ``None`` for ``setattr``."""
    blank, writers = kind(), {}
    for field in kind.DESCRIPTOR.fields:
        name, empty = field.name, getattr(blank, field.name)
        if field.message_type is not None and field.message_type.name in GROUPS:
            for inner, _ in _writers(_type_of(empty)):
                writers[inner] = partial(_put_in_group, name, inner)
        elif scalar := LIST_FORMS.get(name):
            writers[scalar] = partial(_put_either, scalar, _writer(field, empty))
        else:
            writers[name] = _writer(field, empty)
    return list(writers.items())


def _put_in_group(group: str, name: str, message: Message, value: Any) -> None:
    write(getattr(message, group), {name: value})


def _put_either(scalar: str, put_list: _Put, message: Message, value: Any) -> None:
    if isinstance(value, _SCALARS):
        setattr(message, scalar, value)
    else:
        put_list(message, value)


def _writer(field: Any, empty: Any) -> Any:
    name = field.name
    if field.type == FieldDescriptor.TYPE_UINT64 and name == "trials":  # an exact count may not fit
        return lambda message, value: setattr(message, name, min(value, _MAX_COUNT))
    if isinstance(empty, _SCALARS):
        return None
    is_map = isinstance(empty, Mapping)
    item = field.message_type.fields_by_name["value"] if is_map else field
    if item.message_type is None:
        add = "update" if is_map else "extend"
        return lambda message, values: getattr(getattr(message, name), add)(values)
    fill = _form(item.message_type.name).write

    def put_one(message: Message, value: Any) -> None:
        inner = getattr(message, name)
        inner.SetInParent()  # even an empty list is a value
        fill(inner, value)

    def put_map(message: Message, values: Mapping[str, Any]) -> None:
        for key, value in values.items():
            fill(getattr(message, name)[key], value)

    def put_list(message: Message, values: list[Any]) -> None:
        items = getattr(message, name)
        for value in values:
            fill(items.add(), value)

    return put_one if isinstance(empty, Message) else put_map if is_map else put_list


@cache
def _readers(kind: Any) -> dict[str, tuple[_Convert | None, bool]]:
    """Per field, the function that converts it (``None`` for a scalar), and if it has presence."""
    blank = kind()
    return {
        field.name: (_reader(field, getattr(blank, field.name)), field.has_presence)
        for field in kind.DESCRIPTOR.fields
    }


def _reader(field: Any, empty: Any) -> _Convert | None:
    if isinstance(empty, _SCALARS):
        return None
    is_map = isinstance(empty, Mapping)
    item = field.message_type.fields_by_name["value"] if is_map else field
    convert = _unchanged if item.message_type is None else _form(item.message_type.name).read
    if is_map:
        return lambda values, name: {key: convert(values[key], name) for key in sorted(values)}
    if isinstance(empty, Message):
        return convert
    return lambda values, name: [convert(value, name) for value in values]


class _Form(NamedTuple):
    """How one type of message is filled from a value, and turned back into one."""

    write: _Put
    read: _Convert


def _form(name: str) -> _Form:
    """The form of a type of message. One with no Python class is read as it is."""
    if name in _FORMS:
        return _FORMS[name]
    record = _RECORDS.get(name) or getattr(results, name, None)
    return _Form(write, (lambda message, _: record(**read(message))) if record else _unchanged)


def _unchanged(value: Any, name: str) -> Any:
    return value


def _write_cards(message: pb.Cards, cards: Any) -> None:
    if isinstance(cards, str):
        message.text = as_text(cards, "cards")
    elif isinstance(cards, list):
        message.texts.extend([as_text(text, "cards") for text in cards])
    else:
        pack(cards, message.array)


def _read_cards(message: pb.Cards, name: str) -> Any:
    if len(message.ListFields()) > 1:
        raise InvalidInputError(f"{name} must set only one of text, texts and array")
    if message.HasField("array"):
        return unpack(message.array, name)
    return list(message.texts) or message.text


def _read_numbers(message: pb.Numbers, name: str) -> Any:
    if message.HasField("array"):
        return unpack(message.array, name)
    if not message.HasField("value"):
        raise InvalidInputError(f"{name} is missing its value or array")
    return message.value


def _write_range(message: pb.Range, value: Any) -> None:
    if isinstance(value, str):
        message.text = value
        return
    cards, weights = value
    pack(cards, message.combos.cards.array)
    # Weights that are all 1 are the default, and would be most of the message.
    if weights is not None and not (weights.shape == cards.shape[:1] and np.all(weights == 1)):
        pack(weights, message.combos.weights)


def _read_range(message: pb.Range, name: str) -> Any:
    if message.HasField("text"):
        return message.text
    if not message.HasField("combos"):
        raise InvalidInputError(f"a Range in {name} is missing its text or combos")
    require(message.combos, "cards")
    cards = _read_cards(message.combos.cards, "a range's cards")
    if isinstance(cards, str):  # alone, it would be taken for a range's text
        cards = [cards]
    if message.combos.HasField("weights"):
        return cards, unpack(message.combos.weights, "a range's weights")
    return cards


def _write_ordering(message: pb.Ordering, value: Any) -> None:
    write(message, {"text" if isinstance(value, str) else "classes": value})


def _write_list(message: Message, values: list[Any]) -> None:
    write(message, {"values": values})


def _write_query_value(message: Any, value: Any) -> None:
    if isinstance(value, dict):
        write(message, {"histogram": {"labels": value, "values": value.values()}})
    else:
        write(message, {"label" if isinstance(value, str) else "number": value})


def _read_query_value(message: Any, name: str) -> Any:
    if message.HasField("histogram"):
        return dict(zip(message.histogram.labels, message.histogram.values, strict=True))
    return message.label if message.HasField("label") else message.number


_LIST = _Form(_write_list, lambda message, _: read(message)["values"])
_FORMS = {
    "Array": _Form(lambda message, array: pack(array, message), unpack),
    "Cards": _Form(_write_cards, _read_cards),
    "Doubles": _LIST,
    "Numbers": _Form(lambda message, array: pack(array, message.array), _read_numbers),
    "Ordering": _Form(
        _write_ordering, lambda message, _: next(iter(read_arguments(message).values()), None)
    ),
    "QueryValue": _Form(_write_query_value, _read_query_value),
    "Range": _Form(_write_range, _read_range),
    "Ranges": _LIST,
    "Shares": _Form(
        lambda message, found: write(message, {"labels": found, "values": found.values()}),
        lambda message, _: dict(zip(message.labels, message.values, strict=True)),
    ),
    "Strings": _LIST,
}

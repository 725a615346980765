"""How a request declares its arguments, validates them, and is cut into parts."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, get_args

import numpy as np

Result = TypeVar("Result")
_Rows = TypeVar("_Rows", bound="RowRequest[Any]")

Reader = Callable[..., Any]
"""Takes an argument's value and name, and returns the value in its one internal form."""

METHODS: dict[str, type[Request[Any]]] = {}
"""The request class of each method, by the method's name."""


class Argument(NamedTuple):
    """What ``argument`` declares."""

    read: Reader
    optional: bool
    row_axes: int | None
    proto: str | None


def argument(
    read: Reader, *, optional: bool = False, row_axes: int | None = None, proto: str | None = None
) -> Any:
    """Declare a field of a request.

    Args:
        read: Validates and converts the caller's value.
        optional: The default, which is usually ``None``, is kept without being read.
        row_axes: The value has one item per row if it is a list, or an array with this many
            axes. Any other value applies to all rows. In a dict, each value is judged separately.
            The first such field sets the number of rows, which the others' readers get as a third
            argument.
        proto: The name of the proto field, if it differs.
    """
    return field(metadata={"argument": Argument(read, optional, row_axes, proto)})


class Request(Generic[Result]):
    """The arguments of one call. A subclass that names its ``call`` is entered in ``METHODS``."""

    call: ClassVar[str]
    """The name of the method."""
    result_type: ClassVar[Any]
    arguments: ClassVar[dict[str, Argument]]
    unread: ClassVar[dict[str, Any]]
    """The defaults that need no reading or sending, which would slow down small calls."""
    _steps: ClassVar[list[tuple[str, Any, Reader, int | None]]]

    def __init_subclass__(cls, call: str | None = None) -> None:
        super().__init_subclass__()
        declared = fields(dataclass(init=False, repr=False, eq=False)(cls))  # type: ignore[arg-type]
        cls.arguments = {each.name: each.metadata["argument"] for each in declared}
        if call is not None:
            (cls.result_type,) = get_args(vars(cls)["__orig_bases__"][0])
            cls.call, METHODS[call] = call, cls

    @classmethod
    def set_defaults(cls, defaults: Mapping[str, Any]) -> None:
        """Take the defaults of the method's keyword-only arguments."""
        cls.unread, cls._steps = {}, []
        for name, (read, optional, row_axes, _) in cls.arguments.items():
            if optional or (type(defaults.get(name)) is str and row_axes is None):
                cls.unread[name] = defaults.get(name)
            cls._steps.append((name, cls.unread.get(name, MISSING), read, row_axes))

    def __init__(self, given: Mapping[str, Any]) -> None:
        """Read each field from the call's argument of the same name."""
        values = self.__dict__ = self.unread.copy()
        rows: int | None = None
        for name, unread, read, row_axes in self._steps:
            if (value := given[name]) is unread:
                continue
            if row_axes is None:
                values[name] = read(value, name)
            elif rows is not None:
                values[name] = read(value, name, rows)
            else:
                values[name] = value = read(value, name)
                rows = 1 if getattr(value, "ndim", None) == 1 else len(value)
        self.check()

    def check(self) -> None:
        """Refuse arguments that are valid separately but not together."""


class RowRequest(Request[Result]):
    """A call that answers row by row, so that a client can send it in parts."""

    part_rows: ClassVar[int] = 16_384
    """The most rows in one part: enough to hide a request's fixed cost, few enough to retry."""

    def row_bytes(self) -> int:
        """The approximate size of one row's request and response together."""
        return 64

    def row_count(self) -> int | None:
        """The number of rows, or ``None`` if the call was not given as rows."""
        name, axes = next(self._row_fields())
        value = getattr(self, name)
        return len(value) if _has_rows(value, axes) else None

    def part(self: _Rows, rows: slice) -> _Rows:
        """The request for some of the rows. With the same seed, it gives the same answers."""
        part = copy.copy(self)

        def cut(value: Any, axes: int) -> Any:
            if isinstance(value, dict):
                return {key: cut(each, axes) for key, each in value.items()}
            return value[rows] if _has_rows(value, axes) else value

        values = vars(part)
        values.update((name, cut(values[name], axes)) for name, axes in self._row_fields())
        if isinstance(values.get("first_row"), int):
            values["first_row"] += rows.start
        return part

    def _row_fields(self) -> Iterator[tuple[str, int]]:
        return ((name, each.row_axes) for name, each in self.arguments.items() if each.row_axes)


def _has_rows(value: object, axes: int) -> bool:
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == axes)

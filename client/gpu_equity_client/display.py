"""Show results as a short repr, as a table in a notebook, and as a pandas data frame."""

from __future__ import annotations

import reprlib
from dataclasses import fields
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.cards import card_name

_ROWS, _COLUMNS, _WARNINGS, _LETTERS = 25, 24, 5, 200  # the most that a notebook shows
_MOST_LISTED = 10
_NOT_IN_REPR = {"sampler_version", "backend", "starts", "categories", "limits"}
_CARD_NAMES = np.array([card_name(card) if card < 52 else "??" for card in range(256)])


class Result:
    """The base of the result dataclasses. A subclass needs no display code of its own.

    Its table comes from its fields. An array [n] is a column, an array [n, m] is the columns
    ``name1`` to ``name<m>``, uint8 arrays are cards, and a list of results gives one row each. A
    result with none of those is a single row. Override ``_columns`` for any other layout.
    """

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        cls.__repr__ = cls.__repr__  # type: ignore[method-assign]  # or @dataclass would replace it

    def __repr__(self) -> str:
        shown = (
            f"{name}={_brief(value)}"
            for name, value in self._summary().items()
            if name not in _NOT_IN_REPR and not _is_empty(value)
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def to_frame(self) -> Any:
        """The result as a ``pandas.DataFrame``, with cards as text.

        The fields that describe the whole result, such as ``seed``, are in the frame's ``attrs``.

        Raises:
            ImportError: If pandas is not installed.
        """
        try:
            import pandas as pd
        except ImportError:
            raise ImportError("to_frame() needs pandas, which is not installed") from None
        frame = pd.DataFrame(self._columns(slice(None)))
        frame.attrs = self._scalars() | {"warnings": [*map(str, getattr(self, "warnings", ()))]}
        return frame

    def _repr_html_(self) -> str:
        columns = self._columns(slice(_ROWS))
        names = list(columns)[:_COLUMNS]
        rows = list(zip(*(columns[name] for name in names), strict=True))
        arrays = (value for value in self._fields().values() if _is_array(value))
        total = max(map(len, arrays), default=len(rows))
        facts = [f"{key}={_brief(x)}" for key, x in self._scalars().items() if key not in columns]
        notes = [f"Warning: {warning}" for warning in getattr(self, "warnings", ())]
        if len(notes) > _WARNINGS:
            notes[_WARNINGS:] = [f"{len(notes) - _WARNINGS:,} more warnings"]
        if total > len(rows) or len(columns) > len(names):
            notes.append(
                f"Showing {len(rows)} of {total:,} rows and {len(names)} of {len(columns):,} "
                "columns. to_frame() has them all."
            )
        head = "".join(_element("th", name) for name in ("", *names))
        body = "".join(
            f"<tr>{_element('th', number)}{''.join(_element('td', cell) for cell in row)}</tr>"
            for number, row in enumerate(rows)
        )
        # The classes stop Jupyter from typesetting the dollar signs of range macros as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"{_element('p', ', '.join([type(self).__name__, *facts]))}"
            f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
            f"{''.join(_element('p', note) for note in notes)}</div>"
        )

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    def _summary(self) -> dict[str, Any]:
        """What the repr shows."""
        return self._fields()

    def _scalars(self) -> dict[str, Any]:
        return {name: x for name, x in self._fields().items() if np.isscalar(x)}

    def _columns(self, rows: slice) -> dict[str, Any]:
        """Some of the table's leading rows, as columns by name."""
        columns: dict[str, Any] = {}
        for name, value in self._fields().items():
            if isinstance(value, tuple) or _is_array(value):
                columns |= _array_columns(name, _on_host(value[rows]))
            elif isinstance(value, dict) and name == "stderr":
                for key, errors in value.items():
                    columns |= _array_columns(f"{key}_stderr", _on_host(errors[rows]))
            elif isinstance(value, list) and value and isinstance(value[0], Result):
                records = [item._record() for item in value]
                keys = dict.fromkeys(key for record in records for key in record)
                columns |= {key: [record.get(key) for record in records] for key in keys}
        return columns or {name: [value] for name, value in self._record().items()}

    def _record(self) -> dict[str, Any]:
        """The result as one row, in which each entry of a dictionary is a column."""
        record: dict[str, Any] = {}
        for name, value in self._fields().items():
            if isinstance(value, dict):
                record |= value
            elif value is not None and name != "warnings":
                record[name] = ", ".join(map(str, value)) if isinstance(value, list) else value
        return record


def _is_array(value: Any) -> bool:
    return hasattr(value, "__dlpack__")  # NumPy's, or CuPy's with output="device"


def _on_host(array: Any) -> NDArray[Any]:
    return np.asarray(array.get() if hasattr(array, "get") else array)


def _array_columns(name: str, array: NDArray[Any]) -> dict[str, Any]:
    if array.dtype == np.uint8:
        high_first = array if array.ndim == 1 else np.sort(array)[:, ::-1]
        spelled = np.ascontiguousarray(_CARD_NAMES[high_first])
        return {name: spelled if array.ndim == 1 else spelled.view(f"U{2 * array.shape[1]}")[:, 0]}
    if array.ndim == 1:
        return {name: array}
    return {f"{name}{number}": column for number, column in enumerate(array.T, 1)}


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | dict | str) and not value)


def _brief(value: Any) -> str:
    """A value in a few characters. A long array or list shows only its size."""
    if _is_array(value):
        if not isinstance(value, np.ndarray) or max(value.size, len(value)) > _MOST_LISTED:
            return f"<{' x '.join(map(str, value.shape))}>"
        value = (_array_columns("", value)[""] if value.dtype == np.uint8 else value).tolist()
    if isinstance(value, list | tuple | dict):
        plain = not isinstance(value, dict) and len(value) <= _MOST_LISTED
        if plain and all(isinstance(item, str | int | float | list) for item in value):
            return f"[{', '.join(map(_brief, value))}]"
        return f"<{len(value)}>"
    return _number(value) if isinstance(value, float) else reprlib.repr(value)


def _number(value: float) -> str:
    return f"{value:.2f}" if 100 <= abs(value) < 1e15 else f"{value:.4g}"


def _element(tag: str, value: Any) -> str:
    """An HTML element that holds a value as text."""
    text = _number(float(value)) if isinstance(value, float | np.floating) else str(value)
    text = "" if value is None else text if len(text) <= _LETTERS else text[:_LETTERS] + "…"
    return f"<{tag}>{escape(text)}</{tag}>"

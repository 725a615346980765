"""Read numbers, arrays of numbers and lists."""

from __future__ import annotations

import numbers
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import contiguous
from gpu_equity_client.device import on_device
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs.containers import ArrayInput, Reader, columns_of, iterated

_WHOLE = (int, numbers.Integral)  # the first is far quicker to recognise


def as_array(value: ArrayInput, name: str) -> NDArray[Any]:
    """Read numbers of any shape. A masked or null one is an error."""
    reader = Reader(name)
    array = reader.read(value)
    if array.dtype.kind == "O":
        found = "text" if any(item is not None for item in array.flat) else "missing values"
        raise InvalidInputError(f"{name} must hold numbers, not {found}")
    if reader.missing and (gaps := np.isnan(array)).any():
        where = [int(index) for index in np.unravel_index(gaps.argmax(), gaps.shape)]
        raise InvalidInputError(f"{name}{where or ''} is missing (null, masked or NaN)")
    return array


def as_floats(value: ArrayInput, name: str, dtype: Any = None) -> NDArray[Any]:
    """Read numbers as floats, with NaN for a missing one. By default float32 stays float32.

    They stay on the GPU if the call can read them there.
    """
    array = on_device(value, name) or Reader(name).read(value)
    if array.dtype == object:
        raise InvalidInputError(f"{name} must hold numbers")
    dtype = dtype or (np.float32 if array.dtype in (np.float16, np.float32) else np.float64)
    return array if array.dtype == dtype else contiguous(array, dtype)


def as_list(value: Any, name: str) -> list[Any]:
    """The items of a list, column or iterator. A string is refused, not split into letters."""
    if isinstance(value, list | tuple):
        return list(value)
    if hasattr(value, "as_py"):
        value = value.as_py()
    if columns_of(value) is not None:
        value = Reader(name).read(value)
    scalar = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 1) == 0
    if scalar or not isinstance(value, Iterable):
        raise InvalidInputError(f"{name} must be a list, not {type(value).__name__}")
    if isinstance(value, np.ndarray) and value.dtype.kind in "UST":
        value = Reader(name).read(value)
    return iterated(value.to_pylist() if hasattr(value, "to_pylist") else value, name)


def as_texts(value: Any, name: str) -> list[str]:
    """Read a list of strings."""
    items = as_list(value, name)
    for item in items:
        if not isinstance(item, str):
            raise InvalidInputError(f"each of {name} must be text, not {type(item).__name__}")
    return [*map(str, items)]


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

"""Moves test data to a GPU and back with copies alone, as the fake driver runs no CuPy kernel."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np


def to_device(value: Any) -> Any:
    """The value with CuPy arrays in place of its NumPy arrays, also in lists and dicts."""
    import cupy

    if isinstance(value, list):
        return [to_device(each) for each in value]
    if isinstance(value, dict):
        return {name: to_device(each) for name, each in value.items()}
    if isinstance(value, np.ndarray):
        # Not from a pool, which would hide a read past the end.
        memory = cupy.cuda.MemoryPointer(cupy.cuda.Memory(value.nbytes), 0)
        array, source = cupy.ndarray(value.shape, value.dtype, memory), np.ascontiguousarray(value)
        memory.copy_from_host_async(source.ctypes.data, source.nbytes)
        cupy.cuda.get_current_stream().synchronize()
        return array
    return value


def to_host(result: Any) -> Any:
    """A result of ``output="device"`` with NumPy arrays. One that is on the host is an error."""
    if isinstance(result, np.ndarray):
        raise AssertionError("a result is not on the device")
    if isinstance(result, dict):
        return {name: to_host(each) for name, each in result.items()}
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        named = {each.name: getattr(result, each.name) for each in dataclasses.fields(result)}
        return dataclasses.replace(result, **to_host(named))
    return result.get() if hasattr(result, "__dlpack__") else result

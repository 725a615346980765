"""Arrays as packed bytes.

>>> message = pack(np.array([[51, 47]], np.uint8))
>>> list(message.shape), message.data
([1, 2], b'3/')
>>> unpack(message, "hole").tolist()
[[51, 47]]
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.errors import InvalidInputError, LimitError
from gpu_equity_client.v1 import values_pb2
from gpu_equity_client.v1.values_pb2 import Array

MAX_AXES = 4
MAX_BYTES = 2**31 - 1
"""The most that protobuf can carry in one message."""

_CODES = {
    "u1": values_pb2.DTYPE_UINT8,
    "u2": values_pb2.DTYPE_UINT16,
    "u4": values_pb2.DTYPE_UINT32,
    "u8": values_pb2.DTYPE_UINT64,
    "i1": values_pb2.DTYPE_INT8,
    "i2": values_pb2.DTYPE_INT16,
    "i4": values_pb2.DTYPE_INT32,
    "i8": values_pb2.DTYPE_INT64,
    "f4": values_pb2.DTYPE_FLOAT32,
    "f8": values_pb2.DTYPE_FLOAT64,
    "b1": values_pb2.DTYPE_BOOL,
}
_DTYPES: dict[int, np.dtype[Any]] = {code: np.dtype("<" + name) for name, code in _CODES.items()}
_DTYPES[values_pb2.DTYPE_UNSPECIFIED] = np.dtype(np.uint8)


def pack(array: NDArray[Any], into: Array | None = None) -> Array:
    """Pack an array, by default as a new message. Half and long floats become float64."""
    if array.nbytes > MAX_BYTES:
        cause = f"an array of {array.nbytes:,} bytes passes any server's limit max_message_bytes"
        raise LimitError(cause, limit="max_message_bytes")
    if max(array.shape, default=0) > MAX_BYTES:
        raise InvalidInputError(f"an array of shape {list(array.shape)} cannot be sent")
    code = _CODES.get(array.dtype.str[1:], values_pb2.DTYPE_FLOAT64)
    message = Array() if into is None else into
    message.dtype, message.data = code, array.astype(_DTYPES[code], copy=False).tobytes()
    message.shape.extend(array.shape)
    return message


def view(message: Array, name: str) -> NDArray[Any]:
    """A read-only view of a packed array, checked because its sender may be anyone."""
    dtype = _DTYPES.get(message.dtype)
    if dtype is None:
        raise InvalidInputError(f"{name} has the unknown dtype number {message.dtype}")
    if len(message.shape) > MAX_AXES:
        raise InvalidInputError(f"{name} has {len(message.shape)} axes; the most is {MAX_AXES}")
    shape, data = list(message.shape), message.data
    needed = math.prod(shape) * dtype.itemsize
    if needed != len(data):
        if not (shape and data):
            missing = "data" if shape else "shape"
            raise InvalidInputError(f"the array {name} is missing its {missing}")
        raise InvalidInputError(
            f"{name} has shape {shape} and dtype {dtype.name}, which take {needed:,} bytes, "
            f"but its data has {len(data):,}"
        )
    # With one empty axis, the others could claim any length at no cost to the sender.
    if math.prod(max(length, 1) for length in shape) > MAX_BYTES:
        raise InvalidInputError(f"{name} has the impossible shape {shape}")
    if dtype.kind == "b":
        return np.frombuffer(data, np.uint8).reshape(shape).astype(np.bool_)
    return np.frombuffer(data, dtype).reshape(shape)


def unpack(message: Array, name: str) -> NDArray[Any]:
    """As ``view``, but writable, aligned and in this machine's byte order."""
    array = view(message, name)
    return array.astype(array.dtype.newbyteorder("="))

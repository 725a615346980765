"""Reads the description of another library's array from its DLPack capsule.

CuPy's own ``from_dlpack`` would need a further package for bfloat16.
"""

from __future__ import annotations

import ctypes
from typing import Any, NamedTuple

from gpu_equity_client.device import c_strides

_CUDA = 2
_VERSION = (1, 0)
_VERSIONED_HEADER_BYTES = 32  # the version, the owner, the deleter and the flags
_TYPES = {
    (code, bits): f"{kind}{bits}"
    for code, kind in enumerate(("int", "uint", "float"))
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("float", 8)
} | {(4, 16): "bfloat16", (6, 8): "bool"}

_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class Exported(NamedTuple):
    """An array on a GPU."""

    capsule: object
    """It is never marked as used, so the memory is the producer's again when it is dropped."""
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    stored: str


def gpu_of(value: Any) -> int | None:
    """The number of the one GPU that holds an array, or ``None``."""
    try:
        kind, index = value.__dlpack_device__()
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError):
        return None
    return int(index) if kind == _CUDA else None


def export(value: Any, stream: int) -> Exported | None:
    """Ask for an array, which makes ``stream`` wait for the work that fills it.

    Returns ``None`` if the array cannot be exported, or is not one that ``Convert`` reads.
    """
    if getattr(value, "requires_grad", False):
        value = value.detach()
    try:
        try:
            capsule = value.__dlpack__(stream=stream, max_version=_VERSION)
        except TypeError:  # a producer from before DLPack 1.0
            capsule = value.__dlpack__(stream=stream)
    except (BufferError, RuntimeError, TypeError, ValueError):
        return None
    name = _name_of(capsule)
    header = _VERSIONED_HEADER_BYTES if name == b"dltensor_versioned" else 0
    tensor = _Tensor.from_address(_pointer_of(capsule, name) + header)
    stored = _TYPES.get((tensor.code, tensor.bits))
    if stored is None or tensor.lanes != 1 or not 1 <= tensor.ndim <= 3:
        return None
    shape, itemsize = tuple(tensor.shape[: tensor.ndim]), tensor.bits // 8
    strides = c_strides(shape, itemsize)
    if tensor.strides:
        strides = tuple(itemsize * step for step in tensor.strides[: tensor.ndim])
    address = tensor.data + tensor.byte_offset
    return None if address % itemsize else Exported(capsule, address, shape, strides, stored)

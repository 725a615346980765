"""gpu_check.py's checks that other libraries' arrays enter and leave the engine correctly."""

from __future__ import annotations

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.gpu_works import distinct_cards
from devtools.device_arrays import to_device
from gpu_equity import Engine

LIBRARIES = {"cupy": "cupy", "torch": "torch", "jax": "jax.numpy"}
"""Each package, and its module that has ``from_dlpack``."""

_ROWS = 64


def round_trip(package: str, gpu: Engine, cpu: Engine) -> dict[str, Any]:
    """Pass a library's strided arrays in, and give it a result."""
    if find_spec(package) is None:
        return {"ok": None, "error": "it is not installed"}
    import cupy

    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = import_module(LIBRARIES[package])
    cards = distinct_cards(_ROWS, 7).astype(np.int32)
    held = library.from_dlpack(to_device(cards))
    options: dict[str, Any] = {"names": ["ehs"], "dtype": "float32"}
    result = gpu.features(held[:, :2], held[:, 2:], output="device", **options)
    found = cupy.from_dlpack(library.from_dlpack(result.ehs)).get()
    expected: Any = cpu.features(cards[:, :2], cards[:, 2:], **options).ehs
    return {"ok": np.array_equal(found, expected)}


def stream_order(gpu: Engine, cpu: Engine, delay_bytes: int) -> dict[str, Any]:
    """Pass cards that a busy stream has yet to write. Until then they are all the same card."""
    import cupy

    cards = distinct_cards(_ROWS, 2)
    pinned = np.frombuffer(cupy.cuda.alloc_pinned_memory(cards.nbytes), np.uint8, cards.size)
    pinned[:] = cards.ravel()
    held, delay = to_device(np.zeros_like(cards)), cupy.empty(delay_bytes, np.uint8)
    gpu.evaluate(to_device(cards))  # so that no compilation hides a missing wait
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(200):
            delay.data.memset_async(0, delay_bytes, stream)
        held.data.copy_from_host_async(pinned.ctypes.data, pinned.nbytes, stream)
        found = gpu.evaluate(held).strength
        stream.synchronize()
    return {"ok": np.array_equal(found, cpu.evaluate(cards).strength)}

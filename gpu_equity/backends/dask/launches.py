"""Spreads one simulation over a Dask cluster, by sending its launches to the workers.

The caller's engine plans and sums as usual. A launch's result depends only on the launch, so the
bits are the same as in one process, even if workers join or die.
"""

from __future__ import annotations

import hashlib
import io
import pickle
import threading
import weakref
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import distributed
import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.base import Backend
from gpu_equity.backends.dask.connection import TASKS_PER_WORKER, DaskConnection
from gpu_equity.backends.dask.worker import WorkerEngine, received_arrays
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import Resident, resident

_SLICES_PER_TASK = 64  # per device of a worker: tenths of a second, which hides the round trip
_SMALL_BYTES = 1 << 14  # sending such an array every time is cheaper than one cache miss

Arrays = dict[str, NDArray[Any]]


def open_dask(connection: DaskConnection[Any]) -> Backend:
    """A back end that runs its launches on the connection's workers."""
    slice_cost, reference = connection.call(_capacity)
    # Twice what the workers need now, so that more can join later.
    count = 2 * TASKS_PER_WORKER * max(connection.workers(), 1)
    name, devices = "numpy" if reference else "dask", [_RemoteDevice(connection)] * count
    return Backend(name, devices, slice_cost, 0, reference, shares_launches=not reference)


def _capacity(engine: WorkerEngine) -> tuple[float, bool]:
    """The work per task, and whether the engine has the reference back end."""
    devices = len(engine.info().devices)
    return _SLICES_PER_TASK * devices * engine.slice_cost, engine.backend == "numpy"


class _RemoteDevice:
    """A device that any number of threads may use. Each resident array goes to a worker once."""

    name = "dask"

    def __init__(self, connection: DaskConnection[Any]) -> None:
        self._connection = connection
        self._digests: dict[int, str] = {}
        self._sending: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def memory_used(self) -> int:
        return 0

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        arrays: Arrays = {}
        task = _LaunchTask(self._pack(launches, arrays), {})
        answer = self._connection.call(task)
        if isinstance(answer, _MissingArrays):
            with self._sending[answer.worker]:
                answer = self._connection.call(
                    task, answer.worker
                )  # another thread may have sent them
                while isinstance(answer, _MissingArrays):
                    task.arrays |= {digest: arrays[digest] for digest in answer.digests}
                    answer = self._connection.call(task, answer.worker)
        for launch, (_, filled) in zip(launches, answer, strict=True):
            for array, values in zip(launch.written, filled, strict=True):
                array[...] = values
        return [output for output, _ in answer]

    def _pack(self, launches: Sequence[Launch], arrays: Arrays) -> bytes:
        """Pickle launches with digests for their resident arrays, which go in ``arrays``."""
        digest_of = self._digest

        class Packer(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                if not isinstance(value, Resident) or value.nbytes <= _SMALL_BYTES:
                    return None
                arrays[digest_of(value)] = value.view(np.ndarray)
                return digest_of(value)

        packed = io.BytesIO()
        Packer(packed).dump(list(launches))
        return packed.getvalue()

    def _digest(self, array: Resident) -> str:
        if (digest := self._digests.get(id(array))) is None:
            content = hashlib.blake2b(np.ascontiguousarray(array).data, digest_size=16).hexdigest()
            digest = self._digests[id(array)] = f"{content} {array.dtype} {array.shape}"
            weakref.finalize(array, self._digests.pop, id(array), None)
        return digest


@dataclass
class _MissingArrays:
    """A worker's answer when it lacks some resident arrays."""

    worker: str
    digests: list[str]


@dataclass
class _LaunchTask:
    """The worker's side: run packed launches, with these arrays and those in its cache."""

    packed: bytes
    arrays: Arrays

    def __call__(self, engine: WorkerEngine) -> list[tuple[Output, list[Output]]] | _MissingArrays:
        """Returns each launch's output and written arrays."""
        cache = received_arrays(engine)
        # Copied, because a buffer from the network may not be aligned.
        sent = {digest: resident(array.copy()) for digest, array in self.arrays.items()}
        for digest, array in sent.items():
            sent[digest] = cache.put(digest, array, array.nbytes)
        missing = []

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, digest: str) -> object:
                array = sent[digest] if digest in sent else cache.get(digest)
                if array is None:
                    missing.append(digest)
                return array

        launches = Unpacker(io.BytesIO(self.packed)).load()
        if missing:
            return _MissingArrays(distributed.get_worker().address, missing)
        return [
            (launch.join(engine.run(launch.slices(engine.slice_cost))), launch.written)
            for launch in launches
        ]

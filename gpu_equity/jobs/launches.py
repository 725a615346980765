"""One simulation on a Dask cluster: a back end whose devices send their launches to the workers.

The engine plans and adds up as it always does. A launch's result depends on nothing but the
launch, so the bits are those of one process, whichever workers come and go.
"""

from __future__ import annotations

import hashlib
import io
import pickle
import threading
import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import distributed
import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends import Backend
from gpu_equity.engine.engine import Engine
from gpu_equity.jobs.cluster import TASKS_PER_WORKER, Cluster
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import Resident, resident
from gpu_equity.limits import Limits

_SLICES_PER_TASK = 64  # of each of a worker's devices: some tenths of a second, to hide the trip
_SMALL_BYTES = 1 << 14  # an array this small costs less to send each time than to miss once
_KEPT_BYTES = 2 << 30

Arrays = dict[str, NDArray[Any]]


@contextmanager
def cluster_engine(cluster: Cluster | str, *, limits: Limits | None = None) -> Iterator[Engine]:
    """An ``Engine`` whose kernels run on a cluster, which is closed along with it.

    Args:
        cluster: A ``Cluster``, or a scheduler's address.
    """
    with Cluster(cluster) if isinstance(cluster, str) else cluster as connected:
        slice_cost, reference = connected.call(_capacity)
        # Twice what the workers need now, so that some can join later.
        devices = [_Courier(connected)] * (2 * TASKS_PER_WORKER * max(connected.workers(), 1))
        name = "numpy" if reference else "dask"
        backend = Backend(name, devices, slice_cost, 0, reference, shares_launches=not reference)
        with Engine(backend, limits=limits) as engine:
            try:
                yield engine
            finally:
                connected.close()  # first, as the engine waits for its threads


def _capacity(engine: Engine) -> tuple[float, bool]:
    devices = len(engine.info().devices)
    return _SLICES_PER_TASK * devices * engine.slice_cost, engine.backend == "numpy"


class _Courier:
    """A device that any number of threads may use. Each resident array goes to a worker once."""

    name = "dask"

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._digests: dict[int, str] = {}
        self._sending: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def memory_used(self) -> int:
        return 0

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        arrays: Arrays = {}
        errand = _Errand(self._pack(launches, arrays), {})
        answer = self._cluster.call(errand)
        if isinstance(answer, _Missing):
            with self._sending[answer.worker]:
                answer = self._cluster.call(errand, answer.worker)  # another may have sent them
                while isinstance(answer, _Missing):
                    errand.arrays |= {digest: arrays[digest] for digest in answer.digests}
                    answer = self._cluster.call(errand, answer.worker)
        return answer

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
class _Missing:
    """A worker's answer when it lacks some resident arrays."""

    worker: str
    digests: list[str]


@dataclass
class _Errand:
    """The worker's side: run packed launches, given these arrays and those that it has kept."""

    packed: bytes
    arrays: Arrays

    def __call__(self, engine: Engine) -> list[Output] | _Missing:
        # Copied, since what comes off the network need not be aligned.
        sent = {digest: resident(array.copy()) for digest, array in self.arrays.items()}
        missing = []

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, digest: str) -> object:
                array = _kept.offer(digest, sent.get(digest))
                if array is None:
                    missing.append(digest)
                return array

        launches = Unpacker(io.BytesIO(self.packed)).load()
        if missing:
            return _Missing(distributed.get_worker().address, missing)
        return [launch.join(engine.run(launch.slices(engine.slice_cost))) for launch in launches]


class _Kept:
    """A worker's resident arrays, less those that have gone unused the longest."""

    def __init__(self) -> None:
        self._arrays: OrderedDict[str, NDArray[Any]] = OrderedDict()
        self._lock = threading.Lock()
        self.received = 0

    def offer(self, digest: str, sent: NDArray[Any] | None) -> NDArray[Any] | None:
        """The array with this digest, which ``sent`` may supply."""
        with self._lock:
            self.received += sent is not None
            if (array := self._arrays.pop(digest, sent)) is not None:
                room = _KEPT_BYTES - array.nbytes
                while self._arrays and sum(each.nbytes for each in self._arrays.values()) > room:
                    self._arrays.popitem(last=False)
                self._arrays[digest] = array
            return array


_kept = _Kept()

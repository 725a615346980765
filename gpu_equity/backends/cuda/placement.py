"""One call's arrays on a GPU: taking the caller's, and handing back the results."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpu_equity.backends.cuda import dlpack
from gpu_equity.backends.cuda.conversion import converting, filling
from gpu_equity.backends.cuda.device import CudaDevice
from gpu_equity.backends.cuda.gpu import NoRoomError
from gpu_equity.control import checkpoint
from gpu_equity.kernels.launch import Runner, written
from gpu_equity_client.blocks import chunks
from gpu_equity_client.device import DeviceArray, c_strides, current_placement
from gpu_equity_client.errors import InvalidInputError, LimitError

_T = TypeVar("_T")

_COPY_BYTES = 16 << 20  # in one launch
_POLL_SECONDS = 5e-5
_NOT_READY = 600


class CudaPlacement:
    """The call works on the GPU of its first device array. The caller's thread uses this."""

    def __init__(self, devices: Sequence[CudaDevice], runner: Runner, to_device: bool) -> None:
        self._devices = {device.gpu.index: device for device in devices}
        self._runner, self._to_device = runner, to_device
        self._result_bytes = 0
        self.device: CudaDevice | None = None
        self.ended = False
        """Once set, none of the call's launches may start."""

    def answer(self, work: Callable[[], _T]) -> _T:
        """Run the call. When it returns or raises, no kernel uses the caller's arrays any more."""
        token = current_placement.set(self)
        try:
            result = work()
            return self._delivered(result) if self._to_device else result
        except BaseException:
            self.ended = True
            if self.device:
                self.device.drain()
            raise
        finally:
            current_placement.reset(token)

    def take(self, value: Any, name: str) -> DeviceArray | None:
        if type(value) is np.ndarray or (index := dlpack.gpu_of(value)) is None:
            return None
        device = self.device or self._devices.get(index)
        if device is None or device.gpu.index != index:
            if not self._to_device:
                return None
            where = "this engine does not use it"
            if device and index in self._devices:
                where = f"an earlier argument is on GPU {device.gpu.index}"
            raise InvalidInputError(
                f"{name} is on GPU {index}, but {where}; "
                "output='device' needs all device arrays on one of the engine's GPUs"
            )
        gpu = device.gpu
        # The libraries look up the caller's stream on the current device.
        with gpu.borrowed(), gpu.spare_stream() as stream:
            found = dlpack.export(value, stream.ptr)
            # Waiting here, and not in a launch's stream, keeps the GPU free for other callers.
            while gpu.cupy.cuda.runtime.streamQuery(stream.ptr) == _NOT_READY:
                checkpoint()
                time.sleep(_POLL_SECONDS)
            stream.synchronize()  # raises if the wait ended in a fault
        if found is None:
            return None
        self.device = device
        dtype = np.dtype("float32" if found.stored == "bfloat16" else found.stored)
        return DeviceArray(self, *found, dtype)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray | None:
        if not self._to_device:
            return None
        device = self.device = self.device or self._default_device()
        kind = np.dtype(dtype)
        size = prod(shape) * kind.itemsize
        self._result_bytes += size
        if self._result_bytes > device.memory_limit:
            cause = (
                f"the results need at least {self._result_bytes:,} bytes on {device.name}, "
                f"and the limit device_memory is {device.memory_limit:,}"
            )
            raise LimitError(cause, limit="device_memory")
        try:
            pointer = device.result_zeros(size)
        except NoRoomError:
            cause = f"{device.name} has no room for {self._result_bytes:,} bytes of results"
            raise LimitError(cause, limit="device_memory") from None
        strides = c_strides(shape, kind.itemsize)
        return DeviceArray(self, pointer, pointer.ptr, shape, strides, kind.name, kind)

    def download(self, array: DeviceArray) -> NDArray[Any]:
        if not array.ndim:
            return self.download(array[None]).reshape(())
        values = np.empty(array.shape, array.dtype)
        launches = (converting(array[rows], written(values[rows])) for rows in _blocks(array))
        if sum(int(misfits[0]) for misfits in self._runner.run(launches)) and array.misfit:
            raise InvalidInputError(array.misfit)
        return values

    def upload(self, array: DeviceArray, values: NDArray[Any]) -> None:
        assert array.plain
        list(self._runner.run(filling(array[rows], values[rows]) for rows in _blocks(array)))

    def _default_device(self) -> CudaDevice:
        """The caller's current GPU if the engine uses it, or else the engine's first."""
        first = next(iter(self._devices.values()))
        first.gpu.refuse_if_forked()
        return self._devices.get(first.gpu.cupy.cuda.runtime.getDevice(), first)

    def _delivered(self, value: Any) -> Any:
        """A result with CuPy's arrays in place of ours, and of any that were made on the host."""
        if isinstance(value, np.ndarray):
            values, value = value, self.zeros(value.shape, value.dtype)
            value[:] = values
        if isinstance(value, DeviceArray):
            assert self.device is not None
            pointer: Any = value.owner
            start = pointer + (value.address - pointer.ptr)
            return self.device.gpu.cupy.ndarray(value.shape, value.dtype, start, value.strides)
        if isinstance(value, dict) and isinstance(next(iter(value), None), str):
            return {name: self._delivered(each) for name, each in value.items()}
        if is_dataclass(value) and not isinstance(value, type):
            named = {each.name: getattr(value, each.name) for each in fields(value)}
            return replace(value, **self._delivered(named))
        return value


def _blocks(array: DeviceArray) -> Iterator[slice]:
    step = max(1, _COPY_BYTES // max(array[:1].nbytes, 1))
    return chunks(len(array) if array.size else 0, step)

"""Selecting a GPU on the current thread, and turning CuPy's errors into the engine's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gpu_equity_client.errors import BackendError, DeviceLostError

# Statuses after which CUDA fails every later call in the process: ECC and NVLink faults, an
# illegal address, a time-out, an assertion, the other kernel faults, and "unknown".
_POISON = {214, 220, 700, 702, 710, 714, 715, 716, 717, 718, 719, 999}
_OUT_OF_MEMORY = 2


class NoRoomError(BackendError):
    """An allocation failed, or would pass the limit device_memory."""


class Gpu:
    """One GPU's identity.

    Only the back end's own threads select it, and it stays their current device. Going back to
    the default device would make a context there, on a GPU that may not be ours.
    """

    def __init__(self, index: int) -> None:
        import cupy

        self.cupy, self.index = cupy, index
        self._spare_streams: list[Any] = []
        self._device = cupy.cuda.Device(index)
        self._process = os.getpid()
        self._device.use()
        self.properties = cupy.cuda.runtime.getDeviceProperties(index)
        self.name = f"cuda:{index} ({self.properties['name'].decode()})"

    def refuse_if_forked(self) -> None:
        """Raise in a child process, where neither CUDA nor the parent's threads work."""
        if os.getpid() != self._process:
            raise BackendError("CUDA does not survive fork; make the Engine in the child process")

    @property
    def is_current(self) -> bool:
        """Whether it is the calling thread's current device."""
        return bool(self.cupy.cuda.runtime.getDevice() == self.index)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Like ``selected``, for a caller's thread, which gets its current device back."""
        self.refuse_if_forked()
        with self.cupy.cuda.Device(self.index), self.selected():
            yield

    @contextmanager
    def spare_stream(self) -> Iterator[Any]:
        """An idle stream, which must be idle again at the end unless there was an error."""
        stream = None
        with suppress(IndexError):
            stream = self._spare_streams.pop()
        stream = stream or self.cupy.cuda.Stream(non_blocking=True)
        yield stream
        self._spare_streams.append(stream)

    @contextmanager
    def selected(self) -> Iterator[None]:
        """A scope for CUDA calls. Their errors leave it as ``BackendError`` or a subclass."""
        cuda = self.cupy.cuda
        try:
            self._device.use()
            yield
        except cuda.memory.OutOfMemoryError as error:
            raise NoRoomError(f"{self.name} is out of memory: {error}") from None
        except (cuda.driver.CUDADriverError, cuda.runtime.CUDARuntimeError) as error:
            if error.status == _OUT_OF_MEMORY:
                raise NoRoomError(f"{self.name} is out of memory: {error}") from None
            failure = DeviceLostError if error.status in _POISON else BackendError
            raise failure(f"{self.name} failed: {error}") from error

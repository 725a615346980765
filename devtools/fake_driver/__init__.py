"""A fake NVIDIA driver under the real CuPy. It runs the real entry points, compiled for the host.

``install`` changes the whole process permanently, so tests use it in a process of their own.
``python -m devtools.fake_driver [NAME=VALUE...] MODULE [ARGUMENT...]`` runs a module over it, with
some ``Controls`` set. This relies on private parts of CuPy 14.2.0, which constraints.txt pins.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from devtools.cxx import BUILD, build_library, for_each_kernel_file

FOLDER = Path(__file__).parent
NAME = "fake driver"
ORDERS = ("forward", "backward", "shuffled")

_RUNTIME = (
    "_ensure_context",
    "deviceGetAttribute",
    "deviceSynchronize",
    "eventCreateWithFlags",
    "eventDestroy",
    "eventElapsedTime",
    "eventQuery",
    "eventRecord",
    "free",
    "freeHost",
    "getDevice",
    "getDeviceCount",
    "hostAlloc",
    "malloc",
    "memcpyAsync",
    "memsetAsync",
    "pointerGetMemoryType",
    "setDevice",
    "streamCreateWithFlags",
    "streamCreateWithPriority",
    "streamDestroy",
    "streamIsCapturing",
    "streamQuery",
    "streamSynchronize",
    "streamWaitEvent",
)


class Controls(ctypes.Structure):
    """The driver's settings and counters, as in driver.cpp."""

    _fields_ = tuple(
        (name, ctypes.c_long)
        for name in (
            "devices",
            "capacity",  # bytes, on each device
            "order",  # an index into ORDERS
            "paused",  # while set, no stream makes progress
            "poison",  # a status for a launch to fail with,
            "poison_after",  # once this many more have run
            "uploaded",  # bytes
            "downloaded",
            "refused",  # allocations
            "contexts",  # a bit for each device that a thread has selected
            "multiprocessors",  # read when a back end opens
            "registers",  # per thread, for every kernel
            "dry",  # while set, kernels do nothing
            "no_copies",  # while set, copies and memsets do nothing
            "pinned",  # bytes of pinned host memory
            "waiting",  # threads that wait for a paused stream
        )
    )


class Driver:
    """Lets a test configure and inspect the fake driver."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        library.fake_fault.restype = ctypes.c_char_p
        self.controls = Controls.in_dll(library, "fake_controls")
        self.reset()

    def reset(self) -> None:
        """Reset the driver to one healthy device."""
        healthy = {"devices": 1, "capacity": 16 << 30, "multiprocessors": 2, "registers": 80}
        healthy["pinned"] = self.controls.pinned
        for name, *_ in Controls._fields_:
            setattr(self.controls, name, healthy.get(name, 0))
        self._library.fake_heal()

    def launches(self, entry: str) -> int:
        """How often an entry point has run."""
        return int(self._library.fake_launches(entry.encode()))

    def memory_used(self, device: int = 0) -> int:
        """The bytes that are allocated."""
        return int(self._library.fake_memory_used(device))

    @property
    def fault(self) -> str:
        """What poisoned the context, if anything has."""
        return str(self._library.fake_fault().decode())


def build() -> Path:
    """The driver's library, compiled if its sources have changed."""
    # -Og never copies a collective to two places, which would look like divergence.
    traps = ["-Og", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"]
    return build_library(
        "libcuda",
        {
            FOLDER / "kernels.cpp": [traps, *for_each_kernel_file(*traps)],
            FOLDER / "warps.cpp": [["-O2", "-U_FORTIFY_SOURCE"]],  # which forbids changing stacks
            FOLDER / "driver.cpp": [["-O1"]],
        },
        link=["-Wl,-soname,libcuda.so.1"],
    )


@cache
def install() -> Driver:
    """Put the fake under CuPy, which must not have been imported yet."""
    if "cupy" in sys.modules:
        raise RuntimeError("CuPy is already bound to the real runtime")
    os.environ["CUPY_CACHE_DIR"] = str(BUILD / "cupy")
    os.environ["GPU_EQUITY_GPU_ONLY"] = "1"  # or the tests' small launches would never reach it
    library = ctypes.CDLL(str(build()))
    from cupy_backends.cuda.api import runtime

    # CuPy's compiled modules take the runtime's functions from this table as they are imported.
    table = runtime.__pyx_capi__
    pointer, text, capsule = ctypes.c_void_p, ctypes.c_void_p, ctypes.py_object
    name_of = ctypes.PYFUNCTYPE(text, capsule)(("PyCapsule_GetName", ctypes.pythonapi))
    read = ctypes.PYFUNCTYPE(pointer, capsule, text)(("PyCapsule_GetPointer", ctypes.pythonapi))
    write = ctypes.PYFUNCTYPE(ctypes.c_int, capsule, pointer)(
        ("PyCapsule_SetPointer", ctypes.pythonapi)
    )
    library.fake_connect(pointer(read(table["check_status"], name_of(table["check_status"]))))
    for name in _RUNTIME:
        write(table[name], library[f"runtime_{name}"])

    # Python code goes through the module's attributes instead.
    runtime.getDevice = library.runtime_getDevice
    runtime.getDeviceCount = library.runtime_getDeviceCount
    runtime.deviceSynchronize = ctypes.PYFUNCTYPE(capsule)(("runtime_deviceSynchronize", library))
    runtime.setDevice = ctypes.PYFUNCTYPE(capsule, ctypes.c_int)(("runtime_setDevice", library))
    runtime.streamQuery = ctypes.PYFUNCTYPE(capsule, pointer)(("runtime_streamQuery", library))
    driver = Driver(library)
    runtime.getDeviceProperties = lambda _: {
        "name": NAME.encode(),
        "multiProcessorCount": driver.controls.multiprocessors,
        "sharedMemPerBlockOptin": 64 << 10,
    }
    return driver


def run_test(test: Callable[..., None], options: Mapping[str, object]) -> None:
    """Call a test with a healthy driver, and with nothing left over from the last one."""
    driver = install()
    driver.reset()
    gc.collect()
    with ThreadPoolExecutor(1) as thread:  # CuPy counts the devices once per thread
        thread.submit(test, driver=driver, **options).result()

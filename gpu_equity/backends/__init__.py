"""The back ends, and the choice between them."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Sequence

from gpu_equity.backends.base import Backend, Device
from gpu_equity.limits import Limits
from gpu_equity_client.errors import BackendError, InvalidInputError, LimitError
from gpu_equity_client.results import EquityWarning

__all__ = ["NAMES", "Backend", "Device", "open_backend", "probe"]

NAMES = ("cuda", "cpu", "numpy")
"""Fastest first."""


def open_backend(
    name: str,
    threads: int | None = None,
    devices: Sequence[int] | None = None,
    limits: Limits | None = None,
) -> tuple[Backend, list[EquityWarning]]:
    """Open a back end by name. Only ``auto`` falls back, and it warns if that is unexpected."""
    if name in NAMES:
        return _open(name, threads, devices, limits or Limits()), []
    if name != "auto":
        raise InvalidInputError(f"unknown back end {name!r}; choose auto, {', '.join(NAMES)}")
    warnings: list[EquityWarning] = []
    for candidate in ("cuda", "cpu") if _has_driver() else ("cpu",):
        try:
            return _open(candidate, threads, devices, limits or Limits()), warnings
        except (BackendError, LimitError) as error:
            message = f"the {candidate} back end cannot be used, so a slower one is: {error}"
            warnings.append(EquityWarning("backend_fallback", message))
    return _open("numpy", threads, devices, limits or Limits()), warnings


def probe() -> list[tuple[str, bool, str]]:
    """For each back end: its name, whether it works, and its devices or what is wrong."""
    report = []
    for name in NAMES:
        try:
            devices = [device.name for device in _open(name, None, None, Limits()).devices]
            counted = {each: devices.count(each) for each in devices}
            detail = ", ".join(each if n == 1 else f"{n} x {each}" for each, n in counted.items())
            report.append((name, True, detail))
        except (BackendError, LimitError) as error:
            report.append((name, False, str(error)))
    return report


def _open(name: str, threads: int | None, devices: Sequence[int] | None, limits: Limits) -> Backend:
    if name == "cuda":
        from gpu_equity.backends.cuda import open_cuda

        if not _has_driver():
            raise BackendError("no NVIDIA driver is installed (libcuda cannot be loaded)")
        return open_cuda(devices, limits.device_memory, threads)
    if name == "cpu":
        from gpu_equity.backends.cpu import open_cpu

        return open_cpu(threads)
    from gpu_equity.backends.numpy import open_numpy

    return open_numpy()


def _has_driver() -> bool:
    """Whether an NVIDIA driver is present. It is checked first, because CuPy is slow to import."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True

"""The numpy back end: a plain reference for each kernel, which needs no compiler.

It shares no code or lookup table with the kernels. It agrees with them exactly on enumerations, and
statistically on samples, which it draws from NumPy's own generator.
"""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from gpu_equity.backends.base import Backend
from gpu_equity.backends.numpy.base import numpy_kernel
from gpu_equity.kernels.launch import Launch, Output

for _module in iter_modules(__path__):  # each registers its kernels
    import_module(f"{__name__}.{_module.name}")


class NumpyDevice:
    """Runs each launch's NumPy reference."""

    name = "numpy"

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        return [
            numpy_kernel(launch.arguments, launch).astype(launch.dtype).reshape(launch.output_shape)
            for launch in launches
        ]

    def memory_used(self) -> int:
        return 0


def open_numpy() -> Backend:
    """The numpy back end."""
    return Backend("numpy", [NumpyDevice()], slice_cost=2e5, reference=True)

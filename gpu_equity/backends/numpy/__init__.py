"""The numpy back end: a plain twin of each kernel, which needs no compiler.

It shares no code and no table with the kernels. It agrees with them exactly on enumerations, and
statistically on samples, which it draws from NumPy's own generator.
"""

from __future__ import annotations

from collections.abc import Sequence

from gpu_equity.backends.base import Backend
from gpu_equity.backends.numpy import dealing, hand_shares, hands, sampling, symbols  # noqa: F401
from gpu_equity.backends.numpy.twin import twin
from gpu_equity.kernels.launch import Launch, Output

__all__ = ["open_numpy", "twin"]


class NumpyDevice:
    """Runs each launch's twin."""

    name = "numpy"

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        return [
            twin(launch.arguments, launch).astype(launch.dtype).reshape(launch.output_shape)
            for launch in launches
        ]

    def memory_used(self) -> int:
        return 0


def open_numpy() -> Backend:
    """The numpy back end."""
    return Backend("numpy", [NumpyDevice()], slice_cost=2e5, reference=True)

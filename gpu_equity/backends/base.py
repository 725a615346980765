"""What every back end provides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from gpu_equity.kernels.launch import Launch, Output


class Device(Protocol):
    """Something that runs one launch at a time: a GPU, a CPU thread, a remote worker."""

    @property
    def name(self) -> str:
        """For people to read."""

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        """Run launches of one kernel and one number of hole cards, together if that helps."""

    def memory_used(self) -> int:
        """The bytes held on the device; 0 if it uses the host's memory."""


@dataclass(frozen=True)
class Backend:
    """Some devices, and how to feed them. Costs are in nanoseconds of one CPU core."""

    name: str
    devices: Sequence[Device]
    slice_cost: float
    """The most work in one launch. It should take a device some milliseconds."""
    inline_cost: float = 0
    """Work this small runs on the caller's thread: handing it over would cost more."""
    reference: bool = False
    """Whether it is the slow, plain reference, which takes no algorithmic short cuts."""
    shares_launches: bool = False
    """Whether small calls finish sooner when made concurrently, because they share launches."""

"""What every back end provides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from gpu_equity.kernels.launch import Launch, Output, Runner

_T = TypeVar("_T")


class Device(Protocol):
    """Something that runs launches: a GPU, a CPU thread, a remote worker."""

    @property
    def name(self) -> str:
        """A name for messages and reports."""

    def run(self, launches: Sequence[Launch]) -> list[Output]:
        """Run launches of one kernel and one number of hole cards, together if that helps."""

    def memory_used(self) -> int:
        """The bytes held on the device; 0 if it uses the host's memory."""


@dataclass(frozen=True)
class Backend:
    """Some devices, and how to schedule work on them. Costs are in nanoseconds of one CPU core."""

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
    in_flight: int = 1
    """How many launches each device takes at once, each from a thread of its own."""
    scratch_on_host: bool = False
    """Whether a launch's scratch memory counts against the limit host_memory."""
    helper: Backend | None = None
    """Another back end with the same bits, for launches that are too small for these devices."""

    def suits_helper(self, launch: Launch) -> bool:
        """Whether the helper would finish this launch sooner than an idle device."""
        return False

    def holder(self, launch: Launch) -> Device | None:
        """The device that must run this launch, because it holds some of its arrays."""
        return None

    def with_device_arrays(self, call: Callable[[], _T], runner: Runner, to_device: bool) -> _T:
        """Make a call that can read arrays on these devices, and can leave its results there."""
        return call()

    def prepare(self, launch: Launch) -> None:
        """Do a launch's slow one-off work on the caller's thread, where it delays nobody else."""

    def warm(self) -> None:
        """Do that work now for every kernel."""

    def release(self, device: Device) -> None:
        """Free a device's memory. Each of its threads calls this as it ends."""

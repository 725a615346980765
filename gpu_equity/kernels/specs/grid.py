"""The argument of every CUDA entry point. One launch can serve many calls."""

from __future__ import annotations

from typing import NamedTuple


class Grid(NamedTuple):
    """In memory it is followed by a ``GridCall`` for each call."""

    units: int
    shared_words: int  # per team
    scratch_bytes: int  # per team
    scratch: int  # the address of the first team's
    taken: int  # the address of the count of units that teams have taken, which starts at 0


class GridCall(NamedTuple):
    end: int  # the units of this call and of those before it
    arguments: int  # their address

"""How often each player takes each fraction of the pot, from the kernels' histograms.

A unit lists the amounts that it meets, as poker/amounts.h describes. There are too many possible
amounts to list beforehand, so a job whose units run out of room is run again with more.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import lcm
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_equity.engine.totals import Floats, PotShares, pooled
from gpu_equity.evaluator.tables import LEFTOVER, POT
from gpu_equity.games import Game

_T = TypeVar("_T")


class _OutOfRoomError(Exception):
    """A unit met more distinct amounts than it could list."""


class Amounts:
    """Gives a column to each amount that the units of one job have met."""

    def __init__(self, players: int, parts: int, room: int) -> None:
        self.room = room
        """The most amounts that one unit can list."""
        self._players = players
        self._whole = POT * LEFTOVER * parts
        self._columns = {self._whole: 0, 0: 1}

    def read(self, histograms: NDArray[Any]) -> Floats:
        """[units, players, columns], from the units' histograms. Later ones may be wider."""
        sizes, room = histograms[:, 0].astype(np.intp), self.room
        if sizes.max() > room:
            raise _OutOfRoomError
        unit, entry = np.nonzero(np.arange(sizes.max()) < sizes[:, None])
        keys = histograms[unit, 1 + entry].astype(np.int64)
        # The order of a unit's entries differs between machines, and that of a sum must not.
        order = np.argsort(keys, kind="stable")
        unit, entry = unit[order], entry[order]
        distinct, which = np.unique(keys[order], return_inverse=True)
        amounts = ((distinct & 0xFFFFFFFF) * LEFTOVER + (distinct >> 32)).tolist()
        columns = np.array([self._columns.setdefault(x, len(self._columns)) for x in amounts], int)
        counts = histograms[:, 1 + room :].reshape(len(sizes), room, self._players)[unit, entry]
        found = np.zeros((len(sizes), len(self._columns), self._players))
        np.add.at(found, (unit, columns[which]), counts.astype(np.float64))
        return found.swapaxes(1, 2)

    def labelled(self, chances: Floats, stderr: Floats) -> PotShares:
        """Name the columns of figures [players, columns], and keep those that can happen."""
        kept = [(x, at) for x, at in self._columns.items() if at < 2 or chances[:, at].any()]
        amounts, columns = zip(*sorted(kept, reverse=True), strict=True)
        labels = [str(Fraction(amount, self._whole)) for amount in amounts]
        return PotShares(labels, np.minimum(chances[:, columns], 1), stderr[:, columns])


def with_room(game: Game, players: int, parts: int, job: Callable[[Amounts], _T]) -> _T:
    """Run a job with enough room in its histograms."""
    room = _first_room(game, players, parts)
    while True:
        try:
            return job(Amounts(players, parts, room))
        except _OutOfRoomError:
            room *= 4


def _first_room(game: Game, players: int, parts: int) -> int:
    """Room for every possible amount or, if those are many, for all that a unit may well meet."""
    halves = 1 + game.hilo
    return min(lcm(*range(1, players + 1)) * halves * parts + 1, 16 * halves * (1 + parts))


def pooled_shares(figures: Floats, alike: Sequence[Sequence[int]]) -> Floats:
    """``pooled``, for figures [..., players, columns]."""
    return pooled(figures.swapaxes(-1, -2), alike).swapaxes(-1, -2)

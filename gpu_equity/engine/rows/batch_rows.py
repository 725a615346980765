"""The arrays of a batch: its rows of cards, the seats that hold ranges, and its figures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards
from gpu_equity.control import checkpoint
from gpu_equity.engine.deal.table import Combos, Slot
from gpu_equity.engine.totals import Floats
from gpu_equity_client.device import DeviceArray

Indices = NDArray[np.intp]
Selection = slice | Indices


class Opponent(NamedTuple):
    """A seat that holds a range."""

    combos: Combos | None
    """``None`` for any hand."""
    weights: NDArray[Any] | None = None
    """float32 or float64 [N, n], if each row has its own. The combos may then be in any order."""

    @classmethod
    def holding(cls, slot: Slot) -> Opponent:
        """The opponent with a seat's range."""
        return cls(Combos(np.array([slot.known], np.uint64)) if slot.known else slot.combos)


@dataclass(frozen=True)
class BatchRows:
    """N rows. The seats that hold cards come first, and then the opponents."""

    hands: Cards
    """[N, P, k]"""
    boards: Cards
    """[N, b], or [b] for all rows. The next three fields may also lack their first axis."""
    dead: Cards
    present: NDArray[np.bool_] | None
    stakes: Floats | None
    numbers: int | NDArray[np.uint64]
    """The first row's number, or each row's. It selects the row's random streams."""
    opponents: tuple[Opponent, ...] = ()

    def __len__(self) -> int:
        return len(self.hands)

    @property
    def seats(self) -> int:
        """The number of seats, present or not."""
        return int(self.hands.shape[1]) + len(self.opponents)

    def __getitem__(self, rows: Selection) -> BatchRows:
        """Some of the rows. A slice copies nothing."""

        def cut(array: Any) -> Any:
            return array if array is None or array.ndim == 1 else array[rows]

        numbers = self.numbers
        if not isinstance(numbers, int):
            numbers = numbers[rows]
        elif isinstance(rows, slice):
            numbers += rows.start
        else:
            numbers = rows.astype(np.uint64) + np.uint64(numbers)
        return BatchRows(
            self.hands[rows],
            *map(cut, (self.boards, self.dead, self.present, self.stakes)),  # type: ignore[call-arg]
            numbers,
            tuple(Opponent(combos, cut(weights)) for combos, weights in self.opponents),
        )

    def on_host(self, weights: bool = True) -> BatchRows:
        """The same rows with NumPy arrays, for Python to read. ``weights`` includes those."""

        def copy(array: Any) -> Any:
            return np.asarray(array) if isinstance(array, DeviceArray) else array

        arrays = self.hands, self.boards, self.dead, self.present, self.stakes, self.numbers
        opponents = (Opponent(a, copy(b) if weights else b) for a, b in self.opponents)
        return BatchRows(*map(copy, arrays), tuple(opponents))  # type: ignore[call-arg]

    def rearranged(self, order: list[int], opponents: list[Opponent]) -> BatchRows:
        """The rows with their seats in another order, the last of them now these opponents."""
        present = None if self.present is None else self.present[..., order]
        stakes = None if self.stakes is None else self.stakes[..., order]
        hands = self.hands[:, order[: len(order) - len(opponents)]]
        return replace(self, hands=hands, present=present, stakes=stakes, opponents=(*opponents,))


class BatchFigures(NamedTuple):
    """The results, in the order of the kernel's ``Figures``."""

    equity: Floats
    stderr: Floats
    win: Floats
    tie: Floats
    exact: NDArray[np.bool_]
    chips: Floats | None
    chips_stderr: Floats | None

    @classmethod
    def of(cls, rows: BatchRows, zeros: Callable[..., Any] = np.zeros) -> BatchFigures:
        """Zeros, for these rows."""
        shape = len(rows), rows.seats
        equity, stderr, win, tie = (zeros(shape, float) for _ in range(4))
        won, error = (None if rows.stakes is None else zeros(shape, float) for _ in range(2))
        return cls(equity, stderr, win, tie, zeros(shape[:1], bool), won, error)

    def put(self, rows: Selection, found: BatchFigures, seats: Selection = slice(None)) -> None:
        """Store the figures of some rows. ``seats`` gives each seat's column in ``found``."""
        for into, values in zip(self, found, strict=True):
            if into is not None and values is not None:
                into[rows] = values if values.ndim == 1 else values[:, seats]


def alike_rows(rows: Indices, keys: list[NDArray[Any]]) -> Iterator[Indices]:
    """Group the rows that agree in every key."""
    keys = [key for key in keys if len(key) and (key != key[0]).any()]
    if not keys:
        yield from [rows] * bool(len(rows))
        return
    order = np.lexsort(keys)
    changes = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    for group in np.split(rows[order], 1 + np.flatnonzero(changes)):
        checkpoint()
        yield group

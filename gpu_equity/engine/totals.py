"""Adding up the kernels' output, and the statistics of samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.evaluator.tables import LEFTOVER, POT
from gpu_equity.games import Game
from gpu_equity.kernels.specs.table import ASIDE, FIELDS, SHARE
from gpu_equity_client.results import EquityWarning

Floats = NDArray[np.float64]

UNSEEN = 1.5
"""Over the number of independent deals, this is the floor of a standard error. An outcome that was
not seen in n deals may still have a chance of 3 / n, at 95% confidence."""


class PotShares(NamedTuple):
    """How often each player takes each fraction of the pot."""

    labels: list[str]
    """The fractions, largest first."""
    chances: Floats
    """[players, labels], as is ``stderr``."""
    stderr: Floats


@dataclass(slots=True)
class Outcome:
    """A table's result, before it is dressed for the caller."""

    totals: Floats
    """A row as the kernels give it: the weight of all showdowns, then each player's fields."""
    algorithm: str
    mass: float
    """The total weight of the table's deals, runouts of the first board aside."""
    stderr: Floats | None = None
    """By seat; ``None`` when exact."""
    trials: int = 0
    starts: str = ""
    chips: Floats | None = None
    chips_stderr: Floats | None = None
    warnings: tuple[EquityWarning, ...] = ()
    first_board: Floats | None = None
    """With two boards: the part of each player's equity that is won on the first."""
    shares: PotShares | None = None


def add_in_order(total: Floats | None, rows: NDArray[Any]) -> Floats:
    """Add rows one after another, so that the bits do not depend on where slices were cut.

    NumPy reduces an outer axis in order, as long as the rows hold more than one figure.
    """
    rows = rows.astype(np.float64, order="C", copy=total is not None)
    if total is not None:
        rows[0] += total
    summed: Floats = np.add.reduce(rows, axis=0)
    return summed


def pots_won(totals: NDArray[Any], game: Game, boards: int = 1) -> Floats:
    """[..., seats]: the pots that each seat won, from rows of totals."""
    shares = totals[..., 1 + SHARE :: FIELDS]
    if not game.hilo and shares.shape[-1] > 16:
        shares = shares + totals[..., 1 + ASIDE :: FIELDS] / LEFTOVER
    won: Floats = shares / (POT * boards)
    return won


def pooled(figures: Floats, alike: Sequence[Sequence[int]]) -> Floats:
    """[..., seats], with each set of alike seats given their mean."""
    if alike:
        figures = figures.astype(np.float64)
    for seats in alike:
        figures[..., seats] = np.cumsum(figures[..., seats], axis=-1)[..., -1:] / len(seats)
    return figures


def pooled_totals(totals: Floats, alike: Sequence[Sequence[int]]) -> Floats:
    """The same for rows of totals."""
    if not alike:
        return totals
    by_seat = totals[..., 1:].reshape(*totals.shape[:-1], -1, FIELDS).swapaxes(-1, -2)
    by_seat = pooled(by_seat, alike).swapaxes(-1, -2).reshape(*totals.shape[:-1], -1)
    return np.concatenate([totals[..., :1], by_seat], axis=-1)


def with_floor(spread: Floats, floor: Floats) -> Floats:
    """The standard error of figures between 0 and 1, allowing for outcomes that were not seen."""
    error: Floats = np.minimum(np.sqrt(spread * spread + floor * floor), 0.5)
    return error


def effective_groups(size: Floats, size_squares: Floats) -> Floats:
    """How many equal groups would be as precise as those whose sizes have these sums."""
    return size * size / np.where(size_squares > 0, size_squares, 1)


def ratio_of_sums(
    sums: Floats, squares: Floats, products: Floats, size: Floats, size_squares: Floats
) -> tuple[Floats, Floats]:
    """A figure's mean per trial, and the standard error between groups; 0.5 if there is only one.

    The arguments are sums over groups: of the figure, its square, its product with the group's
    size, that size and its square.
    """
    groups, size = effective_groups(size, size_squares), np.where(size > 0, size, 1)
    mean = sums / size
    squares = np.maximum(squares - 2 * mean * products + mean * mean * size_squares, 0)
    error = np.sqrt(squares * groups / np.maximum(groups - 1, 1e-9)) / size
    return mean, np.where(groups > 1.01, error, 0.5)


class Moments:
    """The mean a trial of some figures, with standard errors taken between groups of trials.

    The mean is a ratio of sums, so groups may differ in size and in weight.
    """

    def __init__(self) -> None:
        self._sums: Floats | None = None

    def add(self, sums: Floats, sizes: NDArray[Any]) -> None:
        """Add groups: their sums [groups, ..., figures] over ``sizes`` [groups, ...] trials."""
        sizes = sizes.astype(np.float64)[..., None]
        terms = [sums, sums * sums, sums * sizes, sizes, sizes * sizes, sizes > 0]
        self._sums = add_in_order(self._sums, np.concatenate(terms, axis=-1))

    def widen(self, figures: int) -> None:
        """Make room for more figures, which were 0 in all the groups so far."""
        if self._sums is not None:
            parts = self._parts()
            zeros = np.zeros((*self._sums.shape[:-1], figures - parts[0].shape[-1]))
            padded = [each for part in parts[:3] for each in (part, zeros)]
            self._sums = np.concatenate(padded + parts[3:], axis=-1)

    def mean(self) -> Floats:
        """[..., figures]; 0 where there was no trial."""
        sums, _, _, size, _, _ = self._parts()
        return sums / np.where(size > 0, size, 1)

    def groups(self) -> Floats:
        """[...]: how many groups had trials."""
        return self._parts()[5][..., 0]

    def effective_groups(self) -> Floats:
        """[...]: how many equal groups would be as precise as these."""
        return effective_groups(*self._parts()[3:5])[..., 0]

    def spread(self) -> Floats:
        """[..., figures]: the standard error that the groups show; 0.5 if there is only one."""
        return ratio_of_sums(*self._parts()[:5])[1]

    def _parts(self) -> list[Floats]:
        assert self._sums is not None
        figures = self._sums.shape[-1] // 3 - 1
        cuts = [figures, 2 * figures, 3 * figures, 3 * figures + 1, 3 * figures + 2]
        return [self._sums[..., a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]

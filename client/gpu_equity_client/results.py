"""What the engine and the clients return."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.errors import EquityError

CATEGORIES = (
    "high_card",
    "pair",
    "two_pair",
    "trips",
    "straight",
    "flush",
    "full_house",
    "quads",
    "straight_flush",
)
"""The keys of ``PlayerResult.categories``."""

FEATURES = ("strength", "ehs", "ehs2", "ppot", "npot", "histogram", "ochs")
"""The names that ``features`` can compute."""


@dataclass(frozen=True, slots=True)
class EquityWarning:
    """Something the caller should know about a result that is still valid."""

    code: str
    """A stable name to test for."""
    message: str
    seat: int | None = None

    def __str__(self) -> str:
        return self.message if self.seat is None else f"seat {self.seat}: {self.message}"


@dataclass(slots=True)
class PlayerResult:
    """One seat's part of an ``EquityResult``."""

    equity: float
    """The expected share of the pot."""
    stderr: float
    """The standard error of ``equity``; 0 when exact."""
    win: float
    """The chance of taking the whole pot."""
    tie: float
    """The chance of taking part of it."""
    combos: int
    """The combos in the range, after board and dead cards."""
    categories: dict[str, float]
    """How often the seat ends with each of ``CATEGORIES``."""
    high: float
    """The part of ``equity`` won with the high hand."""
    low: float
    """The part of ``equity`` won with the low hand; 0 outside hi-lo."""
    syntax: str
    """The dialect that read the range, or ``"arrays"``."""
    chips: float | None = None
    """With ``stakes``: the chips that the seat expects to collect, over all side pots."""
    chips_stderr: float | None = None


@dataclass(slots=True)
class EquityResult:
    """The answer of ``equity``."""

    players: list[PlayerResult]
    exact: bool
    trials: int
    """The showdowns sampled or, when exact, the showdowns that the answer covers."""
    seed: int
    backend: str
    warnings: list[EquityWarning]
    game: str
    algorithm: str
    """``sampling``, or the name of the exact algorithm, such as ``sweep``."""
    starts: str
    """How sampled streams began: ``exact`` or ``smc``. Empty when the result is exact."""
    sampler_version: int
    """A seed gives the same bits for as long as this number stays the same."""


@dataclass(frozen=True, slots=True)
class Progress:
    """A running ``equity`` call. ``equity`` and ``stderr`` are empty while enumerating."""

    fraction: float
    """An estimate of the share of the work that is done, from 0 to 1."""
    trials: int
    equity: tuple[float, ...]
    stderr: tuple[float, ...]


@dataclass(eq=False, slots=True)
class Expansion:
    """The answer of ``expand``. It can be passed on wherever a range is taken."""

    cards: NDArray[np.uint8]
    """[n, k]"""
    weights: NDArray[np.float64]
    """[n], the largest being 1."""
    syntax: str
    warnings: list[EquityWarning]


@dataclass(eq=False, slots=True)
class Evaluation:
    """The answer of ``evaluate``; every array is [N]."""

    pokerval: NDArray[np.uint32]
    strength: NDArray[np.uint32]
    """Larger beats smaller, by this game's rules."""
    low: NDArray[np.uint32]
    """0 for no low, else larger for better."""


@dataclass(eq=False, slots=True)
class BatchResult:
    """The answer of ``equity_batch``. A row with an error holds zeros."""

    equity: NDArray[np.float64]
    """[N, P], as are ``stderr``, ``win`` and ``tie``."""
    stderr: NDArray[np.float64]
    win: NDArray[np.float64]
    tie: NDArray[np.float64]
    exact: NDArray[np.bool_]
    """[N]"""
    errors: dict[int, EquityError]
    """By row number; only bad rows appear."""
    seed: int
    backend: str
    warnings: list[EquityWarning]


@dataclass(eq=False, slots=True)
class HandEquities:
    """The answer of ``hand_equities``: the hands of seat 0 that can be dealt.

    The range's equity is the mean of ``equity`` weighted by ``weights * opposing``.
    """

    cards: NDArray[np.uint8]
    """[n, k]"""
    equity: NDArray[np.float64]
    """[n], as are the rest."""
    stderr: NDArray[np.float64]
    weights: NDArray[np.float64]
    """The hand's weight in its own range."""
    opposing: NDArray[np.float64]
    """The total weight of the other seats' holdings that the hand does not block."""
    exact: bool
    trials: int
    """Trials a hand; 0 when exact."""
    seed: int
    backend: str
    warnings: list[EquityWarning]


@dataclass(eq=False, slots=True)
class NextCardEquities:
    """The answer of ``next_card_equities``: one row for each card that can come next."""

    cards: NDArray[np.uint8]
    """[n]"""
    probability: NDArray[np.float64]
    """[n], the chance of the card, given the ranges."""
    equity: NDArray[np.float64]
    """[n, P], as is ``stderr``."""
    stderr: NDArray[np.float64]
    exact: bool
    seed: int
    backend: str
    warnings: list[EquityWarning]


@dataclass(eq=False, slots=True)
class Features:
    """The answer of ``features``. What was not asked for is ``None``."""

    strength: NDArray[np.float64] | None
    """[N], equity against one random hand if no more cards came."""
    ehs: NDArray[np.float64] | None
    """[N], the mean over boards of river equity against one random hand."""
    ehs2: NDArray[np.float64] | None
    """[N], the mean of its square."""
    ppot: NDArray[np.float64] | None
    """[N], the chance of ending ahead when now behind; ties count half."""
    npot: NDArray[np.float64] | None
    """[N], the chance of ending behind when now ahead."""
    histogram: NDArray[np.float64] | None
    """[N, bins], the distribution of river equity; each row sums to 1."""
    ochs: NDArray[np.float64] | None
    """[N, clusters], equity against each opposing cluster."""
    stderr: dict[str, NDArray[np.float64]]
    """By feature name, in that feature's shape. Empty when exact."""
    exact: bool
    seed: int
    backend: str


@dataclass(frozen=True, slots=True)
class FormulaAverage:
    """The answer of ``formula_average``."""

    mean: float
    stderr: float
    exact: bool
    situations: int
    """The (hand, board) pairs that were evaluated."""
    seed: int
    warnings: list[EquityWarning]


@dataclass(frozen=True, slots=True)
class Info:
    """The answer of ``info``."""

    version: str
    backend: str
    devices: list[str]
    limits: dict[str, float]
    sampler_version: int

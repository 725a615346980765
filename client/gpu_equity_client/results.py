"""What the engine and the clients return.

In shapes, N is the number of rows passed in, P the number of seats, n the number of hands or cards
returned, and k the number of hole cards. Every ``Result`` has a short repr, a table in a notebook
and ``to_frame()``.

These fields mean the same wherever they appear:

- ``exact``: whether every deal was counted. If not, the figures are estimates from sampling.
- ``stderr``: the standard error of the estimate beside it; 0 when exact.
- ``seed``: the seed that was given or drawn. Pass it back to repeat the result.
- ``backend``: the back end that did the work, such as ``cpu`` or ``cuda``.
- ``warnings``: what the caller should know, such as a range text with two possible meanings.
- ``board_count``, ``board_size``: if the board was given as a range, how many boards it stands for
  after dead cards, and how many cards each has.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.display import Result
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
    """The same in words, which may change between releases."""
    seat: int | None = None
    """The seat that it concerns, counted from 0, if any."""
    row: int | None = field(default=None, compare=False)
    """In a batch, the first row whose text it concerns, if any. Equality ignores it."""

    def __str__(self) -> str:
        return self.message if self.seat is None else f"seat {self.seat}: {self.message}"


@dataclass(slots=True)
class PlayerResult(Result):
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
    """The standard error of ``chips``."""
    boards: list[float] | None = None
    """With ``second_board``: the part of ``equity`` won on each board."""
    shares: dict[str, float] | None = None
    """With ``shares=True``: the chance of taking each fraction of the pot, from ``"1"`` through
    such labels as ``"3/4"`` down to ``"0"``. All seats have the same labels."""
    shares_stderr: dict[str, float] | None = None
    """The standard errors of ``shares``."""

    def _record(self) -> dict[str, Any]:
        spread = {f"board{number}": part for number, part in enumerate(self.boards or (), 1)}
        spread |= {f"share {label}": x for label, x in (self.shares or {}).items()}
        spread |= {f"share {label} stderr": x for label, x in (self.shares_stderr or {}).items()}
        return Result._record(replace(self, boards=None, shares=None, shares_stderr=None)) | spread


@dataclass(slots=True)
class EquityResult(Result):
    """The result of ``equity``."""

    players: list[PlayerResult]
    """One per seat, in the order of the ranges."""
    exact: bool
    trials: int
    """The showdowns sampled or, when exact, the showdowns that the answer covers."""
    seed: int
    backend: str
    warnings: list[EquityWarning]
    game: str
    """The game's name, such as ``holdem``."""
    algorithm: str
    """``sampling``, or the name of the exact algorithm, such as ``sweep``."""
    starts: str
    """How the first deal of each random stream was drawn: ``exact``, or ``smc`` (sequential Monte
    Carlo) when the ranges block each other heavily. Empty when the result is exact."""
    sampler_version: int
    """A seed gives the same bits for as long as this number stays the same."""
    board_count: int | None = None
    board_size: int | None = None

    def _summary(self) -> dict[str, Any]:
        seats = {"equity": [player.equity for player in self.players]}
        if not self.exact:
            seats["stderr"] = [player.stderr for player in self.players]
        names = "exact", "trials", "board_count", "board_size", "warnings"
        return seats | {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True)
class Progress(Result):
    """A running call. ``equity`` and ``stderr`` are empty unless ``equity`` is sampling."""

    fraction: float
    """An estimate of the share of the work that is done, from 0 to 1."""
    trials: int
    """The showdowns played so far."""
    equity: tuple[float, ...]
    """Each seat's estimate so far."""
    stderr: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class ClauseShare:
    """What passes one street clause of a range, among the combos that avoid the whole board."""

    street: str
    """``flop``, ``turn`` or ``river``."""
    filter: str
    """The clause's text, cut to 60 characters."""
    combos: int
    """The combos that pass this clause and the earlier ones."""
    share: float
    """The fraction that passes, by weight, of what the earlier clauses left."""
    remaining: float
    """The fraction of the whole range's weight that is left after this clause."""


@dataclass(eq=False, slots=True)
class Expansion(Result):
    """The result of ``expand``. It can be passed on wherever a range is taken."""

    cards: NDArray[np.uint8]
    """[n, k], the combos that avoid the board and the dead cards."""
    weights: NDArray[np.float64]
    """[n], each combo's relative weight. The largest is 1."""
    syntax: str
    """The dialect that read the range, or ``"arrays"``."""
    warnings: list[EquityWarning]
    reading: str = ""
    """How the text was read, in words, which may change between releases."""
    clauses: list[ClauseShare] = field(default_factory=list)
    """One for each street clause."""


@dataclass(eq=False, slots=True)
class Evaluation(Result):
    """The result of ``evaluate``; every array is [N]."""

    pokerval: NDArray[np.uint32]
    """The best five cards in WinHoldem's 32-bit format, described in docs/symbols.md."""
    strength: NDArray[np.uint32]
    """The rank of the high hand under this game's rules: the larger number wins."""
    low: NDArray[np.uint32]
    """The rank of the low hand: the larger number wins, and 0 means no low."""


@dataclass(eq=False, slots=True)
class ShowdownValues(Result):
    """The result of ``showdown_values``. Both arrays have the shape of ``reach``."""

    values: NDArray[np.floating[Any]]
    """For hand h, the sum of ``reach[v] * (2 * equity(h, v) - 1)`` over the hands v it meets."""
    mass: NDArray[np.floating[Any]]
    """The sum of ``reach[v]`` over those hands, which share no card with h or the board."""


@dataclass(eq=False, slots=True)
class BatchResult(Result):
    """The result of ``equity_batch``. A row with an error holds zeros."""

    equity: NDArray[np.float64]
    """[N, P], each seat's expected share of the pot. ``stderr`` has the same shape."""
    stderr: NDArray[np.float64]
    win: NDArray[np.float64]
    """[N, P], the chance of taking the whole pot."""
    tie: NDArray[np.float64]
    """[N, P], the chance of taking part of it."""
    exact: NDArray[np.bool_]
    """[N], whether each row is exact."""
    errors: dict[int, EquityError]
    """The error of each bad row, by row number."""
    seed: int
    backend: str
    warnings: list[EquityWarning]
    chips: NDArray[np.float64] | None = None
    """With ``stakes``, [N, P]: the chips that each seat expects back from all the pots."""
    chips_stderr: NDArray[np.float64] | None = None
    board_count: NDArray[np.uint32] | None = None
    """If any row has a range of boards, [N], before the row's own cards are removed; 0 in the other
    rows. ``board_size`` has the same shape."""
    board_size: NDArray[np.uint32] | None = None

    def _columns(self, rows: slice) -> dict[str, Any]:
        messages = np.full(len(self.exact[rows]), None)
        for row, error in self.errors.items():
            if row < len(messages):
                messages[row] = str(error)
        return Result._columns(self, rows) | {"error": messages}


@dataclass(eq=False, slots=True)
class HandEquities(Result):
    """The result of ``hand_equities``: the hands of seat 0 that can be dealt.

    The range's equity is the mean of ``equity`` weighted by ``weights * opposing``.
    """

    cards: NDArray[np.uint8]
    """[n, k], the hands."""
    equity: NDArray[np.float64]
    """[n], the hand's expected share of the pot. ``stderr`` has the same shape."""
    stderr: NDArray[np.float64]
    weights: NDArray[np.float64]
    """[n], the hand's weight in its own range."""
    opposing: NDArray[np.float64]
    """[n], the total weight of the other seats' holdings that the hand does not block."""
    exact: bool
    trials: int
    """The number of trials per hand; 0 when exact."""
    seed: int
    backend: str
    warnings: list[EquityWarning]
    board_count: int | None = None
    board_size: int | None = None


@dataclass(eq=False, slots=True)
class NextCardEquities(Result):
    """The result of ``next_card_equities``: one row for each card that can come next."""

    cards: NDArray[np.uint8]
    """[n], the cards."""
    probability: NDArray[np.float64]
    """[n], the chance of the card, given the ranges."""
    equity: NDArray[np.float64]
    """[n, P], each seat's equity once the card has come. ``stderr`` has the same shape."""
    stderr: NDArray[np.float64]
    exact: bool
    seed: int
    backend: str
    warnings: list[EquityWarning]
    board_count: int | None = None
    board_size: int | None = None


@dataclass(eq=False, slots=True)
class FlopEquities(Result):
    """The result of ``flop_equities``: one row for each flop that can come.

    Sampled flops share deals, and flops that the table cannot tell apart by suit share one
    estimate. So their errors are correlated.
    """

    flops: NDArray[np.uint8]
    """[n, 3], the flops."""
    probability: NDArray[np.float64]
    """[n], the chance of the flop, given the ranges. ``probability_stderr`` has the same shape."""
    probability_stderr: NDArray[np.float64]
    equity: NDArray[np.float64]
    """[n, P], each seat's equity on the flop. ``stderr`` has the same shape."""
    stderr: NDArray[np.float64]
    exact: bool
    trials: int
    """The showdowns sampled, over all flops; 0 when exact."""
    seed: int
    backend: str
    warnings: list[EquityWarning]
    board_count: int | None = None
    board_size: int | None = None


@dataclass(eq=False, slots=True)
class Features(Result):
    """The result of ``features``. What was not asked for is ``None``.

    With several ``opponents``, each figure is against that many random hands instead of one.
    """

    strength: NDArray[np.floating[Any]] | None
    """[N], equity against one random hand if no more cards came."""
    ehs: NDArray[np.floating[Any]] | None
    """[N], the mean over boards of river equity against one random hand."""
    ehs2: NDArray[np.floating[Any]] | None
    """[N], the mean of the square of that equity."""
    ppot: NDArray[np.floating[Any]] | None
    """[N], the chance of ending ahead when now behind; ties count half."""
    npot: NDArray[np.floating[Any]] | None
    """[N], the chance of ending behind when now ahead."""
    histogram: NDArray[np.floating[Any]] | None
    """[N, bins], the distribution of river equity; each row sums to 1."""
    ochs: NDArray[np.floating[Any]] | None
    """[N, clusters], equity against each opposing cluster."""
    stderr: dict[str, NDArray[np.floating[Any]]]
    """Standard errors by feature name, in that feature's shape; 0 for an exact figure.

    Empty with two hole cards and one opponent.
    """
    exact: bool
    """Whether no figure was sampled."""
    seed: int
    backend: str
    blocked: NDArray[np.bool_] | None = None
    """[N], with ``blocked="zero"``: whether the hand shares a card with its board."""


@dataclass(frozen=True, slots=True)
class FormulaAverage(Result):
    """The result of ``formula_average``."""

    mean: float
    """The formula's mean value over the situations."""
    stderr: float
    exact: bool
    situations: int
    """The (hand, board) pairs that were evaluated."""
    seed: int
    warnings: list[EquityWarning]


@dataclass(frozen=True, slots=True)
class QueryColumn(Result):
    """One selector's part of a ``QueryResult``."""

    name: str
    """The alias in capitals, or the kind and the position, such as ``COUNT 2``."""
    kind: str
    """``avg``, ``count``, ``histogram``, ``min`` or ``max``."""
    value: Any
    """A mean; a share from 0 to 1; a dict of shares by label, in ascending order of what the labels
    stand for; or an extreme, which is a number or a label such as ``"twopair"``."""
    stderr: Any
    """A number or, for a histogram, a dict with the same labels. It is 0 for an extreme."""
    query: int = 0
    """The query of the script that it belongs to, counted from 0. The rest describe that query."""
    exact: bool = False
    trials: int = 0
    accepted: float = 1.0


@dataclass(slots=True)
class QueryResult(Result):
    """The result of ``query``."""

    columns: list[QueryColumn]
    """One per selector, in the order of the text."""
    exact: bool
    trials: int
    """The deals that passed WHERE. With several queries, the smallest such number."""
    accepted: float
    """The share of all deals that pass WHERE. With several queries, the smallest such share."""
    seed: int
    backend: str
    warnings: list[EquityWarning]

    def _summary(self) -> dict[str, Any]:
        values = {"columns": [column.name for column in self.columns]}
        return values | {"exact": self.exact, "trials": self.trials, "warnings": self.warnings}

    def _columns(self, rows: slice) -> dict[str, Any]:
        """A row for each selector, and for each bin of a histogram."""
        table = []
        for each in self.columns:
            if isinstance(each.value, dict):
                bins = ((label, each.value[label], each.stderr[label]) for label in each.value)
                table += [(each.name, each.kind, *figures) for figures in bins]
            else:
                table.append((each.name, each.kind, None, each.value, each.stderr))
        names = "name", "kind", "label", "value", "stderr"
        return {name: [row[at] for row in table[rows]] for at, name in enumerate(names)}


@dataclass(frozen=True, slots=True)
class Info(Result):
    """The result of ``info``."""

    version: str
    """The release of gpu-equity that the engine runs."""
    backend: str
    devices: list[str]
    """A description of each device in use."""
    limits: dict[str, float]
    """The engine's ``Limits``, by name."""
    sampler_version: int
    """As in ``EquityResult``."""

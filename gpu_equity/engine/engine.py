"""The in-process interface. Each method checks its options and hands over to one module."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends import Backend, open_backend
from gpu_equity.backends.scheduler import Scheduler
from gpu_equity.cards import card_fault, cards_of, read_cards
from gpu_equity.control import Control
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal import seating
from gpu_equity.engine.deal.pots import check_pot, side_pots
from gpu_equity.engine.deal.seating import Reading, read_board, seat
from gpu_equity.engine.methods import evaluate as evaluation
from gpu_equity.engine.methods import hand_equities as per_hand
from gpu_equity.engine.methods import next_card_equities as next_card
from gpu_equity.engine.methods import solver_forms
from gpu_equity.engine.methods.batch_input import read_batch
from gpu_equity.engine.methods.equity import equity_result
from gpu_equity.engine.methods.equity_batch import Batch
from gpu_equity.engine.methods.features import features
from gpu_equity.engine.methods.options import read_stop
from gpu_equity.engine.planner import solve
from gpu_equity.engine.rows.per_hand import filter_equities
from gpu_equity.games import get_game
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.limits import Limits
from gpu_equity.ranges import Expander
from gpu_equity.version import SAMPLER_VERSION, VERSION
from gpu_equity_client import results
from gpu_equity_client.blocks import copied
from gpu_equity_client.errors import DeviceLostError
from gpu_equity_client.inputs import (
    ArrayInput,
    CardsInput,
    OrderingInput,
    RangeInput,
    Strategy,
    as_integer,
)


@dataclass(frozen=True)
class EngineStats:
    """An engine's counters and gauges."""

    queued: int
    """Slices that wait for a device."""
    trials: int
    launches: int
    cache_bytes: int
    cache_hits: int
    cache_misses: int
    device_memory: dict[str, int]
    """Bytes, by device."""


class Engine:
    """Computes equities in this process. Any number of threads may share one engine.

    >>> with Engine() as engine:
    ...     result = engine.equity(["AsKs", "QdQh"])
    >>> result.exact, round(result.players[0].equity, 4)
    (True, 0.4621)

    Args:
        backend: ``cuda``, ``cpu``, ``numpy``, or ``auto`` for the fastest that works.
        threads: For the cpu back end, and for the small launches that the cuda back end leaves
            to the CPU; every core by default.
        limits: What one request may demand.
        devices: For the cuda back end, one GPU's number or several; all visible ones by default.
        max_queue: The most calls that may wait for the devices at once; any number by default.

    Every method takes ``timeout``, in seconds, and raises subclasses of ``EquityError``.
    """

    def __init__(
        self,
        backend: str | Backend = "auto",
        threads: int | None = None,
        *,
        limits: Limits | None = None,
        devices: int | Sequence[int] | None = None,
        max_queue: int | None = None,
    ) -> None:
        self.limits = limits or Limits()
        threads = None if threads is None else as_integer(threads, "threads", 1, 4096)
        if devices is not None:
            listed = devices if isinstance(devices, Iterable) else [devices]
            devices = [as_integer(each, "a device's number", 0) for each in listed]
        max_queue = None if max_queue is None else as_integer(max_queue, "max_queue", 1)
        warnings: list[results.EquityWarning] = []
        if not isinstance(backend, Backend):
            backend, warnings = open_backend(backend, threads, devices, self.limits)
        self.backend = backend.name
        """The name of the back end in use."""
        scheduler = Scheduler(backend, max_queue, self.limits)
        self.expander = Expander(
            self.limits.host_memory // 4, lambda *asked: filter_equities(core, *asked)
        )
        core = self._core = Core(scheduler, self.limits, self.expander, warnings)
        self._close = weakref.finalize(self, scheduler.close)

    def close(self) -> None:
        """End the engine's threads and free its GPU memory. Calls that are still running fail."""
        self._close()

    def warm(self) -> None:
        """Compile every GPU kernel now, in parallel, so that no later call waits for one."""
        self._core.scheduler.backend.warm()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def equity(
        self,
        ranges: Sequence[RangeInput],
        *,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        target_stderr: float | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        stakes: ArrayInput | None = None,
        second_board: CardsInput | None = None,
        progress: Callable[[results.Progress], None] | None = None,
        timeout: float | None = None,
    ) -> results.EquityResult:
        """Each range's expected share of the pot.

        Args:
            ranges: One for each seat: text, or arrays of cards and weights.
            board: 0 to 5 cards, or a range of boards.
            syntax: The ranges' dialect, or one for each seat.
            method: ``exact``, ``sample``, or ``auto`` to be exact when that is about as fast.
            trials: Stop sampling after this many.
            target_stderr: Stop sampling when no seat's standard error is larger.
            ordering: The order of hands behind ``15%``.
            strategy: What value filters read.
            pot: Chips already in the middle, for ``evdiff%`` and for ``stakes``.
            versus: The range that ``eq`` filters measure against.
            stakes: The chips that each seat puts in, for side pots and expected chips.
            second_board: Its known cards, even ``""``, make it a double-board pot.
            progress: Called with the estimate so far, up to ten times a second.
        """
        core, reading = self._core, Reading(syntax, ordering, strategy, pot, versus)
        with Control(timeout):
            stop = read_stop(core, method, trials, target_stderr, seed)
            check_pot(pot)
            seated = seat(core, ranges, get_game(game), board, dead, reading, second_board)
            pots = None if stakes is None else side_pots(stakes, pot, seated.table.seats)
            outcome = solve(core, seated.table, method, stop, pots, progress)
            return equity_result(core, seated, outcome, stop.seed)

    def expand(
        self,
        text: RangeInput,
        *,
        game: str = "holdem",
        syntax: str = "auto",
        board: CardsInput = "",
        dead: CardsInput = "",
        size: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        timeout: float | None = None,
    ) -> results.Expansion:
        """A range's combos and weights. ``size=3`` expands a range of flops.

        >>> Engine().expand("QQ+,AKs:0.5").cards.shape
        (22, 2)
        """
        rules, reading = get_game(game), Reading(syntax, ordering, strategy, pot, versus)
        with Control(timeout):
            check_pot(pot)
            size = None if size is None else as_integer(size, "size", 1, 6)
            common, gone = read_board(board, rules), read_cards(dead, rules, "the dead cards")
            if fault := card_fault(common + gone, rules, "the board and dead cards"):
                raise fault
            found = seating.expand(self._core, text, rules, syntax, common, gone, reading, size)
            self.limits.require("host_memory", found.count * (16 + found.size), "bytes")
            given = np.broadcast_to(1.0, found.count) if found.weights is None else found.weights
            weights = copied(given, np.float64)
            cards = cards_of(found.masks, found.size)
            return results.Expansion(cards, weights, found.syntax, list(found.warnings))

    def evaluate(
        self,
        hole: CardsInput,
        board: CardsInput = "",
        *,
        game: str = "holdem",
        timeout: float | None = None,
    ) -> results.Evaluation:
        """Rate hands [N, k] on boards [N, 0 to 5], or one hand given as text.

        >>> hex(Engine().evaluate("AsKs", "QsJsTs").pokerval[0])
        '0x800edcba'
        """
        with Control(timeout):
            return evaluation.evaluate(self._core, hole, board, get_game(game))

    def equity_batch(
        self,
        hands: ArrayInput,
        boards: CardsInput | None = None,
        *,
        game: str = "holdem",
        dead: CardsInput | None = None,
        syntax: str | Sequence[str] = "auto",
        ordering: OrderingInput = None,
        method: str = "auto",
        trials: int | None = None,
        seed: int | None = None,
        first_row: int | NDArray[np.int64] = 0,
        timeout: float | None = None,
    ) -> results.BatchResult:
        """The equities of many tables. A bad row gets its own error and spoils no other.

        Args:
            hands: Cards [N, seats, k] with 255 for unknown ones, or N rows of range strings.
            boards: Cards [N, 0 to 5] padded with 255, N texts, or one board for all.
            trials: For each row that is not cheap enough to be exact; 10,000 by default.
            first_row: The number of the first row. With a seed, a row's result depends only on
                its content and its number, so a batch can be split anywhere.
        """
        core, rules = self._core, get_game(game)
        with Control(timeout):
            source = read_batch(core, hands, boards, dead, first_row, rules)
            stop = read_stop(core, method, trials, None, seed, len(source.hands))
            return Batch(core, source, rules, method, stop, Reading(syntax, ordering)).run()

    def hand_equities(
        self,
        ranges: Sequence[RangeInput],
        *,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        timeout: float | None = None,
    ) -> results.HandEquities:
        """The equity of every hand of seat 0 against the other ranges. ``trials`` is a hand."""
        core, reading = self._core, Reading(syntax, ordering, strategy, pot, versus)
        with Control(timeout):
            stop = read_stop(core, method, trials, None, seed)
            check_pot(pot)
            seated = seat(core, ranges, get_game(game), board, dead, reading)
            return per_hand.hand_equities(core, seated, method, stop)

    def next_card_equities(
        self,
        ranges: Sequence[RangeInput],
        *,
        game: str = "holdem",
        board: CardsInput = "",
        dead: CardsInput = "",
        syntax: str | Sequence[str] = "auto",
        method: str = "auto",
        trials: int | None = None,
        target_stderr: float | None = None,
        seed: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
        timeout: float | None = None,
    ) -> results.NextCardEquities:
        """Every seat's equity after each card that can come next. ``trials`` is a card."""
        core, reading = self._core, Reading(syntax, ordering, strategy, pot, versus)
        with Control(timeout):
            check_pot(pot)
            seated = seat(core, ranges, get_game(game), board, dead, reading)
            stop = read_stop(core, method, trials, target_stderr, seed, seated.table.free)
            return next_card.next_card_equities(core, seated, method, stop)

    def range_equities(
        self, weights: ArrayInput, boards: CardsInput | None = None, *, timeout: float | None = None
    ) -> NDArray[np.float64]:
        """Hold'em: every hand's exact equity [B, 1326] against ranges given as weights [B, 1326].

        Hands are in PioSolver's order. One that the board blocks, or that meets no weight, gets 0.
        """
        with Control(timeout):
            return solver_forms.range_equities(self._core, weights, boards)

    def equity_matrix(
        self, board: CardsInput = "", *, timeout: float | None = None
    ) -> NDArray[np.float32]:
        """Hold'em: each hand's equity against each, [1326, 1326]; 0 where cards clash."""
        with Control(timeout):
            return solver_forms.equity_matrix(self._core, board)

    def features(
        self,
        hole: CardsInput,
        board: CardsInput = "",
        *,
        game: str = "holdem",
        bins: int = 50,
        names: Sequence[str] | None = None,
        clusters: Sequence[RangeInput] | None = None,
        trials: int | None = None,
        seed: int | None = None,
        first_row: int = 0,
        timeout: float | None = None,
    ) -> results.Features:
        """The features that card abstractions use: exact with two hole cards, sampled in Omaha.

        Args:
            names: Those to compute; all by default.
            clusters: The ranges behind ``ochs``; in Hold'em, the standard eight by default.
            trials: In Omaha, the runouts for each row; 1,024 by default.

        >>> Engine().features("AdQc", "3h4cJh", names=["strength"]).strength.round(6)
        array([0.585106])
        """
        options = bins, names, clusters, trials, seed, first_row
        with Control(timeout):
            return features(self._core, hole, board, get_game(game), *options)

    def symbols(
        self,
        hole: CardsInput,
        board: CardsInput,
        names: Sequence[str],
        *,
        opponents: ArrayInput = 1,
        formulas: str | None = None,
        variables: Mapping[str, ArrayInput] | None = None,
        trials: int | None = None,
        seed: int | None = None,
        first_row: int = 0,
        timeout: float | None = None,
    ) -> dict[str, NDArray[np.float64]]:
        """WinHoldem's symbols, and the formulas of the file ``formulas``, for Hold'em hands."""
        from gpu_equity import symbols

        with Control(timeout):
            return symbols.symbols(
                self,
                hole,
                board,
                names,
                opponents=opponents,
                formulas=formulas,
                variables=variables,
                trials=trials,
                seed=seed,
                first_row=first_row,
            )

    def formula(
        self,
        expression: str,
        hole: CardsInput,
        board: CardsInput = "",
        *,
        opponents: ArrayInput = 1,
        formulas: str | None = None,
        variables: Mapping[str, ArrayInput] | None = None,
        trials: int | None = None,
        seed: int | None = None,
        first_row: int = 0,
        timeout: float | None = None,
    ) -> NDArray[np.float64]:
        """An expression of the formula language, for each hand."""
        from gpu_equity import symbols

        with Control(timeout):
            return symbols.formula(
                self,
                expression,
                hole,
                board,
                opponents=opponents,
                formulas=formulas,
                variables=variables,
                trials=trials,
                seed=seed,
                first_row=first_row,
            )

    def formula_average(
        self,
        expression: str,
        range: RangeInput,
        *,
        board: CardsInput = "",
        dead: CardsInput = "",
        street: str | None = None,
        syntax: str = "auto",
        ordering: OrderingInput = None,
        opponents: int = 1,
        formulas: str | None = None,
        variables: Mapping[str, float] | None = None,
        method: str = "auto",
        trials: int | None = None,
        seed: int | None = None,
        timeout: float | None = None,
    ) -> results.FormulaAverage:
        """An expression's mean over a range, with the board dealt on to ``street``."""
        from gpu_equity import symbols

        with Control(timeout):
            return symbols.formula_average(
                self,
                expression,
                range,
                board=board,
                dead=dead,
                street=street,
                syntax=syntax,
                ordering=ordering,
                opponents=opponents,
                formulas=formulas,
                variables=variables,
                method=method,
                trials=trials,
                seed=seed,
            )

    def info(self, *, timeout: float | None = None) -> results.Info:
        """The version, back end, devices and limits."""
        devices = [device.name for device in self._core.scheduler.backend.devices]
        return results.Info(VERSION, self.backend, devices, asdict(self.limits), SAMPLER_VERSION)

    def stats(self) -> EngineStats:
        """Counters and gauges, for metrics."""
        scheduler, cache = self._core.scheduler, self.expander.stats()
        memory = {device.name: device.memory_used() for device in scheduler.backend.devices}
        work = scheduler.queued, self._core.trials, scheduler.launches
        return EngineStats(*work, cache.bytes, cache.hits, cache.misses, memory)

    @property
    def lost(self) -> DeviceLostError | None:
        """The fault that poisoned a GPU's context, if one has. The process should then exit."""
        return self._core.scheduler.lost

    @property
    def slice_cost(self) -> float:
        """With ``run``, makes the engine a ``Runner`` for kernels that live outside it."""
        return self._core.scheduler.slice_cost

    def run(self, launches: Iterable[Launch]) -> Iterator[Output]:
        """Run launches of the kernels. Not part of the stable interface."""
        return self._core.scheduler.run(launches)

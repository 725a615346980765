"""``equity_batch``: rows of cards are grouped by shape, and each group runs many to a launch."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, card_fault, mask_of
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import RangeOptions, check_seats, seat, seat_syntaxes
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.choice import plan_exact
from gpu_equity.engine.methods.batch_input import BatchInput, read_batch
from gpu_equity.engine.methods.shared import checked_stop
from gpu_equity.engine.planner import Allowance, exact_budget, solve
from gpu_equity.engine.rows import same_shape
from gpu_equity.engine.sampling.chain_plan import fit_chain
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity.games import Game, get_game
from gpu_equity.kernels.layout import out_of_deck, rank_major_masks, suit_major_cards
from gpu_equity.kernels.specs.table import FIELDS
from gpu_equity.ranges.dialects.auto import check_syntax
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.errors import CardError, EquityError, InvalidInputError, LimitError
from gpu_equity_client.requests.rows import EquityBatchRequest
from gpu_equity_client.results import BatchResult, EquityWarning

_BLOCK = 1 << 15  # rows whose working arrays are held at once
_MOST_WARNINGS = 100
_SHARING_CALLS = 32


def equity_batch(core: Core, request: EquityBatchRequest) -> BatchResult:
    """``Engine.equity_batch``."""
    game = get_game(request.game)
    source = read_batch(core, request.hands, request.boards, request.dead, request.first_row, game)
    stop = checked_stop(core, request.trials, None, request.seed, len(source.hands))
    options = RangeOptions(request.syntax, request.ordering)
    return Batch(core, source, game, request.method, stop, options).run()


def holdem_rows(
    core: Core,
    hands: Cards,
    boards: Cards,
    numbers: NDArray[np.uint64],
    trials: int | None,
    seed: int,
) -> BatchResult:
    """A batch of Hold'em cards, for the symbols. It is exact if ``trials`` is ``None``."""
    game, method = get_game("holdem"), "auto" if trials else "exact"
    source = read_batch(core, hands, boards, None, numbers, game)
    stop = checked_stop(core, trials, None, seed, len(hands))
    return Batch(core, source, game, method, stop, RangeOptions()).run()


class Batch:
    """Solves the rows of one call, and collects their results, errors and warnings."""

    def __init__(
        self,
        core: Core,
        source: BatchInput,
        game: Game,
        method: str,
        stop: Stop,
        options: RangeOptions,
    ) -> None:
        self._core, self._source, self._game = core, source, game
        self._method, self._options = method, options
        self._trials = stop.trials or same_shape.DEFAULT_TRIALS
        self._seed = stop.seed
        self._shares = np.zeros((4, len(source.hands), source.hands.shape[1]))
        self._exact = np.zeros(len(source.hands), bool)
        self._errors = dict(source.errors)
        self._warnings: dict[EquityWarning, None] = dict.fromkeys(core.warnings)

    def run(self) -> BatchResult:
        """Solve every row."""
        source = self._source
        for syntax in seat_syntaxes(self._options.syntax, source.hands.shape[1]):
            check_syntax(syntax)  # a bad name fails the whole call
        pending = np.ones(len(source.hands), bool)
        pending[[*source.errors, *source.ranges]] = False
        for at in range(0, len(pending), _BLOCK):
            checkpoint()
            self._run_block(at + np.flatnonzero(pending[at : at + _BLOCK]))
        self._run_singly([row for row in source.ranges if row not in source.errors])
        equity, stderr, win, tie = self._shares
        errors, warnings = _by_row(self._errors), list(self._warnings)
        backend = self._core.backend
        return BatchResult(
            equity, stderr, win, tie, self._exact, errors, self._seed, backend, warnings
        )

    def _run_block(self, numbers: NDArray[np.intp]) -> None:
        source, game = self._source, self._game
        seats = source.hands.shape[1]
        parts = source.hands[numbers], source.boards[numbers, None], source.dead[numbers, None]
        known = np.empty((len(numbers), seats + 3), np.uint64)
        known[:, :-1] = np.hstack([suit_major_cards(cards) for cards in parts])
        known[:, -1] = source.numbers[numbers]

        union, named = np.zeros(len(numbers), np.uint64), np.zeros(len(numbers), np.intp)
        for masks in known[:, :-1].T:
            union |= masks
        for cards in parts:
            for column in cards.reshape(len(numbers), cards.shape[1] * cards.shape[2]).T:
                named += column != UNKNOWN
        bad = np.bitwise_count(union & ~np.uint64(out_of_deck(game))) != named
        for row in numbers[bad].tolist():
            cards = np.concatenate(
                [source.hands[row].ravel(), source.boards[row], source.dead[row]]
            )
            self._errors[row] = card_fault(cards.tolist(), game, "the row") or CardError("bad card")

        numbers, known = numbers[~bad], known[~bad]
        counts = np.bitwise_count(known[:, :-1])
        known[:, -2] |= np.uint64(out_of_deck(game))
        for group in _alike(counts):
            *held, board, dead = counts[group[0]].tolist()
            slots = [Slot(0, None, game.hole - cards) for cards in held]
            shape = Table(game, seats, [*slots, Slot(0, None, 5 - board)], (1 << dead) - 1)
            try:
                check_seats(seats, game, dead)
            except InvalidInputError as error:
                self._errors |= dict.fromkeys(numbers[group].tolist(), error)
            else:
                self._run_shape(shape, numbers[group], known[group])

    def _run_shape(self, shape: Table, numbers: NDArray[np.intp], known: Masks) -> None:
        core, trials, method = self._core, self._trials, self._method
        chain, cost = fit_chain(shape, 1.0), same_shape.plan_rows(core, shape).cost
        exact = cost <= exact_budget(core, method, chain.trial_cost * trials, Allowance.BATCH_ROW)
        if method != "sample" and (looked_up := self._look_up(shape, known)) is not None:
            shares, exact = same_shape.shares_of(looked_up, shape.game), True
        elif cost > same_shape.MOST_COST if exact else trials > same_shape.MOST_TRIALS:
            if exact:
                self._require_exact(numbers)
            self._run_singly(numbers.tolist())
            return
        elif exact:
            core.require_exact(cost * len(numbers), cost * len(numbers) / chain.trial_cost)
            shares = same_shape.shares_of(same_shape.exact_rows(core, shape, known), shape.game)
        else:
            shares, _ = same_shape.sample_rows(core, shape, chain, known, trials, self._seed)
        for into, values in zip(self._shares, shares, strict=True):
            into[numbers] = values
        self._exact[numbers] = exact

    def _require_exact(self, numbers: NDArray[np.intp]) -> None:
        """Fail the call if the rows exceed the limit in total, unless each does so by itself."""
        core, plan = self._core, plan_exact(self._table_of(numbers[0]), self._core.reference)
        if plan.cost <= 1e9 * core.limits.max_exact_work:
            showdowns = float(plan.enumeration.deals) * plan.enumeration.runouts
            core.require_exact(plan.cost * len(numbers), showdowns * len(numbers))

    def _look_up(self, shape: Table, known: Masks) -> NDArray[np.float64] | None:
        """The totals of a known hand against a known or a random one, before the flop."""
        needs = [slot.needs for slot in shape.slots[:2]]
        if self._core.reference or not matchups.covers(shape) or 0 not in needs or 1 in needs:
            return None
        first, second = matchups.hand_numbers(rank_major_masks(known[:, :2].T))
        if needs == [0, 0]:
            return np.asarray(matchups.rows()[matchups.index()[0][first, second]])
        if needs == [0, 2]:
            return np.asarray(matchups.against_random()[first])
        swapped = [0, *range(1 + FIELDS, 1 + 2 * FIELDS), *range(1, 1 + FIELDS)]
        return np.asarray(matchups.against_random()[second][:, swapped])

    def _run_singly(self, numbers: list[int]) -> None:
        """Rows that need a plan of their own. On a GPU, concurrent calls share launches."""
        found: Iterator[list[EquityWarning]]
        if not self._core.scheduler.backend.shares_launches or len(numbers) < 2:
            found = map(self._run_row, numbers)
        else:
            found = self._run_together(numbers)
        for warnings in found:
            if len(self._warnings) < _MOST_WARNINGS:
                self._warnings |= dict.fromkeys(warnings)

    def _run_together(self, numbers: list[int]) -> Iterator[list[EquityWarning]]:
        with ThreadPoolExecutor(_SHARING_CALLS) as pool:
            for at in range(0, len(numbers), 8 * _SHARING_CALLS):
                some = numbers[at : at + 8 * _SHARING_CALLS]
                futures = [pool.submit(copy_context().run, self._run_row, row) for row in some]
                yield from (future.result() for future in futures)

    def _run_row(self, row: int) -> list[EquityWarning]:
        source, warnings = self._source, []
        stop = Stop(self._trials, None, self._seed, int(source.numbers[row]))
        try:
            if row in source.ranges:
                board = source.board_texts.get(row, source.boards[row])
                texts, dead = source.ranges[row], source.dead[row]
                seating = seat(self._core, texts, self._game, board, dead, self._options)
                table, warnings = seating.table, seating.warnings
            else:
                table = self._table_of(row)
            outcome = solve(self._core, table, self._method, stop, allowance=Allowance.BATCH_ROW)
        except (InvalidInputError, LimitError) as error:
            if error.limit == "max_queue":
                raise
            self._errors[row] = error.with_traceback(None)
            return []
        stderr = None if outcome.stderr is None else outcome.stderr[None]
        self._shares[:, row] = np.vstack(
            same_shape.shares_of(outcome.totals[None], self._game, stderr)
        )
        self._exact[row] = stderr is None
        return [*warnings, *outcome.warnings]

    def _table_of(self, row: int) -> Table:
        source = self._source
        slots = [_slot(cards, self._game.hole) for cards in source.hands[row]]
        dead = _slot(source.dead[row], 52).known
        return Table(self._game, len(slots), [*slots, _slot(source.boards[row], 5)], dead)


def _by_row(errors: dict[int, EquityError]) -> dict[int, EquityError]:
    """Sort in blocks: a batch may have millions of bad rows."""
    numbers = np.sort(np.fromiter(errors, np.intp, len(errors)))
    return {row: errors[row] for some in chunks(len(numbers)) for row in numbers[some].tolist()}


def _slot(cards: Cards, size: int) -> Slot:
    known = mask_of(cards[cards != UNKNOWN].tolist())
    return Slot(known, None, size - known.bit_count())


def _alike(counts: NDArray[np.uint8]) -> list[NDArray[np.intp]]:
    """Group the indices of rows that have the same counts."""
    if not len(counts):
        return []
    if (counts == counts[0]).all():
        return [np.arange(len(counts))]
    order = np.lexsort(counts.T)
    return np.split(order, 1 + np.flatnonzero(np.diff(counts[order], axis=0).any(axis=1)))

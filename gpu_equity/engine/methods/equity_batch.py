"""``equity_batch``. Rows are grouped by their ranges, and each group is planned once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, card_fault
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import RangeOptions, board_range, fixed_board
from gpu_equity.engine.deal.table import Slot, slot_of
from gpu_equity.engine.methods.batch_input import BatchInput, read_batch
from gpu_equity.engine.methods.batch_ranges import BatchRanges
from gpu_equity.engine.methods.shared import checked_stop
from gpu_equity.engine.rows.batch_rows import BatchFigures, BatchRows, Indices, Opponent, alike_rows
from gpu_equity.engine.rows.batch_solver import BatchSolver, Errors
from gpu_equity.games import Game, get_game
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.device import result_zeros
from gpu_equity_client.errors import (
    EquityError,
    InvalidInputError,
    LimitError,
)
from gpu_equity_client.requests.rows import EquityBatchRequest
from gpu_equity_client.results import BatchResult

_BLOCK = 1 << 16  # rows that are grouped at once
_BLOCK_BYTES = 64 << 20  # and the most of their own weights that is copied at once
_MOST_WARNINGS = 100


def equity_batch(core: Core, request: EquityBatchRequest) -> BatchResult:
    """``Engine.equity_batch``."""
    game = get_game(request.game)
    source = read_batch(core, request, game)
    checked_stop(core, request.trials, None, request.seed, len(source.rows))
    options = RangeOptions(request.syntax, request.ordering)
    ranges = BatchRanges(core, game, options, source, request.against or [])
    return _Batch(core, game, request.method, request.trials, request.seed).run(source, ranges)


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
    checked_stop(core, trials, None, seed, len(hands))
    source = BatchInput(BatchRows(hands, boards, np.empty(0, np.uint8), None, None, numbers))
    ranges = BatchRanges(core, game, RangeOptions(), source, [])
    return _Batch(core, game, method, trials, seed).run(source, ranges)


class _Batch:
    """Solves the rows of one call, and collects their errors and warnings."""

    def __init__(self, core: Core, game: Game, method: str, trials: int | None, seed: int) -> None:
        self._core, self._game, self._seed = core, game, seed
        self._solver = BatchSolver(core, game, method, trials, seed)
        self._errors: Errors = {}
        self._boards: NDArray[np.uint32] | None = None
        """[2, N]: the count and the size of each row's range of boards, once one has any."""

    def run(self, source: BatchInput, ranges: BatchRanges) -> BatchResult:
        rows = replace(source.rows, opponents=ranges.against)
        figures = BatchFigures.of(rows, result_zeros)
        self._errors = source.errors
        grouped = source.errors or source.texts or source.board_texts or ranges.against_reads_board
        rows = rows.on_host(weights=False) if grouped else rows  # weights come a group at a time
        counted = self._solver.could_exceed_limits(len(rows), bool(grouped))
        for step in [self._solver.count] * counted + [self._solver.solve]:
            if not grouped:
                self._errors = step(rows, figures, list(range(rows.seats)), None)
            for group in self._groups(source, ranges, rows) if grouped else ():
                self._solve_group(source, ranges, rows, group, figures, step)
        by_row = sorted(ranges.warnings.items(), key=lambda item: item[1] or 0)[:_MOST_WARNINGS]
        noted = [replace(warning, row=row) for warning, row in by_row]
        warnings = [*self._core.warnings, *noted, *self._solver.warnings][:_MOST_WARNINGS]
        boards = () if self._boards is None else self._boards
        *shares, chips, chips_stderr = figures
        facts = _by_row(self._errors), self._seed, self._core.backend, warnings
        return BatchResult(*shares, *facts, chips, chips_stderr, *boards)  # type: ignore[call-arg,arg-type]

    def _groups(
        self, source: BatchInput, ranges: BatchRanges, rows: BatchRows
    ) -> Iterator[Indices]:
        """Rows with the same range in each seat and, if a range depends on it, the same board."""
        good = np.ones(len(rows), bool)
        good[np.fromiter(source.errors, np.intp, len(source.errors))] = False
        own = sum(each.weights[:1].nbytes for each in rows.opponents if each.weights is not None)
        for block in chunks(len(rows), max(1, min(_BLOCK, _BLOCK_BYTES // max(own, 1)))):
            which = block.start + np.flatnonzero(good[block])
            for group in alike_rows(which, source.keys(which)):
                if ranges.reads_board(source.cells(group[0])):
                    cards = (x[group] for x in (rows.boards, rows.dead) if x.ndim == 2)
                    yield from alike_rows(group, [column for each in cards for column in each.T])
                else:
                    yield group

    def _solve_group(
        self,
        source: BatchInput,
        ranges: BatchRanges,
        rows: BatchRows,
        group: Indices,
        figures: BatchFigures,
        step: Callable[[BatchRows, BatchFigures, list[int], Slot | None], Errors],
    ) -> None:
        first, cells = rows[int(group[0]) : int(group[0]) + 1], source.cells(group[0])
        board, dead = (tuple(x[x != UNKNOWN].tolist()) for x in (first.boards, first.dead))
        if not ranges.reads_board(cells):
            board = dead = ()
        try:
            if fault := card_fault(board + dead, self._game, "the row"):
                raise fault
            boards = self._board_range(source, ranges, group)
        except (InvalidInputError, LimitError) as error:
            self._errors |= dict.fromkeys(group.tolist(), error.with_traceback(None))
            return

        seats: dict[int, Opponent] = {}
        for seat, found in ranges.expanded(cells, board, dead, int(group.min())):
            if isinstance(found, EquityError):
                spoilt = np.broadcast_to(_present(rows, group, seat), group.shape)
                self._errors |= dict.fromkeys(group[spoilt].tolist(), found)
                group, found = group[~spoilt], Opponent(None)
            seats[seat] = found
        if not len(group):
            return
        some, card_seats = rows[group], rows.hands.shape[1]
        for seat, given in enumerate(some.opponents, card_seats):
            seats.setdefault(seat, given)
        order = [seat for seat in range(card_seats) if seat not in seats] + sorted(seats)
        some = some.rearranged(order, [seats[seat] for seat in sorted(seats)])
        solved = BatchFigures.of(some)
        errors = step(some, solved, order, boards)
        self._errors.update((int(group[row]), error) for row, error in errors.items())
        figures.put(group, solved, np.argsort(order))

    def _board_range(self, source: BatchInput, ranges: BatchRanges, group: Indices) -> Slot | None:
        if (text := source.board_text(group[0])) is None:
            return None
        fixed_board(text, self._game)  # which raises if it is cards, and they are wrong
        boards = board_range(self._core, text, self._game)
        ranges.note(boards.warnings, int(group.min()))
        if self._boards is None:
            self._boards = np.zeros((2, len(source.rows)), np.uint32)
        self._boards[:, group] = [[boards.count], [boards.size]]
        return slot_of(boards, 5)


def _present(rows: BatchRows, group: Indices, seat: int) -> NDArray[np.bool_]:
    if rows.present is None:
        return np.array(True)
    return np.asarray(rows.present[group, seat] if rows.present.ndim == 2 else rows.present[seat])


def _by_row(errors: Errors) -> Errors:
    """Sort in blocks: a batch may have millions of bad rows."""
    numbers = np.sort(np.fromiter(errors, np.intp, len(errors)))
    return {row: errors[row] for some in chunks(len(numbers)) for row in numbers[some].tolist()}

"""The ranges of a batch: those of ``against``, and the range strings in its rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from gpu_equity.cards import masks_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import RangeOptions, expand_range, seat_syntaxes
from gpu_equity.engine.deal.table import Combos, slot_of
from gpu_equity.engine.methods.batch_input import BatchInput, RangeCell
from gpu_equity.engine.rows.batch_rows import Opponent
from gpu_equity.games import Game, get_game
from gpu_equity.ranges import check_syntax
from gpu_equity.ranges.expansion.arrays import hand_masks, split_arrays
from gpu_equity_client.cards import combos
from gpu_equity_client.errors import EquityError, InvalidInputError, LimitError
from gpu_equity_client.inputs import RangeInput
from gpu_equity_client.results import EquityWarning

Known = tuple[int, ...]


class BatchRanges:
    """Expands a range once for all boards, unless it has a filter that depends on the board.

    Attributes:
        against: The opponents that all rows have. One that depends on the board is a placeholder.
        against_reads_board: Whether there is such a one.
        warnings: Those of the ranges expanded so far, each with the first row that it concerns.
    """

    def __init__(
        self, core: Core, game: Game, options: RangeOptions, source: BatchInput, against: list[Any]
    ) -> None:
        self._core, self._game, self._options = core, game, options
        first = source.rows.hands.shape[1]
        self._syntaxes = seat_syntaxes(options.syntax, first + len(against))
        for syntax in self._syntaxes:
            check_syntax(syntax)
        self.warnings: dict[EquityWarning, int | None] = {}
        self._by_board: list[RangeCell] = []
        self.against = tuple(self._against(seat, x) for seat, x in enumerate(against, first))
        self.against_reads_board = bool(self._by_board)

    def reads_board(self, cells: Sequence[RangeCell]) -> bool:
        """Whether a row with these range strings needs its board to expand its ranges."""
        return self.against_reads_board or any(self._reads_board(*cell) for cell in cells)

    def expanded(
        self, cells: Sequence[RangeCell], board: Known, dead: Known, row: int
    ) -> Iterator[tuple[int, Opponent | EquityError]]:
        """Each seat of a row that ``against`` does not cover, and its range or its error."""
        for seat, text in (*cells, *self._by_board):
            known = (board, dead) if self._reads_board(seat, text) else ((), ())
            try:
                yield seat, self._expand(seat, text, *known, row)
            except (InvalidInputError, LimitError) as error:
                if error.limit == "max_queue":
                    raise
                error.seat = seat
                yield seat, error.with_traceback(None)

    def note(self, warnings: Iterable[EquityWarning], row: int | None) -> None:
        """Keep warnings about a row, or about all rows."""
        for warning in warnings:
            first = self.warnings.setdefault(warning, row)
            if first is not None and row is not None:
                self.warnings[warning] = min(first, row)

    def _against(self, seat: int, given: Any) -> Opponent:
        try:
            if isinstance(given, str):
                if self._reads_board(seat, given):
                    self._by_board.append((seat, given))
                    return Opponent(None)
            elif given[1] is not None and given[1].ndim == 2:
                return self._per_row(*given)
            return self._expand(seat, given, (), ())
        except EquityError as error:
            error.seat = seat
            raise

    def _per_row(self, cards: Any, weights: Any) -> Opponent:
        """Combos with cards that a short deck lacks are allowed, and count as blocked."""
        game = self._game if self._game.omaha else get_game("holdem")
        if cards is combos() and not game.omaha:
            return Opponent(_every_combo(), weights)
        masks = hand_masks(split_arrays(cards, game.hole)[0], game, "the range")
        return Opponent(Combos(masks), weights)

    def _reads_board(self, seat: int, text: str) -> bool:
        return self._core.expander.reads_board(text, self._game, self._syntaxes[seat])

    def _expand(
        self, seat: int, given: RangeInput, board: Known, dead: Known, row: int | None = None
    ) -> Opponent:
        game, syntax = self._game, self._syntaxes[seat]
        found = expand_range(self._core, given, game, syntax, board, dead, self._options)
        self.note((replace(warning, seat=seat) for warning in found.warnings), row)
        return Opponent.holding(slot_of(found, game.hole))


@cache
def _every_combo() -> Combos:
    """One object for all calls, so that a GPU keeps its copy."""
    return Combos(masks_of(combos()))

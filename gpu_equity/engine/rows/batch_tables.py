"""The rows of a batch that the kernel finds too hard. They are solved as tables."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, mask_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.pots import side_pots
from gpu_equity.engine.deal.table import Combos, Slot, Table
from gpu_equity.engine.exact.choice import plan_exact
from gpu_equity.engine.planner import Allowance, solve
from gpu_equity.engine.rows.batch_rows import BatchFigures, BatchRows, Indices, Opponent, alike_rows
from gpu_equity.engine.rows.same_shape import MOST_TRIALS, sample_rows, shares_of
from gpu_equity.engine.sampling.chain import Chain
from gpu_equity.engine.sampling.chain_plan import plan_chain
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity.games import Game
from gpu_equity.kernels.layout import out_of_deck, suit_major_cards
from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.errors import EquityError, ImpossibleDealError, InvalidInputError, LimitError
from gpu_equity_client.results import EquityWarning

_SHARING_CALLS = 32

Answer = EquityError | tuple[EquityWarning, ...]
"""A row's error, or else its warnings."""


@dataclass
class BatchTables:
    """Solves rows whose cards, stakes and weights the kernel has checked."""

    core: Core
    game: Game
    method: str
    trials: int
    seed: int
    rows: BatchRows
    figures: BatchFigures
    board: Slot | None
    """A range of boards, in place of the rows' own."""

    def solve(self, which: Indices) -> Iterator[tuple[int, Answer]]:
        """Fill in the figures of these rows. On a GPU, concurrent calls share launches."""
        if self.method == "exact" and len(which) > 1:
            self.core.require_exact(*self.exact_work(which))
        if not self.core.scheduler.backend.shares_launches or len(which) < 2:
            yield from ((row, self._answer(row)) for row in map(int, which))
            return
        with ThreadPoolExecutor(_SHARING_CALLS) as pool:
            for block in chunks(len(which), 8 * _SHARING_CALLS):
                some = which[block].tolist()
                futures = [pool.submit(copy_context().run, self._answer, row) for row in some]
                yield from zip(some, (future.result() for future in futures), strict=True)

    def sample_together(self, which: Indices, warnings: dict[EquityWarning, None]) -> Indices:
        """Sample rows of tight ranges, with one plan per shape of row. Returns those left over.

        The plan ignores the rows' own cards, so that a row's result depends on no other row.
        """
        rows = self.rows
        own = any(each.weights is not None for each in rows.opponents)
        if own or rows.stakes is not None or self.trials > MOST_TRIALS or not len(which):
            return which
        left, plans = [], dict[bytes, Chain | None]()
        for block in chunks(len(which)):
            some = rows[which[block]].on_host()
            seats = np.broadcast_to(
                True if some.present is None else some.present, (len(some), some.seats)
            )
            known = _known_cards(some) * np.pad(seats, ((0, 0), (0, 2)), constant_values=True)
            keys = np.hstack([np.bitwise_count(known), seats])
            for group in alike_rows(np.arange(len(some)), list(keys.T)):
                present, key = np.flatnonzero(seats[group[0]]), keys[group[0]].tobytes()
                shape = self._shape(known[group[0]], present)
                if key not in plans:
                    plans[key] = self._particle_plan(shape)
                found = np.zeros(len(group), bool)
                if chain := plans[key]:
                    warnings |= dict.fromkeys(chain.warnings)
                    cards = np.column_stack([known[:, [*present, -2, -1]], some.numbers])[group]
                    found = self._sample(shape, chain, cards, which[block][group], present)
                left.append(which[block][group][~found])
        return np.concatenate(left)

    def _shape(self, known: Masks, seats: Indices) -> Table:
        """A table with as many cards left to deal as a row has, and no known ones."""
        *held, board, _ = np.bitwise_count(known).tolist()
        ranges = [None] * self.rows.hands.shape[1] + [x.combos for x in self.rows.opponents]
        slots = [Slot(0, ranges[x], 0 if ranges[x] else self.game.hole - held[x]) for x in seats]
        return Table(self.game, len(seats), [*slots, Slot(0, None, 5 - board)], 0)

    def _particle_plan(self, shape: Table) -> Chain | None:
        with suppress(ImpossibleDealError, LimitError):  # each row then gets its own error
            if (chain := plan_chain(self.core, shape, exact_starts=False)).smc:
                return chain
        return None

    def _sample(
        self, shape: Table, chain: Chain, known: Masks, rows: Indices, seats: Indices
    ) -> NDArray[np.bool_]:
        """Returns which rows found a deal."""
        known[:, -2] |= np.uint64(out_of_deck(self.game))
        shares, fits = sample_rows(self.core, shape, chain, known, self.trials, self.seed)
        found: NDArray[np.bool_] = fits > 0
        for into, values in zip(self.figures[:4], shares, strict=True):
            into[np.ix_(rows[found], seats)] = values[found]
        return found

    def exact_work(self, which: Indices) -> tuple[float, float]:
        """The cost and the showdowns of these rows, judged by one row of each shape.

        A row that cannot be dealt, or that alone exceeds the limit, will get its own error.
        """
        cost = showdowns = 0.0
        for block in chunks(len(which)):
            some = self.rows[which[block]].on_host()
            present = True if some.present is None else some.present
            seats = np.broadcast_to(present, (len(some), some.seats))
            keys = np.hstack([np.bitwise_count(_known_cards(some)), seats])
            for group in alike_rows(np.arange(len(some)), list(keys.T)):
                with suppress(InvalidInputError):
                    table = self._table(some[int(group[0]) : int(group[0]) + 1])[0]
                    plan = plan_exact(table, self.core.reference)
                    if plan.cost <= 1e9 * self.core.limits.max_exact_work:
                        each = float(plan.enumeration.deals) * plan.enumeration.runouts
                        cost += plan.cost * len(group)
                        showdowns += each * len(group)
        return cost, showdowns

    def _answer(self, row: int) -> Answer:
        one = self.rows[row : row + 1].on_host()
        table, seats = self._table(one)
        pots = None
        if one.stakes is not None:
            stakes = one.stakes.ravel()
            pots = side_pots(stakes[seats].tolist(), None, np.delete(stakes, seats).tolist())
        stop = Stop(self.trials, None, self.seed, int(np.ravel(np.uint64(one.numbers))[0]))
        try:
            outcome = solve(self.core, table, self.method, stop, pots, None, Allowance.BATCH_ROW)
        except (InvalidInputError, LimitError) as error:
            if error.limit == "max_queue":
                raise
            error.seat = None if error.seat is None else int(seats[error.seat])
            return error.with_traceback(None)
        stderr = None if outcome.stderr is None else outcome.stderr[None]
        shares = shares_of(outcome.totals[None], self.game, stderr)
        found: Any = (*shares, None, outcome.chips, outcome.chips_stderr)
        for into, values in zip(self.figures, found, strict=True):
            if into is not None and values is not None:
                into[row, seats] = values
        self.figures.exact[row] = stderr is None
        return outcome.warnings

    def _table(self, one: BatchRows) -> tuple[Table, Indices]:
        """The table of a single row, and the seats that are present."""
        hole = self.game.hole
        slots = [_card_slot(cards, hole) for cards in one.hands[0]]
        seats = np.arange(one.seats) if one.present is None else np.flatnonzero(one.present)
        board, dead = self.board or _card_slot(one.boards, 5), _card_slot(one.dead, 52).known
        taken = board.known | dead
        for seat in seats[seats < len(slots)]:
            taken |= slots[seat].known
        held = [
            slots[seat]
            if seat < len(slots)
            else _slot(one.opponents[seat - len(slots)], taken, hole)
            for seat in seats
        ]
        return Table(self.game, len(held), [*held, board], dead), seats


def _known_cards(rows: BatchRows) -> Masks:
    """[N, seats + 2]: the kernels' masks of the seats, the board and the dead cards."""
    known = np.zeros((len(rows), rows.seats + 2), np.uint64)
    known[:, : rows.hands.shape[1]] = suit_major_cards(rows.hands)
    known[:, -2], known[:, -1] = suit_major_cards(rows.boards), suit_major_cards(rows.dead)
    return known


def _card_slot(cards: Cards, size: int) -> Slot:
    known = mask_of(cards[cards != UNKNOWN].tolist())
    return Slot(known, None, size - known.bit_count())


def _slot(opponent: Opponent, taken: int, hole: int) -> Slot:
    combos, weights = opponent
    if combos is None or weights is None:
        return Slot(0, combos, 0 if combos else hole)
    held = np.flatnonzero((weights[0] > 0) & (combos.masks & np.uint64(taken) == 0))
    masks, places = np.unique(combos.masks[held], return_inverse=True)
    relative = weights[0][held].astype(np.float64) / weights[0][held].max()
    return Slot(0, Combos(masks, np.bincount(places, relative).astype(np.float64)), 0)

"""Terms to the kernel's program, with a note of what the program reads and what it costs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.control import checkpoint
from gpu_equity.games import Game
from gpu_equity.kernels.hand_numbers import hand_places
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs.query import NOBODY, STREETS, Filter, Lanes, Op, Program, Test
from gpu_equity.query.checker import MAX_TERMS, too_large
from gpu_equity.query.functions import Nested
from gpu_equity.query.terms import TRUE, Fault, Term, compared, constant
from gpu_equity.ranges.board.made import MADE_HANDS, made_hands_in
from gpu_equity_client.errors import LimitError

MAX_BINS = 30_000
"""In all the histograms of a query."""
MAX_TABLE_BYTES = 256 << 20
"""Of the ranges and orders that a query's functions look hands up in."""

_OWN_RATING = {Op.HIGH, Op.LOW, Op.CATEGORY, Op.CARDS_PLAYING, Op.OUTS}
_ALL_RATINGS = {Op.SHARE_OF_POT, Op.RIVAL_HIGH, Op.RIVAL_LOW}
_WEIGHTS, _FIRST_FREE = 0, 1  # registers


def require_room(nbytes: int) -> None:
    """Refuse tables past ``MAX_TABLE_BYTES``."""
    if nbytes > MAX_TABLE_BYTES:
        cause = f"the query's ranges and tables take over {MAX_TABLE_BYTES >> 20} MiB"
        raise LimitError(cause, limit="query_size")


@dataclass
class Reads:
    """What a program looks at. The rest of a deal need not be dealt."""

    seats: set[int] = field(default_factory=set)
    streets: set[int] = field(default_factory=set)
    nested: dict[Nested, int] = field(default_factory=dict)
    """Each nested equity's column among the answers."""


class Compiler:
    """Builds one program. Costs are nanoseconds of one core, per deal."""

    def __init__(self, game: Game, seats: int) -> None:
        self._game, self._seats = game, seats
        self._code: list[list[int]] = []
        self._constants: list[float] = []
        self._tables: dict[int, tuple[int, NDArray[Any]]] = {}
        self._words = 0
        self._rated = [0] * STREETS
        self._registers = _FIRST_FREE + 1
        self._exits: list[list[int]] = []
        self.sums = self.maxima = self.bins = 0
        self.reads, self.faults = Reads(), list[Fault]()
        self.cost = 0.0

    def weigh(self, weight: Term) -> None:
        """Multiply each deal's weight, and drop those that get 0."""
        self._term(weight, _FIRST_FREE)
        self._emit(Op.WEIGH, a=_FIRST_FREE)
        self.keep(compared(">", weight, constant(0)))

    def keep(self, condition: Term) -> None:
        """Go on only with the deals for which a condition holds."""
        self._term(condition, _FIRST_FREE)
        self._emit(Op.SAVE, _FIRST_FREE + 1)
        self._exits.append(self._activate(_FIRST_FREE + 1, _FIRST_FREE, Lanes.WHERE_TRUE))

    def take(self, counted: bool) -> int:
        """Let the selectors that follow see the deals kept so far. Returns their weight's sum."""
        self._emit(Op.TAKE, _WEIGHTS, x=counted)
        return self.sum(TRUE)

    def sum(self, term: Term) -> int:
        """Add up a term, by weight. Returns the number of the sum."""
        self._term(term, _FIRST_FREE)
        self._emit(Op.SUM, a=_FIRST_FREE, b=_WEIGHTS, x=self.sums)
        self.sums += 1
        return self.sums - 1

    def maximum(self, term: Term) -> int:
        """Keep a term's largest value. Returns the number of the maximum."""
        self._term(term, _FIRST_FREE)
        self._emit(Op.MAXIMUM, a=_FIRST_FREE, x=self.maxima)
        self.maxima += 1
        return self.maxima - 1

    def histogram(self, index: Term, count: int) -> int:
        """Add up the weight of each value from 0 to ``count``. Returns the first bin's number."""
        self._term(index, _FIRST_FREE)
        self._emit(Op.BIN, a=_FIRST_FREE, b=_WEIGHTS, x=self.bins, y=count)
        self.bins, self.cost = self.bins + count, self.cost + 2
        if self.bins > MAX_BINS:
            raise LimitError(f"the histograms have over {MAX_BINS:,} bins", limit="query_size")
        return self.bins - count

    def program(self) -> Program:
        """The finished program."""
        for instruction in self._exits:
            instruction[6] = len(self._code)
        order = made_hands_in(self._game)
        tables = [np.zeros(1, np.uint32)] if not self._words else []
        return Program(
            len(self._code),
            resident(np.array(self._code, np.uint32)),
            resident(np.array(self._constants, np.float64)),
            resident(np.concatenate(tables + [words for _, words in self._tables.values()])),
            hand_places(),
            np.array(self._rated, np.uint32),
            sum(order.index(name) << 4 * Filter[f"IS_{name}"] for name in MADE_HANDS),
            self._registers,
            self.sums,
            self.maxima,
            self.bins,
        )

    def _emit(
        self,
        op: Op,
        to: int = 0,
        a: int = 0,
        b: int = 0,
        seat: int = NOBODY,
        street: int = 0,
        x: int = 0,
        y: int = 0,
    ) -> list[int]:
        if len(self._code) >= MAX_TERMS:
            raise too_large()
        self._registers = max(self._registers, to + 1, a + 1, b + 1)
        self._code.append([op, to, a, b, seat, street, x, y])
        self.cost += 0.5
        return self._code[-1]

    def _activate(self, saved: int, tested: int, lanes: Lanes) -> list[int]:
        return self._emit(Op.ACTIVATE, a=saved, b=tested, x=len(self._code) + 1, y=lanes)

    def _term(self, term: Term, to: int) -> None:
        """Compute a term in a register, using only the registers above it."""
        checkpoint()
        if term.op is None:
            self._case(term, to)
            return
        for place, operand in enumerate(term.operands, 1):
            self._term(operand, to + place)
        self._note(term)
        self._emit(term.op, to, to + 1, to + 2, term.seat, term.street, *self._numbers(term))

    def _case(self, term: Term, to: int) -> None:
        """Each branch runs in its own lanes, and is skipped if it has none."""
        outer, left, tested, value = range(to + 1, to + 5)
        *branches, otherwise = term.operands
        self._emit(Op.SAVE, outer)
        ends = []
        for condition, result in zip(branches[::2], branches[1::2], strict=True):
            self._term(condition, tested)
            self._emit(Op.SAVE, left)
            skip = self._activate(left, tested, Lanes.WHERE_TRUE)
            self._term(result, value)
            self._emit(Op.MOVE, to, value)
            skip[6] = len(self._code)
            ends.append(self._activate(left, tested, Lanes.WHERE_FALSE))
        self._term(otherwise, value)
        self._emit(Op.MOVE, to, value)
        for instruction in ends:
            instruction[6] = len(self._code)
        self._activate(outer, tested, Lanes.EVERYWHERE)

    def _numbers(self, term: Term) -> tuple[int, int]:
        """An instruction's ``x`` and ``y``."""
        op, data = term.op, term.data
        if op in (Op.CONSTANT, Op.INDEX_OF):
            values = [data] if op is Op.CONSTANT else data.tolist()
            self._constants += values
            self._require_room()
            return len(self._constants) - len(values), len(values)
        if op in (Op.LOOK_UP, Op.BYTE, Op.BIT):
            return self._table(data), len(data) * (8 if op is Op.BIT else 1)
        if op is Op.NESTED:
            asked = data if data.tested else data._replace(at=0)
            column = self.reads.nested.setdefault(asked, len(self.reads.nested))
            return column, column
        if op is Op.FAIL:
            return self._fault(data), 0
        if op in (Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE):
            return self._fault(data[0]), self._fault(data[1])
        return data or (0, 0)

    def _fault(self, fault: Fault) -> int:
        self.faults.append(fault)
        return len(self.faults)

    def _table(self, table: NDArray[Any]) -> int:
        if id(table) not in self._tables:
            padded = np.append(table.view(np.uint8), np.zeros(-table.nbytes % 4, np.uint8))
            self._tables[id(table)] = self._words, padded.view(np.uint32)
            self._words += len(padded) // 4
            self._require_room()
        return self._tables[id(table)][0]

    def _require_room(self) -> None:
        require_room(4 * self._words + 32 * len(self._constants))

    def _note(self, term: Term) -> None:
        op, seat, street, hole = term.op, term.seat, term.street, self._game.hole
        everyone = op in _ALL_RATINGS or (op is Op.NESTED and term.data.against is None)
        seats = range(self._seats) if everyone else [] if seat == NOBODY else [seat]
        self.reads.seats.update(seats)
        self.reads.streets.update([street, street - 1] if op is Op.CARD else [street])
        if op in _OWN_RATING or op in _ALL_RATINGS:
            rated = self._rated[street] | sum(1 << each for each in seats)
            self.cost += (rated ^ self._rated[street]).bit_count() * (2 + hole * hole / 3) + 1
            self._rated[street] = rated
        if op in (Op.IS, Op.OUTS):
            searches = term.data[0] in (Test.NUT_HIGH, Test.NUT_OF_CATEGORY)
            self.cost += (50 if op is Op.OUTS else 1) * (100 + 20 * hole if searches else 3 * hole)
        elif op is Op.HOLDING:
            self.cost += 500 if term.data[0] <= Filter.IS_ONEPAIR else 60
        elif op is Op.INDEX_OF:
            self.cost += min(len(term.data) / 4, 40)
        elif op is not None and op >= Op.SHARE_OF_POT:
            self.cost += 2

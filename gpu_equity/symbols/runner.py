"""Running a program over a block of rows, with short-circuit evaluation per row.

Every instruction runs on whole columns. A row in which it fails is marked with a fault, which
travels with the value, and a short circuit passes on only the faults of the operands that a row
needs. So a fault reaches an output exactly where a row-by-row interpreter would have stopped.

A tally is a count that is expensive to compute, so a missing one is a fault too. It is computed for
the rows in which that fault reaches an output, and the program runs again, at most once per kind.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpu_equity.control import checkpoint
from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols.operators import Column, Operator
from gpu_equity.symbols.program import Place, Program, error_at
from gpu_equity.symbols.situations import Situations
from gpu_equity.symbols.tallies import Tallies
from gpu_equity.symbols.vocabulary import DirectSymbol, Lookup

_BLOCK_ROWS = 1 << 15
_BLOCK_VALUES = 1 << 23


class _Value(NamedTuple):
    data: Column
    fault: Column | None = None
    """For each row 0, or one more than the index of its first fault."""


class _Failure(NamedTuple):
    cause: str
    place: Place


class _Missing(NamedTuple):
    task: Task | None
    operands: Sequence[Column]


def block_rows(program: Program) -> int:
    """How many rows to run at once: enough to hide Python's overhead, in about 100 MB at most."""
    return max(1, min(_BLOCK_ROWS, _BLOCK_VALUES // max(program.width, 1)))


def cost(program: Program, rows: float) -> float:
    """The estimated seconds of CPU for the rows, apart from their tallies."""
    direct = sum(isinstance(action, DirectSymbol) for action, _, _ in program.instructions)
    per_step = 4e-9 * rows + 5e-6 * rows / block_rows(program)
    return len(program.instructions) * per_step + (2e-7 + 3e-8 * direct) * rows


def run(program: Program, rows: Situations, tallies: Tallies, *, numbered: bool) -> list[Column]:
    """The program's outputs. An error names the first row at fault, by number if ``numbered``."""
    block = _Block(program, rows, tallies)
    while True:
        with np.errstate(all="ignore"):
            outputs = block.run()
        faults = [np.broadcast_to(fault, len(rows)) for _, fault in outputs if fault is not None]
        if not block.supply_missing(faults):
            break
    failed = [(int((fault > 0).argmax()), at) for at, fault in enumerate(faults) if fault.any()]
    if failed:
        row, output = min(failed)
        failure = block.faults[faults[output][row] - 1]
        assert isinstance(failure, _Failure)
        where = f"in row {rows.numbers[row]}," if numbered else "for"
        raise error_at(failure.place, f"{failure.cause} {where} {rows.describe(row)}")
    return [np.broadcast_to(data + 0.0, len(rows)) for data, _ in outputs]  # -0.0 + 0.0 is 0.0


class _Block:
    def __init__(self, program: Program, rows: Situations, tallies: Tallies) -> None:
        self.program, self.rows, self.tallies = program, rows, tallies
        self.faults: list[_Failure | _Missing] = []
        self.counts: dict[Task | None, Column] = {}
        self.known: dict[Task | None, Column] = {}

    def run(self) -> list[_Value]:
        program = self.program
        values: dict[int, _Value] = {}
        self.faults = []
        for index, (action, slots, place) in enumerate(program.instructions):
            checkpoint()
            operands = [values[slot] for slot in slots]
            if isinstance(action, float):
                values[index] = _Value(np.array(action))
            elif isinstance(action, DirectSymbol):
                values[index] = _Value(np.asarray(action.read(self.rows), np.float64))
            elif isinstance(action, Lookup):
                values[index] = self._look_up(action, operands, index in program.certain)
            else:
                values[index] = self._apply(action, operands, place)
            for slot in slots:
                if program.last_use[slot] == index:
                    values.pop(slot, None)
        return [values[slot] for slot in program.outputs]

    def supply_missing(self, faults: list[Column]) -> bool:
        """Compute the missing tallies that an output needs. Return whether there were any."""
        wanted: dict[Task | None, tuple[Column, Sequence[Column]]] = {}
        for code, fault in enumerate(self.faults, 1):
            if isinstance(fault, _Missing):
                rows, _ = wanted.setdefault(
                    fault.task, (np.zeros(len(self.rows), bool), fault.operands)
                )
                for column in faults:
                    rows |= column == code
        return sum(self._supply(task, *needed) for task, needed in wanted.items()) > 0

    def _supply(self, task: Task | None, wanted: Column, operands: Sequence[Column]) -> bool:
        rows = np.flatnonzero(wanted & ~self.known[task])
        if len(rows):
            if task is None:
                opponents = np.broadcast_to(operands[0], len(self.rows))[rows].astype(np.intp)
                self.counts[task][rows] = self.tallies.showdowns(self.rows, rows, opponents)
            else:
                self.counts[task][rows] = self.tallies.count(task, self.rows, rows)
            self.known[task][rows] = True
        return len(rows) > 0

    def _look_up(self, lookup: Lookup, operands: list[_Value], certain: bool) -> _Value:
        task, data = lookup.task, [operand.data for operand in operands]
        if task not in self.counts:
            self.counts[task] = np.zeros((len(self.rows), 3 if task is None else task.width))
            self.known[task] = np.zeros(len(self.rows), bool)
        fault = operands[0].fault if operands else None
        if certain:
            self._supply(task, np.array(True) if fault is None else fault == 0, data)
        fault = self._mark(fault, ~self.known[task], _Missing(task, data))
        return _Value(self.counts[task][:, lookup.column].copy(), fault)

    def _apply(self, operator: Operator, operands: list[_Value], place: Place) -> _Value:
        data = [operand.data for operand in operands]
        fault = operands[0].fault
        for at, (_, theirs) in enumerate(operands[1:]):
            if theirs is not None:
                needed = theirs * operator.needs(data[0])[at] if operator.needs else theirs
                fault = needed if fault is None else np.where(fault, fault, needed)
        result = np.asarray(operator.apply(*data), np.float64)
        for holds, cause in operator.undefined:
            fault = self._mark(fault, holds(*data), _Failure(cause, place))
        if operator.overflows:
            failure = _Failure(f"{operator.name!r} gives a number too large for a double", place)
            fault = self._mark(fault, ~np.isfinite(result), failure)
        return _Value(result, fault)

    def _mark(self, fault: Column | None, rows: Column, why: _Failure | _Missing) -> Column | None:
        """Give a new fault to those of the rows that have none yet."""
        if not rows.any():
            return fault
        self.faults.append(why)
        new = np.asarray(rows * np.int32(len(self.faults)))
        return new if fault is None else np.where(fault, fault, new)

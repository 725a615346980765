"""The NumPy reference of Query: a plain interpreter, which runs each instruction on all deals."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel
from gpu_equity.backends.numpy.chains import Chains
from gpu_equity.backends.numpy.dealing import are_disjoint
from gpu_equity.backends.numpy.query_cards import Deals
from gpu_equity.backends.numpy.sampling import sampled_group
from gpu_equity.cards import Masks, cards_of
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.query import Instruction, Lanes, Op, Query

Floats = NDArray[np.float64]

_ARITHMETIC = {Op.ADD: np.add, Op.SUBTRACT: np.subtract, Op.MULTIPLY: np.multiply}
_ARITHMETIC |= {Op.DIVIDE: np.divide}
_COMPARISONS = {Op.EQUAL: np.equal, Op.LESS: np.less, Op.AT_MOST: np.less_equal}


@numpy_kernel.register
def _query(arguments: Query, launch: Launch) -> Output:
    out = []
    for unit in range(launch.first, launch.first + launch.units):
        slots, weights, report = (_sampled if arguments.chain.groups else _listed)(arguments, unit)
        rows = (unit - launch.first) * arguments.size + np.flatnonzero(weights)
        deals = Deals(launch.game, arguments.table.seats, slots[:, weights > 0])
        machine = _Machine(arguments, deals, weights[weights > 0], rows)
        for instruction in arguments.program.code.view(Instruction).ravel().tolist():
            if not machine.fault:
                machine.step(*instruction)
        out.append([machine.taken, machine.fault, *machine.figures(), *report.view(np.float64)])
    return np.array(out)


def _sampled(arguments: Query, unit: int) -> tuple[Masks, Floats, Masks]:
    table, groups = arguments.table, arguments.chain.groups
    sizes = [
        int(known if each.combos is None else each.combos[0]).bit_count() + int(needs)
        for known, each, needs in zip(table.known[0], table.ranges, arguments.needs, strict=False)
    ]
    count = (arguments.deals + groups - 1 - unit) // groups
    slots, report = sampled_group(arguments, Chains(table), unit, count, arguments.leg, sizes)
    return slots, np.ones(slots.shape[1]), report


def _listed(arguments: Query, unit: int) -> tuple[Masks, Floats, Masks]:
    table, first = arguments.table, unit * arguments.size
    deal = np.arange(first, min(first + arguments.size, arguments.deals))
    slots, weights = np.repeat(table.known[:, :-2].T, len(deal), axis=1), np.ones(len(deal))
    drawn = np.zeros_like(slots)
    for slot, choices in reversed(list(enumerate(table.ranges))):
        if choices.combos is not None:
            deal, index = np.divmod(deal, choices.count)
            drawn[slot] = choices.combos[index]
            weights *= 1 if choices.weights is None else choices.weights[index]
    weights *= are_disjoint(np.vstack([slots, drawn]))
    return rank_major_masks(slots | drawn), weights, np.zeros(3, np.uint64)


class _Machine:
    """It never jumps: an instruction with no active deals does nothing."""

    def __init__(self, query: Query, deals: Deals, weights: Floats, rows: NDArray[np.intp]) -> None:
        self._query, self._program, self._deals = query, query.program, deals
        self._weights, self._rows = weights, rows
        self._values = np.zeros((self._program.registers, len(weights)))
        self._alive, self._active = np.ones((2, len(weights)), bool)
        self._sums, self._bins = np.zeros(self._program.sums), np.zeros(self._program.bins)
        self._maxima = np.full(self._program.maxima, -1e300)
        self.taken = self.fault = 0

    def figures(self) -> Floats:
        return np.concatenate([self._sums, self._maxima, self._bins])

    def step(
        self, op: int, to: int, a: int, b: int, seat: int, street: int, x: int, y: int
    ) -> None:
        values, active = self._values, self._active
        if op == Op.SAVE:
            values[to] = active
        elif op == Op.ACTIVATE:
            wanted = y == Lanes.EVERYWHERE or (values[b] != 0) == y
            self._active = (values[a] != 0) & wanted & self._alive
        elif op == Op.TAKE:
            if x:
                self._alive = self._active = active = active & (
                    np.cumsum(active) <= self._query.quota
                )
                self.taken = int(active.sum())
            values[to] = self._weights * active
        elif active.any():
            found = self._apply(Op(op), values[a, active], values[b, active], seat, street, x, y)
            if found is not None:
                values[to, active] = found

    def _apply(self, op: Op, a: Floats, b: Floats, seat: int, street: int, x: int, y: int) -> Any:
        """The result in the active deals."""
        program, active = self._program, self._active
        if op in _COMPARISONS:
            return _COMPARISONS[op](a, b)
        if op in _ARITHMETIC:
            with np.errstate(all="ignore"):
                result = _ARITHMETIC[op](a, b)
            too_large = bool((abs(result) > 1e100).any())
            self.fault = y if op is Op.DIVIDE and not b.all() else x * too_large
            return result
        match op:
            case Op.CONSTANT:
                return program.constants[x]
            case Op.MOVE:
                return a
            case Op.PERCENTILE:
                return np.maximum(np.ceil(np.round(100 * a, 9)) - 1, 0)
            case Op.INDEX_OF:
                return np.searchsorted(program.constants[x : x + y], a, "right") - 1
            case Op.LOOK_UP:
                return program.words[x + a.astype(int)]
            case Op.BYTE:
                return program.words[x:].view(np.uint8)[a.astype(int)]
            case Op.BIT:
                return program.words[x:].view(np.uint8)[a.astype(int) // 8] >> a.astype(int) % 8 & 1
            case Op.COMMON:
                return a.astype(int) & b.astype(int)
            case Op.COUNT_BITS:
                return np.bitwise_count(a.astype(int))
            case Op.NTH_BIT:
                held = b.astype(int)[:, None] >> np.arange(12, -1, -1) & 1
                return (held * (np.cumsum(held, axis=1) == a[:, None]) * np.arange(13, 0, -1)).sum(
                    1
                )
            case Op.NESTED:
                return self._answers(a, x, y)
            case Op.FAIL:
                self.fault = x
            case Op.WEIGH:
                self._weights[active] *= a
            case Op.SUM:
                self._sums[x] += (a * b).sum()
            case Op.MAXIMUM:
                self._maxima[x] = a.max()
            case Op.BIN:
                self._bins[x : x + y] += np.bincount(a.astype(int), b, y)
            case _:
                return self._deals[active].ask(op, seat, street, x, y, a)
        return None

    def _answers(self, thresholds: Floats, column: int, request: int) -> Any:
        _, answers, requests, wanted, _, cards = self._query.nesting
        assert not (answers is None or requests is None or wanted is None or cards is None)
        found = answers[self._rows[self._active], column]
        waiting = np.flatnonzero(self._active)[found < 0]
        if len(waiting):
            rows, slots = self._rows[waiting], self._deals.slots[:, waiting]
            requests[rows], wanted[rows] = 1 + request, thresholds[found < 0]
            cards[rows] = np.hstack([cards_of(x, int(x[0]).bit_count()) for x in slots])
            self._alive = self._alive & ~np.isin(self._rows, rows)
            self._active = self._active & self._alive
        return found

"""Symbols and formulas over a batch of situations, a block of rows at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.memory import reserve
from gpu_equity.symbols import runner
from gpu_equity.symbols.arguments import check_rows, padded, read_context, read_expression
from gpu_equity.symbols.launches import tally_cost
from gpu_equity.symbols.parser import MAX_STEPS, NAME, Formula
from gpu_equity.symbols.program import link
from gpu_equity.symbols.resources import Resources
from gpu_equity.symbols.situations import HOLDEM, Situations
from gpu_equity.symbols.tallies import Tallies
from gpu_equity.text import shorten
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import FormulaError, LimitError
from gpu_equity_client.requests.rows import (
    Floats,
    FormulaRequest,
    FormulaScopeRequest,
    SymbolsRequest,
)


def symbol_values(resources: Resources, request: SymbolsRequest) -> dict[str, Floats]:
    """The values [N] of each name: a symbol, a constant, a variable or an ``f$`` formula."""
    if len(request.names) > MAX_STEPS:
        raise LimitError(f"a call may ask for {MAX_STEPS:,} names at most", limit="formula_size")
    for name in request.names:
        if not NAME.fullmatch(name):
            raise FormulaError(f"unknown symbol {shorten(repr(name))}, which is not a name")
    return dict(zip(request.names, _evaluate(resources, request, request.names), strict=True))


def formula_values(resources: Resources, request: FormulaRequest) -> Floats:
    """The values [N] of an expression."""
    return _evaluate(resources, request, [read_expression(request.expression)])[0]


def _evaluate(
    resources: Resources, request: FormulaScopeRequest[Any], wanted: Sequence[str | Formula]
) -> list[Floats]:
    limits = resources.limits
    holes, boards = request.situations(HOLDEM.name, HOLDEM.hole)
    count = len(holes)
    limits.require("max_rows", count, "rows")
    reserve(limits, 8 * count * len(wanted))
    context = read_context(request.opponents, request.formulas, request.variables, request.trials)
    vocabulary, first = context.vocabulary, request.first_row
    tallies = Tallies(resources, vocabulary.trials, request.seed, vocabulary.require_trials, first)
    program = link(wanted, vocabulary)

    by_size = np.zeros(6, np.int64)
    for rows in chunks(count):
        by_size += np.bincount(check_rows(holes[rows], boards[rows], rows.start), minlength=6)
    tasks = program.tasks
    if None in tasks:
        sampled = count - int(np.count_nonzero(np.broadcast_to(context.heads_up, count)))
        limits.require("max_trials", sampled * vocabulary.trials, "trials")
    seconds = runner.cost(program, count) + sum(
        tally_cost(Task.HEADS_UP if task is None else task, size) * by_size[size]
        for task in tasks
        for size in (3, 4, 5)
    )
    limits.require("max_exact_work", seconds, "seconds of CPU")

    columns = [np.empty(count) for _ in wanted]
    for rows in chunks(count, runner.block_rows(program)):
        numbers = np.arange(rows.start, rows.stop)
        block = Situations(holes[rows], padded(boards[rows]), numbers, context.variables_of(rows))
        values = runner.run(program, block, tallies, numbered=True)
        for column, part in zip(columns, values, strict=True):
            column[rows] = part
    return columns

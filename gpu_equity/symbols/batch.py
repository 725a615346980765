"""Symbols and formulas over a batch of situations, a block of rows at a time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import situation_rows
from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols import runner
from gpu_equity.symbols.arguments import check_rows, padded, read_context, read_expression
from gpu_equity.symbols.launches import tally_cost
from gpu_equity.symbols.parser import MAX_STEPS, NAME, Formula, shorten
from gpu_equity.symbols.program import link
from gpu_equity.symbols.services import Services
from gpu_equity.symbols.situations import HOLDEM, Situations
from gpu_equity.symbols.tallies import Tallies
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import FormulaError, InvalidInputError, LimitError
from gpu_equity_client.inputs import ArrayInput, CardsInput, as_integer, as_seed


def symbols(
    services: Services,
    hole: CardsInput,
    board: CardsInput | None,
    names: Sequence[str],
    *,
    opponents: int | ArrayInput = 1,
    formulas: str | None = None,
    variables: Mapping[str, float | ArrayInput] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    first_row: int = 0,
) -> dict[str, NDArray[np.float64]]:
    """The value [N] of each name: a symbol, a constant, a variable or an ``f$`` formula."""
    wanted = _read_names(names)
    columns = _evaluate(
        services, wanted, hole, board, opponents, formulas, variables, trials, seed, first_row
    )
    return dict(zip(wanted, columns, strict=True))


def formula(
    services: Services,
    expression: str,
    hole: CardsInput,
    board: CardsInput | None = "",
    *,
    opponents: int | ArrayInput = 1,
    formulas: str | None = None,
    variables: Mapping[str, float | ArrayInput] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    first_row: int = 0,
) -> NDArray[np.float64]:
    """The value [N] of an expression."""
    wanted = [read_expression(expression)]
    return _evaluate(
        services, wanted, hole, board, opponents, formulas, variables, trials, seed, first_row
    )[0]


def _read_names(names: Sequence[str]) -> list[str]:
    if isinstance(names, bytes) or not isinstance(names, Iterable):
        raise InvalidInputError(f"names must be a list of symbols, not {type(names).__name__}")
    listed = [names] if isinstance(names, str) else list(names)
    if len(listed) > MAX_STEPS:
        raise LimitError(f"a call may ask for {MAX_STEPS:,} names at most", limit="formula_size")
    for name in listed:
        if not isinstance(name, str) or not NAME.fullmatch(name):
            raise FormulaError(f"unknown symbol {shorten(repr(name))}, which is not a name")
    return list(dict.fromkeys(map(str, listed)))


def _evaluate(
    services: Services,
    wanted: Sequence[str | Formula],
    hole: CardsInput,
    board: CardsInput | None,
    opponents: int | ArrayInput,
    formulas: str | None,
    variables: Mapping[str, float | ArrayInput] | None,
    trials: int | None,
    seed: int | None,
    first_row: int,
) -> list[NDArray[np.float64]]:
    limits = services.limits
    holes, boards = situation_rows(hole, board, HOLDEM)
    count = len(holes)
    limits.require("max_rows", count, "rows")
    limits.require("host_memory", 8 * count * len(wanted), "bytes")
    context = read_context(count, opponents, formulas, variables, trials)
    first_row = as_integer(first_row, "first_row", 0, 2**62)
    tallies = Tallies(services, context.vocabulary.trials, as_seed(seed), first_row)
    program = link(wanted, context.vocabulary)

    by_size = np.zeros(6, np.int64)
    for rows in chunks(count):
        by_size += np.bincount(check_rows(holes[rows], boards[rows], rows.start), minlength=6)
    tasks = program.tasks
    if None in tasks:
        sampled = count - int(np.count_nonzero(np.broadcast_to(context.heads_up, count)))
        limits.require("max_trials", sampled * context.vocabulary.trials, "trials")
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

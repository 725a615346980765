"""The average of a formula over a range and the boards that may come."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from gpu_equity.cards import read_cards
from gpu_equity.symbols import runner
from gpu_equity.symbols.arguments import Context, padded, read_context, read_expression
from gpu_equity.symbols.deals import Block, Deals
from gpu_equity.symbols.launches import tally_cost
from gpu_equity.symbols.program import Program, link
from gpu_equity.symbols.resources import Resources
from gpu_equity.symbols.situations import HOLDEM, Situations
from gpu_equity.symbols.tallies import Tallies, showdown_cost
from gpu_equity.symbols.vocabulary import OPPONENTS
from gpu_equity_client.cards import card_name
from gpu_equity_client.errors import (
    CardError,
    FormulaError,
    ImpossibleDealError,
    InvalidInputError,
)
from gpu_equity_client.requests.tables import FormulaAverageRequest
from gpu_equity_client.results import EquityWarning, FormulaAverage

STREETS = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}

_DEFAULT_SECONDS = 2.0
"""Without ``trials``, sample for about this long, within ``_DEFAULT_SITUATIONS``."""
_DEFAULT_SITUATIONS = (1_000, 1_000_000)


def range_average(resources: Resources, request: FormulaAverageRequest) -> FormulaAverage:
    """The mean of an expression over a range, with the board dealt on to ``street``.

    ``trials`` counts sampled situations. Each one's ``prwin`` has the file's ``nit`` trials.
    """
    method, trials, seed = request.method, request.trials, request.seed
    context = read_context(request.opponents, request.formulas, request.variables, None)
    program = link([read_expression(request.expression)], context.vocabulary)
    known = read_cards(request.board, HOLDEM, "board")
    gone = read_cards(request.dead, HOLDEM, "dead")
    size = _board_size(known, gone, request.street)
    combos = resources.expander.expand(
        request.range,
        game=HOLDEM,
        syntax=request.syntax,
        board=known,
        dead=gone,
        ordering=request.ordering,
    )
    weights = np.ones(len(combos.masks)) if combos.weights is None else combos.weights
    deals = Deals(program.names, combos.masks, weights, known, gone, size)

    exact_seconds = deals.count * _row_cost(program, context, size, None)
    row_seconds = _row_cost(program, context, size, context.vocabulary.trials)
    trials = trials or int(np.clip(_DEFAULT_SECONDS / row_seconds, *_DEFAULT_SITUATIONS))
    cost_is_known = not (None in program.tasks and context.vocabulary.counts_opponents)
    budget = resources.exact_budget(method, trials * row_seconds)
    exact = (exact_seconds if cost_is_known else math.inf) <= budget
    if exact:
        resources.limits.require("max_exact_work", exact_seconds, "seconds of CPU")
        each, blocks = None, deals.every(runner.block_rows(program))
    else:
        each = context.vocabulary.trials if None in program.tasks and not context.heads_up else 1
        resources.limits.require("max_trials", trials * each, "trials")
        blocks = deals.sample(trials, seed, runner.block_rows(program))

    tallies = Tallies(resources, each, seed, context.vocabulary.require_trials)
    mean, variance, rows = _moments(program, context, tallies, blocks)
    stderr = 0.0 if exact else math.sqrt(variance / (rows - 1))
    if not math.isfinite(mean) or not math.isfinite(stderr):
        raise FormulaError("the formula's values are too large to average in a double")
    warnings = list(combos.warnings)
    if tallies.sampled:
        message = (
            f"prwin, prtie and prlos were sampled with {tallies.trials:,} trials per situation; "
            "the standard error leaves out any bias of a formula that is not linear in them"
        )
        warnings.append(EquityWarning("sampled_symbols", message))
    if not exact and stderr == 0:
        message = (
            f"all {rows:,} sampled situations gave one value, so the standard error is 0; "
            f"other values may still have a chance of about {min(1, 3 / rows):.1g}"
        )
        warnings.append(EquityWarning("no_variation", message))
    return FormulaAverage(mean, stderr, exact, rows, seed, warnings)


def _board_size(board: tuple[int, ...], dead: tuple[int, ...], street: str | None) -> int:
    if len(board) > 5:
        raise CardError(f"a board holds at most 5 cards, not {len(board)}")
    if both := set(board) & set(dead):
        raise CardError(f"duplicate card {card_name(min(both))} in board and dead")
    if street is None:
        size = len(board)
        if size not in STREETS.values():
            raise CardError(f"the board must have 0, 3, 4 or 5 cards, not {size}; or give a street")
    elif street.lower().replace("-", "") not in STREETS:
        raise InvalidInputError(f"street must be one of {', '.join(STREETS)}, not {street!r}")
    elif (size := STREETS[street.lower().replace("-", "")]) < len(board):
        raise InvalidInputError(f"a board of {len(board)} cards is past the street {street!r}")
    if 2 + size + len(dead) > 52:
        raise ImpossibleDealError(f"{len(dead)} dead cards leave too few for a hand and the board")
    return size


def _row_cost(program: Program, context: Context, size: int, trials: int | None) -> float:
    """Estimated seconds per situation. If ``f$P`` sets the opponents, 2 are assumed."""
    opponents = 2 if context.vocabulary.counts_opponents else int(context.variables[OPPONENTS])
    return runner.cost(program, 1) + sum(
        showdown_cost(size, opponents, trials) if task is None else tally_cost(task, size)
        for task in program.tasks
    )


def _moments(
    program: Program, context: Context, tallies: Tallies, blocks: Iterator[Block]
) -> tuple[float, float, int]:
    """The weighted mean and variance, and the row count. Sums are centred on the first value."""
    origin = total = first = second = np.float64(0)
    rows = 0
    for hole, board, weights in blocks:
        numbers = np.arange(rows, rows + len(hole))
        block = Situations(hole, padded(board), numbers, context.variables)
        (values,) = runner.run(program, block, tallies, numbered=False)
        origin = origin if rows else values[0]
        with np.errstate(all="ignore"):
            total += weights.sum()
            first += (weights * (values - origin)).sum()
            second += (weights * (values - origin) ** 2).sum()
        rows += len(hole)
    with np.errstate(all="ignore"):
        shift = first / total
        return float(origin + shift), float(np.maximum(second / total - shift**2, 0)), rows

"""The checks of a request that depend on the formula language or on Hold'em."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from gpu_equity.cards import Cards, card_fault, faulty_rows
from gpu_equity.symbols.files import read_file
from gpu_equity.symbols.operators import Column
from gpu_equity.symbols.parser import NAME, Formula, Source, check_length, parse
from gpu_equity.symbols.situations import HOLDEM
from gpu_equity.symbols.tallies import DEFAULT_TRIALS
from gpu_equity.symbols.vocabulary import (
    MAX_OPPONENTS,
    OPPONENTS,
    Vocabulary,
    is_built_in,
    list_read_by,
)
from gpu_equity.text import shorten
from gpu_equity_client.blocks import first_where
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.inputs import as_integer


@dataclass(frozen=True)
class Context:
    """Everything that a call knows apart from its cards."""

    vocabulary: Vocabulary
    variables: dict[str, Column]
    """Scalars and arrays [N]. ``OPPONENTS`` is among them."""

    @property
    def heads_up(self) -> Column:
        """Which rows are known to have one opponent. Their ``prwin`` is always exact."""
        return np.asarray((self.variables[OPPONENTS] == 1) & (not self.vocabulary.counts_opponents))

    def variables_of(self, rows: slice) -> dict[str, Column]:
        """The variables of some rows."""
        return {name: held[rows] if held.ndim else held for name, held in self.variables.items()}


def read_context(
    opponents: Column, formulas: str | None, variables: Mapping[str, Column], trials: int | None
) -> Context:
    """Parse the formula file, and check the variables' names and values."""
    file = read_file(formulas or "")
    columns = {OPPONENTS: _opponents(opponents)}
    for name, value in variables.items():
        if not NAME.fullmatch(name):
            raise InvalidInputError(
                f"{shorten(repr(name))} cannot name a variable: "
                "a name has letters, digits, _ and $, and starts with no digit"
            )
        if is_built_in(name) or file.has(list_read_by(name) or name):
            option = {"nopponents": "; pass opponents instead", "nit": "; pass trials instead"}
            raise InvalidInputError(
                f"the variable {shorten(name)!r} has the name of a symbol or a formula"
                + option.get(name, "")
            )
        columns[name] = _finite(value, f"the variable {shorten(name)!r}")
    if uses_nit := trials is None:
        nit = None if "nit" in file.faults else file.settings.get("nit")
        trials = int(nit or DEFAULT_TRIALS)
    return Context(Vocabulary(file, columns, as_integer(trials, "trials", 1), uses_nit), columns)


def read_expression(expression: str) -> Formula:
    """Parse a caller's expression."""
    check_length(expression)
    return parse(Source(expression))


def padded(board: Cards) -> Cards:
    """Boards as [N, 5]."""
    full = np.full((len(board), 5), UNKNOWN, np.uint8)
    full[:, : board.shape[1]] = board
    return full


def check_rows(hole: Cards, board: Cards, first: int) -> Column:
    """Refuse the first row that is not a valid Hold'em situation. Return the boards' sizes."""
    cards = np.concatenate([hole, board], axis=1)
    dealt = cards != UNKNOWN
    sizes: Column = dealt[:, 2:].sum(axis=1)
    gaps = (dealt[:, 3:] > dealt[:, 2:-1]).any(axis=1)
    unknown = ~(dealt[:, 0] & dealt[:, 1])
    bad = faulty_rows(cards, HOLDEM) | unknown | gaps | (sizes == 1) | (sizes == 2)
    if not bad.any():
        return sizes
    at = int(bad.argmax())
    row = f"row {first + at}"
    if fault := card_fault(cards[at].tolist(), HOLDEM, row):
        raise fault
    if unknown[at]:
        raise CardError(f"{row} has an unknown hole card")
    if gaps[at]:
        raise CardError(f"the board of {row} has a card after an undealt one; pad it at the end")
    raise CardError(f"the board of {row} must have 0, 3, 4 or 5 cards, not {sizes[at]}")


def _finite(column: Column, name: str) -> Column:
    if column.dtype.kind == "f":
        _require(lambda values: np.abs(values) <= np.finfo(np.float64).max, column, name, "finite")
    return column


def _opponents(column: Column) -> Column:
    def fits(counts: Column) -> Column:
        inside: Column = (counts >= 1) & (counts <= MAX_OPPONENTS)
        if counts.dtype.kind in "bf":
            inside &= (counts.dtype.kind == "f") & (counts % 1 == 0)
        return inside

    _require(
        fits, _finite(column, "opponents"), "opponents", f"a whole number from 1 to {MAX_OPPONENTS}"
    )
    return column


def _require(fits: Callable[[Column], Column], column: Column, name: str, what: str) -> None:
    if (at := first_where(lambda block: ~fits(block), np.atleast_1d(column))) is not None:
        where = f" in row {at}" if column.ndim else ""
        raise InvalidInputError(f"{name} must be {what}, not {column.flat[at]}{where}")

"""The strategy that value filters read: a range weight, frequencies and EVs per hand."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import lazy
from gpu_equity.games import Game
from gpu_equity.ranges.classes import classes_of, game_classes
from gpu_equity.ranges.dialects.auto import read_columns
from gpu_equity.ranges.dialects.rows import Columns
from gpu_equity.ranges.expansion.arrays import as_figures, as_weights, digest, hand_masks, hand_rows
from gpu_equity.ranges.grid import Grid, HandSet
from gpu_equity.ranges.tree import Value
from gpu_equity_client.blocks import CHUNK, chunks, selected
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.inputs import Action, Strategy

Floats = NDArray[np.float64]


class _Action(NamedTuple):
    kind: str
    frequency: Floats | None
    ev: Floats | None
    monker: str | None


@dataclass(frozen=True)
class _Columns:
    """One entry for each hand, or for each class. NaN is unknown, and matches nothing."""

    weights: Floats
    frequencies: list[Floats | None]
    evs: list[Floats | None]

    def of_rows(self, rows: slice) -> _Columns:
        """Some of the entries."""
        frequencies, evs = (
            [None if column is None else column[rows] for column in columns]
            for columns in (self.frequencies, self.evs)
        )
        return _Columns(self.weights[rows], frequencies, evs)

    def column(self, quantity: str, index: int, pot: float | None) -> Floats:
        """The values that a filter reads, for one action."""
        if quantity == "count":
            if (frequency := self.frequencies[index]) is None:
                raise RangeError(f"action {index + 1} of the strategy has no frequencies")
            return frequency
        if quantity == "ev":
            return self._ev(index)
        others = [self._ev(other) for other in range(len(self.evs)) if other != index]
        if not others:
            raise RangeError("evdiff compares actions, and the strategy has only one")
        difference: Floats = self._ev(index) - np.fmax.reduce(others)
        if quantity == "evdiff":
            return difference
        if not pot:
            raise RangeError("evdiff% needs the size of the pot: pass pot")
        return difference * 100 / pot

    def _ev(self, index: int) -> Floats:
        if (ev := self.evs[index]) is None:
            raise RangeError(f"action {index + 1} of the strategy has no EVs")
        return ev


class CheckedStrategy:
    """A caller's strategy, checked. Its Monker files are read when a filter first needs them."""

    def __init__(self, strategy: Strategy, game: Game) -> None:
        if not isinstance(strategy, Strategy) or not isinstance(strategy.actions, Sequence):
            raise InvalidInputError("strategy must be a Strategy with a list of actions")
        if not strategy.actions:
            raise InvalidInputError("the strategy has no actions")
        self._game = game
        self._masks = self._weights = None
        if strategy.cards is not None:
            rows = hand_rows(strategy.cards, game.hole, "the strategy's cards")
            self._masks = hand_masks(rows, game, "the strategy")
        if strategy.weights is not None:
            self._weights = as_weights(strategy.weights, self._count(), "strategy.weights")
        self._actions = [self._checked(*numbered) for numbered in enumerate(strategy.actions, 1)]
        arrays = [array for action in self._actions for array in (action.frequency, action.ev)]
        self.key: Hashable = (
            digest(self._masks, self._weights, *arrays),
            *((action.kind, action.monker) for action in self._actions),
        )
        self.key_bytes = sum(len(action.monker or "") for action in self._actions)

    def _count(self) -> int:
        if self._masks is None:
            raise InvalidInputError("a strategy given as arrays needs its cards")
        return len(self._masks)

    def _checked(self, number: int, action: Action) -> _Action:
        if not isinstance(action, Action) or str(action.kind).upper() not in ("F", "C", "B"):
            raise InvalidInputError(
                f"action {number} must be an Action of kind F (fold), C (check or call) "
                "or B (bet or raise)"
            )
        frequency, ev, monker = action.frequency, action.ev, action.monker
        if (frequency is None and ev is None) != isinstance(monker, str):
            raise InvalidInputError(f"action {number} needs either arrays or a Monker file's text")
        if frequency is not None:
            frequency = as_weights(frequency, self._count(), f"action {number}'s frequency")
        if ev is not None:
            ev = as_figures(ev, self._count(), f"action {number}'s ev")
        return _Action(
            action.kind.upper(), frequency, ev, monker if isinstance(monker, str) else None
        )

    def select(self, grid: Grid, value: Value, pot: float | None) -> HandSet:
        """The hands of the strategy that pass a filter."""
        actions = [] if value.quantity == "range" else self._chosen(value)
        chosen = np.empty(len(self._columns.weights), np.bool_)
        for rows in chunks(len(chosen), max(1, CHUNK // len(self._actions))):
            some = self._columns.of_rows(rows)
            columns = [some.column(value.quantity, index, pot) for index in actions]
            chosen[rows] = np.logical_or.reduce(
                [
                    column >= value.bound if value.at_least else column < value.bound
                    for column in columns or [some.weights]
                ]
            )
        if self._masks is None:
            return classes_of(grid).hands(chosen)
        return grid.of_masks(selected(self._masks, chosen))

    @property
    def cells(self) -> int:
        """The most values that one filter reads."""
        return len(self._columns.weights) * len(self._actions) ** 2

    def _chosen(self, value: Value) -> list[int]:
        actions = enumerate(self._actions)
        chosen = [i for i, action in actions if value.action in (None, i + 1, action.kind)]
        if not chosen:
            listing = ", ".join(f"{i} {action.kind}" for i, action in enumerate(self._actions, 1))
            raise RangeError(f"the strategy has no action {value.action}; it has {listing}")
        return chosen

    @lazy
    def _columns(self) -> _Columns:
        frequencies = [action.frequency for action in self._actions]
        evs = [action.ev for action in self._actions]
        read = {
            index: self._file(index, action.monker)
            for index, action in enumerate(self._actions)
            if action.monker is not None
        }
        if self._masks is None and not all(file.classes for file in read.values()):
            if any(file.classes for file in read.values()):
                raise RangeError("the strategy's files must all list classes, or all list hands")
            self._masks = np.unique(np.concatenate([file.masks for file in read.values()]))
        files = {index: self._aligned(file) for index, file in read.items()}
        for index, (frequency, ev) in files.items():
            frequencies[index], evs[index] = frequency, ev
        if len(files) < len(self._actions):
            reach = np.broadcast_to(1.0, self._count())
        else:
            # A file's weight is the hand's weight in the range times the action's frequency.
            shares = np.array([frequency for frequency, _ in files.values()])
            reach = np.where(np.isnan(shares).all(axis=0), np.nan, np.nansum(shares, axis=0))
            if len(files) > 1:
                frequencies = list(np.nan_to_num(shares) / np.where(reach == 0, 1, reach))
        return _Columns(reach if self._weights is None else self._weights, frequencies, evs)

    def _file(self, index: int, text: str) -> Columns:
        try:
            return read_columns(text, self._game)
        except InvalidInputError as error:
            cause = f"the Monker file of action {index + 1}: {error.cause}"
            raise type(error)(cause, text=error.text, position=error.position) from None

    def _aligned(self, file: Columns) -> tuple[Floats, Floats | None]:
        """A file's weights and EVs for each of the strategy's hands, or for each class."""
        if file.classes:
            classes = game_classes(self._game)
            values = np.full((2, classes.count), np.nan)
            values[:, classes.numbers(file.masks)] = file.weights, file.evs
            if self._masks is not None:
                values = values[:, classes.numbers(self._masks)]
        else:
            assert self._masks is not None
            values = np.full((2, len(self._masks)), np.nan)
            found = np.isin(self._masks, file.masks)
            rows = np.searchsorted(file.masks, self._masks[found])
            values[:, found] = file.weights[rows], file.evs[rows]
        return values[0], None if np.isnan(values[1]).all() else values[1]

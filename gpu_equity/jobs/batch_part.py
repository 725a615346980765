"""A part of a batch job: its rows become arrays for ``equity_batch``, and its results columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpu_equity.backends.dask.worker import has_lowered_budget
from gpu_equity.engine.methods.batch_input import ANY_HAND
from gpu_equity.engine.rows.batch_rows import Indices, alike_rows
from gpu_equity.games import Game, get_game
from gpu_equity.jobs.batch_columns import CHIPS, SHARES, kept_name, schema_of
from gpu_equity.jobs.card_texts import flags, offsets_of, parse, respell
from gpu_equity.jobs.input.cells import counted, filled, items_of
from gpu_equity.jobs.input.situations import KEPT
from gpu_equity.jobs.parts import Api, Computed, steps
from gpu_equity.jobs.row_warnings import RowWarnings
from gpu_equity_client.cards import SINGLE_CARDS, UNKNOWN
from gpu_equity_client.errors import InvalidInputError, LimitError
from gpu_equity_client.results import BatchResult

FEWEST_SHARING = 256
"""Fewer rows with the same ranges are not worth calls of their own, and go as strings."""


@dataclass
class BatchPart:
    """Consecutive rows of the file. A row's number selects its random streams."""

    first: int
    situations: pa.RecordBatch
    share: float
    options: dict[str, Any]

    @property
    def rows(self) -> int:
        return len(self.situations)

    def compute(self, api: Api, tick: Callable[[int], None] | None = None) -> Computed:
        answers, done = _Answers(self.situations, self.first), 0
        for group in answers.groups():
            for rows in _Group(self, api, answers, group).solve():
                done += rows
                if tick:
                    tick(done)
        return answers.table(), answers.warnings.found()


class _Answers:
    """The output of a part, as it is filled in. Figures are flat, with one for every seat."""

    def __init__(self, situations: pa.RecordBatch, first: int) -> None:
        self._situations, self._first = situations, first
        self.cells, self.offsets = items_of(situations["ranges"])
        self._with_stakes = "stakes" in situations.schema.names
        self.staked = np.zeros(len(situations), bool)
        if self._with_stakes:
            self.staked = flags(situations["stakes"].is_valid())
        names = SHARES + CHIPS if self._with_stakes else SHARES
        self._shares = {name: np.zeros(len(self.cells)) for name in names}
        self._exact, self._solved = np.zeros((2, len(situations)), bool)
        self._games, self._game_names = np.full(len(situations), -1), dict[str, int]()
        self._errors: dict[int, str] = {}
        self.warnings = RowWarnings(situations)

    def groups(self) -> Iterator[Indices]:
        """The readable rows, in groups that can share a call."""
        rows = np.flatnonzero(flags(self._situations["error"].is_null()))
        # Whether a table is too large for the deck is checked by call, unless a seat is absent.
        keys = [np.diff(self.offsets), counted(~filled(self.cells), self.offsets) > 0]
        if self._with_stakes:
            keys.append(self.staked)
        for texts in self._situations["game"], self._situations["syntax"]:
            if filled(texts).any():
                keys.append(texts.dictionary_encode().indices.to_numpy())
        return iter(sorted(alike_rows(rows, [key[rows] for key in keys]), key=lambda x: x[0]))

    def places(self, rows: Indices) -> Indices | slice:
        """Where the seats of these rows, which have equally many, are among all seats."""
        start, second = self.offsets[rows[0] : rows[0] + 2].tolist()
        if rows[-1] - rows[0] == len(rows) - 1:
            return slice(start, start + len(rows) * (second - start))
        return (self.offsets[rows, None] + np.arange(second - start)).ravel().astype(np.intp)

    def put(self, rows: Indices, found: BatchResult, game: Game) -> None:
        places = self.places(rows)
        for name, values in self._shares.items():
            if (figures := getattr(found, name)) is not None:
                values[places] = figures.ravel()
        self._exact[rows], self._solved[rows] = found.exact, True
        self._games[rows] = self._game_names.setdefault(game.name, len(self._game_names))
        self._solved[rows[list(found.errors)]] = False
        self.warnings.add(rows, found)

    def fail(self, rows: Indices, errors: list[str]) -> None:
        self._errors.update(zip(rows.tolist(), errors, strict=True))

    def table(self) -> pa.Table:
        given, bad, seats = self._situations, ~self._solved, np.diff(self.offsets)
        schema = schema_of(self._with_stakes)
        columns = {name: given[name] for name in schema.names if name in given.schema.names}
        columns["row"] = np.arange(self._first, self._first + len(given))
        games = pa.array(self._games, mask=self._games < 0)
        columns["game"] = pa.array(list(self._game_names), pa.string()).take(games)
        for names, null in (SHARES, bad), (CHIPS * self._with_stakes, bad | ~self.staked):
            some = np.repeat(~null, seats) if names and null.any() else slice(None)
            offsets, mask = pa.array(offsets_of(seats * ~null)), pa.array(null)
            for name in names:
                values = self._shares[name][some]
                columns[name] = pa.ListArray.from_arrays(offsets, values, mask=mask)
        columns["exact"] = pa.array(self._exact, mask=bad)
        if self._errors:
            failed = np.zeros(len(given), bool)
            failed[list(self._errors)] = True
            errors = pa.array([self._errors[row] for row in sorted(self._errors)], pa.string())
            columns["error"] = pc.replace_with_mask(given["error"], failed, errors)
        table = pa.table(columns, schema)
        for name in given.schema.names:
            if name.startswith(KEPT):
                new = kept_name(name.removeprefix(KEPT))
                if new == "id":
                    table = table.set_column(schema.get_field_index(new), new, given[name])
                else:
                    table = table.append_column(new, given[name])
        return table


class _Group:
    """Rows with the same game, syntax and number of seats, of which all or none have stakes.

    Rows of strings can say everything, and define the results. Plain cards, and shared ranges
    after them, go as arrays instead. A row that then fails is sent again as strings, so that its
    error speaks of the text in the file.
    """

    def __init__(self, part: BatchPart, api: Api, answers: _Answers, rows: Indices) -> None:
        self._part, self._api, self._answers, self._rows = part, api, answers, rows
        self._options, first = dict(part.options), int(rows[0])
        if syntax := part.situations["syntax"][first].as_py().lower().split():
            self._options["syntax"] = syntax if len(syntax) > 1 else syntax[0]
        self._options["game"] = part.situations["game"][first].as_py() or part.options["game"]

    def solve(self) -> Iterator[int]:
        """Compute the rows, and yield how many each call finished."""
        try:
            game = get_game(self._options["game"])
        except InvalidInputError as error:
            self._answers.fail(self._rows, [str(error)] * len(self._rows))
            yield len(self._rows)
            return
        self._options["game"], left = game.name, np.ones(self._part.rows, bool)
        for rows, arrays, against in self._as_arrays(game):
            for step in steps(len(rows)):
                some = {name: values[step] for name, values in arrays.items()}
                try:
                    found = self._call(rows[step], game, against=against or None, **some)
                except (InvalidInputError, LimitError):
                    break
                left[rows[step]] = False
                left[rows[step][list(found.errors)]] = True
                yield step.stop - step.start - len(found.errors)
        rows = self._rows[left[self._rows]]
        for step in steps(len(rows)):
            self._as_strings(rows[step], game)
            yield step.stop - step.start

    def _call(self, rows: Indices, game: Game, **arguments: Any) -> BatchResult:
        numbers = self._part.first + rows
        if self._answers.staked[rows[0]]:
            stakes = self._part.situations["stakes"].take(rows).flatten()
            arguments["stakes"] = stakes.to_numpy().reshape(len(rows), -1)
        found = self._api.equity_batch(**arguments, first_row=numbers, **self._options)
        self._answers.put(rows, found, game)
        return found

    def _cells(self, rows: Indices, game: Game) -> pa.StringArray:
        """The seats of these rows. Only ``auto`` is sure to read ``As,Ks`` as one hand."""
        cells, places = self._answers.cells, self._answers.places(rows)
        cells = cells[places] if isinstance(places, slice) else cells.take(places)
        return respell(cells, game.hole) if self._options["syntax"] == "auto" else cells

    def _as_arrays(self, game: Game) -> Iterator[tuple[Indices, dict[str, Any], list[str]]]:
        """The rows that can go as arrays, with their arguments and the ranges that they share."""
        rows, given, cells = self._rows, self._part.situations, self._cells(self._rows, game)
        shape, whole = (len(rows), len(cells) // len(rows)), len(rows) == len(given)
        hands, counts = parse(cells, game.hole)
        if hands.shape[1] < game.hole:
            hands = np.full((len(cells), game.hole), UNKNOWN, np.uint8)
        arrays, plain = {"hands": hands.reshape(*shape, -1)}, np.ones(len(rows), bool)
        for name, column, most in ("boards", "board", 5), ("dead", "dead", 52):
            written = given[column] if whole else given[column].take(rows)
            arrays[name], sizes = parse(respell(written), most)
            plain &= sizes >= 0
        if not counts.all():
            arrays["present"] = counts.reshape(shape) != 0
        texts, choices = [], np.full(len(cells), -1, np.int32)
        if (ranged := (counts != game.hole) & (counts != 0)).any():
            ranged &= ~flags(pc.is_in(cells, pa.array(ANY_HAND)))
            coded = cells.filter(ranged).dictionary_encode()
            texts, choices[ranged] = coded.dictionary, coded.indices.to_numpy()
        choices, usable = choices.reshape(shape), np.flatnonzero(plain)
        if len(texts):  # leave out most rare sets of ranges, without a visit to each
            uses = np.append(np.bincount(choices[choices >= 0]), FEWEST_SHARING)
            usable = usable[(uses[choices[usable]] >= FEWEST_SHARING).all(axis=1)]
        for some in alike_rows(usable, list(choices[usable].T) if len(texts) else []):
            chosen = choices[some[0]].tolist()
            seats = chosen.count(-1)
            if seats < shape[1] and (len(some) < FEWEST_SHARING or -1 in chosen[seats:]):
                continue
            if seats:
                found = {x: y if len(some) == len(y) else y[some] for x, y in arrays.items()}
                found["hands"] = found["hands"][:, :seats]
                yield rows[some], found, [texts[at].as_py() for at in chosen[seats:]]

    def _as_strings(self, rows: Indices, game: Game) -> None:
        given, texts = self._part.situations, _strings(self._cells(rows, game))
        hands = list(zip(*[iter(texts)] * (len(texts) // len(rows)), strict=True))
        boards, dead = (_one_per_row(_strings(given[x].take(rows))) for x in ("board", "dead"))
        try:
            errors = self._call(rows, game, hands=hands, boards=boards, dead=dead).errors
        except InvalidInputError as error:  # in what these rows share: the seats or the syntax
            self._answers.fail(rows, [str(error)] * len(rows))
        else:
            for each in errors.values():  # with more memory, the row would have an answer
                if each.limit == "host_memory" and has_lowered_budget(self._api):
                    raise each
            self._answers.fail(rows[list(errors)], list(map(str, errors.values())))


def _strings(texts: pa.StringArray) -> list[str]:
    found: list[str] = texts.to_numpy(zero_copy_only=False).tolist()
    return found


def _one_per_row(texts: list[str]) -> list[str]:
    """Put an undealt card beside each lone one, or three of them would read as one flop."""
    if SINGLE_CARDS.keys().isdisjoint(texts):
        return texts
    return [SINGLE_CARDS[text] + "??" if text in SINGLE_CARDS else text for text in texts]

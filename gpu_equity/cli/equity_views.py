"""The views of ``gpu-equity equity`` that have a row or a column per seat."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpu_equity.cli.output import decimals_for, percents, plural
from gpu_equity.cli.tables import Chart, Column, Note, Part, Table, shares
from gpu_equity.games import Game
from gpu_equity_client.results import (
    CATEGORIES,
    EquityResult,
    FlopEquities,
    HandEquities,
    NextCardEquities,
    Progress,
)

_Result = EquityResult | HandEquities | NextCardEquities | FlopEquities
_SHARE_NAMES = {"1": "scoop", "3/4": "three quarters", "1/2": "half", "1/4": "a quarter"}
_SHARE_NAMES["0"] = "nothing"


@dataclass
class TableText:
    """The poker table, as the user typed it."""

    game: Game
    ranges: Sequence[str]
    board: str
    dead: str
    second_board: str | None = None
    folded: Sequence[str] = ()
    runs: int = 1

    def __str__(self) -> str:
        parts = [self.game.name, f"board {self.board[:60]}" if self.board else "no board"]
        if self.second_board is not None:
            parts.append(f"second board {self.second_board or 'undealt'}")
        parts += [f"dead {self.dead}"] * bool(self.dead)
        parts += [f"folded {text[:60]}" for text in self.folded]
        return ", ".join(parts + [f"run {self.runs} times"] * (self.runs > 1))

    def legend(self, seat: int) -> str:
        """A seat's name in a picture."""
        return f"Seat {seat}: {self.ranges[seat]}"

    def heading(self, result: _Result) -> Iterator[Part]:
        """The lines above a result."""
        yield str(self)
        if result.board_count is not None:
            boards = plural(result.board_count, "board")
            yield f"The board is a range of {boards} of {result.board_size} cards."

    def by_seat(self, key: str, values: Any, errors: Any = None) -> list[Column]:
        """A column of fractions for each seat, from [seats, n]."""
        return [
            shares(
                f"Seat {seat}",
                column,
                None if errors is None else errors[seat],
                key=f"{key}_{seat}",
                legend=self.legend(seat),
            )
            for seat, column in enumerate(values)
        ]


def method_note(result: _Result, if_sampled: str, if_exact: str = "") -> Note:
    """The line below a result."""
    how = f"Exact, {if_exact}" if result.exact else f"Sampled: {if_sampled}, seed {result.seed}, "
    return Note(f"{how}on {result.backend}.")


def estimate(progress: Progress) -> str:
    """A running call's equities on one line. Empty during an exact enumeration."""
    if not progress.equity:
        return ""
    worst = 100 * max(progress.stderr)
    so_far = " ".join(percents(progress.equity))
    return f"{so_far} (error {worst:.{decimals_for(worst)}f}%, {progress.trials:,} trials)"


def seats(result: EquityResult, table: TableText, categories: bool) -> Iterator[Part]:
    """A row for each seat, and then whatever else the result has or the user asked for."""
    more = [_shares(result, table)] if result.players[0].shares else []
    more += [_categories(result, table)] if categories else []
    columns, chips = _seat_columns(result, table), _chips(result)
    yield from table.heading(result)
    yield Table("", columns)
    yield Table("seats", columns + chips, printed=False)
    if not more:
        labels = Column("Seat", [table.legend(seat) for seat in range(len(result.players))])
        yield Table("", [labels, *columns], printed=False, chart=Chart(str(table), "Equity"))
    for each in [Table("", [columns[0], *chips])] * bool(chips) + more:
        yield from ("", each)
    sampled, exact = plural(result.trials, "trial"), plural(result.trials, "showdown")
    yield method_note(result, sampled, f"over {exact}, ")
    errors = [
        max(player.shares_stderr.values()) for player in result.players if player.shares_stderr
    ]
    if any(errors):
        yield Note(f"A share's standard error is at most {max(errors):.2%}.")


def _seat_columns(result: EquityResult, table: TableText) -> list[Column]:
    players = result.players

    def each(field: str) -> list[Any]:
        return [getattr(player, field) for player in players]

    boards = [player.boards for player in players if player.boards]
    in_parts = table.game.hilo or table.second_board is not None or table.runs > 1
    errors = each("stderr")
    return [
        Column("Seat", range(len(players)), "d"),
        Column("Range", list(table.ranges), shrink=True),
        Column("Syntax", each("syntax")),
        Column("Combos", each("combos"), ","),
        shares("Equity", each("equity"), errors, print_errors=not result.exact, legend="Equity"),
        shares("Scoop" if in_parts else "Win", each("win"), key="win"),
        shares("Split" if in_parts else "Tie", each("tie"), key="tie"),
        *(shares(half.title(), each(half)) for half in ("high", "low") if table.game.hilo),
        *(shares(f"Board {n}", won) for n, won in enumerate(zip(*boards, strict=True), 1)),
    ]


def _chips(result: EquityResult) -> list[Column]:
    if result.players[0].chips is None:
        return []
    chips = [player.chips for player in result.players]
    errors = [player.chips_stderr or 0.0 for player in result.players]
    spec = f",.{decimals_for(max(errors))}f"
    return [Column("Expected chips", chips, spec, "chips", errors, print_errors=not result.exact)]


def _shares(result: EquityResult, table: TableText) -> Table:
    labels = list(result.players[0].shares or ())
    chances = [list((player.shares or {}).values()) for player in result.players]
    errors = [list((player.shares_stderr or {}).values()) for player in result.players]
    columns = [
        Column("Takes", labels, key="share"),
        Column("", [_SHARE_NAMES.get(label, "") for label in labels], key="name"),
        *table.by_seat("chance", chances, errors),
    ]
    return Table(
        "shares", columns, main=True, chart=Chart(str(table), "Chance", "Share of the pot")
    )


def _categories(result: EquityResult, table: TableText) -> Table:
    names = [CATEGORIES[category] for category in reversed(table.game.order)]
    chances = [[player.categories[name] for name in names] for player in result.players]
    labels = Column("Ends with", [name.replace("_", " ") for name in names], key="category")
    columns = [labels, *table.by_seat("chance", chances)]
    return Table("categories", columns, main=True, chart=Chart(str(table), "Chance", "Final hand"))


def next_cards(found: NextCardEquities, table: TableText) -> Iterator[Part]:
    """A row for each card, from seat 0's best to its worst."""
    rows = np.lexsort((-found.cards.astype(int), -found.equity[:, 0].round(12)))
    columns = [
        Column("Card", found.cards[rows, None]),
        shares("Chance", found.probability[rows], key="probability"),
        *table.by_seat("equity", found.equity[rows].T, found.stderr[rows].T),
    ]
    footer = ["All", *percents([1, *found.probability @ found.equity])]
    yield from table.heading(found)
    yield Table("cards", columns, chart=Chart(str(table), "Equity", "Next card"), footer=footer)
    yield method_note(found, f"errors up to {found.stderr.max():.2%}")

"""``gpu-equity range``."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from math import comb
from typing import Annotated, Any

import numpy as np
import typer

from gpu_equity.cli import options
from gpu_equity.cli.breakdown_view import TITLES, show_breakdown
from gpu_equity.cli.connection import Connection
from gpu_equity.cli.destinations import PlotDestinations
from gpu_equity.cli.equity_views import TableText
from gpu_equity.cli.files import RangeOptions, text_of
from gpu_equity.cli.grid import print_range_grid
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import option
from gpu_equity.cli.output import (
    hand_text,
    plural,
    print_json,
    print_line,
    print_notice,
    warn,
)
from gpu_equity.cli.tables import Chart, Column, Part, Table, shares
from gpu_equity.games import Game, get_game
from gpu_equity.ranges import Breakdown, Row, breakdown, write_range
from gpu_equity_client.cards import parse_cards
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.results import ClauseShare, Expansion

_EXAMPLES = 5
_LISTED_ROWS = 1 << 14


def show_range(
    texts: Annotated[
        list[str],
        typer.Argument(metavar="RANGE", help="A range, or file:PATH. Several stand side by side."),
    ],
    *,
    game: options.GameName = "holdem",
    board: Annotated[
        str, option("--board", "With 3 to 5 cards, adds made hands and draws.", "CARDS")
    ] = "",
    dead: options.Dead = "",
    size: Annotated[
        int | None, option("--size", "Cards in a combo: 3 for a range of flops.", "N")
    ] = None,
    compact: Annotated[
        bool, option("--compact", "Print only the range, rewritten as compact text.")
    ] = False,
    every: Annotated[
        bool, option("--list", "Print only the combos, each with its weight.")
    ] = False,
    destinations: PlotDestinations,
    timeout: options.Timeout = None,
    syntax: options.Syntax = "auto",
    range_options: RangeOptions,
    connection: Connection,
) -> None:
    """Show a range's combos and grid, how it was read, and its made hands and draws on a board."""
    if every:
        conflicting = {"--compact": compact, "--json": destinations.as_json}
        options.refuse(conflicting, "cannot be used with --list")
    rules, sources = get_game(game), [text_of(text) for text in texts]
    table = TableText(rules, texts, board, dead)
    request = range_options.read()
    request.update(game=rules.name, syntax=syntax, board=board, dead=dead, timeout=timeout)
    if len(texts) > 1:
        options.refuse({"--compact": compact, "--list": every, "--size": size}, "takes one range")
        with connection.open() as api:
            show_breakdown(api, sources, request, table, destinations)
        return

    with connection.open() as api, Meter():
        found = api.expand(sources[0], size=size, **request)
        common, removed = parse_cards(board), parse_cards(dead)
        written = write_range(found.cards, found.weights, rules) if compact else None
        classes = None
        wanted = destinations.as_json or not (compact or every)
        if wanted and len(common) >= 3 and found.cards.shape[1] == rules.hole:
            classes = breakdown(found.cards, found.weights, rules, common, removed)
    if destinations.plot is not None and classes is None:
        raise InvalidInputError("--plot draws the breakdown of hands on a --board of 3 to 5 cards")

    combos = [Column("Hand", found.cards[::-1]), Column("Weight", found.weights[::-1])]
    parts: list[Part] = [Table("combos", combos, printed=False)]
    if written:
        parts.append(partial(_print_compact, *written))
    elif every:
        parts.append(partial(_print_combos, found))
    else:
        parts.append(partial(_print_summary, found, rules, {*common, *removed}))
        parts += [f"Reading: {found.reading}"] * bool(found.reading)  # an older server sends none
        parts += ["", _clauses(found.clauses)] if found.clauses else []
        parts += _breakdown(classes, table) if classes else []
    destinations.send(parts, lambda: print_json(found, **_more_fields(found, written, classes)))
    warn(found.warnings)


def _print_compact(text: str, syntax: str) -> None:
    print(text)
    if syntax != "stove":  # auto tries stove first, so that needs no flag
        print_notice("note", f"read this text with --syntax {syntax}", "cyan")


def _more_fields(
    found: Expansion, written: tuple[str, str] | None, parts: Breakdown | None
) -> dict[str, Any]:
    fields: dict[str, Any] = {"combos": len(found.cards), "weight": float(found.weights.sum())}
    if written:
        fields["text"], fields["text_syntax"] = written
    if parts:
        groups = {"made": parts.made, "draws": parts.draws, "lows": parts.lows}
        fields |= {name: [row._asdict() for row in rows] for name, rows in groups.items()}
    return fields


def _print_combos(found: Expansion) -> None:
    for end in range(len(found.cards), 0, -_LISTED_ROWS):
        block = slice(max(end - _LISTED_ROWS, 0), end)
        rows = zip(found.cards[block].tolist(), found.weights[block].tolist(), strict=True)
        lines = [f"{hand_text(cards)} {weight:.15g}\n" for cards, weight in rows]
        sys.stdout.write("".join(reversed(lines)))


def _print_summary(found: Expansion, game: Game, removed: set[int]) -> None:
    count, size = found.cards.shape
    weight, possible = float(found.weights.sum()), comb(len(game.deck) - len(removed), size)
    by_weight = "" if weight == count else f" ({weight:,.2f} by weight)"
    print_line(
        f"{plural(count, 'combo')}{by_weight}, {100 * weight / possible:.3g}% of {possible:,}, "
        f"read as {found.syntax}"
    )
    if size == 2:
        print_range_grid(found, game, removed)
    else:
        rows = np.unique(np.linspace(0, count - 1, _EXAMPLES).astype(np.intp))[::-1]
        lead = "Such as" if count > _EXAMPLES else "They are" if count > 1 else "It is"
        print_line(f"{lead} {' '.join(map(hand_text, found.cards[rows].tolist()))}")


def _clauses(clauses: list[ClauseShare]) -> Table:
    columns = [
        Column("Street", [clause.street for clause in clauses]),
        Column("Filter", [clause.filter for clause in clauses], shrink=True),
        Column("Combos", [clause.combos for clause in clauses], ","),
        shares("Passes", [clause.share for clause in clauses]),
        shares("Remains", [clause.remaining for clause in clauses]),
    ]
    return Table("clauses", columns)


def _breakdown(classes: Breakdown, table: TableText) -> Iterator[Part]:
    def columns(title: str, rows: list[Row]) -> list[Column]:
        return [
            Column(title, [row.label for row in rows]),
            Column("Filter", [row.name for row in rows]),
            Column("Combos", [row.combos for row in rows], ","),
            shares("Share", [row.share for row in rows], legend="Share"),
        ]

    groups, every_row = [], []
    for group, title in TITLES.items():
        if rows := [row for row in getattr(classes, group) if row.combos]:
            yield from ("", Table("", columns(title, rows)))
            groups += [group] * len(rows)
            every_row += rows
    chart = Chart(f"{table.ranges[0][:24]}, {table}", "Share of the range")
    whole = [*columns("Class", every_row), Column("Group", groups)]
    yield Table("classes", whole, printed=False, main=True, chart=chart)

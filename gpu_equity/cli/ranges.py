"""``gpu-equity range``."""

from __future__ import annotations

import sys
from math import comb
from typing import Annotated, Any

import numpy as np
import typer

from gpu_equity.cli import options
from gpu_equity.cli.connection import Connection
from gpu_equity.cli.files import RangeOptions, text_of
from gpu_equity.cli.grid import print_range_grid
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import option
from gpu_equity.cli.output import (
    hand_text,
    percents,
    plural,
    print_columns,
    print_json,
    print_line,
    print_notice,
    warn,
)
from gpu_equity.games import Game, get_game
from gpu_equity.ranges import Breakdown, breakdown, write_range
from gpu_equity_client.cards import parse_cards
from gpu_equity_client.results import ClauseShare, Expansion

_EXAMPLES = 5
_LISTED_ROWS = 1 << 14


def show_range(
    text: Annotated[str, typer.Argument(metavar="RANGE", help="A range, or file:PATH.")],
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
    as_json: options.Json = False,
    timeout: options.Timeout = None,
    syntax: options.Syntax = "auto",
    range_options: RangeOptions,
    connection: Connection,
) -> None:
    """Show a range's combos and grid, how it was read, and its made hands and draws on a board."""
    if every:
        options.refuse({"--compact": compact, "--json": as_json}, "cannot be used with --list")
    rules, source = get_game(game), text_of(text)
    request = range_options.read()
    request.update(board=board, dead=dead, size=size, timeout=timeout)
    with connection.open() as api, Meter():
        found = api.expand(source, game=rules.name, syntax=syntax, **request)
        common, removed = parse_cards(board), parse_cards(dead)
        written = write_range(found.cards, found.weights, rules) if compact else None
        parts = None
        wanted = as_json or not (compact or every)
        if wanted and len(common) >= 3 and found.cards.shape[1] == rules.hole:
            parts = breakdown(found.cards, found.weights, rules, common, removed)

    if as_json:
        print_json(found, **_more_fields(found, written, parts))
    elif written:
        print(written[0])
        if written[1] != "stove":  # auto tries stove first, so that needs no flag
            print_notice("note", f"read this text with --syntax {written[1]}", "cyan")
    elif every:
        _print_combos(found)
    else:
        _print_summary(found, rules, {*common, *removed})
        if found.reading:  # a server of an earlier release sends none
            print_line(f"Reading: {found.reading}")
        if found.clauses:
            _print_clauses(found.clauses)
        if parts:
            _print_breakdown(parts)
    warn(found.warnings)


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


def _print_clauses(clauses: list[ClauseShare]) -> None:
    columns = {
        "Street": [clause.street for clause in clauses],
        "Filter": [clause.filter for clause in clauses],
        "Combos": [f"{clause.combos:,}" for clause in clauses],
        "Passes": percents(clause.share for clause in clauses),
        "Remains": percents(clause.remaining for clause in clauses),
    }
    print_line()
    print_columns(columns, left=["Street"], shrink="Filter")


def _print_breakdown(parts: Breakdown) -> None:
    for title, every_row in (("Made hand", parts.made), ("Draw", parts.draws), ("Low", parts.lows)):
        if rows := [row for row in every_row if row.combos]:
            columns = {
                title: [row.label for row in rows],
                "Filter": [row.name for row in rows],
                "Combos": [f"{row.combos:,}" for row in rows],
                "Share": percents(row.share for row in rows),
            }
            print_line()
            print_columns(columns, left=[title, "Filter"])

"""Ranges side by side on a board: each class of hands, with its share and its equity."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gpu_equity.cards import masks_of
from gpu_equity.cli.connection import Api
from gpu_equity.cli.destinations import PlotDestinations
from gpu_equity.cli.equity_views import TableText, method_note
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.output import plural, print_json, warn
from gpu_equity.cli.tables import Chart, Column, Note, Part, Table, shares
from gpu_equity.ranges.board.breakdown import DRAWS, LOWS, MADE, HandClass, class_sums
from gpu_equity_client.cards import parse_cards
from gpu_equity_client.errors import CardError, EquityError, InvalidInputError
from gpu_equity_client.results import HandEquities

TITLES = {MADE: "Made hand", DRAWS: "Draw", LOWS: "Low"}

_Row = dict[str, Any]
_FIGURES = "combos", "share", "equity", "stderr"


def hands_of_seat(
    api: Api, texts: Sequence[str], seat: int, request: Mapping[str, Any]
) -> HandEquities:
    """``hand_equities`` for any seat. An error names its seat in the user's order."""
    order = [seat, *range(seat), *range(seat + 1, len(texts))]
    syntax = request["syntax"]
    if not isinstance(syntax, str) and len(syntax) >= len(texts):
        syntax = [*(syntax[at] for at in order), *syntax[len(texts) :]]
    try:
        return api.hand_equities([texts[at] for at in order], **{**request, "syntax": syntax})
    except EquityError as error:
        error.seat = None if error.seat is None else order[error.seat]
        raise


def show_breakdown(
    api: Api,
    texts: Sequence[str],
    request: Mapping[str, Any],
    table: TableText,
    destinations: PlotDestinations,
) -> None:
    """Compute and deliver the view."""
    try:
        board = parse_cards(request["board"])
    except CardError:
        board = ()
    if not 3 <= len(board) <= 5:
        raise InvalidInputError("a breakdown needs --board with 3 to 5 cards")
    with Meter():
        first = hands_of_seat(api, texts, 0, request)
        request = {**request, "seed": first.seed}
        found = [first, *(hands_of_seat(api, texts, at, request) for at in range(1, len(texts)))]
        by_seat = [_classes(hands, table, board) for hands in found]
    rows = [
        kind._asdict() | {name: [seat[kind][name] for seat in by_seat] for name in _FIGURES}
        for kind in by_seat[0]
        if any(seat[kind]["combos"] for seat in by_seat)
    ]
    roughest = min(found, key=lambda hands: hands.trials or np.inf)
    facts = {name: getattr(roughest, name) for name in ("exact", "trials", "seed", "backend")}
    destinations.send(
        _parts(rows, roughest, table),
        lambda: print_json(classes=rows, warnings=first.warnings, **facts),
    )
    warn(first.warnings)


def _classes(found: HandEquities, table: TableText, board: Sequence[int]) -> dict[HandClass, _Row]:
    """One seat's figures. Hands share their deals, so a class's error is at most their mean."""
    dealt = found.weights * found.opposing
    figures = dealt / dealt.sum() * np.array([np.ones(len(dealt)), found.equity, found.stderr])
    masks, dead = masks_of(found.cards), parse_cards(table.dead)
    sums = class_sums(masks, figures, table.game, board, dead, by_nuts=True)
    sums[HandClass(MADE, "", "all")] = len(masks), figures.sum(axis=1).tolist()
    return {
        kind: {
            "combos": combos,
            "share": min(share, 1.0),
            "equity": min(won / share, 1.0) if share else None,
            "stderr": error / share if share else None,
        }
        for kind, (combos, (share, won, error)) in sums.items()
    }


def _parts(rows: list[_Row], roughest: HandEquities, table: TableText) -> Iterator[Part]:
    yield from table.heading(roughest)
    yield from map(table.legend, range(len(table.ranges)))
    for group, title in TITLES.items():
        if some := [row for row in rows if row["group"] == group]:
            yield from ("", Table("", _columns(title, some, table, "")))
    names = [Column(name, [row[name.lower()] for row in rows]) for name in ("Group", "Filter")]
    yield Table("classes", [*names, *_columns("Class", rows, table, "")], printed=False)
    classes = [row for row in rows if row["label"] != "all"]
    for figure, label in ("share", "Share of the range"), ("equity", "Equity"):
        columns = _columns("Class", classes, table, figure)
        yield Table("", columns, printed=False, chart=Chart(str(table), label))
    yield method_note(roughest, f"{plural(roughest.trials, 'trial')} per hand")
    if worst := max(error or 0 for row in rows for error in row["stderr"]):
        yield Note(f"An equity's standard error is at most {worst:.2%}.")


def _columns(title: str, rows: list[_Row], table: TableText, plotted: str) -> list[Column]:
    columns = [Column(title, [row["label"] for row in rows])]
    for seat in range(len(table.ranges)):
        combos, share, equity, errors = ([row[name][seat] for row in rows] for name in _FIGURES)
        legends = {"share": "", "equity": "", plotted: table.legend(seat)}
        columns += [
            Column(f"Combos {seat}", combos, ",", printed=False),
            shares(f"Share {seat}", share, legend=legends["share"]),
            shares(f"Equity {seat}", equity, errors, legend=legends["equity"]),
        ]
    return columns

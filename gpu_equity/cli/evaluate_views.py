"""The views of ``gpu-equity eval``."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cli.output import console, plural, print_line, printable
from gpu_equity.cli.tables import Chart, Column, Note, Part, Table, shares
from gpu_equity.evaluator.definition import category_of
from gpu_equity.games import Game
from gpu_equity_client.cards import RANKS
from gpu_equity_client.results import CATEGORIES, Evaluation, Features, FormulaAverage

_HEXADECIMAL = re.compile(r"(?:\w+\$)?pokerval\w*|\$\$.c.|[sr]*rankbits\w*")
_SHORT_LIST = 8

SINGLE_FEATURES = ("strength", "ehs", "ehs2", "ppot", "npot")

Figures = Mapping[str, NDArray[np.float64]]
"""A value per hand, by name."""


def categories(values: Evaluation) -> list[str]:
    """Each hand's category, by name."""
    return [CATEGORIES[category_of(value)] for value in values.pokerval.tolist()]


def ratings(
    holes: Sequence[str], board: str, game: Game, values: Evaluation, figures: Figures
) -> Iterator[Part]:
    """A row for each hand. In a CSV file, each of ``figures`` is one more column."""
    pokervals = values.pokerval.tolist()
    columns = [
        Column("Hand", holes),
        Column("Makes", [name.replace("_", " ") for name in categories(values)]),
        Column("Ranks", [_ranks(value) for value in pokervals]),
        Column("Pokerval", [f"0x{value:08x}" for value in pokervals], key="pokerval_hex"),
    ]
    if game.hilo:
        columns.append(Column("Low", [_low(value) for value in values.low.tolist()]))
    if len(holes) > 1:
        best_high = values.strength == values.strength.max()
        best_low = values.low == max(values.low.max(), 1)
        best = [
            " and ".join(["high" if game.hilo else "yes"] * high + ["low"] * low)
            for high, low in zip(best_high.tolist(), best_low.tolist(), strict=True)
        ]
        columns.append(Column("Best", best))
    columns += [Column(name, row, key=name, printed=False) for name, row in figures.items()]
    yield f"{game.name}, {f'board {board}' if board else 'no board'}"
    yield Table("hands", columns)


def features(holes: Sequence[str], found: Features) -> Iterator[Part]:
    """A row of features for each hand, and then each hand's histogram."""
    columns = [Column("Hand", holes)]
    for name in SINGLE_FEATURES:
        errors = found.stderr.get(name, np.zeros(len(holes)))
        title = name.upper() if name.startswith("ehs") else name.title()
        columns.append(shares(title, getattr(found, name), errors, print_errors=errors.any()))
    yield from ("", Table("features", columns, main=True))

    assert found.histogram is not None
    edges = np.linspace(0, 1, found.histogram.shape[1] + 1)
    spans = [f"{100 * low:.3g}-{100 * high:.3g}%" for low, high in pairwise(edges)]
    labels, every = Column("River equity", spans, "s"), []
    errors = found.stderr.get("histogram", np.zeros_like(found.histogram))
    for hole, row, error in zip(holes, found.histogram, errors, strict=True):
        every.append(shares(hole, row, error, print_errors=error.any(), key=hole, legend=hole))
        yield from ("", Table("", [labels, every[-1]], bars=True))
    chart = Chart("Histogram of river equity", "Share of boards", "River equity")
    bounds = [Column("From", edges[:-1]), Column("To", edges[1:])]
    yield Table("histogram", [labels, *bounds, *every], printed=False, chart=chart)
    if not found.exact:
        yield Note(f"Sampled, seed {found.seed}.")


def _ranks(pokerval: int) -> str:
    nibbles = (pokerval >> shift & 15 for shift in range(16, -1, -4))
    return "".join(RANKS[nibble - 2] for nibble in nibbles if nibble)  # 1 wraps round to the ace


def _low(value: int) -> str:
    bits = 256 - value
    return "".join("A2345678"[bit] for bit in range(7, -1, -1) if bits >> bit & 1) or "none"


def figures(title: str, holes: Sequence[str], named: Figures) -> Iterator[Part]:
    """Named values in one column per hand. A long list for one hand fills the width."""
    texts = {name: [_figure(name, each) for each in row.tolist()] for name, row in named.items()}
    yield ""
    if len(holes) > 1 or (len(texts) <= _SHORT_LIST and title in ("Symbol", "Formula")):
        columns = [
            Column(hole, [row[at] for row in texts.values()], "s") for at, hole in enumerate(holes)
        ]
        yield Table("", [Column(title, list(texts), shrink=True), *columns])
    else:
        yield partial(_print_across, title, texts)


def _print_across(title: str, texts: Mapping[str, Sequence[str]]) -> None:
    width = max(len(name) + len(row[0]) for name, row in texts.items()) + 1
    cells = [printable(name) + row[0].rjust(width - len(name)) for name, row in texts.items()]
    across = max(1, (min(console().width, 120) + 1) // (width + 3))
    down = -(-len(cells) // across)
    print_line(title, "bold")
    for line in range(down):
        print_line("  " + "   ".join(cells[line::down]))


def _figure(name: str, value: float) -> str:
    if not value.is_integer() or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{int(value):#x}" if _HEXADECIMAL.fullmatch(name) else str(int(value))


def average(expression: str, found: FormulaAverage) -> Iterator[Part]:
    """The mean, and how it was computed."""
    situations = plural(found.situations, "situation")
    if found.exact:
        yield f"Mean {found.mean:.6g}"
        yield Note(f"Exact, over {situations}.")
    else:
        yield f"Mean {found.mean:.6g}, with a standard error of {found.stderr:.2g}"
        yield Note(f"Sampled: {situations}, seed {found.seed}.")
    columns = [Column("Formula", [expression]), Column("Mean", [found.mean], errors=[found.stderr])]
    yield Table("mean", [*columns, Column("Situations", [found.situations])], printed=False)

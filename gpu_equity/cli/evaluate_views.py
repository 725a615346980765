"""The text output of ``gpu-equity eval``."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cli.output import console, plural, print_columns, print_line, printable
from gpu_equity.evaluator.definition import category_of
from gpu_equity.games import Game
from gpu_equity_client.cards import RANKS
from gpu_equity_client.results import CATEGORIES, Evaluation, FormulaAverage

_HEXADECIMAL = re.compile(r"(?:\w+\$)?pokerval\w*|\$\$.c.|[sr]*rankbits\w*")
_SHORT_LIST = 8


def categories(values: Evaluation) -> list[str]:
    """Each hand's category, by name."""
    return [CATEGORIES[category_of(value)] for value in values.pokerval.tolist()]


def print_values(holes: Sequence[str], board: str, game: Game, values: Evaluation) -> None:
    """A row for each hand."""
    pokervals = values.pokerval.tolist()
    columns = {
        "Hand": holes,
        "Makes": [name.replace("_", " ") for name in categories(values)],
        "Ranks": [_ranks(value) for value in pokervals],
        "Pokerval": [f"0x{value:08x}" for value in pokervals],
    }
    if game.hilo:
        columns["Low"] = [_low(value) for value in values.low.tolist()]
    if len(holes) > 1:
        best_high = values.strength == values.strength.max()
        best_low = values.low == max(values.low.max(), 1)
        columns["Best"] = [
            " and ".join(["high" if game.hilo else "yes"] * high + ["low"] * low)
            for high, low in zip(best_high.tolist(), best_low.tolist(), strict=True)
        ]
    print_line(f"{game.name}, {f'board {board}' if board else 'no board'}")
    print_columns(columns, left=list(columns))


def _ranks(pokerval: int) -> str:
    nibbles = (pokerval >> shift & 15 for shift in range(16, -1, -4))
    return "".join(RANKS[nibble - 2] for nibble in nibbles if nibble)  # 1 wraps round to the ace


def _low(value: int) -> str:
    bits = 256 - value
    return "".join("A2345678"[bit] for bit in range(7, -1, -1) if bits >> bit & 1) or "none"


def print_figures(
    title: str, holes: Sequence[str], figures: Mapping[str, NDArray[np.float64]]
) -> None:
    """Print named values in one column per hand. A long list for one hand fills the width."""
    texts = {name: [_figure(name, each) for each in row.tolist()] for name, row in figures.items()}
    print_line()
    if len(holes) > 1 or (len(texts) <= _SHORT_LIST and title in ("Symbol", "Formula")):
        columns = {hole: [row[at] for row in texts.values()] for at, hole in enumerate(holes)}
        print_columns({title: list(texts), **columns}, shrink=title)
        return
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


def print_average(found: FormulaAverage) -> None:
    """Print the mean, and how it was computed."""
    situations = plural(found.situations, "situation")
    if found.exact:
        print_line(f"Mean {found.mean:.6g}")
        print_line(f"Exact, over {situations}.", "dim")
    else:
        print_line(f"Mean {found.mean:.6g}, with a standard error of {found.stderr:.2g}")
        print_line(f"Sampled: {situations}, seed {found.seed}.", "dim")

"""The text output of ``gpu-equity equity``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import masks_of
from gpu_equity.cli.output import (
    decimals_for,
    hand_text,
    percents,
    plural,
    print_columns,
    print_line,
)
from gpu_equity.games import Game
from gpu_equity_client.cards import card_name
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.results import (
    CATEGORIES,
    EquityResult,
    HandEquities,
    NextCardEquities,
    Progress,
)

_DEFAULT_TOP, _MAX_TOP = 10, 5000


@dataclass
class TableText:
    """The poker table, as the user typed it."""

    game: Game
    ranges: Sequence[str]
    board: str
    second_board: str | None
    dead: str

    def __str__(self) -> str:
        parts = [self.game.name, f"board {self.board[:60]}" if self.board else "no board"]
        if self.second_board is not None:
            parts.append(f"second board {self.second_board or 'undealt'}")
        return ", ".join(parts + [f"dead {self.dead}"] * bool(self.dead))


def check_top(top: int | None) -> None:
    """Check the value of ``--top``. For a longer list, there is ``--json``."""
    if top is not None:
        as_integer(top, "--top", 1, _MAX_TOP)


def estimate(progress: Progress) -> str:
    """A running call's equities on one line. Empty during an exact enumeration."""
    if not progress.equity:
        return ""
    worst = 100 * max(progress.stderr)
    shares = " ".join(percents(progress.equity))
    return f"{shares} (error {worst:.{decimals_for(worst)}f}%, {progress.trials:,} trials)"


def print_equity(result: EquityResult, table: TableText, categories: bool) -> None:
    """A row for each seat."""
    players = result.players
    decimals = decimals_for(100 * max(player.stderr for player in players))
    columns = {
        "Seat": [str(seat) for seat in range(len(players))],
        "Range": [text[:200] for text in table.ranges],
        "Syntax": [player.syntax for player in players],
        "Combos": [f"{player.combos:,}" for player in players],
        "Equity": percents((player.equity for player in players), decimals),
    }
    if not result.exact:
        columns["Error"] = percents((player.stderr for player in players), decimals)
    for field in ("win", "tie", "high", "low") if table.game.hilo else ("win", "tie"):
        columns[field.title()] = percents(getattr(player, field) for player in players)
    _print_table(table, result)
    print_columns(columns, left=["Syntax"], shrink="Range")
    if players[0].chips is not None:
        print_line()
        _print_chips(result)
    if categories:
        print_line()
        _print_categories(result, table.game)
    sampled, exact = plural(result.trials, "trial"), plural(result.trials, "showdown")
    _print_method(result, sampled, f"over {exact}, ")


def _print_table(table: TableText, result: EquityResult | HandEquities | NextCardEquities) -> None:
    print_line(str(table))
    if result.board_count is not None:
        boards = plural(result.board_count, "board")
        print_line(f"The board is a range of {boards} of {result.board_size} cards.")


def _print_method(
    result: EquityResult | HandEquities | NextCardEquities, if_sampled: str, if_exact: str = ""
) -> None:
    how = f"Exact, {if_exact}" if result.exact else f"Sampled: {if_sampled}, seed {result.seed}, "
    print_line(f"{how}on {result.backend}.", "dim")


def _print_chips(result: EquityResult) -> None:
    errors = [player.chips_stderr or 0.0 for player in result.players]
    decimals = decimals_for(max(errors))
    columns = {
        "Seat": [str(seat) for seat in range(len(errors))],
        "Expected chips": [f"{player.chips:,.{decimals}f}" for player in result.players],
    }
    if not result.exact:
        columns["Error"] = [f"{error:,.{decimals}f}" for error in errors]
    print_columns(columns)


def _print_categories(result: EquityResult, game: Game) -> None:
    names = [CATEGORIES[category] for category in reversed(game.order)]
    columns = {"Ends with": [name.replace("_", " ") for name in names]}
    for seat, player in enumerate(result.players):
        columns[f"Seat {seat}"] = percents(player.categories[name] for name in names)
    print_columns(columns, left=["Ends with"])


def print_hands(found: HandEquities, table: TableText, top: int | None) -> None:
    """The grid for two-card games; otherwise, or with ``top``, the best and the worst hands."""
    mean = np.average(found.equity, weights=found.weights * found.opposing)
    _print_table(table, found)
    # Sampled hands share their deals, so their errors are correlated and do not average out.
    overall = f"{mean:.2%}" if found.exact else f"about {mean:.1%}"
    print_line(f"Seat 0 has {plural(len(found.cards), 'hand')}, and {overall} in all.")
    if top is None and not table.game.omaha:
        from gpu_equity.cli.grid import print_equity_grid

        print_equity_grid(found, table.game)
    else:
        _print_best_and_worst(found, top or _DEFAULT_TOP)
    _print_method(found, f"{plural(found.trials, 'trial')} per hand")
    if not found.exact:
        print_line(f"A hand's standard error is at most {found.stderr.max():.2%}.", "dim")


def _distinct_hands(found: HandEquities) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Group the hands that differ only in suits and have the same figures.

    Gives the last hand of each group, from the best group to the worst, and each hand's group.
    """
    from gpu_equity.engine.deal.hand_classes import least_images
    from gpu_equity.engine.deal.suits import EXCHANGES

    keys = [least_images(masks_of(found.cards), EXCHANGES), found.opposing, found.equity]
    order = np.lexsort(keys)[::-1]
    starts = np.append(True, np.any([key[order[1:]] != key[order[:-1]] for key in keys], axis=0))
    groups = np.empty_like(order)
    groups[order] = np.cumsum(starts) - 1
    return order[starts], groups


def _print_best_and_worst(found: HandEquities, top: int) -> None:
    order, groups = _distinct_hands(found)
    cut = len(order) > 2 * top
    places = np.r_[:top, len(order) - top : len(order)] if cut else np.arange(len(order))
    rows, combos = order[places], np.bincount(groups)[places]
    columns = {
        "Rank": [f"{place + 1:,}" for place in places.tolist()],
        "Hand": [hand_text(cards) for cards in found.cards[rows].tolist()],
        "Combos": [str(count) for count in combos.tolist()],
        "Equity": percents(found.equity[rows]),
    }
    if not found.exact:
        columns["Error"] = percents(found.stderr[rows])
    weights = np.bincount(groups, found.weights)[places] / combos
    columns["Weight"] = [f"{weight:.3g}" for weight in weights]
    if cut:
        for title, column in columns.items():
            column.insert(top, "..." if title == "Rank" else "")
    print_columns(columns, left=["Hand"])


def print_next_cards(found: NextCardEquities, table: TableText) -> None:
    """A row for each card, from seat 0's best to its worst."""
    rows = np.lexsort((-found.cards.astype(int), -found.equity[:, 0].round(12)))
    columns = {
        "Card": [card_name(card) for card in found.cards[rows].tolist()] + ["All"],
        "Chance": percents([*found.probability[rows], 1]),
    }
    for seat, equities in enumerate(found.equity.T):
        columns[f"Seat {seat}"] = percents([*equities[rows], found.probability @ equities])
    _print_table(table, found)
    print_columns(columns, left=["Card"])
    _print_method(found, f"errors up to {found.stderr.max():.2%}")

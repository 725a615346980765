"""``gpu-equity equity``."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from gpu_equity.cli import equity_views as views
from gpu_equity.cli import options
from gpu_equity.cli.connection import Api, Connection, Scheduler
from gpu_equity.cli.files import RangeOptions, text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import flag, number_in_flag, option, refuse, split_list
from gpu_equity.cli.output import print_json, print_notice, warn
from gpu_equity.games import get_game
from gpu_equity_client.errors import DeadlineError
from gpu_equity_client.results import EquityResult, Progress


@dataclass
class DisplayOptions:
    """What to show in addition to, or instead of, each seat's equity."""

    categories: bool = flag("Also each seat's final hand categories.", panel="Show")
    hands: bool = flag("The first range's equity, hand by hand.", panel="Show")
    top: int | None = flag("With --hands: list the N best and worst, not a grid.", "N", "Show")
    plot: Path | None = flag("Like --hands, and plot the equity distribution.", "PICTURE", "Show")
    next_card: bool = flag("The equities after each next card.", panel="Show")


def equity(
    ranges: Annotated[
        list[str], typer.Argument(metavar="RANGE", help="A hand, range or file:PATH for each seat.")
    ],
    *,
    game: options.GameName = "holdem",
    board: Annotated[str, option("--board", "0 to 5 cards, or a range of boards.", "CARDS")] = "",
    dead: options.Dead = "",
    second_board: Annotated[
        str | None, option("--second-board", "Play two boards. Use '' if undealt.", "CARDS")
    ] = None,
    folded: Annotated[
        list[str] | None,
        option("--folded", "A range that was dealt and folded. Repeatable.", "RANGE"),
    ] = None,
    runs: Annotated[int | None, option("--runs", "Deal the cards to come N times.", "N")] = None,
    stakes: Annotated[
        str | None, option("--stakes", "Each seat's chips, such as 10,50,50.", "LIST")
    ] = None,
    as_json: options.Json = False,
    timeout: options.Timeout = None,
    show: DisplayOptions,
    exact: options.Exact = False,
    sample: options.Sample = False,
    trials: Annotated[
        int | None, option("--trials", "Stop after this many trials.", "COUNT", "Method")
    ] = None,
    stderr: options.Stderr = None,
    seed: options.Seed = None,
    syntax: Annotated[
        list[str] | None,
        option(
            "--syntax",
            "auto, slice, stove, filter, ppt or monker; or one per seat, with commas.",
            "NAME",
            "Ranges",
        ),
    ] = None,
    range_options: RangeOptions,
    connection: Connection,
    scheduler: Scheduler = None,
) -> None:
    """Compute each range's share of the pot."""
    by_hand = show.hands or show.plot is not None or show.top is not None
    if by_hand or show.next_card:
        conflicting: dict[str, object] = {"--stakes": stakes, "--second-board": second_board}
        conflicting["--runs"] = runs
        conflicting |= {"--stderr": stderr, "--next-card": show.next_card} if by_hand else {}
        mode = "--hands" if by_hand else "--next-card"
        refuse(conflicting | {"--categories": show.categories}, f"cannot be used with {mode}")
    views.check_top(show.top)
    if show.plot is not None:
        from gpu_equity.cli.plot import check_plot

        check_plot(show.plot)

    texts, syntaxes = [text_of(each) for each in ranges], split_list(syntax) or ["auto"]
    table = views.TableText(get_game(game), ranges, board, second_board, dead)
    request: dict[str, Any] = range_options.read() | {
        "folded": [text_of(each) for each in folded or ()],
        "game": table.game.name,
        "board": text_of(board),
        "dead": dead,
        "syntax": syntaxes[0] if len(syntaxes) == 1 else syntaxes,
        "method": options.method_of(exact, sample),
        "trials": trials,
        "seed": seed,
        "timeout": timeout,
    }
    if stakes is not None:
        request["stakes"] = [number_in_flag(each, "--stakes") for each in split_list([stakes])]

    with connection.open(scheduler) as api:
        if by_hand:
            _by_hand(api, texts, request, table, show, as_json)
        elif show.next_card:
            with Meter():
                cards = api.next_card_equities(texts, target_stderr=stderr, **request)
            print_json(cards) if as_json else views.print_next_cards(cards, table)
            warn(cards.warnings)
        else:
            request |= {"target_stderr": stderr, "second_board": second_board}
            request["runs"] = 1 if runs is None else runs
            result = _with_progress(api, texts, request)
            print_json(result) if as_json else views.print_equity(result, table, show.categories)
            warn(result.warnings)


def _with_progress(api: Api, texts: list[str], request: dict[str, Any]) -> EquityResult:
    meter = Meter()

    def on_progress(progress: Progress) -> None:
        meter.update(progress.fraction, views.estimate(progress))

    try:
        with meter:
            return api.equity(texts, progress=on_progress, **request)
    except (KeyboardInterrupt, DeadlineError):
        if meter.note:
            print_notice("so far", meter.note)
        raise


def _by_hand(
    api: Api,
    texts: list[str],
    request: dict[str, Any],
    table: views.TableText,
    show: DisplayOptions,
    as_json: bool,
) -> None:
    with Meter():
        found = api.hand_equities(texts, **request)
        if show.plot is not None:
            from gpu_equity.cli.plot import save_plot

            curves = {f"Seat 0: {table.ranges[0]}": found}
            if len(texts) == 2 and not table.game.omaha:  # the second curve is cheap here
                syntax = request["syntax"]
                swapped = dict(request)
                swapped["syntax"] = (
                    syntax if isinstance(syntax, str) else syntax[1::-1] + syntax[2:]
                )
                curves[f"Seat 1: {table.ranges[1]}"] = api.hand_equities(texts[::-1], **swapped)
            save_plot(show.plot, curves, str(table))
    print_json(found) if as_json else views.print_hands(found, table, show.top)
    warn(found.warnings)

"""``gpu-equity equity``."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from gpu_equity.cli import equity_views as views
from gpu_equity.cli import options
from gpu_equity.cli import ranking_views as rankings
from gpu_equity.cli.connection import Api, Connection, Scheduler
from gpu_equity.cli.destinations import PlotDestinations
from gpu_equity.cli.files import RangeOptions, text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import flag, number_in_flag, option, refuse, split_list
from gpu_equity.cli.output import plural, print_json, print_notice, warn
from gpu_equity.games import get_game
from gpu_equity_client.errors import DeadlineError, InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.results import Progress

_FLAGS_OF_VIEW = {
    "--seats": ("--categories", "--shares", "--stakes", "--second-board", "--runs", "--stderr"),
    "--hands": ("--top",),
    "--next-card": ("--stderr",),
    "--flops": ("--top", "--at-least", "--stderr"),
    "--breakdown": (),
}
"""Each view, and the flags that it takes and some other view does not."""


@dataclass
class DisplayOptions:
    """What to show in addition to, or instead of, each seat's equity."""

    seats: bool = flag("Each seat's equity: the default, except with --plot.", panel="Show")
    categories: bool = flag("Also each seat's final hand categories.", panel="Show")
    shares: bool = flag("Also how often each seat takes each part of the pot.", panel="Show")
    hands: bool = flag("The first range's equity, hand by hand.", panel="Show")
    next_card: bool = flag("The equities after each next card.", panel="Show")
    flops: bool = flag("The best and worst flops, and the chance of each equity.", panel="Show")
    breakdown: bool = flag("The ranges side by side, by made hand and draw.", panel="Show")
    top: int | None = flag("List the N best and worst hands or flops.", "N", "Show")
    at_least: list[str] | None = flag("With --flops: equities, such as 55%,62%.", "LIST", "Show")

    def view(self, others: Mapping[str, object], plot: bool) -> str:
        """The one view that the flags ask for. ``others`` are the command's further flags."""
        flags = {options.flag_name(name): value for name, value in vars(self).items()} | {**others}
        given = {name: True for name, x in flags.items() if x is not None and x is not False}
        implied = "--flops" if self.at_least else "--hands" if plot else "--seats"
        if self.top is not None and not self.at_least:
            implied = "--hands"
        elif not self.at_least and given.keys() & _FLAGS_OF_VIEW["--seats"]:
            implied = "--seats"
        view = next((name for name in _FLAGS_OF_VIEW if name in given), implied)
        taken = view, *_FLAGS_OF_VIEW[view]
        refuse({name: True for name in given if name not in taken}, f"cannot be used with {view}")
        if self.top is not None:
            as_integer(self.top, "--top", 1, rankings.MAX_TOP)
        return view

    def thresholds(self) -> list[float]:
        """The equities of ``--at-least``."""
        found = []
        for text in split_list(self.at_least):
            found.append(number_in_flag(text.removesuffix("%"), "--at-least"))
            found[-1] /= 100 if text.endswith("%") else 1
            if not 0 < found[-1] <= 1:
                raise InvalidInputError(f"--at-least takes equities such as 60% or 0.6, not {text}")
        return found or list(rankings.LADDER)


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
    timeout: options.Timeout = None,
    show: DisplayOptions,
    destinations: PlotDestinations,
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
            "auto, slice, stove, filter, ppt, monker, table or json; or one per seat, with commas.",
            "NAME",
            "Ranges",
        ),
    ] = None,
    range_options: RangeOptions,
    connection: Connection,
    scheduler: Scheduler = None,
) -> None:
    """Compute each range's share of the pot."""
    flags = {"--stakes": stakes, "--second-board": second_board, "--runs": runs, "--stderr": stderr}
    view, thresholds = show.view(flags, destinations.plot is not None), show.thresholds()
    texts, syntaxes = [text_of(each) for each in ranges], split_list(syntax) or ["auto"]
    runs, folded = 1 if runs is None else runs, folded or []
    table = views.TableText(get_game(game), ranges, board, dead, second_board, folded, runs)
    request: dict[str, Any] = range_options.read() | {
        "folded": [text_of(each) for each in folded],
        "game": table.game.name,
        "board": text_of(board),
        "dead": dead,
        "syntax": syntaxes[0] if len(syntaxes) == 1 else syntaxes,
        "method": options.method_of(exact, sample),
        "trials": trials,
        "seed": seed,
        "timeout": timeout,
    }
    if stderr is not None:
        request["target_stderr"] = stderr
    if stakes is not None:
        request["stakes"] = [number_in_flag(each, "--stakes") for each in split_list([stakes])]

    with connection.open(scheduler) as api:
        run = _Run(api, texts, request, table, destinations)
        if view == "--seats":
            run.seats(show, second_board=second_board, runs=runs, shares=show.shares)
        elif view == "--hands":
            run.hands(show.top)
        elif view == "--next-card":
            run.next_card()
        elif view == "--flops":
            run.flops(show.top, thresholds)
        else:
            from gpu_equity.cli.breakdown_view import show_breakdown

            show_breakdown(api, texts, request, table, destinations)


@dataclass
class _Run:
    """A method per view, which computes it and delivers it."""

    api: Api
    texts: list[str]
    request: dict[str, Any]
    table: views.TableText
    destinations: PlotDestinations

    def seats(self, show: DisplayOptions, **more: Any) -> None:
        meter = Meter()

        def on_progress(progress: Progress) -> None:
            meter.update(progress.fraction, views.estimate(progress))

        try:
            with meter:
                result = self.api.equity(self.texts, progress=on_progress, **self.request, **more)
        except (KeyboardInterrupt, DeadlineError):
            if meter.note:
                print_notice("so far", meter.note)
            raise
        parts = views.seats(result, self.table, show.categories)
        self.destinations.send(parts, lambda: print_json(result))
        warn(result.warnings)

    def hands(self, top: int | None) -> None:
        with Meter():
            found = self.api.hand_equities(self.texts, **self.request)
            curves = [] if self.destinations.plot is None else [found]
            if curves and len(self.texts) == 2 and not self.table.game.omaha:  # where it is cheap
                from gpu_equity.cli.breakdown_view import hands_of_seat

                curves.append(hands_of_seat(self.api, self.texts, 1, self.request))
        parts = rankings.hands(found, self.table, top, curves)
        self.destinations.send(parts, lambda: print_json(found))
        warn(found.warnings)

    def next_card(self) -> None:
        with Meter():
            found = self.api.next_card_equities(self.texts, **self.request)
        self.destinations.send(views.next_cards(found, self.table), lambda: print_json(found))
        warn(found.warnings)

    def flops(self, top: int | None, thresholds: list[float]) -> None:
        with Meter() as meter:

            def on_progress(now: Progress) -> None:
                meter.update(now.fraction, plural(now.trials, "trial") if now.trials else "")

            found = self.api.flop_equities(self.texts, progress=on_progress, **self.request)
        ladder = {"at_least": thresholds, "reached": rankings.reached(found, thresholds)}
        parts = rankings.flops(found, self.table, top, thresholds)
        self.destinations.send(parts, lambda: print_json(found, **ladder))
        warn(found.warnings)

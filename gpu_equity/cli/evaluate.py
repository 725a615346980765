"""``gpu-equity eval``."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from gpu_equity.cli import evaluate_views as views
from gpu_equity.cli import options
from gpu_equity.cli.connection import Connection
from gpu_equity.cli.destinations import PlotDestinations
from gpu_equity.cli.files import ordering_of, read_file, text_of
from gpu_equity.cli.meter import Meter
from gpu_equity.cli.options import flag, option, refuse
from gpu_equity.cli.output import print_json, warn
from gpu_equity.games import Game, get_game
from gpu_equity_client.cards import format_cards, parse_cards
from gpu_equity_client.errors import CardError, InvalidInputError

_BINS = 10
_PANEL = "Symbols and formulas (Hold'em)"


@dataclass
class SymbolOptions:
    """The symbols and formulas to compute, and their inputs."""

    symbols: bool = flag("Print every symbol.", panel=_PANEL)
    symbol: list[str] | None = flag("Print these, such as nouts,prwin.", "NAMES", _PANEL)
    formula: list[str] | None = flag("Print this expression. Repeatable.", "TEXT", _PANEL)
    formulas: Path | None = flag("A file of f$ formulas and hand lists.", "PATH", _PANEL)
    var: list[str] | None = flag("Table state, such as pot=100.", "NAME=VALUE", _PANEL)
    opponents: int | None = flag("For prwin, prtie, prlos and features. Default: 1.", "N", _PANEL)

    def context(self) -> dict[str, Any]:
        """The keyword arguments that symbols and formulas share."""
        variables = {}
        for assignment in options.split_list(self.var):
            name, equals, value = assignment.partition("=")
            if not name or not equals:
                raise InvalidInputError(f"--var takes NAME=VALUE, not {assignment!r}")
            variables[name] = options.number_in_flag(value, f"--var {name}")
        return {
            "opponents": 1 if self.opponents is None else self.opponents,
            "formulas": None if self.formulas is None else read_file(self.formulas),
            "variables": variables,
        }

    def groups(self) -> dict[str, tuple[str, ...]]:
        """The names of the symbols that were asked for, grouped under headings."""
        groups = {}
        if self.symbols:
            from gpu_equity.symbols import CATALOGUE, LIST_SYMBOLS

            groups = CATALOGUE | ({"Hand lists": LIST_SYMBOLS} if self.formulas else {})
        return groups | ({"Symbol": tuple(options.split_list(self.symbol))} if self.symbol else {})


@dataclass
class AverageOptions:
    """A range to average a formula over."""

    range: str | None = flag("Average --formula over this range.", "RANGE", "Ranges")
    street: str | None = flag("Deal on to the flop, turn or river.", "NAME", "Ranges")
    dead: str | None = flag("Cards that are out of the deck.", "CARDS", "Ranges")
    syntax: options.Syntax = "auto"
    ordering: options.Ordering = None
    exact: options.Exact = False
    sample: options.Sample = False


def evaluate(
    hands: Annotated[
        list[str] | None,
        typer.Argument(metavar="HAND", help="Hole cards. The board may follow the last hand."),
    ] = None,
    *,
    board: Annotated[str, option("--board", "0 to 5 cards.", "CARDS")] = "",
    game: options.GameName = "holdem",
    features: Annotated[
        bool, option("--features", "Also EHS, the potentials and a histogram of river equity.")
    ] = False,
    bins: Annotated[
        int | None, option("--bins", "Bins of that histogram. Default: 10.", "N")
    ] = None,
    destinations: PlotDestinations,
    timeout: options.Timeout = None,
    wanted: SymbolOptions,
    average: AverageOptions,
    trials: Annotated[
        int | None, option("--trials", "Trials for sampled values.", "COUNT", "Method")
    ] = None,
    seed: options.Seed = None,
    connection: Connection,
) -> None:
    """Rate hands on a board, print their symbols or features, or average a formula over a range."""
    rules, groups, expressions = get_game(game), wanted.groups(), wanted.formula or []
    if not groups and not expressions:
        unused: dict[str, object] = {"--formulas": wanted.formulas, "--var": wanted.var}
        unused |= {} if features else {"--trials": trials, "--opponents": wanted.opponents}
        unused |= {"--range": average.range}
        refuse(unused, "needs --formula" + " or --symbols" * (average.range is None))
    elif rules.name != "holdem":
        raise InvalidInputError(f"symbols and formulas are for holdem, not {rules.name}")
    if not features:
        refuse({"--bins": bins, "--plot": destinations.plot}, "needs --features")
    request = wanted.context()
    request.update(trials=trials, seed=seed, timeout=timeout)

    if average.range is not None:
        if hands or groups or features or len(expressions) != 1:
            raise InvalidInputError(
                "--range takes one --formula, and no hands, symbols or features"
            )
        _average(connection, expressions[0], average, request | {"board": board}, destinations)
        return
    unused = {"--street": average.street, "--dead": average.dead, "--ordering": average.ordering}
    unused |= {"--exact": average.exact, "--sample": average.sample}
    refuse(unused | {"--syntax": average.syntax != "auto"}, "needs --range")

    holes, board = read_hands(hands or [], board, rules)
    names = list(dict.fromkeys(name for group in groups.values() for name in group))
    with connection.open() as api, Meter():
        values = api.evaluate(holes, board, game=rules.name, timeout=timeout)
        symbols = api.symbols(holes, board, names, **request) if names else {}
        formulas = {
            each: api.formula(text_of(each), holes, board, **request) for each in expressions
        }
        found = None
        if features:
            shared = {name: request[name] for name in ("opponents", "trials", "seed", "timeout")}
            shared |= {"game": rules.name, "bins": _BINS if bins is None else bins}
            found = api.features(
                holes, board, names=[*views.SINGLE_FEATURES, "histogram"], **shared
            )

    parts = list(views.ratings(holes, board, rules, values, symbols | formulas))
    for title, group in groups.items():
        parts += views.figures(title, holes, {name: symbols[name] for name in group})
    parts += views.figures("Formula", holes, formulas) if formulas else []
    parts += views.features(holes, found) if found else []
    more: dict[str, object] = {"category": views.categories(values), "symbols": symbols}
    more |= {"formulas": formulas, "features": found}
    more = {name: value for name, value in more.items() if value}
    destinations.send(parts, lambda: print_json(values, **more))


def read_hands(texts: list[str], board: str, game: Game) -> tuple[list[str], str]:
    """The hands and the board, which without ``--board`` may follow the last hand.

    >>> read_hands(["AsKs", "Qs Js Ts"], "", get_game("holdem"))
    (['AsKs'], 'QsJsTs')
    """
    if not texts:
        raise InvalidInputError("give a hand, such as: gpu-equity eval AsKs --board QsJsTs")
    hands, common = [parse_cards(text) for text in texts], parse_cards(board)
    if not common and len(hands) > 1 and len(hands[-1]) != game.hole:
        common = hands.pop()
    elif not common and len(hands) == 1 and len(hands[0]) >= game.hole + 3:
        hands, common = [hands[0][: game.hole]], hands[0][game.hole :]
    for cards in hands:
        if len(cards) != game.hole:
            shown = format_cards(cards)
            raise CardError(f"a hand has {game.hole} cards in {game.name}, unlike {shown!r}")
        if twice := set(cards) & set(common):
            raise CardError(f"duplicate card {format_cards([max(twice)])}: it is on the board")
    return [format_cards(cards) for cards in hands], format_cards(common)


def _average(
    connection: Connection,
    expression: str,
    average: AverageOptions,
    request: dict[str, Any],
    destinations: PlotDestinations,
) -> None:
    with connection.open() as api, Meter():
        found = api.formula_average(
            text_of(expression),
            text_of(average.range or ""),
            dead=average.dead or "",
            street=average.street,
            syntax=average.syntax,
            ordering=ordering_of(average.ordering),
            method=options.method_of(average.exact, average.sample),
            **request,
        )
    destinations.send(views.average(expression, found), lambda: print_json(found))
    warn(found.warnings)

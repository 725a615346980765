"""From a request's ranges, boards and dead cards to a checked ``Table``."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from gpu_equity.cards import card_fault, cards_in, mask_of, read_cards
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.folds import Folds
from gpu_equity.engine.deal.table import Slot, Table, slot_of
from gpu_equity.games import Game
from gpu_equity.ranges import Range
from gpu_equity_client.cards import card_name
from gpu_equity_client.errors import (
    CardError,
    EquityError,
    ImpossibleDealError,
    InvalidInputError,
    RangeError,
)
from gpu_equity_client.inputs import CardsInput, OrderingInput, RangeInput, Strategy
from gpu_equity_client.results import EquityWarning

_ONE_CARD = r"(?:10|[2-9tjqka])[cdhs♣♦♥♠]"
_ONLY_CARDS = re.compile(rf"(?:[\s,;\[\]]*{_ONE_CARD})*[\s,;\[\]]*", re.I)
_WHOLE_BOARDS = re.compile(
    rf"\s*(?:{_ONE_CARD}){{3,5}}(?:\s*[,;\n]\s*(?:{_ONE_CARD}){{3,5}})+[\s,;]*", re.I
)
_NO_FOLDS = Folds()


@dataclass(slots=True)
class RangeOptions:
    """The dialect of a request's ranges, and what their percentages and filters refer to."""

    syntax: str | Sequence[str] = "auto"
    ordering: OrderingInput = None
    strategy: Strategy | None = None
    pot: float | None = None
    versus: RangeInput | None = None


@dataclass(slots=True)
class Seating:
    """A table, with its expanded ranges and their warnings."""

    table: Table
    """As requested, before ``narrowed`` removes the combos that known cards block."""
    ranges: list[Range]
    warnings: list[EquityWarning]
    board_count: int | None = None
    """If the board is a range: how many boards it stands for, of ``board_size`` cards each."""
    board_size: int | None = None


def seat(
    core: Core,
    sources: Sequence[RangeInput],
    game: Game,
    board: CardsInput,
    dead: CardsInput,
    options: RangeOptions,
    second_board: CardsInput | None = None,
    folded: Sequence[RangeInput] = (),
    runs: int = 1,
) -> Seating:
    """Check and expand everything that a request says about the cards."""
    seats = len(sources)
    syntaxes = seat_syntaxes(options.syntax, seats, len(folded))
    dead_cards = read_cards(dead, game, "the dead cards")
    others = () if second_board is None else read_board(second_board, game, "the second board")
    board_count = 1 if second_board is None else 2
    check_seats(seats, game, len(dead_cards), board_count, 2, len(folded))
    gone = dead_cards + others

    warnings = list(core.warnings)
    common = fixed_board(board, game)
    if gone and (fault := card_fault((common or ()) + gone, game, "the board and dead cards")):
        raise fault

    known, folds = common or (), _NO_FOLDS
    if folded:
        folds = Folds()
        for number, (source, syntax) in enumerate(zip(folded, syntaxes[seats:], strict=True)):
            expand = partial(expand_range, core, source, game, syntax, known, options=options)
            folds.add(number, expand, gone, game)
        warnings += folds.warnings

    counts: tuple[int, int] | tuple[()] = ()
    if common is None:
        possible = folds.avoided_by(partial(board_range, core, board, game), gone, "board")
        warnings += possible.warnings
        boards, counts = [slot_of(possible, 5)], (possible.count, possible.size)
    else:
        boards = [Slot(mask_of(common), None, 5 - len(common))]
    if second_board is not None:
        boards.append(Slot(mask_of(others), None, 5 - len(others)))

    ranges, slots, held = [], [], boards[0].known
    for number, source in enumerate(sources):
        try:
            asked = core, source, game, syntaxes[number], known
            if folds.cards:
                ranges.append(
                    folds.avoided_by(partial(expand_range, *asked, options=options), gone)
                )
            else:
                ranges.append(expand_range(*asked, gone, options))
        except EquityError as error:
            error.seat = number
            raise
        if ranges[-1].warnings:
            warnings += [replace(warning, seat=number) for warning in ranges[-1].warnings]
        slots.append(slot_of(ranges[-1], game.hole))
        if twice := slots[-1].known & held:
            name = card_name(cards_in(twice)[-1])
            raise CardError(f"duplicate card {name}: it is also dealt elsewhere", seat=number)
        held |= slots[-1].known
    table = Table(game, seats, slots + boards, mask_of(dead_cards + folds.cards))
    if folds.slots:
        table.slots[seats:seats] = folds.slots.values()
        table.seats, table.folded = seats + len(folds.slots), tuple(folds.slots)
    if runs > 1 and (to_come := sum(slot.needs for slot in boards)):
        held = len(dead_cards) + (seats + len(folded)) * game.hole + 5 * board_count - to_come
        _check_runs(runs, to_come, len(game.deck) - held)
        table.runs = runs
    return Seating(table, ranges, warnings, *counts)


def _check_runs(runs: int, to_come: int, left: int) -> None:
    if runs * to_come > left:
        raise ImpossibleDealError(
            f"too many runs: {runs} runs need {runs * to_come} cards, and the deck has {left} "
            f"left, enough for {left // to_come}"
        )


def expand_range(
    core: Core,
    source: RangeInput,
    game: Game,
    syntax: str,
    board: tuple[int, ...],
    dead: tuple[int, ...],
    options: RangeOptions,
    size: int | None = None,
) -> Range:
    """Expand one range."""
    return core.expander.expand(
        source,
        game=game,
        syntax=syntax,
        board=board,
        dead=dead,
        size=size,
        ordering=options.ordering,
        strategy=options.strategy,
        pot=options.pot,
        versus=options.versus,
    )


def check_seats(
    seats: int, game: Game, dead: int = 0, boards: int = 1, fewest: int = 2, folded: int = 0
) -> None:
    """Refuse too few seats, or more than the deck holds."""
    if seats < fewest:
        raise InvalidInputError(f"equity needs at least {fewest} seats, not {seats}")
    most = (len(game.deck) - dead - 5 * boards) // game.hole
    if seats + folded > most:
        beside = f" beside {dead} dead cards" if dead else ""
        asked = f"{seats} and {folded} folded" if folded else seats
        raise ImpossibleDealError(
            f"too many seats: the {game.name} deck holds {max(most, 0)}{beside}, not {asked}"
        )


def read_board(value: CardsInput, game: Game, name: str = "the board") -> tuple[int, ...]:
    """Read 0 to 5 cards."""
    cards = read_cards(value, game, name)
    if len(cards) > 5:
        raise CardError(f"{name} has {len(cards)} cards, and a board holds at most 5")
    return cards


def fixed_board(board: CardsInput, game: Game) -> tuple[int, ...] | None:
    """The board's cards, or ``None`` if it is a range of boards."""
    if not isinstance(board, str):
        return read_board(board, game)
    return _fixed_board_text(board, game) if len(board) <= 200 else None


@lru_cache(maxsize=1024)
def _fixed_board_text(text: str, game: Game) -> tuple[int, ...] | None:
    if _WHOLE_BOARDS.fullmatch(text):
        return None
    try:
        return read_board(text, game)
    except CardError as error:
        unreadable = error.position is not None and not _ONLY_CARDS.fullmatch(text)
        if unreadable:
            return None
        raise


def board_range(core: Core, text: str, game: Game, dead: tuple[int, ...] = ()) -> Range:
    """Expand a board that is not plain cards."""
    try:
        return core.expander.expand_boards(text, game=game, dead=dead)
    except RangeError as error:
        cause = f"the board is neither cards nor a range of boards: {error.cause}"
        raise RangeError(cause, text=error.text, position=error.position) from None


def seat_syntaxes(syntax: str | Sequence[str], seats: int, folded: int = 0) -> Sequence[str]:
    """One dialect's name for each seat, and then for each folded range."""
    if isinstance(syntax, str):
        return [syntax] * (seats + folded)
    if len(syntax) == 1:
        return list(syntax) * (seats + folded)
    if len(syntax) not in (seats, seats + folded):
        more = f", and may add one for each of the {folded} folded ranges" if folded else ""
        raise InvalidInputError(
            f"syntax must be one name, or one for each of the {seats} seats{more}"
        )
    return [*syntax, *["auto"] * (seats + folded - len(syntax))]

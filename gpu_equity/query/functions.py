"""PQL's functions. Most are written in PQL itself, on top of a few of the kernel's instructions.

A parameter's name gives its type: ``p`` a player, ``s`` a street, ``t`` a hand type, ``c`` a flop
category, ``x`` and ``n`` numbers, ``hi`` and ``lo`` ratings, ``R`` and ``S`` sets of ranks, and
``text`` a string. Names that begin with an underscore are not part of the language.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import Any, NamedTuple, Protocol

import numpy as np

from gpu_equity.cards import card_fault
from gpu_equity.evaluator import definition
from gpu_equity.evaluator.tables import KEY_BITS, LAYOUT
from gpu_equity.games import STRAIGHT, Game
from gpu_equity.kernels.layout import lookup_tables
from gpu_equity.kernels.specs.query import NOBODY, Op, Test
from gpu_equity.query import terms
from gpu_equity.query.labels import FLOP_CATEGORIES, STREETS, classes
from gpu_equity.query.terms import Term, TermError, Type, Values, constant, looked_up, up_to
from gpu_equity_client.cards import RANKS, parse_cards
from gpu_equity_client.errors import CardError

PARAMETERS = {
    "p": Type.PLAYER,
    "s": Type.STREET,
    "t": Type.HAND_TYPE,
    "c": Type.FLOP_CATEGORY,
    "x": Type.NUMBER,
    "n": Type.NUMBER,
    "hi": Type.HI_RATING,
    "lo": Type.LO_RATING,
    "R": Type.RANK_SET,
    "S": Type.RANK_SET,
    "text": Type.STRING,
    "range": Type.STRING,
    "any": None,
}

_DEFINITIONS = """
riverEquity(p) = _equity(fractionalRiverEquity(p))
scoops(p) = riverEquity(p) = 1
wins(p) = scoops(p)
winsHi(p) = hiRating(p, river) > _rivalHi(p, river)
tiesHi(p) = hiRating(p, river) = _rivalHi(p, river)
winsLo(p) = loRating(p, river) > _rivalLo(p, river)
tiesLo(p) = madeLo(p, river) and loRating(p, river) = _rivalLo(p, river)
equity(p, s) = HvHEquity(p, s)
minEquity(p, s, x) = HvHEquity(p, s) >= x
minHvHEquity(p, s, x) = HvHEquity(p, s) >= x
HvREquity(p, s) = _againstRanges(p, s)
minHvREquity(p, s, x) = _testAgainstRanges(p, s, x) >= x
HvPerceivedRangeEquity(p, s, range) = _againstRange(p, s, range)
minHvPerceivedRangeEquity(p, s, range, x) = _testAgainstRange(p, s, range, x) >= x

exactHandType(p, s, t) = handType(p, s) = t
minHandType(p, s, t) = handType(p, s) >= t
exactFlopHandCategory(p, c) = flopHandCategory(p) = c
minFlopHandCategory(p, c) = flopHandCategory(p) >= c
minHiRating(p, s, hi) = hiRating(p, s) >= hi
minLoRating(p, s, lo) = loRating(p, s) >= lo
bestHiRating(p, s) = hiRating(p, s) >= _rivalHi(p, s)
bestLoRating(p, s) = madeLo(p, s) and loRating(p, s) >= _rivalLo(p, s)
madeLo(p, s) = _number(loRating(p, s)) > 0
overpair(p, s) = _nth(1, duplicatedHandRanks(p, s)) > _nth(1, boardRanks(s))
pocketPair(p) = rankCount(duplicatedHandRanks(p, preflop)) > 0

minOutsToHandType(p, s, t, n) = outsToHandType(p, s, t) >= n
threeFlush(p, s) = _towardFlush(p, s) >= 3
fourFlush(p, s) = _towardFlush(p, s) >= 4

monotoneBoard(s) = boardSuitCount(s) = 1
twoToneBoard(s) = boardSuitCount(s) = 2
rainbowBoard(s) = _mostSuited(s) <= 1
flushingBoard(s) = _mostSuited(s) >= 3
pairedBoard(s) = rankCount(duplicatedBoardRanks(s)) > 0
boardLoCardCount(s) = rankCount(_common(boardRanks(s), _lowRanks()))
boardHasOneDistinctLoCard(s) = boardLoCardCount(s) = 1
boardHasTwoDistinctLoCards(s) = boardLoCardCount(s) = 2
boardAllowsMadeLo(s) = boardLoCardCount(s) >= 3
turnCard() = _card(turn)
riverCard() = _card(river)

intersectingHandRanks(p, s) = _common(handRanks(p, s), boardRanks(s))
nonIntersectingHandRanks(p, s) = _less(handRanks(p, s), intersectingHandRanks(p, s))
_less(R, S) = _ranks(_number(R) - _number(S))
hasTopBoardRank(p, s) = _holds(handRanks(p, s), _nth(1, boardRanks(s)))
hasSecondBoardRank(p, s) = _holds(handRanks(p, s), _nth(2, boardRanks(s)))
maxRank(R) = _rank(_nth(1, R), 'maxRank has no value: the set of ranks is empty')
minRank(R) = _rank(_nth(rankCount(R), R), 'minRank has no value: the set of ranks is empty')
nthRank(n, R) = _rank(_nth(n, R), 'nthRank has no value: the set has too few ranks, or is empty')
handRanking(p) = handRankingFor(p, '10h')
"""

MISSPELT = {
    "suitcount": "boardSuitCount",
    "boardintersections": "handBoardIntersections",
    "distinctloboardcardcount": "boardLoCardCount",
}
"""Names that the examples of PQL's manual use, and that its table of functions lacks."""


class Scope(Protocol):
    """What a function can know about its query."""

    game: Game
    players: list[str]

    def in_range(self, seat: int, text: str) -> Term:
        """Whether a hand is in a range."""

    def board_in_range(self, text: str) -> Term:
        """Whether the board is in a range of boards."""

    def percentile(self, seat: int, order: str) -> Term:
        """The least N for which a hand is in ``N%``."""


class Call(NamedTuple):
    """One use of a function."""

    scope: Scope
    name: str
    """As the query has it, even inside another function's definition."""
    at: int

    def require(self, holds: object, needs: str) -> None:
        """Refuse a use that makes no sense."""
        if not holds:
            raise TermError(f"{self.name} needs {needs}")


class Nested(NamedTuple):
    """An equity that the engine works out for each deal that asks."""

    seat: int
    street: int
    against: str | None
    """A range's text; "" for the other players' ranges; ``None`` for their hands."""
    tested: bool
    """Whether it is only compared with a threshold."""
    at: int


class Function(NamedTuple):
    """``body`` is PQL, or takes a ``Call`` and the arguments.

    A player or a street comes as a number, and a ``range`` as text. The others come as terms.
    """

    name: str
    parameters: list[str]
    body: str | Callable[..., Term]


FUNCTIONS: dict[str, Function] = {}
"""By name, in lower case."""


def _define(signature: str, body: str | Callable[..., Term]) -> None:
    name, *parameters = re.findall(r"\w+", signature)
    FUNCTIONS[name.lower()] = Function(name, parameters, body)


def _defined(signature: str) -> Callable[[Callable[..., Term]], None]:
    return lambda body: _define(signature, body)


def _instruction(
    signature: str, op: Op, kind: Type, count: int | Callable[[Game], Values], **options: Any
) -> None:
    """A function that is one instruction, with ``count`` possible values from 0.

    The options are ``streets``, those that it allows; ``low``, if it needs a game with a low; and
    ``test``.
    """

    def body(call: Call, *arguments: Any) -> Term:
        given = dict(zip(re.findall(r"\w+", signature)[1:], arguments, strict=True))
        seat, street, game = given.pop("p", NOBODY), given.pop("s", 0), call.scope.game
        streets = options.get("streets", STREETS)
        call.require(STREETS[street] in streets, f"the {' or the '.join(streets)}")
        call.require(game.hilo or not options.get("low"), f"a game with a low, not {game.name}")
        if seat != NOBODY and op in (Op.RANKS, Op.PAIRED_RANKS):
            street = 0
        values = up_to(count) if isinstance(count, int) else count(game)
        data = options.get("test", 0), 0
        return Term(op, kind, (*given.values(),), values, (), seat, street, data)

    _define(signature, body)


@cache
def strengths(game: Game) -> Values:
    """Every high rating, also of fewer than five cards."""
    pokervals = np.asarray(lookup_tables(game)).view(LAYOUT)["pokerval"].ravel()
    keys = np.flatnonzero(pokervals)
    return np.unique(keys >> KEY_BITS << 20 | pokervals[keys] & definition.NIBBLES).astype(float)


def _lows(_: Game) -> Values:
    return np.unique([0.0, *map(definition.low_value, combinations([12, *range(7)], 5))])


for _line in filter(None, _DEFINITIONS.splitlines()):
    _define(*_line.split(" = ", 1))

_DRAWING = ("flop", "turn")
_instruction("handType(p, s)", Op.CATEGORY, Type.HAND_TYPE, 9)
_instruction("hiRating(p, s)", Op.HIGH, Type.HI_RATING, strengths)
_instruction("loRating(p, s)", Op.LOW, Type.LO_RATING, _lows, low=True)
_instruction("_rivalHi(p, s)", Op.RIVAL_HIGH, Type.HI_RATING, strengths)
_instruction("_rivalLo(p, s)", Op.RIVAL_LOW, Type.LO_RATING, _lows)
_instruction("nutHi(p, s)", Op.IS, Type.BOOLEAN, 2, test=Test.NUT_HIGH)
_instruction("nutHiForHandType(p, s)", Op.IS, Type.BOOLEAN, 2, test=Test.NUT_OF_CATEGORY)
_instruction("nutLo(p, s)", Op.IS, Type.BOOLEAN, 2, test=Test.NUT_LOW, low=True)
for _name, _test in (
    ("outsToHandType(p, s, t)", Test.IMPROVED_TO),
    ("nutHiOuts(p, s)", Test.NUT_HIGH),
    ("nutLoOuts(p, s)", Test.NUT_LOW),
):
    _instruction(_name, Op.OUTS, Type.NUMBER, 48, test=_test, streets=_DRAWING, low="Lo" in _name)
_instruction("_towardFlush(p, s)", Op.SUITED, Type.NUMBER, 8)
_instruction("_mostSuited(s)", Op.SUITED, Type.NUMBER, 6)
_instruction("boardSuitCount(s)", Op.SUITS, Type.NUMBER, 5)
_instruction("_card(s)", Op.CARD, Type.CARD, 52)
_instruction("boardRanks(s)", Op.RANKS, Type.RANK_SET, 1 << 13)
_instruction("handRanks(p, s)", Op.RANKS, Type.RANK_SET, 1 << 13)
_instruction("duplicatedBoardRanks(s)", Op.PAIRED_RANKS, Type.RANK_SET, 1 << 13)
_instruction("duplicatedHandRanks(p, s)", Op.PAIRED_RANKS, Type.RANK_SET, 1 << 13)
_instruction("handBoardIntersections(p, s)", Op.MATCHES, Type.NUMBER, 7)
_instruction("rankCount(R)", Op.COUNT_BITS, Type.NUMBER, 14)
_instruction("_common(R, S)", Op.COMMON, Type.RANK_SET, 1 << 13)

_define("_number(any)", lambda _, term: term.typed(Type.NUMBER))
_define("_equity(x)", lambda _, term: term.typed(Type.EQUITY))
_define("_ranks(x)", lambda _, term: term.typed(Type.RANK_SET, up_to(1 << 13)))
_define("_lowRanks()", lambda _: constant(1 << 12 | 127, Type.RANK_SET))
_define("inRange(p, range)", lambda call, seat, text: call.scope.in_range(seat, text))
_define("boardInRange(range)", lambda call, text: call.scope.board_in_range(text))
_define("handRankingFor(p, range)", lambda call, seat, text: call.scope.percentile(seat, text))


@_defined("fractionalRiverEquity(p)")
def _share(call: Call, seat: int) -> Term:
    parts = [Fraction(0), *(Fraction(1, n + 1) for n in range(len(call.scope.players)))]
    halves = [(a + b) / 2 for a, b in product(parts, repeat=2)] if call.scope.game.hilo else []
    values = np.unique([*map(float, parts + halves)])
    return Term(Op.SHARE_OF_POT, Type.FRACTION, (), values, seat=seat, street=3)


@_defined("winningHandType()")
def _winning_hand_type(call: Call) -> Term:
    call.require(call.scope.players, "a player in FROM")
    best = Term(Op.RIVAL_HIGH, Type.HI_RATING, street=3)
    return Term(Op.INDEX_OF, Type.HAND_TYPE, (best,), up_to(9), data=up_to(9) * (1 << 20))


def _nested(call: Call, seat: int, street: int, against: str | None, threshold: Any = None) -> Term:
    asked = Nested(seat, street, against, threshold is not None, call.at)
    operands = () if threshold is None else (threshold,)
    return Term(Op.NESTED, Type.EQUITY, operands, seat=seat, street=street, data=asked)


_define("_againstRanges(p, s)", lambda call, p, s: _nested(call, p, s, ""))
_define("_testAgainstRanges(p, s, x)", lambda call, p, s, x: _nested(call, p, s, "", x))
_define("_againstRange(p, s, range)", lambda call, p, s, text: _nested(call, p, s, text or " "))
_define(
    "_testAgainstRange(p, s, range, x)",
    lambda call, p, s, text, x: _nested(call, p, s, text or " ", x),
)


@_defined("HvHEquity(p, s)")
def _hand_against_hands(call: Call, seat: int, street: int) -> Term:
    if street < 3:
        return _nested(call, seat, street, None)
    share: Any = FUNCTIONS["fractionalriverequity"].body
    return Term.typed(share(call, seat), Type.EQUITY)


@_defined("flopHandCategory(p)")
def _flop_category(call: Call, seat: int) -> Term:
    first = FLOP_CATEGORIES.index("flopstraight") - STRAIGHT
    made = [first + each if each >= STRAIGHT else 0 for each in call.scope.game.order]
    strong = looked_up(Term(Op.CATEGORY, Type.NUMBER, seat=seat, street=1), made, Type.NUMBER)
    weak = Term(Op.FLOP_CLASS, Type.NUMBER, seat=seat, street=1)
    found = terms.case([terms.compared(">", strong, constant(0))], [strong, weak])
    return found.typed(Type.FLOP_CATEGORY, up_to(len(FLOP_CATEGORIES)))


@_defined("fiveCardHiHandNumber(p, s)")
def _hand_number(call: Call, seat: int, street: int) -> Term:
    call.require(street, "five cards, and so the flop, the turn or the river")
    every = strengths(call.scope.game)
    five = every[every % 16 > 0]
    index = terms.index_of(Term(Op.HIGH, Type.HI_RATING, seat=seat, street=street), five)
    return terms.calculated("-", constant(len(five)), index, call.at)


@_defined("cardsPlay(p, s)")
def _cards_play(call: Call, seat: int, street: int) -> Term:
    call.require(not call.scope.game.omaha, "Hold'em: in Omaha two cards always play")
    call.require(street > 1, "the turn or the river")
    return Term(Op.CARDS_PLAYING, Type.NUMBER, (), up_to(3), seat=seat, street=street)


@_defined("straightBoard(s)")
def _straight_board(call: Call, street: int) -> Term:
    lowest = call.scope.game.lowest_rank
    runs = np.array([15 << lowest | 1 << 12, *(31 << rank for rank in range(lowest, 9))])
    possible = (np.bitwise_count(np.arange(1 << 13)[:, None] & runs) >= 3).any(axis=1)
    return looked_up(Term(Op.RANKS, Type.RANK_SET, street=street), possible, Type.BOOLEAN)


@_defined("_nth(n, R)")
def _nth(call: Call, n: Term, ranks: Term) -> Term:
    """1 + the n-th highest rank, or 0."""
    call.require(n.values is not None and not (n.values % 1).any(), "a whole number")
    return Term(Op.NTH_BIT, Type.NUMBER, (n, ranks), up_to(14))


@_defined("_holds(R, n)")
def _holds(call: Call, ranks: Term, nth: Term) -> Term:
    bit = looked_up(nth, [0, *(1 << rank for rank in range(13))], Type.RANK_SET)
    return terms.compared(">", Term(Op.COMMON, Type.NUMBER, (ranks, bit)), constant(0))


@_defined("_rank(n, range)")
def _rank(call: Call, nth: Term, cause: str) -> Term:
    rank = looked_up(nth, [0, *range(13)], Type.RANK)
    return terms.case(
        [terms.compared(">", nth, constant(0))], [rank, terms.failure(cause, call.at)]
    )


@_defined("toString(any)")
def _to_string(call: Call, term: Term) -> Term:
    return terms.as_string(*classes(term, call.scope.game, call.scope.players))


def _converter(name: str, kind: Type, size: int, value: Callable[[Any, Game], int]) -> None:
    """A function of a string that holds ``size`` cards."""

    def body(call: Call, text: Term) -> Term:
        found = []
        for each in text.labels:
            try:
                cards = parse_cards(each)
            except CardError as error:
                raise TermError(f"{call.name}: {error.cause}") from None
            call.require(len(cards) == size, f"{size} card{'s' * (size > 1)}, not {each!r:.40}")
            if fault := card_fault(cards, call.scope.game, call.name):
                raise TermError(fault.cause)
            found.append(value(cards, call.scope.game))
        return looked_up(text, found, kind)

    _define(f"{name}(text)", body)


def _high(cards: list[int], game: Game) -> int:
    return definition.strength_of(definition.best_hand(cards[:2], cards[2:], game), game)


_converter("toCard", Type.CARD, 1, lambda cards, _: int(cards[0]))
_converter("rateHiHand", Type.HI_RATING, 5, _high)
_converter("rateLoHand", Type.LO_RATING, 5, lambda x, _: definition.low_value([c >> 2 for c in x]))


@_defined("toRank(text)")
def _to_rank(call: Call, text: Term) -> Term:
    names = [each.strip().upper().replace("10", "T") for each in text.labels]
    call.require({*names} <= {*RANKS}, "one rank, from '2' to 'A'")
    return looked_up(text, [*map(RANKS.index, names)], Type.RANK)

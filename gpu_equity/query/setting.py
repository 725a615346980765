"""A query's FROM clause: its game, players, board and dead cards, and the meaning of its ranges."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from math import comb
from typing import NamedTuple

import numpy as np

from gpu_equity.cards import Masks, card_fault, cards_in, mask_of
from gpu_equity.games import GAMES, Game, get_game
from gpu_equity.kernels.specs.query import NOBODY
from gpu_equity.query import boards, membership, terms
from gpu_equity.query.compiler import require_room
from gpu_equity.query.filters import FilterTerms
from gpu_equity.query.functions import Nested
from gpu_equity.query.parser import Statement, Token, suggestion
from gpu_equity.query.terms import Term, TermError
from gpu_equity.ranges import Expander, Range, check_syntax
from gpu_equity.ranges.dialects.auto import parse_range
from gpu_equity.ranges.expansion.boards import half_card, read_board_text
from gpu_equity.ranges.expansion.evaluation import Context, Evaluation
from gpu_equity.ranges.orders.custom import ordering_key
from gpu_equity.ranges.streets import STREET_CARDS
from gpu_equity.ranges.tree import EVERYTHING, Tree, Weights
from gpu_equity.text import shorten
from gpu_equity_client.cards import parse_cards
from gpu_equity_client.errors import CardError, EquityError, InvalidInputError, QueryError
from gpu_equity_client.inputs import OrderingInput
from gpu_equity_client.results import EquityWarning

MAX_PLAYERS = 21

_KEYS = ("game", "syntax", "board", "dead")
_GAMES = {"omahahi5": "plo5", "omaha85": "plo5_hilo", "omahahi6": "plo6", "omaha86": "plo6_hilo"}
_STUD = {"studhi", "stud8", "razz", "stud"}
_SIZES = (3, 1, 1)
_CARD = r"(?:10|[2-9tjqka])[cdhs♣♦♥♠]"
_CARDS = re.compile(rf"\s*+(?:(?:{_CARD}\s*+)*+|{_CARD}(?:\s*+,\s*+{_CARD}){{2,}}+\s*+)", re.I)
"""Cards in a row, or three or more single ones with commas. Any other comma makes a range."""


class Part(NamedTuple):
    """The flop, turn, river or dead cards: a range, or else cards that may be unknown."""

    size: int
    known: int = 0
    masks: Masks | None = None
    weights: Weights | None = None


class Setting:
    """Reads FROM. It is the ``Scope`` of the query's functions.

    Attributes:
        board: The flop, the turn and the river. They are dealt independently.
        board_weight: What a deal's weight must be multiplied by, so that they are not independent.
    """

    def __init__(
        self, text: str, statement: Statement, expander: Expander, ordering: OrderingInput
    ) -> None:
        self.text, self._expander, self._ordering = text, expander, ordering
        self.warnings: dict[EquityWarning, None] = {}
        given: dict[str, tuple[Token, Token]] = {}
        for name, value in statement.bindings:
            if given.setdefault(name.word, (name, value))[0] is not name:
                raise self._error(f"{shorten(name.text)} is given twice", name)
        keys = {key: given.pop(key)[1] for key in _KEYS if key in given}
        if "game" not in keys:
            near = next((x for x, _ in given.values() if suggestion(x.text, ["game"])), None)
            raise self._error("FROM needs a game, such as game='holdem'", near or statement.token)
        self.game = self._read_game(keys["game"])
        self.syntax = self._read_syntax(keys.get("syntax"))
        self.players = [name.text for name, _ in given.values()]
        if len(given) > MAX_PLAYERS:
            raise self._error(f"a query can have {MAX_PLAYERS} players", statement.token)
        self._texts = [value for _, value in given.values()]
        self._warn_of_misspelt_keys([key for key in _KEYS if key not in keys])

        self._table_bytes = 0
        self.board_weight: Term | None = None
        self.dead = self._read_dead(keys.get("dead"))
        self._dead = tuple(cards_in(self.dead.known))
        self.board = self._read_board(keys.get("board"))
        self._board = self._known_board()
        self.ranges = self._read_ranges()

    def opponents(self, asked: Nested) -> list[Range]:
        """The ranges of a nested equity, which lose no combos to later streets."""
        if asked.against is None:
            return []
        if asked.against:
            return [self._expand(asked.against, ())]
        seen = self._board[: asked.street + 2 if asked.street else 0]
        texts = [x.content for seat, x in enumerate(self._texts) if seat != asked.seat]
        return [self._expand(x, self._board if self._reads_board(x) else seen) for x in texts]

    def in_range(self, seat: int, text: str) -> Term:
        """Whether a hand is in a range, whatever its weight."""
        if not self._reads_board(text):
            return self._counted(membership.in_hands(seat, self._expand(text, (), ())))
        found = []
        for street, parsed in self._expander.parse_streets(text, self.syntax, self.game):
            if street is None and parsed.reads_board and not self._board:
                raise TermError("a board filter needs its street, as in 'flop: @FD'")
            shown = STREET_CARDS[street] if street else len(self._board)
            self.warnings |= dict.fromkeys(parsed.warnings)
            filters = FilterTerms(self.game, seat, shown - 2, partial(self._in_tree, seat))
            found.append(filters.passes(parsed.tree))
        return terms.all_of(found)

    def board_in_range(self, text: str) -> Term:
        """Whether the board is in a range of boards."""
        if sets := self._ordered_boards(text):
            every = reduce(np.bitwise_or, (each for each, _ in sets))
            return self._counted(membership.in_boards(every))
        return membership.is_among(NOBODY, self._flops(text).masks, 3)

    def percentile(self, seat: int, order: str) -> Term:
        """The least N for which a hand is in ``N%``."""
        names = {"10h": None, "9h": None, "6h": "evolved6", "vr": "headsup"}
        if (name := order.strip().lower()) == "3h":
            raise TermError("gpu-equity has no three-handed order; it has '10h', '6h' and 'vr'")
        chosen = ordering_key(names.get(name, name) or self._ordering) or "evolved"
        return membership.percentile(seat, self._expander.order(chosen, self.game), self.game)

    def _in_tree(self, seat: int, tree: Tree) -> Term:
        if tree is EVERYTHING:
            return terms.TRUE
        game, key = self.game, ordering_key(self._ordering)
        order = partial(self._expander.order, key, game) if key else None
        masks, weights = Evaluation(Context(game, game.hole, order=order)).combos(tree)
        held = masks if weights is None else masks[weights > 0]
        return self._counted(membership.is_among(seat, held, game.hole))

    def _counted(self, look_up: Term) -> Term:
        """Refuse too many tables while they are being made."""
        self._table_bytes += getattr(look_up.data, "nbytes", 0)
        require_room(self._table_bytes)
        return look_up

    def _error(self, cause: str, token: Token) -> QueryError:
        return QueryError(cause, text=self.text, position=token.at)

    @contextmanager
    def _inside(self, string: Token, owner: str) -> Iterator[None]:
        """Make the errors of a string point into the query."""
        try:
            yield
        except EquityError as error:
            within = error.position if error.text == string.content else None
            error.cause = f"{shorten(owner)}: {error.cause}"
            error.text, error.position = (
                self.text,
                string.at + (0 if within is None else 1 + within),
            )
            raise

    def _read_game(self, token: Token) -> Game:
        name = token.content.strip().lower()
        if name in _STUD:
            raise self._error(f"{name} is a stud game, and gpu-equity plays only flop games", token)
        try:
            return get_game(_GAMES.get(name, name))
        except InvalidInputError:
            known = ["omahahi", "omaha8", *_GAMES, *GAMES]
            hint = suggestion(name, known) or f"; the games are {', '.join(known)}"
            raise self._error(f"unknown game {shorten(name)!r}{hint}", token) from None

    def _read_syntax(self, token: Token | None) -> str:
        if token is None or (name := token.content.strip().lower()) == "generic":
            return "ppt"
        if name == "classic":
            raise self._error("gpu-equity lacks the classic syntax; use 'generic' or 'auto'", token)
        with self._inside(token, "syntax"):
            return check_syntax(name)

    def _warn_of_misspelt_keys(self, missing: list[str]) -> None:
        for name in self.players:
            word = name.lower()
            near = [key for key in missing if sorted(key) == sorted(word) or word == key + "s"]
            if near or ("board" in missing and word in ("flop", "turn", "river")):
                cause = f"{shorten(name)} is read as a player; did you mean {[*near, 'board'][0]}?"
                self.warnings[EquityWarning("player_name", cause)] = None

    def _plain_cards(self, text: str, others: tuple[int, ...]) -> tuple[int, ...] | None:
        """The cards of a text that is nothing else."""
        if not _CARDS.fullmatch(text):
            return None
        cards = parse_cards(text)
        if fault := card_fault(cards + others, self.game, "the board and dead cards"):
            raise fault
        return cards

    def _read_dead(self, token: Token | None) -> Part:
        if token is None:
            return Part(0)
        with self._inside(token, "dead"):
            if (cards := self._plain_cards(token.content, ())) is not None:
                return Part(len(cards), mask_of(cards))
            size = max(parse_range(token.content, self._board_syntax, self.game, 6).longest, 1)
            found = self._expander.expand(
                token.content, game=self.game, syntax=self._board_syntax, size=size
            )
            return _part(size, found)

    def _read_board(self, token: Token | None) -> list[Part]:
        cards: tuple[int, ...] | None = ()
        if token is not None:
            with self._inside(token, "board"):
                if (cards := self._plain_cards(token.content, self._dead)) is None:
                    return self._board_range(token.content)
                if len(cards) > 5:
                    raise CardError(f"a board holds at most 5 cards, not {len(cards)}")
        assert cards is not None
        return [
            Part(*x)
            for x in zip(_SIZES, map(mask_of, (cards[:3], cards[3:4], cards[4:])), strict=True)
        ]

    def _board_range(self, text: str) -> list[Part]:
        sets = self._ordered_boards(text)
        warned = self.syntax == "auto" and not sets  # by the expansion of its flops
        if not warned and (slip := half_card(text)):
            code, noticed, advice = slip
            message = f"the board {shorten(repr(text))} is a range: {noticed}; {advice}"
            self.warnings[EquityWarning(code, message)] = None
        if not sets:
            return [_part(3, self._flops(text)), Part(1), Part(1)]
        held = [membership.in_boards(each) for each, _ in sets]
        weights = [terms.constant(weight) for _, weight in sets]
        self.board_weight = terms.case(held, [*weights, terms.constant(0)]) if held[1:] else held[0]
        parts = boards.parts_of(reduce(np.bitwise_or, (each for each, _ in sets)))
        if not len(parts[0]):
            raise InvalidInputError("the range is empty: no board matches it")
        return [
            Part(size, 0, None if len(masks) == comb(len(self.game.deck), size) else masks)
            for size, masks in zip(_SIZES, parts, strict=True)
        ]

    @property
    def _board_syntax(self) -> str:
        return self.syntax if self.syntax in ("slice", "filter", "auto") else "ppt"

    def _ordered_boards(self, text: str) -> list[tuple[Masks, float]]:
        """The boards of each weight, or none if the range is one of flops."""
        syntax = self._board_syntax
        written = read_board_text(text, everyday=syntax == "auto")
        with written.errors_located():
            parsed = parse_range(written.source.text, syntax, self.game, 5, ordered=True)
        if parsed.longest <= 3:
            return []
        self.warnings |= dict.fromkeys(parsed.warnings)
        if sets := boards.weighted_sets(parsed.tree, self.game):
            return sets
        raise InvalidInputError("the range is empty: every board has weight 0")

    def _flops(self, text: str) -> Range:
        found = self._expander.expand(text, game=self.game, syntax=self._board_syntax, size=3)
        self.warnings |= dict.fromkeys(found.warnings)
        return found

    def _known_board(self) -> tuple[int, ...]:
        """The board's cards, up to the first street that is not known."""
        cards: list[int] = []
        for size, known, masks, _ in self.board:
            cards += cards_in(int(masks[0]) if masks is not None and len(masks) == 1 else known)
            if len(cards) < 3 or (masks is None and known.bit_count() < size):
                break
            if masks is not None and len(masks) > 1:
                break
        return tuple(cards)

    def _read_ranges(self) -> list[Range]:
        found, held = [], list[int]()
        for seat, (name, token) in enumerate(zip(self.players, self._texts, strict=True)):
            with self._inside(token, name):
                found.append(self._expand(token.content, self._board, seat=seat))
                held += cards_in(int(found[-1].masks[0])) if found[-1].count == 1 else ()
                if fault := card_fault(held, self.game, "the players' hands"):
                    raise fault
        return found

    def _reads_board(self, text: str) -> bool:
        return self._expander.reads_board(text, self.game, self.syntax)

    def _expand(
        self,
        text: str,
        board: tuple[int, ...],
        dead: tuple[int, ...] | None = None,
        seat: int | None = None,
    ) -> Range:
        dead = self._dead if dead is None else dead
        found = self._expander.expand(
            text,
            game=self.game,
            syntax=self.syntax,
            board=board,
            dead=dead,
            ordering=self._ordering,
        )
        self.warnings |= {replace(warning, seat=seat): None for warning in found.warnings}
        return found


def _part(size: int, found: Range) -> Part:
    return Part(size) if found.everything else Part(size, 0, found.masks, found.weights)

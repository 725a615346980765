"""The entry point: from text or arrays to a cached ``Range``."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias
from weakref import WeakValueDictionary

from gpu_equity.cache import ByteCache, CacheStats, one_at_a_time
from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.memory import Footprint, make_room
from gpu_equity.ranges.dialects.auto import (
    ParsedRange,
    check_board_syntax,
    check_syntax,
    parse_range,
)
from gpu_equity.ranges.expansion.ambiguity import ambiguity_warning
from gpu_equity.ranges.expansion.arrays import digest, hand_masks, split_arrays
from gpu_equity.ranges.expansion.boards import read_board_text
from gpu_equity.ranges.expansion.evaluation import Context, Equities
from gpu_equity.ranges.expansion.narrowing import narrow, part_of, street_board
from gpu_equity.ranges.expansion.result import Expanded, build_range, evaluate
from gpu_equity.ranges.expansion.strategy import CheckedStrategy
from gpu_equity.ranges.orders.custom import ordering_key, read_order
from gpu_equity.ranges.orders.order import Order
from gpu_equity.ranges.orders.shipped import ORDER_NAMES, shipped_order
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.streets import Clause, split_streets
from gpu_equity.ranges.tree import listed
from gpu_equity_client.errors import InvalidInputError, LimitError, RangeError
from gpu_equity_client.inputs import OrderingInput, RangeInput, Strategy, as_integer

HandEquity: TypeAlias = Callable[
    [Game, tuple[int, ...], tuple[int, ...], Range], Equities | Callable[[Masks], Equities]
]
"""Takes a game, a board, dead cards and an opposing range. Returns every hand and its equity, or a
function that computes the equities of just the hands that it is given."""

# Estimates, for the cache's accounting.
_KEY_BYTES = 400
_TERM_BYTES = 600
_RANGE_BYTES = 4000  # with the objects that the engine attaches to it
_PARSING_BYTES = 12  # per character


class _Options(NamedTuple):
    """The checked arguments of `Expander.expand` that only some texts use."""

    ordering: str | None = None
    strategy: CheckedStrategy | None = None
    pot: float | None = None
    versus: RangeInput | None = None

    def key(self, game: Game) -> Hashable:
        ordering, strategy, pot, versus = self
        if not (versus is None or isinstance(versus, str)):
            return (
                ordering,
                strategy and strategy.key,
                pot,
                digest(*split_arrays(versus, game.hole)),
            )
        return ordering, strategy and strategy.key, pot, versus

    @property
    def key_bytes(self) -> int:
        """The size of the texts that the key keeps alive."""
        texts = sum(value.__sizeof__() for value in self if isinstance(value, str))
        return texts + (self.strategy.key_bytes if self.strategy else 0)


_NO_OPTIONS = _Options()


class Expander:
    """Expands ranges, and caches up to ``cache_bytes`` of results. Any thread may call it.

    ``hand_equity`` serves the ``eq`` filter, which is an error without it.

    >>> from gpu_equity.games import get_game
    >>> Expander().expand("AA**{ds}", game=get_game("plo4"))
    <Range of 864 combos of 4 cards, read as slice>
    """

    def __init__(self, cache_bytes: int = 1 << 30, hand_equity: HandEquity | None = None) -> None:
        self.cache = ByteCache(cache_bytes)
        self._in_use: WeakValueDictionary[Hashable, Range] = WeakValueDictionary()
        self._hand_equity = hand_equity

    def stats(self) -> CacheStats:
        """The cache's size, and its hits and misses."""
        return self.cache.stats()

    def expand(
        self,
        source: RangeInput,
        *,
        game: Game,
        syntax: str = "auto",
        board: tuple[int, ...] = (),
        dead: tuple[int, ...] = (),
        size: int | None = None,
        ordering: OrderingInput = None,
        strategy: Strategy | None = None,
        pot: float | None = None,
        versus: RangeInput | None = None,
    ) -> Range:
        """The combos of a range that avoid the board and the dead cards.

        Args:
            source: Text, cards [n, size], or a pair of such cards and weights [n].
            game: Gives the deck and the rules.
            syntax: One of ``SYNTAXES``.
            board: The known board, as card numbers in the order dealt.
            dead: Other cards that no combo may hold.
            size: Cards per combo, if not the game's. Text is then read as boards, for 3 to 5.
            ordering: The order that percentages are cut from: a name, or classes, best first.
            strategy: What the value filters, such as ``ev>0``, read.
            pot: The pot, for ``evdiff%``.
            versus: The opponent's range, for ``eq``.

        Raises:
            RangeError: The range is malformed or empty.
            CardError: A card comes twice, or is not in the deck.
            LimitError: The range exceeds one of the limits in ``bounds``.
        """
        size = game.hole if size is None else as_integer(size, "size", 1, 6)
        if not isinstance(syntax, str):
            check_syntax(syntax)
        if size != game.hole and 3 <= size <= 5 and isinstance(source, str):
            return self._expand_boards(source, syntax, game, size, board, dead)
        options = _NO_OPTIONS
        if isinstance(source, str) and not (
            ordering is None and strategy is None and versus is None
        ):
            order = ordering_key(ordering)
            checked = None if strategy is None else CheckedStrategy(strategy, game)
            options = _Options(order, checked, _checked_pot(pot) if checked else None, versus)
        found = self._expand(source, syntax, game, size, board, dead, options)
        found.footprint.use()
        return found

    def reads_board(self, text: str, game: Game, syntax: str) -> bool:
        """Whether a board does more to a range than remove combos. A malformed one gives False."""
        try:
            base, clauses = split_streets(text)
            return bool(clauses) or self._parse(base, syntax, game, game.hole).reads_board
        except (InvalidInputError, LimitError):
            return False

    def parse_streets(
        self, text: str, syntax: str, game: Game
    ) -> list[tuple[str | None, ParsedRange]]:
        """A range before its clauses, with no street, and then each clause with its street."""
        base, clauses = split_streets(text)
        with part_of(text, base):
            first = self._parse(base, syntax, game, game.hole)
        later = ((x.street, self._parse_clause(text, x, syntax, game, game.hole)) for x in clauses)
        return [(None, first), *later]

    def expand_boards(
        self, text: str, *, game: Game, dead: tuple[int, ...] = (), syntax: str = "auto"
    ) -> Range:
        """A range of boards, of as many cards as its longest pattern: 3 to 5. See `expand`."""
        check_board_syntax(syntax)
        return self._expand_boards(text, syntax, game, None, (), dead)

    def _expand_boards(
        self,
        text: str,
        syntax: str,
        game: Game,
        size: int | None,
        board: tuple[int, ...],
        dead: tuple[int, ...],
    ) -> Range:
        key = ("boards", text, syntax, game, size, board, dead)
        found: Range | None = self.cache.get(key, True)
        if found is not None:
            return found
        written = read_board_text(text, everyday=check_syntax(syntax) == "auto")
        plain = written.source.text
        with written.errors_located():
            size = size or max(3, self._parse(plain, syntax, game, 5).longest)
            found = self._expand(plain, syntax, game, size, board, dead, _NO_OPTIONS)
        found = written.described(found)
        return self._keep(key, found, _KEY_BYTES + text.__sizeof__())

    def _expand(
        self,
        source: RangeInput,
        syntax: str,
        game: Game,
        size: int,
        board: tuple[int, ...],
        dead: tuple[int, ...],
        options: _Options,
    ) -> Range:
        if not isinstance(source, str):
            return self._expand_arrays(source, syntax, Context(game, size, board, dead))
        any_board = (
            source,
            game,
            syntax,
            size,
            None if options is _NO_OPTIONS else options.key(game),
        )
        key = (any_board, board, dead)
        found: Range | None = self.cache.get(key, True)
        if found is not None:
            return found

        ordering, strategy, pot, _ = options
        order = None if ordering is None else partial(self.order, ordering, game)
        equities = partial(self._equities, game, board, dead, options)
        context = Context(game, size, board, dead, order, strategy, pot, equities)
        key_bytes = _KEY_BYTES + source.__sizeof__() + options.key_bytes
        base, clauses = split_streets(source)
        if base == source:
            expand = partial(self._expand_text, source, syntax, context, any_board, key_bytes)
        else:
            expand = partial(self._expand_streets, source, base, clauses, syntax, context, options)
        return self._shared(key, expand, key_bytes)

    def _shared(self, key: Hashable, expand: Callable[[], Range], key_bytes: int) -> Range:
        """Callers who ask at once get one expansion, even of a range too large for the cache."""
        with one_at_a_time((id(self), key)):
            found = self._in_use.get(key) or expand()
            self._in_use[key] = found
            return self._keep(key, found, key_bytes)

    def _keep(self, key: Hashable, found: Range, key_bytes: int) -> Range:
        return self.cache.put(key, found, _RANGE_BYTES + key_bytes, found.footprint)

    def _expand_streets(
        self,
        text: str,
        base: str,
        clauses: tuple[Clause, ...],
        syntax: str,
        context: Context,
        options: _Options,
    ) -> Range:
        game, size, board, dead = context.game, context.size, context.board, context.dead
        with part_of(text, base):
            self._parse(base, syntax, game, size)  # so that the first error is the first reported
        filters = [self._parse_clause(text, clause, syntax, game, size) for clause in clauses]
        steps = []
        for clause, parsed in zip(clauses, filters, strict=True):
            seen = street_board(clause, board, text)
            equities = partial(self._equities, game, seen, dead, options)
            steps.append((clause, parsed, replace(context, board=seen, equities=equities)))
        with part_of(text, base):
            found = self._expand(base, syntax, game, size, board, dead, options)
        return narrow(found, steps, context, text)

    def _parse_clause(
        self, text: str, clause: Clause, syntax: str, game: Game, size: int
    ) -> ParsedRange:
        """A named dialect goes first, but most dialects have no board filters."""
        with part_of(text, clause.text, clause.offset):
            if check_syntax(syntax) != "auto":
                with suppress(RangeError):
                    return self._parse(clause.text, syntax, game, size)
            return self._parse(clause.text, "auto", game, size)

    def _expand_arrays(self, source: RangeInput, syntax: str, context: Context) -> Range:
        if syntax != "arrays":
            check_syntax(syntax)
        cards, weights = split_arrays(source, context.size)
        key = (digest(cards, weights), context.game, context.board, context.dead)
        found: Range | None = self.cache.get(key, True)
        if found is not None:
            return found

        def expand() -> Range:
            make_room(len(cards) * (20 if weights is None else 56))
            hands = listed(hand_masks(cards, context.game, "the range"), weights)
            expanded = Expanded(hands.masks, hands.weights, "arrays", (), False, "arrays")
            return build_range(expanded, context)

        return self._shared(key, expand, _KEY_BYTES)

    def _expand_text(
        self, text: str, syntax: str, context: Context, any_board: Hashable, key_bytes: int
    ) -> Range:
        """``any_board`` is the cache key for the part of the work that other boards can reuse."""
        parse = partial(self._parse, text, syntax, context.game, context.size)
        expanded: Expanded | None = self.cache.get(any_board)
        if expanded is None:
            expanded = evaluate(first := parse(), context)
            footprint = Footprint(expanded.masks, expanded.weights)
            if not first.reads_board:
                self.cache.put(any_board, expanded, key_bytes, footprint)
        if expanded.ambiguous:
            warning = ambiguity_warning(parse(), context)
            expanded = expanded._replace(warnings=expanded.warnings + warning)
        return build_range(expanded, context, text)

    def _parse(self, text: str, syntax: str, game: Game, size: int) -> ParsedRange:
        key = ("parsed", text, game, syntax, size)
        parsed: ParsedRange | None = self.cache.get(key)
        if parsed is None:
            make_room(_PARSING_BYTES * len(text))
            parsed = parse_range(text, syntax, game, size)
            # An upper bound: listed hands take at most four bytes per character of text.
            nbytes = sum(
                _KEY_BYTES + 8 * len(text) + _TERM_BYTES * each.terms
                for each in (parsed, *parsed.alternatives)
            )
            self.cache.put(key, parsed, nbytes)
        return parsed

    def order(self, ordering: str, game: Game) -> Order:
        """The order that an ``ordering_key`` stands for."""
        if ordering in ORDER_NAMES:
            return shipped_order(game, ordering)
        key = ("order", ordering, game)
        order: Order | None = self.cache.get(key)
        if order is None:
            order = read_order(ordering, game)
            self.cache.put(key, order, order.nbytes + ordering.__sizeof__())
        return order

    def _equities(
        self,
        game: Game,
        board: tuple[int, ...],
        dead: tuple[int, ...],
        options: _Options,
        hands: Masks,
    ) -> Equities:
        if self._hand_equity is None:
            raise RangeError("eq needs an engine to compute equities")
        versus = "random" if options.versus is None else options.versus
        options = options._replace(versus=None)
        try:
            opponent = self._expand(versus, "auto", game, game.hole, board, dead, options)
        except InvalidInputError as error:
            error.cause = f"in versus: {error.cause}"
            raise
        opponent_key = None if opponent.everything else digest(opponent.masks, opponent.weights)
        # Sampled equities depend on the set of hands. Without it in the key, a text's meaning
        # would depend on earlier calls.
        key = ("equities", game, board, dead, opponent_key, digest(hands, None))
        found: Equities | None = self.cache.get(key)
        if found is None:
            answer = self._hand_equity(game, board, dead, opponent)
            found = answer(hands) if callable(answer) else answer
            self.cache.put(key, found, found[0].nbytes + found[1].nbytes + _KEY_BYTES)
        return found


def _checked_pot(pot: object) -> float | None:
    if pot is None:
        return None
    if not (isinstance(pot, numbers.Real) and 0 <= float(pot) < math.inf):
        raise InvalidInputError(f"pot must be a number of chips, not {pot!r:.40}")
    return float(pot)

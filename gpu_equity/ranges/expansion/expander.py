"""The way in: from text or arrays to a cached ``Range``."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeAlias

from gpu_equity.cache import ByteCache, CacheStats
from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.ranges.dialects.auto import Reading, check_syntax, read
from gpu_equity.ranges.expansion.arrays import digest, hand_masks, split_arrays
from gpu_equity.ranges.expansion.evaluation import Equities, Situation
from gpu_equity.ranges.expansion.outcome import Expanded, dispute_warning, evaluate, finish
from gpu_equity.ranges.expansion.strategy import StrategyTable
from gpu_equity.ranges.orders import ORDER_NAMES, Order, ordering_key, read_order, shipped_order
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.tree import listed
from gpu_equity_client.errors import InvalidInputError, RangeError
from gpu_equity_client.inputs import OrderingInput, RangeInput, Strategy, as_integer

HandEquity: TypeAlias = Callable[
    [Game, tuple[int, ...], tuple[int, ...], Range], Equities | Callable[[Masks], Equities]
]
"""From a game, a board, dead cards and an opposing range to every hand and its equity, or to a
function that computes them for just the hands that a text filters."""

_KEY_BYTES = 400
_TERM_BYTES = 600


class Expander:
    """Expands ranges, and keeps the results up to a number of bytes. Any thread may call it.

    >>> from gpu_equity.games import get_game
    >>> Expander().expand("AA**{ds}", game=get_game("plo4"))
    <Range of 864 combos of 4 cards, read as slice>
    """

    def __init__(self, cache_bytes: int = 1 << 30, hand_equity: HandEquity | None = None) -> None:
        self._cache = ByteCache(cache_bytes)
        self._hand_equity = hand_equity

    def stats(self) -> CacheStats:
        """The cache's size, and how many calls it did and did not answer."""
        return self._cache.stats()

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

        ``size`` is the cards a combo, if not the game's. ``ordering`` serves percentages,
        ``strategy`` and ``pot`` the value filters, and ``versus`` is the opponent of ``eq``.
        """
        size = game.hole if size is None else as_integer(size, "size", 1, 6)
        if not isinstance(syntax, str):
            check_syntax(syntax)
        if not isinstance(source, str):
            return self._expand_arrays(source, Situation(game, size, board, dead), syntax)
        table = None
        options: Hashable = None
        if not (ordering is None and strategy is None and versus is None):
            ordering = ordering_key(ordering)
            table = None if strategy is None else StrategyTable(strategy, game)
            pot = None if table is None else _checked_pot(pot)
            options = (ordering, table and table.key, pot, _versus_key(versus, game))
        key = (source, game, syntax, size, options, board, dead)
        found: Range | None = self._cache.get(key, True)
        if found is not None:
            return found

        order = ordering if isinstance(ordering, str) else None
        opponent = partial(
            self.expand,
            game=game,
            board=board,
            dead=dead,
            ordering=order,
            strategy=strategy,
            pot=pot,
        )
        situation = Situation(
            game,
            size,
            board,
            dead,
            None if order is None else partial(self._order, order, game),
            table,
            pot,
            partial(self._equities, game, board, dead, opponent, versus)
            if self._hand_equity
            else None,
        )
        # A key keeps its texts alive.
        texts = (source, order, versus)
        key_bytes = _KEY_BYTES + sum(text.__sizeof__() for text in texts if isinstance(text, str))
        key_bytes += table.key_bytes if table else 0
        expanded = self._expand_text(source, syntax, situation, key[:5], key_bytes)
        kept: Range = self._cache.put(key, expanded, expanded.nbytes + key_bytes)
        return kept

    def expand_boards(
        self, text: str, *, game: Game, dead: tuple[int, ...] = (), syntax: str = "auto"
    ) -> Range:
        """A range of boards. Its size is that of its longest pattern, from 3 to 5."""
        if check_syntax(syntax) in ("stove", "monker"):
            raise InvalidInputError("a range of boards is written in slice, filter or ppt")
        try:
            size = max(3, self._reading(text, syntax, game, 5).longest)
        except RangeError as error:
            error.cause = f"in the board: {error.cause}"
            raise
        return self.expand(text, game=game, syntax=syntax, dead=dead, size=size)

    def _expand_arrays(self, source: RangeInput, situation: Situation, syntax: str) -> Range:
        if syntax != "arrays":
            check_syntax(syntax)
        cards, weights = split_arrays(source, situation.size)
        key = (digest(cards, weights), situation.game, situation.board, situation.dead)
        found: Range | None = self._cache.get(key, True)
        if found is None:
            table = listed(hand_masks(cards, situation.game, "the range"), weights)
            made = finish(Expanded(table.masks, table.weights, "arrays", (), False), situation)
            found = self._cache.put(key, made, made.nbytes + _KEY_BYTES)
        assert found is not None
        return found

    def _expand_text(
        self, text: str, syntax: str, situation: Situation, any_board: Hashable, key_bytes: int
    ) -> Range:
        """``any_board`` is the key under which the work is kept for other boards."""
        reading = partial(self._reading, text, syntax, situation.game, situation.size)
        expanded: Expanded | None = self._cache.get(any_board)
        if expanded is None:
            expanded = evaluate(first := reading(), situation)
            if not first.reads_board:
                arrays = (expanded.masks, expanded.weights)
                nbytes = sum(array.nbytes for array in arrays if array is not None)
                self._cache.put(any_board, expanded, nbytes + key_bytes)
        if expanded.disputed:
            dispute = dispute_warning(reading(), situation)
            expanded = expanded._replace(warnings=expanded.warnings + dispute)
        return finish(expanded, situation, text)

    def _reading(self, text: str, syntax: str, game: Game, size: int) -> Reading:
        key = ("reading", text, game, syntax, size)
        reading: Reading | None = self._cache.get(key)
        if reading is None:
            reading = read(text, syntax, game, size)
            # No listed hand takes less than a character for every four bytes of its arrays.
            nbytes = sum(
                _KEY_BYTES + 8 * len(text) + _TERM_BYTES * each.terms
                for each in (reading, *reading.rivals)
            )
            self._cache.put(key, reading, nbytes)
        return reading

    def _order(self, ordering: str, game: Game) -> Order:
        if ordering in ORDER_NAMES:
            return shipped_order(game, ordering)
        key = ("order", ordering, game)
        order: Order | None = self._cache.get(key)
        if order is None:
            order = read_order(ordering, game)
            self._cache.put(key, order, order.nbytes + ordering.__sizeof__())
        return order

    def _equities(
        self,
        game: Game,
        board: tuple[int, ...],
        dead: tuple[int, ...],
        expand: Callable[[RangeInput], Range],
        versus: RangeInput | None,
        hands: Masks,
    ) -> Equities:
        assert self._hand_equity is not None
        try:
            opponent = expand("random" if versus is None else versus)
        except InvalidInputError as error:
            error.cause = f"in versus: {error.cause}"
            raise
        # Only the same hands may reuse figures, or a text's meaning would depend on earlier calls.
        key = ("equities", game, board, dead, _versus_key_of(opponent), digest(hands, None))
        found: Equities | None = self._cache.get(key)
        if found is None:
            answer = self._hand_equity(game, board, dead, opponent)
            found = answer(hands) if callable(answer) else answer
            self._cache.put(key, found, found[0].nbytes + found[1].nbytes + _KEY_BYTES)
        return found


def _checked_pot(pot: object) -> float | None:
    if pot is None:
        return None
    if not (isinstance(pot, numbers.Real) and 0 <= float(pot) < math.inf):
        raise InvalidInputError(f"pot must be a number of chips, not {pot!r:.40}")
    return float(pot)


def _versus_key(versus: RangeInput | None, game: Game) -> Hashable:
    if versus is None or isinstance(versus, str):
        return versus
    return digest(*split_arrays(versus, game.hole))


def _versus_key_of(opponent: Range) -> Hashable:
    return None if opponent.everything else digest(opponent.masks, opponent.weights)

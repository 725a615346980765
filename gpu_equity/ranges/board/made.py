"""Made hands on a board.

A hand is as good as its best two hole cards, and two cards matter only through their ranks and
whether each is in the one suit that can make a flush. That leaves a few hundred kinds of pair. Each
is rated and named once, and a hand takes the name of its strongest pair.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from gpu_equity import games
from gpu_equity.cache import lazy
from gpu_equity.cards import cards_of, subsets
from gpu_equity.evaluator.reference import strengths
from gpu_equity.games import Game
from gpu_equity.ranges.grid import Flags, Grid, HandSet, Indices
from gpu_equity_client.errors import RangeError

_CATEGORIES = {
    "OTHER": games.HIGH_CARD,
    "PAIR": games.PAIR,
    "TOPPAIR": games.PAIR,
    "OVERPAIR": games.PAIR,
    "TWOPAIR": games.TWO_PAIR,
    "TRIPS": games.TRIPS,
    "SET": games.TRIPS,
    "STRAIGHT": games.STRAIGHT,
    "FLUSH": games.FLUSH,
    "FULL": games.FULL_HOUSE,
    "QUAD": games.QUADS,
    "STRAIGHTFLUSH": games.STRAIGHT_FLUSH,
}
MADE_HANDS = tuple(_CATEGORIES)
ONE_PAIR = "ONEPAIR"
"""Any of the three classes of one pair."""

_NAMES = {category: name for name, category in _CATEGORIES.items()}


def made_hands_in(game: Game) -> list[str]:
    """The classes of made hands, weakest first by this game's rules."""
    return sorted(MADE_HANDS, key=lambda name: game.order.index(_CATEGORIES[name]))


class MadeHands:
    """What every hand has made on one board of three to five cards."""

    def __init__(self, grid: Grid, game: Game, board: Sequence[int]) -> None:
        self._grid, self._game = grid, game
        self._board_ranks = [card >> 2 for card in board]
        self._suit = max(range(4), key=[card & 3 for card in board].count)
        pairs = cards_of(subsets([card for card in game.deck if card not in board], 2), 2)
        halves = (pairs >> 2 << 1 | (pairs & 3 == self._suit)).astype(np.intp)
        kinds, first = np.unique(26 * halves[:, 0] + halves[:, 1], return_index=True)
        pairs = pairs[first]
        values = strengths(pairs, np.tile(np.array(board, np.uint8), (len(pairs), 1)), game)
        order = np.argsort(values, kind="stable")
        self._strengths = values[order]
        self._places = np.zeros(26 * 26, np.int16)
        """By kind of pair: its place in ``_strengths``."""
        self._places[kinds[order]] = np.arange(len(order))
        labels = map(self._label, pairs[order].tolist(), self._strengths.tolist())
        names, keys, pair_ranks = zip(*labels, strict=True)
        self._order = made_hands_in(game)
        self._classes = np.array([self._order.index(name) for name in names])
        self._keys, self._pair_ranks = np.array(keys), np.array(pair_ranks)

    def of_class(self, name: str, tier: int | None, or_better: bool) -> HandSet:
        """The hands of a class, or of its ``tier``-th best tier; with all better ones if asked."""
        if name == ONE_PAIR:
            members, keys = self._pair_ranks >= 0, self._pair_ranks
            key = None if tier is None else 13 - tier
            above = self._classes > self._order.index("OVERPAIR")
        else:
            members, keys = self._classes == self._order.index(name), self._keys
            tiers = sorted(set(keys[members].tolist()), reverse=True)
            key = None if tier is None else tiers[tier - 1] if tier <= len(tiers) else -2
            above = self._classes > self._order.index(name)
        if key is not None:
            members &= keys >= key if or_better else keys == key
        return self._hands(members | above if or_better else members)

    def compared_with(self, ranks: tuple[int, int], at_least: bool) -> HandSet:
        """The hands at least, or at most, as strong as two ranks that make no flush."""
        everything = [*ranks, *self._board_ranks]
        if max(map(everything.count, ranks)) > 4:
            raise RangeError("the board leaves too few cards of these ranks")
        # Assigning the suits in rotation, in order of rank, gives distinct cards and no flush.
        cards = np.empty((1, len(everything)), np.uint8)
        for turn, index in enumerate(np.argsort(everything)):
            cards[0, index] = 4 * everything[index] + turn % 4
        threshold = strengths(cards[:, :2], cards[:, 2:], self._game)[0]
        return self._hands(
            self._strengths >= threshold if at_least else self._strengths <= threshold
        )

    def _hands(self, chosen: Flags) -> HandSet:
        return self._grid.of_suit_table(self._suit, chosen.take(self._best))

    @lazy
    def _best(self) -> Indices:
        """[rows, positions in the flush suit]: the place of the hand's strongest pair."""
        ranks, size = self._grid.ranks, self._grid.size
        suited = np.arange(1 << size)[:, None] >> np.arange(size) & 1
        by_ranks = self._places.reshape(13, 2, 13, 2).transpose(0, 2, 1, 3).reshape(169, 4)
        best = np.zeros((len(ranks), 1 << size), np.int16)
        for i, j in combinations(range(size), 2):
            places = by_ranks[:, 2 * suited[:, i] + suited[:, j]]
            np.maximum(best, places[13 * ranks[:, i] + ranks[:, j]], out=best)
        return best.astype(np.intp)

    def _label(self, hole: list[int], strength: int) -> tuple[str, int, int]:
        """A pair's class, a key that orders the class's tiers, and the rank of a lone pair."""
        category = self._game.order[strength >> 20]
        first, third, fourth = ((strength >> shift & 15) - 2 for shift in (16, 8, 4))
        low, high = hole[0] >> 2, hole[1] >> 2
        on_board = self._board_ranks.count
        if category == games.FLUSH:
            return "FLUSH", max((c >> 2 for c in hole if c & 3 == self._suit), default=-1), -1
        if category == games.FULL_HOUSE:
            return "FULL", 13 * first + fourth, -1
        if category in (games.STRAIGHT, games.QUADS, games.STRAIGHT_FLUSH):
            return _NAMES[category], first, -1
        if category == games.TRIPS and on_board(first) < 3:
            return "SET" if on_board(first) == 1 else "TRIPS", first, -1
        paired = {games.PAIR: [first], games.TWO_PAIR: [first, third]}.get(category, [])
        own_pairs = [rank for rank in paired if on_board(rank) < 2]
        if len(own_pairs) == 2:
            return "TWOPAIR", 13 * first + third, -1
        if not own_pairs:
            return "OTHER", high, -1
        [rank], top = own_pairs, max(self._board_ranks)
        if rank == top:
            return "TOPPAIR", low if high == rank else high, rank
        return "OVERPAIR" if rank > top else "PAIR", rank, rank

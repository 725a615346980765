"""The suit-distinct (hand, board) pairs of a street, numbered board by board.

Each class of boards is represented by its smallest mask. On that board, two hands are in one class
if a permutation of suits maps one to the other and leaves the board unchanged. The smallest mask
again represents the class.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, masks_of, subsets
from gpu_equity.engine.deal.suits import EXCHANGES, Exchange, collapse, symmetries
from gpu_equity.engine.deal.table import Combos
from gpu_equity.engine.engine import Engine
from gpu_equity.games import Game
from gpu_equity_client.errors import InvalidInputError

_CLUBS = 0x1_1111_1111_1111

_Shape = tuple[tuple[int, int], ...]
"""For each suit: the first suit that has the same ranks on the board, and how many those are."""


class Rows(NamedTuple):
    """The representatives of consecutive classes."""

    hands: Masks
    boards: Masks
    multiplicity: NDArray[np.int64]
    """The number of (hand, board) pairs in each class."""


class Classes:
    """The classes of one game and one size of board.

    >>> from gpu_equity.games import get_game
    >>> len(Classes(get_game("holdem"), 0)), len(Classes(get_game("holdem"), 3))
    (169, 1286792)
    """

    def __init__(self, game: Game, board_size: int) -> None:
        self._game = game
        self._boards, self._copies = collapse(subsets(game.deck, board_size), EXCHANGES)
        counts = [_count_hands(game, _shape(board)) for board in self._boards.tolist()]
        self._starts = np.cumsum([0, *counts])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def rows(self, start: int, stop: int) -> Rows:
        """The classes from number ``start`` up to ``stop``."""
        first, last = np.searchsorted(self._starts, [start, stop - 1], side="right") - 1
        pieces = []
        for index in range(first, last + 1):
            board, offset = self._boards[index], int(self._starts[index])
            wanted = slice(max(start - offset, 0), stop - offset)
            hands, copies = (column[wanted] for column in _hands(self._game, int(board)))
            pairs = copies.astype(np.int64) * int(self._copies[index])
            pieces.append((hands, np.full(len(hands), board), pairs))
        return Rows(*map(np.concatenate, zip(*pieces, strict=True)))


@lru_cache(maxsize=2)
def classes_of(game: Game, board_size: int) -> Classes:
    """``Classes``, cached so that a job's parts share it."""
    return Classes(game, board_size)


def require_suit_blind(engine: Engine, game: Game, clusters: Iterable[object]) -> None:
    """Refuse clusters for ``ochs`` under which the members of a class would differ."""
    for number, cluster in enumerate(clusters):
        if not isinstance(cluster, str):
            raise InvalidInputError(f"cluster {number} must be the text of a range")
        found = engine.expand(cluster, game=game.name)
        if len(symmetries([], [Combos(masks_of(found.cards), found.weights)])) < len(EXCHANGES):
            raise InvalidInputError(
                f"cluster {number} favours some suits, so hands that differ only in suits "
                "would not have the same features"
            )


def _shape(board: int) -> _Shape:
    ranks = [board >> suit & _CLUBS for suit in range(4)]
    return tuple((ranks.index(each), each.bit_count()) for each in ranks)


@cache
def _symmetries(shape: _Shape) -> list[Exchange]:
    return [each for each in EXCHANGES if tuple(shape[suit] for suit in each) == shape]


@lru_cache(maxsize=1)  # in Omaha, one board fills many parts
def _hands(game: Game, board: int) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    free = [card for card in game.deck if not board >> card & 1]
    return collapse(subsets(free, game.hole), _symmetries(_shape(board)))


@cache
def _count_hands(game: Game, shape: _Shape) -> int:
    """Count a board's classes of hands by Burnside's lemma: the mean number that a symmetry fixes.

    A fixed hand consists of whole cycles of cards. Each cycle of suits gives one cycle of cards
    per rank that is not on the board.
    """
    fixed = 0
    for exchange in _symmetries(shape):
        suits: Counter[int] = Counter()
        for suit, (_, on_board) in enumerate(shape):
            suits[_cycle_length(exchange, suit)] += 13 - game.lowest_rank - on_board
        ways = [1] + [0] * game.hole  # by the number of cards chosen
        for length, cards in suits.items():
            ways = [
                sum(
                    ways[size - n * length] * comb(cards // length, n)
                    for n in range(size // length + 1)
                )
                for size in range(game.hole + 1)
            ]
        fixed += ways[-1]
    return fixed // len(_symmetries(shape))


def _cycle_length(exchange: Exchange, suit: int) -> int:
    length, at = 1, exchange[suit]
    while at != suit:
        length, at = length + 1, exchange[at]
    return length

"""A block of situations, and what several symbols need to know about their cards.

Ranks here are WinHoldem's, 2 to 14, and suits are 1 to 4. A set of ranks has bit 0 for a two.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gpu_equity.cache import lazy
from gpu_equity.cards import Cards
from gpu_equity.evaluator import reference
from gpu_equity.games import GAMES
from gpu_equity.symbols.classes import classes_of
from gpu_equity.symbols.operators import Column
from gpu_equity_client.cards import UNKNOWN, format_cards

HOLDEM = GAMES["holdem"]

RANK = np.zeros(256, np.int32)
RANK[:52] = np.arange(52) // 4 + 2
SUIT = np.zeros(256, np.int32)
SUIT[:52] = np.arange(52) % 4 + 1
RANK_BIT = np.array([0, 1 << 12, *(1 << rank for rank in range(13))], np.int32)
"""A rank's bit in a set. Rank 1 is the ace again."""

_SUIT_MAJOR = np.zeros(256, np.int64)
_SUIT_MAJOR[:52] = [1 << 16 * (card & 3) + (card >> 2) for card in range(52)]


def top_rank(ranks: Column) -> Column:
    """The highest rank in each set, or 0."""
    return np.where(ranks, np.frexp(ranks.astype(np.float32))[1] + 1, 0)


def bottom_rank(ranks: Column) -> Column:
    """The lowest rank in each set, or 0."""
    return top_rank(ranks & -ranks)


@dataclass(eq=False)
class CardSet:
    """Cards [N, c], padded with 255."""

    cards: Cards

    @lazy
    def by_suit(self) -> Column:
        """The ranks [4, N] held in each suit."""
        packed = np.zeros(len(self.cards), np.int64)
        for column in self.cards.T:
            packed |= _SUIT_MAJOR[column]
        return (packed >> 16 * np.arange(4)[:, None] & 0x1FFF).astype(np.int32)

    @lazy
    def ranks(self) -> Column:
        """The ranks that are held."""
        c, d, h, s = self.by_suit
        return np.asarray(c | d | h | s)

    @lazy
    def commonest_suit(self) -> tuple[Column, Column]:
        """The longest suit's size and number. Ties go to the higher number."""
        best = (np.bitwise_count(self.by_suit) << 3 | np.arange(1, 5, dtype="u1")[:, None]).max(0)
        return best >> 3, np.where(best >> 3, best & 7, 0)

    @lazy
    def commonest_rank(self) -> tuple[Column, Column]:
        """The largest group's size and rank. Ties go to the higher rank."""
        c, d, h, s = self.by_suit
        twice = c & d | h & s | (c | d) & (h | s)
        thrice = c & d & (h | s) | h & s & (c | d)
        count, commonest = np.sign(self.ranks), self.ranks
        for ranks in (twice, thrice, c & d & h & s):
            count, commonest = count + np.sign(ranks), np.where(ranks, ranks, commonest)
        return count, top_rank(commonest)

    @lazy
    def pokerval(self) -> Column:
        """The value of the best five cards."""
        strengths = reference.strengths(self.cards, self.cards[:, :0], HOLDEM)
        return reference.pokervals(strengths, HOLDEM)

    @lazy
    def level(self) -> Column:
        """The top byte of ``pokerval``."""
        return self.pokerval >> 24

    def in_suit(self, suit: Column) -> Column:
        """The ranks held in each row's ``suit``; none for suit 0."""
        return np.where(suit, self.by_suit[suit.astype(np.intp) - 1, np.arange(len(suit))], 0)


@dataclass(eq=False)
class Situations:
    """Validated rows. Each attribute is computed on first use."""

    hole: Cards
    """[N, 2]"""
    board: Cards
    """[N, 5], in dealt order, padded with 255."""
    numbers: Column
    """Each row's number within the call."""
    variables: Mapping[str, Column]

    def __len__(self) -> int:
        return len(self.hole)

    def describe(self, row: int) -> str:
        """One row's cards, as text."""
        board = format_cards(self.board[row, : self.board_size[row]])
        return format_cards(self.hole[row]) + (f" on {board}" if board else " pre-flop")

    @lazy
    def board_size(self) -> Column:
        """0, 3, 4 or 5."""
        flop, _, _, turn, river = (self.board != UNKNOWN).T
        return np.asarray(3 * flop + turn + river)

    @lazy
    def classes(self) -> Column:
        """The pocket's starting class."""
        return classes_of(self.hole)

    @lazy
    def pocket(self) -> CardSet:
        """The hole cards."""
        return CardSet(self.hole)

    @lazy
    def common(self) -> CardSet:
        """The board."""
        return CardSet(self.board)

    @lazy
    def seen(self) -> CardSet:
        """The hole cards and the board."""
        return CardSet(np.concatenate([self.hole, self.board], axis=1))

    @lazy
    def previous(self) -> Situations:
        """The same rows one street earlier. Pre-flop rows stay as they are."""
        kept = np.where(self.board_size > 3, self.board_size - 1, 0)
        board = np.where(np.arange(5) < kept[:, None], self.board, np.uint8(UNKNOWN))
        return Situations(self.hole, board, self.numbers, self.variables)

    @lazy
    def nibbles(self) -> Column:
        """The five ranks [5, N] of the seen cards' pokerval, most significant first."""
        return self.seen.pokerval >> np.arange(16, -1, -4, dtype=np.uint32)[:, None] & 15

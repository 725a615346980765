"""What the plain interpreter of queries can ask about cards, each from its definition."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import rate
from gpu_equity.cards import Cards, Masks, cards_in, cards_of, subsets
from gpu_equity.control import checkpoint
from gpu_equity.evaluator import definition, reference
from gpu_equity.games import Game
from gpu_equity.kernels.specs.query import NOBODY, Filter, Op, Test
from gpu_equity.ranges.expansion.evaluation import Context, Evaluation
from gpu_equity.ranges.tree import Holding

_CHOOSE = np.array([[comb(n, k) for n in range(52)] for k in range(7)])


@dataclass
class Deals:
    """Complete deals [slots, n], as ``specs/query.py`` orders the slots."""

    game: Game
    seats: int
    slots: Masks

    def __getitem__(self, which: NDArray[np.bool_]) -> Deals:
        return Deals(self.game, self.seats, self.slots[:, which])

    def ask(self, op: Op, seat: int, street: int, x: int, y: int, a: Any) -> Any:
        """An instruction's result in each deal."""
        board = np.bitwise_or.reduce(self.slots[self.seats : self.seats + street], axis=0)
        own = board if seat == NOBODY else self.slots[seat]
        cards, common = _cards(own), _cards(board)
        ranks, suits = (cards >> 2)[..., None] == np.arange(13), _suit_counts(cards)
        if op in (Op.SHARE_OF_POT, Op.RIVAL_HIGH, Op.RIVAL_LOW):
            return self._among_seats(op, seat, board)
        match op:
            case Op.HAND_NUMBER:
                places = np.sort(13 * (cards & 3) + (cards >> 2))
                return _CHOOSE[1 + np.arange(places.shape[1]), places].sum(axis=1)
            case Op.CARD:
                return _cards(self.slots[self.seats + street - 1])[:, 0]
            case Op.RANKS | Op.PAIRED_RANKS:
                return (ranks.sum(axis=1) > (op is Op.PAIRED_RANKS)) @ (1 << np.arange(13))
            case Op.SUITS:
                return (suits > 0).sum(axis=1)
            case Op.SUITED if seat == NOBODY:
                return suits.max(axis=1)
            case Op.SUITED:
                playing = 2 * (suits >= 2) if self.game.omaha else suits
                return ((playing > 0) * (playing + _suit_counts(common))).max(axis=1)
            case Op.MATCHES:
                return (cards[:, :, None] >> 2 == common[:, None] >> 2).any(axis=2).sum(axis=1)
            case Op.HIGH | Op.LOW | Op.CATEGORY:
                high, low = rate(own, board, self.game)
                return {Op.HIGH: high, Op.LOW: low, Op.CATEGORY: high >> 20}[op]
        deals = zip(cards.tolist(), common.tolist(), self.slots[-1].tolist(), a, strict=True)
        spots = ((_Spot(self.game, *cards[:2], cards_in(cards[2])), cards[3]) for cards in deals)
        return [spot.ask(op, x, y, int(wanted)) for spot, wanted in spots]

    def _among_seats(self, op: Op, seat: int, board: Masks) -> Any:
        high, low = np.stack([rate(x, board, self.game) for x in self.slots[: self.seats]], axis=1)
        if op is not Op.SHARE_OF_POT:
            others = np.arange(self.seats) != seat
            return (high if op is Op.RIVAL_HIGH else low)[others].max(axis=0, initial=0)
        best_high, best_low = high == high.max(axis=0), (low == low.max(axis=0)) & (low > 0)
        highs, lows = best_high.sum(axis=0), best_low.sum(axis=0)
        halves = (best_high[seat] * lows + best_low[seat] * highs) / np.maximum(2 * highs * lows, 1)
        return np.where(lows > 0, halves, best_high[seat] / highs)


def _cards(masks: Masks) -> Cards:
    return cards_of(masks, int(masks[0]).bit_count())


def _suit_counts(cards: Cards) -> Any:
    return ((cards & 3)[..., None] == np.arange(4)).sum(axis=1)


@dataclass
class _Spot:
    """One hand on one board."""

    game: Game
    hand: list[int]
    board: list[int]
    dead: list[int]

    def ask(self, op: Op, x: int, y: int, category: int) -> int:
        checkpoint()
        if op is Op.FLOP_CLASS:
            return max(self._flop_class(a >> 2, b >> 2) for a, b in combinations(self.hand, 2))
        if op is Op.CARDS_PLAYING:
            hands = (cards for size in range(3) for cards in combinations(self.hand, size))
            return next(len(cards) for cards in hands if self._high(cards) == self._high(self.hand))
        if op is Op.IS:
            return self._passes(x, 0, 0)
        if op is Op.OUTS:
            later = (
                _Spot(self.game, self.hand, [*self.board, c], self.dead) for c in self._unseen()
            )
            return sum(spot._passes(x, category, self._high(self.hand)) for spot in later)
        if op is Op.HOLDING:
            return self._holds(Holding(Filter(x).name[3:], y // 2 or None, bool(y % 2), 0))
        # Suits in rotation, in order of rank, give distinct cards and no flush.
        ranks = [x, y, *(card >> 2 for card in self.board)]
        cards = 4 * np.array(ranks) + np.argsort(np.argsort(ranks)) % 4
        return int(reference.strengths(cards[None, :2], cards[None, 2:], self.game)[0])

    def _high(self, hole: Any) -> int:
        return definition.strength_of(definition.best_hand(hole, self.board, self.game), self.game)

    def _unseen(self) -> list[int]:
        return [
            card for card in self.game.deck if card not in (*self.hand, *self.board, *self.dead)
        ]

    def _passes(self, test: int, category: int, before: int) -> bool:
        mine = self._high(self.hand)
        if test == Test.IMPROVED_TO:
            return mine > before and mine >> 20 == category
        pairs = cards_of(subsets(self._unseen(), 2), 2)
        boards = np.tile(np.array(self.board, np.uint8), (len(pairs), 1))
        if test == Test.NUT_LOW:
            low = definition.best_low(self.hand, self.board, self.game)
            return bool(low and low >= reference.lows(pairs, boards, self.game).max())
        theirs = reference.strengths(pairs, boards, self.game)
        rivals = theirs if test == Test.NUT_HIGH else theirs[theirs >> 20 == mine >> 20]
        return not (rivals > mine).any()

    def _holds(self, holding: Holding) -> bool:
        context = Context(self.game, self.game.hole, tuple(self.board), tuple(self.dead))
        evaluation, mask = Evaluation(context), sum(1 << card for card in self.hand)
        mine = evaluation.grid.of_masks(np.array([mask], np.uint64))
        return bool((evaluation.hands(holding) & mine).any())

    def _flop_class(self, one: int, other: int) -> int:
        flop = [card >> 2 for card in self.board]
        ranks = sorted(set(flop), reverse=True)
        hit = sorted({ranks.index(rank) for rank in (one, other) if rank in ranks})
        if one == other and hit:
            return 12
        if any(flop.count(rank) > 1 for rank in (one, other)):
            return 11
        if one == other:
            above = sum(rank > one for rank in ranks)
            return 1 if above == len(ranks) else (7, 5, 3)[above]
        return {(): 0, (2,): 2, (1,): 4, (0,): 6, (1, 2): 8, (0, 2): 9, (0, 1): 10}[(*hit,)]

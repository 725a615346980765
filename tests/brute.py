"""Equity by its definition: list every deal and pay each pot. It shares nothing with the engine's
planning or kernels, and rates hands with the NumPy evaluator."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod

import numpy as np

from gpu_equity.evaluator import reference
from gpu_equity.games import get_game
from gpu_equity_client.cards import parse_cards


def random_rows(rng, game, count, cards):
    """[count, cards] distinct cards of a game's deck."""
    deck = np.array(get_game(game).deck, np.uint8)
    return rng.permuted(np.tile(deck, (count, 1)), axis=1)[:, :cards].copy()


def random_range(rng, game, combos, pool=None, weighted=True):
    """Cards and weights. A small ``pool`` of cards makes ranges overlap."""
    rules = get_game(game)
    pool = np.array(rules.deck if pool is None else pool, np.uint8)
    rows = rng.permuted(np.tile(pool, (combos, 1)), axis=1)[:, : rules.hole]
    cards = np.unique(np.sort(rows, axis=1), axis=0)
    weights = rng.uniform(0.05, 1, len(cards)) if weighted else np.ones(len(cards))
    return cards, weights / weights.max()


def known(text):
    return np.array([parse_cards(text)], np.uint8), np.ones(1)


def split(values, eligible):
    """Each seat's part of a pot that goes to the largest eligible value, and that value."""
    values = np.where(eligible, values.astype(np.int64), -1)
    best = values.max(axis=1, keepdims=True)
    return (values == best) / (values == best).sum(axis=1, keepdims=True), best


class Deals:
    """Every deal of some ranges, given as cards and weights, on one or two boards.

    The runs of a board are dealt in every order.
    """

    def __init__(self, game, ranges, board=(), dead=(), second_board=None, folded=(), runs=1):
        self.game = game = get_game(game)
        boards = [
            list(parse_cards(each)) if isinstance(each, str) else [int(card) for card in each]
            for each in (board, *([] if second_board is None else [second_board]))
        ]
        fixed = [card for each in boards for card in each] + [int(card) for card in dead]
        hands, weights, common = [], [], []
        boards = [each for each in boards for _ in range(runs)]
        for picks in product(*(zip(c.tolist(), w, strict=True) for c, w in [*ranges, *folded])):
            used = fixed + [card for hand, _ in picks for card in hand]
            if len(set(used)) == len(used):
                endings = list(_endings(boards, [c for c in game.deck if c not in used]))
                common += endings
                hands += [[hand for hand, _ in picks[: len(ranges)]]] * len(endings)
                weights += [prod(weight for _, weight in picks)] * len(endings)
        self.hands, self.boards = np.array(hands, np.uint8), np.array(common, np.uint8)
        self.weights = np.array(weights)
        self.highs, self.lows = (
            [
                np.stack([rate(hand, each, game) for hand in self.hands.swapaxes(0, 1)], axis=1)
                for each in self.boards.swapaxes(0, 1)
            ]
            for rate in (reference.strengths, reference.lows)
        )

    def halves(self, eligible=True, boards=slice(None)):
        """[deals, seats] shares won with the high hand, and with the low."""
        high = low = 0
        for highs, lows in zip(self.highs[boards], self.lows[boards], strict=True):
            low_part, best_low = split(lows, eligible)
            high += split(highs, eligible)[0] * np.where(best_low > 0, 0.5, 1) / len(self.highs)
            low += low_part * np.where(best_low > 0, 0.5, 0) / len(self.highs)
        return high, low

    def mean(self, values, where=slice(None)):
        return np.average(values[where], axis=0, weights=self.weights[where])

    def equity(self, where=slice(None)):
        return self.mean(sum(self.halves()), where)

    def chips(self, stakes, pot=0):
        """Whole stakes, paid out in layers of one chip per seat."""
        stakes = np.array(stakes)
        paid = pot * self.equity()
        for paying, chips in Counter(tuple(stakes > chip) for chip in range(stakes.max())).items():
            paid += chips * sum(paying) * self.mean(sum(self.halves(paying)))
        return paid

    def shares(self):
        """For each fraction of the pot that is ever won, each seat's chance of winning it."""
        share = sum(self.halves()).round(11)
        found = {Fraction(x).limit_denominator(10**5): x for x in {0, 1, *np.unique(share)}}
        return {str(key): self.mean(share == found[key]) for key in sorted(found, reverse=True)}

    def fields(self):
        """The expected figures, in the layout of ``fields_of``."""
        high, low = self.halves()
        share = high + low
        whole, some = np.isclose(share, 1), share > 0
        made = [reference.categories(each, self.game)[..., None] for each in self.highs]
        categories = self.mean(np.mean(np.equal(made, np.arange(9)), axis=0))
        columns = [self.mean(each) for each in (share, whole, some & ~whole, high, low)]
        return np.column_stack([*columns, categories])


def _endings(boards, deck):
    if not boards:
        yield []
        return
    for runout in combinations(deck, 5 - len(boards[0])):
        left = [card for card in deck if card not in runout] if boards[1:] else []
        for rest in _endings(boards[1:], left):
            yield [[*boards[0], *runout], *rest]


def fields_of(result):
    """[seats, 14]: equity, win, tie, high, low and the nine categories."""
    return np.array(
        [[p.equity, p.win, p.tie, p.high, p.low, *p.categories.values()] for p in result.players]
    )


def equities(result):
    return np.array([player.equity for player in result.players])


def stderrs(result):
    return np.array([player.stderr for player in result.players])

"""The NumPy references of the batch kernels. Rows are solved one by one, from the definition."""

from __future__ import annotations

from math import comb, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate, unused_cards
from gpu_equity.backends.numpy.dealing import are_disjoint, union_of
from gpu_equity.cards import Masks, cards_in, mask_of, subsets
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.batch import (
    LONGEST_ROW,
    MOST_ATTEMPTS,
    STATUS_BITS,
    UNLIMITED,
    Batch,
    BatchSurvey,
    CardRows,
    Rows,
    Status,
    Surveyed,
)

Floats = NDArray[np.float64]


class _Unsolved(Exception):
    def __init__(self, status: Status, detail: int = 0) -> None:
        self.word = status | detail << STATUS_BITS


@numpy_kernel.register
def _survey(arguments: BatchSurvey, launch: Launch) -> Output:
    """A row takes far longer here than in the kernel, so each is given a slice to itself."""
    out = np.zeros((launch.units, Surveyed.SURVEYED))
    out[:, [Surveyed.TOTAL_COST, Surveyed.LARGEST_COST]] = 256 * LONGEST_ROW, LONGEST_ROW
    return out


@numpy_kernel.register
def _batch(arguments: Batch, launch: Launch) -> Output:
    out = np.zeros(launch.units, np.uint16)
    for place, row in enumerate(range(launch.first, launch.first + launch.units)):
        for array in arguments.figures:
            if array is not None:
                array[row] = 0
        try:
            _solve(arguments, _Row(arguments.rows, row, launch.game))
        except _Unsolved as fault:
            out[place] = fault.word
    return out


class _Row:
    """A checked row. A slot is a present seat or, last, the board."""

    def __init__(self, rows: Rows, row: int, game: Game) -> None:
        self.rows, self.index, self.game, self.taken = rows, row, game, 0
        present = np.ones(rows.seats, bool) if rows.present is None else rows.present[row]
        self.seats = np.flatnonzero(present).tolist()
        known = [self._read(rows.hands[row, x] if x < rows.card_seats else ()) for x in self.seats]
        self.known = [*known, self._read(self._cards(rows.boards))]
        dead = self._read(self._cards(rows.dead)).bit_count()
        if not self.seats or dead + 5 + len(self.seats) * game.hole > len(game.deck):
            status = Status.DECK_TOO_SMALL if self.seats else Status.NO_SEATS
            raise _Unsolved(status, len(self.seats) + 32 * dead)
        self.stakes = None if rows.stakes is None else rows.stakes[row]
        for seat, stake in enumerate(() if self.stakes is None else self.stakes):
            if not (0 <= stake <= 1e100 and (stake or not present[seat])):
                raise _Unsolved(Status.BAD_STAKE, seat)
        self.ranges = [*map(self._range, self.seats), None]
        sizes = [*[game.hole] * len(self.seats), 5]
        self.lacking = [
            0 if choices else size - cards.bit_count()
            for size, cards, choices in zip(sizes, self.known, self.ranges, strict=True)
        ]

    def _cards(self, given: CardRows) -> Any:
        return given.cards[self.index] if given.step else given.cards.ravel()

    def _read(self, given: Any) -> int:
        cards = [int(card) for card in given if card != 255]
        for card in cards:
            if card not in self.game.deck:
                raise _Unsolved(Status.BAD_CARD, card)
            if self.taken >> card & 1:
                raise _Unsolved(Status.REPEATED_CARD, card)
            self.taken |= 1 << card
        return mask_of(cards)

    def _range(self, seat: int) -> tuple[Masks, Floats] | None:
        """The combos that known cards do not block, and their chances."""
        if seat < self.rows.card_seats:
            return None
        choices, floats, doubles, *_ = self.rows.opponents[seat - self.rows.card_seats]
        if choices.combos is None:
            return None
        own = doubles if floats is None else floats
        weights = np.ones(choices.count) if choices.weights is None else choices.weights
        weights = weights if own is None else own[self.index].astype(np.float64)
        if not (np.isfinite(weights).all() and (weights >= 0).all()):
            raise _Unsolved(Status.BAD_WEIGHT, seat)
        masks = rank_major_masks(choices.combos)
        live = (weights > 0) & (
            masks & np.uint64(self.taken | 2**52 - 1 - self.game.deck_mask) == 0
        )
        if not live.any():
            raise _Unsolved(Status.BLOCKED if weights.any() else Status.NO_WEIGHT, seat)
        relative = weights[live] / weights[live].max()
        return masks[live], relative / relative.sum()

    def every_deal(self) -> tuple[Masks, Floats]:
        """The dealt cards [slots, n], and the weights of those deals."""
        free = cards_in(self.game.deck_mask & ~self.taken)
        deals, weights = np.zeros((0, 1), np.uint64), np.ones(1)
        for choices, lacking in zip(self.ranges, self.lacking, strict=True):
            masks, chances = choices or (subsets(free, lacking), np.ones(comb(len(free), lacking)))
            old, new = np.nonzero(union_of(deals)[:, None] & masks == 0)
            deals, weights = np.vstack([deals[:, old], masks[new]]), weights[old] * chances[new]
        return deals, weights

    def random_deals(self, count: int, rng: np.random.Generator) -> Masks:
        """Independent deals [slots, count], by rejection."""
        deals, tried = np.zeros((len(self.ranges), 0), np.uint64), 0
        while deals.shape[1] < count:
            if (tried := tried + count + 256) > MOST_ATTEMPTS + 4 * count:
                raise _Unsolved(Status.TOO_TIGHT)
            drawn = np.zeros((len(self.ranges), count + 256), np.uint64)
            for slot, choices in enumerate(self.ranges):
                if choices:
                    drawn[slot] = rng.choice(choices[0], count + 256, p=choices[1])
            deals = np.hstack([deals, drawn[:, are_disjoint(drawn)]])
        deals = deals[:, :count]
        gone = np.uint64(self.taken | 2**52 - 1 - self.game.deck_mask)
        deck, dealt = unused_cards(union_of(deals) | gone, rng), 0
        for slot, lacking in enumerate(self.lacking):
            deals[slot] |= union_of(deck[:, dealt : dealt + lacking].T)
            dealt += lacking
        return deals

    def pots(self) -> list[tuple[float, NDArray[np.bool_]]]:
        """Each pot's chips, and which present seats can win it."""
        assert self.stakes is not None
        mine = self.stakes[self.seats]
        levels = np.unique(mine)
        paid = [np.minimum(self.stakes, level).sum() for level in (0, *levels[:-1], np.inf)]
        return [(chips, mine >= level) for chips, level in zip(np.diff(paid), levels, strict=True)]

    def pooled(self, figures: Floats, stakes: bool) -> Floats:
        """[seats, n], with the mean of the seats that have one range and, if asked, one stake."""
        keys = []
        for slot, seat in enumerate(self.seats):
            first = -1 - seat if self.known[slot] else None
            if self.ranges[slot]:
                first = self.rows.opponents[seat - self.rows.card_seats].first_alike
            keys.append((first, self.stakes[seat] if stakes and self.stakes is not None else 0))
        return np.array([figures[[x == key for x in keys]].mean(axis=0) for key in keys])


def _solve(arguments: Batch, row: _Row) -> None:
    rows, game, index = arguments.rows, row.game, row.index
    free = len(game.deck) - row.taken.bit_count()
    ways = (len(x[0]) if x else comb(free, n) for x, n in zip(row.ranges, row.lacking, strict=True))
    showdown = 5 * len(row.seats)
    budget = min(max(rows.allowance, rows.premium * showdown * rows.trials), rows.ceiling)
    cost = showdown * prod(ways)
    exact = len(row.seats) == 1 or cost <= min(budget, LONGEST_ROW)
    if exact and len(row.seats) > 1:
        deals, weights = row.every_deal()
    elif not exact and (cost <= budget or rows.ceiling == UNLIMITED):
        raise _Unsolved(Status.TOO_HARD)
    elif not exact and rows.pieces > 1 and arguments.piece_numbers is None:
        raise _Unsolved(Status.IN_PIECES)
    else:
        number = (
            arguments.first_row + index if arguments.numbers is None else arguments.numbers[index]
        )
        piece = 0 if arguments.piece_numbers is None else arguments.piece_numbers[index]
        rng = np.random.default_rng([arguments.seed, int(number), int(piece)])
        deals = row.random_deals(1 if exact else -(-rows.trials // rows.pieces), rng)
        weights = np.ones(deals.shape[1])
    if weights.sum() < 1e-200:
        raise _Unsolved(Status.TOO_HARD)

    *holes, board = deals | np.array(row.known, np.uint64)[:, None]
    high, low = np.stack([rate(hole, board, game) for hole in holes], axis=1)
    shares, figures = np.add(*pot_shares(high, low)), arguments.figures

    def report(values: Any, means: Any, errors: Any = None, most: Any = 1) -> None:
        values = row.pooled(values, means is figures.chips)
        means[index, row.seats] = np.average(values, axis=1, weights=weights)
        if errors is not None and not exact:
            variance = values.var(axis=1) / len(weights) + (1.5 * most / len(weights)) ** 2
            errors[index, row.seats] = np.minimum(np.sqrt(variance), most / 2)

    report(shares, figures.equity, figures.error)
    report((shares == 1) * 1.0, figures.win)
    report(((shares > 0) & (shares < 1)) * 1.0, figures.tie)
    figures.exact[index] = exact
    if row.stakes is not None:
        pots = [(chips, able[:, None]) for chips, able in row.pots()]
        won: Any = sum(x * np.add(*pot_shares(high * able, low * able)) for x, able in pots)
        most = sum(chips * able[:, 0] * (able.sum() > 1) for chips, able in pots)
        report(won, figures.chips, figures.chips_stderr, most)

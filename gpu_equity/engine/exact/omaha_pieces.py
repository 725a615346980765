"""Cuts the sweep of an Omaha board into short pieces. kernels/omaha_sweep.h explains a piece.

The cut depends on the ranges alone, so one serves every runout. It is a tree of prefixes. A prefix
that is cheap enough is one piece. Any other gets lists of the combos that hold it, and a child for
each lower card; a cheap child picks its combos out of those lists in the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.engine.exact.sweep_inputs import chunks
from gpu_equity.games import Game
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs import U32
from gpu_equity.kernels.specs.omaha_sweep import (
    MOST_TAIL,
    NO_HISTOGRAM,
    histogram_size,
    piece_scratch,
    subset_sums,
)

_BITS = [1 << 16 * suit + rank for suit in range(4) for rank in range(13)]
_MOST_HISTOGRAMS = 64  # in a batch
_MOST_SPAN = 1 << 14  # combos in a piece that fills or reads a histogram: they stay in the cache

# Nanoseconds: per piece, per combo that is looked at, and per combo that is ordered.
_SET_UP, _SCAN, _ORDER = 2500, 0.2, 4.0


class Grain(NamedTuple):
    """Limits on the size of pieces and batches."""

    unit_cost: float
    """The most that a piece should cost, in nanoseconds."""
    scratch: int
    """The most scratch memory that a piece should take, in bytes."""
    listed: int
    """About how many combos the lists of a batch hold."""
    heroes: int | None = None
    """About how many heroes a launch may read, where each has a row of output."""


class Listed(NamedTuple):
    """Suit-major combos, and their places in their range. No places means the whole range."""

    combos: Masks
    numbers: U32 | None = None

    def suit(self, suit: int) -> NDArray[np.uint16]:
        """Each combo's ranks in one suit."""
        ranks = np.empty(len(self.combos), np.uint16)
        for part in chunks(len(ranks)):
            ranks[part] = self.combos[part].view("<u2")[suit::4]
        return ranks

    def holding(self, ranks: NDArray[np.uint16], rank: int, count: int) -> Listed:
        """The ``count`` combos that hold a card, given their ``ranks`` in its suit."""
        combos, numbers, done = np.empty(count, np.uint64), np.empty(count, np.uint32), 0
        for part in chunks(len(ranks)):
            found = np.flatnonzero(ranks[part] & 1 << rank != 0)
            to = slice(done, done := done + len(found))
            self.combos[part].take(found, out=combos[to], mode="clip")
            numbers[to] = found + part.start if self.numbers is None else self.numbers[part][found]
        return Listed(combos, numbers)

    def holders(self, cards: int) -> list[int]:
        """How many combos hold each of the first ``cards`` cards."""
        counts = np.zeros(64, np.int64)
        for part in chunks(len(self.combos)):
            counts += _bit_counts(np.asarray(self.combos[part]))
        held: list[int] = counts.reshape(4, 16)[:, :13].ravel()[:cards].tolist()
        return held


def _bit_counts(words: Masks) -> NDArray[np.int64]:
    """How many of the words have each bit. Sums of up to 15 words fit in fields of four bits."""
    rows = len(words) // 225 * 225
    rest = np.unpackbits(words[rows:].astype("<u8").view(np.uint8), bitorder="little")
    counts: NDArray[np.int64] = rest.reshape(-1, 64).sum(axis=0, dtype=np.int64)
    for bit in range(4 if rows else 0):
        nibbles = (words[:rows] >> bit & 0x1111_1111_1111_1111).reshape(15, -1).sum(axis=0)
        for half in (0, 4):
            sums = (nibbles >> half & 0x0F0F_0F0F_0F0F_0F0F).reshape(15, -1).sum(axis=0)
            fields = sums.astype("<u8").view(np.uint8).reshape(-1, 8)
            counts[bit + half :: 8] += fields.sum(axis=0, dtype=np.int64)
    return counts


class Piece(NamedTuple):
    """The fields of the kernels' ``Piece``, and then the sizes and cost that its launch needs."""

    prefix: int
    hero_first: int
    hero_count: int
    villain_first: int
    villain_count: int
    histogram: int
    heroes: int
    villains: int
    cost: float
    sums: int = subset_sums(0, 0)


@dataclass
class Batch:
    """Pieces that read one pair of lists."""

    heroes: list[Listed] = field(default_factory=list)
    villains: list[Listed] = field(default_factory=list)
    hero_count: int = 0
    villain_count: int = 0
    histogram_count: int = 0
    whole: list[Piece] = field(default_factory=list)
    """The pieces that sort both sides."""
    tallies: list[Piece] = field(default_factory=list)
    """The pieces that fill the histograms."""
    lookups: list[Piece] = field(default_factory=list)
    """The pieces that play heroes against the histograms."""


def joined(lists: list[Listed]) -> Listed:
    """The lists concatenated, as resident arrays."""
    combos = [each.combos for each in lists]
    numbers = [each.numbers for each in lists if each.numbers is not None]
    if len(lists) == 1:
        return Listed(resident(combos[0]), resident(numbers[0]) if numbers else None)
    return Listed(resident(np.concatenate(combos)), resident(np.concatenate(numbers)))


def piece_cost(
    game: Game, lows: int, held: int, below: int, heroes: float, villains: float
) -> float:
    """The nanoseconds for a prefix of ``held`` cards that has ``below`` lower cards in the deck.

    ``lows`` is how many different lows the board allows, at most. Each takes three more passes.
    """
    rest = game.hole - held
    subsets = (1 + below / 52) ** rest
    clearing = 0.1 * comb(below, min(rest, 3) + (rest == 5))
    hero_passes, villain_passes = (8, 2 + lows / 2) if lows else (4, 2)
    visits = (1.2 + 0.45 * subsets) * (hero_passes * heroes + villain_passes * villains)
    return _SET_UP + (1 + 3 * lows) * (500 + clearing) + _ORDER * (heroes + villains) + visits


class Cutter:
    """Cuts the sweep of one pair of ranges."""

    def __init__(self, game: Game, lows: int, grain: Grain) -> None:
        self._game, self._lows, self._grain = game, lows, grain
        self._batch = Batch()

    def batches(self, heroes: Masks, villains: Masks) -> Iterator[Batch]:
        """All the pieces. Lists are made as batches are asked for, so few exist at a time."""
        yield from self._cut(0, 52, Listed(heroes), Listed(villains))
        yield from self._finish_batch()

    def _cut(self, prefix: int, below: int, hero: Listed, villain: Listed) -> Iterator[Batch]:
        heroes, villains = len(hero.combos), len(villain.combos)
        if (
            self._batch.hero_count + self._batch.villain_count + heroes + villains
            > self._grain.listed
        ):
            yield from self._finish_batch()
        batch = self._batch
        spans = batch.hero_count, heroes, batch.villain_count, villains
        batch.heroes.append(hero)
        batch.villains.append(villain)
        batch.hero_count += heroes
        batch.villain_count += villains

        longer = []
        if not self._add_whole(prefix, below, spans, heroes, villains):
            self._add_own_term(prefix, *spans)
            counts = zip(hero.holders(below), villain.holders(below), strict=True)
            for card, held in enumerate(counts):
                if all(held) and not self._add_whole(prefix | _BITS[card], card, spans, *held):
                    longer.append((card, *held))
        if not prefix or batch.histogram_count >= _MOST_HISTOGRAMS:  # a whole range is not copied
            yield from self._finish_batch()
        del batch
        for suit, cards in groupby(longer, lambda child: child[0] // 13):
            mine, theirs = hero.suit(suit), villain.suit(suit)
            for card, heroes, villains in cards:
                rank = card % 13
                lists = hero.holding(mine, rank, heroes), villain.holding(theirs, rank, villains)
                yield from self._cut(prefix | _BITS[card], card, *lists)

    def _finish_batch(self) -> Iterator[Batch]:
        batch, self._batch = self._batch, Batch()
        if batch.heroes:
            yield batch

    def _add_whole(
        self, prefix: int, below: int, spans: tuple[int, int, int, int], heroes: int, villains: int
    ) -> bool:
        """Add the piece for all the subsets that start with a prefix, unless it is too large."""
        held, grain, (_, heroes_read, _, villains_read) = prefix.bit_count(), self._grain, spans
        if held + MOST_TAIL < self._game.hole:
            return False
        if grain.heroes and heroes_read > max(grain.heroes, heroes):  # the output would be sparse
            return False
        cost = piece_cost(self._game, self._lows, held, below, heroes, villains)
        cost += _SCAN * (heroes_read + villains_read)
        sums = subset_sums(self._game.hole - held, below)
        scratch = piece_scratch(max(heroes, villains), heroes, villains, sums)
        fits = cost <= grain.unit_cost and scratch <= grain.scratch
        if not fits and held < self._game.hole:
            return False
        self._batch.whole.append(Piece(prefix, *spans, NO_HISTOGRAM, heroes, villains, cost, sums))
        return True

    def _add_own_term(
        self, prefix: int, hero_first: int, heroes: int, villain_first: int, villains: int
    ) -> None:
        """Add the pieces for the one subset that is the prefix."""
        batch, number = self._batch, self._batch.histogram_count
        batch.histogram_count += 1
        fixed, with_one = (piece_cost(self._game, self._lows, 0, 0, count, 0) for count in (0, 1))
        room = self._grain.unit_cost - fixed
        for at, count in _spans(villains, min(room / _ORDER, _MOST_SPAN)):
            span, cost = (0, 0, villain_first + at, count), _SET_UP + _ORDER * count
            batch.tallies.append(Piece(prefix, *span, number, 0, count, cost))
        each = with_one - fixed
        for at, count in _spans(heroes, min(room / each, _MOST_SPAN)):
            span, cost = (hero_first + at, count, 0, 0), fixed + each * count
            batch.lookups.append(
                Piece(prefix, *span, number, count, histogram_size(self._game.hilo), cost)
            )


def _spans(count: int, most: float) -> list[tuple[int, int]]:
    step = max(1, int(most))
    return [(at, min(step, count - at)) for at in range(0, count, step)]

"""The exact features of many two-card hands per board. All the rows on a board share a sweep.

src/kernels/hand_features.h turns the same sums to figures by the same steps, so the bits agree.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import lazy
from gpu_equity.cards import Cards, Masks, cards_of, masks_of, subsets
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.suits import EXCHANGES, exchanged
from gpu_equity.engine.deal.table import Combos
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.exact.sweep import HandSweep
from gpu_equity.engine.exact.sweep_inputs import distinct_runouts, whole_weights
from gpu_equity.engine.rows.rating import rate_rows
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game
from gpu_equity.kernels.specs.table import WINS
from gpu_equity.ranges import Range
from gpu_equity_client.blocks import CHUNK, chunks

_Sums = NDArray[np.uint64]
_NO_CARDS = np.zeros(1, np.uint64)
_MOST_KEPT = 8
SWEPT_ROW_COST = 300
"""The nanoseconds that it takes to sort a row by its board, and to turn its sums to figures."""

_preflop_sums: dict[tuple[Game, int, bool], _Sums] = {}
"""Every hand's sums over all boards, which take seconds, by game, bins and potential."""


@cache
def every_hand(game: Game) -> Combos:
    """The deck's two-card hands."""
    return Combos(subsets(game.deck, 2))


def cluster_weights(game: Game, clusters: list[Range]) -> Floats:
    """[clusters, every hand]."""
    hands = every_hand(game)
    table = np.zeros((len(clusters), hands.count))
    for weights, cluster in zip(table, clusters, strict=True):
        places = np.searchsorted(hands.masks, cluster.masks)
        weights[places] = 1 if cluster.weights is None else cluster.weights
    return table


def whole_cluster_weights(weights: Floats, needs: int) -> _Sums:
    """The weights as integers whose sums over all runouts of ``needs`` cards fit 64 bits."""
    return whole_weights(weights, 2.0**61 / comb(52, needs))[0]


def sweep_costs(game: Game, values: dict[str, Floats]) -> tuple[Floats, Floats]:
    """The nanoseconds per board and per distinct hand on it, by the size of the board."""
    clusters = values["ochs"].shape[1] if "ochs" in values else 0
    channels = clusters + bool(values.keys() - {"strength", "ochs"})
    potential, hands = bool({"ppot", "npot"} & values.keys()), every_hand(game).count
    runouts = np.array([comb(len(game.deck) - size, 5 - size) for size in range(6)])
    per_board = (2500 + 4000 * channels + 10_000 * potential) * hands / 1326
    return runouts * per_board, runouts * (6.0 + 2.5 * channels + 27 * potential)


class SweptFeatures:
    """Fills in rows of ``values``, which has an array for each feature that is wanted."""

    def __init__(self, core: Core, game: Game, clusters: Floats, values: dict[str, Floats]) -> None:
        self._core, self._game, self._clusters, self._values = core, game, clusters, values
        self._villains = every_hand(game)
        self._blocks = 1.0
        """How many blocks like the current one the call has, to estimate its whole cost."""
        self._potential = bool({"ppot", "npot"} & values.keys())
        self._bins = values["histogram"].shape[1] if "histogram" in values else 0
        if not self._bins and (self._potential or "ehs2" in values):
            self._bins = 1  # the kernel gives these only beside a histogram

    def fill(self, holes: Cards, boards: Cards, chosen: NDArray[np.bool_]) -> None:
        """Compute the chosen rows."""
        count = np.count_nonzero(chosen)
        for chunk in chunks(len(chosen), 4 * CHUNK):
            rows = chunk.start + np.flatnonzero(chosen[chunk])
            common = masks_of(boards[rows])
            order = np.argsort(common, kind="stable")
            for part in chunks(len(rows), -(-len(rows) // max(-(-len(rows) // CHUNK), 1)) or 1):
                block = order[part]
                self._blocks = count / len(block)
                self._fill_block(rows[block], masks_of(holes[rows[block]]), common[block])

    def _fill_block(self, block: NDArray[np.intp], holes: Masks, common: Masks) -> None:
        """The rows are in order of board."""
        sizes = np.bitwise_count(common)
        for size in np.unique(sizes).tolist():
            rows, hands, boards = (each[sizes == size] for each in (block, holes, common))
            if {"strength", "ppot", "npot"} & self._values.keys():
                strength = self._strength(hands, boards)
                self._set("strength", rows, strength)
            else:
                strength = np.zeros(len(rows))
            if self._values.keys() == {"strength"}:
                continue
            if size:
                self._after_flop(rows, hands, boards, strength, 5 - size)
            else:
                self._before_flop(rows, hands, strength)

    def _set(self, name: str, rows: NDArray[np.intp], values: Floats) -> None:
        if name in self._values:
            self._values[name][rows] = values

    def _weights(self, random: bool, clusters: bool, needs: int) -> _Sums:
        ones = np.ones((int(random), self._villains.count), np.uint64)
        whole = whole_cluster_weights(self._clusters, needs)
        return np.vstack([ones, whole[: len(whole) * clusters]])[None]

    def _sweep(
        self, hands: Masks, boards: Masks, weights: _Sums, runouts: Masks, details: bool = False
    ) -> Iterator[tuple[slice, _Sums]]:
        """Blocks of rows, which are in order of board, with their sums."""
        first = np.flatnonzero(np.append(True, boards[1:] != boards[:-1]))
        order = np.lexsort((hands, boards))
        distinct = np.append(True, np.diff(hands[order]) | np.diff(boards[order]) != 0)
        place = np.empty(len(hands), np.intp)
        place[order] = np.cumsum(distinct) - 1
        bounds = np.append(np.cumsum(distinct)[first] - 1, distinct.sum())

        heroes, game = hands[order][distinct], self._game
        sweep = HandSweep(game, boards[first], heroes, bounds, self._villains, weights, runouts)
        if details:
            sweep.bins, sweep.potential = self._bins, self._potential
        showdowns = float(len(heroes)) * len(runouts) * 990
        self._core.require_exact(sweep.cost * self._blocks, showdowns * self._blocks)
        ends = np.append(first, len(hands))
        for block, sums in sweep.run(self._core):
            rows = slice(ends[block.start], ends[block.stop])
            yield rows, sums[place[rows] - bounds[block.start]]

    def _strength(self, hands: Masks, boards: Masks) -> Floats:
        blocks = self._sweep(hands, boards, self._weights(True, False, 0), _NO_CARDS)
        return np.concatenate([sums[:, 0] / (4 * sums[:, 1]) for _, sums in blocks])

    def _after_flop(
        self, rows: NDArray[np.intp], hands: Masks, boards: Masks, strength: Floats, needs: int
    ) -> None:
        random = bool(self._values.keys() - {"strength", "ochs"})
        weights, runouts = self._weights(random, True, needs), subsets(self._game.deck, needs)
        channels = weights.shape[1]
        for block, sums in self._sweep(hands, boards, weights, runouts, details=True):
            self._set("ochs", rows[block], _equities(sums[:, 2 * random : 2 * channels]))
            if random:
                against_random = np.hstack([sums[:, :2], sums[:, 2 * channels :]])
                self._set_runout_features(rows[block], against_random, strength[block])

    def _set_runout_features(self, rows: NDArray[np.intp], sums: _Sums, strength: Floats) -> None:
        """Set the features that depend on runouts, from the sums against a random hand."""
        ehs, met = _equities(sums[:, :2])[:, 0], sums[:, 1].astype(np.float64)
        self._set("ehs", rows, ehs)
        if self._bins:
            runouts = sums[:, 4:].sum(axis=1)
            self._set("ehs2", rows, sums[:, 2] * (runouts / (4 * met) ** 2))
            self._set("histogram", rows, sums[:, 4:] / runouts[:, None])
            self._set_potential(rows, sums[:, 3] / (2 * met), ehs, strength)

    def _set_potential(
        self, rows: NDArray[np.intp], gain: Floats, ehs: Floats, strength: Floats
    ) -> None:
        for name, values in zip(("ppot", "npot"), _potentials(gain, ehs, strength), strict=True):
            self._set(name, rows, values)

    def _before_flop(self, rows: NDArray[np.intp], hands: Masks, strength: Floats) -> None:
        every, values = self._villains.masks, self._values
        places, tabled = np.searchsorted(every, hands), self._game.name == "holdem"
        if {"ehs2", "histogram"} & values.keys() or (not tabled and values.keys() != {"ochs"}):
            sums = self._all_boards(self._potential and not tabled)
            self._set_runout_features(rows, sums[places], strength)
        if tabled:
            ehs = self._tabled_ehs[places]
            self._set("ehs", rows, ehs)
            if self._potential:
                self._set_potential(rows, self._tabled_gains[places], ehs, strength)
            self._set("ochs", rows, self._tabled_ochs[places])
        elif "ochs" in values:
            weights, runouts = self._weights(False, True, 5), subsets(self._game.deck, 5)
            for block, sums in self._sweep(hands, np.zeros_like(hands), weights, runouts):
                self._set("ochs", rows[block], _equities(sums))

    def _all_boards(self, potential: bool) -> _Sums:
        """Sweeps one board of each suit class, so a hand's sums are those of its whole class."""
        key, every = (self._game, self._bins, potential), self._villains
        if (sums := _preflop_sums.get(key)) is None:
            runouts, copies = distinct_runouts(subsets(self._game.deck, 5), EXCHANGES)
            weights = self._weights(True, False, 5)
            sweep = HandSweep(self._game, _NO_CARDS, every.masks, None, every, weights, runouts)
            sweep.copies, sweep.bins, sweep.potential = copies, self._bins, potential
            self._core.require_exact(sweep.cost, float(copies.sum()) * every.count * 990)
            ((_, apart),) = sweep.run(self._core)
            leaders = np.min([exchanged(every.masks, each) for each in EXCHANGES], axis=0)
            classes, together = np.searchsorted(every.masks, leaders), np.zeros_like(apart)
            np.add.at(together, classes, apart)
            if len(_preflop_sums) >= _MOST_KEPT:
                _preflop_sums.clear()
            sums = _preflop_sums[key] = together[classes]
        return sums

    @lazy
    def _tabled_ehs(self) -> Floats:
        return np.asarray(matchups.equities().sum(axis=1) / 1225)

    @lazy
    def _tabled_ochs(self) -> Floats:
        return matchups.against(self._villains.masks, self._clusters)[0].T

    @lazy
    def _tabled_gains(self) -> Floats:
        holes = cards_of(self._villains.masks, 2)
        now = rate_rows(self._core, holes, holes[:, :0], self._game)[1]
        numbers, totals = matchups.index()[0], matchups.rows()
        behind = np.where(now[:, None] < now, matchups.equities(), 0)
        level = np.where(now[:, None] == now, totals[numbers, 1 + WINS] / matchups.BOARDS / 2, 0)
        gains: Floats = (behind + level).sum(axis=1) / 1225
        return gains


def _equities(sums: _Sums) -> Floats:
    """Equities from pairs of columns: quarters won and weight met. 0 where nothing was met."""
    return sums[:, 0::2] / (4.0 * np.maximum(sums[:, 1::2], 1))


def _potentials(gain: Floats, ehs: Floats, strength: Floats) -> tuple[Floats, Floats]:
    """PPot and NPot, from the mean share gained between now and the end.

    Billings's ratios equal the share gained over the most that could be, and likewise for losses.
    """
    loss = np.maximum(gain - (ehs - strength), 0)
    ppot = np.divide(gain, 1 - strength, out=np.zeros_like(gain), where=strength < 1)
    return ppot, np.divide(loss, strength, out=np.zeros_like(gain), where=strength > 0)

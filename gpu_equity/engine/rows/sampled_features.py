"""The features of Omaha, by sampling runouts and then opponents on each."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.exact.enumeration import showdown_cost
from gpu_equity.engine.planner import solve
from gpu_equity.engine.rows import same_shape
from gpu_equity.engine.sampling.chain_plan import fit_chain
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity.kernels.specs import sampled_features as spec
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import ImpossibleDealError
from gpu_equity_client.inputs import as_integer

DEFAULT_RUNOUTS = 1024
MOST_RUNOUTS = 1 << 18
OPPONENTS = 32
HISTOGRAM_OPPONENTS = 1024
"""A runout's equity is itself an estimate; this many keep its error under 0.016."""

_OCHS_TRIALS_PER_RUNOUT = 8


class SampledFeatures:
    """Fills in ``values`` and ``stderr``, which have an array for each feature that is wanted."""

    def __init__(
        self,
        core: Core,
        game: Game,
        stop: Stop,
        clusters: list[Slot],
        values: dict[str, Floats],
        stderr: dict[str, Floats],
    ) -> None:
        self._core, self._game, self._seed, self._clusters = core, game, stop.seed, clusters
        self._values, self._stderr = values, stderr
        runouts = as_integer(stop.trials or DEFAULT_RUNOUTS, "trials", 1, MOST_RUNOUTS)
        self._groups = -(-runouts // LANES)
        self._opponents = HISTOGRAM_OPPONENTS if "histogram" in values else OPPONENTS

    def fill(self, hands: Masks, boards: Masks, numbers: NDArray[np.uint64]) -> None:
        """Compute every row."""
        core, game = self._core, self._game
        trials = len(hands) * self._groups * LANES * self._opponents
        core.limits.require("max_trials", trials, "trials")
        unit_cost = LANES * self._opponents * 1.5 * showdown_cost(game, 2)

        def launch_for(rows: slice) -> Launch:
            cards = np.stack([hands[rows], boards[rows], hands[rows] | boards[rows]], axis=1)
            known = np.column_stack([suit_major_masks(cards), numbers[rows]])
            arguments = spec.SampledFeatures(self._seed, self._groups, self._opponents, known)
            return arguments.launch(game, unit_cost)

        if self._values.keys() != {"ochs"}:
            for rows, out in core.rows(len(hands), launch_for):
                self._set_against_random(rows, out, np.bitwise_count(boards[rows]) == 5)
            core.trials += trials
        for chunk in chunks(len(hands)) if self._clusters else ():
            sizes = np.bitwise_count(boards[chunk])
            for size in np.unique(sizes).tolist():
                alike = chunk.start + np.flatnonzero(sizes == size)
                for column, cluster in enumerate(self._clusters):
                    self._set_cluster(column, cluster, alike, hands, boards, numbers)

    def _set(self, name: str, rows: slice, each: Floats, base: Floats | None = None) -> None:
        """The mean of [rows, runouts] figures, or the ratio of two such means."""
        if name not in self._values:
            return
        base = np.ones_like(each) if base is None else base
        runouts, whole = each.shape[1], base.sum(axis=1)
        whole = np.where(whole > 0, whole, 1)
        mean = each.sum(axis=1) / whole
        spread = ((each - mean[:, None] * base) ** 2).sum(axis=1) * runouts / (runouts - 1)
        self._values[name][rows] = mean
        self._stderr[name][rows] = np.maximum(np.sqrt(spread), 0.5 / self._opponents) / whole

    def _set_against_random(self, rows: slice, out: Output, finished: NDArray[np.bool_]) -> None:
        count = self._opponents
        by_kind = out.reshape(-1, self._groups, spec.SUMS, LANES).transpose(2, 0, 1, 3)
        won, squares, ahead, gained = by_kind.reshape(spec.SUMS, len(finished), -1) * 1.0
        ehs, now, gain = won / (4 * count), ahead / (4 * count), gained / (4 * count)
        self._set("strength", rows, now)
        self._set("ehs", rows, ehs)
        # Products of different opponents' results only: a square of the mean would be biased.
        self._set("ehs2", rows, (won * won - squares) / (16 * count * (count - 1)))
        self._set("ppot", rows, gain, 1 - now)
        self._set("npot", rows, gain - (ehs - now), now)
        if "histogram" in self._values:
            bins, runouts = self._values["histogram"].shape[1], ehs.shape[1]
            # On a finished board, every runout is the same.
            ehs[finished] = ehs[finished].mean(axis=1, keepdims=True)
            chosen = np.minimum(bins * ehs, bins - 1).astype(np.intp)
            cells = (chosen + bins * np.arange(len(ehs))[:, None]).ravel()
            shares = np.bincount(cells, minlength=bins * len(ehs)).reshape(-1, bins) / runouts
            self._values["histogram"][rows] = shares
            self._stderr["histogram"][rows] = np.sqrt(shares * (1 - shares) / (runouts - 1))

    def _set_cluster(
        self,
        column: int,
        cluster: Slot,
        rows: NDArray[np.intp],
        hands: Masks,
        boards: Masks,
        numbers: NDArray[np.uint64],
    ) -> None:
        """Equity against one range, for rows whose boards have one size; 0 where it is blocked."""
        rows = rows[(hands[rows] | boards[rows]) & np.uint64(cluster.known) == 0]
        if not len(rows):
            return
        board = Slot(0, None, 5 - int(boards[rows[0]]).bit_count())
        shape = Table(self._game, 2, [Slot(0, None, 0), cluster, board], 0)
        known = np.repeat(shape.known_row(), len(rows), axis=0)
        known[:, 0], known[:, 2] = suit_major_masks(hands[rows]), suit_major_masks(boards[rows])
        known[:, -1] = numbers[rows]

        trials = self._groups * LANES * _OCHS_TRIALS_PER_RUNOUT
        chain = fit_chain(shape, 0.35 if cluster.combos else 1.0)
        chain = replace(chain, attempts=16 * LANES)
        shares, started = same_shape.sample_rows(
            self._core, shape, chain, known, trials, self._seed
        )
        equity, stderr = self._values["ochs"][:, column], self._stderr["ochs"][:, column]
        equity[rows], stderr[rows] = shares.equity[:, 0], shares.stderr[:, 0]
        for row in rows[started < 1].tolist():  # the row blocks most of the range, or all
            slots = [
                Slot(int(hands[row]), None, 0),
                cluster,
                board._replace(known=int(boards[row])),
            ]
            stop = Stop(trials, None, self._seed, int(numbers[row]))
            try:
                outcome = solve(self._core, Table(self._game, 2, slots, 0), "sample", stop)
            except ImpossibleDealError:
                equity[row] = stderr[row] = 0
                continue
            assert outcome.stderr is not None
            equity[row] = same_shape.shares_of(outcome.totals[None], self._game).equity[0, 0]
            stderr[row] = outcome.stderr[0]

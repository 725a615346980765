"""The features of Omaha, and those against several opponents, by sampling runouts and deals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import masks_of
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.exact.enumeration import showdown_cost
from gpu_equity.engine.planner import solve
from gpu_equity.engine.rows.situations import Arrays, SituationRows, columns, figures
from gpu_equity.engine.sampling.rounds import Stop
from gpu_equity.engine.totals import pots_won
from gpu_equity.kernels.launch import LANES, MOST_OUTPUT, Output
from gpu_equity.kernels.layout import resident, suit_major_masks
from gpu_equity.kernels.specs import U64
from gpu_equity.kernels.specs import sampled_features as spec
from gpu_equity_client.blocks import chunks, joined, running_sums
from gpu_equity_client.errors import ImpossibleDealError
from gpu_equity_client.inputs import as_integer

DEFAULT_RUNOUTS = 1024
MOST_RUNOUTS = 1 << 18
DEALS = 32
"""Of the opponents' hands, per runout."""
HISTOGRAM_DEALS = 1024
"""A runout's equity is itself an estimate; this many deals keep its error under 0.016."""

_LONGEST_ROW = 4e6
"""In nanoseconds of a CPU core. A costlier row is done in pieces, so that no launch is long."""
_PIECE = 2.5e5
_TWO_RIVALS_COST = (0, 0, 0, 3e5, 2e4, 1e3)
"""Of a two-card row against two opponents, which is exact from the flop on; by the board's size."""


class SampledFeatures:
    """Fills in ``values`` and ``stderr``, which have an array for each feature that is wanted."""

    def __init__(
        self,
        rows: SituationRows,
        opponents: int,
        clusters: list[Slot],
        stop: Stop,
        first_row: int | U64,
        values: Arrays,
        stderr: Arrays,
    ) -> None:
        self._rows, self._opponents, self._clusters = rows, opponents, clusters
        self._seed, self._first_row = stop.seed, first_row
        self._values, self._stderr = values, stderr
        runouts = as_integer(stop.trials or DEFAULT_RUNOUTS, "trials", 1, MOST_RUNOUTS)
        self._groups = -(-runouts // LANES)
        self._deals = HISTOGRAM_DEALS if "histogram" in values else DEALS
        if values.keys() == {"ochs"}:
            self._deals = 0
        self._two_rivals = rows.game.hole == opponents == 2
        self._listed = _listed(clusters)

    @property
    def exact(self) -> bool:
        """Whether no figure of any row is sampled."""
        return self._two_rivals and not self._clusters and not any(self._rows.by_size[:3])

    def fill(self) -> None:
        """Compute every row."""
        rows, core = self._rows, self._rows.core
        runouts, against_clusters = self._groups * LANES, spec.CLUSTER_DEALS * len(self._clusters)
        deals = [0 if self._two_rivals and size > 2 else self._deals for size in range(6)]
        trials = runouts * sum(
            count * (each + against_clusters)
            for count, each in zip(rows.by_size, deals, strict=True)
        )
        core.limits.require("max_trials", trials, "trials")
        words = spec.tally_words(len(self._clusters), columns(self._values, "histogram"))
        deal_cost = showdown_cost(rows.game, 1 + self._opponents)
        sampling = [runouts * deal_cost * (each + 4 * against_clusters) for each in deals]
        finishing = [10.0 * words + self._two_rivals * each for each in _TWO_RIVALS_COST]
        if self._two_rivals:
            core.require_exact(float(np.dot(finishing, rows.by_size)), 1e6 * rows.count)

        longest = max(each * bool(n) for each, n in zip(sampling, rows.by_size, strict=True))
        if longest > _LONGEST_ROW:
            outputs = self._in_pieces(longest, max(finishing), words)
        else:
            outputs = self._whole_rows(np.add(sampling, finishing).tolist(), words)
        for block in [block for block, out in outputs if out[0]]:
            self._solve_rare_clusters(block)
        core.trials += trials

    def _arguments(
        self, rows: slice, pieces: int = 0, tallies: U64 | None = None
    ) -> spec.SampledFeatures:
        first = self._first_row
        start, numbers = (first + rows.start, None) if isinstance(first, int) else (0, first[rows])
        filled = None if pieces else rows
        return spec.SampledFeatures(
            self._rows.cards(rows),
            figures(self._values, filled),
            figures(self._stderr, filled),
            self._seed,
            start,
            numbers,
            self._opponents,
            self._groups,
            self._deals,
            self._listed,
            pieces,
            tallies,
        )

    def _whole_rows(self, costs: list[float], words: int) -> Iterator[tuple[slice, Output]]:
        """Run each block of rows in one launch, and give it with the output."""
        rows = self._rows
        blocks, again = (rows.blocks(costs, words) for _ in range(2))
        launches = (self._arguments(block).launch(rows.game, each) for block, each in again)
        return zip((block for block, _ in blocks), rows.core.scheduler.run(launches), strict=True)

    def _in_pieces(
        self, cost: float, finishing: float, words: int
    ) -> Iterator[tuple[slice, Output]]:
        """Tally each block of rows in slices, and turn the tallies to figures in more launches."""
        core, game = self._rows.core, self._rows.game
        steps = self._groups * (bool(self._deals) + len(self._clusters))
        pieces, most = min(int(cost / _PIECE) + 1, steps), core.scheduler.slice_cost
        # Enough rows to keep every device busy for several slices.
        busy = 16 * len(core.scheduler.backend.devices) * most / cost
        step = min(int(busy) + 1, MOST_OUTPUT // words)
        for block in chunks(self._rows.count, step):
            launch = self._arguments(block, pieces).launch(game, cost / pieces)
            tallies = launch.join(core.slices(launch))
            parts = list(chunks(len(tallies), max(int(most / finishing), 1)))
            blocks = [slice(block.start + x.start, block.start + x.stop) for x in parts]
            launches = (
                self._arguments(rows, 0, tallies[part]).launch(game, finishing)
                for rows, part in zip(blocks, parts, strict=True)
            )
            yield from zip(blocks, core.scheduler.run(launches), strict=True)

    def _solve_rare_clusters(self, block: slice) -> None:
        """Where a row blocks nearly all of a cluster, solve that table with the general sampler."""
        rows, equity, stderr = self._rows, self._values["ochs"], self._stderr["ochs"]
        game, first = rows.game, self._first_row
        others = [Slot(0, None, game.hole)] * (self._opponents - 1)
        for place, column in np.argwhere(np.asarray(stderr[block]) < 0).tolist():
            row = block.start + place
            hand, board = (int(masks_of(np.asarray(x[row]))) for x in (rows.holes, rows.boards))
            slots = [Slot(hand, None, 0), self._clusters[column], *others]
            table = Table(game, len(slots), [*slots, Slot(board, None, 5 - board.bit_count())], 0)
            number = first + row if isinstance(first, int) else int(first[row])
            stop = Stop(self._groups * LANES * spec.CLUSTER_DEALS, None, self._seed, number)
            try:
                outcome = solve(rows.core, table, "sample", stop)
            except ImpossibleDealError:
                stderr[row, column] = 0
                continue
            assert outcome.stderr is not None
            equity[row, column] = pots_won(outcome.totals[None], game)[0, 0] / outcome.totals[0]
            stderr[row, column] = outcome.stderr[0]


def _listed(clusters: list[Slot]) -> spec.Clusters:
    """The clusters as the kernel reads them."""
    spans = np.zeros((len(clusters), spec.SPAN_WORDS), np.uint64)
    combos: list[NDArray[Any]] = [np.zeros(0, np.uint64)]
    before, first = combos.copy(), 0
    # Weighted clusters come first, so that the others need no weights.
    for number in sorted(range(len(clusters)), key=lambda x: _weights(clusters[x]) is None):
        known, listed, needs = clusters[number]
        masks = listed.masks if listed else np.array([known], np.uint64)
        weights = _weights(clusters[number])
        spans[number] = first, len(masks), needs, weights is not None
        combos.append(suit_major_masks(masks))
        first += len(masks)
        if weights is not None:
            sums = running_sums(weights / weights.max())
            shares = np.minimum(sums[:-1] / sums[-1], np.nextafter(1, 0))
            before += [np.zeros(1, np.uint64), np.ldexp(shares, 64).astype(np.uint64)]
    return spec.Clusters(spans, resident(joined(combos)), resident(joined(before)))


def _weights(cluster: Slot) -> NDArray[np.float64] | None:
    return cluster.combos.weights if cluster.combos else None

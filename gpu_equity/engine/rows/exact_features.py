"""The features of two-card games against one opponent, exactly.

A kernel does each row by itself. Rows before the flop are looked up in a table of every hand. On a
CPU, the rows of a board that has many are cheaper to do together, by a sweep with the same bits.
"""

from __future__ import annotations

from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import ByteCache
from gpu_equity.cards import cards_of, masks_of
from gpu_equity.engine.core import Core
from gpu_equity.engine.rows.situations import Arrays, SituationRows, columns, figures
from gpu_equity.engine.rows.swept_features import (
    SWEPT_ROW_COST,
    SweptFeatures,
    cluster_weights,
    every_hand,
    sweep_costs,
    whole_cluster_weights,
)
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch
from gpu_equity.kernels.layout import resident
from gpu_equity.kernels.specs import U32, U64
from gpu_equity.kernels.specs.hand_features import SCALAR_FEATURES, ClusterCells, HandFeatures
from gpu_equity.kernels.specs.lookup_tables import COMBOS, NO_RANK, ROW_WIDTH
from gpu_equity.ranges import Range
from gpu_equity_client.blocks import CHUNK, chunks, joined
from gpu_equity_client.results import FEATURES

_CLASSES = (0, 0, 0, 300, 22, 1)
"""About how many classes of runouts the kernel plays, by the size of the board."""

_prepared = ByteCache(64 << 20)
"""The tables of pre-flop features and the kernel's lists of clusters, by their options."""


def fill_exactly(rows: SituationRows, clusters: list[Range], values: Arrays) -> None:
    """Compute every row of ``values``."""
    core, game = rows.core, rows.game
    costs = _row_costs(values, sum(each.count for each in clusters))
    swept = _rows_to_sweep(rows, values, costs)
    left = 1 if swept is None else 1 - np.count_nonzero(swept) / rows.count
    showdowns = sum(n * comb(47, 5 - size) * 990.0 for size, n in enumerate(rows.by_size) if size)
    core.require_exact(left * float(np.dot(costs, rows.by_size)), showdowns)

    weights = cluster_weights(game, clusters)
    preflop = _preflop_table(core, game, weights, values) if rows.by_size[0] else None
    listed = _listed(game, weights)

    def launch_for(block: tuple[slice, float]) -> Launch:
        some, unit_cost = block
        skipped = None if swept is None else swept[some].view(np.uint8)
        arguments = rows.cards(some), figures(values, some), skipped, preflop, _rank_pairs(), listed
        return HandFeatures(*arguments).launch(game, unit_cost)

    width = SCALAR_FEATURES + columns(values, "histogram") + len(clusters)
    blocks = (x for x in rows.blocks(costs, width) if swept is None or not swept[x[0]].all())
    for _ in core.scheduler.run(map(launch_for, blocks) if left else ()):
        pass
    if swept is not None:
        SweptFeatures(core, game, weights, values).fill(rows.holes, rows.boards, swept)


def _row_costs(values: Arrays, combos: int) -> list[float]:
    """The kernel's nanoseconds per row, by the size of the board."""
    per_class = 0 if values.keys() == {"strength"} else 150 if combos else 115
    written = 30 + 3 * (columns(values, "histogram") + columns(values, "ochs"))
    once = 100 + (500 + combos / 2 if combos else 0)
    return [written + bool(each) * once + each * per_class for each in _CLASSES]


def _rows_to_sweep(
    rows: SituationRows, values: Arrays, costs: list[float]
) -> NDArray[np.bool_] | None:
    """The rows that a sweep does sooner, and those on boards of one or two cards."""
    kernel = np.array(costs, np.float64) - SWEPT_ROW_COST
    kernel[[1, 2]] = 1e30
    per_board, per_hand = sweep_costs(rows.game, values)
    worth = kernel * rows.by_size > per_board
    worth[0] = False
    worth[3:] &= rows.core.backend not in ("cuda", "numpy")
    if not worth.any():
        return None
    swept = np.zeros(rows.count, np.bool_)
    for chunk in chunks(rows.count, 4 * CHUNK):
        boards = masks_of(np.asarray(rows.boards[chunk]))
        distinct, counts = np.unique(boards, return_counts=True)
        sizes = np.bitwise_count(distinct)
        saved = worth[sizes] * counts * kernel[sizes] - per_board[sizes]
        crowded, sizes, saved = distinct[saved > 0], sizes[saved > 0], saved[saved > 0]
        if len(crowded):
            places = np.minimum(np.searchsorted(crowded, boards), len(crowded) - 1)
            holes = np.asarray(rows.holes[chunk])
            on = (crowded[places] == boards) & (masks_of(holes) & boards == 0)
            # A sweep does a hand once, however many rows repeat it.
            held = np.zeros((len(crowded), 52, 52), np.bool_)
            held[places[on], holes[on, 0], holes[on, 1]] = True
            hands = np.minimum(np.count_nonzero(held, axis=(1, 2)), COMBOS)
            swept[chunk] = on & (saved > hands * per_hand[sizes])[places]
    return swept if swept.any() else None


def _preflop_table(core: Core, game: Game, weights: Floats, values: Arrays) -> Floats:
    """``HandFeatures.preflop``."""
    bins = columns(values, "histogram")
    key = "preflop", core.reference, game, tuple(values), bins, weights.tobytes()
    if (table := _prepared.get(key)) is None:
        hands = cards_of(every_hand(game).masks, 2)
        table = np.zeros((len(hands), SCALAR_FEATURES + bins + len(weights)))
        parts = [*table.T[:SCALAR_FEATURES], *np.split(table[:, SCALAR_FEATURES:], [bins], axis=1)]
        wanted = {name: part for name, part in zip(FEATURES, parts, strict=True) if name in values}
        everyone = np.ones(len(hands), np.bool_)
        SweptFeatures(core, game, weights, wanted).fill(hands, hands[:, :0], everyone)
        table = _prepared.put(key, resident(table), table.nbytes + weights.nbytes)
    found: Floats = table
    return found


@cache
def _rank_pairs() -> U32:
    """``HandFeatures.rank_pairs``. The places past the 91 pairs have a rank that no card has."""
    pairs = np.full((2, ROW_WIDTH), NO_RANK + 1, np.uint32)
    high, low = np.tril_indices(13)
    pairs[:, _place(np.arange(len(low)))] = low, high
    return resident(pairs)


def _place(pair: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where the kernel keeps each pair of ranks: those with even numbers come first."""
    return pair // 2 + pair % 2 * (ROW_WIDTH // 2)


def _listed(game: Game, weights: Floats) -> ClusterCells:
    """The clusters as lists of the kernel's cells."""
    key = "listed", game, weights.tobytes()
    found: ClusterCells | None = _prepared.get(key)
    if found is None:
        ranks, suits = np.divmod(cards_of(every_hand(game).masks, 2).T.astype(np.intp), 4)
        places = _place(ranks[1] * (ranks[1] + 1) // 2 + ranks[0])
        # The extra hand pads the lists. Its cell is always 0.
        cells = np.append((4 * suits[0] + suits[1]) * ROW_WIDTH + places, ROW_WIDTH - 1)
        held = [np.flatnonzero(each) for each in weights]
        lists = [np.append(each, np.full(-len(each) % LANES, -1)) for each in held]
        starts = np.cumsum([0, *map(len, lists)], dtype=np.uint32)
        hands = joined([np.zeros(0, np.intp), *lists])
        whole: U64 | None = None
        if not np.isin(weights, (0, 1)).all():
            owners = np.repeat(np.arange(len(lists)), np.diff(starts))
            by_needs = [whole_cluster_weights(weights, needs)[owners, hands] for needs in range(3)]
            whole = resident(np.array(by_needs))
        found = ClusterCells(resident(starts), resident(cells[hands].astype(np.uint32)), whole)
        _prepared.put(key, found, weights.nbytes + 28 * len(hands) + 1000)
    return found

"""The NumPy reference of Runs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, unused_cards
from gpu_equity.backends.numpy.dealing import histograms, numbered_deals, union_of, winnings
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.runs import Runs


@numpy_kernel.register
def _runs(arguments: Runs, launch: Launch) -> Output:
    """The units' sum is the kernel's, but the beginnings are numbered in another order."""
    table, lanes, runs = arguments.table, arguments.passes * LANES, arguments.runs
    unit = np.repeat(np.arange(launch.units), lanes)
    start, part = np.divmod(launch.first * lanes + np.arange(len(unit)), arguments.split)
    deal, beginning = np.divmod(start, arguments.beginnings)
    dealt, weights = numbered_deals(table, np.zeros_like(deal), deal)
    live = np.flatnonzero((deal < arguments.deals) & (weights > 0))
    if not len(live):
        return np.zeros(launch.output_shape)
    held = rank_major_masks(dealt[:, live])

    # Each earlier board, as the number of its slot and the cards that it lacks.
    earlier = (
        [(table.seats + 1 - arguments.last, arguments.other_needs)] * runs * (table.boards - 1)
    )
    earlier += [(table.seats + arguments.last, arguments.needs)] * (runs - 1)
    used = union_of(held)
    places = _beginnings(52 - int(used[0]).bit_count(), tuple(earlier))[beginning[live]]
    cards = np.take_along_axis(unused_cards(used), places, axis=1).T
    runouts = np.split(cards, np.cumsum([needs for _, needs in earlier], dtype=np.intp))
    boards = [held[slot] | union_of(new) for (slot, _), new in zip(earlier, runouts, strict=False)]

    runout = part[live, None] + np.arange(0, arguments.runout_count, arguments.split)
    which, step = np.nonzero(runout < arguments.runout_count)
    chosen, deck = arguments.runouts[runout[which, step]], unused_cards(used | union_of(cards))
    played = np.array([*boards, held[table.seats + arguments.last]])[:, which]
    for card in range(arguments.needs):
        played[-1] |= deck[which, chosen >> 6 * card & 63]
    won = winnings(held[: arguments.players, which], played, launch.game).sum(axis=0)
    return histograms(won, weights[live][which], unit[live][which], launch, arguments.room)


@lru_cache(maxsize=1)
def _beginnings(deck: int, boards: tuple[tuple[int, int], ...]) -> NDArray[np.intp]:
    """[n, cards]: the places in the deck of every deal in which a board's runs ascend."""

    def deals(number: int, left: list[int], before: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if number == len(boards):
            yield ()
            return
        same_board = number and boards[number - 1] == boards[number]
        for run in combinations(left, boards[number][1]):
            if not same_board or run >= before:
                rest = [place for place in left if place not in run]
                yield from (run + later for later in deals(number + 1, rest, run))

    return np.array(list(deals(0, list(range(deck)), ())), np.intp)

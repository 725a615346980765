"""The NumPy references of FreeCards and PlayFlops."""

from __future__ import annotations

import numpy as np

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate, unused_cards
from gpu_equity.cards import Masks
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs import F64
from gpu_equity.kernels.specs import play_flops as spec
from gpu_equity.kernels.specs.play_flops import FreeCards, PlayFlops


@numpy_kernel.register
def _free_cards(arguments: FreeCards, launch: Launch) -> Output:
    used = np.bitwise_or.reduce(arguments.pool.cards, axis=2).reshape(-1, spec.BLOCK_DEALS, LANES)
    blocks = used[launch.first :][: launch.units].swapaxes(1, 2)[:, None]
    free = blocks >> np.arange(spec.CARD_BITS, dtype=np.uint64)[:, None, None] & 1 == 0
    return np.packbits(np.ascontiguousarray(free), axis=-1, bitorder="little").view("<u4")


@numpy_kernel.register
def _play_flops(arguments: PlayFlops, launch: Launch) -> Output:
    pool, weights = arguments.pool, arguments.weights
    size = pool.blocks * spec.BLOCK_DEALS
    cards = pool.cards.transpose(0, 3, 1, 2).reshape(-1, size, pool.seats)
    used, out = np.bitwise_or.reduce(cards, axis=2), []
    for unit in range(launch.first, launch.first + launch.units):
        flop = arguments.flops[unit]
        rng = np.random.default_rng([arguments.seed, int(flop), arguments.round])
        is_open = used & flop == 0
        tried = (np.arange(size) + rng.integers(size)) % size < arguments.spans[unit]
        group, place = np.nonzero(is_open & tried)
        played = np.bincount(group, minlength=len(weights))
        every, open_, dealt = weights * size, weights * is_open.sum(axis=1), weights * played
        terms = [every, every**2, open_, open_**2, open_ * every, dealt, dealt**2]
        terms.append(played * (weights > 0))
        for column in _shares(cards[group, place], flop, arguments, launch, rng):
            pots = weights * np.bincount(group, column, len(weights))
            terms += [pots, pots**2, pots * dealt]
        out.append(np.sum(terms, axis=1))
    return np.array(out)


def _shares(
    deals: Masks, flop: np.uint64, arguments: PlayFlops, launch: Launch, rng: np.random.Generator
) -> F64:
    """[columns, n]: finish the deals [n, seats] at random, and divide each pot."""
    columns = np.zeros((arguments.columns, len(deals)))
    if not len(deals):
        return columns
    holes = rank_major_masks(deals)
    board, gone = rank_major_masks(np.array([flop, arguments.gone], np.uint64))
    deck = unused_cards(np.bitwise_or.reduce(holes, axis=1) | board | gone, rng)
    ends = np.cumsum([2, *arguments.needs.tolist()])
    boards, *added = (np.bitwise_or.reduce(part, axis=1) for part in np.split(deck, ends, 1)[:-1])
    live = np.flatnonzero(arguments.seat_columns != spec.NO_COLUMN)
    ratings = [rate(holes[:, seat] | added[seat], boards | board, launch.game) for seat in live]
    high, low = pot_shares(*np.stack(ratings, axis=1))
    np.add.at(columns, arguments.seat_columns[live], high + low)
    return columns

"""Data in the form that the kernels read.

Their masks are suit-major: bit ``16 * suit + rank`` stands for a card.
"""

from __future__ import annotations

from functools import cache, lru_cache
from math import comb
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, cards_of, subsets
from gpu_equity.evaluator.tables import build_tables, multisets
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES
from gpu_equity.kernels.specs.batch import LISTED_CARDS
from gpu_equity.memory import make_room
from gpu_equity_client.blocks import checkpoint, chunks, joined, mapped, running_sums

_T = TypeVar("_T", bound=np.generic)

_BITS = np.zeros(256, np.uint64)
_BITS[:52] = [1 << 16 * (card & 3) + (card >> 2) for card in range(52)]


class Resident(np.ndarray[Any, Any]):
    """An array that never changes, so that a GPU may keep its copy for as long as it lives."""


def resident(array: NDArray[_T]) -> NDArray[_T]:
    """Promise that an array will not change."""
    view = np.ascontiguousarray(array).view(Resident)
    view.flags.writeable = False
    return view


@cache
def lookup_tables(game: Game) -> NDArray[np.uint8]:
    """A game's ``struct LookupTables``."""
    return resident(build_tables(game).reshape(1).view(np.uint8))


@lru_cache(maxsize=4096)
def suit_major(mask: int) -> int:
    """One mask, in the kernels' layout."""
    converted = 0
    while mask:
        card = (mask & -mask).bit_length() - 1
        converted |= 1 << 16 * (card & 3) + (card >> 2)
        mask &= mask - 1
    return converted


def suit_major_masks(masks: Masks) -> Masks:
    """Many masks, in the kernels' layout."""
    return mapped(_suit_major_masks, masks)


def _suit_major_masks(masks: Masks) -> Masks:
    parts = np.ascontiguousarray(masks, "<u8").reshape(-1).view("<u2").reshape(-1, 4)
    converted = _four_ranks().take(parts[:, 0])
    for part in range(1, 4):
        converted |= _four_ranks().take(parts[:, part]) << np.uint64(4 * part)
    return converted.reshape(masks.shape)


def suit_major_cards(cards: Cards) -> Masks:
    """The mask of each row of cards along the last axis. What is no card adds nothing."""
    return mapped(_suit_major_cards, cards) if cards.ndim > 1 else _suit_major_cards(cards)


def _suit_major_cards(cards: Cards) -> Masks:
    masks = np.zeros(cards.shape[:-1], np.uint64)
    for column in range(cards.shape[-1]):
        masks |= _BITS.take(cards[..., column])
    return masks


def rank_major_masks(masks: Masks) -> Masks:
    """The inverse of ``suit_major_masks``."""
    return mapped(_rank_major_masks, masks)


def _rank_major_masks(masks: Masks) -> Masks:
    converted = np.zeros(masks.shape, np.uint64)
    for card in range(52):
        converted |= (masks & _BITS[card] != 0).astype(np.uint64) << np.uint64(card)
    return converted


def out_of_deck(game: Game) -> int:
    """The cards that a short deck lacks, in the kernels' layout."""
    return 0x0001_0001_0001_0001 * ((1 << game.lowest_rank) - 1)


@cache
def _four_ranks() -> Masks:
    table = np.zeros(1, np.uint64)
    for bit in _BITS[:16]:
        table = np.concatenate([table, table | bit])
    return table


@cache
def runout_places(needs: int, deck: int = 50) -> NDArray[np.uint32]:
    """Every choice of ``needs`` places in a deck, six bits each. A smaller deck's come first."""
    packed = np.zeros(comb(deck, needs), np.uint32)
    for column, places in enumerate(cards_of(subsets(range(deck), needs), needs).T):
        packed |= places.astype(np.uint32) << np.uint32(6 * column)
    return resident(packed)


@cache
def rank_classes(needs: int) -> NDArray[np.uint32]:
    """``RankClasses::classes``: each multiset of ranks, as is and as distinct ranks with copies."""
    runouts = multisets(needs, 13)
    fresh = np.diff(runouts, axis=1, prepend=-1) != 0
    nibble = 4 * (np.cumsum(fresh, axis=1) - 1)
    parts = runouts << 4 * np.arange(needs), runouts * fresh << nibble, 1 << nibble
    classes = np.sum(parts, axis=2).astype(np.uint32)
    classes = classes[:, np.argsort(classes[2], kind="stable")]  # alike shapes share a Vec
    five_twos = np.array([[0], [0], [5]], np.uint32)  # a class that no deck can deal
    return resident(np.hstack([classes, np.tile(five_twos, -len(runouts) % LANES)]))


@cache
def every_place() -> NDArray[np.uint32]:
    """``runout_places`` of a whole deck, for up to ``LISTED_CARDS`` cards."""
    return _directory([runout_places(cards, 52) for cards in range(LISTED_CARDS + 1)])


@cache
def every_rank_class() -> NDArray[np.uint32]:
    """``rank_classes`` for 2 to 5 cards."""
    return _directory([rank_classes(needs) if needs > 1 else () for needs in range(6)])


def _directory(arrays: list[Any]) -> NDArray[np.uint32]:
    """Several arrays as one. Its word i is where array i starts, or the last one ends."""
    starts = np.cumsum([len(arrays) + 1, *map(np.size, arrays)])
    return resident(np.concatenate([starts, *map(np.ravel, arrays)]).astype(np.uint32))


def alias_table(weights: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Walker's alias table, as ``Range::aliases``.

    Each combo has a bucket of 2**32. Those too light to fill theirs are topped up, in order, from
    the heavy ones; a heavy one that is drained below a bucket is topped up from the next. Prefix
    sums say who gives to whom, with no loop.
    """
    count, bucket = len(weights), 1 << 32
    make_room(40 * count)
    scale = count * bucket / running_sums(weights)[-1]
    mass = mapped(lambda some: np.rint(some * scale).astype(np.int64), weights)
    mass[mass.argmax()] += count * bucket - mass.sum()
    checkpoint()
    light = np.flatnonzero(mass < bucket)
    checkpoint()
    heavy = np.flatnonzero(mass >= bucket)
    lacking = running_sums(
        joined([np.zeros(1, np.int64), mapped(lambda at: bucket - mass[at], light)])
    )
    spare = running_sums(mapped(lambda at: mass[at] - bucket, heavy))

    aliases = np.empty(count, np.uint64)
    for some in chunks(len(light)):
        giver = heavy[np.searchsorted(spare, lacking[some], side="right")]
        aliases[light[some]] = mass[light[some]] | giver << 32
    for some in chunks(len(heavy)):
        left = bucket + spare[some] - lacking[np.searchsorted(lacking, spare[some])]
        giver = heavy.take(np.arange(some.start, some.stop) + 1, mode="clip")
        aliases[heavy[some]] = np.where(left == bucket, heavy[some] << 32, left | giver << 32)
    return aliases

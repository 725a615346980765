"""A range in the form that the sampler needs on tight tables. It is built once per range."""

from __future__ import annotations

import math
import weakref

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cache import one_at_a_time
from gpu_equity.cards import Masks, cards_of
from gpu_equity.engine.deal.table import Combos
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.hand_numbers import hand_numbers
from gpu_equity.kernels.layout import alias_table, resident
from gpu_equity.kernels.specs import table as spec
from gpu_equity.memory import make_room
from gpu_equity_client.blocks import chunks

SAMPLE_SIZE = 512

_TIERS = 16
_RESERVED_SHARE = 1 / 8  # of the draws, divided among the tiers of weights
_LARGE_SAMPLE = 1 << 14
_GOLDEN = (5**0.5 - 1) / 2


class TightRange:
    """A range whose light combos are boosted, with an index of its members.

    The weights fall into at most 16 tiers by their exponent. A tier with too small a share of the
    total is boosted by a power of two, so that it is still drawn when no heavier combo fits.

    Attributes:
        argument: The range as the kernels read it. Its ``weights`` are the boosted ones.
        largest_boost: In doublings; 0 if no tier is boosted.
        excess: The boosted total weight over the true one.
        total: The boosted total weight, on the scale of the codes.
        sample: [cards per combo, SAMPLE_SIZE]: the bits of some combos that stand for the range.
        sample_weights: [SAMPLE_SIZE]
        correction: [64], by bit: how much more often the range holds a card than the sample does.
    """

    def __init__(self, combos: Combos) -> None:
        self.argument, self.largest_boost, self.excess = combos.for_enumerating, 0, 1.0
        self.total = float(combos.count)
        index_bytes = 2 * math.comb(52, combos.size)
        make_room(index_bytes + combos.count * (4 if combos.weights is None else 61))
        if combos.weights is not None:
            self._boost(combos.weights, combos.total)
        self._index(combos.for_kernels, combos.size)

        weights = self.argument.weights
        cumulative = None if weights is None else np.cumsum(weights)
        self.sample, self.sample_weights = self._sampled(SAMPLE_SIZE, combos.size, cumulative)
        rough = holdings(self.sample, self.sample_weights)
        fine = holdings(*self._sampled(_LARGE_SAMPLE, combos.size, cumulative))
        self.correction = np.clip((fine + 1e-3) / (rough + 1e-3), 0.5, 2)
        shared = [*map(id, combos.for_enumerating)]
        arrays = (x for x in self.argument if isinstance(x, np.ndarray) and id(x) not in shared)
        combos.keep(self.sample, self.sample_weights, *arrays)

    def _boost(self, weights: Floats, total: float) -> None:
        scale = 1 - int(np.frexp(weights.max())[1])
        lightest = max(np.ldexp(weights.min(), scale), np.finfo(np.float64).tiny)
        shift = max(2, ((1 - int(np.frexp(lightest)[1])) // _TIERS).bit_length())
        codes, tiers = np.empty(len(weights), np.uint32), np.empty(len(weights), np.uint8)
        masses = np.zeros(_TIERS)
        for block in chunks(len(weights)):
            scaled = np.maximum(np.ldexp(weights[block], scale), lightest)
            codes[block] = scaled.view(np.uint64) >> np.uint64(52 - spec.FRACTION_BITS)
            tiers[block] = (1023 - (codes[block] >> spec.FRACTION_BITS)) >> shift
            masses += np.bincount(tiers[block], scaled, _TIERS)

        fair = _RESERVED_SHARE * math.fsum(masses) / np.count_nonzero(masses)
        boosts = np.maximum(np.frexp(fair)[1] - np.frexp(masses)[1], 0) * (masses > 0)
        boosted = np.empty(len(weights))
        for block in chunks(len(weights)):
            boosted[block] = np.ldexp(weights[block], boosts[tiers[block]] + scale)
        self.largest_boost = int(boosts.max())
        self.total = math.fsum(np.ldexp(masses, boosts))
        self.excess = self.total / float(np.ldexp(total, scale))
        self.argument = self.argument._replace(
            aliases=resident(alias_table(boosted)),
            weights=resident(boosted),
            codes=resident(codes),
            boosts=resident(boosts.astype(np.uint32)) if self.largest_boost else None,
            tier_shift=shift,
        )

    def _index(self, masks: Masks, size: int) -> None:
        numbers = np.empty(len(masks), np.uint32)
        held = np.zeros(-(-math.comb(52, size) // 32) * 32, bool)
        for block in chunks(len(masks)):
            numbers[block] = hand_numbers(masks[block])
            held[numbers[block]] = True
        members = np.packbits(held, bitorder="little").view(np.uint32)
        self.argument = self.argument._replace(members=resident(members))
        if self.argument.codes is None:
            return
        counts = np.bitwise_count(members)
        before, codes = np.cumsum(counts, dtype=np.uint32) - counts, np.empty_like(numbers)
        for block in chunks(len(masks)):
            word, lower = numbers[block] >> 5, (np.uint32(1) << (numbers[block] & 31)) - 1
            codes[before[word] + np.bitwise_count(members[word] & lower)] = self.argument.codes[
                block
            ]
        self.argument = self.argument._replace(
            members_before=resident(before), member_codes=resident(codes)
        )

    def _sampled(
        self, count: int, size: int, cumulative: Floats | None
    ) -> tuple[NDArray[np.intp], Floats]:
        """All of a short range, padded with weights of 0, or evenly spaced combos of a long one."""
        combos, weights = self.argument.combos, np.ones(count)
        assert combos is not None
        if len(combos) <= count:
            count = max(len(combos), SAMPLE_SIZE)
            chosen, weights = np.arange(count) % len(combos), np.zeros(count)
            weights[: len(combos)] = 1 if cumulative is None else self.argument.weights
        else:
            points = np.arange(1, count + 1) * _GOLDEN % 1
            if cumulative is None:
                chosen = (points * len(combos)).astype(np.intp)
            else:
                chosen = np.searchsorted(cumulative, np.sort(points) * cumulative[-1])
        return cards_of(np.asarray(combos[chosen]), size).T.astype(np.intp, order="C"), weights


_built: weakref.WeakKeyDictionary[Combos, TightRange] = weakref.WeakKeyDictionary()


def tight_range(combos: Combos) -> TightRange:
    """The form of a range for tight tables. It lives as long as the range."""
    if (found := _built.get(combos)) is None:
        with one_at_a_time((id(combos), TightRange)):
            found = _built[combos] = _built.get(combos) or TightRange(combos)
    return found


def holdings(sample: NDArray[np.intp], weights: Floats) -> Floats:
    """[64], by bit: the share of a sample's weight that holds each card."""
    held = np.bincount(sample.ravel(), np.tile(weights, len(sample)), 64)
    return np.asarray(held * (len(sample) / math.fsum(held)), np.float64)

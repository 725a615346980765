"""Runs the sweep of two Omaha ranges, a batch of pieces at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee
from math import comb, log
from operator import attrgetter
from statistics import fmean

import numpy as np

from gpu_equity.cards import Masks, cards_in
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.exact.omaha_pieces import Batch, Cutter, Grain, Piece, joined, piece_cost
from gpu_equity.engine.exact.sweep_inputs import chunks, kernel_masks, same_combos
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game
from gpu_equity.kernels.launch import MOST_OUTPUT, Launch, Output
from gpu_equity.kernels.layout import out_of_deck, resident, suit_major
from gpu_equity.kernels.specs import U32, U64
from gpu_equity.kernels.specs import omaha_sweep as spec
from gpu_equity.kernels.specs.omaha_sweep import Lows
from gpu_equity.kernels.specs.platform import DIGIT_BITS, DIGITS, round_up
from gpu_equity.memory import reserve

# A combo is sorted once for each prefix that it holds, so a core takes the largest pieces that
# do not hold up other callers. A GPU's warp is far slower than a core, and it has thousands.
CORE_GRAIN = Grain(unit_cost=1.5e7, scratch=14 << 20, listed=1 << 20, heroes=1 << 16)
WARP_GRAIN = Grain(unit_cost=3e5, scratch=1 << 20, listed=1 << 22, heroes=1 << 20)

BYTES_PER_COMBO = 56
"""A combo's masks, weight and ``same_combos`` entry, and its places in two nested lists."""

_LEAST_SCRATCH = 1 << 20
_MOST_LOWS = 21  # that one board allows
_HISTOGRAM_ENTRIES = 1 << 17  # in one launch's output, unless a single runout has more
_piece_fields = attrgetter(*spec.Piece._fields)


def omaha_costs(game: Game, heroes: float, villains: float) -> tuple[float, float]:
    """The cost of making the lists, and that of an average board, in nanoseconds."""
    lows, lists = 4 * game.hilo, 8.0
    for held in range(max(game.hole - spec.MOST_TAIL, 0), 3):
        pieces, entries = comb(48, held), 0.75 * comb(game.hole, held)
        share, below = entries / pieces, (52, 33, 25)[held]
        each = piece_cost(game, lows, held, below, share * heroes, share * villains)
        lists += 15 * comb(game.hole, held - 1) if held else 0
        if each < CORE_GRAIN.unit_cost:
            break
    return lists * (heroes + villains), pieces * each


@dataclass
class OmahaSweep:
    """Ascending heroes against ascending villains, on one board and some runouts of it."""

    core: Core
    game: Game
    board: int
    dead: int
    heroes: Masks
    villains: Masks
    villain_weights: U64 | None
    runouts: Masks
    copies: U32 | None = None
    hero_weights: U64 | None = None

    def totals(self, report: Report | None) -> Floats:
        """The sums that ``SweepRanges`` gives in two-card games."""
        digits, done = np.zeros((spec.SUMS, DIGITS), object), 0.0
        _, board = omaha_costs(self.game, len(self.heroes), len(self.villains))
        for launch, output in self._run(by_hand=False):
            digits += output.view(np.int64)
            done += launch.cost
            if report:  # the pieces are not known beforehand, so this only approaches 1
                report(done / (done**4 + (board * len(self.runouts)) ** 4) ** 0.25)
        if report:
            report(1.0)
        sums = digits @ [1 << DIGIT_BITS * place for place in range(DIGITS)]
        beaten, reached = sums[spec.BEATEN : spec.REACHED], sums[spec.REACHED : spec.MET]
        by_category = sums[spec.MET : spec.VILLAIN_CATEGORY].reshape(4, -1)
        met, halves = by_category.sum(axis=1), beaten + reached
        high = halves.sum() + halves[Lows.NO_LOWS]
        low, villain_low = (2 * met[best] + met[Lows.EQUAL] for best in (Lows.WORSE, Lows.BETTER))
        scooped = beaten[Lows.WORSE] + beaten[Lows.NO_LOWS]
        lost = (met - reached)[[Lows.BETTER, Lows.NO_LOWS]].sum()
        categories = *by_category.sum(axis=0), *sums[spec.VILLAIN_CATEGORY :]
        return np.array([high, low, villain_low, scooped, lost, *categories], np.float64)

    def hands(self) -> U64:
        """[heroes, 2]: the quarters of a pot that each wins, and the weight that it meets."""
        sums = np.zeros((len(self.heroes), 2), np.uint64)
        for launch, output in self._run(by_hand=True):
            first, _, job = launch.arguments
            for part in chunks(len(output)):
                places = slice(first + part.start, first + part.stop)
                if job.hero.numbers is None:
                    sums[places] += output[part]
                    continue
                for column in range(2):
                    np.add.at(sums[:, column], job.hero.numbers[places], output[part, column])
        return sums

    def _run(self, by_hand: bool) -> Iterator[tuple[Launch, Output]]:
        """Launches, with outputs that add up to the result."""
        grain = CORE_GRAIN if self.core.backend == "cpu" else WARP_GRAIN
        scratch = max(min(grain.scratch, int(self.core.limits.host_memory) // 16), _LEAST_SCRATCH)
        grain = grain._replace(scratch=scratch, heroes=grain.heroes if by_hand else None)
        heroes = kernel_masks(self.heroes)
        villains = heroes if self.villains is self.heroes else kernel_masks(self.villains)
        hero_weights, villain_weights = (
            None if each is None else resident(each)
            for each in (self.hero_weights, self.villain_weights)
        )
        copies = None if self.copies is None else resident(self.copies)
        taken = suit_major(self.board | self.dead) | out_of_deck(self.game)
        runouts, same = (
            kernel_masks(self.runouts),
            resident(same_combos(self.heroes, self.villains)),
        )
        for batch in Cutter(self.game, self._most_lows(), grain).batches(heroes, villains):
            job = spec.Pieces(
                board=suit_major(self.board),
                taken=taken,
                runouts=runouts,
                copies=copies,
                same_combos=same,
                hero=spec.ComboList(*joined(batch.heroes), hero_weights),
                villain=spec.ComboList(*joined(batch.villains), villain_weights),
            )
            yield from self._outputs(self._launches(job, batch.whole, grain.heroes))
            for block in self._with_histograms(job, batch):
                yield from self._outputs(self._launches(block, batch.lookups, grain.heroes))

    def _with_histograms(self, job: spec.Pieces, batch: Batch) -> Iterator[spec.Pieces]:
        """The job for each block of runouts, with the block's histograms."""
        if not batch.histogram_count:
            return
        entries = batch.histogram_count * spec.histogram_size(self.game.hilo)
        tally_cost = sum(piece.cost for piece in batch.tallies)
        # Each slice returns the whole block, so a block is small unless one slice fills it.
        fitting = max(_HISTOGRAM_ENTRIES // entries, self.core.scheduler.slice_cost / tally_cost)
        step = max(1, int(min(fitting, MOST_OUTPUT // entries)))
        for first in range(0, len(job.runouts), step):
            block = job._replace(
                runouts=job.runouts[first : first + step],
                copies=None if job.copies is None else job.copies[first : first + step],
                histogram_count=batch.histogram_count,
            )
            histograms = np.zeros((len(block.runouts), entries), np.uint64)
            launches = [
                self._launch(spec.TallyOmaha(_reading(block, alike)), alike)
                for alike in self._by_cost(batch.tallies)
            ]
            for _, output in self._outputs(launches):
                histograms += output
            yield block._replace(histograms=resident(histograms))

    def _launches(
        self, job: spec.Pieces, pieces: list[Piece], rows: int | None
    ) -> Iterator[Launch]:
        """Launches for range totals, or with ``rows``, for about that many hands each."""
        for alike in self._by_cost(pieces):
            if rows is None:
                yield self._launch(spec.SweepOmahaRanges(_reading(job, alike)), alike)
                continue
            for first, end, near in _by_heroes(alike, rows):
                hands = spec.SweepOmahaHands(first, end - first, _reading(job, near))
                yield self._launch(hands, near)

    def _by_cost(self, pieces: list[Piece]) -> Iterable[list[Piece]]:
        """Groups whose pieces are near enough in cost that slices can be cut by the mean."""
        groups, slight = defaultdict(list), self.core.scheduler.slice_cost / 64
        for piece in pieces:
            groups[int(log(max(piece.cost / slight, 1), 4))].append(piece)
        return groups.values()

    def _launch(self, arguments: spec.Arguments, pieces: list[Piece]) -> Launch:
        cost, sums = fmean(piece.cost for piece in pieces), max(piece.sums for piece in pieces)
        launch = arguments.launch(self.game, cost, sums)
        reserve(self.core.limits, launch.scratch)
        return launch

    def _outputs(self, launches: Iterable[Launch]) -> Iterator[tuple[Launch, Output]]:
        """Run launches, and give each slice with its output."""
        scheduler = self.core.scheduler
        ahead, behind = tee(part for each in launches for part in each.slices(scheduler.slice_cost))
        return zip(behind, scheduler.run(ahead), strict=True)

    def _most_lows(self) -> int:
        low_ranks = {rank for card in cards_in(self.board) if (rank := card // 4) < 7 or rank == 12}
        most = min(len(low_ranks) + 5 - self.board.bit_count(), 5)
        return {3: 10, 4: 15, 5: _MOST_LOWS}.get(most, 0) * self.game.hilo


def _reading(job: spec.Pieces, pieces: list[Piece]) -> spec.Pieces:
    """A copy of the job that reads these pieces."""
    heroes, villains = max(each.heroes for each in pieces), max(each.villains for each in pieces)
    return job._replace(
        piece_count=len(pieces),
        pieces=np.array([_piece_fields(piece) for piece in pieces], np.uint64),
        hero=job.hero._replace(room=round_up(heroes, 64)),
        villain=job.villain._replace(room=round_up(villains, 64)),
    )


def _by_heroes(pieces: list[Piece], rows: int) -> Iterator[tuple[int, int, list[Piece]]]:
    """Runs of pieces that read about ``rows`` heroes, with the places where those begin and end."""
    first, end = 0, 0
    run: list[Piece] = []
    for piece in pieces:
        reach = piece.hero_first + piece.hero_count
        if run and reach > max(first + rows, end):
            yield first, end, run
            run = []
        if not run:
            first = piece.hero_first
        end = reach
        run.append(piece)
    yield first, end, run

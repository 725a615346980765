"""Builds one street: sample deals, fit centroids, assign every class, and write the files."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gpu_equity.abstraction import kmeans, quality
from gpu_equity.abstraction.parts import Arrays, Describer, Part, SamplePart, TablePart, Workers
from gpu_equity.abstraction.spaces import Equities, Histograms, NextBuckets, Rows, Space
from gpu_equity.abstraction.store import BucketStore
from gpu_equity.cache import lazy
from gpu_equity.cards import Cards
from gpu_equity.engine.totals import Floats
from gpu_equity.games import Game, get_game
from gpu_equity.jobs.estimate import Estimate, seconds_per_row
from gpu_equity_client.api import Api
from gpu_equity_client.blocks import chunks
from gpu_equity_client.buckets.distances import OCHS, POTENTIAL
from gpu_equity_client.buckets.manifest import (
    STREETS,
    Manifest,
    centroids_file,
    report_file,
    table_file,
)
from gpu_equity_client.errors import EquityError, InvalidInputError

SAMPLING, FITTING, ASSIGNING = "sampling", "fitting", "assigning"

Report = Callable[[str, float], None]
"""Takes a stage, and the share that is done of what it had left."""

_PART_ROWS = {"preflop": 1 << 15, "flop": 1 << 15, "turn": 1 << 17, "river": 1 << 18}
_MOST_PART_CELLS = 1 << 23
_OMAHA_PART_RUNOUTS = 1 << 16
_FIT_PASSES = 40  # about how many times a fit assigns its sample
_LISTING_SECONDS, _LOOKUP_SECONDS = 3e-7, 1.5e-7  # per class listed, and per turn looked up


def random_deals(game: Game, cards: int, count: int, rng: np.random.Generator) -> Cards:
    """Deals [count, cards], in which each class comes up in proportion to its multiplicity."""
    deck, deals = np.array(game.deck, np.uint8), np.empty((count, cards), np.uint8)
    for rows in chunks(count):
        deals[rows] = rng.permuted(np.tile(deck, (rows.stop - rows.start, 1)), axis=1)[:, :cards]
    return deals


class StreetBuild:
    """One street's work. A potential-aware flop needs the turn's files before it runs."""

    def __init__(self, name: str, manifest: Manifest, store: BucketStore, workers: Workers) -> None:
        self.name, self._entry, self._game = name, manifest.streets[name], get_game(manifest.game)
        self._manifest, self._store, self._workers = manifest, store, workers
        self._cards, self._indexer = manifest.hole_cards + STREETS[name], manifest.indexer(name)
        self._potential = self._entry.distance == POTENTIAL
        options = manifest.feature_options(name) | {"seed": manifest.seed}
        self._describer = Describer(manifest.hole_cards, self._entry.distance, options)
        self._unseen = len(self._game.deck) - self._cards
        self._row_cells = self._unseen if self._potential else self._entry.columns
        self._part_rows = min(_PART_ROWS[name], _MOST_PART_CELLS // self._row_cells)
        if manifest.trials:
            self._part_rows = max(_OMAHA_PART_RUNOUTS // manifest.trials, 4)
        self._sampled = min(self._entry.samples, self._entry.classes or self._entry.samples)

    def estimates(self) -> dict[str, Estimate]:
        """What each stage has left to do. It times the features of a few deals."""
        entry, saved = self._entry, self._store.saved(self.name)
        deals = random_deals(self._game, self._cards, min(self._part_rows, 4096), self._rng(0))
        features = self._workers.call(partial(_time_features, self._describer, deals))
        blank = np.zeros((entry.columns, self._manifest.bins), np.float32)
        space = self._space_of(blank)
        nearest = 1e-9 * space.row_cost(entry.buckets)
        engines, serial = self._workers.count(), self._potential * self._unseen * _LOOKUP_SECONDS

        def left(stage: str, count: int, row_bytes: int, seconds: float) -> Estimate:
            parts = [x for x in chunks(count, self._part_rows) if _part_name(stage, x) not in saved]
            rows = sum(part.stop - part.start for part in parts)
            size = rows * row_bytes + len(parts) * (1000 + 40 * entry.buckets)
            return Estimate(rows, size, rows * (seconds / engines + serial))

        sampling = left(SAMPLING, self._sampled, 4 * self._row_cells + 4, features)
        seconds = _FIT_PASSES * space.effort**1.5 * self._sampled * nearest
        fitting = Estimate(0, 8 * entry.buckets * entry.columns, seconds)
        if FITTING in saved:
            sampling = fitting = Estimate()
        seconds = features + nearest + _LISTING_SECONDS
        assigning = left(ASSIGNING, entry.classes, entry.bucket_bytes, seconds)
        table = Estimate(bytes=entry.classes * entry.bucket_bytes)  # beside its parts, for a while
        return {SAMPLING: sampling, FITTING: fitting, ASSIGNING: assigning + table}

    def run(self, report: Report) -> dict[str, str]:
        """Write the street's files, and return their checksums."""
        entry, name, store = self._entry, self.name, self._store
        if (fitted := store.load(name, FITTING)) is None:
            fitted = self._fit(report)
            store.save(name, FITTING, fitted)
        centroids, sums = fitted["centroids"], fitted["sums"]

        def part_for(rows: slice) -> Part:
            known = None
            if self._potential:
                known = self._next_buckets(self._indexer.unindex(np.arange(rows.start, rows.stop)))
            return TablePart(self._describer, self._indexer, rows, known, self._space, centroids)

        if entry.classes:
            self._compute(ASSIGNING, entry.classes, part_for, report)
            sums = np.zeros_like(sums)
            for part in self._parts(ASSIGNING, entry.classes):
                sums += part["sums"]
        order = quality.weakest_first(sums)
        found = quality.report(
            sums[:, order], quality.mean_distance(fitted["sums"]), float(fitted["slices_distance"])
        )
        files: dict[str, Iterator[bytes] | list[bytes]] = {
            centroids_file(name): [centroids[order].astype("<f4").tobytes()],
            report_file(name): [json.dumps(found, allow_nan=False).encode(), b"\n"],
        }
        if entry.classes:
            numbers = np.argsort(order).astype(f"<u{entry.bucket_bytes}")
            parts = self._parts(ASSIGNING, entry.classes)
            files[table_file(name)] = (numbers[part["labels"]].tobytes() for part in parts)
        return {file: store.write(file, blocks) for file, blocks in files.items()}

    def _fit(self, report: Report) -> Arrays:
        """The centroids in ``tie_order``, with the sample's sums and its baseline."""
        space, engine, count = self._space, self._workers.engine, self._entry.buckets
        cards, weights = self._sample()

        def part_for(rows: slice) -> Part:
            known = self._next_buckets(cards[rows]) if self._potential else None
            return SamplePart(self._describer, rows.start, cards[rows], known)

        self._compute(SAMPLING, len(cards), part_for, report)
        parts = list(self._parts(SAMPLING, len(cards)))
        rows, ehs = (np.concatenate([x.pop(key) for x in parts]) for key in ("rows", "ehs"))
        sample = kmeans.Sample.of(rows, weights)
        try:
            centroids = kmeans.fit(
                engine, space, sample, count, self._rng(2), partial(report, FITTING)
            )
        except InvalidInputError as error:
            error.cause = f"the {self.name}: {error.cause}"
            raise
        sums = quality.tally(space, space.nearest(engine, rows, centroids), ehs, weights, count)
        baseline = quality.ehs_slices_distance(engine, space, rows, ehs, weights, count)
        return {"centroids": centroids, "sums": sums, "slices_distance": np.array(baseline)}

    def _sample(self) -> tuple[Cards, Floats]:
        """Random deals or, if there are no more classes than that, every class with its weight."""
        if self._sampled == self._entry.classes:
            every = np.arange(self._sampled)
            return self._indexer.unindex(every), self._indexer.multiplicity(every).astype(float)
        deals = random_deals(self._game, self._cards, self._sampled, self._rng(1))
        return deals, np.ones(len(deals))

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._manifest.seed, STREETS[self.name], purpose])

    def _compute(
        self, stage: str, count: int, part_for: Callable[[slice], Part], report: Report
    ) -> None:
        """Save every part of a stage that is not yet saved."""
        spans = list(chunks(count, self._part_rows))
        missing = [x for x in spans if self._store.load(self.name, _part_name(stage, x)) is None]
        report(stage, 0)
        found = self._workers.map((rows, part_for(rows)) for rows in missing)
        for done, (rows, arrays) in enumerate(found, 1):
            self._store.save(self.name, _part_name(stage, rows), arrays)
            report(stage, done / len(missing))

    def _parts(self, stage: str, count: int) -> Iterator[Arrays]:
        for rows in chunks(count, self._part_rows):
            if (part := self._store.load(self.name, _part_name(stage, rows))) is None:
                raise EquityError(f"a part in {self._store.folder} was lost; run the command again")
            yield part

    @lazy
    def _space(self) -> Space:
        turns = np.zeros((0, 0), np.float32)
        if self._potential:
            turns = np.fromfile(self._store.folder / centroids_file("turn"), "<f4")
        return self._space_of(turns.reshape(-1, self._manifest.bins))

    def _space_of(self, turn_centroids: Rows) -> Space:
        if self._potential:
            return NextBuckets(turn_centroids, self._unseen)
        return (Equities if self._entry.distance == OCHS else Histograms)(self._entry.columns)

    def _next_buckets(self, flops: Cards) -> Rows:
        """[n, unseen cards]: the bucket that each turn leads to, ascending."""
        dtype = f"<u{self._manifest.streets['turn'].bucket_bytes}"
        table = np.memmap(self._store.folder / table_file("turn"), dtype, "r")
        unseen = np.zeros((len(flops), 52), np.bool_)
        unseen[:, self._game.deck] = True
        np.put_along_axis(unseen, flops, False, axis=1)
        turns = np.empty((len(flops), self._unseen, self._cards + 1), np.uint8)
        turns[..., :-1] = flops[:, None]
        turns[..., -1] = np.nonzero(unseen)[1].reshape(len(flops), -1)
        indices = self._manifest.indexer("turn").index(turns)
        return np.sort(np.asarray(table).take(indices.view(np.int64)).astype(np.uint16), axis=1)


def _part_name(stage: str, rows: slice) -> str:
    return f"{stage}-{rows.start:010}-{rows.stop:010}"


def _time_features(describer: Describer, deals: Cards, api: Api) -> float:
    """The seconds per deal."""
    unused = np.zeros(0)
    return seconds_per_row(lambda n: describer.describe(api, deals[:n], 0, unused), len(deals))

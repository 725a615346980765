"""``Buckets``: finds hands' buckets in a folder's tables, or from their features."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import chunks
from gpu_equity_client.buckets import distances, manifest
from gpu_equity_client.buckets.manifest import STREETS
from gpu_equity_client.cards import UNKNOWN, parse_cards
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.inputs import ArrayInput, CardsInput, as_array, as_boards, as_cards
from gpu_equity_client.paths import local_path
from gpu_equity_client.results import Features

if TYPE_CHECKING:
    from gpu_equity_client.api import Api

Cards = NDArray[np.uint8]
Numbers = NDArray[np.int32]

_STREET_OF = {size: name for name, size in STREETS.items()}
_NO_CARD = bytes([UNKNOWN])


class Buckets:
    """A finished folder of buckets, which are numbered from 0, the weakest.

    Its tables are memory-mapped, so processes share them. It can be pickled, and shared between
    threads.

    Args:
        folder: What ``gpu-equity buckets`` wrote.
        verify: Whether to read every file once and check its checksum. Sizes are always checked.

    Attributes:
        game: The game's name.
        counts: The number of buckets of each street that was built.

    Raises:
        InvalidInputError: The folder is missing, unfinished or damaged, or its format is too new.
    """

    def __init__(self, folder: str | os.PathLike[str], *, verify: bool = True) -> None:
        path = local_path(folder)
        self._manifest = stored = manifest.read_manifest(path)
        if not stored.complete:
            raise InvalidInputError(f"{path} is unfinished; the command that began it resumes it")
        for name in stored.streets:
            if fault := stored.fault(path, name, verify):
                raise InvalidInputError(
                    f"{path} is damaged: {fault}; the command that built it repairs it"
                )
        self.folder, self.game = path.absolute(), stored.game
        self.counts = {name: street.buckets for name, street in stored.streets.items()}
        self._tables: dict[str, NDArray[Any]] = {
            name: np.asarray(
                np.memmap(path / manifest.table_file(name), f"<u{x.bucket_bytes}", "r")
            )
            for name, x in stored.streets.items()
            if x.classes
        }
        self._indexers = {name: stored.indexer(name) for name in (*self._tables, "preflop")}
        self._by_size = {
            STREETS[name]: (self._indexers[name].index, table.item)
            for name, table in self._tables.items()
        }
        if "preflop" not in self.counts:
            self._by_size[0] = self._indexers["preflop"].index, int  # type: ignore[assignment]
        self._centroids = {
            name: np.fromfile(path / manifest.centroids_file(name), "<f4").reshape(count, -1)
            for name, count in self.counts.items()
        }

    def __repr__(self) -> str:
        return f"Buckets({str(self.folder)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return partial(Buckets, verify=False), (self.folder,)

    def lookup(self, hole: CardsInput, board: CardsInput | None = "") -> Numbers:
        """The bucket of each hand, from the tables.

        If no pre-flop buckets were built, a hand with no board gets its ``HandIndexer`` index.

        Args:
            hole: One hand, or N of them, in any form that ``Engine.features`` takes.
            board: One board for all hands, or one each. Its number of cards picks the street, and
                boards that are padded with 255 may be on different streets.

        Returns:
            int32 [N].

        Raises:
            CardError: A card is missing, repeated or not in the deck.
            InvalidInputError: A board's street has no table.
        """
        if (one := self._lookup_plain(hole, board)) is not None:
            return np.array([one], np.int32)
        holes, boards = self._situations(hole, board)
        found = np.empty(len(holes), np.int32)
        for block in chunks(len(holes)):
            for street, rows, cards in self._by_street(holes, boards, block):
                found[rows] = self._lookup_street(street, rows, cards)
        return found

    def lookup_one(self, hole: CardsInput, board: CardsInput | None = "") -> int:
        """``lookup`` for one hand, as an ``int``. Lists of card numbers are the quickest form."""
        if (one := self._lookup_plain(hole, board)) is not None:
            return one
        found = self.lookup(hole, board)
        if len(found) != 1:
            raise InvalidInputError(f"lookup_one takes one hand, not {len(found)}; use lookup")
        return int(found[0])

    def assign(self, features: Features | ArrayInput, street: str | None = None) -> Numbers:
        """The bucket of the nearest centroid to each row of features.

        Args:
            features: The result of ``features(hole, board, **buckets.feature_options(street))``,
                or its ``histogram`` or, on the river, its ``ochs``.
            street: The rows' street. It may be left out if the folder has only one.

        Returns:
            int32 [N].

        Raises:
            InvalidInputError: The street was not built, or the features are not those it needs.
        """
        if street is None and len(self.counts) > 1:
            raise InvalidInputError(f"name the rows' street: {' or '.join(self.counts)}")
        street = self._assignable(next(iter(self.counts)) if street is None else street)
        distance, centroids = self._manifest.streets[street].distance, self._centroids[street]
        name, width = distances.FEATURE_OF[distance], centroids.shape[1]
        given = getattr(features, name) if isinstance(features, Features) else features
        values = None if given is None else np.atleast_2d(as_array(given, name))
        if values is None or values.shape[1:] != (width,):
            found = "none" if values is None else list(values.shape)
            raise InvalidInputError(
                f"the {street} needs {name} of shape [N, {width}], not {found}; "
                f"pass feature_options({street!r}) to features"
            )
        order, labels = distances.tie_order(centroids), np.empty(len(values), np.int32)
        for rows in chunks(len(values)):
            good = np.asarray(((values[rows] >= 0) & (values[rows] <= 1.001)).all(axis=1))
            if distance == distances.EMD:
                good[good] = abs(values[rows][good].sum(axis=1) - 1) < 0.01
            if not good.all():
                wanted = "add up to 1" if distance == distances.EMD else "be equities"
                row = rows.start + int(good.argmin())
                raise InvalidInputError(f"{name}[{row}] must be from 0 to 1, and {wanted}")
            points = distances.points_of(values[rows], distance)
            squared = distance == distances.OCHS
            labels[rows] = order[distances.nearest(points, centroids[order], squared)[0]]
        return labels

    def compute(
        self,
        api: Api,
        hole: CardsInput,
        board: CardsInput | None = "",
        *,
        trials: int | None = None,
        seed: int | None = None,
    ) -> Numbers:
        """Like ``lookup``, but where a street has no table, compute features and ``assign`` them.

        Args:
            api: An ``Engine`` or a ``Client``.
            hole, board: As in ``lookup``.
            trials: Runouts per row. Default: as many as the centroids were fitted with.
            seed: Default: the folder's. The random streams follow from the cards, so a hand gets
                the same bucket in every call, whatever its suits are called.

        Returns:
            int32 [N].
        """
        holes, boards = self._situations(hole, board)
        found = np.empty(len(holes), np.int32)
        for block in chunks(len(holes)):
            for street, rows, cards in self._by_street(holes, boards, block):
                if STREETS[street] in self._by_size:
                    found[rows] = self._lookup_street(street, rows, cards)
                    continue
                options = self.feature_options(street)
                options["seed"] = self._manifest.seed if seed is None else seed
                options |= {} if trials is None else {"trials": trials}
                indices, places = np.unique(self._index(street, rows, cards), return_inverse=True)
                deals = self._indexers[street].unindex(indices)
                hands, common = np.split(deals, [holes.shape[1]], axis=1)
                features = api.features(hands, common, first_row=indices.view(np.int64), **options)
                found[rows] = self.assign(features, street)[places]
        return found

    def feature_options(self, street: str) -> dict[str, Any]:
        """The keywords of ``features`` that give what ``assign`` needs on a street."""
        return self._manifest.feature_options(self._assignable(street))

    def table(self, street: str) -> NDArray[Any]:
        """A street's read-only table: each class's bucket, in the order of its ``HandIndexer``."""
        if self._built(street) not in self._tables:
            raise InvalidInputError(
                f"{self.game} has too many classes for a table; use compute or assign"
            )
        return self._tables[street]

    def centroids(self, street: str) -> NDArray[np.float32]:
        """A street's centroids [buckets, columns]. Histograms of equity are cumulative."""
        return self._centroids[self._built(street)].copy()

    def report(self, street: str) -> dict[str, Any]:
        """The report of a street's quality."""
        path = self.folder / manifest.report_file(self._built(street))
        return dict(json.loads(path.read_bytes()))

    def _built(self, street: str) -> str:
        if not isinstance(street, str) or street not in self.counts:
            built = " and ".join(self.counts)
            raise InvalidInputError(f"{self.folder} has buckets for the {built}, not the {street}")
        return street

    def _assignable(self, street: str) -> str:
        if self._manifest.streets[self._built(street)].distance == distances.POTENTIAL:
            raise InvalidInputError(
                "potential-aware buckets do not follow from features; use lookup"
            )
        return street

    def _lookup_plain(self, hole: Any, board: Any) -> int | None:
        """One valid hand's bucket, without the general readers' overhead, or else ``None``."""
        try:
            held, common = _plain(hole), _plain(board).rstrip(_NO_CARD)
            index, bucket = self._by_size[len(common)]
            if len(held) == self._manifest.hole_cards:
                return bucket(index([*held, *common]))  # type: ignore[no-any-return]
        except (TypeError, ValueError, KeyError):
            pass
        return None

    def _situations(self, hole: CardsInput, board: CardsInput | None) -> tuple[Cards, Cards]:
        holes, size = as_cards(hole, "hole"), self._manifest.hole_cards
        if holes.ndim == 1:
            holes = holes[None] if holes.size or isinstance(hole, str) else holes.reshape(0, size)
        if holes.shape[1:] != (size,):
            shapes = f"[N, {size}] in {self.game}, not {list(holes.shape)}"
            raise InvalidInputError(f"hole must have shape {shapes}")
        boards = as_boards(board, len(holes))
        return holes, np.broadcast_to(boards, (len(holes), boards.shape[-1]))

    def _by_street(
        self, holes: Cards, boards: Cards, block: slice
    ) -> Iterator[tuple[str, NDArray[np.intp], Cards]]:
        """For each street of a block of rows: its name, its rows, and their cards."""
        cards = np.concatenate([holes[block], boards[block]], axis=1)
        numbers, held = np.arange(block.start, block.stop), holes.shape[1]
        sizes, gaps = np.zeros(len(cards), np.uint8), False
        for place, column in enumerate(cards.T[held:]):
            dealt = column != UNKNOWN
            gaps = gaps or bool((dealt & (sizes != place)).any())
            sizes += dealt
        if gaps:
            cards[:, held:].sort(axis=1)  # which moves 255 to the end
        for size in np.flatnonzero(np.bincount(sizes)).tolist():
            rows = np.flatnonzero(sizes == size)
            if size not in _STREET_OF:
                cause = f"a board has 0, 3, 4 or 5 cards, and that of row {numbers[rows[0]]} has"
                raise CardError(f"{cause} {size}")
            some = cards if len(rows) == len(cards) else cards.take(rows, axis=0)
            yield _STREET_OF[size], numbers[rows], some[:, : held + size]

    def _lookup_street(self, street: str, rows: NDArray[np.intp], cards: Cards) -> NDArray[Any]:
        if street == "preflop" and street not in self.counts:
            return self._index(street, rows, cards)
        return self.table(street).take(self._index(street, rows, cards).view(np.int64))

    def _index(self, street: str, rows: NDArray[np.intp], cards: Cards) -> NDArray[np.uint64]:
        """The hand index. An error names the caller's row."""
        if street not in self._indexers:
            self._indexers[street] = self._manifest.indexer(street)
        index = self._indexers[street].index
        try:
            return index(cards)  # type: ignore[no-any-return]
        except CardError:
            for row, deal in zip(rows.tolist(), cards.tolist(), strict=True):
                try:
                    index(deal)
                except CardError as error:
                    raise CardError(error.cause.replace("the deal", f"row {row}")) from None
            raise


def _plain(cards: Any) -> bytes:
    """One set of cards as bytes. Raises ``TypeError`` or ``ValueError`` for any other form."""
    if type(cards) is str:
        return bytes(parse_cards(cards))
    if type(cards) is np.ndarray and cards.ndim == 1 and len(cards) <= 6:
        cards = cards.tolist()
    if type(cards) not in (list, tuple) or len(cards) > 6:
        raise TypeError
    return bytes(cards)

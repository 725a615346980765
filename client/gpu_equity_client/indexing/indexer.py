"""``HandIndexer``: reads and checks the arguments, and picks the path for one deal or for many."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gpu_equity_client.blocks import chunks
from gpu_equity_client.cards import UNKNOWN, card_name
from gpu_equity_client.errors import CardError, InvalidInputError
from gpu_equity_client.indexing.batch import BLOCK_ROWS, Batch, Cards, Indices
from gpu_equity_client.indexing.layouts import RENAMINGS, SUITS, Layouts
from gpu_equity_client.indexing.ranks import RANKS
from gpu_equity_client.indexing.single import Single
from gpu_equity_client.inputs import ArrayInput, CardsInput, as_array, as_cards, as_integer, as_list

_DECK_RANKS = {"full": RANKS, "short": 9}
_ROUND_MARKS = str.maketrans("|/", "  ")


class HandIndexer:
    """Numbers the deals of a grouping from 0 to ``size - 1``, as Waugh's library does.

    Two deals share a number if renaming the suits, and reordering the cards within each round,
    turns one into the other. An indexer can be pickled, and shared between threads.

    Args:
        rounds: How many cards each round deals, such as ``[2, 3]`` for a Hold'em hand and flop.
        deck: ``full``, or ``short`` for the 36 cards from six to ace.

    Attributes:
        size: The number of classes.

    Raises:
        InvalidInputError: The grouping or the deck is invalid.
        LimitError: The size needs more than 64 bits, or there are over 50,000 layouts.

    >>> flop = HandIndexer([2, 3])
    >>> flop.size, flop.index("AsKs QsJsTs"), flop.unindex(1286791).tolist()
    (1286792, 1286791, [48, 44, 40, 36, 32])
    """

    def __init__(self, rounds: Sequence[int], *, deck: str = "full") -> None:
        if not isinstance(deck, str) or deck not in _DECK_RANKS:
            raise InvalidInputError(f"deck must be 'full' or 'short', not {deck!r:.40}")
        most = SUITS * _DECK_RANKS[deck]
        self.deck = deck
        self.rounds = tuple(
            as_integer(cards, "a round's number of cards", 0, most)
            for cards in as_list(rounds, "rounds")
        )
        self._cards = sum(self.rounds)
        if not 1 <= len(self.rounds) <= most or self._cards > most:
            raise InvalidInputError(
                f"a grouping needs 1 to {most} rounds and at most {most} cards, "
                f"not {len(self.rounds)} rounds and {self._cards} cards"
            )
        self._paths = _paths(self.rounds, _DECK_RANKS[deck])
        self.size: int = self._paths.layouts.size

    def __repr__(self) -> str:
        deck = "" if self.deck == "full" else f", deck={self.deck!r}"
        return f"HandIndexer({list(self.rounds)}{deck})"

    def __getstate__(self) -> dict[str, Any]:
        return {"rounds": self.rounds, "deck": self.deck}

    def __setstate__(self, state: dict[str, Any]) -> None:
        HandIndexer.__init__(self, **state)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of classes after each round. The last is ``size``."""
        return tuple(paths.layouts.size for paths in self._by_round)

    def index(self, cards: CardsInput) -> Any:
        """The index of one deal, or of each of many.

        Args:
            cards: One deal, as text, a list or an array, with its rounds in order. Or many, as
                integers [..., cards] or a list of texts.

        Returns:
            An ``int`` for one deal, and otherwise uint64 [...].

        Raises:
            CardError: A deal has the wrong number of cards, a repeat, or a card not in the deck.
        """
        plain = _plain(cards)
        if plain is not None and (index := self._paths.single.index(plain)) is not None:
            return index
        deals = self._deals(cards)
        if deals.ndim == 1:
            return self._index_one(deals)
        return self._index_many(deals, [self._paths])[..., 0]

    def index_by_round(self, cards: CardsInput) -> Any:
        """The index after each round, which is that of the grouping of the rounds so far.

        Args:
            cards: Complete deals, as for ``index``.

        Returns:
            A list of ``int`` for one deal, and otherwise uint64 [..., rounds].

        >>> HandIndexer([2, 3, 1]).index_by_round("AsKs QsJsTs 9s")
        [168, 1286791, 55190537]
        """
        plain = _plain(cards)
        if plain is None or (last := self._paths.single.index(plain)) is None:
            deals = self._deals(cards)
            if deals.ndim > 1:
                return self._index_many(deals, self._by_round)
            plain, last = deals.tobytes(), self._index_one(deals)
        earlier = self._by_round[:-1]
        return [*(x.single.index(plain[: sum(x.layouts.rounds)]) for x in earlier), last]

    def unindex(self, indices: int | ArrayInput) -> Cards:
        """One deal of each class, with the cards of each round in descending order.

        Args:
            indices: One index, or integers of any shape.

        Returns:
            uint8 [..., cards], or [cards] for one index.

        Raises:
            InvalidInputError: An index is not a whole number from 0 to ``size - 1``.
        """
        given = self._indices(indices)
        if isinstance(given, int):
            return np.array(self._paths.single.unindex(given), np.uint8)
        cards = np.empty((given.size, self._cards), np.uint8)
        for rows, block in self._blocks(given):
            cards[rows] = self._paths.batch.unindex(block)
        return cards.reshape(*given.shape, self._cards)

    def multiplicity(self, indices: int | ArrayInput) -> Any:
        """How many deals each class holds, from 1 to 24. The order within a round does not count.

        Args:
            indices: As for ``unindex``.

        Returns:
            An ``int`` for one index, and otherwise int64 of the same shape.

        >>> HandIndexer([2]).multiplicity([90, 89, 168]).tolist()  # AA, AKo, AKs
        [6, 12, 4]
        """
        given = self._indices(indices)
        if isinstance(given, int):
            a, b, c, d = self._paths.single.suits(given)
            return int(_MULTIPLICITIES[4 * (a == b) + 2 * (b == c) + (c == d)])
        found = np.empty(given.size, np.int64)
        for rows, block in self._blocks(given):
            ties = self._paths.batch.ties(block).view(np.uint8)
            found[rows] = _MULTIPLICITIES.take(4 * ties[0] + 2 * ties[1] + ties[2])
        return found.reshape(given.shape)

    @cached_property
    def _by_round(self) -> list[_Paths]:
        ranks = _DECK_RANKS[self.deck]
        return [*(_paths(self.rounds[:n], ranks) for n in range(1, len(self.rounds))), self._paths]

    def _deals(self, cards: CardsInput) -> Cards:
        """Read deals as [..., cards]. One deal may also be a list with an item per round."""
        if isinstance(cards, str):
            cards = cards.translate(_ROUND_MARKS)
        items = len(cards) if isinstance(cards, list | tuple) else None
        by_round = items == len(self.rounds) > 1
        deals = as_cards(cards, "cards", one_hand=not by_round)
        if by_round and deals.ndim == 2 and tuple((deals != UNKNOWN).sum(axis=1)) == self.rounds:
            deals = deals[deals != UNKNOWN]
        if items == 0:
            deals = deals.reshape(0, self._cards)
        if deals.shape[-1] != self._cards:
            raise CardError(
                f"a deal of the grouping {list(self.rounds)} has {self._cards} cards, "
                f"not {deals.shape[-1]}"
            )
        return deals

    def _index_one(self, deal: Cards) -> int:
        if (index := self._paths.single.index(deal.tobytes())) is None:
            self._refuse(deal, "the deal")
        return index

    def _index_many(self, deals: Cards, groupings: list[_Paths]) -> Indices:
        shape = deals.shape[:-1]
        indices = np.empty((*shape, len(groupings)), np.uint64)
        flat = indices.reshape(-1, len(groupings))
        deals = deals.reshape(len(flat), self._cards)
        for rows in chunks(len(flat), BLOCK_ROWS):
            masks, faults = self._paths.batch.masks(deals[rows])
            if faults.any():
                row = rows.start + int(np.flatnonzero(faults)[0])
                self._refuse(deals[row], f"cards{list(map(int, np.unravel_index(row, shape)))}")
            for column, paths in enumerate(groupings):
                flat[rows, column] = paths.batch.index(masks[: len(paths.layouts.rounds)])
        return indices

    def _refuse(self, deal: Cards, name: str) -> NoReturn:
        cards = deal.tolist()
        if UNKNOWN in cards:
            raise CardError(f"{name} needs {self._cards} known cards, and one is missing")
        if min(cards) < SUITS * (RANKS - _DECK_RANKS[self.deck]):
            raise CardError(f"{card_name(min(cards))} in {name} is not in the short deck")
        raise CardError(f"duplicate card {card_name(max(cards, key=cards.count))} in {name}")

    def _indices(self, indices: int | ArrayInput) -> int | NDArray[np.integer[Any]]:
        if isinstance(indices, int | float | np.generic):
            return as_integer(indices, "the index", 0, self.size - 1)
        given: NDArray[Any] = as_array(indices, "indices")
        floats = given.dtype.kind == "f" and isinstance(indices, list)
        if floats and all(type(index) is int and index >= 0 for index in as_list(indices, "")):
            given = np.array(indices, np.uint64)  # NumPy infers floats if only some pass 2**63
        if given.size and given.dtype.kind not in "iu":
            raise InvalidInputError(f"indices must hold integers, not {given.dtype.name} values")
        return given if given.ndim else self._indices(given.item())

    def _blocks(self, indices: NDArray[np.integer[Any]]) -> Iterator[tuple[slice, Indices]]:
        flat = indices.reshape(-1)
        for rows in chunks(len(flat), BLOCK_ROWS):
            block = flat[rows]
            for at in (int(block.argmin()), int(block.argmax())):
                if not 0 <= int(block[at]) < self.size:
                    where = list(map(int, np.unravel_index(rows.start + at, indices.shape)))
                    raise InvalidInputError(
                        f"indices{where} must be from 0 to {self.size - 1}, not {block[at]}"
                    )
            yield rows, block.astype(np.uint64, copy=False)


class _Paths:
    """A grouping's two implementations. Each builds its tables when it is first used."""

    def __init__(self, rounds: tuple[int, ...], ranks: int) -> None:
        self.layouts = Layouts(rounds, ranks)

    @cached_property
    def single(self) -> Single:
        return Single(self.layouts)

    @cached_property
    def batch(self) -> Batch:
        return Batch(self.layouts)


_paths = lru_cache(maxsize=16)(_Paths)


def _plain(cards: Any) -> bytes | None:
    """A flat list or array of small integers as bytes, without the general reader's overhead."""
    if type(cards) is np.ndarray and cards.ndim == 1 and len(cards) <= 52:
        cards = cards.tolist()
    if type(cards) in (list, tuple):
        try:
            return bytes(cards)
        except (TypeError, ValueError):
            pass
    return None


def _multiplicity(ties: tuple[bool, ...]) -> int:
    """The renamings of suits, over those that only exchange suits that hold the same ranks."""
    deals, run = RENAMINGS, 1
    for tied in ties:
        run = run + 1 if tied else 1
        deals //= run
    return deals


_MULTIPLICITIES = np.array(list(map(_multiplicity, product((False, True), repeat=3))), np.int64)

"""What a solver's calls on one board share: the order of the hands, or their matrix."""

from __future__ import annotations

from math import comb

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Cards, Masks, card_fault, cards_in, mask_of, read_cards, subsets
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core
from gpu_equity.engine.deal.seating import read_board
from gpu_equity.engine.deal.suits import collapse, exchanged, symmetries
from gpu_equity.engine.deal.table import Combos
from gpu_equity.engine.exact import matchups
from gpu_equity.engine.rows.hand_list import HandList, hand_list
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Output
from gpu_equity.kernels.layout import out_of_deck, resident, suit_major, suit_major_masks
from gpu_equity.kernels.specs.hand_levels import (
    MOST_LEVEL_WORDS,
    WORD_LEVELS,
    CountWins,
    LevelHands,
)
from gpu_equity.kernels.specs.platform import round_up
from gpu_equity.kernels.specs.showdown_values import Outcomes
from gpu_equity.memory import reserve
from gpu_equity_client.blocks import chunks
from gpu_equity_client.errors import CardError, ImpossibleDealError

MOST_COLUMNS = 8192
"""The most open hands that get a matrix, which then takes 256 MiB."""

_MOST_LEVELS = 1 << 19  # words in one launch of CountWins
_ENTRY_BYTES = 2000  # the Python objects of one entry in the cache

Wins = NDArray[np.int32]


def rating_cost(game: Game, hands: int) -> float:
    """The cost of finding the hands' levels on one complete board, in nanoseconds."""
    return 1000 + hands * (2 + game.hole**2 / 2)


class PreparedBoard:
    """A list of hands on one board.

    Attributes:
        cards: ``Reach.boards``.
        places: The numbers of the hands that share no card with the board or the dead cards.
        showdowns: ``Outcomes.showdowns``.
        rows_asked: How many rows ``range_equities`` has been asked for on this board.
    """

    def __init__(self, game: Game, hands: HandList, board: int, dead: int) -> None:
        self.game, self.hands, self.board, self.dead = game, hands, board, dead
        self.needs = game.board - board.bit_count()
        self.deck = cards_in(game.deck_mask & ~(board | dead))
        if (spare := len(self.deck) - 2 * game.hole) < self.needs:
            raise ImpossibleDealError("the dead cards leave too few for two hands and the board")
        self.showdowns = comb(spare, self.needs) * (1 + game.hilo)
        gone = suit_major(board | dead) | out_of_deck(game)
        self.cards = np.array([suit_major(board), gone], np.uint64)
        places = np.flatnonzero(hands.arguments.masks & np.uint64(gone) == 0)
        self.places = resident(places.astype(np.uint32))
        self.has_matrix = self.needs > 0 and len(self.places) <= MOST_COLUMNS
        self.rows_asked = 0

    def runouts(self) -> Masks:
        """Every way to complete the board."""
        return subsets(self.deck, self.needs)

    def cached(self, core: Core) -> Outcomes | None:
        """``outcomes``, if they are in the cache."""
        found: Outcomes | None = core.boards.get(self)
        return found

    def outcomes(self, core: Core) -> Outcomes | None:
        """The order of a complete board, or else the matrix; ``None`` for too many hands."""
        if found := self.cached(core):
            return found
        if not len(self.places):
            return None
        if not self.needs:
            found = self._order(core)
        elif self.has_matrix:
            found = self._matrix(core)
        else:
            return None
        nbytes = sum(each.nbytes for each in found if isinstance(each, np.ndarray))
        return core.boards.put(self, found, nbytes + self.nbytes)

    @property
    def nbytes(self) -> int:
        """Its memory, without the list of hands that it shares with other boards."""
        return _ENTRY_BYTES + self.places.nbytes

    def net_wins(self, core: Core) -> Wins:
        """[open hands, open hands]: the row's wins less its losses; 0 if they share a card."""
        masks = self.hands.masks[self.places]
        reserve(core.limits, 12 * len(masks) ** 2)
        if self.game.name == "holdem" and not self.board | self.dead:
            numbers = matchups.hand_numbers(masks)
            shares = matchups.equities()[numbers][:, numbers]
            net = np.rint((2 * shares - 1) * self.showdowns).astype(np.int32)
        else:
            wins = self._wins(core, masks)
            net = np.empty_like(wins)
            for rows in chunks(len(masks), LANES):
                np.subtract(wins[rows], wins[:, rows].T, out=net[rows])
        for rows in chunks(len(masks), LANES):
            net[rows] *= masks[rows, None] & masks == 0
        return net

    def _order(self, core: Core) -> Outcomes:
        masks = self.hands.arguments.masks
        levels = _levels(core, self.game, masks, self.cards[:1])[:, self.places].astype(np.uint16)
        order = np.zeros((len(levels), len(masks)), np.uint32)
        order[:, : len(self.places)] = self.places[np.argsort(levels, kind="stable")]
        count = int(levels.max()) + 1
        ends = np.array([np.bincount(half, minlength=count).cumsum() for half in levels], np.uint32)
        return Outcomes(self.showdowns, resident(order), resident(ends), count)

    def _matrix(self, core: Core) -> Outcomes:
        net, count = self.net_wins(core), len(self.places)
        panels = np.zeros((-(-count // LANES), count, LANES), np.float32)
        for panel, rows in zip(panels, chunks(count, LANES), strict=True):
            panel[:, : rows.stop - rows.start] = net[rows].T
        return Outcomes(self.showdowns, matrix=resident(panels), columns=count, places=self.places)

    def _wins(self, core: Core, masks: Masks) -> Wins:
        """How often each hand beats each. Before the flop, suits often make runouts alike."""
        game, count = self.game, len(masks)
        group = symmetries([self.board, self.dead], [Combos(np.sort(masks))])
        group = group if self.needs > 2 else group[:1]
        runout_count = comb(len(self.deck), self.needs)
        cost = rating_cost(game, count) + 0.015 * count**2 * (1 + game.hilo)
        core.require_exact(cost * runout_count / len(group), count**2 * self.showdowns)
        runouts, copies = collapse(self.runouts(), group)
        wins = np.zeros((count, count), np.int32)
        for weight in np.flatnonzero(np.bincount(copies)).tolist():
            boards = suit_major_masks(runouts[copies == weight] | np.uint64(self.board))
            _add_wins(core, game, suit_major_masks(masks), boards, weight, wins)
        if len(group) == 1:
            return wins
        total, order = np.zeros_like(wins), np.argsort(masks)
        for exchange in group:
            images = order[np.searchsorted(masks, exchanged(masks, exchange), sorter=order)]
            for rows in chunks(count, 8 * LANES):
                total[rows] += wins[images[rows]].take(images, axis=1)
        total //= len(group)
        return total


def prepared_board(
    core: Core, game: Game, board: str, dead: str = "", hands: Cards | None = None
) -> PreparedBoard:
    """Read a solver's board. While it is cached, its cards in any order give the same object."""
    # Each use of a board renews its list too, so the cache goes on counting a list that is in use.
    listed = None if hands is None else hand_list(core, game, hands)
    key = game, board, dead, listed
    found: PreparedBoard | None = core.boards.get(key)
    if found is None:
        common, gone = read_board(board, game), read_cards(dead, game, "the dead cards")
        if fault := card_fault(common + gone, game, "the board and the dead cards"):
            raise fault
        if len(common) in (1, 2):
            raise CardError(f"this call needs a board of 0, 3, 4 or 5 cards, not {len(common)}")
        same = game, mask_of(common), mask_of(gone), listed
        if (found := core.boards.get(same)) is None:
            found = PreparedBoard(game, listed or hand_list(core, game, None), same[1], same[2])
            found = core.boards.put(same, found, found.nbytes)
        core.boards.put(key, found, found.nbytes + len(board) + len(dead))
    return found


def _levels(core: Core, game: Game, hands: Masks, boards: Masks) -> Output:
    """[words, hands], as ``LevelHands`` packs them."""
    arguments = LevelHands(len(hands), hands, len(boards), boards)
    cost = min(len(boards), WORD_LEVELS) * rating_cost(game, len(hands))
    launch = arguments.launch(game, cost)
    return launch.join(core.slices(launch)).reshape(-1, len(hands))


def _add_wins(core: Core, game: Game, hands: Masks, boards: Masks, weight: int, wins: Wins) -> None:
    count, room = len(hands), round_up(len(hands), LANES)
    words = min(MOST_LEVEL_WORDS, _MOST_LEVELS // room) // (1 + game.hilo)
    for some in chunks(len(boards), WORD_LEVELS * words):
        found = _levels(core, game, hands, boards[some])
        levels = np.zeros((room, len(found)), np.uint32)
        levels[:count] = found.T
        launch = CountWins(room, len(found), resident(levels)).launch(game, 1.5 * levels.size)
        first = 0
        for panels in core.slices(launch):
            checkpoint()
            for panel in panels.view(np.int32):
                part = wins[:, first : first + LANES]
                part += weight * panel[:count, : part.shape[1]]
                first += LANES

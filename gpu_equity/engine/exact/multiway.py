"""The multiway sweep: exact totals for three or more two-card seats, one seat at a time.

On each board the kernel rates every combo once, lists the deals of all seats but the two widest
others, and takes those two from sums by card. See kernels/src/kernels/multiway.h.

Costs are estimates in nanoseconds of one CPU core.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, comb, factorial, inf, prod

import numpy as np
from numpy.typing import NDArray

from gpu_equity.cards import Masks, cards_in, cards_of, subsets
from gpu_equity.control import checkpoint
from gpu_equity.engine.core import Core, Report
from gpu_equity.engine.deal.suits import EXCHANGES, Exchange, collapse, symmetries
from gpu_equity.engine.deal.table import Combos, Table
from gpu_equity.engine.exact.deals import first_alike, share_that_fits, weight_bands
from gpu_equity.engine.totals import Floats
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.layout import resident, suit_major_masks
from gpu_equity.kernels.specs import multiway as spec
from gpu_equity.kernels.specs.platform import DOUBLE_LANES, round_up
from gpu_equity.kernels.specs.table import FIELDS, FIRST_CATEGORY, SHARE, TIES, WINS
from gpu_equity.memory import reserve

_LAUNCH_COST = 3e5  # of preparing one launch
_UNIT_COST = 1e5
_MOST_PER_UNIT = 1 << 11  # deals, in case they fit far more often than the estimate says
_SYMMETRY_PAYS = 5e6
_LISTING_COST = 50  # per runout
_BYTES_PER_RUNOUT = 40
_BLOCK = 1 << 16  # boards listed at a time

MOST_CANCELLED = 1e4
"""Sums that shrink by more than this when blocked combos are subtracted lose too many digits."""
_BAND_BITS = 5
"""Weights this close cannot cancel: a sum of their products is 0 or far above its error."""

_Boards = tuple[Masks, Floats]


def least_cost(table: Table) -> float:
    """A quick lower bound. Infinite unless three or more seats of two cards share one board."""
    if table.game.omaha or table.seats < 3 or table.boards > 1:
        return inf
    sizes = sorted(table.choices(seat) for seat in range(table.seats))
    deals = prod(sizes[:-3]) * sizes[-1]  # that the widest seat lists
    order = factorial(max(1, 4 - (table.board.known > 0)))
    return _LAUNCH_COST + _count_boards(table) * (_LISTING_COST + (500 + 4 * deals) / order)


def _count_boards(table: Table) -> int:
    return table.choices(table.seats) * comb(table.free, table.board.needs)


@dataclass(frozen=True)
class _Roles:
    """One seat's view of the table."""

    listed: list[int]
    """That seat, and then the others whose deals are listed."""
    summed: list[int]
    deals: int
    setup_cost: float
    """Per board and unit."""
    deal_cost: float

    @property
    def pieces(self) -> int:
        """Units per board."""
        return max(ceil(self.deals * self.deal_cost / _UNIT_COST), -(-self.deals // _MOST_PER_UNIT))

    @property
    def board_cost(self) -> float:
        return self.pieces * self.setup_cost + self.deals * self.deal_cost


class MultiwaySweep:
    """The plan for one table."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._hands = [table.whole(seat) for seat in range(table.seats)]
        self._cards = [int(np.bitwise_or.reduce(hands.masks)) for hands in self._hands]
        self._roles = {
            seat: self._roles_for(seat) for seat in set(first_alike(table)[: table.players])
        }
        self._runouts = _count_boards(table)
        self._group: Sequence[Exchange] = EXCHANGES[:1]
        self.board_cost = board_cost = sum(roles.board_cost for roles in self._roles.values())
        if self._runouts > 1 and self._runouts * board_cost > _SYMMETRY_PAYS:
            # A known hand counts as fixed cards, and a random one has every symmetry.
            fixed = [table.dead, *(slot.known for slot in table.slots)]
            self._group = symmetries(fixed, list(dict.fromkeys(table.ranges)))
        order = len(self._group)
        classes = self._runouts / order * (1 + (order > 1) / 4)
        self.cost = classes * board_cost + self._runouts * _LISTING_COST
        self.cost += len(self._roles) * _LAUNCH_COST

    def totals(
        self, core: Core, layers: Sequence[int | None], report: Report | None, other_cost: float
    ) -> list[Floats] | None:
        """A row of totals for each set of eligible seats. After the first, only shares count.

        ``None`` if the weights need so many bands that an algorithm of ``other_cost`` is quicker.
        """
        table = self._table
        reserve(core.limits, self._runouts * _BYTES_PER_RUNOUT)
        boards = self._boards()
        rows = []
        for layer, eligible in enumerate(layers):
            claims, alike = eligible or table.contenders, first_alike(table, eligible)
            seats = [seat for seat in sorted(set(alike)) if claims >> seat & 1]
            figures = np.zeros((table.seats, spec.FIGURES))
            for done, seat in enumerate(seats):
                place = report, layer * len(seats) + done, len(layers) * len(seats)
                found = self._figures(core, seat, claims, boards, place, other_cost / len(seats))
                if found is None:
                    return None
                figures[seat] = found
            rows.append(_row_of(figures[alike]))
        return rows

    def launch_by_board(self, hero: int, boards: _Boards) -> Launch:
        """One seat's launch, in which each of these boards has the same number of units."""
        roles, everyone = self._roles[hero], self._table.contenders
        summed = [self._hands[seat] for seat in roles.summed]
        return self._launch(roles, summed, everyone, boards, by_board=True)

    def _roles_for(self, hero: int) -> _Roles:
        hands = self._hands
        others = [seat for seat in range(len(hands)) if seat != hero]
        *rest, first, second = sorted(others, key=lambda seat: hands[seat].count)
        listed, one, other = [hero, *reversed(rest)], self._cards[first], self._cards[second]
        combos = min(1326, sum(each.count for each in hands))
        summed = hands[first].count + hands[second].count
        levels = min(hands[hero].count / 3 + 1, 60)
        setup = 500 + 4 * combos + 3 * summed + 1.5 * levels * (one | other).bit_count()
        fits = share_that_fits([hands[seat].masks for seat in listed])
        fits *= (1 - self._table.board.needs / self._table.free) ** (2 * len(listed))
        play = 35 + (one & other).bit_count() * (0.5 + 0.35 * len(listed)) + 12 * len(listed)
        deals = prod(hands[seat].count for seat in listed)
        return _Roles(listed, [first, second], deals, setup, 4 * len(listed) + fits * play)

    def _boards(self) -> _Boards:
        """One whole board of each suit class, and the weight of those that it stands for."""
        table = self._table
        starts = table.board.combos or Combos(np.zeros(1, np.uint64))
        checkpoint()
        runouts = subsets(table.free_cards(), table.board.needs)
        step, masks, weights = max(1, _BLOCK // len(runouts)), [], []
        for first, at in product(range(0, starts.count, step), range(0, len(runouts), _BLOCK)):
            checkpoint()
            begun, endings = starts.masks[first : first + step, None], runouts[at : at + _BLOCK]
            fits = begun & endings == 0
            boards = (begun | endings | np.uint64(table.board.known))[fits]
            leaders, copies = collapse(boards, self._group)
            masks.append(suit_major_masks(leaders))
            weights.append(copies.astype(np.float64))
            if starts.weights is not None:
                kept = np.isin(boards, leaders)
                weights[-1] *= starts.weights[first + np.nonzero(fits)[0][kept]]
        every_board = resident(np.concatenate(masks))
        checkpoint()
        return every_board, resident(np.concatenate(weights))

    def _figures(
        self,
        core: Core,
        hero: int,
        claims: int,
        boards: _Boards,
        place: tuple[Report | None, int, int],
        other_cost: float,
    ) -> Floats | None:
        """One seat's figures. If subtraction cancels, they are summed again by bands of weight."""
        roles = self._roles.get(hero) or self._roles_for(hero)
        summed = [self._hands[seat] for seat in roles.summed]
        launch = self._launch(roles, summed, claims, boards)
        figures = core.total(launch, *place)
        if figures[spec.MASS] * MOST_CANCELLED >= figures[spec.GROSS]:
            return figures
        bands = [weight_bands(hands, _BAND_BITS) for hands in summed]
        launches = len(bands[0]) * len(bands[1])
        if launches == 1:
            return figures
        cost = launches * (launch.cost + _LAUNCH_COST)
        if cost > other_cost:
            return None
        core.require_exact(cost, float(roles.deals) * self._runouts * launches)
        figures = np.zeros(spec.FIGURES)
        for (first, one), (second, other) in product(*bands):
            launch = self._launch(roles, [first, second], claims, boards)
            figures += np.ldexp(core.total(launch), one + other)
        return figures

    def _launch(
        self,
        roles: _Roles,
        summed: list[Combos],
        claims: int,
        boards: _Boards,
        by_board: bool = False,
    ) -> Launch:
        listed = [self._hands[seat] for seat in roles.listed]
        every = np.concatenate([hands.masks for hands in listed + summed]).tolist()
        combos = np.array(list(dict.fromkeys(every)), np.uint64)

        one, other = (int(np.bitwise_or.reduce(hands.masks)) for hands in summed)
        order = [*cards_in(one & other), *cards_in(one ^ other), *cards_in(~(one | other))]
        columns = np.argsort(order).astype(np.uint32)
        by_bit = np.zeros((4, 16), np.uint32)
        by_bit[:, :13] = columns.reshape(13, 4).T
        common, width = (
            round_up(cards.bit_count(), DOUBLE_LANES) for cards in (one & other, one | other)
        )

        def pairs_of(masks: Masks) -> NDArray[np.uint32]:
            low, high = columns[cards_of(masks, 2).T]
            return resident(low | high << np.uint32(8))

        weights, partners = _weights_by_column(summed, columns)
        least = prod(float(hands.every_weight.min()) for hands in summed) / 2
        seats = roles.summed + roles.listed
        pieces, count = roles.pieces, len(boards[0])
        # Boards share a unit only while that leaves enough units for a GPU.
        passes = max(1, min(int(_UNIT_COST / roles.board_cost), 8 + count // 4096))
        passes = 1 if by_board else passes
        piece_size = -(-roles.deals // pieces)
        pieces = -(-roles.deals // piece_size)
        arguments = spec.Multiway(
            count,
            passes,
            pieces,
            piece_size,
            roles.deals,
            *boards,
            len(combos),
            resident(suit_major_masks(combos)),
            pairs_of(combos),
            by_bit,
            common,
            width,
            resident(weights),
            partners,
            np.array([least]),
            sum((claims >> seat & 1) << bit for bit, seat in enumerate(seats)),
            len(listed),
            np.cumsum([0, *(hands.count for hands in listed)], dtype=np.uint32),
            pairs_of(np.concatenate([hands.masks for hands in listed])),
            resident(np.concatenate([hands.every_weight for hands in listed])),
        )
        return arguments.launch(self._table.game, passes * roles.board_cost / pieces)


def _weights_by_column(summed: list[Combos], columns: NDArray[np.uint32]) -> tuple[Floats, Masks]:
    """``Multiway::weights`` and ``Multiway::partners``."""
    weights = np.zeros((spec.SUMS, spec.COLUMNS, spec.COLUMNS))
    for matrix, hands in zip(weights, summed, strict=False):
        low, high = columns[cards_of(hands.masks, 2).T]
        matrix[low, high] = matrix[high, low] = hands.every_weight
    weights[spec.BOTH] = weights[spec.A] * weights[spec.B]
    diagonal = np.arange(spec.COLUMNS, dtype=np.uint64)
    partners = ((weights > 0).astype(np.uint64) << diagonal).sum(axis=2)
    weights[:, diagonal, diagonal] = 2 * max(hands.total for hands in summed)
    return weights, partners


def _row_of(figures: Floats) -> Floats:
    """A row of totals from each seat's figures, whose masses differ only by rounding."""
    masses = figures[:, spec.MASS, None]
    mass = masses.max()
    figures = figures * (mass / np.where(masses > 0, masses, np.inf))
    fields = np.zeros((len(figures), FIELDS))
    fields[:, SHARE] = figures[:, spec.SHARES]
    fields[:, WINS], fields[:, TIES] = figures[:, spec.WON], figures[:, spec.TIED]
    fields[:, FIRST_CATEGORY:] = figures[:, spec.CATEGORY :]
    return np.concatenate([[mass], fields.ravel()])

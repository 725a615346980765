"""The spec of src/kernels/batch.h and src/batch/: rows of raw cards in, final figures out."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch
from gpu_equity.kernels.specs import F32, F64, U8, U32, U64, Out, Parts, formula, kernel, memory
from gpu_equity.kernels.specs.platform import LANES, WORD, round_up
from gpu_equity.kernels.specs.table import Range, hand_words

ROW_SEATS = 16
"""The most present seats that the kernel plays. With more, a tie does not divide ``POT`` evenly."""
LONGEST_ROW = 2_000_000
"""The largest cost of a unit, in nanoseconds."""
MOST_ATTEMPTS = 1 << 17
"""The most attempts to deal a row's ranges together."""
UNLIMITED = 1 << 63
"""As ``Rows.ceiling``: every row must be exact."""
LISTED_CARDS = 4
"""The most unknown cards of one seat that the kernel enumerates."""
SURVEY_ROWS = 256
"""Per unit of ``BatchSurvey``."""
SEAT_WORDS = 4
"""The shared words of a seat, after its hand."""
STATUS_BITS = 4
MATCHUP_WIDTH = 1327
"""A row of ``Batch.matchups`` has an entry per opposing hand, and a last one for a random hand."""


class Status(IntEnum):
    """What became of a row. The output is ``status | detail << STATUS_BITS``."""

    SOLVED = 0
    TOO_HARD = 1  # the engine must plan this row as a table of its own
    TOO_TIGHT = 2  # its ranges fit too rarely for rejection, so it needs the engine's sampler
    IN_PIECES = 3  # the engine must send this row again, once per piece of its trials
    BAD_CARD = 4  # the detail is the card
    REPEATED_CARD = 5  # likewise
    NO_SEATS = 6
    DECK_TOO_SMALL = 7  # the detail is the present seats + 32 * the dead cards
    BAD_STAKE = 8  # the detail is the seat, here and below
    BAD_WEIGHT = 9
    NO_WEIGHT = 10
    BLOCKED = 11


class Surveyed(IntEnum):
    """The output of a unit of ``BatchSurvey``. Costs are in nanoseconds."""

    TOTAL_COST = 0
    LARGEST_COST = 1
    EXACT_COST = 2
    LOOKUPS = 3  # the rows that need ``Batch.matchups``
    SAMPLED_ROWS = 4
    SURVEYED = 5


class Sums(IntEnum):
    """What each lane adds up for each seat."""

    SUM_SHARES = 0
    SUM_WINS = 1
    SUM_TIES = 2
    SUM_CHIPS = 3
    SEAT_SUMS = 4


class CardRows(NamedTuple):
    """Cards as ``4 * rank + suit``, or 255 for none."""

    size: int
    step: int  # `size`, or 0 if all rows share the cards
    cards: U8


class Opponent(NamedTuple):
    """A seat that holds a range. It is the same in every row, unless it has weights per row."""

    range: Range  # without combos, it is any hand
    floats: F32 | None  # [rows, range.count]
    doubles: F64 | None
    table: int  # with weights per row: where its table starts in ``BatchScratch::tables``
    first_alike: int  # the first opponent that has the same range


class Rows(NamedTuple):
    """The rows, and the rule that chooses between an exact and a sampled answer for each."""

    count: int  # type: ignore[assignment]
    seats: int
    card_seats: int  # the first seats hold cards, and the others are opponents
    hands: U8  # [count, card_seats, hole cards]
    boards: CardRows
    dead: CardRows
    present: U8 | None  # [count, seats]
    stakes: F64 | None  # [count, seats]
    fits: F32  # [opponents, opponents]: about how often two of them hold no card in common
    trials: int
    pieces: int  # the units that a sampled row's trials need
    allowance: int  # this and the next two are a ``planner.Budget``
    premium: int
    ceiling: int
    opponents: tuple[Opponent, ...]


@formula
def table_words(combos: int) -> int:
    """The words of the table that a row's weights are drawn from."""
    return round_up(combos, LANES) + LANES


@memory
def batch_shared(hole: int, seats: int) -> Parts:
    """The row that a team is solving. Present seats are numbered from 0, without gaps."""
    return {
        "known": (np.uint64, ROW_SEATS),
        "amounts": (np.float64, ROW_SEATS),  # per pot, the main one first
        "eligible": (np.uint32, ROW_SEATS),  # per pot
        "columns": (np.uint32, ROW_SEATS),  # each present seat's place in the row
        "heaviest": (np.uint32, ROW_SEATS),  # with weights per row: the largest one's exponent
        "totals": (np.uint32, ROW_SEATS),  # and the sum of its table
        "spare": (np.uint32, LANES),
        "slots": (WORD, seats * (hand_words(hole) + SEAT_WORDS)),
    }


@memory
def batch_scratch(seats: int, side_words: int, words: int) -> Parts:
    """Each lane's sums, its shares of the side pots, and the tables of per-row weights."""
    return {
        "sums": (np.float64, (1 + seats * Sums.SEAT_SUMS.value) * LANES),
        "side_shares": (WORD, side_words),
        "tables": (np.uint32, words),
    }


def survey_cost(seats: int) -> float:
    """The cost of a unit of ``BatchSurvey``."""
    return SURVEY_ROWS * (20.0 + 5 * seats)


@kernel(np.float32)
class BatchSurvey(NamedTuple):
    """What the rows will cost. It reads no weights."""

    rows: Rows

    def launch(self, game: Game) -> Launch:
        units, cost = -(-self.rows.count // SURVEY_ROWS), survey_cost(self.rows.seats)
        return Launch.of(self, game, units, cost, (Surveyed.SURVEYED,))


class Figures(NamedTuple):
    """The results. Each is [rows, seats], except ``exact``, which is [rows]."""

    equity: Out[np.float64]
    error: Out[np.float64]  # stderr is a macro in C
    win: Out[np.float64]
    tie: Out[np.float64]
    exact: Out[np.uint8]
    chips: Out[np.float64] | None
    chips_stderr: Out[np.float64] | None


@kernel(np.uint16)
class Batch(NamedTuple):
    """A unit is a row. Its output is its ``Status``, and its figures are 0 unless that is 0."""

    seed: int
    first_row: int
    numbers: U64 | None  # each row's number, instead of counting from `first_row`
    piece_numbers: U32 | None  # which piece of its row's trials each unit is
    classes: U32  # layout.every_rank_class()
    places: U32  # layout.every_place()
    matchups: U32 | None  # [1326, MATCHUP_WIDTH]: an index into `outcomes`
    outcomes: U64 | None  # the first hand's wins | ties << 32, over all boards
    figures: Figures
    rows: Rows

    def launch(self, game: Game, unit_cost: float) -> Launch:
        rows = self.rows
        seats = min(rows.seats, ROW_SEATS)
        words = max(
            (
                each.table + table_words(each.range.count)
                for each in rows.opponents
                if each.floats is not None or each.doubles is not None
            ),
            default=0,
        )
        scratch = batch_scratch(seats, 0 if rows.stakes is None else seats * seats, words)
        shared = batch_shared(game.hole, seats)
        return Launch.of(self, game, rows.count, unit_cost, (), shared, scratch)

"""The table that a query deals from: the players, the three parts of the board, and dead cards."""

from __future__ import annotations

from gpu_equity.engine.deal.seating import check_seats
from gpu_equity.engine.deal.table import Combos, Slot, Table, slot_of
from gpu_equity.query.compiler import Reads
from gpu_equity.query.setting import Part, Setting


def query_table(setting: Setting, reads: Reads) -> Table:
    """Random cards that the query never looks at are not dealt, nor ordered if it cannot tell."""
    game, seats = setting.game, [slot_of(each, setting.game.hole) for each in setting.ranges]
    check_seats(len(seats), game, setting.dead.size, fewest=0)
    seats = [slot if at in reads.seats else slot._replace(needs=0) for at, slot in enumerate(seats)]
    board, deepest, filled = [*map(_slot, setting.board)], max(reads.streets, default=0), 0
    for at, slot in enumerate(board):
        if at >= deepest:
            board[at] = slot._replace(needs=0)
        elif at and slot.needs and board[filled].needs and at not in reads.streets:
            board[filled] = board[filled]._replace(needs=board[filled].needs + slot.needs)
            board[at] = slot._replace(needs=0)
        else:
            filled = at
    return Table(game, len(seats), [*seats, *board, _slot(setting.dead)], 0).narrowed()


def slot_size(slot: Slot) -> int:
    """The cards that a slot holds once it is dealt."""
    return slot.known.bit_count() + slot.needs + (slot.combos.size if slot.combos else 0)


def _slot(part: Part) -> Slot:
    if part.masks is None:
        return Slot(part.known, None, part.size - part.known.bit_count())
    if len(part.masks) == 1:
        return Slot(int(part.masks[0]), None, 0)
    return Slot(0, Combos(part.masks, part.weights), 0)

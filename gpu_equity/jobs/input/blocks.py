"""Rows of a batch file as Arrow tables, which are read by column where that is safe."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpu_equity.jobs.card_texts import Flags, flags, offsets_of, parse
from gpu_equity.jobs.input import cells
from gpu_equity.jobs.input.situations import STREETS, Columns, Situation, syntax_names
from gpu_equity.jobs.input.stake_columns import read_stakes
from gpu_equity_client.cards import UNKNOWN

SITUATIONS = pa.schema(
    [
        ("line", pa.int64()),
        ("id", pa.string()),
        ("ranges", pa.list_(pa.string())),
        *((name, pa.string()) for name in ("board", "dead", "game", "syntax", "error")),
        ("stakes", pa.list_(pa.float64())),
        ("kept", pa.list_(pa.string())),
    ]
)
"""The fields of ``Situation``. The names in ``syntax`` are joined by spaces."""

_MOST_ROWS, _MOST_CHARACTERS = 4096, 1 << 24
# The only " vs " that is split here, and what `situations` might split or take for a comment.
_VERSUS, _OTHER_VERSUS = " vs ", r"^#|[^!-~][vV][sS]"
# The only printed lists that are split here.
_ITEM = r"""(?:'[\w+,:.%*?-]+'|"[\w+,:.%*?-]+")"""
_PRINTED_LIST = rf"^\[{_ITEM}(?:(?:,| |, ){_ITEM})*\]$"


def table_of(rows: Sequence[Situation]) -> pa.Table:
    """Rows that were read one at a time."""
    columns = {name: [getattr(row, name) for row in rows] for name in SITUATIONS.names}
    return pa.table(columns | {"syntax": list(map(" ".join, columns["syntax"]))}, SITUATIONS)


def tables_of(rows: Iterable[Situation | pa.Table]) -> Iterator[pa.Table]:
    """Gather the single rows between tables into tables of a bounded size."""
    waiting, length = [], 0
    for row in rows:
        if single := isinstance(row, Situation):
            waiting.append(row)
            length += sum(map(len, (*row.ranges, row.board, row.dead, row.game, row.id or "")))
            length += sum(map(len, filter(None, row.kept)))
        if waiting and (not single or len(waiting) == _MOST_ROWS or length > _MOST_CHARACTERS):
            yield table_of(waiting)
            waiting, length = [], 0
        if not single:
            yield row
    if waiting:
        yield table_of(waiting)


def read_block(
    columns: Columns,
    arrays: Mapping[int, pa.Array],
    lines: NDArray[np.int64],
    chosen: Flags,
    read_rows: Callable[[NDArray[np.intp]], Iterable[Situation]],
    kept: Sequence[pa.StringArray] = (),
) -> pa.Table:
    """Read a block of rows.

    Args:
        columns: The file's columns, which have passed their check.
        arrays: The cells of the chosen rows, by the column's index.
        lines: The line number of each row of the block.
        chosen: Which rows of the block are in ``arrays``.
        read_rows: Reads one at a time the rows at these places in the block: those that were not
            chosen, and those that are not certain to read the same by column.
        kept: The texts to keep, for the chosen rows.
    """
    table, done = SITUATIONS.empty_table(), chosen.copy()
    if chosen.any():
        try:
            table, sure = _by_column(columns, arrays, lines[chosen])
            if kept:
                table = table.drop_columns("kept").append_column("kept", _by_row(kept))
        except pa.ArrowInvalid:  # bytes that are not UTF-8
            done[:] = False
        else:
            done[chosen] = sure
            table = table if sure.all() else table.filter(sure)
    if done.all():
        return table
    others = table_of(list(read_rows(np.flatnonzero(~done))))
    return pa.concat_tables([table, others]).sort_by("line")


def _by_column(
    columns: Columns, arrays: Mapping[int, pa.Array], lines: NDArray[np.int64]
) -> tuple[pa.Table, Flags]:
    for array in arrays.values():
        array.validate(full=True)
    named, count = {field: arrays[at] for field, at in columns.fields.items()}, len(lines)
    seats = [arrays[at] for at in columns.seats]
    ranges, sure = _ranges(named.get("ranges"), seats)
    nothing = pa.nulls(count, pa.string())
    found = dict.fromkeys(SITUATIONS.names, cells.blanks(count))
    found |= {"line": lines, "id": nothing, "ranges": ranges, "error": nothing}
    found |= {name: pa.nulls(count, SITUATIONS.field(name).type) for name in ("stakes", "kept")}
    readers: dict[str, Callable[[Any], cells.Cells]] = {"id": cells.ids, "syntax": _syntax}
    readers |= {"board": cells.cards, "dead": cells.cards, "game": cells.texts}
    for name in readers.keys() & named.keys():
        found[name], read = readers[name](named[name])
        sure &= read
    if named.keys() & STREETS.keys():
        found["board"], read = _with_streets(found["board"], named)
        sure &= read
    if columns.has_stakes:
        by_seat = [nothing if at is None else arrays[at] for at in columns.stakes]
        found["stakes"], read = read_stakes(named.get("stakes"), by_seat, ranges)
        sure &= read
    return pa.table(found, SITUATIONS), sure


def _by_row(columns: Sequence[pa.Array]) -> pa.ListArray:
    """A list for each row, with its cell from each column."""
    count, width = len(columns[0]), len(columns)
    order = np.arange(count * width, dtype=np.int32).reshape(width, count).T.ravel()
    offsets = np.arange(count + 1, dtype=np.int32) * width
    return pa.ListArray.from_arrays(offsets, pa.concat_arrays(columns).take(order))


def _ranges(listed: pa.Array | None, seats: list[pa.Array]) -> tuple[pa.ListArray, Flags]:
    """The seats of each row, without the empty ones at its end."""
    if listed is None:
        read = [cells.cards(seat, keep_unknown=True) for seat in seats]
        items, offsets = cells.items_of(_by_row([texts for texts, _ in read]))
        sure = np.all([each for _, each in read], axis=0)
    else:
        listed, sure = (listed, np.True_) if cells.is_list(listed) else _split(listed)
        items, offsets = cells.items_of(listed)
        items, plain = cells.listed_seats(items)
        sure = sure & (cells.counted(~plain, offsets) == 0)
        for seat in seats:
            texts, plain = cells.cards(seat, keep_unknown=True)
            sure &= plain & ~cells.filled(texts)
    given = cells.filled(items)
    sure &= cells.counted(given, offsets) >= 2
    if not given.all():
        before = offsets_of(given)
        kept = before[:-1] < np.repeat(before[offsets[1:]], np.diff(offsets))
        items, offsets = items.filter(kept), offsets_of(kept)[offsets]
    return pa.ListArray.from_arrays(offsets, items), sure


def _split(column: pa.Array) -> tuple[pa.ListArray, Flags]:
    texts, sure = cells.texts(column)
    others = pc.match_substring_regex(pc.replace_substring(texts, _VERSUS, " "), _OTHER_VERSUS)
    sure &= ~flags(others)
    if (printed := cells.may_be_lists(texts)).any():
        simple = flags(pc.match_substring_regex(texts, _PRINTED_LIST))
        inside = pc.ascii_trim(texts, "[]'\"")
        inside = pc.replace_substring_regex(inside, """['"],? ?['"]""", _VERSUS)
        texts, sure = pc.if_else(simple, inside, texts), sure & (simple | ~printed)
    return pc.split_pattern(texts, _VERSUS), sure


def _syntax(column: pa.Array) -> cells.Cells:
    texts, sure = cells.texts(column)
    coded = texts.dictionary_encode()
    names = [" ".join(syntax_names(text)) for text in coded.dictionary.to_pylist()]
    return pa.array(names, pa.string()).take(coded.indices), sure


def _with_streets(board: pa.StringArray, named: Mapping[str, pa.Array]) -> cells.Cells:
    read = [cells.cards(named.get(street, pa.nulls(len(board)))) for street in STREETS]
    flop, turn, river = streets = [texts for texts, _ in read]
    sure = np.all([each for _, each in read], axis=0)
    has_flop, has_turn, has_river = map(cells.filled, streets)
    sure &= ~(cells.filled(board) & (has_flop | has_turn | has_river))
    if (later := has_turn | has_river).any():
        cards, counts = parse(flop, 3)
        whole = (counts == 3) & (parse(turn, 1)[1] == 1) & (parse(river, 1)[1] >= 0)
        whole &= ~((cards == np.roll(cards, 1, axis=1)) & (cards != UNKNOWN)).any(axis=1)
        sure &= whole | ~later
    return pc.binary_join_element_wise(board, *streets, ""), sure

"""JSON Lines. Lines that have the same names and simple values are parsed together, by Arrow."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.json

from gpu_equity.jobs.input.blocks import read_block
from gpu_equity.jobs.input.lines import TOO_LONG, Line, Lines, TextBlock
from gpu_equity.jobs.input.situations import Extras, Situation, columns_of
from gpu_equity.jobs.input.warnings import FileWarnings

_LOOK_AHEAD = 20
_MOST_NAMES = 64
_NAME = re.compile(r"[\w -]{1,100}", re.ASCII)
_TEXT, _WHOLE = r'"[^"\\\x00-\x1f]*"', r"(?:0|-?[1-9][0-9]{0,17})"
_NUMBER = rf"{_WHOLE}(?:\.[0-9]{{1,30}})?(?:[eE][-+]?[0-9]{{1,2}})?"
_SCALAR = rf"{_TEXT}|{_NUMBER}|true|false|null"


def read_json_lines(
    lines: Lines, warnings: FileWarnings, extras: Extras
) -> Iterator[Situation | pa.Table]:
    """The rows, singly or in tables."""
    for line in lines:
        yield from _rows([line], warnings, extras)
        if block := lines.block():
            yield from _block(block, warnings, extras)


def _rows(lines: Iterable[Line], warnings: FileWarnings, extras: Extras) -> Iterator[Situation]:
    for number, text in lines:
        if text is not None and (not text.strip() or text.lstrip().startswith(("#", "//"))):
            continue
        row = TOO_LONG if text is None else _object(text)
        if isinstance(row, str):
            yield Situation(number, error=row)
            continue
        columns = columns_of(tuple(name for name, _ in row), extras)
        if columns.ignored:
            warnings.ignore(columns.ignored)
        plain = json.loads(text or "") if columns.kept else {}  # with dicts instead of pairs
        kept = [
            None if at is None else json.dumps(plain[row[at][0]], ensure_ascii=False)
            for at in columns.kept
        ]
        yield columns.read(number, [value for _, value in row], kept)


def _object(text: str) -> tuple[tuple[str, Any], ...] | str:
    """A line's (name, value) pairs, including repeated names, or else an error message."""
    try:
        row = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        return f"the line is not JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}"
    except (ValueError, RecursionError):
        return "the line holds too long a number, or too deep a list"
    return row if isinstance(row, tuple) else "the line must hold a JSON object"


def _block(
    block: TextBlock, warnings: FileWarnings, extras: Extras
) -> Iterable[Situation | pa.Table]:
    """Take one of the first lines as a model, and read the lines that are like it by column."""
    read_rows = partial(_rows, warnings=warnings, extras=extras)
    for line in block.lines(range(min(len(block), _LOOK_AHEAD))):
        if not isinstance(model := _object(line.text or ""), str) and _is_model(model, extras):
            break
    else:
        return read_rows(block.lines(range(len(block))))
    columns, pairs, fields = columns_of(tuple(name for name, _ in model), extras), [], {}
    stakes = columns.fields.get("stakes"), *columns.stakes
    for at, (name, value) in enumerate(model):
        pattern, kind = _form(value, fractions=at in stakes)
        if at in columns.fields.values():
            fields[at] = pa.field(name, kind)
        group = f"P<c{at}>" if at in columns.kept else ":"
        pairs.append(f' *"{name}" *: *(?{group}{pattern}|{"null" if at in fields else _SCALAR}) *')
    chosen = block.matching(whole := rf" *\{{{','.join(pairs)}\}} *")
    chosen[chosen.argmax()] = False  # the first is read singly, and warns of the ignored names
    arrays, kept = {}, []
    if chosen.any():
        data = block.joined(chosen)
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=data.size + 1),
            pyarrow.json.ParseOptions(pa.schema(fields.values()), False, "ignore"),
        )
        arrays = {at: table[field.name].combine_chunks() for at, field in fields.items()}
        found = block.captured(whole, chosen) if any(x is not None for x in columns.kept) else None
        absent = pa.nulls(len(table), pa.string())
        kept = [absent if at is None or not found else found.field(f"c{at}") for at in columns.kept]

    def read_places(places: Iterable[int]) -> Iterator[Situation]:
        return read_rows(block.lines(places))

    return [read_block(columns, arrays, block.numbers, chosen, read_places, kept)]


def _is_model(row: tuple[tuple[str, Any], ...], extras: Extras) -> bool:
    names = tuple(name for name, _ in row)
    plain = len(set(names)) == len(names) <= _MOST_NAMES and all(map(_NAME.fullmatch, names))
    return plain and columns_of(names, extras).has_seats and not columns_of(names, extras).twice


def _form(value: Any, fractions: bool, depth: int = 2) -> tuple[str, pa.DataType]:
    """A pattern for the simple values that are like this one, and their type."""
    if isinstance(value, list) and depth:
        item, kind = _form(value[0] if value else 0, fractions, depth - 1)
        return rf"\[ *(?:{item}(?: *, *{item})* *)?\]", pa.list_(kind)
    if fractions and not isinstance(value, str):
        return _NUMBER, pa.float64()
    return (_WHOLE, pa.int64()) if type(value) is int else (_TEXT, pa.string())

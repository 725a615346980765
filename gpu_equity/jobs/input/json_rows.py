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
from gpu_equity.jobs.input.situations import Situation, columns_of
from gpu_equity.jobs.input.warnings import FileWarnings

_LOOK_AHEAD = 20
_MOST_NAMES = 64
_NAME = re.compile(r"[\w -]{1,100}", re.ASCII)
_TEXT, _WHOLE = r'"[^"\\\x00-\x1f]*"', r"(?:0|-?[1-9][0-9]{0,17})"
_SCALAR = rf"{_TEXT}|{_WHOLE}(?:\.[0-9]{{1,30}})?(?:[eE][-+]?[0-9]{{1,2}})?|true|false|null"


def read_json_lines(lines: Lines, warnings: FileWarnings) -> Iterator[Situation | pa.Table]:
    """The rows, singly or in tables."""
    for line in lines:
        yield from _rows([line], warnings)
        if block := lines.block():
            yield from _block(block, warnings)


def _rows(lines: Iterable[Line], warnings: FileWarnings) -> Iterator[Situation]:
    for number, text in lines:
        if text is not None and (not text.strip() or text.lstrip().startswith(("#", "//"))):
            continue
        row = TOO_LONG if text is None else _object(text)
        if isinstance(row, str):
            yield Situation(number, error=row)
            continue
        columns = columns_of(tuple(name for name, _ in row))
        if columns.ignored:
            warnings.ignore(columns.ignored)
        yield columns.read(number, [value for _, value in row])


def _object(text: str) -> tuple[tuple[str, Any], ...] | str:
    """A line's (name, value) pairs, including repeated names, or else an error message."""
    try:
        row = json.loads(text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        return f"the line is not JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}"
    except (ValueError, RecursionError):
        return "the line holds too long a number, or too deep a list"
    return row if isinstance(row, tuple) else "the line must hold a JSON object"


def _block(block: TextBlock, warnings: FileWarnings) -> Iterable[Situation | pa.Table]:
    """Take one of the first lines as a model, and read the lines that are like it by column."""
    read_rows = partial(_rows, warnings=warnings)
    for line in block.lines(range(min(len(block), _LOOK_AHEAD))):
        if not isinstance(model := _object(line.text or ""), str) and _is_model(model):
            break
    else:
        return read_rows(block.lines(range(len(block))))
    columns, pairs, fields = columns_of(tuple(name for name, _ in model)), [], {}
    for at, (name, value) in enumerate(model):
        pattern, kind = _form(value)
        if at in columns.fields.values():
            fields[at] = pa.field(name, kind)
        pairs.append(f' *"{name}" *: *(?:{pattern}|{"null" if at in fields else _SCALAR}) *')
    chosen = block.matching(rf" *\{{{','.join(pairs)}\}} *")
    chosen[chosen.argmax()] = False  # the first is read singly, and warns of the ignored names
    arrays = {}
    if chosen.any():
        data = block.joined(chosen)
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=data.size + 1),
            pyarrow.json.ParseOptions(pa.schema(fields.values()), False, "ignore"),
        )
        arrays = {at: table[field.name].combine_chunks() for at, field in fields.items()}
    lines = block.numbers
    return [read_block(columns, arrays, lines, chosen, lambda at: read_rows(block.lines(at)))]


def _is_model(row: tuple[tuple[str, Any], ...]) -> bool:
    names = tuple(name for name, _ in row)
    plain = len(set(names)) == len(names) <= _MOST_NAMES and all(map(_NAME.fullmatch, names))
    return plain and columns_of(names).has_seats and not columns_of(names).twice


def _form(value: Any, depth: int = 2) -> tuple[str, pa.DataType]:
    """A pattern for the simple values that are like this one, and their type."""
    if isinstance(value, list) and depth:
        item, kind = _form(value[0] if value else 0, depth - 1)
        return rf"\[ *(?:{item}(?: *, *{item})* *)?\]", pa.list_(kind)
    return (_WHOLE, pa.int64()) if type(value) is int else (_TEXT, pa.string())

"""The columns of a batch's output."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pyarrow as pa

from gpu_equity.jobs.input.situations import name_key
from gpu_equity_client.errors import InvalidInputError

SHARES, CHIPS = ("equity", "stderr", "win", "tie"), ("chips", "chips_stderr")
PER_SEAT = {"ranges": "range", "stakes": "stake"} | {name: name for name in SHARES + CHIPS}
"""The columns that are lists by seat, each with its name in a flat file, before the number."""
MOST_SEATS = 23
"""The most that one deck serves. Only a bad row has more."""


def schema_of(stakes: bool) -> pa.Schema:
    """The columns before the kept ones."""
    figures = (*SHARES, "stakes", *CHIPS) if stakes else SHARES
    return pa.schema(
        [
            ("row", pa.int64()),
            ("line", pa.int64()),
            ("id", pa.string()),
            ("game", pa.string()),
            ("ranges", pa.list_(pa.string())),
            ("board", pa.string()),
            ("dead", pa.string()),
            *((name, pa.list_(pa.float64())) for name in figures),
            ("exact", pa.bool_()),
            ("error", pa.string()),
        ]
    )


_OURS = re.compile(
    "|".join([*schema_of(True).names, *(f"{name}[0-9]+" for name in PER_SEAT.values())]),
    re.IGNORECASE,  # as SQL engines compare names
)


def kept_name(name: str) -> str:
    """A kept column's name in the output. The id takes the place of its text.

    >>> kept_name("ID"), kept_name("table"), kept_name("equity1")
    ('id', 'table', 'input_equity1')
    """
    return "id" if name_key(name) == "id" else f"input_{name}" if _OURS.fullmatch(name) else name


def checked_keep(keep: str | Sequence[str] | None) -> list[str]:
    """The names of the columns to keep, each once."""
    names = [keep] if isinstance(keep, str) else [] if keep is None else keep
    if not isinstance(names, list | tuple) or not all(isinstance(x, str) and x for x in names):
        raise InvalidInputError(
            f"keep must be a column's name or a list of names, not {keep!r:.60}"
        )
    found: dict[str, str] = {}
    for name in names:
        if not name.isprintable():
            raise InvalidInputError(f"keep cannot take the name {name!a:.60}")
        if (other := found.setdefault(kept_name(name), name)) != name:
            raise InvalidInputError(f"{other!r} and {name!r} would be kept under the same name")
    return list(found.values())

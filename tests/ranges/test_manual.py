"""The counts and figures in the tables of docs/ranges.md and docs/orders.md."""

import json
import re
from pathlib import Path

import pytest

from gpu_equity.games import get_game
from gpu_equity.ranges import DIALECTS, Expander, bounds
from gpu_equity.ranges.orders.shipped import FOLDER
from tests.ranges.helpers import expand

DOCS = Path(__file__).parents[2] / "docs"
ROW = re.compile(r"\| `(.+?)` \| (holdem|plo4|plo8) ?(\w*) \| ([\d,]+) \|")


def examples():
    """A table's dialect is the heading of its section."""
    for section in (DOCS / "ranges.md").read_text("utf-8").split("\n## "):
        for text, game, board, combos in ROW.findall(section):
            yield section.split()[0], text, game, board, int(combos.replace(",", ""))


@pytest.mark.parametrize(("syntax", "text", "game", "board", "combos"), list(examples()))
def test_example(syntax, text, game, board, combos):
    assert expand(text, game, syntax, board).count == combos


def test_the_examples_of_boards():
    rows = re.findall(r"\| `(.+?)` \| (\d+) \| ([345]) \|", (DOCS / "ranges.md").read_text("utf-8"))
    found = [Expander().expand_boards(text, game=get_game("holdem")) for text, _, _ in rows]
    assert rows and [row[1:] for row in rows] == [(str(x.count), str(x.size)) for x in found]


def test_every_dialect_with_patterns_has_examples():
    assert {example[0] for example in examples()} == {
        "auto",
        "stove",
        "slice",
        "filter",
        "ppt",
        "json",
    }


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)
def test_every_dialect_is_listed(dialect):
    row = f"| [`{dialect.name}`](#{dialect.name}) | {dialect.description} |"
    assert row in (DOCS / "ranges.md").read_text("utf-8")


def test_the_stated_limits():
    page = (DOCS / "ranges.md").read_text("utf-8")
    for name in ("length", "terms", "edits", "work"):
        assert f"| `range_{name}` | {getattr(bounds, f'MAX_{name.upper()}'):,} |" in page
    assert f"| Nesting | {bounds.MAX_NESTING} |" in page


def test_the_stated_precision_of_the_orders():
    page = (DOCS / "orders.md").read_text("utf-8")
    for key, entry in json.loads((FOLDER / "manifest.json").read_text()).items():
        if "trials" in entry:
            game, name = key.split(".")
            trials, error, place = entry["trials"], entry["stderr"], entry["percentile_stderr"]
            figures = f"{round(trials / 1e9, 1):g} | {error:.6f}".rstrip("0")
            assert f"| {game} | `{name}` | {figures} | {place} |" in page

"""Ranges, given as text in one of several dialects or as arrays, expanded to combos and weights.

::

    text --dialects--> tree --expansion--> sets of hands on a grid --> Range

Each line below imports only from the lines under it.

    describe                   write_range and breakdown
    writer/                    combos back to text
    expansion/                 the cached Expander, and the evaluation of a tree
    orders/                    the orders of hands behind ``15%``
    dialects/                  the parsers, listed in registry.py, and auto's choice among them
    board/, streets            made hands, draws and lows; street clauses
    classes, range, source     suit classes, the result, and the normalised text
    grid, tree, bounds, search
"""

from gpu_equity.ranges.board.breakdown import Breakdown, Row
from gpu_equity.ranges.describe import breakdown, write_range
from gpu_equity.ranges.dialects.auto import SYNTAXES, check_syntax
from gpu_equity.ranges.dialects.registry import DIALECTS
from gpu_equity.ranges.expansion.expander import Expander
from gpu_equity.ranges.orders.shipped import ORDER_NAMES
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.source import decode_text
from gpu_equity.ranges.streets import STREET_CARDS, Clause, split_streets

__all__ = [
    "DIALECTS",
    "ORDER_NAMES",
    "STREET_CARDS",
    "SYNTAXES",
    "Breakdown",
    "Clause",
    "Expander",
    "Range",
    "Row",
    "breakdown",
    "check_syntax",
    "decode_text",
    "split_streets",
    "write_range",
]

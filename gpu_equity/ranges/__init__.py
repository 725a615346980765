"""Ranges: five dialects of text, or arrays, expanded to combos and weights.

::

    text --dialects--> tree --evaluation--> sets on a grid --> Range
"""

from gpu_equity.ranges.board.breakdown import Breakdown, Row, breakdown
from gpu_equity.ranges.dialects.auto import SYNTAXES
from gpu_equity.ranges.expansion.expander import Expander
from gpu_equity.ranges.orders import ORDER_NAMES
from gpu_equity.ranges.range import Range
from gpu_equity.ranges.source import decode_text
from gpu_equity.ranges.writer import write_range

__all__ = [
    "ORDER_NAMES",
    "SYNTAXES",
    "Breakdown",
    "Expander",
    "Range",
    "Row",
    "breakdown",
    "decode_text",
    "write_range",
]

"""The evaluator's lookup tables, and the constants that go with them."""

from gpu_equity.evaluator.tables import CATEGORIES as CATEGORIES
from gpu_equity.evaluator.tables import KEY_BITS as KEY_BITS
from gpu_equity.evaluator.tables import LAYOUT
from gpu_equity.evaluator.tables import NO_RANK as NO_RANK
from gpu_equity.evaluator.tables import POT as POT
from gpu_equity.evaluator.tables import ROW_WIDTH as ROW_WIDTH

LookupTables = LAYOUT

CARDS, COMBOS = 52, 1326
KEY_WORDS = 320
"""The 32-bit words of a bitmap over all keys, of which there are at most 9,828."""
LEVELS_BYTES = 2568
"""The room for a ``struct Levels``, which asserts that it fits."""

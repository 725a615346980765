"""WinHoldem's card symbols and its formula language, over many Hold'em situations at once.

text --parser, files--> steps --program, vocabulary--> instructions --runner--> columns
"""

from gpu_equity.symbols.average import STREETS, range_average
from gpu_equity.symbols.batch import formula_values, symbol_values
from gpu_equity.symbols.functions import Services, formula, formula_average, symbols
from gpu_equity.symbols.resources import Resources
from gpu_equity.symbols.vocabulary import CATALOGUE, CONSTANTS, LIST_SYMBOLS, SYMBOL_NAMES

__all__ = [
    "CATALOGUE",
    "CONSTANTS",
    "LIST_SYMBOLS",
    "STREETS",
    "SYMBOL_NAMES",
    "Resources",
    "Services",
    "formula",
    "formula_average",
    "formula_values",
    "range_average",
    "symbol_values",
    "symbols",
]

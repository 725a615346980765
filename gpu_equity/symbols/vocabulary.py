"""What each name means: the built-in symbols, and what a call's file and variables add."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from gpu_equity.kernels.specs.symbols import ENDINGS, ROYAL_FLUSH, Task
from gpu_equity.symbols import direct, preflop, risk
from gpu_equity.symbols.files import HAND_RANKS, LISTS, SETTINGS, FormulaFile, list_name
from gpu_equity.symbols.operators import CONDITIONAL, INFIX, Column, Operator
from gpu_equity.symbols.parser import Formula
from gpu_equity.symbols.tallies import RON_ENDINGS, RUN_ENDINGS
from gpu_equity.text import shorten

MAX_OPPONENTS = 22
OPPONENTS = "<opponents>"
"""The variable that carries the caller's ``opponents``. A formula cannot name it."""


@dataclass(frozen=True, eq=False)
class DirectSymbol:
    """A symbol that is cheap enough to read for every row, needed or not."""

    read: direct.Reader
    arity: ClassVar[int] = 0


@dataclass(frozen=True, eq=False)
class Lookup:
    """A column of a tally: expensive counts, computed only for the rows that need them."""

    task: Task | None
    """``None`` for the showdown against the operand's number of opponents: win, tie, lose."""
    column: int

    @property
    def arity(self) -> int:
        """How many operands it takes."""
        return int(self.task is None)


Action: TypeAlias = float | Operator | DirectSymbol | Lookup
Definition: TypeAlias = tuple[str | Action, ...]
"""Postfix steps, in which a string is the value of another name."""


def _endings(prefix: str, task: Task, nuts: Task, by_size: Column) -> dict[str, Definition]:
    total = f"{prefix}$total"
    return {
        **{f"{prefix}${name}": (Lookup(task, at),) for at, name in enumerate(ENDINGS[:-1])},
        total: (DirectSymbol(lambda s: by_size[s.board_size]),),
        f"{prefix}$prbest": (Lookup(task, ENDINGS.index("best")), total, INFIX["/"]),
        f"{prefix}$prnuts": (Lookup(nuts, 0), total, INFIX["/"]),
    }


def _hand_rank(which: int) -> Definition:
    def rank(classes: Column, opponents: Column) -> Column:
        order = np.clip(opponents.astype(np.intp), 1, preflop.ORDERS) - 1
        return preflop.hand_ranks()[which][classes.astype(np.intp), order]

    return DirectSymbol(lambda s: s.classes), "nopponents", Operator("handrank", 2, rank)


def _direct_symbols(readers: dict[str, direct.Reader]) -> dict[str, Definition]:
    return {name: (DirectSymbol(read),) for name, read in readers.items()}


_TRUNCATE = Operator("truncate", 1, np.trunc)
_AS_OPPONENTS = Operator(
    "f$P",
    1,
    np.trunc,
    ((lambda n: (n < 1) | (n >= MAX_OPPONENTS + 1), f"f$P is outside 1 to {MAX_OPPONENTS}"),),
)
_ONLY_BANKROLL = Operator(
    "bankroll", 1, np.positive, ((lambda x: x == 0, "bankroll is 0 and balance is not given"),)
)

_GROUPS: dict[str, dict[str, Definition]] = {
    "Hand values": _direct_symbols(direct.HAND_VALUES),
    "Tests": _direct_symbols(direct.TESTS),
    "Counts": {
        **_direct_symbols(direct.COUNTS),
        "nhandshi": (Lookup(Task.HOLDINGS, 0),),
        "nhandslo": ("nhands", "nhandshi", INFIX["-"], "nhandsti", INFIX["-"]),
        "nhandsti": (Lookup(Task.HOLDINGS, 1),),
        "nouts": (Lookup(Task.OUTS, 0),),
        "ncardsbetter": (Lookup(Task.OUTS, 1),),
    },
    "Probabilities": {
        "nopponents": (OPPONENTS,),
        "prwin": ("nopponents", Lookup(None, 0)),
        "prtie": ("nopponents", Lookup(None, 1)),
        "prlos": ("nopponents", Lookup(None, 2)),
        "prwinnow": ("nhandslo", "nhands", INFIX["/"], "nopponents", INFIX["**"]),
        "prlosnow": (
            *("nhandshi", "nhands", "nopponents"),
            Operator("prlosnow", 3, lambda hi, hands, n: 1 - ((hands - hi) / hands) ** n),
        ),
    },
    "Suits, sets and straights": _direct_symbols(direct.SHAPES),
    "Rank sets": _direct_symbols(direct.RANK_SETS),
    "Hand rank": {
        "handrank": (HAND_RANKS[0],),
        "handrank169": _hand_rank(0),
        "handrank2652": _hand_rank(1),
        "handrank1326": ("handrank2652", 2.0, INFIX["/"]),
        "handrank1000": ("handrank2652", 1000.0, INFIX["*"], 2652.0, INFIX["/"], _TRUNCATE),
        "handrankp": (2652.0, 1.0, "nopponents", INFIX["+"], INFIX["/"]),
    },
    "The player's endings": _endings("run", Task.RUN, Task.RUN_NUTS, RUN_ENDINGS),
    "One opponent's endings": _endings("ron", Task.RON, Task.RON_NUTS, RON_ENDINGS),
    "Cards": _direct_symbols(direct.DEALT_CARDS),
}

CATALOGUE: dict[str, tuple[str, ...]] = {title: tuple(group) for title, group in _GROUPS.items()}
"""Every symbol with a fixed name that needs neither variables nor a formula file, by group."""
SYMBOL_NAMES = tuple(name for group in CATALOGUE.values() for name in group)

CONSTANTS = {
    **{name: float(level << 24 or 1) for name, level in direct.LEVELS.items()},
    "royalflush": float(ROYAL_FLUSH),
    "e": math.e,
}

_BUILT_IN: dict[str, Definition] = {
    **{name: steps for group in _GROUPS.values() for name, steps in group.items()},
    **{name: (value,) for name, value in CONSTANTS.items()},
    **risk.STATISTICS,
}
_LIST_ALIASES = {"call": 0, "rais": 1, "alli": 7}
_IS_LIST = {f"islist{key}": f"list{key}" for key in range(32)} | {
    f"islist{alias}": f"list{index}" for alias, index in _LIST_ALIASES.items()
}
_IS_EMPTY_LIST = {f"isemptylist{alias}": f"list{index}" for alias, index in _LIST_ALIASES.items()}
LIST_SYMBOLS = (*_IS_LIST, *_IS_EMPTY_LIST, "nlistmin", "nlistmax")
"""WinHoldem's symbols for a formula file's hand lists, of which it has 32."""
_IS_NUMBERED_LIST = re.compile(r"is(list[0-9]+)")


def list_read_by(name: str) -> str | None:
    """The list that a name tests, if it is like ``islist7``, ``list7`` or ``list_steal``."""
    match = _IS_NUMBERED_LIST.fullmatch(name)
    return _IS_LIST.get(name) or list_name(match[1] if match else name)


def is_built_in(name: str) -> bool:
    """Whether a name has a meaning that no variable may replace."""
    return (
        fold(name) in _BUILT_IN
        or name in (*LIST_SYMBOLS, "nit", "ln")
        or direct.pocket_pattern(name) is not None
    )


def fold(name: str) -> str:
    """Names are case-sensitive, apart from the two forms that start with ``$``."""
    return name.lower() if name.lower() in direct.DEALT_CARDS else name


@dataclass(frozen=True)
class Vocabulary:
    """The names of one call."""

    file: FormulaFile
    variables: Collection[str]
    trials: int
    uses_nit: bool = False
    """Whether the caller left the number of trials to the file."""

    def require_trials(self) -> None:
        """Raise an error if the file is to give the number of trials, and gives none that fits."""
        if self.uses_nit:
            self.file.require("nit")

    @property
    def counts_opponents(self) -> bool:
        """Whether the file's ``f$P`` gives the number of opponents."""
        formula = self.file.formulas.get("f$P")
        return formula is not None and (bool(formula.steps) or "f$P" in self.file.faults)

    def define(self, name: str) -> Formula | Definition | None:
        """What a name stands for, or ``None`` if it is unknown."""
        if name in self.variables:
            return (DirectSymbol(lambda s: s.variables[name]),)
        if name in self.file.formulas:
            self.file.require(name)
            return self.file.formulas[name]
        if (classes := direct.pocket_pattern(name)) is not None:
            return (DirectSymbol(direct.by_class(classes)),)
        return self._from_file(name) or _BUILT_IN.get(fold(name))

    def explain_unknown(self, name: str) -> str:
        """Say that a name is unknown, and what may have been meant."""
        if name.startswith("f$"):
            cause, known = f"unknown formula {shorten(name)!r}", list(self.file.formulas)[:1000]
        else:
            cause = f"unknown symbol {shorten(name)!r}"
            known = [*_BUILT_IN, *LIST_SYMBOLS, *set(self.variables) - {OPPONENTS}]
            known += list(self.file.lists)[:1000]
        if close := difflib.get_close_matches(shorten(name).lower(), known, 1, 0.8):
            return f"{cause}; did you mean {shorten(close[0])!r}?"
        return cause if name.startswith("f$") else f"{cause}; table state is passed as variables"

    def _from_file(self, name: str) -> Definition | None:
        file = self.file
        if name == "nopponents" and self.counts_opponents:
            return "f$P", _AS_OPPONENTS
        if name == "nit" and not self.uses_nit:
            return (float(self.trials),)
        if name in SETTINGS or name == "handrank":
            return self._setting(name)
        if name == risk.FUNDS:
            has_bankroll = "bankroll" in self.variables or file.settings.get("bankroll")
            if has_bankroll and "balance" not in self.variables:
                return "bankroll", _ONLY_BANKROLL
            return "bankroll", "bankroll", "balance", CONDITIONAL
        if (listed := list_read_by(name)) and (name.startswith("is") or listed in file.lists):
            return (DirectSymbol(direct.by_class(file.holds(listed))),)
        if name in _IS_EMPTY_LIST:
            return (float(not file.holds(_IS_EMPTY_LIST[name]).any()),)
        if name in ("nlistmin", "nlistmax"):
            numbers, table = [n for n in range(LISTS) if f"list{n}" in file.lists], np.full(169, -1)
            for number in numbers if name == "nlistmax" else reversed(numbers):
                table[file.holds(f"list{number}")] = number
            return (DirectSymbol(direct.by_class(table)),)
        return None

    def _setting(self, name: str) -> Definition | None:
        if name in self.file.settings:
            return (self.file.settings[name],)
        self.file.require(name)
        if name == "handrank":
            return (self.file.handrank,)
        return {"nit": (float(self.trials),), "bankroll": (0.0,)}.get(name)

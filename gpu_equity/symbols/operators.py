"""The operators of the formula language, each applied to whole columns of doubles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Column: TypeAlias = NDArray[Any]
"""A number for each row, or one number for all rows."""

_WORD = 0xFFFFFFFF


@dataclass(frozen=True, eq=False)
class Operator:
    """A function of columns, and the conditions under which it is undefined."""

    name: str
    arity: int
    apply: Callable[..., Column]
    undefined: tuple[tuple[Callable[..., Column], str], ...] = ()
    """Tests of the operands, each with the cause to report where it holds."""
    overflows: bool = False
    """Whether finite operands can give an infinite result."""
    needs: Callable[[Column], tuple[Column, ...]] | None = None
    """For short circuits: given the first operand, the rows that need each of the others."""


def _word(x: Column) -> Column:
    """Truncate to an integer modulo 2**32. ``fmod`` is exact, however large ``x`` is."""
    if (np.abs(x) >= 2.0**63).any():
        x = np.fmod(x, 2.0**32)
    return x.astype(np.int64) & _WORD


def _choose(condition: Column, yes: Column, no: Column) -> Column:
    return np.where(condition != 0, yes, no)


def _bitwise(name: str, apply: Callable[[Column, Column], Column]) -> Operator:
    return Operator(name, 2, lambda a, b: apply(_word(a), _word(b)) & _WORD)


_POWER = Operator(
    "**",
    2,
    np.power,
    undefined=(
        (lambda a, b: (a == 0) & (b < 0), "zero to a negative power"),
        (lambda a, b: (a < 0) & (b != np.trunc(b)), "a negative number to a fractional power"),
    ),
    overflows=True,
)
_LOG = Operator("ln", 1, np.log, ((lambda x: x <= 0, "ln of a number that is not positive"),))
_DIVIDE = Operator("/", 2, np.divide, ((lambda _, b: b == 0, "division by zero"),), overflows=True)
_REMAINDER = Operator(
    "%",
    2,
    lambda a, b: _word(a) % np.maximum(_word(b), 1),
    ((lambda _, b: _word(b) == 0, "% by zero"),),
)

CONDITIONAL = Operator("?", 3, _choose, needs=lambda c: (c != 0, c == 0))

_LOOSEST_FIRST = (
    (CONDITIONAL,),
    (Operator("||", 2, np.logical_or, needs=lambda a: (a == 0,)),),
    (Operator("^^", 2, np.logical_xor),),
    (Operator("&&", 2, np.logical_and, needs=lambda a: (a != 0,)),),
    (_bitwise("|", np.bitwise_or),),
    (_bitwise("^", np.bitwise_xor),),
    (_bitwise("&", np.bitwise_and),),
    (Operator("==", 2, np.equal), Operator("!=", 2, np.not_equal)),
    (
        Operator("<", 2, np.less),
        Operator(">", 2, np.greater),
        Operator("<=", 2, np.less_equal),
        Operator(">=", 2, np.greater_equal),
    ),
    (_bitwise("<<", lambda a, b: a << (b & 31)), _bitwise(">>", lambda a, b: a >> (b & 31))),
    (Operator("+", 2, np.add, overflows=True), Operator("-", 2, np.subtract, overflows=True)),
    (Operator("*", 2, np.multiply, overflows=True), _DIVIDE, _REMAINDER),
    (
        Operator("!", 1, np.logical_not),
        Operator("~", 1, lambda x: _word(x) ^ _WORD),
        Operator("-", 1, np.negative),
        Operator("`", 1, lambda x: np.bitwise_count(_word(x))),
    ),
    (_POWER, _LOG),
)

PRECEDENCE = {op: level for level, ops in enumerate(_LOOSEST_FIRST) for op in ops}
"""Higher binds tighter."""
PREFIX = {op.name: op for op in PRECEDENCE if op.arity == 1}
INFIX = {op.name: op for op in PRECEDENCE if op.arity > 1}
RIGHT_TO_LEFT = (_POWER, CONDITIONAL)

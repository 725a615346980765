"""Typed terms: what the checker makes of an expression, and what the compiler reads.

A term knows the values that it can take, if they are few. Histograms and strings rely on that: at
run time a string is only a number, its place among the term's sorted labels.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.kernels.specs.query import NOBODY, Op

MAX_VALUES = 10_000
"""The most values that a histogram or a string may be able to take."""

Values = NDArray[np.float64]


class Type(Enum):
    """A type, and its name in a message."""

    BOOLEAN = "a condition"
    NUMBER = "a number"
    FRACTION = "a fraction"
    EQUITY = "an equity"
    STRING = "a string"
    HAND_TYPE = "a hand type"
    FLOP_CATEGORY = "a flop category"
    HI_RATING = "a high rating"
    LO_RATING = "a low rating"
    CARD = "a card"
    RANK = "a rank"
    RANK_SET = "a set of ranks"
    PLAYER = "a player"
    STREET = "a street"

    @property
    def general(self) -> Type:
        """``NUMBER`` for every kind of number. Terms can be compared if they agree in this."""
        return Type.NUMBER if self in (Type.FRACTION, Type.EQUITY) else self


class TermError(Exception):
    """A fault in a query, before its position is known."""


@dataclass(frozen=True, eq=False)
class Term:
    """An instruction and its operands. ``op`` is ``None`` for a CASE.

    A CASE has a condition and a value for each branch, and then the value otherwise.
    """

    op: Op | None
    type: Type
    operands: tuple[Term, ...] = ()
    values: Values | None = None
    """All that it can be, ascending, or ``None`` if there are too many."""
    labels: tuple[str, ...] = ()
    """Of a string."""
    seat: int = NOBODY
    street: int = 0
    data: Any = None
    """What the compiler needs for ``x`` and ``y``: a literal, a pair, a table or a fault."""
    depth: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "depth", 1 + max((x.depth for x in self.operands), default=0))

    @property
    def constant(self) -> float | None:
        """Its value, if it is a literal."""
        return self.data if self.op is Op.CONSTANT else None

    def typed(self, kind: Type, values: Values | None = None) -> Term:
        """The same term as another type."""
        return replace(self, type=kind, values=self.values if values is None else values, labels=())


@dataclass(frozen=True)
class Fault:
    """An error that only some deals cause."""

    cause: str
    at: int


def up_to(count: int, first: int = 0) -> Values:
    """The whole numbers from ``first`` up to, but without, ``count``."""
    return np.arange(first, count, dtype=np.float64)


def distinct(values: Any) -> Values | None:
    """As ``Term.values``."""
    found: Values = np.unique(values).astype(np.float64)
    return found if len(found) <= MAX_VALUES else None


def constant(value: float, kind: Type = Type.NUMBER) -> Term:
    """A literal."""
    return Term(Op.CONSTANT, kind, values=np.array([value], np.float64), data=float(value))


def string(text: str) -> Term:
    """A literal string."""
    return replace(constant(0, Type.STRING), labels=(text,))


TRUE, FALSE = constant(1, Type.BOOLEAN), constant(0, Type.BOOLEAN)


def condition(op: Op, *operands: Term, **fields: Any) -> Term:
    """An instruction that gives true or false."""
    return Term(op, Type.BOOLEAN, operands, up_to(2), **fields)


def failure(cause: str, at: int) -> Term:
    """A branch that is an error if any deal takes it."""
    return Term(Op.FAIL, Type.NUMBER, values=np.empty(0), data=Fault(cause, at))


def looked_up(index: Term, table: Any, kind: Type) -> Term:
    """Entry ``index`` of a table of whole numbers."""
    table = np.asarray(table, np.uint32)
    if index.constant is not None:
        return constant(table[int(index.constant)], kind)
    if np.array_equal(table, np.arange(len(table))):
        return index.typed(kind, up_to(len(table)))
    return Term(Op.LOOK_UP, kind, (index,), distinct(table), data=table)


def index_of(term: Term, values: Values) -> Term:
    """A term's place among ascending values."""
    if np.array_equal(values, up_to(len(values))):
        return term.typed(Type.NUMBER)
    return Term(Op.INDEX_OF, Type.NUMBER, (term,), up_to(len(values)), data=values)


def as_string(index: Term, texts: Sequence[str], labels: Iterable[str] = ()) -> Term:
    """The string ``texts[index]``. Its labels include those given, so that it can be compared."""
    ordered = sorted({*texts, *labels})
    if len(ordered) > MAX_VALUES:
        raise TermError(f"this string can have over {MAX_VALUES:,} values")
    places = {text: place for place, text in enumerate(ordered)}
    return replace(looked_up(index, [places[x] for x in texts], Type.STRING), labels=(*ordered,))


def alike(terms: Sequence[Term]) -> list[Term]:
    """Check that terms are of one type, and give strings the same labels. Failures fit any."""
    real = [term for term in terms if term.op is not Op.FAIL]
    for term in real:
        if term.type.general != real[0].type.general:
            raise TermError(f"{real[0].type.value} and {term.type.value} are of different types")
    labels = {label for term in real for label in term.labels}
    return [as_string(x, x.labels, labels) if x.labels else x for x in terms]


def case(conditions: Sequence[Term], results: Sequence[Term]) -> Term:
    """The result of the first true condition, or else the last result."""
    results = alike(results)
    real = [term for term in results if term.op is not Op.FAIL]
    # A share stays one beside literals from 0 to 1, so that its histogram keeps its labels.
    kinds = {x.type for x in real if x.constant is None or not 0 <= x.constant <= 1}
    kind = kinds.pop() if len(kinds) == 1 else real[0].type.general
    known = [term.values for term in results if term.values is not None]
    values = distinct(np.concatenate(known)) if len(known) == len(results) else None
    operands = (*(x for pair in zip(conditions, results, strict=False) for x in pair), results[-1])
    return Term(None, kind, operands, values, real[0].labels)


def negated(term: Term) -> Term:
    """NOT."""
    return condition(Op.EQUAL, term, FALSE)


def any_of(terms: Sequence[Term]) -> Term:
    """OR, which evaluates no more than it needs."""
    return case(terms[:-1], [*[TRUE] * (len(terms) - 1), terms[-1]]) if len(terms) > 1 else terms[0]


def all_of(terms: Sequence[Term]) -> Term:
    """AND, likewise."""
    conditions = [negated(term) for term in terms[:-1]]
    return case(conditions, [*[FALSE] * len(conditions), terms[-1]]) if conditions else terms[0]


def compared(sign: str, left: Term, right: Term) -> Term:
    """One of ``= <> < <= > >=``."""
    left, right = alike([left, right])
    if sign in ("=", "<>"):
        equal = condition(Op.EQUAL, left, right)
        return equal if sign == "=" else negated(equal)
    if left.type is Type.RANK_SET:
        raise TermError("sets of ranks have no order; compare their maxRank or rankCount")
    operands = (left, right) if sign[0] == "<" else (right, left)
    return condition(Op.AT_MOST if "=" in sign else Op.LESS, *operands)


_ARITHMETIC = {
    "+": (Op.ADD, np.add),
    "-": (Op.SUBTRACT, np.subtract),
    "*": (Op.MULTIPLY, np.multiply),
    "/": (Op.DIVIDE, np.divide),
}


def calculated(sign: str, left: Term, right: Term, at: int) -> Term:
    """One of ``+ - * /``."""
    (op, apply), values = _ARITHMETIC[sign], None
    one, other = left.values, right.values
    if one is not None and other is not None and len(one) * len(other) <= 4 * MAX_VALUES:
        with np.errstate(all="ignore"):
            every = apply.outer(one, other).ravel()
        values = distinct(every[np.abs(every) <= 1e100])
        if left.constant is not None and right.constant is not None and abs(every[0]) <= 1e100:
            return constant(every[0])
    faults = Fault("the result is larger than 1e100", at), Fault("division by zero", at)
    return Term(op, Type.NUMBER, (left, right), values, data=faults)


def joined(left: Term, right: Term, at: int) -> Term:
    """``||``."""
    if len(left.labels) * len(right.labels) > MAX_VALUES:
        raise TermError(f"this string can have over {MAX_VALUES:,} values")
    if max(map(len, left.labels)) + max(map(len, right.labels)) > 500:
        raise TermError("a joined string can have at most 500 characters")
    index = calculated("+", calculated("*", left, constant(len(right.labels)), at), right, at)
    return as_string(index, [one + other for one in left.labels for other in right.labels])

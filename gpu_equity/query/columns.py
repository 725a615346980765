"""A query's selectors: what the program adds up for each, and the column that comes of that."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gpu_equity.query import terms
from gpu_equity.query.checker import Checker
from gpu_equity.query.compiler import Compiler
from gpu_equity.query.functions import Scope
from gpu_equity.query.labels import classes, label
from gpu_equity.query.parser import Selector
from gpu_equity.query.terms import Term, TermError, Type, Values
from gpu_equity_client.results import QueryColumn

_ARGUMENTS = {"avg": Type.NUMBER, "count": Type.BOOLEAN}


class Estimates(NamedTuple):
    """What a run found. The first two have an entry for each sum and then for each bin."""

    means: Values
    stderr: Values
    maxima: Values
    sums: int


@dataclass
class Column:
    """One selector, and where its figures are among the program's."""

    name: str
    kind: str
    term: Term
    place: int = 0
    """The number of its sum, maximum or first bin."""
    labels: list[str] = field(default_factory=list)
    extremes: tuple[int, int] | None = None
    """For a mean with unknown bounds, the maxima of the term and of its negative."""

    @classmethod
    def compile(
        cls, selector: Selector, checker: Checker, compiler: Compiler, scope: Scope
    ) -> Column:
        """Check a selector, and add it to the program."""
        kind, at = selector.token.word, selector.token.at
        term = checker.check(selector.argument, _ARGUMENTS.get(kind), kind)
        column = cls(selector.name.upper(), kind, term)
        negative = terms.calculated("-", terms.constant(0), term, at)
        with checker.located(at):
            if kind == "histogram":
                index, column.labels = classes(term, scope.game, scope.players)
                column.place = compiler.histogram(index, len(column.labels))
            elif kind in _ARGUMENTS:
                column.place = compiler.sum(term)
                if term.values is None and term.type is not Type.EQUITY:
                    column.extremes = compiler.maximum(term), compiler.maximum(negative)
            elif term.type is Type.RANK_SET:
                raise TermError(f"{kind} needs something ordered, and sets of ranks are not")
            else:
                column.place = compiler.maximum(term if kind == "max" else negative)
        return column

    def span(self, maxima: Values) -> float:
        """How far apart the values of a mean can be or, if that is unknown, were seen to be."""
        if self.extremes:
            return max(float(maxima[[*self.extremes]].sum()), 0.0)
        values = self.term.values
        return 1.0 if values is None or not len(values) else float(np.ptp(values))

    def result(self, found: Estimates, scope: Scope) -> QueryColumn:
        """The public column."""
        name, kind = self.name, self.kind
        if kind == "histogram":
            first, every = found.sums + self.place, self.term.type is Type.EQUITY
            seen = {x: at for at, x in enumerate(self.labels, first) if every or found.means[at]}
            shares, errors = ({x: float(each[at]) for x, at in seen.items()} for each in found[:2])
            return QueryColumn(name, kind, shares, errors)
        if kind in _ARGUMENTS:
            mean, error = (float(each[self.place]) for each in found[:2])
            return QueryColumn(name, kind, mean, error)
        value = float(found.maxima[self.place]) * (1 if kind == "max" else -1) + 0.0
        if self.term.type.general is Type.NUMBER:
            return QueryColumn(name, kind, value, 0.0)
        return QueryColumn(name, kind, label(value, self.term, scope.game, scope.players), 0.0)

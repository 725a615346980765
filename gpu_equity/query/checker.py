"""A syntax tree to typed terms. Every error has the position of its cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any

from gpu_equity.control import checkpoint
from gpu_equity.query import terms
from gpu_equity.query.functions import FUNCTIONS, MISSPELT, PARAMETERS, Call, Function, Scope
from gpu_equity.query.labels import FLOP_CATEGORIES, STREETS, hand_types
from gpu_equity.query.parser import LARGEST, SELECTORS, Expression, parse_expression, suggestion
from gpu_equity.query.terms import Term, TermError, Type, constant
from gpu_equity.text import shorten
from gpu_equity_client.errors import EquityError, LimitError, QueryError

MAX_DEPTH = 300
"""Operations that wait for each other's results."""
MAX_TERMS = 20_000
"""Operations in a query, with its functions written out."""

_STUD = {"upcard", "third", "fourth", "fifth", "sixth", "seventh"}
_body = cache(parse_expression)


def too_large() -> LimitError:
    """The error for a query past ``MAX_TERMS`` or ``MAX_DEPTH``."""
    cause = f"the query has over {MAX_TERMS:,} operations, or over {MAX_DEPTH} in one chain"
    return LimitError(cause, limit="query_size")


class Checker:
    """Checks the expressions of one query."""

    def __init__(self, text: str, scope: Scope) -> None:
        self._text, self._scope, self._count = text, scope, 0
        self._players = {x.lower(): constant(n, Type.PLAYER) for n, x in enumerate(scope.players)}
        self._constants = {
            name: constant(value, kind)
            for kind, names in (
                (Type.BOOLEAN, ("false", "true")),
                (Type.STREET, STREETS),
                (Type.HAND_TYPE, hand_types(scope.game)),
                (Type.FLOP_CATEGORY, FLOP_CATEGORIES),
            )
            for value, name in enumerate(names)
        }
        self._constants["onepair"] = self._constants["pair"]
        self._inside: tuple[Call, dict[str, Term]] | None = None
        """While a function's definition is checked: the user's call, and the arguments."""

    @contextmanager
    def located(self, at: int) -> Iterator[None]:
        """Give a position to the faults that are found inside."""
        try:
            yield
        except TermError as error:
            raise QueryError(str(error), text=self._text, position=at) from None
        except EquityError as error:
            if error.text is None:
                error.text, error.position = self._text, at
            raise

    def check(self, tree: Expression | None, wanted: Type | None = None, who: str = "") -> Term:
        """The term of an expression. ``who`` is what needs it to be of the type ``wanted``."""
        assert tree is not None
        checkpoint()
        at = self._inside[0].at if self._inside else tree.token.at
        with self.located(at):
            term: Term = getattr(self, f"_{tree.form}")(tree, at, wanted)
            if wanted is not None and term.type.general is not wanted:
                raise TermError(f"{who} needs {wanted.value}, not {term.type.value}")
        self._count += 1
        if term.depth > MAX_DEPTH or self._count > MAX_TERMS:
            raise too_large()
        return term

    def _number(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        if (value := float(tree.token.text)) > LARGEST:
            raise TermError(f"{shorten(tree.token.text)} is larger than {LARGEST:g}")
        return constant(value)

    def _string(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        return terms.string(tree.token.content)

    def _name(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        text, word = tree.token.text, tree.token.word
        if self._inside:
            return self._inside[1].get(text) or self._constants[word]
        first, second = self._constants, self._players
        if wanted is Type.PLAYER:
            first, second = second, first
        if term := first.get(word) or second.get(word):
            return term
        if word in _STUD:
            raise TermError(f"{text} is a street of stud, and gpu-equity plays only flop games")
        if word in FUNCTIONS and word[0] != "_":
            raise TermError(f"{text} is a function; write {_signature(FUNCTIONS[word])}")
        if wanted is Type.PLAYER:
            known = ", ".join(map(shorten, self._scope.players))
            hint = suggestion(text, self._scope.players) or f"; FROM names {known or 'none'}"
            raise TermError(f"unknown player {shorten(text)!r}{hint}")
        names = [name for name, each in self._constants.items() if wanted in (None, each.type)]
        raise TermError(f"unknown name {shorten(text)!r}{suggestion(text, names)}")

    def _prefix(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        if tree.token.word == "not":
            return terms.negated(self.check(tree.parts[0], Type.BOOLEAN, "NOT"))
        return terms.calculated("-", constant(0), self.check(tree.parts[0], Type.NUMBER, "'-'"), at)

    def _chain(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        word = tree.token.word
        if word in ("and", "or"):
            conditions = [self.check(part, Type.BOOLEAN, word.upper()) for part in tree.parts]
            return terms.all_of(conditions) if word == "and" else terms.any_of(conditions)
        if word[0] in "=<>":
            return terms.compared(word, *map(self.check, tree.parts))
        kind, hint = (Type.STRING, "; use toString") if word == "||" else (Type.NUMBER, "")
        who = f"{word!r}{hint and ', which joins strings (see toString),'}"
        result, *others = (self.check(part, kind, who) for part in tree.parts)
        for operator, other in zip(tree.operators, others, strict=True):
            checkpoint()
            place = at if self._inside else operator.at
            if word == "||":
                result = terms.joined(result, other, place)
            else:
                result = terms.calculated(operator.text, result, other, place)
            if result.depth > MAX_DEPTH:
                raise too_large()
        return result

    def _in(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        subject, *others = map(self.check, tree.parts)
        return terms.any_of([self._equal(subject, other) for other in others])

    def _equal(self, left: Term, right: Term) -> Term:
        checkpoint()
        return terms.compared("=", left, right)

    def _case(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        subject, otherwise, *branches = tree.parts
        if subject is None:
            conditions = [self.check(each, Type.BOOLEAN, "WHEN") for each in branches[::2]]
        else:
            tested = self.check(subject)
            conditions = [self._equal(tested, self.check(each)) for each in branches[::2]]
        hint = wanted if wanted is Type.PLAYER else None
        results = [self.check(x, hint, "THEN") for x in (*branches[1::2], otherwise) if x]
        if otherwise is None:
            results.append(terms.failure("no WHEN of this CASE holds in a deal; add ELSE", at))
        return terms.case(conditions, results)

    def _call(self, tree: Expression, at: int, wanted: Type | None) -> Term:
        if tree.token.word == "handshaving":
            return self._hands_having(tree, at)
        function = self._function(tree)
        call = self._inside[0] if self._inside else Call(self._scope, function.name, at)
        return self._apply(call, function, self._arguments(function, tree.parts, 0))

    def _function(self, tree: Expression) -> Function:
        text, word = tree.token.text, tree.token.word
        function = FUNCTIONS.get(MISSPELT.get(word, word).lower())
        if function and (self._inside or word[0] != "_"):
            return function
        if word in SELECTORS:
            raise TermError(f"{text} is a selector, and cannot stand inside an expression")
        if word in _STUD:
            raise TermError(f"{text} is for stud, and gpu-equity plays only flop games")
        known = ["handsHaving", *(each.name for each in FUNCTIONS.values() if each.name[0] != "_")]
        raise TermError(f"unknown function {shorten(text)!r}{suggestion(text, known)}")

    def _arguments(self, function: Function, given: Sequence[Any], skipped: int) -> list[Term]:
        names = function.parameters[skipped:]
        if len(given) != len(names):
            count = f"{len(function.parameters)} argument{'s' * (len(function.parameters) != 1)}"
            raise TermError(f"{_signature(function)} takes {count}, not {len(given) + skipped}")
        who = _signature(function)
        return [self.check(x, PARAMETERS[name], who) for name, x in zip(names, given, strict=True)]

    def _hands_having(self, tree: Expression, at: int) -> Term:
        first = tree.parts[0] if tree.parts else None
        if first is None or first.form != "name":
            raise TermError("handsHaving needs a function's name, as in handsHaving(tiesHi)")
        with self.located(first.token.at):
            function = self._function(first)
            if function.parameters[:1] != ["p"]:
                raise TermError(f"handsHaving needs a function of a player, not {function.name}")
        rest, call = (
            self._arguments(function, tree.parts[1:], 1),
            Call(self._scope, function.name, at),
        )
        found = [self._apply(call, function, [player, *rest]) for player in self._players.values()]
        if any(each.type is not Type.BOOLEAN for each in found):
            raise TermError(f"handsHaving needs a condition, and {function.name} is none")
        return reduce(
            lambda total, each: terms.calculated("+", total, each, at), found, constant(0)
        )

    def _apply(self, call: Call, function: Function, arguments: list[Term]) -> Term:
        self._count += 1
        if self._count > MAX_TERMS:
            raise too_large()
        checkpoint()
        given: list[Any] = [*arguments]
        for place, (name, term) in enumerate(zip(function.parameters, arguments, strict=True)):
            if name not in ("p", "s", "range"):
                continue
            if term.constant is None:
                return self._for_each_value(call, function, arguments, place)
            given[place] = term.labels[int(term.constant)] if term.labels else int(term.constant)
        if not isinstance(function.body, str):
            return function.body(call, *given)
        outside, self._inside = (
            self._inside,
            (call, dict(zip(function.parameters, arguments, strict=True))),
        )
        try:
            return self.check(_body(function.body))
        finally:
            self._inside = outside

    def _for_each_value(
        self, call: Call, function: Function, arguments: list[Term], place: int
    ) -> Term:
        """A player, street or range that differs from deal to deal becomes a CASE of calls."""
        varying = arguments[place]
        assert varying.values is not None
        conditions, results = [], []
        for value in varying.values.tolist():
            fixed = constant(value, varying.type)
            fixed = terms.string(varying.labels[int(value)]) if varying.labels else fixed
            conditions.append(terms.compared("=", varying, fixed))
            others = [*arguments[:place], fixed, *arguments[place + 1 :]]
            results.append(self._apply(call, function, others))
        return terms.case(conditions[:-1], results)


def _signature(function: Function) -> str:
    words = {"p": "player", "s": "street", "t": "handType", "c": "category", "R": "ranks"}
    return f"{function.name}({', '.join(words.get(name, name) for name in function.parameters)})"

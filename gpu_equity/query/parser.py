"""Query text to a syntax tree.

::

    script    = query { ";" query } [ ";" ]
    query     = SELECT selector { "," selector } FROM binding { "," binding } [ WHERE expr ]
    selector  = ( AVG | COUNT | HISTOGRAM | MIN | MAX ) "(" expr ")" [ AS name ]
    binding   = name "=" string
    expr      = operands joined by, from loosest to tightest:
                OR;  AND;  NOT;  = <> < <= > >= IN;  ||;  + -;  * /;  unary -
    atom      = number | string | name | name "(" [ expr { "," expr } ] ")" | "(" expr ")" | case
    case      = CASE [ expr ] WHEN expr THEN expr { WHEN expr THEN expr } [ ELSE expr ] END
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import NamedTuple, TypeVar

from gpu_equity.text import shorten
from gpu_equity_client.errors import LimitError, QueryError

MAX_LENGTH = 1_000_000
"""Characters in a script, with its ranges."""
MAX_TOKENS = 10_000
MAX_NESTING = 40
"""Brackets, calls, CASEs and prefix operators that are open at once."""
MAX_QUERIES = 100
LARGEST = 1e100
"""The largest size of a number."""

SELECTORS = ("avg", "count", "histogram", "min", "max")

_T = TypeVar("_T")
_TOKEN = re.compile(
    r"""(?P<gap>[\s\ufeff]+|--[^\r\n]*|/\*.*?\*/)
    |(?P<string>'[^']*'|"[^"]*"|[‘’][^‘’]*[‘’]|[“”][^“”]*[“”])
    |(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?![\w.]))
    |(?P<name>\w++)
    |(?P<sign><>|[<>=!]=|\|\||/(?!\*)|[-+*<>=(),;])""",
    re.VERBOSE | re.DOTALL,
)
_HINTS = {
    **dict.fromkeys("'\"‘’“”", "this string is never closed"),
    "/": "this comment is never closed",
    "&": "unexpected '&'; write AND",
    "|": "unexpected '|'; write OR",
    "!": "unexpected '!'; write NOT",
    "%": "unexpected '%'; write a share as a decimal, such as 0.6, and a range in quotes",
}
_KEYWORDS = {"select", "from", "where", "as", "and", "or", "not", "in"}
_KEYWORDS |= {"case", "when", "then", "else", "end"}
_COMPARISONS = {"=": "=", "==": "=", "<>": "<>", "!=": "<>"} | {
    x: x for x in ("<", "<=", ">", ">=")
}
_LEVELS = (("or",), ("and",), None, ("||",), ("+", "-"), ("*", "/"))


class Token(NamedTuple):
    """A ``string``, ``number``, ``name``, ``keyword`` or ``sign``, or the ``end`` of the text."""

    kind: str
    text: str
    at: int

    @property
    def word(self) -> str:
        """Without regard to case. A string keeps its quotes, and so equals no keyword or sign."""
        return self.text.lower()

    @property
    def content(self) -> str:
        """A string without its quotes."""
        return self.text[1:-1]


class Expression(NamedTuple):
    """A node of the syntax tree.

    ``form`` is a token's kind, ``call``, ``prefix``, ``in``, ``case`` or ``chain``. A chain is
    operands joined by ``operators`` of one level. A CASE has its subject or ``None``, its ELSE or
    ``None``, and then each WHEN and THEN.
    """

    form: str
    token: Token
    parts: tuple[Expression | None, ...] = ()
    operators: tuple[Token, ...] = ()


class Selector(NamedTuple):
    """One column of a query."""

    token: Token
    argument: Expression
    name: str


class Statement(NamedTuple):
    """One query."""

    token: Token
    selectors: list[Selector]
    bindings: list[tuple[Token, Token]]
    where: Expression | None


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, if any is near."""
    by_case = {each.lower(): each for each in known}
    near = get_close_matches(word[:60].lower(), by_case, 1)
    return f"; did you mean {by_case[near[0]]}?" if near else ""


def parse_script(text: str) -> list[Statement]:
    """Read one query, or several with semicolons between them."""
    parser, statements = _Parser(text), list[Statement]()
    while not statements or (parser.accept(";") and parser.next.kind != "end"):
        statements.append(parser.statement())
        if len(statements) > MAX_QUERIES:
            raise LimitError(f"a script holds at most {MAX_QUERIES} queries", limit="query_size")
    if parser.next.kind != "end":
        last = "an operator" if statements[-1].where else "a comma, WHERE"
        raise parser.expected(f"{last} or the end of the query", ["where"])
    return statements


def parse_expression(text: str) -> Expression:
    """Read the body of a built-in function."""
    return _Parser(text).expression()


def _tokens(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        cause = f"a query has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
        raise LimitError(cause, limit="query_length")
    found, at, count = [], 0, 0
    while at < len(text):
        if (match := _TOKEN.match(text, at)) is None:
            raise QueryError(
                _HINTS.get(text[at], f"unexpected {text[at]!r}"), text=text, position=at
            )
        kind = "keyword" if match[0].lower() in _KEYWORDS else str(match.lastgroup)
        if kind != "gap":
            found.append(Token(kind, match[0], at))
        at, count = match.end(), count + 1
        if len(found) > MAX_TOKENS or count > 5 * MAX_TOKENS:
            cause = f"a query has more than {MAX_TOKENS:,} words, signs and comments"
            raise LimitError(cause, limit="query_size")
    return [*found, Token("end", "", len(text.rstrip()))]


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _tokens(text)
        self._at = self._depth = 0

    @property
    def next(self) -> Token:
        return self._tokens[self._at]

    def accept(self, *words: str) -> Token | None:
        return self._take() if self.next.word in words else None

    def expected(self, what: str, words: Iterable[str] = ()) -> QueryError:
        kind, text, at = self.next
        found = "the end of the query" if kind == "end" else repr(shorten(text))
        hint = suggestion(text, map(str.upper, words)) if kind == "name" else ""
        return QueryError(f"expected {what}, not {found}{hint}", text=self._text, position=at)

    def statement(self) -> Statement:
        start, selectors = self._require("select"), list[Selector]()
        while not selectors or self.accept(","):
            selectors.append(self._selector(len(selectors) + 1))
        if not self.accept("from"):
            raise self.expected("a comma, AS or FROM", ["from"])
        bindings = self._separated(self._binding)
        return Statement(
            start, selectors, bindings, self.expression() if self.accept("where") else None
        )

    def expression(self) -> Expression:
        return self._nested(lambda: self._level(0))

    def _take(self) -> Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _require(self, word: str) -> Token:
        if token := self.accept(word):
            return token
        raise self.expected(word.upper() if word.isalpha() else repr(word), [word])

    def _of_kind(self, kind: str, what: str) -> Token:
        if self.next.kind != kind:
            raise self.expected(what)
        return self._take()

    def _separated(self, read: Callable[[], _T]) -> list[_T]:
        items = [read()]
        while self.accept(","):
            items.append(read())
        return items

    def _nested(self, read: Callable[[], Expression]) -> Expression:
        self._depth += 1
        if self._depth > MAX_NESTING:
            cause = f"the query is nested too deeply; the limit is {MAX_NESTING} levels"
            raise LimitError(cause, text=self._text, position=self.next.at, limit="query_nesting")
        found = read()
        self._depth -= 1
        return found

    def _selector(self, number: int) -> Selector:
        if not (token := self.accept(*SELECTORS)):
            raise self.expected("AVG, COUNT, HISTOGRAM, MIN or MAX", SELECTORS)
        self._require("(")
        if self.next.word == "*":
            raise self.expected("a condition, such as count(winsHi(hero))")
        argument = self.expression()
        self._require(")")
        name = f"{token.word} {number}"
        if self.accept("as"):
            quoted = self.next.kind == "string"
            name = self._take().content if quoted else self._of_kind("name", "a name").text
        return Selector(token, argument, name)

    def _binding(self) -> tuple[Token, Token]:
        name = self._of_kind("name", "a name, as in game='holdem' or hero='AA'")
        self._require("=")
        return name, self._of_kind("string", "text in single quotes")

    def _level(self, level: int) -> Expression:
        if level == len(_LEVELS):
            return self._unary()
        if (words := _LEVELS[level]) is None:
            return self._comparison(level)
        parts, operators = [self._level(level + 1)], []
        while operator := self.accept(*words):
            operators.append(operator)
            parts.append(self._level(level + 1))
        return (
            Expression("chain", operators[0], (*parts,), (*operators,)) if operators else parts[0]
        )

    def _comparison(self, level: int) -> Expression:
        if token := self.accept("not"):
            return Expression("prefix", token, (self._nested(lambda: self._comparison(level)),))
        left = self._level(level + 1)
        if token := self.accept(*_COMPARISONS):
            token = token._replace(text=_COMPARISONS[token.text])
            found = Expression("chain", token, (left, self._level(level + 1)), (token,))
            if self.next.word in _COMPARISONS:
                raise self.expected("AND or OR between two comparisons")
            return found
        negation = self.accept("not")
        if not (token := self._require("in") if negation else self.accept("in")):
            return left
        self._require("(")
        found = Expression("in", token, (left, *self._separated(self.expression)))
        self._require(")")
        return Expression("prefix", negation, (found,)) if negation else found

    def _unary(self) -> Expression:
        if token := self.accept("-"):
            return Expression("prefix", token, (self._nested(self._unary),))
        if token := self.accept("case"):
            return self._case(token)
        if self.accept("("):
            inner = self.expression()
            self._require(")")
            return inner
        if self.next.kind not in ("number", "string", "name"):
            raise self.expected("a value")
        token = self._take()
        if token.kind != "name" or not self.accept("("):
            return Expression(token.kind, token)
        arguments = [] if self.next.word == ")" else self._separated(self.expression)
        if not self.accept(")"):
            raise self.expected("a comma or ')'")
        return Expression("call", token, (*arguments,))

    def _case(self, token: Token) -> Expression:
        subject = None if self.next.word == "when" else self.expression()
        branches: list[Expression] = []
        while self.accept("when") if branches else self._require("when"):
            branches.append(self.expression())
            self._require("then")
            branches.append(self.expression())
        otherwise = self.expression() if self.accept("else") else None
        self._require("end")
        return Expression("case", token, (subject, otherwise, *branches))

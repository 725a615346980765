"""Formula text to postfix steps.

    formula  = [ choice ]
    choice   = binary [ "?" choice ":" choice ]
    binary   = unary { OPERATOR unary }              precedence as in operators.py
    unary    = ( "!" | "~" | "-" | "`" | "ln" ) unary | primary [ "**" unary ]
    primary  = NUMBER | NAME | "(" choice ")" | "[" choice "]" | "{" choice "}"

The parser uses an explicit stack, so no text can exceed Python's recursion limit.

>>> steps = parse(FormulaSource("-2 ** br")).steps
>>> [getattr(step.item, "name", step.item) for step in steps]
[2.0, 'br', '**', '-']
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gpu_equity.control import checkpoint
from gpu_equity.symbols.operators import (
    CONDITIONAL,
    INFIX,
    PRECEDENCE,
    PREFIX,
    RIGHT_TO_LEFT,
    Operator,
)
from gpu_equity.text import shorten
from gpu_equity_client.errors import FormulaError, LimitError

MAX_LENGTH = 4_000_000
"""Characters in an expression or a formula file."""
MAX_STEPS = 250_000
"""Sections, operands and operators in an expression or a formula file."""
MAX_NESTING = 200
"""Brackets and unfinished conditionals that are open at once."""

NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
LINE_END = re.compile(r"\r\n|\r|\n")

_TOKEN = re.compile(
    rf"""(?P<gap>[\s\ufeff]+|//[^\r\n]*|/\*.*?\*/)
    |(?P<number>0[xXoOqQbB][\w$.]*|\.?[0-9](?:[eE][-+]|[\w$.])*+)
    |(?P<sign>ln(?![\w$])|\*\*|<<|>>|[<>=!]=|&&|\^\^|\|\||/(?!\*)|[-+*%<>&^|!~`?:()\[\]{{}}])
    |(?P<name>{NAME.pattern})""",
    re.VERBOSE | re.DOTALL,
)
_DECIMAL = re.compile(r"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_BASED = re.compile(r"0(?:x[0-9a-f]+|o[0-7]+|q[0-3]+|b[01]+)", re.IGNORECASE)
_BASES = {"x": 16, "o": 8, "q": 4, "b": 2}
_CLOSERS = {"(": ")", "[": "]", "{": "}", "?": ":"}
_HINTS = {
    "/": "this comment is never closed",
    "=": "formulas have no assignment; compare with ==",
    "#": "unexpected '#'; a ##section## header stands on a line of its own, in a formula file",
    ",": "unexpected ','; decimals take a point, as in 0.5",
}


@dataclass(frozen=True, eq=False)
class FormulaSource:
    """Text to read: a whole expression, or one section of a file."""

    text: str
    start: int = 0
    end: int | None = None
    section: str | None = None
    """The section's name, or "" outside any; ``None`` if the text is not a file."""
    line: int = 1
    """The number of the line that ``start`` is in."""

    def error(self, cause: str, position: int) -> FormulaError:
        """An error at ``position``. For a file, the error's text is the line at fault."""
        if self.section is None:
            return FormulaError(cause, text=self.text, position=position)
        before = LINE_END.split(self.text[self.start : position])
        end = LINE_END.search(self.text, position)
        line = before[-1] + self.text[position : end.start() if end else None]
        where = f"{shorten(self.section)}, " if self.section else ""
        cause = f"{where}line {self.line + len(before) - 1} of the formula file: {cause}"
        return FormulaError(cause, text=line, position=len(before[-1]))


Source = FormulaSource  # the former name


class Step(NamedTuple):
    """A number or a name to push, or an operator to apply to what was pushed."""

    item: float | str | Operator
    position: int


@dataclass(frozen=True, eq=False)
class Formula:
    """A parsed formula. No steps means that the text was empty."""

    steps: tuple[Step, ...]
    source: FormulaSource


class Token(NamedTuple):
    """A ``number``, a ``name`` or a ``sign``."""

    kind: str
    text: str
    position: int


def check_length(text: str) -> None:
    """Refuse a text that is too long to read."""
    if len(text) > MAX_LENGTH:
        cause = f"a formula's text has {len(text):,} characters; the limit is {MAX_LENGTH:,}"
        raise LimitError(cause, limit="formula_length")


def too_large() -> LimitError:
    """The error for a text of more than ``MAX_STEPS``."""
    cause = f"a formula's text has more than {MAX_STEPS:,} sections, operands and operators"
    return LimitError(cause, limit="formula_size")


def tokens(source: FormulaSource) -> Iterator[Token]:
    """The numbers, names and signs of a text."""
    at, end = source.start, len(source.text) if source.end is None else source.end
    count = 0
    while at < end:
        match = _TOKEN.match(source.text, at, end)
        if match is None:
            char = source.text[at]
            raise source.error(_HINTS.get(char, f"unexpected {char!r}"), at)
        if match.lastgroup != "gap":
            yield Token(str(match.lastgroup), match[0], at)
        at = match.end()
        if count % 4096 == 0:
            checkpoint()
        count += 1


def number(token: Token, source: FormulaSource) -> float:
    """The value of a number token."""
    text = token.text
    if _BASED.fullmatch(text):
        whole = int(text[2:], _BASES[text[1].lower()])
        value = float(whole) if whole.bit_length() < 1024 else math.inf
    elif _DECIMAL.fullmatch(text):
        value = float(text)
    else:
        raise source.error(f"{shorten(text)!r} is not a number", token.position)
    if math.isinf(value):
        raise source.error(f"{shorten(text)} is too large for a double", token.position)
    return value


def parse(source: FormulaSource, max_steps: int = MAX_STEPS) -> Formula:
    """Parse one formula of at most ``max_steps`` steps."""
    parser = _Parser(source)
    for token in tokens(source):
        parser.take(token)
        if len(parser.steps) + len(parser.waiting) > max_steps:
            raise too_large()
    return parser.finish()


class _Parser:
    """Dijkstra's shunting yard. ``?`` opens a bracket, which ``:`` turns into an operator."""

    def __init__(self, source: FormulaSource) -> None:
        self.source = source
        self.steps: list[Step] = []
        self.waiting: list[tuple[Operator | str, int]] = []
        """Operators that lack their last operand, and open brackets, with their positions."""
        self.nesting = 0
        self.wants_operand = True
        self.last: Token | None = None

    def take(self, token: Token) -> None:
        if self.wants_operand:
            self._operand(token)
        else:
            self._operator(token)
        self.last = token

    def finish(self) -> Formula:
        if self.wants_operand and self.last:
            cause = f"the formula ends after {self.last.text!r}; a value must follow"
            raise self.source.error(cause, self.last.position)
        self._apply_from(0)
        if self.waiting:
            opener, position = self.waiting[-1]
            raise self.source.error(f"this {opener!r} has no {_CLOSERS[str(opener)]!r}", position)
        return Formula(tuple(self.steps), self.source)

    def _operand(self, token: Token) -> None:
        kind, text, position = token
        if kind != "sign":
            item = text if kind == "name" else number(token, self.source)
            self.steps.append(Step(item, position))
            self.wants_operand = False
        elif text in PREFIX:
            self.waiting.append((PREFIX[text], position))
        elif text in ("(", "[", "{"):
            self._open(token)
        else:
            raise self.source.error(f"expected a value, not {text!r}", position)

    def _operator(self, token: Token) -> None:
        _, text, position = token
        if operator := INFIX.get(text):
            self._apply_from(PRECEDENCE[operator] + (operator in RIGHT_TO_LEFT))
            if operator is CONDITIONAL:
                self._open(token)
            else:
                self.waiting.append((operator, position))
            self.wants_operand = True
        elif text in _CLOSERS.values():
            self._close(token)
        elif self.last and self.last.text.lower() == "when":
            raise self.source.error("OpenPPL's WHEN rules are not supported", self.last.position)
        else:
            raise self.source.error(f"expected an operator, not {shorten(text)!r}", position)

    def _open(self, token: Token) -> None:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            cause = f"the formula is nested too deeply; the limit is {MAX_NESTING} levels"
            raise self.source.error(cause, token.position)
        self.waiting.append((token.text, token.position))

    def _close(self, token: Token) -> None:
        self._apply_from(0)
        if not self.waiting:
            raise self.source.error(f"nothing is open for this {token.text!r}", token.position)
        opener, position = self.waiting.pop()
        if (closer := _CLOSERS[str(opener)]) != token.text:
            raise self.source.error(f"expected {closer!r}, not {token.text!r}", token.position)
        self.nesting -= 1
        if opener == "?":
            self.waiting.append((CONDITIONAL, position))
            self.wants_operand = True

    def _apply_from(self, level: int) -> None:
        """Emit the waiting operators of this level or tighter, back to an open bracket."""
        while self.waiting:
            operator, position = self.waiting[-1]
            if isinstance(operator, str) or PRECEDENCE[operator] < level:
                return
            self.steps.append(Step(operator, position))
            self.waiting.pop()

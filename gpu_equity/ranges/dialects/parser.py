"""The base of the parsers: a cursor over the text, and shared tokens, errors and limits."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from gpu_equity.control import checkpoint
from gpu_equity.games import Game
from gpu_equity.ranges.bounds import MAX_NESTING, TOO_DEEP, check_terms
from gpu_equity.ranges.source import RangeSource
from gpu_equity.ranges.tree import EVERYTHING, Node, Top, Tree
from gpu_equity_client.cards import RANKS
from gpu_equity_client.errors import CardError, RangeError
from gpu_equity_client.results import EquityWarning

T = TypeVar("T")

RANK = "(?:10|[2-9TJQKA])"
DECIMAL = r"(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)"
NUMBER = rf"{DECIMAL}(?:E[-+]?[0-9]{{1,4}}+)?"

RANK_OF = {name: rank for rank, name in enumerate(RANKS)} | {"10": RANKS.index("T")}
SUIT_OF = {name: suit for suit, name in enumerate("CDHS")}

_SPACES = re.compile(" *")
_BLANKS = re.compile("[ \n]*")
_TRAILING = re.compile(r"[ \n,;]*+(?=[)}]|\Z)")
_WORD = re.compile(r"[A-Z0-9.]+|.", re.DOTALL)
_NUMBER = re.compile(NUMBER)
_NOT_A_WEIGHT = re.compile(rf"-{NUMBER}|[-+]?(?:NAN|INF)")
_EVERYTHING = re.compile("(?:RANDOM|ANY)(?![A-Z0-9])")
_PERCENT = re.compile(rf"(?:({DECIMAL}) *+%? *+- *+)?({DECIMAL}) *+%")
DECIMAL_COMMA = re.compile(r": *0,[0-9]++(?=[ \n,;)\[]|\Z)")
_TOP = re.compile(r"(?:TOP|BEST) *+(?=[0-9.])")
_NUMBER_WORDS = ("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX")
_ANY_CARDS = re.compile(
    rf"(?:RANDOM|ANY) *+({'|'.join(_NUMBER_WORDS)}|[1-6]|HANDS?)(?: *+CARDS)?(?![A-Z0-9.%+-])"
)


class Rival(NamedTuple):
    """Another likely meaning of a text, which no dialect gives it."""

    tree: Tree
    reading: str
    remedy: str


class Parser(ABC):
    """Parses one text, once. A dialect implements `whole`."""

    def __init__(
        self,
        source: RangeSource,
        game: Game,
        size: int,
        *,
        strict: bool = False,
        ordered: bool = False,
        everyday: bool = False,
    ) -> None:
        self.source = source
        self.text = source.text
        self.game = game
        self.size = size
        self.strict = strict
        """Set by ``auto``: reject the stray characters that the dialect otherwise tolerates."""
        self.ordered = ordered
        """Whether patterns keep every card, in the order written."""
        self.everyday = everyday
        """Set by ``auto``: also read the forms that people type in any dialect."""
        self.literal = True
        """Whether the text has had no everyday form so far."""
        self.unlikely = False
        """Whether the spelling suggests another dialect, so that ``auto`` should prefer that."""
        self.doubts = 0
        """Lesser signs that the writer meant something else. The fewest win."""
        self.defers = False
        """Whether an equally likely reading in a later dialect should win."""
        self.follows = False
        """Whether an earlier dialect has read the text, so that this one is only compared."""
        self.notes: dict[str, None] = {}
        """What the text's forms mean here, where dialects disagree about them."""
        self.remedy = ""
        """How to ask for this reading, if naming the dialect does not."""
        self.rivals: list[Rival] = []
        self.at = 0
        self.longest = 0
        """The number of cards in the longest pattern so far."""
        self.reads_board = False
        """Whether board and dead cards do more to the range than remove combos."""
        self.warnings: dict[str, EquityWarning] = {}
        self.terms = 0
        self._depth = 0

    @abstractmethod
    def whole(self) -> Tree:
        """Parse the start symbol of the dialect's grammar."""

    def parse(self) -> Tree:
        """Read the whole text."""
        self.skip_lines()
        if _TRAILING.fullmatch(self.text, self.at):
            raise self.error("the range is empty; write random for every hand")
        tree = self.whole()
        if self.peek():
            raise self.expected("a comma or the end of the range")
        return tree

    def rewrite(self, source: RangeSource) -> None:
        """Replace the text with an edited one, before anything is read."""
        self.source, self.text, self.at = source, source.text, 0

    # Tokens. Spaces are skipped before each; line breaks only where a method says so.

    def peek(self) -> str:
        """The next character, or "" at the end."""
        if self.text.startswith(" ", self.at):
            self.at = _end(_SPACES, self.text, self.at)
        return self.text[self.at : self.at + 1]

    def accept(self, characters: str) -> str:
        """Consume and return the next character if it is one of these; else return ""."""
        found = self.peek()
        if found and found in characters:
            self.at += 1
            return found
        return ""

    def require(self, character: str) -> None:
        """Consume a character that must come next."""
        if not self.accept(character):
            raise self.expected(repr(character))

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        """Consume a token if it comes next."""
        self.peek()
        if match := token.match(self.text, self.at):
            self.at = match.end()
        return match

    def skip_lines(self) -> None:
        """Move past spaces and line breaks."""
        self.at = _end(_BLANKS, self.text, self.at)

    def operator(self, characters: str) -> str:
        """Like ``accept``, for an operator that may have line breaks on either side."""
        before = self.at
        if self.peek() == "\n":
            self.skip_lines()
        if found := self.accept(characters):
            self.skip_lines()
        else:
            self.at = before
        return found

    def separator(self, characters: str = ",;") -> bool:
        """Consume the separator after an item, and return whether another item follows."""
        if self.take(_TRAILING):
            return False
        if self.operator(characters):
            return True
        if self.peek() == "\n":
            self.skip_lines()
            return True
        return False

    def separated(self, item: Callable[[], T], characters: str = ",;") -> list[T]:
        """Read one item or more."""
        items = [item()]
        while self.separator(characters):
            items.append(item())
        return items

    def enclosed(self, inside: Callable[[], T], closer: str = ")") -> T:
        """Read what follows an opening bracket, and the closing one."""
        self.descend()
        self.skip_lines()
        found = inside()
        self.skip_lines()
        self.require(closer)
        self.ascend()
        return found

    def descend(self) -> None:
        """Enter a nested group."""
        self._depth += 1
        self.count()
        if self._depth > MAX_NESTING:
            raise self.error(TOO_DEEP, self.at - 1)

    def ascend(self) -> None:
        """Leave a nested group."""
        self._depth -= 1

    def count(self, terms: int = 1) -> None:
        """Count terms that are about to be built, and enforce their limit."""
        self.terms += terms
        check_terms(self.terms)
        checkpoint()

    # Phrases that read the same in every dialect.

    def weight(self, *, percent: bool = False) -> float:
        """Read a weight, as a fraction. A ``%`` after it always makes it a percentage."""
        self.peek()
        start = self.at
        if self.take(_NOT_A_WEIGHT):
            found = self.source.quote(start, self.at)
            raise self.error(f"a weight cannot be negative, NaN or infinite: {found}", start)
        if not (match := self.take(_NUMBER)):
            raise self.expected("a weight")
        if self.text.startswith("%", self.at):
            self.at += 1
            percent = True
        weight = hundredth(match[0]) if percent else float(match[0])
        if not math.isfinite(weight):
            raise self.error("the weight is too large", start)
        return weight

    def refuse_decimal_comma(self) -> None:
        """Raise an error if a weight such as ``:0,5`` comes next."""
        self.peek()
        if comma := DECIMAL_COMMA.match(self.text, self.at):
            self.at = comma.end()
            raise self.error(
                f"{self.source.quote(*comma.span())} has a decimal comma; write a point, as in "
                "AA:0.5, or put a space after the comma",
                self.text.index(",", comma.start()),
            )

    def warn_of_large_weight(self, start: int, end: int, weight: float) -> None:
        """Warn of a fraction of 2 or more, in a text where other hands have no weight."""
        self.warn(
            "large_weight",
            f"{self.source.quote(start, end)} is {weight:g} times an unmarked hand; "
            "write @ for a percentage",
        )

    def everything(self) -> bool:
        """Consume ``random`` or ``any``."""
        if self.peek() not in ("R", "A"):
            return False
        words = _ANY_CARDS.match(self.text, self.at) if self.everyday else None
        if words and words[1] in (_NUMBER_WORDS[self.size - 1], str(self.size), "HAND", "HANDS"):
            self.at = words.end()
            self.form(f"'any {words[1].lower()}' is every hand")
            return True
        return self.take(_EVERYTHING) is not None

    def percentages(self) -> tuple[float, float] | None:
        """Read ``b%`` or ``a%-b%`` as (a, b), the smaller first."""
        if not (match := self.take(_PERCENT)):
            word = _TOP.match(self.text, self.at) if self.everyday else None
            if not (word and (match := _PERCENT.match(self.text, word.end()))):
                return None
            self.at = match.end()
            self.form("'top 10%' is 10%")
        low, high = sorted((float(match[1] or 0), float(match[2])))
        if high > 100:
            raise self.error("a percentage of hands cannot exceed 100", match.start())
        return low, high

    def top(self) -> Node | None:
        """Read a percentage of the game's default order."""
        start = self.at
        if (span := self.percentages()) is None:
            return None
        order = "evolved" if self.game.omaha else "pokerstove"
        return (
            EVERYTHING if span == (0, 100) else Top(*span, order, False, self.source.uncut(start))
        )

    # Errors and warnings.

    def error(self, cause: str, at: int | None = None) -> RangeError:
        """An error at ``at``, or at the cursor."""
        return self.source.error(cause, self.at if at is None else at)

    def card_error(self, cause: str, at: int) -> CardError:
        """An error about a card that comes twice or is not in the deck."""
        return CardError(cause, text=self.source.original, position=self.source.origin(at))

    def outside_deck(self, start: int) -> CardError:
        """The error for an item, just read, that needs a rank which this deck lacks."""
        return self.card_error(
            f"{self.source.quote(start, self.at)} needs a card that is not in the "
            f"{self.game.name} deck, which starts at {RANKS[self.game.lowest_rank]}",
            start,
        )

    def expected(self, what: str) -> RangeError:
        """An error that says what should have come next, and what came."""
        if (following := self.peek()) in ("", "\n"):
            found = "the end of the line" if following else "the end of the text"
        else:
            found = self.source.quote(self.at, _end(_WORD, self.text, self.at))
        return self.error(f"expected {what}, found {found}")

    def note(self, words: str) -> None:
        """Say what a form of this dialect means. The words follow "where"."""
        self.notes[words] = None

    def form(self, words: str) -> None:
        """Say what an everyday form was taken to mean."""
        self.literal = False
        self.note(words)

    def warn(self, code: str, message: str) -> None:
        """Note a warning. Only the first of each code is kept."""
        self.warnings.setdefault(code, EquityWarning(code, message))


def hundredth(number: str) -> float:
    """A percentage as a fraction, rounded once, so that written weights read back exactly.

    >>> hundredth("57.7"), 57.7 / 100
    (0.577, 0.5770000000000001)
    """
    digits, _, exponent = number.partition("E")
    return float(f"{digits}E{int(exponent or 0) - 2}")


def _end(token: re.Pattern[str], text: str, at: int) -> int:
    match = token.match(text, at)
    return match.end() if match else at

"""The names of constants, and the labels of values in histograms and strings."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from gpu_equity.games import Game
from gpu_equity.kernels.specs.query import Op
from gpu_equity.query.terms import MAX_VALUES, Term, TermError, Type, index_of, looked_up, up_to
from gpu_equity_client.cards import RANKS, card_name

STREETS = ("preflop", "flop", "turn", "river")
HAND_TYPES = (
    *("highcard", "pair", "twopair", "trips", "straight", "flush", "fullhouse", "quads"),
    "straightflush",
)
_PAIRS = ("underpair", "thirdpair", "pocket23", "secondpair", "pocket12", "toppair", "overpair")
_TWO_PAIRS = ("bottomtwo", "topandbottom", "toptwo")
FLOP_CATEGORIES = tuple(
    f"flop{name}" for name in ("nothing", *_PAIRS, *_TWO_PAIRS, "trips", "set", *HAND_TYPES[4:])
)


def hand_types(game: Game) -> list[str]:
    """Weakest first, by the game's rules. A hand type's value is its place here."""
    return [HAND_TYPES[category] for category in game.order]


def label(value: float, term: Term, game: Game, players: Sequence[str]) -> str:
    """One value of a term, as text."""
    whole = int(value)
    match term.type:
        case Type.NUMBER | Type.EQUITY:
            return f"{value + 0.0:.12g}"
        case Type.FRACTION:
            return str(Fraction(value).limit_denominator(10**6))
        case Type.CARD:
            return card_name(whole)
        case Type.RANK_SET:
            return "".join(RANKS[rank] for rank in range(12, -1, -1) if whole >> rank & 1) or "none"
        case Type.HI_RATING:
            nibbles = (whole >> shift & 15 for shift in range(16, -4, -4))
            return f"{hand_types(game)[whole >> 20]} {''.join(RANKS[x - 2] for x in nibbles if x)}"
        case Type.LO_RATING:
            ranks = (RANKS[bit - 1] for bit in range(7, -1, -1) if 256 - whole >> bit & 1)
            return "".join(ranks) or "none"
    names: dict[Type, Sequence[str]] = {
        Type.BOOLEAN: ("false", "true"),
        Type.STRING: term.labels,
        Type.HAND_TYPE: hand_types(game),
        Type.FLOP_CATEGORY: FLOP_CATEGORIES,
        Type.RANK: RANKS,
        Type.PLAYER: players,
        Type.STREET: STREETS,
    }
    return names[term.type][whole]


def classes(term: Term, game: Game, players: Sequence[str]) -> tuple[Term, list[str]]:
    """A term's class, counted from 0 in ascending order of value, and each class's label."""
    if term.type is Type.EQUITY:
        return Term(Op.PERCENTILE, Type.NUMBER, (term,), up_to(100)), [*map(str, range(100))]
    if term.values is None:
        raise TermError(f"this can have over {MAX_VALUES:,} values; put them in classes with CASE")
    names = [label(value, term, game, players) for value in term.values.tolist()] or ["none"]
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    index = index_of(term, term.values) if len(term.values) else term
    return looked_up(index, [places[name] for name in names], Type.NUMBER), list(places)

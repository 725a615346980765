"""The games. Each is a row of data that the evaluator and the kernels read."""

from __future__ import annotations

from dataclasses import dataclass

from gpu_equity_client.errors import InvalidInputError

HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FLUSH, FULL_HOUSE, QUADS, STRAIGHT_FLUSH = range(9)

_STANDARD = tuple(range(9))
_SHORT = (HIGH_CARD, PAIR, TWO_PAIR, TRIPS, STRAIGHT, FULL_HOUSE, FLUSH, QUADS, STRAIGHT_FLUSH)
_TRIPS = (HIGH_CARD, PAIR, TWO_PAIR, STRAIGHT, TRIPS, FULL_HOUSE, FLUSH, QUADS, STRAIGHT_FLUSH)
_SUPPORTED = {(2, None, 5), (4, 2, 5), (5, 2, 5), (6, 2, 5)}
"""The hole cards, cards that must play and board cards that the kernels are compiled for."""


@dataclass(frozen=True, eq=False)
class Game:
    """A flop game's rules."""

    name: str
    hole: int
    """The number of hole cards per seat."""
    hilo: bool = False
    """Whether the best eight-or-better low takes half the pot."""
    lowest_rank: int = 0
    """The deck's lowest rank: 0 for twos, 4 for sixes."""
    order: tuple[int, ...] = _STANDARD
    """The hand categories, weakest first."""
    must_play: int | None = None
    """Exactly how many hole cards a five-card hand uses, or ``None`` for any number."""
    board: int = 5
    """The number of cards on a complete board."""

    def __post_init__(self) -> None:
        if (self.hole, self.must_play, self.board) not in _SUPPORTED:
            raise ValueError(f"{self.name}: no kernel plays by these rules")

    @property
    def omaha(self) -> bool:
        """Whether a hand is exactly two hole cards and three of the board."""
        return self.must_play == 2

    @property
    def deck(self) -> range:
        """The cards in the deck."""
        return range(4 * self.lowest_rank, 52)

    @property
    def deck_mask(self) -> int:
        """The deck, with bit ``card`` set for each card."""
        return (1 << 52) - (1 << 4 * self.lowest_rank)

    @property
    def max_seats(self) -> int:
        """The most seats that the deck can deal beside one board."""
        return (len(self.deck) - self.board) // self.hole

    def __reduce__(self) -> tuple[object, ...]:
        return get_game, (self.name,)


GAMES = {
    game.name: game
    for game in (
        Game("holdem", hole=2),
        Game("shortdeck", hole=2, lowest_rank=4, order=_SHORT),
        Game("shortdeck_trips", hole=2, lowest_rank=4, order=_TRIPS),
        Game("plo4", hole=4, must_play=2),
        Game("plo5", hole=5, must_play=2),
        Game("plo6", hole=6, must_play=2),
        Game("plo4_hilo", hole=4, must_play=2, hilo=True),
        Game("plo5_hilo", hole=5, must_play=2, hilo=True),
        Game("plo6_hilo", hole=6, must_play=2, hilo=True),
    )
}

_ALIASES = {
    "holdem": "nlhe nlh lhe he texas texasholdem",
    "shortdeck": "6+ 6plus sixplus",
    "plo4": "omaha plo omaha4 omahahi",
    "plo5": "omaha5 courchevel",
    "plo6": "omaha6",
    "plo4_hilo": "plo8 o8 omaha8 omahahilo plohilo",
    "plo5_hilo": "bigo omaha5hilo courchevelhilo courchevel8",
    "plo6_hilo": "omaha6hilo",
}
_BY_SPELLING = {name.replace("_", ""): game for name, game in GAMES.items()} | {
    alias: GAMES[name] for name, aliases in _ALIASES.items() for alias in aliases.split()
}
_PUNCTUATION = str.maketrans("", "", " _-/'’")


def get_game(name: str | Game) -> Game:
    """Find a game by its name or a common alias.

    >>> get_game("Big O").name
    'plo5_hilo'
    """
    if isinstance(name, Game):
        return name
    if isinstance(name, str):
        game = GAMES.get(name) or _BY_SPELLING.get(name.lower().translate(_PUNCTUATION))
        if game:
            return game
    raise InvalidInputError(f"unknown game {name!r}; the games are {', '.join(GAMES)}")

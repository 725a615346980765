"""Lows and low draws, against the plain definition of a hand's best low."""

import json
import random
from itertools import combinations

import numpy as np
import pytest

from gpu_equity.cards import cards_of, mask_of
from gpu_equity.evaluator.definition import best_low
from gpu_equity.games import get_game
from gpu_equity.ranges import Expander, breakdown
from gpu_equity_client.cards import parse_cards
from gpu_equity_client.errors import RangeError
from tests.ranges.helpers import expand, same

LOW_CARDS = [4 * rank for rank in (12, *range(7))]  # ace to eight


def standing(hand, board, game):
    """Larger is better: (2, value) for a low, (1, value) for a draw, or (0,)."""
    if value := best_low(hand, board, game):
        return (2, value)
    draws = []
    for pair in combinations(hand, 2) if len(board) < 5 else ():
        outs = [card for card in LOW_CARDS if best_low(pair, [*board, card], game)]
        if outs:  # a draw holds the four ranks that are not its outs
            draws.append([-index for index in range(7, -1, -1) if LOW_CARDS[index] not in outs])
    return (1, tuple(max(draws))) if draws else (0,)


@pytest.mark.parametrize(
    ("game", "boards"), [("plo4_hilo", 9), pytest.param("plo5_hilo", 6, marks=pytest.mark.slow)]
)
def test_lows_on_random_boards(game, boards):
    game, rng, seen = get_game(game), random.Random(game), set()
    for index in range(boards):
        board = tuple(rng.sample([*range(32), *range(48, 52)], 3 + index % 3))
        possible = {standing(pair, board, game) for pair in combinations(LOW_CARDS, 2)}
        rest = [card for card in (*range(36), *range(48, 52)) if card not in board]
        sample = [rng.sample(rest, game.hole) for _ in range(40)]
        masks = np.array([mask_of(hand) for hand in sample], np.uint64)
        standings = [standing(hand, board, game) for hand in sample]
        tiers = [sum(s[0] == mine[0] and s >= mine for s in possible) for mine in standings]
        seen |= {mine[0] for mine in standings}
        for kind, name in ((2, "LOW"), (1, "LOWDRAW")):
            for tier, plus in [(0, ""), (0, "+"), (1, ""), (rng.randint(2, 6), ""), (3, "+")]:
                expected = [
                    mine[0] > kind
                    if plus and not tier and mine[0] != kind
                    else mine[0] == kind and (not tier or own == tier or (plus and own < tier))
                    for mine, own in zip(standings, tiers, strict=True)
                ]
                term = f"@{name}{tier or ''}{plus}"
                try:
                    held = Expander(0).expand(term, game=game, board=board).masks
                except RangeError as error:
                    assert "empty" in error.cause
                    held = masks[:0]
                found = np.searchsorted(held, masks, "right") > np.searchsorted(held, masks)
                assert found.tolist() == list(map(bool, expected)), (term, board)
    assert seen == {0, 1, 2}


@pytest.mark.parametrize(
    ("board", "term", "hands"),
    [
        ("8s5d2c", "@LOW1", "A3"),
        ("8s5d2c", "@LOW2", "A4!3"),
        ("8s5d2c", "@low3+", "A3,A4,34"),
        ("As2d3c4h5s", "@LOW1", "A2,A3,A4,A5,23,24,25,34,35,45"),
        ("Ks8d7c", "@LOWDRAW1", "A2"),
        ("Ks7d2cQh", "@LOWDRAW2+", "A3,A4"),
    ],
)
def test_tiers(board, term, hands):
    assert same(expand(term, "plo8", board=board), expand(hands, "plo8", "filter", board))


def test_a_game_without_a_low_is_named():
    with pytest.raises(RangeError, match="plo4 has no low") as caught:
        expand("AA:@LOW", "plo4", board="8s5d2c")
    assert caught.value.position == 3


def test_the_breakdown_counts_what_its_terms_select(cli):
    game, board = get_game("plo8"), "8s5d2c"
    found = expand("KK", "plo8")
    made, draws = rows = breakdown(cards_of(found.masks, 4), None, game, parse_cards(board))
    assert (made, draws) == (rows.made, rows.draws)
    assert [row.label for row in rows.lows[:3]] == ["any low", "nut low", "2nd low"]
    for row in rows.lows:
        assert row.combos == expand(f"KK:{row.name}", "plo8", board=board).count
    command = ("range", "KK", "--game", "plo8", "--board", board)
    assert json.loads(cli(*command, "--json").out)["lows"] == [row._asdict() for row in rows.lows]
    assert "@LOWDRAW1" in cli(*command).out

import numpy as np
import pytest

from gpu_equity.games import get_game
from gpu_equity_client.cards import format_cards


def values(result):
    return [column.value for column in result.columns]


def assert_close(found, expected, errors=0.0):
    """Compare results, or a result and its values. Sampled figures may be off by ``errors``."""
    expected = values(expected) if hasattr(expected, "columns") else expected
    assert len(found.columns) == len(expected)
    for column, wanted in zip(found.columns, expected, strict=True):
        if isinstance(wanted, dict):
            assert set(column.value) <= set(wanted), column
            worst = max(column.stderr.values())
            for label, share in wanted.items():
                allowed = 1e-9 + errors * column.stderr.get(label, worst)
                assert abs(column.value.get(label, 0) - share) <= allowed, (label, column)
        else:
            assert column.value == pytest.approx(wanted, abs=1e-9 + errors * column.stderr), column


def crowded_deck(rng, game):
    """A shuffled deck that starts with few ranks and suits, so that rare hands are common."""
    deck = np.array(get_game(game).deck)
    near = abs((deck >> 2) - rng.integers(0, 13)) % 12 / 3
    return deck[
        np.argsort(rng.exponential(size=len(deck)) * (1 + near) * rng.uniform(1, 6, 4)[deck & 3])
    ]


def text(cards):
    return format_cards([int(card) for card in cards])

"""Label self-play states with buckets, and learn how often each bucket wins the showdown.

    gpu-equity buckets holdem-200 --flop 200 --turn 200 --river 200
    python examples/self_play_buckets.py holdem-200

A tabular learner keys its states in the same way. Only the showdowns need an engine.
"""

from __future__ import annotations

import argparse

import numpy as np

from gpu_equity import Engine
from gpu_equity.games import get_game
from gpu_equity_client.buckets import Buckets

BOARD_SIZES = {"preflop": 0, "flop": 3, "turn": 4, "river": 5}


def main() -> None:
    """Play hands to the river, and print the results of each street's buckets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--hands", type=int, default=100_000)
    options = parser.parse_args()

    buckets = Buckets(options.folder)
    game = get_game(buckets.game)
    decks = np.tile(np.array(game.deck, np.uint8), (options.hands, 1))
    cards = np.random.default_rng(0).permuted(decks, axis=1)
    boards, hands = cards[:, :5], cards[:, 5 : 5 + 2 * game.hole].reshape(-1, 2, game.hole)
    with Engine() as engine:
        shares = engine.equity_batch(hands, boards, game=game.name).equity

    for street, count in buckets.counts.items():
        board = boards[:, : BOARD_SIZES[street]]
        states = np.stack([buckets.lookup(hands[:, seat], board) for seat in (0, 1)], axis=1)
        visits = np.bincount(states.ravel(), minlength=count)
        won = np.bincount(states.ravel(), shares.ravel(), count) / np.maximum(visits, 1)
        for bucket in sorted({0, count // 2, count - 1}):
            print(f"{street} bucket {bucket}: {visits[bucket]:,} visits, won {won[bucket]:.1%}")


if __name__ == "__main__":
    main()

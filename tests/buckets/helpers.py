import shutil
from pathlib import Path

import numpy as np

from gpu_equity.abstraction.street import random_deals
from gpu_equity.games import get_game

STORED = Path(__file__).parent / "stored"
SHORT, PLO8 = STORED / "shortdeck-1", STORED / "plo8-1"


def deals(game, board_size, count, seed=0):
    """Hands and boards."""
    game = get_game(game)
    cards = random_deals(game, game.hole + board_size, count, np.random.default_rng(seed))
    return cards[:, : game.hole], cards[:, game.hole :]


def renamed(cards, suits=(2, 0, 3, 1)):
    """The same cards in another order, with other names for the suits."""
    return (cards // 4 * 4 + np.array(suits, np.uint8)[cards % 4])[:, ::-1]


def copy_of(folder, tmp_path):
    return Path(shutil.copytree(folder, tmp_path / "copy"))


def files_of(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in Path(folder).glob(pattern)}

"""The NumPy references of LevelHands, CountWins and ShowdownValues, which compare all pairs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate
from gpu_equity.cards import Masks, cards_in, subsets
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.hand_levels import LEVEL_BITS, WORD_LEVELS, CountWins, LevelHands
from gpu_equity.kernels.specs.showdown_values import BAD_WEIGHT, TOO_LARGE, ShowdownValues
from gpu_equity_client.blocks import chunks

_MOST_PAIRS = 1 << 20
_Floats = NDArray[np.float64]


@numpy_kernel.register
def _level_hands(arguments: LevelHands, launch: Launch) -> Output:
    hands, out = rank_major_masks(arguments.hands), np.zeros(launch.output_shape, np.int64)
    boards = arguments.boards[WORD_LEVELS * launch.first :][: WORD_LEVELS * launch.units]
    for number, board in enumerate(rank_major_masks(boards)):
        free = np.flatnonzero(hands & board == 0)
        high, low = (each.astype(np.int64) for each in rate(hands[free], board, launch.game))
        unit, field = divmod(number, WORD_LEVELS)
        for words, key in zip(out[unit], (high, np.where(low > 0, low << 32, high)), strict=False):
            words[free] |= np.unique(key, return_inverse=True)[1] + 1 << LEVEL_BITS * field
    return out


@numpy_kernel.register
def _count_wins(arguments: CountWins, launch: Launch) -> Output:
    fields = [arguments.levels >> LEVEL_BITS * field for field in range(WORD_LEVELS)]
    levels = (np.hstack(fields) % 2**LEVEL_BITS).astype(np.uint16)
    losers = levels[LANES * launch.first :][: LANES * launch.units]
    wins = [np.count_nonzero((levels > loser) & (loser > 0), axis=1) for loser in losers]
    return np.reshape(wins, (launch.units, LANES, -1)).transpose(0, 2, 1)


@numpy_kernel.register
def _showdown_values(arguments: ShowdownValues, launch: Launch) -> Output:
    """It uses a matrix if there is one, and otherwise plays out every runout."""
    reach, hands = arguments.reach, rank_major_masks(arguments.hands.masks)
    given: Any = reach.doubles if reach.singles is None else reach.singles
    values, *masses = (each.reshape(-1, len(hands)) for each in launch.written)
    source = np.broadcast_to(given, values.shape)
    status = np.zeros(launch.units * reach.unit_rows, np.uint32)
    first = launch.first * reach.unit_rows
    rows = np.arange(first, min(first + len(status), reach.rows))
    for some in np.split(rows, len(rows) if reach.board_step else 1):
        board, gone = rank_major_masks(reach.boards.reshape(-1, 2)[some[0] * reach.board_step // 2])
        free = np.flatnonzero(hands & gone == 0)
        bad = ~((source[some] >= 0) & (source[some] < np.inf))
        weights = np.where(bad, 0, source[some])[:, free].astype(np.float64)
        with np.errstate(over="ignore"):
            large = weights.sum(axis=1) > np.finfo(source.dtype).max
        if reach.equities:
            weights /= np.maximum(weights.max(axis=1, keepdims=True), np.finfo(np.float64).tiny)
        else:
            weights[large], status[some[large] - first] = 0, TOO_LARGE
        faulty = bad.any(axis=1)
        status[some[faulty] - first] = BAD_WEIGHT + bad.argmax(axis=1)[faulty]
        if arguments.outcomes.check_only:
            values[some] = 0
            values[some[:, None], free] = weights
            continue

        net, mass = np.zeros((2, len(some), len(hands)))
        for part in chunks(len(free), max(_MOST_PAIRS // max(len(free), 1), 1)):
            meets = hands[free[part], None] & hands[free] == 0
            if (panels := arguments.outcomes.matrix) is None:
                gains = _gains(hands[free[part]], hands[free], int(board), int(gone), launch.game)
            else:
                numbers = np.arange(part.start, part.stop)
                gains = panels[numbers // LANES, :, numbers % LANES].astype(np.float64)
            net[:, free[part]] = weights @ (gains * meets / arguments.outcomes.showdowns).T
            mass[:, free[part]] = weights @ meets.T
        if reach.equities:
            values[some] = (net + mass) / np.where(mass > 0, 2 * mass, 1)
        else:
            values[some], masses[0][some] = net, mass
    return status


def _gains(heroes: Masks, villains: Masks, board: int, gone: int, game: Game) -> _Floats:
    """[heroes, villains]: the halves of pots won less those lost, over all runouts."""
    gains = np.zeros((len(heroes), len(villains)))
    for runout in subsets(cards_in(game.deck_mask & ~gone), game.board - board.bit_count()):
        mine, theirs = np.flatnonzero(heroes & runout == 0), np.flatnonzero(villains & runout == 0)
        full = runout | np.uint64(board)
        both = zip(rate(heroes[mine], full, game), rate(villains[theirs], full, game), strict=True)
        high, low = pot_shares(*(np.stack(np.broadcast_arrays(x[:, None], y)) for x, y in both))
        gains[np.ix_(mine, theirs)] += (2 * (high[0] + low[0]) - 1) * (1 + game.hilo)
    return gains

"""The NumPy references of Evaluate and SweepHands."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate
from gpu_equity.cards import Masks, faulty_rows
from gpu_equity.evaluator import reference
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs.evaluate import Evaluate
from gpu_equity.kernels.specs.sweep import SweepHands
from gpu_equity_client.cards import UNKNOWN

_MOST_PAIRS = 1 << 20
_Rating = tuple[reference.Values, reference.Values]


@numpy_kernel.register
def _evaluate(arguments: Evaluate, launch: Launch) -> Output:
    game, rows, size = launch.game, arguments.rows, arguments.board_size
    hole = arguments.holes.reshape(rows, game.hole)
    board = arguments.boards.reshape(rows, size)
    good = ~faulty_rows(np.hstack([hole, board]), game) & (hole != UNKNOWN).all(axis=1)
    strength = reference.strengths(hole[good], board[good], game)
    low = reference.lows(hole[good], board[good], game)
    outs = arguments.pokervals, arguments.strengths, arguments.lows
    for out, values in zip(outs, (reference.pokervals(strength, game), strength, low), strict=True):
        if out is not None:
            out[:], out[good] = 0, values
    return np.array([not good.all()])


def _quarters(mine: _Rating, rival: _Rating) -> NDArray[np.uint64]:
    """The quarters of a heads-up pot that the first hands win. The two broadcast."""
    high, low = (np.stack(np.broadcast_arrays(*pair)) for pair in zip(mine, rival, strict=True))
    return (4 * sum(pot_shares(high, low), np.zeros(high.shape))[0]).astype(np.uint64)  # type: ignore[no-any-return]


def _against_all(heroes: Masks, villains: Masks, board: Masks, game: Game) -> NDArray[np.uint64]:
    high, low = rate(heroes, board, game)
    return _quarters((high[:, None], low[:, None]), rate(villains, board, game))


@numpy_kernel.register
def _sweep_hands(arguments: SweepHands, launch: Launch) -> Output:
    """Every hero against every villain, with no sweep."""
    heads_up, game, channels, bins = (
        arguments.heads_up,
        launch.game,
        arguments.channels,
        arguments.bins,
    )
    heroes, villains = rank_major_masks(heads_up.heroes), rank_major_masks(heads_up.villains)
    out = np.zeros(launch.shape, np.uint64)
    for unit in range(launch.first, launch.first + launch.units):
        row, runout = divmod(unit, heads_up.runout_count)
        board, taken, cards = rank_major_masks(
            np.append(heads_up.boards[row], heads_up.runouts[runout])
        )
        if cards & taken:
            continue
        first, count, first_out = heads_up.hero_spans[row].tolist()
        mine = np.flatnonzero(heroes[first : first + count] & (taken | cards) == 0)
        theirs = villains & (taken | cards) == 0
        weights = arguments.weights[row * arguments.weights_by_row][:, theirs].T
        copies = 1 if heads_up.copies is None else int(heads_up.copies[runout])
        step = max(1, _MOST_PAIRS // len(villains))
        for part in (mine[at : at + step] for at in range(0, len(mine), step)):
            hands, rivals, rows = heroes[first + part], villains[theirs], first_out + part
            meets = (hands[:, None] & rivals == 0).astype(np.uint64)
            quarters = _against_all(hands, rivals, board | cards, game) * meets
            won, met = quarters @ weights, meets @ weights
            out[rows, 0 : 2 * channels : 2] += won * copies
            out[rows, 1 : 2 * channels : 2] += met * copies
            if bins:
                chosen = np.minimum(bins * won[:, 0] // (4 * met[:, 0]), bins - 1).astype(np.intp)
                out[rows, 2 * channels] += won[:, 0] ** 2 * copies
                out[rows, 2 * channels + 2 + chosen] += copies
            if arguments.potential:
                now = _against_all(hands, rivals, board, game) * meets
                out[rows, 2 * channels + 1] += (
                    (np.maximum(quarters, now) - now).sum(1) // 2 * copies
                )
    return out

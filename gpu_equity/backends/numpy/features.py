"""The NumPy references of Survey and HandFeatures, and of the features against two hands."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate
from gpu_equity.cards import Masks, cards_in, faulty_rows, masks_of, subsets
from gpu_equity.games import Game
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.specs.hand_features import SCALAR_FEATURES, HandFeatures
from gpu_equity.kernels.specs.lookup_tables import ROW_WIDTH
from gpu_equity.kernels.specs.situations import SURVEY_ROWS, Figures, Situations, Survey
from gpu_equity_client.cards import UNKNOWN
from gpu_equity_client.results import FEATURES

_Floats = NDArray[np.float64]


@numpy_kernel.register
def _survey(arguments: Survey, launch: Launch) -> Output:
    out = []
    for unit in range(launch.first, launch.first + launch.units):
        rows = slice(unit * SURVEY_ROWS, (unit + 1) * SURVEY_ROWS)
        holes, boards = arguments.situations.holes[rows], arguments.situations.boards[rows]
        bad = faulty_rows(holes, launch.game) | faulty_rows(boards, launch.game)
        bad |= (holes == UNKNOWN).any(axis=1)
        blocked = masks_of(holes) & masks_of(boards) != 0
        sizes = np.bincount(np.bitwise_count(masks_of(boards))[~bad & ~blocked], minlength=6)
        if arguments.blocked is None:
            bad |= blocked
        else:
            arguments.blocked[rows] = blocked
        out.append([*sizes, 1 + bad.argmax() if bad.any() else 0])
    return np.array(out)


def row_masks(cards: Situations, row: int) -> tuple[int, int]:
    """A row's hand and board."""
    return int(masks_of(cards.holes[row])), int(masks_of(cards.boards[row]))


def set_row(figures: Figures, row: int, values: Any) -> None:
    """``values`` holds the scalar features, the histogram and the clusters, end to end."""
    whole = np.broadcast_to(values, SCALAR_FEATURES + figures.bins + figures.clusters)
    parts = *whole[:SCALAR_FEATURES], *np.split(whole[SCALAR_FEATURES:], [figures.bins])
    for name, part in zip(FEATURES, parts, strict=True):
        if (array := getattr(figures, name)) is not None:
            array[row] = part


def pot_won(hand: int, rivals: list[Masks], boards: Masks, game: Game) -> _Floats:
    """The hand's share of the pot in each deal."""
    seats = [rate(each, boards, game) for each in (np.full_like(rivals[0], hand), *rivals)]
    high, low = pot_shares(*np.stack(seats, axis=1))
    shares: _Floats = high[0] + low[0]
    return shares


@numpy_kernel.register
def _hand_features(arguments: HandFeatures, launch: Launch) -> Output:
    hands = subsets(launch.game.deck, 2)
    for row in range(launch.first, launch.first + launch.units):
        hand, board = row_masks(arguments.situations, row)
        values: Any = 0
        if not (hand & board or (arguments.skipped is not None and arguments.skipped[row])):
            if board.bit_count() > 2:
                values = _against_one(arguments, hand, board, launch.game)
            elif not board and arguments.preflop is not None:
                values = arguments.preflop[np.searchsorted(hands, np.uint64(hand))]
        set_row(arguments.figures, row, values)
    return np.zeros(1)


def _showdowns(
    hand: int, board: int, game: Game
) -> tuple[Masks, _Floats, _Floats, NDArray[np.bool_]]:
    """The opposing hands, and the share won from each now and [runouts, hands] at the end.

    The last array says whether a runout and a hand can be dealt together.
    """
    unseen = cards_in(game.deck_mask & ~hand & ~board)
    rivals, runouts = subsets(unseen, 2), subsets(unseen, 5 - board.bit_count())
    meet = runouts[:, None] & rivals == 0
    end = np.zeros(meet.shape)
    for shares, free, runout in zip(end, meet, runouts, strict=True):
        shares[free] = pot_won(hand, [rivals[free]], np.array([runout | np.uint64(board)]), game)
    return rivals, pot_won(hand, [rivals], np.array([board], np.uint64), game), end, meet


def _figures(bins: int, deals: _Floats, now: _Floats, end: _Floats) -> _Floats:
    """The scalar features and the histogram, from [runouts, kinds] deals and their shares."""
    sixths, met = np.rint(6 * (deals * end).sum(axis=1)), 6 * deals.sum(axis=1)
    strength, gain, loss = (
        (deals * each).sum() / deals.sum()
        for each in (now, np.maximum(end - now, 0), np.maximum(now - end, 0))
    )
    scalars = [strength, (sixths / met).mean(), ((sixths / met) ** 2).mean()]
    scalars += [gain and gain / (1 - strength), loss and loss / strength]
    chosen = np.minimum(bins * sixths // met, bins - 1).astype(np.intp)
    return np.append(scalars, np.bincount(chosen, minlength=bins) / len(chosen) if bins else [])


def against_two(bins: int, hand: int, board: int, game: Game) -> _Floats:
    """The scalar features and the histogram, over every pair of opposing hands."""
    rivals, now, end, meet = _showdowns(hand, board, game)
    apart = (rivals[:, None] & rivals == 0).astype(np.float32)
    deals = []
    for kinds, free in zip(6 * now + 2 * end, meet, strict=True):
        of_kind = ((kinds[:, None] == np.arange(9)) & free[:, None]).astype(np.float32)
        deals.append((of_kind.T @ apart @ of_kind).ravel())
    halves = np.array(np.divmod(np.arange(9), 3))
    first, second = halves[:, :, None], halves[:, None, :]
    shares = (first * second > 0) / (1 + (first == 1) * 1 + (second == 1))
    return _figures(bins, np.array(deals, np.float64), *shares.reshape(2, 81))


def _against_one(arguments: HandFeatures, hand: int, board: int, game: Game) -> _Floats:
    """A row's features, from a showdown with each opposing hand on each runout."""
    wanted, needs = arguments.figures, 5 - board.bit_count()
    if all(getattr(wanted, name) is None for name in FEATURES[1:]):
        rivals = subsets(cards_in(game.deck_mask & ~hand & ~board), 2)
        strength = pot_won(hand, [rivals], np.array([board], np.uint64), game).mean()
        return np.append(strength, np.zeros(SCALAR_FEATURES - 1))
    rivals, now, end, meet = _showdowns(hand, board, game)
    starts, cells, weights = arguments.clusters
    suits, places = np.divmod(cells, ROW_WIDTH)
    cards = 4 * arguments.rank_pairs[:, places] + np.divmod(suits, 4)
    listed = masks_of(cards.T.astype(np.uint8))[:, None] == rivals
    weighted = listed * (1.0 if weights is None else weights[needs, :, None])
    by_hand = np.array([each.sum(axis=0) for each in np.split(weighted, starts[1:])])[:-1]
    ochs = by_hand @ end.sum(axis=0) / np.maximum(by_hand @ meet.sum(axis=0), 1)
    return np.append(_figures(wanted.bins, meet.astype(float), now, end), ochs)

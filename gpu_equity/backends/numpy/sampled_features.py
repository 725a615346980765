"""The NumPy reference of SampledFeatures."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, unused_cards
from gpu_equity.backends.numpy.features import against_two, pot_won, row_masks, set_row
from gpu_equity.cards import Masks
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs import sampled_features as spec
from gpu_equity.kernels.specs.lookup_tables import POT
from gpu_equity.kernels.specs.sampled_features import WHOLE, SampledFeatures

_Floats = NDArray[np.float64]


@numpy_kernel.register
def _sampled_features(arguments: SampledFeatures, launch: Launch) -> Output:
    wanted, groups, pieces = arguments.figures, arguments.groups, max(arguments.pieces, 1)
    out = np.zeros(launch.shape, np.uint64)
    for unit in range(launch.first, launch.first + launch.units):
        row = unit // pieces
        hand, board = row_masks(arguments.situations, row)
        if hand & board:
            set_row(wanted, row, 0)
            set_row(arguments.errors, row, 0)
            continue
        if arguments.tallies is not None:
            out += _finish(arguments, row, arguments.tallies[row], launch.game)
            continue
        sums = np.zeros(spec.tally_words(wanted.clusters, wanted.bins), np.uint64)
        numbers = arguments.row_numbers
        number = arguments.first_row + row if numbers is None else int(numbers[row])
        sampled = arguments.deals and not _is_exact(arguments, board, launch.game)
        first = unit % pieces + (0 if sampled else groups)
        for step in range(first, (1 + wanted.clusters) * groups, pieces):
            dealer = _Dealer(launch.game, hand, board, [arguments.seed, number, step])
            if step < groups:
                _play_random(arguments, dealer, sums)
            else:
                _play_cluster(arguments, dealer, step // groups - 1, sums)
        if arguments.pieces:
            out[row] += sums
        else:
            out += _finish(arguments, row, sums, launch.game)
    return out


def _is_exact(arguments: SampledFeatures, board: int, game: Game) -> bool:
    return game.hole == arguments.opponents == 2 and board.bit_count() > 2


class _Dealer:
    """Deals the rest of a row's table."""

    def __init__(self, game: Game, hand: int, board: int, seed: list[int]) -> None:
        self.game, self.hand, self.board = game, hand, np.uint64(board)
        self.known = np.uint64(hand | board | (1 << 52) - 1 - game.deck_mask)
        self.needs, self.rng = 5 - board.bit_count(), np.random.default_rng(seed)

    def deal(self, taken: Masks, sizes: list[int]) -> list[Masks]:
        """For each mask of cards that are taken, sets of cards of these sizes."""
        deck = unused_cards(taken | self.known, self.rng)
        parts = np.split(deck, np.cumsum(sizes), axis=1)[:-1]
        return [np.bitwise_or.reduce(each, axis=1) for each in parts]


def _play_random(arguments: SampledFeatures, dealer: _Dealer, sums: NDArray[np.uint64]) -> None:
    game, deals, bins = dealer.game, arguments.deals, arguments.figures.bins
    (runouts,) = dealer.deal(np.zeros(LANES, np.uint64), [dealer.needs])
    boards = np.repeat(runouts, deals) | dealer.board
    rivals = dealer.deal(boards, [game.hole] * arguments.opponents)
    now, end = (
        pot_won(dealer.hand, rivals, on, game).reshape(LANES, deals)
        for on in (np.array([dealer.board]), boards)
    )
    products = (end.sum(axis=1) ** 2 - (end**2).sum(axis=1)) / (deals * (deals - 1))
    gain, loss = np.maximum(end - now, 0).mean(axis=1), np.maximum(now - end, 0).mean(axis=1)
    means = np.rint(np.array([now.mean(axis=1), end.mean(axis=1), products, gain, loss]) * WHOLE)
    whole = means.astype(np.uint64)
    moments = [*whole, *whole**2, *whole[[spec.GAINED, spec.LOST]] * whole[spec.NOW]]
    sums[: spec.MOMENTS] += np.sum(moments, axis=1)
    if bins:
        chosen = np.minimum(bins * means[spec.END] // WHOLE, bins - 1).astype(np.intp)
        sums[-bins:] += np.bincount(chosen, minlength=bins).astype(np.uint64)


def _free_combos(clusters: spec.Clusters, cluster: int, taken: int) -> tuple[Masks, _Floats]:
    """A cluster's combos that are not blocked, and the chance of drawing each from all of them."""
    first, count, _, weighted = clusters.spans[cluster].tolist()
    combos = rank_major_masks(clusters.combos[first : first + count])
    chances = np.full(count, 1 / count)
    if weighted:
        chances = np.diff(np.append(clusters.weight_before[first : first + count] / 2.0**64, 1))
    free = combos & np.uint64(taken) == 0
    return combos[free], chances[free]


def _play_cluster(
    arguments: SampledFeatures, dealer: _Dealer, cluster: int, sums: NDArray[np.uint64]
) -> None:
    combos, chances = _free_combos(arguments.clusters, cluster, int(dealer.known))
    if not chances.sum():
        return
    held = dealer.rng.choice(combos, LANES * spec.CLUSTER_DEALS, p=chances / chances.sum())
    sizes = [int(arguments.clusters.spans[cluster, spec.RANDOM_CARDS]), dealer.needs]
    rest, runouts, *others = dealer.deal(
        held, sizes + [dealer.game.hole] * (arguments.opponents - 1)
    )
    shares = pot_won(dealer.hand, [held | rest, *others], runouts | dealer.board, dealer.game)
    whole = np.rint(shares * POT).astype(np.uint64)
    tallies = sums[spec.tally_words(cluster, 0) :][: spec.CLUSTER_TALLIES]
    tallies += np.sum([whole**0, whole, whole**2], axis=1)


def _ratio(
    count: float, top: float, bottom: float, products: tuple[float, float, float], floor: float
) -> tuple[float, float]:
    """The ratio of two sums, and its error. ``products`` are top x top, top x bottom and so on."""
    ratio = top / bottom if bottom > 0 else 0
    spread = np.dot(products, [1, -2 * ratio, ratio**2]) * count / (count - 1)
    error = max(spread, floor**2) ** 0.5
    return min(ratio, 1), error / max(bottom, error)


def _finish(
    arguments: SampledFeatures, row: int, tallies: NDArray[np.uint64], game: Game
) -> np.uint64:
    """Write a row's figures. Returns the number of clusters that it could not sample."""
    wanted, count, sums = arguments.figures, arguments.groups * LANES, tallies.astype(np.float64)
    means, squares = sums[: spec.MEANS] / WHOLE, sums[spec.MEANS : spec.MOMENTS] / WHOLE**2
    hand, board = row_masks(arguments.situations, row)
    floor, now, now_now = 1 / max(arguments.deals, 1), means[spec.NOW], squares[spec.NOW]
    found = [
        _ratio(count, means[i], count, (squares[i], means[i], count), floor)
        for i in (spec.NOW, spec.END, spec.END_SQUARED)
    ]
    gain, (gain_now, loss_now) = means[spec.GAINED], squares[spec.MEANS :]
    products = squares[spec.GAINED], gain - gain_now, count - 2 * now + now_now
    found.append(_ratio(count, gain, count - now, products, floor))
    products = squares[spec.LOST], loss_now, now_now
    found.append(_ratio(count, means[spec.LOST], now, products, floor))

    shares = sums[len(sums) - wanted.bins :] / count
    if board.bit_count() == 5:  # every runout is the same
        only = min(int(wanted.bins * means[spec.END] / count), wanted.bins - 1)
        shares = 1.0 * (np.arange(wanted.bins) == only)
    found += zip(shares, np.sqrt(shares * (1 - shares) / (count - 1)), strict=True)

    if arguments.deals and _is_exact(arguments, board, game):
        found = [(each, 0) for each in against_two(wanted.bins, hand, board, game)]
    for cluster in range(wanted.clusters):
        dealt, won, square = sums[spec.tally_words(cluster, 0) :][:3] / [1, POT, POT**2]
        if dealt:
            found.append(_ratio(dealt, won, dealt, (square, won, dealt), 1))
        else:
            found.append(
                (0, -bool(len(_free_combos(arguments.clusters, cluster, hand | board)[0])))
            )
    values, errors = np.array(found).T
    set_row(wanted, row, values)
    set_row(arguments.errors, row, errors)
    return np.uint64(np.count_nonzero(errors < 0))

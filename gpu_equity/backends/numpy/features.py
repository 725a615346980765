"""The NumPy references of Survey, HandFeatures and SampledFeatures."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate, unused_cards
from gpu_equity.cards import Masks, cards_in, faulty_rows, masks_of, subsets
from gpu_equity.games import Game
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks
from gpu_equity.kernels.specs import sampled_features as spec
from gpu_equity.kernels.specs.hand_features import SCALAR_FEATURES, HandFeatures
from gpu_equity.kernels.specs.lookup_tables import POT, ROW_WIDTH
from gpu_equity.kernels.specs.sampled_features import WHOLE, SampledFeatures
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


def _masks(cards: Situations, row: int) -> tuple[int, int]:
    """A row's hand and board."""
    return int(masks_of(cards.holes[row])), int(masks_of(cards.boards[row]))


def _set_row(figures: Figures, row: int, values: Any) -> None:
    """``values`` holds the scalar features, the histogram and the clusters, end to end."""
    whole = np.broadcast_to(values, SCALAR_FEATURES + figures.bins + figures.clusters)
    parts = *whole[:SCALAR_FEATURES], *np.split(whole[SCALAR_FEATURES:], [figures.bins])
    for name, part in zip(FEATURES, parts, strict=True):
        if (array := getattr(figures, name)) is not None:
            array[row] = part


def _shares(hand: int, rivals: list[Masks], boards: Masks, game: Game) -> _Floats:
    """The hand's share of the pot in each deal."""
    seats = [rate(each, boards, game) for each in (np.full_like(rivals[0], hand), *rivals)]
    high, low = pot_shares(*np.stack(seats, axis=1))
    shares: _Floats = high[0] + low[0]
    return shares


@numpy_kernel.register
def _hand_features(arguments: HandFeatures, launch: Launch) -> Output:
    hands = subsets(launch.game.deck, 2)
    for row in range(launch.first, launch.first + launch.units):
        hand, board = _masks(arguments.situations, row)
        values: Any = 0
        if not (hand & board or (arguments.skipped is not None and arguments.skipped[row])):
            if board.bit_count() > 2:
                values = _every_deal(arguments, hand, board, launch.game)
            elif not board and arguments.preflop is not None:
                values = arguments.preflop[np.searchsorted(hands, np.uint64(hand))]
        _set_row(arguments.figures, row, values)
    return np.zeros(1)


def _every_deal(arguments: HandFeatures, hand: int, board: int, game: Game) -> _Floats:
    """A row's features, from a showdown with each opposing hand on each runout."""
    wanted, needs = arguments.figures, 5 - board.bit_count()
    unseen = cards_in(game.deck_mask & ~hand & ~board)
    rivals = subsets(unseen, 2)
    now = _shares(hand, [rivals], np.array([board], np.uint64), game)
    if all(getattr(wanted, name) is None for name in FEATURES[1:]):
        return np.append(now.mean(), np.zeros(SCALAR_FEATURES - 1))
    runouts = subsets(unseen, needs)
    meet = runouts[:, None] & rivals == 0
    end = np.zeros(meet.shape)
    for shares, free, runout in zip(end, meet, runouts, strict=True):
        shares[free] = _shares(hand, [rivals[free]], np.array([runout | np.uint64(board)]), game)

    won, met = end.sum(axis=1), meet.sum(axis=1)
    change = (end - now)[meet]
    gain, loss, strength = np.maximum(change, 0).mean(), np.maximum(-change, 0).mean(), now.mean()
    scalars = [strength, (won / met).mean(), ((won / met) ** 2).mean()]
    scalars += [gain and gain / (1 - strength), loss and loss / strength]
    chosen = np.minimum(wanted.bins * won // met, wanted.bins - 1).astype(np.intp)
    histogram = np.bincount(chosen, minlength=wanted.bins) / len(chosen) if wanted.bins else []

    starts, cells, weights = arguments.clusters
    suits, places = np.divmod(cells, ROW_WIDTH)
    cards = 4 * arguments.rank_pairs[:, places] + np.divmod(suits, 4)
    listed = masks_of(cards.T.astype(np.uint8))[:, None] == rivals
    weighted = listed * (1.0 if weights is None else weights[needs, :, None])
    by_hand = np.array([each.sum(axis=0) for each in np.split(weighted, starts[1:])])[:-1]
    ochs = by_hand @ end.sum(axis=0) / np.maximum(by_hand @ meet.sum(axis=0), 1)
    return np.concatenate([scalars, histogram, ochs])


@numpy_kernel.register
def _sampled_features(arguments: SampledFeatures, launch: Launch) -> Output:
    wanted, groups, pieces = arguments.figures, arguments.groups, max(arguments.pieces, 1)
    out = np.zeros(launch.shape, np.uint64)
    for unit in range(launch.first, launch.first + launch.units):
        row = unit // pieces
        hand, board = _masks(arguments.situations, row)
        if hand & board:
            _set_row(wanted, row, 0)
            _set_row(arguments.errors, row, 0)
            continue
        if arguments.tallies is not None:
            out += _finish(arguments, row, hand | board, arguments.tallies[row], launch.game)
            continue
        sums = np.zeros(spec.tally_words(wanted.clusters, wanted.bins), np.uint64)
        numbers = arguments.row_numbers
        number = arguments.first_row + row if numbers is None else int(numbers[row])
        first = unit % pieces + (0 if arguments.deals else groups)
        for step in range(first, (1 + wanted.clusters) * groups, pieces):
            dealer = _Dealer(launch.game, hand, board, [arguments.seed, number, step])
            if step < groups:
                _play_random(arguments, dealer, sums)
            else:
                _play_cluster(arguments, dealer, step // groups - 1, sums)
        if arguments.pieces:
            out[row] += sums
        else:
            out += _finish(arguments, row, hand | board, sums, launch.game)
    return out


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
        _shares(dealer.hand, rivals, on, game).reshape(LANES, deals)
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
    shares = _shares(dealer.hand, [held | rest, *others], runouts | dealer.board, dealer.game)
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
    arguments: SampledFeatures, row: int, taken: int, tallies: NDArray[np.uint64], game: Game
) -> np.uint64:
    """Write a row's figures. Returns the number of clusters that it could not sample."""
    wanted, count, sums = arguments.figures, arguments.groups * LANES, tallies.astype(np.float64)
    means, squares = sums[: spec.MEANS] / WHOLE, sums[spec.MEANS : spec.MOMENTS] / WHOLE**2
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
    if taken.bit_count() == game.hole + 5:  # every runout is the same
        only = min(int(wanted.bins * means[spec.END] / count), wanted.bins - 1)
        shares = 1.0 * (np.arange(wanted.bins) == only)
    found += zip(shares, np.sqrt(shares * (1 - shares) / (count - 1)), strict=True)

    for cluster in range(wanted.clusters):
        dealt, won, square = sums[spec.tally_words(cluster, 0) :][:3] / [1, POT, POT**2]
        if dealt:
            found.append(_ratio(dealt, won, dealt, (square, won, dealt), 1))
        else:
            found.append((0, -bool(len(_free_combos(arguments.clusters, cluster, taken)[0]))))
    values, errors = np.array(found).T
    _set_row(wanted, row, values)
    _set_row(arguments.errors, row, errors)
    return np.uint64(np.count_nonzero(errors < 0))

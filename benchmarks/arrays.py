"""The calls that take and return arrays, compared with other libraries on one thread.

python -m benchmarks.arrays
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

from benchmarks.timing import duration, median_seconds, print_header, print_row, timed, times
from gpu_equity import Engine
from gpu_equity.cards import Cards
from gpu_equity_client.cards import format_cards

Work = Callable[[], object]

_ROUNDS = 15
_FLOP = "Ks7h2d"
_RANGE = "22+,A2s+,K9s+,Q9s+,J9s+,T9s,98s,87s,76s,A9o+,KTo+,QTo+,JTo"


def deals(count: int, cards: int) -> Cards:
    """Random rows of distinct cards."""
    deck = np.tile(np.arange(52, dtype=np.uint8), (count, 1))
    return np.random.default_rng(0).permuted(deck, axis=1)[:, :cards]


def _compare(
    work: str, peer: str, theirs: Work, ours: Work, target: float, scale: float = 1
) -> None:
    """Time the two alternately, so that changes in the machine's load affect both."""
    rounds = [(scale * timed(theirs)[0], median_seconds(ours, 0.3)) for _ in range(_ROUNDS)]
    ratios = sorted(slow / fast for slow, fast in rounds)
    seconds = (duration(median(side)) for side in zip(*rounds, strict=True))
    spread = f"{times(ratios[0])} to {times(ratios[-1])}"
    print_row(work, peer, *seconds, f"{times(median(ratios))} ({spread})", times(target))


def batch(engine: Engine) -> None:
    """Time the peer on a tenth of the rows, already converted to text, and scale the result."""
    from pokerfast.equity import equity

    cards = deals(100_000, 7)
    hands, boards = cards[:, :4].reshape(-1, 2, 2).copy(), cards[:, 4:].copy()
    texts = [
        ([format_cards(hand) for hand in row], format_cards(board))
        for row, board in zip(hands[:10_000], boards, strict=False)
    ]

    def peer() -> list[list[float]]:
        return [equity(*row, threads=1) for row in texts]

    ours = partial(engine.equity_batch, hands, boards)
    np.testing.assert_allclose(ours().equity[:10_000], peer())
    _compare("100,000 exact heads-up flop rows", "a loop over pokerfast", peer, ours, 10, scale=10)


def all_hands(engine: Engine) -> None:
    """Every hand's exact equity against a range on a flop."""
    from xiapl import simulation, utils
    from xiapl.card import Card
    from xiapl.range import Range

    board = utils.cards_to_mask([Card.from_string(_FLOP[at : at + 2]) for at in (0, 2, 4)])
    options = simulation.SimulationOptions.exact()
    options.threads = 1
    hero, villain = Range.all(), Range.from_string(_RANGE)

    def peer() -> float:
        found = simulation.calculate_range_equity(hero, villain, board, options)
        return float(found.hero_aggregate_equity)

    ours = partial(engine.hand_equities, ["random", _RANGE], board=_FLOP)
    found = ours()
    np.testing.assert_allclose(np.average(found.equity, weights=found.opposing), peer())
    _compare("All hands against a range on a flop", "xiapl", peer, ours, 30)


def evaluate(engine: Engine) -> None:
    """Seven-card hands. The peer's rows are already lists of integers."""
    from phevaluator import evaluate_cards

    cards = deals(1_000_000, 7)
    hole, board, rows = cards[:, :2].copy(), cards[:, 2:].copy(), cards.tolist()

    def peer() -> list[int]:
        return [evaluate_cards(*row) for row in rows]

    ours = partial(engine.evaluate, hole, board)
    _compare("Evaluate a million hands", "a loop over phevaluator", peer, ours, 100)


def features(engine: Engine) -> None:
    """Time the calls that no other library offers."""
    hands = engine.expand("random", board=_FLOP).cards
    some = median_seconds(lambda: engine.features(hands, _FLOP, names=["ehs", "histogram"]))
    print_row("EHS and histograms of all hands on a flop", "", "", duration(some), "", "50 ms")
    every = median_seconds(lambda: engine.features(hands, _FLOP))
    print_row("Every feature of all hands on a flop", "", "", duration(every), "", "")
    matrix = median_seconds(lambda: engine.equity_matrix(_FLOP))
    print_row("The 1326 x 1326 matrix of a flop", "", "", duration(matrix), "", "")


def main() -> None:
    """Print the table."""
    print_header("Work", "Peer", "Peer's time", "Ours", "Ratio", "Target")
    with Engine("cpu", threads=1) as engine:
        for benchmark in (batch, all_hands, evaluate, features):
            benchmark(engine)


if __name__ == "__main__":
    main()

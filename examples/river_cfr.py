"""Solve a heads-up river with CFR+, and print how exploitable the strategies are.

    python examples/river_cfr.py --board Ks7h2d9cAh

Every node works on all 1,326 hands at once. A pass down the tree collects the opponent's reach at
each terminal node, one call of ``showdown_values`` values them all, and a pass back up updates the
regrets.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gpu_equity import Engine
from gpu_equity_client import format_cards
from gpu_equity_client.encodings import combo_index

Floats = NDArray[np.float64]

HANDS, POT, STACK = 1326, 10.0, 40.0
BETS = 0.5, 1.0  # as shares of the pot


@dataclass
class Node:
    """A point in the betting. With no children it is a showdown, or ``player`` has folded."""

    player: int
    chips: tuple[float, float]  # what each player has put in, with half the starting pot
    children: list[Node] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.regrets = np.zeros((len(self.children), HANDS))
        self.played = np.zeros((len(self.children), HANDS))  # adds up to the average strategy


def tree(player: int = 0, chips: tuple[float, float] = (POT / 2, POT / 2)) -> Node:
    """The node at which ``player`` acts, with everything below it."""
    other, most = 1 - player, max(chips)
    if chips[player] < most:
        children = [Node(player, chips), Node(player, (most, most))]
    else:
        children = [tree(other, chips) if player == 0 else Node(player, chips)]
    for total in sorted({min(most + bet * 2 * most, POT / 2 + STACK) for bet in BETS} - {most}):
        children.append(tree(other, (total, most) if player == 0 else (most, total)))
    return Node(player, chips, children)


def shares(weights: Floats) -> Floats:
    """Each hand's chances of taking each action, in proportion to these weights."""
    total = weights.sum(axis=0)
    chances = np.full(weights.shape, 1 / len(weights))
    np.divide(weights, total, out=chances, where=total > 0)
    return chances


def terminal_reaches(node: Node, hero: int, reach: Floats, average: bool) -> Iterator[Floats]:
    """The opponent's reach at each terminal node. While training, it adds to their average."""
    if not node.children:
        yield reach
        return
    reaches = np.broadcast_to(reach, node.regrets.shape)
    if node.player != hero:
        reaches = reach * shares(node.played if average else node.regrets)
        if not average:
            node.played += reaches
    for child, each in zip(node.children, reaches, strict=True):
        yield from terminal_reaches(child, hero, each, average)


def back_up(node: Node, hero: int, ends: Iterator[tuple[Floats, Floats]], best: bool) -> Floats:
    """Each of the hero's hands' value: for a best response, or else updating the regrets."""
    if not node.children:
        values, mass = next(ends)
        if node.chips[0] == node.chips[1]:
            return node.chips[0] * values
        return node.chips[node.player] * (-mass if node.player == hero else mass)
    below = np.array([back_up(child, hero, ends, best) for child in node.children])
    value: Floats
    if node.player != hero:
        value = below.sum(axis=0)
    elif best:
        value = below.max(axis=0)
    else:
        value = (shares(node.regrets) * below).sum(axis=0)
        node.regrets = np.maximum(node.regrets + below - value, 0)
    return np.asarray(value)


class Solver:
    """Two ranges on one river."""

    def __init__(self, engine: Engine, board: str, ranges: list[str]) -> None:
        self.engine, self.board, self.root = engine, board, tree()
        self.ranges = np.zeros((2, HANDS))
        for weights, text in zip(self.ranges, ranges, strict=True):
            found = engine.expand(text, board=board)
            weights[[combo_index(format_cards(hand)) for hand in found.cards]] = found.weights

    def values(self, hero: int, weight: float = 1, best: bool = False) -> Floats:
        """One pass. ``weight`` is its weight in the average strategy, and scales its regrets."""
        reach = list(terminal_reaches(self.root, hero, weight * self.ranges[1 - hero], best))
        found = self.engine.showdown_values(np.array(reach), self.board)
        return back_up(self.root, hero, zip(found.values, found.mass, strict=True), best)

    def exploitability(self) -> float:
        """What a best response wins from the average strategies, as a share of the pot."""
        deals = self.ranges[0] @ self.engine.showdown_values(self.ranges[1], self.board).mass
        won = sum(self.ranges[hero] @ self.values(hero, best=True) for hero in (0, 1))
        return float(won / deals / 2 / POT)


def main() -> None:
    """Solve, and report after 1, 4, 16 and so on iterations."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", default="Ks7h2d9cAh")
    parser.add_argument("--ranges", nargs=2, default=["30%", "20%"])
    parser.add_argument("--iterations", type=int, default=256)
    options = parser.parse_args()
    with Engine() as engine:
        solver, report = Solver(engine, options.board, options.ranges), 1
        for iteration in range(1, options.iterations + 1):
            for hero in (0, 1):
                solver.values(hero, weight=iteration)
            if iteration in (report, options.iterations):
                print(f"iteration {iteration}: exploitable for {solver.exploitability():.3%}")
                report *= 4


if __name__ == "__main__":
    main()

"""The numpy back end's reference for the ``Evolve`` kernel: a whole new deal for every trial."""

from __future__ import annotations

import numpy as np

from gpu_equity.backends.numpy.base import numpy_kernel, pot_shares, rate
from gpu_equity.cards import masks_of
from gpu_equity.evaluator.tables import POT
from gpu_equity.generators.orders.evolution import unit_trials
from gpu_equity.kernels.launch import Launch, Output
from gpu_equity.kernels.specs.evolve import Evolve
from gpu_equity.ranges.orders import game_classes


@numpy_kernel.register
def reference_evolve(arguments: Evolve, launch: Launch) -> Output:
    """The kernel's totals, from NumPy's random numbers and the reference evaluator."""
    game, seats = launch.game, arguments.seats
    trials = unit_trials(arguments, game)
    good = np.unpackbits(np.asarray(arguments.good).view(np.uint8), bitorder="little") == 1
    totals = np.zeros(launch.shape, np.uint64)
    for unit in range(launch.first, launch.first + launch.units):
        rng = np.random.default_rng([arguments.seed, arguments.round, unit])
        decks = rng.permuted(np.tile(np.array(game.deck, np.uint8), (trials, 1)), axis=1)
        board = masks_of(decks[:, :5])
        hands = masks_of(decks[:, 5 : 5 + seats * game.hole].reshape(trials, seats, game.hole)).T
        numbers = np.array([game_classes(game).numbers(seat) for seat in hands])
        pays = good[numbers]
        pays[:2] = True
        high, low = np.array([rate(seat, board, game) for seat in hands]).swapaxes(0, 1) * pays
        high_shares, low_shares = pot_shares(high, low)
        returned = (high_shares[0] + low_shares[0]) * pays.sum(axis=0)
        np.add.at(totals[:, 0], numbers[0], 1)
        np.add.at(totals[:, 1], numbers[0], np.rint(returned * POT).astype(np.uint64))
    return totals

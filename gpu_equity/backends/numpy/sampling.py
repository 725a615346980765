"""The NumPy references of the kernels that sample whole tables: Sample, Deal and Attempt."""

from __future__ import annotations

import math

import numpy as np

from gpu_equity.backends.numpy.base import numpy_kernel, unused_cards
from gpu_equity.backends.numpy.chains import Chains
from gpu_equity.backends.numpy.dealing import (
    are_disjoint,
    histograms,
    play_deals,
    union_of,
    winnings,
)
from gpu_equity.cards import Masks
from gpu_equity.evaluator.tables import LEFTOVER
from gpu_equity.kernels.launch import LANES, Launch, Output
from gpu_equity.kernels.layout import rank_major_masks, suit_major_masks
from gpu_equity.kernels.specs.deal import Deal
from gpu_equity.kernels.specs.query import Query
from gpu_equity.kernels.specs.sample import ATTEMPTS, Attempt, Sample


@numpy_kernel.register
def _attempt(arguments: Attempt, launch: Launch) -> Output:
    chains, found = Chains(arguments.table), []
    for unit in range(launch.first, launch.first + launch.units):
        row = arguments.table.known[unit // arguments.groups]
        rng = np.random.default_rng([arguments.seed, int(row[-1]), unit % arguments.groups, 1])
        found.append(are_disjoint(chains.attempt(union_of(row[:-1]), ATTEMPTS, rng)).sum())
    return np.array(found)


@numpy_kernel.register
def _sample(arguments: Sample, launch: Launch) -> Output:
    table, plan, chains = arguments.table, arguments.chain, Chains(arguments.table)
    sizes = [launch.game.hole] * table.seats + [5] * (table.boards * arguments.runs)
    groups = []
    for unit in range(launch.first, launch.first + launch.units):
        trials = (arguments.trials + plan.groups - 1 - unit % plan.groups) // plan.groups
        groups.append(sampled_group(arguments, chains, unit, trials, arguments.leg, sizes))
    deals, reports = zip(*groups, strict=True)
    units = np.repeat(np.arange(launch.units), [each.shape[1] for each in deals])
    played, ones = np.hstack(deals), np.ones(len(units))
    columns: list[Output] = [play_deals(played, ones, units, launch)]
    if table.boards > 1 or arguments.room:
        won = winnings(played[: arguments.players], played[table.seats :], launch.game)
        if table.boards > 1:
            for first in won[: arguments.runs].sum(axis=0):
                parts = np.divmod(first, LEFTOVER)
                columns += [np.bincount(units, part, launch.units)[:, None] for part in parts]
        if arguments.room:
            columns.append(histograms(won.sum(axis=0), ones, units, launch, arguments.room))
    return np.hstack([np.rint(np.hstack(columns)).astype(np.uint64), reports])


@numpy_kernel.register
def _deal(arguments: Deal, launch: Launch) -> Output:
    table, chains, out = arguments.table, Chains(arguments.table), []
    for unit in range(launch.first, launch.first + launch.units):
        row = table.known[unit // arguments.chain.groups]
        sizes = [
            int(known if each.combos is None else each.combos[0]).bit_count() + int(needs)
            for known, each, needs in zip(row, table.ranges, arguments.needs, strict=False)
        ]
        deals, report = sampled_group(arguments, chains, unit, arguments.size, 1, sizes)
        halves = np.zeros((len(sizes), 2, arguments.size), np.uint32)
        if deals.size:
            halves[:] = suit_major_masks(deals)[..., None].view(np.uint32).swapaxes(1, 2)
        out.append(np.concatenate([report, halves.ravel().view(np.uint64)]))
    return np.array(out)


def sampled_group(
    arguments: Sample | Deal | Query,
    chains: Chains,
    unit: int,
    trials: int,
    leg: int,
    sizes: list[int],
) -> tuple[Masks, Masks]:
    """One group's complete deals [slots, trials], and its ``StartReport``."""
    plan = arguments.chain
    row = arguments.table.known[unit // plan.groups]
    rng = np.random.default_rng([plan.seed, int(row[-1]), plan.first_group + unit % plan.groups])
    state, log2_chance = chains.start(union_of(row[:-1]), plan, rng)
    # The engine allows for the draws that the kernels void.
    log2_chance += sum(math.log2(1 - each.uneven / 2**32) for each in arguments.table.ranges)
    exponent = 0 if state is None else math.floor(log2_chance)
    fraction = np.float64(2 ** (log2_chance - exponent)).view(np.uint64)
    report = np.array([fraction, exponent % 2**64, 0], np.uint64)
    if state is None or not trials:
        return np.zeros((len(sizes), 0), np.uint64), report

    legs = [np.tile(state, leg)]
    for _ in range((trials - 1) // (LANES * leg)):
        state = chains.move(state, plan.moves, rng)
        legs.append(np.tile(state, leg))
    deals = rank_major_masks(np.hstack(legs)[:, :trials] | row[:-1, None])
    if isinstance(arguments, Sample):  # each run of a board starts from the same cards
        seats = arguments.table.seats
        deals = np.vstack([deals[:seats], deals[seats:-1].repeat(arguments.runs, 0), deals[-1:]])

    deck, dealt = unused_cards(union_of(deals), rng), 0
    for slot, size in enumerate(sizes):
        needs = size - int(deals[slot, 0]).bit_count()
        deals[slot] |= union_of(deck[:, dealt : dealt + needs].T)
        dealt += needs
    return deals[:-1], report

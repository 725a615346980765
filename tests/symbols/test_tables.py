"""The shipped tables, against their definitions and their generators."""

import json
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from gpu_equity.backends.numpy import symbols as reference
from gpu_equity.cards import masks_of
from gpu_equity.generators import symbols as generate
from gpu_equity.kernels.specs.symbols import Task
from gpu_equity.symbols import preflop
from gpu_equity.symbols.classes import EXAMPLES, NAMES, SIZES, class_named, classes_of
from gpu_equity_client.encodings import combos
from tests.symbols import naive

SEVEN_CARD_HANDS = [23294460, 58627800, 31433400, 6461620, 6180020, 4047644, 3473184, 224848]
SEVEN_CARD_HANDS += [41584 - 4324, 4324]


def test_classes():
    assert np.array_equal(np.bincount(classes_of(combos())), SIZES)
    assert (
        classes_of(EXAMPLES).tolist() == [class_named(name) for name in NAMES] == list(range(169))
    )


def test_the_tallies_add_up_to_all_seven_card_hands():
    assert (SIZES @ preflop.tallies(Task.RUN)[:, :10]).tolist() == [
        21 * n for n in SEVEN_CARD_HANDS
    ]
    assert (SIZES @ preflop.tallies(Task.RON)[:, :10]).tolist() == [
        21 * 990 * n for n in SEVEN_CARD_HANDS
    ]
    assert SIZES @ preflop.tallies(Task.RON_NUTS) == 990 * (SIZES @ preflop.tallies(Task.RUN_NUTS))


def test_heads_up_wins_and_losses_balance():
    lost, tied = SIZES @ preflop.tallies(Task.HEADS_UP)
    assert 2 * lost + tied == 1326 * 2_097_572_400


@pytest.mark.parametrize("task", [Task.OUTS, Task.HOLDINGS])
def test_small_tallies_for_every_combo(task):
    counted = reference.tally(task, masks_of(combos()), np.zeros(1326, np.uint64))
    assert np.array_equal(preflop.tallies(task)[classes_of(combos())], counted)


def test_the_generator_on_a_small_deck():
    ranks = [10, 11, 12]
    deck = range(40, 52)
    run, ron = generate.count_endings(ranks)
    finals = [naive.final_hands(board, deck) for board in combinations(deck, 5)]
    for name in "AA", "AKs", "KQo":
        index = class_named(name)
        hole = frozenset(EXAMPLES[index].tolist())
        boards = [hands for hands in finals if hole in hands]
        mine = [hands[hole] for hands in boards]
        theirs = [end for hands in boards for pair, end in hands.items() if not pair & hole]
        for counts, ends in (run[index], mine), (ron[index], theirs):
            kinds = Counter(naive.ending(value) for value, _ in ends)
            expected = [*(kinds[kind] for kind in naive.ENDINGS), sum(nuts for _, nuts in ends)]
            assert counts.tolist() == expected


@pytest.mark.parametrize("name", ["run$prnuts", "ron$prnuts", "prwin", "prtie"])
@pytest.mark.parametrize("hand", ["AsKs", "7d2c"])
def test_chances_before_the_flop_are_the_mean_over_rivers(engine, hand, name):
    rivers = engine.formula_average(
        name, hand, street="river", method="sample", trials=50_000, seed=1
    )
    assert abs(engine.formula(name, hand).item() - rivers.mean) < 4 * rivers.stderr


@pytest.mark.exhaustive
def test_the_shipped_tallies_are_what_the_generator_writes(engine):
    assert generate.preflop_tallies(engine) == preflop.TALLIES_FILE.read_text()


def test_the_shipped_win_chances_agree_with_a_new_run(engine):
    trials = 2000
    fresh = json.loads(generate.win_chances(engine, trials, seed=1))["classes"]
    shipped = preflop.win_chances()
    z = ([fresh[name] for name in NAMES] - shipped) / np.sqrt(shipped * (1 - shipped) / trials)
    assert abs(z).max() < 4.5
    assert abs(z[:, 0]).max() < 1e-6
    assert abs(z.mean()) < 0.1
    assert z.std() < 1.1


@pytest.mark.parametrize("opponents", [1, 2, 5, 9, 15])
def test_hand_ranks(engine, opponents):
    names = ["handrank", "handrank169", "handrank2652", "handrank1326", "handrank1000", "handrankp"]
    x = engine.symbols(combos(), "", names, opponents=opponents)
    place = x["handrank169"]
    assert set(place) == set(range(1, 170))
    chances = preflop.win_chances()[classes_of(combos()), min(opponents, 9) - 1]
    assert (np.diff(chances[np.argsort(place)]) <= 0).all()
    through = (place <= place[:, None]).sum(axis=1)
    assert np.array_equal(x["handrank"], place)
    assert np.array_equal(x["handrank1326"], through)
    assert np.array_equal(x["handrank2652"], 2 * through)
    assert np.array_equal(x["handrank1000"], 1000 * through // 1326)
    assert (x["handrankp"] == 2652 / (1 + opponents)).all()


def test_the_ends_of_the_orders(engine):
    hole = ["AsAh", "KsKh", "3c2d", "7c2d"]
    assert engine.formula("handrank", hole, "9c9d4h", opponents=[1, 9, 1, 9]).tolist() == [
        1,
        2,
        169,
        169,
    ]
    alias = "##handrank##\n1000"
    assert engine.formula("handrank", hole[:1], formulas=alias).item() == 4

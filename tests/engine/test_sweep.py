"""The Omaha sweep: any cut of a board gives the same bits, and no piece is long or large."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from gpu_equity import Engine, Limits
from gpu_equity.backends.cpu import CpuDevice, open_cpu
from gpu_equity.cards import mask_of, masks_of, subsets
from gpu_equity.control import Control
from gpu_equity.engine.deal import suits
from gpu_equity.engine.deal.table import Combos, Slot, Table
from gpu_equity.engine.exact import omaha_pieces, omaha_sweep, sweep, sweep_inputs
from gpu_equity.engine.exact.omaha_pieces import Grain, Listed
from gpu_equity.games import GAMES
from gpu_equity.kernels import _native
from gpu_equity.kernels.launch import MOST_OUTPUT
from gpu_equity.kernels.specs.omaha_sweep import NO_HISTOGRAM
from gpu_equity_client.cards import parse_cards
from gpu_equity_client.errors import CancelledError, LimitError
from tests.brute import Deals, fields_of, random_range

OMAHA = [name for name, game in GAMES.items() if game.omaha]
BOARDS = ["As5s4s3s2d", "KhJh8h7d", "9c9d2h6s7c"]


@pytest.fixture
def swept(monkeypatch):
    """Makes every heads-up table a sweep."""
    for module in ("exact.choice", "rows.per_hand"):
        monkeypatch.setattr(f"gpu_equity.engine.{module}.sweep_cost", lambda table: 0.0)


def cut_finely(patch, unit_cost):
    patch.setattr(omaha_sweep, "CORE_GRAIN", Grain(unit_cost, 1 << 20, listed=150, heroes=20))
    patch.setattr(omaha_sweep, "_HISTOGRAM_ENTRIES", 1)
    patch.setattr(omaha_pieces, "_MOST_SPAN", 17)
    patch.setattr(sweep_inputs, "CHUNK", 23)


def overlapping(game, board, combos, weighted=True):
    """Two ranges from few cards, so that they share subsets of every size and whole combos."""
    rng = np.random.default_rng([*game.encode(), *board.encode()])
    deck = rng.permutation(np.setdiff1d(np.arange(52), parse_cards(board)))
    pool = deck[: 2 * GAMES[game].hole + 2]
    hero, other = (random_range(rng, game, combos, pool, False)[0] for _ in range(2))
    villain = np.unique(np.vstack([hero[::3], other]), axis=0)
    weights = [rng.uniform(0.1, 1, len(each)) ** weighted for each in (hero, villain)]
    return list(zip((hero, villain), weights, strict=True)), deck[-1:].astype(np.uint8)


def results(engine, ranges, **options):
    whole = engine.equity(ranges, method="exact", **options)
    hands = engine.hand_equities(ranges, method="exact", **options)
    return fields_of(whole), hands.equity, hands.opposing


@pytest.mark.parametrize("game", OMAHA)
@pytest.mark.parametrize("board", BOARDS)
def test_any_cut_is_exact_and_has_the_same_bits(engine, reference, swept, monkeypatch, game, board):
    ranges, dead = overlapping(game, board, 60, weighted=board != BOARDS[2])
    options = {"game": game, "board": board, "dead": dead}
    uncut = results(engine, ranges, **options)
    for found, expected in zip(uncut, results(reference, ranges, **options), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-11, atol=1e-11)
    # A cost of 0 cuts down to whole combos. The other stops at prefixes of several lengths.
    for unit_cost in (0, 2.2e4 if GAMES[game].hilo else 3500)[board == BOARDS[1] :]:
        with monkeypatch.context() as patch:
            cut_finely(patch, unit_cost)
            for found, expected in zip(results(engine, ranges, **options), uncut, strict=True):
                assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("game", ["plo5_hilo", "plo6"])
def test_slices_threads_and_instruction_sets_change_no_bit(engine, swept, monkeypatch, game):
    ranges, _ = overlapping(game, BOARDS[1], 200)
    expected = results(engine, ranges, game=game, board=BOARDS[1])
    monkeypatch.setattr(omaha_sweep, "CORE_GRAIN", omaha_sweep.WARP_GRAIN)
    for threads, instructions in enumerate(_native.variants(), 1):
        with Engine(replace(open_cpu(threads, instructions), slice_cost=2e5 * threads)) as other:
            found = results(other, ranges, game=game, board=BOARDS[1])
        assert [each.tobytes() for each in found] == [each.tobytes() for each in expected]


@pytest.mark.parametrize("game", ["plo4_hilo", "plo6_hilo"])
def test_every_kind_of_board(engine, reference, swept, game):
    """The sweep rates hands by tables of its own, so it meets many flushes, pairs and lows."""
    rng = np.random.default_rng(0)
    for pool in (range(0, 52, 4), range(0, 36, 2), range(12), [*range(28), 48, 49], range(52)) * 3:
        board = rng.choice(pool, 5, replace=False).astype(np.uint8)
        cards = np.setdiff1d([*pool, *rng.choice(52, 14)], board)
        ranges = [random_range(rng, game, 50, cards) for _ in range(2)]
        options = {"game": game, "board": board, "method": "exact"}
        found, expected = (each.equity(ranges, **options) for each in (engine, reference))
        assert found.algorithm == "sweep"
        np.testing.assert_allclose(fields_of(found), fields_of(expected), atol=1e-11)


@pytest.mark.parametrize("light", [1e-6, 1e-18])
def test_cutting_loses_no_light_combo(engine, swept, monkeypatch, light):
    """The heavy combos all block each other, so their terms must cancel exactly."""
    rng, ranges = np.random.default_rng(1), []
    for _ in range(2):
        cards, weights = random_range(rng, "plo5", 40, range(34, 52))
        ranges.append((cards, np.where((cards == 51).any(axis=1), weights, light * weights)))
    cut_finely(monkeypatch, 3500)
    found = engine.equity(ranges, game="plo5", board="2c3d4h6s7s", method="exact")
    expected = Deals("plo5", ranges, "2c3d4h6s7s").fields()
    np.testing.assert_allclose(fields_of(found), expected, atol=1e-9)


def test_hands_on_several_boards(engine, reference):
    game, rng = GAMES["plo4_hilo"], np.random.default_rng(2)
    boards = np.array([mask_of(parse_cards(each)) for each in ("Ad2c3h9s", "Ad7d8dKs")], np.uint64)
    heroes, villains = (np.sort(masks_of(random_range(rng, game.name, 30)[0])) for _ in range(2))
    given = game, boards, 1 << 20, heroes, Combos(villains), rng.random((2, len(villains)))
    found, expected = (sweep.sweep_hands(each._core, *given) for each in (engine, reference))
    assert np.array_equal(found, expected) and found[1].any()


@pytest.mark.parametrize(
    ("game", "ranges", "board"),
    [
        ("plo4", ["random", "random"], "Ks7h2d3c"),
        ("plo5_hilo", ["20%", "30%"], "As7h2d3c5s"),
        ("plo6", ["AA", "KK"], "Qs7h2d3c"),
    ],
)
@pytest.mark.parametrize("grain", [omaha_sweep.CORE_GRAIN, omaha_sweep.WARP_GRAIN])
def test_launches_are_short_and_small(swept, monkeypatch, game, ranges, board, grain):
    launches = []

    def record(self, some):
        launches.extend(some)
        return [np.zeros(each.output_shape, each.dtype) for each in some]

    monkeypatch.setattr(omaha_sweep, "CORE_GRAIN", grain)
    with Engine(replace(open_cpu(1), slice_cost=300 * grain.unit_cost)) as engine:
        slots = [
            Slot(0, Combos(masks_of(engine.expand(each, game=game).cards)), 0) for each in ranges
        ]
        cards = parse_cards(board)
        table = Table(GAMES[game], 2, [*slots, Slot(mask_of(cards), None, 5 - len(cards))], 0)
        monkeypatch.setattr(CpuDevice, "run", record)
        sweep.sweep_totals(engine._core, table.narrowed(), None)
        if table.game.hole < 6:
            hero, villain = table.ranges
            given = np.array([mask_of(cards)], np.uint64), 0, hero.masks, villain
            sweep.sweep_hands(engine._core, table.game, *given, villain.every_weight[None])

    assert sum(each.units for each in launches) > (1000 if grain.unit_cost < 1e6 else 40)
    for launch in launches:
        job = launch.arguments.job
        assert launch.unit_cost <= grain.unit_cost and launch.scratch <= 2 * grain.scratch
        assert np.prod(launch.output_shape) <= MOST_OUTPUT
        # Whatever the estimates say, a unit can order only what its memory has room for.
        assert 4 * max(job.hero.room, job.villain.room) <= grain.unit_cost
        prefix, first, count = job.pieces[job.pieces[:, 5] == NO_HISTOGRAM][-1:, :3].sum(axis=0)
        held = job.hero.combos[first : first + count] & prefix == prefix
        assert np.count_nonzero(held) <= job.hero.room


def test_memory_is_refused_before_it_is_taken():
    game, board = GAMES["plo6"], mask_of(parse_cards("Ks7h2d3c"))
    table = Table(game, 2, [Slot(0, None, 6), Slot(0, None, 6), Slot(board, None, 1)], 0)
    with Engine("cpu", limits=Limits(host_memory=256 << 20)) as engine:
        tracemalloc.start()
        with pytest.raises(LimitError, match="host_memory"):
            sweep.sweep_totals(engine._core, table, None)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1 << 20


def test_the_preparation_can_be_cancelled():
    masks, control = subsets(range(20), 4), Control()
    control.cancel()
    for prepare in (
        lambda: sweep_inputs.kernel_masks(masks),
        lambda: sweep_inputs.same_combos(masks, masks),
        lambda: sweep_inputs.whole_weights(np.ones(9), 2.0**60),
        lambda: Listed(masks).holders(52),
    ):
        with control, pytest.raises(CancelledError):
            prepare()


def test_counting_the_holders_of_cards():
    masks = subsets(range(52), 3)[::3]
    counts = Listed(sweep_inputs.kernel_masks(masks)).holders(52)
    cards = [4 * rank + suit for suit in range(4) for rank in range(13)]
    assert counts == [np.count_nonzero(masks >> card & 1) for card in cards]


@pytest.mark.parametrize("slot", [Slot(0, None, 4), Slot(1 << 20, None, 3), "listed"])
def test_hands_in_chunks(monkeypatch, slot):
    if slot == "listed":
        slot = Slot(1 << 20, Combos(subsets(range(20), 3)), 0)
    table = Table(GAMES["plo4"], 1, [slot, Slot(7 << 30, None, 2)], 1 << 51)
    monkeypatch.setattr(sweep_inputs, "CHUNK", 100)
    assert np.array_equal(sweep_inputs.hands_of(table, 0).masks, table.whole(0).masks)


@pytest.mark.parametrize(("heavy", "gone", "size"), [(0, 0, 24), (1, 0, 6), (3, 0, 4), (1, 2, 2)])
def test_symmetries_of_long_ranges(monkeypatch, heavy, gone, size):
    masks = subsets(range(12), 4)
    masks = masks[masks & np.uint64(gone) == 0]
    combos = Combos(masks, 1.0 + (masks & np.uint64(heavy) != 0))
    table = Table(GAMES["plo4"], 1, [Slot(0, combos, 0), Slot(0, None, 5)], 0)
    monkeypatch.setattr(sweep_inputs, "CHUNK", 50)
    found = sweep_inputs.table_symmetries(table, [combos])
    assert found == suits.symmetries([], [combos]) and len(found) == size

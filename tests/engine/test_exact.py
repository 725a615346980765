"""Every exact algorithm against brute force, and the fast ones against plain enumeration."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gpu_equity import Engine, Limits
from gpu_equity.backends.cpu import CpuDevice, open_cpu
from gpu_equity.cards import cards_of, masks_of, subsets
from gpu_equity.engine import planner
from gpu_equity.engine.deal import suits
from gpu_equity.engine.deal.table import Combos
from gpu_equity.engine.exact import choice as exact
from gpu_equity.engine.exact import enumeration, matchups, multiway, shared_ranks
from gpu_equity.games import GAMES
from gpu_equity.generators.matchups import matchup_counts
from gpu_equity.kernels import _native
from gpu_equity.kernels.specs.table import FIELDS, FIRST_CATEGORY, WINS
from gpu_equity_client.errors import ImpossibleDealError, LimitError
from tests.brute import Deals, equities, fields_of, random_range, random_rows

DETAILS = {"multiway_sweep": multiway.MultiwaySweep, "shared_ranks": shared_ranks.SharedRanks}
TWO_CARDS = [name for name, game in GAMES.items() if game.hole == 2]


@pytest.fixture
def by(engine, monkeypatch):
    """Gives a table's fields by the named algorithm, whatever the cost model says."""
    cheap_classes = dict.fromkeys(enumeration._CLASS_SHOWDOWNS, 1)

    def run(algorithm, ranges, on=engine, **options):
        def plan(table, plain, worth=None):
            listing = enumeration.plan_enumeration(table, algorithm != "rank_classes")
            assert algorithm != "rank_classes" or listing.algorithm == algorithm
            if algorithm == "multiway_sweep":  # which is never to give way to enumeration
                listing = replace(listing, unit_cost=math.inf)
            details = DETAILS[algorithm](table) if algorithm in DETAILS else None
            return exact.ExactPlan(algorithm, 1.0, listing, details)

        with monkeypatch.context() as patch:
            patch.setattr(planner, "solve_known_hands", lambda *_: None)
            patch.setattr(planner, "plan_exact", plan)
            patch.setattr(enumeration, "_CLASS_SHOWDOWNS", cheap_classes)
            result = on.equity(ranges, method="exact", **options)
        assert result.algorithm == algorithm
        chips = [[player.chips] for player in result.players]
        return np.hstack([fields_of(result), chips]) if "stakes" in options else fields_of(result)

    return run


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11)


def table(seed, game, seats, combos, board, dead=0, pool=None):
    """Overlapping weighted ranges, a board and dead cards."""
    rng = np.random.default_rng([seed, *game.encode()])
    deck = random_rows(rng, game, 1, None)[0]
    common, gone, rest = np.split(deck, [board, board + dead])
    cards = np.concatenate([rest[: pool or len(rest)], common[:1]])
    ranges = [random_range(rng, game, combos, cards, seed % 3 > 0) for _ in range(seats)]
    return ranges, {"game": game, "board": common, "dead": gone}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("seats", "combos", "board"), [(2, 12, 4), (3, 10, 5), (2, 5, 3)])
def test_against_brute_force(apis, game, seats, combos, board):
    ranges, options = table(board, game, seats, combos, board, dead=2)
    expected = Deals(ranges=ranges, **options).fields()
    for each in apis:
        assert_close(fields_of(each.equity(ranges, method="exact", **options)), expected)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("seed", range(6))
def test_sweep(by, game, seed):
    board, pool = (3, 4, 5)[seed % 3], 4 * GAMES[game].hole + 2 if seed % 2 else None
    board = max(board, 4) if GAMES[game].hole == 6 else board
    ranges, options = table(seed + seed // 3, game, 2, 40 if board == 3 else 300, board, seed, pool)
    if seed == 5:
        ranges = [ranges[0], ranges[0]]
    assert_close(by("sweep", ranges, **options), by("enumeration", ranges, **options))


@pytest.mark.parametrize("game", ["holdem", "shortdeck", "plo4"])
@pytest.mark.parametrize("board", ["AsJs8s7s6s", "KhJh8h7d6c", "AcKdQh9s7c", "9c9d9h9s6c"])
def test_sweep_on_boards_with_the_most_strengths_and_the_fewest(by, game, board):
    hero = random_range(np.random.default_rng(0), game, 40)
    options = {"ranges": [hero, "random"], "game": game, "board": board}
    assert_close(by("sweep", **options), by("enumeration", **options))


@pytest.mark.parametrize(
    ("game", "ranges", "board", "dead"),
    [
        ("holdem", ["88+,AJs+,KQo:0.3", "22+:0.5,A2s+,T9s"], "Ks7s2s", ""),
        ("holdem", ["88+,AJs+,KQo:0.3", "22+:0.5,A2s+,T9s"], "Ks7s2s", "3h"),
        ("holdem", ["88+,AJs+,Kh9h:0.3", "22+:0.5,A2s+,T9s"], "7h7d2s", ""),
        ("holdem", ["88+,AJs+", "22+,AcKc:0.5,AdKd:0.6,AhKh:0.5"], "Ks7s2s", ""),
        ("shortdeck", ["QQ+,AKs", "JJ,T9s"], "", ""),
        ("plo4_hilo", ["AA23", "KK4{ds}"], "8s7s2s", ""),
    ],
)
def test_collapsed_suits(by, monkeypatch, game, ranges, board, dead):
    monkeypatch.setattr("gpu_equity.engine.exact.sweep._SYMMETRY_PAYS", 0)
    options = {"game": game, "board": board, "dead": dead}
    assert_close(by("sweep", ranges, **options), by("enumeration", ranges, **options))


def test_only_true_symmetries_are_used():
    pairs = subsets(range(48, 52), 2)
    assert len(suits.symmetries([], [Combos(pairs)])) == 24
    assert len(suits.symmetries([1 << 3], [Combos(pairs)])) == 6
    assert len(suits.symmetries([], [Combos(pairs, np.array([0.5, 1, 1, 1, 1, 1]))])) == 4


@pytest.mark.parametrize(("size", "classes"), [(2, 169), (3, 1755), (4, 16432), (5, 134459)])
def test_suit_classes(size, classes):
    every = subsets(range(52), size)
    leaders, copies = suits.collapse(every, suits.EXCHANGES)
    assert (len(leaders), copies.sum()) == (classes, len(every))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("board", range(4))
def test_rank_classes(by, game, board):
    for seed in range(2 if board == 0 else 6):
        seats, combos = 2 + seed % 3, 1 if board < 2 else 2
        rng = np.random.default_rng([seed, board, *game.encode()])
        deck = random_rows(rng, game, 1, None)[0]
        if seed % 2:  # the board and the first hands crowd into two suits
            deck = deck[np.argsort(deck % 4 > 1, kind="stable")]
        size = seats * combos * GAMES[game].hole
        if board + size + 6 > len(deck):
            continue
        hands = deck[board : board + size].reshape(seats, combos, -1)
        ranges = [(cards, rng.uniform(0.1, 1, combos)) for cards in hands]
        options = {"game": game, "board": deck[:board], "dead": deck[len(deck) - seed % 2 :]}
        plain = by("enumeration", ranges, **options)
        assert_close(by("rank_classes", ranges, **options), plain)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("board", [0, 3, 4, 5])
def test_the_short_cut_for_known_hands_gives_the_planners_result(engine, monkeypatch, game, board):
    deck = random_rows(np.random.default_rng([board, *game.encode()]), game, 1, None)[0]
    hands = deck[board : board + 3 * GAMES[game].hole].reshape(3, 1, -1)
    options = {"game": game, "board": deck[:board], "dead": deck[-1:], "seed": 1}
    with monkeypatch.context() as patch:
        patch.delattr(planner, "plan_exact")
        short = engine.equity(list(hands), **options)
    monkeypatch.setattr(planner, "solve_known_hands", lambda *_: None)
    planned = engine.equity(list(hands), **options)
    assert short == planned


@pytest.mark.parametrize("game", TWO_CARDS)
@pytest.mark.parametrize("seed", range(12))
def test_multiway_sweep(by, game, seed):
    seats, board = 3 + seed % 4, (5, 4, 3)[seed // 4]
    combos = round((4e5, 2e4, 3e3)[seed // 4] ** (1 / seats)) + 1
    pool = (None, 3 * seats + 3)[(seed + seed // 4) % 2]
    ranges, options = table(seed, game, seats, combos, board, seed % 3, pool)
    if seed % 5 == 0:
        ranges[2] = ranges[0]
    options["stakes"] = np.random.default_rng(seed).integers(1, 4, seats)
    assert_close(by("multiway_sweep", ranges, **options), by("enumeration", ranges, **options))


@pytest.mark.parametrize(
    ("game", "ranges", "board", "dead"),
    [
        ("holdem", ["AA,T9s", "random", "5%"], "AsKsQsJs2s", ""),
        ("holdem", ["AA,T9s", "random", "5%"], "9c9d9h9sAc", ""),
        ("holdem", ["random", "AhQh,3c3d", "4d4h,As2s"], "KhJh8h5d3s", ""),
        ("holdem", ["AhKh", "QdQc", "random", "7c7d,5s4s"], "Qs7s2s3h", ""),
        ("holdem", ["TT+", "AK:0.3,QQ", "JTs,A5s"], "Ks7s2s", ""),
        ("holdem", ["TT+", "AK:0.3,QQ", "JTs,Ah5h"], "Ks7s2s", "3d"),
        ("holdem", ["QQ+", "AK", "JTs,77"], "Ah7d2c@20,Kh7d2c,9s8s3d@50", ""),
        ("holdem", ["QQ+", "AKs", "JTs"], "Ah7h2h@20,Ad7d2d@20,9s8s3s", ""),
        ("shortdeck", ["AA,76s", "AKs", "JTs"], "", ""),
    ],
)
def test_multiway_sweep_with_known_and_random_hands_and_symmetry(
    by, monkeypatch, game, ranges, board, dead
):
    monkeypatch.setattr(multiway, "_SYMMETRY_PAYS", 0)
    options = {"game": game, "board": board, "dead": dead}
    plain = "enumeration" if board else "rank_classes"
    assert_close(by("multiway_sweep", ranges, **options), by(plain, ranges, **options))


@pytest.mark.parametrize("light", [1e-3, 1e-5, 1e-9, 1e-30])
@pytest.mark.parametrize("seats", [3, 4])
def test_a_multiway_sweep_keeps_very_light_combos(by, light, seats):
    """Every heavy combo holds the ace of spades, so the light ones decide."""
    rng = np.random.default_rng(seats)
    ranges = []
    for _ in range(seats):
        cards, weights = random_range(rng, "holdem", 240 // seats, range(34, 52))
        heavy = masks_of(cards) >> np.uint64(51) > 0
        ranges.append((cards, np.where(heavy, weights, light ** (1.5 - weights / 2))))
    options = {"board": "2c3d4h6sTc", "stakes": range(1, seats + 1)}
    assert_close(by("multiway_sweep", ranges, **options), by("enumeration", ranges, **options))


@pytest.mark.parametrize("algorithm", ["enumeration", *DETAILS])
def test_weighted_ranges_with_no_deal_are_refused(by, algorithm):
    ranges = ["AsAh:0.3,AsKs:1e-9,AsKh", "AsAd:0.7,AsQs:1e-7,AsKd:0.1", "22+:0.37,AK"]
    with pytest.raises(ImpossibleDealError):
        by(algorithm, ranges, board="2c3d")


@pytest.mark.parametrize("light", [1e-160, 1e-200, 1e-300])
def test_deals_whose_weight_underflows_are_still_deals(api, light):
    def fields(light):
        ranges = [
            f"AsAh,KsKh:{light},9s9h:{3 * light}",
            f"AsAd,QsQh:{light},KsJs:{2 * light}",
            "AsAc,AsKd",
        ]
        return fields_of(api.equity(ranges, board="2c3d4hJc", method="exact"))

    assert_close(fields(light), fields(1e-20))


@pytest.mark.parametrize(
    ("game", "ranges", "board", "dead"),
    [
        ("holdem", ["AKs,QQ:0.3", "AhQd,JTs", "7c7d,7h7s"], "", "Qc"),
        ("holdem", ["AA,KQs:0.2,AKo"] * 3, "2s3s", ""),
        ("holdem", ["AA,KQs:0.2,T9s", "Ts8s", "AA,KQs:0.2,T9s", "AK"], "Js3h", "2d"),
        ("holdem", ["Ah5h", "random"], "Kh4c", ""),
        ("holdem", ["AK", "QQ,JTs"], "2s3s,2h3h@50,9c9d", ""),
        ("shortdeck", ["AKs,99", "T8s,99", "AsQd"], "6s", ""),
        ("plo4", ["AAKK", "JT9s8s"], "Qs", ""),
        ("plo4_hilo", ["AsA23", "KsKh45", "6c6d7c7d"], "8s2h", ""),
        ("plo6_hilo", ["AsAh2s3hKQ", "4c5c6d7d8hT"], "9c", ""),
    ],
)
@pytest.mark.parametrize("block", [16, 1 << 15])
def test_shared_ranks(by, monkeypatch, game, ranges, board, dead, block):
    monkeypatch.setattr(shared_ranks, "_BLOCK", block)
    monkeypatch.setattr(shared_ranks, "_LAUNCH_TERMS", block)
    options = {"game": game, "board": board, "dead": dead, "stakes": [1, 2, 2, 2][: len(ranges)]}
    found, expected = (by(each, ranges, **options) for each in ("shared_ranks", "rank_classes"))
    assert_close(found, expected)
    np.testing.assert_array_equal(found == 0, expected == 0)


@pytest.mark.parametrize("board", ["", "Ks7h2d"])
def test_seats_with_one_range_get_one_result(engine, board):
    found = fields_of(engine.equity(["JJ+:0.3,AK"] * 3, board=board, method="exact"))
    assert (found == found[0]).all()
    assert found[0, 0] == pytest.approx(1 / 3, abs=1e-12)


@pytest.mark.parametrize(
    ("game", "ranges", "options", "fewest"),
    [
        ("holdem", ["AsKs", "QdQh"], {}, 8),
        ("holdem", ["AK", "QQ", "JTs"], {}, 32),
        ("holdem", ["10%", "15%", "20%", "25%"], {"board": "Ks7h2d9c4h"}, 64),
        ("plo6_hilo", ["AsAh2s3hKcQd", "4c5c6d7d8hTs", "9c9d9hJsJhJd"], {}, 32),
        ("plo6_hilo", ["AsAh2s3hKcQ", "4c5c6d7d8hT"], {"second_board": "2c2d3c3d4d"}, 1000),
    ],
)
def test_no_unit_is_long(engine, monkeypatch, game, ranges, options, fewest):
    launches = []

    def run(_, some):
        launches.extend(some)
        return [np.ones(launch.output_shape) for launch in some]

    monkeypatch.setattr(CpuDevice, "run", run)
    engine.equity(ranges, game=game, method="exact", **options)
    assert max(launch.unit_cost for launch in launches) <= 2e5
    assert sum(launch.units for launch in launches) >= fewest


def test_a_multiway_sweep_keeps_to_the_limit_on_memory():
    small = Engine("cpu", limits=Limits(host_memory=16 << 20))
    with small, pytest.raises(LimitError, match="host_memory"):
        small.equity(["random"] * 3, method="exact")


@pytest.mark.parametrize("seed", range(3))
def test_the_table_of_matchups(by, seed):
    ranges, _ = table(seed, "holdem", 2, 4, 0, pool=12)
    assert_close(by("table", ranges), by("enumeration", ranges))


def test_the_table_is_what_its_generator_gives(engine, by):
    pairs = matchups.index()[1]
    assert pairs.shape == (2, 93_769)
    chosen = np.random.default_rng(0).choice(pairs.shape[1], 1000, replace=False)
    stored = matchups.rows()[chosen, 1:][:, [WINS, *range(FIRST_CATEGORY, FIELDS)]]
    np.testing.assert_array_equal(matchup_counts(engine._core, pairs[:, chosen]), stored)
    for pair in matchups.all_hands().masks[pairs[:, chosen[:10]].T]:
        ranges = [hand[None] for hand in cards_of(pair, 2)]
        assert_close(by("table", ranges), by("enumeration", ranges))


def test_the_table_gives_the_published_share_of_each_category(engine):
    counts = [23294460, 58627800, 31433400, 6461620, 6180020, 4047644, 3473184, 224848, 41584]
    assert_close(fields_of(engine.equity(["random"] * 2))[0, 5:], np.divide(counts, sum(counts)))


@pytest.mark.parametrize("light", [1e-9, 1e-18, 1e-40])
def test_a_sweep_keeps_very_light_combos(engine, light):
    """Each heavy combo blocks the other side's, so the light ones decide."""
    rng = np.random.default_rng(1)
    ranges = []
    for _ in range(2):
        cards, weights = random_range(rng, "holdem", 60, range(20, 52))
        holds_ace = masks_of(cards) >> np.uint64(51) > 0
        ranges.append((cards, np.where(holds_ace, weights, light * weights)))
    expected = Deals("holdem", ranges, "2c3d4h6s").fields()
    found = fields_of(engine.equity(ranges, board="2c3d4h6s", method="exact"))
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("seats", [16, 17, 19, 23])
def test_any_number_of_seats_split_a_pot_evenly(api, seats):
    hands = [[[2 * seat, 2 * seat + 1]] for seat in range(16)]
    spare = [card for card in range(32, 52) if card % 4 < 3]
    hands += [[spare[2 * at : 2 * at + 2]] for at in range(seats - 16)]
    for method in ("exact", "sample"):
        result = api.equity(hands, board="AsKsQsJsTs", method=method, trials=1000)
        np.testing.assert_allclose(equities(result), 1 / seats, rtol=1e-12)


def test_a_range_of_boards_is_weighted_like_a_seat(api):
    boards, ranges = ["Ah7d2c", "Kh7d2c", "9s8s3d"], ["AKs,AA", "KK,77"]
    cards = [(x.cards, x.weights) for x in map(api.expand, ranges)]
    each = [Deals("holdem", cards, board) for board in boards]
    masses = [deals.weights.sum() for deals in each]
    expected = np.average([deals.fields() for deals in each], axis=0, weights=masses)
    assert_close(fields_of(api.equity(ranges, board=",".join(boards), method="exact")), expected)


@pytest.mark.parametrize(
    ("game", "seats", "combos", "board", "algorithms"),
    [
        ("holdem", 2, 40, 3, ["enumeration", "rank_classes", "sweep"]),
        ("plo4_hilo", 2, 40, 3, ["enumeration", "rank_classes", "sweep"]),
        ("holdem", 4, 20, 4, ["multiway_sweep"]),
        ("holdem", 3, 3, 1, ["shared_ranks"]),
    ],
)
def test_threads_and_instruction_sets_give_the_same_bits(
    by, game, seats, combos, board, algorithms
):
    ranges, options = table(1, game, seats, combos, board)
    for algorithm in algorithms:
        expected = by(algorithm, ranges, **options)
        for threads, instructions in enumerate(_native.variants(), 1):
            with Engine(open_cpu(threads, instructions)) as other:
                assert by(algorithm, ranges, other, **options).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("ranges", "options", "algorithm"),
    [
        (["AsKs", "QdQh"], {}, "rank_classes"),
        (["15%", "random"], {}, "table"),
        (["15%", "random"], {"board": "Ks7h2d"}, "sweep"),
        (["AA", "KK"], {"game": "plo4", "board": "Qs7h2d3c"}, "sweep"),
        (["15%", "15%", "15%"], {}, "sampling"),
        (["AK", "QQ", "JTs", "77"], {}, "shared_ranks"),
        (["random"] * 3, {"board": "Ks7h2d9c4h"}, "multiway_sweep"),
        (["20%", "30%", "random"], {"board": "Ks7h2d9c"}, "multiway_sweep"),
        (["random"] * 5, {"board": "Ks7h2d9c4h"}, "sampling"),
        (["random"] * 2, {"game": "plo4"}, "sampling"),
    ],
)
def test_auto_is_exact_when_that_is_cheap(engine, ranges, options, algorithm):
    result = engine.equity(ranges, **options)
    assert (result.algorithm, result.exact) == (algorithm, algorithm != "sampling")

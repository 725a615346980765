"""Every exact algorithm against brute force, and the fast ones against plain enumeration."""

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity.backends.cpu import open_cpu
from gpu_equity.cards import cards_of, masks_of, subsets
from gpu_equity.engine import enumeration, exact, matchups, solve, suits
from gpu_equity.engine.generate import matchup_counts
from gpu_equity.engine.table import Combos
from gpu_equity.games import GAMES
from gpu_equity.kernels import _native
from gpu_equity.kernels.specs.table import FIELDS, FIRST_CATEGORY, WINS
from tests.brute import Deals, equities, fields_of, random_range, random_rows


@pytest.fixture
def by(engine, monkeypatch):
    """Gives a table's fields by the named algorithm, whatever the cost model says."""
    cheap_classes = dict.fromkeys(enumeration._CLASS_SHOWDOWNS, 1)

    def run(algorithm, ranges, on=engine, **options):
        def plan(table, plain):
            listing = enumeration.plan_enumeration(table, algorithm != "rank_classes")
            assert algorithm != "rank_classes" or listing.algorithm == algorithm
            return exact.ExactPlan(algorithm, 1.0, listing)

        with monkeypatch.context() as patch:
            patch.setattr(solve, "plan_exact", plan)
            patch.setattr(enumeration, "_CLASS_SHOWDOWNS", cheap_classes)
            result = on.equity(ranges, method="exact", **options)
        assert result.algorithm == algorithm
        return fields_of(result)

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
    monkeypatch.setattr("gpu_equity.engine.sweep._SYMMETRY_PAYS", 0)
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


@pytest.mark.parametrize("game", ["holdem", "plo4_hilo"])
def test_threads_and_instruction_sets_give_the_same_bits(by, game):
    ranges, options = table(1, game, 2, 40, 3)
    for algorithm in ("enumeration", "rank_classes", "sweep"):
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
        (["random"] * 2, {"game": "plo4"}, "sampling"),
    ],
)
def test_auto_is_exact_when_that_is_cheap(engine, ranges, options, algorithm):
    result = engine.equity(ranges, **options)
    assert (result.algorithm, result.exact) == (algorithm, algorithm != "sampling")

"""Folded ranges, several runs and the shares of a pot, against brute force."""

import json
from fractions import Fraction
from math import comb
from pathlib import Path

import numpy as np
import pytest

from gpu_equity.engine import shares as histograms
from gpu_equity.games import get_game
from gpu_equity_client import EquityError, ImpossibleDealError, LimitError, RangeError
from gpu_equity_client.cards import format_cards, parse_cards
from tests.brute import Deals, equities, fields_of, known, random_range, stderrs

LINES = (Path(__file__).parents[1] / "cases/tables.jsonl").read_text().splitlines()
CASES = [json.loads(line) for line in LINES]
TWO, TURN = ["AsKs", "QdQh"], "Js7s2d4c"


@pytest.mark.parametrize("method", ["exact", "sample"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])
def test_cases_through_a_server(remote, case, method):
    asked = {name: case[name] for name in ("ranges", "folded", "board", "runs")}
    result = remote.equity(**asked, method=method, trials=200_000, shares=True, seed=1)
    assert result.exact == (method == "exact")
    for player, equity, win in zip(result.players, case["equity"], case["win"], strict=True):
        assert player.equity == pytest.approx(equity, abs=1e-12 + 4.5 * player.stderr)
        assert player.win == pytest.approx(win, abs=1e-12 + 4.5 * player.shares_stderr["1"])


def small_table(game, players, folded, board, second, runs, spare, combos=3, seed=0):
    """Weighted ranges that overlap, in a deck with ``spare`` cards beyond the hands."""
    rules, rng = get_game(game), np.random.default_rng(seed)
    free = rng.permutation(np.setdiff1d(rules.deck, parse_cards(board + (second or ""))))
    size = (players + folded) * rules.hole + spare
    ranges = [random_range(rng, game, combos - 1, free[:size]) for _ in range(players + folded)]
    for seat, hand in enumerate(np.sort(free[: size - spare].reshape(-1, rules.hole))):
        cards = np.unique(np.vstack([ranges[seat][0], hand]), axis=0).astype(np.uint8)
        ranges[seat] = cards, rng.uniform(0.1, 1, len(cards))  # so that some deal exists
    table = {"game": game, "ranges": ranges[:players], "folded": ranges[players:], "board": board}
    return table | {"dead": free[size:], "second_board": second, "runs": runs}


TABLES = [
    ("holdem", 2, 1, "Ah7h6h", None, 1, 12),
    ("holdem", 3, 2, "AhAd7h7s", None, 1, 12),
    ("holdem", 2, 1, "Ah7h6h", None, 2, 8),
    ("holdem", 2, 0, "Ah7h6h", None, 3, 7),
    ("holdem", 2, 0, "Ah7h", None, 2, 7),
    ("holdem", 4, 0, "AhAd7h7s", None, 4, 6),
    ("holdem", 2, 0, "AhKd7h7s", "Qc8d2s", 2, 7),
    ("holdem", 3, 1, "AhKd7h7s9c", "Qc8d2s2c", 3, 6),
    ("shortdeck", 3, 1, "Ah7h6h8d", None, 2, 8),
    ("plo4", 2, 1, "Ah7h6h", None, 2, 8),
    ("plo5", 3, 0, "Ah7h6h8d", "QsQcJs9s", 1, 8),
    ("plo4_hilo", 2, 1, "Ah7h6h", None, 1, 14),
    ("plo4_hilo", 3, 1, "Ah7h6h8d", None, 3, 7),
    ("plo5_hilo", 2, 1, "Ah7h6h8d", "2s3c4dKs", 2, 6),
    ("plo6_hilo", 3, 1, "Ah7h6h8d", None, 2, 7),
]


@pytest.mark.parametrize("shape", TABLES[1::3], ids=str)
def test_against_brute_force(engine, shape):
    check_against_brute_force(shape, [(engine, "exact", 1), (engine, "sample", 100_000)])


@pytest.mark.slow
@pytest.mark.parametrize("shape", TABLES, ids=str)
def test_every_shape_against_brute_force(engine, reference, shape):
    ways = [(engine, "exact", 1), (engine, "sample", 100_000)]
    check_against_brute_force(shape, [*ways, (reference, "exact", 1), (reference, "sample", 600)])


def check_against_brute_force(shape, ways):
    table = small_table(*shape)
    deals, stakes = Deals(**table), [2, 5, 7, 7][: shape[1]]
    shares = deals.shares()
    first = deals.mean(sum(deals.halves(boards=slice(table["runs"]))))
    for api, method, trials in ways:
        result = api.equity(
            **table, stakes=stakes, pot=3, shares=True, method=method, trials=trials, seed=1
        )
        slack = 1e-12 if method == "exact" else 3 / trials**0.5
        np.testing.assert_allclose(fields_of(result), deals.fields(), atol=slack)
        chips = deals.chips(stakes, 3)
        for seat, player in enumerate(result.players):
            assert player.chips == pytest.approx(chips[seat], abs=1e-11 + 5 * player.chips_stderr)
            assert list(player.shares) == [x for x in shares if result.exact or x in player.shares]
            for label, chance in player.shares.items():
                error = player.shares_stderr[label]
                assert chance == pytest.approx(shares[label][seat], abs=1e-12 + 5 * error)
            mean = sum(float(Fraction(label)) * x for label, x in player.shares.items())
            assert mean == pytest.approx(player.equity, abs=1e-12)
            if table["second_board"] is None:
                assert player.boards is None
            else:
                expected = [first[seat], deals.equity()[seat] - first[seat]]
                assert player.boards == pytest.approx(expected, abs=slack)


@pytest.mark.parametrize("game", ["holdem", pytest.param("plo4_hilo", marks=pytest.mark.slow)])
@pytest.mark.parametrize("method", ["exact", "sample"])
def test_folded_ranges_by_hand_and_by_card(engine, reference, game, method):
    table = small_table(game, 2, 2, "Ah7h6h", None, 1, 16, combos=5)
    del table["second_board"], table["runs"]
    deals = Deals(**table)
    for api, trials in (engine, 20_000), (reference, 200):
        hands = api.hand_equities(**table, method=method, trials=trials, seed=1)
        for hand, equity, error in zip(hands.cards, hands.equity, hands.stderr, strict=True):
            holds = (deals.hands[:, 0] == np.sort(hand)).all(axis=1)
            assert equity == pytest.approx(deals.equity(holds)[0], abs=1e-12 + 5 * error)
    cards = engine.next_card_equities(**table, method=method, trials=5000, seed=1)
    for card, chance, equity, error in zip(
        cards.cards, cards.probability, cards.equity, cards.stderr, strict=True
    ):
        comes = (deals.boards[:, 0] == card).any(axis=1)
        assert (abs(equity - deals.equity(comes)) <= 1e-12 + 5 * error).all()
        assert chance == pytest.approx(deals.mean(comes) / 2, rel=1e-9 if cards.exact else 0.1)


@pytest.mark.parametrize("method", ["exact", "sample"])
@pytest.mark.parametrize(
    ("game", "ranges", "folded"),
    [
        ("holdem", ["AK", "QQ"], ["A5s,KJs:0.3"]),
        ("holdem", ["TT+,AK", "TT+,AK"], ["TT+,AK"]),
        ("plo4_hilo", ["AsAh2s3h", "KsKhQsJh"], ["AcAd4c5d,2c3c4h6h", "random"]),
    ],
)
def test_folded_ranges_by_flop(engine, game, ranges, folded, method):
    table = {"ranges": ranges, "folded": folded, "game": game, "board": "7s8d"}
    found = engine.flop_equities(**table, method=method, trials=3000, seed=1)
    whole = engine.equity(**table, method="exact")
    slack = 1e-12 if found.exact else 0.006
    np.testing.assert_allclose(found.probability @ found.equity, equities(whole), atol=slack)
    for row in 0, -1:
        one = engine.equity(**table | {"board": found.flops[row]}, method="exact")
        assert (abs(found.equity[row] - equities(one)) <= 1e-12 + 5 * found.stderr[row]).all()


def test_hands_that_share_deals_beside_a_fold(engine):
    table = {"ranges": ["random", "QQ+"], "folded": ["A2s+,KQs"], "board": TURN}
    exact = engine.hand_equities(**table, method="exact")
    sampled = engine.hand_equities(**table, method="sample", trials=20_000, seed=1)
    assert (abs(sampled.equity - exact.equity) < 5 * sampled.stderr).all()
    np.testing.assert_allclose(sampled.opposing, exact.opposing, rtol=0.06)


def test_a_fold_cannot_trade_suits_with_an_opponent(engine):
    """The opponent's hand leaves the fold one combo, which is the same hand in another suit."""
    hands = engine.hand_equities(["QJs", "AsKs"], folded=["AhKh,As2c"], board="2d7d9c")
    dead = engine.hand_equities(["QJs", "AsKs"], dead="AhKh", board="2d7d9c")
    np.testing.assert_allclose(hands.equity, dead.equity)


@pytest.mark.parametrize(
    ("ranges", "folded", "board", "algorithm"),
    [
        (["TT+,AK", "20%"], ["A2+:0.5,87s"], TURN, "multiway_sweep"),
        (["TT+", "AK"], ["TT+"], "Js7s2d", "multiway_sweep"),
        (["AK", "QQ"], ["AK"], "", "shared_ranks"),
        (TWO, ["Ac5c,KhJd"], "", "rank_classes"),
    ],
)
def test_every_exact_algorithm_takes_folded_ranges(engine, ranges, folded, board, algorithm):
    exact = engine.equity(ranges, folded=folded, board=board, method="exact")
    sampled = engine.equity(
        ranges, folded=folded, board=board, method="sample", trials=10**6, seed=1
    )
    assert exact.algorithm == algorithm
    np.testing.assert_allclose(fields_of(exact), fields_of(sampled), atol=0.003)


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_random_and_known_folds_need_no_seat(engine, method):
    table = {"ranges": ["AK", "QQ+"], "board": "Js7s2d", "method": method, "trials": 999, "seed": 1}
    assert engine.equity(**table, folded=["random"] * 7) == engine.equity(**table)
    assert engine.equity(**table, folded=["AsQd", "random"]) == engine.equity(**table, dead="AsQd")


def test_runs_and_shares_leave_the_equities_alone(engine):
    table = {"ranges": ["AK", "QQ+", "JTs"], "board": TURN, "seed": 1}
    once = engine.equity(**table)
    np.testing.assert_allclose(equities(engine.equity(**table, runs=2)), equities(once), rtol=1e-14)
    table |= {"method": "sample", "trials": 9999}
    with_shares = fields_of(engine.equity(**table, shares=True))
    np.testing.assert_array_equal(with_shares, fields_of(engine.equity(**table)))
    table["board"] += "9h"
    assert engine.equity(**table, runs=3) == engine.equity(**table)


@pytest.mark.parametrize(("runs", "method"), [(4, "exact"), (16, "sample"), (44, "auto")])
def test_the_outs_that_come_are_hypergeometric(engine, runs, method):
    hero = engine.equity(TWO, board=TURN, runs=runs, shares=True, method=method, seed=1).players[0]
    for outs in range(min(runs, 15) + 1):
        label = str(Fraction(outs, runs))
        chance = comb(15, outs) * comb(29, runs - outs) / comb(44, runs)
        slack = 1e-12 + 5 * hero.shares_stderr.get(label, 1e-5)
        assert hero.shares.get(label, 0) == pytest.approx(chance, abs=slack)
    assert hero.categories["flush"] == pytest.approx(9 / 44, abs=1e-12 + 10 * hero.stderr)


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_runs_share_the_board_that_a_range_deals(engine, method):
    boards = [TURN, "Qs7s2s4c"]
    table = {"ranges": TWO, "runs": 2, "trials": 100_000, "seed": 1}
    found = engine.equity(**table, board=",".join(boards), method=method)
    each = [fields_of(engine.equity(**table, board=board)) for board in boards]
    np.testing.assert_allclose(
        fields_of(found), np.mean(each, axis=0), atol=1e-12 if found.exact else 0.01
    )


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_a_tie_of_seventeen_seats_has_its_own_label(engine, method):
    board, second = "AsKsQsJsTs", "AhKhQhJh"
    deck = [card for card in range(52) if card not in parse_cards(board + second)]
    hands = [format_cards(deck[at : at + 2]) for at in range(0, 34, 2)]
    table = {"board": board, "second_board": second, "runs": 2}
    deals = Deals("holdem", [*map(known, hands)], **table)
    result = engine.equity(hands, **table, shares=True, method=method, trials=5000, seed=1)
    assert list(result.players[0].shares) == list(deals.shares())
    assert "1/34" in deals.shares()
    assert [each.boards[0] for each in result.players] == pytest.approx([1 / 34] * 17, abs=1e-12)


@pytest.mark.parametrize("method", ["exact", "sample"])
def test_a_histogram_that_runs_out_of_room_is_made_again(engine, monkeypatch, method):
    table = small_table(*TABLES[-1]) | {"shares": True, "method": method, "trials": 999, "seed": 1}
    expected = engine.equity(**table)
    monkeypatch.setattr(histograms, "_first_room", lambda *_: 1)
    assert engine.equity(**table) == expected


def test_runs_with_weights_whose_products_underflow(engine):
    light = ["AsAh,KsKh:1e-200", "AsAd,QsQh:1e-200", "AhAd,JsJh:1e-200"]
    plain = [each.replace("1e-200", "1e-20") for each in light]
    found, expected = (engine.equity(x, board="2c7d9hTs", runs=2) for x in (light, plain))
    np.testing.assert_allclose(fields_of(found), fields_of(expected), atol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ranges", "folded", "starts"),
    [
        (["AK:0.3,QQ+,T9s", "JJ+,AJs"], ["A2s+,KQs:0.2"], "exact"),
        (["AA,KQs", "KK,AKs:0.5", "QQ,AQs"], ["AKs,KQs"], "exact"),
        (["AKs,QQ", "KQs,AA"], ["AQs,KK", "AKs,KQs", "AQs,KQs"], "smc"),
    ],
)
def test_error_bars_hold(engine, ranges, folded, starts):
    table = {"ranges": ranges, "folded": folded, "board": TURN, "runs": 2, "shares": True}
    exact, covered = engine.equity(**table, method="exact"), []
    for seed in range(200):
        result = engine.equity(**table, method="sample", trials=10_000, seed=seed)
        hero, truth = result.players[0], exact.players[0]
        misses = [abs(hero.shares[x] - truth.shares[x]) / hero.shares_stderr[x] for x in "01"]
        covered.append([abs(hero.equity - truth.equity) / hero.stderr, *misses])
    assert result.starts == starts
    assert (np.mean(np.less(covered, 1.96), axis=0) >= 0.91).all()
    assert np.max(np.std(covered, axis=0)) > 0.3  # nor are they far too wide


@pytest.mark.slow
def test_a_tight_omaha_table_with_folds(engine):
    """A fold is a seat that stakes next to nothing."""
    table = {"game": "plo4_hilo", "trials": 200_000, "seed": 1}
    folds = engine.equity(["10%", "AA"], folded=["15%"] * 4, runs=2, **table)
    seats = engine.equity(["10%", "AA", *["15%"] * 4], stakes=[1, 1, *[1e-9] * 4], **table)
    assert folds.starts == "smc"
    error = np.hypot(stderrs(folds)[0], seats.players[0].chips_stderr / 2)
    assert equities(folds)[0] == pytest.approx(seats.players[0].chips / 2, abs=4.5 * error)


def test_the_chips_of_a_fold_stay_in_the_pots(api):
    result = api.equity(
        ["AsAh", "KsKh", "QsQh"], folded=["JJ"], board="2c7d9h3s4d", stakes=[10, 50, 50, 30]
    )
    assert [player.chips for player in result.players] == pytest.approx([40, 100, 0])


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"folded": ["JJ", "J#"]}, RangeError, "^folded range 1: .*position"),
        ({"folded": ["random", 7]}, EquityError, "^folded range 1: "),
        ({"folded": ["2c3c", "As2d"]}, ImpossibleDealError, "^seat 0: .* folded range 1 holds"),
        ({"folded": ["2c3c", "2c4c"]}, ImpossibleDealError, "^folded range 1: .* range 0 holds"),
        ({"folded": ["random", "AsQs,AsJs"]}, ImpossibleDealError, "^folded range 1: every"),
        ({"folded": ["random"] * 22}, ImpossibleDealError, "holds 23, not 2 and 22 folded"),
        ({"folded": ["JJ"], "stakes": [1, 1, -1]}, EquityError, "^folded range 0: a stake"),
        ({"folded": ["JJ"], "syntax": ["auto"] * 4}, EquityError, "each of the 1 folded"),
        ({"runs": 10}, ImpossibleDealError, "10 runs need 50 cards, .* 48 left, enough for 9"),
        ({"runs": 9, "folded": ["random"] * 2}, ImpossibleDealError, "44 left, enough for 8"),
        ({"runs": 5, "second_board": ""}, ImpossibleDealError, "enough for 4"),
        ({"runs": 3, "method": "exact"}, LimitError, "sample instead"),
    ],
)
def test_errors_name_their_cause(api, options, kind, message):
    with pytest.raises(kind, match=message):
        api.equity(TWO, **options)


def test_a_warning_names_its_folded_range(api):
    table = {"ranges": TWO, "folded": ["JJ", "T9s+"], "board": TURN}
    (warning,) = api.equity(**table).warnings
    assert (warning.seat, warning.message[:16]) == (None, "folded range 1: ")


def test_a_folded_range_may_have_its_own_syntax(api):
    table = {"ranges": TWO, "board": TURN, "seed": 1}
    as_slice = api.expand("KT+", syntax="slice")
    found = api.equity(**table, folded=["KT+"], syntax=["stove", "stove", "slice"])
    assert found == api.equity(**table, folded=[as_slice], syntax="stove")
    assert found != api.equity(**table, folded=["KT+"], syntax="stove")


def test_a_frame_has_a_column_per_board_and_share(engine):
    result = engine.equity(TWO, board=TURN, second_board="2c3c9h9d", shares=True)
    row, hero = result.to_frame().iloc[0], result.players[0]
    assert [row["board1"], row["board2"]] == hero.boards
    assert (row["share 1/2"], row["share 1/2 stderr"]) == (hero.shares["1/2"], 0)

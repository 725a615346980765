"""Hands that share deals: the kernels against a plain showdown, and the errors that result."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from gpu_equity import RangeError
from gpu_equity.backends.numpy.base import pot_shares, rate
from gpu_equity.cards import masks_of, subsets
from gpu_equity.engine.deal.hand_classes import hand_classes, least_images
from gpu_equity.engine.deal.seating import RangeOptions, seat
from gpu_equity.engine.deal.suits import EXCHANGES, exchanged
from gpu_equity.engine.deal.table import Slot, Table
from gpu_equity.engine.rows.hand_figures import HandFigures
from gpu_equity.engine.rows.per_hand import filter_equities
from gpu_equity.engine.sampling.sampled_deals import Deals
from gpu_equity.engine.sampling.shared_deals import add_deals
from gpu_equity.games import GAMES
from gpu_equity.kernels.layout import suit_major_masks
from gpu_equity.ranges import Expander
from gpu_equity_client.cards import parse_cards


def dealt(rng, pool, rows, cards):
    return rng.permuted(np.tile(pool, (rows, 1)), axis=1)[:, :cards]


def check_kernels(core, game, seats, pool, groups, size):
    rng, hole = np.random.default_rng(seats), game.hole
    cards = dealt(rng, pool, groups * size, (seats - 1) * hole + 5)
    boards, opponents = masks_of(cards[:, :5]), masks_of(cards[:, 5:].reshape(-1, seats - 1, hole))
    slots = np.column_stack([np.zeros_like(boards), opponents, boards])
    weights = rng.random(groups) * (np.arange(groups) != 3)
    hands, sums = masks_of(dealt(rng, pool, 70, hole)), np.zeros((70, 6))
    rest = Table(game, seats, [Slot(0, None, 0)] * (seats + 1), 0)
    deals = Deals(suit_major_masks(slots).reshape(groups, size, -1), weights)
    add_deals(core, rest, deals, hands, sums)

    theirs = np.array([rate(each, boards, game) for each in opponents.T])
    for hand, found in zip(hands, sums, strict=True):
        served = np.flatnonzero(masks_of(cards) & hand == 0)
        mine = rate(np.full(len(served), hand), boards[served], game)
        high, low = np.concatenate([[mine], theirs[..., served]]).transpose(1, 0, 2)
        won = weights * np.bincount(served // size, sum(pot_shares(high, low))[0], groups)
        count = np.bincount(served // size, minlength=groups)
        met = weights * count
        expected = [won, met, won * won, won * met, met * met, count * (weights > 0)]
        np.testing.assert_allclose(found, np.sum(expected, axis=1), rtol=1e-9)
    assert sums[:, 0].any()


def pools(game):
    """The deck; two suits, for flushes and straight flushes; and few ranks, for ties and lows."""
    deck = np.array(game.deck, np.uint8)
    return deck, np.append(deck[deck % 2 == 1], deck[:8:2]), np.append(deck[:24], deck[-4:])


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_the_kernels_agree_with_a_plain_showdown(engine, game):
    deck, suits, ranks = pools(game)
    check_kernels(engine._core, game, 2, suits, 64, 64)
    check_kernels(engine._core, game, 3 if game.omaha else 8, ranks, 32, 96)
    check_kernels(engine._core, game, 4, deck, 32, 32)


@pytest.mark.parametrize("game", ["holdem", "shortdeck", "plo4_hilo"])
def test_the_reference_agrees_with_a_plain_showdown(reference, game):
    check_kernels(reference._core, GAMES[game], 3, pools(GAMES[game])[2], 32, 32)


def scores(engine, ranges, seeds, trials, **options):
    """[seeds, hands]: each sampled equity's distance from the exact one, in standard errors."""
    exact, rows = engine.hand_equities(ranges, method="exact", **options), []
    for seed in range(seeds):
        found = engine.hand_equities(ranges, method="sample", trials=trials, seed=seed, **options)
        np.testing.assert_array_equal(found.cards, exact.cards)
        assert np.median(abs(found.opposing / exact.opposing - 1)) < 0.15
        np.testing.assert_allclose(found.opposing, exact.opposing, rtol=0.6)
        assert np.median(found.stderr) < 1 / trials**0.5
        rows.append((found.equity - exact.equity) / found.stderr)
    return np.array(rows)[:, (exact.equity > 0.03) & (exact.equity < 0.97)]


@pytest.mark.parametrize(
    ("ranges", "options"),
    [
        (["KK", "30%"], {"game": "plo4", "board": "Qs7s2d3c", "dead": "9h"}),
        (["A2", "A3,KK"], {"game": "plo4_hilo", "board": "Qs7s4d8c"}),
        (["AAK", "QQJ"], {"game": "plo5", "board": "Qs7s2dTc"}),
        (["random", "JJ+,AK", "TT+,AQs"], {"board": "Ks7h2d3h"}),
        (["random", "AK,QQ"], {"board": "Ah7d2c3c,Kh7d2c9d,9s8s3dTs"}),
        # Whoever holds one of the two aces meets only the light combos.
        (["random", "AsAh,22+:1e-9,AK:1e-5"], {"board": "Ks7h2d"}),
        (["A", "AsAh@100,KK@0.0000001"], {"game": "plo4", "board": "Qs7s2d3c", "syntax": "ppt"}),
    ],
)
def test_every_hand_has_an_honest_error(engine, ranges, options):
    z = scores(engine, ranges, 16, 2000, **options)
    assert 0.92 < (abs(z) < 1.96).mean() < 0.985
    assert abs(z.mean()) < 0.4
    assert abs(z).max() < 6


def test_hands_that_hold_a_card_that_the_others_need_are_left_out(engine):
    found = engine.hand_equities(["K", "AA", "AA"], game="plo4", board="Qs7s2d", trials=500, seed=1)
    assert len(found.cards) == len(engine.expand("K!A", game="plo4", board="Qs7s2d").cards)
    assert (found.cards < 48).all()


@pytest.mark.parametrize("method", ["exact", "sample"])
@pytest.mark.parametrize(
    ("ranges", "options", "figures"),
    [
        (["AA,KQ", "JJ+"], {}, 3),
        (["AK", "AhQh", "AsQs"], {}, 3),  # the opponents may trade places
        (["AK", "AhQs", "AsQh", "JcTd", "JdTc"], {"board": "2c2d3h3s"}, 3),
        (["AAKK", "QQJJ"], {"game": "plo4", "board": "2s3s4s9s"}, 8),
    ],
)
def test_hands_that_differ_in_suits_that_do_not_matter_agree(
    engine, ranges, options, figures, method
):
    found = engine.hand_equities(ranges, method=method, trials=2000, seed=1, **options)
    hands = masks_of(found.cards)
    rest = seat(
        engine._core,
        ranges,
        GAMES[options.get("game", "holdem")],
        options.get("board", ""),
        "",
        RangeOptions(),
    ).table
    leaders, classes = hand_classes(rest.replacing(0, Slot(0, None, 0)).narrowed(), hands)
    assert len(leaders) == figures
    for each in found.equity, found.stderr, found.opposing:
        assert len(set(zip(classes.tolist(), each.tolist(), strict=True))) == figures
    if method == "exact":
        for cards, equity in zip(found.cards, found.equity, strict=True):
            alone = engine.equity([cards[None], *ranges[1:]], method="exact", **options)
            assert equity == pytest.approx(alone.players[0].equity)


def test_least_images_under_every_group_of_exchanges():
    hands = masks_of(dealt(np.random.default_rng(0), np.arange(20, dtype=np.uint8), 300, 5))
    groups = set()
    for pair in combinations_with_replacement(EXCHANGES, 2):
        group = set(pair)
        while more := {tuple(b[suit] for suit in a) for a in group for b in group} - group:
            group |= more
        groups.add(tuple(sorted(group)))
    assert len(groups) == 30
    for group in groups:
        plain = np.min([exchanged(hands, exchange) for exchange in group], axis=0)
        np.testing.assert_array_equal(least_images(hands, group), plain)


def test_auto_samples_where_that_is_far_cheaper(engine):
    four = "AsKsQdJd,9h8h7c6c,KhKd5s4s,TsTc9s9c"
    assert not engine.hand_equities([four, "AA"], game="plo4").exact
    assert engine.hand_equities([four, "AA"], game="plo4", board="2h3d7d").exact


def test_the_command_line_lists_each_class_once(cli):
    rows = [line.split() for line in cli("equity", "AA,KQ", "JJ+", "--top", 5).out.splitlines()]
    assert [(row[0], row[2]) for row in rows if row[0].isdigit()] == [
        ("1", "6"),
        ("2", "4"),
        ("3", "12"),
    ]
    assert len(cli("equity", "AA,KQ", "JJ+", "--hands", "--json").json()["equity"]) == 22


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("AA:eq>0.6", "AA"),
        ("eq>0.3:AK:eq<0.99", "AK"),
        ("(AA:eq>0.9),(KQ:!eq>0.6),22", "AA,KQ"),
        ("A*:(*K:eq>0.8,*Q)", "AK"),
        ("AA,eq>0.9", "**"),
    ],
)
def test_eq_computes_only_the_hands_that_it_filters(engine, text, asked):
    options, calls = (
        {"game": GAMES["holdem"], "board": parse_cards("Ks7h2d9c"), "syntax": "filter"},
        [],
    )

    def some_hands(*table):
        return lambda hands: calls.append(hands) or filter_equities(engine._core, *table)(hands)

    def every_hand(*table):
        return filter_equities(engine._core, *table)(subsets(range(52), 2))

    found, expected = (
        Expander(hand_equity=each).expand(text, **options) for each in (some_hands, every_hand)
    )
    np.testing.assert_array_equal(found.masks, expected.masks)
    np.testing.assert_array_equal(calls, [Expander().expand(asked, **options).masks])


def test_a_sampled_filter_means_the_same_whatever_came_before(engine):
    options = {"game": "plo4", "versus": "30%"}
    engine.expand("K:eq>0.6", **options)
    each = engine.hand_equities(["KK", "30%"], game="plo4", seed=0)
    assert not each.exact
    found = engine.expand("KK:eq>0.6", **options)
    np.testing.assert_array_equal(masks_of(found.cards), masks_of(each.cards[each.equity >= 0.6]))
    with pytest.raises(RangeError, match="empty"):
        engine.expand("AAAA:eq<0.9", game="plo4", versus="AA")


def test_the_reference_shares_deals_too(engine, reference, monkeypatch):
    monkeypatch.setattr(HandFigures, "_row_cost", lambda *_: 1e9)
    ranges, options = ["random", "JJ+,AK", "TT+,AQs"], {"board": "Ks7h2d3h"}
    exact = engine.hand_equities(ranges, method="exact", **options)
    found = reference.hand_equities(ranges, method="sample", trials=200, seed=1, **options)
    assert (abs(found.equity - exact.equity) < 5 * found.stderr).all()
    np.testing.assert_allclose(found.opposing, exact.opposing, rtol=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "ranges"),
    [
        ("holdem", ["25%"] * 9),
        ("holdem", ["30%", "22+:1e-7,AA", "22+:1e-7,AA", "JJ+,AK"]),
        ("plo4", ["AAK,KKQ,AKQ,876"] + ["15%"] * 5),
    ],
)
def test_errors_hold_on_tight_tables(engine, game, ranges):
    options = {"game": game, "method": "sample"}
    runs = [engine.hand_equities(ranges, trials=1000, seed=seed, **options) for seed in range(12)]
    scores = []
    for hand in np.argsort(runs[0].opposing)[:: len(runs[0].cards) // 24]:
        table = [runs[0].cards[hand][None], *ranges[1:]]
        alone = engine.equity(table, game=game, target_stderr=0.002, seed=5).players[0]
        scores += [
            (run.equity[hand] - alone.equity) / np.hypot(run.stderr[hand], alone.stderr)
            for run in runs
        ]
    assert 0.9 < np.mean(np.abs(scores) < 1.96) < 0.995

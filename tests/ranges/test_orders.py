"""The shipped orders, users' own orders, and the generator."""

import hashlib
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from gpu_equity.backends.cpu import CpuDevice
from gpu_equity.cards import mask_of
from gpu_equity.games import GAMES, get_game
from gpu_equity.generators.orders import recipes
from gpu_equity.generators.orders.__main__ import main
from gpu_equity.generators.orders.evolution import POT, evolve, launch_of
from gpu_equity.generators.orders.reference import reference_evolve
from gpu_equity.kernels import _native
from gpu_equity.ranges import decode_text
from gpu_equity.ranges.classes import game_classes
from gpu_equity.ranges.orders.custom import read_order
from gpu_equity.ranges.orders.shipped import (
    FOLDER,
    decode_scores,
    encode_scores,
    order_file,
    ranking_of,
    shipped_order,
)
from gpu_equity_client.errors import InvalidInputError, RangeError
from tests.ranges.helpers import codes, expand, same

HOLDEM = get_game("holdem")
MANUAL = Path(__file__).parents[2] / "docs" / "orders.md"
MANIFEST = json.loads((FOLDER / "manifest.json").read_text())

# A released order is frozen. Add lines here, and never change one.
RELEASED = {
    "holdem.chubukov": "e779b4b6d4464845",
    "holdem.evolved": "18164c229b5d4ead",
    "holdem.evolved6": "90b73e65f0c42e5e",
    "holdem.headsup": "db7a7d13787d7596",
    "holdem.malmuth": "1472faad6f978dc2",
    "holdem.pokerstove": "734f4485e379e552",
    "plo4.evolved": "5c002237feffaeb9",
    "plo4.evolved6": "1d66e1eb9a2c19ce",
    "plo4_hilo.evolved": "69ee7dffa9df2e65",
    "plo4_hilo.evolved6": "3cae1b5e65dbbf62",
    "plo5.evolved": "312d44fb8d2c5738",
    "plo5.evolved6": "cfa2b211567ff0a2",
    "plo5_hilo.evolved": "0084a083c3ed18bb",
    "plo5_hilo.evolved6": "81dc94ec370a2058",
    "plo6.evolved": "f0d6f587c5362f92",
    "plo6_hilo.evolved": "23e43a0186a2d75a",
    "shortdeck.evolved": "ea657fff9a648701",
    "shortdeck.evolved6": "5c1e435d08404bf7",
    "shortdeck.headsup": "65548de1fcf55701",
    "shortdeck.pokerstove": "3f0a505f646b8f2e",
    "shortdeck_trips.evolved": "0f114de5cbb5bc08",
    "shortdeck_trips.evolved6": "86dbf58ea2b91c4c",
    "shortdeck_trips.headsup": "d77003df499ff056",
    "shortdeck_trips.pokerstove": "d3e913ee5132db97",
}


def correlation(one, other):
    """Spearman's, of two rankings of all classes."""
    return np.corrcoef(np.argsort(one), np.argsort(other))[0, 1]


def test_every_order_has_a_file_an_entry_and_a_recipe():
    shipped = {path.stem for path in FOLDER.glob("*.order")}
    assert shipped == set(MANIFEST) == set(RELEASED) == {".".join(key) for key in recipes.TRIALS}


@pytest.mark.parametrize(("game", "name"), recipes.TRIALS)
def test_released_orders_are_frozen(game, name):
    game, key = get_game(game), f"{game}.{name}"
    scores = decode_scores(order_file(game, name).read_bytes())
    assert hashlib.sha256(scores.astype("<u2").tobytes()).hexdigest() == MANIFEST[key]["sha256"]
    # Of the hands themselves, so that it also holds the numbering of classes and the ties still.
    hands = game_classes(game).examples()[ranking_of(scores)]
    assert hashlib.sha256(hands.astype("<u8").tobytes()).hexdigest()[:16] == RELEASED[key]


@pytest.mark.parametrize(
    ("game", "count"),
    [("holdem", 169), ("shortdeck", 81), ("plo4", 16_432), ("plo5", 134_459), ("plo6", 962_988)],
)
def test_classes(game, count):
    game, rng = get_game(game), random.Random(game)
    classes = game_classes(game)
    assert classes.count == count
    assert np.array_equal(classes.numbers(classes.examples()), np.arange(count))
    assert classes.sizes.sum() == expand("random", game.name).count
    hands = [rng.sample(game.deck, game.hole) for _ in range(200)]
    suits = rng.sample(range(4), 4)
    renamed = [[card & ~3 | suits[card & 3] for card in hand] for hand in hands]
    one, other = (np.array([*map(mask_of, each)], np.uint64) for each in (hands, renamed))
    assert np.array_equal(classes.numbers(one), classes.numbers(other))


@pytest.mark.parametrize(
    ("percent", "combos", "hands"),
    [
        (5, 70, "88+,AJs+,KQs,AKo"),
        (10, 136, "77+,A9s+,KTs+,QTs+,AJo+,KQo"),
        (15, 200, "77+,A7s+,K9s+,QTs+,JTs,ATo+,KTo+,QJo"),
        (20, 270, "66+,A4s+,K8s+,Q9s+,J9s+,T9s,A9o+,KTo+,QTo+,JTo"),
    ],
)
def test_pokerstoves_published_ranges(percent, combos, hands):
    for syntax in ("stove", "slice", "filter"):
        found = expand(f"{percent}%", syntax=syntax)
        assert found.count == combos
        assert same(found, expand(hands))


@pytest.mark.parametrize(
    ("game", "name", "file", "least"),
    [
        ("holdem", "pokerstove", "pokerstove_ordering.txt", 0.995),
        ("holdem", "evolved", "ppt_heordering.txt", 0.995),
        ("holdem", "chubukov", "sklansky_chubukov.csv", 0.995),
        ("plo4", "evolved", "ppt_ohordering.txt", 0.99),
        ("plo4", "evolved6", "ppt_oh6maxordering.txt", 0.99),
        ("plo4_hilo", "evolved", "ppt_o8ordering.txt", 0.99),
    ],
)
def test_agreement_with_published_orders(published, game, name, file, least):
    game, text = get_game(game), decode_text(published(f"orderings/{file}"))
    if file.endswith(".csv"):
        text = "\n".join(line.split(",")[0] for line in text.splitlines()[1:])
    found = correlation(shipped_order(game, name).ranking, read_order(text, game).ranking)
    assert found >= least
    assert re.search(rf"\| {game.name} \| `{name}` \| [^|]+ \| {found:.4f} \|", MANUAL.read_text())


def test_published_files_as_users_orders(published):
    high, hilo, stove = (
        decode_text(published(f"orderings/{name}ordering.txt"))
        for name in ("ppt_oh", "ppt_o8", "pokerstove_")
    )
    assert expand("25%", "plo4", ordering=high).count == 67_676
    ours, theirs = expand("15%", "plo4"), expand("15%", "plo4", ordering=high)
    shared = len(np.intersect1d(ours.masks, theirs.masks)) / ours.count
    assert f"they share {shared:.0%} of their combos" in MANUAL.read_text()
    assert expand("40%", "plo4", "ppt", ordering=high.split()).count == 108_289
    assert codes(expand("10%", "plo4_hilo", ordering=hilo)) == ["ordering_header"]
    assert expand("20%", ordering=stove).count == 270


@pytest.mark.parametrize("game", GAMES)
def test_every_game_has_percentages_in_every_dialect(game):
    found = expand("2%", game)
    share = found.count / expand("random", game).count
    assert 0.0199 < share <= 0.02 if get_game(game).omaha else 0.02 <= share < 0.04
    assert same(expand("2%", game, "filter"), found)
    assert same(expand("2%", game, "ppt"), expand("2%", game, "slice", ordering="evolved"))
    if get_game(game).hole < 6:
        assert same(expand("2%6h", game), expand("2%", game, ordering="evolved6"))
    else:
        with pytest.raises(RangeError, match=f"{game} has no ordering evolved6; it has evolved"):
            expand("2%6h", game)


def test_spans_of_percentages():
    assert same(expand("10%-30%", "plo4", "slice"), expand("30%!10%", "plo4"))
    assert same(expand("30%-10%", "plo4", "filter"), expand("30%!10%", "plo4"))
    assert same(expand("16%-50%", "plo4", "ppt"), expand("50%!15%", "plo4"))
    assert codes(expand("16%-50%", "plo4")) == []  # ppt differs only at the margin
    assert same(expand("5%:0.5,AA"), expand("88+:0.5,AJs+:0.5,KQs:0.5,AKo:0.5,AA"))
    assert same(expand("5%", board="As7d2c"), expand("88+,AJs+,KQs,AKo", board="As7d2c"))


def test_the_other_holdem_orders():
    assert same(expand("4.3%", ordering="malmuth"), expand("TT+,AJs+,KQs,AKo"))
    assert same(expand("3.1%", ordering="headsup"), expand("88+"))
    assert same(expand("2.5%", ordering="Chubukov"), expand("QQ+,AK"))


def test_a_users_own_order():
    assert same(expand("1%", ordering=["72o", "AK", "22"]), expand("72o,AKs"))
    assert same(expand("1%", ordering="72, (AK) 22"), expand("72o"))
    assert same(expand("5%6h", ordering=["72o"]), expand("5%6h"))
    for ordering, cause in [
        (["AA", "KK"], "covers only 0.905% of hands"),
        (["AA", "AKs", "KAs"], "'KAs' names a class for the second time"),
        (["AKx", "AA"], "'AKx' is not a class"),
        ("AA\nnext come kings\nKK", "'next' is not a class"),
        ([], "holds no classes"),
        ("pokerstov", "unknown ordering"),
        (3, "unknown ordering"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            expand("5%", ordering=ordering)
    with pytest.raises(RangeError, match="plo4 has no ordering malmuth; it has evolved, evolved6"):
        expand("5%", "plo4", ordering="malmuth")


def test_scores_survive_storage():
    scores = np.random.default_rng(1).integers(0, 1 << 16, 1000, np.uint16)
    assert np.array_equal(decode_scores(encode_scores(scores)), scores)


@pytest.mark.parametrize(
    ("game", "seats"),
    [
        ("holdem", 10),
        ("shortdeck_trips", 6),
        ("plo4_hilo", 6),
        pytest.param("plo5", 9, marks=pytest.mark.slow),
        pytest.param("plo6_hilo", 7, marks=pytest.mark.slow),
    ],
)
def test_the_kernel_against_its_numpy_reference(game, seats):
    game = get_game(game)
    count = game_classes(game).count
    places = np.argsort(shipped_order(game, "evolved").ranking)
    launch = launch_of(game, seats, places < count // 4, 1, seed=5, round_=2)
    plain = reference_evolve(launch.arguments, launch)
    outputs = [CpuDevice(variant).run([launch])[0] for variant in _native.variants()]
    assert all(np.array_equal(output, outputs[0]) for output in outputs)
    assert outputs[0][:, 0].sum() == plain[:, 0].sum()

    launch.units = 400
    [fast] = CpuDevice().run([launch])
    (trials, chips), (plain_trials, plain_chips) = (
        [np.bincount(places * 8 // count, column) for column in totals.T]
        for totals in (fast, plain)
    )
    # One trial's return has a standard deviation below 2 chips.
    gaps = (chips / trials - plain_chips / plain_trials) / POT
    assert (abs(gaps) < 3.5 * 2 / np.sqrt(plain_trials)).all()
    assert plain_trials == pytest.approx(trials / 400, rel=0.08)


def test_chubukovs_published_numbers(engine, published):
    rows = [
        line.split(",") for line in published("orderings/sklansky_chubukov.csv").decode().split()
    ]
    numbers = read_order(" ".join(row[0] for row in rows[1:]), HOLDEM).ranking
    stacks = recipes.chubukov(engine, HOLDEM).value[numbers]
    assert stacks == pytest.approx([float(row[-1]) for row in rows[1:]], rel=1e-4)


def test_a_small_evolution_finds_the_shipped_order(engine):
    returns = evolve(engine, HOLDEM, 10, 10**7, seed=7)
    assert correlation(np.argsort(-returns.mean), shipped_order(HOLDEM, "evolved").ranking) > 0.99


def test_sampled_equities_agree_with_the_engine(engine):
    measure = recipes.sampled(engine, HOLDEM, "pokerstove", 2 * 10**7, seed=3)
    for hand in ("AsAh", "Ts9s", "7s2h"):
        [number] = game_classes(HOLDEM).numbers(expand(hand).masks)
        [hero, *_] = engine.equity([hand, *["random"] * 3], trials=10**6, seed=1).players
        error = np.hypot(hero.stderr, np.median(measure.stderr) * 1.5)
        assert measure.value[number] == pytest.approx(hero.equity, abs=4 * error)


def test_the_command_repeats_itself_on_any_threads(tmp_path):
    for threads in "12":
        options = ["--scale", "1e-4", "--threads", threads, "--out", str(tmp_path / threads)]
        main(["holdem.malmuth", "shortdeck.evolved6", *options])
    one, two = ((tmp_path / threads / "manifest.json").read_text() for threads in "12")
    assert one == two
    assert set(json.loads(one)) == {"holdem.pokerstove", "holdem.malmuth", "shortdeck.evolved6"}


@pytest.mark.slow
@pytest.mark.parametrize("key", ["holdem.headsup", "holdem.chubukov", "shortdeck.evolved6"])
def test_regeneration_gives_the_shipped_file(tmp_path, key):
    main([key, "--out", str(tmp_path)])
    assert json.loads((tmp_path / "manifest.json").read_text()) == {key: MANIFEST[key]}

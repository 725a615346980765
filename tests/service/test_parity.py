"""Engine, Client and AsyncClient give the same answers and the same errors."""

import asyncio
import inspect
import math
import re

import numpy as np
import pytest

from gpu_equity import Engine
from gpu_equity_client import (
    Action,
    AsyncClient,
    Client,
    EquityError,
    Expansion,
    Strategy,
    encodings,
)
from gpu_equity_client.api import Api, AsyncApi
from gpu_equity_client.requests import METHODS
from gpu_equity_client.wire import codec
from gpu_equity_client.wire.rpcs import RPCS, message_types
from tests.service.helpers import ENDLESS, SMALL, assert_same, deal

CARDS = deal(7, 13)
HOLE, FLOPS, RIVERS = CARDS[:, :2], CARDS[:, 8:11], CARDS[:, 8:]
HANDS = CARDS[:, :4].reshape(7, 2, 2)
OMAHA = CARDS[:, :8].reshape(7, 2, 4)
HALF_KNOWN = np.where([[0, 0], [1, 1]], 255, HANDS.astype(int))
MIXED_BOARDS = np.where(np.arange(5) < np.array([3, 4, 5, 5, 4, 3, 5])[:, None], RIVERS, 255)
PAIRS = np.array([[51, 50], [47, 46], [43, 42]])
WEIGHTS = np.random.default_rng(1).random((7, 1326))
STRATEGY = Strategy(
    [Action("C", [1, 0.5, 0], [3, 2, 1]), Action("B", [0, 0.5, 1], [1, 2, 9])], PAIRS, [1, 1, 0.5]
)
MONKER = Strategy([Action("B", monker="AA\n1;5\nKK\n0.5;2\n")])
FILE = "##f$big##\nrankhiplayer >= 12\n##list0##\nAA KK AKs\n"
TWO = ["AK", "QQ"]
QUERY = """select avg(riverEquity(a)), histogram(handType(a, river)), min(riverCard()), max(0)
    from game='holdem', a='AK', b='QQ', board='2c3d9h'"""


def call(method_name, /, *args, **options):
    return pytest.param(method_name, args, options, id=method_name)


def changed(array, index, value):
    copy = np.array(array, type(value))
    copy[index] = value
    return copy


class Iterator(list):
    """Stands for an iterator over these items. Each call gets a new one."""


GOOD = [
    call("equity", **SMALL, seed=0),
    call("equity", ["AA**{ds}", "KQJT", "random"], game="omaha", trials=2e4, seed=2**64 - 1),
    call("equity", ["A2**", "random"], game="plo8", method="sample", target_stderr=0.01, seed=1),
    call("equity", ["KT+", "KT+"], syntax=["stove", "slice"], board=[0, 5, 10], dead=[20], seed=1),
    call("equity", ["T9s+", "QQ"], board="AK*", trials=5000, method="sample", seed=1),
    call("equity", [(PAIRS, [1, 0.5, 0.25]), ["7s7h", "8s8h"]], board="2c3d9h", seed=1),
    call(
        "equity",
        [(encodings.combos(), WEIGHTS[0]), PAIRS],
        board=np.array([0, 5, 30, 255, 255]),
        seed=1,
    ),
    call("equity", ["AA", "KK", "QQ"], board="2c3d9h", stakes=[10, 50, 100], pot=3, seed=1),
    call("equity", ["AsAh", "KsKh"], board="2c3d9h", second_board="", trials=5000, seed=1),
    call("equity", ["1%", "JJ"], board="2c3d9h", ordering=["72o", "AA", "KK"], seed=1),
    call("equity", TWO, folded=["A5s", (PAIRS, [1, 2, 3]), "random"], board="2c3d9h", seed=1),
    call("equity", TWO, folded=["KT+"], stakes=[5, 9, 7], board="2c3d9h4s", runs=3, seed=1),
    call("equity", TWO, second_board="", runs=2, shares=True, trials=5000, seed=1),
    call("flop_equities", TWO, folded=["A5s"], board="2c3d", seed=1),
    call("hand_equities", TWO, folded=["A5s"], board="2c3d9h", seed=1),
    call("next_card_equities", TWO, folded=["A5s"], board="2c3d9h4s", seed=1),
    call("equity", Iterator(TWO), board="2c3d9h", seed=1),
    call("expand", "AK,22-99=30 AA-TT=70"),
    call("expand", "AA**{ds}", game="plo4", board="Ks7h2d", dead="3c"),
    call("expand", "[***]", size=3, syntax="slice"),
    call("expand", "15%", ordering="malmuth"),
    call("expand", "evdiff%B>50", syntax="filter", strategy=STRATEGY, pot=10),
    call("expand", "ev>3", syntax="filter", strategy=MONKER),
    call("expand", "eq>0.6", syntax="filter", board="Ks7h2d9c4c", versus="TT+"),
    call("expand", Expansion(PAIRS.astype(np.uint8), np.ones(3), "stove", [])),
    call("expand", [PAIRS.tolist(), np.array([2, 1, 0], np.float16)]),
    call("evaluate", "AsKs", "QsJsTs"),
    call("evaluate", HOLE, MIXED_BOARDS),
    call("evaluate", HOLE.astype(">i4"), RIVERS.tolist()),
    call("evaluate", np.asfortranarray(CARDS[:, :4]), RIVERS, game="plo4_hilo"),
    call("evaluate", ["AsAh", "KsKh", "QsQh", "JsJh"], "2c3d9h"),
    call("evaluate", np.empty((0, 2), np.uint8)),
    call("equity_batch", HANDS, MIXED_BOARDS, seed=1),
    call("equity_batch", HALF_KNOWN, method="sample", trials=500, seed=1, first_row=10**12),
    call("equity_batch", HALF_KNOWN, method="sample", trials=50, seed=1, first_row=range(7, 0, -1)),
    call("equity_batch", OMAHA, FLOPS, game="plo4", dead=CARDS[:, 11:], seed=1),
    call("equity_batch", changed(HANDS, (5, 1, 0), 1000), FLOPS, seed=1),
    call("equity_batch", changed(HANDS, (4, 1), 7), "2c3d9h", dead="As", seed=1),
    call("equity_batch", HANDS[:5], ["2c3d9h", "", "2c2c9h", "junk", "2c3d9hTs"], seed=1),
    call("equity_batch", [TWO, ["AA", "ZZ!"], TWO, ["77", "AK"], ["ZZ!", "AA"]], FLOPS[:5], seed=1),
    call("equity_batch", np.array([["T9s+", "1%"]] * 4), trials=500, ordering="malmuth", seed=1),
    call("equity_batch", [["KT+", "KT+"]] * 4, "2c3d9h", syntax=["stove", "slice"], seed=1),
    call("equity_batch", np.empty((0, 2, 2), np.uint8), seed=1),
    call("hand_equities", ["TT+,AK", "random"], board="Ks7h2d", seed=1),
    call("hand_equities", ["AA", "KK", "random"], method="sample", trials=300, seed=1),
    call("showdown_values", WEIGHTS, "Ks7h2d9cAh"),
    call("showdown_values", WEIGHTS.astype(np.float32), "Ks7h2d9c", dead="2c"),
    call("showdown_values", [1, 2], "2c3d7h", game="plo8", hands=["AsAh4c5c", "KsKhQdJd"]),
    call("range_equities", WEIGHTS, RIVERS),
    call("range_equities", WEIGHTS.astype(np.float32), "Ks7h2d9c"),
    call("equity_matrix", "Ks7h2d9c4c"),
    call("next_card_equities", TWO, board="Ks7h2d", seed=1),
    call("next_card_equities", TWO, board="Ks7h2d9c", method="sample", trials=300, seed=1),
    call("flop_equities", TWO, board="Ks7h", seed=1),
    call("flop_equities", TWO, board="Ks", method="sample", target_stderr=0.03, seed=1),
    call("features", HOLE, CARDS[:, 8:12], seed=1),
    call("features", HOLE, RIVERS[0], opponents=2, dtype="float32", blocked="zero", seed=1),
    call("features", HOLE, RIVERS, names=["ochs", "histogram"], bins=4, clusters=TWO, seed=1),
    call("features", CARDS[:, :4], FLOPS, game="plo4", names=["ehs"], trials=200, seed=1),
    call("symbols", HOLE, MIXED_BOARDS, ["pokerval", "nouts", "f$big"], formulas=FILE),
    call("symbols", HOLE, FLOPS, "prwin", opponents=np.arange(1, 8), trials=300, seed=1),
    call("formula", "pot * nouts + call", HOLE, FLOPS, variables={"pot": range(7), "call": 0.5}),
    call("formula", "prwin", HOLE, opponents=3, trials=300, seed=1, first_row=40),
    call("formula_average", "nsuited == 4", "AKs", street="flop", seed=1),
    call("formula_average", "k * nouts", PAIRS, board="2c3d9h", variables={"k": 2}, seed=1),
    call("query", QUERY, seed=1),
    call(
        "query",
        f"{QUERY} where inRange(a, '0.3%')",
        ordering=["AKs"],
        method="sample",
        trials=99,
        seed=1,
    ),
]

BAD = [
    call("equity", ["AK", "QQ,J#"]),
    call("equity", ["AK", "QQ," * 2000 + "J#"]),
    call("equity", ["AA", "AA", "AA"]),
    call("equity", ["AsKs", "QQ"], board="AsKd2c"),
    call("equity", TWO, board="2c3c4c5c6c7c"),
    call("equity", TWO, dead="2c2c"),
    call("equity", ["random"] * 24),
    call("equity", []),
    *(call("equity", TWO, folded=folded) for folded in ("JJ", ["JJ", "J#"], [None], ["AA"] * 2)),
    *(call("equity", TWO, runs=runs) for runs in (0, 10, 1.5, None)),
    call("equity", TWO, shares="yes"),
    call("equity", ["", "AA"]),
    call("equity", [(PAIRS, [1, math.nan, 1]), "77"]),
    call("equity", ["77", (PAIRS, [1, -1, 1])]),
    call("equity", ["77", (PAIRS, [1, 1])]),
    call("equity", ["77", PAIRS * 1.0]),
    call("equity", ["77", PAIRS + 256]),
    call("equity", TWO, game=""),
    call("equity", TWO, method=""),
    call("equity", TWO, syntax=""),
    call("equity", TWO, syntax=[]),
    call("equity", TWO, syntax=["stove"] * 3),
    call("equity", TWO, method="sample", target_stderr=0.0),
    call("equity", TWO, method="sample", target_stderr=math.nan),
    call("equity", TWO, method="sample", trials=10**13),
    call("equity", TWO, stakes=[1, math.nan]),
    call("equity", TWO, stakes=[1, 2], pot=-1.0),
    call("equity", ["1%", "AA"], ordering=""),
    call("equity", ["random"] * 6, game="plo4", method="exact"),
    call("expand", "AA:0,5"),
    call("expand", "(" * 5000),
    call("expand", "AA", size=7),
    call("expand", "ev>0", syntax="filter", strategy=Strategy([])),
    call("evaluate", changed(HOLE, 5, 9), FLOPS),
    call("evaluate", changed(HOLE, (5, 1), 52), FLOPS),
    call("evaluate", HOLE * 1.0),
    call("evaluate", CARDS[:, :3]),
    call("evaluate", HANDS),
    call("evaluate", ""),
    call("equity_batch", HOLE),
    call("equity_batch", HANDS * 1.0),
    call("equity_batch", HANDS, game="plo4"),
    call("hand_equities", ["AK", "Q#"]),
    call("showdown_values", WEIGHTS[:, :100], "Ks7h2d9cAh"),
    call("showdown_values", changed(WEIGHTS, (5, 7), math.nan), "Ks7h2d9cAh"),
    call("showdown_values", [1, 1], "Ks7h2d9cAh", hands=["QsQh", "QhQs"]),
    call("range_equities", WEIGHTS[:, :100], RIVERS),
    call("range_equities", changed(WEIGHTS, (5, 7), math.nan), RIVERS),
    call("range_equities", WEIGHTS, changed(RIVERS, 4, 9)),
    call("equity_matrix", "Ks7hKs"),
    call("next_card_equities", TWO, board="Ks7h2d9c4c"),
    call("flop_equities", TWO, board="Ks7h2d9c"),
    call("features", HOLE, RIVERS, names=["luck"]),
    call("features", HOLE, RIVERS, clusters=[]),
    call("features", changed(HOLE, 6, 9), RIVERS),
    call("symbols", HOLE, FLOPS, ["nout"]),
    call("symbols", HOLE, FLOPS, ["prwin"], opponents=0),
    call("symbols", HOLE, FLOPS, ["prwin"], opponents=changed(np.ones(7), 4, 23)),
    call("formula", "1 / n", HOLE, FLOPS, variables={"n": changed(np.ones(7), 5, 0)}),
    call("formula", "n", HOLE, FLOPS, variables={"n": math.nan}),
    call("formula", "f$a", HOLE, formulas="##f$a##\nf$b\n##f$b##\nf$a"),
    call("formula", "1 +", HOLE),
    call("formula_average", "1", "AA", street=""),
    call("query", ""),
    call("query", QUERY + " " * 2000 + "where 1"),
    call("equity", TWO, stakes=[1, 2], pot=True),
    call("equity", TWO, progress=1),
    call("equity", TWO, versus=7),
    call("equity", TWO, second_board=2.5),
    *(call("equity", TWO, trials=trials) for trials in (0, -1, 1.5, math.nan, True, "9")),
    *(call("equity", TWO, seed=seed) for seed in (-1, 2**64, 0.5, "1")),
    *(call("equity", TWO, timeout=timeout) for timeout in (-1, math.nan, "1")),
    call("equity", **ENDLESS, timeout=0),
    *(call("equity", TWO, **{name: None}) for name in ("game", "method", "syntax")),
    *(call("equity", TWO, stakes=stakes) for stakes in ([], 5, [[1, 2]], ["a", "b"])),
    *(call("equity", TWO, board=board) for board in ([0, 0, 1], [0, 1, 52], [0.0, 1.0, 2.0])),
    *(call("equity", ranges) for ranges in ("AK", None, ["AK", None], ["AK", b"QQ"])),
    call("equity", TWO, method="sample", trials=10**30),
    call("equity", TWO, target_stderr="0.1"),
    call("equity", ["AK", "Q\ud800"]),
    call("expand", "AA", size=0),
    call("expand", "1%", ordering=7),
    call("expand", "ev>0", syntax="filter", strategy="bet"),
    call("evaluate", HOLE, FLOPS[:4]),
    call("evaluate", [[1, 2], [3]]),
    call("equity_batch", HANDS, FLOPS[:4]),
    call("equity_batch", HANDS, dead=FLOPS[:4]),
    call("equity_batch", HANDS, first_row=-1),
    call("equity_batch", HANDS, trials=0),
    call("equity_batch", [TWO, ["AA"]]),
    call("equity_batch", TWO),
    call("range_equities", WEIGHTS, RIVERS[:4]),
    call("features", HOLE, RIVERS, opponents=23),
    call("features", HOLE, RIVERS, dtype="int8"),
    call("features", HOLE, RIVERS, blocked="skip"),
    call("features", HOLE, RIVERS, bins=0),
    call("features", HOLE, RIVERS, bins=2**40),
    call("symbols", HOLE, FLOPS, [7]),
    call("symbols", HOLE, FLOPS, ["prwin"], opponents=[1, 2]),
    call("formula", None, HOLE),
    call("formula", "n", HOLE, variables={"n": "1"}),
    call("formula", "n", HOLE, variables={"n": [1]}),
]


class Awaited:
    """An AsyncClient, called as if it blocked."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        method = getattr(self.client, name)
        return lambda *args, **options: asyncio.run(method(*args, **options))


@pytest.fixture(scope="module")
def remotes(server, remote):
    awaited = Awaited(AsyncClient(server.address))
    with Client(server.address, part_rows=3) as cutting:
        yield remote, cutting, awaited
    awaited.close()


def outcome(api, method, args, options):
    """The result or the error. Any exception that is not our own fails the test."""
    args = [iter(each) if isinstance(each, Iterator) else each for each in args]
    try:
        return getattr(api, method)(*args, **options)
    except EquityError as error:
        return error


@pytest.mark.parametrize(
    ("good", "method", "args", "options"),
    [pytest.param(True, *case.values, id=f"good-{case.id}") for case in GOOD]
    + [pytest.param(False, *case.values, id=f"bad-{case.id}") for case in BAD],
)
def test_same_outcome(engine, remotes, good, method, args, options):
    expected = outcome(engine, method, args, options)
    assert isinstance(expected, EquityError) != good, expected
    for remote in remotes:
        found = outcome(remote, method, args, options)
        if remote is remotes[1] and not good and "shape" in expected.cause:
            assert type(found) is type(expected)  # a server names the shape of the part that it got
        else:
            assert_same(found, expected)


@pytest.mark.parametrize("method", METHODS)
def test_any_value_of_any_argument_has_the_same_outcome(engine, remote, method):
    args, options = next((case.values[1:] for case in GOOD if case.id == method), ((), {}))
    given = inspect.signature(getattr(engine, method)).bind(*args, **options).arguments
    for name in METHODS[method].arguments:
        for value in (True, -1, 2.5, "?", b"AA", [None], {"a": "b"}, object()):
            odd = given | {name: value}
            found, expected = (outcome(api, method, (), odd) for api in (remote, engine))
            assert isinstance(expected, EquityError) == isinstance(found, EquityError), odd
            assert_same(found, expected, f"{name}={value!r}")


def test_every_method_is_compared():
    assert {case.values[0] for case in GOOD} | {"info"} == set(METHODS)


def test_every_method_has_a_request_and_an_awaitable_form():
    for owner in (Api, AsyncApi):
        assert {name for name in vars(owner) if not name.startswith("_")} == set(METHODS)
    for method in METHODS:
        assert getattr(Engine, method) is getattr(Client, method)
        assert inspect.iscoroutinefunction(getattr(AsyncClient, method))


@pytest.mark.parametrize("method", METHODS)
def test_every_argument_has_a_request_field_a_proto_field_and_documentation(method):
    """The codec skips an argument that has no proto field, so only this test would notice."""
    declared, function = METHODS[method].arguments, getattr(Api, method)
    assert set(inspect.signature(function).parameters) == {"self", "timeout", *declared}

    carried = set()
    for field in message_types(RPCS[method].name)[0].DESCRIPTOR.fields:
        grouped = field.message_type is not None and field.message_type.name in codec.GROUPS
        carried |= set(field.message_type.fields_by_name) if grouped else {field.name}
    carried -= {*codec.LIST_FORMS, "ranges"} if method == "equity_batch" else {*codec.LIST_FORMS}
    local = {"progress", "output"}
    assert carried == {each.proto or name for name, each in declared.items()} - local

    described = " ".join(re.findall(r"^ +([\w, ]+): ", function.__doc__, re.M))
    assert set(declared) <= set(re.findall(r"\w+", described))


def test_info_adds_the_servers_limits(engine, remotes):
    expected = engine.info()
    for info in (remote.info() for remote in remotes):
        assert (info.version, info.backend) == (expected.version, "cpu")
        assert (info.devices, info.sampler_version) == (expected.devices, expected.sampler_version)
        server_limits = {"max_message_bytes": 2**27, "max_queue": 512, "max_long_calls": 384}
        assert info.limits == expected.limits | server_limits


def test_progress_converges_on_the_plain_answer(remote, remotes):
    question = {"ranges": ["random"] * 6, "game": "plo4", "trials": 3_000_000, "seed": 5}
    expected = remote.equity(**question)
    for each in (remote, remotes[2]):
        reports = []
        assert_same(each.equity(**question, progress=reports.append), expected)
        assert reports
        assert [report.trials for report in reports] == sorted(report.trials for report in reports)
        last = reports[-1]
        assert 0 < last.stderr[0] < 0.05
        assert last.equity == pytest.approx([1 / 6] * 6, abs=6 * max(last.stderr))


def test_a_drawn_seed_repeats_a_split_batch(engine, remotes):
    drawn = remotes[1].equity_batch(HALF_KNOWN, method="sample", trials=500)
    assert_same(
        drawn, engine.equity_batch(HALF_KNOWN, method="sample", trials=500, seed=drawn.seed)
    )

"""Calls written against release 5544621, as (method, arguments, options). Never update them.

``python calls.py HOST:PORT FOLDER`` makes them with the client in that folder, and prints the
outcomes as a pickle of plain values, which loads without that client.
"""

import asyncio
import dataclasses
import math
import pickle
import sys

import numpy as np

import gpu_equity_client
from gpu_equity_client import (
    Action,
    AsyncClient,
    Client,
    EquityError,
    Expansion,
    Strategy,
    encodings,
)

CARDS = (
    np.random.default_rng(0)
    .permuted(np.tile(np.arange(52, dtype=np.uint8), (7, 1)), axis=1)[:, :13]
    .copy()
)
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


def call(method_name, /, *args, **options):
    return method_name, args, options


def changed(array, index, value):
    copy = np.array(array, type(value))
    copy[index] = value
    return copy


GOOD = [
    call("equity", ["AhKh", "QsQd"], board="2h7h9c", seed=0),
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
    call("range_equities", WEIGHTS, RIVERS),
    call("range_equities", WEIGHTS.astype(np.float32), "Ks7h2d9c"),
    call("equity_matrix", "Ks7h2d9c4c"),
    call("next_card_equities", TWO, board="Ks7h2d", seed=1),
    call("next_card_equities", TWO, board="Ks7h2d9c", method="sample", trials=300, seed=1),
    call("features", HOLE, CARDS[:, 8:12], seed=1),
    call("features", HOLE, RIVERS, names=["ochs", "histogram"], bins=4, clusters=TWO, seed=1),
    call("features", CARDS[:, :4], FLOPS, game="plo4", names=["ehs"], trials=200, seed=1),
    call("symbols", HOLE, MIXED_BOARDS, ["pokerval", "nouts", "f$big"], formulas=FILE),
    call("symbols", HOLE, FLOPS, "prwin", opponents=np.arange(1, 8), trials=300, seed=1),
    call("formula", "pot * nouts + call", HOLE, FLOPS, variables={"pot": range(7), "call": 0.5}),
    call("formula", "prwin", HOLE, opponents=3, trials=300, seed=1, first_row=40),
    call("formula_average", "nsuited == 4", "AKs", street="flop", seed=1),
    call("formula_average", "k * nouts", PAIRS, board="2c3d9h", variables={"k": 2}, seed=1),
]

# Calls that the client sends and the server refuses.
BAD = [
    call("equity", ["AK", "QQ,J#"]),
    call("equity", ["AK", "QQ," * 2000 + "J#"]),
    call("equity", ["AA", "AA", "AA"]),
    call("equity", ["AsKs", "QQ"], board="AsKd2c"),
    call("equity", TWO, board="2c3c4c5c6c7c"),
    call("equity", TWO, dead="2c2c"),
    call("equity", ["random"] * 24),
    call("equity", []),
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
    call("range_equities", WEIGHTS[:, :100], RIVERS),
    call("range_equities", changed(WEIGHTS, (5, 7), math.nan), RIVERS),
    call("range_equities", WEIGHTS, changed(RIVERS, 4, 9)),
    call("equity_matrix", "Ks7hKs"),
    call("next_card_equities", TWO, board="Ks7h2d9c4c"),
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
]


def plain(value):
    """A result or an error, with a dict in place of each of the client's own classes."""
    if isinstance(value, EquityError):
        details = {
            name: getattr(value, name) for name in ("cause", "seat", "text", "position", "limit")
        }
        return {"error": type(value).__name__, **details}
    if dataclasses.is_dataclass(value):
        return {x.name: plain(getattr(value, x.name)) for x in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def outcome(api, method, arguments, options):
    try:
        result = getattr(api, method)(*arguments, **options)
        return plain(asyncio.run(result) if asyncio.iscoroutine(result) else result)
    except EquityError as error:
        return plain(error)


def main(address, folder):
    assert gpu_equity_client.__file__.startswith(folder), gpu_equity_client.__file__
    clients = Client(address), Client(address, part_rows=3), AsyncClient(address)
    reports = []
    watched = {"method": "sample", "trials": 3_000_000, "progress": reports.append}
    clients[0].equity(["random"] * 6, game="plo4", **watched)
    found = {
        "good": [[outcome(client, *each) for client in clients] for each in GOOD],
        "bad": [[outcome(client, *each) for client in clients[::2]] for each in BAD],
        "info": plain(clients[0].info()),
        "progress": plain(reports),
    }
    for client in clients:
        client.close()
    pickle.dump(found, sys.stdout.buffer)


if __name__ == "__main__":
    main(*sys.argv[1:])

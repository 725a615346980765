"""Every container gives the result of the same data as plain NumPy arrays or text."""

import dataclasses

import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gpu_equity_client import Action, Client, InvalidInputError, Strategy, parse_cards
from gpu_equity_client.encodings import combo_index, combos, decode, encode
from gpu_equity_client.inputs import InputWarning

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

FLOP = "2c7d9h"
HOLES = ["AsKs", "QdQh", "Th3c", "5s4s"]
BOARDS = ["2c7d9h", "2c7d9hJs", "", "2d7s9cJdAh"]


class Tensor:
    """As much of a torch tensor as the reader uses. NumPy cannot import bfloat16 by DLPack."""

    def __init__(self, array):
        self.array, self.dtype = array, f"torch.{array.dtype.name}"

    def detach(self):
        return self

    cpu = detach

    def float(self):
        return Tensor(self.array.astype(np.float32))

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def lists(texts):
    return [list(parse_cards(text)) for text in texts]


def cells(rows):
    width = max(map(len, rows))
    return [[*row, *[None] * (width - len(row))] for row in rows]


def padded(texts):
    return np.array([[255 if x is None else x for x in row] for row in cells(lists(texts))], "u1")


def singles(texts):
    return [[text[at : at + 2] for at in range(0, len(text), 2)] for text in texts]


def rlcard(texts):
    return [[card[1].upper() + card[0] for card in row] for row in singles(texts)]


def nulls(rows):
    return [row or None for row in rows]


def columns(rows):
    return {f"c{n}": list(column) for n, column in enumerate(zip(*cells(rows), strict=True))}


def fixed(texts):
    rows = cells(lists(texts))
    return pa.array(rows, pa.list_(pa.int8(), len(rows[0])))


CARD_FORMS = {
    "ragged": lists,
    "ragged arrays": lambda x: [np.array(row, np.int8) for row in lists(x)],
    "None cards": lambda x: cells(lists(x)),
    "None rows": lambda x: nulls(lists(x)),
    "singles": singles,
    "rlcard": rlcard,
    "iterator": iter,
    "iterators": lambda x: map(iter, lists(x)),
    "U": np.array,
    "S": lambda x: np.array(x, "S"),
    "StringDType": lambda x: np.array(nulls(x), np.dtypes.StringDType(na_object=None)),
    "object": lambda x: np.array(cells(singles(x)), object),
    "masked": lambda x: np.ma.array(padded(x) % 255, mask=padded(x) == 255, dtype=np.int8),
    "masked rows": lambda x: list(np.ma.array(padded(x) % 255, mask=padded(x) == 255)),
    "masked texts": lambda x: np.ma.array([t or "3h" for t in x], mask=[not t for t in x]),
    "tensor": lambda x: Tensor(padded(x)),
    "pandas str": lambda x: pd.Series(nulls(x), index=range(len(x), 0, -1)),
    "pandas string": lambda x: pd.Series(nulls(x), dtype="string"),
    "pandas category": lambda x: pd.Series(nulls(x), dtype="category"),
    "pandas lists": lambda x: pd.Series(nulls(lists(x))),
    "pandas arrow": lambda x: fixed(x).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas parquet": lambda x: pa.array(nulls(lists(x))).to_pandas(),
    "pandas NaN": lambda x: pd.DataFrame(columns(lists(x))),
    "pandas nullable": lambda x: pd.DataFrame(columns(lists(x)), dtype="Int8"),
    "pandas singles": lambda x: pd.DataFrame(columns(singles(x))),
    "pandas one column": lambda x: pd.DataFrame({"x": x}),
    "polars str": lambda x: pl.Series(nulls(x)),
    "polars category": lambda x: pl.Series(nulls(x), dtype=pl.Categorical),
    "polars lists": lambda x: pl.Series(lists(x)),
    "polars null lists": lambda x: pl.Series(nulls(rlcard(x))),
    "polars arrays": lambda x: pl.from_arrow(fixed(x)),
    "polars frame": lambda x: pl.DataFrame(columns(lists(x))),
    "polars singles": lambda x: pl.DataFrame(columns(singles(x))),
    "arrow str": lambda x: pa.array(nulls(x)),
    "arrow large str": lambda x: pa.array(nulls(x), pa.large_string()),
    "arrow dictionary": lambda x: pa.array(nulls(x)).dictionary_encode(),
    "arrow lists": lambda x: pa.array([[1], *nulls(lists(x))])[1:],
    "arrow fixed": lambda x: fixed(x[:1] + x)[1:],
    "arrow chunks": lambda x: pa.chunked_array([singles(x[:1]), singles(x[1:])]),
    "arrow table": lambda x: pa.table(columns(lists(x))),
    "arrow batch": lambda x: pa.record_batch(columns(singles(x))),
}
NUMBER_FORMS = {
    "iterator": iter,
    "object": lambda x: np.array(x, object),
    "masked": np.ma.array,
    "bfloat16": lambda x: np.array(x, ml_dtypes.bfloat16),
    "bfloat16 tensor": lambda x: Tensor(np.array(x, ml_dtypes.bfloat16)),
    "pandas": pd.Series,
    "pandas nullable": lambda x: pd.Series(x, dtype="Float32"),
    "pandas category": lambda x: pd.Series(x, dtype="category"),
    "pandas frame": lambda x: pd.DataFrame({"x": x}),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda x: pa.chunked_array([x[:1], x[1:]], pa.float64()),
}
LIST_FORMS = {
    "iterator": iter,
    "U": np.array,
    "S": lambda x: np.array(x, "S"),
    "pandas": pd.Series,
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow cell": lambda x: pa.array([x])[0],
}


def each(forms):
    return pytest.mark.parametrize("form", forms.values(), ids=forms)


def same(found, expected):
    if dataclasses.is_dataclass(found):
        found, expected = dataclasses.asdict(found), dataclasses.asdict(expected)
        found.pop("seed", None), expected.pop("seed", None)
    np.testing.assert_equal(found, expected)


@each(CARD_FORMS)
def test_rows_of_cards(api, form):
    hands, weights = padded(HOLES)[:, None].repeat(2, axis=1), np.ones((4, 1326))
    hands[:, 1] = 24, 25
    dead = ["6c", "", "6d6h", "6s"]
    for call in (
        lambda f: api.evaluate(f(HOLES), f(BOARDS)),
        lambda f: api.features(f(HOLES), f(BOARDS), names=["strength"]),
        lambda f: api.symbols(f(HOLES), f(BOARDS), names=["pokerval"]),
        lambda f: api.formula("pokerval", f(HOLES), f(BOARDS)),
        lambda f: api.equity_batch(hands, f(BOARDS), dead=f(dead), trials=64, seed=1),
        lambda f: api.range_equities(weights[:3], f(BOARDS[1:])),
        lambda f: api.expand(f(HOLES)),
        lambda f: api.equity([(f(HOLES), [1, 2, 3, 4]), "JJ"], board=FLOP),
        lambda f: combo_index(f(HOLES)),
        lambda f: encode(f(BOARDS), "winholdem"),
    ):
        same(call(form), call(padded))


SETS = {
    "list": lambda x: singles([x])[0],
    "spaced": lambda x: [f" {card}" for card in singles([x])[0]],
    "rlcard": lambda x: rlcard([x])[0],
    "iterator": lambda x: iter(parse_cards(x)),
    "U": lambda x: np.array(singles([x])[0]),
    "pandas": lambda x: pd.Series(singles([x])[0]),
    "polars": lambda x: pl.Series(parse_cards(x)),
    "arrow text cell": pa.scalar,
    "arrow list cell": lambda x: pa.scalar(parse_cards(x)),
}


@each(SETS)
def test_one_hand_or_board(api, form):
    for call in (
        lambda f: api.equity([f("AsKs"), "QQ"], board=f(FLOP), dead=f("3c3d")),
        lambda f: api.equity(["AsKs", "QQ"], board=FLOP, second_board=f("3c4c5c6c"), seed=1),
        lambda f: api.hand_equities(["AKs", "QQ"], board=f(FLOP), dead=f("3c")),
        lambda f: api.next_card_equities(["AsKs", "QQ"], board=f(FLOP)),
        lambda f: api.expand("77", board=f(FLOP), dead=f("7s")),
        lambda f: api.evaluate(f("AsKs"), f(FLOP)),
        lambda f: api.evaluate(HOLES, f(FLOP)),
        lambda f: api.features(f("AsKs"), f(FLOP), names=["strength"]),
        lambda f: api.formula_average("ishipair", "AKs", board=f(FLOP)),
        lambda f: api.equity_batch([HOLES[:2]] * 4, f(FLOP), dead=f("3c3d")),
        lambda f: api.range_equities(np.ones(1326), f(FLOP + "JsQs")),
    ):
        found, expected = call(form), call(str)
        for result in (found, expected):
            for player in getattr(result, "players", ()):
                player.syntax = ""
        same(found, expected)


def test_a_board_for_the_matrix(api):
    same(api.equity_matrix(["C2", "D7", "H9", "SJ", "SQ"]), api.equity_matrix(FLOP + "JsQs"))


def test_three_cards_for_three_rows_are_one_flop_with_a_warning(api):
    for call in (
        lambda board: api.evaluate(HOLES[:3], board),
        lambda board: api.features(HOLES[:3], board, names=["strength"]),
        lambda board: api.symbols(HOLES[:3], board, names=["pokerval"]),
        lambda board: api.equity_batch([HOLES[:2]] * 3, board),
        lambda board: api.range_equities(np.ones((3, 1326)), board),
    ):
        with pytest.warns(InputWarning, match="one board, 2c7d9h, for all 3 rows") as caught:
            found = call(["2c", "7d", "9h"])
        assert [warning.filename for warning in caught] == [__file__]
        same(found, call(FLOP))


def test_one_card_per_row_stays_so_however_the_rows_are_cut(engine, server):
    hands, cards = [HOLES[:2]] * 6, ["2c", "7d", "9h", "Ac", "Qs", "Kd"]
    options = {"trials": 64, "seed": 1, "method": "sample"}
    expected = engine.equity_batch(hands, padded(cards), **options)
    with Client(server.address, part_rows=3) as client:
        for api in (engine, client):
            same(api.equity_batch(hands, cards, **options), expected)
            same(api.equity_batch(hands[:3], singles(cards[:3]), **options).win, expected.win[:3])
            with pytest.warns(InputWarning, match="dead was read as one card per row"):
                found = api.equity_batch(hands, dead=cards, **options)
            same(found, api.equity_batch(hands, dead=padded(cards), **options))


def test_rlcard_strings_are_the_cards_of_its_numbers():
    names = [suit + rank for suit in "SHDC" for rank in "A23456789TJQK"]
    same(encode(names, "gpu-equity")[:, 0], decode(range(52), "rlcard"))


@each(NUMBER_FORMS)
def test_numbers(api, form):
    weights = (np.arange(1326) % 5 / 4).tolist()

    def strategy(f):
        actions = [Action("F", f([1.0, 0, 0.5, 0]), f([0.0] * 4)), Action("B", f([0.0, 1, 0.5, 1]))]
        return Strategy(actions, HOLES, f([1.0, 1, 0.5, 1]))

    for call in (
        lambda f: api.expand((HOLES, f([1.0, 0.5, 0.25, 2.0]))),
        lambda f: api.expand(f(weights)),
        lambda f: api.expand("*", strategy=strategy(f)),
        lambda f: api.range_equities(f(weights), FLOP + "Js"),
        lambda f: api.equity(["AsKs", "QQ"], board=FLOP, stakes=f([5.0, 8.0])),
        lambda f: api.formula("x * 2", HOLES[:2], FLOP, variables={"x": f([0.5, 3.0])}),
        lambda f: api.symbols(HOLES[:2], FLOP, names=["nopponents"], opponents=f([1.0, 3.0])),
    ):
        same(call(form), call(np.array))


@pytest.mark.parametrize(
    "form",
    [
        list,
        pd.Series,
        pl.Series,
        pa.array,
        lambda x: pd.array(x, "Float64"),
        lambda x: np.ma.array([1.0] * len(x), mask=[each is None for each in x]),
    ],
)
def test_a_missing_number_is_never_used(api, form):
    two, all_hands = form([1.0, None]), form([1.0, None] + [1.0] * 1324)
    for call in (
        lambda: api.expand((HOLES[:2], two)),
        lambda: api.expand(all_hands),
        lambda: api.range_equities(all_hands, FLOP),
        lambda: api.equity(["AA", "KK"], stakes=two),
        lambda: api.formula("x", HOLES[:2], FLOP, variables={"x": two}),
        lambda: api.symbols(HOLES[:2], FLOP, names=["pokerval"], opponents=two),
        lambda: decode(two, "rlcard"),
    ):
        with pytest.raises(InvalidInputError, match=r"\[1\] is missing"):
            call()


@each(LIST_FORMS)
def test_lists_of_ranges_and_names(api, form):
    for call in (
        lambda f: api.equity(f(["AA", "KK"]), board=FLOP, syntax=f(["stove", "ppt"])),
        lambda f: api.hand_equities(f(["AA", "KK"]), board=FLOP),
        lambda f: api.next_card_equities(f(["AA", "KK"]), board=FLOP),
        lambda f: api.features(HOLES, FLOP, names=f(["ochs"]), clusters=f(["AA", "KK"])),
        lambda f: api.symbols(HOLES, FLOP, names=f(["pokerval", "ishipair"])),
        lambda f: api.equity_batch([f(["AA", "KK"]), f(["QQ", "JJ"])], FLOP),
    ):
        same(call(form), call(list))


def test_the_hands_of_a_batch(api):
    rows = [["AsKs", "QdQh"], ["Th3c", "5s4s"]]
    expected = api.equity_batch(rows, FLOP)
    for form in (list, singles, rlcard, lists):
        nested = [form(row) for row in rows]
        seats = {"hero": [row[0] for row in nested], "villain": [row[1] for row in nested]}
        for hands in (
            *(make(nested) for make in (list, iter, np.array, pd.Series, pl.Series, pa.array)),
            *(make(seats) for make in (pd.DataFrame, pl.DataFrame, pa.table)),
        ):
            same(api.equity_batch(hands, FLOP), expected)

    unknown = api.equity_batch([[[51, 47], [255, 255]]], FLOP, seed=1)
    masked = np.ma.masked_less([[[51, 47], [4, 5]]], 9)
    for hands in (masked, [[[51, 47], None]], pa.array([[["As", "Ks"], [None, None]]])):
        same(api.equity_batch(hands, FLOP, seed=1), unknown)


def test_the_forms_of_a_weighted_range(api):
    expected = api.expand("AKs,QQ:0.5")
    weights, frame = np.zeros(1326), expected.to_frame()
    weights[combo_index(expected.cards)] = expected.weights
    first, second = expected.cards.T
    for given in (
        weights,
        frame,
        pl.from_pandas(frame),
        pa.table({"first": first, "Weight": expected.weights, "second": second}),
        frame.set_index("cards")["weights"],
        pd.Series(weights, [f"{a}{b}" for a, b in names(combos())]).sample(frac=1, random_state=0),
    ):
        for game in (
            ("holdem", "shortdeck") if len(given) < 1326 or given is weights else ["holdem"]
        ):
            found = api.expand(given, game=game)
            same((found.cards, found.weights), (expected.cards, expected.weights))
    both = api.equity(np.stack([weights, np.ones(1326)]), board=FLOP)
    assert both.players[0].equity == pytest.approx(
        api.equity([expected, "random"], board=FLOP).players[0].equity
    )
    assert len(api.expand([["As", "Ks"], ["Qd", "Qh"]]).cards) == 2


def names(cards):
    return [["23456789TJQKA"[card // 4] + "cdhs"[card % 4] for card in row] for row in cards]


@pytest.mark.parametrize("read", [pq.read_table, pd.read_parquet, pl.read_parquet])
def test_the_columns_of_our_own_files(api, cli, tmp_path, read):
    def written(command, source, *options):
        ran = cli(command, source, command, *options, "--backend", "cpu")
        assert ran.status == 0, ran.err
        return read(min((tmp_path / command).glob("*.parquet")))

    table = written("table", "preflop", "--features", "strength")
    for hole, board in (("hole", "board"), ("hole_cards", "board_cards")):
        found = api.features(table[hole], table[board], names=["strength"])
        same(found.strength, np.array(table["strength"]))

    lines = '{"ranges": ["AA", "KK"], "board": "2c7d9h"}\n{"ranges": ["AsKs", "QQ"], "dead": "2c"}'
    (tmp_path / "rows.jsonl").write_text(lines)
    table = written("batch", "rows.jsonl", "--exact")
    found = api.equity_batch(table["ranges"], table["board"], dead=table["dead"], method="exact")
    same(found.equity, np.array([*map(as_list, table["equity"])]))


def as_list(cell):
    return cell.as_py() if hasattr(cell, "as_py") else list(cell)

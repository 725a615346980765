"""Results print briefly, show as tables and turn into data frames."""

import dataclasses
import pickle
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from gpu_equity_client import CardError, EquityWarning, format_cards, results
from gpu_equity_client.display import Result

FLOP = "2c7d9h"
CALLS = {
    "EquityResult": lambda api: api.equity(["AA", "KK", "QQ"], trials=2000, method="sample"),
    "PlayerResult": lambda api: api.equity(["AA", "KK"], stakes=[5, 9]).players[1],
    "Progress": lambda api: results.Progress(0.5, 100, (0.25, 0.75), (0.01, 0.01)),
    "Expansion": lambda api: api.expand("AA", game="plo4"),
    "Evaluation": lambda api: api.evaluate(["AsKs"] * 1000, FLOP),
    "BatchResult": lambda api: api.equity_batch([["AA", "KK"], ["AA", "§"]], FLOP),
    "HandEquities": lambda api: api.hand_equities(["30%", "KK"], board=FLOP),
    "NextCardEquities": lambda api: api.next_card_equities(["AA", "KK"], board=FLOP),
    "FlopEquities": lambda api: api.flop_equities(["AA", "KK"], board=FLOP[:4]),
    "ShowdownValues": lambda api: api.showdown_values(np.ones((1, 1326)), FLOP + "JsQs"),
    "Features": lambda api: api.features("AsKsQdJd", FLOP, game="plo4", trials=32),
    "QueryResult": lambda api: api.query(
        "select avg(1), histogram(pocketPair(a)) as '<b>' from game='holdem', a='*'"
    ),
    "QueryColumn": lambda api: api.query("select avg(1) from game='holdem'").columns[0],
    "FormulaAverage": lambda api: api.formula_average("ishipair", "AsKs", board=FLOP),
    "Info": lambda api: api.info(),
}
ROWS = {
    "FlopEquities": 50,
    "QueryResult": 3,
    "EquityResult": 3,
    "Progress": 2,
    "Evaluation": 1000,
    "BatchResult": 2,
}


def test_every_result_class_is_a_result():
    classes = {name for name, kind in vars(results).items() if dataclasses.is_dataclass(kind)}
    assert classes - {"ClauseShare", "EquityWarning"} == set(CALLS)


@pytest.mark.parametrize("name", CALLS)
def test_repr_table_frame_and_pickle(api, name):
    result = CALLS[name](api)
    assert repr(result).startswith(name + "(")
    assert len(repr(result)) < 300
    assert "\n" not in repr(result)

    frame = result.to_frame()
    if hasattr(result, "cards"):
        assert frame["cards"].tolist() == [
            format_cards(np.sort(x, None)[::-1]) for x in result.cards
        ]
    else:
        assert len(frame) == ROWS.get(name, 1)

    page = ElementTree.fromstring(result._repr_html_())
    assert [cell.text for cell in page.findall("table/thead/tr/th")][1:] == list(frame)[:24]
    assert len(page.findall("table/tbody/tr")) == min(len(frame), 25)
    cut = len(frame) > 25 or frame.shape[1] > 24
    assert cut == (f"of {len(frame):,} rows" in "".join(page.itertext()))

    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_frame().equals(frame)
    assert not hasattr(copy, "__dict__")
    if type(result).__dataclass_params__.eq:
        assert copy == result


def test_frames_hold_the_results_figures(engine):
    result = CALLS["EquityResult"](engine)
    frame = result.to_frame()
    assert frame["equity"].tolist() == [player.equity for player in result.players]
    assert frame["trips"].tolist() == [player.categories["trips"] for player in result.players]
    assert frame.attrs["seed"] == result.seed

    batch = CALLS["BatchResult"](engine)
    frame = batch.to_frame()
    assert np.array_equal(frame[["win1", "win2"]], batch.win)
    assert frame["error"].isna().tolist() == [True, False]
    assert frame["error"][1] == str(batch.errors[1])

    features = CALLS["Features"](engine)
    frame = features.to_frame()
    assert frame["histogram3"][0] == features.histogram[0, 2]
    assert frame["ehs_stderr"][0] == features.stderr["ehs"][0] > 0


def test_results_with_no_rows(engine):
    for result in (
        engine.evaluate([], ""),
        engine.equity_batch([]),
        results.Progress(0, 0, (), ()),
    ):
        assert result.to_frame().empty
        assert "<tbody></tbody>" in result._repr_html_()
        assert len(repr(result)) < 200


def test_a_users_text_stays_text_and_is_cut_short(engine):
    batch = CALLS["BatchResult"](engine)
    text = "<script>alert(1)</script>" * 1000
    batch.errors[1], batch.backend = CardError(text), text
    batch.warnings[:] = [EquityWarning("code", text)] * 100
    page = batch._repr_html_()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "95 more warnings" in page
    assert len(page) < 4000


def test_without_pandas(engine, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    result = engine.expand("AA")
    assert "<td>" in result._repr_html_()
    with pytest.raises(ImportError, match=r"to_frame\(\) needs pandas"):
        result.to_frame()


def test_a_new_class_needs_no_display_code():
    @dataclasses.dataclass(slots=True)
    class Flops(Result):
        flops: np.ndarray
        equity: np.ndarray

    result = Flops(np.array([[0, 21, 30]], np.uint8), np.array([[0.25, 0.75]]))
    assert repr(result) == "Flops(flops=['9h7d2c'], equity=[[0.25, 0.75]])"
    assert result.to_frame().to_dict("records") == [
        {"flops": "9h7d2c", "equity1": 0.25, "equity2": 0.75}
    ]

"""Each stored release's client gets from today's server what today's engine gives in process."""

import json
import pickle

import numpy as np
import pytest

from tests.compat.calls import BAD, GOOD, outcome
from tests.compat.stored import HERE, RELEASES, run_against


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def old(request, server):
    client = f"{request.param}/contract.zip/client"
    return pickle.loads(run_against([client], "calls.py", server.address, client))


def assert_within(old, new, path="result"):
    """Every field that the old client knows has the same bits. Today's results may have more."""
    if isinstance(old, dict):
        assert isinstance(new, dict) and old.keys() <= new.keys(), (path, old, new)
        for key in old:
            assert_within(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(old, new, strict=True)):
            assert_within(*pair, f"{path}[{index}]")
    else:
        np.testing.assert_array_equal(old, new, err_msg=path, strict=isinstance(old, np.ndarray))


def refused(found):
    return isinstance(found, dict) and "error" in found


def each_of(calls):
    return pytest.mark.parametrize("index", range(len(calls)), ids=[call[0] for call in calls])


@each_of(GOOD)
def test_good_calls(old, engine, index):
    expected = outcome(engine, *GOOD[index])
    assert not refused(expected), expected
    for found in old["good"][index]:
        assert_within(found, expected)


@each_of(BAD)
def test_bad_calls(old, engine, index):
    expected = outcome(engine, *BAD[index])
    assert refused(expected)
    for found in old["bad"][index]:
        # The old client words some faults itself, so the sentence may differ.
        assert refused(found) and found["cause"]
        assert_within(found, expected | {"cause": found["cause"]})


def test_info(old, remote):
    assert_within(old["info"], outcome(remote, "info", (), {}))


def test_progress(old):
    last = old["progress"][-1]
    assert last["equity"] == pytest.approx([1 / 6] * 6, abs=6 * max(last["stderr"]))


def test_every_method_is_called():
    names = json.loads((HERE / "releases/5544621/surface.json").read_text())["names"]
    methods = {name for name in names["gpu_equity_client:Client"]["members"] if name[0] != "_"}
    assert {call[0] for call in GOOD} == {call[0] for call in BAD} == methods - {"info", "close"}


@pytest.mark.parametrize("new", [{}, {"a": [np.ones(2)]}, {"a": [np.zeros(2, np.float32)]}])
def test_a_lost_field_or_another_value_or_dtype_is_caught(new):
    with pytest.raises(AssertionError):
        assert_within({"a": [np.zeros(2)]}, new)

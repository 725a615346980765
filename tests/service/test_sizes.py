"""Calls and answers that pass the size of one message."""

import tracemalloc

import numpy as np
import pytest

from gpu_equity_client import CardError, Client, RangeError, batches, format_cards
from gpu_equity_client.transport import Call
from tests.service.helpers import assert_same, deal


@pytest.fixture
def streams(monkeypatch):
    """The requests of each stream that a client opens."""
    opened = []
    start = Call._start

    def spy(self, rpc, requests, deadline):
        opened.append(list(requests))
        return start(self, rpc, iter(opened[-1]), deadline)

    monkeypatch.setattr(Call, "_start", spy)
    return opened


def test_a_plo5_range_travels_both_ways(remote, engine):
    expansion = remote.expand("!A", game="plo5", syntax="filter")
    assert len(expansion.cards) == 1_712_304  # 48 choose 5
    assert_same(expansion, engine.expand("!A", game="plo5", syntax="filter"))
    question = {"game": "plo5", "method": "sample", "trials": 2000, "seed": 1}
    ranges = [expansion, "AsAhKsKhQd"]
    assert_same(remote.equity(ranges, **question), engine.equity(ranges, **question))


def test_a_list_of_all_plo4_combos(remote, engine):
    every = engine.expand("random", game="plo4").cards
    text = ",".join(map(format_cards, every.tolist()))
    assert len(remote.expand(text, game="plo4").cards) == 270_725


def test_an_error_in_a_long_text_points_into_it(remote):
    text = "AsKs:0.5,\n" * 5000 + "J#"
    with pytest.raises(RangeError) as raised:
        remote.equity(["QQ", text])
    assert (raised.value.seat, raised.value.text) == (1, text)
    assert raised.value.position >= len(text) - 2
    assert remote.equity_batch([["QQ", text]]).errors[0].text == text


def test_rows_are_numbered_as_the_caller_numbers_them(remote, engine):
    cards = deal(300_000, 7)
    hole, board = cards[:, :2], cards[:, 2:]
    assert_same(remote.evaluate(hole, board), engine.evaluate(hole, board))
    board[[280_001, 299_999], 0] = hole[[280_001, 299_999], 0]
    with pytest.raises(CardError, match=r"row 280001\b"):
        remote.evaluate(hole, board)


def test_a_batch_of_many_parts(remote, engine):
    cards = deal(50_000, 9)
    hands, boards = cards[:, :4].reshape(-1, 2, 2), cards[:, 4:]
    boards[[0, 16_384, 49_999], 0] = 77
    result = remote.equity_batch(hands, boards, seed=1)
    assert list(result.errors) == [0, 16_384, 49_999]
    assert_same(result, engine.equity_batch(hands, boards, seed=1))


def test_each_distinct_range_is_sent_once(server, engine, streams):
    rows = [[("AK", "AQ", "AJ")[row // 10], "77"] for row in range(30)]
    with Client(server.address, part_rows=4) as client:
        result = client.equity_batch(rows, "2c3d9h", seed=1)
    assert_same(result, engine.equity_batch(rows, "2c3d9h", seed=1))
    (requests,) = streams
    assert len(requests) == 8
    assert [text for r in requests for text in r.request.ranges.texts] == ["AK", "77", "AQ", "AJ"]


def test_long_texts_end_parts_and_streams_early(remote, engine, streams, monkeypatch):
    monkeypatch.setattr(batches, "_PART_TEXT", 1000)
    monkeypatch.setattr(batches, "_STREAM_TEXT", 3000)
    rows = [["AK," * (200 + row) + "AQ", "random"] for row in range(12)]
    boards = deal(12, 3)
    options = {"method": "sample", "trials": 200, "seed": 1}
    assert_same(
        remote.equity_batch(rows, boards, **options), engine.equity_batch(rows, boards, **options)
    )
    assert len(streams) > 1 and len(streams[0]) > 1


@pytest.mark.slow
def test_a_million_rows_need_little_more_memory_than_their_answer(remote):
    cards = deal(1_000_000, 9)
    hands, boards = cards[:, :4].reshape(-1, 2, 2), cards[:, 4:]
    tracemalloc.start()
    try:
        result = remote.equity_batch(hands, boards)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    np.testing.assert_array_equal(result.equity.sum(axis=1), 1)
    assert peak < 4 * result.equity.nbytes + (16 << 20)

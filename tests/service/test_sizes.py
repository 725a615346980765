"""Calls and answers that pass the size of one message."""

import tracemalloc

import numpy as np
import pytest

from gpu_equity.server import Server, Settings
from gpu_equity_client import CardError, Client, LimitError, RangeError, batches, format_cards
from gpu_equity_client.transport import Call
from tests.service.helpers import assert_same, deal


@pytest.fixture
def sent(monkeypatch):
    """The requests that clients send."""
    requests = []
    start = Call._start

    def spy(self, rpc, request, *rest):
        requests.append(request)
        return start(self, rpc, request, *rest)

    monkeypatch.setattr(Call, "_start", spy)
    return requests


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


def test_each_distinct_range_is_sent_once_per_part(server, engine, sent):
    rows = [[("AK", "AQ", "AJ")[row // 10], "77"] for row in range(30)]
    with Client(server.address, part_rows=15) as client:
        result = client.equity_batch(rows, "2c3d9h", seed=1)
    assert_same(result, engine.equity_batch(rows, "2c3d9h", seed=1))
    texts = {request.first_row: list(request.ranges.texts) for request in sent}
    assert texts == {0: ["AK", "77", "AQ"], 15: ["AQ", "77", "AJ"]}


def test_long_texts_end_parts_early(remote, engine, sent, monkeypatch):
    monkeypatch.setattr(batches, "_PART_TEXT", 2000)
    rows = [["AK," * (200 + row) + "AQ", "random"] for row in range(12)]
    boards = deal(12, 3)
    options = {"method": "sample", "trials": 200, "seed": 1}
    assert_same(
        remote.equity_batch(rows, boards, **options), engine.equity_batch(rows, boards, **options)
    )
    assert len(sent) == 4


@pytest.fixture(scope="module")
def narrow(engine):
    settings = Settings(listen="127.0.0.1:0", metrics_listen="off", max_message_bytes=20_000)
    with Server(engine, settings) as running:
        yield running


def test_parts_shrink_to_a_servers_limit_and_stay_there(narrow, engine, sent):
    cards = deal(20_000, 7)
    hole, board = cards[:, :2], cards[:, 2:]
    with Client(narrow.address) as client:
        assert_same(client.evaluate(hole, board), engine.evaluate(hole, board))
        assert sent[0].ByteSize() > 20_000
        sent.clear()
        board[15_001, 0] = hole[15_001, 0]
        with pytest.raises(CardError, match=r"row 15001\b"):
            client.evaluate(hole, board)
    assert 5000 < max(request.ByteSize() for request in sent) <= 20_000


def test_what_no_cut_can_help_is_refused_at_once(narrow, sent):
    with Client(narrow.address) as client, pytest.raises(LimitError, match="max_message_bytes"):
        client.equity_batch(deal(10_000, 2), against=["AA," * 10_000])
    assert len(sent) <= 4  # the whole, then one row and the two parts in flight behind it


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

"""Reading by column, and sending arrays, give what reading each row and sending strings give."""

import json
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from gpu_equity import InvalidInputError
from gpu_equity.jobs import batch, batch_part, run_batch
from gpu_equity.jobs.input import blocks, cells, csv_rows, lines
from gpu_equity.jobs.input.batch_file import BatchFile
from gpu_equity.jobs.input.situations import Columns, Situation
from gpu_equity_client.cards import format_cards
from tests.brute import equities, random_rows
from tests.jobs.helpers import read_rows, situations
from tests.jobs.messy import FORMATS, messy_file


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 1500)
    monkeypatch.setattr(csv_rows, "_LOOK_AHEAD", 5)
    monkeypatch.setattr(batch_part, "FEWEST_SHARING", 3)


def row_by_row(patch):
    def sure_of_nothing(columns, arrays, numbers):
        return blocks.table_of([Situation(0)] * len(numbers)), np.zeros(len(numbers), bool)

    patch.setattr(blocks, "_by_column", sure_of_nothing)
    patch.setattr(lines.Lines, "block", lambda self: None)
    patch.setattr(batch_part._Group, "_as_arrays", lambda self, game: [])


def read(path):
    file = BatchFile(path)
    try:
        return situations(file), file.warnings.found
    except InvalidInputError as error:
        return str(error)


def outcome(path, folder, on):
    heard = []
    done = run_batch(path, folder, on=on, trials=64, seed=1, part_rows=50, bad_row=heard.append)
    parts = [pq.read_table(part).to_pylist() for part in sorted(folder.glob("part-*"))]
    return parts, heard, set(done.warnings)


@pytest.mark.parametrize("kind", FORMATS)
def test_messy_files_read_the_same(kind, tmp_path, monkeypatch):
    path = tmp_path / f"in.{kind}"
    for seed in range(24):
        path.write_bytes(messy_file(kind, seed))
        with monkeypatch.context() as patch:
            row_by_row(patch)
            expected = read(path)
        assert read(path) == expected, seed


@pytest.mark.parametrize("kind", FORMATS)
def test_messy_files_get_the_same_answers(kind, api, engine, tmp_path, monkeypatch):
    path = tmp_path / f"in.{kind}"
    for seed in range(2):
        path.write_bytes(messy_file(kind, seed))
        with monkeypatch.context() as patch:
            row_by_row(patch)
            expected = outcome(path, tmp_path / f"rows{seed}", engine)
        assert outcome(path, tmp_path / f"columns{seed}", api) == expected, seed


@pytest.mark.parametrize("against", [[], ["30%"]])
@pytest.mark.parametrize("kind", [*FORMATS, "numbers"])
def test_clean_rows_go_as_arrays(kind, against, engine, tmp_path, monkeypatch):
    cards = np.array(random_rows(np.random.default_rng(0), "holdem", 400, 7), np.uint8)
    cell = np.ndarray.tolist if kind == "numbers" else format_cards
    records = [
        {"p1": cell(row[:2]), "p2": cell(row[2:4]), "board": cell(row[4:])}
        | dict(zip(["p3"], against, strict=False))
        for row in cards
    ]
    path, table = tmp_path / "in", pa.Table.from_pylist(records)
    if kind == "jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    else:
        (pyarrow.csv.write_csv if kind == "csv" else pq.write_table)(table, path)
    hands, options = cards[:, :4].reshape(-1, 2, 2), {"trials": 64, "seed": 1}
    expected = engine.equity_batch(hands, cards[:, 4:], against=against, **options)
    singly, read_one = [], Columns.read
    monkeypatch.setattr(Columns, "read", lambda *row: singly.append(row) or read_one(*row))
    monkeypatch.delattr(batch_part._Group, "_as_strings")
    run_batch(path, tmp_path / "out", on=engine, **options)
    assert [row["equity"] for row in read_rows(tmp_path / "out")] == expected.equity.tolist()
    assert len(singly) <= (40 if kind in ("csv", "jsonl") else 0)  # at the blocks' edges


def test_an_empty_seat_is_absent(api, reference, tmp_path):
    path = tmp_path / "in.csv"
    rows = ["AsKs,,QdQh,", ",AsKs,NA,QdQh", "AsKs,,QQ,", ",,AsKs,"]
    path.write_text("p1,p2,p3,p4,board\n" + "".join(f"{row},2c7s9s\n" for row in rows))
    run_batch(path, tmp_path / "out", on=api, method="exact")
    between, first, ranged, alone = read_rows(tmp_path / "out")
    hero, villain = equities(reference.equity(["AsKs", "QdQh"], board="2c7s9s"))
    assert between["ranges"] == ["AsKs", "", "QdQh"]
    assert between["equity"] == pytest.approx([hero, 0, villain])
    assert first["equity"] == pytest.approx([0, hero, 0, villain])
    hero, villain = equities(reference.equity(["AsKs", "QQ"], board="2c7s9s"))
    assert ranged["equity"] == pytest.approx([hero, 0, villain])
    assert alone["error"] == "equity needs at least 2 seats, not 1"


def test_boards_of_one_card_are_not_one_flop(engine, tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("p1,p2,board\nAA,KK,Kc\nAA,KK,7d\nAA,KK,Ah\n")
    run_batch(path, tmp_path / "out", on=engine, method="exact")
    for row in read_rows(tmp_path / "out"):
        expected = equities(engine.equity(["AA", "KK"], board=row["board"], method="exact"))
        assert row["equity"] == pytest.approx(expected.tolist())


def test_a_server_gets_scattered_rows_together(api, tmp_path, monkeypatch):
    path, calls, call = tmp_path / "in.csv", [], type(api).equity_batch
    path.write_text("p1,p2,p3,board\n" + "AsKs,QdQh,,2c7s9s\nAsKs,QdQh,JcJd,2c7s9s\n" * 20)
    monkeypatch.setattr(
        type(api), "equity_batch", lambda self, **given: calls.append(1) or call(self, **given)
    )
    assert run_batch(path, tmp_path / "out", on=api).bad_rows == 0
    assert len(calls) <= 10


@pytest.mark.parametrize("limit", [40, 300, 5000])
def test_a_part_ends_at_its_rows_or_its_characters(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_PART_CHARACTERS", limit)
    path = tmp_path / "in.jsonl"
    for seed in range(4):
        path.write_bytes(messy_file("jsonl", seed))
        expected, length = [0], 0
        for row in situations(BatchFile(path)):
            texts = [] if "" in row.ranges else [*row.ranges, row.board, row.dead]
            expected[-1], length = expected[-1] + 1, length + len("".join(texts) + (row.id or ""))
            if expected[-1] == 30 or length >= limit:
                expected, length = [*expected, 0], 0
        parts = batch._split_into_parts(BatchFile(path).tables(), 30)
        assert list(map(len, parts)) == list(filter(None, expected))


def test_a_part_carries_only_its_own_rows():
    table = blocks.table_of([Situation(line, ranges=("AA", "KK")) for line in range(4000)])
    assert len(pickle.dumps(next(batch._split_into_parts(iter([table]), 10)))) < 4000


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.large_binary()], ids=str)
def test_a_slice_of_a_column(kind):
    texts, sure = cells.texts(pa.array(["AsKs"] * 50 + ["N/A", "QQ"], kind)[50:])
    assert (texts.to_pylist(), sure.all()) == (["", "QQ"], True)


def test_text_that_is_not_utf8(tmp_path):
    seats = pa.array([b"AsKs", b"As\xff"])
    pq.write_table(pa.table({"p1": seats, "p2": ["QQ", "QQ"]}), tmp_path / "in")
    assert [row.ranges[0] for row in situations(BatchFile(tmp_path / "in"))] == ["AsKs", "As\ufffd"]

"""A file of situations reads the same however it was saved, and a bad row loses no other."""

import csv
import gzip
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gpu_equity import InvalidInputError
from gpu_equity.jobs import run_batch
from gpu_equity.jobs.input.batch_file import BatchFile
from gpu_equity.text import HEAD_BYTES
from tests.brute import equities
from tests.jobs.helpers import read_rows, situations

HEADER = ["id", "range1", "range2", "range3", "board"]
ROWS = [
    ["a", "AsKs", "QdQh", "", "2c7s9s"],
    ["é", "QQ+,AKs:0.5", "77", "", ""],
    ["c", "AhKh", "JJ", "T9s", "2c7s9sAd"],
]
EXPECTED = [(row[0], tuple(filter(None, row[1:4])), row[4], None) for row in ROWS]


def sheet(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_parquet(records):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), file)
    return file.getvalue()


def as_lines(records):
    return "\n".join(map(json.dumps, records))


WIDE = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LISTED = [{"id": id, "ranges": list(ranges), "board": board} for id, ranges, board, _ in EXPECTED]
SAVED = {
    "clean": sheet(),
    "semicolons": sheet(delimiter=";"),
    "tabs in UTF-16": sheet(delimiter="\t").encode("utf-16"),
    "BOM": sheet().encode("utf-8-sig"),
    "Windows-1252": sheet().encode("cp1252"),
    "old Mac": sheet(lineterminator="\r"),
    "all quoted": sheet(quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\r\n" + sheet(delimiter=";"),
    "title": sheet([["Ranges", "", "", "", ""], [""] * 5, HEADER, *ROWS], delimiter=";"),
    "empty rows": sheet([HEADER, ROWS[0], [], [""] * 5, *ROWS[1:], [""] * 5]),
    "header case": sheet([["ID", "Range 1", "RANGE_2", " range-3 ", "Board"], *ROWS]),
    "other order": sheet([row[::-1] for row in (HEADER, *ROWS)]),
    "empty last columns": sheet([[*row, "", ""] for row in (HEADER, *ROWS)]),
    "joined files": sheet([HEADER, ROWS[0]]) + "\ufeff" + sheet([HEADER, *ROWS[1:]]),
    "one column of ranges": sheet(
        [["id", "ranges", "board"], *([i, " vs ".join(r), b] for i, r, b, _ in EXPECTED)]
    ),
    "gzip": gzip.compress(sheet().encode(), mtime=0),
    "JSON Lines": as_lines(WIDE),
    "JSON Lines of lists": "\ufeff" + as_lines(LISTED).replace("\n", "\r\n\r\n"),
    "Parquet": as_parquet(WIDE),
    "Parquet of lists": as_parquet(LISTED),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "situations"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(save, way):
    source = BatchFile(save(SAVED[way]))
    assert [(r.id, r.ranges, r.board, r.error) for r in situations(source)] == EXPECTED
    assert source.warnings.found == []


FILLER = "id,range1,range2\n" + "x,AA,KK\n" * (HEAD_BYTES // 4)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-32"])
def test_the_first_accent_may_come_late_in_a_file(save, encoding):
    *_, last = situations(BatchFile(save((FILLER + "José,AA,KK\n").encode(encoding))))
    assert (last.id, last.error) == ("José", None)


def test_a_row_in_another_encoding_is_a_bad_row(save):
    content = ("\ufeff" + FILLER).encode() + "José,AA,KK\nz,AA,KK\n".encode("cp1252")
    *_, bad, last = situations(BatchFile(save(content)))
    assert "save the file as UTF-8" in bad.error
    assert (last.id, last.error) == ("z", None)


@pytest.mark.parametrize("keyword", ["warning", "doubt"])
def test_warnings_reach_the_callback_under_both_names(engine, save, tmp_path, keyword):
    heard, path = [], save("range1,range2,baord\nAA,KK,\n")
    summary = run_batch(path, tmp_path / "out", on=engine, **{keyword: heard.append})
    assert heard == summary.warnings
    assert [each.code for each in heard] == ["ignored_columns"]


def test_rows_get_the_engines_answers(api, engine, save, tmp_path):
    records = [*LISTED, {"ranges": ["AA", "KK23"], "game": "plo8", "flop": "4c5d9s", "turn": "Jh"}]
    records.append({"hero": "AK", "villain": "77", "dead": "Ah", "board": [0, 5, 10]})
    summary = run_batch(save(as_lines(records)), tmp_path / "out", on=api, method="exact")
    rows = read_rows(tmp_path / "out")
    assert (summary.rows, summary.bad_rows, summary.seed) == (5, 0, None)
    assert [row["board"] for row in rows[3:]] == ["4c5d9sJh", "2c3d4h"]
    assert [row["game"] for row in rows[3:]] == ["plo4_hilo", "holdem"]
    for row in rows:
        options = {name: row[name] for name in ("game", "board", "dead")}
        expected = equities(engine.equity(row["ranges"], method="exact", **options))
        assert row["equity"] == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("header", "good", "bad", "words"),
    [
        *(
            ("range1,range2,board,game\n", "AA,KK,,", bad, words)
            for bad, words in [
                ("AsKs,AsQd,,", "duplicate card As"),
                ("AA,K§,,", "position 1"),
                ("AA,,,", "at least 2 seats"),
                (",KK,,", "at least 2 seats, not 1"),
                ("AA,KK,2c3c4c5c6c7c,", "at most 5"),
                ("AA,KK,,stud", "unknown game"),
                ("AA,QQ,KK,2c3c4c,holdem", "put quotes"),
                ('"AA,KK,,', "never closed"),
                ("AA,\0KK,,", "seat 1"),
            ]
        ),
        *(
            ("\n", '{"ranges": ["AA", "KK"]}', bad, words)
            for bad, words in [
                ('{"ranges": ["AA", ', "not JSON"),
                ('["AA", "KK"]', "must hold a JSON object"),
                ('{"ranges": ["AA", {"a": 1}]}', "must be text"),
                ('{"ranges": ["AA", "KK"], "board": [99]}', "not a card"),
                ('{"ranges": ["AA", "KK"], "board": "", "Board": ""}', "same column"),
                ('{"ranges": ["AA", "\\ud800"]}', "Unicode"),
                ('{"ranges": ' + "[" * 10**5, "too deep"),
            ]
        ),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_row_is_reported_with_its_line(engine, save, tmp_path, header, good, bad, words):
    heard, path = [], save(f"{header}{good}\n\n{bad}\n{good}\n")
    summary = run_batch(path, tmp_path / "out", on=engine, bad_row=heard.append)
    first, middle, last = read_rows(tmp_path / "out")
    assert (summary.bad_rows, heard) == (1, [(4, middle["error"])])
    assert words in middle["error"]
    assert middle["equity"] is None
    assert first["equity"] == last["equity"] == pytest.approx([0.81946, 0.18054], abs=1e-5)


def test_a_cell_may_span_lines(save):
    rows = list(situations(BatchFile(save('range1,range2\n"AA,\nKK",QQ\nJJ,TT\n'))))
    assert [(row.line, row.ranges) for row in rows] == [(2, ("AA,\nKK", "QQ")), (4, ("JJ", "TT"))]


def test_a_misspelt_column_is_a_warning(cli, save):
    ran = cli("batch", save("range1,range2,baord\nAA,KK,Ks7h2d\n"), "out")
    assert (ran.status, ran.err) == (0, "warning: ignored columns: 'baord'\n")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("AA,KK\nQQ,JJ\n", "no header"),
        ("range1,range2\n", "no rows"),
        ("range1,Range 1,range2\nAA,KK,QQ", "same column"),
        (json.dumps(LISTED, indent=1), "one JSON document"),
        (b"PK\x03\x04rest", "save the sheet as CSV"),
        ("range1,range2\nAA,KK\n".encode("utf-16-le"), "no byte-order mark"),
        (SAVED["Parquet"][:-20], "damaged"),
        (SAVED["gzip"][:-20], "damaged"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_file_that_cannot_be_read(cli, save, tmp_path, content, words):
    ran = cli("batch", save(content), "out")
    assert ran.status == 2
    assert words in ran.err
    assert not (tmp_path / "out").exists()


def test_a_mangled_file_gives_rows_or_our_error(save):
    rng, outcomes = random.Random(0), set()
    for _ in range(600):
        content = rng.choice(list(SAVED.values()))
        data = bytearray(content.encode() if isinstance(content, str) else content)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randint(0, 2)] = bytes([rng.choice(b'\0\r\n",;{}[]\\\xff\xfe 1')])
        try:
            outcomes |= {row.error is None for row in situations(BatchFile(save(bytes(data))))}
        except InvalidInputError:
            outcomes.add("refused")
    assert outcomes == {True, False, "refused"}


def test_the_exit_status_and_bad_rows(cli, save):
    path = save("range1,range2\nAA,KK\nAA,\x1b[2J\n")
    ran = cli("batch", path, "out")
    assert ran.status == 0
    assert "line 3: seat 1" in ran.err
    assert "\x1b" not in ran.err
    assert cli("batch", path, "out", "--strict").status == 2
    assert cli("batch", save("range1,range2\nAA,§\n"), "none").status == 2

"""Shards as input, kept columns, stakes and the flat file."""

import csv
import datetime
import json
import random
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gpu_equity import InvalidInputError
from gpu_equity.jobs import batch_part, flat_file, run_batch
from gpu_equity.jobs.input import csv_rows, lines
from gpu_equity.jobs.input.batch_file import BatchFile
from tests.jobs.helpers import files_of, read_rows
from tests.jobs.test_columns import row_by_row

SPOT = {"p1": "AsKs", "p2": "QdQh", "board": "2c7s9sJd"}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lines, "BLOCK_CHARACTERS", 600)
    monkeypatch.setattr(csv_rows, "_LOOK_AHEAD", 3)
    monkeypatch.setattr(batch_part, "FEWEST_SHARING", 3)


def spots(count=None, **columns):
    count = len(next(iter(columns.values()))) if count is None else count
    return pa.table({name: [text] * count for name, text in SPOT.items()} | columns)


def save(name, rows):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows) if isinstance(rows, list) else rows, path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    return path


def flat_rows(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_shards_read_as_one_file_and_resume(cli, engine):
    whole = spots(id=list(range(36)), p2=["QQ+"] * 31 + ["§"] + ["random"] * 4)
    for number in range(12):
        save(f"in/part.{number}.parquet", whole.slice(3 * number, 3))
    save("in/empty.parquet", pa.table({}))
    for name in "_SUCCESS", ".part.0.parquet.crc", "_temporary/0/x":
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text("x")
    flags = "--sample", "--trials", 50, "--seed", 1, "--part-rows", 5, "--keep", "id"
    assert cli("batch", save("one.parquet", whole), "one", *flags).status == 0
    assert "line 32: " in (err := cli("batch", "in", "out", *flags).err)
    assert "(row 2 of part.10.parquet)" in err
    assert read_rows("out") == read_rows("one")
    files = files_of(Path("out"))
    Path("out/part-00000003.parquet").unlink()
    Path("in/_SUCCESS").unlink()
    assert (
        cli("batch", Path("in").rename("moved"), "out", *flags, "--json").json()["resumed_parts"]
        == 7
    )
    assert files_of(Path("out")) == files
    save("moved/part.12.parquet", whole)
    assert "the input is not the in" in cli("batch", "moved", "out", *flags).err


def test_partitions_are_columns(engine):
    save("in/day=10/game=shortdeck/a.parquet", spots(board=["6c7s9sJd"]))
    save("in/day=9/game=__HIVE_DEFAULT_PARTITION__/a.parquet", spots(1))
    assert run_batch("in", "out", on=engine, keep="day").warnings == []
    found = [(row["day"], row["game"], row["error"]) for row in read_rows("out")]
    assert found == [(9, "holdem", None), (10, "shortdeck", None)]


def test_shards_may_store_a_column_in_compatible_types(engine):
    columns = [pa.array([None], pa.float64()), pa.array([1], pa.int8()), pa.array([2**40])]
    names = [pa.array(["a"]).dictionary_encode(), pa.array(["b"], pa.large_string()), pa.nulls(1)]
    for number, (column, name) in enumerate(zip(columns, names, strict=True)):
        save(
            f"in/{number}.parquet", spots(n=column, name=name, dead=[[None], [""], [None]][number])
        )
    assert run_batch("in", "out", on=engine, keep=["n", "name"]).bad_rows == 0
    found = pq.read_table("out", columns=["n", "name"])
    assert found.to_pydict() == {"n": [None, 1, 2**40], "name": ["a", "b", None]}
    assert found["n"].type == pa.int64()


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (
            spots(id=[1]).drop_columns("board"),
            "in/a.parquet has 'board', and in/b.parquet does not",
        ),
        (spots(id=[1], dead=["Ah"]), "in/b.parquet has 'dead', and in/a.parquet does not"),
        (spots(id=["x"]), "'id' is int64 in in/a.parquet, and string in in/b.parquet"),
        (spots(id=[1.0]), "'id' is int64 in in/a.parquet, and double in in/b.parquet"),
        (pa.table({"id": [1]}), "in/b.parquet: name the seats"),
        (b"p1,p2\nAA,KK\n", "in/b.parquet is not Parquet"),
        (b"PAR1 and no more", "in/b.parquet is damaged"),
    ],
    ids=range(7),
)
def test_shards_that_do_not_match(engine, second, words):
    save("in/a.parquet", spots(id=[0]))
    path = Path("in/b.parquet")
    path.write_bytes(second) if isinstance(second, bytes) else save(path, second)
    with pytest.raises(InvalidInputError, match=words):
        run_batch("in", "out", on=engine, part_rows=1)
    assert not Path("out").exists()


def test_other_refusals(engine):
    def refused(words, source="in", folder="out", **options):
        with pytest.raises(InvalidInputError, match=words):
            run_batch(source, folder, on=engine, **options)
        assert not Path("out").exists()

    Path("in").mkdir()
    refused("no Parquet files")
    for name in "in/a.parquet", "in.csv", "in.jsonl":
        refused("no column 'nope' to keep", save(name, [SPOT]), keep="nope")
    refused("list of names", keep=[1])
    refused("the same name", keep=["id", "ID"])
    refused("outside the input", folder="in/out")
    refused("change the input", csv="in/flat.csv")
    refused("change the input", "in.csv", csv="in.csv")
    refused("beside it", csv="out/flat.csv")
    refused("no folder", csv="nowhere/flat.csv")
    refused("ordinary file", csv=".")
    with pytest.raises(InvalidInputError, match="an address goes in"):
        run_batch("in", "out", on="127.0.0.1:1")
    Path("in/_delta_log").mkdir()
    refused("Delta table")


def test_a_shard_that_changes_during_the_run(engine):
    for name in "abc":
        save(f"in/{name}.parquet", spots(1))
    with pytest.raises(InvalidInputError, match=r"c\.parquet changed"):
        run_batch("in", "out", on=engine, progress=lambda _: save("in/c.parquet", spots(2)))


def test_parquet_columns_keep_their_types(api):
    own = {
        "id": pa.array([7, 2**63], pa.uint64()),
        "at": pa.array([datetime.datetime(2026, 1, 2), None], pa.timestamp("ms", "UTC")),
        "rake": [Decimal("0.10"), Decimal("1.25")],
        "more": [{"a": [1]}, None],
        "site": pa.array(["x", "y"]).dictionary_encode(),
        "raw": [b"\xff", None],
        "equity": pa.array([0.5, 1], pa.float32()),
    }
    source = save("in.parquet", spots(p2=["QQ", "§"], **own))
    done = run_batch(source, "out", on=api, keep=list(own), csv="flat.csv")
    assert (done.bad_rows, done.warnings) == (1, [])
    found, given = pq.read_table("out"), pq.read_table(source)
    for name in own:
        assert found["input_equity" if name == "equity" else name].equals(given[name])
    first, second = flat_rows("flat.csv")
    assert [first[x] for x in ("id", "rake", "more", "raw")] == ["7", "0.10", '{"a": [1]}', "ff"]
    assert second["id"] == f"'{2**63}"
    run_batch(source, "plain", on=api)
    assert read_rows("plain")[0]["id"] == "7"
    with pytest.raises(InvalidInputError, match="different job: keep"):
        run_batch(source, "plain", on=api, keep="id")


@pytest.mark.parametrize(
    ("kind", "usual", "last", "expected"),
    [
        ("csv", " 12", "NA", [12, None]),
        ("csv", "12", str(2**63), [12, 2**63]),
        ("csv", "12", "1.5", [12.0, 1.5]),
        ("csv", "TRUE", "false", [True, False]),
        ("csv", "12", "007", ["12", "007"]),
        ("csv", "12", "12e45", ["12", "12e45"]),
        ("csv", "1.5", str(2**60), ["1.5", str(2**60)]),
        ("csv", "NA", 'é,"x"\ny', ["NA", 'é,"x"\ny']),
        ("csv", "", "", [None, None]),
        ("jsonl", 12, None, [12, None]),
        ("jsonl", 12, 1.5, [12.0, 1.5]),
        ("jsonl", "12", 'é"', ["12", 'é"']),
        ("jsonl", None, True, [None, True]),
        ("jsonl", [], [1, 2], [[], [1, 2]]),
        ("jsonl", 12, "x", ["12", "x"]),
        ("jsonl", 1.5, True, ["1.5", "true"]),
        ("jsonl", 2**60, 1.5, [str(2**60), "1.5"]),
        ("jsonl", 1, 10**30, ["1", str(10**30)]),
        ("jsonl", {}, {"a": {"b": 1}}, ["{}", '{"a": {"b": 1}}']),
    ],
)
def test_one_type_suits_every_row_of_a_text_file(engine, kind, usual, last, expected):
    source = save(f"in.{kind}", [SPOT | {"My Note": value} for value in [usual] * 60 + [last]])
    warnings = run_batch(source, "out", on=engine, keep="my_note", part_rows=40).warnings
    assert [last in each.message for each in warnings] == [True] * (last in ("007", "12e45"))
    found = pq.read_table("out")["my_note"].to_pylist()
    assert repr(found) == repr([expected[0]] * 60 + [expected[1]])


def test_a_row_that_cannot_be_read_keeps_nothing(cli):
    Path("in.csv").write_text('p1,p2,n,"a,b"\nAA,KK,1,x\nAA,KK,QQ,2,y\nAA,,3,z\n')
    assert cli("batch", "in.csv", "out", "--keep", 'n,"a,b"').status == 0
    found = [(row["n"], row["a,b"]) for row in read_rows("out")]
    assert found == [(1, "x"), (None, None), (3, "z")]


THREE = {"p1": "AsKs", "p2": "QdQh", "p3": "JJ+", "board": "2c7s9s"}


@pytest.mark.parametrize(
    ("kind", "stakes"),
    [
        *(("csv", {"Stakes": x}) for x in ("10,50,20.5", "[10. 50. 20.5]", "10; 50; 20,5")),
        *((x, {"stakes": [10, 50, 20.5]}) for x in ("csv", "jsonl", "parquet")),
        *(
            (x, {"stake1": 10, "stake 2": "50", "stake3": 20.5})
            for x in ("csv", "jsonl", "parquet")
        ),
    ],
)
def test_stakes_give_chips(api, reference, kind, stakes):
    source = save(f"in.{kind}", [THREE | stakes] * 20 + [THREE | dict.fromkeys(stakes)])
    assert run_batch(source, "out", on=api, method="exact", csv="flat.csv").warnings == []
    *rows, without = read_rows("out")
    expected = reference.equity(["AsKs", "QdQh", "JJ+"], board="2c7s9s", stakes=[10, 50, 20.5])
    chips = pytest.approx([player.chips for player in expected.players])
    assert [(row["stakes"], row["chips"]) for row in rows] == [([10, 50, 20.5], chips)] * 20
    assert (without["chips"], without["equity"]) == (None, pytest.approx(rows[0]["equity"]))
    assert [float(flat_rows("flat.csv")[0][f"chips{seat}"]) for seat in (1, 2, 3)] == chips


def test_folded_seats_leave_their_chips_and_bad_stakes_lose_one_row(engine):
    cases = {"10,10,5": 25, "10,10": 20, "10,10,0": 20, "10": "missing", "1,2,3,4": "4 stakes"}
    cases |= {"10,-1": "above 0", "$5,$5": "plain number", "2,000": "plain", "1,5 2,5": "plain"}
    run_batch(save("in.csv", [SPOT | {"p3": "", "stakes": x} for x in cases]), "out", on=engine)
    for row, expected in zip(read_rows("out"), cases.values(), strict=True):
        if isinstance(expected, str):
            assert expected in row["error"]
        else:
            assert row["chips"][:2] == pytest.approx([expected * x for x in row["equity"][:2]])
            assert len(row["ranges"]) == len(row["chips"]) == 2 + (expected == 25)


def test_stakes_in_a_sheet_with_semicolons(engine):
    rows = "AA;KK;0,5;0.125\nAA;KK;10;1.500\n" * 30
    Path("in.csv").write_text("p1;p2;stake1;stake2\n" + rows)
    run_batch("in.csv", "out", on=engine, trials=10)
    rows = read_rows("out")
    assert [(row["stakes"], row["error"]) for row in rows[::2]] == [([0.5, 0.125], None)] * 30
    assert all("1.500 is ambiguous" in row["error"] and not row["chips"] for row in rows[1::2])


@pytest.mark.parametrize("blinds", ["NL100", "1/2", 100])
def test_a_column_of_blinds_named_stakes_is_ignored_as_before(engine, blinds):
    done = run_batch(save("in.jsonl", [SPOT | {"stakes": blinds}]), "out", on=engine)
    assert [each.code for each in done.warnings] == ["ignored_stakes", "ignored_columns"]
    assert (done.bad_rows, "chips" in read_rows("out")[0]) == (0, False)


def test_a_job_begun_without_stakes_is_finished_without(engine, monkeypatch):
    source = save("in.csv", [SPOT | {"stakes": "1,2"}] * 2)
    with monkeypatch.context() as patch:
        patch.setattr(BatchFile, "has_stakes", lambda self: False)
        run_batch(source, "out", on=engine, part_rows=1)
    whole = files_of(Path("out"))
    Path("out/part-00000001.parquet").unlink()
    run_batch(source, "out", on=engine)
    assert files_of(Path("out")) == whole


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("listed", [False, True])
def test_stakes_and_kept_cells_read_the_same_by_column(engine, monkeypatch, kind, listed):
    rng, rows = random.Random(0), []
    odd = ["", "NA", " 7 ", "0", "-1", "1e2", "007", "1,5", "x", "é", "nan", "2.", ".5"]
    for _ in range(150):
        seats = [x if rng.random() < 0.85 else "" for x in ("AsKs", "QdQh", "JcJh", "55+")]
        chips = [rng.choice(odd if rng.random() < 0.1 else ["5", "12.5"]) for _ in seats]
        row = {f"p{at}": x for at, x in enumerate(seats)} | {"board": "2c7s9s"}
        row |= {"note": rng.choice(odd)}
        if listed:
            text = rng.choice([",", "; ", " "]).join(chips[: rng.choice([0, 3, 4, 4, 4])])
            rows.append(row | {"stakes": rng.choice(["{}", "[{}]"]).format(text)})
        else:
            rows.append(row | {f"stake{at}": x for at, x in enumerate(chips)})
    options = {"on": engine, "keep": "note", "method": "sample", "trials": 20, "seed": 1}
    assert 0 < run_batch(save(f"in.{kind}", rows), "columns", **options).bad_rows < 100
    row_by_row(monkeypatch)
    run_batch(f"in.{kind}", "rows", **options)
    assert read_rows("columns") == read_rows("rows")


def test_the_flat_file(cli, monkeypatch):
    texts = ["=1+1", "@x", "-5", "007", "1/2", 'a,"b"\nc', "José ♠", "'x"]
    rows = [SPOT | {"p3": "", "id": text, "=note": text} for text in texts]
    rows[-2] |= {"p3": "77"}
    rows[-1] |= {"p2": "=cmd()"}
    flags = "--part-rows", 3, "--keep", "=note", "--csv", "new/flat.csv"
    assert cli("batch", save("in.csv", rows), "new/out", *flags).status == 0
    flat, parts = flat_rows("new/flat.csv"), read_rows("new/out")
    escaped = ["'=1+1", "'@x", "'-5", "'007", "'1/2", 'a,"b"\nc', "José ♠", "''x"]
    assert [row["id"] for row in flat] == [row["'=note"] for row in flat] == escaped
    assert (flat[-2]["range3"], flat[-1]["range2"]) == ("'77", "'=cmd()")
    for row, part in zip(flat, parts, strict=True):
        cells = [row[f"equity{seat}"] for seat in (1, 2, 3)]
        assert [float(cell) for cell in cells if cell] == (part["equity"] or [])
        assert row["error"] == (part["error"] or "")
    monkeypatch.setattr(flat_file, "_SHEET_ROWS", 8)
    Path("new/flat.csv").write_text("stale")
    assert "a spreadsheet shows only 7" in cli("batch", "in.csv", "new/out", *flags).err
    assert flat_rows("new/flat.csv") == flat

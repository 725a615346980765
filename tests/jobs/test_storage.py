"""Parts are checked when they are read, paths are local, and a failed write names its file."""

import errno
import os
import resource
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from gpu_equity import InvalidInputError
from gpu_equity.abstraction import build_buckets
from gpu_equity.jobs import read_manifest, read_parts, run_batch, run_table
from gpu_equity.jobs.part_files import open_part
from tests.jobs.helpers import files_of, read_rows, write_situations
from tests.jobs.test_resume import OPTIONS, STORED

PART = "part-00000001.parquet"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_situations(tmp_path / "in.csv", 10)


@pytest.fixture
def folder(engine, source, tmp_path):
    run_batch(source, "out", on=engine, **OPTIONS)
    return tmp_path / "out"


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :]


def test_any_flipped_bit_is_noticed(folder):
    path, content = folder / PART, (folder / PART).read_bytes()
    assert open_part(path, True).read().equals(pq.read_table(path))
    with path.open("r+b", buffering=0) as file:
        for at in range(len(content)):
            os.pwrite(file.fileno(), flipped(content, at), 0)
            assert open_part(path, True) is None, at


def damage_the_equities(path):
    with pq.ParquetFile(path) as file:
        paths = [column.path for column in file.schema]
        chunk = file.metadata.row_group(0).column(paths.index("equity.list.element"))
    path.write_bytes(flipped(path.read_bytes(), chunk.data_page_offset - 2))


@pytest.mark.parametrize(
    "damage",
    [
        damage_the_equities,
        lambda path: shutil.copy(path.with_name("part-00000000.parquet"), path),
        lambda path: pq.write_table(pq.read_table(path).replace_schema_metadata(), path),
    ],
    ids=["bit", "another part", "no checksum"],
)
def test_a_damaged_part_is_never_read_and_is_redone(engine, source, folder, damage):
    whole = files_of(folder)
    assert [row for part in read_parts(folder) for row in part.to_pylist()] == read_rows(folder)
    damage(folder / PART)
    with pytest.raises(InvalidInputError, match=f"{PART} is missing or damaged"):
        list(read_parts(folder))
    with pytest.raises(InvalidInputError, match=f"{PART} is missing or damaged"):
        run_batch(folder, "again", on=engine)
    assert run_batch(source, folder, on=engine, **OPTIONS).resumed_parts == 2
    assert files_of(folder) == whole


def test_other_readers_can_check_the_pages(engine, folder):
    damage_the_equities(folder / PART)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(folder, page_checksum_verification=True)
    with pytest.raises(InvalidInputError, match=r"damaged.*CRC"):
        run_batch(folder / PART, "again", on=engine, keep="equity")


def test_a_damaged_part_of_a_table_is_redone(engine, tmp_path):
    options = {"on": engine, "names": ["strength"], "part_rows": 100}
    run_table("preflop", tmp_path, **options)
    whole = files_of(tmp_path)
    (tmp_path / PART).write_bytes(flipped(whole[PART], 200))
    assert run_table("preflop", tmp_path, **options).resumed_parts == 1
    assert files_of(tmp_path) == whole


@pytest.mark.parametrize("name", ["batch-1", "table-1", "mixed-2"])
def test_parts_without_checksums_open_whole(name):
    assert not read_manifest(STORED / name).checksums
    rows = [row for part in read_parts(STORED / name) for row in part.to_pylist()]
    assert rows == read_rows(STORED / name)


def test_a_part_without_a_checksum_is_redone_if_any_column_does_not_decode(engine, tmp_path):
    folder = Path(shutil.copytree(STORED / "batch-1", tmp_path / "job"))
    path, rows = folder / "part-00000000.parquet", read_rows(folder)
    path.write_bytes(b"PAR1" + bytes(20) + path.read_bytes()[24:])
    assert run_batch(STORED / "batch-1.csv", folder, on=engine, method="exact").resumed_parts == 1
    assert read_rows(folder) == rows


def test_read_parts_refuses(folder):
    with pytest.raises(InvalidInputError, match="unfinished"):
        list(read_parts(STORED / "unfinished-1"))
    with pytest.raises(InvalidInputError, match="no column 'chips'"):
        list(read_parts(folder, ["chips"]))


@pytest.mark.parametrize("name", ["run-16:00", "a:b/c d#?%20é", "./local:/x"])
def test_odd_names(cli, folder, name):
    Path(f"{name}-in").mkdir(parents=True)
    pq.write_table(pq.read_table(folder), Path(f"{name}-in/x.parquet").absolute())
    for number, source in enumerate([f"{name}-in", f"{name}-in/x.parquet"]):
        command = "batch", source, f"{name}{number}", "--csv", f"{name}.csv", "--json"
        assert [cli(*command).json()["resumed_parts"] for _ in range(2)] == [0, 1]
    command = "table", "preflop", name, "--features", "strength", "--json"
    assert [cli(*command).json()["resumed_parts"] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("form", [str, Path])
@pytest.mark.parametrize("url", ["s3://bucket/out", "file:///out", "cache::gs://bucket/out"])
def test_a_url_is_refused(engine, source, url, form):
    Path("s3:/bucket").mkdir(parents=True)  # as the first release left behind
    for call in (
        lambda path: run_batch(path, "new", on=engine),
        lambda path: run_batch(source, path, on=engine),
        lambda path: run_batch(source, "new", csv=path, on=engine),
        lambda path: run_table("preflop", path, on=engine),
        lambda path: build_buckets(path, flop=2, on=engine),
        lambda path: list(read_parts(path)),
        read_manifest,
    ):
        with pytest.raises(InvalidInputError, match=r"is a URL.*mount"):
            call(form(url))
    assert {path.name for path in Path().rglob("*")} == {"in.csv", "s3:", "bucket"}


@pytest.mark.parametrize(
    "command",
    [
        "batch URL new",
        "batch in.csv URL",
        "batch in.csv new --csv URL",
        "batch in.csv new --ordering URL",
        "table preflop URL",
        "table preflop new --cluster file:URL",
    ],
)
def test_a_url_on_the_command_line(cli, source, command):
    ran = cli(*command.replace("URL", "s3://bucket/x").split())
    assert (ran.status, os.listdir()) == (2, ["in.csv"])
    assert "s3://bucket/x is a URL" in ran.err


def test_a_folder_named_like_a_file(cli, source):
    ran = cli("batch", source, "out.csv")
    assert (ran.status, os.listdir()) == (2, ["in.csv"])
    assert "--csv PATH" in ran.err
    assert cli("table", "preflop", "out.xlsx").status == 2
    for name in "out.csv/", "out.csv", "out.parquet":
        assert cli("batch", source, name, "--game", "plo4", "--trials", 9).status == 0


def test_a_write_past_the_size_limit_names_its_file(engine, source):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(OSError, match="cannot write") as caught:
            run_batch(source, "new", on=engine, **OPTIONS)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, "new/part-00000000.parquet")
    assert os.listdir("new") == ["_manifest.json"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("batch in.csv new", "new/_manifest.json"),
        ("batch in.csv out --game plo4 --trials 500 --csv flat.csv", "flat.csv"),
        ("buckets new --preflop 2 --game shortdeck", "new/manifest.json"),
    ],
)
def test_a_failed_write_names_its_file(cli, folder, monkeypatch, code, command, name):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    ran = cli(*command.split())
    assert (ran.status, sorted(os.listdir())) == (1, ["in.csv", "out"])
    assert f"{name}: cannot write: {os.strerror(code)}" in ran.err

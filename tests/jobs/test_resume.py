"""A job's folder: resuming it, refusing to mix jobs in it, and opening a stored one."""

import json
import random
import shutil
import subprocess
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from devtools.polling import wait_until
from gpu_equity import InvalidInputError
from gpu_equity.jobs import read_manifest, run_batch, run_table
from gpu_equity.jobs.manifest import FORMAT_VERSION
from gpu_equity.jobs.store import Store
from gpu_equity.version import SAMPLER_VERSION
from tests.jobs.helpers import COMMAND, files_of, read_rows, write_situations

STORED = Path(__file__).parent / "stored"
OPTIONS = {"game": "plo4", "trials": 500, "seed": 3, "part_rows": 4}
SAMPLED = {"game": "plo4", "method": "sample", "trials": 500}


@pytest.fixture
def source(tmp_path):
    return write_situations(tmp_path / "situations.csv", 10)


@pytest.fixture
def folder(engine, source, tmp_path):
    run_batch(source, tmp_path / "out", on=engine, **OPTIONS)
    return tmp_path / "out"


def edit_manifest(folder, **changes):
    path = folder / "_manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.slow
def test_a_killed_and_resumed_job_equals_an_unbroken_one(cli, tmp_path):
    source, killed = write_situations(tmp_path / "in.csv", 300), tmp_path / "killed"
    flags = ["--game", "plo4", "--sample", "--trials", "100000", "--part-rows", "5"]
    with subprocess.Popen(
        [*COMMAND, "batch", source, killed, *flags], stderr=subprocess.PIPE
    ) as job:
        try:
            wait_until((killed / "part-00000002.parquet").exists)
        finally:
            job.kill()
    begun = read_manifest(killed)
    assert not begun.complete
    assert 3 <= cli("batch", source, killed, *flags, "--json").json()["resumed_parts"] < 60
    assert cli("batch", source, "unbroken", *flags, "--seed", begun.seed).status == 0
    assert files_of(killed) == files_of(tmp_path / "unbroken")


def test_missing_and_damaged_parts_are_redone(engine, source, folder):
    whole = files_of(folder)
    (folder / "part-00000000.parquet").unlink()
    (folder / "part-00000002.parquet").write_bytes(whole["part-00000002.parquet"][:100])
    (folder / ".gpu-equity-unfinished-1").write_text("half a part")
    summary = run_batch(source, folder, on=engine, game="plo4", trials=500)
    assert (summary.resumed_parts, summary.parts, summary.bad_rows) == (1, 3, 1)
    assert files_of(folder) == whole


def test_rows_depend_neither_on_the_parts_nor_on_the_place(api, source, folder, tmp_path):
    heard = []
    run_batch(source, tmp_path / "b", on=api, progress=heard.append, **OPTIONS | {"part_rows": 7})
    assert read_rows(tmp_path / "b") == read_rows(folder)
    assert [each.fraction for each in heard] == sorted(each.fraction for each in heard)
    assert heard[-1][:2] == (1, 10)


@pytest.mark.parametrize(
    "change", [{"seed": 4}, {"trials": 501}, {"game": "plo8"}, {"part_rows": 5}]
)
def test_another_jobs_folder_is_refused(engine, source, folder, change):
    whole = files_of(folder)
    with pytest.raises(InvalidInputError, match=f"different job: {next(iter(change))}"):
        run_batch(source, folder, on=engine, **OPTIONS | change)
    assert files_of(folder) == whole


def test_other_refusals(engine, reference, source, folder, tmp_path):
    def refused(words, place=folder, on=engine):
        with pytest.raises(InvalidInputError, match=words):
            run_batch(source, place, on=on, **OPTIONS)

    refused("not empty", tmp_path)
    refused("is a file", source)
    with Store(folder):
        refused("another run")
    (folder / "part-00000001.parquet").unlink()
    refused("sampler kernels", on=reference)
    write_situations(source, 11)
    refused("the input is not the situations.csv")
    edit_manifest(folder, other_samplers=[{"first": 0}])
    refused("damaged: its field last")
    edit_manifest(folder, rows="many")
    refused("damaged")
    edit_manifest(folder, format_version=FORMAT_VERSION + 1)
    refused("upgrade")


def test_a_batch_of_format_1_opens_and_resumes(engine, tmp_path):
    """The files in ``stored`` are as a release wrote them: never generate them again."""
    folder = Path(shutil.copytree(STORED / "batch-1", tmp_path / "batch"))
    manifest, rows = read_manifest(folder), read_rows(folder)
    assert (manifest.kind, manifest.complete, manifest.rows, len(rows)) == ("batch", True, 3, 3)
    (folder / "part-00000000.parquet").unlink()
    assert run_batch(STORED / "batch-1.csv", folder, on=engine, method="exact").resumed_parts == 1
    assert read_rows(folder) == rows


def test_a_table_of_format_1_opens_and_resumes(engine, tmp_path):
    folder = Path(shutil.copytree(STORED / "table-1", tmp_path / "table"))
    rows = read_rows(folder)
    for part in ("part-00000001.parquet", "part-00000000.parquet"):
        (folder / part).unlink()
        assert run_table("preflop", folder, on=engine, names=["strength"]).resumed_parts == 1
        assert read_rows(folder) == rows
        assert len({pq.read_schema(path) for path in folder.glob("*.parquet")}) == 1


def versions_of(folder, parts=5):
    return list(map(read_manifest(folder).sampler_version_of, range(parts)))


def test_a_sampled_job_that_sampler_1_left_unfinished_resumes(api, tmp_path):
    folder = Path(shutil.copytree(STORED / "unfinished-1", tmp_path / "job"))
    begun, parts, rows = read_manifest(folder), files_of(folder), read_rows(folder)
    del parts["_manifest.json"]
    assert (begun.complete, begun.seed, len(parts)) == (False, 3, 2)
    summary = run_batch(STORED / "unfinished-1.csv", folder, on=api, **SAMPLED)
    assert (summary.resumed_parts, summary.parts, summary.seed) == (2, 5, 3)
    assert [warning.code for warning in summary.warnings] == ["mixed_samplers"]
    assert parts.items() <= files_of(folder).items()
    assert read_manifest(folder).complete
    assert versions_of(folder) == [1, 1, *[SAMPLER_VERSION] * 3]
    run_batch(STORED / "unfinished-1.csv", tmp_path / "new", on=api, seed=3, **SAMPLED)
    assert read_rows(folder) == rows + read_rows(tmp_path / "new")[len(rows) :]
    assert versions_of(tmp_path / "new") == [SAMPLER_VERSION] * 5


def test_a_job_of_format_2_opens_and_a_part_made_again_changes_its_sampler(cli, tmp_path):
    folder = Path(shutil.copytree(STORED / "mixed-2", tmp_path / "job"))
    whole, flags = files_of(folder), ["--game", "plo4", "--sample", "--trials", "500"]
    assert (versions_of(folder), len(read_rows(folder))) == ([1, 1, 2, 2, 2], 10)
    assert cli("batch", STORED / "unfinished-1.csv", folder, *flags).status == 0
    assert files_of(folder) == whole
    (folder / "part-00000000.parquet").write_text("damaged")
    found = cli("batch", STORED / "unfinished-1.csv", folder, *flags, "--json").json()
    assert (found["resumed_parts"], found["warnings"][0]["code"]) == (4, "mixed_samplers")
    assert versions_of(folder) == [SAMPLER_VERSION, 1, 2, 2, 2]


def test_a_part_is_credited_before_it_is_written(engine, tmp_path, monkeypatch):
    folder = Path(shutil.copytree(STORED / "unfinished-1", tmp_path / "job"))
    write_part = Store.write_part

    def write_and_die(*arguments):
        write_part(*arguments)
        raise SystemExit

    monkeypatch.setattr(Store, "write_part", write_and_die)
    with pytest.raises(SystemExit):
        run_batch(STORED / "unfinished-1.csv", folder, on=engine, **SAMPLED)
    assert versions_of(folder, 3) == [1, 1, SAMPLER_VERSION]


def test_parts_may_be_made_in_any_order_by_any_samplers():
    manifest, expected, rng = read_manifest(STORED / "unfinished-1"), [1] * 8, random.Random(0)
    for _ in range(300):
        part, version = rng.randrange(8), rng.randint(1, 3)
        manifest = manifest.with_part(part, replace(manifest, sampler_version=version))
        expected[part] = version
        assert list(map(manifest.sampler_version_of, range(8))) == expected
        runs = [version for version, _ in groupby(expected) if version != 1]
        assert [span.sampler_version for span in manifest.other_samplers] == runs

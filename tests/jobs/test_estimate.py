"""What ``table`` says before it starts, and its refusal of a job that the disk cannot hold."""

import re
import shutil
import time
from types import SimpleNamespace

import pytest

from gpu_equity import LimitError
from gpu_equity.jobs import Estimate, estimate, read_manifest, run_table
from gpu_equity.jobs.estimate import seconds_per_row
from gpu_equity.jobs.store import Store
from gpu_equity.jobs.table_part import TablePart
from tests.jobs.helpers import files_of

SMALL = {"game": "shortdeck", "names": ["strength"], "part_rows": 50_000}


@pytest.fixture
def free_space(monkeypatch):
    def set_free(free, total=10**18):
        usage = SimpleNamespace(total=total, free=free)
        monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)

    return set_free


@pytest.fixture
def interrupted(monkeypatch):
    """The job is interrupted where it would read or compute its first part."""

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Store, "read_part", interrupt)


@pytest.mark.parametrize(
    ("cost", "text"),
    [
        (Estimate(), "0 rows, about 0 bytes and 0 seconds"),
        (Estimate(1, 1540, 0.25), "1 row, about 1.5 kB and 0.25 seconds"),
        (Estimate(10, 10**9, 100), "10 rows, about 1 GB and 100 seconds"),
        (Estimate(1, 4e12, 1e5) + Estimate(999, 1e12, 2e5), "1,000 rows, about 5 TB and 3.5 days"),
    ],
)
def test_the_line(cost, text):
    assert str(cost) == text


@pytest.mark.parametrize(("per_row", "most"), [(1e-6, 10**9), (1e-6, 100), (5, 10**9)])
def test_a_probe_is_short_and_leaves_out_the_warm_up(monkeypatch, per_row, most):
    calls = []
    monkeypatch.setattr(time, "perf_counter", lambda: bool(calls) * 60 + per_row * sum(calls))
    assert seconds_per_row(calls.append, most) == pytest.approx(per_row)
    assert max(calls) <= most
    assert per_row * sum(calls) <= max(1, 2 * per_row)


def test_the_real_disk(tmp_path):
    Estimate(1, 1).require_space(tmp_path / "not/made/yet")
    with pytest.raises(LimitError, match="needs about 1,000 PB"):
        Estimate(1, 10**18).require_space(tmp_path / "not/made/yet")


def test_a_file_system_that_reports_no_size(free_space, tmp_path):
    free_space(0, total=0)
    Estimate(1, 10**9).require_space(tmp_path)
    free_space(0)
    with pytest.raises(LimitError):
        Estimate(1, 10**9).require_space(tmp_path)


def test_only_the_parts_that_are_left_count(api, free_space, tmp_path):
    heard, folder = [], tmp_path / "out"
    run_table("flop", folder, on=api, estimate=heard.append, **SMALL)
    whole = files_of(folder)
    assert heard[0].rows == 186_696
    assert heard[0].bytes == pytest.approx(sum(map(len, whole.values())), rel=0.3)

    free_space(0)
    run_table("flop", folder, on=api, estimate=heard.append, **SMALL)
    assert heard[1] == Estimate()
    (folder / "part-00000000.parquet").write_text("damaged")
    (folder / "part-00000003.parquet").unlink()
    with pytest.raises(LimitError, match=r"for 86,696 rows, .* has 0 bytes free") as refusal:
        run_table("flop", folder, on=api, **SMALL)
    assert refusal.value.limit == "disk"
    free_space(int(0.8 * heard[0].bytes))
    run_table("flop", folder, on=api, **SMALL)
    assert files_of(folder) == whole


def test_the_time_comes_from_a_probe(engine, free_space, monkeypatch, tmp_path):
    compute, clock, heard = TablePart.compute, [0.0], []

    def slowly(part, api):
        clock[0] += part.rows * part.options["trials"] * 1e-4
        return compute(part, api)

    monkeypatch.setattr(TablePart, "compute", slowly)
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    free_space(0)
    for trials in (32, 200_000):
        options = {"game": "plo4", "names": ["ehs"], "trials": trials, "estimate": heard.append}
        with pytest.raises(LimitError):
            run_table("preflop", tmp_path / "out", on=engine, **options)
        assert heard[-1].seconds == pytest.approx(16_432 * trials * 1e-4)
    assert clock[0] < 5


def test_a_full_disk_on_the_command_line(cli, free_space, tmp_path):
    command = "table", "preflop", "out", "--features", "strength"
    free_space(100)
    for flags in ([], ["--dry-run"]):
        ran = cli(*command, *flags)
        assert (ran.status, "has 100 bytes free" in ran.err) == (1, True)
        assert not (tmp_path / "out").exists()
    assert cli(*command, "--skip-space-check").status == 0
    assert read_manifest("out").complete


def test_a_dry_run(cli, tmp_path):
    found = cli("table", "flop", "out", "--features", "strength", "--dry-run", "--json").json()
    assert (found["rows"], found["bytes"] > 1e6, found["seconds"] > 0) == (1_286_792, True, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_plo4_flop_table_is_announced(cli, free_space, interrupted):
    free_space(10**15)
    ran = cli("table", "flop", "out", "--game", "plo4", "--quiet")
    assert re.match(r"estimate: 204,461,673 rows, about [\d.]+ GB and [\d.]+ \w+\n", ran.err)


@pytest.mark.parametrize(("long_seconds", "lines"), [(0, 1), (1e9, 0)])
def test_only_a_long_job_is_announced(
    cli, engine, caplog, monkeypatch, tmp_path, long_seconds, lines
):
    monkeypatch.setattr(estimate, "LONG_SECONDS", long_seconds)
    run_table("preflop", tmp_path / "a", on=engine, names=["strength"])
    assert caplog.text.count("the holdem preflop table has to compute 169 rows, about") == lines
    ran = cli("table", "preflop", "b", "--features", "strength")
    assert ran.err.count("estimate: 169 rows, about") == lines

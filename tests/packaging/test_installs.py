"""Installed away from the checkout, in each way that users will, the package runs the main job.

Every build here takes the kernels from ccache, so they are compiled once at most.
"""

import json
import os
import platform
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
CLIENT = tomllib.loads((ROOT / "client/pyproject.toml").read_text())
OLDEST, NEWEST = "3.11", "3.13"
RANGES = ["10%", "15%", "15%", "20%", "30%", "30%"]
TRIALS = 20_000
linux_only = pytest.mark.skipif(platform.system() != "Linux", reason="manylinux is for Linux")

# Between them, these use each requirement and extra.
TESTS_OF_REQUIREMENTS = [
    "tests/packaging/test_help.py",
    "tests/cli/test_commands.py",
    "tests/test_text.py",
    "tests/jobs/test_files.py",
    "tests/jobs/test_resume.py::test_missing_and_damaged_parts_are_redone",
    "tests/jobs/test_cluster.py::test_a_batch",
    "tests/jobs/test_cluster.py::test_one_simulation",
    "tests/service/test_operations.py",
]


def run(*command, cwd=ROOT, **variables):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHONPATH", "GPU_EQUITY_"))}
    env = {**kept, "CUDA_VISIBLE_DEVICES": "", **{k: str(v) for k, v in variables.items()}}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-3000:]
    return done.stdout


def from_conda_forge(name, *packages):
    return Path(run("scripts/from-conda-forge", name, *packages).strip())


def lowest(requirements):
    assert all(">=" in each for each in requirements)
    return [each.replace(">=", "==") for each in requirements]


class Venv:
    """A new environment. Its commands have nothing else on their path, and so no compiler."""

    def __init__(self, folder, version):
        self.folder, self.python = folder, folder / "bin/python"
        base = from_conda_forge(f"python{version}", f"python={version}", "pip")
        run(base / "bin/python", "-m", "venv", folder)

    def run(self, *command, **variables):
        return run(*command, **{"cwd": self.folder, "PATH": self.folder / "bin", **variables})

    def install(self, *arguments, **variables):
        self.run("pip", "uninstall", "--yes", "gpu-equity", "gpu-equity-client")
        self.run("pip", "install", "--no-compile", *arguments, **variables)

    def main_job(self, *launcher):
        options = "--game", "plo4", "--trials", TRIALS, "--seed", 1, "--json"
        command = self.folder / "bin/gpu-equity", "equity", *RANGES, *options
        result = json.loads(self.run(*launcher, *command))
        return result["backend"], [x["equity"] for x in result["players"]], result["warnings"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository with the working tree's files, committed or not."""
    folder = tmp_path_factory.mktemp("source")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = "git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"
    for arguments in (["init"], ["add", "--all"], ["commit", "--message", "Copy"]):
        run(*git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The wheels by their Python tag: cp311, cp313, and py3 for the client."""
    folder = tmp_path_factory.mktemp("dist")
    run("scripts/build-wheels", OLDEST, NEWEST, DIST=folder)
    return {wheel.name.split("-")[2]: wheel for wheel in folder.glob("*.whl")}


@pytest.fixture(scope="module")
def newest(tmp_path_factory):
    """It only ever holds one of the packages, and the newest of its declared requirements."""
    return Venv(tmp_path_factory.mktemp("newest"), NEWEST)


@pytest.fixture(scope="module")
def oldest(tmp_path_factory):
    """It holds the requirements and the extras at their lower bounds, and what tests need."""
    venv, project = Venv(tmp_path_factory.mktemp("oldest"), OLDEST), PROJECT["project"]
    extras = project["optional-dependencies"]
    pins = lowest([*project["dependencies"], *extras["plot"], *extras["parquet"], *extras["dask"]])
    venv.install("--only-binary", ":all:", *pins, "pytest", "pytest-timeout", "pyyaml")
    return venv


@pytest.fixture(scope="module")
def expected(engine):
    return [x.equity for x in engine.equity(RANGES, game="plo4", trials=TRIALS, seed=1).players]


def test_the_wheel_has_both_packages_and_nothing_else(source, wheels):
    packed = set(zipfile.ZipFile(wheels["cp311"]).namelist())
    for parent, package in ((source, "gpu_equity"), (source / "client", "gpu_equity_client")):
        files = {str(x.relative_to(parent)) for x in (parent / package).rglob("*") if x.is_file()}
        assert {name for name in files if "kernels/host/" not in name} <= packed
    assert all(name.startswith("gpu_equity") for name in packed)


def test_the_wheel_with_no_compiler_on_the_newest_python(wheels, newest, expected):
    newest.install("--only-binary", ":all:", wheels["cp313"])
    assert newest.main_job()[:2] == ("cpu", expected)


def test_the_wheel_with_no_compiler_and_the_lowest_requirements(source, wheels, oldest, expected):
    oldest.install("--no-index", f"{wheels['cp311']}[plot,parquet,dask]")
    assert oldest.main_job()[:2] == ("cpu", expected)

    folder = oldest.folder / "tests-without-the-packages"
    shutil.copytree(source, folder)
    for package in ("gpu_equity", "client/gpu_equity_client"):
        shutil.rmtree(folder / package)
    oldest.run("pytest", "-q", "-m", "not exhaustive", *TESTS_OF_REQUIREMENTS, cwd=folder)


@linux_only
def test_the_wheel_runs_on_the_glibc_of_its_tag(wheels, oldest, expected):
    assert wheels["cp311"].name.endswith(f"-manylinux_2_28_{platform.machine()}.whl")
    oldest.install("--no-index", wheels["cp311"])
    (loader,) = ROOT.glob("build/tools/manylinux/*/sysroot/lib64/ld-2.28.so")
    runtime = ROOT / "build/tools/manylinux/lib"  # NumPy needs a libstdc++ that suits this glibc
    python = loader, "--library-path", f"{loader.parent}:{runtime}", oldest.python
    glibc = oldest.run(*python, "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))")
    assert glibc.split() == ["glibc", "2.28"]
    assert oldest.main_job(*python)[:2] == ("cpu", expected)


def test_the_client_alone_on_the_newest_python(wheels, newest, server):
    newest.install("--only-binary", ":all:", wheels["py3"])
    printed = newest.run("python", "-I", ROOT / "tests/service/light_client.py", server.address)
    assert f"works on Python {NEWEST}" in printed


def test_git_urls_with_the_lowest_build_tools(source, oldest, expected, tmp_path):
    pins = tmp_path / "pins.txt"
    tools = [*PROJECT["build-system"]["requires"], *CLIENT["build-system"]["requires"]]
    pins.write_text("\n".join(lowest(tools)))
    ccache = from_conda_forge("ccache", "ccache")
    variables = {
        "PATH": f"{oldest.folder}/bin:{os.environ['PATH']}:{ccache}/bin",
        "CXX": os.environ.get("CXX", "c++"),
        "SKBUILD_BUILD_DIR": "build/wheel",
        "PIP_CONSTRAINT": pins,  # newer pips take the next one instead
        "PIP_BUILD_CONSTRAINT": pins,
    }

    oldest.install(f"git+{source.as_uri()}", **variables)
    assert oldest.main_job()[:2] == ("cpu", expected)
    (record,) = oldest.folder.glob("lib/python3.11/site-packages/gpu_equity-*/WHEEL")
    assert lowest(tools)[0].replace("==", " ") in record.read_text()

    oldest.install(f"git+{source.as_uri()}#subdirectory=client", **variables)
    oldest.run("python", "-c", "from gpu_equity_client import Client")
    assert not (oldest.folder / "bin/gpu-equity").exists()


def test_from_source_with_no_compiler_it_falls_back_to_numpy_and_says_so(source, newest, expected):
    newest.install(source, PATH=f"{newest.folder}/bin:{os.environ['PATH']}", CXX="no-such-compiler")
    backend, equities, warnings = newest.main_job()
    assert backend == "numpy"
    notes = [each["message"] for each in warnings if each["code"] == "backend_fallback"]
    assert "install a C++ compiler" in notes[-1]
    assert equities == pytest.approx(expected, abs=0.03)

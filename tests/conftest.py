import json
from typing import NamedTuple

import pytest

from devtools.server import running_server
from gpu_equity import Engine
from gpu_equity_client import Client


@pytest.fixture(scope="session")
def engine():
    with Engine("cpu") as engine:
        yield engine


@pytest.fixture(scope="session")
def reference():
    with Engine("numpy") as engine:
        yield engine


@pytest.fixture(scope="session")
def server():
    """One server process with the default limits, for the tests that do not harm it."""
    with running_server("--backend", "cpu", "--metrics-listen", "127.0.0.1:0") as server:
        yield server


@pytest.fixture(scope="session")
def remote(server):
    """A client of a real server process."""
    with Client(server.address) as client:
        yield client


@pytest.fixture(scope="session", params=["engine", "remote"])
def api(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def apis(engine, remote, reference):
    """All three at once, for tests whose expected values are expensive to compute."""
    return engine, remote, reference


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs ``gpu-equity`` in this process, in an empty folder."""
    from gpu_equity.cli import run

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    return lambda *arguments: Ran(run(list(map(str, arguments))), *capsys.readouterr())

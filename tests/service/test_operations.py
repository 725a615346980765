"""Settings, metrics, logs and probes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

from devtools.server import environment, running_server
from gpu_equity.cli.serve import amount, serve
from gpu_equity.server import Server, Settings, probe
from gpu_equity_client import BackendError, Client, InvalidInputError, LimitError, RangeError
from tests.service.helpers import SMALL

ROOT = Path(__file__).parents[2]
QUIET = Settings(listen="127.0.0.1:0", metrics_listen="off")


def serve_options():
    app = typer.Typer(add_completion=False)
    app.command()(serve)
    return typer.main.get_command(app).params


def test_settings_come_from_the_environment_and_flags_win():
    variables = {"BACKEND": "numpy", "MAX_TRIALS": "1e6", "MAX_ROWS": "5", "HOST_MEMORY": "1GiB"}
    env = {f"GPU_EQUITY_{name}": value for name, value in variables.items()}
    with running_server("--max-rows", 7, env=env) as server, Client(server.address) as client:
        info = client.info()
    assert info.backend == "numpy"
    assert [info.limits[n] for n in ("max_trials", "max_rows", "host_memory")] == [10**6, 7, 2**30]


@pytest.mark.parametrize("text", ["", "-1", "nan", "1,5", "5 cows", "1e999"])
def test_unreadable_amounts_are_refused(text):
    with pytest.raises(typer.BadParameter):
        amount(text)


@pytest.mark.parametrize(
    "options",
    [
        {"listen": "127.0.0.1"},
        {"listen": "127.0.0.1:65536"},
        {"health_listen": "here"},
        {"metrics_listen": "on"},
        {"max_queue": 0},
        {"max_queue": 4, "max_long_calls": 5},
        {"max_message_bytes": 2**31},
        {"drain_seconds": float("nan")},
    ],
    ids=str,
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InvalidInputError):
        Settings(**options)


def test_metrics_follow_the_calls(server, remote):
    before = server.metrics()
    for _ in range(2):
        remote.equity(["A7o,A3s", "random"], method="sample", trials=5000)
    with pytest.raises(RangeError):
        remote.equity(["AA", "K#"])
    after = server.metrics()

    def growth(name):
        return after[f"gpu_equity_{name}"] - before.get(f"gpu_equity_{name}", 0)

    assert growth('calls_total{code="OK",method="Equity"}') == 2
    assert growth('calls_total{code="INVALID_ARGUMENT",method="Equity"}') == 1
    assert growth('call_seconds_count{method="Equity"}') == 3
    assert growth("trials_total") >= 10_000
    assert min(map(growth, ("launches_total", "cache_hits_total", "cache_misses_total"))) > 0
    assert after["gpu_equity_cache_bytes"] > 0
    assert after["process_resident_memory_bytes"] > 0


def test_metrics_default_to_loopback_and_do_not_keep_a_second_server_from_starting(engine):
    settings = Settings(listen="127.0.0.1:0")
    with Server(engine, settings) as first, Server(engine, settings) as second:
        assert first.metrics_address != second.metrics_address
        assert {s.metrics_address.split(":")[0] for s in (first, second)} == {"127.0.0.1"}
        for name in ("listen", "health_listen", "metrics_listen"):
            clash = {"listen": "127.0.0.1:0", "metrics_listen": "off", name: first.metrics_address}
            with pytest.raises(InvalidInputError, match="already in use"):
                Server(engine, Settings(**clash))


def test_a_callers_text_cannot_forge_a_log_line(server, remote):
    forged = '\n{"event": "forged"}\n\x1b[2J\u2028'
    with pytest.raises(InvalidInputError):
        remote.formula("1", "AsKs", variables={forged: 1})
    with pytest.raises(InvalidInputError):
        remote.equity(["AA", "KK"], game=forged)
    log = server.log_file.read_text()
    assert log.isascii() and "\x1b" not in log
    assert "forged" not in {json.loads(line)["event"] for line in log.splitlines()}
    last = server.events("call")[-1]
    assert (last["method"], last["code"]) == ("Equity", "INVALID_ARGUMENT")
    assert "forged" in last["cause"]


def test_a_bug_is_logged_and_the_server_carries_on(engine, monkeypatch, caplog):
    def fail(error):
        def expand(*args, **options):
            raise error

        monkeypatch.setattr(type(engine), "expand", expand)

    with Server(engine, QUIET) as server, Client(server.address) as client:
        fail(KeyError("private detail"))
        with pytest.raises(BackendError, match="KeyError") as raised:
            client.expand("AA")
        assert "private detail" in caplog.text
        assert "private detail" not in str(raised.value)
        fail(MemoryError())
        with pytest.raises(LimitError, match="host_memory"):
            client.expand("AA")
        assert client.equity(**SMALL).exact


def test_the_probe_finds_the_server_in_the_environment(server, engine):
    command = [sys.executable, "-m", "gpu_equity.server.probe"]
    env = environment({"GPU_EQUITY_LISTEN": server.address})
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout) == (0, "SERVING\n")
    with Server(engine, QUIET) as stopped:
        assert probe.main([stopped.address]) == 0
    assert probe.main([stopped.address]) == 1


def test_the_manifest_sets_real_settings_and_probes_the_health_port():
    documents = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    pod = next(d for d in documents if d["kind"] == "Deployment")["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    env = {variable["name"]: variable["value"] for variable in container["env"]}
    assert set(env) <= {option.envvar for option in serve_options()}
    port = int(env["GPU_EQUITY_HEALTH_LISTEN"].split(":")[1])
    for name in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert container[name]["grpc"]["port"] == port
    assert pod["terminationGracePeriodSeconds"] > float(env["GPU_EQUITY_DRAIN_SECONDS"])


def test_the_manual_names_every_setting_and_metric(server):
    manual = (ROOT / "docs/operations.md").read_text()
    assert [option.opts[0] for option in serve_options() if option.opts[0] not in manual] == []
    names = {name.split("{")[0] for name in server.metrics() if name.startswith("gpu_equity_")}
    histogram = ("_bucket", "_count", "_sum", "_created")
    assert {name for name in names if name not in manual and not name.endswith(histogram)} == set()

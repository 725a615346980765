"""Tokens, TLS, and the guard on listening beyond loopback. Nothing here listens beyond it."""

import asyncio
import random
from types import SimpleNamespace

import grpc
import pytest
import typer
from typer.testing import CliRunner

from devtools.server import running_server
from gpu_equity.cli.serve import serve
from gpu_equity.server import Server, Settings, probe
from gpu_equity.tokens import read_token_file
from gpu_equity_client import (
    AsyncClient,
    AuthenticationError,
    Client,
    InvalidInputError,
    UnavailableError,
)
from gpu_equity_client.wire.rpcs import CONTRACT
from tests.service.certificates import issue
from tests.service.helpers import SMALL, health

PATHS = [f"/{CONTRACT.full_name}/{method.name}" for method in CONTRACT.methods]
PATHS.append("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
TOKENS = ("from-the-environment", "first-in-the-file", "second-in-the-file")
QUIET = {"listen": "127.0.0.1:0", "metrics_listen": "off"}


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pki")
    ca, other_ca = issue(folder, "ca"), issue(folder, "other-ca")
    return SimpleNamespace(
        ca=ca.cert,
        other_ca=other_ca.cert,
        server=issue(folder, "equity.test", ca),
        client=issue(folder, "worker", ca),
        stranger=issue(folder, "stranger", other_ca),
    )


@pytest.fixture(scope="module")
def token_server(tmp_path_factory):
    file = tmp_path_factory.mktemp("tokens") / "tokens"
    file.write_text(f"\ufeff#old\n# in use\n{TOKENS[1]} #ci\r\n\r\n {TOKENS[2]} \n  #older\n")
    flags = ("--backend", "cpu", "--token-file", file, "--log-level", "debug")
    with running_server(*flags, env={"GPU_EQUITY_TOKEN": TOKENS[0]}) as running:
        yield running


@pytest.fixture(scope="module")
def mutual_server(pki):
    flags = ("--tls-cert", pki.server.cert, "--tls-key", pki.server.key, "--tls-client-ca", pki.ca)
    with running_server("--backend", "cpu", "--health-listen", "127.0.0.1:0", *flags) as running:
        yield running


def statuses(channel, metadata=None):
    """How each call but health ends."""
    calls = (channel.unary_stream(path)(b"", metadata=metadata, timeout=20) for path in PATHS)
    return {call.code() for call in calls}


@pytest.mark.parametrize(
    "header",
    [None, "", "Bearer", "Bearer ", "Bearer wrong", TOKENS[0], f"Basic {TOKENS[0]}"]
    + [f"Bearer {near}" for near in (TOKENS[0][:-1], TOKENS[0] + "x", TOKENS[0].upper())]
    + [f"Bearer {comment}" for comment in ("#old", "old", "#older", "#ci", "# in use")],
)
def test_every_call_but_health_needs_a_good_token(token_server, header):
    metadata = None if header is None else [("authorization", header)]
    with grpc.insecure_channel(token_server.address) as channel:
        assert statuses(channel, metadata) == {grpc.StatusCode.UNAUTHENTICATED}
    assert health(token_server.address) == "SERVING"


def test_tokens_let_callers_in_and_are_never_shown(token_server):
    for token in TOKENS:
        with Client(token_server.address, token=token + "\n") as client:
            assert client.equity(**SMALL).exact
            assert len(client.expand("AA").cards) == 6
            assert token not in repr(client) + repr(client.info())
    wrong = Client(token_server.address, token="a-wrong-token")
    with wrong, pytest.raises(AuthenticationError):
        wrong.info()
    log = token_server.log_file.read_text()
    assert "UNAUTHENTICATED" in log
    assert not any(token in log for token in (*TOKENS, "a-wrong-token"))
    assert TOKENS[0] not in repr(Settings(token=TOKENS[0]))


def test_the_command_line_reads_a_servers_token_file(token_server, cli, tmp_path):
    (tmp_path / "tokens").write_text(f"#old\r\n{TOKENS[2]}  # née ci\r\n", "utf-16")
    ran = cli("equity", "AA", "KK", "--server", token_server.address, "--token-file", "tokens")
    assert ran.status == 0, ran.err
    (tmp_path / "tokens").write_text(f"# {TOKENS[2]}\n")
    ran = cli("equity", "AA", "KK", "--server", token_server.address, "--token-file", "tokens")
    assert ran.status == 2 and "holds no token" in ran.err


def test_a_token_may_have_any_printable_character(tmp_path):
    rng = random.Random(1)
    for _ in range(20):
        tokens = ["!" + "".join(map(chr, rng.choices(range(33, 127), k=n))) for n in (3, 40)]
        (tmp_path / "tokens").write_text("\n".join(tokens) + "\n#a\u2028b\x0cc", "utf-8")
        assert list(read_token_file(tmp_path / "tokens")) == tokens


def test_mutual_tls_lets_a_signed_client_in(mutual_server, pki):
    options = {"ca": pki.ca.read_bytes(), **pki.client._asdict(), "server_name": "equity.test"}

    async def ask():
        async with AsyncClient(mutual_server.address, **options) as client:
            return await client.equity(**SMALL)

    assert asyncio.run(ask()).exact


@pytest.mark.parametrize("who", ["nobody", "stranger", "plain text"])
def test_mutual_tls_refuses_everyone_else_but_for_health(mutual_server, pki, who):
    shown = [None, None] if who == "nobody" else [file.read_bytes() for file in pki.stranger]
    credentials = grpc.ssl_channel_credentials(pki.ca.read_bytes(), shown[1], shown[0])
    if who == "plain text":
        channel = grpc.insecure_channel(mutual_server.address)
    else:
        channel = grpc.secure_channel(mutual_server.address, credentials)
    with channel:
        assert statuses(channel) == {grpc.StatusCode.UNAVAILABLE}
    assert probe.status(mutual_server.health_address) == "SERVING"


def test_the_health_port_serves_nothing_else(mutual_server):
    with grpc.insecure_channel(mutual_server.health_address) as channel:
        assert statuses(channel) == {grpc.StatusCode.UNIMPLEMENTED}


def test_a_client_checks_the_servers_certificate(engine, pki):
    settings = Settings(**QUIET, tls_cert=pki.server.cert, tls_key=pki.server.key, token="word")
    with Server(engine, settings) as server:

        def ask(**options):
            with Client(server.address, retries=0, **{"token": "word", **options}) as client:
                return client.equity(**SMALL)

        assert ask(ca=pki.ca).exact
        for wrong in (
            {"ca": pki.other_ca},
            {"ca": pki.ca, "server_name": "other.test"},
            {"ca": pki.ca, "token": None},
            {"tls": True},
        ):
            with pytest.raises(AuthenticationError):
                ask(**wrong)
        with pytest.raises(UnavailableError, match=server.address):
            ask()


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "equity.test", "127.0.0.1.test"])
def test_settings_beyond_loopback_need_authentication_or_the_flag(host, pki):
    tls = {"tls_cert": pki.server.cert, "tls_key": pki.server.key}
    for anonymous in ({}, tls):
        with pytest.raises(InvalidInputError, match="--allow-unauthenticated"):
            Settings(listen=f"{host}:50051", **anonymous)
    for allowed in (
        {"allow_unauthenticated": True},
        {"token": "t"},
        tls | {"tls_client_ca": pki.ca},
    ):
        assert Settings(listen=f"{host}:50051", **allowed).listen


def test_the_command_refuses_before_it_makes_a_server(monkeypatch):
    made, logged = [], []

    def stand_in(engine, settings):
        made.append(settings)
        return 0

    monkeypatch.setattr("gpu_equity.server.process.run", stand_in)
    monkeypatch.setattr("gpu_equity.server.logs.configure", lambda level: None)
    monkeypatch.setattr("gpu_equity.server.logs.log", lambda *_, cause: logged.append(cause))
    monkeypatch.delenv("GPU_EQUITY_TOKEN", raising=False)
    app = typer.Typer()
    app.command()(serve)
    flags = ["--backend", "numpy", "--listen", "0.0.0.0:50051"]
    for setting in (None, "0", "false"):
        result = CliRunner().invoke(app, flags, env={"GPU_EQUITY_ALLOW_UNAUTHENTICATED": setting})
        assert (result.exit_code, made) == (2, [])
        assert "--allow-unauthenticated" in logged.pop()
    CliRunner().invoke(app, [*flags, "--allow-unauthenticated"])
    assert made[0].listen == "0.0.0.0:50051"


def test_credentials_that_cannot_work_stop_the_start(engine, pki, tmp_path):
    (tmp_path / "empty").write_text("\n")
    (tmp_path / "spaced").write_text("two words")
    for cause, options in (
        ("holds no token", {"token": ""}),
        ("holds no token", {"token_file": tmp_path / "empty"}),
        ("not one word", {"token_file": tmp_path / "spaced"}),
        ("cannot read", {"token_file": tmp_path / "missing"}),
        ("both", {"tls_cert": pki.server.cert}),
        ("needs --tls-cert", {"tls_client_ca": pki.ca}),
        ("fit the certificate", {"tls_cert": pki.server.cert, "tls_key": pki.client.key}),
        ("PEM", {"tls_cert": tmp_path / "spaced", "tls_key": pki.server.key}),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            Server(engine, Settings(**QUIET, **options))


def test_the_server_opens_no_file_that_a_request_names(remote, tmp_path):
    path = tmp_path / "range.txt"
    path.write_text("AA\nKK\n")
    for name in (str(path), f"file:{path}"):
        for ask in (
            lambda name: remote.expand(name),
            lambda name: remote.equity(["QQ", "JJ"], board=name),
            lambda name: remote.expand("0.5%", ordering=name),
        ):
            with pytest.raises(InvalidInputError):
                ask(name)

"""Counts and sizes parse one way everywhere, and serve has a flag for every setting and limit."""

from dataclasses import fields

import pytest
import typer

from gpu_equity import Limits
from gpu_equity.cli.options import amount
from gpu_equity.cli.serve import serve
from gpu_equity.server import Settings


@pytest.mark.parametrize(
    ("text", "value"),
    [("1_000", 1000), ("10,000", 10**4), ("2.5M", 2_500_000), ("1e+3", 1000), ("4 Ki", 4096)],
)
def test_counts(text, value):
    assert amount(text) == amount(text, size=True) == value


@pytest.mark.parametrize(("text", "value"), [("2048B", 2048), ("1.1GiB", 1_181_116_006)])
def test_sizes_that_are_not_counts(text, value):
    assert amount(text, size=True) == value
    with pytest.raises(typer.BadParameter):
        amount(text)


@pytest.mark.parametrize("field", [*fields(Settings), *fields(Limits)], ids=lambda each: each.name)
def test_a_field_is_a_flag_and_a_variable(field):
    app = typer.Typer()
    app.command()(serve)
    flags = {flag.name: flag for flag in typer.main.get_command(app).params}
    if field.name == "token":
        assert "token" not in flags
        return
    flag = flags[field.name]
    assert flag.opts == ["--" + field.name.replace("_", "-")]
    assert (flag.envvar, flag.default) == ("GPU_EQUITY_" + field.name.upper(), field.default)
    assert flag.help.endswith(".")


@pytest.mark.parametrize("command", ["equity AA KK", "serve --listen 127.0.0.1:0"])
def test_a_bad_device_list_is_refused(cli, command, monkeypatch, caplog):
    monkeypatch.setattr("gpu_equity.server.logs.configure", lambda level: None)
    ran = cli(*command.split(), "--devices", "0,-1")
    assert ran.status == 2
    assert "--devices takes numbers" in ran.err + str([each.fields for each in caplog.records])

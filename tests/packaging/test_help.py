"""test_installs.py also runs this file with the lowest typer."""

import pytest

from gpu_equity.cli.app import _COMMANDS


@pytest.mark.parametrize("command", ["", *_COMMANDS])
def test_help_shows_no_switch_as_taking_a_value(cli, command):
    ran = cli(*command.split(), "--help")
    assert ran.status == 0
    assert "Show this message" in ran.out
    assert "<bool" not in ran.out.lower()
    assert "BOOLEAN" not in ran.out

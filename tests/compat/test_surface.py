"""Today's code accepts every name, argument, command and variable of each stored release."""

import copy
import dataclasses
import json

import pytest

import gpu_equity
import gpu_equity.games
from tests.compat import surface
from tests.compat.breaks import command_breaks, name_breaks, parameter_breaks
from tests.compat.stored import RELEASES

STORED = {x.name: json.loads((x / "surface.json").read_text()) for x in RELEASES}
FIRST = STORED["5544621"]
each_release = pytest.mark.parametrize("release", STORED.values(), ids=STORED)


@pytest.fixture(scope="module")
def commands():
    return surface.commands()


@each_release
def test_names_and_signatures(release):
    assert not "\n".join(name_breaks(release["names"]))


@each_release
def test_commands_and_flags(release, commands):
    assert not "\n".join(command_breaks(release["commands"], commands))


@each_release
def test_entries(release):
    assert [entry for entry in release["entries"] if not surface.is_runnable(entry)] == []


@each_release
def test_variables(release, commands):
    of_flags = {flag["variable"] for flags in commands.values() for flag in flags.values()}
    assert set(release["variables"]) <= {*surface.variables(), *of_flags}


@pytest.mark.parametrize(
    ("target", "value", "message"),
    [
        ("gpu_equity.games.get_game", None, "gpu_equity.games:get_game cannot be called"),
        ("gpu_equity.Engine.equity", lambda self, ranges: 0, "Engine.equity: board is gone"),
        ("gpu_equity_client.AsyncClient.info", lambda self, *, timeout=None: 0, "awaited was True"),
        ("gpu_equity_client.UNKNOWN", 254, "UNKNOWN: value was 255, and is 254"),
        ("gpu_equity_client.CardError", type("CardError", (Exception,), {}), "bases lack Equity"),
        ("gpu_equity.ranges.SYNTAXES", ("auto", "stove"), "SYNTAXES: its items lack filter"),
        ("gpu_equity.server.Settings", dataclasses.make_dataclass("S", []), "max_queue is gone"),
    ],
)
def test_a_changed_name_is_caught(target, value, message, monkeypatch):
    before = set(name_breaks(FIRST["names"]))
    monkeypatch.setattr(target, value)
    assert message in "\n".join(set(name_breaks(FIRST["names"])) - before)


def test_a_removed_name_or_entry_is_caught(monkeypatch):
    monkeypatch.delattr(gpu_equity.games, "get_game")
    assert "gpu_equity.games:get_game is gone" in name_breaks(FIRST["names"])
    for module in ("gpu_equity.games", "gpu_equity.ranges", "gpu_equity.absent.generate"):
        assert not surface.is_runnable(module)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (lambda a, b=1, *, c=2: 0, []),
        (lambda a=0, b=1, c=2, d=3, *more, e=4: 0, []),
        (lambda a, b=1: 0, ["c is gone"]),
        (lambda a, d=0, b=1, *, c=2: 0, ["b has moved"]),
        (lambda a, *, b=1, c=2: 0, ["b has moved"]),
        (lambda a, /, b=1, *, c=2: 0, ["a cannot be passed by name"]),
        (lambda a, b=5, *, c=2: 0, ["the default of b was 1, and is 5"]),
        (lambda a, b=1, *, c: 0, ["the default of c was 2, and is gone"]),
        (lambda a, b=1, *, c=2, d: 0, ["d is new and required"]),
    ],
)
def test_which_changes_of_a_signature_break_it(new, expected):
    old = surface.parameters(lambda a, b=1, *, c=2: 0)
    assert list(parameter_breaks(old, surface.parameters(new))) == expected


def test_a_changed_command_is_caught():
    changed = copy.deepcopy(FIRST["commands"])
    del changed["gpu_equity doctor"], changed["gpu_equity equity"]["--board"]
    changed["gpu_equity equity"]["--game"]["required"] = True
    changed["gpu_equity serve"]["--max-queue"]["variable"] = None
    assert list(command_breaks(FIRST["commands"], changed)) == [
        "gpu_equity doctor is gone",
        "gpu_equity equity: --game is now required",
        "gpu_equity equity: --board is gone",
        "gpu_equity serve: variable of --max-queue was GPU_EQUITY_MAX_QUEUE, and is None",
    ]

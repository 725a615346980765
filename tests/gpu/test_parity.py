"""The real cuda back end, over the fake driver, gives the cpu back end's bits."""

from dataclasses import replace
from functools import cache
from itertools import product

import pytest

from devtools import fake_driver
from devtools.gpu_cases import CASES, fingerprint, fingerprints
from gpu_equity import Engine, Limits
from gpu_equity.backends.cuda import LaunchShape, open_cuda
from gpu_equity.games import GAMES
from gpu_equity.kernels.source import entry_name, kernels


@cache
def on_cpu(prefix):
    with Engine("cpu") as engine:
        return fingerprints(engine, prefix)


def assert_equals_cpu(backend, prefix):
    with Engine(backend) as engine:
        found = fingerprints(engine, prefix)
    differing = [name for name, expected in on_cpu(prefix).items() if found[name] != expected]
    assert found and not differing, differing


def runs():
    """By default one order, and two games, for half the kernels: NVRTC takes 0.5 s for each."""
    for game, order in product(GAMES, fake_driver.ORDERS):
        quick = order == "shuffled" and game in ("holdem", "plo4_hilo")
        yield pytest.param(game, order, marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize(("game", "order"), list(runs()))
def test_every_case_and_kernel(driver, game, order):
    hole = GAMES[game].hole
    entries = [entry_name(*each) for each in kernels() if each[1] == hole]
    before = {entry: driver.launches(entry) for entry in entries}
    driver.controls.order = fake_driver.ORDERS.index(order)
    assert_equals_cpu("cuda", f"{game}: ")

    idle = [entry for entry in entries if driver.launches(entry) == before[entry]]
    if not game.startswith("shortdeck"):  # which lacks the calls that are Hold'em's alone
        assert not idle, f"add cases for {idle} to devtools/gpu_cases.py"


def test_the_games_cover_every_number_of_hole_cards():
    assert {hole for _, hole in kernels()} == {game.hole for game in GAMES.values()}


@pytest.mark.parametrize(
    "shape",
    [
        LaunchShape(3, 5),
        *(
            pytest.param(LaunchShape(*each), marks=pytest.mark.slow)
            for each in [(1, 1, 0), (4, 64, 100)]
        ),
    ],
)
def test_the_shape_of_a_launch_changes_nothing(driver, shape):
    backend = open_cuda(None, Limits().device_memory)
    backend.devices[0].compiler.reshape(shape)
    driver.controls.order = fake_driver.ORDERS.index("backward")  # so that the last teams get work
    assert_equals_cpu(backend, "holdem: exact")
    assert_equals_cpu(backend, "plo4: sampled")


@pytest.mark.parametrize(
    "prefix", ["holdem: ", pytest.param("plo4_hilo: ", marks=pytest.mark.slow)]
)
def test_two_devices_and_short_slices_equal_one(driver, prefix):
    driver.controls.devices = 2
    backend = replace(open_cuda(None, Limits().device_memory), slice_cost=2e5)
    first, second = backend.devices
    with first.tracing() as on_first, second.tracing() as on_second:
        assert_equals_cpu(backend, prefix)
    assert on_first and on_second
    import cupy

    cupy.cuda.Device(0).use()  # tracing selected the second one on this thread


def test_a_fingerprint_sees_the_last_bit(engine):
    result = CASES["holdem: sampled ranges"](engine)
    before = fingerprint(result)
    result.players[-1].categories["pair"] *= 1 + 2**-52
    assert fingerprint(result) != before

"""Each call's own use of device arrays, over the fake driver, against the cpu back end's bits."""

import numpy as np
import pytest

from devtools.device_arrays import to_device, to_host
from gpu_equity import Engine
from gpu_equity_client.errors import CardError, InvalidInputError
from tests.gpu.test_device_arrays import assert_same, deals, little_crosses


def check(engine, method, *arguments, **options):
    """Make the call with every array on the device, and compare it with the CPU's."""
    result = getattr(engine, method)(
        *to_device(list(arguments)), **to_device(options), output="device"
    )
    assert_same(to_host(result), method, *arguments, **options)
    return result


def check_nothing_crosses(driver, engine, method, *arguments, **options):
    check(engine, method, *arguments, **options)  # uploads the tables
    arguments, options = to_device(list(arguments)), to_device(options)
    with little_crosses(driver, up=6144, down=1536):
        getattr(engine, method)(*arguments, **options, output="device")


def test_features_stay_on_the_device(driver):
    cards = deals(400, 9, dtype=np.int64)
    cards[7, 0] = cards[7, 8]
    rivers = "features", cards[:, :2], cards[:, 4:]
    sampled = {"names": ["ehs"], "opponents": 2, "trials": 1, "first_row": np.arange(400)[::-1]}
    with Engine("cuda") as engine:
        check_nothing_crosses(driver, engine, *rivers, blocked="zero", dtype="float32", seed=1)
        check_nothing_crosses(driver, engine, *rivers, blocked="zero", seed=1, **sampled)

        with pytest.raises(CardError, match=r"duplicate card .. in row 7"):
            check(engine, *rivers)
        with pytest.raises(InvalidInputError, match="first_row must be one whole number, or 400"):
            check(engine, *rivers, blocked="zero", **sampled | {"first_row": np.arange(400) - 1})


def test_features_that_the_host_finishes(driver):
    cards = deals(6, 7)
    cards[::2, 4:] = 255
    aces = np.array([[51, 50], [3, 9]]), np.array([[49, 20, 25, 30, 35]] * 2)
    rare = {"clusters": ["AA,KK:1e-9"], "names": ["ochs"], "opponents": 2, "trials": 32}
    with Engine("cuda") as engine:
        check(engine, "features", cards[:, :2], cards[:, 2:], names=["strength"], seed=1)
        assert to_host(check(engine, "features", *aces, seed=1, **rare)).ochs[0, 0] > 0.5

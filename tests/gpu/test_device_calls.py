"""Each call's own use of device arrays, over the fake driver, against the cpu back end's bits."""

from functools import partial
from unittest import mock

import ml_dtypes
import numpy as np
import pytest

from devtools.device_arrays import to_device, to_host
from gpu_equity import Engine, Limits
from gpu_equity.backends.cuda import open_cuda
from gpu_equity_client.cards import combos
from gpu_equity_client.errors import CardError, InvalidInputError
from tests.gpu.test_device_arrays import assert_same, deals, little_crosses


def check(engine, method, /, *arguments, **options):
    """Make the call with every array on the device, and compare it with the CPU's."""
    result = getattr(engine, method)(
        *to_device(list(arguments)), **to_device(options), output="device"
    )
    assert_same(to_host(result), method, *arguments, **options)
    return result


def check_nothing_crosses(driver, engine, method, /, *arguments, **options):
    check(engine, method, *arguments, **options)  # uploads the tables
    arguments, options = to_device(list(arguments)), to_device(options)
    with little_crosses(driver, up=6144, down=2048):
        getattr(engine, method)(*arguments, **options, output="device")


def test_features_stay_on_the_device(driver):
    cards = deals(400, 9, dtype=np.int64)
    cards[7, 0] = cards[7, 8]
    rivers = "features", cards[:, :2], cards[:, 4:]
    sampled = {"names": ["ehs"], "opponents": 3, "trials": 1, "first_row": np.arange(400)[::-1]}
    with Engine("cuda") as engine:
        check_nothing_crosses(driver, engine, *rivers, blocked="zero", dtype="float32", seed=1)
        check_nothing_crosses(driver, engine, *rivers, blocked="zero", seed=1, **sampled)
        three_way = {"names": ["ehs"], "opponents": 2, "seed": 1}
        check_nothing_crosses(driver, engine, "features", *(x[8:] for x in rivers[1:]), **three_way)

        with pytest.raises(CardError, match=r"duplicate card .. in row 7"):
            check(engine, *rivers)
        with pytest.raises(InvalidInputError, match="first_row must be one whole number, or 400"):
            check(engine, *rivers, blocked="zero", **sampled | {"first_row": np.arange(400) - 1})


def test_features_that_the_host_finishes(driver):
    cards = deals(6, 7)
    cards[::2, 4:] = 255
    aces = np.array([[51, 50], [3, 9]]), np.array([[49, 20, 25, 30, 35]] * 2)
    rare = {"clusters": ["AA,KK:1e-9"], "names": ["ochs"], "opponents": 3, "trials": 32}
    with Engine("cuda") as engine:
        check(engine, "features", cards[:, :2], cards[:, 2:], names=["strength"], seed=1)
        assert to_host(check(engine, "features", *aces, seed=1, **rare)).ochs[0, 0] > 0


def batch(rows, seats, board, hole=2, dtype=np.int64):
    cards = deals(rows, board + seats * hole, dtype=dtype)
    return "equity_batch", cards[:, board:].reshape(rows, seats, hole), cards[:, :board]


def test_batches_stay_on_the_device(driver):
    rng = np.random.default_rng(0)
    present, stakes = rng.random((300, 3)) < 0.8, rng.integers(1, 9, (300, 3))
    few = {"seed": 1, "method": "sample", "trials": 32}
    with Engine("cuda") as engine:
        stays = partial(check_nothing_crosses, driver, engine)
        stays(*batch(300, 3, 5), present=present, stakes=stakes, seed=1)
        stays(*batch(300, 3, 5), present=present[0] * 1, stakes=stakes[0] / 2, seed=1)
        stays(*batch(300, 1, 3, dtype=np.uint8), against=["30%"], first_row=np.arange(300), **few)
        stays(*batch(40, 1, 5), against=[rng.random((40, 1326)).astype(np.float16)], **few)
        method, hands, boards = batch(300, 2, 6)
        stays(method, hands, boards[:, :4], dead=boards[:, 4:], **few)

        with pytest.raises(InvalidInputError, match="present must hold only True and False"):
            check(engine, *batch(300, 3, 5), present=stakes)


def test_a_launch_of_costly_rows_fills_the_gpu(driver):
    driver.controls.multiprocessors = 43  # a wave of about 1,024 warps
    backend = open_cuda(None, Limits().device_memory)
    method, hands, _ = batch(2048, 6, 0, hole=4)
    run = backend.devices[0].run

    def surveys_only(launches):
        driver.controls.dry = launches[0].kernel == "Batch"
        return run(launches)

    backend.devices[0].run = surveys_only
    with Engine(backend) as engine, backend.devices[0].tracing() as trace:
        getattr(engine, method)(hands, game="plo4", method="exact")
    solved = [each for each in trace if each.layout.kernel.name == "Batch_4"]
    assert [each.units for each in solved] == [1024, 1024], solved


def test_half_precision_weights_and_bad_rows(driver):
    method, hands, boards = batch(8, 1, 5)
    weights = np.random.default_rng(0).random((1326, 8)).astype(ml_dtypes.bfloat16)
    hands[1, 0, 0], weights[5, 3] = -1, np.nan
    with Engine("cuda") as engine:
        for against in to_device(weights).T, (to_device(combos()), to_device(weights).T):
            found = engine.equity_batch(to_device(hands), boards, against=[against], seed=1)
            assert list(found.errors) == [1, 3]
            assert_same(found, method, hands, boards, against=[weights.T], seed=1)


def test_batches_that_the_host_finishes(driver):
    method, hands, boards = batch(5, 1, 4)
    few = {"seed": 1, "method": "sample", "trials": 64}
    present, stakes = np.ones((5, 2), bool), np.arange(1, 11).reshape(5, 2)
    present[2, 1] = False
    with Engine("cuda") as engine:
        ask = partial(check, engine, method, present=present, stakes=stakes)
        ask([["AA,KK", "30%"], ["AsKs", ""]] * 2 + [["AsKs", "random"]], boards, **few)
        ask(hands, boards, against=["@PAIR+"], **few)
        ask(hands, ["2c3c4c", "nonsense", "", "5d6d7d", ""], against=["30%"], **few)
        weights = np.where(np.arange(1326) % 2, 1e-300, 0) * np.ones((5, 1))
        weights[:, 1325] = 1e10
        ask(hands, boards, against=[weights], **few)
        with mock.patch(
            "gpu_equity.kernels.specs.batch.LONGEST_ROW", 1000
        ):  # so rows are in pieces
            ask(hands, boards, against=["30%"], first_row=np.arange(5), **few)
        check(engine, method, hands[:, :0], boards, against=["AA", "AA,KK"] * 2, **few)
        before = driver.launches("Sample_2")
        check(engine, method, hands[:, :0], "2c3c4c", against=["JJ+,AK"] * 6, **few)
        assert driver.launches("Sample_2") > before


def test_showdown_values_stay_on_the_device(driver):
    reach = np.random.default_rng(0).random((6, 1326), np.float32)
    river, hands = np.array([44, 22, 1, 28, 32]), deals(40, 4)
    with Engine("cuda") as engine:
        stays = partial(check_nothing_crosses, driver, engine, "showdown_values")
        for weights in reach, reach[0], reach.astype(np.float16), reach < 0.5, reach[:0]:
            stays(weights, river)
        stays(reach[:, :40].astype(ml_dtypes.bfloat16), river[:4], game="plo4", hands=hands)

        reach[4, 7] = -1
        with pytest.raises(InvalidInputError, match=r"row 4 has a negative, .* hand 7"):
            check(engine, "showdown_values", reach, river)

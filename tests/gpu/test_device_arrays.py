"""Arrays that enter and leave through DLPack: the real CuPy over the fake driver."""

import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from devtools.device_arrays import to_device, to_host
from devtools.gpu_cases import fingerprint
from devtools.polling import wait_until
from devtools.server import running_server
from gpu_equity import CancelledError, DeadlineError, Engine, Limits
from gpu_equity.backends.cuda import open_cuda
from gpu_equity.control import Control
from gpu_equity_client import Client
from gpu_equity_client.errors import CardError, InvalidInputError, LimitError


def deals(rows, cards, seed=0, dtype=np.uint8):
    deck = np.tile(np.arange(52, dtype=dtype), (rows, 1))
    return np.random.default_rng(seed).permuted(deck, axis=1)[:, :cards]


def assert_same(found, method, /, *arguments, **options):
    with Engine("cpu", 1) as engine:
        assert fingerprint(found) == fingerprint(getattr(engine, method)(*arguments, **options))


@contextmanager
def little_crosses(driver, up=2048, down=1024):
    """Only the launches' arguments go up, and their counts of faults come down."""
    driver.controls.uploaded = driver.controls.downloaded = 0
    yield
    assert driver.controls.uploaded <= up, driver.controls.uploaded
    assert driver.controls.downloaded <= down, driver.controls.downloaded


class Tensor:
    """Refuses what PyTorch refuses, and like older libraries knows no ``max_version``."""

    def __init__(self, array, requires_grad=False, ordered=True):
        self.array, self.requires_grad, self.ordered = array, requires_grad, ordered

    def detach(self):
        return Tensor(self.array)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        import cupy

        if self.requires_grad or cupy.cuda.runtime.getDevice() != self.array.device.id:
            raise BufferError("cannot export")
        return self.array.__dlpack__(stream=stream if self.ordered else -1)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "int64", "uint64"])
def test_views_of_any_integers_stay_on_the_device(driver, dtype):
    cards = deals(2001, 9, dtype=dtype)
    held = to_device(cards)
    with Engine("cuda") as engine:
        for game, hole, board in (
            ("holdem", np.s_[:, :2], np.s_[:, 2:7]),
            ("holdem", np.s_[::-2, 1::-1], np.s_[::-2, 2::2]),
            ("holdem", np.s_[5, :2], np.s_[5, 2:5]),
            ("holdem", np.s_[:0, :2], np.s_[:0, 2:7]),
            ("plo4_hilo", np.s_[:, :4], np.s_[:, 4:]),
        ):
            engine.evaluate(held[:1, : 2 if game == "holdem" else 4], game=game)  # the tables
            with little_crosses(driver):
                result = engine.evaluate(held[hole], held[board], game=game, output="device")
            assert_same(to_host(result), "evaluate", cards[hole], cards[board], game=game)


def test_host_and_device_arguments_and_results_mix(driver):
    board = np.array([48, 45, 42], np.uint8)
    holes = np.ascontiguousarray(deals(5000, 52)[:, :2] % 20 + np.array([0, 20], np.uint8))
    with Engine("cuda") as engine:
        for hole in holes, to_device(holes):
            for flop in board, to_device(board), to_device(board[None]), "AcKdQh":
                assert_same(engine.evaluate(hole, flop), "evaluate", holes, board)
                result = engine.evaluate(hole, flop, output="device")
                assert_same(to_host(result), "evaluate", holes, board)
        assert "<5000>" in repr(result) and len(result.to_frame()) == 5000

        before = driver.launches("Convert_2")
        engine.evaluate(to_device(holes), output="device")
        assert driver.launches("Convert_2") == before  # contiguous bytes are read in place


@pytest.mark.parametrize("number", [-1, 52, 63, 64, 127, 254, 256, 2**32, -(2**63)])
def test_a_bad_card_is_named_by_its_row(driver, number):
    with Engine("cuda") as engine:
        for column in 1, 6:
            cards = deals(300, 7, dtype=np.int64)
            cards[270, column] = number
            held = to_device(cards)
            with pytest.raises(CardError, match="row 270 holds a number that is no card"):
                engine.evaluate(held[:, :2], held[:, 2:], output="device")


def test_other_bad_arrays(driver):
    with Engine("cuda") as engine:
        for hole, board, cause in (
            (np.ones((3, 2), np.float32), "", "hole must hold integers, not float32"),
            (deals(3, 3), "", r"shape \[N, 2\] in holdem, not \[N, 3\]"),
            (deals(3, 2), deals(2, 3), r"board must have shape \[3, 0 to 5\]"),
            (deals(3, 2), deals(3, 3), "duplicate card .. in row 0"),
            (np.ones((3, 2), np.complex64), "", "complex64"),
            (np.ones((1, 1, 1, 2), np.uint8), "", r"shape \[N, k\]"),
        ):
            with pytest.raises(InvalidInputError, match=cause):
                engine.evaluate(to_device(hole), to_device(board))


def test_the_call_waits_for_the_work_in_the_callers_stream(driver):
    import cupy

    old, new = (np.ascontiguousarray(deals(300, 2, seed)) for seed in range(2))
    with Engine("cuda") as engine, cupy.cuda.Stream(non_blocking=True) as stream:
        engine.evaluate(to_device(old), output="device")
        # The last one shows that the fake driver does leave the copy pending.
        for wrap, seen in (lambda x: x, new), (Tensor, new), (lambda x: Tensor(x, False, 0), old):
            held = to_device(old)
            held.data.copy_from_host_async(new.ctypes.data, new.nbytes, stream)
            assert_same(engine.evaluate(wrap(held)), "evaluate", seen)
            stream.synchronize()


def test_a_result_is_complete_in_any_stream_and_is_not_reused_under_a_pending_read(driver):
    import cupy

    reader, cards = cupy.cuda.Stream(non_blocking=True), deals(4000, 2)
    copies, addresses = np.zeros((60, 4000), np.uint32), set()
    with Engine("cuda", limits=Limits(device_memory=4 << 20)) as engine:
        for turn, copy in enumerate(copies):
            result = engine.evaluate(np.roll(cards, turn, 0)[: len(copy)], output="device")
            with reader:
                taken = cupy.from_dlpack(result.strength)
            taken.data.copy_to_host_async(copy.ctypes.data, copy.nbytes, reader)
            addresses.add(taken.data.ptr)
            del result, taken
        reader.synchronize()
        first = engine.evaluate(cards).strength
    assert all((copy == np.roll(first, turn)).all() for turn, copy in enumerate(copies))
    assert len(addresses) < len(copies)  # blocks were reused


def test_work_runs_on_the_gpu_that_holds_the_arrays_and_never_on_the_cpu(driver):
    import cupy

    driver.controls.devices, cards = 3, deals(40, 7)
    held = []
    for index in range(3):
        with cupy.cuda.Device(index):
            held.append(to_device(cards))
    expected = "evaluate", cards[:, :2], cards[:, 2:]
    backend = open_cuda([1, 2], Limits().device_memory, gpu_only=False)
    with Engine(backend) as engine, ThreadPoolExecutor(4) as pool:

        def ask(index):
            hole, board = Tensor(held[index][:, :2], requires_grad=True), held[index][:, 2:]
            result = engine.evaluate(hole, board, output="device")
            assert (result.low.device.id, cupy.cuda.runtime.getDevice()) == (index, 0)
            return result

        for result in list(pool.map(ask, [1, 2, 2, 1] * 5)):  # another GPU's address would fault
            with result.low.device:
                assert_same(to_host(result), *expected)
        assert engine.evaluate(*expected[1:], output="device").low.device.id == 1

        for other, cause in (0, "this engine does not use it"), (2, "an earlier .* GPU 1"):
            with pytest.raises(InvalidInputError, match=f"board is on GPU {other}, but {cause}"):
                engine.evaluate(held[1][:, :2], held[other][:, 2:], output="device")
        assert_same(engine.evaluate(held[1][:, :2], to_device(cards[:, 2:])), *expected)


def test_a_deadline_ends_the_wait_for_the_callers_stream(driver):
    held = to_device(deals(10, 2))
    with Engine("cuda") as engine:
        driver.controls.paused = 1
        with pytest.raises(DeadlineError):
            engine.evaluate(held, timeout=0.05)
        driver.controls.paused = 0
        assert_same(engine.evaluate(held), "evaluate", deals(10, 2))


def test_a_cancelled_call_returns_only_when_no_kernel_reads_its_arrays(driver):
    class Pausing:  # stops the GPU once the first argument has been taken
        def __array__(self, dtype=None, copy=None):
            driver.controls.paused = 1
            return np.zeros(0, np.uint8)

    held, control = to_device(deals(300_000, 2)), Control()

    def ask():
        with control:
            engine.evaluate(held, Pausing())

    with Engine("cuda") as engine, ThreadPoolExecutor(1) as pool:
        engine.evaluate(held[:1])
        driver.controls.dry = 1
        running = pool.submit(ask)
        wait_until(lambda: driver.controls.waiting)
        control.cancel()
        with pytest.raises(TimeoutError):
            running.exception(0.1)
        driver.controls.paused = 0
        assert isinstance(running.exception(), CancelledError)


def test_limits_and_freeing(driver):
    held = to_device(np.resize(deals(100, 2), (400_000, 2)))
    gc.collect()
    before = driver.memory_used()
    with Engine("cuda", limits=Limits(host_memory=100_000, device_memory=4 << 20)) as engine:
        with pytest.raises(LimitError, match="the limit device_memory is 4,194,304"):
            engine.evaluate(held, output="device")
        with pytest.raises(LimitError, match="host_memory"):
            engine.evaluate(held[:10_000])
        result = engine.evaluate(held[:10_000], output="device")
        driver.controls.capacity = driver.memory_used() - 2_000_000
        with pytest.raises(LimitError, match="no room"):
            engine.evaluate(held[:300_000], output="device")
    assert_same(to_host(result), "evaluate", np.resize(deals(100, 2), (10_000, 2)))
    del result
    gc.collect()
    assert driver.memory_used() == before


def test_elsewhere_device_arrays_are_copied_and_device_output_is_refused(driver):
    cards = deals(20, 2, dtype=np.int64)
    with running_server("--backend", "cpu") as server, Client(server.address) as client:
        for api in client, Engine("cpu"), Engine("numpy"):
            assert_same(api.evaluate(to_device(cards)), "evaluate", cards)
            with pytest.raises(InvalidInputError, match=r"needs an Engine .* the cuda back end"):
                api.evaluate(cards, output="device")
            with pytest.raises(InvalidInputError, match="output must be numpy or device"):
                api.evaluate(cards, output="cuda")

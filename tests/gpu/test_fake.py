"""The fake driver catches the faults that it is there to catch."""

from functools import cache

import numpy as np
import pytest

from devtools import fake_driver


@cache
def faulty_kernels():
    import cupy

    return cupy.RawModule(code=(fake_driver.FOLDER / "faulty.cu").read_text())


def launch(name, address=None, shared=128):
    import cupy

    with cupy.cuda.Stream(non_blocking=True):
        data = cupy.empty(32, np.uint32)
        argument = data if address is None else np.uint64(address)
        faulty_kernels().get_function(name)((1,), (32,), (argument,), shared_mem=shared)
        return data.get()


def test_a_missing_sync_gives_another_result_in_each_order(driver):
    results = set()
    for driver.controls.order in range(len(fake_driver.ORDERS)):
        results.add(launch("missing_sync").tobytes())
    assert len(results) == len(fake_driver.ORDERS)


@pytest.mark.parametrize(
    ("kernel", "fault"),
    [
        ("divergent_ballot", "divergent collective"),
        ("early_exit", "divergent collective"),
        ("read_past_shared", "access out of bounds"),
        ("write_before_shared", "write before the warp's shared memory"),
        ("misaligned", "misaligned access"),
    ],
)
def test_a_fault_poisons_the_context(driver, kernel, fault):
    import cupy

    with pytest.raises(cupy.cuda.runtime.CUDARuntimeError):
        launch(kernel)
    assert driver.fault == fault
    with pytest.raises((cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError)):
        launch("read_only_load")


def test_memory_starts_dirty_and_the_hosts_is_out_of_reach(driver):
    import cupy

    cupy.get_default_memory_pool().free_all_blocks()
    assert launch("read_only_load").all()
    on_host = np.zeros(1, np.uint32)
    with pytest.raises(cupy.cuda.runtime.CUDARuntimeError, match="IllegalAddress"):
        launch("read_only_load", on_host.ctypes.data)


def test_a_block_must_ask_for_more_than_48_kb(driver):
    import cupy

    launch("read_only_load", shared=48 << 10)
    with pytest.raises(cupy.cuda.driver.CUDADriverError):
        launch("read_only_load", shared=49 << 10)
